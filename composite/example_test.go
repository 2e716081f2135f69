package composite_test

import (
	"fmt"

	"github.com/temper/temper/composite"
	"github.com/temper/temper/spec"
)

func ExampleNew() {
	graph := composite.New(spec.LoadSources(map[string][]byte{
		"note.ioa.toml": []byte(`automaton = { name = "Note", states = ["Kept"], initial = "Kept" }`),
		"event.ioa.toml": []byte(`
			automaton = { name = "Event", states = ["Open"], initial = "Open" }
			action = [{ name = "Notify" }]
			invariant = [{ name = "Fits", assert = "count(t in Ticket where t.event_id == Id) <= 100" }]`),
		"ticket.ioa.toml": []byte(`
			automaton = { name = "Ticket", states = ["New", "Sold"], initial = "New" }

			[[action]]
			name = "Sell"
			to = "Sold"
			params = ["event_id"]
			guard = "Event[params.event_id].status == 'Open'"

			[[action.triggers]]
			name = "notify"
			kind = "entity"
			target_entity = "Event"
			target_action = "Notify"
			resolve_target = { kind = "field", id_field = "event_id" }`),
	}))
	for _, link := range graph.Links() {
		fmt.Println(link.From, "->", link.To, link.Kind, "by", link.Reference)
	}
	fmt.Println("components:", graph.Components())
	fmt.Println("cycles:", graph.Cycles())
	// Output:
	// Event -> Ticket aggregate by event_id
	// Ticket -> Event read by params.event_id
	// Ticket -> Event reaction by event_id
	// components: [[Event Ticket] [Note]]
	// cycles: [[Event Ticket]]
}
