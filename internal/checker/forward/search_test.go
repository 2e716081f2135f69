package forward_test

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/forward"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/testutil/spectest"
)

const testWork = 120_000

// accountSpec takes the guard of Hold.
const accountSpec = `
automaton = { name = "Account", states = ["Open"], initial = "Open" }
state = [{ name = "balance", type = "counter", initial = 0 }, { name = "held", type = "counter", initial = 0 }]
action = [
  { name = "Credit", params = ["amount"], effect = ["balance += params.amount"] },
  { name = "Hold", senders = ["Transfer"], params = ["amount"], guard = %q, effect = ["held += params.amount"] },
]
invariant = [{ name = "Covered", assert = "held <= balance" }]
`

const transferSpec = `
automaton = { name = "Transfer", states = ["Draft", "Authorized"], initial = "Draft" }
[[action]]
name = "Authorize"
from = ["Draft"]
to = "Authorized"
params = ["payer_id", "amount"]
[[action.triggers]]
name = "hold"
kind = "entity"
target_entity = "Account"
target_action = "Hold"
resolve_target = { kind = "field", id_field = "payer_id" }
args = { amount = "params.amount" }
on_refusal = "rollback"
`

// searchInvariant searches for a violation of the first invariant of the first type by name, and shortens its run.
func searchInvariant(ctx context.Context, t testing.TB, texts ...string) (*replay.Run, int64) {
	t.Helper()
	program := ir.Compile(spectest.Of(t, texts...))
	var types []ir.EntityID
	for id := range program.Entities {
		types = append(types, ir.EntityID(id))
	}
	goal := forward.Goal{Focus: 0, Shows: func(run *replay.Run) bool {
		if run.Record() == nil {
			return false
		}
		holds, err := run.Memory.Holds(run.Record(), program.Entities[0].Invariants[0].Assert)
		return !holds && err == nil
	}}
	replayer, goals := replay.New(ctx, jitraw.New(program), encode.NewSchema(program, false)), []forward.Goal{goal}
	runs, work := forward.Search(ctx, replayer, types, goals, testWork)
	if runs[0] == nil {
		return nil, work
	}
	shorter, _ := forward.SearchShorter(ctx, replayer, types, goals, []int{int(runs[0].Len())}, testWork)
	return cmp.Or(shorter[0], runs[0]), work
}

func formatRun(run *replay.Run) string {
	if run == nil {
		return "no run"
	}
	_, trace := run.Describe()
	var requests []string
	for _, request := range trace {
		requests = append(requests, slices.Repeat([]string{request.ID + "." + request.Action}, int(request.Repeat))...)
	}
	return strings.Join(requests, " ")
}

func TestFindsAnOverdraftByTwoRecords(t *testing.T) {
	specs := []string{fmt.Sprintf(accountSpec, "params.amount <= balance"), transferSpec}
	run, _ := searchInvariant(t.Context(), t, specs...)
	want := []string{"account1.Credit transfer1.Authorize transfer2.Authorize", "account1.Credit transfer2.Authorize transfer1.Authorize"}
	if got := formatRun(run); !slices.Contains(want, got) {
		t.Fatalf("got %s, want one of %q", got, want)
	}
	again, _ := searchInvariant(t.Context(), t, specs...)
	_, first := run.Describe()
	if _, second := again.Describe(); !reflect.DeepEqual(first, second) {
		t.Errorf("two searches give the traces %v and %v", first, second)
	}
}

func TestFindsNothingInACorrectSpecAndStopsAtTheBudget(t *testing.T) {
	run, work := searchInvariant(t.Context(), t, fmt.Sprintf(accountSpec, "held + params.amount <= balance"), transferSpec)
	if run != nil || work < testWork || work > testWork+100 {
		t.Errorf("got %s after work %d, want no run after about %d", formatRun(run), work, testWork)
	}
}

func TestStopsWhenTheContextIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if run, work := searchInvariant(ctx, t, fmt.Sprintf(accountSpec, "params.amount <= balance"), transferSpec); run != nil || work != 0 {
		t.Errorf("got %s after work %d, want no run and no work", formatRun(run), work)
	}
}

func TestReplaysPendingWorkAndGeneratedIDs(t *testing.T) {
	run, _ := searchInvariant(t.Context(), t, `
automaton = { name = "Child", states = ["New", "Started", "Calling", "Retrying", "Waiting", "Checked", "Done"], initial = "New" }
invariant = [{ name = "NeverDone", assert = "status != 'Done'" }]
state_timeout = [{ state = "Started", after_seconds = 1, on_timeout = "Call" }]
[[action]]
name = "Start"
senders = ["Parent"]
from = ["New"]
to = "Started"
[[action]]
name = "Call"
senders = ["timer"]
from = ["Started"]
to = "Calling"
triggers = [{ name = "first", kind = "wasm", module = "m", on_failure = "Retry" }]
[[action]]
name = "Retry"
senders = ["integration"]
from = ["Calling"]
to = "Retrying"
guard = "params.error_message != ''"
triggers = [{ name = "second", kind = "wasm", module = "m", on_success = "Reply" }]
[[action]]
name = "Reply"
senders = ["integration"]
from = ["Retrying"]
to = "Waiting"
guard = "params.code == 200"
effect = [{ type = "schedule", action = "Check", delay_seconds = 1 }]
[[action]]
name = "Check"
senders = ["timer"]
from = ["Waiting"]
to = "Checked"
[[action]]
name = "Finish"
from = ["Checked"]
to = "Done"
guard = "Outside[params.outside_id].status == 'Ready'"
`, `
automaton = { name = "Parent", states = ["Open"], initial = "Open" }
[[action]]
name = "Fork"
triggers = [{ name = "start", kind = "entity", target_entity = "Child", target_action = "Start", resolve_target = { kind = "create" }, delivery = "async" }]
`)
	want := "parent1.Fork child@1.Start child@1.Call child@1.Retry child@1.Reply child@1.Check child@1.Finish"
	if got := formatRun(run); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func BenchmarkSearchThatFindsNothing(b *testing.B) {
	for b.Loop() {
		searchInvariant(b.Context(), b, fmt.Sprintf(accountSpec, "held + params.amount <= balance"), transferSpec)
	}
}

func TestCreatesARecordThatNeedsItsFirstAction(t *testing.T) {
	run, _ := searchInvariant(t.Context(), t, `
automaton = { name = "Note", states = ["New", "Filed", "Read"], initial = "New" }
action = [{ name = "File", from = ["New"], to = "Filed" }, { name = "Open", from = ["Filed"], to = "Read" }]
field_invariant = [{ name = "IsFiled", assert = "status != 'New'" }]
invariant = [{ name = "Unread", assert = "status != 'Read'" }]`)
	if got, want := formatRun(run), "note1.File note1.Open"; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	if setup, _ := run.Describe(); len(setup) != 1 || !setup[0].SameTransaction {
		t.Errorf("got the setup %+v, want one creation with SameTransaction", setup)
	}
}
