package verify_test

import (
	"testing"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify"
)

// missingZ3 keeps a test from depending on a solver that happens to be installed.
const missingZ3 = "no-such-solver"

func run(t *testing.T, set *spec.Set, options verify.Options) *finding.Report {
	t.Helper()
	report, err := verify.Run(t.Context(), set, options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// countSteps returns the number of transactions in the trace of f, apart from creations.
func countSteps(f finding.Finding) int {
	steps := 0
	for _, request := range f.Trace {
		steps += int(request.Repeat)
	}
	return steps
}
