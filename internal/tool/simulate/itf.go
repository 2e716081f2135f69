package simulate

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/value"
)

// maxITF is the maximum size in bytes of the states of an export.
const maxITF = 256 << 20

// The variables in which tools for model-based testing look for the action and its arguments.
const (
	actionTaken = "mbt::actionTaken"
	nondetPicks = "mbt::nondetPicks"
)

// creationAction is the actionTaken of a creation.
const creationAction = "new"

// ITF collects the states of a session in Apalache's Informal Trace Format. Its zero value is empty.
type ITF struct {
	states  []itfState
	records map[transaction.Ref]itfRecord
	size    int
	loop    *int // the index of the state at which the cycle of a lasso starts
}

// itfState is an encoded state. Each lists every record, and shares the encoding of those that did not change.
type itfState struct {
	head    []byte // an object with all variables but the records
	records [][]byte
}

type itfRecord struct {
	source  *jit.Record
	encoded []byte
}

type object = map[string]any

// addState adds the present store as the state that a transaction led to.
func (s *Session) addState(entry finding.Request) error {
	t := s.ITF
	if t == nil {
		return nil
	}
	if t.records == nil {
		t.records = map[transaction.Ref]itfRecord{}
	}
	pending := []object{}
	for _, work := range s.store.AllPending() {
		p := s.describePending(work)
		pending = append(pending, object{"kind": p.Kind, "entity": p.Entity, "id": p.ID, "name": p.Name})
	}
	state := itfState{records: make([][]byte, 0, len(s.order)), head: marshal(object{
		"#meta": object{"index": len(t.states)}, actionTaken: entry.Action, "pending": pending,
		nondetPicks: object{
			"entity": entry.Entity, "id": entry.ID, "params": encodeValues(entry.Params),
			"sender": cmp.Or(entry.Sender, spec.ClientSender), "refused": entry.Refusal != "",
		},
	})}
	t.size += len(state.head)
	for _, ref := range s.order {
		r := s.store.Lookup(ref)
		if t.records[ref].source != r {
			key := object{"#tup": []string{r.Entity().Name(), r.ID()}}
			t.records[ref] = itfRecord{r, marshal([]object{key, {"status": r.Status(), "fields": encodeValues(r.Fields())}})}
		}
		state.records = append(state.records, t.records[ref].encoded)
		t.size += len(t.records[ref].encoded) + len(",")
	}
	if t.states = append(t.states, state); t.size > maxITF {
		return fmt.Errorf("too-large: an ITF trace may have up to %d MiB", maxITF>>20)
	}
	return nil
}

// markLoop makes the last state the start of the cycle.
func (t *ITF) markLoop() { t.loop = new(max(len(t.states)-1, 0)) }

func marshal[T object | []object](v T) []byte {
	text, _ := json.Marshal(v, json.Deterministic(true)) // values always encode
	return text
}

// Write writes the trace.
func (t *ITF) Write(w io.Writer) error {
	text := fmt.Appendf(nil, `{"#meta":{"format":"ITF","source":"temper simulate"},"vars":["records","pending",%q,%q],`, actionTaken, nondetPicks)
	if t.loop != nil {
		text = fmt.Appendf(text, `"loop":%d,`, *t.loop)
	}
	text = append(text, `"states":[`...)
	for i, state := range t.states {
		if i > 0 {
			text = append(text, ',')
		}
		text = fmt.Appendf(text, "\n%s,\"records\":{\"#map\":[%s]}}", bytes.TrimSuffix(state.head, []byte("}")), bytes.Join(state.records, []byte(",")))
		if _, err := w.Write(text); err != nil {
			return err
		}
		text = text[:0]
	}
	_, err := w.Write(append(text, "\n]}\n"...))
	return err
}

func encodeValues(values value.Object) object {
	record := object{}
	for name, v := range values {
		// ITF reserves "#" for its own forms, and reads a record with a "tag" as a variant.
		if bare := strings.TrimLeft(name, "_"); bare == "tag" || strings.HasPrefix(bare, "#") {
			name = "_" + name
		}
		switch v.Kind() {
		case value.Int:
			record[name] = object{"#bigint": strconv.FormatInt(v.Int(), 10)}
		case value.Bool, value.String, value.List:
			record[name] = v
		case value.Absent, value.Null, value.Fraction, value.Other:
			record[name] = object{"#unserializable": v.String()}
		}
	}
	return record
}
