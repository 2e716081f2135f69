package fairness_test

import (
	"bytes"
	"flag"
	"os/exec"
	"slices"
	"testing"

	"github.com/temper/temper/bench/process"
	"github.com/temper/temper/bench/spin"
	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/verify"
)

var seedCount = flag.Uint64("seeds", 9, "the `number` of specs to generate")

func hasFairCycle(t *testing.T, model string) bool {
	t.Helper()
	dir := t.TempDir()
	if err := spin.Build(t.Context(), dir, model, "-O0 -DNOREDUCE -DNFAIR=4"); err != nil {
		t.Fatal(err, "\n", model)
	}
	pan, err := process.Run(t.Context(), dir, "./pan", "-a", "-f", "-n", "-w12")
	isFound := bytes.Contains(pan.Output, []byte("acceptance cycle (at depth"))
	if !isFound && (err != nil || !bytes.Contains(pan.Output, []byte("errors: 0"))) {
		t.Fatalf("pan: %v\n%s", err, pan.Output)
	}
	return isFound
}

func TestSpinConfirmsWeaklyFairVerdicts(t *testing.T) {
	for _, program := range []string{"spin", "gcc"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program, "is not installed")
		}
	}
	counts, lassoCount := map[finding.Result]int{}, 0
	for seed := range *seedCount {
		text, reliesOn := generateSpec(seed)
		set := spectest.Of(t, text)
		report, err := verify.Run(t.Context(), set, verify.Options{Z3: "no-such-solver"})
		if err != nil {
			t.Fatal(err)
		}
		got := report.Checks[slices.IndexFunc(report.Checks, func(c finding.Check) bool { return c.Name == "Ends" })].Result
		want := finding.Proved
		if hasFairCycle(t, exploreGraph(t, ir.Compile(set), reliesOn).formatPromela()) {
			want = finding.Violated
		}
		if counts[got]++; got != want {
			t.Errorf("seed %d: the rule is %s, and by Spin it is %s:\n%s", seed, got, want, text)
		}
		if slices.ContainsFunc(report.Findings, func(f finding.Finding) bool { return f.CycleStart != nil }) {
			lassoCount++
		}
	}
	t.Log(counts, "with", lassoCount, "lassos")
	if counts[finding.Proved] == 0 || lassoCount == 0 {
		t.Error("the seeds must give both a proof and a lasso")
	}
}
