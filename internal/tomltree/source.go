package tomltree

import (
	"bytes"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/temper/temper/finding"
)

// Source is the text of a file, indexed so that finding a position does not cost the length of its line.
type Source struct {
	Name string
	Text []byte // without a byte order mark, and with plain line feeds

	lineStarts []int
	trailing   []int // the bytes that continue a character
}

// NewSource indexes the contents of a file.
func NewSource(name string, contents []byte) *Source {
	text := bytes.TrimPrefix(contents, []byte("\uFEFF"))
	s := &Source{Name: name, Text: bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), lineStarts: []int{0}}
	for i, c := range s.Text {
		if c == '\n' {
			s.lineStarts = append(s.lineStarts, i+1)
		} else if !utf8.RuneStart(c) {
			s.trailing = append(s.trailing, i)
		}
	}
	return s
}

// Position returns where a span lies, cut off at the end of its first line.
func (s *Source) Position(at Span) finding.Position {
	line, _ := slices.BinarySearch(s.lineStarts, at.Start+1)
	if line < len(s.lineStarts) {
		at.End = min(at.End, s.lineStarts[line]-1)
	}
	first := s.characters(s.lineStarts[line-1]) - 1
	return finding.Position{
		File: s.Name, Line: line, Column: s.characters(at.Start) - first, EndColumn: s.characters(at.End) - first,
	}
}

// characters counts those before an offset.
func (s *Source) characters(offset int) int {
	trailing, _ := slices.BinarySearch(s.trailing, offset)
	return offset - trailing
}

// Within returns a function that gives the position of a range of bytes of n.Text.
func (s *Source) Within(n *Node) func(start, end int) finding.Position {
	if n.embedded || n.Kind != String {
		return func(int, int) finding.Position { return s.Position(n.At) }
	}
	body := s.unquoted(n.At)
	if body.End-body.Start == len(n.Text) {
		return func(start, end int) finding.Position { return s.Position(Span{body.Start + start, body.Start + end}) }
	}
	offsets := s.escapedOffsets(body)
	last := len(offsets) - 1
	return func(start, end int) finding.Position {
		return s.Position(Span{offsets[min(start, last)], offsets[min(end, last)]})
	}
}

func (s *Source) unquoted(at Span) Span {
	raw := s.Text[at.Start:at.End]
	switch {
	case len(raw) < 6 || raw[1] != raw[0]:
		return Span{at.Start + 1, at.End - 1}
	case raw[3] == '\n':
		return Span{at.Start + 4, at.End - 3}
	}
	return Span{at.Start + 3, at.End - 3}
}

// escapedOffsets returns where each decoded byte of a string with escapes was written, and then where it ends.
func (s *Source) escapedOffsets(body Span) []int {
	var offsets []int
	for i := body.Start; i < body.End; {
		written, decoded := measureEscape(s.Text[i:body.End])
		for range decoded {
			offsets = append(offsets, i)
		}
		i += written
	}
	return append(offsets, body.End)
}

// measureEscape returns how many bytes the first character or escape of text takes, and how many it stands for.
func measureEscape(text []byte) (written, decoded int) {
	if text[0] != '\\' || len(text) == 1 {
		return 1, 1
	}
	switch text[1] {
	case ' ', '\t', '\r', '\n':
		return len(text) - len(bytes.TrimLeft(text[1:], " \t\r\n")), 0
	case 'x':
		written = 4
	case 'u':
		written = 6
	case 'U':
		written = 10
	default:
		return 2, 1
	}
	written = min(written, len(text))
	code, _ := strconv.ParseInt(string(text[2:written]), 16, 32) // Parse has checked it
	return written, utf8.RuneLen(rune(code))
}
