package jit

import (
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// effect is one instruction that writes a record.
type effect struct {
	op       ir.EffectOp
	literal  bool // the argument is the constant
	scalar   bool // the constant is for a counter or a bool, whose slot keeps its kind
	computed bool // it writes a counter, and its argument may be negative or pass int64
	field    ir.FieldID
	constant slot
	node     *ir.Effect
	position int // of a Spawn, among the block's spawns
}

func (b *block) lowerEffects() {
	for i := range b.node.Effects {
		node := &b.node.Effects[i]
		e := effect{op: node.Op, field: node.Field, node: node, position: len(b.reactions)}
		if node.Arg != nil && node.Arg.Op == ir.Literal {
			e.literal, e.constant = true, slotOf(node.Arg.Value)
			if node.Op == ir.Set {
				kind := b.action.entity.node.Fields[node.Field].Kind
				e.scalar = kind == ir.CounterField || kind == ir.BoolField
			}
		}
		if e.computed = b.isComputed(node); e.computed {
			b.overflowCheck.addComputed(&e)
			b.effects = append(b.effects, e)
			continue
		}
		switch node.Op {
		case ir.Emit, ir.Schedule, ir.ScheduleAt, ir.Call:
			continue
		case ir.Spawn:
			b.reactions = append(b.reactions, node.Child)
		case ir.Set, ir.Increase:
			b.overflowCheck.add(&e)
		case ir.Decrease, ir.Append, ir.Remove, ir.RemoveAt:
		}
		b.effects = append(b.effects, e)
	}
	if b.overflowCheck.mask == 0 {
		b.overflowCheck = overflowCheck{}
	}
}

func (b *block) isComputed(e *ir.Effect) bool {
	fields := b.action.entity.node.Fields
	if e.Op != ir.Set && e.Op != ir.Increase && e.Op != ir.Decrease || fields[e.Field].Kind != ir.CounterField {
		return false
	}
	isCounter := e.Arg.Op == ir.FieldRef && fields[e.Arg.Field].Kind == ir.CounterField
	return !isCounter && e.Arg.Op != ir.Literal && e.Arg.Op != ir.ParamRef
}

// writeComputed runs a computed effect, and reports false at an overflow. An argument that is no number, which only a
// stored event can bring, leaves the counter alone.
func (b *block) writeComputed(e *effect, r *Record, p *Params) bool {
	counter, result := &r.fields[e.field].n, b.evaluateArgument(e.node.Arg, r, p)
	if e.op == ir.Decrease {
		result = result.Mul(value.OfInt(-1))
	}
	if e.op != ir.Set {
		result = result.Add(value.OfInt(*counter))
	}
	if result = clampCounter(result); result.Kind() == value.Int {
		*counter = result.Int()
	}
	return result.Kind() != value.Fraction
}

// clampCounter returns 0 for a negative number, and any other value unchanged.
func clampCounter(v value.Value) value.Value {
	if order, _ := v.Compare(zeroValue); order < 0 {
		return zeroValue
	}
	return v
}

func (b *block) setStatus(r *Record) {
	if b.to != ir.None {
		r.status = b.to
	}
}

// apply sets the status, runs the effects and stores the parameters. It stops, and reports false, at an overflow.
func (b *block) apply(r *Record, p *Params, w World) bool {
	b.setStatus(r)
	for i := range b.effects {
		switch e := &b.effects[i]; {
		case e.computed:
			if !b.writeComputed(e, r, p) {
				return false
			}
		case e.op == ir.Increase:
			counter := &r.fields[e.field].n
			if *counter += e.amount(r, p); *counter < 0 {
				return false
			}
		case e.op == ir.Decrease:
			counter := &r.fields[e.field].n
			*counter = max(*counter-e.amount(r, p), 0)
		case e.op == ir.Set && e.scalar:
			r.fields[e.field].n = e.constant.n
		case e.op == ir.Set && e.literal:
			r.fields[e.field] = e.constant
		default:
			b.write(e, r, p, w)
		}
	}
	if p != nil {
		b.store(r, p)
	}
	return true
}

// amount returns what an effect adds or subtracts. It is 0 for a parameter that a stored event lacks.
func (e *effect) amount(r *Record, p *Params) int64 {
	switch {
	case e.literal:
		return e.constant.n
	case e.node.Arg.Op == ir.FieldRef:
		return max(r.fields[e.node.Arg.Field].n, 0)
	case p == nil:
		return 0
	}
	return max(p.values[e.node.Arg.Param].n, 0)
}

// write runs the less common effects. An argument of the wrong kind, which only a stored event
// can bring, leaves the record alone.
func (b *block) write(e *effect, r *Record, p *Params, w World) {
	arg := b.evaluateArgument(e.node.Arg, r, p)
	if e.op == ir.Spawn {
		if id := childID(e, arg, w); e.field != ir.None && id != "" {
			r.fields[e.field] = slotOf(value.OfString(id))
		}
		return
	}
	field := &r.fields[e.field]
	switch items, kind := field.v.Items(), arg.Kind(); {
	case e.op == ir.Set && r.entity.node.Fields[e.field].Kind.Holds(arg):
		*field = slotOf(arg)
	case e.op == ir.Append && kind == value.String:
		*field = listSlot(append(items, arg.Text()))
	case e.op == ir.Remove && kind == value.String && slices.Contains(items, arg.Text()):
		*field = listSlot(slices.DeleteFunc(r.exclusiveItems(e.field), func(item string) bool { return item == arg.Text() }))
	case e.op == ir.RemoveAt && kind == value.Int && uint64(arg.Int()) < uint64(len(items)):
		*field = listSlot(slices.Delete(r.exclusiveItems(e.field), int(arg.Int()), int(arg.Int())+1))
	}
}

// evaluateArgument returns the value of an effect's or a reaction's argument; a nil one is absent.
func (b *block) evaluateArgument(arg *ir.Expr, r *Record, p *Params) value.Value {
	switch {
	case arg == nil:
		return value.Value{}
	case arg.Op == ir.ParamRef:
		return b.param(p, arg.Param)
	case arg.Op == ir.FieldRef:
		return r.share(arg.Field)
	case arg.Op == ir.Literal:
		return arg.Value
	}
	s := scope{record: r, self: r, block: b, params: p}
	return s.value(arg)
}

func (b *block) store(r *Record, p *Params) {
	for i := range b.params {
		rule := &b.params[i]
		switch g := &p.values[rule.ID]; {
		case rule.Store == ir.None || g.kinds == 0:
		case g.isNumber(rule) && r.fields[rule.Store].v.Kind() == value.Int:
			r.fields[rule.Store].n = g.n
		case g.isNumber(rule):
			r.fields[rule.Store] = slot{g.n, zeroValue}
		default:
			r.fields[rule.Store] = g.slot
		}
	}
}

// spawnNamer is a World that has a say in the id of every spawn, given or fresh.
type spawnNamer interface {
	spawnID(e *effect, given string) string
}

func childID(e *effect, arg value.Value, w World) string {
	given := stringOf(arg)
	if namer, ok := w.(spawnNamer); ok {
		return namer.spawnID(e, given)
	}
	if given != "" {
		return given
	}
	return generateID(w, e.node.Child.Type, []int{e.position})
}

// stringOf returns the text of a string, and "" for any other value.
func stringOf(v value.Value) string {
	if v.Kind() != value.String {
		return ""
	}
	return v.Text()
}
