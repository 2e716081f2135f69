package hosting

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/temper/temper/bench/sized"
	"github.com/temper/temper/host"
	"github.com/temper/temper/host/sqlite"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/value"
)

// BenchmarkReceiptSpace reports the size of a SQLite file after keyed appends to one list.
func BenchmarkReceiptSpace(b *testing.B) {
	for _, appendCount := range []int{1000, 10_000} {
		b.Run(fmt.Sprint("appends=", appendCount), func(b *testing.B) {
			for b.Loop() {
				path := filepath.Join(b.TempDir(), "a.db")
				s := sized.Must(sqlite.Open(ctx, path))
				h := openFamily(s)
				runConcurrently(goroutineCount, appendCount, func(i int) {
					text := fmt.Sprint("note number ", i)
					sized.Must(h.Dispatch(ctx, host.Request{Entity: "Parent", ID: "p", Action: "Note", Key: text, Params: host.Values{"text": value.OfString(text)}}))
				})
				sized.Must(s, s.Close())
				b.ReportMetric(float64(sized.Must(os.Stat(path)).Size())/1e6, "MB")
			}
		})
	}
}

// BenchmarkSwapMemory reports the peak of the Go heap during a swap that rewrites every record.
func BenchmarkSwapMemory(b *testing.B) {
	forEachStore(b, func(b *testing.B, openEmpty func(*testing.B) store.Store) {
		for _, recordCount := range []int{20_000, 200_000} {
			b.Run(fmt.Sprint("records=", recordCount), func(b *testing.B) {
				h := sized.Must(host.Open(ctx, openEmpty(b), compileTickets(1, ""), host.Options{Unproved: true, Integrations: mailIntegration}))
				fillTickets(h, recordCount)
				for version := 0; b.Loop(); version++ {
					tables := compileTickets(1, fmt.Sprintf(`, { name = "v%d", type = "bool" }`, version))
					b.ReportMetric(measurePeakHeap(func() { sized.Must(h.Swap(ctx, tables, nil)) })/1e6, "peak-MB")
				}
			})
		}
	})
}

// measurePeakHeap samples the bytes of heap objects, live or not yet freed, while work runs.
func measurePeakHeap(work func()) (peak float64) {
	runtime.GC()
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	for samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}; ; {
		metrics.Read(samples)
		peak = max(peak, float64(samples[0].Value.Uint64()))
		select {
		case <-done:
			return peak
		case <-time.After(5 * time.Millisecond):
		}
	}
}
