package storetest

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/temper/temper/host/store"
)

const sqlText = `é'); DROP TABLE temper_records; --`

func testRecords(f fixture) {
	assertEqual(f, f.readRecord("a").Version, 0)
	for _, id := range []string{"b", sqlText, "a", "B", "10", "9"} {
		f.commit(store.Batch{Inserts: newRecords(1, id)})
		assertEqual(f, f.readRecord(id), newRecords(1, id)[0])
	}
	other := newRecords(1, "c")
	other[0].Entity = "Crate"
	f.commit(store.Batch{Inserts: other, Updates: newRecords(2, "a")})
	assertEqual(f, f.loadRows(store.RowIDs{Records: []store.Ref{newRef("c"), newRef("a")}}).Records,
		[]store.Record{{Ref: newRef("c")}, newRecords(2, "a")[0]})
	for after, want := range map[string][]string{"": {"10", "9", "B"}, "B": {"a", "b", sqlText}, "b": {sqlText}, sqlText: nil} {
		page, err := f.Records(f.t.Context(), "Box", after, 3)
		f.assertNoError(err)
		var ids []string
		for _, row := range page {
			assertEqual(f, row, f.readRecord(row.ID))
			ids = append(ids, row.ID)
		}
		assertEqual(f, ids, want)
	}
}

func testIndex(f fixture) {
	add := func(term, id string) store.IndexChange { return store.IndexChange{Ref: newRef(id), Term: term} }
	remove := func(term, id string) store.IndexChange {
		return store.IndexChange{Ref: newRef(id), Term: term, Remove: true}
	}
	f.commit(store.Batch{
		Inserts: newRecords(1, "a", "B", "c", "d"),
		Index:   []store.IndexChange{add("x", "c"), add("x", "a"), add("x", "a"), add("x", "B"), add("xy", "d"), add(sqlText, "a")},
	})
	assertEqual(f, f.readIndexedIDs("x", "", 2), []string{"B", "a"})
	assertEqual(f, f.readIndexedIDs("x", "a", 9), []string{"c"})
	assertEqual(f, f.readIndexedIDs(sqlText, "", 9), []string{"a"})
	f.commit(store.Batch{Index: []store.IndexChange{remove("x", "a"), remove("y", "a"), remove("x", "c"), add("x", "c"), add("x", "d"), remove("x", "d")}})
	assertEqual(f, f.readIndexedIDs("x", "", 9), []string{"B", "c"})
	f.commit(store.Batch{ClearIndex: true, Index: []store.IndexChange{add("x", "d")}})
	assertEqual(f, f.readIndexedIDs("x", "", 9), []string{"d"})
	assertEqual(f, f.readIndexedIDs("xy", "", 9), nil)
}

func testJournal(f fixture) {
	all := []store.Event{newEvent("b", 1), newEvent("a", 1), newEvent("b", 2), newEvent("a", 2)}
	all[1].Detail = nil
	f.commit(store.Batch{Events: all[:3]})
	f.commit(store.Batch{Events: all[3:]})
	assertEqual(f, f.readEvents(store.Ref{}), all)
	assertEqual(f, f.readEvents(newRef("a")), []store.Event{all[1], all[3]})
	assertEqual(f, f.readEvents(newRef("c")), nil)
	page, err := f.EventsAfter(f.t.Context(), f.readEvents(store.Ref{})[0].Position, 2)
	f.assertNoError(err)
	assertEqual(f, page, all[1:3])

	all[2].Detail = []byte(`{"redacted":true}`)
	f.commit(store.Batch{Redactions: all[2:3], Purge: true})
	assertEqual(f, f.readEvents(store.Ref{}), all)

	eventCount := int64(0)
	for _, err := range f.Events(f.t.Context(), store.Ref{}) {
		f.assertNoError(err)
		eventCount++
		f.commit(store.Batch{Events: []store.Event{newEvent("c", eventCount)}})
	}
	assertEqual(f, eventCount, 4)
	for _, err := range f.Events(f.t.Context(), store.Ref{}) {
		f.assertNoError(err)
		break // a stream that went on would panic
	}
}

// testLongJournal exceeds a page both in events and in bytes.
func testLongJournal(f fixture) {
	var all []store.Event
	for seq := range int64(1100) {
		all = append(all, newEvent("a", seq+1))
	}
	for i := range 9 {
		all[i].Detail = []byte(`{"text":"` + strings.Repeat("x", 1<<20) + `"}`)
	}
	f.commit(store.Batch{Events: all})
	for _, of := range []store.Ref{newRef("a"), {}} {
		assertEqual(f, slices.EqualFunc(f.readEvents(of), all, func(a, b store.Event) bool {
			return a.Seq == b.Seq && string(a.Detail) == string(b.Detail)
		}), true)
	}
}

// testLongestNames uses a host's limit of 512 bytes, with text that does not compress.
func testLongestNames(f fixture) {
	newName := func() (name string) {
		for len(name) < 512 {
			name += rand.Text()
		}
		return name[:512]
	}
	of := store.Ref{Entity: newName(), ID: newName()}
	batch := store.Batch{
		Inserts: newRecords(1, ""), Events: []store.Event{newEvent("", 1)}, Jobs: []store.Job{newJob("", "j", 0)},
		Receipts: []store.Receipt{{Ref: of, Key: newName(), Body: []byte(`1`)}},
		Keys:     []store.Key{{Entity: of.Entity, Name: newName(), Hash: newName(), Holder: of.ID}},
		Index:    []store.IndexChange{{Ref: of, Term: newName()}},
	}
	batch.Inserts[0].Ref, batch.Events[0].Ref, batch.Jobs[0].Ref = of, of, of
	f.commit(batch)
	assertEqual(f, f.readEvents(of), batch.Events)
}

func testTables(f fixture) {
	first := store.Tables{Version: 1, Digest: "x", JSON: []byte(`1`)}
	second := store.Tables{Version: 2, Digest: "y", Layout: "z", JSON: []byte(`2`)}
	assertEqual(f, f.loadRows(store.RowIDs{}).TablesVersion, 0)
	f.commit(store.Batch{Install: new(first)})
	f.commit(store.Batch{Install: new(second)})
	assertEqual(f, f.loadRows(store.RowIDs{}).TablesVersion, 2)
	for version, want := range []store.Tables{second, first, second, {}} {
		got, err := f.Tables(f.t.Context(), int64(version))
		f.assertNoError(err)
		assertEqual(f, got, want)
	}
	versions, err := f.Versions(f.t.Context())
	f.assertNoError(err)
	first.JSON, second.JSON = nil, nil
	assertEqual(f, versions, []store.Tables{first, second})
}

func testKeys(f fixture) {
	assertHolders := func(x, y string) {
		want := []store.Key{newKey("x", x), newKey("y", y)}
		assertEqual(f, f.loadRows(store.RowIDs{Keys: []store.KeyID{want[0].KeyID, want[1].KeyID}}).Keys, want)
	}
	f.commit(store.Batch{Keys: []store.Key{newKey("x", "a"), newKey("y", "b")}})
	assertHolders("a", "b")
	f.commit(store.Batch{Keys: []store.Key{newKey("x", ""), newKey("x", "c"), newKey("y", "")}})
	assertHolders("c", "")
	f.commit(store.Batch{ClearKeys: true, Keys: []store.Key{newKey("y", "a")}})
	assertHolders("", "a")
}

func testGroups(f fixture) {
	const large = "-123456789012345678901234567890"
	assertGroups := func(want ...store.Group) {
		for _, group := range want {
			assertEqual(f, f.loadRows(store.RowIDs{Groups: []store.GroupID{group.GroupID}}).Groups[0], group)
		}
	}
	groups := []store.Group{newGroup("count", "a", "1"), newGroup("count", "", "2"), newGroup("sum", "a", large)}
	f.commit(store.Batch{Groups: groups})
	assertGroups(groups...)
	f.commit(store.Batch{Groups: []store.Group{newGroup("count", "a", "7"), newGroup("count", "", "")}})
	assertGroups(newGroup("count", "a", "7"), newGroup("count", "", ""))
	f.commit(store.Batch{ClearAggregates: []store.AggregateID{groups[0].AggregateID}, Groups: groups[1:2]})
	assertGroups(newGroup("count", "a", ""), groups[1], groups[2])
}

func testReceipts(f fixture) {
	ids := []store.ReceiptID{{Ref: newRef("a"), Key: "k"}, {Ref: newRef(""), Key: "k"}}
	for _, body := range []string{`1`, `2`} {
		stored := store.Receipt{ReceiptID: ids[0], Body: []byte(body)}
		f.commit(store.Batch{Receipts: []store.Receipt{stored}})
		rows := f.loadRows(store.RowIDs{Receipts: ids})
		assertEqual(f, rows.Receipts[0], stored)
		assertEqual(f, rows.Receipts[1].Body == nil, true)
	}
}

func testJobs(f fixture) {
	early, late, call := newJob("a", "z", -5), newJob("b", "y", 20), newJob("a", "call", 0)
	call.Queue = "calls"
	f.commit(store.Batch{Jobs: []store.Job{late, early, call}})
	assertEqual(f, f.readDueJobs("timers", 19, 9), []store.Job{early})
	assertEqual(f, f.readDueJobs("timers", 20, 9), []store.Job{early, late})
	assertEqual(f, f.readDueJobs("timers", 20, 1), []store.Job{early})
	assertEqual(f, f.readDueJobs("calls", 20, 9), []store.Job{call})
	for after, want := range map[store.JobID][]store.Job{{}: {call, early}, call.JobID: {early, late}, {Ref: newRef("b")}: {late}} {
		f.assertNoError(f.Update(f.t.Context(), func(tx store.Tx) error {
			got, err := tx.Jobs(f.t.Context(), after, 2)
			assertEqual(f, got, want)
			return err
		}))
	}

	call.Queue, call.Attempts, call.Due = "timers", 1, 30
	f.commit(store.Batch{Jobs: []store.Job{call, {JobID: early.JobID}, {JobID: late.JobID}, late, {Ref: newRef("none")}}})
	assertEqual(f, f.readDueJobs("timers", 99, 9), []store.Job{late, call})
	assertEqual(f, f.readDueJobs("calls", 99, 9), nil)
	assertEqual(f, f.loadRows(store.RowIDs{Jobs: []store.JobID{call.JobID, early.JobID}}).Jobs, []store.Job{call, {JobID: early.JobID}})
}

// testRollback also checks that a transaction reads its own writes.
func testRollback(f fixture) {
	ctx, receipt := f.t.Context(), store.ReceiptID{Ref: newRef("a"), Key: "k"}
	newBatch := func(version int64, id string) *store.Batch {
		return &store.Batch{
			ClearKeys: true, ClearIndex: true, ClearAggregates: []store.AggregateID{newGroup("count", "", "").AggregateID},
			Inserts: newRecords(1, id), Updates: newRecords(version, "a"), Keys: []store.Key{newKey(id, id)},
			Index: []store.IndexChange{{Ref: newRef(id), Term: "x"}}, Groups: []store.Group{newGroup("count", id, "1")},
			Receipts: []store.Receipt{{ReceiptID: receipt, Body: []byte(id)}}, Jobs: []store.Job{newJob("a", "j", version), newJob(id, "k", 0)},
			Events: []store.Event{newEvent("a", version)}, Redactions: []store.Event{{Ref: newRef("a"), Seq: 1, Detail: []byte(id)}},
			Install: &store.Tables{Version: version, JSON: []byte(`1`)},
		}
	}
	type snapshot struct {
		Rows             *store.Rows
		Records, Indexed []store.Record
		Events           []store.Event
		Jobs             []store.Job
	}
	readSnapshot := func(tx store.Tx) (s snapshot) {
		var errs [5]error
		s.Rows, errs[0] = tx.Load(ctx, &store.RowIDs{
			Keys: []store.KeyID{newKey("a", "").KeyID}, Groups: []store.GroupID{newGroup("count", "a", "").GroupID}, Receipts: []store.ReceiptID{receipt},
		})
		s.Records, errs[1] = tx.Records(ctx, "Box", "", 9)
		s.Indexed, errs[2] = tx.IndexedRecords(ctx, "Box", "x", "", 9)
		s.Events, errs[3] = tx.EventsAfter(ctx, 0, 9)
		s.Jobs, errs[4] = tx.DueJobs(ctx, "timers", 9, 9)
		f.assertNoError(errors.Join(errs[:]...))
		return s
	}
	f.commit(*newBatch(1, "a"))
	var before snapshot
	errAbort := errors.New("abort")
	err := f.Update(ctx, func(tx store.Tx) error {
		before = readSnapshot(tx)
		f.assertNoError(tx.Apply(ctx, newBatch(2, "b")))
		during := readSnapshot(tx)
		assertEqual(f, []int{int(during.Rows.TablesVersion), len(during.Records), len(during.Events), len(during.Jobs)}, []int{2, 2, 2, 3})
		assertEqual(f, []string{during.Indexed[0].ID, during.Rows.Keys[0].Holder, during.Rows.Groups[0].Value}, []string{"b", "", ""})
		return errAbort
	})
	assertEqual(f, errors.Is(err, errAbort), true)
	f.assertNoError(f.Update(ctx, func(tx store.Tx) error {
		assertEqual(f, readSnapshot(tx), before)
		return nil
	}))
}

func testCancellation(f fixture) {
	ctx, cancel := context.WithCancel(f.t.Context())
	cancel()
	_, err := f.Record(ctx, newRef("a"))
	assertEqual(f, errors.Is(err, context.Canceled), true)
	err = f.Update(ctx, func(tx store.Tx) error { return tx.Apply(ctx, &store.Batch{Inserts: newRecords(1, "a")}) })
	assertEqual(f, errors.Is(err, context.Canceled), true)
	f.commit(store.Batch{Inserts: newRecords(1, "a")})
}
