package main

import (
	"context"
	"encoding/json/v2"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/temper/temper/finding"
)

// runIn runs a command line in this process.
func runIn(ctx context.Context, root *cobra.Command, args ...string) (code exitCode, stdout, stderr string) {
	var out, stderrBuffer strings.Builder
	root.SetArgs(args)
	root.SetOut(&out)
	root.SetErr(&stderrBuffer)
	return run(ctx, root), out.String(), stderrBuffer.String()
}

// runVerify returns the report of temper verify.
func runVerify(t *testing.T, args ...string) *finding.Report {
	t.Helper()
	return reportOf(t, "verify", args...)
}

func reportOf(t *testing.T, command string, args ...string) *finding.Report {
	t.Helper()
	_, stdout, stderr := runIn(t.Context(), rootCommand(), append([]string{command, "--format", "json"}, args...)...)
	var r finding.Report
	if err := json.Unmarshal([]byte(stdout), &r); err != nil {
		t.Fatalf("%v: %s", err, stderr)
	}
	return &r
}

func TestPanicIsAnInternalError(t *testing.T) {
	root := rootCommand()
	root.AddCommand(&cobra.Command{Use: "break", Run: func(*cobra.Command, []string) { panic("broken") }})
	if code, _, stderr := runIn(t.Context(), root, "break"); code != exitFailure || !strings.Contains(stderr, "internal fault") {
		t.Errorf("got %v: %s", code, stderr)
	}
}

func TestInterruptedRunReportsAndIsUndecided(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	code, stdout, stderr := runIn(ctx, rootCommand(), "verify", "-s", "../../specs", "--fail-on", "error")
	if code != exitUndecided || !strings.Contains(stdout, "incomplete: ") {
		t.Errorf("got %v: %s%s", code, stdout, stderr)
	}
}

func TestCancellationIsReportedAsAnInterruption(t *testing.T) {
	code, _, stderr := runIn(t.Context(), &cobra.Command{
		SilenceErrors: true, SilenceUsage: true, RunE: func(*cobra.Command, []string) error { return context.Canceled },
	}, "now")
	if code != exitUndecided || stderr != "temper: interrupted\n" {
		t.Errorf("got %v: %s", code, stderr)
	}
}

func TestMemoryBudgetStaysUnderTheRuntimeLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(300 << 20))
	if got := memoryBudget(); got != 150<<20 {
		t.Errorf("got %d", got)
	}
}

func TestProgressIsThrottledAndCleared(t *testing.T) {
	var out strings.Builder
	p := &progress{out: &out, width: 9}
	p.showf("a\nb %s", "cut off")
	p.next = p.next.AddDate(1, 0, 0)
	p.showf("too soon")
	p.clear()
	if want := clearLine + `a\nb cut` + clearLine; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
