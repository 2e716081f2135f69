package transaction

import (
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// Group is one row of an aggregate's GROUP BY.
type Group struct {
	Entity    ir.EntityID // the type that the aggregate ranges over
	Aggregate ir.AggregateID
	Key       string // "" for an aggregate with no key
}

// Delta is an amount to add to a group. It is exact: past int64 its kind is value.Fraction.
type Delta struct {
	Group
	Amount value.Value
}

var zero = value.OfInt(0)

// contribution is what one record adds to one aggregate. The zero value is none.
type contribution struct {
	key    string
	amount value.Value
}

func computeContribution(record *jit.Record, aggregate *jit.Aggregate) contribution {
	if record != nil {
		if key, amount, ok := aggregate.Contribution(record); ok {
			return contribution{key, amount}
		}
	}
	return contribution{}
}

// Contributions returns what a record adds to each aggregate over its type, for a store that rebuilds its groups.
func (e *Engine) Contributions(entity ir.EntityID, record *jit.Record) []Delta {
	var deltas []Delta
	for i, aggregate := range e.entities[entity].handle.Aggregates() {
		if c := computeContribution(record, aggregate); c.amount.Kind() != value.Absent {
			deltas = append(deltas, Delta{Group{entity, ir.AggregateID(i), c.key}, c.amount})
		}
	}
	return deltas
}

// updateAggregates replaces the contributions of a record that was just created or stepped.
func (v *View) updateAggregates(e *entry) {
	aggregates := v.engine.entities[e.Entity].handle.Aggregates()
	isFirstWrite := e.contributions == nil
	if isFirstWrite {
		e.contributions = make([]contribution, len(aggregates))
	}
	for i := range aggregates {
		if !aggregates[i].Keyed() && !v.options.UnkeyedAggregates {
			continue
		}
		before, after := e.contributions[i], computeContribution(e.After, aggregates[i])
		if isFirstWrite {
			before = computeContribution(e.Before, aggregates[i])
		}
		e.contributions[i] = after
		if before.key == after.key && before.amount.Equal(after.amount) {
			continue
		}
		if before.amount.Kind() != value.Absent {
			v.deltas.add(Group{e.Entity, ir.AggregateID(i), before.key}, zero.Sub(before.amount))
		}
		if after.amount.Kind() != value.Absent {
			v.deltas.add(Group{e.Entity, ir.AggregateID(i), after.key}, after.amount)
		}
	}
}

// deltaTable accumulates deltas in the order of their first occurrence.
type deltaTable struct {
	rows  []Delta
	index map[Group]int // of rows, once linear search is too slow
}

func (t *deltaTable) find(group Group) *Delta {
	i, found := t.index[group]
	if t.index == nil {
		i = slices.IndexFunc(t.rows, func(d Delta) bool { return d.Group == group })
		found = i >= 0
	}
	if !found {
		return nil
	}
	return &t.rows[i]
}

func (t *deltaTable) add(group Group, amount value.Value) {
	if row := t.find(group); row != nil {
		row.Amount = row.Amount.Add(amount)
		return
	}
	t.rows = append(t.rows, Delta{group, amount})
	if len(t.rows) > maxLinearSearch {
		if t.index == nil {
			t.index = map[Group]int{}
		}
		for i := len(t.index); i < len(t.rows); i++ {
			t.index[t.rows[i].Group] = i
		}
	}
}

// listNonZero returns the deltas that change their group.
func (t *deltaTable) listNonZero() []Delta {
	return slices.DeleteFunc(slices.Clone(t.rows), func(d Delta) bool { return d.Amount.Equal(zero) })
}
