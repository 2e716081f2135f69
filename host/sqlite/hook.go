package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	modernc "modernc.org/sqlite"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/store"
)

// Querier runs a service's own SQL in the transaction of a request. It has the methods of [sql.Tx] that do not end one.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// WithSQL returns a [host.Request.BeforeCommit] that calls hook with the request's transaction. Hook must not end the
// transaction, or keep db.
func WithSQL(hook func(ctx context.Context, db Querier, result *host.Result) error) host.CommitHook {
	return func(ctx context.Context, in store.Tx, result *host.Result) error {
		t, ok := in.(*tx)
		if !ok {
			return errors.New("sqlite.WithSQL: the host's store is not a SQLite store")
		}
		pool := sql.OpenDB(borrowedConn{t.conn.Conn.(contextConn)})
		defer pool.Close()
		pool.SetMaxOpenConns(1)
		db, err := pool.BeginTx(context.WithoutCancel(ctx), nil)
		if err != nil {
			return err
		}
		defer db.Rollback() //nolint:errcheck // it only closes what hook left open
		if err := hook(ctx, db, result); err != nil {
			return err
		}
		return db.Commit()
	}
}

type contextConn interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
}

// borrowedConn presents the writer's connection to database/sql. Its transaction is a savepoint, whose release fails if
// the enclosing transaction has ended.
type borrowedConn struct{ contextConn }

func (c borrowedConn) Connect(context.Context) (driver.Conn, error) { return c, nil }
func (borrowedConn) Driver() driver.Driver                          { return &modernc.Driver{} }
func (borrowedConn) Close() error                                   { return nil }
func (c borrowedConn) Begin() (driver.Tx, error)                    { return c, c.exec(`SAVEPOINT temper_hook`) }
func (c borrowedConn) Commit() error                                { return c.exec(`RELEASE temper_hook`) }
func (borrowedConn) Rollback() error                                { return nil } // Update rolls back the whole transaction

func (c borrowedConn) exec(statement string) error {
	_, err := c.ExecContext(uncancellable, statement, nil)
	return err
}
