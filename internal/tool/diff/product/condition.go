package product

import (
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// And returns the conjunction of the conditions that are not nil.
func And(conditions ...*ir.Expr) *ir.Expr {
	return &ir.Expr{Op: ir.And, Args: slices.DeleteFunc(conditions, func(x *ir.Expr) bool { return x == nil })}
}

// Or returns the disjunction of the conditions.
func Or(conditions ...*ir.Expr) *ir.Expr { return &ir.Expr{Op: ir.Or, Args: conditions} }

// Apply returns an operator with its operands.
func Apply(op ir.Op, operands ...*ir.Expr) *ir.Expr { return &ir.Expr{Op: op, Args: operands} }

// Literal returns a value as an expression.
func Literal(v value.Value) *ir.Expr { return &ir.Expr{Op: ir.Literal, Value: v} }

// Substitute returns a copy of x, which may be nil, with each node replaced for which replace does not return nil.
func Substitute(x *ir.Expr, replace func(*ir.Expr) *ir.Expr) *ir.Expr {
	if x == nil {
		return nil
	}
	if replacement := replace(x); replacement != nil {
		return replacement
	}
	y := *x
	y.Args = nil
	for _, arg := range x.Args {
		y.Args = append(y.Args, Substitute(arg, replace))
	}
	return &y
}

// Not returns the negation of a condition.
func Not(condition *ir.Expr) *ir.Expr { return &ir.Expr{Op: ir.Not, Args: []*ir.Expr{condition}} }

// StatusIn returns the condition that a record is in one of the states.
func StatusIn(e *ir.Entity, states ...ir.StateID) *ir.Expr {
	test := &ir.Expr{Op: ir.OneOf, Args: []*ir.Expr{{Op: ir.Status}}}
	for _, state := range states {
		test.Args = append(test.Args, &ir.Expr{Op: ir.Literal, Value: value.OfString(e.States[state].Name)})
	}
	return test
}

// FieldEquals returns the condition that a field has a value.
func FieldEquals(f ir.FieldID, v value.Value) *ir.Expr {
	field := &ir.Expr{Op: ir.FieldRef, Field: f}
	return &ir.Expr{Op: ir.Eq, Args: []*ir.Expr{field, {Op: ir.Literal, Value: v}}}
}
