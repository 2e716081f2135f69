package sqlite_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/host/sqlite"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/host/storetest"
)

func openStore(t *testing.T, path string) *sqlite.Store {
	t.Helper()
	s, err := sqlite.Open(t.Context(), path)
	assertNoError(t, err)
	return s
}

func assertNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return openStore(t, filepath.Join(t.TempDir(), "a.db")) })
}

func TestReadOnlyChangesNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "café #1 100%.db")
	event := func(seq int64) *store.Batch {
		return &store.Batch{Events: []store.Event{{Entity: "Box", ID: "a", Seq: seq}}}
	}
	read := func() {
		t.Helper()
		s, err := sqlite.OpenReadOnly(t.Context(), path)
		assertNoError(t, err)
		events := 0
		for _, err := range s.Events(t.Context(), store.Ref{}) {
			assertNoError(t, err)
			events++
		}
		if err := commit(t, s, event(2)); err == nil || events != 1 {
			t.Errorf("read %d events, and a commit gave %v", events, err)
		}
		assertNoError(t, s.Close())
	}
	running := openStore(t, path)
	assertNoError(t, commit(t, running, event(1)))
	read()
	assertNoError(t, running.Close())
	before, err := os.ReadFile(path)
	assertNoError(t, err)

	for _, mode := range []os.FileMode{0o500, 0o700} {
		assertNoError(t, os.Chmod(dir, mode))
		read()
		files, _ := os.ReadDir(dir)
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) || len(files) != 1 {
			t.Errorf("the file changed, or its directory has more files: %v", files)
		}
	}
}

func TestTwoHandlesShareAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	var both errgroup.Group
	for _, id := range []string{"a", "b"} {
		both.Go(func() error {
			s, err := sqlite.Open(t.Context(), path)
			if err != nil {
				return err
			}
			for seq := int64(1); seq <= 20 && err == nil; seq++ {
				err = commit(t, s, &store.Batch{Events: []store.Event{{Entity: "Box", ID: id, Seq: seq}}})
			}
			return errors.Join(err, s.Close())
		})
	}
	assertNoError(t, both.Wait())
}

func TestOpenNamesTheCause(t *testing.T) {
	dir := t.TempDir()
	database := func(name, text string) {
		db, err := sql.Open("sqlite", filepath.Join(dir, name))
		assertNoError(t, err)
		_, err = db.Exec(text)
		assertNoError(t, err)
		assertNoError(t, db.Close())
	}
	database("newer", `CREATE TABLE temper_format (version); INSERT INTO temper_format VALUES (3)`)
	database("foreign", `CREATE TABLE notes (text)`)
	assertNoError(t, os.WriteFile(filepath.Join(dir, "text"), bytes.Repeat([]byte("words "), 99), 0o600))
	for name, want := range map[string]string{
		"newer": "of format 3", "foreign": "not a temper store", "text": "not a database", "missing": "missing",
	} {
		if _, err := sqlite.OpenReadOnly(t.Context(), filepath.Join(dir, name)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	if _, err := sqlite.Open(t.Context(), filepath.Join(dir, "newer")); err == nil {
		t.Error("a newer format was opened for writing")
	}
	assertNoError(t, openStore(t, filepath.Join(dir, "foreign")).Close())
}

func TestReaderWaitsForALock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	assertNoError(t, openStore(t, path).Close())
	other, err := sql.Open("sqlite", path+"?_pragma=locking_mode(EXCLUSIVE)")
	assertNoError(t, err)
	_, err = other.Exec(`UPDATE temper_format SET version = version`)
	assertNoError(t, err)

	shortCtx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := sqlite.OpenReadOnly(shortCtx, path); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	time.AfterFunc(150*time.Millisecond, func() { _ = other.Close() })
	s, err := sqlite.OpenReadOnly(t.Context(), path)
	assertNoError(t, err)
	assertNoError(t, s.Close())
}

func TestClosedStoreReturnsAnError(t *testing.T) {
	s := openStore(t, filepath.Join(t.TempDir(), "a.db"))
	assertNoError(t, errors.Join(s.Close(), s.Close()))
	_, err := s.Record(t.Context(), store.Ref{})
	all := []error{err, commit(t, s, &store.Batch{})}
	for _, err := range s.Events(t.Context(), store.Ref{}) {
		all = append(all, err)
	}
	if got := errors.Join(all...); got == nil || strings.Count(got.Error(), "is closed") != 3 {
		t.Errorf("got %v", got)
	}
}

func commit(t *testing.T, s store.Store, batch *store.Batch) error {
	return s.Update(t.Context(), func(tx store.Tx) error { return tx.Apply(t.Context(), batch) })
}

func TestNewFilesArePrivate(t *testing.T) {
	dir := t.TempDir()
	s := openStore(t, filepath.Join(dir, "a.db"))
	defer s.Close()
	assertNoError(t, os.WriteFile(filepath.Join(dir, "shared.db"), nil, 0o600))
	assertNoError(t, os.Chmod(filepath.Join(dir, "shared.db"), 0o640))
	assertNoError(t, openStore(t, filepath.Join(dir, "shared.db")).Close())
	for name, want := range map[string]os.FileMode{"a.db": 0o600, "a.db-wal": 0o600, "a.db-shm": 0o600, "shared.db": 0o640} {
		info, err := os.Stat(filepath.Join(dir, name))
		assertNoError(t, err)
		if got := info.Mode().Perm(); got != want && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %o, want %o", name, got, want)
		}
	}
}
