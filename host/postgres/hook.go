package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/store"
)

// Querier runs a service's own SQL in the transaction of a request. It has the methods of [pgx.Tx] that do not end one.
type Querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
	CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error)
}

// WithSQL returns a [host.Request.BeforeCommit] that calls hook with the request's transaction. Hook must not end the
// transaction, or keep db.
func WithSQL(hook func(ctx context.Context, db Querier, result *host.Result) error) host.CommitHook {
	return func(ctx context.Context, in store.Tx, result *host.Result) error {
		t, ok := in.(*tx)
		if !ok {
			return errors.New("postgres.WithSQL: the host's store is not a PostgreSQL store")
		}
		if t.queued.Len() > 0 {
			if err := t.flush(ctx); err != nil {
				return err
			}
		}
		err := hook(ctx, t.conn, result)
		if err == nil && t.conn.PgConn().TxStatus() != 'T' {
			return errors.New("postgres.WithSQL: the hook returned nil, but its transaction has failed or ended")
		}
		return err
	}
}
