package ir_test

import (
	"strings"
	"testing"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
)

const (
	eventSpec = `
[automaton]
name = "Event"
states = ["Open"]
initial = "Open"
[[state]]
name = "sold"
type = "counter"
[[action]]
name = "Reserve"
[[action]]
name = "Expire"
[[action]]
name = "Open"
effect = ["schedule('Expire', 5)", "spawn('Booking', 'Confirm')"]
[[action.triggers]]
name = "charge"
kind = "wasm"
module = "m"
on_failure = "Expire"
`
	bookingSpec = `
[automaton]
name = "Booking"
states = ["New", "Confirmed"]
initial = "New"
[[state]]
name = "seats"
type = "counter"
[[action]]
name = "Confirm"
to = "Confirmed"
[[action.triggers]]
name = "reserve"
kind = "entity"
target_entity = "Event"
target_action = "Reserve"
resolve_target = { kind = "field", id_field = "event_id" }
on_refusal = "rollback"
`
	bookingID, eventID ir.EntityID = 0, 1
)

func compileBookings(t *testing.T, eventSuffix string) *ir.Program {
	t.Helper()
	set := spec.LoadSources(map[string][]byte{"event.ioa.toml": []byte(eventSpec + eventSuffix), "booking.ioa.toml": []byte(bookingSpec)})
	if len(set.Findings) > 0 {
		t.Fatal(set.Findings)
	}
	return ir.Compile(set)
}

func TestWithInvariantsEqualsCompilingThem(t *testing.T) {
	const assert = "sold == sum(b in Booking where b.event_id == Id && b.status == 'Confirmed': b.seats) && Booking[Id].seats != 1"
	original := compileBookings(t, "")
	digest := original.Digest()
	got, err := original.WithInvariants([]ir.InvariantSource{{Entity: "Event", Name: "L", Assert: assert}})
	if err != nil {
		t.Fatal(err)
	}
	if want := compileBookings(t, "[[invariant]]\nname = \"L\"\nassert = \""+assert+"\""); got.Digest() != want.Digest() {
		t.Error("the digest differs from that of the spec with the invariant")
	}
	if original.Digest() != digest || len(original.Entities[bookingID].Aggregates) > 0 {
		t.Error("the original program changed")
	}
}

func TestWithInvariantsRejectsInvalidText(t *testing.T) {
	for assert, want := range map[string]string{
		"sold ==":              "expected a value",
		"params.n > 0":         "`params.n` cannot",
		"ordering(A, B)":       "cannot stand",
		"count(x in Seat) > 0": "bad operand of aggregate",
		"count(b in Booking where b.seats > sold) > 0": "`sold` cannot",
	} {
		_, err := compileBookings(t, "").WithInvariants([]ir.InvariantSource{{Entity: "Event", Name: "L", Assert: assert}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", assert, err, want)
		}
	}
}

func TestWithAsyncDeliveryChangesOnlyTheCopy(t *testing.T) {
	original := compileBookings(t, "")
	digest, async, reactionCount := original.Digest(), original.WithAsyncDelivery(), 0
	for _, e := range async.Entities {
		ir.EachReaction(e, func(_ ir.ActionID, reaction *ir.Trigger) {
			if reactionCount++; !reaction.Async || !reaction.Deferred || reaction.Rollback {
				t.Errorf("got %+v", reaction)
			}
		})
	}
	if reactionCount != 2 || original.Digest() != digest || async.Digest() == digest {
		t.Errorf("got %d reactions; digests %s, %s and %s", reactionCount, digest, original.Digest(), async.Digest())
	}
}

func TestInferSenders(t *testing.T) {
	program := compileBookings(t, "")
	for _, c := range []struct {
		entity ir.EntityID
		action ir.ActionID
		want   string
	}{{eventID, 0, "Booking"}, {eventID, 1, "timer integration"}, {eventID, 2, ""}, {bookingID, 0, "Event"}} {
		if got := strings.Join(program.InferSenders(c.entity, c.action), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", program.Entities[c.entity].Actions[c.action].Name, got, c.want)
		}
	}
}
