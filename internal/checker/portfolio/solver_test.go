package portfolio_test

import (
	"context"
	"testing"

	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/verify/search"
)

func TestNoTraceIsConfirmedAfterCancellation(t *testing.T) {
	t.Parallel()
	const count = 5
	terms := term.NewStore()
	v := terms.NewVar(term.Variable{Domain: term.AtLeast(0), Initial: term.SetOf(0), Numeric: true})
	n := terms.Value(v)
	sys := &system.System{Terms: terms, StateVars: []term.Var{v}, Transitions: []system.Transition{
		{Guard: term.True, Updates: []system.Update{{Var: v, Value: terms.Add(n, terms.Const(1))}}},
	}}
	for endAt, want := range map[int]int{2: 2, count + 1: count} {
		ctx, cancel := context.WithCancel(t.Context())
		var goals []portfolio.Goal
		confirmed := 0
		for i := range int64(count) {
			goals = append(goals, portfolio.Goal{
				Cases: []system.Case{{Transition: system.NoTransition, Condition: terms.EqualsAny(n, i)}},
				Confirm: func(*system.Trace) bool {
					if confirmed++; confirmed == endAt {
						cancel()
					}
					return true
				},
			})
		}
		solver := portfolio.New(search.Options{Threads: 1, MaxStates: 1000, MaxMemory: 1 << 26, Z3: "no-such-solver"}, nil)
		for _, result := range solver.Solve(ctx, sys, goals, portfolio.Full) {
			if result.Outcome == system.Unreachable {
				t.Error("a goal that can be reached is proved")
			}
		}
		if cancel(); confirmed != want {
			t.Errorf("%d traces were confirmed, want %d", confirmed, want)
		}
	}
}
