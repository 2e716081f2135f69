package fairness_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
)

const (
	recordID      = "job"
	clientProcess = "client"
)

// edge is a transaction that changes the store or commits.
type edge struct {
	from, to int
	// cancelled lists the kinds of pending work that it cancels or restarts.
	cancelled []transaction.PendingKind
}

// stateGraph holds the states of one record with its pending work. State 0 is that of a new record.
type stateGraph struct {
	isGoal []bool
	// edges is keyed by the unit of weak fairness: a kind of pending work, an action in `relies_on`, or clientProcess.
	edges map[string][]edge
}

func exploreGraph(t *testing.T, program *ir.Program, reliesOn []string) *stateGraph {
	t.Helper()
	engine := transaction.NewEngine(jitraw.New(program))
	graph := &stateGraph{edges: map[string][]edge{}}
	var stores []*transaction.Memory
	indexes := map[string]int{}
	run := func(before *transaction.Memory, request transaction.Request) (after *transaction.Memory, index int, isCommitted bool) {
		after = before.Clone()
		result, err := after.Run(request)
		if err != nil {
			t.Fatal(err)
		}
		record := after.Records(0)[0]
		key := []string{record.Status(), record.Fields()["n"].String()}
		for _, work := range after.AllPending() {
			key = append(key, "~"+string(work.Kind))
		}
		slices.Sort(key)
		index, isKnown := indexes[fmt.Sprint(key)]
		if !isKnown {
			index, indexes[fmt.Sprint(key)] = len(stores), len(stores)
			stores, graph.isGoal = append(stores, after), append(graph.isGoal, record.Status() == "S3")
		}
		return after, index, result.Refusal == nil
	}
	run(transaction.NewMemory(engine), transaction.Create(0, recordID, nil))
	for from := 0; from < len(stores); from++ { //nolint:intrange // run appends to stores
		before := stores[from]
		addEdge := func(process string, request transaction.Request) {
			after, to, isCommitted := run(before, request)
			if !isCommitted && request.Pending == nil {
				return
			}
			e := edge{from: from, to: to}
			for _, work := range before.AllPending() {
				if work != request.Pending && after.Pending(work.Number) == nil {
					e.cancelled = append(e.cancelled, work.Kind)
				}
			}
			graph.edges[process] = append(graph.edges[process], e)
		}
		for id, action := range program.Entities[0].Actions {
			process := clientProcess
			if slices.Contains(reliesOn, action.Name) {
				process = action.Name
			}
			addEdge(process, transaction.Send(0, recordID, ir.ActionID(id), nil))
		}
		for _, work := range before.AllPending() {
			if work.Kind == transaction.Call {
				addEdge(string(work.Kind), transaction.Succeed(work, engine.ActionID(0, work.Call.OnSuccess[0]), nil))
				addEdge(string(work.Kind), transaction.Fail(work, "error"))
			} else {
				addEdge(string(work.Kind), transaction.Fire(work))
			}
		}
	}
	return graph
}

// formatPromela returns a model that has a weakly fair acceptance cycle if a fair run avoids the goal. A step that
// cancels work disables the process of that work for a moment, which discharges its obligation of fairness.
func (g *stateGraph) formatPromela() string {
	var out strings.Builder
	write := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	write("byte s; bool quiet;")
	processes := slices.Sorted(maps.Keys(g.edges))
	for _, process := range processes {
		write("byte disabled_%s;", process)
	}
	for _, process := range processes {
		write("active proctype run_%s() { do", process)
		for _, e := range g.edges[process] {
			var disable, enable strings.Builder
			for _, kind := range e.cancelled {
				fmt.Fprintf(&disable, "; disabled_%s++", kind)
				fmt.Fprintf(&enable, "; disabled_%s--", kind)
			}
			guard := "disabled_" + process + " == 0"
			if process == clientProcess {
				guard = "!quiet"
			}
			write(":: d_step { s == %d && %s -> s = %d%s }%s", e.from, guard, e.to, &disable, &enable)
		}
		write("od }")
	}
	write("active proctype stop_clients() { quiet = true }")
	pending := "true"
	for state, isGoal := range g.isGoal {
		if isGoal {
			pending += fmt.Sprint(" && s != ", state)
		}
	}
	write("never { do :: true :: quiet && %[1]s -> break od; accept: do :: %[1]s od }", pending)
	return out.String()
}
