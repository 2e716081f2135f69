package jit

import (
	"encoding/json/v2"
	"errors"
	"fmt"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// The versions of the JSON forms that are written. All earlier ones are read too. Format 2 of tables is a superset of
// format 1; its number keeps an older release from misreading senders, aggregates and computed values.
const tablesFormat, recordFormat = 2, 1

type tablesJSON struct {
	Format int `json:"format"`
	*ir.Program
}

type recordJSON struct {
	Format int          `json:"format"`
	Entity string       `json:"entity"`
	ID     string       `json:"id"`
	Status string       `json:"status"`
	Fields value.Object `json:"fields"`
}

// MarshalJSON writes the tables in the form that [ReadTables] reads.
func (t *Tables) MarshalJSON() ([]byte, error) {
	return json.Marshal(tablesJSON{tablesFormat, t.program}, json.Deterministic(true))
}

// ReadTables reads the JSON form of tables, and checks that they can be run.
func ReadTables(data []byte) (*Tables, error) {
	file := tablesJSON{Program: &ir.Program{}}
	err := decode(data, &file, &file.Format, tablesFormat)
	if err == nil {
		err = file.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("reading tables: %w", err)
	}
	file.Derive()
	return newTables(file.Program), nil
}

// MarshalJSON writes the record in the form that [Tables.ReadRecord] reads.
func (r *Record) MarshalJSON() ([]byte, error) {
	return json.Marshal(recordJSON{recordFormat, r.entity.Name(), r.ID(), r.Status(), r.Fields()})
}

// ReadRecord reads the JSON form of a record, as [Entity.Restore] would its parts.
func (t *Tables) ReadRecord(data []byte) (*Record, error) {
	var stored recordJSON
	if err := decode(data, &stored, &stored.Format, recordFormat); err != nil {
		return nil, fmt.Errorf("reading a record: %w", err)
	}
	if stored.Fields == nil {
		return nil, errors.New(`reading a record: it has no "fields"`)
	}
	entity, err := t.Entity(stored.Entity)
	if err != nil {
		return nil, err
	}
	return entity.Restore(stored.ID, stored.Status, stored.Fields)
}

// decode reads data into a form whose version is at format. Another version explains any other error, so it takes precedence.
func decode[T any](data []byte, into *T, format *int, latest int) error {
	err := json.Unmarshal(data, into, json.RejectUnknownMembers(true))
	if (*format < 1 || *format > latest) && (err == nil || *format != 0) {
		return fmt.Errorf("it is of format %d, and this version of temper reads formats up to %d", *format, latest)
	}
	return err
}
