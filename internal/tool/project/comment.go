package project

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/tomltree"
)

// comment is a TOML comment with the range of lines that it applies to. A trailing comment applies to its own line, and
// any other to the next line. The range extends over a whole table, a whole key with its value, or one line inside an array.
type comment struct {
	at          finding.Position
	text        string
	first, last int
}

// statement is a table header or a key with its value.
type statement struct {
	line   int
	header bool
}

// outline holds the positions of a file's statements and comments.
type outline struct {
	source     []byte
	lineStarts []int
	statements []statement
	comments   []tomltree.Span
}

// parseComments returns the comments of a file, up to its first syntax error.
func parseComments(file string, source []byte) []comment {
	o := parseOutline(bytes.TrimPrefix(source, []byte("\ufeff")))
	found := make([]comment, len(o.comments))
	// Backwards, so that a comment on a line of its own can take the range of the comment below it.
	for i, span := range slices.Backward(o.comments) {
		line := o.lineOf(span)
		before := o.source[o.lineStarts[line-1]:span.Start]
		text := strings.TrimSpace(string(o.source[span.Start:span.End]))
		column := utf8.RuneCount(before) + 1
		c := comment{text: text, first: line}
		c.at = finding.Position{File: file, Line: line, Column: column, EndColumn: column + utf8.RuneCountInString(text)}
		if len(bytes.TrimSpace(before)) == 0 {
			c.first++
			if i+1 < len(found) && found[i+1].at.Line == c.first {
				c.first = found[i+1].first
			}
		}
		c.last = o.lastLine(c.first)
		found[i] = c
	}
	return found
}

func parseOutline(source []byte) *outline {
	o := &outline{source: source, lineStarts: []int{0}}
	for line := range bytes.Lines(source) {
		o.lineStarts = append(o.lineStarts, o.lineStarts[len(o.lineStarts)-1]+len(line))
	}
	written := tomltree.OutlineOf(source)
	o.comments = written.Comments
	for _, entry := range written.Entries {
		if !entry.Inline {
			o.statements = append(o.statements, statement{o.lineOf(entry.Span), entry.Header})
		}
	}
	return o
}

func (o *outline) lineOf(span tomltree.Span) int {
	next, _ := slices.BinarySearch(o.lineStarts, span.Start+1)
	return next
}

// lastLine returns the last line of the statement that starts on line.
func (o *outline) lastLine(line int) int {
	i, starts := slices.BinarySearchFunc(o.statements, line, func(s statement, line int) int { return s.line - line })
	if !starts {
		return line
	}
	for _, next := range o.statements[i+1:] {
		if next.header || !o.statements[i].header {
			return next.line - 1
		}
	}
	return math.MaxInt
}
