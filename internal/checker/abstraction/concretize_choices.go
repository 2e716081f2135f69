package abstraction

import (
	"cmp"
	"slices"

	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// stepConstraint is the constraint on the choice variables of one step.
type stepConstraint struct {
	guard      term.Term
	updates    []system.Update
	targets    map[term.Var]term.Set // the set that each updated variable must end in
	mustChange bool                  // some update must change its variable
}

func (constraint stepConstraint) roots() []term.Term {
	return (&system.Transition{Guard: constraint.guard, Updates: constraint.updates}).Roots()
}

func (c *concretizer) evaluate(constraint stepConstraint) term.Truth {
	result, changes := c.simulator.EvalCondition(constraint.guard), false
	for _, update := range constraint.updates {
		interval := c.simulator.EvalNumber(update.Value)
		result = result.And(constraint.targets[update.Var].Classify(interval))
		changes = changes || interval != c.simulator.EvalVar(update.Var)
	}
	if constraint.mustChange && !changes {
		return term.No
	}
	return result
}

// solve finds values of the choice variables that satisfy constraint, by backtracking, and leaves them assigned.
func (c *concretizer) solve(constraint stepConstraint) term.Valuation {
	vars, choices := c.terms.ChoiceVars(constraint.roots()), term.Valuation{}
	// Checking a value against only the updates that read it keeps a step with many parameters linear.
	readers := make(map[term.Var][]system.Update, len(vars))
	for _, update := range constraint.updates {
		for _, v := range c.terms.Node(update.Value).Vars {
			readers[v] = append(readers[v], update)
		}
	}
	attemptsLeft := 20_000
	var assign func(i int) bool
	assign = func(i int) bool {
		if i == len(vars) {
			return c.evaluate(constraint) == term.Yes
		}
		partial := stepConstraint{guard: constraint.guard, updates: readers[vars[i]], targets: constraint.targets}
		for _, value := range c.candidateValues(vars[i], partial) {
			if attemptsLeft--; attemptsLeft < 0 {
				break
			}
			choices[vars[i]] = value
			if c.simulator.SetChoices(choices); c.evaluate(partial) != term.No && assign(i+1) {
				return true
			}
		}
		delete(choices, vars[i])
		return false
	}
	if c.simulator.SetChoices(choices); c.evaluate(constraint) == term.No || !assign(0) {
		return nil
	}
	return choices
}

// candidateValues returns the values to try for v: the bounds of its classes, and the values that put a sum on the
// boundary of a set.
func (c *concretizer) candidateValues(v term.Var, constraint stepConstraint) []int64 {
	variable := c.terms.Variable(v)
	var values []int64
	for _, interval := range c.partitions[v].intervals {
		values = append(values, interval.Lo, interval.Hi)
	}
	if !variable.Numeric {
		return slices.Compact(values)
	}
	addBoundaries := func(sum *term.Node, set term.Set) { values = c.appendBoundaryValues(values, v, sum, set) }
	c.terms.Visit(constraint.roots(), func(_ term.Term, n *term.Node) {
		if n.Op == term.OpIn {
			addBoundaries(c.terms.Node(n.Args[0]), n.Set)
		}
	})
	for _, update := range constraint.updates {
		c.terms.VisitLeaves(update.Value, func(sum *term.Node) { addBoundaries(sum, constraint.targets[update.Var]) })
	}
	values = slices.DeleteFunc(values, func(n int64) bool {
		return n == term.Infinity || n == term.MinusInfinity || !variable.Domain.Contains(n)
	})
	slices.SortFunc(values, func(m, n int64) int { return cmp.Or(cmp.Compare(max(m, -m), max(n, -n)), cmp.Compare(n, m)) })
	if values = slices.Compact(values); c.prefersLarge && variable.Role != term.Havoc {
		slices.Reverse(values)
	}
	return values
}

// appendBoundaryValues appends the values of v at which sum enters or leaves set, with other unassigned variables at
// their canonical values.
func (c *concretizer) appendBoundaryValues(values []int64, v term.Var, sum *term.Node, set term.Set) []int64 {
	coefficient, rest := int64(0), sum.Const
	for _, monomial := range sum.Monomials {
		if monomial.Var == v {
			coefficient = monomial.Coefficient
		} else {
			rest += monomial.Coefficient * term.Set{c.simulator.EvalVar(monomial.Var)}.CanonicalValue()
		}
	}
	for _, interval := range set {
		for _, end := range []int64{interval.Lo, interval.Hi} {
			if gap, exact := term.CheckedSum(end, -rest); coefficient != 0 && exact && end != term.Infinity && end != term.MinusInfinity {
				values = append(values, gap/coefficient-1, gap/coefficient, gap/coefficient+1)
			}
		}
	}
	return values
}
