package forward

import (
	"slices"

	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
)

// maxRunsPerGoal bounds the paths that are minimized for one goal. Each is shorter than the one before, since
// minimizing a long path often ends in a local minimum.
const maxRunsPerGoal = 12

// shorteningWork is how long the search continues after it has improved a run.
const shorteningWork = 40_000

// Goal is a condition on a run.
type Goal struct {
	// Shows reports whether a run of at least one transaction meets the goal. Nothing else confirms its answer.
	Shows func(*replay.Run) bool
	// Focus is the type whose records are each tried as Run.Focus, or ir.None if Shows reads only the last transaction.
	Focus ir.EntityID
	// IsWitness means that the run is not printed: it is not minimized, and it may ignore field invariants.
	IsWitness bool
}

type goalState struct {
	Goal
	best     *replay.Run
	runCount int
	// stepLimit is the number of transactions other than creations that a path must stay below.
	stepLimit int
}

func (g *goalState) isDone() bool {
	return g.runCount == maxRunsPerGoal || g.IsWitness && g.runCount > 0
}

// testGoals tests the open goals after a transaction. Those about a record are tested only if changesStore is set.
func (s *searcher) testGoals(at position, changesStore bool) {
	for _, goal := range s.open {
		if at.path.stepCount >= goal.stepLimit {
			continue
		}
		shows := func(focus transaction.Ref) bool {
			s.work++
			at.run.Focus = focus
			return goal.Shows(at.run)
		}
		showsRecord := func(record *jit.Record) bool { return shows(transaction.Ref{Entity: goal.Focus, ID: record.ID()}) }
		if goal.Focus == ir.None && shows(transaction.Ref{}) ||
			goal.Focus != ir.None && changesStore && slices.ContainsFunc(at.run.Memory.Records(goal.Focus), showsRecord) {
			s.replayPath(at, goal)
		}
	}
	s.open = slices.DeleteFunc(s.open, (*goalState).isDone)
}

// replayPath replays a path that meets a goal, and keeps its run if that is the shortest so far.
func (s *searcher) replayPath(at position, goal *goalState) {
	focus, length := at.run.Focus, int64(at.path.length)
	trace := &replay.Trace{Steps: at.path.listSteps(s.replayer.Schema.Program), Entity: focus.Entity, Focus: focus.ID, Shows: goal.Shows}
	run := s.replayer.Start(goal.IsWitness).Extend(trace)
	if s.work += (transactionWork + stepWork) * length; run == nil {
		return // the replay has chosen other pending work, or other answers from outside the store
	}
	if !goal.IsWitness {
		var minimizeWork int64
		run, minimizeWork = s.replayer.Minimize(trace, run, replay.MaxMinimizeWork)
		s.work += minimizeWork
	}
	if goal.best == nil || run.Len() < goal.best.Len() {
		goal.best = run
		if !goal.IsWitness {
			s.shorteningLimit = s.work + shorteningWork
		}
	}
	goal.runCount++
	goal.stepLimit = at.path.stepCount
}
