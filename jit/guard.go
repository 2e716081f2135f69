package jit

import (
	"math"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// clause is one instruction of a guard. Most clauses of real specs bound one counter, bool or list length, and are
// tested in the step's own loop. A comparison of sums and a test of a related status have fast paths. The others,
// and whatever a fast path cannot decide, go to the evaluator.
type clause struct {
	bound
	kind    value.Kind // of the bound's field
	sums    *comparison
	related *statusTest
	members map[string]bool // see listMembers
	cond    *ir.Expr
	refused *site
}

// measure says which number of a field a bound applies to.
type measure uint8

const (
	unbounded measure = iota // the clause is no bound
	count
	truth // 0 or 1
	length
)

// bound holds when min <= the measure of field <= max.
type bound struct {
	measure  measure
	field    ir.FieldID
	min, max int64
}

func (b bound) excludes(n int64) bool { return n < b.min || n > b.max }

func (b *block) lowerClause(i int) clause {
	entity, cond := b.action.entity, b.node.Guard[i].Cond
	c := clause{cond: cond, refused: &site{kind: Condition, action: b.action, block: b, index: i}}
	if c.refused.reference = referenceTestAt(entity.node, b.node.Guard, i); c.refused.reference != nil {
		return c
	}
	kinds := [...]ir.FieldKind{count: ir.CounterField, truth: ir.BoolField, length: ir.ListField}
	// A field of another kind may hold any value.
	if bound := boundOf(cond); bound.measure != unbounded && entity.node.Fields[bound.field].Kind == kinds[bound.measure] {
		c.bound, c.kind = bound, entity.node.Fields[bound.field].Initial.Kind()
	} else {
		c.sums, c.related, c.members = b.lowerComparison(cond), entity.lowerStatusTest(cond), listMembers(cond)
	}
	return c
}

// listMembers returns the set of cond's literals if it tests a field or a parameter against many strings, or else nil.
func listMembers(cond *ir.Expr) map[string]bool {
	const minLiteralCount = 4 // fewer are compared faster than a string is hashed
	if cond.Op != ir.OneOf && cond.Op != ir.NoneOf || len(cond.Args) <= minLiteralCount {
		return nil
	}
	if op := cond.Args[0].Op; op != ir.FieldRef && op != ir.ParamRef {
		return nil
	}
	members := make(map[string]bool, len(cond.Args))
	for _, literal := range cond.Args[1:] {
		if literal.Value.Kind() != value.String {
			return nil
		}
		members[literal.Value.Text()] = true
	}
	return members
}

// boundOf returns the bound that a condition states, or the zero bound.
func boundOf(cond *ir.Expr) bound {
	if field, ok := testedField(cond, ir.IsTrue); ok {
		return bound{truth, field, 1, 1}
	}
	if cond.Op == ir.Not {
		if field, ok := testedField(cond.Args[0], ir.IsTrue); ok {
			return bound{truth, field, 0, 0}
		}
	}
	if !cond.Op.IsComparison() || cond.Op == ir.Ne || cond.Args[1].Op != ir.Literal {
		return bound{}
	}
	subject, limit := cond.Args[0], cond.Args[1].Value
	if field, ok := testedField(cond, ir.Eq); ok && limit.Kind() == value.Bool {
		return bound{truth, field, limit.Int(), limit.Int()}
	}
	b := bound{measure: count, min: math.MinInt64, max: math.MaxInt64}
	if subject.Op == ir.Len {
		b.measure, subject = length, subject.Args[0]
	}
	if subject.Op != ir.FieldRef || limit.Kind() != value.Int || limit.Int() == b.min || limit.Int() == b.max {
		return bound{}
	}
	b.field = subject.Field
	n, holds := limit.Int(), orders[cond.Op]
	if !holds[less] {
		b.min = n
	}
	if !holds[greater] {
		b.max = n
	}
	switch {
	case holds[equal]:
	case holds[less]:
		b.max--
	default:
		b.min++
	}
	return b
}

// testedField returns f if cond is op(f, ...).
func testedField(cond *ir.Expr, op ir.Op) (ir.FieldID, bool) {
	if cond.Op != op || cond.Args[0].Op != ir.FieldRef {
		return ir.None, false
	}
	return cond.Args[0].Field, true
}

// evaluate returns the refusal that a clause gives, or the zero Result.
func (b *block) evaluate(c *clause, r *Record, p *Params, w World) Result {
	s := scope{record: r, self: r, world: w, block: b, params: p}
	var holds bool
	if c.members != nil {
		s.found = s.value(c.cond.Args[0])
		holds = (s.found.Kind() == value.String && c.members[s.found.Text()]) == (c.cond.Op == ir.OneOf)
	} else {
		holds = s.holds(c.cond)
	}
	switch {
	case s.err != nil:
		return failed(s.err)
	case holds:
		return Result{}
	case c.refused.reference != nil:
		return c.refused.reference.refuse(c.refused, r, p)
	}
	return c.refused.refuse(r, s.found)
}
