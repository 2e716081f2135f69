package ir

import (
	"maps"
	"slices"

	"github.com/temper/temper/value"
)

// Rename moves the stored values of one field name to another. From may be an input that no spec mentions.
type Rename struct{ From, To string }

// ListRenames returns the renames of a swap from old to next: those of `renamed_from`, and those that undo an earlier
// one in a rollback. No two have the same From or the same To.
func ListRenames(old, next *Entity) []Rename {
	var renames []Rename
	for _, field := range next.Fields {
		if field.RenamedFrom == "" {
			continue
		}
		// A spec may keep renamed_from after the swap that applied it.
		if namesake := old.FindField(field.Name); namesake == None || old.Fields[namesake].RenamedFrom != field.RenamedFrom {
			renames = append(renames, Rename{field.RenamedFrom, field.Name})
		}
	}
	for _, field := range old.Fields {
		if !undoesRename(old, next, &field) || slices.ContainsFunc(renames, func(r Rename) bool { return r.From == field.Name }) {
			continue
		}
		undo := Rename{field.Name, field.RenamedFrom}
		if i := slices.IndexFunc(renames, func(r Rename) bool { return r.To == undo.To }); i < 0 {
			renames = append(renames, undo)
		} else if source := renames[i].From; !old.declares(source) && (old.FindField(source) == None || next.FindField(source) != None) {
			renames[i] = undo // next takes no field away under that renamed_from, so it is left from an earlier swap
		}
	}
	return renames
}

// undoesRename reports whether next has a variable of old under the name in its renamed_from. An undeclared field of
// either name, in which a parameter is stored, counts for less than a variable.
func undoesRename(old, next *Entity, variable *Field) bool {
	name, previous := variable.Name, variable.RenamedFrom
	if previous == "" || next.declares(name) {
		return false
	}
	return next.declares(previous) || next.FindField(previous) != None && next.FindField(name) == None && old.FindField(previous) == None
}

// RenameFields returns a copy of fields with the renames applied at once. A renamed value replaces that of its new name.
func RenameFields(fields value.Object, renames []Rename) value.Object {
	renamed := maps.Clone(fields)
	for _, rename := range renames {
		delete(renamed, rename.From)
	}
	for _, rename := range renames {
		if v, found := fields[rename.From]; found {
			renamed[rename.To] = v
		}
	}
	return renamed
}

// MatchFields returns, for each field of the old version of a type, the field of the next version that gets its stored
// values in a swap, or None.
func MatchFields(old, next *Entity) []FieldID {
	ids := make(map[string]FieldID, len(next.Fields))
	for id, field := range next.Fields {
		ids[field.Name] = FieldID(id)
	}
	renames := slices.DeleteFunc(ListRenames(old, next), func(r Rename) bool { return old.FindField(r.From) == None })
	for _, rename := range renames {
		delete(ids, rename.To)
	}
	for _, rename := range renames {
		ids[rename.From] = next.FindField(rename.To)
	}
	matches := make([]FieldID, len(old.Fields))
	for id, field := range old.Fields {
		var found bool
		if matches[id], found = ids[field.Name]; !found {
			matches[id] = None
		}
	}
	return matches
}
