package system_test

import (
	"slices"
	"testing"

	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

func TestSliceKeepsTheConeOfInfluence(t *testing.T) {
	t.Parallel()
	terms := term.NewStore()
	s := &system.System{Terms: terms}
	for range 5 {
		s.StateVars = append(s.StateVars, terms.NewVar(term.Variable{Domain: term.AtLeast(0), Initial: term.SetOf(0), Numeric: true}))
	}
	const queried, copied, guarding, other, target = 0, 1, 2, 3, 4
	isSet, one := func(v term.Var) term.Term { return terms.EqualsAny(terms.Value(v), 1) }, terms.Const(1)
	s.Transitions = []system.Transition{
		{ID: 0, Guard: term.True, Updates: []system.Update{{Var: queried, Value: terms.Value(copied)}, {Var: other, Value: one}}},
		{ID: 1, Guard: isSet(guarding), Updates: []system.Update{{Var: copied, Value: one}}},
		{ID: 2, Guard: isSet(queried), Updates: []system.Update{{Var: other, Value: one}}},
	}
	cases := []system.Case{{Transition: system.NoTransition, Condition: isSet(queried)}}
	got := s.Slices([]system.Query{{Cases: cases}, {Cases: cases, TargetUnreachable: true, Target: isSet(target)}}, false)
	if !slices.Equal(got[0].StateVars, []term.Var{queried, copied, guarding, target}) || !slices.Equal(got[1].StateVars, []term.Var{queried, copied, guarding}) {
		t.Errorf("got the variables %v and %v", got[0].StateVars, got[1].StateVars)
	}
	if transitions := got[1].Transitions; len(transitions) != 2 || len(transitions[0].Updates) != 1 {
		t.Errorf("got the transitions %v", transitions)
	}
}
