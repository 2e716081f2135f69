package transaction

import (
	"context"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/value"
)

// View is a store with the uncommitted writes of one transaction on top. It is the [jit.World] in which conditions are
// evaluated.
type View struct {
	ctx     context.Context
	engine  *Engine
	store   Store
	options *Options
	result  Result

	entries []*entry       // in the order first read
	index   map[Ref]*entry // of entries, once linear search is too slow
	deltas  deltaTable
}

// entry is one record that a transaction has read.
type entry struct {
	Write
	// step is the index in Result.Steps of the last step that created or stepped the record, or ir.None.
	step int
	// contributions holds, by AggregateID, what the record contributes at present. It is nil until the first write.
	contributions []contribution
	timeout       *Pending   // armed by this transaction
	calls         []*Pending // started by this transaction, with `cancel_on_exit`
}

// maxLinearSearch is the size up to which a slice is searched instead of a map.
const maxLinearSearch = 8

// NewView returns a view of a store with no writes.
func (e *Engine) NewView(ctx context.Context, store Store, options *Options) *View {
	if options == nil {
		options = &Options{}
	}
	return &View{ctx: ctx, engine: e, store: store, options: options}
}

func (v *View) loadEntry(ref Ref) (*entry, error) {
	if v.index == nil {
		for _, e := range v.entries {
			if e.Ref == ref {
				return e, nil
			}
		}
	} else if e := v.index[ref]; e != nil {
		return e, nil
	}
	record, err := v.store.Record(v.ctx, ref)
	if err != nil {
		return nil, err
	}
	v.entries = slices.Grow(v.entries, 1)[:len(v.entries)+1]
	e := v.entries[len(v.entries)-1] // not nil after a reset
	if e == nil {
		e = &entry{}
		v.entries[len(v.entries)-1] = e
	}
	*e = entry{Ref: ref, Before: record, After: record, step: ir.None}
	switch {
	case v.index != nil:
		v.index[ref] = e
	case len(v.entries) > maxLinearSearch:
		v.index = map[Ref]*entry{}
		for _, e := range v.entries {
			v.index[e.Ref] = e
		}
	}
	return e, nil
}

// Lookup returns a record, or nil if there is none. The caller must not modify it.
func (v *View) Lookup(ref Ref) (*jit.Record, error) {
	e, err := v.loadEntry(ref)
	if err != nil {
		return nil, err
	}
	return e.After, nil
}

// Holds evaluates a condition of the record's type that reads no parameter.
func (v *View) Holds(record *jit.Record, condition *ir.Expr) (bool, error) {
	return jitraw.Holds(record, condition, v)
}

// Reads returns the answers that came from outside the store so far.
func (v *View) Reads() []Read { return v.result.Reads }

// Record implements [jit.World].
func (v *View) Record(entity, id string) (*jit.Record, error) {
	entityID, loaded := v.engine.entityIDs[entity]
	if !loaded {
		return nil, nil
	}
	return v.Lookup(Ref{entityID, id})
}

// Add implements [jit.World]. The caller has checked that the id is unused.
func (v *View) Add(record *jit.Record) error {
	e, err := v.loadEntry(Ref{v.engine.entityIDs[record.Entity().Name()], record.ID()})
	if err == nil {
		e.After = record
	}
	return err
}

// NewID implements [jit.World].
func (v *View) NewID(entity string, route []int) string {
	id, loaded := v.engine.entityIDs[entity]
	if !loaded {
		id = ir.None
	}
	if v.options.GenerateID != nil {
		return v.options.GenerateID(id, route)
	}
	return v.store.GenerateID(id, route)
}

// Status implements [jit.Outside].
func (v *View) Status(entity, id string) (status string, err error) {
	if v.options.OutsideStatus != nil {
		status, err = v.options.OutsideStatus(v.ctx, entity, id)
	}
	v.result.Reads = append(v.result.Reads, Read{entity, id, status})
	return status, err
}

// Deleted implements [jit.Tombstones].
func (v *View) Deleted(entity, id string) bool {
	read := Read{Entity: entity, ID: id}
	if v.options.Deleted != nil && v.options.Deleted(entity, id) {
		read.Status = spec.DeletedStatus
	}
	v.result.Reads = append(v.result.Reads, read)
	return read.Status != ""
}

// Total implements [jit.Aggregator].
func (v *View) Total(aggregate *jit.Aggregate, key string) (value.Value, error) {
	group := Group{v.engine.entityIDs[aggregate.Entity().Name()], ir.AggregateID(aggregate.Index()), key}
	stored, err := v.store.Aggregate(v.ctx, group)
	if delta := v.deltas.find(group); delta != nil && err == nil {
		return stored.Add(delta.Amount), nil
	}
	return stored, err
}
