package journal

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"github.com/temper/temper/host"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// keyWindow is how many idempotency keys a record remembers, as in the Rust temper.
const keyWindow = 1000

// recordState is one record as far as its events have been read.
type recordState struct {
	entity   *jit.Entity // nil if the specs lack its type
	record   *jit.Record // nil before its first event
	events   int64
	position int64     // of the last
	at       time.Time // of the last
	deleted  bool
	diverged bool
	keys     []keyUse // a ring buffer
	keyCount int

	// The rest serves an audit.
	contributions []contribution // to the totals
	// stateVersion is the version of the tables of the first event since the last that gave the whole state, or 0.
	stateVersion   int64
	erasureVersion int64 // of the tables of the last erasure, or 0
}

// isMisfit reports whether the record is of earlier tables, because those of entity cannot hold it.
func (t *recordState) isMisfit() bool { return t.record != nil && t.record.Entity() != t.entity }

// keyUse is the hash of an idempotency key, with the hash of the action and parameters that it was used for.
type keyUse struct{ key, request uint64 }

// keyStatus says whether a record has seen the idempotency key of an event.
type keyStatus uint8

const (
	newKey keyStatus = iota // or the event has none
	repeatedRequest
	reusedKey // by another request
)

type records struct {
	tables *jit.Tables
	states map[host.Ref]*recordState
	seed   maphash.Seed
}

func newRecords(tables *jit.Tables) *records {
	return &records{tables, map[host.Ref]*recordState{}, maphash.MakeSeed()}
}

// registerEvent finds an event's record and determines its kind.
func (rs *records) registerEvent(e *host.Event) (*recordState, keyStatus) {
	t := rs.states[e.Ref()]
	if t == nil {
		t = &recordState{}
		t.entity, _ = rs.tables.Entity(e.Entity)
		rs.states[e.Ref()] = t
	}
	if e.Kind == "" {
		e.Kind = t.kindOf(e.Action)
	}
	if e.Key == "" {
		return t, newKey
	}
	// A creation and its first step share a key, so the kind is part of it.
	use := keyUse{maphash.Comparable(rs.seed, [2]string{e.Key, string(e.Kind)}), maphash.String(rs.seed, e.Action)}
	for name, v := range e.Params {
		use.request += maphash.Comparable(rs.seed, [2]string{name, v.String()})
	}
	if i := slices.IndexFunc(t.keys, func(earlier keyUse) bool { return earlier.key == use.key }); i >= 0 {
		if t.keys[i] == use {
			return t, repeatedRequest
		}
		return t, reusedKey
	}
	if len(t.keys) < keyWindow {
		t.keys = append(t.keys, use)
	}
	t.keys[t.keyCount%keyWindow] = use
	t.keyCount++
	return t, newKey
}

func (t *recordState) kindOf(action string) host.EventKind {
	kind, special := upstreamKinds[action]
	if !special {
		return host.Stepped
	}
	if t.entity != nil && (kind != host.Created || t.record != nil) {
		if _, err := t.entity.Action(action); err == nil {
			return host.Stepped // the spec has an action of that name
		}
	}
	return kind
}

// ensureRecord gives a record that has no event of creation its initial state.
func (t *recordState) ensureRecord(e *host.Event) (err error) {
	if t.entity == nil {
		return fmt.Errorf("the specs have no type %s", e.Entity)
	}
	if t.record == nil {
		t.record, err = t.entity.New(e.ID, nil)
	}
	return err
}

// apply applies an event without checking it.
func (t *recordState) apply(e *host.Event) (err error) {
	if e.Kind == composite {
		return nil
	}
	if err := t.ensureRecord(e); err != nil {
		return err
	}
	fields := host.Values{}
	switch e.Kind {
	case host.Stepped:
		_, err = t.record.Apply(e.Step())
		return err
	case host.FailureDropped, host.TimerDropped, host.ReactionDropped:
		return nil
	case deleted:
		t.deleted = true
		return nil
	case updated:
		fields = t.record.Fields()
	case replaced:
		fields = t.record.Fields()
		maps.DeleteFunc(fields, func(name string, _ value.Value) bool { return !t.isWrittenByEffects(name) })
	case host.Created, host.Carried, host.Erased:
	default:
		return fmt.Errorf("the kind %q is unknown", e.Kind)
	}
	maps.Copy(fields, writtenFields(e))
	record, err := t.entity.Restore(e.ID, e.To, fields)
	if err == nil {
		t.record = record
	}
	return err
}

// writtenFields returns the fields that an event other than a step writes. The Rust temper has them in its parameters,
// beside copies of the id and the status.
func writtenFields(e *host.Event) host.Values {
	if e.Params == nil {
		return e.Fields
	}
	fields := maps.Clone(e.Params)
	for _, name := range []string{"Id", "id", "Status", "status"} {
		delete(fields, name)
	}
	return fields
}

func compareRefs(a, b host.Ref) int {
	return cmp.Or(cmp.Compare(a.Entity, b.Entity), cmp.Compare(a.ID, b.ID))
}

// isWrittenByEffects reports whether a field is a counter, bool or list.
func (t *recordState) isWrittenByEffects(name string) bool {
	return slices.ContainsFunc(jitraw.Node(t.entity).Fields, func(f ir.Field) bool {
		return f.Name == name && f.Kind != ir.AnyField && f.Kind != ir.IntField
	})
}
