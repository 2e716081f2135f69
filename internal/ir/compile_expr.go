package ir

import (
	"slices"

	"github.com/temper/temper/spec/expr"
	"github.com/temper/temper/value"
)

// scope is the context in which a condition is compiled. Its block is nil where no parameter can be read.
type scope struct {
	*entityCompiler
	block *blockCompiler
	// sender is the action whose parameters the arguments of a trigger read.
	sender *actionCompiler
}

var directOps = map[expr.Op]Op{
	expr.Status: Status, expr.Len: Len, expr.Add: Add, expr.Sub: Sub, expr.Empty: Empty, expr.NonBlank: NonBlank,
	expr.Eq: Eq, expr.Ne: Ne, expr.Lt: Lt, expr.Le: Le, expr.Gt: Gt, expr.Ge: Ge, expr.In: Contains,
	expr.NotIn: NotContains, expr.Not: Not, expr.And: And, expr.Or: Or, expr.Implies: Implies,
}

// condition returns nil for nil.
func (s scope) condition(n *expr.Node) *Expr {
	if n == nil {
		return nil
	}
	e := s.expr(n)
	if e.Op.Class() == ValueClass {
		return &Expr{Op: IsTrue, Args: []*Expr{e}}
	}
	return e
}

func (s scope) expr(n *expr.Node) *Expr {
	switch n.Op {
	case expr.Literal:
		return literal(n.Value)
	case expr.Name:
		return s.fieldRef(n.Name)
	case expr.Param:
		if s.sender != nil {
			return &Expr{Op: ParamRef, Param: s.sender.param(n.Name)}
		}
		return &Expr{Op: ParamRef, Param: s.block.declare(n.Name).ID}
	case expr.Mul:
		factors := mapSlice(n.Args, s.expr)
		if factors[0].Op != Literal {
			slices.Reverse(factors)
		}
		return &Expr{Op: Mul, Args: factors}
	case expr.Aggregate:
		return s.aggregate(n.AggregateParts())
	case expr.Member:
		return s.expr(n.Args[0]) // s is the scope of the ranged type
	case expr.Related:
		return s.relatedRead(n)
	case expr.In, expr.NotIn:
		if members := n.Args[1]; members.Op == expr.List {
			e := &Expr{Op: OneOf, Args: append([]*Expr{s.expr(n.Args[0])}, mapSlice(members.Args, s.expr)...)}
			if n.Op == expr.NotIn {
				e.Op = NoneOf
			}
			return e
		}
	case expr.Not, expr.And, expr.Or, expr.Implies:
		return &Expr{Op: directOps[n.Op], Args: mapSlice(n.Args, s.condition)}
	case expr.List, expr.Ordering, expr.Range:
		panic("the loader let through " + n.String() + " where it cannot stand")
	case expr.Status, expr.Len, expr.Add, expr.Sub, expr.Empty, expr.NonBlank, expr.Eq, expr.Ne, expr.Lt, expr.Le, expr.Gt, expr.Ge:
	}
	return &Expr{Op: directOps[n.Op], Args: mapSlice(n.Args, s.expr)}
}

func (e *entityCompiler) fieldRef(name string) *Expr {
	if isStatus(name) {
		return &Expr{Op: Status}
	}
	return &Expr{Op: FieldRef, Field: e.field(name)}
}

func isStatus(name string) bool { return name == "Status" || name == "status" }

func (s scope) relatedRead(n *expr.Node) *Expr {
	read := &Expr{Op: RelatedStatus}
	if entity, reference := n.Args[0].Name, n.Args[1]; reference.Op == expr.Param {
		read.Param = s.block.declare(reference.Name).ID
		read.Link = s.addLink(Link{Type: entity, Target: s.entityID(entity), Field: None, Param: reference.Name})
		s.block.require(read.Param, StringParam)
	} else {
		read.Link = s.link(entity, s.field(reference.Name), "")
	}
	if n.Args[2].Op != expr.Status {
		read.Op, read.Field, s.related[read] = RelatedField, None, n.Args[2].Name
	}
	return read
}

// inferParams gives each parameter that a clause reads the kind that its context implies.
func (b *blockCompiler) inferParams(e *Expr) {
	for i, arg := range e.Args {
		if arg.Op == ParamRef {
			b.require(arg.Param, b.impliedKind(e, i))
		}
		b.inferParams(arg)
	}
}

func (b *blockCompiler) impliedKind(parent *Expr, operand int) ParamKind {
	switch parent.Op {
	case Lt, Le, Gt, Ge, Add, Sub, Mul:
		return IntParam
	case IsTrue:
		return BoolParam
	case NonBlank, Contains, NotContains, AggregateRef:
		return StringParam
	case Eq, Ne:
		return b.comparedKind(parent.Args[1-operand])
	case OneOf, NoneOf:
		return b.commonKind(parent.Args[1:])
	case Literal, Status, FieldRef, ParamRef, RelatedStatus, RelatedField, Len, Empty, Not, And, Or, Implies:
	}
	return AnyParam
}

func (b *blockCompiler) commonKind(members []*Expr) ParamKind {
	kind := AnyParam
	for i, member := range members {
		if i > 0 && b.comparedKind(member) != kind {
			return AnyParam
		}
		kind = b.comparedKind(member)
	}
	return kind
}

var (
	kindsByValue = map[value.Kind]ParamKind{value.Int: IntParam, value.Bool: BoolParam, value.String: StringParam}
	kindsByField = map[FieldKind]ParamKind{IntField: IntParam, CounterField: IntParam, BoolField: BoolParam, ListField: ListParam}
)

// comparedKind is the kind of a parameter that a guard compares with e. A string variable may hold any value.
func (b *blockCompiler) comparedKind(e *Expr) ParamKind {
	switch e.Op {
	case Literal:
		return kindsByValue[e.Value.Kind()]
	case FieldRef:
		return kindsByField[b.fieldKind(e.Field)]
	case Status, RelatedStatus:
		return StringParam
	case Len, Add, Sub, Mul, AggregateRef:
		return IntParam
	case ParamRef, RelatedField, IsTrue, Empty, NonBlank, Eq, Ne, Lt, Le, Gt, Ge, OneOf, NoneOf, Contains, NotContains,
		Not, And, Or, Implies:
	}
	return AnyParam
}

func (e *entityCompiler) fieldKind(id FieldID) FieldKind { return e.node.Fields[id].Kind }
