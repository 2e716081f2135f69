package encode

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// Aggregate is the ghost array of a GROUP BY in an Unbounded model. No transaction writes it: its value in a state is
// the value before the transaction, plus the change in the contribution of each record that has been written.
type Aggregate struct {
	*ir.Aggregate
	Array *Array
	// NonNegative is set if no record contributes a negative amount.
	NonNegative bool
	// Reads lists the arrays on which a record's contribution depends.
	Reads []*Array
}

// FindAggregate returns the array of an aggregate over a type. The aggregate need not be one of the program's.
func (u *Unbounded) FindAggregate(entity *Entity, aggregate *ir.Aggregate) *Aggregate {
	if known := u.aggregates[aggregate]; known != nil {
		return known
	}
	signature := entity.Name + " " + entity.AggregateSignature(aggregate)
	if u.signatures[signature] == nil {
		u.signatures[signature] = newAggregate(entity, aggregate, signature)
	}
	u.aggregates[aggregate] = u.signatures[signature]
	return u.aggregates[aggregate]
}

func newAggregate(entity *Entity, source *ir.Aggregate, name string) *Aggregate {
	a := &Aggregate{Aggregate: source, NonNegative: isNonNegative(entity.Entity, source.Term), Reads: []*Array{entity.Status}}
	a.Array = &Array{Kind: AggregateArray, Name: name, Entity: entity, Aggregate: a, Numeric: true, Domain: integers}
	if a.NonNegative {
		a.Array.Domain = naturals
	}
	addField := func(x *ir.Expr) {
		if x.Op == ir.FieldRef {
			f := &entity.fields[x.Field]
			a.Reads = append(a.Reads, slices.DeleteFunc([]*Array{f.tag, f.number, f.counts}, func(a *Array) bool { return a == nil })...)
		}
	}
	source.Filter.Walk(addField)
	source.Term.Walk(addField)
	if source.Key != ir.None {
		addField(&ir.Expr{Op: ir.FieldRef, Field: source.Key})
	}
	return a
}

// isNonNegative reports whether an integer expression is never negative. A nil one is the 1 of a count.
func isNonNegative(entity *ir.Entity, x *ir.Expr) bool {
	switch {
	case x == nil || x.Op == ir.Len:
		return true
	case x.Op == ir.Literal:
		return x.Value.Int() >= 0
	case x.Op == ir.FieldRef:
		return entity.Fields[x.Field].Kind == ir.CounterField
	case x.Op == ir.Add || x.Op == ir.Mul:
		return isNonNegative(entity, x.Args[0]) && isNonNegative(entity, x.Args[1])
	}
	return false
}

// Contribution returns when a record is in the group of a key, which must be an id, and the amount that it then adds.
func (r Record) Contribution(aggregate *ir.Aggregate, key term.Term) (member, amount term.Term) {
	t := r.Terms
	member, amount = r.Exists(), r.one
	if aggregate.Key != ir.None && key != term.False {
		member = t.And(member, t.Equal(r.readField(aggregate.Key).tag, key))
	}
	if aggregate.Filter != nil {
		member = t.And(member, r.Holds(aggregate.Filter))
	}
	if aggregate.Term != nil {
		v := scope{Record: r}.evaluate(aggregate.Term)
		member, amount = t.And(member, t.EqualsAny(v.tag, tagNumber)), v.number
	}
	return member, amount
}

func (u *Unbounded) readAggregate(state State, entity *Entity, source *ir.Aggregate, key term.Term) term.Term {
	t, aggregate, keyIsID := u.Terms, u.FindAggregate(entity, source), term.True
	if source.Key == ir.None {
		key = u.zero
	} else if keyIsID = t.In(key, IDTags); keyIsID == term.False {
		return u.zero
	}
	total := u.compact(u.readInitial(aggregate.Array, key, term.False))
	var visited []term.Term
	for _, w := range state.log {
		if w.entity != entity || w.array != nil && !slices.Contains(aggregate.Reads, w.array) || slices.Contains(visited, w.index) {
			continue
		}
		isFirst := t.In(w.index, IDTags) // and is no alias of a record that has been counted
		for _, earlier := range visited {
			isFirst = t.And(isFirst, t.Not(t.Equal(w.index, earlier)))
		}
		visited = append(visited, w.index)
		contribute := func(in State) term.Term {
			member, amount := in.Record(entity, w.index).Contribution(source, key)
			return t.Ite(t.And(isFirst, member), amount, u.zero)
		}
		if now, before := contribute(state), contribute(u.Pre()); now != before {
			total = t.Sub(t.Add(total, u.compact(now)), u.compact(before))
		}
	}
	return t.Ite(keyIsID, total, u.zero)
}

// ReadAggregate returns the total of a group, which is 0 if the key is no id.
func (s State) ReadAggregate(entity *Entity, aggregate *ir.Aggregate, key term.Term) term.Term {
	return s.readAggregate(s, entity, aggregate, key)
}
