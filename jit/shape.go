package jit

import (
	"fmt"
	"math"
	"strings"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// describe fills in the kind and the parts of a refusal from the shape of its clause.
func (r *Refusal) describe(b *block, f foundValue) {
	entity, clause := b.action.entity.node, &b.node.Guard[r.Clause]
	cond := clause.Cond
	r.Required, r.needs = clause.Text, clause.Text
	if bound := boundOf(cond); bound.measure != unbounded {
		r.describeBound(entity, bound, f)
	} else if predicate, ok := statusPredicateAt(entity, b.node.Guard, r.Clause); ok {
		r.describeStatusPredicate(entity, predicate, f)
	} else if states, ok := namesTested(cond, ir.Status, ir.OneOf, ir.Eq); ok {
		r.Kind, r.Required, r.Found = StateIn, "state in ["+strings.Join(states, ",")+"]", r.Status
		r.needs = "status in [" + strings.Join(states, ", ") + "]"
	} else if cond.Op == ir.Contains && cond.Args[0].Op == ir.Literal && cond.Args[1].Op == ir.FieldRef {
		r.Kind, r.Var = ListContains, entity.Fields[cond.Args[1].Field].Name
		r.Required = "contains '" + cond.Args[0].Value.Text() + "'"
	} else {
		r.describeSubject(entity, cond, f)
	}
}

// describeSubject shows what stood on the left of a single test.
func (r *Refusal) describeSubject(entity *ir.Entity, cond *ir.Expr, f foundValue) {
	for cond.Op == ir.Not {
		cond = cond.Args[0]
	}
	if cond.Op.Class() != ir.TestClass || cond.Args[0].Op == ir.Literal {
		return
	}
	r.Found = f.String()
	if subject := cond.Args[0]; subject.Op == ir.FieldRef {
		r.Var = entity.Fields[subject.Field].Name
	}
}

func (r *Refusal) describeBound(entity *ir.Entity, b bound, f foundValue) {
	if b.measure == length && f.kind == value.List {
		f.kind = value.Int
	}
	r.Var, r.Found = entity.Fields[b.field].Name, f.String()
	switch {
	case b.measure == truth && b.min == 1:
		r.Kind, r.Required = IsTrue, "true"
	case b.measure == truth:
		r.Kind, r.Required = IsFalse, "false"
	case b.measure == count && b.max == math.MaxInt64:
		r.Kind, r.Required = MinCount, fmt.Sprint(">= ", b.min)
	case b.measure == count && b.min == math.MinInt64:
		r.Kind, r.Required = MaxCount, fmt.Sprint("< ", b.max+1)
	case b.measure == length && b.max == math.MaxInt64:
		r.Kind, r.Required = ListLengthMin, fmt.Sprint("length >= ", b.min)
	}
}

func (r *Refusal) describeStatusPredicate(entity *ir.Entity, g statusPredicate, f foundValue) {
	link := &entity.Links[g.link]
	r.Kind, r.Found = CrossEntityState, missing
	if link.Field != ir.None {
		r.Var = entity.Fields[link.Field].Name
	}
	if f.kind == value.String {
		r.Found = f.text
	}
	r.Required, r.needs = g.text(link.Type, ","), g.text(link.Type, ", ")
}

func (g statusPredicate) text(entity, comma string) string {
	var parts []string
	if g.allowed != nil {
		parts = append(parts, "in ["+strings.Join(g.allowed, comma)+"]")
	}
	if g.denied != nil {
		parts = append(parts, "not in ["+strings.Join(g.denied, comma)+"]")
	}
	if parts == nil {
		return entity + " to exist"
	}
	return entity + " status " + strings.Join(parts, " and ")
}
