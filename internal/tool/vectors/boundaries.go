package vectors

import (
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// boundaries returns conditions that put each test of cond at a value where it flips, while its siblings let it decide.
func (s *testCase) boundaries(cond *ir.Expr) (boundaries []*ir.Expr) {
	if isTest(cond) {
		return s.testBoundaries(cond)
	}
	for i, arg := range cond.Args {
		var siblings []*ir.Expr
		for j, sibling := range cond.Args {
			if cond.Op == ir.Or || cond.Op == ir.Implies && j == 1 {
				sibling = expr(ir.Not, sibling)
			}
			if j != i {
				siblings = append(siblings, sibling)
			}
		}
		for _, boundary := range s.boundaries(arg) {
			boundaries = append(boundaries, expr(ir.And, slices.Concat([]*ir.Expr{boundary}, siblings)...))
		}
	}
	return boundaries
}

func (s *testCase) testBoundaries(test *ir.Expr) (boundaries []*ir.Expr) {
	subject := test.Args[0]
	is := func(other *ir.Expr) { boundaries = append(boundaries, expr(ir.Eq, subject, other)) }
	switch {
	case subject.Op == ir.RelatedStatus:
		var texts []string
		for _, arg := range test.Args[1:] {
			texts = append(texts, arg.Value.Text())
		}
		for _, status := range s.statuses(s.root.defaultTarget(subject.Link), texts) {
			is(literal(status))
		}
		if field := s.root.node.Links[subject.Link].Field; field > ir.IDField {
			boundaries = append(boundaries, expr(ir.Empty, &ir.Expr{Op: ir.FieldRef, Field: field}))
		}
		return boundaries
	case test.Op == ir.OneOf || test.Op == ir.NoneOf:
		for _, member := range test.Args[1:] {
			is(member)
		}
	case test.Op.IsInequality(), (test.Op == ir.Eq || test.Op == ir.Ne) && slices.ContainsFunc(test.Args, s.isNumber):
		for _, offset := range []int64{-1, 0, 1} {
			is(expr(ir.Add, test.Args[1], literal(value.OfInt(offset))))
		}
		return boundaries
	case test.Op == ir.NonBlank:
		is(literal(value.OfString(" ")))
	}
	return append(boundaries, test, expr(ir.Not, test))
}

func (s *testCase) isNumber(x *ir.Expr) bool {
	return x.Op == ir.Len || x.Op.IsArithmetic() || x.Op == ir.AggregateRef || x.Value.Kind() == value.Int ||
		x.Op == ir.FieldRef && s.root.node.Fields[x.Field].Initial.Kind() == value.Int
}

func expr(op ir.Op, args ...*ir.Expr) *ir.Expr { return &ir.Expr{Op: op, Args: args} }

func literal(v value.Value) *ir.Expr { return &ir.Expr{Op: ir.Literal, Value: v} }
