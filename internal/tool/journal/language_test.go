package journal

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/memory"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

var seating = must(jit.Compile(spectest.Files(`automaton = {name = "Guest", states = ["Out", "In"], initial = "Out"}
state = [{name = "table_id"}]
[[action]]
name = "Sit"
from = ["Out"]
to = "In"
params = ["table_id", "age", "name"]
guard = "params.age > 17 && !exists(g in Guest where g.table_id == params.table_id && g.status == 'In') && Table[params.table_id].status != 'Deleted'"
[[action.triggers]]
name = "serve"
kind = "entity"
target_entity = "Table"
target_action = "Serve"
resolve_target = { kind = "field", id_field = "table_id" }
delivery = "async"
[[action]]
name = "Leave"
from = ["In"]
to = "Out"`, `automaton = {name = "Table", states = ["Set", "Served"], initial = "Set"}
action = [{name = "Serve", senders = ["Guest"], from = ["Set"], to = "Served"}]`)))

func TestAuditOfAggregatesSendersAndTombstones(t *testing.T) {
	sit := func(guest string) string { return "Guest " + guest + ` Sit Out In "params":{"table_id":"t","age":20}` }
	const table, serve = "Table t Created  Set", "Table t Serve Set Served"
	for _, test := range []struct {
		journal  string
		complete bool
		want     string
	}{
		{jsonl(table, sit("a"), "Guest a Leave In Out", sit("b")), true, "pass"},
		{jsonl(table, sit("a"), sit("b")), true, "fail; 3 b: refused: needs !exists("},
		{jsonl(table, sit("a"), sit("b")), false, "incomplete"},
		{jsonl(table, sit("a"), "Guest a Deleted In Deleted", sit("b")), true, "pass"},
		{jsonl(table, "Table t Deleted Set Deleted", sit("a")), true, "fail; 3 a: refused"},
		{jsonl(serve), false, "pass"},
		{jsonl(serve + ` "tables":1`), false, "fail; 1 t: refused: needs a sender in [Guest], found client"},
		{jsonl(serve + ` "cause":"timeout"`), false, "fail; 1 t: refused: needs a sender in [Guest], found timer"},
		{jsonl(serve + ` "cause":"delivery","source":{"entity":"Guest","id":"a"}`), false, "pass"},
	} {
		j := text(test.journal)
		j.Complete = test.complete
		if got := summarizeAuditOf(t, j, seating); !strings.HasPrefix(got, test.want) {
			t.Errorf("%s got %s, want %s", test.journal, got, test.want)
		}
	}
}

func TestAuditOfAHostWithLostDeliveriesAndErasure(t *testing.T) {
	ctx, s := t.Context(), memory.New()
	h := must(host.Open(ctx, s, seating, host.Options{Unproved: true, Logger: slog.New(slog.DiscardHandler)}))
	must(h.Create(ctx, host.Request{Entity: "Table", ID: "t"}))
	for _, guest := range []string{"a", "b"} {
		must(h.Create(ctx, host.Request{Entity: "Guest", ID: guest, Action: "Sit", Params: host.Values{"table_id": value.OfString("t"), "age": value.OfInt(20), "name": value.OfString(guest)}}))
		must(h.Dispatch(ctx, host.Request{Entity: "Guest", ID: guest, Action: "Leave"}))
	}
	if err := h.RunDue(ctx); err != nil {
		t.Fatal(err)
	}
	kinds := map[host.EventKind]bool{}
	if err := (Journal{Store: s}).Each(ctx, Filter{}, &Tally{}, func(e *host.Event) error { kinds[e.Kind] = true; return nil }); err != nil || !kinds[host.ReactionDropped] {
		t.Fatalf("got %v, %v", kinds, err)
	}
	if got := summarizeAuditOf(t, Journal{Store: s}, seating); got != "pass" {
		t.Error(got)
	}
	if _, err := h.Erase(ctx, "Guest", "b", "name"); err != nil {
		t.Fatal(err)
	}
	if got := summarizeAuditOf(t, Journal{Store: s}, seating); got != "pass" {
		t.Errorf("after an erasure: %s", got)
	}
}

func TestAuditOfUpstreamShapes(t *testing.T) {
	envelope := func(seq int, eventType, payload string) string {
		return fmt.Sprintf(`{"sequence_nr":%d,"event_type":%q,"payload":%s,"metadata":{"event_id":"e","timestamp":"2027-01-01T00:00:00Z","actor_id":"acme:Guest:g:1","kernel":{}}}`+"\n",
			seq, eventType, payload)
	}
	const (
		compositeEvent = `{"tenant":"acme","parent_entity_type":"Guest","parent_entity_id":"g:1","parent_action":"Order","composite_idempotency_key":"k",` +
			`"sub_writes":[{"index":0,"entity_type":"Table","entity_id":"t","action":"Serve","idempotency_key":"k0"}]}`
		item = `{"sequence":1,"action":"Serve","from_state":"Set","to_state":"Served","timestamp":"2027-01-01T00:00:00Z","params":{}}`
	)
	created := envelope(1, "Created", `{"action":"Created","from_status":"","to_status":"Out","params":null}`)
	leave := `{"action":"Leave","from_status":"Out","to_status":"Out","params":{}}`
	history := func(items ...string) string {
		return `{"entity_id":"t","entity_type":"Table","events":[` + strings.Join(items, ",") + `],"fields":{}}`
	}
	for journal, want := range map[string]string{
		created + envelope(2, "CompositeEvent", compositeEvent) + envelope(3, "Deleted", "{}"): "pass",
		compositeEvent + "\n" + strings.Replace(created, ":1,", ":2,", 1):                      "pass",
		created + envelope(3, "CompositeEvent", compositeEvent):                                "fail; 2 g:1: event 2 should come here, not event 3",
		created + envelope(2, "Leave", leave):                                                  "fail; 2 g:1: refused: needs status in [In], found Out",
		created + envelope(2, "Sit", leave):                                                    `fail; 2 bad: its "event_type" is "Sit", and the action of its payload is "Leave"`,
		history(item):                                                                          "pass",
		history():                                                                              "incomplete",
		history(item, strings.Replace(item, ":1,", ":2,", 1)):                                  "fail; 1 t: the record is Served here",
		history(item, "{}"):                                                                    `fail; 1 bad: item 2 of "events": it has no "to_status"`,
		strings.Replace(item, "{", `{"entity_type":"Table","entity_id":"t",`, 1):               "pass",
	} {
		if got := summarizeAuditOf(t, text(journal), seating); got != want {
			t.Errorf("%s\n got %s\nwant %s", journal, got, want)
		}
	}
}

func TestAKeyReusedByAnotherRequestDiverges(t *testing.T) {
	const first = `Guest g Sit Out In "idempotency_key":"k","params":{"table_id":"t","age":20}`
	const reused = `fail; 3 g: the idempotency key "k" was used for another request`
	for second, want := range map[string]string{
		`Guest g Sit Out In "idempotency_key":"k","params":{"age":20,"table_id":"t"}`: "pass",
		`Guest g Sit Out In "idempotency_key":"k","params":{"age":21,"table_id":"t"}`: reused,
		`Guest g Leave In Out "idempotency_key":"k"`:                                  reused,
		`Guest g Leave In Out "idempotency_key":"l"`:                                  "pass",
	} {
		j := text(jsonl("Table t Created  Set", first, second))
		j.Complete = true
		if got := summarizeAuditOf(t, j, seating); got != want {
			t.Errorf("%s: got %s, want %s", second, got, want)
		}
	}
}

func TestNoErrorOfOpenHoldsAPassword(t *testing.T) {
	socketDir := filepath.Join(t.TempDir(), "no-server")
	for _, name := range []string{
		"host=" + socketDir + " user=u password=hunter2", "host=" + socketDir + " port=x password = hunter2",
		"host=" + socketDir + ` port=x password='a\' hunter2'`, "postgres://u:hunter2@/db?port=x&host=" + socketDir,
		"postgres:/u:hunter2@db", "Server=db;Password=hunter2",
	} {
		if _, _, err := Open(t.Context(), name); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, _, err := Open(t.Context(), "missing.jsonl"); err == nil || !strings.Contains(err.Error(), "missing.jsonl") {
		t.Errorf("got %v", err)
	}
}
