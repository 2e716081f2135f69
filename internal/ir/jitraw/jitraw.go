package jitraw

import (
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw/hook"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// accessor is implemented in jit/accessor.go.
var accessor = hook.Accessor.(interface {
	New(*ir.Program) *jit.Tables
	Program(*jit.Tables) *ir.Program
	Node(*jit.Entity) *ir.Entity
	Status(*jit.Record) ir.StateID
	Get(*jit.Record, ir.FieldID) value.Value
	Set(*jit.Record, ir.FieldID, value.Value)
	Trigger(*jit.Reaction) *ir.Trigger
	Holds(*jit.Record, *ir.Expr, jit.World) (bool, error)
	HoldsIn(*jit.Action, *jit.Record, *jit.Params, *ir.Expr, jit.World) bool
	Value(*jit.Record, *ir.Expr) value.Value
	Setting(*jit.Record, *ir.Setting) (value.Value, error)
})

// New prepares a program for execution.
func New(program *ir.Program) *jit.Tables { return accessor.New(program) }

// Program returns the IR of the tables.
func Program(t *jit.Tables) *ir.Program { return accessor.Program(t) }

// Entity returns the handle of an entity.
func Entity(t *jit.Tables, id ir.EntityID) *jit.Entity { return t.Entities()[id] }

// Action returns the handle of an action.
func Action(t *jit.Tables, entity ir.EntityID, id ir.ActionID) *jit.Action {
	return Entity(t, entity).Actions()[id]
}

// Node returns the IR of an entity.
func Node(e *jit.Entity) *ir.Entity { return accessor.Node(e) }

// Status returns a record's status.
func Status(r *jit.Record) ir.StateID { return accessor.Status(r) }

// Get returns a field.
func Get(r *jit.Record, id ir.FieldID) value.Value { return accessor.Get(r, id) }

// Set writes a field without a step. The field's kind must hold v.
func Set(r *jit.Record, id ir.FieldID, v value.Value) { accessor.Set(r, id, v) }

// Trigger returns the trigger or spawn that caused a reaction.
func Trigger(r *jit.Reaction) *ir.Trigger { return accessor.Trigger(r) }

// Holds evaluates a condition of the record's entity that reads no parameter. The error is the World's.
func Holds(r *jit.Record, cond *ir.Expr, w jit.World) (bool, error) {
	return accessor.Holds(r, cond, w)
}

// HoldsIn evaluates a condition in the scope of the block of a that the record's status selects. It is false if there
// is no such block, or the World fails.
func HoldsIn(a *jit.Action, r *jit.Record, p *jit.Params, cond *ir.Expr, w jit.World) bool {
	return accessor.HoldsIn(a, r, p, cond, w)
}

// Value evaluates a value that reads no parameter and no other record, such as an argument of a timeout.
func Value(r *jit.Record, e *ir.Expr) value.Value { return accessor.Value(r, e) }

// Setting returns the value that a carry writes to a field of r. A negative number stops at 0 for a counter. The error
// is for a value that the field cannot hold.
func Setting(r *jit.Record, setting *ir.Setting) (value.Value, error) {
	return accessor.Setting(r, setting)
}
