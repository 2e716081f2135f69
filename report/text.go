package report

import (
	"bufio"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/textio"
)

// color is the parameter of an ANSI escape sequence.
type color string

const (
	bold    color = "1"
	red     color = "1;31"
	green   color = "1;32"
	yellow  color = "1;33"
	blue    color = "1;34"
	magenta color = "1;35"
	cyan    color = "1;36"
)

// colors is keyed by severity, by outcome and by the result of a check.
var colors = map[string]color{
	string(finding.Error): red, string(finding.Undecided): magenta, string(finding.Warning): yellow,
	string(finding.Fail): red, string(finding.Incomplete): magenta, string(finding.Pass): green, baselined: yellow,
	string(finding.Violated): red, string(finding.Proved): green,
	"breaking": red, "changed": yellow, "allowed": green, "survived": yellow, // of diff and mutate
}

// textWriter ignores write errors, since its bufio.Writer keeps the first for Flush.
type textWriter struct {
	*bufio.Writer
	*quoter
	colored bool
}

func newTextWriter(w io.Writer, options Options) textWriter {
	return textWriter{bufio.NewWriter(w), newQuoter(options.Sources), options.Color}
}

func writeText(w io.Writer, r *finding.Report, options Options) error {
	t := newTextWriter(w, options)
	if options.Verbose {
		t.writeFindings(r.Findings)
		t.writeChecks(r.Checks)
	} else {
		shown, omittedCount := limitUndecided(r.Findings)
		if t.writeFindings(shown); omittedCount > 0 {
			t.writeLine("... and ", strconv.Itoa(omittedCount), " more undecided for the same reasons; --verbose shows them\n")
		}
	}
	t.writeSummary(summarize(r, options))
	return t.Flush()
}

// limitUndecided keeps only the first few undecided checks of each reason, since an exhausted budget can leave
// thousands. A counterexample to induction is specific to its check, and always stays.
func limitUndecided(findings []finding.Finding) (shown []finding.Finding, omittedCount int) {
	const maxPerReason = 3
	counts := map[string]int{}
	shown = slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
		if f.Rule != "undecided" || f.Induction != nil {
			return false
		}
		counts[f.Help]++
		return counts[f.Help] > maxPerReason
	})
	return shown, len(findings) - len(shown)
}

// Findings writes findings as [Text] does, with no summary.
func Findings(w io.Writer, findings []finding.Finding, options Options) error {
	t := newTextWriter(w, options)
	t.writeFindings(findings)
	return t.Flush()
}

func (t textWriter) writeLine(parts ...string) {
	_, _ = t.WriteString(strings.Join(parts, "") + "\n")
}

func (t textWriter) colorize(c color, text string) string {
	if !t.colored {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

func (t textWriter) writeFindings(findings []finding.Finding) {
	for _, g := range groupFindings(findings) {
		t.writeGroup(g)
		t.writeLine()
	}
}

func (t textWriter) writeGroup(g *group) {
	severityColor := colors[string(g.Severity)]
	t.writeLine(t.colorize(severityColor, formatTitle(g.Finding)), t.colorize(bold, ": "+textio.SanitizeLine(g.Message)))
	lineNumber := strconv.Itoa(g.Line)
	gutter := strings.Repeat(" ", len(lineNumber))
	if g.File != "" {
		t.writeLine(gutter, t.colorize(blue, "-->"), " ", textio.SanitizeLine(formatPosition(g.Position)))
	}
	if q, ok := t.quote(g.Position); ok {
		t.writeLine(gutter, t.colorize(blue, " |"))
		t.writeLine(t.colorize(blue, lineNumber+" |"), " ", textio.SanitizeLine(q.Before+q.Marked+q.After))
		t.writeLine(gutter, t.colorize(blue, " |"), " ", t.colorize(severityColor, q.carets()))
	}
	for _, line := range formatCounterexample(g.Finding) {
		t.writeLine(gutter, " ", textio.SanitizeLine(line))
	}
	if note := g.Note(); note != "" {
		t.writeLine(t.colorize(bold, "note"), ": ", textio.SanitizeLine(note))
	}
	if g.Help != "" {
		t.writeLine(t.colorize(cyan, "help"), ": ", textio.SanitizeLine(g.Help))
	}
}

// writeChecks lists each check with its assertion and lemmas.
func (t textWriter) writeChecks(checks []finding.Check) {
	const resultWidth = len(finding.Inconclusive) + 1
	for i := range checks {
		check := &checks[i]
		title := check.Kind + " " + check.Entity + "." + check.Name
		if check.Engine != "" {
			title += " (" + check.Engine + ")"
		}
		result := string(check.Result)
		t.writeLine(t.colorize(colors[result], result), strings.Repeat(" ", max(resultWidth-len(result), 1)), textio.SanitizeLine(title))
		for _, line := range formatProof(check) {
			t.writeLine(strings.Repeat(" ", resultWidth+2), textio.SanitizeLine(line))
		}
	}
	if len(checks) > 0 {
		t.writeLine()
	}
}

// formatProof returns a line for the assertion of a check and one for each of its lemmas.
func formatProof(check *finding.Check) []string {
	var lines []string
	if check.Assertion != "" {
		lines = append(lines, "assert: "+check.Assertion)
	}
	for _, lemma := range check.Lemmas {
		lines = append(lines, "lemma of "+lemma.Entity+": "+lemma.Assert)
	}
	return lines
}

func (t textWriter) writeSummary(s summary) {
	t.writeLine(t.colorize(colors[s.Outcome], s.Outcome), t.colorize(bold, ": "+s.Headline))
	for _, n := range s.Notes {
		t.writeLine("  ", n.Topic, ": ", textio.SanitizeLine(n.Text))
	}
}
