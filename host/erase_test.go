package host_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/value"
)

func (s *service) listJobs() (jobs []store.Job) {
	assertNoError(s.t, s.store.Update(s.t.Context(), func(tx store.Tx) (err error) {
		jobs, err = tx.Jobs(s.t.Context(), store.JobID{}, 1<<20)
		return err
	}))
	return jobs
}

// dumpStore returns the JSON of all records, events and jobs.
func (s *service) dumpStore() string {
	var parts [][]byte
	for event, err := range s.store.Events(s.t.Context(), store.Ref{}) {
		assertNoError(s.t, err)
		parts = append(parts, event.Detail, must(s.store.Record(s.t.Context(), event.Ref)).Fields)
	}
	for _, job := range s.listJobs() {
		parts = append(parts, job.Body)
	}
	return string(bytes.Join(parts, nil))
}

var personSpec = formatSpec("Person Active", `
state = [
  { name = "mail", type = "string", query_indexed = true }, { name = "addresses", type = "list" }, { name = "visits", type = "counter" },
]
key = [{ name = "by_mail", properties = ["mail"] }]
action = [
  { name = "Register", params = ["mail"], triggers = [{ name = "greet", kind = "wasm", module = "mailer" }] },
  { name = "Move", params = ["address"], effect = ["append(addresses, params.address)", "visits += 1"] },
]`)

var renamedPersonSpec = strings.NewReplacer(`name = "mail",`, `name = "email", renamed_from = "mail",`, `["mail"]`, `["email"]`).Replace(personSpec)

func testErase(t *testing.T, s *service) {
	var calls []host.Call
	s.options.Integrations = map[string]host.Integration{"mailer": func(_ context.Context, call host.Call) (host.Reply, error) {
		calls = append(calls, call)
		return host.Reply{}, nil
	}}
	s.open(personSpec)
	register := parseRequest("Person/ Register", `"mail": "secret@example.com"`)
	register.Key, register.Inputs = "register", parseValues(`"nickname": "secret name"`)
	must(s.Create(t.Context(), register))
	must(s.swap(renamedPersonSpec))
	move := parseRequest("Person/new1 Move", `"address": "secret street"`)
	move.Key = "move"
	must(s.Dispatch(t.Context(), move))
	s.create("Person/other", `"nickname": "kept"`)

	names := []string{"address", "addresses", "email", "nickname"}
	assertEqual(t, must(s.Erase(t.Context(), "Person", "new1", append(names, "phone")...)), names)
	stored := s.dumpStore() + s.readReceipt("Person", "", "register") + s.readReceipt("Person", "new1", "move")
	assertEqual(t, []bool{strings.Contains(stored, "kept"), strings.Contains(stored, "secret")}, []bool{true, false})
	s.assertRecord("Person/new1", "Active", `"email": "", "addresses": [], "visits": 1`)
	assertEqual(t, s.getLastEvent("Person", "new1").Erased, names)
	assertEqual(t, must(s.ShadowJournal(t.Context(), s.Tables())).Differences, 0)
	assertEqual(t, s.queryIDs(host.Query{Entity: "Person", Field: "email", Value: value.OfString("secret@example.com")}), nil)
	assertEqual(t, must(s.Dispatch(t.Context(), move)).Repeated, true)
	assertEqual(t, must(s.Create(t.Context(), register)).Record.ID, "new1")
	s.advanceClock(0)
	assertEqual(t, []string{calls[0].Record.ID, fmt.Sprint(calls[0].Params)}, []string{"new1", "map[]"})

	eventCount := len(s.listEvents())
	assertEqual(t, must(s.Erase(t.Context(), "Person", "new1", names...)), nil)
	assertEqual(t, len(s.listEvents()), eventCount)
	s.send("Person/other Register", `"email": "secret@example.com"`)
}

func TestErasedValuesLeaveTheSQLiteFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	s := newService(t, host.Options{Integrations: map[string]host.Integration{"mailer": newReplyingIntegration("")}}).useSQLite(path).open(personSpec)
	s.create("Person/p", "")
	s.send("Person/p Register", `"mail": "secret@example.com"`)
	s.advanceClock(0)
	for i := range 10 {
		s.send("Person/p Move", fmt.Sprintf(`"address": "%s"`, strings.Repeat("secret ", 300*i)))
	}
	containsSecret := func() bool {
		return bytes.Contains(append(must(os.ReadFile(path)), must(os.ReadFile(path+"-wal"))...), []byte("secret"))
	}
	assertEqual(t, containsSecret(), true)
	must(s.Erase(t.Context(), "Person", "p", "mail", "address", "addresses"))
	assertEqual(t, containsSecret(), false)
}

func TestEraseRefusesWhatAConditionCanObserve(t *testing.T) {
	const notify = `action = [{ name = "Go", triggers = [{ name = "tell", kind = "entity", target_entity = "B", target_action = "Hear",
		resolve_target = { kind = "same_id" }, args = { heard = "x" } }] }]`
	const listen = `state = [{ name = "heard", type = "string" }]` + "\n"
	for _, c := range []struct{ a, b, want string }{
		{`action = [{ name = "Go", guard = "x != 'a'" }]`, "", "a guard of A.Go"},
		{`action = [{ name = "Go", params = ["x"], guard = "params.x != 'a'" }]`, "", "a guard of A.Go"},
		{`invariant = [{ name = "I", assert = "x != 'a'" }]`, "", "an assertion of A"},
		{`field_invariant = [{ name = "I", assert = "x != 'a'" }]`, "", "an assertion of A"},
		{`action = [{ name = "Go", guard = "B[x].status == 'On'" }]`, "", "related record"},
		{`action = [{ name = "Go", effect = ["schedule_at('Go', x)"] }]`, "", "schedule_at"},
		{"", `action = [{ name = "Go", guard = "A[Id].x != 'a'" }]`, "a guard of B.Go"},
		{"", `invariant = [{ name = "I", assert = "count(a in A where a.x == 'a') == 0" }]`, "an aggregate"},
		{`action = [{ name = "Go", effect = ["y = x"] }]`, "", "copied to y; erase both"},
		{`action = [{ name = "Go", effect = ["y = x"], guard = "y != 'a'" }]`, "", "copied to A.y"},
		{notify, listen + `action = [{ name = "Hear", params = ["heard"], guard = "heard != 'a'" }]`, "copied to B.heard"},
		{notify, listen + `action = [{ name = "Hear", params = ["heard"] }]`, ""},
		{`action = [{ name = "Go", guard = "y != 'a'" }]`, "", ""},
	} {
		s := startService(t, formatSpec("A On", `state = [{ name = "x", type = "string" }, { name = "y", type = "string" }]`+"\n"+c.a), formatSpec("B On", c.b))
		s.create("A/a", "")
		_, err := s.Erase(t.Context(), "A", "a", "x")
		if c.want == "" {
			assertNoError(t, err)
			continue
		}
		assertErrorContains(t, new(assertRefusal(t, err, host.NotErasable)), c.want)
	}
	s := startService(t, scanSpec)
	_, err := s.Erase(t.Context(), "Scan", "s", "x")
	assertRefusal(t, err, host.NotFound)
	s.create("Scan/s", "")
	_, err = s.Erase(t.Context(), "Scan", "s", "status")
	assertRefusal(t, err, host.NotErasable)
}

func TestEraseClaimsNoKey(t *testing.T) {
	s := startService(t, formatSpec("A On", `
state = [{ name = "x", type = "string", initial = "u" }, { name = "y", type = "string" }]
key = [{ name = "pair", properties = ["x", "y"] }]`))
	s.create("A/a", `"x": "", "y": "v"`)
	_, err := s.Erase(t.Context(), "A", "a", "x")
	assertErrorContains(t, new(assertRefusal(t, err, host.NotErasable)), "the key pair")
	s.create("A/b", `"y": "v"`)
	assertEqual(t, must(s.Erase(t.Context(), "A", "b", "y")), []string{"y"})
	s.create("A/c", `"y": "v"`)
}

func TestEraseReachesTheTextsOfDroppedCallbacks(t *testing.T) {
	const count = "[[action]]\nname = \"Count\"\nparams = [{ name = \"url\", type = \"int\" }]"
	for name, integration := range map[string]host.Integration{
		"error": newFailingIntegration(errors.New("secret")),
		"url": func(context.Context, host.Call) (host.Reply, error) {
			return host.Reply{Params: parseValues(`"url": "secret"`)}, nil
		},
	} {
		s := startJobService(t, integration, formatJobSpec(`on_success = "Count"`, count))
		s.advanceClock(0)
		assertEqual(t, strings.Contains(s.dumpStore(), "secret"), true)
		assertEqual(t, must(s.Erase(t.Context(), "Job", "j", name)), []string{name})
		assertEqual(t, strings.Contains(s.dumpStore(), "secret"), false)
	}
}
