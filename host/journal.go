package host

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/jit"
)

// EventKind says what an [Event] records.
type EventKind string

// The kinds of event.
const (
	Created EventKind = "created" // the record began, with the status To and the Fields
	Stepped EventKind = "stepped" // it took the Action
	Carried EventKind = "carried" // a swap left it with the status To and the Fields
	// FailureDropped changes nothing: the integration Name, which the Action called, ended and its callback was refused.
	FailureDropped EventKind = "integration_failure_dropped"
	// TimerDropped changes nothing: a timer sent the Action, and was refused for the Reason.
	TimerDropped EventKind = "timer_dropped"
	// ReactionDropped changes nothing: the record's asynchronous reaction Name sent the Action to the Target, and was lost.
	ReactionDropped EventKind = "reaction_dropped"
	// Erased leaves the record with the Fields: see [Host.Erase].
	Erased EventKind = "erased"
)

// Cause says who sent an action. It is empty for a request.
type Cause string

// The causes.
const (
	ByReaction    Cause = "reaction"
	ByDelivery    Cause = "delivery" // an asynchronous reaction
	ByTimeout     Cause = "timeout"
	BySchedule    Cause = "schedule"
	ByIntegration Cause = "integration"
	ByCarry       Cause = "carry"
)

// Event is one entry of the journal.
type Event struct {
	Position int64     `json:"position"` // in the whole journal: it increases in commit order, possibly with gaps
	Entity   string    `json:"entity"`
	ID       string    `json:"id"`
	Seq      int64     `json:"seq"`    // in the record's journal, from 1 with no gaps
	Tables   int64     `json:"tables"` // the version that it was made under
	At       time.Time `json:"timestamp"`
	Kind     EventKind `json:"kind"`
	Action   string    `json:"action,omitempty"`
	From     string    `json:"from_status,omitempty"`
	To       string    `json:"to_status"`
	Detail
}

// Detail is the parts that only some events have.
type Detail struct {
	Params  Values   `json:"params,omitempty"`  // the declared ones, with those that were filled from the caller
	Spawned []string `json:"spawned,omitempty"` // the id of each spawn's child
	Emitted []string `json:"emitted,omitempty"`
	Fields  Values   `json:"fields,omitempty"`
	Key     string   `json:"idempotency_key,omitempty"` // a creation and its first step share one
	Caller  Caller   `json:"caller,omitzero"`           // of the request that it goes back to
	Cause   Cause    `json:"cause,omitempty"`
	Name    string   `json:"name,omitempty"`  // of the trigger or the integration
	Source  Ref      `json:"source,omitzero"` // of a reaction
	Error   string   `json:"error,omitempty"` // the integration's
	Reason  string   `json:"reason,omitempty"`
	Target  Ref      `json:"target,omitzero"`  // of a lost reaction
	DropOK  bool     `json:"drop_ok,omitzero"` // the spec says that this refusal is intended
	Erased  []string `json:"erased,omitempty"` // the names
}

func (e *Event) encodeDetail() []byte {
	if data := encodeJSON(&e.Detail); string(data) != "{}" {
		return data
	}
	return nil
}

// Ref returns the name of the event's record.
func (e *Event) Ref() Ref { return Ref{Entity: e.Entity, ID: e.ID} }

// Step returns a Stepped event in the form that [jit.Record.Apply] takes.
func (e *Event) Step() *jit.Event {
	return &jit.Event{Action: e.Action, From: e.From, To: e.To, Params: e.Params, Spawned: e.Spawned}
}

func (e *Event) errorf(format string, args ...any) error {
	return fmt.Errorf("event %d of %s, at position %d: %w", e.Seq, e.Ref(), e.Position, fmt.Errorf(format, args...))
}

// Journal streams the events of one record, or for the zero Ref of all, in order and as of one moment. An event that
// cannot be decoded comes with an error that names it, and the stream can go on; an error of the store ends it.
func Journal(ctx context.Context, from store.Reader, of Ref) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for row, err := range from.Events(ctx, of) {
			var event Event
			if err == nil {
				event, err = decodeEvent(row)
			}
			if !yield(event, err) {
				return
			}
		}
	}
}

func decodeEvent(row store.Event) (event Event, err error) {
	event = Head(row)
	if year := event.At.Year(); year < 0 || year > 9999 { // RFC 3339 has no such time
		return event, event.errorf("it cannot be decoded: its time is in the year %d", year)
	}
	if len(row.Detail) > 0 {
		if event.Detail, err = decodeDetail(row.Detail); err != nil {
			return event, event.errorf("it cannot be decoded: %w", err)
		}
	}
	return event, nil
}

// Head returns a stored event without its [Detail], for a reader that decodes that itself or has no use for it.
func Head(row store.Event) Event {
	return Event{
		Position: row.Position, Entity: row.Entity, ID: row.ID, Seq: row.Seq, Tables: row.Tables,
		At: time.UnixMicro(row.At).UTC(), Kind: EventKind(row.Kind), Action: row.Action, From: row.From, To: row.To,
	}
}

func decodeDetail(data []byte) (detail Detail, err error) {
	if !bytes.HasPrefix(data, []byte("{")) {
		return Detail{}, errors.New("its detail is not a JSON object")
	}
	err = json.Unmarshal(data, &detail, json.RejectUnknownMembers(true))
	return detail, err
}

// Events returns a record's journal.
func (h *Host) Events(ctx context.Context, entity, id string) ([]Event, error) {
	ref := Ref{Entity: entity, ID: id}
	var events []Event
	for event, err := range streamRecordJournal(ctx, h.store, ref) {
		if err == nil {
			err = event.checkSeq(int64(len(events)))
		}
		if err != nil {
			return nil, err
		}
		events = append(events, event)
	}
	if events == nil {
		return nil, newNotFound(ref)
	}
	return events, nil
}

// streamRecordJournal is [Journal] for a name that a caller gave, which must not be taken for all records.
func streamRecordJournal(ctx context.Context, from store.Reader, ref Ref) iter.Seq2[Event, error] {
	if ref.ID == "" || validateNames(ref) != nil {
		return func(func(Event, error) bool) {}
	}
	return Journal(ctx, from, ref)
}

func (e *Event) checkSeq(seq int64) error {
	if e.Seq != seq+1 {
		return e.errorf("event %d should come here", seq+1)
	}
	return nil
}
