package tools

import (
	"cmp"
	"database/sql"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/bench/process"
	"github.com/temper/temper/bench/sized"
	"github.com/temper/temper/host"
	"github.com/temper/temper/host/sqlite"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

var (
	keep     = flag.String("keep", "", "leave the inputs in this `directory`")
	program  = flag.String("temper", "", "measure the program at this absolute `path`, and build none")
	cpuLimit = flag.Int("cpu-limit", 20, "kill a run after this many `seconds` of CPU time, and skip its row")
)

// command is the arguments of temper, with those of a run that prepares its input.
type command struct{ name, args, before string }

func BenchmarkSpecs(b *testing.B) {
	measureAll(b, shapes, nil,
		command{"verify", "verify", ""}, // the baseline for the others
		command{"diff", "diff specs new", ""},
		command{"mutate", "mutate", ""},
		command{"simulate", "simulate --walk 1000", ""},
		command{"vectors", "vectors", ""},
		command{"graph", "graph E0 --format svg", ""},
		command{"gen", "gen go --package p", ""},
		command{"html", "lint --format html", ""},
	)
}

func BenchmarkMigrate(b *testing.B) {
	var old []shape
	for _, s := range shapes {
		old = append(old, s.inTables())
	}
	measureAll(b, old, nil, command{"migrate", "migrate", ""})
}

func BenchmarkReports(b *testing.B) {
	commands := []command{{"baseline", "verify --baseline b.json", "verify --baseline b.json --update-baseline"}}
	for _, format := range []string{"text", "json", "sarif", "github", "junit", "html"} {
		commands = append(commands, command{format, "verify --format " + format, ""})
	}
	measureAll(b, []shape{findings, trace}, nil, commands...)
}

func BenchmarkWalk(b *testing.B) {
	walk := shape{"requests", 1000, func(int, int) []string { return findShape(shapes, "links").write(3, 3) }}
	measureAll(b, []shape{walk}, nil,
		command{"text", "simulate --walk N", ""}, command{"json", "simulate --walk N --format json", ""},
		command{"script", "simulate w.sim", "simulate --walk N --save w.sim"})
	walk.usual = 50 // each state lists every record
	measureAll(b, []shape{walk}, nil, command{"itf", "simulate --walk N --itf w.json", ""})
}

func BenchmarkReplay(b *testing.B) {
	const list = "replay j.db --list --format json >j.jsonl"
	commands := []command{
		{"sqlite", "replay j.db", ""}, {"lines", "replay j.jsonl", list}, {"list", "replay j.db --list", ""},
		{"one", "replay j.db --list --entity E0 --id r1", ""},
		{"rebuild-sqlite", "replay j.db --rebuild", ""}, {"rebuild-lines", "replay j.jsonl --rebuild", list},
	}
	one := func(int, int) []string { return findShape(shapes, "files").write(1, 3) }
	measureAll(b, []shape{{"events", 10_000, one}}, func(dir string, n int) { journal(b, dir, 1, n) }, commands...)
	measureAll(b, []shape{{"records", 2_000, one}}, func(dir string, n int) { journal(b, dir, n, 5) }, commands...)
	measureAll(b, shapes, func(dir string, _ int) { journal(b, dir, 1000, 10) }, commands[0])
}

// findTemper returns the path of the program to measure, which it builds in directory unless -temper gives one.
func findTemper(b *testing.B, directory string) string {
	if *program != "" {
		return *program
	}
	return sized.Must(process.BuildTemper(b.Context(), directory))
}

func measureAll(b *testing.B, shapes []shape, more func(dir string, n int), commands ...command) {
	top := cmp.Or(*keep, b.TempDir())
	temper := findTemper(b, top)
	for _, c := range commands {
		for _, s := range shapes {
			b.Run(c.name+"/"+s.name, func(b *testing.B) {
				for i, n := range []int{2, s.usual, 10 * s.usual, 100 * s.usual} {
					b.Run([]string{"small", "usual", "10x", "100x"}[i], func(b *testing.B) {
						dir := filepath.Join(top, fmt.Sprint(s.name, n))
						writeSpecs(filepath.Join(dir, "specs"), s.write(n, 3))
						writeSpecs(filepath.Join(dir, "new"), s.write(n, 4))
						if more != nil {
							more(dir, n)
						}
						c.measure(b, temper, dir, n)
					})
				}
			})
		}
	}
}

func (c command) measure(b *testing.B, temper, dir string, n int) {
	// The output stays out of this process, since Linux counts its memory in the peak of a child.
	run := func(args string) process.Measure {
		script := fmt.Sprintf(`ulimit -t %d; exec "$0" >/dev/null %s`, *cpuLimit, strings.ReplaceAll(args, " N", fmt.Sprint(" ", n)))
		m, err := process.Run(b.Context(), dir, "sh", "-c", script, temper)
		if m.ExitCode < 0 && m.CPUSeconds > float64(*cpuLimit)/2 { // the kernel counts ticks, which can be far from the exact time
			fmt.Printf("%s\tover -cpu-limit %d\n", b.Name(), *cpuLimit) // Skip prints only with -v
			b.SkipNow()
		}
		if !slices.Contains([]int{0, 1, 3}, m.ExitCode) {
			b.Fatal(err)
		}
		return m
	}
	if c.before != "" {
		run(c.before)
	}
	var last process.Measure
	seconds := 0.0
	for b.Loop() {
		last = run(c.args)
		seconds += last.CPUSeconds
	}
	b.ReportMetric(1000*seconds/float64(b.N), "ms-cpu")
	b.ReportMetric(last.Megabytes, "MB")
	b.ReportMetric(float64(last.ExitCode), "exit")
}

func writeSpecs(dir string, texts []string) {
	check(os.MkdirAll(dir, 0o777))
	for i, text := range texts {
		check(os.WriteFile(filepath.Join(dir, fmt.Sprint("e", i, ".ioa.toml")), []byte(text), 0o666))
	}
}

// multiply makes a journal of one record's creation and Tick into that of many, with an idempotency key in each event.
const multiply = `
CREATE TEMP TABLE r AS WITH RECURSIVE n(r) AS (SELECT 1 UNION ALL SELECT r + 1 FROM n WHERE r < RECORDS) SELECT r FROM n;
CREATE TEMP TABLE s AS WITH RECURSIVE n(s) AS (SELECT 1 UNION ALL SELECT s + 1 FROM n WHERE s < EVENTS) SELECT s FROM n;
INSERT INTO temper_events SELECT NULL, entity, 'r' || r, s, tables, at, kind, action, from_status, to_status, replace(detail, 'once', 'key-' || s)
	FROM s CROSS JOIN r CROSS JOIN temper_events WHERE id = 'seed' AND entity = 'E0' AND seq = min(s, 2);
INSERT INTO temper_records SELECT entity, 'r' || r, EVENTS, status, fields FROM r, temper_records`

// journal writes j.db, unless it is there.
func journal(b *testing.B, dir string, records, events int) {
	path := filepath.Join(dir, "j.db")
	if _, err := os.Stat(path); err == nil {
		return
	}
	store := sized.Must(sqlite.Open(b.Context(), path))
	h := sized.Must(host.Open(b.Context(), store, sized.Must(jit.Compile(os.DirFS(dir), "specs")), host.Options{Unproved: true}))
	sized.Must(h.Create(b.Context(), host.Request{Entity: "E0", ID: "seed", Action: "Tick", Key: "once", Params: host.Values{"note": value.OfString("hello")}}))
	check(store.Close())
	db := sized.Must(sql.Open("sqlite", path))
	sized.Must(db.ExecContext(b.Context(), strings.NewReplacer("RECORDS", fmt.Sprint(records), "EVENTS", fmt.Sprint(events)).Replace(multiply)))
	check(db.Close())
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
