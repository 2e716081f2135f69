package diff

import (
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/tool/diff/product"
	"github.com/temper/temper/value"
)

// checkCarriedValues checks the store constraints that a swap applies to the records that the carries have changed.
func (s *storedCheck) checkCarriedValues(m *product.Mapping, carries []product.Carry) {
	_, forNew := s.NewTranslators(m)
	for _, rule := range m.New.FieldInvariants {
		change := newChange(brokenInvariant, rule.At, m, rule.Name, "change the carry's guard or `set`", "a carry can make an old %s break %s", m.Old.Name, rule.Name)
		isBroken, isDecidable := product.Or(), true
		for _, carry := range carries {
			isChanged := false
			rule.Assert.Walk(func(x *ir.Expr) {
				isChanged = isChanged || x.Op == ir.Status && forNew.State(carry.To) != carry.From || x.Op == ir.FieldRef && setsField(carry, x.Field)
				isDecidable = isDecidable && (!x.Op.IsRelated() || !setsField(carry, m.New.Links[x.Link].Field))
			})
			if isChanged {
				isBroken.Args = append(isBroken.Args, product.And(carry.Applies, product.Not(forNew.ExprAtSwap(buildPrecondition(m.New, carry.Carry, rule.Assert)))))
			}
		}
		if !isDecidable {
			s.reportUndecided(change, "the carry sets a reference through which it reads; check it against your stored records")
		} else if len(isBroken.Args) > 0 {
			s.queueProperty(m, change, isBroken, nil, nil)
		}
	}
	for id, field := range m.New.Fields {
		isSet := slices.ContainsFunc(carries, func(carry product.Carry) bool {
			return slices.ContainsFunc(carry.Set, func(set ir.Setting) bool { return int(set.Field) == id && (set.From != nil || !set.Value.Empty()) })
		})
		if isSet && (slices.ContainsFunc(m.New.RefFields, func(ref ir.RefField) bool { return int(ref.Field) == id }) ||
			slices.ContainsFunc(m.New.Keys, func(key ir.Key) bool { return slices.Contains(key.Fields, ir.FieldID(id)) })) {
			change := newChange(brokenInvariant, field.At, m, field.Name, "", "a carry can give %s.%s a value that its ref or key refuses", m.Old.Name, field.Name)
			s.reportUndecided(change, "check it against your stored records")
		}
	}
}

func setsField(carry product.Carry, field ir.FieldID) bool {
	return slices.ContainsFunc(carry.Set, func(set ir.Setting) bool { return set.Field == field })
}

// buildPrecondition returns the condition on a record of e under which the carry makes it satisfy postcondition.
func buildPrecondition(e *ir.Entity, carry *ir.Carry, postcondition *ir.Expr) *ir.Expr {
	zero := product.Literal(value.OfInt(0))
	// substitute takes the value of each setting before the next one. A negative result for a counter stops at 0.
	var substitute func(values []*ir.Expr) *ir.Expr
	substitute = func(values []*ir.Expr) *ir.Expr {
		if len(values) < len(carry.Set) {
			set, isRead := &carry.Set[len(values)], false
			postcondition.Walk(func(x *ir.Expr) { isRead = isRead || x.Op == ir.FieldRef && x.Field == set.Field })
			unclamped := substitute(append(slices.Clip(values), set.Expr()))
			if !isRead || set.From == nil || e.Fields[set.Field].Kind != ir.CounterField {
				return unclamped
			}
			isNegative := product.Apply(ir.Lt, set.From, zero)
			return product.Or(product.And(product.Not(isNegative), unclamped), product.And(isNegative, substitute(append(slices.Clip(values), zero))))
		}
		return product.Substitute(postcondition, func(x *ir.Expr) *ir.Expr {
			if x.Op == ir.Status {
				return product.Literal(value.OfString(e.States[carry.To].Name))
			}
			if i := slices.IndexFunc(carry.Set, func(set ir.Setting) bool { return x.Op == ir.FieldRef && set.Field == x.Field }); i >= 0 {
				return values[i]
			}
			return nil
		})
	}
	return substitute(nil)
}
