package random

import (
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// usage says which values suit a parameter or a field, judged by the conditions and reactions that read it.
type usage struct {
	kind ir.ParamKind
	// targets holds the types of which it may be an id. It is empty if it is no reference.
	targets []ir.EntityID
	// allowsList is set if it may also hold an array of ids.
	allowsList bool
}

// variable is a field of a type if action is ir.None, and otherwise a parameter of that action.
type variable struct {
	entity ir.EntityID
	action ir.ActionID
	index  int
}

func (u *usage) merge(other *usage) {
	if u.kind == ir.AnyParam {
		u.kind = other.kind
	}
	if len(u.targets) == 0 {
		u.targets, u.allowsList = other.targets, other.allowsList
	}
}

func (u *usage) addTarget(target ir.EntityID, isLoaded bool) {
	if isLoaded && !slices.Contains(u.targets, target) {
		u.targets = append(u.targets, target)
	}
}

// inferUsage follows a variable to the fields that store it and the reactions that pass it on.
func (g *Generator) inferUsage(v variable) *usage {
	if known := g.usages[v]; known != nil {
		return known // it is incomplete in a cycle, which costs only precision
	}
	u, entity := &usage{}, g.engine.Entity(v.entity)
	g.usages[v] = u
	reads := func(x *ir.Expr, in *ir.Action) bool {
		if v.action == ir.None {
			return x.Op == ir.FieldRef && int(x.Field) == v.index
		}
		return x.Op == ir.ParamRef && int(x.Param) == v.index && in == &entity.Actions[v.action]
	}
	if v.action == ir.None {
		g.addFieldUsage(u, entity, ir.FieldID(v.index))
	} else {
		g.addParamUsage(u, entity, v)
	}
	ir.EachCondition(entity, func(condition *ir.Expr, in *ir.Action) {
		condition.Walk(func(x *ir.Expr) {
			if u.kind == ir.AnyParam && slices.ContainsFunc(x.Args, func(arg *ir.Expr) bool { return reads(arg, in) }) {
				u.kind = inferOperandKind(x)
			}
		})
	})
	ir.EachReaction(entity, func(source ir.ActionID, reaction *ir.Trigger) {
		for _, arg := range reaction.Args {
			if reaction.Action != ir.None && arg.Param != ir.None && reads(arg.From, &entity.Actions[source]) {
				u.merge(g.inferUsage(variable{reaction.Target, reaction.Action, int(arg.Param)}))
			}
		}
	})
	return u
}

func inferOperandKind(x *ir.Expr) ir.ParamKind {
	hasLiteral := func(kind value.Kind) bool {
		return slices.ContainsFunc(x.Args, func(arg *ir.Expr) bool { return arg.Value.Kind() == kind })
	}
	switch {
	case x.Op.IsInequality() || x.Op.IsArithmetic() || hasLiteral(value.Int):
		return ir.IntParam
	case x.Op == ir.IsTrue || hasLiteral(value.Bool):
		return ir.BoolParam
	case x.Op == ir.Len:
		return ir.ListParam
	}
	return ir.AnyParam
}

func (g *Generator) addFieldUsage(u *usage, entity *ir.Entity, id ir.FieldID) {
	field := &entity.Fields[id]
	if u.allowsList = field.Reference == ir.MultiReference && field.Kind == ir.AnyField; field.Kind == ir.IntField {
		u.kind = ir.IntParam
	}
	for _, link := range entity.Links {
		u.addTarget(link.Target, link.Field == id && link.Target != ir.None)
	}
	for _, ref := range entity.RefFields {
		if ref.Field == id {
			u.addTarget(g.engine.EntityID(ref.Type))
		}
	}
	if len(u.targets) == 0 && field.Reference != ir.NoReference { // the key of an aggregate
		u.targets = slices.Clone(g.types)
	}
}

func (g *Generator) addParamUsage(u *usage, entity *ir.Entity, v variable) {
	action := &entity.Actions[v.action]
	for _, rule := range entity.HostParams {
		if rule.Action == v.action && int(rule.Param) == v.index {
			u.addTarget(g.engine.EntityID(rule.RefType))
		}
	}
	for _, link := range entity.Links {
		u.addTarget(link.Target, link.Param == action.Params[v.index] && link.Target != ir.None)
	}
	for _, block := range action.Blocks {
		for _, param := range block.Params {
			if int(param.ID) != v.index {
				continue
			}
			if u.merge(&usage{kind: param.Kind}); param.Store != ir.None {
				u.merge(g.inferUsage(variable{v.entity, ir.None, int(param.Store)}))
			}
		}
		for _, effect := range block.Effects {
			if (effect.Op == ir.Set || effect.Op == ir.Append) && effect.Arg.Op == ir.ParamRef && int(effect.Arg.Param) == v.index {
				u.merge(g.inferUsage(variable{v.entity, ir.None, int(effect.Field)}))
			}
		}
	}
}
