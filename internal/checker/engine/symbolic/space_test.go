package symbolic

import (
	"context"
	"errors"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/engine/enginetest"
	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// pathMethods enable all path methods of a space, or exactly one.
var pathMethods = []struct {
	name     string
	shortest bool
	prepare  func(*space)
}{
	{"any", true, func(*space) {}},
	{"distances", true, func(s *space) { s.initPathCache(); s.paths.layers.exhausted = true }},
	{"resumed distances", true, func(s *space) { s.initPathCache(); s.paths.layers.exhausted, s.paths.quickBudget = true, 1500 }},
	{"layers", true, func(s *space) { s.initPathCache(); s.paths.quickBudget = 0 }},
	{"reconstruction", false, func(s *space) {
		s.initPathCache()
		s.paths.budget, s.paths.quickBudget, s.paths.layers.budget = 0, 0, 0
	}},
}

func mustExplore(tb testing.TB, sys *system.Finite) *space {
	tb.Helper()
	found, err := Explore(tb.Context(), sys, enginetest.LargeLimits(1))
	if err != nil {
		tb.Fatal(err)
	}
	return found.(*space)
}

func TestConformance(t *testing.T) {
	for _, method := range pathMethods {
		t.Run(method.name, func(t *testing.T) {
			enginetest.Run(t, func(_ context.Context, sys *system.Finite, _ engine.Limits) engine.Space {
				s := mustExplore(t, sys)
				method.prepare(s)
				return s
			})
		})
	}
}

// systemBuilder builds systems whose transitions test and assign single values.
type systemBuilder struct{ *system.Finite }

// assignment gives a value to some variables.
type assignment map[int]uint32

func (b systemBuilder) cube(of assignment, offset int) mdd.Node {
	n := mdd.True
	for v := range slices.Backward(b.Sizes) {
		if value, ok := of[v]; ok {
			n = b.Diagrams.Range(int32(2*v+offset), value, value, n)
		}
	}
	return n
}

func (b systemBuilder) addTransition(guard, set assignment) {
	transition := system.TransitionRelation{Relation: b.Diagrams.And(b.cube(guard, 0), b.cube(set, 1))}
	for v := range set {
		transition.Writes = append(transition.Writes, int32(v))
	}
	slices.Sort(transition.Writes)
	b.Transitions = append(b.Transitions, transition)
}

func newSystemBuilder(sizes ...uint32) systemBuilder {
	b, zeros := systemBuilder{enginetest.NewSystem(sizes...)}, assignment{}
	for v := range sizes {
		zeros[v] = 0
	}
	b.Initial = b.cube(zeros, 0)
	return b
}

// newPipeline has stages that cycle through three values, and leave the first only while the next stage has the last.
func newPipeline(stages int) systemBuilder {
	b := newSystemBuilder(slices.Repeat([]uint32{3}, stages)...)
	for v := range stages {
		b.addTransition(assignment{v: 0, v + 1: 2}, assignment{v: 1})
		b.addTransition(assignment{v: 1}, assignment{v: 2})
		b.addTransition(assignment{v: 2}, assignment{v: 0})
	}
	return b
}

// newCounter has a flag, and a number that increments while the flag is set.
func newCounter(size uint32, flagIndex, counterIndex int) systemBuilder {
	sizes := []uint32{2, 2}
	sizes[counterIndex] = size
	b, runs := newSystemBuilder(sizes...), make([]mdd.Run, size)
	for n := range size - 1 {
		runs[n] = mdd.Run{Last: n, Child: b.cube(assignment{counterIndex: n + 1}, 1)}
	}
	runs[size-1].Last = size - 1
	up := b.Diagrams.And(b.Diagrams.Make(int32(2*counterIndex), runs), b.cube(assignment{flagIndex: 1}, 0))
	b.Transitions = append(b.Transitions, system.TransitionRelation{Relation: up, Writes: []int32{int32(counterIndex)}})
	b.addTransition(assignment{flagIndex: 0}, assignment{flagIndex: 1})
	return b
}

// newDistantPairs has pairs of flags that are set together and are far apart in the order, so its diagram doubles with
// each pair.
func newDistantPairs(pairs int) systemBuilder {
	b := newSystemBuilder(slices.Repeat([]uint32{2}, 2*pairs)...)
	for v := range pairs {
		b.addTransition(nil, assignment{v: 1, v + pairs: 1})
	}
	return b
}

func TestDeepGoalInHugeSpace(t *testing.T) {
	const stages = 100
	b := newPipeline(stages)
	s := mustExplore(t, b.Finite)
	if got, want := s.Count(), new(big.Int).Exp(big.NewInt(3), big.NewInt(stages), nil); got.Cmp(want) != 0 {
		t.Errorf("Count = %v, want %v", got, want)
	}
	if path := s.PathTo(b.cube(assignment{0: 2}, 0)); !path.Shortest || len(path.Transitions) != 2*stages {
		t.Errorf("got %d steps (shortest: %v), want %d", len(path.Transitions), path.Shortest, 2*stages)
	}
}

func TestPathAlongALongChain(t *testing.T) {
	const size = 10_000
	for counterIndex := range 2 {
		b := newCounter(size, 1-counterIndex, counterIndex)
		for _, method := range pathMethods {
			if strings.HasSuffix(method.name, "distances") && counterIndex > 0 {
				continue // each step would make a node with a run for every step before it
			}
			s := mustExplore(t, b.Finite)
			method.prepare(s)
			path := s.PathTo(b.cube(assignment{counterIndex: size - 1}, 0))
			if len(path.Transitions) != size || path.Shortest != method.shortest {
				t.Errorf("%s, number at %d: got %d steps (shortest: %v), want %d", method.name, counterIndex, len(path.Transitions), path.Shortest, size)
			}
		}
	}
}

func TestBackwardReachableAlongALongChain(t *testing.T) {
	const size = 20_000
	for counterIndex := range 2 {
		b := newCounter(size, 1-counterIndex, counterIndex)
		s := mustExplore(t, b.Finite)
		predecessors := s.BackwardReachable(b.Transitions, s.Restrict(b.cube(assignment{counterIndex: size - 2}, 0)))
		if got := s.store.Count(mdd.Node(predecessors)); got.Cmp(big.NewInt(size)) != 0 {
			t.Errorf("number at %d: %v states lead to the last but one, want %d", counterIndex, got, size)
		}
	}
}

func TestMemoryLimit(t *testing.T) {
	limits := engine.Limits{Memory: 1 << 20}
	if _, err := Explore(t.Context(), newDistantPairs(8).Finite, limits); err != nil {
		t.Errorf("a small system: %v", err)
	}
	if _, err := Explore(t.Context(), newDistantPairs(40).Finite, limits); !errors.Is(err, engine.ErrMemoryLimit) {
		t.Errorf("a huge system: got %v, want ErrMemoryLimit", err)
	}
}

func TestPathLongerThanMemory(t *testing.T) {
	const bits = 40
	b := newSystemBuilder(slices.Repeat([]uint32{2}, bits)...)
	for v := range bits { // a binary counter
		guard, set := assignment{v: 0}, assignment{v: 1}
		for low := v + 1; low < bits; low++ {
			guard[low], set[low] = 1, 0
		}
		b.addTransition(guard, set)
	}
	s, err := Explore(t.Context(), b.Finite, engine.Limits{Memory: 1 << 20})
	if err != nil {
		t.Fatal(err)
	}
	if err := catchAbort(func() { s.PathTo(b.cube(assignment{0: 1}, 0)) }); !errors.Is(err, engine.ErrMemoryLimit) {
		t.Errorf("got %v, want ErrMemoryLimit", err)
	}
}

func TestCancelFromProgress(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	stop, limits := errors.New("stop"), enginetest.LargeLimits(1)
	limits.Progress = func(int64) { cancel(stop) }
	if _, err := Explore(ctx, newDistantPairs(40).Finite, limits); !errors.Is(err, stop) {
		t.Errorf("got %v, want the context's cause", err)
	}
}

func BenchmarkTinySearch(b *testing.B) {
	sys := newPipeline(2)
	goal := sys.cube(assignment{0: 2}, 0)
	for b.Loop() {
		mustExplore(b, sys.Finite).PathTo(goal)
	}
}

func BenchmarkEveryPath(b *testing.B) {
	sys := newPipeline(300)
	for b.Loop() {
		s := mustExplore(b, sys.Finite)
		for v := range sys.Sizes {
			s.PathTo(sys.cube(assignment{v: 2}, 0))
		}
	}
}
