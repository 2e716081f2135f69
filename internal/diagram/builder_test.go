package diagram

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/testutil/spectest"
)

const orderSpec = `[automaton]
name = "Order"
states = ["Draft", "Placed", "Lost"]
initial = "Draft"

[[action]]
name = "Place"
from = ["Draft"]
to = "Placed"
says = "the buyer pays"
triggers = [
  { name = "lost", kind = "entity", target_entity = "Shop", target_action = "A", resolve_target.kind = "same_id" },
  { name = "proved", kind = "entity", target_entity = "Shop", target_action = "B", resolve_target.kind = "same_id", says = "tells" },
  { name = "unsent", kind = "entity", target_entity = "Shop", target_action = "C", resolve_target.kind = "same_id" },
]

[[action]]
name = "Place"
from = ["Draft", "Placed"]

[[action]]
name = "Lose"
from = ["Placed"]
to = "Lost"
triggers = [{ name = "late", kind = "entity", target_entity = "Shop", target_action = "D", resolve_target.kind = "same_id" }]

[[action]]
name = "Find"
from = ["Lost"]
to = "Draft"
`

// checkEdges compares each edge as "from>to kind mark: label mark; ...".
func checkEdges(t *testing.T, g *Graph, want ...string) {
	t.Helper()
	var got []string
	for _, e := range g.edges {
		var labels []string
		for _, l := range e.labels {
			labels = append(labels, strings.TrimSpace(l.text+" "+string(l.mark)))
		}
		head := strings.Fields(fmt.Sprintf("%s>%s %s %s", g.nodes[e.from].name, g.nodes[e.to].name, e.kind, e.mark()))
		got = append(got, strings.Join(head, " ")+": "+strings.Join(labels, "; "))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestMarksOnlyDeadAndFaultyElements(t *testing.T) {
	set := spectest.Of(t, orderSpec, "[automaton]\nname = 'Unlinked'\nstates = ['S']\ninitial = 'S'")
	order := set.Entities[0]
	triggers := order.Action("Place").Triggers
	b := NewBuilder(set, []finding.Finding{
		{Rule: "dropped-reaction", Position: triggers[0].At},
		{Rule: "dead-trigger", Position: triggers[2].At},
		{Rule: "dead-transition", Position: order.Action("Lose").Blocks[0].At},
		{Rule: "unreachable-state", Entity: "Order", Name: "Lost"},
		{Rule: "unreachable-state", Entity: "Unlinked", Name: "Placed"},
	})
	checkEdges(t, b.Entity(b.Program.Entities[0]), "Draft>Placed: the buyer pays", "Draft>Draft dead: Place dead",
		"Placed>Placed: Place", "Placed>Lost dead: Lose dead", "Lost>Draft dead: Find dead")
	links := b.Links()
	checkEdges(t, links, "Order>Shop faulty: Place → A faulty", "Order>Shop: tells; Place → C dead; Lose → D dead")
	if len(links.nodes) != 2 {
		t.Errorf("the link graph has the nodes %v", links.nodes)
	}
}

func TestShowsSendersDeliveryAndReads(t *testing.T) {
	b := NewBuilder(spectest.Of(t, `[automaton]
name = "Booking"
states = ["New", "Held"]
initial = "New"

[[state]]
name = "seats"
type = "counter"
initial = 0

[[action]]
name = "Hold"
from = ["New"]
to = "Held"
params = ["event_id"]
guard = "Event[params.event_id].status == 'Open' && Event[params.event_id].status != 'Full'"
triggers = [
  { name = "take", kind = "entity", target_entity = "Event", target_action = "Take", resolve_target.kind = "same_id", on_refusal = "rollback" },
  { name = "mail", kind = "entity", target_entity = "Event", target_action = "Take", resolve_target.kind = "same_id", delivery = "async" },
]`, `[automaton]
name = "Event"
states = ["Open", "Full"]
initial = "Open"

[[action]]
name = "Take"
from = ["Open"]
senders = ["Booking.Hold", "timer"]

[[invariant]]
name = "Bounded"
assert = "count(b in Booking where b.event_id == Id) <= sum(b in Booking: b.seats)"`), nil)
	checkEdges(t, b.Entity(b.Program.Entities[1]), "Open>Open: Take [Booking.Hold, timer]")
	checkEdges(t, b.Links(), "Booking>Event: Hold → Take [rollback]", "Booking>Event async: Hold → Take [async]",
		"Booking>Event read: reads params.event_id", "Event>Booking read: count by event_id; sum over all")
}
