package portfolio_test

import (
	"testing"

	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/verify/search"
)

// counterStep adds delta to the counter if its value is in guard.
type counterStep struct {
	guard term.Set
	delta int64
}

// Each counter is too large for an exact abstraction, so only the must-transition and ranking arguments can decide
// these.
func TestTargetReachabilityIsProvedOnlyWhenItHolds(t *testing.T) {
	t.Parallel()
	const high = 10_000_000
	always := term.AtLeast(0)
	for name, c := range map[string]struct {
		start  int64
		steps  []counterStep
		target term.Set
		proved bool
	}{
		"it decreases":                       {high, []counterStep{{guard: always, delta: 1}, {guard: term.AtLeast(1), delta: -1}}, term.SetOf(0), true},
		"it increases":                       {0, []counterStep{{guard: always, delta: 1}}, term.AtLeast(high), true},
		"it is odd and decreases by twos":    {high + 1, []counterStep{{guard: term.AtLeast(2), delta: -2}}, term.SetOf(0), false},
		"it jumps over the target":           {0, []counterStep{{guard: always, delta: 1000}}, term.SetOf(high + 500), false},
		"it grows, with a spurious decrease": {high, []counterStep{{guard: always, delta: 2}, {guard: term.SetOf(high + 1001), delta: -high - 1001}}, term.SetOf(0), false},
		"it cycles past the target": {high, []counterStep{
			{guard: term.Between(high, high+2000), delta: 2}, {guard: term.AtLeast(high + 2001), delta: -2002}, {guard: term.SetOf(high + 1001), delta: -high - 1001},
		}, term.SetOf(0), false},
	} {
		terms := term.NewStore()
		v := terms.NewVar(term.Variable{Domain: always, Initial: term.SetOf(c.start), DefaultValue: c.start, Numeric: true})
		n, sys := terms.Value(v), &system.System{Terms: terms, StateVars: []term.Var{v}}
		for i, m := range c.steps {
			sys.Transitions = append(sys.Transitions, system.Transition{
				ID: system.TransitionID(i), Guard: terms.In(n, m.guard), Updates: []system.Update{{Var: v, Value: terms.Add(n, terms.Const(m.delta))}},
			})
		}
		atStart := system.Case{Transition: system.NoTransition, Condition: terms.EqualsAny(n, c.start)}
		goal := portfolio.Goal{
			Cases: []system.Case{atStart}, TargetUnreachable: true, Target: terms.In(n, c.target),
			Confirm: sys.IsFeasible,
		}
		for _, engine := range []search.Engine{search.BFS, search.Symbolic} {
			solver := portfolio.New(search.Options{Threads: 1, MaxStates: 1000, MaxMemory: 1 << 26, Engine: engine, Z3: "no-such-solver"}, nil)
			if got := solver.Solve(t.Context(), sys, []portfolio.Goal{goal}, portfolio.Full)[0]; (got.Outcome == system.Unreachable) != c.proved {
				t.Errorf("%s, by %s: got %+v", name, engine, got)
			}
			solver.Close()
		}
	}
}
