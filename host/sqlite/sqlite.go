package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"
	codes "modernc.org/sqlite/lib"

	"github.com/temper/temper/host/internal/sqlstore"
	"github.com/temper/temper/host/store"
)

var dialect = sqlstore.Dialect{Name: "TEXT", Position: "INTEGER PRIMARY KEY", Clustered: " WITHOUT ROWID"}

// Store is an open database file.
type Store struct {
	store.Reader
	uri      string
	readOnly bool

	writerLock *semaphore.Weighted // its holder may use writer
	writer     *conn

	mu     sync.Mutex
	idle   []*conn
	closed bool // written under both writerLock and mu
}

// Open opens the store in a file, and creates either if it is missing. A new file has mode 0600. A store of an earlier
// format is migrated.
func Open(ctx context.Context, path string) (*Store, error) {
	if err := createPrivateFile(path); err != nil {
		return nil, err
	}
	const options = "mode=rw&_pragma=synchronous(FULL)" +
		"&_pragma=fullfsync(1)" + // on macOS a plain sync leaves the data in the drive's cache
		"&_pragma=journal_size_limit(67108864)" + // shrinks the log after a large swap
		"&_pragma=secure_delete(1)" // free pages must not keep values that are later erased
	return open(ctx, path, options, (*Store).migrate)
}

// creationLock keeps a connection from being opened while createPrivateFile has a descriptor for its file: closing any
// descriptor releases all of the process's POSIX locks on that file.
var creationLock sync.Mutex

// createPrivateFile creates path unless it exists. SQLite gives the log the mode of the database.
func createPrivateFile(path string) error {
	creationLock.Lock()
	defer creationLock.Unlock()
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// OpenReadOnly opens a store that exists, even while a service runs on it or in a read-only directory. It migrates
// nothing, and Update returns [store.ErrReadOnly].
func OpenReadOnly(ctx context.Context, path string) (*Store, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	find := func(s *Store, ctx context.Context) error {
		s.readOnly = true
		format, err := s.writer.readFormat(ctx)
		s.Reader = sqlstore.Reader{Run: s.runQueries, Format: format}
		return err
	}
	if _, err := os.Stat(path + "-wal"); err == nil {
		return open(ctx, path, "mode=ro", find)
	}
	// Even a reader makes a log beside the file, and with mode=ro could not delete it.
	s, err := open(ctx, path, "mode=rw&_pragma=query_only(1)", find)
	if hasCode(err, codes.SQLITE_READONLY) || hasCode(err, codes.SQLITE_CANTOPEN) {
		return open(ctx, path, "mode=ro&immutable=1", find)
	}
	return s, err
}

func open(ctx context.Context, path, options string, prepare func(*Store, context.Context) error) (*Store, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	uri := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"),
		RawQuery: "_pragma=busy_timeout(100)&_pragma=cell_size_check(1)&" + options,
	}
	s := &Store{uri: uri.String(), writerLock: semaphore.NewWeighted(1)}
	size := getCheckpointedSize(absolute)
	if s.writer, err = connect(ctx, s.uri); err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	if err = s.writer.checkSize(ctx, size); err == nil {
		err = prepare(s, ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), s.Close())
	}
	return s, nil
}

// getCheckpointedSize returns 0 unless the file is the whole database. A log or a journal may hold the rest of a page.
func getCheckpointedSize(path string) int64 {
	path, _ = filepath.EvalSymlinks(path) // then Stat fails too
	file, err := os.Stat(path)
	if err != nil {
		return 0
	}
	for _, suffix := range []string{"-wal", "-journal"} {
		if log, err := os.Stat(path + suffix); err == nil && log.Size() > 0 {
			return 0
		}
	}
	return file.Size()
}

// checkSize finds a file that ends inside its last page, whose rest SQLite would read as zeros.
func (c *conn) checkSize(ctx context.Context, size int64) error {
	var page int64
	err := c.runQueries(ctx, sqlstore.Query{SQL: `SELECT page_size FROM pragma_page_size`, Dest: []any{&page}})
	if err == nil && size%page != 0 {
		return fmt.Errorf("the file is truncated: its %d bytes are no whole number of pages of %d", size, page)
	}
	return err
}

func (s *Store) migrate(ctx context.Context) error {
	s.Reader = sqlstore.Reader{Run: s.runQueries, Format: store.Format}
	// A negative cache size is in KiB.
	for _, pragma := range []string{`PRAGMA journal_mode = WAL`, `PRAGMA cache_size = -16384`} {
		if err := retryWhileBusy(ctx, func() error { return s.writer.exec(pragma) }); err != nil {
			return err
		}
	}
	return s.writer.runTransaction(ctx, func() error {
		format, err := s.writer.readFormat(ctx)
		if format == store.Format || err != nil && !errors.Is(err, sqlstore.ErrNoStore) {
			return err
		}
		return s.writer.exec(dialect.MigrationScript(format))
	})
}

func (c *conn) readFormat(ctx context.Context) (int64, error) {
	var tableCount int64
	err := c.runQueries(ctx, sqlstore.Query{SQL: `SELECT count(*) FROM sqlite_schema WHERE name = 'temper_format'`, Dest: []any{&tableCount}})
	if err != nil || tableCount == 0 {
		return 0, cmp.Or(err, sqlstore.ErrNoStore)
	}
	return sqlstore.Reader{Run: c.runQueries}.ReadFormat(ctx)
}

// Close waits for a commit that is under way, and closes the file.
func (s *Store) Close() (err error) {
	_ = s.writerLock.Acquire(context.Background(), 1) // it fails only with its context
	defer s.writerLock.Release(1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	for _, c := range append(s.idle, s.writer) {
		err = errors.Join(err, c.close())
	}
	return err
}
