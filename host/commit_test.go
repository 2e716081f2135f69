package host_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/memory"
	"github.com/temper/temper/host/postgres"
	"github.com/temper/temper/host/sqlite"
	"github.com/temper/temper/host/store"
)

// testGroupCommit has concurrent requests spawn children, react on one parent, repeat a key and be refused.
func testGroupCommit(t *testing.T, s *service) {
	const fileCount = 40
	s.open(folderSpec, formatFileSpec(""), scanSpec).create("Folder/d", "")
	var acceptedCount atomic.Int64
	var clients errgroup.Group
	for i := range fileCount {
		s.create(fmt.Sprint("File/", i), `"folder_id": "d"`)
	}
	for i := range 3 * fileCount {
		clients.Go(func() error {
			upload := parseRequest(fmt.Sprint("File/", i/3, " Upload"), `"size": 2`)
			upload.Key = fmt.Sprint(i % 3 / 2)
			result, err := s.Dispatch(t.Context(), upload)
			if refusal, ok := errors.AsType[*host.Refusal](err); ok && refusal.Reason == host.StepRefused {
				return nil
			}
			if err == nil && !result.Repeated {
				acceptedCount.Add(1)
			}
			return err
		})
	}
	assertNoError(t, clients.Wait())
	assertEqual(t, acceptedCount.Load(), fileCount)
	s.assertRecord("Folder/d", "Active", fmt.Sprint(`"used": `, 2*fileCount))
	assertEqual(t, len(s.queryIDs(host.Query{Entity: "Scan", Status: "Running"})), fileCount)
}

// gatedStore counts transactions, and holds each until gate is closed.
type gatedStore struct {
	store.Store
	gate        chan struct{}
	updateCount atomic.Int64
}

func (g *gatedStore) Update(ctx context.Context, body func(store.Tx) error) error {
	g.updateCount.Add(1)
	select {
	case <-g.gate:
	case <-ctx.Done():
	}
	return g.Store.Update(ctx, body)
}

func startGatedService(t *testing.T) (*service, *gatedStore) {
	s := startService(t, formatTallySpec(1, ""))
	s.create("Tally/a", "")
	db := &gatedStore{Store: s.store, gate: make(chan struct{})}
	s.Host = must(host.Open(t.Context(), db, s.Tables(), s.options))
	return s, db
}

func TestWaitingRequestsCommitTogetherInOrderOfArrival(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, db := startGatedService(t)
		versions := make([]int64, 10)
		var clients sync.WaitGroup
		for i := range versions {
			clients.Go(func() { versions[i] = s.send("Tally/a Add", "").Record.Version })
			synctest.Wait()
		}
		close(db.gate)
		clients.Wait()
		assertEqual(t, versions, []int64{2, 3, 4, 5, 6, 7, 8, 9, 10, 11})
		assertEqual(t, db.updateCount.Load(), 2)
	})
}

func TestCancelledRequestsLeaveTheOthersRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, db := startGatedService(t)
		hooked := parseRequest("Tally/a Add", "")
		hooked.BeforeCommit = func(context.Context, store.Tx, *host.Result) error { return nil }
		plain := parseRequest("Tally/a Add", "")
		requests := []host.Request{plain, plain, plain, hooked, plain, hooked, plain}
		cancels, errs := make([]func(), len(requests)), make([]error, len(requests))
		var clients sync.WaitGroup
		for i, request := range requests {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			cancels[i] = cancel
			clients.Go(func() { _, errs[i] = s.Dispatch(ctx, request) })
			synctest.Wait()
		}
		// Request 0 runs alone, and then 1 and 2 as a group, which ends with its last caller. Request 3 is cancelled while
		// it runs, 5 while it waits.
		for _, i := range []int{0, 1, 2, 3, 5} {
			cancels[i]()
			synctest.Wait()
			assertEqual(t, errors.Is(errs[i], context.Canceled), true)
		}
		close(db.gate)
		clients.Wait()
		assertNoError(t, errors.Join(errs[4], errs[6]))
		s.assertRecord("Tally/a", "Open", `"n": 2`)
	})
}

func TestPanicFailsOnlyItsOwnRequestOfAGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startFileService(t, "")
		db := &gatedStore{Store: s.store, gate: make(chan struct{})}
		s.options.NewID = func() string { panic("no ids") }
		s.Host = must(host.Open(t.Context(), db, s.Tables(), s.options))
		errs := make([]error, 4)
		var clients sync.WaitGroup
		for i, text := range []string{"Folder/d Count", "Folder/d Count", "File/f Upload", "Folder/d Count"} {
			clients.Go(func() { _, errs[i] = s.Dispatch(t.Context(), parseRequest(text, `"size": 1`)) })
			synctest.Wait()
		}
		close(db.gate)
		clients.Wait()
		assertErrorContains(t, errs[2], "panic: no ids")
		s.assertRecord("Folder/d", "Active", `"used": 3`)
	})
}

func TestOutsideLookupHoldsNoLock(t *testing.T) {
	var s *service
	var lookups []string
	s = newService(t, host.Options{Outside: map[string]func(context.Context, string) (string, error){
		"Bank": func(ctx context.Context, id string) (string, error) {
			lookups = append(lookups, id)
			return "Open", s.store.Update(ctx, func(store.Tx) error { return nil })
		},
	}}).open(formatSpec("Loan On", `action = [{ name = "Draw", guard = "Bank[bank_ids].status == 'Open'" }]`))
	s.create("Loan/l", `"bank_ids": ["a", "b", "c"]`)
	s.send("Loan/l Draw", "")
	assertEqual(t, lookups, []string{"a", "b", "c"})
}

func TestIfVersion(t *testing.T) {
	s := startService(t, formatTallySpec(1, ""))
	s.create("Tally/a", "")
	add := host.Request{Entity: "Tally", ID: "a", Action: "Add", IfVersion: 1, Key: "k"}
	assertEqual(t, must(s.Dispatch(t.Context(), add)).Record.Version, 2)
	assertEqual(t, must(s.Dispatch(t.Context(), add)).Repeated, true)
	add.Key = ""
	_, err := s.Dispatch(t.Context(), add)
	assertErrorContains(t, new(assertRefusal(t, err, host.VersionMismatch)), "at version 2, not 1")
	_, err = s.Create(t.Context(), host.Request{Entity: "Tally", IfVersion: 1})
	assertRefusal(t, err, host.Invalid)
	s.assertRecord("Tally/a", "Open", `"n": 1`)
}

// newSQLHook returns a hook that runs statements. If total is not nil, the last is a query whose result it receives.
func newSQLHook(db store.Store, total *int, statements ...string) host.CommitHook {
	if _, ok := db.(*sqlite.Store); ok {
		return sqlite.WithSQL(func(ctx context.Context, db sqlite.Querier, _ *host.Result) (err error) {
			for i := 0; i < len(statements) && err == nil; i++ {
				if total != nil && i == len(statements)-1 {
					return db.QueryRowContext(ctx, statements[i]).Scan(total)
				}
				_, err = db.ExecContext(ctx, statements[i])
			}
			return err
		})
	}
	return postgres.WithSQL(func(ctx context.Context, db postgres.Querier, _ *host.Result) (err error) {
		for i := 0; i < len(statements) && err == nil; i++ {
			if total != nil && i == len(statements)-1 {
				return db.QueryRow(ctx, statements[i]).Scan(total)
			}
			_, err = db.Exec(ctx, statements[i])
		}
		return err
	})
}

func testCommitHook(t *testing.T, s *service) {
	s.open(formatTallySpec(1, "")).create("Tally/a", "")
	var total int
	send := func(action, key string, total *int, statements ...string) error {
		_, err := s.Dispatch(t.Context(), host.Request{
			Entity: "Tally", ID: "a", Action: action, Key: key, BeforeCommit: newSQLHook(s.store, total, statements...),
		})
		return err
	}
	if _, ok := s.store.(*memory.Store); ok {
		assertErrorContains(t, send("Add", "", nil), "not a PostgreSQL store")
		s.assertRecord("Tally/a", "Open", `"n": 0`)
		return
	}
	assertNoError(t, send("Add", "", nil, `CREATE TABLE notes (n INTEGER PRIMARY KEY)`))
	for range 2 {
		assertNoError(t, send("Add", "k", nil, `INSERT INTO notes VALUES (1)`))
	}
	assertRefusal(t, send("Unknown", "", nil, `INSERT INTO notes VALUES (10)`), host.StepRefused)
	assertErrorContains(t, send("Add", "", nil, `INSERT INTO notes VALUES (100)`, `INSERT INTO notes VALUES (1)`), "notes")
	assertEqual(t, send("Add", "", nil, `INSERT INTO notes VALUES (1000)`, `ROLLBACK`) != nil, true)
	must(s.Check(t.Context(), host.Request{Entity: "Tally", ID: "a", Action: "Add", BeforeCommit: newSQLHook(s.store, nil, `DELETE FROM notes`)}))
	assertNoError(t, send("Add", "", &total, `SELECT sum(n) FROM notes`))
	assertEqual(t, total, 1)
	s.assertRecord("Tally/a", "Open", `"n": 3`)
}

func (s *service) readReceipt(entity, id, key string) (body string) {
	assertNoError(s.t, s.store.Update(s.t.Context(), func(tx store.Tx) error {
		rows, err := tx.Load(s.t.Context(), &store.RowIDs{Receipts: []store.ReceiptID{{Entity: entity, ID: id, Key: key}}})
		body = string(rows.Receipts[0].Body)
		return err
	}))
	return body
}

func testLargeReceipts(t *testing.T, s *service) {
	s.open(projectSpec, taskSpec).create("Task/a", "")
	newRequest := func(i int) host.Request {
		request := parseRequest("Task/a Tag", fmt.Sprintf(`"tag": "%d%s"`, i, strings.Repeat("x", 100)))
		request.Key = fmt.Sprint(i)
		return request
	}
	var results []*host.Result
	for i := range 20 {
		results = append(results, must(s.Dispatch(t.Context(), newRequest(i))))
	}
	for i, want := range results {
		want.Repeated = true
		assertEqual(t, must(s.Dispatch(t.Context(), newRequest(i))), want)
	}
	assertEqual(t, len(s.readReceipt("Task", "a", "19")) < 300, true)
}
