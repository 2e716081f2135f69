package soak

import (
	"bufio"
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/memory"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/testutil/pgtest"
)

// childEnv makes the test program a service. It holds a childConfig.
const childEnv = "TEMPER_SOAK_CHILD"

// childConfig has one of its fields set.
type childConfig struct {
	Load  *load   `json:",omitzero"` // print the key of each acknowledged request
	Serve *server `json:",omitzero"`
}

func TestMain(m *testing.M) {
	if os.Getenv(childEnv) == "" {
		os.Exit(m.Run())
	}
	var config childConfig
	must(config, json.Unmarshal([]byte(os.Getenv(childEnv)), &config))
	if l := config.Load; l != nil {
		l.acknowledge = func(key string) { fmt.Println(key) }
		must(l, l.run(openStore(l.Location)))
	} else {
		config.Serve.run()
	}
}

type child struct {
	*exec.Cmd
	input  io.WriteCloser
	output *bufio.Scanner
}

func startChild(t *testing.T, config childConfig) *child {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()))
	cmd.Env, cmd.Stderr = append(os.Environ(), childEnv+"="+string(must(json.Marshal(config)))), os.Stderr
	c := &child{cmd, must(cmd.StdinPipe()), bufio.NewScanner(must(cmd.StdoutPipe()))}
	must(c, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return c
}

// runChildLoad runs a load in a process of its own, and returns what that acknowledged. OnKey gets the number so far.
func runChildLoad(t *testing.T, l *load, onKey func(process *os.Process, keyCount int)) (keys []string, err error) {
	c := startChild(t, childConfig{Load: l})
	for c.output.Scan() {
		keys = append(keys, c.output.Text())
		onKey(c.Process, len(keys))
	}
	if err := c.Wait(); c.ProcessState.Exited() {
		return keys, err
	}
	return keys, nil // it was killed
}

func openTestStore(t *testing.T, location string) store.Store {
	s := openStore(location)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func forEachDatabase(t *testing.T, test func(t *testing.T, location string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "a.db")) })
	t.Run("postgres", func(t *testing.T) { test(t, pgtest.Start(t).Empty(t)) })
}

// requireEvents checks the coverage of a load of full size. A small one may miss any event by chance.
func requireEvents(t *testing.T, eventCounts map[string]int, names ...string) {
	t.Helper()
	for _, name := range names[:chooseSize(0, len(names))] {
		if eventCounts[name] == 0 {
			t.Errorf("the load caused no event %q", name)
		}
	}
}

var ticketEvents = []string{
	"carried", "by reaction", "by delivery", "by integration", "by schedule", "by timeout", "timer_dropped", "reaction_dropped", "integration_failure_dropped",
}

func TestStress(t *testing.T) {
	check := func(t *testing.T, s store.Store, requestCount int, sharedLocation string) {
		l := &load{Location: sharedLocation, SpecsDir: ticketSpecs, RequestCount: int64(requestCount), SwapInterval: int64(requestCount / chooseSize(2, 20))}
		requireEvents(t, runStress(t, s, l), ticketEvents...)
	}
	t.Run("memory", func(t *testing.T) { check(t, memory.New(), chooseSize(3000, 100_000), "") })
	forEachDatabase(t, func(t *testing.T, location string) {
		check(t, openTestStore(t, location), chooseSize(1000, 50_000), location)
	})
}

// TestProvedSpecs loads the cases whose invariants hold for every store.
func TestProvedSpecs(t *testing.T) {
	for _, name := range []string{"booking", "lock", "subscription", "two-phase-commit", "wallet"} {
		t.Run(name, func(t *testing.T) {
			runStress(t, memory.New(), &load{SpecsDir: filepath.Join(aggregateCases, name), RequestCount: int64(chooseSize(1000, 100_000))})
		})
	}
}

// runStress sends a load from 64 goroutines, and the same again from a second process if the load has a Location.
func runStress(t *testing.T, s store.Store, l *load) (eventCounts map[string]int) {
	var mu sync.Mutex
	var keys, childKeys []string
	var second errgroup.Group
	if l.Location != "" {
		started := make(chan struct{})
		markStarted := sync.OnceFunc(func() { close(started) })
		other := &load{Location: l.Location, SpecsDir: l.SpecsDir, Name: "second", RequestCount: l.RequestCount, Concurrency: 64}
		second.Go(func() (err error) {
			defer markStarted()
			childKeys, err = runChildLoad(t, other, func(*os.Process, int) { markStarted() })
			return err
		})
		<-started
	}
	l.Name, l.Concurrency, l.acknowledge = "first", 64, func(key string) {
		mu.Lock()
		defer mu.Unlock()
		keys = append(keys, key)
	}
	for _, err := range []error{l.run(s), second.Wait()} {
		if err != nil {
			t.Fatal(err)
		}
	}
	drainJobs(t, s, 1)
	return auditStore(t, s, append(keys, childKeys...))
}

func TestKill(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, location string) {
		requireEvents(t, runKills(t, location, ticketSpecs, 150), ticketEvents...)
	})
}

// TestSagaFinishesUnderKills checks, once no work is pending, what the proof of the saga promises.
func TestSagaFinishesUnderKills(t *testing.T) {
	forEachDatabase(t, func(t *testing.T, location string) {
		eventCounts := runKills(t, location, "../../../examples/saga", 0)
		requireEvents(t, eventCounts, "Order.Ship", "Payment.Decline", "Payment.Refund", "by timeout")
		for _, kind := range []host.EventKind{host.ReactionDropped, host.TimerDropped, host.FailureDropped} {
			if eventCounts[string(kind)] > 0 {
				t.Errorf("the journal has %d events of the kind %s", eventCounts[string(kind)], kind)
			}
		}
		s := openTestStore(t, location)
		tables := readNewestTables(s, nil)
		h, reservedCounts := must(host.Open(t.Context(), s, tables, newOptions(tables, nil))), map[string]int64{}
		for _, order := range must(h.List(t.Context(), "Order", "", 1<<30)) {
			if order.Status == "Draft" {
				continue
			}
			statuses := order.Status + " " + must(h.Get(t.Context(), "Payment", order.Fields["payment_id"].Text())).Status
			if !slices.Contains([]string{"Paid Captured", "Shipped Captured", "Cancelled Declined", "Cancelled Refunded"}, statuses) {
				t.Errorf("%s and its payment have ended as %s", order.Ref(), statuses)
			}
			if order.Status == "Paid" {
				reservedCounts[order.Fields["stock_id"].Text()]++
			}
		}
		for _, stock := range must(h.List(t.Context(), "Stock", "", 1<<30)) {
			if got := stock.Fields["reserved"].Int(); got != reservedCounts[stock.ID] {
				t.Errorf("%s has %d units reserved, for %d orders", stock.Ref(), got, reservedCounts[stock.ID])
			}
		}
	})
}

func runKills(t *testing.T, location, specsDir string, swapInterval int64) (eventCounts map[string]int) {
	var acknowledged []string
	roundCount, jobCount := chooseSize(3, 200), 0
	for round := range roundCount {
		killAfter := 20 + rand.N(chooseSize(150, 300))
		l := &load{Location: location, SpecsDir: specsDir, Name: fmt.Sprint(round), Round: round, RequestCount: 1 << 60, Concurrency: 8, SwapInterval: swapInterval}
		keys, err := runChildLoad(t, l, func(process *os.Process, keyCount int) {
			if keyCount == killAfter {
				time.AfterFunc(rand.N(5*time.Millisecond), func() { _ = process.Kill() })
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		s := openStore(location)
		acknowledged, jobCount = append(acknowledged, keys...), jobCount+drainJobs(t, s, round+1)
		must(s, s.Close())
	}
	t.Logf("%d kills left %d jobs", roundCount, jobCount)
	return auditStore(t, openTestStore(t, location), acknowledged)
}

// drainJobs moves the clock from the start of a round until no job is left, and returns how many there were at first.
func drainJobs(t *testing.T, s store.Store, round int) int {
	countJobs := func() (jobCount int) { // the lock also waits for the last commit of a killed process
		must(s, s.Update(t.Context(), func(tx store.Tx) error {
			jobCount = len(must(tx.Jobs(t.Context(), store.JobID{}, 1<<30)))
			return nil
		}))
		return jobCount
	}
	initialCount, tables, now := countJobs(), readNewestTables(s, nil), getRoundStart(round).AddDate(0, -6, 0)
	options := newOptions(tables, func() time.Time { return now })
	options.Observer = func(_ context.Context, observation host.Observation) {
		if isViolation(observation.Err) {
			t.Error(observation.Err)
		}
	}
	h := must(host.Open(t.Context(), s, tables, options))
	for weekCount := 0; countJobs() > 0; weekCount, now = weekCount+1, now.AddDate(0, 0, 7) {
		if err := h.RunDue(t.Context()); err != nil || weekCount > 20 {
			t.Fatalf("%d jobs are left after %d weeks: %v", countJobs(), weekCount, err)
		}
	}
	return initialCount
}
