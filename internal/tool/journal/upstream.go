package journal

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"

	"github.com/temper/temper/host"
	"github.com/temper/temper/spec"
)

// This file reads the shapes in which the Rust temper gives events, other than its plain EntityEvent.

// The kinds of event that only the Rust temper has.
const (
	deleted  host.EventKind = "deleted"
	updated  host.EventKind = "fields_updated"
	replaced host.EventKind = "fields_replaced"
	// composite lists the sub-writes of a composite action, each of which is also an event. It changes nothing.
	composite host.EventKind = "composite"
)

// upstreamKinds has the action under which the Rust temper journals each event that is not a step.
var upstreamKinds = map[string]host.EventKind{"Created": host.Created, "Deleted": deleted, "FieldsUpdated": updated, "FieldsReplaced": replaced}

// readUpstreamMember reads a member of a PersistenceEnvelope, a CompositeEvent or a response of the history API. It
// reports false for any other key.
func (d *decoder) readUpstreamMember(key []byte, e *host.Event) bool {
	switch string(key) {
	case "event_type":
		d.eventType = d.text()
	case "payload":
		if d.in.PeekKind() != jsontext.KindBeginObject {
			return false
		}
		d.readNested(e)
	case "metadata":
		d.readMetadata(e)
	case "parent_entity_type":
		e.Entity = d.text()
	case "parent_entity_id":
		e.ID = d.text()
	case "parent_action":
		e.Kind, e.Action = composite, d.text()
	case "events":
		d.readHistory()
	default:
		return false
	}
	return true
}

// readNested reads the payload of an envelope, or an item of a history.
func (d *decoder) readNested(e *host.Event) {
	d.members(func(key []byte) {
		isContainer := string(key) == "payload" || string(key) == "events" // which do not nest
		if isContainer || d.in.PeekKind() == jsontext.KindNull {
			d.raw()
		} else {
			d.readMember(key, e)
		}
	})
}

// readMetadata takes the record and the time from an envelope's metadata, unless another member gives them.
func (d *decoder) readMetadata(e *host.Event) {
	if d.in.PeekKind() != jsontext.KindBeginObject {
		d.raw()
		return
	}
	d.members(func(key []byte) {
		switch {
		case d.in.PeekKind() != jsontext.KindString:
			d.raw()
		case string(key) == "timestamp" && e.At.IsZero():
			d.readHeadMember(key, e)
		case string(key) == "actor_id":
			d.actorID = d.text()
		default:
			d.raw()
		}
	})
}

func (d *decoder) readHistory() {
	if d.in.PeekKind() != jsontext.KindBeginArray {
		d.raw()
		return
	}
	_, d.err = d.in.ReadToken()
	for d.history = []host.Event{}; d.err == nil && d.in.PeekKind() != jsontext.KindEndArray; {
		d.history = append(d.history, host.Event{})
		d.readNested(&d.history[len(d.history)-1])
	}
	if d.err == nil {
		_, d.err = d.in.ReadToken()
	}
}

// applyEnvelope completes an event with what its envelope said, if it had one.
func (d *decoder) applyEnvelope(e *host.Event) error {
	if d.eventType == "" {
		return nil
	}
	// The id of an actor is "tenant:type:id", or in old journals "type:id".
	if parts := strings.SplitN(d.actorID, ":", 3); len(parts) >= 2 {
		e.Entity, e.ID = parts[len(parts)-2], parts[len(parts)-1]
	}
	switch {
	case d.eventType == "CompositeEvent":
		e.Kind = composite
	case d.eventType == spec.DeletedStatus && e.Action == "": // a tombstone needs no payload
		e.Kind, e.Action, e.To = deleted, d.eventType, spec.DeletedStatus
	case e.Action != d.eventType:
		return fmt.Errorf(`its "event_type" is %.80q, and the action of its payload is %.80q`, d.eventType, e.Action)
	}
	return nil
}

// completeHistory gives each event of a history response the record and the position of that response.
func completeHistory(response *host.Event, history []host.Event) error {
	for i := range history {
		e := &history[i]
		e.Entity, e.ID, e.Position = response.Entity, response.ID, response.Position
		if err := validateEvent(e); err != nil {
			return fmt.Errorf(`item %d of "events": %w`, i+1, err)
		}
	}
	return nil
}

func validateEvent(e *host.Event) error {
	switch {
	case e.Entity == "" || e.ID == "":
		return errors.New(`it has no "entity" and "id"; for the journal of one record, give --entity and --id`)
	case e.To == "" && e.Kind != composite:
		return errors.New(`it has no "to_status"`)
	case e.Action == "" && (e.Kind == "" || e.Kind == host.Stepped):
		return errors.New(`it has no "action"`)
	}
	return nil
}
