package smt

import (
	"slices"

	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// Limits on the candidate invariants.
const (
	maxCandidates       = 400
	maxControlValues    = 16 // domain size of a variable that is split by value
	maxPairwiseCounters = 6  // counters that are compared pairwise
)

// candidateInvariants returns the candidates for Houdini, likeliest first: bounds on the sums that the system tests,
// and the same bounds conditioned on each control state.
func (p *problem) candidateInvariants(t reachabilityProblem) []term.Term {
	p.withAcceleration() // a candidate may overflow, which is harmless, but nothing can be accelerated afterwards
	var candidates []term.Term
	add := func(x term.Term) {
		if x > term.True && len(candidates) < maxCandidates && !slices.Contains(candidates, x) {
			candidates = append(candidates, x)
		}
	}
	for _, hint := range t.hints {
		if len(p.choicesOf(hint)) == 0 {
			add(p.terms.Not(hint))
		}
	}
	bounds := p.candidateBounds(t)
	for _, bound := range bounds {
		add(bound)
	}
	for _, bound := range bounds {
		for _, v := range p.controlVars(p.terms.Node(bound).Vars) {
			for _, isValue := range p.valueConditions(v) {
				add(p.terms.Or(p.terms.Not(isValue), bound))
			}
		}
	}
	return candidates
}

// candidateBounds returns upper and lower bounds on the state part of each tested sum, on each counter, and on
// differences.
func (p *problem) candidateBounds(t reachabilityProblem) []term.Term {
	var bounds []term.Term
	add := func(x term.Term, constants ...int64) {
		for _, n := range constants {
			for _, bound := range []term.Term{p.terms.In(x, term.AtMost(n)), p.terms.In(x, term.AtLeast(n))} {
				if bound > term.True && !slices.Contains(bounds, bound) && len(bounds) < maxCandidates {
					bounds = append(bounds, bound)
				}
			}
		}
	}
	withoutChoices := newRewriter(p.terms, p.terms, func(v term.Var) term.Term {
		if variable := p.terms.Variable(v); variable.Role == term.State && variable.Numeric {
			return p.terms.Value(v)
		}
		return p.terms.Const(0)
	})
	p.terms.Visit(slices.Concat(t.hints, slices.Concat(mapSlice(p.transitions, macroTransition.roots)...)), func(_ term.Term, n *term.Node) {
		if n.Op == term.OpIn {
			add(withoutChoices.term(n.Args[0]), union(finiteBounds(n.Set), finiteBounds(n.Set.Complement()))...)
		}
	})
	counters := slices.DeleteFunc(slices.Clone(p.state), func(v term.Var) bool { return !p.terms.Variable(v).Numeric })
	for i, v := range counters {
		add(p.terms.Value(v), append(finiteBounds(p.terms.Variable(v).Initial), 1)...)
		if len(counters) <= maxPairwiseCounters {
			for _, other := range counters[:i] {
				add(p.terms.Sub(p.terms.Value(v), p.terms.Value(other)), 0)
			}
		}
	}
	return bounds
}

// controlVars returns the state variables of the transitions that read or write one of vars.
func (p *problem) controlVars(vars []term.Var) []term.Var {
	var controls []term.Var
	for _, m := range p.transitions {
		touched := union(p.terms.Node(m.guard).Vars, mapSlice(m.updates, func(u system.Update) term.Var { return u.Var }))
		if slices.ContainsFunc(touched, func(v term.Var) bool { return slices.Contains(vars, v) }) {
			controls = union(controls, touched)
		}
	}
	return p.withRole(controls, term.State)
}

// valueConditions returns a condition for each value of v, if v is symbolic and has a small domain.
func (p *problem) valueConditions(v term.Var) []term.Term {
	variable := *p.terms.Variable(v)
	hull := variable.Domain.Hull()
	if variable.Numeric || hull.Lo < -maxControlValues || hull.Hi > maxControlValues {
		return nil
	}
	var conditions []term.Term
	for value := hull.Lo; value <= hull.Hi; value++ {
		if variable.Domain.Contains(value) {
			conditions = append(conditions, p.terms.EqualsAny(p.terms.Value(v), value))
		}
	}
	return conditions
}
