package main

import (
	"cmp"
	"context"
	"os"
	"runtime/debug"
	"slices"

	"github.com/temper/temper/bench/process"
)

// program is something to time.
type program func(context.Context) (process.Measure, error)

// sequence returns a program that runs programs in order. Its times are their sums, and its memory their maximum.
func sequence(programs []program) program {
	return func(ctx context.Context) (all process.Measure, err error) {
		for _, run := range programs {
			m, err := run(ctx)
			if err != nil {
				return all, err
			}
			all.Seconds, all.CPUSeconds, all.Megabytes = all.Seconds+m.Seconds, all.CPUSeconds+m.CPUSeconds, max(all.Megabytes, m.Megabytes)
		}
		return all, nil
	}
}

// measureInterleaved interleaves the runs of programs, so that machine load affects them equally, and returns the
// median run of each.
func measureInterleaved(ctx context.Context, rounds int, programs []program) ([]process.Measure, error) {
	// Linux starts a child's peak memory at its parent's, so shrink this process and reset its peak: see proc(5).
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		return nil, err
	}
	runs := make([][]process.Measure, len(programs))
	for range rounds {
		for i, run := range programs {
			m, err := run(ctx)
			if err != nil {
				return nil, err
			}
			runs[i] = append(runs[i], m)
		}
	}
	medians := make([]process.Measure, len(programs))
	for i := range runs {
		slices.SortFunc(runs[i], func(a, b process.Measure) int { return cmp.Compare(a.Seconds, b.Seconds) })
		medians[i] = runs[i][rounds/2]
	}
	return medians, nil
}
