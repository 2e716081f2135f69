package transaction

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// Memory is a copy-on-write [Store] with its pending work. Records are immutable, so clones share them. Any number of
// goroutines may read or clone a Memory while none runs a transaction on it.
type Memory struct {
	// Options applies to each transaction and is copied by Clone. [NewMemory] sets TrustSourceParams, CheckEntryRules,
	// DetectUnderflow and UnkeyedAggregates.
	Options Options

	engine       *Engine
	tables       []*table // by EntityID
	pending      *pendingList
	startedCount int
	idCounters   idCounters
}

// table holds the records of one type.
type table struct {
	shared  atomic.Bool   // a clone refers to it, so it is copied before a write
	records []*jit.Record // in the order of creation
	index   map[string]int
	groups  map[Group]value.Value // without those of value 0
	keys    map[Key]string
}

type pendingList struct {
	shared atomic.Bool
	items  []*Pending // ordered by Number
}

// NewMemory returns an empty store.
func NewMemory(engine *Engine) *Memory {
	m := &Memory{
		Options: Options{TrustSourceParams: true, CheckEntryRules: true, DetectUnderflow: true, UnkeyedAggregates: true},
		engine:  engine, tables: make([]*table, len(engine.entities)), pending: &pendingList{},
	}
	for i := range m.tables {
		m.tables[i] = &table{}
	}
	return m
}

// Engine returns the engine that executes the store's transactions.
func (m *Memory) Engine() *Engine { return m.engine }

// Clone returns an independent store, in time proportional to the number of types.
func (m *Memory) Clone() *Memory {
	clone := *m
	clone.tables = slices.Clone(m.tables)
	for _, t := range m.tables {
		t.shared.Store(true)
	}
	m.pending.shared.Store(true)
	return &clone
}

// Run executes a request and applies its result. Request.Pending must be pending in this store.
func (m *Memory) Run(request Request) (*Result, error) { return m.run(request, nil) }

// run uses the memory of reused, unless that is nil or the request performs pending work.
func (m *Memory) run(request Request, reused *transaction) (result *Result, err error) {
	if p := request.Pending; p != nil && m.Pending(p.Number) != p {
		return nil, fmt.Errorf("the %s with the number %d is not pending", p.Kind, p.Number)
	}
	if m.Options.BindCallers {
		m.engine.bindCaller(&request)
	}
	counters := m.idCounters
	m.reserveIDs(&request)
	if reused == nil || request.Pending != nil {
		result, err = m.engine.Execute(context.Background(), m, request, &m.Options)
	} else {
		reused.reset()
		result, err = reused.execute(request)
	}
	if err != nil || !result.Committed() {
		m.idCounters = counters
	}
	if err == nil {
		m.apply(result)
	}
	return result, err
}

func (m *Memory) apply(result *Result) {
	if used := result.Request.Pending; used != nil {
		m.removePending(func(p *Pending) bool { return p == used })
	}
	for i := range result.Writes {
		write := &result.Writes[i]
		m.writableTable(write.Entity).put(write.After)
		if write.CancelsTimeout || write.Exited && len(m.engine.entities[write.Entity].Calls) > 0 {
			m.removePending(func(p *Pending) bool {
				return p.Ref == write.Ref && (p.Kind == Timeout && write.CancelsTimeout || p.Kind == Call && write.Exited && p.Call.CancelOnExit)
			})
		}
	}
	for _, change := range result.Keys {
		m.writableTable(change.Entity).changeKey(change)
	}
	for _, delta := range result.Deltas {
		m.writableTable(delta.Entity).addDelta(delta)
	}
	for _, p := range result.Started {
		m.Start(p)
	}
}

// Start numbers work and makes it pending. [Memory.Run] calls it; so may a caller of [Memory.Put].
func (m *Memory) Start(p *Pending) {
	m.startedCount++
	p.Number = m.startedCount
	list := m.writablePending()
	list.items = append(list.items, p)
}

// Put stores a record with no transaction: it checks no constraint and starts no timer. It is for a store that does not
// start empty. The caller must not modify the record afterwards.
func (m *Memory) Put(record *jit.Record) {
	entity := m.engine.entityIDs[record.Entity().Name()]
	t, before := m.writableTable(entity), m.Lookup(Ref{entity, record.ID()})
	t.put(record)
	for _, delta := range m.engine.Contributions(entity, before) {
		t.addDelta(Delta{delta.Group, zero.Sub(delta.Amount)})
	}
	for _, delta := range m.engine.Contributions(entity, record) {
		t.addDelta(delta)
	}
	for i := range m.engine.entities[entity].Keys {
		key := &m.engine.entities[entity].Keys[i]
		t.changeKey(KeyChange{Key{entity, i, FormatKey(before, key)}, record.ID(), true})
		if text := FormatKey(record, key); text != "" {
			t.changeKey(KeyChange{Key{entity, i, text}, record.ID(), false})
		}
	}
}

func (m *Memory) writableTable(entity ir.EntityID) *table {
	if t := m.tables[entity]; t.shared.Load() {
		m.tables[entity] = &table{
			records: slices.Clone(t.records), index: maps.Clone(t.index), groups: maps.Clone(t.groups), keys: maps.Clone(t.keys),
		}
	}
	return m.tables[entity]
}

func (m *Memory) writablePending() *pendingList {
	if m.pending.shared.Load() {
		m.pending = &pendingList{items: slices.Clone(m.pending.items)}
	}
	return m.pending
}

func (m *Memory) removePending(matches func(*Pending) bool) {
	if slices.ContainsFunc(m.pending.items, matches) {
		list := m.writablePending()
		list.items = slices.DeleteFunc(list.items, matches)
	}
}

// find returns the index of a record in t.records, or -1.
func (t *table) find(id string) int {
	if t.index == nil {
		return slices.IndexFunc(t.records, func(r *jit.Record) bool { return r.ID() == id })
	}
	if i, found := t.index[id]; found {
		return i
	}
	return -1
}

func (t *table) put(record *jit.Record) {
	if i := t.find(record.ID()); i >= 0 {
		t.records[i] = record
		return
	}
	t.records = append(t.records, record)
	if len(t.records) > maxLinearSearch {
		if t.index == nil {
			t.index = map[string]int{}
		}
		for i := len(t.index); i < len(t.records); i++ {
			t.index[t.records[i].ID()] = i
		}
	}
}

func (t *table) changeKey(change KeyChange) {
	switch {
	case change.Release:
		delete(t.keys, change.Key)
	case t.keys == nil:
		t.keys = map[Key]string{change.Key: change.ID}
	default:
		t.keys[change.Key] = change.ID
	}
}

func (t *table) groupValue(group Group) value.Value {
	if v, found := t.groups[group]; found {
		return v
	}
	return zero
}

func (t *table) addDelta(delta Delta) {
	switch sum := t.groupValue(delta.Group).Add(delta.Amount); {
	case sum.Equal(zero):
		delete(t.groups, delta.Group)
	case t.groups == nil:
		t.groups = map[Group]value.Value{delta.Group: sum}
	default:
		t.groups[delta.Group] = sum
	}
}

// Lookup returns a record, or nil if there is none. The caller must not modify it.
func (m *Memory) Lookup(ref Ref) *jit.Record {
	t := m.tables[ref.Entity]
	if i := t.find(ref.ID); i >= 0 {
		return t.records[i]
	}
	return nil
}

// Records returns the records of a type in the order of their creation. The caller must not modify them, and the slice
// is valid until the next transaction.
func (m *Memory) Records(entity ir.EntityID) []*jit.Record { return m.tables[entity].records }

// AllPending returns the pending work in the order started. The slice is valid until the next transaction.
func (m *Memory) AllPending() []*Pending { return m.pending.items }

// Pending returns the work with a number, or nil if it is not pending.
func (m *Memory) Pending(number int) *Pending {
	i, found := slices.BinarySearchFunc(m.pending.items, number, func(p *Pending, n int) int { return p.Number - n })
	if !found {
		return nil
	}
	return m.pending.items[i]
}

// View returns the committed state as a [jit.World], with the hooks of m.Options.
func (m *Memory) View() *View { return m.engine.NewView(context.Background(), m, &m.Options) }

// Holds evaluates a condition of the record's type that reads no parameter. The error is one of a hook.
func (m *Memory) Holds(record *jit.Record, condition *ir.Expr) (bool, error) {
	return m.View().Holds(record, condition)
}

// Record implements [Store].
func (m *Memory) Record(_ context.Context, ref Ref) (*jit.Record, error) { return m.Lookup(ref), nil }

// Aggregate implements [Store].
func (m *Memory) Aggregate(_ context.Context, group Group) (value.Value, error) {
	return m.tables[group.Entity].groupValue(group), nil
}

// KeyHolder implements [Store].
func (m *Memory) KeyHolder(_ context.Context, key Key) (string, error) {
	return m.tables[key.Entity].keys[key], nil
}
