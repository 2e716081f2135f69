package soak

import (
	"bufio"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/temper/temper/host"
	"github.com/temper/temper/value"
)

// server is a service in a child process. For each line of input, a JSON array of creations, it sends them concurrently
// and prints their outcomes.
type server struct {
	Location, SpecsDir string
	Version            int // indexes compileVersions
}

func formatOutcome(err error) string {
	if refusal, ok := errors.AsType[*host.Refusal](err); ok {
		return string(refusal.Reason)
	}
	for name, target := range map[string]error{"ok": nil, "replaced": host.ErrTablesReplaced, "rollback": host.ErrRollback} {
		if errors.Is(err, target) {
			return name
		}
	}
	return err.Error()
}

func (s *server) run() {
	ctx, tables := context.Background(), compileVersions(s.SpecsDir)[s.Version]
	h, err := host.Open(ctx, openStore(s.Location), tables, newOptions(tables, time.Now))
	if fmt.Println(formatOutcome(err)); err != nil {
		return
	}
	go h.Run(ctx) //nolint:errcheck // it runs until the process exits
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		var requests []host.Request
		must(input, json.Unmarshal(input.Bytes(), &requests))
		outcomes := make([]string, len(requests))
		var clients sync.WaitGroup
		for i, request := range requests {
			clients.Go(func() {
				_, err := h.Create(ctx, request)
				outcomes[i] = formatOutcome(err)
			})
		}
		clients.Wait()
		fmt.Printf("%s\n", must(json.Marshal(outcomes)))
	}
}

func startServer(t *testing.T, s server, wantOutcome string) *child {
	t.Helper()
	c := startChild(t, childConfig{Serve: &s})
	if c.output.Scan(); c.output.Text() != wantOutcome {
		t.Fatalf("Open: got %q, want %q", c.output.Text(), wantOutcome)
	}
	return c
}

func (c *child) sendCreations(requests ...host.Request) {
	must(fmt.Fprintf(c.input, "%s\n", must(json.Marshal(requests))))
}

func (c *child) readOutcomes() (outcomes []string) {
	c.output.Scan()
	must(c, json.Unmarshal(c.output.Bytes(), &outcomes))
	return outcomes
}

func (c *child) assertCreation(t *testing.T, request host.Request, want string) {
	t.Helper()
	c.sendCreations(request)
	if got := c.readOutcomes()[0]; got != want {
		t.Fatalf("%s %s: got %s, want %s", request.Entity, request.ID, got, want)
	}
}

func TestConcurrentStartsInTwoProcessesHaveOneWinner(t *testing.T) {
	dir := filepath.Join(aggregateCases, "subscription")
	forEachDatabase(t, func(t *testing.T, location string) {
		servers := []*child{startServer(t, server{location, dir, 0}, "ok"), startServer(t, server{location, dir, 0}, "ok")}
		for round := range chooseSize(5, 200) {
			customerID := fmt.Sprint(round)
			servers[0].assertCreation(t, host.Request{Entity: "Customer", ID: customerID}, "ok")
			starts := make([]host.Request, 32)
			for i := range starts {
				starts[i] = host.Request{Entity: "Subscription", Action: "Start", Params: host.Values{"customer_id": value.OfString(customerID)}}
			}
			servers[round%2].sendCreations(starts...)
			servers[1-round%2].sendCreations(starts...)
			counts := map[string]int{}
			for _, outcome := range append(servers[0].readOutcomes(), servers[1].readOutcomes()...) {
				counts[outcome]++
			}
			if counts["ok"] != 1 || counts[string(host.StepRefused)] != 63 {
				t.Fatalf("got %v", counts)
			}
		}
	})
}

// TestRollingDeploy follows the procedure of docs/host-deploys.md.
func TestRollingDeploy(t *testing.T) {
	newHold := func(id string) host.Request {
		return host.Request{Entity: "Booking", ID: id, Key: id, Action: "Hold", Params: host.Values{
			"event_id": value.OfString("e"), "customer_id": value.OfString("c"), "seat_count": value.OfInt(4),
		}}
	}
	forEachDatabase(t, func(t *testing.T, location string) {
		old := startServer(t, server{location, ticketSpecs, 0}, "ok")
		for _, request := range []host.Request{{Entity: "Event", ID: "e"}, {Entity: "Customer", ID: "c"}, newHold("first")} {
			old.assertCreation(t, request, "ok")
		}
		next := startServer(t, server{location, ticketSpecs, 1}, "ok")
		old.assertCreation(t, newHold("second"), "replaced")
		next.assertCreation(t, newHold("first"), "ok") // a repeat
		next.assertCreation(t, newHold("second"), string(host.RolledBack))

		startServer(t, server{location, ticketSpecs, 0}, "rollback")
		next.assertCreation(t, host.Request{Entity: "Event", ID: "f"}, "ok")

		// An explicit rollback returns the store to the old process, which has kept running.
		tables := compileVersions(ticketSpecs)[0]
		options := newOptions(tables, time.Now)
		options.AllowRollback = true
		must(host.Open(t.Context(), openTestStore(t, location), tables, options))
		next.assertCreation(t, host.Request{Entity: "Event", ID: "g"}, "replaced")
		old.assertCreation(t, host.Request{Entity: "Event", ID: "g"}, "ok")
		old.assertCreation(t, newHold("second"), string(host.RolledBack))
	})
}
