package host

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// Ref names a record by its Entity and ID.
type Ref = store.Ref

// Values holds fields or parameters by name.
type Values = value.Object

// Record is a copy of a record at one moment. It does not depend on any tables, so it outlasts a swap.
type Record struct {
	Entity  string `json:"entity"`
	ID      string `json:"id"`
	Version int64  `json:"version"` // the number of events in its journal
	Status  string `json:"status"`
	Fields  Values `json:"fields"` // as [jit.Record.Fields]
}

// Ref returns the record's name.
func (r Record) Ref() Ref { return Ref{Entity: r.Entity, ID: r.ID} }

// In returns the record as one of the given tables, to be stepped or read by handle.
func (r Record) In(tables *jit.Tables) (*jit.Record, error) {
	entity, err := tables.Entity(r.Entity)
	if err != nil {
		return nil, err
	}
	return entity.Restore(r.ID, r.Status, r.Fields)
}

// restore is [Record.In] for what a host stored under the same tables. That has every variable, so one that is missing
// was lost, and must not start again at its initial value.
func (r Record) restore(tables *jit.Tables) (*jit.Record, error) {
	record, err := r.In(tables)
	if err != nil {
		return nil, err
	}
	fields := jitraw.Node(record.Entity()).Fields
	for i := int(ir.IDField) + 1; i < len(fields); i++ {
		if _, found := r.Fields[fields[i].Name]; !found && fields[i].Declared {
			return nil, fmt.Errorf("its stored fields lack the variable %q", fields[i].Name)
		}
	}
	return record, nil
}

func getRef(r *jit.Record) Ref { return Ref{Entity: r.Entity().Name(), ID: r.ID()} }

func copyRecord(r *jit.Record, version int64) Record {
	return Record{Entity: r.Entity().Name(), ID: r.ID(), Version: version, Status: r.Status(), Fields: r.Fields()}
}

func restoreRow(row store.Record, tables *jit.Tables) (*jit.Record, error) {
	stored, err := decodeRecord(row)
	if err != nil {
		return nil, err
	}
	record, err := stored.restore(tables)
	if err != nil {
		return nil, fmt.Errorf("%s does not fit the tables: %w", row.Ref, err)
	}
	return record, nil
}

func decodeRecord(row store.Record) (Record, error) {
	r := Record{Entity: row.Entity, ID: row.ID, Version: row.Version, Status: row.Status}
	err := json.Unmarshal(row.Fields, &r.Fields)
	if err == nil && r.Fields == nil {
		err = errors.New("they are null")
	}
	if err != nil {
		return Record{}, fmt.Errorf("the stored fields of %s cannot be decoded: %w", row.Ref, err)
	}
	return r, nil
}

func (r Record) encode() store.Record {
	fields, _ := r.Fields.MarshalJSON() // values always encode
	return store.Record{Ref: r.Ref(), Version: r.Version, Status: r.Status, Fields: fields}
}

// storedJSON is the escaping of format 1.
var storedJSON = json.JoinOptions(jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.PreserveRawStrings(true), jsontext.AllowInvalidUTF8(true))

// encodeJSON writes one of this package's own types, which hold only what JSON can. Stored receipts hold a hash of these
// exact bytes.
func encodeJSON[T any](v T) []byte {
	data, err := json.Marshal(v, storedJSON)
	if err != nil {
		panic(fmt.Sprintf("host: encoding a %T: %v", v, err))
	}
	return data
}
