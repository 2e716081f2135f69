package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/temper/temper/host/internal/sqlstore"
	"github.com/temper/temper/host/store"
)

// tx pipelines: BEGIN and the lock are sent with the first read, and writes with the next read or with COMMIT.
type tx struct {
	sqlstore.Tx
	conn   *pgx.Conn
	queued *pgx.Batch
}

// maxQueuedStatements bounds the memory of a transaction that writes without reading.
const maxQueuedStatements = 4096

// The writer lock is an advisory lock on the pair of "temp" in ASCII and the oid of the store's table temper_format, so
// that stores in other schemas have their own. The server grants it in order of arrival. At READ COMMITTED each later
// statement sees what its earlier holders committed.
//
// A client that loses its network would keep the lock until TCP notices, so the session gets a timeout unless it has one.
const lockSQL = `SELECT pg_advisory_xact_lock(1952804208, 'temper_format'::regclass::oid::int),
	CASE current_setting('idle_in_transaction_session_timeout') WHEN '0' THEN set_config('idle_in_transaction_session_timeout', '1min', true) END`

// Update implements [store.Store]. A transaction that loads once and then writes takes two round trips.
func (s *Store) Update(ctx context.Context, body func(store.Tx) error) error {
	if s.readOnly {
		return store.ErrReadOnly
	}
	return s.runTransaction(ctx, lockSQL, func(t *tx) error { return body(t) })
}

func (s *Store) runTransaction(ctx context.Context, lock string, body func(*tx) error) error {
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release() // it closes a connection that is still in a transaction
	t := &tx{Format: store.Format, conn: conn.Conn(), queued: &pgx.Batch{}}
	t.Run = t.runQueries
	t.queued.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	t.queued.Queue(lock)
	if err = body(t); err == nil {
		t.queued.Queue(`COMMIT`).Exec(func(tag pgconn.CommandTag) error {
			if tag.String() == "ROLLBACK" {
				return pgx.ErrTxCommitRollback
			}
			return nil
		})
		err = t.flush(ctx)
	}
	if t.conn.PgConn().TxStatus() != 'I' {
		_, _ = conn.Exec(ctx, `ROLLBACK`)
	}
	return wrapDeadlock(err)
}

// wrapDeadlock marks a deadlock as safe to retry. Only another program's transaction can cause one.
func wrapDeadlock(err error) error {
	const deadlockDetected = "40P01"
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok && cause.Code == deadlockDetected {
		return fmt.Errorf("%w: %w", store.ErrConflict, err)
	}
	return err
}

func (t *tx) Apply(ctx context.Context, batch *store.Batch) error {
	for _, statement := range sqlstore.BuildStatements(batch) {
		if t.queued.Queue(statement.SQL, statement.Args...); t.queued.Len() >= maxQueuedStatements {
			if err := t.flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tx) runQueries(ctx context.Context, queries ...sqlstore.Query) error {
	queueQueries(t.queued, queries)
	return t.flush(ctx)
}

func (t *tx) flush(ctx context.Context) error {
	batch := t.queued
	t.queued = &pgx.Batch{}
	return t.conn.SendBatch(ctx, batch).Close()
}

func queueQueries(batch *pgx.Batch, queries []sqlstore.Query) {
	for _, query := range queries {
		batch.Queue(query.SQL, query.Args...).Query(func(rows pgx.Rows) error {
			for rows.Next() {
				if err := rows.Scan(query.Dest...); err != nil || query.Next == nil || !query.Next() {
					return err
				}
			}
			return rows.Err()
		})
	}
}
