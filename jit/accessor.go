package jit

import (
	"fmt"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw/hook"
	"github.com/temper/temper/value"
)

func init() { hook.Accessor = accessor{} }

// accessor implements package jitraw, which documents its methods.
type accessor struct{}

func (accessor) New(program *ir.Program) *Tables { return newTables(program) }

func (accessor) Program(t *Tables) *ir.Program { return t.program }

func (accessor) Node(e *Entity) *ir.Entity { return e.node }

func (accessor) Status(r *Record) ir.StateID { return r.status }

func (accessor) Get(r *Record, id ir.FieldID) value.Value { return r.share(id) }

func (accessor) Set(r *Record, id ir.FieldID, v value.Value) { r.fields[id] = slotOf(v) }

func (accessor) Trigger(r *Reaction) *ir.Trigger { return r.trigger }

func (accessor) Holds(r *Record, cond *ir.Expr, w World) (bool, error) {
	s := scope{record: r, self: r, world: w}
	holds := s.holds(cond)
	return holds && s.err == nil, s.err
}

func (accessor) HoldsIn(a *Action, r *Record, p *Params, cond *ir.Expr, w World) bool {
	s := scope{record: r, self: r, world: w, block: a.blockFor(r.status), params: p}
	return s.block != nil && s.holds(cond) && s.err == nil
}

func (accessor) Setting(r *Record, setting *ir.Setting) (value.Value, error) {
	if setting.From == nil {
		return setting.Value, nil
	}
	field, v := &r.entity.node.Fields[setting.Field], (*block)(nil).evaluateArgument(setting.From, r, nil)
	if field.Kind == ir.CounterField {
		v = clampCounter(v)
	}
	if !field.Kind.Holds(v) || !field.Reference.Holds(v) {
		return value.Value{}, fmt.Errorf("field %q of %s %q cannot hold %.80s", field.Name, r.entity.Name(), r.ID(), v)
	}
	return v, nil
}

func (accessor) Value(r *Record, e *ir.Expr) value.Value {
	return (*block)(nil).evaluateArgument(e, r, nil)
}
