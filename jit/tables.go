package jit

import (
	"fmt"
	"sync"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// Tables is a compiled set of specs.
type Tables struct {
	program  *ir.Program
	entities []*Entity
	byName   map[string]*Entity
	digest   func() string
}

func newTables(program *ir.Program) *Tables {
	t := &Tables{program: program, byName: make(map[string]*Entity, len(program.Entities))}
	t.digest = sync.OnceValue(program.Digest)
	for _, node := range program.Entities {
		entity := &Entity{tables: t, node: node}
		entity.index()
		t.entities = append(t.entities, entity)
		t.byName[node.Name] = entity
	}
	for _, entity := range t.entities {
		entity.lowerActions()
	}
	return t
}

// Digest returns the SHA-256 of the tables' meaning, in hex. The verifier's report carries the same one. Dialect,
// comments, layout and file names do not change it.
func (t *Tables) Digest() string { return t.digest() }

// Entities returns every entity, sorted by name. The caller must not change the slice.
func (t *Tables) Entities() []*Entity { return t.entities }

// Entity looks up an entity type.
func (t *Tables) Entity(name string) (*Entity, error) {
	if entity := t.byName[name]; entity != nil {
		return entity, nil
	}
	return nil, fmt.Errorf("unknown entity type %q", name)
}

// Entity is the handle of one type of record.
type Entity struct {
	tables       *Tables
	node         *ir.Entity
	actions      []*Action
	aggregates   []*Aggregate
	actionsBy    map[string]*Action
	fieldsBy     map[string]ir.FieldID
	statesBy     map[string]ir.StateID
	initialSlots []slot // the fields of a new record
}

func (e *Entity) index() {
	e.statesBy = make(map[string]ir.StateID, len(e.node.States))
	for i := range e.node.States {
		e.statesBy[e.node.States[i].Name] = ir.StateID(i)
	}
	e.fieldsBy = map[string]ir.FieldID{"Id": ir.IDField, "id": ir.IDField}
	for i := range e.node.Fields {
		field := &e.node.Fields[i]
		e.fieldsBy[field.Name] = ir.FieldID(i)
		e.initialSlots = append(e.initialSlots, slotOf(field.Initial))
	}
	for i := range e.node.Aggregates {
		node := &e.node.Aggregates[i]
		e.aggregates = append(e.aggregates, &Aggregate{entity: e, node: node, index: i, signature: e.node.AggregateSignature(node)})
	}
}

// lowerActions needs the index of every entity.
func (e *Entity) lowerActions() {
	e.actionsBy = make(map[string]*Action, len(e.node.Actions))
	for i := range e.node.Actions {
		action := newAction(e, &e.node.Actions[i])
		e.actions = append(e.actions, action)
		e.actionsBy[action.Name()] = action
	}
}

// Name returns the name of the type.
func (e *Entity) Name() string { return e.node.Name }

// Actions returns every action in written order, output actions too. The caller must not change the slice.
func (e *Entity) Actions() []*Action { return e.actions }

// Action looks up an action. Its error is a [*Refusal], as for a request of that name.
func (e *Entity) Action(name string) (*Action, error) {
	if action := e.actionsBy[name]; action != nil {
		return action, nil
	}
	return nil, newRefusal(UnknownAction, e, name, "")
}

// Field is the handle of one field of an entity.
type Field struct {
	entity *Entity
	id     ir.FieldID
}

// Field looks up a variable, or an undeclared field that the spec reads or writes.
func (e *Entity) Field(name string) (Field, error) {
	if id, ok := e.fieldsBy[name]; ok {
		return Field{e, id}, nil
	}
	return Field{}, fmt.Errorf("%s has no field %q", e.Name(), name)
}

// Of returns the field's value in a record. It panics if the record is of another entity.
func (f Field) Of(r *Record) value.Value {
	if r.entity != f.entity {
		panic(errForeignHandle)
	}
	return r.share(f.id)
}

func (e *Entity) stateName(id ir.StateID) string { return e.node.States[id].Name }
