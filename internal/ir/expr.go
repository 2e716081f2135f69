package ir

import (
	"slices"

	"github.com/temper/temper/spec"
	"github.com/temper/temper/value"
)

// Op is the operator of an Expr.
type Op uint8

// The operators.
const (
	Literal       Op = iota // Value
	Status                  // the record's status
	FieldRef                // Field
	ParamRef                // Param
	RelatedStatus           // the status of the record that Link finds
	RelatedField            // Field of the record that Link finds; None if its type is not loaded or has no such field
	Len                     // of Args[0]; null unless that is a list
	Add                     // Args[0] + Args[1]; null unless both are numbers
	Sub                     // Args[0] - Args[1], over the integers
	Mul                     // Args[0] * Args[1], where Args[0] is an integer Literal; null unless Args[1] is a number
	AggregateRef            // Aggregate of Entity, for the group Args[0] if it has a key; 0 if Args[0] is empty

	IsTrue   // Args[0] is the boolean true: a value, true and false included, used as a test
	Empty    // Args[0] is null, '' or []
	NonBlank // Args[0] is a string with a character that is not white space
	Eq
	Ne
	Lt
	Le
	Gt
	Ge
	OneOf       // Args[0] equals one of Args[1:], which are literals
	NoneOf      // Args[0] equals none of Args[1:]
	Contains    // Args[1] is a list with an item equal to Args[0]
	NotContains // the opposite
	Not
	And // of all Args; none: true
	Or  // of all Args; none: false
	Implies
)

// Class is the syntactic category of an operator.
type Class uint8

// The classes.
const (
	ValueClass      Class = iota // gives a value; its operands are values
	TestClass                    // an atomic condition; its operands are values
	ConnectiveClass              // a condition whose operands are conditions
)

// Class returns the category of op.
func (op Op) Class() Class {
	switch op {
	case Literal, Status, FieldRef, ParamRef, RelatedStatus, RelatedField, Len, Add, Sub, Mul, AggregateRef:
		return ValueClass
	case IsTrue, Empty, NonBlank, Eq, Ne, Lt, Le, Gt, Ge, OneOf, NoneOf, Contains, NotContains:
		return TestClass
	case Not, And, Or, Implies:
		return ConnectiveClass
	}
	panic("ir: unknown operator")
}

// IsInequality reports whether op is Lt, Le, Gt or Ge.
func (op Op) IsInequality() bool { return op == Lt || op == Le || op == Gt || op == Ge }

// IsComparison reports whether op is Eq, Ne or an inequality.
func (op Op) IsComparison() bool { return op == Eq || op == Ne || op.IsInequality() }

// HoldsFor reports whether a comparison holds of two numbers whose order is as [cmp.Compare] gives it.
func (op Op) HoldsFor(order int) bool {
	switch {
	case order < 0:
		return op == Ne || op == Lt || op == Le
	case order > 0:
		return op == Ne || op == Gt || op == Ge
	}
	return op == Eq || op == Le || op == Ge
}

// IsArithmetic reports whether op is Add, Sub or Mul.
func (op Op) IsArithmetic() bool { return op == Add || op == Sub || op == Mul }

// IsRelated reports whether op reads a record through a link.
func (op Op) IsRelated() bool { return op == RelatedStatus || op == RelatedField }

// Expr is a condition or a value: see [Class]. Where a reference holds a list of ids, the test around the read must
// hold for each of them.
type Expr struct {
	Op    Op          `json:"op"`
	Args  []*Expr     `json:"args,omitempty"`
	Value value.Value `json:"value,omitzero"`
	Field FieldID     `json:"field,omitzero"`
	Param ParamID     `json:"param,omitzero"`
	Link  LinkID      `json:"link,omitzero"` // if the link has a Param, the Param field here is its id
	// Entity and Aggregate belong to an AggregateRef. Both are None if the file of the ranged type has a load error.
	Entity    EntityID    `json:"entity,omitzero"`
	Aggregate AggregateID `json:"aggregate,omitzero"`
}

// Walk calls visit for e and everything under it. A nil e has nothing to visit.
func (e *Expr) Walk(visit func(*Expr)) {
	if e == nil {
		return
	}
	visit(e)
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// ParamRead returns the parameter that the node x of a condition or value of e reads, directly or through a link, or None.
func (e *Entity) ParamRead(x *Expr) ParamID {
	if x.Op == ParamRef || x.Op.IsRelated() && e.Links[x.Link].Param != "" {
		return x.Param
	}
	return None
}

// ComparesWithDeleted reports whether a test of entity e compares a related status with 'Deleted', although the related
// type is loaded and has no such state. Only upstream's server gives that status, so in a proof the comparison with
// that literal may hold or not. At run time it is compared like any other string.
func (p *Program) ComparesWithDeleted(e *Entity, test *Expr) bool {
	if test.Op != Eq && test.Op != Ne && test.Op != OneOf && test.Op != NoneOf {
		return false
	}
	return slices.ContainsFunc(test.Args, (*Expr).IsDeletedLiteral) && slices.ContainsFunc(test.Args, func(x *Expr) bool {
		return x.Op == RelatedStatus && e.Links[x.Link].Target != None &&
			p.Entities[e.Links[x.Link].Target].FindState(spec.DeletedStatus) == None
	})
}

// DeletedValue is the status 'Deleted' as a value.
var DeletedValue = value.OfString(spec.DeletedStatus)

// IsDeletedLiteral reports whether e is the literal 'Deleted'.
func (e *Expr) IsDeletedLiteral() bool { return e.Op == Literal && e.Value.Equal(DeletedValue) }

// Overflows reports whether e is arithmetic on integers whose result passes int64, or on any numbers whose result is
// too long to be stored. Evaluate returns the value of e or of a part of it.
func (e *Expr) Overflows(evaluate func(*Expr) value.Value) bool {
	overflows := e.Op.IsArithmetic() && evaluate(e).Kind() == value.Fraction
	if overflows && !evaluate(e).IsTooLong() {
		e.Walk(func(part *Expr) {
			overflows = overflows && (part.Op.IsArithmetic() || evaluate(part).Kind() != value.Fraction)
		})
	}
	return overflows
}
