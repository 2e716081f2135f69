package transaction

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

const targetSpec = `automaton = {name = "Target", states = ["Open", "Shut"], initial = "Open"}
action = [{name = "Shut", from = ["Open"], to = "Shut"}]`

// formatSource returns a type whose action Go has triggers. Each is given by its last lines.
func formatSource(triggers ...string) string {
	text := `automaton = {name = "Source", states = ["A", "B"], initial = "A"}
[[action]]
name = "Go"
to = "B"
params = ["r", "q"]
`
	for i, lines := range triggers {
		text += fmt.Sprintf("[[action.triggers]]\nname = \"t%d\"\nkind = \"entity\"\n%s\n", i, lines)
	}
	return text
}

const (
	shutByR  = "target_entity = 'Target'\ntarget_action = 'Shut'\nresolve_target = {kind = 'field', id_field = 'r'}\n"
	shutByQ  = "target_entity = 'Target'\ntarget_action = 'Shut'\nresolve_target = {kind = 'field', id_field = 'q'}\n"
	recurse  = "target_entity = 'Source'\ntarget_action = 'Go'\nresolve_target = {kind = 'same_id'}\n"
	rollback = "on_refusal = 'rollback'"
	async    = "delivery = 'async'\n"
	setUp    = "new Source s; new Target open; new Target shut; Target shut Shut; "
)

func TestEachFailureOfAReactionUnderEachPolicy(t *testing.T) {
	for policy, want := range map[string][3]Reason{ // refused, ninth hop, no record
		"":                                      {LostReaction, LostReaction, MissingTarget},
		"drop_ok = true":                        {"", LostReaction, ""},
		"drop_ok = true\nliveness = 'required'": {LostReaction, LostReaction, MissingTarget},
		rollback:                                {Rollback, Rollback, MissingTarget},
	} {
		for i, test := range []struct{ trigger, id string }{{shutByR, "shut"}, {recurse, ""}, {shutByR, "missing"}} {
			f := newFixture(t, compileSpecs(t, targetSpec, formatSource(test.trigger+policy)))
			f.expect(setUp+`Source s Go {"r":"`+test.id+`"}`, want[i])
			assertEqual(t, policy+": source is written", strings.HasPrefix(f.formatRecords(), "s:B"), want[i] == "")
			assertEqual(t, policy+": lost", len(f.last.LostReactions()) == 1, want[i] == LostReaction)
		}
		f := newFixture(t, compileSpecs(t, targetSpec, formatSource(shutByR+policy)))
		f.expect(setUp+`Source s Go; Source s Go {"r":"open"}`, "")
		assertEqual(t, policy, f.formatRecords(), "s:B open:Shut shut:Shut")
	}
}

func TestEightHopsRun(t *testing.T) {
	for limit, want := range map[int]Reason{8: "", 9: LostReaction} {
		source := strings.Replace(formatSource(recurse+fmt.Sprintf("guard = 'n <= %d'", limit)), "[[action]]", "state = [{name = 'n', type = 'counter'}]\n[[action]]\neffect = ['n += 1']", 1)
		newFixture(t, compileSpecs(t, source)).expect("new Source s; Source s Go", want)
	}
}

func TestAnAbortTakesPrecedenceOverALostReaction(t *testing.T) {
	f := newFixture(t, compileSpecs(t, targetSpec, formatSource(shutByR, shutByQ)))
	f.expect(setUp+`Source s Go {"r":"shut","q":"missing"}`, MissingTarget)
	assertEqual(t, "lost", len(f.last.LostReactions()), 0)
	f.expect(`Source s Go {"r":"shut","q":"shut"}`, LostReaction)
	assertEqual(t, "lost", fmt.Sprint(f.last.LostReactions()), "[1 2]")
	f.expect(`Source s Go {"r":"open","q":"open"}`, LostReaction)
	assertEqual(t, "records", f.formatRecords(), "s:A open:Open shut:Shut")

	f = newFixture(t, compileSpecs(t, targetSpec, formatSource(shutByR)+"[[field_invariant]]\nname = 'F'\nassert = \"status == 'A'\""))
	f.expect(setUp+`Source s Go {"r":"shut"}`, FieldInvariant)
}

func TestSpawnsAndGeneratedIDs(t *testing.T) {
	f := newFixture(t, compileSpecs(t, targetSpec, `automaton = {name = "Parent", states = ["A"], initial = "A"}
state = [{name = "child"}]
action = [{name = "Spawn", params = ["wish", "note"], effect = ["spawn('Target', 'Shut', child, params.wish)"]}]`))
	f.expect(`new Parent p; Parent p Spawn; Parent p Spawn {"wish":"x"}; Parent p Spawn {"wish":"x"}`, SpawnIDTaken)
	f.expect(`Parent p Spawn {"note":"target@5"}; new Target`, "")
	assertEqual(t, "records", f.formatRecords(), "p:A target@1:Shut x:Shut target@6:Shut target@7:Open")
}

func TestRequestsThatAreRefusedAtOnce(t *testing.T) {
	f := newFixture(t, compileSpecs(t, targetSpec))
	f.expect("new Target t; new Target t", Exists)
	f.expect("Target u Shut", NotFound)
	f.expect("Target t Fly", StepRefused)
	f.expect(`new Target u {"status":"Shut"}`, Invalid)
	f.expect("Target t Shut; Target t Shut", StepRefused)
	assertEqual(t, "cause", f.last.Refusal.Cause.Kind, jit.WrongStatus)
}

func TestOverflowInAReactionRefusesTheRequest(t *testing.T) {
	f := newFixture(t, compileSpecs(t, formatSource(shutByR+"drop_ok = true"), `automaton = {name = "Target", states = ["A"], initial = "A"}
state = [{name = "n", type = "counter", initial = 9223372036854775806}]
action = [{name = "Shut", effect = ["n += 1"]}]`))
	f.expect(`new Source s; new Target t; Source s Go {"r":"t"}; Source s Go`, Overflow)
}

func TestOverflowInAnArgumentRefusesTheRequest(t *testing.T) {
	const source = `automaton = {name = "Source", states = ["A", "B"], initial = "A"}
state = [{name = "n", type = "counter"}]
%s
[[action]]
name = "Take"
from = ["B"]
params = ["k"]
guard = "params.k >= 0"
[[action]]
name = "Go"
from = ["A"]
to = "B"
params = ["k"]
effect = ["n = params.k"]
%s`
	const trigger = `triggers = [{name = "t", kind = "entity", target_entity = "Source", target_action = "Take", drop_ok = true, ` +
		`resolve_target = {kind = "same_id"}, args = {k = "2 * n"}%s}]`
	for _, parts := range [][2]string{
		{"", fmt.Sprintf(trigger, "")},
		{"", fmt.Sprintf(trigger, `, delivery = "async"`)},
		{`state_timeout = [{state = "B", after_seconds = 1, on_timeout = "Take", args = {k = "2 * n"}}]`, ""},
	} {
		program := compileSpecs(t, fmt.Sprintf(source, parts[0], parts[1]))
		newFixture(t, program).expect(`new Source s; Source s Go {"k":4611686018427387903}`, "")
		newFixture(t, program).expect(`new Source s; Source s Go {"k":4611686018427387904}`, Overflow)
	}
}

func TestAnArgumentMayBeAFractionThatCanBeStored(t *testing.T) {
	program := compileSpecs(t, `automaton = {name = "Source", states = ["A"], initial = "A"}
[[action]]
name = "Take"
params = ["v"]
[[action]]
name = "Go"
params = ["u"]
triggers = [{name = "t", kind = "entity", target_entity = "Source", target_action = "Take", resolve_target = {kind = "same_id"}, args = {v = "2 * u"}}]`)
	newFixture(t, program).expect(`new Source s; Source s Go {"u":1.25}`, "")
	newFixture(t, program).expect(`new Source s; Source s Go {"u":9e1000}`, Overflow)
}

func TestSendersAreEnforced(t *testing.T) {
	program := compileSpecs(t, formatSource(shutByR), strings.Replace(targetSpec, "from =", `senders = ["Source.Go", "timer"], from =`, 1))
	for sender, want := range map[string]Reason{
		"": BadSender, "client": BadSender, "integration": BadSender, "Source": BadSender, "Source.Stop": BadSender, "timer": "", "Source.Go": "",
	} {
		f := newFixture(t, program)
		f.run("new Target t")
		request := f.parseRequest("Target t Shut")
		request.Sender = sender
		if result, err := f.Run(request); err != nil || result.Committed() != (want == "") || want != "" && result.Refusal.Reason != want {
			t.Errorf("%q: got %+v, %v", sender, result.Refusal, err)
		}
	}
	newFixture(t, program).expect(`new Target t; new Source s; Source s Go {"r":"t"}`, "")
}

func TestStoreConstraints(t *testing.T) {
	program := compileSpecs(t, targetSpec, `automaton = {name = "Doc", states = ["A"], initial = "A"}
state = [{name = "owner", type = "ref", entity_type = "Target"}, {name = "title"}]
action = [{name = "Own", params = [{name = "owner", type = "ref", entity_type = "Target"}]},
  {name = "Show", params = [{name = "viewer", type = "ref", entity_type = "Target"}]}, {name = "Name", params = ["title"]}]
key = [{name = "ByTitle", properties = ["title"]}]
field_invariant = [{name = "NotBad", assert = "title != 'bad'"}]`, `[[invariant]]
name = "OwnerIsOpen"
on = "Doc.Own"
assert = 'related(Target, owner).status in ["Open"]'
[[invariant]]
name = "Later"
on = "Doc.*"
kind = "eventual"
window_ms = 5
assert = 'related(Target, owner).status in ["Shut"]'`)
	for requests, want := range map[string]Reason{
		`Doc d Own {"owner":"t"}; Doc d Own {"owner":"t"}; Doc d Show {"viewer":"u"}`:  "",
		`Doc d Own {"owner":"missing"}`:                                                BadReference,
		`Doc d Show {"viewer":"missing"}`:                                              BadReference,
		`Doc d Own {"owner":"t"}; Doc d Own {"owner":"u"}`:                             StepRefused,
		`Target t Shut; Doc d Own {"owner":"t"}`:                                       CrossInvariant,
		`Doc d Own {"owner":"t"}; Target t Shut; Doc d Name`:                           "",
		`Doc d Name {"title":"bad"}`:                                                   FieldInvariant,
		`Doc d Name {"title":"x"}; Doc e Name {"title":"x"}`:                           DuplicateKey,
		`Doc d Name {"title":1.5}; Doc e Name {"title":1.50}`:                          DuplicateKey,
		`Doc d Name {"title":"x"}; Doc d Name {"title":"x"}`:                           "",
		`Doc d Name {"title":""}; Doc e Name {"title":""}`:                             "",
		`Doc d Name {"title":"x"}; Doc d Name {"title":"y"}; Doc e Name {"title":"x"}`: "",
	} {
		const records = "new Target t; new Target u; new Doc d; new Doc e; "
		newFixture(t, program).expect(records+requests, want)
		if want == FieldInvariant || want == CrossInvariant {
			want = ""
		}
		f := newFixture(t, program)
		f.Options.IgnoreWriteInvariants = true
		f.expect(records+requests, want)
	}
}

func TestAKeyMovesBetweenRecordsInOneTransaction(t *testing.T) {
	f := newFixture(t, compileSpecs(t, `automaton = {name = "Doc", states = ["A"], initial = "A"}
state = [{name = "title"}]
key = [{name = "ByTitle", properties = ["title"]}]
[[action]]
name = "Name"
params = ["title"]
[[action]]
name = "Take"
params = ["title", "peer", "rest"]
triggers = [{name = "t", kind = "entity", target_entity = "Doc", target_action = "Name", resolve_target = {kind = "field", id_field = "peer"}, args = {title = "rest"}}]`))
	f.expect(`new Doc d; new Doc e; Doc e Name {"title":"x"}; Doc d Take {"title":"x","peer":"e","rest":"y"}`, "")
	f.expect(`Doc d Take {"title":"z","peer":"e","rest":"z"}`, DuplicateKey)
}

func TestPendingWorkNeedsTheCallerThatItsActionReads(t *testing.T) {
	const source = `automaton = {name = "Doc", states = ["A", "B"], initial = "A", strict_action_params = true}
state = [{name = "user", type = "string"}]
%s
[[action]]
name = "Sign"
params = [{name = "agent", source = "authenticated_agent_label"}]
[[action]]
name = "Forward"
params = [{name = "user", source = "authenticated_subject"}]
triggers = [{name = "t", kind = "entity", target_entity = "Doc", target_action = "Start", resolve_target = {kind = "same_id"}, as = "user"}]
[[action]]
name = "Start"
to = "B"
%s`
	for _, parts := range [][2]string{
		{`state_timeout = [{state = "B", after_seconds = 1, on_timeout = "Sign"}]`, ""},
		{"", `effect = [{type = "schedule", action = "Sign", delay_seconds = 1}]`},
		{"", `triggers = [{name = "c", kind = "wasm", module = "m", on_failure = "Sign"}]`},
	} {
		program := compileSpecs(t, fmt.Sprintf(source, parts[0], parts[1]))
		for _, text := range []string{"Doc d Start", "Doc d Forward"} {
			for _, label := range []string{"", "bot"} {
				f := newFixture(t, program)
				f.Options.TrustSourceParams = false
				f.run("new Doc d")
				request := f.parseRequest(text)
				request.Caller = Caller{Subject: "ada", AgentLabel: label}
				result, err := f.Run(request)
				if err != nil || result.Committed() != (label != "") || label == "" && result.Refusal.Reason != BadCaller {
					t.Errorf("%v, %s, label %q: got %+v, %v", parts, text, label, result.Refusal, err)
				} else if label != "" && result.Started[0].Caller != request.Caller {
					t.Errorf("%v, %s: the pending work has the caller %+v", parts, text, result.Started[0].Caller)
				}
			}
		}
	}
}

func TestSourceParameters(t *testing.T) {
	program := compileSpecs(t, `automaton = {name = "Doc", states = ["A", "B"], initial = "A", strict_action_params = true}
state = [{name = "user"}]
action = [{name = "Sign", to = "B", params = [{name = "user", source = "authenticated_subject"}]}]
state_timeout = [{state = "A", after_seconds = 1, on_timeout = "Sign"}]`)
	for _, test := range []struct {
		request, caller string
		trusted         bool
		want            string // the user, or the reason for the refusal
	}{
		{"Doc d Sign", "ada", false, "ada"},
		{"Doc d Sign", "", false, string(BadCaller)},
		{`Doc d Sign {"user":"bo"}`, "ada", false, string(BadCaller)},
		{`Doc d Sign {"user":"bo"}`, "", true, "bo"},
		{`Doc d Sign {"user":""}`, "", true, string(StepRefused)},
		{"Doc d Sign", "", true, string(StepRefused)},
		{"fire 1", "ada", false, "ada"},
		{"fire 1", "", true, DefaultCaller},
	} {
		f := newFixture(t, program)
		f.Options.TrustSourceParams = test.trusted
		creation, caller := f.parseRequest("new Doc d"), Caller{Subject: test.caller}
		if creation.Caller = caller; !test.trusted {
			creation.Caller.Subject = "ada" // for the timer
		}
		_, err1 := f.Run(creation)
		request := f.parseRequest(test.request)
		if request.Pending == nil {
			request.Caller = caller
		}
		result, err2 := f.Run(request)
		if err := errors.Join(err1, err2); err != nil {
			t.Fatal(err)
		}
		got := f.Records(0)[0].Get("user").Text()
		if !result.Committed() {
			got = string(result.Refusal.Reason)
		}
		assertEqual(t, fmt.Sprint(test), got, test.want)
	}
}

func TestStepsReportUnderflowAndEntryRules(t *testing.T) {
	f := newFixture(t, compileSpecs(t, `automaton = {name = "T", states = ["A", "B"], initial = "A"}
state = [{name = "n", type = "counter"}]
action = [{name = "Go", to = "B", params = ["k"], effect = ["n += 2", "n -= params.k"]}, {name = "Back", to = "A"}]
entry_rule = [{name = "HasSome", place = "B", assert = "n > 0"}]`))
	for _, test := range [][2]string{
		{`new T t; T t Go {"k":2}`, "false [0]"}, {`T t Go {"k":3}`, "true []"}, {`T t Go {"k":1}; T t Back; T t Go {"k":0}`, "false []"},
	} {
		f.expect(test[0], "")
		assertEqual(t, test[0], fmt.Sprint(f.last.Steps[0].Underflowed, " ", f.last.Steps[0].BrokenEntryRules), test[1])
	}
}

func TestOutsideReadsAreAnsweredByHooksAndReplayed(t *testing.T) {
	program := compileSpecs(t, targetSpec, `automaton = {name = "T", states = ["A"], initial = "A"}
action = [{name = "Go", guard = "Remote[r].status == 'Up' && Target[r].status == 'Deleted'"}]`)
	const setUp = `new Target x; new T t {"r":"x"}`
	f := newFixture(t, program)
	f.expect(setUp+"; T t Go", StepRefused)
	f.Options.OutsideStatus = func(context.Context, string, string) (string, error) { return "Up", nil }
	f.expect("T t Go", StepRefused)
	f.Options.Deleted = func(string, string) bool { return true }
	f.expect("T t Go", "")
	assertEqual(t, "reads", slices.Equal(f.last.Reads, []Read{{"Remote", "x", "Up"}, {"Target", "x", "Deleted"}}), true)

	entry, replay := f.engine.Describe(f.last), newFixture(t, program)
	replay.run(setUp)
	if result, err := replay.RunEntry(&entry, nil); err != nil || !result.Committed() {
		t.Errorf("got %+v, %v", result, err)
	}
	replay.expect("T t Go", StepRefused)
}

// failingStore fails every read of a type.
type failingStore struct {
	*Memory
	entity ir.EntityID
}

func (s failingStore) Record(ctx context.Context, ref Ref) (*jit.Record, error) {
	if ref.Entity == s.entity {
		return nil, io.ErrUnexpectedEOF
	}
	return s.Memory.Record(ctx, ref)
}

func TestExecuteReturnsStoreErrorsAndWritesNothing(t *testing.T) {
	f := newFixture(t, compileSpecs(t, targetSpec, formatSource(shutByR+"drop_ok = true")))
	f.run("new Source s; new Target t")
	request := Send(0, "s", 0, value.Object{"r": value.OfString("t")})
	if _, err := f.engine.Execute(t.Context(), failingStore{f.Memory, 1}, request, nil); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	if result, err := f.engine.Execute(t.Context(), f.Memory, request, nil); err != nil || len(result.Writes) != 2 {
		t.Errorf("got %+v, %v", result, err)
	}
	assertEqual(t, "records", f.formatRecords(), "s:A t:Open")
}
