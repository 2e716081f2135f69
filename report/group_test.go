package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/finding"
)

func newDrop(action, status string, line int, trace string) finding.Finding {
	return finding.Finding{
		Rule: "dropped-reaction", Severity: finding.Error, Entity: "Order", Action: action, Name: "tell", Status: status,
		File: "order.ioa.toml", Line: line, Message: action + " is lost in " + status, Trace: newTrace(trace),
	}
}

func TestATriggerIsOneFindingExceptInJSON(t *testing.T) {
	repeated := newDrop("Place", "Full", 1, "A")
	repeated.Trace[0].Repeat = 9
	r := &finding.Report{Findings: []finding.Finding{
		repeated, newDrop("Place", "Closed", 1, "AB"), newDrop("Place", "Sold", 1, "ABC"), newDrop("Cancel", "Closed", 9, "AB"),
	}}
	r.Finalize()
	for _, format := range Formats {
		out := render(t, format, r, Options{})
		if !strings.Contains(out, "Place is lost in Closed") || !strings.Contains(out, "Cancel is lost in Closed") ||
			strings.Contains(out, "is lost in Sold") != (format == JSON) || strings.Contains(out, "also in status Full, Sold") == (format == JSON) {
			t.Errorf("%s:\n%s", format, out)
		}
	}
	if out := render(t, Text, r, Options{}); !strings.Contains(out, "\nfail: 2 errors") {
		t.Error(out)
	}
}

func TestFingerprintOfATriggerIgnoresItsStatuses(t *testing.T) {
	fingerprint := func(f finding.Finding) string {
		return renderSARIFResults(t, &finding.Report{Findings: []finding.Finding{f}}, Options{})[0].Fingerprints["primaryLocationLineHash"]
	}
	if a, b := fingerprint(newDrop("Place", "Closed", 1, "A")), fingerprint(newDrop("Place", "Sold", 1, "A")); a != b {
		t.Errorf("got %s and %s", a, b)
	}
}

func TestOnlyEqualWarningsAreFolded(t *testing.T) {
	r := &finding.Report{}
	for line := 1; line <= 6; line++ {
		r.Findings = append(r.Findings, finding.Finding{Rule: "ignored-key", Severity: finding.Warning, Message: "no effect", File: "specs/a", Line: line})
	}
	loadError := finding.Finding{Rule: "unknown-key", Severity: finding.Error, Message: "no such key", File: "a", Line: 8}
	r.Findings = append(r.Findings, finding.Finding{Rule: "ignored-key", Severity: finding.Warning, Message: "other", File: "a", Line: 7}, loadError, loadError)
	var notes []string
	for _, g := range groupFindings(r.Findings) {
		notes = append(notes, g.Note())
	}
	if want := []string{"also at a:2:1, a:3:1, a:4:1 and 2 more", "", "", ""}; !slices.Equal(notes, want) {
		t.Errorf("got %q, want %q", notes, want)
	}
	if related := renderSARIFResults(t, r, Options{})[2].Related; len(related) != 5 || related[4].Physical.Region.StartLine != 6 {
		t.Errorf("got the related locations %+v", related)
	}
}

func TestTextLimitsUndecidedChecksOfOneReason(t *testing.T) {
	timeout := finding.Finding{Rule: "undecided", Severity: finding.Undecided, Help: "raise --timeout"}
	solver, induction := timeout, timeout
	solver.Help, induction.Induction = "install Z3", &finding.InductionFailure{}
	r := &finding.Report{Findings: append(slices.Repeat([]finding.Finding{timeout}, 10), solver, induction)}
	r.Finalize()
	for verbose, want := range map[bool]int{false: 5, true: 12} {
		out := render(t, Text, r, Options{Verbose: verbose})
		if strings.Count(out, "undecided[") != want || strings.Contains(out, "and 7 more undecided") == verbose || !strings.Contains(out, "incomplete: 12 undecided") {
			t.Errorf("verbose %t:\n%s", verbose, out)
		}
	}
}
