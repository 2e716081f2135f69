package postgres_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/host/postgres"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/host/storetest"
	"github.com/temper/temper/internal/testutil/pgtest"
)

func TestStore(t *testing.T) {
	server := pgtest.Start(t)
	storetest.Run(t, func(t *testing.T) store.Store { return openStore(t, server.Empty(t)) })
	for name, test := range map[string]func(*testing.T, string){
		"Open": testOpen, "OneConnection": testOneConnection, "Encoding": testEncoding, "Deadlock": testDeadlock,
		"UnresponsiveClient": testUnresponsiveClient, "SearchPath": testSearchPath,
	} {
		t.Run(name, func(t *testing.T) { test(t, server.Empty(t)) })
	}
	t.Run("SchemasHaveSeparateLocks", func(t *testing.T) {
		first, second := openStore(t, server.Empty(t)), openStore(t, server.Empty(t))
		assertNoError(t, first.Update(t.Context(), func(tx store.Tx) error {
			_, err := tx.Load(t.Context(), &store.RowIDs{})
			return errors.Join(err, insertBox(t.Context(), second, "a"))
		}))
	})
	t.Run("PgBouncer", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) store.Store { return openStore(t, server.EmptyBehindPooler(t)) })
		testOpen(t, server.EmptyBehindPooler(t))
	})
}

func assertNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertErrorContains(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func openStore(t *testing.T, connection string) *postgres.Store {
	t.Helper()
	s, err := postgres.Open(t.Context(), connection)
	assertNoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// newBoxBatch writes a record and then its event.
func newBoxBatch(id string) *store.Batch {
	ref := store.Ref{Entity: "Box", ID: id}
	return &store.Batch{Inserts: []store.Record{{Ref: ref, Version: 1}}, Events: []store.Event{{Ref: ref, Seq: 1, Action: "é"}}}
}

func insertBox(ctx context.Context, s store.Store, id string) error {
	return s.Update(ctx, func(tx store.Tx) error { return tx.Apply(ctx, newBoxBatch(id)) })
}

// testDeadlock has another program lock two tables in the other order. The one that waits last finds the deadlock.
func testDeadlock(t *testing.T, connection string) {
	ctx, s := t.Context(), openStore(t, connection+" deadlock_timeout=50ms")
	other, err := pgx.Connect(ctx, connection+" deadlock_timeout=1h")
	assertNoError(t, err)
	defer other.Close(ctx)
	_, err = other.Exec(ctx, `BEGIN; LOCK temper_events`)
	assertNoError(t, err)
	var waiting errgroup.Group
	err = s.Update(ctx, func(tx store.Tx) error {
		_, err := tx.Record(ctx, store.Ref{})
		waiting.Go(func() error {
			_, err := other.Exec(ctx, `LOCK temper_records; COMMIT`)
			return err
		})
		pgtest.Exec(t, connection, `DO $$ BEGIN
			WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted) LOOP PERFORM pg_sleep(0.01); END LOOP; END $$`)
		return errors.Join(err, tx.Apply(ctx, newBoxBatch("b")))
	})
	if !errors.Is(err, store.ErrConflict) {
		t.Errorf("got %v", err)
	}
	assertNoError(t, waiting.Wait())
	assertNoError(t, insertBox(ctx, s, "b"))
}

// testUnresponsiveClient stalls while it holds the writer lock, as a machine does that has lost its network.
func testUnresponsiveClient(t *testing.T, connection string) {
	ctx, other := t.Context(), openStore(t, connection)
	s := openStore(t, connection+" idle_in_transaction_session_timeout=500ms")
	err := s.Update(ctx, func(tx store.Tx) error {
		_, err := tx.Load(ctx, &store.RowIDs{})
		assertNoError(t, errors.Join(err, insertBox(ctx, other, "a")))
		return tx.Apply(ctx, newBoxBatch("b"))
	})
	if err == nil || errors.Is(err, store.ErrConflict) {
		t.Errorf("a commit on a lost connection returned %v", err)
	}
	assertNoError(t, insertBox(ctx, s, "b"))
}

// testOneConnection also counts the store's connections at the server, during each stream.
func testOneConnection(t *testing.T, connection string) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	s, readCount := openStore(t, connection+" pool_max_conns=1 application_name=limited"), 0
	err := insertBox(ctx, s, "a")
	for _, of := range []store.Ref{{Entity: "Box", ID: "a"}, {}} {
		for _, streamErr := range s.Events(ctx, of) {
			_, readErr := s.Tables(ctx, 0)
			err, readCount = errors.Join(err, streamErr, readErr), readCount+1
			pgtest.Exec(t, connection, `DO $$ BEGIN
				ASSERT (SELECT count(*) FROM pg_stat_activity WHERE application_name = 'limited') = 1; END $$`)
		}
	}
	if err != nil || readCount != 2 {
		t.Errorf("%d reads inside a stream: %v", readCount, err)
	}
}

func testEncoding(t *testing.T, connection string) {
	pgtest.Exec(t, connection, `CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0`)
	_, err := postgres.Open(t.Context(), connection+" dbname=latin")
	assertErrorContains(t, err, "LATIN1")
	assertNoError(t, insertBox(t.Context(), openStore(t, connection+" options='-c client_encoding=LATIN1'"), "a"))
	pgtest.Exec(t, connection, `ALTER TABLE temper_events ADD CHECK (length(action) = 1)`)
}

// testSearchPath creates the schema of the role's name after the store, which puts it first on the default search path.
func testSearchPath(t *testing.T, connection string) {
	pgtest.Exec(t, connection, `CREATE DATABASE late_schema`)
	connection += ` dbname=late_schema search_path='"$user",public'`
	assertNoError(t, insertBox(t.Context(), openStore(t, connection), "a"))
	pgtest.Exec(t, connection, `CREATE SCHEMA temper`)
	for _, open := range []func(context.Context, string) (*postgres.Store, error){postgres.Open, postgres.OpenReadOnly} {
		s, err := open(t.Context(), connection)
		assertNoError(t, err)
		row, err := s.Record(t.Context(), store.Ref{Entity: "Box", ID: "a"})
		if assertNoError(t, errors.Join(err, s.Close())); row.Version != 1 {
			t.Error("a second, empty store was opened")
		}
	}
}

func testOpen(t *testing.T, connection string) {
	_, err := postgres.OpenReadOnly(t.Context(), connection)
	assertErrorContains(t, err, "not a temper store")

	var opening errgroup.Group
	for _, id := range []string{"a", "b", "c", "d"} {
		opening.Go(func() error {
			s, err := postgres.Open(t.Context(), connection)
			if err != nil {
				return err
			}
			return errors.Join(insertBox(t.Context(), s, id), s.Close())
		})
	}
	assertNoError(t, opening.Wait())

	s, err := postgres.OpenReadOnly(t.Context(), connection)
	assertNoError(t, err)
	defer s.Close()
	assertErrorContains(t, insertBox(t.Context(), s, "e"), "read-only")
	if events, err := s.EventsAfter(t.Context(), 0, 9); len(events) != 4 {
		t.Errorf("got %d events and %v", len(events), err)
	}

	pgtest.Exec(t, connection, `UPDATE temper_format SET version = 3`)
	_, err = postgres.Open(t.Context(), connection)
	assertErrorContains(t, err, "of format 3")
}
