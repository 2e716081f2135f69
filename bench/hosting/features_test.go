package hosting

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/temper/temper/bench/sized"
	"github.com/temper/temper/host"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// hubSpec takes a number to differ by. It ends inside the action Start, so that a feature can add triggers to that.
const hubSpec = `
[automaton]
name = "Hub"
states = ["Open"]
initial = "Open"
[[state]]
name = "n"
type = "counter"
[[state]]
name = "group"
type = "string"
[[action]]
name = "Tick"
effect = ["n += %d"]
[[action]]
name = "Start"
`

// features holds TOML that is appended to hubSpec, once for each index, which replaces "#".
var features = []struct{ name, text string }{
	{"aggregates", `
[[invariant]]
name = "Sum#"
assert = "sum(h in Hub where h.group == group && h.n >= #: h.n) >= 0"`},
	{"calls", `
[[action.triggers]]
name = "call#"
kind = "wasm"
module = "mail"
on_success = "Tick"`},
	{"deliveries", `
[[action.triggers]]
name = "deliver#"
kind = "entity"
target_entity = "Hub"
target_action = "Tick"
resolve_target = { kind = "field", id_field = "group" }
delivery = "async"`},
	{"indexes", `
[[state]]
name = "field#"
type = "string"
initial = "a"
query_indexed = true`},
	{"keys", `
[[key]]
name = "key#"
properties = ["group", "n"]`},
	{"carries", carryFeature},
}

const carryFeature = `
[[carry]]
from = "Open"
guard = "n == 999999999#"`

func compileHub(step int, feature string, count int) *jit.Tables {
	text := fmt.Appendf(nil, hubSpec, step)
	for i := range count {
		text = append(text, strings.ReplaceAll(feature, "#", fmt.Sprint(i))...)
	}
	return sized.Must(jit.Compile(fstest.MapFS{"hub.ioa.toml": {Data: text}}))
}

// BenchmarkScaleFeatures grows the number of definitions of one kind in a spec.
func BenchmarkScaleFeatures(b *testing.B) {
	forEachStore(b, func(b *testing.B, openEmpty func(*testing.B) store.Store) {
		for _, feature := range features {
			for _, count := range []int{3, 30, 300} {
				b.Run(fmt.Sprint(feature.name, "=", count), func(b *testing.B) {
					s, options := openEmpty(b), host.Options{Unproved: true, Integrations: mailIntegration}
					tables, next := compileHub(1, feature.text, count), compileHub(2, feature.text, count)
					h := sized.Must(host.Open(ctx, s, tables, options))
					sized.Must(h.Create(ctx, host.Request{Entity: "Hub", ID: "h", Inputs: host.Values{"group": value.OfString("h")}}))
					measure(b, "request", func() { sized.Must(h.Dispatch(ctx, host.Request{Entity: "Hub", ID: "h", Action: "Tick"})) })
					measure(b, "work", func() {
						sized.Must(h.Dispatch(ctx, host.Request{Entity: "Hub", ID: "h", Action: "Start"}))
						sized.Must(h, h.RunDue(ctx))
					})
					measure(b, "poll", func() { sized.Must(h, h.RunDue(ctx)) })
					measure(b, "open", func() { sized.Must(host.Open(ctx, s, tables, options)) })
					measure(b, "swap", swapBetween(h, tables, next))
				})
			}
		}
	})
}

// BenchmarkScaleBacklog starts many jobs on one record, and then runs them all.
func BenchmarkScaleBacklog(b *testing.B) {
	forEachStore(b, func(b *testing.B, openEmpty func(*testing.B) store.Store) {
		for _, jobCount := range []int{100, 1000, 10_000} {
			b.Run(fmt.Sprint("jobs=", jobCount), func(b *testing.B) {
				now := time.Now()
				options := host.Options{Unproved: true, Now: func() time.Time { return now }, Integrations: mailIntegration}
				h := sized.Must(host.Open(ctx, openEmpty(b), compileTickets(1, ""), options))
				fillTickets(h, 1)
				for _, job := range [][2]string{{"schedules", "Remind"}, {"calls", "Send"}, {"deliveries", "Notify"}} {
					measure(b, job[0], func() {
						runConcurrently(256, jobCount, func(int) { sized.Must(h.Dispatch(ctx, host.Request{Entity: "Ticket", ID: "0", Action: job[1]})) })
						now = now.Add(time.Second)
						sized.Must(h, h.RunDue(ctx))
					})
				}
			})
		}
	})
}

// BenchmarkScaleVersions grows the number of versions of the tables that a store has had.
func BenchmarkScaleVersions(b *testing.B) {
	forEachStore(b, func(b *testing.B, openEmpty func(*testing.B) store.Store) {
		for _, versionCount := range []int{3, 30, 300} {
			b.Run(fmt.Sprint("versions=", versionCount), func(b *testing.B) {
				s, options := openEmpty(b), host.Options{Unproved: true}
				compileVersion := func(version int) *jit.Tables {
					specs := sized.Usual.Specs()
					specs["hub.ioa.toml"] = &fstest.MapFile{Data: fmt.Appendf(nil, hubSpec, version)}
					return sized.Must(jit.Compile(specs))
				}
				h := sized.Must(host.Open(ctx, s, compileVersion(1), options))
				sized.Must(h.Create(ctx, host.Request{Entity: "Hub", ID: "h"}))
				for version := 2; version <= versionCount; version++ {
					sized.Must(h.Swap(ctx, compileVersion(version), nil))
				}
				measure(b, "open", func() { sized.Must(host.Open(ctx, s, h.Tables(), options)) })
				measure(b, "query", func() {
					sized.Must(h.Query(ctx, host.Query{Entity: "Main", Status: "S0"})) // an empty page also reads the layout
				})
				measure(b, "erase", func() { sized.Must(h.Erase(ctx, "Hub", "h", "note")) })
				// A new carry is looked for in every stored version.
				carryCount := 0
				measure(b, "carry", func() {
					carryCount++
					sized.Must(h.Swap(ctx, compileHub(1, carryFeature, carryCount), nil))
				})
			})
		}
	})
}
