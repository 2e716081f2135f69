package portfolio

import (
	"slices"

	"github.com/temper/temper/internal/checker/backward"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/liveness"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/verify/search"
)

const livenessWork = 5_000_000

// decideLiveness puts each liveness property to the store model. It goes after induction, whose lemmas it uses.
func (c *Component) decideLiveness(properties []*Property) {
	for _, p := range properties {
		if p.isLiveness() && c.ctx.Err() == nil && c.findStore().Err() == nil {
			c.store.decideLiveness(p)
		}
	}
}

func (s *storeModel) decideLiveness(p *Property) {
	var verdict liveness.Verdict
	if p.Escape != nil {
		verdict = s.liveness.DecideEscape(*p.Escape, livenessWork)
	} else {
		verdict = s.liveness.DecideFairRuns(p.Entity, p.FairRule, livenessWork)
	}
	switch p.Reason = verdict.Reason; {
	case verdict.Proof != nil:
		p.Answer = Answer{Outcome: system.Unreachable, Engine: search.Induction, Proof: verdict.Proof}
	case verdict.Run != nil && (p.Shows == nil || p.Shows(verdict.Run)):
		p.Answer, p.isShortest = Answer{Outcome: system.Reachable, Engine: search.Backward, Run: verdict.Run, CycleStart: verdict.CycleStart}, true
	}
}

// reach implements [liveness.Checker.Reach].
func (s *storeModel) reach(entity *encode.Entity, condition liveness.Condition, effort liveness.Effort) (result liveness.Reachability) {
	p := &Property{Entity: entity, Requirement: Counterexample, State: condition}
	var stages []stage
	switch effort {
	case liveness.Light:
		stages = firstStages[:len(firstStages)-1]
	case liveness.LongSearch:
		stages = []stage{longSearch}
	case liveness.Thorough:
		stages = slices.Concat(firstStages, middleStages)
	}
	s.runStages(p, s.encodeGoal(p), stages, s.recordEnd(&result))
	result.Proof, result.Run = p.Proof, p.Run
	return result
}

// reachWithin implements [liveness.Checker.ReachWithin].
func (s *storeModel) reachWithin(entity *encode.Entity, condition liveness.Condition, limit int64) (result liveness.Reachability) {
	p := &Property{Entity: entity, Requirement: Counterexample, State: condition}
	s.searchWithin(p, limit, livenessShorteningWork, s.recordEnd(&result))
	result.Run = p.Run
	return result
}

// recordEnd accepts each plan whose run has the records of its end, and notes that end in result.
func (s *storeModel) recordEnd(result *liveness.Reachability) func(*backward.Plan, *replay.Run) bool {
	return func(plan *backward.Plan, run *replay.Run) bool {
		matches := s.matchesRun(plan.End, run)
		if matches {
			result.End, result.Focus = plan.End, plan.FocusTag
		}
		return matches
	}
}
