package journal

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var app = must(jit.Compile(os.DirFS("../../../specs")))

// jsonl writes events that are given as "Type id Action From To", each maybe followed by more keys in JSON.
func jsonl(events ...string) string {
	var out strings.Builder
	for _, event := range events {
		words := strings.SplitN(event, " ", 6)
		fmt.Fprintf(&out, `{"entity":%q,"id":%q,"action":%q,"from_status":%q,"to_status":%q`, words[0], words[1], words[2], words[3], words[4])
		if len(words) == 6 {
			out.WriteString("," + words[5])
		}
		out.WriteString("}\n")
	}
	return out.String()
}

func text(lines string) Journal { return Journal{Lines: strings.NewReader(lines)} }

// summarizeAudit gives all that an audit found, in a line.
func summarizeAudit(t testing.TB, j Journal) string { return summarizeAuditOf(t, j, app) }

func summarizeAuditOf(t testing.TB, j Journal, tables *jit.Tables) string {
	t.Helper()
	audit := must(j.Audit(t.Context(), tables, host.Ref{}))
	parts := []string{string(audit.Verdict)}
	for _, d := range audit.Divergences {
		parts = append(parts, fmt.Sprintf("%d %s: %s", d.Position, d.ID, d.Specs))
	}
	for _, bad := range audit.BadEvents {
		parts = append(parts, fmt.Sprintf("%d bad: %s", bad.Position, bad.Message))
	}
	return strings.Join(parts, "; ")
}

// runRide takes a rider, a bike and a trip through a host. It makes 14 events, the last of them the bike's Lock.
func runRide(t testing.TB, s store.Store, n int) {
	t.Helper()
	h := must(host.Open(t.Context(), s, app, host.Options{Unproved: true, NewID: func() string { return fmt.Sprint("i", n) }}))
	rider, bike, trip := fmt.Sprint("r", n), fmt.Sprint("b", n), fmt.Sprint("t", n)
	must(h.Create(t.Context(), host.Request{Entity: "Rider", ID: rider, Action: "AddCard", Key: "once", Caller: host.Caller{Subject: "ada"}}))
	must(h.Dispatch(t.Context(), host.Request{Entity: "Rider", ID: rider, Action: "Activate", Params: host.Values{"email": value.OfString(rider)}}))
	must(h.Create(t.Context(), host.Request{Entity: "Bike", ID: bike}))
	must(h.Create(t.Context(), host.Request{
		Entity: "Trip", ID: trip, Action: "Plan", Params: host.Values{"rider_id": value.OfString(rider), "bike_id": value.OfString(bike)},
	}))
	must(h.Dispatch(t.Context(), host.Request{Entity: "Trip", ID: trip, Action: "Reserve"}))
	must(h.Dispatch(t.Context(), host.Request{Entity: "Trip", ID: trip, Action: "Start"}))
	must(h.Dispatch(t.Context(), host.Request{Entity: "Trip", ID: trip, Action: "End", Params: host.Values{"minutes": value.OfInt(12)}}))
}
