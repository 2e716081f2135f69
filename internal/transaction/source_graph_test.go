package transaction

import (
	"fmt"
	"testing"
)

// In callerSpec, Start and Next take extra keys. Sign needs the subject, and is the timeout of C.
const callerSpec = `automaton = {name = "Doc", states = ["A", "B", "C", "D"], initial = "A", strict_action_params = true}
state = [{name = "user", type = "string"}]
[[action]]
name = "Sign"
from = ["C"]
params = [{name = "user", source = "authenticated_subject"}]
[[state_timeout]]
state = "C"
after_seconds = 1
on_timeout = "Sign"
reset_on = ["Touch"]
[[action]]
name = "Touch"
from = ["C"]
[[action]]
name = "Start"
from = ["A"]
to = "B"
%s
[[action]]
name = "Next"
from = ["B"]
%s`

const childSpec = `automaton = {name = "Child", states = ["A"], initial = "A", strict_action_params = true}
action = [{name = "Ping"}, {name = "Sign", params = [{name = "user", source = "authenticated_subject"}]}]
state_timeout = [{state = "A", after_seconds = 1, on_timeout = "Sign"}]`

func TestPendingWorkNeedsTheSourcesOfAllThatItMayStart(t *testing.T) {
	const (
		scheduleNext = `effect = ["schedule('Next', 1)"]`
		timeoutNext  = "[[state_timeout]]\nstate = \"B\"\nafter_seconds = 1\non_timeout = \"Next\""
		call         = `triggers = [{name = "c", kind = "wasm", module = "m", %s}]`
		react        = `triggers = [{name = "t", kind = "entity", target_entity = %q, target_action = %q, resolve_target = {kind = %q}, %s}]`
		signs        = `params = [{name = "user", source = "authenticated_subject"}]`
		toC          = `to = "C"`
	)
	for name, test := range map[string]struct {
		start, next string
		want        Reason
	}{
		"timeout":               {timeoutNext, toC, BadCaller},
		"timeout to no source":  {timeoutNext, `to = "D"`, ""},
		"timeout's other block": {timeoutNext, "[[action]]\nname = \"Next\"\nfrom = [\"D\"]\n" + toC, ""},
		"schedule":              {scheduleNext, toC, BadCaller},
		"schedule cycle":        {scheduleNext, scheduleNext, ""},
		"reset":                 {`effect = ["schedule('Touch', 1)"]`, "", BadCaller},
		"on_success":            {fmt.Sprintf(call, `on_success = "Next"`), toC, BadCaller},
		"on_failure":            {fmt.Sprintf(call, `on_failure = "Next"`), toC, BadCaller},
		"compensation":          {fmt.Sprintf(call, `on_success = "Next"`), "[[action]]\nname = \"Fail\"\n" + signs, BadCaller},
		"no compensation":       {fmt.Sprintf(call, `on_success = "Next", on_failure = "Next"`), "[[action]]\nname = \"Fail\"\n" + signs, ""},
		"open, clients too":     {fmt.Sprintf(call, `drop_ok = false`), signs, ""},
		"open, no client":       {fmt.Sprintf(call, `drop_ok = false`), signs + "\nsenders = [\"integration\"]", BadCaller},
		"open, eventually":      {fmt.Sprintf(call, `drop_ok = false`), "[[liveness]]\nname = \"L\"\neventually = \"status == 'D'\"", BadCaller},
		"delivery":              {fmt.Sprintf(react, "Doc", "Next", "same_id", `delivery = "async"`), toC, BadCaller},
		"delivery to no source": {fmt.Sprintf(react, "Doc", "Next", "same_id", `delivery = "async"`), "", ""},
		"creation in a cascade": {scheduleNext, fmt.Sprintf(react, "Child", "Ping", "create", `drop_ok = false`), BadCaller},
		"as gives the subject":  {scheduleNext, fmt.Sprintf(react, "Child", "Ping", "create", `as = "user"`), ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, compileSpecs(t, fmt.Sprintf(callerSpec, test.start, test.next), childSpec))
			f.Options.TrustSourceParams = false
			f.expect("new Doc d; Doc d Start", test.want)
			f.run("new Doc e")
			request := f.parseRequest("Doc e Start")
			request.Caller.Subject = "ada"
			if result, err := f.Run(request); err != nil || !result.Committed() {
				t.Errorf("with a caller: got %+v, %v", result.Refusal, err)
			}
		})
	}
}

func TestWorkStoredWithoutACallerRunsUntilItNeedsOne(t *testing.T) {
	f := newFixture(t, compileSpecs(t, fmt.Sprintf(callerSpec, `effect = ["schedule('Next', 1)"]`, `to = "C"`)))
	f.run("new Doc d; Doc d Start")
	f.Options.TrustSourceParams = false
	f.expect("fire 1", "")
	f.expect("fire 2", BadCaller)
}

func TestUnmodelledRefusalEndsTheCallbackAttempts(t *testing.T) {
	const source = `automaton = {name = "Job", states = ["A", "B", "First", "Second"], initial = "A", strict_action_params = true}
state = [{name = "n", type = "counter", initial = 1}]
action = [
  {name = "Start", to = "B", triggers = [{name = "c", kind = "wasm", module = "m", on_success = ["One", "Two"]}]},
  {name = "One", to = "First", %s},
  {name = "Two", to = "Second"},
]`
	const signs = `params = [{name = "user", source = "authenticated_subject"}]`
	for keys, want := range map[string]Reason{
		`effect = ["n += 9223372036854775807"]`: Overflow,
		`guard = "n > 1"`:                       "",
		signs:                                   BadCaller,
		signs + `, from = ["A"]`:                "",
	} {
		f := newFixture(t, compileSpecs(t, fmt.Sprintf(source, keys)))
		f.run("new Job j; Job j Start")
		f.Options.TrustSourceParams = false
		f.expect("succeed 1", want)
		assertEqual(t, keys, f.formatRecords() == "j:Second", want == "")
	}
}
