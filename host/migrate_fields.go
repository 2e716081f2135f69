package host

import (
	"fmt"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// fieldChanges is what a swap does to the stored fields of one type.
type fieldChanges struct {
	entity    string
	renames   []ir.Rename
	removed   []string // variables that the new tables do not mention
	initial   Values   // of the old variables
	discarded []string // see [SwapOptions]
}

// compareTables returns the changes of each type that both rules have.
func compareTables(old, next *rules, discarded []string) map[string]*fieldChanges {
	changes := map[string]*fieldChanges{}
	for _, e := range old.entities {
		if other := next.lookupEntity(e.Name); other != nil {
			changes[e.Name] = compareFields(e.Entity, other.Entity, discarded)
		}
	}
	return changes
}

func compareFields(old, next *ir.Entity, discarded []string) *fieldChanges {
	changes := &fieldChanges{entity: old.Name, renames: ir.ListRenames(old, next), initial: Values{}, discarded: discarded}
	for id, match := range ir.MatchFields(old, next) {
		field := &old.Fields[id]
		changes.initial[field.Name] = field.Initial
		if match == ir.None && field.Declared && next.FindField(field.Name) == ir.None {
			changes.removed = append(changes.removed, field.Name)
		}
	}
	return changes
}

// apply returns a record with its fields renamed and removed, and an error if that discards a value without permission.
// A variable at its initial value has none to lose.
func (c *fieldChanges) apply(stored Record) (migrated Record, err error) {
	migrated = stored
	migrated.Fields = ir.RenameFields(stored.Fields, c.renames)
	checkDiscard := func(name string) {
		v, qualified := stored.Fields[name], c.entity+"."+name
		if v.Kind() != value.Absent && !v.Equal(c.initial[name]) && !slices.Contains(c.discarded, qualified) {
			err = fmt.Errorf("the value of %s would be discarded; move it with renamed_from, or list %q in Discard", name, qualified)
		}
	}
	for _, rename := range c.renames {
		if _, overwrites := stored.Fields[rename.From]; overwrites {
			checkDiscard(rename.To)
		}
	}
	for _, name := range c.removed {
		checkDiscard(name)
		delete(migrated.Fields, name)
	}
	return migrated, err
}

// withPreviousNames returns a copy of e whose variables have the names in their renamed_from.
func withPreviousNames(e *ir.Entity) *ir.Entity {
	previous := *e
	previous.Fields = slices.Clone(e.Fields)
	for i, field := range e.Fields {
		if field.RenamedFrom != "" {
			previous.Fields[i].Name = field.RenamedFrom
		}
	}
	return &previous
}

// listSignatures returns a signature under the current and the previous names of e's variables. Two definitions are
// the same if their lists intersect.
func listSignatures(e *ir.Entity, sign func(*ir.Entity) string) []string {
	return []string{sign(e), sign(withPreviousNames(e))}
}

func intersects(a, b []string) bool {
	return slices.ContainsFunc(a, func(element string) bool { return slices.Contains(b, element) })
}
