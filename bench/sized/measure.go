package sized

import (
	"syscall"
	"testing"
	"time"
)

// Measure loops over work, and adds its allocations and the processor time of this process to the result. That time is
// the steadier one on a shared machine.
func Measure(b *testing.B, work func()) {
	b.Helper()
	b.ReportAllocs()
	start := ReadCPUTime()
	for b.Loop() {
		work()
	}
	b.ReportMetric(float64(ReadCPUTime()-start)/float64(b.N), "cpu-ns/op")
}

// ReadCPUTime returns the processor time that this process has used.
func ReadCPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Must returns v, and panics at an error.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
