package jit_test

import (
	"encoding/json/v2"
	"fmt"
	"testing"

	"github.com/temper/temper/jit"
)

var booking = entity("Booking", "Held Confirmed", variable("seats", "counter", "0"), variable("paid", "bool", "false"),
	variable("tags", "list", "[]"), action("Attach", `params = ["event_id"]`))

func newBookingWorld(t *testing.T, guard string) *world {
	t.Helper()
	w := newWorld(t, booking, entity("Event", "Open", variable("other", "string", `""`), action("Go", fmt.Sprintf("guard = %q", guard))))
	w.tables = must(jit.ReadTables(must(json.Marshal(w.tables))))
	w.put("Booking", "b1", "Confirmed", `"event_id": "e", "seats": 2, "paid": true, "tags": ["vip"]`)
	w.put("Booking", "b2", "Held", `"event_id": "e", "seats": 3`)
	w.put("Booking", "b3", "Confirmed", `"event_id": "big", "seats": 9223372036854775807`)
	w.put("Booking", "b4", "Confirmed", `"event_id": "big", "seats": 9223372036854775807`)
	w.put("Booking", "b5", "Confirmed", `"event_id": "", "seats": 7`)
	return w
}

func TestAggregatesInGuards(t *testing.T) {
	for guard, want := range map[string]bool{
		"count(b in Booking where b.event_id == Id) == 2":                               true,
		"count(b in Booking where b.status == 'Held' && Id == b.event_id) == 1":         true,
		"sum(b in Booking where b.event_id == Id: b.seats) == 5":                        true,
		"sum(b in Booking where b.event_id == Id && b.paid: 1 - 3 * b.seats) == -5":     true,
		"sum(b in Booking where b.event_id == Id: len(b.tags)) == 1":                    true,
		"exists(b in Booking where b.event_id == Id && 'vip' in b.tags)":                true,
		"exists(b in Booking where b.event_id == Id && b.seats > 3)":                    false,
		"all(b in Booking where b.event_id == Id: b.seats >= 2)":                        true,
		"all(b in Booking where b.event_id == Id: b.status == 'Confirmed')":             false,
		"exists(b in Booking where b.event_id == other)":                                false,
		"all(b in Booking where b.event_id == other: false)":                            true,
		"sum(b in Booking where b.event_id == params.p: b.seats) > 9223372036854775807": true,
		"exists(b in Booking where b.Id == params.b && b.status == 'Held')":             true,
		"Booking[params.b].seats == 3 && Booking[params.b].status == 'Held'":            true,
		"Booking[params.p].status == null && !(Booking[params.p].seats + 1 >= 0)":       true,
	} {
		w := newBookingWorld(t, guard)
		if err := w.step(w.put("Event", "e", "Open", ""), "Go", `"p": "big", "b": "b2"`); (err == nil) != want {
			t.Errorf("%s: got %v, want accepted = %v", guard, err, want)
		}
	}
}

func TestParameterThatNamesARecordIsARequiredString(t *testing.T) {
	for _, guard := range []string{"Booking[params.p].status == null", "!exists(b in Booking where b.event_id == params.p)"} {
		w := newBookingWorld(t, guard)
		event := w.put("Event", "e", "Open", "")
		_ = w.refuse(event, "Go", "", jit.BadParam)
		_ = w.refuse(event, "Go", `"p": 7`, jit.BadParam)
		w.accept(event, "Go", `"p": ""`)
		if option := must(event.Enabled(w))[0]; option.Refusal != nil || fmt.Sprint(option.Needs) != "[p]" {
			t.Errorf("%s: got %+v", guard, option)
		}
	}
}

func TestEqualAggregatesShareOneHandle(t *testing.T) {
	w := newBookingWorld(t, "exists(b in Booking where b.event_id == Id && b.seats > 2) && count(x in Booking where x.seats >= 3 && x.event_id == other) < 2")
	aggregates := must(w.tables.Entity("Booking")).Aggregates()
	assertEqual(t, len(aggregates), 1)
	for id, want := range map[string]string{"b1": " 0 false", "b2": "e 1 true", "b5": " 0 false"} {
		key, amount, ok := aggregates[0].Contribution(must(w.Record("Booking", id)))
		assertEqual(t, fmt.Sprintf("%s %s %v", key, amount, ok), want)
	}
}

func TestAggregateNeedsAnAggregator(t *testing.T) {
	w := newBookingWorld(t, "!exists(b in Booking where b.event_id == Id)")
	event := w.put("Event", "e", "Open", "")
	action := must(event.Entity().Action("Go"))
	assertErrorContains(t, action.Can(event, nil, struct{ jit.World }{w}).Err(), "not a jit.Aggregator")
	assertEqual(t, action.Can(event, nil, nil).Accepted(), true)
}
