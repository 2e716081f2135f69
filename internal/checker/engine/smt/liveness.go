package smt

import (
	"slices"

	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// The iterations of the backward fixpoint: those before an invariant is inferred, and the maximum.
const (
	initialIterations = 3
	maxIterations     = 48
)

// checkTargetUnreachable decides whether a state is reachable that satisfies t's one case, and from which target is not
// reachable.
func (p *problem) checkTargetUnreachable(t reachabilityProblem, target string) system.QueryResult {
	f := backwardFixpoint{problem: p, transitions: p.withAcceleration(), disjuncts: []string{target}}
	f.processed = make([]int, len(f.transitions))
	for rounds := initialIterations; rounds <= maxIterations && p.z3.err == nil; rounds *= 4 {
		isCovered, isGrowing := f.iterate(t, rounds)
		if isCovered {
			return provedUnreachable.QueryResult
		}
		uncoveredProblem := t
		uncoveredProblem.cases = []goalCase{{t.cases[0].transitionInstance, f.uncovered(t)}}
		found := p.checkReachability(uncoveredProblem)
		if found.Outcome == system.Unreachable {
			return found.QueryResult
		}
		if found.Outcome == system.Reachable {
			fromFinalState := t
			fromFinalState.initial, fromFinalState.cases = found.finalState, []goalCase{{transitionInstance{id: system.NoTransition}, or(f.disjuncts...)}}
			if p.checkReachability(fromFinalState).Outcome == system.Unreachable {
				return found.QueryResult
			}
		}
		if !isGrowing {
			break
		}
		if rounds == initialIterations {
			t.invariant = and(t.invariant, p.inferInvariant(t))
		}
	}
	return unknown(targetUndecidedReason)
}

// backwardFixpoint is an under-approximation of the states that can reach the target, as a disjunction.
type backwardFixpoint struct {
	*problem
	transitions []macroTransition
	disjuncts   []string
	processed   []int // for each transition, the number of disjuncts whose preimage has been added
}

func (f *backwardFixpoint) uncovered(t reachabilityProblem) string {
	return and(t.cases[0].condition, not(or(f.disjuncts...)))
}

// iterate adds preimages for up to rounds iterations. It reports whether they cover every state of t's case and, if
// not, whether the last iteration added states.
func (f *backwardFixpoint) iterate(t reachabilityProblem, rounds int) (isCovered, isGrowing bool) {
	f.z3.reset(lastRoundBudget)
	f.z3.declare("Int", varNames(f.state)...)
	for round, isGrowing := 0, true; f.z3.checkWith(t.invariant, f.uncovered(t)) != unsat; round++ {
		if !isGrowing || round == rounds {
			return false, isGrowing
		}
		before := len(f.disjuncts)
		for i := range f.transitions {
			f.addPreimage(t, i)
		}
		isGrowing = len(f.disjuncts) > before
	}
	return true, false
}

// addPreimage adds the states from which some parameters and external inputs make transition i reach the set, for all
// havoc values.
func (f *backwardFixpoint) addPreimage(t reachabilityProblem, i int) {
	m, targets := f.transitions[i], f.disjuncts[f.processed[i]:]
	if len(targets) == 0 {
		return
	}
	f.processed[i] = len(f.disjuncts)
	havocVars, chosen := f.withRole(m.choices, term.Havoc), f.withRole(m.choices, term.Param, term.External)
	if len(havocVars) > 0 {
		targets = f.disjuncts // each havoc value may lead to a different disjunct
	}
	reachesSet := and(f.toSMTLIB(m.guard), f.weakestPrecondition(m.updates, or(targets...)))
	mayPreimage := quantify("exists", varNames(m.choices), and(f.domains(m.choices), reachesSet))
	isNew := func(disjunct string) bool {
		return f.z3.checkWith(t.invariant, not(or(f.disjuncts...)), disjunct) == sat
	}
	if !isNew(mayPreimage) {
		return
	}
	reachesSet = quantify("forall", varNames(havocVars), apply("=>", f.domains(havocVars), reachesSet))
	if disjunct, ok := f.z3.eliminate(quantify("exists", varNames(chosen), and(f.domains(chosen), reachesSet))); ok && isNew(disjunct) {
		f.disjuncts = append(slices.Clip(f.disjuncts), disjunct)
	}
}
