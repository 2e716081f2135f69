package smt

import (
	"slices"

	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// The budgets of one query. Rounds grow geometrically, so no method spends much more than the one that succeeds.
const (
	smallBudget      resourceUnits = 150_000
	mediumBudget     resourceUnits = 3_000_000
	firstRoundBudget resourceUnits = 400_000
	lastRoundBudget  resourceUnits = 6_400_000
	shallowDepth                   = 4
	maxDepth                       = 200
)

// result is a query's result and, if it has a trace, the final state as a formula.
type result struct {
	system.QueryResult
	finalState string
}

var provedUnreachable = result{Outcome: system.Unreachable}

// checkReachability solves t, with the cheapest methods first.
func (p *problem) checkReachability(t reachabilityProblem) result {
	if p.isInductive(t) {
		return provedUnreachable
	}
	for _, transitions := range [][]macroTransition{p.transitions, p.withAcceleration()} {
		if found, ok := p.findTrace(t, transitions, shallowDepth, smallBudget); ok {
			return found
		}
		if len(p.acceleratedTransitions) == 0 {
			break
		}
	}
	if t.invariant = and(t.invariant, p.inferInvariant(t)); p.isInductive(t) {
		return provedUnreachable
	}
	reason := budgetReason
	for round, budget := 0, firstRoundBudget; budget <= lastRoundBudget && p.z3.err == nil; round, budget = round+1, budget*4 {
		if reason == budgetReason {
			// Acceleration helps Spacer find some invariants and hides others, so rounds alternate.
			switch p.runSpacer(t, [][]macroTransition{p.transitions, p.withAcceleration()}[round%2], budget) {
			case system.Unreachable:
				return provedUnreachable
			case system.Reachable:
				reason = traceLengthReason
			case system.Unknown:
			}
		}
		if found, ok := p.findTrace(t, p.withAcceleration(), maxDepth, budget); ok {
			return found
		}
	}
	return result{QueryResult: unknown(reason)}
}

// isInductive reports whether the negation of the goal is an inductive invariant, relative to t.invariant.
func (p *problem) isInductive(t reachabilityProblem) bool {
	u := p.unroll(t, p.transitions, mediumBudget)
	if p.z3.checkWith(u.at(0, t.initial), u.goalAt(0)) != unsat {
		return false
	}
	u.extend()
	return p.z3.checkWith(not(u.goalAt(0)), u.goalAt(1)) == unsat
}

// findTrace searches for a trace with the fewest macro-transitions. It prefers one in which every havoc variable has
// its canonical value, which is the most likely to replay.
func (p *problem) findTrace(t reachabilityProblem, transitions []macroTransition, depth int, budget resourceUnits) (result, bool) {
	found, ok := p.runBMC(t, transitions, depth, budget, false)
	if ok && found.Trace != nil && p.hasNonCanonicalHavoc(found.Trace) {
		if canonical, ok := p.runBMC(t, p.withAcceleration(), maxDepth, max(budget, firstRoundBudget), true); ok {
			return canonical, true
		}
	}
	return found, ok
}

func (p *problem) runBMC(t reachabilityProblem, transitions []macroTransition, depth int, budget resourceUnits, fixesHavoc bool) (result, bool) {
	u := p.unroll(t, transitions, budget)
	p.z3.assert(u.at(0, t.initial))
	if fixesHavoc {
		p.z3.assert(u.canonicalHavoc(t.choices(), goalFrame))
	}
	for {
		outcome := p.z3.checkWith(u.goalAt(u.depth))
		if outcome == sat {
			return u.minimalTrace()
		}
		if outcome == unknownResult || u.depth == depth {
			return result{}, false
		}
		u.extend()
		p.z3.assert(u.fitsInTrace(u.depth - 1))
		if fixesHavoc {
			p.z3.assert(u.canonicalHavoc(u.choices, u.depth-1))
		}
	}
}

func (u *unrolling) canonicalHavoc(choices []term.Var, frame int) string {
	return and(mapSlice(u.withRole(choices, term.Havoc), func(v term.Var) string {
		return equal(inFrame(varName(v), frame), integer(u.terms.Variable(v).Domain.CanonicalValue()))
	})...)
}

func (p *problem) hasNonCanonicalHavoc(trace *system.Trace) bool {
	all := append(mapSlice(trace.Steps, func(s system.Step) term.Valuation { return s.Choices }), trace.FinalChoices)
	return slices.ContainsFunc(all, func(values term.Valuation) bool {
		for v, value := range values {
			if variable := p.system.Terms.Variable(v); variable.Role == term.Havoc && value != variable.Domain.CanonicalValue() {
				return true
			}
		}
		return false
	})
}
