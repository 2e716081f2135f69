package hosting

import (
	"fmt"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"github.com/temper/temper/bench/sized"
	"github.com/temper/temper/host"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

var familySpecs = fstest.MapFS{
	"parent.ioa.toml": {Data: []byte(`
state = [{ name = "total", type = "counter" }, { name = "notes", type = "list" }]
action = [
  { name = "Count", effect = ["total += 1"] },
  { name = "Note", params = ["text"], effect = ["append(notes, params.text)"] },
]
automaton = { name = "Parent", states = ["Open"], initial = "Open" }`)},
	"child.ioa.toml": {Data: []byte(`
state = [{ name = "parent_id", type = "string" }, { name = "points", type = "counter" }]
automaton = { name = "Child", states = ["Open"], initial = "Open" }
[[action]]
name = "Score"
guard = "sum(c in Child where c.parent_id == parent_id: c.points) >= 0"
effect = ["points += 1"]
[[action]]
name = "Report"
[[action.triggers]]
name = "count"
kind = "entity"
target_entity = "Parent"
target_action = "Count"
resolve_target = { kind = "field", id_field = "parent_id" }`)},
}

// openFamily returns a host with the parent "p".
func openFamily(s store.Store) *host.Host {
	h := sized.Must(host.Open(ctx, s, sized.Must(jit.Compile(familySpecs)), host.Options{Unproved: true}))
	sized.Must(h.Create(ctx, host.Request{Entity: "Parent", ID: "p"}))
	return h
}

func formatChildID(parentID string, index int) string { return fmt.Sprintf("%07d%s", index, parentID) }

func createChildren(h *host.Host, parentID string, childCount int) {
	runConcurrently(256, childCount, func(i int) {
		sized.Must(h.Create(ctx, host.Request{
			Entity: "Child", ID: formatChildID(parentID, i), Inputs: host.Values{"parent_id": value.OfString(parentID)}, Action: "Score",
		}))
	})
}

// BenchmarkHotParent sends requests to 64 children, each of which reacts on the same parent.
func BenchmarkHotParent(b *testing.B) {
	const requestCount = 4000
	forEachStore(b, func(b *testing.B, openEmpty func(*testing.B) store.Store) {
		h := openFamily(openEmpty(b))
		createChildren(h, "p", goroutineCount)
		var cpuTimes [2]time.Duration
		var latencies []time.Duration
		for b.Loop() {
			burst := make([]time.Duration, requestCount)
			for side, concurrency := range []int{1, goroutineCount} {
				cpuStart := sized.ReadCPUTime()
				runConcurrently(concurrency, requestCount, func(i int) {
					start := time.Now()
					sized.Must(h.Dispatch(ctx, host.Request{Entity: "Child", ID: formatChildID("p", i%goroutineCount), Action: "Report"}))
					burst[i] = time.Since(start)
				})
				cpuTimes[side] += sized.ReadCPUTime() - cpuStart
			}
			latencies = append(latencies, burst...)
		}
		slices.Sort(latencies)
		median := latencies[len(latencies)/2]
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(cpuTimes[1].Seconds()/cpuTimes[0].Seconds(), "cpu-ratio")
		b.ReportMetric(float64(median.Microseconds()), "median-µs")
		b.ReportMetric(latencies[len(latencies)-1].Seconds()/median.Seconds(), "slowest/median")
	})
}

// compareSizes alternates work on a small and a large input, and reports the time for each of its unitCount units.
func compareSizes(b *testing.B, unitCount int, work func(isLarge bool, iteration int)) {
	var spent [2]time.Duration
	for i := 0; b.Loop(); i++ {
		for side := range spent {
			start := time.Now()
			work(side == 1, i)
			spent[side] += time.Since(start)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(spent[0])/float64(b.N*unitCount), "small-ns")
	b.ReportMetric(float64(spent[1])/float64(b.N*unitCount), "large-ns")
	b.ReportMetric(spent[1].Seconds()/spent[0].Seconds(), "ratio")
}

// BenchmarkAggregate reads and changes a sum over 10 records in one store, and over 100,000 in another.
func BenchmarkAggregate(b *testing.B) {
	forEachStore(b, func(b *testing.B, openEmpty func(*testing.B) store.Store) {
		hosts := map[bool]*host.Host{false: openFamily(openEmpty(b)), true: openFamily(openEmpty(b))}
		createChildren(hosts[false], "p", 10)
		createChildren(hosts[true], "p", 100_000)
		compareSizes(b, 1, func(isLarge bool, i int) {
			sized.Must(hosts[isLarge].Dispatch(ctx, host.Request{Entity: "Child", ID: formatChildID("p", i%10), Action: "Score"}))
		})
	})
}

// BenchmarkPages reads pages of 100 rows from stores of 1,000 and of 1,000,000 records.
func BenchmarkPages(b *testing.B) {
	const pageSize = 100
	sizes := map[bool]int{false: 1000, true: 1_000_000}
	forEachStore(b, func(b *testing.B, openEmpty func(*testing.B) store.Store) {
		hosts := map[bool]*host.Host{}
		for isLarge, size := range sizes {
			hosts[isLarge] = openFamily(openEmpty(b))
			createChildren(hosts[isLarge], "p", size-pageSize)
			createChildren(hosts[isLarge], "rare", pageSize)
		}
		for name, readPage := range map[string]func(h *host.Host, offset int) int{
			"status": func(h *host.Host, offset int) int {
				return len(sized.Must(h.Query(ctx, host.Query{Entity: "Child", Status: "Open", After: formatChildID("", offset)})))
			},
			"reference": func(h *host.Host, _ int) int {
				return len(sized.Must(h.Query(ctx, host.Query{Entity: "Child", Field: "parent_id", Value: value.OfString("rare")})))
			},
			"feed": func(h *host.Host, offset int) int { return len(sized.Must(h.Feed(ctx, int64(2*offset), pageSize))) },
		} {
			b.Run(name, func(b *testing.B) {
				compareSizes(b, pageSize, func(isLarge bool, i int) {
					if rowCount := readPage(hosts[isLarge], i*7919%(sizes[isLarge]-2*pageSize)); rowCount != pageSize {
						b.Fatalf("got %d rows", rowCount)
					}
				})
			})
		}
	})
}
