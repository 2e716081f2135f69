package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/temper/temper/host/store"
)

// Dialect holds the fragments in which the schemas differ.
type Dialect struct {
	Name      string // the type of a text that sorts by its bytes
	Position  string // the type of an auto-incremented primary key
	Clustered string // the suffix of a table of short rows that are read only by primary key
}

// migrations[n] takes a schema from format n to n+1. Format 0 is an empty database.
var migrations = [store.Format]string{`
CREATE TABLE temper_format (version BIGINT NOT NULL);
INSERT INTO temper_format VALUES (1);
CREATE TABLE temper_tables (version {position}, digest TEXT NOT NULL, tables TEXT NOT NULL);
CREATE TABLE temper_records (
	entity {name}, id {name}, version BIGINT NOT NULL, status TEXT NOT NULL, fields TEXT NOT NULL,
	PRIMARY KEY (entity, id));
CREATE TABLE temper_events (
	position {position}, entity {name}, id {name}, seq BIGINT NOT NULL, tables BIGINT NOT NULL, at BIGINT NOT NULL,
	kind TEXT NOT NULL, action TEXT NOT NULL, from_status TEXT NOT NULL, to_status TEXT NOT NULL, detail TEXT NOT NULL,
	UNIQUE (entity, id, seq));
CREATE TABLE temper_keys (entity {name}, name {name}, hash {name}, id {name}, PRIMARY KEY (entity, name, hash)){clustered};
CREATE TABLE temper_receipts (entity {name}, id {name}, key {name}, body TEXT NOT NULL, PRIMARY KEY (entity, id, key));
CREATE TABLE temper_jobs (
	entity {name}, id {name}, name {name}, queue {name}, seq BIGINT NOT NULL, attempts BIGINT NOT NULL,
	due BIGINT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (entity, id, name));
CREATE INDEX temper_jobs_due ON temper_jobs (queue, due, seq, name);`,
	// The host fills the index when it finds tables with an empty layout.
	`
ALTER TABLE temper_tables ADD COLUMN layout TEXT NOT NULL DEFAULT '';
CREATE TABLE temper_index (entity {name}, term {name}, id {name}, PRIMARY KEY (entity, term, id)){clustered};
CREATE TABLE temper_groups (
	entity {name}, signature {name}, key {name}, value TEXT NOT NULL, PRIMARY KEY (entity, signature, key)){clustered};
UPDATE temper_format SET version = 2;`,
}

// MigrationScript returns the statements that take a schema from the given format to [store.Format].
func (d Dialect) MigrationScript(format int64) string {
	replacer := strings.NewReplacer("{name}", d.Name+" NOT NULL", "{position}", d.Position, "{clustered}", d.Clustered)
	return replacer.Replace(strings.Join(migrations[format:], ""))
}

// ErrNoStore reports a database that lacks the schema.
var ErrNoStore = errors.New("it is not a temper store: there is no table temper_format")

// ReadFormat returns the format of an existing schema. One that this version cannot read is an error.
func (r Reader) ReadFormat(ctx context.Context) (format int64, err error) {
	if err := r.Run(ctx, Query{SQL: `SELECT version FROM temper_format`, Dest: []any{&format}}); err != nil {
		return 0, err
	}
	if format < 1 || format > store.Format {
		return 0, fmt.Errorf("it is of format %d, and this version of temper reads formats 1 to %d", format, store.Format)
	}
	return format, nil
}
