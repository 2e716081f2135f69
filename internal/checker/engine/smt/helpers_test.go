package smt

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

const gibibyte = 1 << 30

// realSolver returns a solver with the Z3 that TEMPER_Z3 names, or that on the PATH.
func realSolver(t testing.TB) *Solver {
	t.Helper()
	solver := New(os.Getenv("TEMPER_Z3"), gibibyte)
	if _, err := exec.LookPath(solver.program); err != nil {
		t.Skip("z3 is not installed")
	}
	t.Cleanup(solver.Close)
	return solver
}

// systemBuilder builds a test system.
type systemBuilder struct {
	*term.Store
	system system.System
}

func newSystemBuilder() *systemBuilder {
	terms := term.NewStore()
	return &systemBuilder{terms, system.System{Terms: terms}}
}

func (b *systemBuilder) variable(v term.Variable) term.Term {
	v.Name = `x) (assert false) "|`
	id := b.NewVar(v)
	if v.Role == term.State {
		b.system.StateVars = append(b.system.StateVars, id)
	}
	return b.Value(id)
}

func (b *systemBuilder) counter(initial int64) term.Term {
	return b.variable(term.Variable{Domain: term.AtLeast(0), Initial: term.SetOf(initial), Numeric: true})
}

func (b *systemBuilder) status(values int64) term.Term {
	return b.variable(term.Variable{Domain: term.Between(0, values-1), Initial: term.SetOf(0)})
}

func (b *systemBuilder) amount() term.Term {
	return b.variable(term.Variable{Role: term.Param, Domain: term.AtLeast(0), Numeric: true})
}

func (b *systemBuilder) flag(role term.Role) term.Term {
	return b.EqualsAny(b.variable(term.Variable{Role: role, Domain: term.Between(0, 1)}), 1)
}

func (b *systemBuilder) set(variable, value term.Term) system.Update {
	return system.Update{Var: b.Node(variable).Vars[0], Value: value}
}

func (b *systemBuilder) setConstant(variable term.Term, n int64) system.Update {
	return b.set(variable, b.Const(n))
}

func (b *systemBuilder) add(counter, amount term.Term) system.Update {
	return b.set(counter, b.Add(counter, amount))
}

func (b *systemBuilder) subtract(counter, amount term.Term) system.Update {
	return b.set(counter, b.SaturatingSub(counter, amount))
}

func (b *systemBuilder) increment(counter term.Term) system.Update { return b.add(counter, b.Const(1)) }
func (b *systemBuilder) decrement(counter term.Term) system.Update {
	return b.subtract(counter, b.Const(1))
}

func (b *systemBuilder) atMost(x, y term.Term) term.Term { return b.In(b.Sub(x, y), term.AtMost(0)) }
func (b *systemBuilder) less(x, y term.Term) term.Term   { return b.Not(b.atMost(y, x)) }

func (b *systemBuilder) addTransition(guard term.Term, updates ...system.Update) system.TransitionID {
	id := system.TransitionID(len(b.system.Transitions))
	b.system.Transitions = append(b.system.Transitions, system.Transition{ID: id, Guard: guard, Updates: updates})
	return id
}

func (b *systemBuilder) fires(id system.TransitionID) system.Query {
	return system.Query{Cases: []system.Case{{Transition: id, Condition: b.system.Transitions[id].Guard}}}
}

func reaches(condition term.Term) system.Query {
	return system.Query{Cases: []system.Case{{Transition: system.NoTransition, Condition: condition}}}
}

func targetUnreachableFrom(condition, target term.Term) system.Query {
	query := reaches(condition)
	query.TargetUnreachable, query.Target = true, target
	return query
}

// eval returns the value of x, with 1 or 0 for a condition. An OpExists tries the values from 0 to 20.
func (b *systemBuilder) eval(x term.Term, values term.Valuation) int64 {
	n := b.Node(x)
	holds := func(x term.Term) bool { return b.eval(x, values) != 0 }
	truth := false
	switch n.Op {
	case term.OpLinear:
		total := n.Const
		for _, monomial := range n.Monomials {
			total += monomial.Coefficient * values[monomial.Var]
		}
		return total
	case term.OpIte:
		return b.eval(n.Args[2-b.eval(n.Args[0], values)], values)
	case term.OpFalse, term.OpTrue:
		truth = n.Op == term.OpTrue
	case term.OpIn:
		truth = n.Set.Contains(b.eval(n.Args[0], values))
	case term.OpAnd:
		truth = !slices.ContainsFunc(n.Args, func(arg term.Term) bool { return !holds(arg) })
	case term.OpOr:
		truth = slices.ContainsFunc(n.Args, holds)
	case term.OpNot:
		truth = !holds(n.Args[0])
	case term.OpExists:
		truth = slices.ContainsFunc(b.enumerateChoices(values, n.Vars, term.Param), func(all term.Valuation) bool {
			return b.eval(n.Args[0], all) != 0
		})
	}
	return int64(term.Bool(truth))
}

// enumerateChoices extends values in every way with values from 0 to 20 for those of vars that have one of roles.
func (b *systemBuilder) enumerateChoices(values term.Valuation, vars []term.Var, roles ...term.Role) []term.Valuation {
	all := []term.Valuation{values}
	for _, v := range vars {
		if !slices.Contains(roles, b.Variable(v).Role) {
			continue
		}
		var wider []term.Valuation
		for _, some := range all {
			for n := range int64(21) {
				if b.Variable(v).Domain.Contains(n) {
					wider = append(wider, merged(some, term.Valuation{v: n}))
				}
			}
		}
		all = wider
	}
	return all
}

func merged(a, b term.Valuation) term.Valuation {
	both := term.Valuation{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}

// step fires transition on values in place, and reports whether it was enabled.
func (b *systemBuilder) step(transition system.Transition, values term.Valuation) bool {
	if b.eval(transition.Guard, values) == 0 {
		return false
	}
	results := mapSlice(transition.Updates, func(u system.Update) int64 { return b.eval(u.Value, values) })
	for i, u := range transition.Updates {
		values[u.Var] = results[i]
	}
	return true
}

// replay executes trace, checks that it satisfies a case of query, and returns the final values.
func (b *systemBuilder) replay(t testing.TB, query system.Query, trace *system.Trace) term.Valuation {
	t.Helper()
	for _, v := range b.system.StateVars {
		if value, ok := trace.Initial[v]; !ok || !b.Variable(v).Initial.Contains(value) {
			t.Fatalf("variable %d cannot start as in %v", v, trace.Initial)
		}
	}
	values, steps, last := trace.Initial, trace.Steps, system.Step{Transition: system.NoTransition, Choices: trace.FinalChoices}
	if trace.FinalChoices == nil {
		steps, last = steps[:len(steps)-1], steps[len(steps)-1]
	}
	for i, step := range steps {
		values = merged(values, step.Choices)
		for iteration := range step.Repeat {
			if !b.step(b.system.Transitions[step.Transition], values) {
				t.Fatalf("step %d is disabled in iteration %d of %+v", i, iteration, trace)
			}
		}
	}
	values = merged(values, last.Choices)
	if !slices.ContainsFunc(query.Cases, func(c system.Case) bool {
		return c.Transition == last.Transition && b.eval(c.Condition, values) != 0
	}) {
		t.Fatalf("%+v satisfies no case", trace)
	}
	return values
}
