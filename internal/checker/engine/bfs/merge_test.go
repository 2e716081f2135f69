package bfs

import (
	"math/rand/v2"
	"testing"

	"github.com/temper/temper/internal/checker/engine/enginetest"
	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

func TestMergingAnyClusterKeepsTheCount(t *testing.T) {
	merges := 0
	for seed := range uint64(150) {
		sample := enginetest.RandomSample(seed, 400)
		for _, c := range findClusters(sample.System, maxTrials) {
			merged, err := c.mergeVariables(t.Context(), 1<<20)
			if err != nil {
				t.Fatal(err)
			}
			merges++
			if s, err := runCount(t.Context(), merged, enginetest.LargeLimits(1)); err != nil || s.states.Load() != int64(sample.StateCount()) {
				t.Errorf("seed %d, variables %d to %d: %d states, %v; want %d", seed, c.first, c.end-1, s.states.Load(), err, sample.StateCount())
			}
		}
	}
	if merges < 150 {
		t.Errorf("only %d clusters were found", merges)
	}
}

func TestALargeLastVariableDoesNotMakeBlocksSparse(t *testing.T) {
	sys := enginetest.NewSystem(8, 8, 100)
	sys.Initial = sys.Diagrams.Range(0, 0, 0, sys.Diagrams.Range(2, 0, 0, sys.Diagrams.Range(4, 0, 0, mdd.True)))
	for variable := range int32(3) {
		sys.Transitions = append(sys.Transitions, system.TransitionRelation{Relation: mdd.True, Writes: []int32{variable}})
	}
	limits := enginetest.LargeLimits(1)
	s, err := runCount(t.Context(), chooseDensestEncoding(t.Context(), sys, 1, limits), limits)
	if err != nil || s.states.Load() != 6400 || s.blocks.Load() != 100 {
		t.Errorf("%d states in %d blocks, %v; want 6400 in 100", s.states.Load(), s.blocks.Load(), err)
	}
	if chooseDensestEncoding(t.Context(), sys, sufficientDensity, limits) != sys {
		t.Error("a dense system was re-encoded")
	}
}

// newRandomRanges returns a system of two large variables, whose transitions relate random ranges of values.
func newRandomRanges(rng *rand.Rand) *system.Finite {
	sys := enginetest.NewSystem(radix+rng.Uint32N(60), 3, radix+rng.Uint32N(60))
	d := sys.Diagrams
	restrict := func(n mdd.Node, level int32, longest uint32) mdd.Node {
		if rng.IntN(4) == 0 {
			return n
		}
		first := rng.Uint32N(d.Size(level))
		return d.And(n, d.Range(level, first, min(first+rng.Uint32N(longest), d.Size(level)-1), mdd.True))
	}
	sys.Initial = restrict(restrict(restrict(mdd.True, 4, 20), 2, 1), 0, 20)
	for range 6 {
		var transition system.TransitionRelation
		for variable := range int32(3) {
			if rng.IntN(2) == 0 {
				transition.Writes = append(transition.Writes, variable)
			}
		}
		for range 3 {
			pairs := restrict(restrict(restrict(mdd.True, 4, 40), 2, 3), 0, 40)
			for _, variable := range transition.Writes {
				pairs = restrict(pairs, 2*variable+1, 3)
			}
			transition.Relation = d.Or(transition.Relation, pairs)
		}
		sys.Transitions = append(sys.Transitions, transition)
	}
	return sys
}

func TestSplittingAnyLargeVariableKeepsTheCount(t *testing.T) {
	for seed := range enginetest.SeedCount(30) {
		sys := newRandomRanges(rand.New(rand.NewPCG(seed, 0)))
		want := Explore(t.Context(), sys, enginetest.LargeLimits(1), nil).Count().Int64()
		encoding, err := splitLowDigit(t.Context(), sys, int32(seed%2*2), 1<<22)
		if err != nil {
			t.Fatal(err)
		}
		if s, err := runCount(t.Context(), encoding, enginetest.LargeLimits(1)); err != nil || s.states.Load() != want {
			t.Errorf("seed %d: %d states, %v; want %d", seed, s.states.Load(), err, want)
		}
	}
}

func TestASingleLargeVariableIsSplit(t *testing.T) {
	sys, limits := enginetest.NewSystem(100), enginetest.LargeLimits(1)
	sys.Initial, sys.Transitions = sys.Diagrams.Range(0, 0, 0, mdd.True), []system.TransitionRelation{{Relation: mdd.True, Writes: []int32{0}}}
	s, err := runCount(t.Context(), chooseDensestEncoding(t.Context(), sys, 1, limits), limits)
	if err != nil || s.states.Load() != 100 || s.blocks.Load() != 7 {
		t.Errorf("%d states in %d blocks, %v; want 100 in 7", s.states.Load(), s.blocks.Load(), err)
	}
}
