package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/textio"
)

// maxAlignedWidth is the width above which a transaction does not count for the column of results.
const maxAlignedWidth = 48

// Describe returns a finding's message, counterexample and help as plain text, on lines that are safe to print.
func Describe(f *finding.Finding) string { return (&group{Finding: f}).describe() }

func (g *group) describe() string {
	lines := slices.Concat([]string{g.Message}, formatCounterexample(g.Finding))
	if note := g.Note(); note != "" {
		lines = append(lines, "note: "+note)
	}
	if g.Help != "" {
		lines = append(lines, "help: "+g.Help)
	}
	for i := range lines {
		lines[i] = textio.SanitizeLine(lines[i])
	}
	return strings.Join(lines, "\n")
}

// formatCounterexample returns the lines of a finding's trace, in which only transactions other than creations are
// numbered, or of its counterexample to induction. The lines are not sanitized.
func formatCounterexample(f *finding.Finding) []string {
	rows, textWidth := buildTraceRows(f), 0
	for i := range rows {
		if width := uniseg.StringWidth(rows[i].Text); rows[i].Kind == transactionRow && width <= maxAlignedWidth {
			textWidth = max(textWidth, width)
		}
	}
	var lines []string
	numberWidth := len(strconv.Itoa(len(f.Trace)))
	for _, row := range rows {
		prefix := strings.Repeat(" ", numberWidth+2+2*row.Depth)
		if row.Kind == transactionRow {
			prefix = fmt.Sprintf("%*d. ", numberWidth, row.Number)
			row.Text += strings.Repeat(" ", max(textWidth-uniseg.StringWidth(row.Text), 0))
		}
		lines = append(lines, prefix+row.String())
	}
	return append(lines, formatInduction(f.Induction)...)
}

func formatInduction(failure *finding.InductionFailure) []string {
	if failure == nil {
		return nil
	}
	lines := []string{"induction fails from this state, which may be unreachable:"}
	for _, line := range failure.State {
		lines = append(lines, "  "+line)
	}
	if failure.Transaction != "" {
		lines = append(lines, "by the transaction "+failure.Transaction)
	}
	return lines
}

func formatTitle(f *finding.Finding) string { return fmt.Sprintf("%s[%s]", f.Severity, f.Rule) }

// formatPosition returns a position in the form that editors and terminals link.
func formatPosition(at finding.Position) string {
	if at.Line == 0 {
		return at.File
	}
	return fmt.Sprintf("%s:%d:%d", at.File, at.Line, max(at.Column, 1))
}

// formatShortPosition returns a position without the directory of its file.
func formatShortPosition(at finding.Position) string {
	_, at.File = filepath.Split(at.File)
	return formatPosition(at)
}
