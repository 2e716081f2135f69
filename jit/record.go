package jit

import (
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// Record is one entity's status and fields. Many goroutines may read it, but a step needs it alone.
type Record struct {
	entity *Entity
	status ir.StateID
	fields []slot
	// extra holds the fields that the spec never mentions. No step writes it, so clones share it.
	extra  map[string]value.Value
	shared atomic.Bool // see share
}

// New returns a record in its initial state. Inputs, which may be nil, gives values to fields that no action writes.
func (e *Entity) New(id string, inputs map[string]value.Value) (*Record, error) {
	if id == "" {
		return nil, fmt.Errorf("a new %s needs an id", e.Name())
	}
	r := e.newRecord(id)
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		field, known := e.fieldsBy[name]
		if e.node.Strict || known && !e.node.Fields[field].Input || name == "status" || name == "Status" {
			return nil, fmt.Errorf("a new %s cannot be given %q: it is not an input", e.Name(), name)
		}
		if v := inputs[name]; known && v.Kind() != value.Absent && !e.node.Fields[field].Reference.Holds(v) {
			return nil, fmt.Errorf("the reference %q of a new %s must be %s, not %.80s", name, e.Name(), describeReferenceKind(&e.node.Fields[field]), v)
		}
		if err := r.restore(name, inputs[name]); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (e *Entity) newRecord(id string) *Record {
	r := &Record{entity: e, status: e.node.Initial, fields: slices.Clone(e.initialSlots)}
	r.fields[ir.IDField] = slotOf(value.OfString(id))
	return r
}

// restore sets a field of a record that is still being built.
func (r *Record) restore(name string, v value.Value) error {
	if v.Kind() == value.Absent {
		return nil
	}
	id, known := r.entity.fieldsBy[name]
	if !known {
		if r.extra == nil {
			r.extra = map[string]value.Value{}
		}
		r.extra[name] = v
		return nil
	}
	field := &r.entity.node.Fields[id]
	if !field.Kind.Holds(v) && !v.Equal(field.Initial) {
		return fmt.Errorf("field %q of %s cannot hold %.80s", name, r.entity.Name(), v)
	}
	r.fields[id] = slotOf(v)
	return nil
}

// Entity returns the record's type.
func (r *Record) Entity() *Entity { return r.entity }

// ID returns the record's id.
func (r *Record) ID() string { return r.fields[ir.IDField].v.Text() }

// Status returns the name of the record's state.
func (r *Record) Status() string { return r.entity.stateName(r.status) }

// Get returns a field by name, or null if there is none. [Field.Of] does the same with no look-up.
func (r *Record) Get(name string) value.Value {
	if id, ok := r.entity.fieldsBy[name]; ok {
		return r.share(id)
	}
	if v, ok := r.extra[name]; ok {
		return v
	}
	return value.OfNull()
}

// Fields returns a copy of the fields, without the id and without undeclared ones that are null.
func (r *Record) Fields() map[string]value.Value {
	fields := make(map[string]value.Value, len(r.fields)+len(r.extra))
	for name, v := range r.extra {
		if v.Kind() != value.Null {
			fields[name] = v
		}
	}
	for id := ir.IDField + 1; int(id) < len(r.fields); id++ {
		if field := &r.entity.node.Fields[id]; field.Declared || r.fields[id].v.Kind() != value.Null {
			fields[field.Name] = r.share(id)
		}
	}
	return fields
}

// Clone returns a record that can be stepped without changing r.
func (r *Record) Clone() *Record {
	clone := &Record{entity: r.entity, status: r.status, fields: slices.Clone(r.fields), extra: r.extra}
	for i := range clone.fields {
		if clone.fields[i].v.Kind() == value.List {
			clone.fields[i] = slotOf(r.share(ir.FieldID(i)))
		}
	}
	return clone
}

// Equal reports whether two records have the same type name, id, status and fields.
func (r *Record) Equal(other *Record) bool {
	return r.is(other.entity.Name(), other.ID()) && r.Status() == other.Status() &&
		maps.EqualFunc(r.Fields(), other.Fields(), value.Value.Equal)
}

func (r *Record) is(entity, id string) bool { return r.ID() == id && r.entity.Name() == entity }

// Restore returns a record as a store kept it: see [Record.Fields]. A field that is not given starts at its initial
// value, and one that the spec does not mention is kept.
func (e *Entity) Restore(id, status string, fields map[string]value.Value) (*Record, error) {
	r, err := e.New(id, nil)
	if err != nil {
		return nil, err
	}
	if r.status, err = e.state(status); err != nil {
		return nil, err
	}
	for name, v := range fields {
		if field, known := e.fieldsBy[name]; known && field == ir.IDField {
			return nil, fmt.Errorf("the id of a %s cannot be given as the field %q", e.Name(), name)
		}
		if err := r.restore(name, v); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (e *Entity) state(name string) (ir.StateID, error) {
	if id, ok := e.statesBy[name]; ok {
		return id, nil
	}
	return ir.None, fmt.Errorf("%s has no status %q", e.Name(), name)
}
