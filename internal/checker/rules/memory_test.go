package rules

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/temper/temper/internal/checker/engine"
)

func TestContextEndsOnlyNearTheMemoryLimit(t *testing.T) {
	const limit = 64 << 20
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(limit))
	ctx, stop := cancelAtMemoryLimit(t.Context())
	defer stop()
	collectGarbage := func(maxCycles int) {
		for i := 0; i < maxCycles && ctx.Err() == nil; i++ {
			runtime.GC()
			time.Sleep(time.Millisecond)
		}
	}
	small := make([]byte, limit/4)
	if collectGarbage(20); ctx.Err() != nil {
		t.Fatalf("the context ended with a quarter of the limit in use: %v", context.Cause(ctx))
	}
	large := make([]byte, limit)
	if collectGarbage(5000); !errors.Is(context.Cause(ctx), engine.ErrMemoryLimit) {
		t.Errorf("got the cause %v, expected the memory limit", context.Cause(ctx))
	}
	runtime.KeepAlive(small)
	runtime.KeepAlive(large)
}
