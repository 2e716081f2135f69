package portfolio

import (
	"slices"

	"github.com/temper/temper/internal/checker/backward"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/induction"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/verify/search"
)

// pool is one store that grows with the witnesses, so that a record which many guards need is built once.
type pool struct {
	store   *query.Store
	run     *replay.Run // that leaves the same store
	history []encode.Step
}

// maxDirectLength is the estimated length up to which a trace that is printed is searched for from the empty store.
const maxDirectLength = 40

// searchForTrace looks for a run that shows a property, and reports whether more work would be of no use.
func (s *storeModel) searchForTrace(p *Property, goal query.Goal, attempt stage, accepts func(*backward.Plan, *replay.Run) bool) (exhausted bool) {
	length, reachable := s.planner.Estimate(goal)
	if !reachable {
		return true
	}
	isWitness := p.Requirement == Witness || p.Requirement == BestEffortProof
	request := backward.Request{Goal: goal, Start: s.pool.store, Relaxed: p.Requirement == Witness, Work: attempt.work}
	if attempt.prunes {
		request.IsUnreachable = s.isUnreachable
	}
	found := false
	if isWitness {
		request.Accept = func(plan *backward.Plan) (int64, bool) { return 0, s.acceptWitness(p, plan, s.pool.run, true) }
		found, exhausted = s.planner.Find(request)
	} else if length > maxDirectLength && len(s.pool.history) > 0 && accepts == nil {
		request.Accept = func(plan *backward.Plan) (int64, bool) {
			if length, ok := s.acceptPlan(p, plan, replay.SelectDependencies(s.pool.history, plan.Steps, plan.Focus, false), nil); ok {
				return length, true
			}
			return s.acceptPlan(p, plan, replay.SelectDependencies(s.pool.history, plan.Steps, plan.Focus, true), nil)
		}
		found, _ = s.planner.Find(request)
	}
	if found || isWitness && len(s.pool.history) == 0 {
		return exhausted
	}
	request.Start, request.Accept = s.NewStore(), func(plan *backward.Plan) (int64, bool) {
		if isWitness {
			return 0, s.acceptWitness(p, plan, s.replayer.Start(true), false)
		}
		return s.acceptPlan(p, plan, plan.Steps, accepts)
	}
	_, exhausted = s.planner.Find(request)
	return exhausted
}

func makeTrace(p *Property, plan *backward.Plan, steps []encode.Step) *replay.Trace {
	return &replay.Trace{Steps: steps, Entity: p.Entity.ID, Focus: plan.Focus, Shows: p.Shows}
}

// acceptPlan replays steps from the empty store, and cuts them down unless accepts must hold of the plan's own end.
func (s *storeModel) acceptPlan(p *Property, plan *backward.Plan, steps []encode.Step, accepts func(*backward.Plan, *replay.Run) bool) (int64, bool) {
	trace := makeTrace(p, plan, steps)
	run := s.replayer.Start(false).Extend(trace)
	if run == nil || accepts != nil && !accepts(plan, run) {
		return 0, false
	}
	if accepts == nil && p.Shows != nil {
		run = s.minimize(p, trace, run)
	}
	if p.Run == nil || run.Len() < p.Run.Len() || accepts != nil {
		p.Answer = Answer{Outcome: system.Reachable, Engine: search.Backward, Run: run}
	}
	return p.Run.Len(), true
}

// minimize cuts down a trace. The trace of a warning gets only a share of the spare work.
func (s *storeModel) minimize(p *Property, trace *replay.Trace, run *replay.Run) *replay.Run {
	const workPerTransaction, share = 40, 16
	limit := int64(replay.MaxMinimizeWork)
	if !p.Requirement.mustDecide() {
		limit = max(s.spareWork/share/workPerTransaction, 0)
	}
	run, spent := s.replayer.Minimize(trace, run, limit)
	if !p.Requirement.mustDecide() {
		s.spareWork -= spent * workPerTransaction
	}
	return run
}

func (s *storeModel) acceptWitness(p *Property, plan *backward.Plan, start *replay.Run, isPool bool) bool {
	run := start.Extend(makeTrace(p, plan, plan.Steps))
	if run == nil {
		return false
	}
	for entry := run.Last(); entry != start.Last(); entry = entry.Previous {
		s.noteEvents(entry.Result)
	}
	if p.When == nil && p.Events != nil && !slices.ContainsFunc(p.Events, func(key query.EventKey) bool { return s.witnessed[key] }) {
		return false
	}
	p.Answer = Answer{Outcome: system.Reachable, Engine: search.Backward}
	if !s.hasWriteInvariants() { // which a witness may have ignored
		s.prover.AddExamples(plan.End)
	}
	if isPool && s.improvesPool(plan) {
		plan.End.Commit()
		s.pool.run, s.pool.history = run, append(s.pool.history, plan.Steps...)
	}
	return true
}

func (s *storeModel) hasWriteInvariants() bool {
	return slices.ContainsFunc(s.Types, func(e *encode.Entity) bool { return len(e.FieldInvariants)+len(e.CrossInvariants) > 0 })
}

func (s *storeModel) noteEvents(result *transaction.Result) {
	for i := range result.Steps {
		step := &result.Steps[i]
		note := func(kind encode.EventKind) { s.witnessed[query.EventKey{Kind: kind, Trigger: step.Trigger}] = true }
		if block := replay.FindBlock(s.Program, step); block != nil && result.Committed() {
			s.witnessed[query.EventKey{Kind: encode.Stepped, Block: block}] = true
		}
		if step.Trigger == nil || step.Outcome == jit.NotSent || !result.Committed() && i > 0 {
			continue
		}
		switch note(encode.Sent); {
		case step.Outcome == jit.Accepted && result.Committed():
			note(encode.Accepted)
		case step.Outcome == jit.Refused || !result.Committed():
			note(encode.Refused)
		}
	}
}

// improvesPool reports whether a plan leaves records in statuses that are costlier to reach, of those that have a way on.
func (s *storeModel) improvesPool(plan *backward.Plan) bool {
	var gain int64
	var types []ir.EntityID
	for _, step := range plan.Steps {
		for _, target := range append(step.Targets, encode.Target{Entity: step.Entity}) {
			if !slices.Contains(types, target.Entity) {
				types = append(types, target.Entity)
				gain += s.measureStatuses(plan.End, s.Entities[target.Entity]) - s.measureStatuses(s.pool.store, s.Entities[target.Entity])
			}
		}
	}
	return gain > 0
}

func (s *storeModel) measureStatuses(store *query.Store, entity *encode.Entity) (total int64) {
	var statuses []int64
	for _, id := range store.IDs(entity) {
		status := store.Read(query.Location{Array: entity.Status, Index: id})
		if !slices.Contains(statuses, status) && !entity.States[entity.FindState(status)].Terminal {
			statuses, total = append(statuses, status), total+1+s.planner.EstimateStatus(entity, status)
		}
	}
	return total
}

// isUnreachable cuts off a dead end of a search. The lemmas that it proves cut off the next ones at once.
func (s *storeModel) isUnreachable(condition term.Term) bool {
	const work = 5_000
	return s.prover.ProveGoal([]query.Case{{Condition: condition}}, induction.Statuses, work).Proof != nil
}
