package bfs_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/engine/bfs"
	"github.com/temper/temper/internal/checker/engine/enginetest"
	"github.com/temper/temper/internal/checker/system"
)

func explore(ctx context.Context, sys *system.Finite, limits engine.Limits) engine.Space {
	return bfs.Explore(ctx, sys, limits, nil)
}

func TestConformance(t *testing.T) { enginetest.Run(t, explore) }

func TestCountAgreesWithReferenceSearch(t *testing.T) {
	for seed := range uint64(300) {
		sample := enginetest.RandomSample(seed, 400)
		got, err := bfs.Count(t.Context(), sample.System, enginetest.LargeLimits(2))
		if err != nil || got.String() != fmt.Sprint(sample.StateCount()) {
			t.Errorf("seed %d: Count = %v, %v; want %d", seed, got, err, sample.StateCount())
		}
	}
}

// The small samples are rarely large enough for Explore to build its lookup tables.
func TestLargerSamples(t *testing.T) {
	for seed, remaining := uint64(1000), enginetest.SeedCount(2); remaining > 0; seed++ {
		if sample := enginetest.RandomSample(seed, 3000); sample.StateCount() > 1000 {
			sample.Check(t, explore)
			remaining--
		}
	}
}
