package jit

import (
	"errors"
	"fmt"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// Aggregator is a World that can total the aggregates that conditions read: count, sum, exists and all.
type Aggregator interface {
	// Total returns the sum of the amounts that the records of a group contribute: see [Aggregate.Contribution]. It
	// covers every record as it is now, also the one that takes the step. The total of an empty group is 0. The key is
	// empty only for an aggregate that is not keyed.
	Total(g *Aggregate, key string) (value.Value, error)
}

// Aggregate is the handle of one GROUP BY over the records of a type.
type Aggregate struct {
	entity    *Entity
	node      *ir.Aggregate
	index     int
	signature string
}

// Aggregates returns each distinct aggregate that ranges over the type. The caller must not change the slice.
func (e *Entity) Aggregates() []*Aggregate { return e.aggregates }

// Entity returns the type that the aggregate ranges over.
func (g *Aggregate) Entity() *Entity { return g.entity }

// Index returns the index of g in [Entity.Aggregates].
func (g *Aggregate) Index() int { return g.index }

// Keyed reports whether the records are grouped by a field. Otherwise they form one group, whose key is empty.
func (g *Aggregate) Keyed() bool { return g.node.Key != ir.None }

// Signature returns a text that identifies the aggregate across versions of a spec.
func (g *Aggregate) Signature() string { return g.signature }

// Contribution returns the group of a record and the exact integer that it adds to the group's total. It reports false
// if the record is in no group. It panics if the record is of another entity.
func (g *Aggregate) Contribution(r *Record) (key string, amount value.Value, ok bool) {
	if r.entity != g.entity {
		panic(errForeignHandle)
	}
	if g.Keyed() {
		if key = stringOf(r.fields[g.node.Key].v); key == "" {
			return "", value.OfInt(0), false
		}
	}
	s := scope{record: r, self: r}
	switch {
	case g.node.Filter != nil && !s.holds(g.node.Filter):
		return "", value.OfInt(0), false
	case g.node.Term == nil:
		return key, value.OfInt(1), true
	}
	return key, s.value(g.node.Term), true
}

// amountIn returns what r adds to the group of key.
func (g *Aggregate) amountIn(key string, r *Record) value.Value {
	if r.entity == g.entity {
		if group, amount, ok := g.Contribution(r); ok && group == key {
			return amount
		}
	}
	return value.OfInt(0)
}

// Total scans the records of the aggregate's type.
func (m *Memory) Total(g *Aggregate, key string) (value.Value, error) {
	total := value.OfInt(0)
	for id, r := range m.records[g.entity.Name()] {
		if r.entity != g.entity {
			return value.Value{}, fmt.Errorf("%s %q: %w", g.entity.Name(), id, errForeignHandle)
		}
		total = total.Add(g.amountIn(key, r))
	}
	return total, nil
}

var errAggregateNotLoaded = errors.New("an aggregate ranges over a type that is not loaded")

// total evaluates an ir.AggregateRef.
func (s *scope) total(e *ir.Expr) value.Value {
	if e.Entity == ir.None && s.err == nil {
		s.err = errAggregateNotLoaded
	}
	if s.err != nil {
		return value.OfNull()
	}
	g, key := s.record.entity.tables.entities[e.Entity].aggregates[e.Aggregate], ""
	if g.Keyed() {
		if key = stringOf(s.value(e.Args[0])); key == "" {
			return value.OfInt(0)
		}
	}
	if s.world == nil {
		return g.amountIn(key, s.self)
	}
	aggregator, ok := s.world.(Aggregator)
	if !ok {
		s.err = fmt.Errorf("a condition reads an aggregate over %s, and the World is not a jit.Aggregator", g.entity.Name())
		return value.OfNull()
	}
	var total value.Value
	total, s.err = aggregator.Total(g, key)
	return total
}
