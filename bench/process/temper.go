package process

import (
	"context"
	"encoding/json/v2"
	"path/filepath"
)

// The exit codes with which temper still writes a report.
const (
	ExitFail       = 1
	ExitIncomplete = 3
)

// BuildTemper builds the program into directory, and returns its path.
func BuildTemper(ctx context.Context, directory string) (string, error) {
	temper := filepath.Join(directory, "temper")
	_, err := Run(ctx, "", "go", "build", "-o", temper, "github.com/temper/temper/cmd/temper")
	return temper, err
}

// Report is the part of temper's JSON report that benchmarks read.
type Report struct {
	Verdict  string    `json:"verdict"`
	Findings []Finding `json:"findings"`
}

// Finding is one finding of a Report.
type Finding struct {
	Rule     string `json:"rule"`
	Name     string `json:"name"`
	Severity string `json:"severity"`
}

// Verify runs `temper verify` with flags. A verdict other than pass is not an error.
func Verify(ctx context.Context, temper string, flags ...string) (*Report, Measure, error) {
	measure, err := Run(ctx, "", temper, append([]string{"verify", "--format", "json"}, flags...)...)
	if err != nil && measure.ExitCode != ExitFail && measure.ExitCode != ExitIncomplete {
		return nil, measure, err
	}
	var report Report
	return &report, measure, json.Unmarshal(measure.Output, &report)
}
