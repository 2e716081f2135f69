package ioa

import (
	"fmt"
	"slices"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/report"
)

// Result is the protocol's one line of JSON. The caller ignores Verdict and Findings.
type Result struct {
	AllPassed bool              `json:"all_passed"`
	Warnings  []string          `json:"warnings"`
	Levels    []Level           `json:"levels"`
	Verdict   finding.Verdict   `json:"verdict"`
	Findings  []finding.Finding `json:"findings,omitempty"`
}

// Level is one of the four stages that the caller labels by position. Their details may be null, and always are.
type Level struct {
	Level        string    `json:"level"`
	Passed       bool      `json:"passed"`
	Summary      string    `json:"summary"`
	SMT          *struct{} `json:"smt"`
	Verification *struct{} `json:"verification"`
	Simulation   *struct{} `json:"simulation"`
	PropTest     *struct{} `json:"prop_test"`
}

// NewResult returns the result for a report made with EntityOnly. One verification stands for all four levels, so they pass
// or fail together, and each summary says what really ran.
func NewResult(r *finding.Report) Result {
	passed := r.Verdict == finding.Pass
	result := Result{AllPassed: passed, Warnings: []string{}, Verdict: r.Verdict, Findings: r.Findings}
	var failures []string
	for _, f := range r.Findings {
		if text := f.Rule + ": " + f.Message; f.Severity == finding.Warning {
			result.Warnings = append(result.Warnings, text)
		} else {
			failures = append(failures, text)
		}
	}
	for _, skipped := range r.NotChecked {
		result.Warnings = append(result.Warnings, "not checked: "+skipped)
	}
	search := slices.Concat([]string{fmt.Sprintf("%s: %s", r.Verdict, summarizeChecks(r.Checks))}, failures)
	solved := slices.DeleteFunc(slices.Clone(r.Checks), func(c finding.Check) bool { return c.Engine != "smt" })
	symbolic := "Z3 decided no check; see ModelCheck"
	if len(solved) > 0 {
		symbolic = "Z3: " + summarizeChecks(solved) + "; see ModelCheck for all"
	}
	result.Levels = []Level{
		{Level: "SymbolicVerification", Passed: passed, Summary: symbolic},
		{Level: "ModelCheck", Passed: passed, Summary: strings.Join(search, "; ")},
		{Level: "Simulation", Passed: passed, Summary: "no simulation ran; the result is that of ModelCheck"},
		{Level: "PropertyTest", Passed: passed, Summary: "no random test ran; the result is that of ModelCheck"},
	}
	return result
}

func summarizeChecks(checks []finding.Check) string {
	results := map[finding.Result]int{}
	for _, check := range checks {
		results[check.Result]++
	}
	return fmt.Sprintf("%d of %s proved, %d violated, %d undecided",
		results[finding.Proved], report.Count(len(checks), "check"), results[finding.Violated], results[finding.Inconclusive])
}
