package enginetest

import (
	"slices"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

func (s *Sample) encodeCubes(cubes []cube) mdd.Node {
	store, all := s.System.Diagrams, mdd.False
	for _, b := range cubes {
		inside := mdd.True
		for _, constraint := range b {
			inside = store.And(inside, store.Range(2*constraint.variable, constraint.first, constraint.last, mdd.True))
		}
		all = store.Or(all, inside)
	}
	return all
}

// encodeStates returns the diagram of states.
func (s *Sample) encodeStates(states [][]uint32) mdd.Node {
	store, all := s.System.Diagrams, mdd.False
	for _, state := range states {
		one := mdd.True
		for variable, s := range slices.Backward(state) {
			one = store.Range(int32(2*variable), s, s, one)
		}
		all = store.Or(all, one)
	}
	return all
}

func (s *Sample) encodeTransitions(transitions []transition) []system.TransitionRelation {
	store := s.System.Diagrams
	encoded := make([]system.TransitionRelation, len(transitions))
	for i, r := range transitions {
		encoded[i].Writes = r.writes
		for _, c := range r.cases {
			pairs := s.encodeCubes([]cube{c.guard})
			for j, u := range c.updates {
				pairs = store.And(pairs, s.encodeUpdate(r.writes[j], u))
			}
			encoded[i].Relation = store.Or(encoded[i].Relation, pairs)
		}
	}
	return encoded
}

func (s *Sample) encodeUpdate(variable int32, u update) mdd.Node {
	store, pairs := s.System.Diagrams, mdd.False
	for _, old := range s.usedValues[u.source] {
		for _, next := range s.usedValues[variable] {
			if u.allows(old, next) {
				pair := store.And(store.Range(2*u.source, old, old, mdd.True), store.Range(2*variable+1, next, next, mdd.True))
				pairs = store.Or(pairs, pair)
			}
		}
	}
	return pairs
}
