package portfolio

import (
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// workerPanic carries a recovered panic from a worker to the goroutine that waits for it.
type workerPanic struct{ value any }

func (p workerPanic) Error() string { return fmt.Sprint("panic: ", p.value) }

// ParallelFor calls work(i) for each i in [0, n) on the caller's goroutine and any idle workers, and waits. Calls may
// nest, since it never blocks for a worker. A panic in work is propagated to the caller.
func (s *Solver) ParallelFor(n int, work func(i int)) {
	var claimed atomic.Int64
	claimIndex := func() int { return int(claimed.Add(1)) - 1 }
	runWorker := func() (err error) {
		defer func() {
			<-s.workers
			if value := recover(); value != nil {
				claimed.Store(int64(n)) // cancels the remaining indexes
				err = workerPanic{value}
			}
		}()
		for i := claimIndex(); i < n; i = claimIndex() {
			work(i)
		}
		return nil
	}
	var group errgroup.Group
	for i := claimIndex(); i < n; i = claimIndex() {
		if i+1 < n {
			select {
			case s.workers <- struct{}{}:
				group.Go(runWorker)
			default:
			}
		}
		work(i)
	}
	if p, ok := errors.AsType[workerPanic](group.Wait()); ok {
		panic(p.value)
	}
}
