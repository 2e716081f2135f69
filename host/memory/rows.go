package memory

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/google/btree"

	"github.com/temper/temper/host/store"
)

// rows is the content of a store. It implements [store.Reader] with no locking.
type rows struct {
	tables       []store.Tables
	records      map[store.Ref]store.Record
	refs         *btree.BTreeG[store.Ref]
	index        map[indexTerm]*btree.BTreeG[string] // record ids
	journal      []*store.Event
	recordEvents map[store.Ref][]*store.Event
	keys         map[store.KeyID]string
	groups       map[store.GroupID]string
	receipts     map[store.ReceiptID][]byte
	jobsByID     *btree.BTreeG[store.Job]
	jobsByDue    *btree.BTreeG[store.Job]
}

type indexTerm struct{ entity, term string }

const treeDegree = 16

func newRows() *rows {
	return &rows{
		records:      map[store.Ref]store.Record{},
		refs:         btree.NewG(treeDegree, func(a, b store.Ref) bool { return compareRefs(a, b) < 0 }),
		index:        map[indexTerm]*btree.BTreeG[string]{},
		recordEvents: map[store.Ref][]*store.Event{},
		keys:         map[store.KeyID]string{},
		groups:       map[store.GroupID]string{},
		receipts:     map[store.ReceiptID][]byte{},
		jobsByID: btree.NewG(treeDegree, func(a, b store.Job) bool {
			return cmp.Or(compareRefs(a.Ref, b.Ref), cmp.Compare(a.Name, b.Name)) < 0
		}),
		jobsByDue: btree.NewG(treeDegree, func(a, b store.Job) bool {
			return cmp.Or(cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.Due, b.Due), cmp.Compare(a.Seq, b.Seq),
				cmp.Compare(a.Name, b.Name), compareRefs(a.Ref, b.Ref)) < 0
		}),
	}
}

func compareRefs(a, b store.Ref) int {
	return cmp.Or(cmp.Compare(a.Entity, b.Entity), cmp.Compare(a.ID, b.ID))
}

// successor returns the least string that is greater than s.
func successor(s string) string { return s + "\x00" }

// readPage converts up to limit items, starting at first, until convert returns false.
func readPage[Item, Row any](tree *btree.BTreeG[Item], first Item, limit int, convert func(Item) (Row, bool)) (page []Row) {
	if tree == nil {
		return nil
	}
	tree.AscendGreaterOrEqual(first, func(item Item) bool {
		row, ok := convert(item)
		if ok = ok && len(page) < limit; ok {
			page = append(page, row)
		}
		return ok
	})
	return page
}

func (r *rows) Tables(ctx context.Context, version int64) (store.Tables, error) {
	newest := int64(len(r.tables))
	if version = cmp.Or(version, newest); version < 1 || version > newest {
		return store.Tables{}, ctx.Err()
	}
	return r.tables[version-1], ctx.Err()
}

func (r *rows) Versions(ctx context.Context) ([]store.Tables, error) {
	versions := slices.Clone(r.tables)
	for i := range versions {
		versions[i].JSON = nil
	}
	return versions, ctx.Err()
}

func (r *rows) Record(ctx context.Context, ref store.Ref) (store.Record, error) {
	row := r.records[ref]
	row.Ref = ref
	return row, ctx.Err()
}

func (r *rows) Records(ctx context.Context, entity, after string, limit int) ([]store.Record, error) {
	return readPage(r.refs, store.Ref{Entity: entity, ID: successor(after)}, limit, func(ref store.Ref) (store.Record, bool) {
		return r.records[ref], ref.Entity == entity
	}), ctx.Err()
}

func (r *rows) IndexedRecords(ctx context.Context, entity, term, after string, limit int) ([]store.Record, error) {
	return readPage(r.index[indexTerm{entity, term}], successor(after), limit, func(id string) (store.Record, bool) {
		return r.records[store.Ref{Entity: entity, ID: id}], true
	}), ctx.Err()
}

func (r *rows) Events(ctx context.Context, ref store.Ref) iter.Seq2[store.Event, error] {
	return r.streamEvents(ctx, ref, new(sync.Mutex))
}

// streamEvents holds lock while it reads, but not while it yields.
func (r *rows) streamEvents(ctx context.Context, ref store.Ref, lock sync.Locker) iter.Seq2[store.Event, error] {
	return func(yield func(store.Event, error) bool) {
		lock.Lock()
		events := r.journal
		if ref != (store.Ref{}) {
			events = r.recordEvents[ref]
		}
		lock.Unlock()
		for _, stored := range events {
			lock.Lock()
			event := *stored
			lock.Unlock()
			if err := ctx.Err(); !yield(event, err) || err != nil {
				return
			}
		}
	}
}

func (r *rows) EventsAfter(ctx context.Context, position int64, limit int) ([]store.Event, error) {
	rest := r.journal[min(max(position, 0), int64(len(r.journal))):]
	page := make([]store.Event, min(limit, len(rest)))
	for i := range page {
		page[i] = *rest[i]
	}
	return page, ctx.Err()
}

func (r *rows) DueJobs(ctx context.Context, queue store.Queue, now int64, limit int) ([]store.Job, error) {
	return readPage(r.jobsByDue, store.Job{Queue: queue, Due: math.MinInt64}, limit, func(job store.Job) (store.Job, bool) {
		return job, job.Queue == queue && job.Due <= now
	}), ctx.Err()
}
