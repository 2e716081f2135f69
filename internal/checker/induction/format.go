package induction

import (
	"strings"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// formatter writes expressions of one type in the spec language. They read no parameter and no link.
type formatter struct {
	schema *encode.Schema
	entity *encode.Entity
	prefix string // of each field and of the status, as in "b." or "Order[order_id]."
}

var operatorSymbols = map[ir.Op]string{
	ir.Eq: "==", ir.Ne: "!=", ir.Lt: "<", ir.Le: "<=", ir.Gt: ">", ir.Ge: ">=", ir.Add: "+", ir.Sub: "-", ir.Mul: "*",
	ir.And: "&&", ir.Or: "||", ir.Implies: "=>", ir.OneOf: "in", ir.NoneOf: "not in", ir.Contains: "in", ir.NotContains: "not in",
}

var oppositeOperators = map[ir.Op]ir.Op{
	ir.Eq: ir.Ne, ir.Ne: ir.Eq, ir.OneOf: ir.NoneOf, ir.NoneOf: ir.OneOf, ir.Contains: ir.NotContains, ir.NotContains: ir.Contains,
}

// oppositeOrders holds for operands that are never null.
var oppositeOrders = map[ir.Op]ir.Op{ir.Lt: ir.Ge, ir.Le: ir.Gt, ir.Gt: ir.Le, ir.Ge: ir.Lt}

func formatValue(v value.Value) string {
	if v.Kind() == value.String && !strings.ContainsAny(v.Text(), `'\`) {
		return "'" + v.Text() + "'"
	}
	return v.String()
}

func (f formatter) format(x *ir.Expr) string {
	switch x.Op {
	case ir.Literal:
		return formatValue(x.Value)
	case ir.Status:
		return f.prefix + "status"
	case ir.FieldRef:
		return f.prefix + f.entity.Fields[x.Field].Name
	case ir.AggregateRef:
		return f.formatAggregate(f.schema.Entities[x.Entity], &f.schema.Entities[x.Entity].Aggregates[x.Aggregate], f.formatList(x.Args, ""))
	case ir.IsTrue:
		return f.format(x.Args[0])
	case ir.Len:
		return "len(" + f.format(x.Args[0]) + ")"
	case ir.Empty:
		return "empty(" + f.format(x.Args[0]) + ")"
	case ir.NonBlank:
		return "non_blank(" + f.format(x.Args[0]) + ")"
	case ir.Not:
		return f.formatNegation(x.Args[0])
	case ir.OneOf, ir.NoneOf:
		return f.format(x.Args[0]) + " " + operatorSymbols[x.Op] + " [" + f.formatList(x.Args[1:], ", ") + "]"
	case ir.Add, ir.Sub, ir.Mul, ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Gt, ir.Ge, ir.Contains, ir.NotContains, ir.And, ir.Or, ir.Implies:
		operands := make([]string, len(x.Args))
		for i, arg := range x.Args {
			if operands[i] = f.format(arg); needsParentheses(x.Op, i, arg.Op) {
				operands[i] = "(" + operands[i] + ")"
			}
		}
		return strings.Join(operands, " "+operatorSymbols[x.Op]+" ")
	case ir.ParamRef, ir.RelatedStatus, ir.RelatedField:
	}
	panic("induction: a template reads a parameter or a link")
}

func needsParentheses(outer ir.Op, index int, inner ir.Op) bool {
	if inner == ir.Add || inner == ir.Sub {
		return index > 0 && outer.IsArithmetic()
	}
	return inner == ir.Or || inner == ir.Implies
}

func (f formatter) formatList(xs []*ir.Expr, separator string) string {
	texts := make([]string, len(xs))
	for i, x := range xs {
		texts[i] = f.format(x)
	}
	return strings.Join(texts, separator)
}

func (f formatter) formatNegation(x *ir.Expr) string {
	opposite, found := oppositeOperators[x.Op]
	if order, isOrder := oppositeOrders[x.Op]; isOrder && f.entity.IsInteger(x.Args[0]) && f.entity.IsInteger(x.Args[1]) {
		opposite, found = order, true
	}
	switch {
	case found:
		return f.format(&ir.Expr{Op: opposite, Args: x.Args})
	case x.Op == ir.IsTrue || x.Op == ir.Empty || x.Op == ir.NonBlank:
		return "!" + f.format(x)
	}
	return "!(" + f.format(x) + ")"
}

// formatAggregate writes an aggregate over a type, for the group of key.
func (f formatter) formatAggregate(over *encode.Entity, aggregate *ir.Aggregate, key string) string {
	inner := formatter{f.schema, over, "x."}
	var conditions []string
	if aggregate.Key != ir.None {
		conditions = append(conditions, "x."+over.Fields[aggregate.Key].Name+" == "+key)
	}
	if filter := aggregate.Filter; filter != nil && needsParentheses(ir.And, 0, filter.Op) {
		conditions = append(conditions, "("+inner.format(filter)+")")
	} else if filter != nil {
		conditions = append(conditions, inner.format(filter))
	}
	text := "x in " + over.Name
	if len(conditions) > 0 {
		text += " where " + strings.Join(conditions, " && ")
	}
	if aggregate.Term == nil {
		return "count(" + text + ")"
	}
	return "sum(" + text + ": " + inner.format(aggregate.Term) + ")"
}
