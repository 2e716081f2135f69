package lsp

import (
	"cmp"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec"
)

// subject returns the name under the cursor, or nil.
func (q *query) subject() *spec.Occurrence {
	column := q.column(q.path, q.Position)
	names := q.file(q.path).Names
	for i := range names {
		if o := &names[i]; o.At.Line == q.Position.Line+1 && o.At.Column <= column && column <= o.At.EndColumn && q.isWritten(o) {
			return o
		}
	}
	return nil
}

// isWritten reports whether the source at the position equals the name. It does not for a name that a table implies.
func (s *snapshot) isWritten(o *spec.Occurrence) bool {
	start, end := s.spanOf(o.At)
	return start <= end && string(s.set.Sources[o.At.File][start:end]) == o.Name
}

// isSameSymbol also holds for a field and the parameters of its name, which are stored in it.
func isSameSymbol(a, b spec.Symbol) bool {
	holdsData := func(s spec.Symbol) bool { return s.Kind == spec.FieldSymbol || s.Kind == spec.ParamSymbol }
	return a == b || holdsData(a) && holdsData(b) && a.Entity == b.Entity && a.Name == b.Name
}

// findOccurrences returns where a symbol is written, in order, among the occurrences that keep accepts.
func (s *snapshot) findOccurrences(symbol spec.Symbol, keep func(*spec.Occurrence) bool) []finding.Position {
	var positions []finding.Position
	for _, file := range s.set.Files {
		for i := range file.Names {
			if o := &file.Names[i]; isSameSymbol(o.Symbol, symbol) && keep(o) && s.isWritten(o) {
				positions = append(positions, o.At)
			}
		}
	}
	slices.SortFunc(positions, func(a, b finding.Position) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	return slices.Compact(positions)
}

func (s *snapshot) locations(positions []finding.Position) []location {
	locations := make([]location, len(positions))
	for i, at := range positions {
		locations[i] = s.locationOf(at)
	}
	return locations
}

// definition takes an undeclared field to be defined by the parameters that are stored in it.
func (q *query) definition() (any, error) {
	subject := q.subject()
	if subject == nil {
		return nil, nil
	}
	positions := q.findOccurrences(subject.Symbol, func(o *spec.Occurrence) bool { return o.Declares && o.Symbol == subject.Symbol })
	if len(positions) == 0 {
		positions = q.findOccurrences(subject.Symbol, func(o *spec.Occurrence) bool { return o.Declares })
	}
	return q.locations(positions), nil
}

func (q *query) references() (any, error) {
	subject := q.subject()
	if subject == nil {
		return nil, nil
	}
	return q.locations(q.findOccurrences(subject.Symbol, func(o *spec.Occurrence) bool {
		return q.Context.IncludeDeclaration || !o.Declares || o.Symbol != subject.Symbol
	})), nil
}

// entity returns as much as could be read of a type, or nil.
func (s *snapshot) entity(name string) *spec.Entity {
	for _, file := range s.set.Files {
		if file.Entity != nil && file.Entity.Name.Text == name {
			return file.Entity
		}
	}
	return nil
}
