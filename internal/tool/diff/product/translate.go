package product

import (
	"fmt"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
)

// Translator copies the IR of one version of a type with the ids of the union. It leaves out names and positions that
// have no bearing on behaviour, and hash-conses expressions, so that IR with the same meaning is likely to be equal.
type Translator struct {
	product *Product
	source  *ir.Entity
	// mapping is nil for the old version, whose ids do not change.
	mapping *Mapping
	states  []ir.StateID
	fields  []ir.FieldID
	links   []ir.LinkID
	params  []ir.ParamID
	exprs   map[string]*ir.Expr
}

// NewTranslators returns one for each version. They share their expressions.
func (p *Product) NewTranslators(m *Mapping) (forOld, forNew *Translator) {
	exprs := map[string]*ir.Expr{}
	return &Translator{product: p, source: m.Old, exprs: exprs},
		&Translator{product: p, source: m.New, mapping: m, states: m.states, fields: m.fields, links: m.links, exprs: exprs}
}

// State translates a state.
func (t *Translator) State(state ir.StateID) ir.StateID { return translate(t.states, state) }

// States translates a set of states, and sorts it.
func (t *Translator) States(states []ir.StateID) []ir.StateID {
	var list []ir.StateID
	for _, state := range states {
		list = append(list, t.State(state))
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// Expr translates an expression, which may be nil.
func (t *Translator) Expr(x *ir.Expr) *ir.Expr {
	if x == nil {
		return nil
	}
	y := &ir.Expr{Op: x.Op, Value: x.Value}
	if t.source.ParamRead(x) != ir.None {
		y.Param = translate(t.params, x.Param)
	}
	switch {
	case x.Op == ir.FieldRef:
		y.Field = translate(t.fields, x.Field)
	case x.Op.IsRelated():
		if y.Link = translate(t.links, x.Link); x.Op == ir.RelatedField {
			y.Field = t.translateRelatedField(x)
		}
	case x.Op == ir.AggregateRef:
		y.Entity, y.Aggregate = t.translateAggregate(x)
	}
	key := fmt.Appendf(nil, "%d %d %d %d %d %d %d %q", y.Op, y.Field, y.Param, y.Link, y.Entity, y.Aggregate, y.Value.Kind(), y.Value)
	for _, arg := range x.Args {
		y.Args = append(y.Args, t.Expr(arg))
		key = fmt.Appendf(key, " %p", y.Args[len(y.Args)-1])
	}
	if t.exprs[string(key)] == nil {
		t.exprs[string(key)] = y
	}
	return t.exprs[string(key)]
}

func (t *Translator) translateRelatedField(x *ir.Expr) ir.FieldID {
	if t.mapping == nil {
		return x.Field
	}
	if target := t.product.FindMapping(t.source.Links[x.Link].Type); target != nil {
		return translate(target.fields, x.Field)
	}
	return ir.None
}

func (t *Translator) translateAggregate(x *ir.Expr) (ir.EntityID, ir.AggregateID) {
	if t.mapping == nil || x.Entity == ir.None {
		return x.Entity, x.Aggregate
	}
	if target := t.product.FindMapping(t.product.New.Entities[x.Entity].Name); target != nil {
		return target.ID, translate(target.aggregates, x.Aggregate)
	}
	return ir.None, ir.None
}

// translateAction returns an action that no one may send, with parameters that include its own. Its reactions go to the
// old version's actions, and each of its tasks becomes an event that is named by [ListTasks].
func (t *Translator) translateAction(source *ir.Action, params []string) ir.Action {
	t.params = nil
	for _, name := range source.Params {
		t.params = append(t.params, ir.ParamID(slices.Index(params, name)))
	}
	action := ir.Action{Params: params, Senders: &ir.Senders{}}
	for i := range source.Blocks {
		action.Blocks = append(action.Blocks, t.translateBlock(&source.Blocks[i]))
	}
	for i := range source.Triggers {
		action.Triggers = append(action.Triggers, *t.translateTrigger(&source.Triggers[i]))
	}
	return action
}

func (t *Translator) translateBlock(source *ir.Block) ir.Block {
	block := ir.Block{From: t.States(source.From), To: t.State(source.To)}
	for _, param := range source.Params {
		param.ID, param.Store = translate(t.params, param.ID), translate(t.fields, param.Store)
		block.Params = append(block.Params, param)
	}
	slices.SortFunc(block.Params, func(p, q ir.Param) int { return int(p.ID - q.ID) })
	for _, clause := range source.Guard {
		block.Guard = append(block.Guard, ir.Clause{Cond: t.Expr(clause.Cond)})
	}
	for _, e := range source.Effects {
		if e.Op.WritesField() {
			block.Effects = append(block.Effects, ir.Effect{Op: e.Op, Field: translate(t.fields, e.Field), Arg: t.Expr(e.Arg), Child: t.translateTrigger(e.Child)})
		}
	}
	for _, task := range ListTasks(source, t.nameField) {
		block.Effects = append(block.Effects, ir.Effect{Op: ir.Emit, Field: ir.None, Name: task})
	}
	return block
}

// nameField returns the name in the union of a field.
func (t *Translator) nameField(f ir.FieldID) string {
	if t.mapping == nil {
		return t.source.Fields[f].Name
	}
	return t.mapping.Union.Fields[translate(t.fields, f)].Name
}

func (t *Translator) translateTrigger(source *ir.Trigger) *ir.Trigger {
	if source == nil {
		return nil
	}
	trigger := *source
	trigger.Name, trigger.At, trigger.Args = "", finding.Position{}, nil
	trigger.Guard, trigger.As, trigger.Link = t.Expr(source.Guard), translate(t.fields, source.As), translate(t.links, source.Link)
	for _, arg := range source.Args {
		trigger.Args = append(trigger.Args, ir.Arg{Name: arg.Name, From: t.Expr(arg.From)})
	}
	resolveTarget(t.product.Old, &trigger, trigger.ActionName)
	if trigger.Async { // a delivery has no bearing on its source's transaction, and would need a queue
		unloadTarget(&trigger)
	}
	return &trigger
}

// resolveTarget makes a trigger send an action of the program, or else go to a type that is not loaded.
func resolveTarget(program *ir.Program, trigger *ir.Trigger, action string) {
	unloadTarget(trigger)
	target := program.FindEntity(trigger.Type)
	if target == ir.None {
		return
	}
	if trigger.Action = FindAction(program.Entities[target], action); trigger.Action == ir.None && trigger.ActionName != "" {
		return
	}
	trigger.Target = target
	for i := 0; trigger.Action != ir.None && i < len(trigger.Args); i++ {
		trigger.Args[i].Param = ir.ParamID(slices.Index(program.Entities[target].Actions[trigger.Action].Params, trigger.Args[i].Name))
	}
}

func unloadTarget(trigger *ir.Trigger) {
	trigger.Target, trigger.Action = ir.None, ir.None
	for i := range trigger.Args {
		trigger.Args[i].Param = ir.None
	}
}

// ListTasks describes what a block schedules or calls, sorted, and then what it emits, in written order.
func ListTasks(block *ir.Block, nameField func(ir.FieldID) string) []string {
	var tasks, events []string
	for _, effect := range block.Effects {
		switch effect.Op {
		case ir.Schedule:
			tasks = append(tasks, fmt.Sprintf("schedules %s after %s seconds", effect.Name, effect.Arg.Value))
		case ir.ScheduleAt:
			tasks = append(tasks, fmt.Sprintf("schedules %s at %s", effect.Name, nameField(effect.Field)))
		case ir.Call:
			tasks = append(tasks, "calls "+effect.Name)
		case ir.Emit:
			events = append(events, "emits "+effect.Name)
		case ir.Set, ir.Increase, ir.Decrease, ir.Append, ir.Remove, ir.RemoveAt, ir.Spawn:
		}
	}
	slices.Sort(tasks)
	return append(tasks, events...)
}

// copyHostParams gives an action of e the `ref` and `source` parameters of the action of source that it is a copy of.
func copyHostParams(e *ir.Entity, id ir.ActionID, source *ir.Entity, sourceID ir.ActionID) {
	for _, param := range source.HostParams {
		if param.Action == sourceID {
			param.Action, param.Param = id, ir.ParamID(slices.Index(e.Actions[id].Params, source.Actions[sourceID].Params[param.Param]))
			e.HostParams = append(e.HostParams, param)
		}
	}
}
