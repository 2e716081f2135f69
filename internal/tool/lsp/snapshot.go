package lsp

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec"
)

// snapshot is a set as it was loaded. It turns the loader's positions into the editor's, and back.
type snapshot struct {
	*workspace
	set        *spec.Set
	documents  map[string]*document
	lineStarts map[string][]int
	lastLine   indexedLine
}

func newSnapshot(w *workspace, set *spec.Set, documents map[string]*document) *snapshot {
	return &snapshot{workspace: w, set: set, documents: documents, lineStarts: map[string][]int{}}
}

// indexedLine keeps many positions on one long line from each costing its length.
type indexedLine struct {
	path    string
	number  int
	columns []column // before each character, and after the last
}

// column is an offset in a line.
type column struct{ bytes, units int }

// locate returns the offset of a loader's column in a line, counted from 0.
func (s *snapshot) locate(path string, number, n int) column {
	l := &s.lastLine
	if l.columns == nil || l.path != path || l.number != number {
		line, units := s.line(path, number), s.indent(path, number)
		*l = indexedLine{path, number, l.columns[:0]}
		for offset, r := range string(line) {
			l.columns = append(l.columns, column{offset, units})
			units += utf16.RuneLen(r)
		}
		l.columns = append(l.columns, column{len(line), units})
	}
	return l.columns[min(max(n-1, 0), len(l.columns)-1)]
}

func (s *snapshot) uri(path string) string {
	if d := s.documents[path]; d != nil {
		return d.uri
	}
	return uriOf(path)
}

func (s *snapshot) file(path string) *spec.File {
	for _, file := range s.set.Files {
		if file.Path == path {
			return file
		}
	}
	return &spec.File{}
}

// lineStart returns the offset of a line, counted from 0, in a file's source. Past the last line that is its length.
func (s *snapshot) lineStart(path string, n int) int {
	if s.lineStarts[path] == nil {
		starts := []int{0}
		for line := range bytes.Lines(s.set.Sources[path]) {
			starts = append(starts, starts[len(starts)-1]+len(line))
		}
		s.lineStarts[path] = starts
	}
	return s.lineStarts[path][min(max(n, 0), len(s.lineStarts[path])-1)]
}

func (s *snapshot) line(path string, n int) []byte {
	start := s.lineStart(path, n)
	return bytes.TrimSuffix(s.set.Sources[path][start:max(start, s.lineStart(path, n+1))], []byte("\n"))
}

// indent is 1 where the editor counts a byte order mark, which the loader does not.
func (s *snapshot) indent(path string, line int) int {
	if d := s.documents[path]; line == 0 && d != nil && bytes.HasPrefix(d.text, []byte("\ufeff")) {
		return 1
	}
	return 0
}

func (s *snapshot) rangeOf(at finding.Position) textRange {
	line := max(at.Line-1, 0)
	convert := func(n int) position { return position{line, s.locate(at.File, line, n).units} }
	return textRange{convert(at.Column), convert(max(at.Column, at.EndColumn))}
}

func (s *snapshot) locationOf(at finding.Position) location {
	return location{s.uri(at.File), s.rangeOf(at)}
}

// spanOf returns the bytes of a file's source that a position covers.
func (s *snapshot) spanOf(at finding.Position) (start, end int) {
	lineStart := s.lineStart(at.File, at.Line-1)
	return lineStart + s.locate(at.File, at.Line-1, at.Column).bytes, lineStart + s.locate(at.File, at.Line-1, at.EndColumn).bytes
}

// before returns the part of its line that lies before the editor's position.
func (s *snapshot) before(path string, p position) []byte {
	line, units := s.line(path, p.Line), s.indent(path, p.Line)
	for offset, r := range string(line) {
		if units >= p.Character {
			return line[:offset]
		}
		units += utf16.RuneLen(r)
	}
	return line
}

// column returns the loader's column for the editor's position.
func (s *snapshot) column(path string, p position) int { return utf8.RuneCount(s.before(path, p)) + 1 }
