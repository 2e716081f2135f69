package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	modernc "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/temper/temper/host/internal/sqlstore"
)

// conn is one connection, which parses each statement once. It does without database/sql, which would add a quarter to
// the time of a request and would turn a corrupt value of one type into another.
type conn struct {
	driver.Conn
	prepared map[string]statement
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// uncancellable is the context of every statement: for one that can end, the driver starts a goroutine each time.
var uncancellable = context.Background()

func connect(ctx context.Context, uri string) (*conn, error) {
	c := &conn{prepared: map[string]statement{}}
	return c, retryWhileBusy(ctx, func() (err error) {
		c.Conn, err = new(modernc.Driver).Open(uri)
		return err
	})
}

func (c *conn) close() (err error) {
	for _, stmt := range c.prepared {
		err = errors.Join(err, stmt.Close())
	}
	return errors.Join(err, c.Close())
}

func (c *conn) prepare(text string) (statement, error) {
	if c.prepared[text] == nil {
		// For a numbered parameter the driver looks the name up at each call.
		stmt, err := c.Prepare(regexp.MustCompile(`\$\d+`).ReplaceAllString(text, "?"))
		if err != nil {
			return nil, err
		}
		c.prepared[text] = stmt.(statement)
	}
	return c.prepared[text], nil
}

func numberArgs(args []any) []driver.NamedValue {
	values := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		values[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	return values
}

func (c *conn) exec(text string, args ...any) error {
	stmt, err := c.prepare(text)
	if err == nil {
		_, err = stmt.ExecContext(uncancellable, numberArgs(args))
	}
	return err
}

// runQueries is a [sqlstore.Reader.Run].
func (c *conn) runQueries(ctx context.Context, queries ...sqlstore.Query) error {
	for i := range queries {
		if err := c.runQuery(ctx, &queries[i]); err != nil {
			return err
		}
	}
	return nil
}

// runQuery checks ctx between rows.
func (c *conn) runQuery(ctx context.Context, query *sqlstore.Query) error {
	var rows driver.Rows
	err := retryWhileBusy(ctx, func() error {
		stmt, err := c.prepare(query.SQL)
		if err == nil {
			rows, err = stmt.QueryContext(uncancellable, numberArgs(query.Args))
		}
		return err
	})
	if err != nil {
		return err
	}
	defer rows.Close()
	for row := make([]driver.Value, len(query.Dest)); ctx.Err() == nil; {
		if err := rows.Next(row); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i, v := range row {
			if !assign(query.Dest[i], v) {
				return fmt.Errorf("the store is corrupt: a row has %.40q, a value of another type, as its %s", fmt.Sprint(v), rows.Columns()[i])
			}
		}
		if query.Next == nil || !query.Next() {
			return nil
		}
	}
	return ctx.Err()
}

// assign converts nothing. SQLite lets a column hold any type, but would not find such a value again by comparing.
func assign(dest any, v driver.Value) (ok bool) {
	switch dest := dest.(type) {
	case *int64:
		*dest, ok = v.(int64)
	case *string:
		*dest, ok = v.(string)
	case *[]byte:
		var text string
		text, ok = v.(string)
		*dest = []byte(text)
	}
	return ok
}

// retryWhileBusy retries work until ctx ends, while another connection holds a lock that it needs. Even a reader can find
// one held, while a log is recovered after a crash or cleaned up by the last connection to close.
func retryWhileBusy(ctx context.Context, work func() error) error {
	for ctx.Err() == nil {
		if err := work(); !hasCode(err, codes.SQLITE_BUSY) {
			return err
		}
		time.Sleep(time.Millisecond) // SQLite does not wait where that could be a deadlock
	}
	return ctx.Err()
}

func hasCode(err error, code int) bool {
	const primary = 0xff // the rest of a code is detail
	cause, ok := errors.AsType[*modernc.Error](err)
	return ok && cause.Code()&primary == code
}
