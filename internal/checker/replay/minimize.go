package replay

import (
	"maps"
	"slices"

	"github.com/temper/temper/internal/checker/encode"
)

// MaxMinimizeWork is the limit of Minimize for the trace of an error.
const MaxMinimizeWork = 100_000

// Minimize cuts down a trace that the runtime follows from the empty store, and returns the run of the result. It leaves
// out runs of steps and single steps, lowers the count of repeated ones, and then leaves out parameters and inputs.
// It replays at most limit transactions, and returns how many it has.
func (r *Replayer) Minimize(trace *Trace, run *Run, limit int64) (result *Run, work int64) {
	try := func(steps []encode.Step) bool {
		candidate := *trace
		candidate.Steps = steps
		if work += candidate.Len() + int64(len(steps)); work > limit {
			return false
		}
		start := r.Start(false)
		start.names.nameRecords(steps)
		shorter := start.follow(&candidate, steps)
		if shorter != nil {
			trace.Steps, run = steps, shorter
		}
		return shorter != nil
	}
	for size := max(len(trace.Steps)/8, 1); size > 0; size /= 2 {
		for removed := true; removed; {
			removed = false
			for end := len(trace.Steps); end >= size && work <= limit; end -= size {
				removed = try(slices.Delete(slices.Clone(trace.Steps), end-size, end)) && size == 1 || removed
			}
		}
	}
	for i := 0; i < len(trace.Steps) && work <= limit; i++ {
		edit := func(change func(*encode.Step)) bool {
			steps := slices.Clone(trace.Steps)
			change(&steps[i])
			return try(steps)
		}
		for low := int64(1); low < trace.Steps[i].Repeat && work <= limit; {
			middle := (low + trace.Steps[i].Repeat) / 2
			if low == 1 { // the count is most often the least already
				middle = trace.Steps[i].Repeat - 1
			}
			if !edit(func(step *encode.Step) { step.Repeat = middle }) {
				low = middle + 1
			} else if low == 1 && !edit(func(step *encode.Step) { step.Repeat = 1 }) {
				low = 2
			}
		}
		for _, name := range sortedKeys(trace.Steps[i].Params) {
			if trace.Steps[i].Params[name].Empty() {
				edit(func(step *encode.Step) {
					step.Params = maps.Clone(step.Params)
					delete(step.Params, name)
				})
			}
		}
	}
	return run, min(work, limit)
}

// SelectDependencies returns the steps of a history that the given later ones may depend on: those that are sent to, or
// create, a record whose id a later selected step mentions. With withReactions, so are those whose reactions step one.
func SelectDependencies(history, later []encode.Step, focus string, withReactions bool) []encode.Step {
	needed := map[string]bool{focus: true}
	include := func(step *encode.Step) {
		needed[step.ID] = true
		for _, id := range step.GeneratedIDs {
			needed[id] = true
		}
		for _, target := range step.Targets {
			needed[target.ID] = true
		}
		for _, v := range step.Params {
			needed[v.Text()] = true
		}
		needed[""] = false
	}
	isNeeded := func(step *encode.Step) bool {
		for _, id := range step.GeneratedIDs {
			if needed[id] {
				return true
			}
		}
		return needed[step.ID] || withReactions && slices.ContainsFunc(step.Targets, func(target encode.Target) bool { return needed[target.ID] })
	}
	for i := range later {
		include(&later[i])
	}
	// A step of the history can store an id that a step after it reads, so the selection is repeated.
	selected := make([]bool, len(history))
	for changed := true; changed; {
		changed = false
		for i := range slices.Backward(history) {
			if !selected[i] && isNeeded(&history[i]) {
				selected[i], changed = true, true
				include(&history[i])
			}
		}
	}
	var steps []encode.Step
	for i := range history {
		if selected[i] {
			steps = append(steps, history[i])
		}
	}
	return append(steps, later...)
}
