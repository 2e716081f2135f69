package abstraction

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

func TestATraceDoesNotDependOnEarlierPaths(t *testing.T) {
	g := newTermGenerator(1)
	sys := &system.System{Terms: g.terms, StateVars: g.vars[:2]}
	var queries []system.Query
	for id, v := range sys.StateVars { // transition id increments counter id
		counter := g.terms.Value(v)
		sys.Transitions = append(sys.Transitions, system.Transition{
			ID: system.TransitionID(id), Guard: term.True, Updates: []system.Update{{Var: v, Value: g.terms.Add(counter, g.terms.Const(1))}},
		})
		for _, bound := range []int64{1, 10, 25, 100} {
			queries = append(queries, system.Query{Cases: []system.Case{{Transition: system.NoTransition, Condition: g.terms.In(counter, term.AtLeast(bound))}}})
		}
	}
	reused, always := New(t.Context(), sys, queries, Intervals, 1<<20), &system.Query{Cases: []system.Case{{Transition: system.NoTransition, Condition: term.True}}}
	tracesFound := 0
	for range 300 {
		path := system.Path{States: [][]uint32{{0, 0}}}
		for range g.IntN(5) {
			transition, state := g.IntN(2), slices.Clone(path.States[len(path.Transitions)])
			index := reused.level[sys.StateVars[transition]] / 2
			state[index] = min(state[index]+1+uint32(g.IntN(8)/7), reused.Sizes[index]-1) // a path that skips a class has no trace
			path.States, path.Transitions = append(path.States, state), append(path.Transitions, transition)
		}
		want := New(t.Context(), sys, queries, Intervals, 1<<20).Concretize(path, always)
		if d := cmp.Diff(want, reused.Concretize(path, always)); d != "" {
			t.Fatalf("path %v: %s", path, d)
		}
		if want != nil {
			tracesFound++
		}
	}
	if tracesFound < 100 || tracesFound == 300 {
		t.Errorf("got %d traces for 300 paths, want most but not all", tracesFound)
	}
}
