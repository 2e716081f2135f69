package replay

import (
	"maps"
	"slices"
	"strconv"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
)

const (
	maxRepairedSteps  = 2_000
	maxRepairAttempts = 3_000
	maxExtraItems     = 4
	itemsToTry        = 4
)

func sortedKeys(object value.Object) []string { return slices.Sorted(maps.Keys(object)) }

// repairer searches depth first for parameters with which a trace's requests do what it says. A model knows neither the
// order of a list nor all of its items, so an index or an item may have to be another, and a list may need more items.
type repairer struct {
	trace    *Trace
	attempts int
	// taken holds the steps of the present branch.
	taken []encode.Step
}

// repair returns the run of a variant of a trace, and replaces the trace's steps by those of the variant.
func (r *Run) repair(trace *Trace) *Run {
	if trace.Len() > maxRepairedSteps || !slices.ContainsFunc(trace.Steps, r.dependsOnItems) {
		return nil
	}
	var steps []encode.Step
	for _, step := range trace.Steps {
		count := step.Repeat
		step.Repeat = 1
		steps = append(steps, slices.Repeat([]encode.Step{step}, int(count))...)
	}
	search := &repairer{trace: trace}
	for extra := range maxExtraItems + 1 {
		if run := search.continueFrom(r, steps, extra); run != nil {
			trace.Steps = search.taken
			return run
		}
	}
	return nil
}

func (r *Run) listEffects(step *encode.Step) []ir.Effect {
	if step.Kind != encode.Request || len(step.Blocks) == 0 {
		return nil
	}
	return step.Blocks[0].Effects
}

func (r *Run) dependsOnItems(step encode.Step) bool {
	return slices.ContainsFunc(r.listEffects(&step), func(effect ir.Effect) bool {
		return effect.Op == ir.Append || effect.Op == ir.Remove || effect.Op == ir.RemoveAt
	})
}

// continueFrom takes the steps that are left, and may insert up to extra more that append a new item to a list.
func (s *repairer) continueFrom(run *Run, steps []encode.Step, extra int) *Run {
	if len(steps) == 0 {
		return run.Clone().follow(s.trace, nil)
	}
	try := func(params value.Object, rest []encode.Step, extra int) *Run {
		step, next := steps[0], run.Clone()
		step.Params = params
		if s.attempts++; s.attempts > maxRepairAttempts || !next.take(&step, nil) {
			return nil
		}
		s.taken = append(s.taken, step)
		end := s.continueFrom(next, rest, extra)
		if end == nil {
			s.taken = s.taken[:len(s.taken)-1]
		}
		return end
	}
	if params := run.withNewItem(&steps[0], len(s.taken)); extra > 0 && params != nil {
		if end := try(params, steps, extra-1); end != nil {
			return end
		}
	}
	for _, params := range run.listVariants(&steps[0], len(s.taken)) {
		if end := try(params, steps[1:], extra); end != nil {
			return end
		}
	}
	return nil
}

func makeItem(position int) value.Value { return value.OfString("item" + strconv.Itoa(position+1)) }

// withNewItem returns a step's parameters with a new item in the one that it appends, or nil if it appends none.
func (r *Run) withNewItem(step *encode.Step, position int) value.Object {
	for _, effect := range r.listEffects(step) {
		if effect.Op == ir.Append && effect.Arg.Op == ir.ParamRef {
			params := maps.Clone(step.Params)
			params[r.Schema.Entities[step.Entity].Actions[step.Action].Params[effect.Arg.Param]] = makeItem(position)
			return params
		}
	}
	return nil
}

// listVariants returns the parameters of a step, and then the same with one of them changed to suit the record's lists.
func (r *Run) listVariants(step *encode.Step, position int) []value.Object {
	variants := []value.Object{step.Params}
	record := r.Memory.Lookup(transaction.Ref{Entity: step.Entity, ID: r.names.resolveString(step.ID)})
	if record == nil || step.Kind != encode.Request {
		return variants
	}
	var others []value.Value
	for id, field := range r.Schema.Program.Entities[step.Entity].Fields {
		if field.Kind != ir.ListField {
			continue
		}
		others = append(others, makeItem(position))
		items := jitraw.Get(record, ir.FieldID(id)).Items()
		for i, item := range items {
			if i < itemsToTry || i == len(items)-1 {
				others = append(others, value.OfString(item), value.OfInt(int64(i)))
			}
		}
	}
	for _, name := range sortedKeys(step.Params) {
		for _, other := range others {
			variant := maps.Clone(step.Params)
			variant[name] = other
			if other.Kind() == step.Params[name].Kind() && !slices.ContainsFunc(variants, func(v value.Object) bool { return areEqual(v, variant) }) {
				variants = append(variants, variant)
			}
		}
	}
	return variants
}
