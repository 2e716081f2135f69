package rules

import (
	"context"
	"math"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/temper/temper/internal/checker/engine"
)

// cancelAtMemoryLimit returns a context that ends when the live heap nears the process's soft limit of memory, if it has
// one. Each search has a budget of its own, but their sum with the specs can exceed the limit, and the garbage collector
// would then run all the time.
func cancelAtMemoryLimit(parent context.Context) (ctx context.Context, stop func()) {
	const pollInterval = 2 * time.Millisecond
	ctx, cancel := context.WithCancelCause(parent)
	if limit := debug.SetMemoryLimit(-1); limit < math.MaxInt64 {
		firstCycle := readHeap().cycleCount
		go func() {
			for ticks := time.Tick(pollInterval); ctx.Err() == nil; <-ticks {
				// A cycle that began earlier may count the memory of an earlier session.
				if h := readHeap(); h.cycleCount > firstCycle+1 && h.liveBytes > uint64(limit)/2 && h.liveBytes > h.goalBytes/10*9 {
					cancel(engine.ErrMemoryLimit)
				}
			}
		}()
	}
	return ctx, func() { cancel(nil) }
}

// heapState is what the last garbage collection found live, and the size at which the next one must end.
type heapState struct{ liveBytes, goalBytes, cycleCount uint64 }

func readHeap() heapState {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/goal:bytes"}, {Name: "/gc/cycles/total:gc-cycles"}}
	metrics.Read(samples)
	return heapState{samples[0].Value.Uint64(), samples[1].Value.Uint64(), samples[2].Value.Uint64()}
}
