package bfs

import (
	"context"
	"errors"
	"math/big"

	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/system"
)

const (
	trialBytes        = 192 << 10 // a trial ends after one or two thousand blocks
	maxTrials         = 6
	sufficientDensity = 16 // states per block above which a better encoding cannot repay the trials
)

// Count returns the number of reachable states. It needs no distances, so it discards old levels and computes the
// closure within each block at once. No diagram is evaluated on the result, so it may also re-encode the system.
func Count(ctx context.Context, sys *system.Finite, limits engine.Limits) (*big.Int, error) {
	s, err := runCount(ctx, sys, trialLimits(limits))
	if errors.Is(err, engine.ErrMemoryLimit) {
		s, err = runCount(ctx, chooseDensestEncoding(ctx, sys, s.density(), limits), limits)
	}
	if err != nil {
		return nil, err
	}
	return big.NewInt(s.states.Load()), nil
}

func trialLimits(limits engine.Limits) engine.Limits {
	return engine.Limits{States: limits.States, Memory: min(limits.Memory, trialBytes), Threads: 1}
}

func runCount(ctx context.Context, sys *system.Finite, limits engine.Limits) (*search, error) {
	s := newSearch(ctx, sys, limits)
	s.countOnly, s.plan = true, s.newPlan(s.transitions)
	err := s.insertInitial(sys.Initial)
	for level := s.collectFrontier(nil); err == nil && len(level) > 0; level = s.collectFrontier(level[:0]) {
		s.frontierBlocks.Store(int64(len(level) / s.blockWords()))
		err = s.expandLevel(level)
	}
	return s, err
}

// density returns the mean number of states per block.
func (s *search) density() float64 { return float64(s.states.Load()) / float64(s.blocks.Load()) }

// chooseDensestEncoding returns sys, whose blocks have the given density, or a re-encoding that is denser in a trial
// search.
func chooseDensestEncoding(ctx context.Context, sys *system.Finite, density float64, limits engine.Limits) *system.Finite {
	if density >= sufficientDensity {
		return sys
	}
	const bytesPerRun, memoryDivisor = 32, 8
	best, maxRuns := sys, int(min(limits.Memory/memoryDivisor/bytesPerRun, 1<<18))
	try := func(encoding *system.Finite, err error) {
		if err != nil {
			return
		}
		// Any error but the trial's memory limit recurs in the real search.
		if s, _ := runCount(ctx, encoding, trialLimits(limits)); s.density() > density {
			best, density = encoding, s.density()
		}
	}
	for _, c := range findClusters(sys, maxTrials) {
		if float64(len(c.valuations)) > density {
			try(c.mergeVariables(ctx, maxRuns))
		}
	}
	for variable, remaining := len(sys.Sizes)-1, maxTrials; variable >= 0 && remaining > 0 && density < radix/2; variable-- {
		if size := sys.Sizes[variable]; size > 64 && size <= maxSplitSize {
			try(splitLowDigit(ctx, sys, int32(variable), maxRuns))
			remaining--
		}
	}
	return best
}
