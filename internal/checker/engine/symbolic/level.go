package symbolic

import (
	"slices"

	"github.com/temper/temper/internal/checker/mdd"
)

// levelState is the transitions whose top level is one variable, and the node under construction there. There is at
// most one such node, since building it only builds nodes at lower levels.
type levelState struct {
	events         []event
	nextEventLevel int32 // the first level from this one down that has events
	runs           []mutableRun
	firstDirty     uint32 // no dirty run is before this value
	log            *[]growth
}

// mutableRun is a run of the node under construction.
type mutableRun struct {
	last             uint32
	node, constraint mdd.Node
	dirty            bool // the level's events have not yet been fired on node
}

// findRun returns the index of the run that contains value.
func (current *levelState) findRun(value uint32) int {
	low, high := 0, len(current.runs)-1
	for low < high {
		if middle := (low + high) / 2; current.runs[middle].last < value {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

func (current *levelState) runRange(i int) valueRange {
	if i == 0 {
		return valueRange{0, current.runs[0].last}
	}
	return valueRange{current.runs[i-1].last + 1, current.runs[i].last}
}

// splitRun splits run i so that part is a run of its own, and returns that run's index.
func (current *levelState) splitRun(i int, part valueRange) int {
	if current.runRange(i).first < part.first {
		current.runs = slices.Insert(current.runs, i, current.runs[i])
		current.runs[i].last = part.first - 1
		i++
	}
	if part.last < current.runs[i].last {
		current.runs = slices.Insert(current.runs, i, current.runs[i])
		current.runs[i].last = part.last
	}
	return i
}

// densify gives each value its own run once the runs are many and nearly as many as the values. Otherwise each step of
// a decreasing counter would shift all of them.
func (current *levelState) densify() {
	const minRuns = 64
	count, size := len(current.runs), int(current.runs[len(current.runs)-1].last)+1
	if count < minRuns || count == size || count*minRuns < size {
		return
	}
	flat := make([]mutableRun, 0, size)
	for _, c := range current.runs {
		for last := c.last; len(flat) <= int(last); {
			c.last = uint32(len(flat))
			flat = append(flat, c)
		}
	}
	current.runs = flat
}
