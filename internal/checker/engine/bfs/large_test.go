package bfs_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/engine/bfs"
	"github.com/temper/temper/internal/checker/engine/enginetest"
	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

func TestLargeSearchesDoNotDependOnThreads(t *testing.T) {
	jump := newSystemBuilder(300)
	jump.addIncrement(300)
	for name, c := range map[string]struct {
		system systemBuilder
		states int64
		goal   assignment
		steps  int
	}{
		"dense":           {checklist(15, 2), 3<<15 + 3, assignment{16: 2}, 18},
		"wide":            {checklist(12, 1<<20), 3<<12 + 3, assignment{13: 2}, 15},
		"sparse":          {pipeline(3).sparse(), 8000, assignment{2: 2}, 6},
		"deep":            {chain(10_000), 10_000, assignment{0: 9999}, 9999},
		"many successors": {jump, 300, assignment{0: 299}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			var paths []system.Path
			for _, threads := range []int{1, 4} {
				limits := enginetest.LargeLimits(threads)
				limits.States = c.states
				if count, err := bfs.Count(t.Context(), c.system.Finite, limits); err != nil || count.Int64() != c.states {
					t.Fatalf("Count = %v, %v; want %d", count, err, c.states)
				}
				space := explore(t.Context(), c.system.Finite, limits)
				if space.Err() != nil || space.Count().Int64() != c.states {
					t.Fatalf("Explore found %v states, error %v; want %d", space.Count(), space.Err(), c.states)
				}
				paths = append(paths, space.PathTo(c.system.cube(c.goal)))
			}
			if len(paths[0].Transitions) != c.steps || !paths[0].Shortest || !reflect.DeepEqual(paths[0], paths[1]) {
				t.Errorf("paths of %d and %d steps; want the same shortest one, of %d", len(paths[0].Transitions), len(paths[1].Transitions), c.steps)
			}
		})
	}
}

func TestIncompleteSpaceKeepsItsCompleteLevels(t *testing.T) {
	b := checklist(14, 2).sparse()
	for want, limits := range map[error]engine.Limits{
		engine.ErrStateLimit:  {States: 30_000, Memory: 1 << 30},
		engine.ErrMemoryLimit: {States: 1 << 30, Memory: 3 << 20},
	} {
		var counts []int64
		for _, limits.Threads = range []int{1, 4} {
			space := explore(t.Context(), b.Finite, limits)
			tighter := limits
			tighter.Memory /= 64 // Count finds a denser encoding
			if _, err := bfs.Count(t.Context(), b.Finite, tighter); !errors.Is(space.Err(), want) || !errors.Is(err, want) {
				t.Fatalf("Err = %v, and Count failed with %v; want %v", space.Err(), err, want)
			}
			near, far := b.cube(assignment{0: 1, 1: 1}), b.cube(assignment{15: 2})
			if !space.Intersects(near) || len(space.PathTo(near).Transitions) != 2 || space.Intersects(far) {
				t.Errorf("%v: the space should have the near goal alone", want)
			}
			counts = append(counts, space.Count().Int64())
		}
		if counts[0] != counts[1] || counts[0] > limits.States {
			t.Errorf("%v: kept %v states", want, counts)
		}
	}
}

// newParityHavoc has one transition that gives 60 flags any values of even parity, if guard holds on the two variables
// after them.
func newParityHavoc(guard assignment) systemBuilder {
	b := newSystemBuilder(append(slices.Repeat([]uint32{2}, 60), 100, 2)...)
	transition, odd, even := system.TransitionRelation{}, mdd.False, b.cube(guard)
	for flag := int32(59); flag >= 0; flag-- { // the parity makes different choices lead to different nodes
		odd, even = b.Diagrams.Make(2*flag+1, []mdd.Run{{Child: odd}, {Last: 1, Child: even}}),
			b.Diagrams.Make(2*flag+1, []mdd.Run{{Child: even}, {Last: 1, Child: odd}})
		transition.Writes = slices.Insert(transition.Writes, 0, flag)
	}
	transition.Relation = even
	b.Transitions = []system.TransitionRelation{transition}
	return b
}

func TestTransitionsWithHugeFanOut(t *testing.T) {
	for _, c := range []struct {
		guard assignment
		want  error
	}{{assignment{60: 0}, engine.ErrStateLimit}, {assignment{60: 1}, nil}, {assignment{61: 1}, nil}} {
		space := explore(t.Context(), newParityHavoc(c.guard).Finite, engine.Limits{States: 1000, Memory: 1 << 30})
		if !errors.Is(space.Err(), c.want) || space.Count().Int64() != 1 {
			t.Errorf("guard %v: %v states, error %v; want 1, error %v", c.guard, space.Count(), space.Err(), c.want)
		}
	}
}

func TestHugeInitialSet(t *testing.T) {
	b := newParityHavoc(nil)
	b.Initial = mdd.True
	space := explore(t.Context(), b.Finite, engine.Limits{States: 1001, Memory: 1 << 30})
	if !errors.Is(space.Err(), engine.ErrStateLimit) || space.Count().Int64() != 1001 {
		t.Fatalf("%v states, error %v", space.Count(), space.Err())
	}
	if goal := b.cube(assignment{60: 7}); !space.Intersects(goal) || space.PathTo(goal).States[0][60] != 7 {
		t.Error("the retained initial states cannot be queried")
	}
}

func TestCancelledSearchGivesTheCause(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause, limits := errors.New("interrupted"), enginetest.LargeLimits(2)
	limits.Progress = func(int64) { cancel(cause) }
	space := explore(ctx, checklist(40, 2).Finite, limits)
	if !errors.Is(space.Err(), cause) || !space.Intersects(mdd.True) {
		t.Errorf("Err = %v, with %v states", space.Err(), space.Count())
	}
}

func TestSearchStopsOnceItsGoalsAreReached(t *testing.T) {
	large, small := chain(20_000), chain(100)
	for name, c := range map[string]struct {
		system systemBuilder
		goals  []mdd.Node
		states int64
		err    error
	}{
		"all met":     {large, []mdd.Node{large.cube(assignment{0: 9999}), large.cube(assignment{0: 3})}, 10_000, bfs.ErrGoalsReached},
		"one not met": {large, []mdd.Node{large.cube(assignment{0: 3}), mdd.False}, 20_000, nil},
		"small":       {small, []mdd.Node{mdd.True}, 100, nil},
	} {
		space := bfs.Explore(t.Context(), c.system.Finite, enginetest.LargeLimits(1), c.goals)
		if !errors.Is(space.Err(), c.err) || space.Count().Int64() != c.states {
			t.Errorf("%s: %v states, error %v; want %d, error %v", name, space.Count(), space.Err(), c.states, c.err)
		}
	}
}

func TestSetsAbortOutOfMemory(t *testing.T) {
	b := newSystemBuilder(600)
	b.addIncrement(600)
	space := explore(t.Context(), b.Finite, engine.Limits{States: 600, Memory: 1 << 20})
	all := space.Restrict(mdd.True)
	var err error
	func() {
		defer mdd.Catch(&err)
		space.BackwardReachable(b.Transitions, all)
	}()
	if !errors.Is(err, engine.ErrMemoryLimit) {
		t.Errorf("BackwardReachable over 180,000 edges in 1 MiB ended with %v", err)
	}
}

func TestSetOperationsAfterSharding(t *testing.T) {
	b := checklist(11, 2).sparse()
	space := explore(t.Context(), b.Finite, enginetest.LargeLimits(4))
	stuck := space.Minus(space.Restrict(mdd.True), space.BackwardReachable(b.Transitions, space.Restrict(b.cube(assignment{12: 2}))))
	archived := space.Restrict(b.cube(assignment{12: 3}))
	if space.IsEmpty(stuck) || !space.IsEmpty(space.Minus(stuck, archived)) || !space.IsEmpty(space.Minus(archived, stuck)) {
		t.Error("exactly the archived states should be unable to get published")
	}
}

func TestTablesThatOutgrowTheirArena(t *testing.T) {
	b := newSystemBuilder(1100)
	b.addIncrement(1100)
	if count, err := bfs.Count(t.Context(), b.Finite, enginetest.LargeLimits(1)); err != nil || count.Int64() != 1100 {
		t.Errorf("Count = %v, %v", count, err)
	}
}

// One transition gives 13 flags any values, so firing it from every block would generate some 10^8 successors. It also
// reads one variable that it writes, which must still distinguish the blocks.
func TestTransitionWithManyWriteOnlyVariables(t *testing.T) {
	b := newSystemBuilder(append(append([]uint32{4}, slices.Repeat([]uint32{2}, 13)...), 100)...)
	b.addIncrement(1)
	for flag := range int32(13) {
		b.Transitions[0].Writes = append(b.Transitions[0].Writes, 1+flag)
	}
	for _, threads := range []int{1, 4} {
		space := explore(t.Context(), b.Finite, enginetest.LargeLimits(threads))
		if got := space.Count().Int64(); got != 1+3<<13 || len(space.PathTo(b.cube(assignment{0: 3})).Transitions) != 3 {
			t.Errorf("%d states with %d threads", got, threads)
		}
	}
}
