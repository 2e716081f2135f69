package bfs

import (
	"context"
	"sync/atomic"

	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/mdd"
)

// counters is the resources that a search has used. Within a level each only grows, towards a total that is independent
// of the threads, so whether a limit is exceeded is deterministic.
type counters struct {
	states, blocks, frontierBlocks, levelCount atomic.Int64
	nextChunk                                  atomic.Int64 // offset of the next unclaimed chunk in the frontier
	reported                                   int64        // the state count at the last progress report
}

// usage is what one batch added: states, blocks of the visited set, and blocks of the next frontier.
type usage struct{ states, blocks, frontierBlocks int64 }

// memory returns an upper estimate of the bytes in use.
func (s *search) memory() int64 {
	const (
		slotsPerBlock  = 3 // a table that has just grown is a third full
		copiesPerEntry = 2 // a frontier is built in the shards, and then collected
		bytesPerLevel  = 48
	)
	words := slotsPerBlock*int64(s.keyWords+2)*s.blocks.Load() + copiesPerEntry*int64(s.blockWords())*s.frontierBlocks.Load()
	return 8*words + bytesPerLevel*s.levelCount.Load()
}

// charge adds to the counters, and aborts if a limit is exceeded.
func (w *worker) charge(added usage) {
	w.blocks.Add(added.blocks)
	w.frontierBlocks.Add(added.frontierBlocks)
	states := w.states.Add(added.states)
	if states > w.limits.States {
		mdd.Abort(engine.ErrStateLimit)
	}
	if w.memory() > w.limits.Memory {
		mdd.Abort(engine.ErrMemoryLimit)
	}
	abortIfDone(w.ctx)
	const reportEvery = 1 << 16
	if w.limits.Progress != nil && w == w.workers[0] && states-w.reported >= reportEvery {
		w.reported = states
		w.limits.Progress(states)
	}
}

func abortIfDone(ctx context.Context) {
	if ctx.Err() != nil {
		mdd.Abort(context.Cause(ctx))
	}
}
