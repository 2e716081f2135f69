package abstraction

import (
	"cmp"
	"math"
	"slices"
)

const (
	// The most levels that sifting moves a variable at once, and the most passes over all variables.
	siftWindow = 32
	siftPasses = 6
	// One more level in a transition's span costs as much as raising its top by spanWeight levels.
	spanWeight = 4
)

// sifter minimizes the weighted spans of transitions by sifting: it moves one variable at a time to its best level.
type sifter struct {
	order, levels []int32   // the variable at each level, and the level of each variable
	pinned        []bool    // of each variable: it is in no span, and neither moves nor is passed
	transitions   [][]int32 // that touch each variable, ascending
	extents       []extent  // of each transition
}

// extent is the top and bottom level that a transition touches.
type extent struct{ top, bottom int32 }

func (e extent) cost() int64 { return int64(spanWeight*(e.bottom-e.top) - e.top) }

func sift(order []int32, footprints []footprint, pinned []bool) {
	s := sifter{order, make([]int32, len(order)), pinned, make([][]int32, len(order)), make([]extent, len(footprints))}
	for r, f := range footprints {
		s.extents[r].top = math.MaxInt32
		for v := range f.variables() {
			if !pinned[v] {
				s.transitions[v] = append(s.transitions[v], int32(r))
			}
		}
	}
	for level, v := range order {
		s.levels[v] = int32(level)
		for _, r := range s.transitions[v] {
			s.extents[r] = extent{min(s.extents[r].top, int32(level)), int32(level)}
		}
	}
	for pass, saved := 0, int64(1); pass < siftPasses && saved > 0; pass++ {
		saved = 0
		for _, v := range slices.Clone(order) {
			if !pinned[v] {
				saved += s.siftVariable(s.levels[v])
			}
		}
	}
}

// siftVariable moves the variable at level to the best level within siftWindow, and returns the decrease in cost.
func (s *sifter) siftVariable(level int32) int64 {
	best, bestCost, cost := level, int64(0), int64(0)
	moveTo := func(end int32) {
		for level != end {
			next := level + int32(cmp.Compare(end, level))
			if s.pinned[s.order[next]] {
				return
			}
			if cost, level = cost+s.swap(min(level, next)), next; cost < bestCost {
				best, bestCost = level, cost
			}
		}
	}
	top, bottom := max(level-siftWindow, 0), min(level+siftWindow, int32(len(s.order)-1))
	moveTo(top)
	moveTo(bottom)
	moveTo(best)
	return -bestCost
}

// swap exchanges the variables at level and level+1, and returns the change in cost.
func (s *sifter) swap(level int32) (cost int64) {
	upper, lower := s.transitions[s.order[level]], s.transitions[s.order[level+1]]
	s.order[level], s.order[level+1] = s.order[level+1], s.order[level]
	s.levels[s.order[level]], s.levels[s.order[level+1]] = level, level+1
	for len(upper) > 0 || len(lower) > 0 {
		switch {
		case len(lower) == 0 || len(upper) > 0 && upper[0] < lower[0]:
			cost, upper = cost+s.moveEndpoint(upper[0], level, level+1), upper[1:]
		case len(upper) == 0 || lower[0] < upper[0]:
			cost, lower = cost+s.moveEndpoint(lower[0], level+1, level), lower[1:]
		default:
			upper, lower = upper[1:], lower[1:]
		}
	}
	return cost
}

func (s *sifter) moveEndpoint(transition, from, to int32) int64 {
	e := &s.extents[transition]
	before := e.cost()
	if e.top == from {
		e.top = to
	}
	if e.bottom == from {
		e.bottom = to
	}
	return e.cost() - before
}
