package ir

import (
	"slices"

	"github.com/temper/temper/spec"
	"github.com/temper/temper/spec/expr"
	"github.com/temper/temper/value"
)

// reaction returns a trigger that makes a new record and sends it an action.
func (c *compiler) reaction(entity, action string) Trigger {
	t := Trigger{As: None, Resolver: Create, Link: None, Type: entity, Target: c.entityID(entity), ActionName: action, Action: None}
	if t.Target != None {
		t.Action = idOf(c.entities[t.Target].actionIDs, action)
	}
	return t
}

func (a *actionCompiler) trigger(source *spec.Trigger) Trigger {
	e := a.entityCompiler
	in := scope{entityCompiler: e, sender: a}
	t := e.reaction(source.Type.Text, source.Action.Text)
	t.Name, t.At, t.DropOK, t.Required = source.Name.Text, source.At, source.DropOK, source.Required
	t.Guard, t.As, t.Args = in.condition(source.Guard), e.field(source.As.Text), mapSlice(source.Args, in.arg)
	t.Rollback, t.Async = source.Rollback, source.Async
	for _, arg := range t.Args {
		a.inferNumericParams(arg.From)
	}
	switch source.Resolver {
	case spec.ByField, spec.Static:
		t.Resolver, t.Link = ByLink, e.link(t.Type, e.field(source.Field.Text), source.StaticID)
	case spec.SameID:
		t.Resolver, t.Link = ByLink, e.link(t.Type, IDField, "")
	case spec.CreateIfMissing:
		t.Resolver, t.Link = CreateIfMissing, e.link(t.Type, e.field(source.Field.Text), "")
	case spec.Create:
	}
	return t
}

// inferNumericParams makes the parameters in a sum integers. They stay optional, since no step reads them.
func (a *actionCompiler) inferNumericParams(arg *Expr) {
	if !arg.Op.IsArithmetic() {
		return
	}
	arg.Walk(func(x *Expr) {
		for _, b := range a.blocks {
			if i, declared := b.indexes[x.Param]; x.Op == ParamRef && declared {
				b.node.Params[i].Kind = b.node.Params[i].Kind.intersect(IntParam)
			}
		}
	})
}

func (s scope) arg(source spec.Arg) Arg {
	return Arg{Name: source.Name.Text, Param: None, From: s.expr(source.From)}
}

// child leaves out the parent's parameters, which are not all known yet: see finishSpawns.
func (b *blockCompiler) child(s *expr.Statement) *Trigger {
	action := ""
	if s.Subject != nil {
		action = s.Subject.Value.Text()
	}
	t, parent := b.reaction(s.Type.Value.Text(), action), b.entityCompiler.node.Name
	t.Name, t.At = b.source.Name.Text, s.At
	t.Args = []Arg{
		{Name: "parent_type", Param: None, From: literal(value.OfString(parent))},
		{Name: "parent_id", Param: None, From: b.fieldRef("Id")},
		{Name: spec.SnakeCase(parent) + "_id", Param: None, From: b.fieldRef("Id")},
	}
	for _, field := range s.Copy {
		t.Args = append(t.Args, Arg{Name: field.Name, Param: None, From: b.fieldRef(field.Name)})
	}
	b.spawns = append(b.spawns, &t)
	return &t
}

// passArguments declares what each reaction passes in every block of its target.
func (e *entityCompiler) passArguments() {
	for _, a := range e.actions {
		for i := range a.node.Triggers {
			e.passAll(&a.node.Triggers[i])
		}
		for _, b := range a.blocks {
			for _, child := range b.spawns {
				for _, p := range b.node.Params {
					e.pass(child, a.node.Params[p.ID])
				}
				e.passAll(child)
			}
		}
	}
}

func (c *compiler) passAll(t *Trigger) {
	for i := range t.Args {
		t.Args[i].Param = c.pass(t, t.Args[i].Name)
	}
}

// pass follows a parameter down chains of spawns, each of which forwards all that its block declares.
func (c *compiler) pass(t *Trigger, name string) ParamID {
	if t.Action == None {
		return None
	}
	target := c.entities[t.Target].actions[t.Action]
	if !target.passed[name] {
		target.passed[name] = true
		for _, b := range target.blocks {
			b.declare(name)
			for _, child := range b.spawns {
				c.pass(child, name)
			}
		}
	}
	return target.param(name)
}

func (e *entityCompiler) finishSpawns() {
	for _, a := range e.actions {
		for _, b := range a.blocks {
			for _, child := range b.spawns {
				child.Args = slices.Insert(child.Args, 0, mapSlice(b.node.Params, func(p Param) Arg {
					name := a.node.Params[p.ID]
					return Arg{Name: name, Param: e.pass(child, name), From: &Expr{Op: ParamRef, Param: p.ID}}
				})...)
			}
		}
	}
}
