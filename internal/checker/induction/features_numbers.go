package induction

import (
	"slices"
	"strconv"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

func (b *viewBuilder) addNumber(f *feature, compared bool) {
	if len(b.numbers) < maxNumbers && b.isNew(f) {
		if b.numbers = append(b.numbers, f); compared && len(b.compared) < maxComparedNumbers {
			b.compared = append(b.compared, f)
		}
	}
}

func listOwnNumbers(entity *encode.Entity) []*ir.Expr {
	var numbers []*ir.Expr
	for id, field := range entity.Fields {
		if x := fieldExpr(ir.FieldID(id)); field.Kind == ir.ListField {
			numbers = append(numbers, apply(ir.Len, x))
		} else if entity.IsInteger(x) {
			numbers = append(numbers, x)
		}
	}
	return numbers
}

func (b *viewBuilder) addNumbers() {
	entity := b.view.entity
	numbers := listOwnNumbers(entity)
	visitTests(entity, func(x *ir.Expr, in *ir.Block) {
		if x.Op == ir.AggregateRef && len(x.Args) > 0 {
			if local := localize(entity, x, in, false); local != nil {
				numbers = append(numbers, local)
			}
		}
	})
	for _, x := range numbers {
		number := &feature{
			encode: func(records []encode.Record) term.Term { return records[0].Number(x) },
			text:   b.format(x), internal: readsGhost(entity, x), byID: isByID(x),
		}
		if len(b.numbers) == maxNumbers && number.byID {
			b.addBound(number, 0) // a creation preserves no claim about it unless it is 0 where there is no record
		}
		b.addNumber(number, true)
	}
	for _, sums := range [...]bool{false, true} {
		for _, source := range b.Types {
			for _, r := range b.references[source] {
				if b.level.relatesRecords() && r.target == entity && r.field > ir.IDField && source.Fields[r.field].Reference != ir.MultiReference {
					b.addAggregates(source, r.field, sums)
				}
			}
		}
	}
}

// addAggregates adds, for each status of a type, the count of its records that have a key, or the sum of each counter.
func (b *viewBuilder) addAggregates(over *encode.Entity, key ir.FieldID, sums bool) {
	amounts := []*ir.Expr{nil}
	if sums {
		amounts = slices.DeleteFunc(listOwnNumbers(over), func(x *ir.Expr) bool { return over.Queue == nil && readsGhost(over, x) })
	}
	for _, amount := range amounts {
		for state := range ir.StateID(len(over.States)) {
			aggregate := &ir.Aggregate{Key: key, Term: amount}
			if len(over.States) > 1 {
				aggregate.Filter = statusExpr(over, state)
			}
			b.addAggregate(over, aggregate, false)
		}
	}
}

func (b *viewBuilder) addAggregate(over *encode.Entity, aggregate *ir.Aggregate, compared bool) {
	b.addNumber(&feature{
		encode: func(records []encode.Record) term.Term {
			return records[0].ReadAggregate(over, aggregate, records[0].Index)
		},
		text: b.formatAggregate(over, aggregate, "Id"), internal: over.Queue != nil, byID: true,
	}, compared)
}

func (b *viewBuilder) addBound(number *feature, bound int64) {
	b.addPredicate(&feature{
		encode: func(records []encode.Record) term.Term { return b.Terms.In(number.encode(records), term.AtMost(bound)) },
		text:   number.text + " <= " + strconv.FormatInt(bound, 10), negation: number.text + " > " + strconv.FormatInt(bound, 10),
		internal: number.internal, byID: number.byID,
	})
}

func (b *viewBuilder) addOrder(left, right *feature) {
	b.addPredicate(&feature{
		encode: func(records []encode.Record) term.Term {
			return b.Terms.In(b.AddNumbers(left.encode(records), b.Terms.Scale(-1, right.encode(records))), term.AtMost(0))
		},
		text: left.text + " <= " + right.text, negation: left.text + " > " + right.text,
		internal: left.internal || right.internal, byID: left.byID && right.byID,
	})
}

// listConstants returns the integers that some types compare with, and their neighbours.
func listConstants(types ...*encode.Entity) []int64 {
	const largest = 1 << 60
	var constants []int64
	for _, entity := range types {
		visitTests(entity, func(x *ir.Expr, _ *ir.Block) {
			if n := x.Value.Int(); x.Op == ir.Literal && x.Value.Kind() == value.Int && -largest < n && n < largest {
				constants = append(constants, n-1, n, n+1)
			}
		})
	}
	slices.Sort(constants)
	return slices.Compact(constants)
}

func (b *viewBuilder) addComparisons() {
	for _, number := range b.numbers {
		b.addBound(number, 0)
		b.addBound(number, 1)
	}
	types := b.Types
	if b.view.entity != nil {
		types = []*encode.Entity{b.view.entity}
		for _, r := range b.references[b.view.entity] {
			types = append(types, r.target)
		}
	}
	limit, constants := len(b.predicates)+maxBounds, listConstants(types...)
	for _, left := range b.compared {
		for _, constant := range constants {
			if len(b.predicates) < limit {
				b.addBound(left, constant)
			}
		}
	}
	for _, left := range b.compared {
		for _, right := range b.numbers {
			if slices.Contains(b.compared, right) {
				b.addOrder(left, right)
			} else if !left.byID && len(b.compared)*len(b.numbers) <= maxBounds {
				b.addOrder(right, left)
			}
		}
	}
}

func (b *viewBuilder) addGlobalFeatures() {
	var ranged []*encode.Entity
	for _, over := range b.Types {
		for i := range over.Aggregates {
			if over.Aggregates[i].Key == ir.None {
				b.addAggregate(over, &over.Aggregates[i], true)
				ranged = append(ranged, over)
			}
		}
	}
	for _, over := range b.Types {
		if b.level.relatesRecords() && (slices.Contains(ranged, over) || over.Queue != nil && len(ranged) > 0) {
			b.addAggregates(over, ir.None, false)
			b.addAggregates(over, ir.None, true)
		}
	}
	b.addComparisons()
}
