package traces

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/host"
	"github.com/temper/temper/host/memory"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
	"github.com/temper/temper/verify"
)

func swapWithProof(t *testing.T, h *host.Host, dir string) (*finding.Report, error) {
	report, err := verify.Run(t.Context(), spectest.Load(t, os.DirFS(dir)), verify.Options{})
	tables, compileErr := jit.Compile(os.DirFS(dir))
	if err := errors.Join(err, compileErr); err != nil {
		t.Fatal(err)
	}
	_, err = h.Swap(t.Context(), tables, report)
	return report, err
}

func openUnproved(t *testing.T, tables *jit.Tables, err error) *host.Host {
	if err != nil {
		t.Fatal(err)
	}
	h, err := host.Open(t.Context(), memory.New(), tables, host.Options{Unproved: true})
	if err != nil {
		t.Fatal(err)
	}
	return h
}

// TestSwapAcceptsTheLemmasOfRealProofs needs every lemma that is not internal to load.
func TestSwapAcceptsTheLemmasOfRealProofs(t *testing.T) {
	lemmaCount := 0
	for _, name := range []string{"aggregates/booking", "aggregates/lock", "aggregates/subscription", "aggregates/two-phase-commit", "aggregates/wallet", "async/lock-server"} {
		tables, err := jit.Compile(spectest.Files(`[automaton]
			name = "Unused"
			states = ["On"]
			initial = "On"`))
		report, err := swapWithProof(t, openUnproved(t, tables, err), filepath.Join("../../../testdata/cases", name))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for _, check := range report.Checks {
			lemmaCount += len(check.Lemmas)
		}
	}
	if lemmaCount == 0 {
		t.Error("no proof has a lemma")
	}
}

// TestSwapRefusesAStoreThatTheProofExcludes has an event that counted no seats. It satisfies the invariants, but could be oversold.
func TestSwapRefusesAStoreThatTheProofExcludes(t *testing.T) {
	const dir = "../../../testdata/cases/aggregates/booking/"
	event, eventErr := os.ReadFile(dir + "event.ioa.toml")
	booking, bookingErr := os.ReadFile(dir + "booking.ioa.toml")
	tables, err := jit.Compile(spectest.Files(strings.Replace(string(event), "sold += params.seats", "sold += 0", 1), string(booking)))
	h := openUnproved(t, tables, errors.Join(eventErr, bookingErr, err))
	params := host.Values{"event_id": value.OfString("e"), "seat_count": value.OfInt(2)}
	_, publishErr := h.Create(t.Context(), host.Request{Entity: "Event", ID: "e", Action: "Publish", Params: params})
	_, requestErr := h.Create(t.Context(), host.Request{Entity: "Booking", ID: "b", Action: "Request", Params: params})
	_, confirmErr := h.Dispatch(t.Context(), host.Request{Entity: "Booking", ID: "b", Action: "Confirm"})
	if err := errors.Join(publishErr, requestErr, confirmErr); err != nil {
		t.Fatal(err)
	}
	if _, err := swapWithProof(t, h, dir); err == nil || !strings.Contains(err.Error(), "a lemma of the proof") {
		t.Errorf("got %v, want a broken lemma", err)
	}
}

// TestSwapRunsACarryIntoAStateThatOnlyItReaches also needs the verifier to pass such specs.
func TestSwapRunsACarryIntoAStateThatOnlyItReaches(t *testing.T) {
	const dir = "../../testdata/regressions/carry-state-false-alarm/"
	tables, err := jit.Compile(os.DirFS(dir + "specs"))
	h := openUnproved(t, tables, err)
	_, createErr := h.Create(t.Context(), host.Request{Entity: "Order", ID: "o1", Action: "Place"})
	_, swapErr := swapWithProof(t, h, dir+"specs-v2")
	err = errors.Join(createErr, swapErr, h.RunDue(t.Context()))
	if order, _ := h.Get(t.Context(), "Order", "o1"); err != nil || order.Status != "Confirmed" {
		t.Errorf("got the status %s and %v", order.Status, err)
	}
}
