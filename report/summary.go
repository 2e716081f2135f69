package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/temper/temper/finding"
)

// baselined replaces the verdict in a summary if the baseline accepts every finding that keeps it from pass.
const baselined = "baselined"

// summary is the overall result of a run.
type summary struct {
	Outcome  string // the verdict, or baselined
	Headline string // the counts of findings and proofs
	Notes    []note
	// FailsOnWarning is set if only Options.FailOn makes the run fail.
	FailsOnWarning bool
}

// note is one line under the headline. It says what the verdict covers, or what it does not.
type note struct {
	Topic, Text string
}

func summarize(r *finding.Report, options Options) summary {
	counts := countBySeverity(groupFindings(r.Findings))
	s := summary{Outcome: string(r.Verdict)}
	if r.Verdict != finding.Pass && len(r.Accepted) > 0 && counts[finding.Error]+counts[finding.Undecided] == 0 {
		s.Outcome = baselined
	}
	s.Headline = formatCounts(counts)
	if s.Headline == "" && len(r.Accepted) > 0 {
		s.Headline = "no new findings"
	}
	s.Headline = cmp.Or(s.Headline, "no findings") + " in " + Count(len(r.Entities), "entity")
	if len(r.Checks) > 0 {
		s.Headline += "; " + formatProvedRatio(r.Checks)
	}
	s.FailsOnWarning = options.FailOn == finding.Warning && counts[finding.Warning] > 0 && counts[finding.Error] == 0
	addNote := func(applies bool, topic, text string) {
		if applies {
			s.Notes = append(s.Notes, note{topic, text})
		}
	}
	addNote(s.FailsOnWarning, "exit 1", "fail-on is warning, so a warning fails the run")
	proved := formatProvedKinds(r.Checks)
	addNote(proved != "", "proved", proved)
	addNote(len(r.Accepted) > 0, "accepted", Count(len(r.Accepted), "known finding")+" in the baseline, still open")
	addNote(len(r.Silenced) > 0, "silenced", Count(len(r.Silenced), "warning")+", by comments in the specs")
	delivery := describeDelivery(r)
	addNote(delivery != "", "delivery", delivery)
	for _, text := range r.NotChecked {
		addNote(true, "not checked", text)
	}
	return s
}

// describeDelivery returns the delivery mode of a run, or "" if it is the default and no reaction was checked.
func describeDelivery(r *finding.Report) string {
	switch {
	case r.Delivery == finding.AsyncDelivery:
		return "async, for every trigger and spawn"
	case slices.ContainsFunc(r.Checks, func(c finding.Check) bool { return c.Kind == "reaction" }):
		return "as each trigger declares"
	}
	return ""
}

// deliveryName returns the delivery mode of a run as --delivery spells it.
func deliveryName(r *finding.Report) string { return cmp.Or(string(r.Delivery), "declared") }

func countBySeverity(groups []*group) map[finding.Severity]int {
	counts := map[finding.Severity]int{}
	for _, g := range groups {
		counts[g.Severity]++
	}
	return counts
}

// formatCounts returns counts as in "2 errors, 1 undecided", or "" if all are zero.
func formatCounts(counts map[finding.Severity]int) string {
	var parts []string
	if n := counts[finding.Error]; n > 0 {
		parts = append(parts, Count(n, "error"))
	}
	if n := counts[finding.Undecided]; n > 0 {
		parts = append(parts, fmt.Sprintf("%d undecided", n))
	}
	if n := counts[finding.Warning]; n > 0 {
		parts = append(parts, Count(n, "warning"))
	}
	return strings.Join(parts, ", ")
}

func formatProvedRatio(checks []finding.Check) string {
	proved := 0
	for i := range checks {
		if checks[i].Result == finding.Proved {
			proved++
		}
	}
	return fmt.Sprintf("%d of %s proved", proved, Count(len(checks), "check"))
}

// checkKind says how the summary words a proved check of one kind.
type checkKind struct{ name, noun, suffix string }

// checkKinds is in the order of the summary.
var checkKinds = []checkKind{
	{"invariant", "invariant", ""},
	{"entry-rule", "entry rule", ""},
	{"liveness", "liveness rule", ""},
	{"terminal", "terminal state", ""},
	{"transition", "action", " that can fire"},
	{"reaction", "reaction", " never lost"},
	{"timer", "timer", " never lost"},
	{"callback", "callback", " never lost"},
	{"cascade-depth", "cascade depth limit", ""},
}

// formatProvedKinds counts the proved checks by kind, as in "3 invariants, 1 liveness rule".
func formatProvedKinds(checks []finding.Check) string {
	proved := map[string]int{}
	for i := range checks {
		if checks[i].Result == finding.Proved {
			proved[checks[i].Kind]++
		}
	}
	var parts []string
	for _, kind := range checkKinds {
		if n := proved[kind.name]; n > 0 {
			parts = append(parts, Count(n, kind.noun)+kind.suffix)
		}
	}
	return strings.Join(parts, ", ")
}

// Count returns a number with its noun, as in "1 error" and "2 entities".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "y"); ok && !strings.ContainsAny(stem[max(len(stem)-1, 0):], "aeou") {
		noun = stem + "ie"
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
