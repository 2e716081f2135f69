package store

import "fmt"

// Ref names a record. Like every string in a row, its parts are valid UTF-8 with no NUL, of at most 1,024 bytes.
type Ref struct {
	Entity string `json:"entity"`
	ID     string `json:"id"`
}

func (r Ref) String() string { return fmt.Sprintf("%s %q", r.Entity, r.ID) }

// Tables is one version of the compiled specs. Versions count from 1.
type Tables struct {
	Version int64
	Digest  string
	// Layout identifies the set of indexed fields, which the digest does not cover. It is empty for tables that were
	// installed under format 1, which had no index.
	Layout string
	JSON   []byte
}

// Record is the current state of a record.
type Record struct {
	Ref
	Version int64 // the Seq of its last event
	Status  string
	Fields  []byte // a JSON object
}

// Event is one entry of the journal.
type Event struct {
	Position int64 // in the whole journal; the store sets it. It increases, possibly with gaps
	Ref
	Seq      int64 // in the record's journal, from 1 with no gaps
	Tables   int64
	At       int64 // microseconds since 1970
	Kind     string
	Action   string
	From, To string
	Detail   []byte // a JSON object, or empty
}

// KeyID names one combination of values of a unique key.
type KeyID struct {
	Entity, Name string
	Hash         string // of the values
}

// Key assigns the values of a unique key to a record.
type Key struct {
	KeyID
	Holder string // the record's id
}

// IndexEntry lists a record under a term of the query index.
type IndexEntry struct {
	Ref
	Term string
}

// IndexChange adds or removes an entry. Adding one that exists, or removing one that does not, changes nothing.
type IndexChange struct {
	IndexEntry
	Remove bool
}

// AggregateID names an aggregate by the type that it ranges over and a hash of its definition.
type AggregateID struct {
	Entity, Signature string
}

// GroupID names the records of an aggregate that have one key.
type GroupID struct {
	AggregateID
	Key string
}

// Group is the count or sum of one group.
type Group struct {
	GroupID
	Value string // a decimal integer, of any size
}

// ReceiptID is an idempotency key with its scope.
type ReceiptID struct {
	Ref
	Key string
}

// Receipt is the result of a request that had an idempotency key.
type Receipt struct {
	ReceiptID
	Body []byte // JSON
}

// Queue separates kinds of job, so that slow ones do not delay the others.
type Queue string

// JobID names a job among those of its record.
type JobID struct {
	Ref
	Name string
}

// Job is work that a commit left for later.
type Job struct {
	JobID
	Queue    Queue
	Seq      int64 // of the event that created it
	Attempts int64
	Due      int64  // microseconds since 1970
	Body     []byte // JSON
}
