package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// overlay is a read cache and write buffer on a transaction of the store. A record that many commands write is decoded
// and encoded once. It implements [transaction.Store].
type overlay struct {
	ctx     context.Context
	tx      store.Tx
	rules   *rules
	options *Options
	// restoreUnmigrated is set while a swap reads rows that do not fit rules yet.
	restoreUnmigrated func(store.Record) (*jit.Record, error)
	now               int64 // microseconds; it is set by the first load, which holds the lock

	records  map[Ref]*cachedRecord
	keys     map[store.KeyID]string
	groups   map[store.GroupID]*cachedGroup
	receipts map[store.ReceiptID][]byte
	jobs     map[store.JobID]store.Job

	requested store.RowIDs
	// batchesLoads makes a read of an uncached row request it and fail with errRowsNeeded, instead of loading it.
	batchesLoads bool
	hasLoaded    bool
	storeErr     error // the transaction has failed

	batch        store.Batch
	dirtyRecords []*cachedRecord
	dirtyGroups  []*cachedGroup

	observations      []Observation // reported after the commit
	dueQueues         map[store.Queue]bool
	hasAppendedEvents bool
}

type cachedRecord struct {
	store.Record             // Version is current; Status and Fields are as loaded
	record       *jit.Record // nil if there is none, or it is not decoded yet
	snapshot     *Record     // saves flush a copy of record, if it has the current version
	isStored     bool
	isDirty      bool
}

type cachedGroup struct {
	store.GroupID
	total   value.Value
	isDirty bool
}

var errRowsNeeded = errors.New("the command needs rows that are not loaded")

var zero = value.OfInt(0)

func newOverlay(ctx context.Context, tx store.Tx, rules *rules, options *Options) *overlay {
	return &overlay{ctx: ctx, tx: tx, rules: rules, options: options}
}

func (o *overlay) restore(row store.Record) (*jit.Record, error) {
	if o.restoreUnmigrated != nil {
		return o.restoreUnmigrated(row)
	}
	return restoreRow(row, o.rules.tables)
}

// setEntry sets a key of a map that may still be nil.
func setEntry[K comparable, V any](m *map[K]V, key K, v V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = v
}

// addUnique is for the lists of requested rows, whose length is about that of a group.
func addUnique[ID comparable](ids *[]ID, id ID) {
	if !slices.Contains(*ids, id) {
		*ids = append(*ids, id)
	}
}

func (o *overlay) requestRows(c *command) {
	if c.subject.ID != "" {
		addUnique(&o.requested.Records, c.subject)
	}
	if c.receipt != nil {
		o.requested.Receipts = append(o.requested.Receipts, *c.receipt)
	}
	if c.job != nil {
		o.requested.Jobs = append(o.requested.Jobs, *c.job)
	}
}

// noteStoreError makes a failure of the store end the whole transaction.
func (o *overlay) noteStoreError(err error) error {
	o.storeErr = cmp.Or(o.storeErr, err)
	return err
}

// loadRequestedRows caches the requested rows.
func (o *overlay) loadRequestedRows() error {
	rows, err := o.tx.Load(o.ctx, &o.requested)
	o.requested = store.RowIDs{}
	if err != nil {
		return o.noteStoreError(err)
	}
	if !o.hasLoaded {
		if rows.TablesVersion != o.rules.version {
			return o.noteStoreError(errStaleRules)
		}
		o.hasLoaded, o.now = true, o.options.Now().UnixMicro()
	}
	for _, row := range rows.Records {
		o.cacheRecord(row)
	}
	for _, key := range rows.Keys {
		if _, found := o.keys[key.KeyID]; !found { // else it was released after it was requested
			setEntry(&o.keys, key.KeyID, key.Holder)
		}
	}
	for _, receipt := range rows.Receipts {
		setEntry(&o.receipts, receipt.ReceiptID, receipt.Body)
	}
	for _, job := range rows.Jobs {
		setEntry(&o.jobs, job.JobID, job)
	}
	for _, row := range rows.Groups {
		group := &cachedGroup{GroupID: row.GroupID}
		if err := group.total.UnmarshalJSON([]byte(cmp.Or(row.Value, "0"))); err != nil || group.total.Add(zero).Kind() == value.Null {
			return o.noteStoreError(fmt.Errorf("the store is corrupt: an aggregate over %s has the value %.40q", row.Entity, row.Value))
		}
		setEntry(&o.groups, row.GroupID, group)
	}
	return nil
}

func (o *overlay) cacheRecord(row store.Record) {
	if o.records[row.Ref] == nil {
		setEntry(&o.records, row.Ref, &cachedRecord{Record: row, isStored: row.Version > 0})
	}
}

// loadRow returns cache[id], after it has loaded the row if that is needed.
func loadRow[ID comparable, Row any](o *overlay, cache *map[ID]Row, requested *[]ID, id ID) (row Row, err error) {
	if row, found := (*cache)[id]; found {
		return row, nil
	}
	if addUnique(requested, id); o.batchesLoads {
		return row, errRowsNeeded
	}
	err = o.loadRequestedRows()
	return (*cache)[id], err
}

func (o *overlay) loadRecord(ref Ref) (*cachedRecord, error) {
	cached, err := loadRow(o, &o.records, &o.requested.Records, ref)
	if err == nil && cached.record == nil && cached.Version > 0 {
		cached.record, err = o.restore(cached.Record)
	}
	return cached, err
}

// loadExisting refuses a record that does not exist.
func (o *overlay) loadExisting(ref Ref) (*entityRules, *cachedRecord, error) {
	rules, err := o.rules.findEntity(ref)
	if err != nil {
		return nil, nil, err
	}
	cached, err := o.loadRecord(ref)
	if err == nil && cached.record == nil {
		err = newNotFound(ref)
	}
	return rules, cached, err
}

// Record implements [transaction.Store].
func (o *overlay) Record(_ context.Context, ref transaction.Ref) (*jit.Record, error) {
	if validateName(ref.ID) != nil {
		return nil, nil //nolint:nilerr // a field may hold any text, but no record has such an id
	}
	cached, err := o.loadRecord(o.rules.toRef(ref))
	if err != nil {
		return nil, err
	}
	return cached.record, nil
}

func (o *overlay) loadGroup(group transaction.Group) (*cachedGroup, error) {
	return loadRow(o, &o.groups, &o.requested.Groups, o.rules.toGroupID(group))
}

// Aggregate implements [transaction.Store].
func (o *overlay) Aggregate(_ context.Context, group transaction.Group) (value.Value, error) {
	cached, err := o.loadGroup(group)
	if err != nil {
		return value.Value{}, err
	}
	return cached.total, nil
}

// loadGroups loads the groups that deltas change, together.
func (o *overlay) loadGroups(deltas []transaction.Delta) error {
	isComplete := true
	for _, delta := range deltas {
		if id := o.rules.toGroupID(delta.Group); o.groups[id] == nil {
			addUnique(&o.requested.Groups, id)
			isComplete = false
		}
	}
	switch {
	case isComplete:
		return nil
	case o.batchesLoads:
		return errRowsNeeded
	}
	return o.loadRequestedRows()
}

// KeyHolder implements [transaction.Store].
func (o *overlay) KeyHolder(_ context.Context, key transaction.Key) (string, error) {
	return loadRow(o, &o.keys, &o.requested.Keys, o.rules.toKeyID(key))
}

// GenerateID implements [transaction.Store].
func (o *overlay) GenerateID(ir.EntityID, []int) string { return o.options.NewID() }

// appendEvent gives a record its next event, and returns that event's Seq.
func (o *overlay) appendEvent(cached *cachedRecord, event *Event) int64 {
	if cached.Version++; !cached.isDirty {
		cached.isDirty, o.dirtyRecords = true, append(o.dirtyRecords, cached)
	}
	o.hasAppendedEvents = true
	o.batch.Events = append(o.batch.Events, store.Event{
		Ref: cached.Ref, Seq: cached.Version, Tables: o.rules.version, At: o.now, Kind: string(event.Kind),
		Action: event.Action, From: event.From, To: event.To, Detail: event.encodeDetail(),
	})
	return cached.Version
}

// addDeltas needs the groups loaded.
func (o *overlay) addDeltas(deltas []transaction.Delta) {
	for _, delta := range deltas {
		group := o.groups[o.rules.toGroupID(delta.Group)]
		if group.total = group.total.Add(delta.Amount); !group.isDirty {
			group.isDirty, o.dirtyGroups = true, append(o.dirtyGroups, group)
		}
	}
}

// setKey releases the key if holder is empty.
func (o *overlay) setKey(id store.KeyID, holder string) {
	setEntry(&o.keys, id, holder)
	o.batch.Keys = append(o.batch.Keys, store.Key{KeyID: id, Holder: holder})
}

func (o *overlay) putReceipt(id store.ReceiptID, body []byte) {
	setEntry(&o.receipts, id, body)
	o.batch.Receipts = append(o.batch.Receipts, store.Receipt{ReceiptID: id, Body: body})
}

func (o *overlay) putJob(job store.Job) {
	setEntry(&o.jobs, job.JobID, job)
	if o.batch.Jobs = append(o.batch.Jobs, job); job.Body != nil && job.Due <= o.now {
		setEntry(&o.dueQueues, job.Queue, true)
	}
}

func (o *overlay) deleteJob(id store.JobID) { o.putJob(store.Job{JobID: id}) }

// flush applies the buffered writes, so that a scan of the transaction sees them.
func (o *overlay) flush() error {
	batch := o.batch
	for _, cached := range o.dirtyRecords {
		if cached.snapshot == nil || cached.snapshot.Version != cached.Version {
			cached.snapshot = new(copyRecord(cached.record, cached.Version))
		}
		row := cached.snapshot.encode()
		if cached.isStored {
			batch.Updates = append(batch.Updates, row)
		} else {
			batch.Inserts = append(batch.Inserts, row)
		}
		cached.isStored, cached.isDirty = true, false
	}
	for _, group := range o.dirtyGroups {
		row := store.Group{GroupID: group.GroupID}
		if !group.total.Equal(zero) {
			row.Value = group.total.String()
		}
		batch.Groups, group.isDirty = append(batch.Groups, row), false
	}
	o.batch, o.dirtyRecords, o.dirtyGroups = store.Batch{}, nil, nil
	return o.noteStoreError(o.tx.Apply(o.ctx, &batch))
}

// flushAndEvict also empties the cache, which keeps the memory of a long scan bounded.
func (o *overlay) flushAndEvict() error {
	o.records, o.keys, o.groups, o.receipts, o.jobs = nil, nil, nil, nil, nil
	return o.flush()
}
