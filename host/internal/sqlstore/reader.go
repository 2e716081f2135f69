package sqlstore

import (
	"context"
	"fmt"
	"math"

	"github.com/temper/temper/host/store"
)

// Query is a SELECT. Here and in a [Statement], the arguments are strings and int64s, and the SQL uses each once and in order.
type Query struct {
	SQL  string
	Args []any
	Dest []any // receives the columns of each row; it is unchanged if there is none
	// Next is called after each row, and returns whether to read another. If it is nil, only the first row is read.
	Next func() bool
}

// Reader implements [store.Reader].
type Reader struct {
	// Run runs queries in order, and stops at the first error.
	Run func(ctx context.Context, queries ...Query) error
	// Format is that of the schema. It is lower than [store.Format] only in a read-only store.
	Format int64
}

// noRow distinguishes a missing row from a corrupt one whose version is 0.
const noRow = math.MinInt64

func checkVersion[T store.Ref | string](version int64, of T) error {
	if version < 1 || version == math.MaxInt64 {
		return fmt.Errorf("the store is corrupt: it has %v at version %d", of, version)
	}
	return nil
}

func (r Reader) selectTables(jsonColumn string) string {
	layoutColumn := "layout"
	if r.Format == 1 {
		layoutColumn = "''"
	}
	return `SELECT version, digest, ` + layoutColumn + jsonColumn + ` FROM temper_tables `
}

// Tables implements [store.Reader].
func (r Reader) Tables(ctx context.Context, version int64) (store.Tables, error) {
	t := store.Tables{Version: noRow}
	query := Query{SQL: r.selectTables(", tables"), Dest: []any{&t.Version, &t.Digest, &t.Layout, &t.JSON}}
	if version == 0 {
		query.SQL += `ORDER BY version DESC LIMIT 1`
	} else {
		query.SQL, query.Args = query.SQL+`WHERE version = $1`, []any{version}
	}
	if err := r.Run(ctx, query); err != nil || t.Version == noRow {
		return store.Tables{}, err
	}
	return t, checkVersion(t.Version, "the tables")
}

// Versions implements [store.Reader].
func (r Reader) Versions(ctx context.Context) ([]store.Tables, error) {
	var t store.Tables
	versions, err := collectRows(ctx, r, &t, Query{SQL: r.selectTables("") + `ORDER BY version`, Dest: []any{&t.Version, &t.Digest, &t.Layout}})
	for i := 0; i < len(versions) && err == nil; i++ {
		err = checkVersion(versions[i].Version, "the tables")
	}
	return versions, err
}

// collectRows returns a copy of row, into which query.Dest points, for each row of the result.
func collectRows[T any](ctx context.Context, r Reader, row *T, query Query) (rows []T, err error) {
	query.Next = func() bool { rows = append(rows, *row); return true }
	err = r.Run(ctx, query)
	return rows, err
}

// selectRecord reads the record that row names. Call checkSelectedRecord afterwards.
func selectRecord(row *store.Record) Query {
	row.Version = noRow
	return Query{
		SQL:  `SELECT version, status, fields FROM temper_records WHERE entity = $1 AND id = $2`,
		Args: []any{row.Entity, row.ID}, Dest: []any{&row.Version, &row.Status, &row.Fields},
	}
}

func checkSelectedRecord(row *store.Record) error {
	if row.Version == noRow {
		row.Version = 0
		return nil
	}
	return checkVersion(row.Version, row.Ref)
}

// Record implements [store.Reader].
func (r Reader) Record(ctx context.Context, ref store.Ref) (store.Record, error) {
	row := store.Record{Ref: ref}
	if err := r.Run(ctx, selectRecord(&row)); err != nil {
		return store.Record{Ref: ref}, err
	}
	err := checkSelectedRecord(&row)
	return row, err
}

// Records implements [store.Reader].
func (r Reader) Records(ctx context.Context, entity, after string, limit int) ([]store.Record, error) {
	const sql = `SELECT id, version, status, fields FROM temper_records WHERE entity = $1 AND id > $2 ORDER BY id LIMIT $3`
	return r.readRecordPage(ctx, entity, after, sql, entity, after, int64(limit))
}

// IndexedRecords implements [store.Reader].
func (r Reader) IndexedRecords(ctx context.Context, entity, term, after string, limit int) ([]store.Record, error) {
	const sql = `SELECT r.id, r.version, r.status, r.fields
		FROM (SELECT entity, id FROM temper_index WHERE entity = $1 AND term = $2 AND id > $3 ORDER BY id LIMIT $4) i
		CROSS JOIN temper_records r WHERE r.entity = i.entity AND r.id = i.id ORDER BY i.id`
	return r.readRecordPage(ctx, entity, after, sql, entity, term, after, int64(limit))
}

func (r Reader) readRecordPage(ctx context.Context, entity, after, sql string, args ...any) ([]store.Record, error) {
	row := store.Record{Entity: entity}
	page, err := collectRows(ctx, r, &row, Query{SQL: sql, Args: args, Dest: []any{&row.ID, &row.Version, &row.Status, &row.Fields}})
	for i := 0; i < len(page) && err == nil; i++ {
		if err = checkVersion(page[i].Version, page[i].Ref); page[i].ID <= after {
			err = fmt.Errorf("the store is corrupt: it has %s out of order", page[i].Ref)
		}
		after = page[i].ID
	}
	return page, err
}

func selectJobs(job *store.Job, condition string, args ...any) Query {
	return Query{
		SQL: `SELECT entity, id, name, queue, seq, attempts, due, body FROM temper_jobs WHERE ` + condition, Args: args,
		Dest: []any{&job.Entity, &job.ID, &job.Name, (*string)(&job.Queue), &job.Seq, &job.Attempts, &job.Due, &job.Body},
	}
}

// DueJobs implements [store.Reader].
func (r Reader) DueJobs(ctx context.Context, queue store.Queue, now int64, limit int) ([]store.Job, error) {
	var job store.Job
	return collectRows(ctx, r, &job,
		selectJobs(&job, `queue = $1 AND due <= $2 ORDER BY due, seq, name LIMIT $3`, string(queue), now, int64(limit)))
}
