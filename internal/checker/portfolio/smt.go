package portfolio

import (
	"slices"

	"github.com/temper/temper/internal/checker/abstraction"
	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/engine/smt"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/verify/search"
)

// collectBlockedCubes records the classes, and pairs of classes, that no state of a complete space has. They strengthen
// induction in the SMT engine.
func (p *abstractionCheck) collectBlockedCubes(space engine.Space) {
	const maxClasses, maxLiterals = 24, 64
	var reached []abstraction.ClassLiteral
	p.blockedCubes = nil
	for _, literal := range slices.Concat(p.abstraction.ClassLiterals(maxClasses)...) {
		if space.Intersects(literal.States) {
			reached = append(reached, literal)
		} else {
			p.blockedCubes = append(p.blockedCubes, system.BlockedCube{literal.Literal})
		}
	}
	if len(reached) > maxLiterals {
		return
	}
	for i, a := range reached {
		for _, b := range reached[:i] {
			if a.Var != b.Var && !space.Intersects(p.abstraction.Diagrams.And(a.States, b.States)) {
				p.blockedCubes = append(p.blockedCubes, system.BlockedCube{a.Literal, b.Literal})
			}
		}
	}
}

// runSMT passes each open task to the SMT engine, with the proved results of others as lemmas.
func (j *job) runSMT(others []*task) {
	for _, t := range j.openTasks() {
		if j.ctx.Err() != nil {
			return
		}
		if j.hasQuantifier(t) && j.system.Terms.HasHavoc(t.Cases[0].Condition) {
			continue // a havoc value may depend on the parameters, which the SMT encoding's quantifiers cannot express
		}
		lemmas := smt.Lemmas{BlockedCubes: j.blockedCubes}
		for _, other := range others {
			if other.Outcome == system.Unreachable && !other.TargetUnreachable && len(other.Cases) == 1 && j.system.Terms.IsStatePredicate(other.Cases[0].Condition) {
				lemmas.Unreachable = append(lemmas.Unreachable, other.Cases[0].Condition)
			}
		}
		switch result := j.z3.Solve(j.ctx, j.system, t.Query, lemmas); result.Outcome {
		case system.Unreachable:
			t.markUnreachable(search.SMT)
		case system.Reachable:
			j.recordCounterexample(t, result.Trace, search.SMT)
			t.done = t.Trace != nil
		case system.Unknown:
			t.Reason = result.Reason
		}
	}
}
