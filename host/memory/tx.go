package memory

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/google/btree"

	"github.com/temper/temper/host/store"
)

// tx writes in place, and keeps an undo log.
type tx struct {
	*rows
	mu                *sync.RWMutex
	locked            bool
	committed         bool
	undoLog           []func()
	initialEventCount int // a rollback truncates the journal to it
}

func (t *tx) onRollback(undo func()) { t.undoLog = append(t.undoLog, undo) }

func (t *tx) end() {
	if !t.locked {
		return // it has written nothing
	}
	defer t.mu.Unlock()
	if !t.committed {
		for _, undo := range slices.Backward(t.undoLog) {
			undo()
		}
		for _, event := range t.journal[t.initialEventCount:] {
			events := t.recordEvents[event.Ref]
			t.recordEvents[event.Ref] = events[:len(events)-1]
		}
		t.journal = t.journal[:t.initialEventCount]
	}
}

func (t *tx) Load(ctx context.Context, ids *store.RowIDs) (*store.Rows, error) {
	rows := ids.NewRows()
	rows.TablesVersion = int64(len(t.tables))
	for i, id := range ids.Records {
		if row, found := t.records[id]; found {
			rows.Records[i] = row
		}
	}
	for i, id := range ids.Keys {
		rows.Keys[i].Holder = t.keys[id]
	}
	for i, id := range ids.Groups {
		rows.Groups[i].Value = t.groups[id]
	}
	for i, id := range ids.Receipts {
		rows.Receipts[i].Body = t.receipts[id]
	}
	for i := range ids.Jobs {
		if job, found := t.jobsByID.Get(rows.Jobs[i]); found {
			rows.Jobs[i] = job
		}
	}
	return rows, ctx.Err()
}

func (t *tx) Jobs(ctx context.Context, after store.JobID, limit int) ([]store.Job, error) {
	first := store.Job{Ref: after.Ref, Name: successor(after.Name)}
	return readPage(t.jobsByID, first, limit, func(job store.Job) (store.Job, bool) { return job, true }), ctx.Err()
}

func (t *tx) Apply(_ context.Context, b *store.Batch) error {
	if !t.locked {
		t.mu.Lock()
		t.locked = true
	}
	t.applyClears(b)
	t.applyRecords(b)
	t.applyDerivedRows(b)
	for _, job := range b.Jobs {
		previous := t.replaceJob(job)
		t.onRollback(func() { t.replaceJob(previous) })
	}
	t.applyJournal(b)
	return nil
}

// setEntry sets m[key] to value if present is true, and otherwise deletes it.
func setEntry[K comparable, V any](t *tx, m map[K]V, key K, value V, present bool) {
	write := func(value V, present bool) {
		if present {
			m[key] = value
		} else {
			delete(m, key)
		}
	}
	previous, found := m[key]
	write(value, present)
	t.onRollback(func() { write(previous, found) })
}

func setVariable[T any](t *tx, variable *T, value T) {
	previous := *variable
	*variable = value
	t.onRollback(func() { *variable = previous })
}

func (t *tx) applyClears(b *store.Batch) {
	if b.ClearKeys {
		setVariable(t, &t.keys, map[store.KeyID]string{})
	}
	if b.ClearIndex {
		setVariable(t, &t.index, map[indexTerm]*btree.BTreeG[string]{})
	}
	if len(b.ClearAggregates) > 0 {
		setVariable(t, &t.groups, maps.Clone(t.groups))
		maps.DeleteFunc(t.groups, func(id store.GroupID, _ string) bool { return slices.Contains(b.ClearAggregates, id.AggregateID) })
	}
}

func (t *tx) applyRecords(b *store.Batch) {
	for _, row := range b.Inserts {
		setEntry(t, t.records, row.Ref, row, true)
		t.refs.ReplaceOrInsert(row.Ref)
		t.onRollback(func() { t.refs.Delete(row.Ref) })
	}
	for _, row := range b.Updates {
		setEntry(t, t.records, row.Ref, row, true)
	}
	for _, receipt := range b.Receipts {
		setEntry(t, t.receipts, receipt.ReceiptID, receipt.Body, true)
	}
}

func (t *tx) applyDerivedRows(b *store.Batch) {
	for _, key := range b.Keys {
		setEntry(t, t.keys, key.KeyID, key.Holder, key.Holder != "")
	}
	for _, change := range b.Index {
		if t.changeIndex(change) {
			t.onRollback(func() { t.changeIndex(store.IndexChange{IndexEntry: change.IndexEntry, Remove: !change.Remove}) })
		}
	}
	for _, group := range b.Groups {
		setEntry(t, t.groups, group.GroupID, group.Value, group.Value != "")
	}
}

func (r *rows) changeIndex(change store.IndexChange) (changed bool) {
	term := indexTerm{change.Entity, change.Term}
	ids := r.index[term]
	if ids == nil {
		ids = btree.NewWithFreeListG(treeDegree, btree.Less[string](), indexFreeList)
		r.index[term] = ids
	}
	if !change.Remove {
		_, found := ids.ReplaceOrInsert(change.ID)
		return !found
	}
	if _, changed = ids.Delete(change.ID); ids.Len() == 0 {
		delete(r.index, term)
	}
	return changed
}

// indexFreeList is shared because most terms have few records, and a free list of their own would be larger than they are.
var indexFreeList = btree.NewFreeListG[string](0)

// replaceJob returns the job that had the same id. A job with no Body stands for none.
func (r *rows) replaceJob(job store.Job) store.Job {
	previous, found := r.jobsByID.Delete(job)
	if found {
		r.jobsByDue.Delete(previous)
	}
	if job.Body != nil {
		r.jobsByID.ReplaceOrInsert(job)
		r.jobsByDue.ReplaceOrInsert(job)
	}
	previous.JobID = job.JobID
	return previous
}

func (t *tx) applyJournal(b *store.Batch) {
	for _, event := range b.Events {
		event.Position = int64(len(t.journal)) + 1
		t.journal, t.recordEvents[event.Ref] = append(t.journal, &event), append(t.recordEvents[event.Ref], &event)
	}
	for _, event := range b.Redactions {
		setVariable(t, &t.recordEvents[event.Ref][event.Seq-1].Detail, event.Detail)
	}
	if b.Install != nil {
		setVariable(t, &t.tables, append(t.tables, *b.Install))
	}
}
