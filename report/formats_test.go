package report

import (
	"encoding/json/v2"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/value"
)

const markup = "::error::</script><script>window.hacked=1</script>\"'%0A]]>{0}[a](1)\r\n::error ##[error]\x1b[2J"

var markupInTOML = strings.NewReplacer(`"`, `\"`, "\r", `\r`, "\n", `\n`, "\x1b", `\u001b`).Replace(markup)

const markupSpec = `[automaton]
name = "@"
states = ["@", "@2"]
initial = "@"

[[action]]
name = "@"
from = ["@"]
to = "@2"
triggers = [{ name = "@", kind = "entity", target_entity = "@", target_action = "@", resolve_target.kind = "same_id" }]
`

// newMarkupReport returns a failed run in which every text from a spec is markup. Its trace takes the entity from its first
// state to its second, and a reaction then sends the same action and is refused.
func newMarkupReport() (*finding.Report, Options) {
	h, second := markup, markup+"2"
	at := finding.Position{File: "my specs/" + h, Line: 1, Column: 2, EndColumn: 5}
	specs := spec.LoadSources(map[string][]byte{"block.ioa.toml": []byte(strings.ReplaceAll(markupSpec, "@", markupInTOML))})
	values := map[string]value.Value{h: value.OfString(h)}
	f := finding.Finding{
		Rule: "dropped-reaction", Severity: finding.Error, Entity: h, Name: h, Status: h, Position: at, Message: h, Help: h,
		Fix:   &finding.Fix{Position: at, Text: h},
		Setup: []finding.Record{{Entity: h, ID: h, Fields: values}},
		Trace: []finding.Request{{
			Entity: h, ID: h, Action: h, Params: values, Repeat: 1, From: h, To: second, Reads: []finding.Read{{Entity: h, Reference: h, Status: h}},
			Reactions: []finding.Reaction{{Depth: 1, Trigger: h, Entity: h, Action: h, From: second, Outcome: finding.Refused, Reason: h}},
		}},
	}
	induction := &finding.InductionFailure{State: []string{h}, Transaction: h}
	r := &finding.Report{
		Entities: []string{h}, Findings: []finding.Finding{f, {Rule: "undecided", Severity: finding.Undecided, Message: h, Induction: induction}},
		Accepted: []finding.Finding{f}, Silenced: []finding.Silenced{{Finding: f, Reason: h}},
		Checks:     []finding.Check{{Entity: h, Kind: "invariant", Name: h, Result: finding.Proved, Position: at, Assertion: h, Lemmas: []finding.Lemma{{Entity: h, Assert: h}}}},
		NotChecked: []string{h},
	}
	r.Finalize()
	return r, Options{Sources: map[string][]byte{at.File: []byte(h)}, Specs: specs, Verbose: true}
}

func TestNoFormatEmitsTerminalOrRunnerCommands(t *testing.T) {
	r, options := newMarkupReport()
	for _, format := range Formats {
		out, commands := render(t, format, r, options), 0
		for line := range strings.Lines(out) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") {
				commands++
			}
		}
		if format == GitHub {
			commands -= len(r.Findings) + 1 // the notice of what was not checked
		}
		if commands != 0 || strings.ContainsAny(out, "\x1b\r") || format != HTML && strings.Contains(out, "##[") {
			t.Errorf("%s:\n%s", format, out)
		}
	}
}

func TestAnnotationEscapes(t *testing.T) {
	r := &finding.Report{Findings: []finding.Finding{{
		Rule: "r", Severity: finding.Undecided, Message: "5%0A", Help: "a: b",
		File: "top/a,b::c%", Line: 2, Column: 3, EndColumn: 4,
	}}}
	want := "::warning file=a%2Cb%3A%3Ac%25,line=2,col=3,endColumn=4,title=undecided[r]::5%250A%0Ahelp: a: b\n"
	if got := render(t, GitHub, r, Options{Root: "top"}); !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJSONKeepsText(t *testing.T) {
	r, options := newMarkupReport()
	var decoded finding.Report
	if err := json.Unmarshal([]byte(render(t, JSON, r, options)), &decoded); err != nil || decoded.Findings[1].Name != markup {
		t.Errorf("%v: %+v", err, decoded)
	}
}

func TestJUnitCountsEachKind(t *testing.T) {
	r, options := newMarkupReport()
	var decoded junitSuites
	if err := xml.Unmarshal([]byte(render(t, JUnit, r, options)), &decoded); err != nil {
		t.Fatal(err)
	}
	if want := (junitCounts{Name: "temper", Tests: 5, Failures: 1, Errors: 1, Skipped: 2}); decoded.junitCounts != want {
		t.Errorf("got %+v, want %+v", decoded.junitCounts, want)
	}
	if got := decoded.Suites[0].Cases[1].Failure.Message; !strings.Contains(got, `</script>"'%0A]]>`) {
		t.Errorf("got %q", got)
	}
}

func renderSARIFResults(t *testing.T, r *finding.Report, options Options) []sarifResult {
	t.Helper()
	var log sarifLog
	if err := json.Unmarshal([]byte(render(t, SARIF, r, options)), &log); err != nil {
		t.Fatal(err)
	}
	return log.Runs[0].Results
}

func TestSARIFHasTheTraceAsACodeFlow(t *testing.T) {
	r, options := newMarkupReport()
	result := renderSARIFResults(t, r, options)[0]
	steps := result.CodeFlows[0].Threads[0].Steps
	if len(steps) != 4 || steps[1].Location.Physical.Region.StartLine != 7 || steps[3].Nesting != 1 {
		t.Errorf("got %+v", steps)
	}
	if uri := result.Locations[0].Physical.Artifact.URI; !strings.HasPrefix(uri, "my%20specs/::error::%3C") {
		t.Errorf("got %q", uri)
	}
	if !strings.Contains(result.Message.Text, "{{0}}[a] (1)") {
		t.Errorf("got %q", result.Message.Text)
	}
}

func TestFingerprintsAreDistinctAndStableAcrossEdits(t *testing.T) {
	fingerprints := func(file string, line int) (prints []string) {
		f := finding.Finding{Rule: "r", Entity: "E", Name: "n", File: file, Line: line}
		other := f
		other.Action = "a"
		for _, result := range renderSARIFResults(t, &finding.Report{Findings: []finding.Finding{f, f, other}}, Options{}) {
			prints = append(prints, result.Fingerprints["primaryLocationLineHash"])
		}
		return prints
	}
	before, after := fingerprints("a", 1), fingerprints("b", 9)
	if !slices.Equal(before, after) || len(slices.Compact(slices.Sorted(slices.Values(before)))) != 3 {
		t.Errorf("before %v, after %v", before, after)
	}
}

func TestJUnitGivesEachTestItsOwnName(t *testing.T) {
	f := finding.Finding{Rule: "syntax", Severity: finding.Error, Entity: "Door"}
	out := render(t, JUnit, &finding.Report{Findings: []finding.Finding{f, f}}, Options{})
	if strings.Count(out, `name="syntax"`) != 1 || strings.Count(out, `name="syntax (2)"`) != 1 {
		t.Error(out)
	}
}

func TestJUnitNamesACheckAlikeWhetherItHoldsOrNot(t *testing.T) {
	for result, findings := range map[finding.Result][]finding.Finding{
		finding.Proved:       nil,
		finding.Violated:     {{Rule: "dropped-reaction", Severity: finding.Error, Entity: "Door", Name: "ring", Status: "Off"}},
		finding.Inconclusive: {{Rule: "undecided", Severity: finding.Undecided, Entity: "Door", Name: "ring"}},
	} {
		r := &finding.Report{Findings: findings, Checks: []finding.Check{{Entity: "Door", Kind: "reaction", Name: "ring", Result: result}}}
		if out := render(t, JUnit, r, Options{}); strings.Count(out, "<testcase") != 1 || !strings.Contains(out, `classname="Door" name="reaction ring"`) {
			t.Errorf("%s:\n%s", result, out)
		}
	}
}

func TestJUnitOutputAttachesNoFile(t *testing.T) {
	r := &finding.Report{Findings: []finding.Finding{{Severity: finding.Warning, Message: "[[ATTACHMENT|notes.txt]]"}}}
	if out := render(t, JUnit, r, Options{}); strings.Contains(out, "[[ATTACHMENT|") || !strings.Contains(out, "notes.txt") {
		t.Error(out)
	}
}

// newFindingWithTrace returns an error whose trace has so many requests, the last of them Last.
func newFindingWithTrace(requests int) finding.Finding {
	trace := make([]finding.Request, requests)
	for i := range trace {
		trace[i] = finding.Request{Entity: "Tür", Action: fmt.Sprint("Step", i)}
	}
	trace[requests-1].Action = "Last"
	return finding.Finding{
		Rule: "r", Severity: finding.Error, File: "a", Line: 1, Message: "what", Help: "how", Trace: trace,
	}
}

func TestALongAnnotationKeepsBothEnds(t *testing.T) {
	for requests, cut := range map[int]bool{100: false, 1000: true} {
		line, _, _ := strings.Cut(render(t, GitHub, &finding.Report{Findings: []finding.Finding{newFindingWithTrace(requests)}}, Options{}), "\n")
		_, message, _ := strings.Cut(strings.ReplaceAll(line[2:], "%0A", "\n"), "::")
		if len(message) > maxAnnotationLength || strings.Contains(message, "\n...\n") != cut ||
			!strings.HasPrefix(message, "what\n") || !strings.HasSuffix(message, "Tür.Last\nhelp: how") {
			t.Errorf("%d requests:\n%s", requests, message)
		}
	}
}

func TestUndecidedIsAnnotatedBeforeWarnings(t *testing.T) {
	r := &finding.Report{Findings: []finding.Finding{{Severity: finding.Warning}, {Severity: finding.Undecided}}}
	if out := render(t, GitHub, r, Options{}); !strings.HasPrefix(out, "::warning title=undecided") {
		t.Error(out)
	}
}

func TestSARIFStaysWithinCodeScanningLimits(t *testing.T) {
	r := &finding.Report{Findings: append(slices.Repeat([]finding.Finding{{Severity: finding.Warning}}, maxResults), newFindingWithTrace(maxLocations+2))}
	results := renderSARIFResults(t, r, Options{})
	if len(results) != maxResults || results[0].Level != "error" {
		t.Fatalf("got %d results, first a %s", len(results), results[0].Level)
	}
	flow := results[0].CodeFlows[0]
	if steps := flow.Threads[0].Steps; len(steps) != maxLocations || steps[maxLocations-1].Location.Message.Text != "1002. Tür.Last" ||
		!strings.HasPrefix(flow.Message.Text, "after 2 steps") {
		t.Errorf("got %d steps, %s", len(steps), flow.Message.Text)
	}
}

func TestARunnersCommandIsEscapedAcrossWrites(t *testing.T) {
	const text, want = `"a###[b#[##["`, `"a###\u005bb#[##\u005b"`
	for size := 1; size <= len(text); size++ {
		var out strings.Builder
		escaper := &commandEscaper{out: &out}
		for chunk := range slices.Chunk([]byte(text), size) {
			if _, err := escaper.Write(chunk); err != nil {
				t.Fatal(err)
			}
		}
		if out.String() != want {
			t.Errorf("in chunks of %d: got %s", size, &out)
		}
	}
}

func TestEveryFormatStatesExclusionsAndDelivery(t *testing.T) {
	r := &finding.Report{Verdict: finding.Pass, Delivery: finding.AsyncDelivery, NotChecked: []string{"the code behind 2 outside calls"}}
	for _, format := range Formats {
		if out := render(t, format, r, Options{}); !strings.Contains(out, r.NotChecked[0]) || !strings.Contains(out, "async") {
			t.Errorf("%s:\n%s", format, out)
		}
	}
}

func TestEveryFormatHasTheCounterexampleToInduction(t *testing.T) {
	r := &finding.Report{Findings: []finding.Finding{{
		Rule: "undecided", Severity: finding.Undecided,
		Induction: &finding.InductionFailure{State: []string{"Account a1: balance == 3"}, Transaction: "Account.Close"},
	}}}
	for _, format := range Formats {
		if out := render(t, format, r, Options{}); !strings.Contains(out, "Account a1: balance == 3") || !strings.Contains(out, "Account.Close") {
			t.Errorf("%s:\n%s", format, out)
		}
	}
}

func TestFailOnWarningShowsAsAFailure(t *testing.T) {
	r := &finding.Report{Verdict: finding.Pass, Findings: []finding.Finding{{Rule: "stuck-state", Severity: finding.Warning}}}
	for format, failure := range map[Format]string{Text: "exit 1: ", HTML: `<h1><span class="badge fail">`, JUnit: "<failure"} {
		for _, failOn := range []finding.Severity{finding.Undecided, finding.Warning} {
			if out := render(t, format, r, Options{FailOn: failOn}); strings.Contains(out, failure) != (failOn == finding.Warning) {
				t.Errorf("%s, failing on %s:\n%s", format, failOn, out)
			}
		}
	}
}
