package portfolio_test

import (
	"sync/atomic"
	"testing"

	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/verify/search"
)

func TestNestedParallelForVisitsEachIndexOnce(t *testing.T) {
	const n = 20
	solver := portfolio.New(search.Options{Threads: 3}, nil)
	var visits [n * n]atomic.Int32
	solver.ParallelFor(n, func(i int) { solver.ParallelFor(n, func(j int) { visits[i*n+j].Add(1) }) })
	for i := range visits {
		if got := visits[i].Load(); got != 1 {
			t.Errorf("index %d was visited %d times", i, got)
		}
	}
}

func TestParallelForPropagatesAWorkersPanic(t *testing.T) {
	defer func() {
		if got := recover(); got != "worker" {
			t.Errorf("recovered %v", got)
		}
	}()
	started := make(chan struct{})
	portfolio.New(search.Options{Threads: 2}, nil).ParallelFor(2, func(i int) {
		if i == 1 {
			close(started)
			panic("worker")
		}
		<-started // the caller holds index 0, so a worker must take index 1
	})
}
