package portfolio

import (
	"cmp"
	"context"
	"slices"

	"github.com/temper/temper/internal/checker/abstraction"
	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/verify/search"
)

// job is a group of tasks and the slice for their cone of influence.
type job struct {
	*Solver
	ctx    context.Context
	system *system.System
	tasks  []*task

	intervals      *abstraction.Abstraction // the last interval abstraction that was explored
	intervalsErr   error                    // the limit that ended that exploration
	collectsLemmas bool                     // explore the interval abstraction completely, to collect blockedCubes
	blockedCubes   []system.BlockedCube
	witnesses      map[system.TransitionID]*task
	traceSteps     int64 // trace steps charged to the memory budget
}

func (j *job) openTasks() []*task {
	return slices.DeleteFunc(slices.Clone(j.tasks), func(t *task) bool { return t.done })
}

// retainTasks drops the tasks that are done or fail keep, and reports whether any remains.
func (j *job) retainTasks(keep func(*task) bool) bool {
	j.tasks = slices.DeleteFunc(j.openTasks(), func(t *task) bool { return !keep(t) })
	return len(j.tasks) > 0 && j.ctx.Err() == nil
}

// runPortfolio applies the remaining methods, cheapest first, to the tasks that the shared search left open.
func (j *job) runPortfolio(effort Effort) {
	b := smallBudget
	if slices.ContainsFunc(j.tasks, func(t *task) bool { return t.Requirement.mustDecide() }) {
		b = mediumBudget
	}
	all := j.tasks
	j.intervalsErr = j.checkAbstraction(abstraction.Intervals, b)
	refinedErr := j.checkAbstraction(abstraction.ExactToConstants, b)
	if j.retainTasks(func(t *task) bool { return t.Requirement != BestEffortProof }) && j.intervalsErr == nil {
		_ = j.checkAbstraction(abstraction.UnderApproximation, smallBudget) // it cannot prove, so exceeding its budget explains no result
	}
	if effort != Full || !j.retainTasks(func(t *task) bool { return t.Requirement.mustDecide() && t.Outcome == system.Unknown }) {
		return
	}
	if j.collectsLemmas = true; j.intervalsErr != nil || j.checkAbstraction(abstraction.Intervals, mediumBudget) != nil {
		j.runWithFullBudget(abstraction.Intervals)
	}
	j.runSMT(all)
	if j.retainTasks(func(t *task) bool { return t.Outcome == system.Unknown }) && refinedErr != nil {
		j.runWithFullBudget(abstraction.ExactToConstants)
	}
}

// runWithFullBudget checks one abstraction with the user's whole budget.
func (j *job) runWithFullBudget(precision abstraction.Precision) {
	j.fullBudgetLock.Lock()
	defer j.fullBudgetLock.Unlock()
	err := j.checkAbstraction(precision, fullBudget)
	for _, t := range j.openTasks() {
		if precision == abstraction.Intervals || t.Reason == "" { // otherwise the SMT engine's reason is more specific
			t.limitErr = err
		}
	}
}

// checkAbstraction decides the tasks that one abstraction can. It returns the limit that was exceeded, if any.
func (j *job) checkAbstraction(precision abstraction.Precision, b budget) (err error) {
	tasks := j.openTasks()
	if len(tasks) == 0 || j.options.Engine == search.SMT {
		return nil
	}
	defer mdd.Catch(&err)
	a := j.buildAbstraction(j.ctx, j.system, queriesOf(tasks), precision, b)
	searched := !j.collectsLemmas && j.intervals != nil && a.SameClasses(j.intervals)
	switch {
	case precision == abstraction.Intervals && searched:
		return j.intervalsErr
	case precision == abstraction.ExactToConstants && searched:
		return nil
	case precision == abstraction.Intervals:
		j.intervals = a
	}
	p := &abstractionCheck{job: j, abstraction: a, overApproximates: precision != abstraction.UnderApproximation, collectsCubes: j.collectsLemmas && precision == abstraction.Intervals}
	var stopGoals []mdd.Node
	needsFullSpace := p.collectsCubes
	for _, t := range tasks {
		goal := a.MayGoal(&t.Query)
		if goal == mdd.False && p.overApproximates {
			t.markUnreachable(cmp.Or(j.options.Engine, search.BFS))
			t.Trivial = true
			continue
		}
		if !p.overApproximates && (goal == mdd.False || t.TargetUnreachable || p.hasQuantifier(t) && a.MustGoal(&t.Query) == mdd.False) {
			continue // an under-approximation can only find a trace, and visit would try none
		}
		p.pending, stopGoals, needsFullSpace = append(p.pending, pendingGoal{t, goal}), append(stopGoals, goal), needsFullSpace || t.TargetUnreachable || p.hasQuantifier(t)
	}
	if needsFullSpace {
		stopGoals = nil
	}
	if len(p.pending) == 0 {
		return nil
	}
	return j.runEngines(j.ctx, &a.Finite, stopGoals, b, p.visit)
}

func (t *task) markUnreachable(decidedBy search.Engine) {
	t.QueryResult, t.Engine, t.done = system.QueryResult{Outcome: system.Unreachable}, decidedBy, true
}

// reserveTraceMemory charges a trace to the memory budget, for its replay and report, and reports whether it fits. A
// repeated transition is one step, but a loop of several is unrolled. A short trace that is never reported is not
// charged.
func (j *job) reserveTraceMemory(t *task, trace *system.Trace) bool {
	const bytesPerStep, longTrace = 2 << 10, 1000
	if !t.Requirement.reportsTrace() && len(trace.Steps) < longTrace {
		return true
	}
	if (j.traceSteps+int64(len(trace.Steps)))*bytesPerStep > j.options.MaxMemory {
		return false
	}
	j.traceSteps += int64(len(trace.Steps))
	return true
}

// recordCounterexample keeps trace if it is the shortest so far and Goal.Confirm accepts it.
func (j *job) recordCounterexample(t *task, trace *system.Trace, decidedBy search.Engine) {
	if trace == nil {
		return
	}
	if !j.reserveTraceMemory(t, trace) {
		t.traceTooLong, t.done = true, j.traceSteps > 0 // if other traces used up the budget, no other method can succeed
		return
	}
	if t.Requirement != Witness && trace.Len() > t.minTraceLength {
		trace = j.system.MinimizeTrace(j.ctx, trace, &t.Query)
	}
	needsFinalState := t.NeedsFinalState || t.TargetUnreachable || j.hasQuantifier(t)
	if needsFinalState {
		trace.FinalState = j.system.FinalState(trace)
	}
	switch {
	case t.Trace != nil && t.Trace.Len() <= trace.Len(), needsFinalState && trace.FinalState == nil:
	case t.Confirm(trace):
		t.QueryResult, t.Engine = system.QueryResult{Outcome: system.Reachable, Trace: trace}, decidedBy
		if !t.MayEditTraces {
			j.shareWitness(trace, decidedBy)
		}
	default:
		t.traceRejected = true
	}
	t.done = t.Trace != nil && (t.Requirement != Counterexample || t.Trace.Len() <= t.minTraceLength)
}

// shareWitness decides the tasks that only ask whether a transition is ever enabled, for each transition of a confirmed
// trace.
func (j *job) shareWitness(trace *system.Trace, decidedBy search.Engine) {
	if j.witnesses == nil {
		j.witnesses = map[system.TransitionID]*task{}
		for _, t := range j.tasks {
			if t.Requirement == Witness && len(t.Cases) == 1 && j.system.IsGuard(t.Cases[0]) {
				j.witnesses[t.Cases[0].Transition] = t
			}
		}
	}
	for i, step := range trace.Steps {
		if t := j.witnesses[step.Transition]; t != nil && t.Trace == nil {
			prefix := &system.Trace{Initial: trace.Initial, Steps: trace.Steps[:i+1]}
			t.QueryResult, t.Engine, t.done = system.QueryResult{Outcome: system.Reachable, Trace: prefix}, decidedBy, true
		}
	}
}

func (j *job) hasQuantifier(t *task) bool {
	return slices.ContainsFunc(t.Cases, func(c system.Case) bool { return j.system.Terms.HasQuantifier(c.Condition) })
}
