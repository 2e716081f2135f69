package sqlstore

import (
	"context"

	"github.com/temper/temper/host/store"
)

// Tx implements [store.Tx], apart from Apply, for a Reader that runs its queries in a transaction.
type Tx struct{ Reader }

// Load implements [store.Tx].
func (t Tx) Load(ctx context.Context, ids *store.RowIDs) (*store.Rows, error) {
	rows := ids.NewRows()
	queries := make([]Query, 1, 1+len(ids.Records)+len(ids.Receipts))
	queries[0] = Query{SQL: `SELECT coalesce(max(version), 0) FROM temper_tables`, Dest: []any{&rows.TablesVersion}}
	add := func(dest any, sql string, args ...any) {
		queries = append(queries, Query{SQL: sql, Args: args, Dest: []any{dest}})
	}
	for i := range rows.Records {
		queries = append(queries, selectRecord(&rows.Records[i]))
	}
	for i, id := range ids.Keys {
		add(&rows.Keys[i].Holder, `SELECT id FROM temper_keys WHERE entity = $1 AND name = $2 AND hash = $3`, id.Entity, id.Name, id.Hash)
	}
	for i, id := range ids.Groups {
		add(&rows.Groups[i].Value, `SELECT value FROM temper_groups WHERE entity = $1 AND signature = $2 AND key = $3`, id.Entity, id.Signature, id.Key)
	}
	for i, id := range ids.Receipts {
		add(&rows.Receipts[i].Body, `SELECT body FROM temper_receipts WHERE entity = $1 AND id = $2 AND key = $3`, id.Entity, id.ID, id.Key)
	}
	for i, id := range ids.Jobs {
		queries = append(queries, selectJobs(&rows.Jobs[i], `entity = $1 AND id = $2 AND name = $3`, id.Entity, id.ID, id.Name))
	}
	err := t.Run(ctx, queries...)
	for i := 0; i < len(rows.Records) && err == nil; i++ {
		err = checkSelectedRecord(&rows.Records[i])
	}
	return rows, err
}

// Jobs implements [store.Tx].
func (t Tx) Jobs(ctx context.Context, after store.JobID, limit int) ([]store.Job, error) {
	var job store.Job
	return collectRows(ctx, t.Reader, &job, selectJobs(&job,
		`(entity, id, name) > ($1, $2, $3) ORDER BY entity, id, name LIMIT $4`, after.Entity, after.ID, after.Name, int64(limit)))
}
