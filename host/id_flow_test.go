package host_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/temper/temper/host"
)

var (
	longestID = strings.Repeat("x", host.MaxNameBytes)
	logSpec   = formatSpec("Log On", `action = [{ name = "Note", params = ["text"] }, { name = "Fork", params = ["child"], effect = ["spawn('Log', 'Note', last, params.child)"] }]`)
)

// formatTimerSpec returns a type whose timeout sends Fire, which has the given keys. Set stores x, and Describe stores note.
func formatTimerSpec(fireKeys, timeoutKeys string) string {
	return formatSpec("A Waiting Done", fmt.Sprintf(`
state = [{ name = "x", type = "string" }, { name = "y", type = "string" }]
action = [{ name = "Set", params = ["x"] }, { name = "Describe", params = ["note"] }, { name = "Fire", to = "Done", %s }]
state_timeout = [{ state = "Waiting", after_seconds = 1, on_timeout = "Fire", %s }]`, fireKeys, timeoutKeys))
}

func formatLogTrigger(field string) string {
	return fmt.Sprintf(`triggers = [{ name = "t", kind = "entity", target_entity = "Log", target_action = "Note",
		resolve_target = { kind = "create_if_missing", id_field = %q } }]`, field)
}

func TestValueThatMayBecomeAnIDIsValidatedOnEntry(t *testing.T) {
	for name, keys := range map[string][2]string{
		"create_if_missing": {formatLogTrigger("x")},
		"copy":              {`effect = ["y = x"], ` + formatLogTrigger("y")},
		"timeout argument":  {`params = ["child"], effect = ["spawn('Log', 'Note', y, params.child)"]`, `args = { child = "x" }`},
		"delivery argument": {`triggers = [{ name = "t", kind = "entity", target_entity = "Log", target_action = "Fork",
			resolve_target = { kind = "create" }, args = { child = "x" }, delivery = "async" }]`},
	} {
		t.Run(name, func(t *testing.T) {
			s := startService(t, formatTimerSpec(keys[0], keys[1]), logSpec)
			s.create("A/a", "")
			assertEqual(t, s.assertRefused("A/a Set", `"x": "x`+longestID+`"`, host.TooLarge).Name, "x")
			s.assertRefused("A/a Set", `"x": "\u0000"`, host.Invalid)
			s.send("A/a Describe", `"note": "\u0000`+longestID+`"`)
			must(s.Create(t.Context(), parseRequest("A/b Set", `"x": "`+longestID+`"`)))
			s.advanceClock(1)
			s.assertRecord("A/b", "Done", "")
			if name != "timeout argument" { // it was read before Set
				s.assertRecord("Log/"+longestID, "On", "")
			}
		})
	}
	s := startService(t, formatTimerSpec(formatLogTrigger("log_id"), ""), logSpec)
	assertRefusal(t, s.tryCreate("A/a", `"log_id": "x`+longestID+`"`), host.TooLarge)
	s.create("A/a", `"title": "x`+longestID+`"`)
}

func TestDerivedIDFitsTheStore(t *testing.T) {
	s := startService(t, formatTimerSpec(formatLogTrigger("x"), ""), logSpec)
	fitting := longestID[len("-derived"):]
	for _, id := range []string{fitting, fitting + "a", fitting + "b"} {
		s.create("A/"+id, "")
	}
	s.advanceClock(1)
	s.assertRecord("Log/"+fitting+"-derived", "On", "")
	observations := s.listObservations(host.TimerFired)
	assertEqual(t, len(observations), 3)
	for _, observation := range observations {
		assertNoError(t, observation.Err)
		assertEqual(t, observation.Result.Reactions[0].Created, true)
	}
}

func TestConstantThatCannotBeAnIDRefusesTheTables(t *testing.T) {
	format := func(id string) string {
		return formatTimerSpec(`effect = ["y = '`+id+`'"], `+formatLogTrigger("y"), "")
	}
	err := newService(t, host.Options{}).tryOpen(format(longestID+"x"), logSpec)
	assertErrorContains(t, err, "cannot enforce", "a constant may be used as an id")
	startService(t, format(longestID), logSpec)
}

func TestSwapRefusesAStoredValueThatCannotBeAnID(t *testing.T) {
	const spawn = `params = ["child"], effect = ["spawn('Log', 'Note', y, params.child)"]`
	for _, text := range []string{longestID, longestID + "x"} {
		s := startService(t, formatTimerSpec(`params = ["child"]`, `args = { child = "input" }`), logSpec)
		s.create("A/a", `"input": "`+text+`"`)
		_, err := s.swap(formatTimerSpec(spawn, `args = { child = "input" }`), logSpec)
		if text == longestID {
			assertNoError(t, err)
			continue
		}
		assertErrorContains(t, err, "in its pending timeout, child may be used as an id")
		s.advanceClock(1)
		_, err = s.swap(formatTimerSpec(formatLogTrigger("input"), ""), logSpec)
		assertErrorContains(t, err, "input may be used as an id")
	}
}

func TestInvalidGeneratedIDDoesNotUseUpATimer(t *testing.T) {
	s, id := newService(t, host.Options{}), longestID+"x"
	s.options.NewID = func() string { return id }
	s.open(formatTimerSpec(`effect = ["spawn('Log', 'Note')"]`, ""), logSpec).create("A/a", "")
	s.seconds.Add(1)
	assertErrorContains(t, s.RunDue(t.Context()), "Options.NewID")
	id = "valid"
	s.advanceClock(10)
	s.assertRecord("Log/valid", "On", "")
}

func TestReplyThatTheHostCannotSendFailsTheCall(t *testing.T) {
	source := formatSpec("Job New Busy Done Failed", `action = [
  { name = "Start", to = "Busy", triggers = [{ name = "c", kind = "wasm", module = "m", on_success = "Finish", on_failure = "GiveUp" }] },
  { name = "Finish", to = "Done", params = ["child", { name = "user", source = "authenticated_subject" }], effect = ["spawn('Log', 'Note', last, params.child)"] },
  { name = "GiveUp", to = "Failed", params = ["error"], effect = ["spawn('Log', 'Note', last, params.error)"] },
]`, strict)
	for _, c := range []struct {
		reply, status string
		err           error
	}{
		{`"child": "` + longestID + `"`, "Done", nil},
		{`"child": "x` + longestID + `"`, "Failed", nil},
		{`"user": "forged"`, "Failed", nil},
		{"", "Failed", errors.New("\x00" + strings.Repeat("é", host.MaxNameBytes))},
	} {
		s := newService(t, host.Options{Integrations: map[string]host.Integration{"m": func(context.Context, host.Call) (host.Reply, error) {
			return host.Reply{Params: parseValues(c.reply)}, c.err
		}}}).open(source, logSpec)
		request := parseRequest("Job/j Start", "")
		request.Caller.Subject = "ann"
		must(s.Create(t.Context(), request))
		s.advanceClock(0)
		s.assertRecord("Job/j", c.status, "")
	}
}
