package jit

import (
	"math"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// argument is a parameter's value, sorted out once when it is set so that a step has little left to do. The zero argument is
// absent.
type argument struct {
	kinds uint8 // bit k is set if it is valid for the ir.ParamKind k
	n     int64 // what it is as an IntParam
	slot  slot
}

// isNull is the one bit that a null has. No ParamKind has that bit.
const isNull = 1 << 7

func newArgument(v value.Value) argument {
	g := argument{kinds: 1 << ir.AnyParam, slot: slotOf(v)}
	numeric := false
	switch v.Kind() {
	case value.Absent:
		g.kinds = 0
	case value.Null:
		g.kinds = isNull
	case value.Bool:
		g.kinds |= 1 << ir.BoolParam
	case value.Int:
		g.n, numeric = v.Int(), true
	case value.String:
		g.kinds |= 1 << ir.StringParam
		g.n, numeric = digits(v.Text())
	case value.List:
		g.kinds |= 1 << ir.ListParam
	case value.Fraction, value.Other:
	}
	if numeric {
		g.kinds |= 1 << ir.IntParam
	}
	if numeric && g.n >= 0 {
		g.kinds |= 1 << ir.CountParam
	}
	return g
}

// digits reads a string of digits. Unlike strconv, it takes no sign and allocates no error.
func digits(text string) (n int64, ok bool) {
	for i := range len(text) {
		digit := int64(text[i] - '0')
		if digit > 9 || n > (math.MaxInt64-digit)/10 {
			return 0, false
		}
		n = n*10 + digit
	}
	return n, text != ""
}

func (g *argument) satisfies(rule *ir.Param) bool {
	return g.kinds>>rule.Kind&1 != 0 || !rule.Required && (g.kinds == 0 || g.kinds == isNull && rule.Kind == ir.AnyParam)
}

// isNumber reports whether the rule asks for a number, and n is it.
func (g *argument) isNumber(rule *ir.Param) bool {
	return (rule.Kind == ir.IntParam || rule.Kind == ir.CountParam) && g.kinds&(1<<ir.IntParam) != 0
}

// as returns the value as a block with this rule reads it.
func (g *argument) as(rule *ir.Param) value.Value {
	if g.isNumber(rule) {
		return value.OfInt(g.n)
	}
	return g.slot.v
}
