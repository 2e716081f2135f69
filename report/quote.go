package report

import (
	"strings"

	"github.com/rivo/uniseg"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/textio"
)

// A quoted line keeps this many characters before the marked span, in it, and after it.
const maxQuotedLength = 100

// quotation is the source line of a finding, escaped and split at the marked span.
type quotation struct {
	Before, Marked, After string
}

// carets returns the line that goes under the quotation.
func (q quotation) carets() string {
	return strings.Repeat(" ", uniseg.StringWidth(q.Before)) + strings.Repeat("^", max(uniseg.StringWidth(q.Marked), 1))
}

// quoter finds source lines. It splits each file once, however many findings point into it.
type quoter struct {
	sources map[string][]byte
	lines   map[string][]string
}

func newQuoter(sources map[string][]byte) *quoter {
	return &quoter{sources: sources, lines: map[string][]string{}}
}

func (q *quoter) quote(at finding.Position) (quotation, bool) {
	source, ok := q.sources[at.File]
	if !ok {
		return quotation{}, false
	}
	if q.lines[at.File] == nil {
		q.lines[at.File] = strings.Split(strings.TrimPrefix(string(source), "\ufeff"), "\n")
	}
	lines := q.lines[at.File]
	if at.Line < 1 || at.Line > len(lines) {
		return quotation{}, false
	}
	before, rest := cutRunes(strings.TrimSuffix(lines[at.Line-1], "\r"), at.Column-1)
	marked, after := cutRunes(rest, max(at.EndColumn-at.Column, 1))
	if runes := []rune(before); len(runes) > maxQuotedLength {
		before = "..." + string(runes[len(runes)-maxQuotedLength:])
	}
	return quotation{escapeSource(before), escapeSource(truncate(marked)), escapeSource(truncate(after))}, true
}

// cutRunes cuts text after n characters, or at its end.
func cutRunes(text string, n int) (head, tail string) {
	for i := range text {
		if n <= 0 {
			return text[:i], text[i:]
		}
		n--
	}
	return text, ""
}

func truncate(text string) string {
	if head, tail := cutRunes(text, maxQuotedLength); tail != "" {
		return head + "..."
	}
	return text
}

// escapeSource gives text a known display width. That of a tab would depend on the terminal.
func escapeSource(text string) string {
	return textio.EscapeControls(strings.ReplaceAll(text, "\t", "    "))
}
