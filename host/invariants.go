package host

import (
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// A proof starts from the empty store, so it does not cover records that are older than the tables. A commit therefore
// evaluates the assertions of each record that it wrote, and of each whose keyed aggregate it changed.

// aggregateReader is an invariant that reads an aggregate.
type aggregateReader struct {
	entity    *entityRules
	invariant *ir.Invariant
	keyField  ir.FieldID // holds the key of the group that a record reads
	// isUniform is set if records with the same status and key have the same result, so that one can stand for all.
	isUniform bool
	statuses  []ir.StateID // in which the invariant can be false
}

// collectInvariants sets the invariants of each type, and the readers of each aggregate.
func (r *rules) collectInvariants() {
	for _, e := range r.entities {
		for i := range e.Invariants {
			invariant := &e.Invariants[i]
			var reads []*ir.Expr
			invariant.Assert.Walk(func(x *ir.Expr) {
				if x.Op == ir.AggregateRef {
					reads = append(reads, x)
				}
			})
			if invariant.Kind != ir.Assertion || slices.ContainsFunc(reads, func(x *ir.Expr) bool { return len(x.Args) == 0 }) {
				continue // an aggregate with no key is only proved
			}
			e.invariants = append(e.invariants, invariant)
			for _, read := range reads {
				aggregate := &r.entities[read.Entity].aggregates[read.Aggregate]
				aggregate.readers = append(aggregate.readers, newAggregateReader(e, invariant, read.Args[0].Field))
			}
		}
	}
}

func newAggregateReader(e *entityRules, invariant *ir.Invariant, keyField ir.FieldID) aggregateReader {
	reader := aggregateReader{entity: e, invariant: invariant, keyField: keyField, isUniform: true}
	invariant.Assert.Walk(func(x *ir.Expr) {
		if x.Op == ir.FieldRef && x.Field != keyField || x.Op.IsRelated() && e.Links[x.Link].Field != keyField {
			reader.isUniform = false
		}
	})
	for _, status := range ir.StatesOrAll(e.Entity, invariant.When) {
		record, _ := e.handle.Restore("id", e.States[status].Name, nil) // the id and the status are valid
		if !isDecidedByStatus(record, invariant.Assert, true) {
			reader.statuses = append(reader.statuses, status)
		}
	}
	return reader
}

// isDecidedByStatus reports whether condition has the given result for every record with the status of record.
func isDecidedByStatus(record *jit.Record, condition *ir.Expr, result bool) bool {
	args := condition.Args
	switch op := condition.Op; {
	case op == ir.Not:
		return isDecidedByStatus(record, args[0], !result)
	case op == ir.Implies && result:
		return isDecidedByStatus(record, args[0], false) || isDecidedByStatus(record, args[1], true)
	case op == ir.Implies:
		return isDecidedByStatus(record, args[0], true) && isDecidedByStatus(record, args[1], false)
	case op == ir.Or && result, op == ir.And && !result:
		return slices.ContainsFunc(args, func(arg *ir.Expr) bool { return isDecidedByStatus(record, arg, result) })
	case op == ir.Or, op == ir.And:
		return !slices.ContainsFunc(args, func(arg *ir.Expr) bool { return !isDecidedByStatus(record, arg, result) })
	case slices.ContainsFunc(args, func(arg *ir.Expr) bool { return arg.Op != ir.Status && arg.Op != ir.Literal }):
		return false
	}
	holds, _ := jitraw.Holds(record, condition, nil) // it reads no other record
	return holds == result
}

// collectReverseLookups returns the fields by whose value a commit must find records.
func (r *rules) collectReverseLookups() map[fieldKey]bool {
	fields := map[fieldKey]bool{}
	for _, e := range r.entities {
		for _, aggregate := range e.aggregates {
			for _, reader := range aggregate.readers {
				fields[fieldKey{reader.entity.id, reader.keyField}] = true
			}
		}
	}
	return fields
}

// checkInvariants refuses an accepted transaction that leaves an invariant false.
func (o *overlay) checkInvariants(result *transaction.Result) error {
	for _, write := range result.Writes {
		e := o.rules.entities[write.Entity]
		if err := e.checkReferenceKinds(write.After); err != nil {
			return err
		}
		for _, invariant := range e.invariants {
			if err := checkAssertion(result.View, write.After, invariant); err != nil {
				return err
			}
		}
	}
	for _, delta := range result.Deltas {
		for _, reader := range o.rules.entities[delta.Entity].aggregates[delta.Aggregate].readers {
			if err := o.checkGroupReaders(result, reader, delta.Key); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkReferenceKinds refuses a value that no step can store in a reference, but that earlier tables may have left there.
func (e *entityRules) checkReferenceKinds(record *jit.Record) error {
	for _, id := range e.references {
		field := &e.Fields[id]
		if v := jitraw.Get(record, id); !field.Reference.Holds(v) && !v.Equal(field.Initial) {
			return newRefusal(BadReference, getRef(record), field.Name, "the reference %s of %s holds %.80s, which is not an id", field.Name, getRef(record), v)
		}
	}
	return nil
}

// checkAssertion accepts a nil record.
func checkAssertion(view *transaction.View, record *jit.Record, invariant *ir.Invariant) error {
	if record == nil || len(invariant.When) > 0 && !slices.Contains(invariant.When, jitraw.Status(record)) {
		return nil
	}
	if holds, err := view.Holds(record, invariant.Assert); holds || err != nil {
		return err
	}
	return newRefusal(InvariantViolated, getRef(record), invariant.Name,
		"%s would break the invariant %s in %s: it needs %s", getRef(record), invariant.Name, record.Status(), invariant.Text)
}

// checkGroupReaders evaluates an invariant on the records that read the group of a key.
func (o *overlay) checkGroupReaders(result *transaction.Result, reader aggregateReader, key string) error {
	e := reader.entity
	check := func(id string) error {
		record, err := result.View.Lookup(transaction.Ref{Entity: e.id, ID: id})
		if err != nil {
			return err
		}
		return checkAssertion(result.View, record, reader.invariant)
	}
	if reader.keyField == ir.IDField {
		return check(key)
	}
	if err := o.flush(); err != nil {
		return err
	}
	pageSize := scanPageSize
	if reader.isUniform {
		pageSize = len(result.Writes) + 1 // so that the page has a record that this transaction leaves as it is
	}
	for _, status := range reader.statuses {
		term := formatTerm(e.States[status].Name, e.Fields[reader.keyField].Name, value.OfString(key))
		for after, more := "", true; more; {
			rows, err := o.tx.IndexedRecords(o.ctx, e.Name, term, after, pageSize)
			if err != nil {
				return o.noteStoreError(err)
			}
			for _, row := range rows {
				o.cacheRecord(row)
				if after, err = row.ID, check(row.ID); err != nil {
					return err
				}
			}
			more = len(rows) == pageSize && !reader.isUniform
		}
	}
	return nil
}
