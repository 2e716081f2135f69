package portfolio

import (
	"slices"

	"github.com/temper/temper/internal/checker/abstraction"
	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/verify/search"
)

// checkTargetReachability decides a TargetUnreachable query (the negation of AG EF target) on a complete state space. A
// state violates it if no may-path reaches the target, and satisfies it only if every concrete state in it can.
func (p *abstractionCheck) checkTargetReachability(t pendingGoal, space engine.Space, decidedBy search.Engine) {
	a := p.abstraction
	all := space.Restrict(mdd.True)
	irrelevant := space.Minus(all, space.Restrict(t.goal))
	mayTarget, mustTarget := a.Targets(&t.Query)
	violating := space.Minus(space.Minus(all, space.BackwardReachable(a.Transitions, space.Restrict(mayTarget))), irrelevant)
	candidates := violating
	if !a.Exact() {
		candidates = space.Minus(p.refineCandidates(space, space.Minus(all, space.Restrict(mustTarget)), irrelevant), irrelevant)
	}
	switch {
	case space.IsEmpty(candidates):
		t.markUnreachable(decidedBy)
	case !space.IsEmpty(violating):
		p.concretizePath(t.task, space.PathToSet(violating), space.IsEmpty(space.Minus(candidates, violating)), decidedBy)
	}
}

// refineCandidates shrinks candidates, a superset of the states that cannot reach the target, to a fixpoint. It relies
// on those states being closed under successors. It stops early once only irrelevant states remain.
func (p *abstractionCheck) refineCandidates(space engine.Space, candidates, irrelevant engine.Set) engine.Set {
	a, all := p.abstraction, space.Restrict(mdd.True)
	complement := func(s engine.Set) engine.Set { return space.Minus(all, s) }
	var decreasingSets []engine.Set
	for {
		candidates = complement(space.BackwardReachable(a.MustTransitions(), complement(candidates)))
		if space.IsEmpty(space.Minus(candidates, irrelevant)) {
			return candidates
		}
		before := candidates
		// A must-enabled transition clears a state if none of its may-successors is a candidate.
		for r, transition := range a.Transitions {
			if transition.Relation != a.MustTransitions()[r].Relation {
				candidates = space.Minus(candidates, space.Minus(space.Restrict(a.MustEnabled(r)), space.Preimage(transition, candidates)))
			}
		}
		// A ranking function cannot decrease for ever, so every violating state leads to one where it cannot decrease.
		if decreasingSets == nil {
			for _, ranking := range a.RankingCandidates() {
				decreasingSets = append(decreasingSets, p.rankDecreasingStates(space, ranking))
			}
		}
		for _, decreasing := range decreasingSets {
			candidates = space.Minus(candidates, complement(space.BackwardReachable(a.Transitions, space.Minus(candidates, decreasing))))
		}
		if space.IsEmpty(space.Minus(before, candidates)) {
			return candidates
		}
	}
}

// rankDecreasingStates returns the states from which must-transitions decrease the ranking candidate and never increase
// it.
func (p *abstractionCheck) rankDecreasingStates(space engine.Space, ranking abstraction.RankingCandidate) engine.Set {
	neutral := slices.DeleteFunc(slices.Clone(p.abstraction.MustTransitions()), func(r system.TransitionRelation) bool {
		return slices.Contains(r.Writes, ranking.Variable)
	})
	return space.BackwardReachable(neutral, space.Restrict(p.abstraction.Diagrams.And(ranking.Progress, ranking.Bounded)))
}
