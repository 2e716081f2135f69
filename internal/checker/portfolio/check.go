package portfolio

import (
	"slices"

	"github.com/temper/temper/internal/checker/abstraction"
	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/verify/search"
)

// abstractionCheck is the state of model checking one abstraction.
type abstractionCheck struct {
	*job
	abstraction      *abstraction.Abstraction
	overApproximates bool // every behaviour of the system is included
	collectsCubes    bool
	pending          []pendingGoal
}

type pendingGoal struct {
	*task
	goal mdd.Node
}

// visit decides the goals that space can, and reports whether a larger space could decide no more.
func (p *abstractionCheck) visit(space engine.Space, decidedBy search.Engine) bool {
	isComplete := space.Err() == nil
	var remaining []pendingGoal
	// Later transitions tend to be deeper, and a trace to one is a witness for every transition on it.
	for _, t := range slices.Backward(p.pending) {
		switch {
		case t.done:
		case p.ctx.Err() != nil:
			remaining = append(remaining, t)
		case t.TargetUnreachable && isComplete && p.overApproximates:
			p.checkTargetReachability(t, space, decidedBy)
		case t.TargetUnreachable:
			remaining = append(remaining, t)
		case space.Intersects(t.goal):
			if !p.findTrace(t, space, decidedBy) {
				remaining = append(remaining, t)
			}
		case isComplete && p.overApproximates:
			t.markUnreachable(decidedBy)
		default:
			remaining = append(remaining, t)
		}
	}
	slices.Reverse(remaining)
	if p.pending = remaining; isComplete && p.collectsCubes && len(p.openTasks()) > 0 {
		p.collectBlockedCubes(space)
	}
	return len(remaining) == 0 && (!p.collectsCubes || len(p.openTasks()) == 0)
}

// findTrace looks for a concrete trace to a goal that space intersects, and reports whether there was an abstract path
// to try.
func (p *abstractionCheck) findTrace(t pendingGoal, space engine.Space, decidedBy search.Engine) bool {
	if t.Requirement == BestEffortProof {
		t.done = !p.abstraction.Refinable()
		return true
	}
	goal := t.goal
	if p.hasQuantifier(t.task) {
		if goal = p.abstraction.MustGoal(&t.Query); !space.Intersects(goal) {
			return false
		}
	}
	p.concretizePath(t.task, space.PathTo(goal), goal == t.goal, decidedBy)
	return true
}

// concretizePath records a concrete trace for path. If coversGoal is set, every concrete trace ends in the goal of
// path, so a shortest path bounds the trace length from below.
func (p *abstractionCheck) concretizePath(t *task, path system.Path, coversGoal bool, decidedBy search.Engine) {
	steps := int64(len(path.Transitions))
	if t.Cases[0].Transition != system.NoTransition {
		steps++
	}
	if p.overApproximates && path.Shortest && coversGoal {
		t.minTraceLength = max(t.minTraceLength, steps)
	}
	p.recordCounterexample(t, p.abstraction.Concretize(path, &t.Query), decidedBy)
	t.done = t.done || t.Trace != nil && (t.Trace.Len() <= t.minTraceLength || !path.Shortest)
}
