package ir

import (
	"github.com/temper/temper/spec/expr"
	"github.com/temper/temper/value"
)

// aggregate compiles `exists` to `count > 0`, and `all` to a count of the counterexamples that is 0.
func (s scope) aggregate(parts expr.AggregateParts) *Expr {
	ref := &Expr{Op: AggregateRef, Entity: s.entityID(parts.Type.Name), Aggregate: None}
	if parts.KeyValue != nil {
		ref.Args = []*Expr{s.expr(parts.KeyValue)}
	}
	if ref.Entity != None {
		ref.Aggregate = s.entities[ref.Entity].addAggregate(parts)
	}
	switch zero := literal(value.OfInt(0)); parts.Function {
	case expr.Exists:
		return &Expr{Op: Gt, Args: []*Expr{ref, zero}}
	case expr.All:
		return &Expr{Op: Eq, Args: []*Expr{ref, zero}}
	}
	return ref
}

// addAggregate returns the id of an aggregate over e, which it adds unless an equal one exists.
func (e *entityCompiler) addAggregate(parts expr.AggregateParts) AggregateID {
	in, aggregate := scope{entityCompiler: e}, Aggregate{Key: None}
	if parts.KeyField != nil {
		aggregate.Key = e.field(parts.KeyField.Args[0].Name)
	}
	filter := mapSlice(parts.Filter, in.condition)
	switch parts.Function {
	case expr.Sum:
		aggregate.Term = in.expr(parts.Body)
	case expr.All:
		filter = append(filter, &Expr{Op: Not, Args: []*Expr{in.condition(parts.Body)}})
	}
	if len(filter) == 1 {
		aggregate.Filter = filter[0]
	} else if len(filter) > 1 {
		aggregate.Filter = &Expr{Op: And, Args: filter}
	}
	signature := e.node.AggregateSignature(&aggregate)
	id, known := e.aggregateIDs[signature]
	if !known {
		id = AggregateID(len(e.node.Aggregates))
		e.aggregateIDs[signature], e.node.Aggregates = id, append(e.node.Aggregates, aggregate)
	}
	return id
}
