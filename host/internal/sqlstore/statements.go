package sqlstore

import "github.com/temper/temper/host/store"

// Statement is one write.
type Statement struct {
	SQL  string
	Args []any
}

type script []Statement

func (s *script) add(sql string, args ...any) { *s = append(*s, Statement{sql, args}) }

// BuildStatements returns the statements that apply a batch.
func BuildStatements(b *store.Batch) []Statement {
	s := make(script, 0, len(b.Inserts)+len(b.Updates)+len(b.Events))
	s.addClears(b)
	s.addRecords(b)
	s.addDerivedRows(b)
	s.addJobs(b)
	s.addJournal(b)
	return s
}

func (s *script) addClears(b *store.Batch) {
	if b.ClearKeys {
		s.add(`DELETE FROM temper_keys`)
	}
	if b.ClearIndex {
		s.add(`DELETE FROM temper_index`)
	}
	for _, id := range b.ClearAggregates {
		s.add(`DELETE FROM temper_groups WHERE entity = $1 AND signature = $2`, id.Entity, id.Signature)
	}
}

func (s *script) addRecords(b *store.Batch) {
	for _, r := range b.Inserts {
		s.add(`INSERT INTO temper_records VALUES ($1, $2, $3, $4, $5)`, r.Entity, r.ID, r.Version, r.Status, string(r.Fields))
	}
	for _, r := range b.Updates {
		s.add(`UPDATE temper_records SET version = $1, status = $2, fields = $3 WHERE entity = $4 AND id = $5`,
			r.Version, r.Status, string(r.Fields), r.Entity, r.ID)
	}
	for _, r := range b.Receipts {
		s.add(`INSERT INTO temper_receipts VALUES ($1, $2, $3, $4) ON CONFLICT (entity, id, key) DO UPDATE SET body = excluded.body`,
			r.Entity, r.ID, r.Key, string(r.Body))
	}
}

func (s *script) addDerivedRows(b *store.Batch) {
	for _, key := range b.Keys {
		if key.Holder == "" {
			s.add(`DELETE FROM temper_keys WHERE entity = $1 AND name = $2 AND hash = $3`, key.Entity, key.Name, key.Hash)
			continue
		}
		s.add(`INSERT INTO temper_keys VALUES ($1, $2, $3, $4) ON CONFLICT (entity, name, hash) DO UPDATE SET id = excluded.id`,
			key.Entity, key.Name, key.Hash, key.Holder)
	}
	for _, change := range b.Index {
		sql := `INSERT INTO temper_index VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`
		if change.Remove {
			sql = `DELETE FROM temper_index WHERE entity = $1 AND term = $2 AND id = $3`
		}
		s.add(sql, change.Entity, change.Term, change.ID)
	}
	for _, group := range b.Groups {
		if group.Value == "" {
			s.add(`DELETE FROM temper_groups WHERE entity = $1 AND signature = $2 AND key = $3`, group.Entity, group.Signature, group.Key)
			continue
		}
		s.add(`INSERT INTO temper_groups VALUES ($1, $2, $3, $4) ON CONFLICT (entity, signature, key) DO UPDATE SET value = excluded.value`,
			group.Entity, group.Signature, group.Key, group.Value)
	}
}

func (s *script) addJobs(b *store.Batch) {
	for _, job := range b.Jobs {
		if job.Body == nil {
			s.add(`DELETE FROM temper_jobs WHERE entity = $1 AND id = $2 AND name = $3`, job.Entity, job.ID, job.Name)
			continue
		}
		s.add(`INSERT INTO temper_jobs VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (entity, id, name) DO UPDATE
			SET queue = excluded.queue, seq = excluded.seq, attempts = excluded.attempts, due = excluded.due, body = excluded.body`,
			job.Entity, job.ID, job.Name, string(job.Queue), job.Seq, job.Attempts, job.Due, string(job.Body))
	}
}

func (s *script) addJournal(b *store.Batch) {
	for _, e := range b.Events {
		s.add(`INSERT INTO temper_events (entity, id, seq, tables, at, kind, action, from_status, to_status, detail)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
			e.Entity, e.ID, e.Seq, e.Tables, e.At, e.Kind, e.Action, e.From, e.To, string(e.Detail))
	}
	for _, e := range b.Redactions {
		s.add(`UPDATE temper_events SET detail = $1 WHERE entity = $2 AND id = $3 AND seq = $4`, string(e.Detail), e.Entity, e.ID, e.Seq)
	}
	if t := b.Install; t != nil {
		s.add(`INSERT INTO temper_tables (version, digest, layout, tables) VALUES ($1, $2, $3, $4)`, t.Version, t.Digest, t.Layout, string(t.JSON))
	}
}
