package transaction

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

const accountSpec = `automaton = {name = "Account", states = ["Open", "Frozen"], initial = "Open"}
state = [{name = "balance", type = "counter"}, {name = "owner"}]
invariant = [{name = "Total", assert = "sum(a in Account: a.balance) < 5 || sum(a in Account where a.owner == owner && a.status == 'Open': a.balance) < 5"}]
state_timeout = [{state = "Frozen", after_seconds = 1, on_timeout = "Thaw"}]
[[action]]
name = "Deposit"
from = ["Open"]
effect = ["balance += params.k"]
[[action]]
name = "Own"
params = ["owner"]
guard = "count(a in Account where a.owner == params.owner) < 2"
[[action]]
name = "Freeze"
to = "Frozen"
[[action]]
name = "Thaw"
to = "Open"
[[action]]
name = "Pay"
params = ["peer", "k"]
effect = ["balance -= params.k"]
triggers = [{name = "credit", kind = "entity", target_entity = "Account", target_action = "Deposit", resolve_target = {kind = "field", id_field = "peer"}, args = {k = "params.k"}}]
[[action]]
name = "Share"
params = ["owner", "peer"]
triggers = [{name = "share", kind = "entity", target_entity = "Account", target_action = "Own", resolve_target = {kind = "field", id_field = "peer"}, args = {owner = "owner"}}]`

func TestAGuardSeesTheAggregatesThatItsTransactionChanged(t *testing.T) {
	f := newFixture(t, compileSpecs(t, accountSpec))
	f.expect(`new Account a; new Account b; new Account c; Account a Share {"owner":"x","peer":"b"}`, "")
	f.expect(`Account c Own {"owner":"y"}; Account a Share {"owner":"y","peer":"b"}`, LostReaction)
}

func TestAggregatesEqualAScanAndClonesAreIndependent(t *testing.T) {
	f, rng := newFixture(t, compileSpecs(t, accountSpec)), rand.New(rand.NewPCG(1, 2))
	format := func(m *Memory) (text string) {
		for _, r := range m.Records(0) {
			text += fmt.Sprint(r.ID(), r.Status(), r.Fields())
		}
		return text + fmt.Sprint(m.tables[0].groups, len(m.AllPending()))
	}
	for range 500 {
		id, clone, before := fmt.Sprint("a", rng.IntN(12)), f.Clone(), format(f.Memory)
		action := strings.Fields("Deposit Own Freeze Thaw Pay Share")[rng.IntN(6)]
		f.run("new Account " + id)
		// Amounts this large take sums past int64.
		f.run(fmt.Sprintf(`Account %s %s {"k":%d,"owner":"o%d","peer":"a%d"}`, id, action, rng.Int64N(4)<<60, rng.IntN(8), rng.IntN(12)))
		assertEqual(t, "clone", format(clone), before)
		var scanned jit.Memory
		for _, r := range f.Records(0) {
			_ = scanned.Add(r)
		}
		for _, aggregate := range f.engine.entities[0].handle.Aggregates() {
			key := ""
			if aggregate.Keyed() {
				key = fmt.Sprint("o", rng.IntN(8))
			}
			got, _ := f.View().Total(aggregate, key)
			if want, _ := scanned.Total(aggregate, key); !got.Equal(want) {
				t.Fatalf("%s of %q: got %s, want %s", aggregate.Signature(), key, got, want)
			}
		}
	}
}

func TestReplayRunsADescribedTraceAndRejectsAnother(t *testing.T) {
	program := compileSpecs(t, accountSpec)
	f := newFixture(t, program)
	var setup []finding.Record
	var trace []finding.Request
	for request := range strings.SplitSeq(`new Account a;Account a Deposit {"k":2};new Account b;Account b Freeze;fire 1;Account b Freeze;Account a Pay {"k":1,"peer":"b"}`, ";") {
		if f.run(request); f.last.Request.Create {
			setup = append(setup, f.engine.DescribeCreation(f.last, len(trace)))
		} else {
			trace = append(trace, f.engine.Describe(f.last))
		}
	}
	trace[0].Repeat = 3
	replay := newFixture(t, program)
	if err := replay.Replay(setup, trace, nil); err != nil || replay.Records(0)[0].Get("balance").Int() != 6 {
		t.Fatalf("got %v, %v", replay.Records(0), err)
	}
	assertEqual(t, "store", replay.formatRecords()+" "+replay.formatPending(), "a:Open b:Frozen 2:Thaw")
	for want, change := range map[string]func([]finding.Request){
		"step 5 is refused":          func(trace []finding.Request) { trace[4].Refusal = "" },
		"step 1 commits":             func(trace []finding.Request) { trace[0].Refusal = "no" },
		"has no pending timer":       func(trace []finding.Request) { trace[2].Pending = 2 },
		`Account has no action "Go"`: func(trace []finding.Request) { trace[1].Action = "Go" },
	} {
		changed := append([]finding.Request(nil), trace...)
		change(changed)
		if err := newFixture(t, program).Replay(setup, changed, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARepeatedEntryEqualsSeparateTransactions(t *testing.T) {
	const setUp, pay = `new Account a; new Account b; Account a Own {"owner":"x"}; Account a Deposit {"k":3}`, `;Account a Pay {"k":1,"peer":"b"}`
	program := compileSpecs(t, accountSpec)
	separate, repeated := newFixture(t, program), newFixture(t, program)
	separate.run(setUp + strings.Repeat(pay, 4))
	repeated.run(setUp)
	want := separate.engine.Describe(separate.last)
	entry := want
	entry.Repeat = 4
	err := repeated.Replay(nil, []finding.Request{entry}, func(_ int, result *Result) error {
		assertEqual(t, "entry", fmt.Sprint(repeated.engine.Describe(result)), fmt.Sprint(want))
		return nil
	})
	assertEqual(t, "error", err, nil)
	assertEqual(t, "groups", fmt.Sprint(repeated.tables[0].groups), fmt.Sprint(separate.tables[0].groups))
	assertEqual(t, "balance", repeated.Records(0)[1].Get("balance").Int(), 4)
}

func BenchmarkReplay(b *testing.B) {
	counter := compileSpecs(b, `automaton = {name = "Account", states = ["A"], initial = "A"}
state = [{name = "n", type = "counter"}]
action = [{name = "Deposit", effect = ["n += 1"]}]`)
	accounts := compileSpecs(b, accountSpec)
	for _, test := range []struct {
		name    string
		program *ir.Program
		request string
		params  value.Object
	}{
		{"counter", counter, "Deposit", nil},
		{"aggregates", accounts, "Deposit", value.Object{"k": value.OfInt(1)}},
		{"reaction", accounts, "Pay", value.Object{"k": value.OfInt(1), "peer": value.OfString("b")}},
	} {
		b.Run(test.name, func(b *testing.B) {
			f := newFixture(b, test.program)
			f.run("new Account a; new Account b")
			trace := []finding.Request{{Entity: "Account", ID: "a", Action: test.request, Params: test.params, Repeat: int64(b.N)}}
			b.ReportAllocs()
			b.ResetTimer()
			if err := f.Replay(nil, trace, nil); err != nil {
				b.Fatal(err)
			}
		})
	}
}
