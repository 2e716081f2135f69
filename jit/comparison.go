package jit

import (
	"cmp"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// The indexes of a row of orders: what cmp.Compare gives, plus one.
const less, equal, greater = 0, 1, 2

// orders says whether a comparison holds when its left side is less than, equal to and greater than its right.
var orders = [...][3]bool{
	ir.Eq: {false, true, false}, ir.Ne: {true, false, true},
	ir.Lt: {true, false, false}, ir.Le: {true, true, false},
	ir.Gt: {false, false, true}, ir.Ge: {false, true, true},
}

// comparison is the flat form of a clause such as `used + params.size <= quota`. It builds no Value.
type comparison struct {
	terms []term
	holds [3]bool // see orders
	// The sums of the constants: on the left, and on the left less those on the right.
	left, difference int64
}

// term is a field or a parameter, with the factor of -1, 0 or 1 by which it counts towards each sum.
type term struct {
	field            ir.FieldID // None for a parameter
	param            ir.ParamID
	kind             value.Kind // that the field must hold: an Int, or a List for its length
	left, difference int64
}

// No sum of maxTerms numbers within ±small passes int64.
const maxTerms, small = 1 << 14, 1 << 48

func isSmall(n int64) bool { return uint64(n+small) <= 2*small }

// lowerComparison returns nil unless cond compares sums of this record's numbers.
func (b *block) lowerComparison(cond *ir.Expr) *comparison {
	if !cond.Op.IsComparison() {
		return nil
	}
	c, count := comparison{holds: orders[cond.Op]}, 0
	var add func(e *ir.Expr, left, difference int64) bool
	add = func(e *ir.Expr, left, difference int64) bool {
		t := term{field: ir.None, kind: value.Int, left: left, difference: difference}
		switch count++; {
		case count > maxTerms:
			return false
		case e.Op == ir.Add:
			return add(e.Args[0], left, difference) && add(e.Args[1], left, difference)
		case e.Op == ir.Sub:
			return add(e.Args[0], left, difference) && add(e.Args[1], -left, -difference)
		case e.Op == ir.Literal:
			c.left, c.difference = c.left+left*e.Value.Int(), c.difference+difference*e.Value.Int()
			return e.Value.Kind() == value.Int && isSmall(e.Value.Int())
		case e.Op == ir.FieldRef:
			t.field = e.Field
		case e.Op == ir.Len && e.Args[0].Op == ir.FieldRef:
			t.field, t.kind = e.Args[0].Field, value.List
		case e.Op == ir.ParamRef && isRequiredNumber(b.paramRules[e.Param]):
			t.param = e.Param
		default:
			return false
		}
		c.terms = append(c.terms, t)
		return true
	}
	if !add(cond.Args[0], 1, 1) || !add(cond.Args[1], 0, -1) {
		return nil
	}
	return new(c)
}

func isRequiredNumber(rule *ir.Param) bool {
	return rule != nil && rule.Required && (rule.Kind == ir.IntParam || rule.Kind == ir.CountParam)
}

// test needs parameters that the block has checked. If ok is false, the evaluator must decide.
func (c *comparison) test(r *Record, p *Params) (left int64, holds, ok bool) {
	left, difference := c.left, c.difference
	for i := range c.terms {
		var n int64
		t := &c.terms[i]
		if t.field == ir.None {
			n = p.values[t.param].n
		} else if n = r.fields[t.field].n; r.fields[t.field].v.Kind() != t.kind {
			return 0, false, false
		}
		if !isSmall(n) {
			return 0, false, false
		}
		left, difference = left+t.left*n, difference+t.difference*n
	}
	return left, c.holds[cmp.Compare(difference, 0)+1], true
}
