package host_test

import (
	"bytes"
	"context"
	"os"
	"strings"
	"testing"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/postgres"
	"github.com/temper/temper/host/sqlite"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/testutil/pgtest"
	"github.com/temper/temper/jit"
)

// The fixtures of format 1 are never written again. Each has two versions of the tables, a key, a receipt, a timer and a call.

const uniqueBy = `key = [{ name = "one", properties = ["by"] }]`

// openFormat1 opens a host on a fixture, with the specs that wrote it. CallIDs receives the id of each call.
func openFormat1(t *testing.T, db store.Store, callIDs chan<- string) *service {
	t.Cleanup(func() { assertNoError(t, db.Close()) })
	s := newService(t, host.Options{Integrations: map[string]host.Integration{"renderer": func(_ context.Context, call host.Call) (host.Reply, error) {
		callIDs <- call.ID
		return host.Reply{Action: "Finish"}, nil
	}}})
	s.store = db
	return s.open(formatTallySpec(10, uniqueBy), leaseSpec, formatJobSpec(""))
}

func assertFormat1IsWhole(t *testing.T, open func() store.Store) *service {
	callIDs := make(chan string, 1)
	s := openFormat1(t, open(), callIDs)
	keyed := parseRequest("Tally/a Add", `"by": "ann"`)
	keyed.Key = "k"
	repeat := must(s.Dispatch(t.Context(), keyed))
	assertEqual(t, repeat, &host.Result{
		Record: host.Record{Entity: "Tally", ID: "a", Version: 2, Status: "Open", Fields: parseValues(`"n": 1, "by": "ann"`)}, From: "Open", Repeated: true,
	})
	s.assertRecord("Tally/a", "Open", `"n": 11, "by": "ann"`)
	assertEqual(t, s.queryIDs(host.Query{Entity: "Lease", Status: "Held"}), []string{"l"})
	s.create("Tally/b", "")
	s.assertRefused("Tally/b Add", `"by": "ann"`, host.DuplicateKey)
	s.advanceClock(60)
	s.assertRecord("Lease/l", "Lapsed", `"last": "nobody"`)
	s.assertRecord("Job/j", "Done", "")
	assertEqual(t, <-callIDs, "Job/j/2.0000")

	// The migration is a new version of the tables, which stops the writes of a program of format 1 that is still running.
	reopened := openFormat1(t, open(), callIDs)
	assertEqual(t, len(must(reopened.store.Versions(t.Context()))), 3)
	first := must(jit.ReadTables(must(s.store.Tables(t.Context(), 1)).JSON))
	_, err := s.Swap(t.Context(), first, nil)
	assertErrorContains(t, err, "AllowRollback")
	return s
}

func assertFormat1IsReadable(t *testing.T, readOnly store.Store) {
	s := openFormat1(t, readOnly, nil)
	s.assertRecord("Tally/a", "Open", `"n": 11`)
	assertEqual(t, s.listEvents()[:2], []string{"a created", "a stepped Add"})
}

func TestSQLiteFormat1(t *testing.T) {
	path := writeDatabase(t, readFormat1Fixture())
	t.Run("ReadOnly", func(t *testing.T) { assertFormat1IsReadable(t, must(sqlite.OpenReadOnly(t.Context(), path))) })
	assertEqual(t, bytes.Equal(must(os.ReadFile(path)), readFormat1Fixture()), true)
	s := assertFormat1IsWhole(t, func() store.Store { return must(sqlite.Open(t.Context(), path)) })
	assertEqual(t, must(s.Erase(t.Context(), "Tally", "a", "by")), []string{"by"})
	s.send("Tally/b Add", `"by": "ann"`)
}

func testPostgresFormat1(t *testing.T, connection string) {
	pgtest.Exec(t, connection, string(must(os.ReadFile("testdata/format-1.sql"))))
	assertFormat1IsReadable(t, must(postgres.OpenReadOnly(t.Context(), connection)))
	s := assertFormat1IsWhole(t, func() store.Store { return must(postgres.Open(t.Context(), connection)) })

	// The hashes of a receipt and of a key depend on how these values are escaped.
	const by = `"by": "<é\u2028&\b>"`
	creation := parseRequest("Tally/ Add", by+`, "undeclared": {"b": 1.50, "a": ["<"]}, "none": null, "empty": ""`)
	creation.Key, creation.Inputs, creation.Caller = "<k>", parseValues(`"tags": []`), host.Caller{Subject: "a&b"}
	assertEqual(t, must(s.Create(t.Context(), creation)).Repeated, true)
	s.assertRefused("Tally/b Add", by, host.DuplicateKey)
}

func testMigrationStaysInItsSchema(t *testing.T, connection string) {
	pgtest.Exec(t, connection, string(must(os.ReadFile("testdata/format-1.sql")))+`CREATE SCHEMA earlier;`)
	openFormat1(t, must(postgres.Open(t.Context(), strings.Replace(connection, "search_path=", "search_path=earlier,", 1))), nil)
	s := openFormat1(t, must(postgres.Open(t.Context(), connection)), nil)
	assertEqual(t, s.queryIDs(host.Query{Entity: "Tally", Status: "Open"}), []string{"a", "new1"})
}
