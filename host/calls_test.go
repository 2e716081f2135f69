package host_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/temper/temper/host"
)

func formatJobSpec(triggerKeys string, more ...string) string {
	body := `
[[action]]
name = "Start"
from = ["New"]
to = "Busy"
params = ["input"]
[[action.triggers]]
name = "render"
kind = "wasm"
module = "renderer"
config = { size = "large" }
` + triggerKeys + `
[[action]]
name = "Never"
from = ["New"]
[[action]]
name = "Finish"
from = ["Busy"]
to = "Done"
params = ["url"]
[[action]]
name = "GiveUp"
from = ["Busy"]
to = "Failed"
params = ["error", "integration"]
`
	for _, text := range more {
		body += text + "\n"
	}
	return formatSpec("Job New Busy Done Failed", body)
}

func startJobService(t *testing.T, run host.Integration, specs ...string) *service {
	s := newService(t, host.Options{Integrations: map[string]host.Integration{"renderer": run}, MaxAttempts: 3}).open(specs...)
	s.create("Job/j", "")
	s.send("Job/j Start", `"input": "x"`)
	return s
}

func newFailingIntegration(err error) host.Integration {
	return func(context.Context, host.Call) (host.Reply, error) { return host.Reply{}, err }
}

func newReplyingIntegration(action string) host.Integration {
	return func(context.Context, host.Call) (host.Reply, error) {
		return host.Reply{Action: action, Params: parseValues(`"url": "u"`)}, nil
	}
}

func TestIntegrationRunsAfterTheCommit(t *testing.T) {
	var calls []host.Call
	s := startJobService(t, func(ctx context.Context, call host.Call) (host.Reply, error) {
		calls = append(calls, call)
		return newReplyingIntegration("")(ctx, call)
	}, formatJobSpec(`on_success = ["Never", "Finish"]`))
	s.assertRefused("Job/j Start", "", host.StepRefused)
	s.create("Job/checked", "")
	must(s.Check(t.Context(), parseRequest("Job/checked Start", "")))
	assertEqual(t, len(calls), 0)
	s.advanceClock(0)
	s.advanceClock(1e6)
	assertEqual(t, calls, []host.Call{{
		ID: calls[0].ID, Attempt: 1, Name: "render", Action: "Start", Params: parseValues(`"input": "x"`), Config: parseValues(`"size": "large"`),
		Record: host.Record{Entity: "Job", ID: "j", Version: 2, Status: "Busy", Fields: parseValues(`"input": "x"`)},
	}})
	s.assertRecord("Job/j", "Done", `"url": "u"`)
}

func TestIntegrationEndings(t *testing.T) {
	const abort = "[[action]]\nname = \"Abort\"\nto = \"Failed\"\nparams = [\"error_message\", \"trigger_action\"]"
	boom := newFailingIntegration(errors.New("boom"))
	for name, c := range map[string]struct {
		run            host.Integration
		spec           string
		status, fields string
		dropped        string
	}{
		"no callback":        {newReplyingIntegration(""), formatJobSpec(""), "Busy", "", ""},
		"names its action":   {newReplyingIntegration("Finish"), formatJobSpec(""), "Done", "", ""},
		"on_success wins":    {newReplyingIntegration("GiveUp"), formatJobSpec(`on_success = "Finish"`), "Done", "", ""},
		"answer refused":     {newReplyingIntegration(""), formatJobSpec(`on_success = "Never"`), "Busy", "", "answer was refused"},
		"on_failure":         {boom, formatJobSpec(`on_failure = "GiveUp"`, abort), "Failed", `"error": "boom", "integration": "render"`, ""},
		"strict on_failure":  {boom, formatJobSpec(`on_failure = "GiveUp"`) + strict, "Failed", `"error": "boom"`, ""},
		"on_failure refused": {boom, formatJobSpec(`on_failure = "Never"`, abort), "Busy", "", "Never"},
		"compensation": {
			boom, formatJobSpec("", abort, "[[action]]\nname = \"Fail\"\nfrom = [\"New\"]"), "Failed", `"error_message": "boom", "trigger_action": "Start"`, "",
		},
		"compensation refused": {boom, formatJobSpec("", abort, "[[action]]\nname = \"fail\"\nguard = \"status == 'New'\""), "Busy", "", "'fail'"},
		"nothing takes it":     {boom, formatJobSpec(""), "Busy", "", "no on_failure"},
		"panic": {
			func(context.Context, host.Call) (host.Reply, error) { panic("oops") }, formatJobSpec(`on_failure = "GiveUp"`), "Failed", `"error": "panic: oops"`, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := startJobService(t, c.run, c.spec)
			s.advanceClock(0)
			s.advanceClock(1e6)
			s.assertRecord("Job/j", c.status, c.fields)
			assertEqual(t, len(s.listObservations(host.Called)), 1)
			events, dropped := must(s.Events(t.Context(), "Job", "j")), s.listObservations(host.CallDropped)
			assertEqual(t, events[len(events)-1].Kind == host.FailureDropped, c.dropped != "")
			assertEqual(t, len(dropped) == 1, c.dropped != "")
			if c.dropped != "" {
				assertErrorContains(t, dropped[0].Err, c.dropped)
			}
		})
	}
}

func TestOnlyTheKindOfAnErrorDecidesARetry(t *testing.T) {
	for err, want := range map[error]int{
		errors.New("storage timeout"): 1, host.Transient(errors.New("no")): 3, context.DeadlineExceeded: 3,
	} {
		s := startJobService(t, newFailingIntegration(err), formatJobSpec(`on_failure = "GiveUp"`))
		for range 5 {
			s.advanceClock(2)
		}
		assertEqual(t, len(s.listObservations(host.Called)), want)
		s.assertRecord("Job/j", "Failed", "")
	}
}

func TestCallbackRunsItsTimersAndSpawns(t *testing.T) {
	s := startJobService(t, newReplyingIntegration(""), scanSpec, formatJobSpec(`on_success = "Deliver"`,
		"[[action]]\nname = \"Deliver\"\nto = \"Done\"\neffect = [\"spawn('Scan', 'Begin')\"]",
		"[[state_timeout]]\nstate = \"Done\"\nafter_seconds = 5\non_timeout = \"GiveUp\""))
	s.advanceClock(0)
	s.assertRecord("Scan/new1", "Running", "")
	s.advanceClock(5)
	s.assertRecord("Job/j", "Failed", "")
}

func TestLostAnswerIsCalledAgainAfterTheLease(t *testing.T) {
	var ids []string
	var db *hookedStore
	s := startJobService(t, func(_ context.Context, call host.Call) (host.Reply, error) {
		if ids = append(ids, call.ID); call.Attempt == 1 {
			db.beforeUpdate = func() error { return errors.New("power cut") }
		}
		return host.Reply{}, nil
	}, formatJobSpec(`on_success = "Finish"`))
	db = &hookedStore{Store: s.store}
	s.Host = must(host.Open(t.Context(), db, s.Tables(), s.options))
	assertErrorContains(t, s.RunDue(t.Context()), "power cut")
	s.advanceClock(60)
	assertEqual(t, len(ids), 1)
	s.advanceClock(10)
	assertEqual(t, ids, []string{ids[0], ids[0]})
	s.assertRecord("Job/j", "Done", "")
}

func TestShutdownIsNotAFailure(t *testing.T) {
	ctx, shutDown := context.WithCancel(t.Context())
	s := startJobService(t, func(ctx context.Context, call host.Call) (host.Reply, error) {
		if call.Attempt == 1 {
			shutDown()
			<-ctx.Done()
		}
		return host.Reply{}, ctx.Err()
	}, formatJobSpec("on_success = \"Finish\"\non_failure = \"GiveUp\""))
	assertNoError(t, s.Run(ctx))
	s.assertRecord("Job/j", "Busy", "")
	s.advanceClock(0)
	s.assertRecord("Job/j", "Done", "")
}

func TestIntegrationTable(t *testing.T) {
	called := make(chan string, 3)
	note := func(_ context.Context, call host.Call) (host.Reply, error) {
		called <- call.Name
		return host.Reply{}, nil
	}
	s := newService(t, host.Options{Workers: 1, Integrations: map[string]host.Integration{"mailer": note, "ping": note, "Audit": note}})
	s.open(formatSpec("Order New Sent", `
action = [{ name = "Send", to = "Sent", effect = [{ type = "trigger", name = "mail" }, { type = "trigger", name = "Audit" }] }]
integration = [
  { name = "confirm", trigger = "mail", type = "wasm", module = "mailer" },
  { name = "ping", trigger = "Send", type = "webhook" },
]`))
	s.create("Order/o Send", "")
	s.advanceClock(0)
	assertEqual(t, slices.Sorted(slices.Values([]string{<-called, <-called, <-called})), []string{"Audit", "confirm", "ping"})
}
