package store

import (
	"context"
	"errors"
	"iter"
)

// Format is the version of the stored form: the rows of this package, and the JSON that a host puts in them.
const Format = 2

// Reader is the read-only part of a store. Outside a transaction it is safe for concurrent use and sees committed rows.
type Reader interface {
	// Tables returns one version of the tables, or for 0 the newest. If there is none, the result's Version is 0.
	Tables(ctx context.Context, version int64) (Tables, error)
	// Versions lists every version of the tables, oldest first, without their JSON.
	Versions(ctx context.Context) ([]Tables, error)
	// Record returns a record. If there is none, the result's Version is 0.
	Record(ctx context.Context, ref Ref) (Record, error)
	// Records returns up to limit records of a type whose ids follow after, in the byte order of their ids.
	Records(ctx context.Context, entity, after string, limit int) ([]Record, error)
	// IndexedRecords is Records restricted to those that have an [IndexEntry] for term.
	IndexedRecords(ctx context.Context, entity, term, after string, limit int) ([]Record, error)
	// Events streams one record's journal, or for the zero Ref the whole journal, in order and as of one moment.
	// An error ends the stream. The consumer may use the store while it iterates.
	Events(ctx context.Context, ref Ref) iter.Seq2[Event, error]
	// EventsAfter returns the next events whose Position exceeds position: at most limit, and at least one if any exists.
	// No event with a lower Position than one that it has returned is committed later.
	EventsAfter(ctx context.Context, position int64, limit int) ([]Event, error)
	// DueJobs returns up to limit jobs of a queue that are due at now, ordered by Due, Seq and Name.
	DueJobs(ctx context.Context, queue Queue, now int64, limit int) ([]Job, error)
}

// Store keeps records, their journal, their indexes and pending work. It is safe for concurrent use.
type Store interface {
	Reader
	// Update calls body once, under the writer lock. If body returns nil, its writes are committed durably and
	// atomically; otherwise they are rolled back and its error is returned.
	Update(ctx context.Context, body func(Tx) error) error
	Close() error
}

// Tx is a transaction of [Store.Update]. Its reads see its own writes. It is not safe for concurrent use.
type Tx interface {
	Reader
	// Load reads rows by primary key, in one round trip if the store has a server.
	Load(ctx context.Context, ids *RowIDs) (*Rows, error)
	// Jobs returns up to limit jobs whose ids follow after, in the byte order of entity, id and name.
	Jobs(ctx context.Context, after JobID, limit int) ([]Job, error)
	// Apply writes a batch, which it may retain. It may report a failure from a later call, or from the commit.
	Apply(ctx context.Context, batch *Batch) error
}

// RowIDs lists the rows that [Tx.Load] reads.
type RowIDs struct {
	Records  []Ref
	Keys     []KeyID
	Groups   []GroupID
	Receipts []ReceiptID
	Jobs     []JobID
}

// Rows has one element for each element of a [RowIDs]. That of a missing row is zero, apart from its id.
type Rows struct {
	TablesVersion int64 // the newest, or 0
	Records       []Record
	Keys          []Key
	Groups        []Group
	Receipts      []Receipt
	Jobs          []Job
}

// NewRows returns the result of [Tx.Load] on a store that has none of the rows.
func (ids *RowIDs) NewRows() *Rows {
	return &Rows{
		Records:  mapSlice(ids.Records, func(id Ref) Record { return Record{Ref: id} }),
		Keys:     mapSlice(ids.Keys, func(id KeyID) Key { return Key{KeyID: id} }),
		Groups:   mapSlice(ids.Groups, func(id GroupID) Group { return Group{GroupID: id} }),
		Receipts: mapSlice(ids.Receipts, func(id ReceiptID) Receipt { return Receipt{ReceiptID: id} }),
		Jobs:     mapSlice(ids.Jobs, func(id JobID) Job { return Job{JobID: id} }),
	}
}

func mapSlice[In, Out any](elements []In, convert func(In) Out) []Out {
	converted := make([]Out, len(elements))
	for i, element := range elements {
		converted[i] = convert(element)
	}
	return converted
}

// Batch is a set of writes. Its fields are applied in the order of their declaration, and so are their elements.
type Batch struct {
	ClearKeys       bool
	ClearIndex      bool
	ClearAggregates []AggregateID

	Inserts  []Record // new records
	Updates  []Record // existing records
	Keys     []Key    // one with no Holder is deleted
	Index    []IndexChange
	Groups   []Group // one with no Value is deleted
	Receipts []Receipt
	Jobs     []Job // one with no Body is deleted

	Events     []Event // appended to the journal
	Redactions []Event // replace the Detail of the stored events that have the same Ref and Seq
	Install    *Tables
	// Purge asks the store to keep no copy of what the transaction overwrites, as far as its database allows.
	Purge bool
}

var (
	// ErrConflict reports a transaction that the database rolled back to end a deadlock with another program.
	// It is safe to run again.
	ErrConflict = errors.New("the transaction was rolled back to end a deadlock")
	// ErrReadOnly is the error of [Store.Update] on a store that was opened read-only.
	ErrReadOnly = errors.New("the store is read-only")
)
