package lsp

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/spec/expr"
)

// rename refuses unless the specs mean the same afterwards.
func (q *query) rename() (any, error) {
	subject := q.subject()
	if subject == nil {
		return nil, errors.New("there is no state, variable, parameter, action or entity here")
	}
	if err := q.checkRename(subject.Symbol); err != nil {
		return nil, err
	}
	positions := q.findOccurrences(subject.Symbol, func(*spec.Occurrence) bool { return true })
	renamed, err := q.load(q.replaced(positions, q.NewName))
	if err != nil {
		return nil, err
	}
	if f := firstError(renamed.set); f != nil {
		return nil, fmt.Errorf("the specs would not load: %s", f.Message)
	}
	if !slices.Equal(structureOf(q.set), structureOf(renamed.set)) {
		return nil, fmt.Errorf("the specs would mean something else: %#q or %#q is also implied where it is not written, as in what a spawn passes",
			subject.Name, q.NewName)
	}
	edit := workspaceEdit{map[string][]textEdit{}}
	for _, at := range positions {
		edit.Changes[q.uri(at.File)] = append(edit.Changes[q.uri(at.File)], textEdit{q.rangeOf(at), q.NewName})
	}
	return edit, nil
}

func (q *query) checkRename(old spec.Symbol) error {
	if n, err := expr.ParseArgument(q.NewName, nil); err != nil || n.Op != expr.Name || n.Name != q.NewName {
		return fmt.Errorf("%#q is not a name: use letters, digits and _, and no word of the expression language", q.NewName)
	}
	if f := firstError(q.set); f != nil {
		return fmt.Errorf("%s:%d has an error, which may hide uses of the name; fix it first", f.File, f.Line)
	}
	if q.set.Entity(old.Entity) == nil {
		return fmt.Errorf("the type %s is not loaded", old.Entity)
	}
	taken := old
	if taken.Name = q.NewName; old.Kind == spec.EntitySymbol {
		taken.Entity = q.NewName
	}
	if positions := q.findOccurrences(taken, func(*spec.Occurrence) bool { return true }); taken != old && len(positions) > 0 {
		return fmt.Errorf("%#q is already used at %s:%d", q.NewName, positions[0].File, positions[0].Line)
	}
	return nil
}

func firstError(set *spec.Set) *finding.Finding {
	for i := range set.Findings {
		if set.Findings[i].Severity == finding.Error {
			return &set.Findings[i]
		}
	}
	return nil
}

// replaced returns the documents with other text at some positions, which must be in order.
func (s *snapshot) replaced(positions []finding.Position, text string) map[string]*document {
	heads, copied := map[string][]byte{}, map[string]int{}
	for _, at := range positions {
		start, end := s.spanOf(at)
		heads[at.File] = append(append(heads[at.File], s.set.Sources[at.File][copied[at.File]:start]...), text...)
		copied[at.File] = end
	}
	documents := maps.Clone(s.documents)
	for path, head := range heads {
		documents[path] = &document{text: append(head, s.set.Sources[path][copied[path]:]...)}
	}
	return documents
}

// structureOf is what each file compiles to, less the names. It differs if a rename merges or splits symbols.
func structureOf(set *spec.Set) []string {
	var lines []string
	for _, e := range ir.Compile(set).Entities {
		line := fmt.Append(nil, e.At.File, len(e.Links), len(e.Aggregates))
		for _, field := range e.Fields {
			line = fmt.Append(line, " ", field.Input)
		}
		for _, action := range e.Actions {
			for _, b := range action.Blocks {
				line = fmt.Append(line, " ", len(b.Params), len(b.Effects))
			}
		}
		lines = append(lines, string(line))
	}
	slices.Sort(lines)
	return lines
}
