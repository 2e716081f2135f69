package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/textio"
)

// maxAnnotationLength is the number of characters of a message that GitHub's runner keeps.
const maxAnnotationLength = 4096

// writeGitHub writes one workflow command for each finding, and then the summary for the job's log. GitHub shows only
// the first ten errors and warnings of a step, so undecided checks come before the warnings.
func writeGitHub(w io.Writer, r *finding.Report, options Options) error {
	escapeData := strings.NewReplacer("%", "%25", "\n", "%0A").Replace
	escapeProperty := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C").Replace
	t, relativePath := newTextWriter(w, Options{}), options.relativePaths()
	for _, g := range sortBySeverity(groupFindings(r.Findings)) {
		var location string
		if g.File != "" {
			location = "file=" + escapeProperty(textio.SanitizeLine(relativePath(g.File))) + ","
		}
		if g.Line > 0 {
			location += fmt.Sprintf("line=%d,col=%d,endColumn=%d,", g.Line, max(g.Column, 1), max(g.EndColumn, g.Column, 1))
		}
		t.writeLine("::", severityLevel(g.Severity), " ", location, "title=", escapeProperty(formatTitle(g.Finding)), "::",
			escapeData(truncateMiddle(g.describe())))
	}
	if len(r.NotChecked) > 0 {
		t.writeLine("::notice title=not checked::", escapeData(truncateMiddle(textio.SanitizeLine(strings.Join(r.NotChecked, "; ")))))
	}
	t.writeSummary(summarize(r, options))
	return t.Flush()
}

// truncateMiddle fits text into an annotation. The runner would truncate its end, which has the last step and the help.
func truncateMiddle(text string) string {
	const ellipsis = "\n...\n"
	if len(text) <= maxAnnotationLength { // a character is at least one byte
		return text
	}
	head, tail := text[:maxAnnotationLength/2-len(ellipsis)], text[len(text)-maxAnnotationLength/2:]
	if end := strings.LastIndex(head, "\n"); end >= 0 {
		head = head[:end]
	}
	if _, wholeLines, found := strings.Cut(tail, "\n"); found {
		tail = wholeLines
	}
	return strings.ToValidUTF8(head+ellipsis+tail, "")
}

// severityLevel maps a severity for the formats that have only errors and warnings.
func severityLevel(severity finding.Severity) string {
	if severity == finding.Error {
		return "error"
	}
	return "warning"
}
