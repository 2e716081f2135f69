package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/temper/temper/bench/process"
	"github.com/temper/temper/bench/protocol"
	"github.com/temper/temper/finding"
)

// timing is the median CPU time of `temper verify`, and whether it reached the expected verdict.
type timing struct {
	seconds float64
	decided bool
}

func (t timing) String() string {
	if !t.decided {
		return fmt.Sprintf("undecided after %.2f", t.seconds)
	}
	return fmt.Sprintf("%.2f", t.seconds)
}

// timeVerify times the proof of p, or the search for its bug. A wrong verdict is an error.
func timeVerify(ctx context.Context, temper, workDirectory string, p protocol.Protocol, withBug bool) (timing, error) {
	files, err := p.Specs(withBug)
	if err != nil {
		return timing{}, err
	}
	directory, err := os.MkdirTemp(workDirectory, p.Name)
	if err != nil {
		return timing{}, err
	}
	if err := os.CopyFS(directory, files); err != nil {
		return timing{}, err
	}
	var seconds [3]float64
	var report *process.Report
	for i := range seconds {
		var measure process.Measure
		if report, measure, err = process.Verify(ctx, temper, "--specs-dir", directory); err != nil {
			return timing{}, err
		}
		seconds[i] = measure.CPUSeconds
	}
	slices.Sort(seconds[:])
	if withBug && report.Verdict == string(finding.Pass) || !withBug && report.Verdict == string(finding.Fail) {
		return timing{}, fmt.Errorf("the verdict is %s, with bug = %t", report.Verdict, withBug)
	}
	decided := report.Verdict == string(finding.Pass) || slices.ContainsFunc(report.Findings, func(f process.Finding) bool {
		return f.Rule == "invariant-violated" && f.Name == p.BugInvariant
	})
	return timing{seconds[len(seconds)/2], decided}, nil
}
