package spec

import (
	"slices"
	"strings"

	"github.com/temper/temper/finding"
)

// Set is all that was read from some directories.
type Set struct {
	Entities        []*Entity // those that loaded, sorted by name
	CrossInvariants []CrossInvariant
	Relations       []Relation
	Dirs            []Dir             // each directory that was read
	Files           []*File           // each file that was read, with or without errors, in the order of reading
	Findings        []finding.Finding // in the order of Files, and by position within a file
	// Sources holds the text of each file under the name that positions give it, without a byte order mark and with
	// plain line feeds.
	Sources    map[string][]byte
	NotChecked []string // what was seen and is no part of a proof
}

// Entity returns the loaded entity of a name, or nil.
func (s *Set) Entity(name string) *Entity {
	i, found := slices.BinarySearchFunc(s.Entities, name, func(e *Entity, name string) int {
		return strings.Compare(e.Name.Text, name)
	})
	if !found {
		return nil
	}
	return s.Entities[i]
}

// File is one file that was read.
type File struct {
	Path   string
	Loaded bool // it has no error
	// Entity is as much of the file as could be read. It is nil for cross-invariants.toml and for invalid TOML.
	Entity *Entity
	Names  []Occurrence
}

// Name is a name as it was written. Its Text is empty if its key was left out.
type Name struct {
	Text string
	At   finding.Position // without the quotes
}

// Named is the start of each table that has a `name`.
type Named struct {
	Name Name
	At   finding.Position // of the key `name`
}

// SymbolKind is the category of a Symbol.
type SymbolKind uint8

// The kinds of symbol.
const (
	EntitySymbol SymbolKind = iota
	StateSymbol
	FieldSymbol // a variable or an undeclared field
	ActionSymbol
	ParamSymbol
)

// String returns the word that messages use for the kind.
func (k SymbolKind) String() string {
	return [...]string{"entity type", "state", "variable", "action", "parameter"}[k]
}

// Symbol is what a name refers to. Two occurrences refer to the same declaration if their symbols are equal.
type Symbol struct {
	Kind   SymbolKind
	Entity string // the type that it belongs to, or is
	Action string // of a parameter
	Name   string
}

// Occurrence is one position where a name is written, inside a condition or not.
type Occurrence struct {
	Symbol
	At       finding.Position // without the quotes
	Declares bool
}
