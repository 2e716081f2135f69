package transaction

import (
	"fmt"
	"strings"
	"testing"
)

func TestTimeoutsAreArmedRestartedAndCancelled(t *testing.T) {
	program := compileSpecs(t, `automaton = {name = "T", states = ["A", "B", "C"], initial = "A"}
state = [{name = "n", type = "counter"}]
state_timeout = [{state = "A", after_seconds = 5, on_timeout = "Poll", reset_on = ["Reset"], fire_now_on = ["Hurry"], args = {seen = "n"}},
  {state = "B", after_seconds = 9, on_timeout = "Never"}]
action = [{name = "Poll", params = ["seen"]}, {name = "Reset", effect = ["n += 1"]}, {name = "Hurry"}, {name = "Stay", to = "A"},
  {name = "Never", guard = "n > 9"}, {name = "ToB", to = "B"}, {name = "ToC", to = "C"},
  {name = "Through", to = "B", triggers = [{name = "t", kind = "entity", target_entity = "T", target_action = "Stay", resolve_target = {kind = "same_id"}}]},
  {name = "Plan", params = ["due"], effect = ["schedule('Poll', 3)", "schedule_at('ToC', due)"]}]`)
	for requests, want := range map[string]string{
		"T t Stay": "1:Poll", "T t Reset": "2:Poll", "T t ToB": "2:Never", "T t ToC": "", "T t ToC; T t Stay": "2:Poll",
		"T t Through": "2:Poll", "fire 1": "", "fire 1; T t Stay": "", "fire 1; T t Hurry": "2:Poll", "T t ToB; fire 2": "", "T t Never": "1:Poll",
		`T t Plan {"due":"soon"}; T t ToC`:               "2:Poll",
		`T t Plan {"due":"2030-01-01T00:00:00"}; fire 3`: "2:Poll",
	} {
		f := newFixture(t, program)
		f.run("new T t; " + requests)
		assertEqual(t, requests, f.formatPending(), want)
	}
	f := newFixture(t, program)
	f.run("new T t; T t Reset")
	assertEqual(t, "delay", f.Pending(2).Seconds, 5)
	f.run("T t Hurry")
	assertEqual(t, "delay after fire_now_on", f.Pending(3).Seconds, 0)
	f.run("fire 3")
	assertEqual(t, "argument", f.Records(0)[0].Get("seen").Int(), 1)
	f.run(`T t Plan {"due":"soon"}`)
	assertEqual(t, "unset timers", len(f.last.UnsetTimers), 1)
}

func TestCallsEnd(t *testing.T) {
	const spec = `automaton = {name = "T", states = ["A", "B", "Done", "Failed"], initial = "A"}
integration = [{name = "call", trigger = "call", type = "wasm", module = "m", KEYS}]
action = [{name = "Start", to = "B", effect = [{type = "trigger", name = "call"}]}, {name = "Stay"}, {name = "Leave", to = "A"},
  {name = "Big", from = ["B"], to = "Done", guard = "params.k > 5"}, {name = "Any", from = ["B"], to = "A"},
  {name = "Private", senders = ["client"], to = "Done"}, {name = "Retry", from = ["B"], to = "A", params = ["error"]},
  {name = "MarkFailed", from = ["B"], to = "Failed"}]`
	for _, test := range []struct {
		keys, requests string
		reason         Reason
		want           string
	}{
		{`on_success = ["Big", "Any"]`, `succeed 1 {"k":6}`, "", "t:Done "},
		{`on_success = ["Big", "Any"]`, `succeed 1 {"k":1}`, "", "t:A "},
		{`on_success = "Big"`, `succeed 1 Any`, StepRefused, "t:B "},
		{`on_failure = "Retry"`, "succeed 1", "", "t:B "},
		{`on_failure = "Retry"`, "succeed 1 Any", "", "t:A "},
		{`on_failure = "Retry"`, "succeed 1 Private", BadSender, "t:B "},
		{`on_failure = "Retry"`, "fail 1", "", "t:A "},
		{`on_success = "Big"`, "fail 1", "", "t:Failed "},
		{`on_success = "Big"`, "T t Leave; fail 1", NoFailureStep, "t:A "},
		{`on_success = "Big"`, "T t Leave; T t Start", "", "t:B 1:call 2:call"},
		{"cancel_on_exit = true", "T t Leave; T t Start", "", "t:B 2:call"},
		{"cancel_on_exit = true", "T t Stay; T t Start", "", "t:B 1:call 2:call"},
	} {
		f := newFixture(t, compileSpecs(t, strings.Replace(spec, "KEYS", test.keys, 1)))
		f.expect("new T t; T t Start; "+test.requests, test.reason)
		assertEqual(t, fmt.Sprint(test), f.formatRecords()+" "+f.formatPending(), test.want)
	}
}

func TestAsynchronousReactions(t *testing.T) {
	f := newFixture(t, compileSpecs(t, targetSpec, formatSource(shutByR+async, shutByQ+async+"drop_ok = true")))
	f.expect(setUp+`Source s Go {"r":"missing"}`, MissingTarget)
	f.expect(`Source s Go {"r":"open","q":"missing"}; Source s Go {"q":"open"}`, "")
	assertEqual(t, "before delivery", f.formatRecords()+" "+f.formatPending(), "s:B open:Open shut:Shut 1:t0 2:t0 3:t1")
	f.expect("fire 2; fire 1", StepRefused)
	assertEqual(t, "lost", fmt.Sprint(f.last.LostReactions()), "[0]")
	f.expect("fire 3", StepRefused)
	assertEqual(t, "lost with drop_ok", len(f.last.LostReactions()), 0)
	assertEqual(t, "after delivery", f.formatRecords()+" "+f.formatPending(), "s:B open:Shut shut:Shut ")

	f = newFixture(t, compileSpecs(t, formatSource(recurse+async)))
	f.run("new Source s; Source s Go")
	for number := 1; number < 12; number++ { // each delivery has a new hop count
		f.expect(fmt.Sprint("fire ", number), "")
	}
}

func TestDeferredReactionsCreateTheirTargetAndNeverAbortTheSource(t *testing.T) {
	f := newFixture(t, compileSpecs(t, targetSpec, formatSource(shutByR+rollback)).WithAsyncDelivery())
	f.expect(setUp+`Source s Go {"r":"shut"}; Source s Go {"r":"missing"}`, "")
	assertEqual(t, "before delivery", f.formatRecords(), "s:B open:Open shut:Shut")
	f.expect("fire 2; fire 1", StepRefused)
	assertEqual(t, "after delivery", f.formatRecords(), "s:B open:Open shut:Shut missing:Shut")
}
