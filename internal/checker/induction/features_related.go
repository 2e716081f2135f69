package induction

import (
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// follow returns the record behind a reference, and when there is one.
func (r reference) follow(source encode.Record) (target encode.Record, exists term.Term) {
	id := source.Tag(r.id)
	target = source.Record(r.target, id)
	return target, source.Terms.And(source.Terms.In(id, encode.IDTags), target.Exists())
}

func (b *viewBuilder) formatTarget(r reference) formatter {
	return formatter{b.Schema, r.target, r.target.Name + "[" + b.format(r.id) + "]."}
}

// addRelated adds a predicate that is false unless a reference finds a record.
func (b *viewBuilder) addRelated(r reference, text, negation string, internal bool, test func(source, target encode.Record) term.Term) {
	isArray := r.field > ir.IDField && b.view.entity.Fields[r.field].Reference == ir.MultiReference
	b.addPredicate(&feature{
		encode: func(records []encode.Record) term.Term {
			target, exists := r.follow(records[0])
			return b.Terms.And(exists, test(records[0], target))
		},
		text: text, negation: negation, isRelated: true, internal: internal || isArray || r.field == ir.None,
	})
}

func (b *viewBuilder) addStatusFeatures() {
	for _, r := range b.references[b.view.entity] {
		f, first := b.formatTarget(r), len(b.predicates)
		b.addRelated(r, f.prefix+"status != null", f.prefix+"status == null", false, func(_, _ encode.Record) term.Term { return term.True })
		for state := range ir.StateID(len(r.target.States)) {
			test := statusExpr(r.target, state)
			b.addRelated(r, f.format(test), f.formatNegation(test), false, func(_, target encode.Record) term.Term { return target.StatusIn(state) })
		}
		for _, added := range b.predicates[first:] {
			added.byID = r.field == ir.IDField || r.field == ir.None
		}
	}
}

// listNames returns the id and each field of a type that holds a string or any value.
func listNames(entity *encode.Entity) []ir.FieldID {
	names := []ir.FieldID{ir.IDField}
	for field := ir.IDField + 1; int(field) < len(entity.Fields); field++ {
		if entity.Fields[field].Kind == ir.AnyField && entity.IsModelled(field) {
			names = append(names, field)
		}
	}
	return names
}

func (b *viewBuilder) addRelatedFeatures() {
	entity := b.view.entity
	for _, r := range b.references[entity] {
		f := b.formatTarget(r)
		exists := f.prefix + "status != null && "
		tests := listOwnTests(r.target)
		for _, test := range tests[:min(len(tests), maxRelatedTests)] {
			hasAggregate := false
			test.Walk(func(x *ir.Expr) { hasAggregate = hasAggregate || x.Op == ir.AggregateRef })
			b.addRelated(r, "("+exists+f.format(test)+")", "", hasAggregate || readsGhost(r.target, test), func(_, target encode.Record) term.Term { return target.Holds(test) })
		}
		ours, theirs := listNames(entity), listNames(r.target)[1:]
		for _, own := range ours {
			for _, other := range theirs {
				if own == ir.IDField || len(ours)*len(theirs) <= maxFieldPairs || entity.Fields[own].Name == r.target.Fields[other].Name {
					b.addRelatedEquality(r, own, other)
				}
			}
		}
		ownNumbers, otherNumbers := listOwnNumbers(entity), listOwnNumbers(r.target)
		for _, own := range ownNumbers[:min(len(ownNumbers), maxComparedNumbers/2)] {
			for _, other := range otherNumbers[:min(len(otherNumbers), maxComparedNumbers/2)] {
				b.addRelatedOrder(r, own, " <= ", term.AtMost(0), other)
				b.addRelatedOrder(r, own, " >= ", term.AtLeast(0), other)
			}
		}
	}
}

func (b *viewBuilder) addRelatedEquality(r reference, own, other ir.FieldID) {
	f := b.formatTarget(r)
	left, right := f.format(fieldExpr(other)), b.format(fieldExpr(own))
	text, negation := left+" == "+right, left+" != "+right
	if own != ir.IDField { // which is never null
		text, negation = "("+f.prefix+"status != null && "+text+")", ""
	}
	b.addRelated(r, text, negation, b.view.entity.IsGhost(own) || r.target.IsGhost(other), func(source, target encode.Record) term.Term {
		return source.FieldEquals(own, target, other)
	})
}

func (b *viewBuilder) addRelatedOrder(r reference, own *ir.Expr, operator string, difference term.Set, other *ir.Expr) {
	text := b.format(own) + operator + b.formatTarget(r).format(other)
	b.addRelated(r, text, "", readsGhost(b.view.entity, own) || readsGhost(r.target, other), func(source, target encode.Record) term.Term {
		return b.Terms.In(b.AddNumbers(source.Number(own), b.Terms.Scale(-1, target.Number(other))), difference)
	})
}
