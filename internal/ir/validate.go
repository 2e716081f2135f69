package ir

import (
	"errors"
	"fmt"
	"slices"

	"github.com/temper/temper/value"
)

// Validate checks a program that did not come from Compile: every id, every operand, and whatever is written twice.
// One that passes can be digested and run with no panic.
func (p *Program) Validate() error {
	if len(p.Entities) == 0 || slices.Contains(p.Entities, nil) {
		return errors.New("an entity is missing")
	}
	v := validator{program: p, byName: map[string]EntityID{}}
	for i, e := range p.Entities {
		if i > 0 && p.Entities[i-1].Name >= e.Name {
			return fmt.Errorf("the entity %q is repeated or out of order", e.Name)
		}
		v.byName[e.Name] = EntityID(i)
	}
	// Later passes follow the ids that earlier ones have checked.
	for _, pass := range []func(){v.declarations, v.aggregates, v.actions, v.properties, v.hosting} {
		for _, v.entity = range p.Entities {
			v.location, v.action = "", nil
			if pass(); v.err != nil {
				return v.err
			}
		}
	}
	return nil
}

type validator struct {
	program  *Program
	byName   map[string]EntityID
	entity   *Entity
	action   *Action // whose parameters may be read here, or nil
	location string
	err      error
}

// require records the first error, and returns ok.
func (v *validator) require(ok bool, what string) bool {
	if !ok && v.err == nil {
		v.err = fmt.Errorf("bad %s in %q", what, v.entity.Name+v.location)
	}
	return ok
}

func inRange[ID ~int32, T any](id ID, items []T) bool { return id >= 0 && int(id) < len(items) }

func distinct[T any](items []T, name func(*T) string) bool {
	names := formatEach(items, name)
	slices.Sort(names)
	return len(slices.Compact(names)) == len(items)
}

func (v *validator) states(ids ...StateID) {
	for _, id := range ids {
		v.require(inRange(id, v.entity.States), "state")
	}
}

// field checks that id is a field, and of one of the kinds if any are given.
func (v *validator) field(id FieldID, kinds ...FieldKind) {
	v.require(inRange(id, v.entity.Fields) && (kinds == nil || slices.Contains(kinds, v.entity.Fields[id].Kind)), "field")
}

func (v *validator) writableField(id FieldID, kinds ...FieldKind) {
	v.require(id != IDField, "write to the id")
	v.field(id, kinds...)
}

func (v *validator) target(name string, id EntityID) bool {
	want, loaded := v.byName[name]
	return v.require(loaded && id == want || !loaded && id == None, "target type")
}

func (v *validator) declarations() {
	e := v.entity
	v.states(e.Initial)
	v.field(IDField, AnyField)
	v.require(distinct(e.States, func(s *State) string { return s.Name }), "name of a state")
	v.require(distinct(e.Fields, func(f *Field) string { return f.Name }), "name of a field")
	v.require(distinct(e.Actions, func(a *Action) string { return a.Name }), "name of an action")
	for i := range e.Fields {
		f := &e.Fields[i]
		v.require(f.Kind.Holds(f.Initial) || f.Kind == IntField && f.Initial.Kind() == value.Null, "initial value")
		v.require(f.Declared || f.Kind == AnyField && f.Initial.Kind() == value.Null, "undeclared field")
		v.require(!f.Input || i != int(IDField) && (f.Kind == AnyField || f.Kind == IntField), "input")
	}
	for _, link := range e.Links {
		v.target(link.Type, link.Target)
		if link.Field != None {
			v.field(link.Field)
		}
		v.require(link.Param == "" || link.Field == None && link.Static == "", "link")
	}
}

func (v *validator) aggregates() {
	for _, aggregate := range v.entity.Aggregates {
		if aggregate.Key != None {
			v.field(aggregate.Key, AnyField)
		}
		if aggregate.Filter != nil {
			v.require(!ReadsRelated(aggregate.Filter) && v.expr(aggregate.Filter, true), "filter of an aggregate")
		}
		if aggregate.Term != nil && v.argument(aggregate.Term) {
			v.require(v.isInteger(aggregate.Term), "term of an aggregate")
		}
	}
}

// isInteger reports whether a valid value is an integer on every record.
func (v *validator) isInteger(e *Expr) bool {
	kindOf := func(x *Expr, kind FieldKind) bool {
		return x.Op == FieldRef && v.entity.Fields[x.Field].Kind == kind && kind.Holds(v.entity.Fields[x.Field].Initial)
	}
	return e.Op == Literal && e.Value.Kind() == value.Int || kindOf(e, CounterField) || kindOf(e, IntField) ||
		e.Op == Len && kindOf(e.Args[0], ListField) || e.Op.IsArithmetic() && v.isInteger(e.Args[0]) && v.isInteger(e.Args[1])
}

func (v *validator) properties() {
	for i := range v.entity.Invariants {
		invariant := &v.entity.Invariants[i]
		v.location = "." + invariant.Name
		v.states(invariant.When...)
		switch invariant.Kind {
		case Assertion:
			v.condition(invariant.Assert)
		case Ordering:
			v.states(invariant.First, invariant.Later)
		case NoFurtherTransitions:
		}
		v.require(invariant.Kind == Assertion || invariant.Assert == nil, "assertion")
	}
	for i := range v.entity.EntryRules {
		rule := &v.entity.EntryRules[i]
		v.location = "." + rule.Name
		v.states(rule.Place)
		v.states(rule.From...)
		v.condition(rule.Assert)
	}
	for i := range v.entity.Liveness {
		rule := &v.entity.Liveness[i]
		v.location = "." + rule.Name
		v.states(slices.Concat(rule.From, rule.Targets)...)
		if rule.Goal != nil { // tables of format 1 have none
			v.condition(rule.Goal)
		}
		v.actionIDs(rule.ReliesOn...)
		if rule.Fairness != nil {
			v.actionIDs(slices.Concat(rule.Fairness.Weak, rule.Fairness.Strong)...)
		}
	}
}

func (v *validator) actions() {
	for i := range v.entity.Actions {
		a := &v.entity.Actions[i]
		v.location, v.action = "."+a.Name, a
		v.require(distinct(a.Params, func(name *string) string { return "." + *name }), "name of a parameter")
		for j := range a.Blocks {
			v.block(&a.Blocks[j])
		}
		for j := range a.Triggers {
			v.trigger(&a.Triggers[j])
		}
	}
}

func (v *validator) block(b *Block) {
	v.states(b.From...)
	if b.To != None {
		v.states(b.To)
	}
	v.require(distinct(b.Params, func(p *Param) string { return fmt.Sprint(p.ID) }), "repeated parameter")
	for _, p := range b.Params {
		v.require(inRange(p.ID, v.action.Params), "parameter")
		if p.Store != None && (p.Kind == IntParam || p.Kind == CountParam || p.Kind == NoParam) {
			v.writableField(p.Store, AnyField, IntField)
		} else if p.Store != None {
			v.writableField(p.Store, AnyField)
		}
	}
	for i := range b.Guard {
		v.condition(b.Guard[i].Cond)
	}
	for i := range b.Effects {
		v.effect(&b.Effects[i])
	}
}

func (v *validator) effect(e *Effect) {
	switch e.Op {
	case Set:
		v.writableField(e.Field)
		v.operand(e)
	case Increase, Decrease:
		v.writableField(e.Field, CounterField)
		v.operand(e)
	case Append, Remove, RemoveAt:
		v.writableField(e.Field, ListField)
		v.argument(e.Arg)
	case Spawn:
		v.spawn(e)
	case Schedule:
		v.require(e.Arg != nil && e.Arg.Op == Literal && CounterField.Holds(e.Arg.Value), "delay")
	case ScheduleAt:
		v.field(e.Field)
	case Call:
		for _, id := range e.Calls {
			v.require(inRange(id, v.entity.Calls), "outside call")
		}
	case Emit:
	}
	v.require(e.Op == Spawn || e.Child == nil, "spawn")
	v.require(e.Op != Emit && e.Op != Call && e.Op != ScheduleAt || e.Arg == nil, "argument")
}

// operand checks what an effect sets, adds or subtracts.
func (v *validator) operand(e *Effect) {
	if v.argument(e.Arg) && inRange(e.Field, v.entity.Fields) {
		v.require(e.Arg.Op != Literal || v.entity.Fields[e.Field].Kind.Holds(e.Arg.Value), "operand")
	}
}

func (v *validator) spawn(e *Effect) {
	if e.Field != None {
		v.writableField(e.Field, AnyField)
	}
	if e.Arg != nil {
		v.argument(e.Arg)
	}
	if v.require(e.Child != nil && e.Child.Resolver == Create, "spawn") {
		v.trigger(e.Child)
	}
}

func (v *validator) trigger(t *Trigger) {
	if action := v.action; t.Guard != nil {
		v.action = nil
		v.condition(t.Guard)
		v.action = action
	}
	if t.As != None {
		v.field(t.As)
	}
	v.require(t.Resolver == Create && t.Link == None ||
		t.Resolver != Create && inRange(t.Link, v.entity.Links) && v.entity.Links[t.Link].Type == t.Type &&
			v.entity.Links[t.Link].Param == "", "link")
	v.require(!t.Rollback || !t.DropOK && !t.Async, "rollback")
	if !v.target(t.Type, t.Target) {
		return
	}
	var params []string
	if t.Target == None || t.ActionName == "" {
		v.require(t.Action == None, "target action")
	} else if actions := v.program.Entities[t.Target].Actions; v.require(inRange(t.Action, actions) &&
		actions[t.Action].Name == t.ActionName, "target action") {
		params = actions[t.Action].Params
	}
	v.args(t.Args, params)
}

func (v *validator) args(args []Arg, params []string) {
	for _, arg := range args {
		v.require(arg.Param == None || inRange(arg.Param, params) && params[arg.Param] == arg.Name, "parameter of the target")
		v.argument(arg.From)
	}
}

func (v *validator) argument(e *Expr) bool {
	return v.require(e != nil && !ReadsRelated(e), "argument") && v.expr(e, false)
}

func (v *validator) condition(e *Expr) { v.expr(e, true) }

// expr checks that e is a condition, or else a value.
func (v *validator) expr(e *Expr, condition bool) bool {
	if !v.require(e != nil && (e.Op.Class() != ValueClass) == condition, "expression") {
		return false
	}
	for _, arg := range e.Args {
		if !v.expr(arg, e.Op.Class() == ConnectiveClass) {
			return false
		}
	}
	return v.require(v.operands(e), "operand of "+opNames[e.Op])
}

func (v *validator) operands(e *Expr) bool {
	n := len(e.Args)
	switch e.Op {
	case Literal:
		return n == 0 && e.Value.Kind() != value.Absent
	case Status:
		return n == 0
	case FieldRef:
		return n == 0 && inRange(e.Field, v.entity.Fields)
	case ParamRef:
		return n == 0 && v.action != nil && inRange(e.Param, v.action.Params)
	case RelatedStatus, RelatedField:
		if n != 0 || !inRange(e.Link, v.entity.Links) {
			return false
		}
		if param := v.entity.Links[e.Link].Param; param != "" && (v.action == nil || !inRange(e.Param, v.action.Params) || v.action.Params[e.Param] != param) {
			return false
		}
		target := v.entity.Links[e.Link].Target
		return e.Op == RelatedStatus || e.Field == None || target != None && inRange(e.Field, v.program.Entities[target].Fields)
	case AggregateRef:
		if !inRange(e.Entity, v.program.Entities) || !inRange(e.Aggregate, v.program.Entities[e.Entity].Aggregates) {
			return false
		}
		if v.program.Entities[e.Entity].Aggregates[e.Aggregate].Key == None {
			return n == 0
		}
		return n == 1 && (e.Args[0].Op == FieldRef || e.Args[0].Op == ParamRef)
	case Mul:
		return n == 2 && e.Args[0].Op == Literal && e.Args[0].Value.Kind() == value.Int
	case Len, IsTrue, Empty, NonBlank, Not:
		return n == 1
	case Add, Sub, Eq, Ne, Lt, Le, Gt, Ge, Contains, NotContains, Implies:
		return n == 2
	case OneOf, NoneOf:
		return n > 0 && !slices.ContainsFunc(e.Args[1:], func(member *Expr) bool { return member.Op != Literal })
	case And, Or:
	}
	return true
}
