package verify_test

import (
	"encoding/json/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify"
	"github.com/temper/temper/verify/search"
)

// findingPattern matches the findings that have each of its non-zero fields.
type findingPattern struct {
	Rule, Entity, Name, Status string
	Steps                      *int
	MaxSteps                   *int `json:"max_steps"`
}

func (p findingPattern) matches(f finding.Finding) bool {
	isSame := func(want, got string) bool { return want == "" || want == got }
	return isSame(p.Rule, f.Rule) && isSame(p.Entity, f.Entity) && isSame(p.Name, f.Name) && isSame(p.Status, f.Status) &&
		(p.Steps == nil || *p.Steps == countSteps(f))
}

// expected is a case's expected.json.
type expected struct {
	Verdict                     finding.Verdict
	Errors, Undecided, Warnings []findingPattern
	Unlabelled                  []string // rules whose errors are not all listed
	Proved                      []string // names of checks
}

func (e *expected) isUnlabelled(f finding.Finding) bool {
	return f.Severity == finding.Error && slices.Contains(e.Unlabelled, f.Rule)
}

func (e *expected) check(t *testing.T, report *finding.Report) {
	t.Helper()
	if report.Verdict != e.Verdict && !slices.ContainsFunc(report.Findings, e.isUnlabelled) {
		t.Errorf("the verdict is %s, want %s", report.Verdict, e.Verdict)
	}
	for _, want := range slices.Concat(e.Errors, e.Undecided, e.Warnings) {
		if !slices.ContainsFunc(report.Findings, func(f finding.Finding) bool {
			return want.matches(f) && (want.MaxSteps == nil || countSteps(f) <= *want.MaxSteps)
		}) {
			t.Errorf("missing %+v", want)
		}
	}
	for _, f := range report.Findings {
		isListed := slices.ContainsFunc(slices.Concat(e.Errors, e.Undecided), func(p findingPattern) bool { return p.matches(f) })
		if f.Severity != finding.Warning && !isListed && !e.isUnlabelled(f) {
			t.Errorf("unexpected %s of %s.%s in %d steps: %s; %s", f.Rule, f.Entity, f.Name, countSteps(f), f.Message, f.Help)
		}
	}
	for _, name := range e.Proved {
		if !slices.ContainsFunc(report.Checks, func(c finding.Check) bool { return c.Name == name && c.Result == finding.Proved }) {
			t.Errorf("%s is not proved", name)
		}
	}
}

func loadCase(t *testing.T, name string) (*spec.Set, *expected) {
	t.Helper()
	dir := filepath.Join("..", "testdata", "cases", name)
	set, err := spec.LoadDirs(dir)
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	var want expected
	if err := json.Unmarshal(text, &want, json.MatchCaseInsensitiveNames(true)); err != nil {
		t.Fatal(err)
	}
	return set, &want
}

func forEachCase(t *testing.T, group string, test func(*testing.T, *spec.Set, *expected)) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Join("..", "testdata", "cases", group))
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		t.Run(group+"/"+entry.Name(), func(t *testing.T) {
			t.Parallel()
			set, want := loadCase(t, filepath.Join(group, entry.Name()))
			test(t, set, want)
		})
	}
}

func TestCasesNeedNoSolver(t *testing.T) {
	t.Parallel()
	for _, group := range []string{"entity", "joint", "references", "aggregates", "timers", "async", "forks"} {
		forEachCase(t, group, func(t *testing.T, set *spec.Set, want *expected) {
			want.check(t, run(t, set, verify.Options{Z3: missingZ3}))
		})
	}
}

func TestEachFiniteEngineDecidesTheSingleRecordCases(t *testing.T) {
	t.Parallel()
	forEachCase(t, "entity", func(t *testing.T, set *spec.Set, want *expected) {
		for _, engine := range []search.Engine{search.BFS, search.Symbolic} {
			want.check(t, run(t, set, verify.Options{Engine: engine, Z3: missingZ3}))
		}
	})
}

func TestCasesWithASolver(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("z3"); err != nil {
		t.Skip("z3 is not installed")
	}
	forEachCase(t, "proofs", func(t *testing.T, set *spec.Set, want *expected) { want.check(t, run(t, set, verify.Options{})) })
	if !testing.Short() {
		set, want := loadCase(t, "apps/warehouse-reference-typo")
		want.check(t, run(t, set, verify.Options{}))
	}
}

func TestWithoutASolverAnAnswerIsRightOrUndecided(t *testing.T) {
	t.Parallel()
	forEachCase(t, "proofs", func(t *testing.T, set *spec.Set, want *expected) {
		report := run(t, set, verify.Options{Z3: missingZ3, MaxMemory: 32 << 20})
		if report.Verdict != want.Verdict && report.Verdict != finding.Incomplete {
			t.Errorf("the verdict is %s, want %s or incomplete", report.Verdict, want.Verdict)
		}
		for _, f := range report.Findings {
			if f.Severity == finding.Error && !slices.ContainsFunc(want.Errors, func(w findingPattern) bool { return w.Rule == f.Rule && w.Name == f.Name }) {
				t.Errorf("false alarm: %s", f.Message)
			}
		}
	})
}
