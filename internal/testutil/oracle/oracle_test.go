package oracle

import (
	"cmp"
	"encoding/json/v2"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/testutil/specgen"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/internal/tool/simulate"
)

type expectedFinding struct {
	Rule     Kind   `json:"rule"`
	Entity   string `json:"entity"`
	Name     string `json:"name"`
	MaxSteps int    `json:"max_steps"`
	Steps    int    `json:"steps"`
}

type expectation struct {
	Specs      []string          `json:"specs"`
	Errors     []expectedFinding `json:"errors"`
	Warnings   []expectedFinding `json:"warnings"`
	Unlabelled []Kind            `json:"unlabelled"`
}

// beyondTheBounds holds the cases whose errors need more records or parameter sets than the oracle tries.
var beyondTheBounds = []string{"thirteenth-guest", "temper-fs", "temper-fs-before-fix"}

func TestFactsAgreeWithTheAcceptanceCases(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(spectest.SharedDir(t, "acceptance"), "*", "*", "expected.json"))
	budget := 3000
	if os.Getenv("TEMPER_FULL") != "" {
		budget = 300_000
	}
	for _, file := range files {
		name := filepath.Base(filepath.Dir(file))
		t.Run(name, func(t *testing.T) {
			want, program := loadCase(t, file)
			result := Explore(program, Options{Budget: budget})
			for fact, witness := range result.Facts {
				if fact.Kind.IsError() && !slices.ContainsFunc(want.Errors, fact.matches) && !slices.Contains(want.Unlabelled, fact.Kind) {
					t.Errorf("unexpected %s, shown by\n%s", fact, witness)
				}
			}
			if testing.Short() || slices.Contains(beyondTheBounds, name) {
				return
			}
			for _, f := range slices.Concat(want.Errors, want.Warnings) {
				for larger := 5 * budget; !isFound(result, f) && larger < 100_000; larger *= 5 {
					result = Explore(program, Options{Budget: larger})
				}
				if !isFound(result, f) {
					t.Errorf("%v is not found, or only by a longer trace", f)
				}
			}
		})
	}
}

func loadCase(t *testing.T, file string) (want expectation, program *ir.Program) {
	t.Helper()
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &want) != nil {
		t.Fatalf("%s cannot be read: %v", file, err)
	}
	dir := filepath.Dir(file)
	if want.Specs != nil {
		dir = filepath.Join(dir, want.Specs[0])
	}
	return want, ir.Compile(spectest.Load(t, os.DirFS(dir)))
}

func (f Fact) matches(want expectedFinding) bool {
	return f.Kind == want.Rule && (want.Entity == "" || f.Entity == want.Entity) && (want.Name == "" || f.Name == want.Name)
}

func isFound(result *Result, want expectedFinding) bool {
	limit := cmp.Or(want.MaxSteps, want.Steps, math.MaxInt)
	for fact, witness := range result.Facts {
		if fact.matches(want) && witness.Length <= limit && witness.Length >= want.Steps {
			return true
		}
	}
	if want.Rule == LivenessViolated {
		_, found := result.FindSuspectedViolation(want.Entity, want.Name)
		return found
	}
	return !want.Rule.IsError() && !slices.Contains(warningKinds, want.Rule) // a finding of absence has no fact
}

// buildReport returns a report with a finding for each error that the oracle has a finite witness for.
func buildReport(result *Result) *finding.Report {
	report := &finding.Report{}
	for fact, witness := range result.Facts {
		f := finding.Finding{Rule: string(fact.Kind), Severity: finding.Error, Entity: fact.Entity, Name: fact.Name, Status: fact.Status, Position: fact.At}
		if f.Setup, f.Trace = witness.Trace(); witness.IsCycle {
			f.Severity = finding.Undecided
		}
		if fact.Kind.IsError() || slices.Contains(warningKinds, fact.Kind) {
			report.Findings = append(report.Findings, f)
		}
	}
	return report
}

// The witnesses of generated sets exercise the conversion of traces in both directions, and the simulator's scripts.
func TestWitnessesReplayAndRunAsScripts(t *testing.T) {
	seedCount := uint64(40)
	if os.Getenv("TEMPER_FULL") != "" {
		seedCount = 3000
	}
	for seed := range seedCount {
		program := ir.Compile(spectest.Load(t, specgen.Generate(seed, nil).Files))
		tables, delivery := jitraw.New(program), finding.DeclaredDelivery
		if seed%8 == 7 {
			program, delivery = program.WithAsyncDelivery(), finding.AsyncDelivery
		}
		result := Explore(program, Options{Budget: 2000, Seed: seed})
		report := buildReport(result)
		for _, d := range result.Compare(report) {
			t.Errorf("seed %d: %s", seed, d)
		}
		for i := range report.Findings {
			session, script := simulate.New(tables), simulate.Script(tables, &report.Findings[i], delivery)
			for _, line := range script {
				if step, err := session.Do(t.Context(), line); err != nil || step != nil && step.Failure != "" {
					t.Fatalf("seed %d: %s: %v %v in\n%s", seed, line, err, step, strings.Join(script, "\n"))
				}
			}
		}
	}
}

func TestCompareFindsEachKindOfFault(t *testing.T) {
	result := Explore(ir.Compile(spectest.Of(t, `automaton = {name = "T", states = ["A", "B", "C"], initial = "A"}
action = [{name = "Wait"}, {name = "Go", from = ["A"], to = "B"}]
invariant = [{name = "NeverB", assert = "status != 'B'"}]
liveness = [{name = "GetsB", reaches = ["B"]}]`)), Options{Budget: 200})
	addFinding := func(rule, name string, stepCount int) func(*finding.Report) {
		return func(r *finding.Report) {
			f := finding.Finding{Rule: rule, Severity: finding.Error, Entity: "T", Name: name}
			if stepCount >= 0 {
				f.Setup, f.Trace = r.Findings[0].Setup, r.Findings[0].Trace[:stepCount]
			}
			r.Findings = append(r.Findings, f)
		}
	}
	for name, test := range map[string]struct {
		change func(*finding.Report)
		want   Category
	}{
		"unchanged":       {func(*finding.Report) {}, ""},
		"undecided":       {func(r *finding.Report) { r.Findings[0].Severity = finding.Undecided }, ""},
		"unreached state": {addFinding("unreachable-state", "C", -1), ""},
		"no finding":      {func(r *finding.Report) { r.Findings = nil }, FalsePass},
		"proved check": {func(r *finding.Report) {
			r.Checks = []finding.Check{{Entity: "T", Kind: "invariant", Name: "NeverB", Result: finding.Proved}}
		}, FalsePass},
		"detour": {func(r *finding.Report) {
			r.Findings[0].Trace = slices.Insert(r.Findings[0].Trace, 0, finding.Request{Entity: "T", ID: "a", Action: "Wait", Repeat: 1})
		}, LongTrace},
		"trace is refused":      {func(r *finding.Report) { r.Findings[0].Setup = nil }, FalseAlarm},
		"trace shows nothing":   {func(r *finding.Report) { r.Findings[0].Trace[0].Action = "Wait" }, FalseAlarm},
		"block fires":           {addFinding("dead-transition", "Go", -1), FalseAlarm},
		"state is reached":      {addFinding("unreachable-state", "B", -1), FalseAlarm},
		"a path meets the goal": {addFinding("liveness-violated", "GetsB", 0), FalseAlarm},
	} {
		report := buildReport(result)
		test.change(report)
		if got := result.Compare(report); len(got) > 1 || (len(got) == 0) != (test.want == "") || len(got) == 1 && got[0].Category != test.want {
			t.Errorf("%s: got %v, want %q", name, got, test.want)
		}
	}
}
