package abstraction

import (
	"iter"
	"slices"

	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// footprint is the read and write sets of a transition, as ascending indexes of System.StateVars.
type footprint struct {
	reads, writes []int32
}

// variables yields each variable once, and whether it is written.
func (f footprint) variables() iter.Seq2[int32, bool] {
	return func(yield func(int32, bool) bool) {
		for _, v := range f.writes {
			if !yield(v, true) {
				return
			}
		}
		for _, v := range f.reads {
			if _, written := slices.BinarySearch(f.writes, v); !written && !yield(v, false) {
				return
			}
		}
	}
}

// transitionFootprints returns the footprint of each transition, and one for each related pair within a wide
// transition.
func transitionFootprints(s *system.System) []footprint {
	footprints := make([]footprint, 0, len(s.Transitions))
	for r := range s.Transitions {
		transition := &s.Transitions[r]
		var f footprint
		for _, root := range transition.Roots() {
			for _, v := range s.Terms.Node(root).Vars {
				if i, ok := slices.BinarySearch(s.StateVars, v); ok {
					f.reads = append(f.reads, int32(i))
				}
			}
		}
		for _, update := range transition.Updates {
			i, _ := slices.BinarySearch(s.StateVars, update.Var)
			f.writes = append(f.writes, int32(i))
		}
		slices.Sort(f.reads)
		slices.Sort(f.writes)
		f.reads = slices.Compact(f.reads)
		if footprints = append(footprints, f); len(f.reads)+len(f.writes) > maxAnchors {
			footprints = append(footprints, relatedPairs(s, transition)...)
		}
	}
	return footprints
}

// relatedPairs returns the pairs of state variables that transition relates by a copy, a sum, a comparison or a shared
// choice variable. Its diagram carries a value between the levels of each pair, so it is exponential in the number of
// overlapping pairs.
func relatedPairs(s *system.System, transition *system.Transition) []footprint {
	var pairs []footprint
	partner := map[term.Var]int32{} // of a choice variable: the state variable that it was last related to
	relate := func(with int32, parts []term.Monomial) {
		for _, monomial := range parts {
			i, isState := slices.BinarySearch(s.StateVars, monomial.Var)
			other, isRelated := partner[monomial.Var]
			if isState {
				other, isRelated = int32(i), true
			} else {
				partner[monomial.Var] = with
			}
			if isRelated && other != with {
				pairs = append(pairs, footprint{writes: []int32{min(with, other), max(with, other)}})
			}
		}
	}
	for _, update := range transition.Updates {
		i, _ := slices.BinarySearch(s.StateVars, update.Var)
		s.Terms.VisitLeaves(update.Value, func(sum *term.Node) { relate(int32(i), sum.Monomials) })
	}
	s.Terms.Visit(transition.Roots(), func(_ term.Term, n *term.Node) {
		for _, monomial := range n.Monomials {
			if i, isState := slices.BinarySearch(s.StateVars, monomial.Var); isState {
				relate(int32(i), n.Monomials)
				break
			}
		}
	})
	return pairs
}
