package enginetest

import (
	"encoding/binary"
	"slices"
)

func stateKey(state []uint32) string {
	text := make([]byte, 0, 4*len(state))
	for _, value := range state {
		text = binary.BigEndian.AppendUint32(text, value)
	}
	return string(text)
}

func (b cube) contains(state []uint32) bool {
	return !slices.ContainsFunc(b, func(constraint rangeConstraint) bool {
		return state[constraint.variable] < constraint.first || state[constraint.variable] > constraint.last
	})
}

func anyCubeContains(cubes []cube, state []uint32) bool {
	return slices.ContainsFunc(cubes, func(b cube) bool { return b.contains(state) })
}

// expandVariable returns each of states with each allowed value of variable.
func (s *Sample) expandVariable(states [][]uint32, variable int32, allowed func(uint32) bool) [][]uint32 {
	var expanded [][]uint32
	for _, state := range states {
		for _, value := range s.usedValues[variable] {
			if allowed(value) {
				expanded = append(expanded, slices.Clone(state))
				expanded[len(expanded)-1][variable] = value
			}
		}
	}
	return expanded
}

func (s *Sample) successors(r transition, state []uint32) [][]uint32 {
	var all [][]uint32
	for _, c := range r.cases {
		if !c.guard.contains(state) {
			continue
		}
		next := [][]uint32{state}
		for i, u := range c.updates {
			next = s.expandVariable(next, r.writes[i], func(value uint32) bool { return u.allows(state[u.source], value) })
		}
		all = append(all, next...)
	}
	return all
}

// exploreReference finds the reachable states by breadth-first search, and reports whether there are at most maxStates.
func (s *Sample) exploreReference(maxStates int) bool {
	s.depth = map[string]int{}
	reach := func(states [][]uint32, depth int) {
		for _, state := range states {
			if _, seen := s.depth[stateKey(state)]; !seen {
				s.depth[stateKey(state)] = depth
				s.order = append(s.order, state)
			}
		}
	}
	for _, start := range s.initial {
		states := [][]uint32{make([]uint32, len(s.usedValues))}
		for variable := range int32(len(s.usedValues)) {
			at := slices.IndexFunc(start, func(constraint rangeConstraint) bool { return constraint.variable == variable })
			states = s.expandVariable(states, variable, func(value uint32) bool { return at < 0 || value == start[at].first })
		}
		reach(states, 0)
	}
	for i := 0; i < len(s.order) && len(s.order) <= maxStates; i++ {
		for _, r := range s.transitions {
			reach(s.successors(r, s.order[i]), s.depth[stateKey(s.order[i])]+1)
		}
	}
	return len(s.order) <= maxStates
}

// filter returns the reachable states that satisfy keep, nearest first.
func (s *Sample) filter(keep func(state []uint32) bool) [][]uint32 {
	return slices.DeleteFunc(slices.Clone(s.order), func(state []uint32) bool { return !keep(state) })
}

func memberOf(states [][]uint32) func([]uint32) bool {
	keys := map[string]bool{}
	for _, state := range states {
		keys[stateKey(state)] = true
	}
	return func(state []uint32) bool { return keys[stateKey(state)] }
}

func (s *Sample) preimage(r transition, targets [][]uint32) [][]uint32 {
	isTarget := memberOf(targets)
	return s.filter(func(state []uint32) bool { return slices.ContainsFunc(s.successors(r, state), isTarget) })
}

func (s *Sample) backwardReachable(transitions []transition, targets [][]uint32) [][]uint32 {
	predecessors := map[string][][]uint32{}
	for _, state := range s.order {
		for _, r := range transitions {
			for _, next := range s.successors(r, state) {
				predecessors[stateKey(next)] = append(predecessors[stateKey(next)], state)
			}
		}
	}
	found := slices.Clone(targets)
	for i := 0; i < len(found); i++ {
		at := stateKey(found[i])
		found = append(found, predecessors[at]...)
		delete(predecessors, at)
	}
	return s.filter(memberOf(found))
}
