package jit

import (
	"math/bits"

	"github.com/temper/temper/internal/ir"
)

// overflowCheck tells cheaply that a block cannot overflow. One addition at most doubles the largest number in play, so it
// is enough that all of them have as many leading zero bits as there are additions.
type overflowCheck struct {
	mask   int64 // the bits that must be zero; none if the block adds nothing
	bits   int64 // of the literals
	fields []ir.FieldID
	params []ir.ParamID
}

func (h *overflowCheck) add(e *effect) {
	if e.op == ir.Increase {
		h.mask = h.mask>>1 | 1<<62
		h.fields = append(h.fields, e.field)
	}
	switch arg := e.node.Arg; {
	case e.literal:
		h.bits |= e.constant.n
	case arg.Op == ir.ParamRef:
		h.params = append(h.params, arg.Param)
	default:
		h.fields = append(h.fields, arg.Field)
	}
}

// maxReservedBits keeps the lengths of lists, which a block can raise, far below the mask.
const maxReservedBits = 24

// addComputed reserves the bits by which a sum with constant factors can raise the largest number in play.
func (h *overflowCheck) addComputed(e *effect) {
	h.fields = append(h.fields, e.field)
	weight := uint64(1) // of the counter itself
	var visit func(x *ir.Expr, factor uint64)
	visit = func(x *ir.Expr, factor uint64) {
		switch x.Op {
		case ir.Mul:
			visit(x.Args[1], min(factor*min(magnitude(x.Args[0]), 1<<maxReservedBits), 1<<maxReservedBits))
			return
		case ir.Literal:
			h.bits |= int64(magnitude(x))
		case ir.ParamRef:
			h.params = append(h.params, x.Param)
		case ir.FieldRef:
			h.fields = append(h.fields, x.Field)
		case ir.Status, ir.Len, ir.Add, ir.Sub, ir.RelatedStatus, ir.RelatedField, ir.AggregateRef, ir.IsTrue, ir.Empty, ir.NonBlank, ir.Eq,
			ir.Ne, ir.Lt, ir.Le, ir.Gt, ir.Ge, ir.OneOf, ir.NoneOf, ir.Contains, ir.NotContains, ir.Not, ir.And, ir.Or, ir.Implies:
		}
		for _, arg := range x.Args {
			visit(arg, factor)
		}
		weight += factor
	}
	visit(e.node.Arg, 1)
	for range bits.Len64(weight) {
		h.mask = h.mask>>1 | 1<<62
	}
	if bits.OnesCount64(uint64(h.mask)) > maxReservedBits {
		h.bits = -1 // every step needs a dry run
	}
}

func magnitude(literal *ir.Expr) uint64 {
	n := literal.Value.Int()
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

// mayOverflow reports whether some number is so close to the limit that the block might overflow.
func (h *overflowCheck) mayOverflow(r *Record, p *Params) bool {
	union := h.bits
	for _, id := range h.fields {
		union |= r.fields[id].n
	}
	if p != nil {
		for _, id := range h.params {
			union |= p.values[id].n
		}
	}
	return union&h.mask != 0 || union < 0
}

// overflows decides by a dry run whether a block that may overflow does.
func (b *block) overflows(r *Record, p *Params) bool {
	return !b.apply(r.Clone(), p, storedSpawns(nil))
}
