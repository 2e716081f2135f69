package bfs

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// A search builds its tables and shards only once it is large enough to amortize them.
const (
	planThreshold  = 128  // blocks expanded
	shardThreshold = 2048 // blocks visited
	chunkBlocks    = 256  // that a worker claims from the frontier at a time
)

// search computes one level after another. The states and block count of a level are deterministic. The order of its
// blocks depends on the threads, so no result may depend on it.
type search struct {
	*layout
	ctx         context.Context
	limits      engine.Limits
	countOnly   bool
	transitions []splitTransition
	plan        *successorPlan
	visited     visitedSet
	workers     []*worker
	expanded    int
	// levelStamp is greater than the tag of every block that is not yet in the next frontier.
	levelStamp uint64

	_ [64]byte // avoids false sharing between the counters and the fields above
	counters
}

func newSearch(ctx context.Context, sys *system.Finite, limits engine.Limits) *search {
	l := newLayout(sys)
	s := &search{
		layout: l, ctx: ctx, limits: limits,
		transitions: l.splitTransitions(sys.Transitions), visited: newVisitedSet(l.keyWords), levelStamp: 1,
	}
	s.workers = []*worker{s.newWorker()}
	return s
}

// insertInitial computes the first level.
func (s *search) insertInitial(initial mdd.Node) (err error) {
	defer mdd.Catch(&err)
	w, evaluator := s.workers[0], blockEvaluator{layout: s.layout}
	w.prepare()
	evaluator.eachBlock(initial, 0, make([]uint64, s.keyWords), w.send)
	w.flush()
	return nil
}

// expandLevel computes the level after the given one.
func (s *search) expandLevel(level []uint64) error {
	blocks := len(level) / s.blockWords()
	if s.expanded += blocks; s.plan == nil && s.expanded > planThreshold {
		s.plan = s.newPlan(s.transitions)
	}
	if len(s.visited.shards) == 1 && blocks > chunkBlocks && s.blocks.Load() > shardThreshold {
		s.visited.splitShards()
	}
	s.nextChunk.Store(0)
	threads := min(s.limits.Threads, blocks/(2*chunkBlocks), len(s.visited.shards))
	if threads <= 1 {
		return s.workers[0].expandChunks(level)
	}
	for len(s.workers) < threads {
		s.workers = append(s.workers, s.newWorker())
	}
	var pool errgroup.Group
	for _, w := range s.workers[1:threads] {
		pool.Go(func() error { return w.expandChunks(level) })
	}
	return cmp.Or(s.workers[0].expandChunks(level), pool.Wait())
}

// expandChunks claims and expands chunks of level until none is left.
func (w *worker) expandChunks(level []uint64) (err error) {
	defer mdd.Catch(&err)
	w.prepare()
	for chunk := chunkBlocks * w.blockWords(); ; {
		start := int(w.nextChunk.Add(int64(chunk))) - chunk
		if start >= len(level) {
			w.flush()
			return nil
		}
		abortIfDone(w.ctx)
		w.expand(level[start:min(start+chunk, len(level))])
	}
}

// collectFrontier moves the next frontier out of the shards, appending it to level.
func (s *search) collectFrontier(level []uint64) []uint64 {
	var touched uint64
	for _, w := range s.workers {
		touched, w.touched = touched|w.touched, 0
	}
	size := 0
	for rest := touched; rest != 0; rest &= rest - 1 {
		size += len(s.visited.shards[bits.TrailingZeros64(rest)].frontier)
	}
	level, s.levelStamp = slices.Grow(level, size), s.levelStamp+uint64(size)
	for ; touched != 0; touched &= touched - 1 {
		from := &s.visited.shards[bits.TrailingZeros64(touched)]
		level, from.frontier = append(level, from.frontier...), from.frontier[:0]
	}
	return level
}
