package storetest

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/temper/temper/host/store"
)

// Run tests a store against its contract. OpenEmpty returns a new, empty store, which Run closes.
func Run(t *testing.T, openEmpty func(*testing.T) store.Store) {
	for _, test := range []struct {
		name string
		run  func(fixture)
	}{
		{"Records", testRecords}, {"Index", testIndex}, {"Journal", testJournal}, {"LongJournal", testLongJournal},
		{"Tables", testTables}, {"Keys", testKeys}, {"Groups", testGroups}, {"Receipts", testReceipts}, {"Jobs", testJobs},
		{"Rollback", testRollback}, {"Cancellation", testCancellation}, {"LongestNames", testLongestNames},
		{"NoLostUpdate", testNoLostUpdate}, {"WriterLock", testWriterLock}, {"CommitOrder", testCommitOrder},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := fixture{t, openEmpty(t)}
			defer func() { f.assertNoError(f.Close()) }()
			test.run(f)
		})
	}
}

type fixture struct {
	t *testing.T
	store.Store
}

func (f fixture) assertNoError(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func assertEqual[T any](f fixture, got, want T) {
	f.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(store.Event{}, "Position")); diff != "" {
		f.t.Fatalf("(-want +got):\n%s", diff)
	}
}

func (f fixture) commit(batch store.Batch) {
	f.t.Helper()
	f.assertNoError(f.Update(f.t.Context(), func(tx store.Tx) error { return tx.Apply(f.t.Context(), &batch) }))
}

func (f fixture) loadRows(ids store.RowIDs) (rows *store.Rows) {
	f.t.Helper()
	f.assertNoError(f.Update(f.t.Context(), func(tx store.Tx) (err error) {
		rows, err = tx.Load(f.t.Context(), &ids)
		return err
	}))
	return rows
}

func (f fixture) readRecord(id string) store.Record {
	f.t.Helper()
	row, err := f.Record(f.t.Context(), newRef(id))
	f.assertNoError(err)
	return row
}

func (f fixture) readEvents(of store.Ref) (events []store.Event) {
	f.t.Helper()
	for event, err := range f.Events(f.t.Context(), of) {
		f.assertNoError(err)
		if len(events) > 0 && event.Position <= events[len(events)-1].Position {
			f.t.Fatalf("position %d does not increase", event.Position)
		}
		events = append(events, event)
	}
	return events
}

func (f fixture) readDueJobs(queue store.Queue, now int64, limit int) []store.Job {
	f.t.Helper()
	jobs, err := f.DueJobs(f.t.Context(), queue, now, limit)
	f.assertNoError(err)
	return jobs
}

func (f fixture) readIndexedIDs(term, after string, limit int) (ids []string) {
	f.t.Helper()
	page, err := f.IndexedRecords(f.t.Context(), "Box", term, after, limit)
	f.assertNoError(err)
	for _, row := range page {
		assertEqual(f, row, f.readRecord(row.ID))
		ids = append(ids, row.ID)
	}
	return ids
}

func newRef(id string) store.Ref { return store.Ref{Entity: "Box", ID: id} }

func newRecords(version int64, ids ...string) (rows []store.Record) {
	for _, id := range ids {
		rows = append(rows, store.Record{Ref: newRef(id), Version: version, Status: "Open", Fields: []byte(`{"é":"\u0000"}`)})
	}
	return rows
}

func newEvent(id string, seq int64) store.Event {
	return store.Event{Ref: newRef(id), Seq: seq, Tables: 3, At: 1 << 60, Kind: "step", Action: "Close", From: "Open", To: "Closed", Detail: []byte(`{}`)}
}

func newKey(hash, holder string) store.Key {
	return store.Key{Entity: "Box", Name: "by_label", Hash: hash, Holder: holder}
}

func newGroup(signature, key, total string) store.Group {
	return store.Group{Entity: "Box", Signature: signature, Key: key, Value: total}
}

func newJob(id, name string, due int64) store.Job {
	return store.Job{Ref: newRef(id), Name: name, Queue: "timers", Seq: 1, Due: due, Body: []byte(`{}`)}
}
