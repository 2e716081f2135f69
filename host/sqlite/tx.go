package sqlite

import (
	"context"

	"github.com/temper/temper/host/internal/sqlstore"
	"github.com/temper/temper/host/store"
)

type tx struct {
	sqlstore.Tx
	conn   *conn
	purges bool
}

func (t *tx) Apply(ctx context.Context, batch *store.Batch) error {
	t.purges = t.purges || batch.Purge
	for _, statement := range sqlstore.BuildStatements(batch) {
		if err := t.conn.exec(statement.SQL, statement.Args...); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Update implements [store.Store]. The writer lock is SQLite's own.
func (s *Store) Update(ctx context.Context, body func(store.Tx) error) error {
	if s.readOnly {
		return store.ErrReadOnly
	}
	if err := s.writerLock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.writerLock.Release(1)
	if s.closed {
		return errClosed
	}
	t := &tx{Run: s.writer.runQueries, Format: store.Format, conn: s.writer}
	err := s.writer.runTransaction(ctx, func() error { return body(t) })
	if err == nil && t.purges {
		// The log still has the overwritten values. If a reader prevents this checkpoint, a later one overwrites them.
		_ = s.writer.exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
	}
	return err
}

// runTransaction calls body under the file's write lock. Ctx does not interrupt a statement, so its error never hides a commit.
func (c *conn) runTransaction(ctx context.Context, body func() error) error {
	if err := retryWhileBusy(ctx, func() error { return c.exec(`BEGIN IMMEDIATE`) }); err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			_ = c.exec(`ROLLBACK`) // it fails if SQLite has rolled back by itself
		}
	}()
	err := body()
	if err == nil {
		err = c.exec(`COMMIT`)
		committed = err == nil
	}
	return err
}
