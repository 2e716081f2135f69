package jit

import (
	"slices"
	"strings"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// scope evaluates conditions.
type scope struct {
	record *Record // whose status and fields are read
	self   *Record // the same record as it is now, which is what a reference to it finds
	world  World
	block  *block // nil outside a block's guard, as is params
	params *Params

	// The records that the links of the current test are bound to. The first is apart because it needs no allocation.
	bindings int
	first    binding
	more     []binding

	found value.Value // the subject of the last test
	err   error       // of the World
}

func (s *scope) holds(e *ir.Expr) bool {
	if e.Op.Class() == ir.ConnectiveClass {
		return s.connective(e)
	}
	if link := s.unboundLink(e); link != ir.None {
		return s.holdsForEach(e, link)
	}
	return s.test(e)
}

func (s *scope) connective(e *ir.Expr) bool {
	switch e.Op {
	case ir.Not:
		return !s.holds(e.Args[0])
	case ir.Implies:
		return !s.holds(e.Args[0]) || s.holds(e.Args[1])
	case ir.And, ir.Or:
		decisive := e.Op == ir.Or
		for _, arg := range e.Args {
			if s.holds(arg) == decisive {
				return decisive
			}
		}
		return !decisive
	case ir.Literal, ir.Status, ir.FieldRef, ir.ParamRef, ir.RelatedStatus, ir.RelatedField, ir.Len, ir.Add, ir.Sub, ir.Mul,
		ir.AggregateRef, ir.IsTrue, ir.Empty, ir.NonBlank, ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Gt, ir.Ge, ir.OneOf, ir.NoneOf,
		ir.Contains, ir.NotContains:
	}
	panic("jit: a connective was expected")
}

// test evaluates a comparison whose links are all bound.
func (s *scope) test(e *ir.Expr) bool {
	left := s.value(e.Args[0])
	s.found = left
	switch e.Op {
	case ir.IsTrue:
		return left.Bool()
	case ir.Empty:
		return left.Empty()
	case ir.NonBlank:
		return strings.TrimSpace(stringOf(left)) != ""
	case ir.Eq, ir.Ne:
		return left.Equal(s.value(e.Args[1])) == (e.Op == ir.Eq)
	case ir.Lt, ir.Le, ir.Gt, ir.Ge:
		order, ok := left.Compare(s.value(e.Args[1]))
		return ok && orders[e.Op][order+1]
	case ir.OneOf, ir.NoneOf:
		member := slices.ContainsFunc(e.Args[1:], func(m *ir.Expr) bool { return left.Equal(m.Value) })
		return member == (e.Op == ir.OneOf)
	case ir.Contains, ir.NotContains:
		return contains(s.value(e.Args[1]), left) == (e.Op == ir.Contains)
	case ir.Literal, ir.Status, ir.FieldRef, ir.ParamRef, ir.RelatedStatus, ir.RelatedField,
		ir.Len, ir.Add, ir.Sub, ir.Mul, ir.AggregateRef, ir.Not, ir.And, ir.Or, ir.Implies:
	}
	panic("jit: a test was expected")
}

func (s *scope) value(e *ir.Expr) value.Value {
	switch e.Op {
	case ir.Literal:
		return e.Value
	case ir.Status:
		return value.OfString(s.record.Status())
	case ir.FieldRef:
		return s.record.fields[e.Field].value()
	case ir.ParamRef:
		if v := s.block.param(s.params, e.Param); v.Kind() != value.Absent {
			return v
		}
	case ir.RelatedStatus:
		if b := s.binding(e.Link); b.exists {
			return value.OfString(b.status)
		}
	case ir.RelatedField:
		if b := s.binding(e.Link); b.record != nil && e.Field != ir.None {
			return b.record.fields[e.Field].value()
		}
	case ir.Len:
		if list := s.value(e.Args[0]); list.Kind() == value.List {
			return value.OfInt(int64(len(list.Items())))
		}
	case ir.Add:
		return s.value(e.Args[0]).Add(s.value(e.Args[1]))
	case ir.Sub:
		return s.value(e.Args[0]).Sub(s.value(e.Args[1]))
	case ir.Mul:
		return e.Args[0].Value.Mul(s.value(e.Args[1]))
	case ir.AggregateRef:
		return s.total(e)
	case ir.IsTrue, ir.Empty, ir.NonBlank, ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Gt, ir.Ge,
		ir.OneOf, ir.NoneOf, ir.Contains, ir.NotContains, ir.Not, ir.And, ir.Or, ir.Implies:
		panic("jit: a value was expected")
	}
	return value.OfNull()
}

func contains(list, item value.Value) bool {
	return item.Kind() == value.String && slices.Contains(list.Items(), item.Text())
}
