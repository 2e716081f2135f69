package hosting

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/temper/temper/bench/sized"
	"github.com/temper/temper/finding"
	"github.com/temper/temper/host"
	"github.com/temper/temper/host/memory"
	"github.com/temper/temper/host/postgres"
	"github.com/temper/temper/host/sqlite"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/testutil/pgtest"
	"github.com/temper/temper/internal/tool/journal"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// forEachStore gives run a way to get empty stores.
func forEachStore(b *testing.B, run func(*testing.B, func(*testing.B) store.Store)) {
	closing := func(b *testing.B, s store.Store) store.Store {
		b.Cleanup(func() { _ = s.Close() })
		return s
	}
	b.Run("memory", func(b *testing.B) { run(b, func(*testing.B) store.Store { return memory.New() }) })
	b.Run("sqlite", func(b *testing.B) {
		run(b, func(b *testing.B) store.Store {
			return closing(b, sized.Must(sqlite.Open(ctx, filepath.Join(b.TempDir(), "a.db"))))
		})
	})
	b.Run("postgres", func(b *testing.B) {
		server := pgtest.Start(b)
		run(b, func(b *testing.B) store.Store { return closing(b, sized.Must(postgres.Open(ctx, server.Empty(b)))) })
	})
}

func measure(b *testing.B, name string, work func()) {
	b.Run(name, func(b *testing.B) { sized.Measure(b, work) })
}

func BenchmarkScaleSpecs(b *testing.B) {
	forEachStore(b, func(b *testing.B, openEmpty func(*testing.B) store.Store) {
		sized.Each(b, func(b *testing.B, app sized.App) {
			s, tables := openEmpty(b), sized.Must(jit.Compile(app.Specs()))
			h := sized.Must(host.Open(ctx, s, tables, host.Options{Unproved: true}))
			for _, ref := range []host.Ref{{Entity: "Main", ID: "main"}, {Entity: "Main", ID: "young"}, {Entity: "Peer1", ID: "peer"}} {
				sized.Must(h.Create(ctx, host.Request{Entity: ref.Entity, ID: ref.ID, Action: "Tick"}))
			}
			measure(b, "request", func() { sized.Must(h.Dispatch(ctx, host.Request{Entity: "Main", ID: "main", Action: "Guarded"})) })
			measure(b, "cascade", func() { sized.Must(h.Dispatch(ctx, host.Request{Entity: "Main", ID: "main", Action: "Fan"})) })
			measure(b, "open", func() { sized.Must(host.Open(ctx, s, tables, host.Options{Unproved: true})) })
			measure(b, "rebuild", func() { sized.Must(h.Rebuild(ctx, "Main", "young")) })
		})
	})
}

// ticketSpec has a timeout that never falls due, and takes a number to differ by and more variables.
const ticketSpec = `
state = [{ name = "n", type = "counter", initial = 0 }, { name = "desk", type = "ref", entity_type = "Desk" }%[2]s]
state_timeout = [{ state = "Open", after_seconds = 999999999, on_timeout = "Tick" }]
action = [
  { name = "Tick", effect = ["n += %[1]d"] },
  { name = "Seat", params = [{ name = "desk", type = "ref", entity_type = "Desk" }] },
  { name = "Remind", effect = ["schedule('Tick', 1)"] },
  { name = "Send", triggers = [{ name = "mail", kind = "wasm", module = "mail", on_success = "Tick" }] },
  { name = "Notify", triggers = [
    { name = "notify", kind = "entity", target_entity = "Desk", target_action = "Ring", resolve_target = { kind = "field", id_field = "desk" }, delivery = "async" },
  ] },
  { name = "Count", guard = "count(t in Ticket where t.desk == desk) > 0" },
]
automaton = { name = "Ticket", states = ["Open"], initial = "Open" }`

var mailIntegration = map[string]host.Integration{
	"mail": func(context.Context, host.Call) (host.Reply, error) { return host.Reply{}, nil },
}

func compileTickets(step int, variables string) *jit.Tables {
	return sized.Must(jit.Compile(fstest.MapFS{
		"ticket.ioa.toml": {Data: fmt.Appendf(nil, ticketSpec, step, variables)},
		"desk.ioa.toml": {Data: []byte(`action = [{ name = "Ring" }]
automaton = { name = "Desk", states = ["Open"], initial = "Open" }`)},
	}))
}

// fillTickets stores ticketCount tickets, each with a timer and the same desk, and as many events of the ticket "0".
func fillTickets(h *host.Host, ticketCount int) {
	sized.Must(h.Create(ctx, host.Request{Entity: "Desk", ID: "desk"}))
	runConcurrently(256, ticketCount, func(i int) {
		sized.Must(h.Create(ctx, host.Request{Entity: "Ticket", ID: fmt.Sprint(i), Action: "Seat", Params: host.Values{"desk": value.OfString("desk")}}))
	})
	runConcurrently(256, ticketCount, func(int) { sized.Must(h.Dispatch(ctx, host.Request{Entity: "Ticket", ID: "0", Action: "Tick"})) })
}

// swapBetween returns work that swaps to next, and the next time back to current.
func swapBetween(h *host.Host, current, next *jit.Tables) func() {
	return func() {
		current, next = next, current
		sized.Must(h.SwapWith(ctx, current, nil, host.SwapOptions{AllowRollback: true}))
	}
}

// BenchmarkScaleStore grows the records, the timers and the journal together.
func BenchmarkScaleStore(b *testing.B) {
	forEachStore(b, func(b *testing.B, openEmpty func(*testing.B) store.Store) {
		for _, size := range []int{1000, 10_000, 100_000} {
			b.Run(fmt.Sprint("records=", size), func(b *testing.B) { benchmarkStoreSize(b, openEmpty(b), size) })
		}
	})
}

func benchmarkStoreSize(b *testing.B, s store.Store, size int) {
	now, iteration := time.Now(), 0
	options := host.Options{Unproved: true, Now: func() time.Time { return now }, Integrations: mailIntegration}
	h := sized.Must(host.Open(ctx, s, compileTickets(1, ""), options))
	fillTickets(h, size)
	send := func(action string) {
		iteration++
		sized.Must(h.Dispatch(ctx, host.Request{Entity: "Ticket", ID: fmt.Sprint(1 + iteration*7919%(size-1)), Action: action}))
	}
	sendAndRunDue := func(action string) func() {
		return func() {
			send(action)
			now = now.Add(time.Second)
			sized.Must(h, h.RunDue(ctx))
		}
	}
	measure(b, "rebuild", func() { sized.Must(h.Rebuild(ctx, "Ticket", "0")) })
	measure(b, "journal", func() {
		past := host.NewRebuilder(s)
		for event, err := range host.Journal(ctx, s, host.Ref{}) {
			sized.Must(past, cmp.Or(err, past.Apply(ctx, &event)))
		}
	})
	measure(b, "request", func() { send("Tick") })
	measure(b, "timer", sendAndRunDue("Remind"))
	measure(b, "outbox", sendAndRunDue("Send"))
	measure(b, "delivery", sendAndRunDue("Notify"))
	measure(b, "aggregate", func() { send("Count") })
	measure(b, "query", func() {
		sized.Must(h.Query(ctx, host.Query{Entity: "Ticket", Field: "desk", Value: value.OfString("desk"), After: "5"}))
	})
	measure(b, "feed", func() { sized.Must(h.Feed(ctx, int64(size), 0)) })
	measure(b, "erase", func() { sized.Must(h.Erase(ctx, "Ticket", "1", "note")) })
	measure(b, "open", func() { sized.Must(host.Open(ctx, s, h.Tables(), options)) })
	measure(b, "swap", swapBetween(h, compileTickets(1, ""), compileTickets(2, "")))
	version := 0
	measure(b, "migrate", func() {
		version++
		variable := fmt.Sprintf(`, { name = "v%d", renamed_from = "v%d", type = "bool", initial = false }`, version, version-1)
		sized.Must(h.Swap(ctx, compileTickets(1, variable), nil))
	})
	measure(b, "replay", func() {
		if audit := sized.Must(journal.Journal{Store: s}.Audit(ctx, h.Tables(), host.Ref{})); audit.Verdict != finding.Pass {
			b.Fatalf("got %+v", audit)
		}
	})
}

// BenchmarkScaleRecord reads one of 1,000 records as all of them grow.
func BenchmarkScaleRecord(b *testing.B) {
	forEachStore(b, func(b *testing.B, openEmpty func(*testing.B) store.Store) {
		for _, size := range []int{100, 1000, 10_000, 100_000} {
			s, batch, iteration := openEmpty(b), &store.Batch{}, 0
			fields := fmt.Appendf(nil, `{"text":%q}`, strings.Repeat("a", size))
			for i := range 1000 {
				ref := store.Ref{Entity: "Note", ID: fmt.Sprint(i)}
				batch.Inserts = append(batch.Inserts, store.Record{Ref: ref, Version: 1, Fields: fields})
			}
			sized.Must(s, s.Update(ctx, func(tx store.Tx) error { return tx.Apply(ctx, batch) }))
			measure(b, fmt.Sprintf("bytes=%d/read", size), func() {
				iteration++
				sized.Must(s.Record(ctx, batch.Inserts[iteration*7919%len(batch.Inserts)].Ref))
			})
		}
	})
}
