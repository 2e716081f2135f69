package host

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/jit"
)

// Rebuild returns a record as its journal alone gives it: see [Rebuilder].
func (h *Host) Rebuild(ctx context.Context, entity, id string) (Record, error) {
	ref := Ref{Entity: entity, ID: id}
	if err := validateNames(ref); err != nil {
		return Record{}, err
	}
	stored, err := h.store.Record(ctx, ref) // first, so that the journal cannot be behind it
	if err != nil {
		return Record{}, err
	}
	record, err := h.rebuildVersion(ctx, ref, stored.Version)
	if err == nil && record.Version == 0 {
		return Record{}, newNotFound(ref)
	}
	return record, err
}

// rebuildVersion applies a record's events up to version, or for 0 all of them.
func (h *Host) rebuildVersion(ctx context.Context, ref Ref, version int64) (Record, error) {
	b := h.newRebuilder()
	for event, err := range streamRecordJournal(ctx, h.store, ref) {
		if err == nil {
			err = b.Apply(ctx, &event)
		}
		if err != nil {
			return Record{}, err
		}
		if event.Seq == version {
			break
		}
	}
	record, _ := b.Record(ref)
	if record.Version < version {
		return Record{}, fmt.Errorf("the journal of %s lacks event %d", ref, record.Version+1)
	}
	return record, nil
}

// Rebuilder makes records from their events. It checks no guard and sends nothing. Each event is applied with the
// tables that it was made under, which the store keeps, so a later change to a spec does not change history. Its memory
// grows with the records, not with the events.
type Rebuilder struct {
	from        store.Reader
	tablesCache *sync.Map // version → *jit.Tables
	records     map[Ref]*rebuiltRecord
}

type rebuiltRecord struct {
	record *jit.Record
	seq    int64
	tables int64
}

// NewRebuilder returns a Rebuilder with no records, for events of the given store.
func NewRebuilder(from store.Reader) *Rebuilder {
	return &Rebuilder{from: from, tablesCache: &sync.Map{}, records: map[Ref]*rebuiltRecord{}}
}

// newRebuilder returns one that reads no tables that the host has had before.
func (h *Host) newRebuilder() *Rebuilder {
	b := NewRebuilder(h.store)
	b.tablesCache = &h.tablesCache
	return b
}

// Record returns a record as far as it has been rebuilt.
func (b *Rebuilder) Record(ref Ref) (Record, bool) {
	if r := b.records[ref]; r != nil {
		return copyRecord(r.record, r.seq), true
	}
	return Record{}, false
}

// Records returns every record, in no order.
func (b *Rebuilder) Records() iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for _, r := range b.records {
			if !yield(copyRecord(r.record, r.seq)) {
				return
			}
		}
	}
}

// Apply takes a record's next event. A gap, or an event that does not fit, is an error that names it.
func (b *Rebuilder) Apply(ctx context.Context, event *Event) error {
	known := b.records[event.Ref()]
	var r rebuiltRecord
	if known != nil {
		r = *known
	}
	switch err := event.checkSeq(r.seq); {
	case err != nil:
		return err
	case (event.Kind == Created) != (known == nil):
		return event.errorf("a record's first event, and no other, must be of the kind %s", Created)
	case known != nil && event.From != r.record.Status():
		return event.errorf("it starts from %s, but the record is %s", event.From, r.record.Status())
	}
	if err := b.applyEvent(ctx, &r, event); err != nil {
		return event.errorf("%w", err)
	}
	if known == nil {
		known = &rebuiltRecord{}
		b.records[event.Ref()] = known
	}
	*known = rebuiltRecord{r.record, event.Seq, r.tables}
	return nil
}

func (b *Rebuilder) applyEvent(ctx context.Context, r *rebuiltRecord, event *Event) error {
	switch event.Kind {
	case Created, Carried, Erased:
		return b.restoreRecord(ctx, r, Record{Entity: event.Entity, ID: event.ID, Status: event.To, Fields: event.Fields}, event.Tables)
	case FailureDropped, TimerDropped, ReactionDropped:
		return nil
	case Stepped:
		if r.tables != event.Tables {
			if err := b.restoreRecord(ctx, r, copyRecord(r.record, 0), event.Tables); err != nil {
				return err
			}
		}
		known, err := r.record.Apply(event.Step())
		if err == nil && !known {
			err = fmt.Errorf("its tables have no action %s from %s", event.Action, event.From)
		}
		return err
	}
	return fmt.Errorf("its kind %q is unknown", event.Kind)
}

func (b *Rebuilder) restoreRecord(ctx context.Context, r *rebuiltRecord, record Record, version int64) error {
	tables, err := b.Tables(ctx, version)
	if err == nil {
		r.tables = version
		r.record, err = record.restore(tables)
	}
	return err
}

// Tables returns the version of the tables that an [Event] names.
func (b *Rebuilder) Tables(ctx context.Context, version int64) (*jit.Tables, error) {
	if tables, found := b.tablesCache.Load(version); found {
		return tables.(*jit.Tables), nil
	}
	tables, err := readTables(ctx, b.from, version)
	if err == nil {
		b.tablesCache.Store(version, tables)
	}
	return tables, err
}

func readTables(ctx context.Context, from store.Reader, version int64) (*jit.Tables, error) {
	row, err := from.Tables(ctx, version)
	if err != nil {
		return nil, err
	}
	if row.Version == 0 || row.Version != version {
		return nil, fmt.Errorf("the store has no tables of version %d", version)
	}
	tables, err := jit.ReadTables(row.JSON)
	if err == nil && tables.Digest() != row.Digest {
		err = errors.New("they do not have the digest that is stored with them")
	}
	if err != nil {
		return nil, fmt.Errorf("the store's tables of version %d: %w", row.Version, err)
	}
	return tables, nil
}
