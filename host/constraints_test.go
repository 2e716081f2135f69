package host_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/host"
	"github.com/temper/temper/host/memory"
	"github.com/temper/temper/jit"
)

func TestUniqueKey(t *testing.T) {
	s := startService(t, formatSpec("Seat Free", `
key = [{ name = "place", properties = ["hall", "number"] }]
action = [{ name = "Move", params = ["number"] }]`))
	for _, id := range []string{"a", "b"} {
		s.create("Seat/"+id, `"hall": "east"`) // with no number they hold no key
	}
	s.create("Seat/c", `"hall": "west"`)
	s.send("Seat/a Move", `"number": 1.5`)
	s.send("Seat/a Move", `"number": 1.5`)
	s.send("Seat/c Move", `"number": 1.5`)
	assertEqual(t, s.assertRefused("Seat/b Move", `"number": 1.50`, host.DuplicateKey).Name, "place")
	s.send("Seat/a Move", `"number": 2`)
	s.send("Seat/b Move", `"number": 1.5`)
	s.send("Seat/b Move", `"number": "2"`)
}

func TestRefRules(t *testing.T) {
	s := startService(t, formatSpec("User On", ""), formatSpec("Doc On", `
state = [
  { name = "owner", type = "ref", entity_type = "User" },
  { name = "author", type = "ref", entity_type = "User" },
]
action = [
  { name = "Own", params = [{ name = "owner", type = "ref", entity_type = "User" }] },
  { name = "Show", params = [{ name = "reader", type = "ref", entity_type = "User" }] },
]`))
	s.create("User/ann", "")
	s.create("User/bob", "")
	assertRefusal(t, s.tryCreate("Doc/d", `"author": "nobody"`), host.BadReference)
	s.create("Doc/d", `"author": "ann"`)
	for _, params := range []string{`"reader": "nobody"`, `"reader": ""`, ""} {
		_, err := s.Dispatch(t.Context(), parseRequest("Doc/d Show", params))
		assertErrorContains(t, err, "reader")
	}
	s.send("Doc/d Show", `"reader": "bob"`)
	s.assertRefused("Doc/d Own", `"owner": "nobody"`, host.BadReference)
	s.send("Doc/d Own", `"owner": "ann"`)
	s.send("Doc/d Own", `"owner": "ann"`)
	assertErrorContains(t, new(s.assertRefused("Doc/d Own", `"owner": "bob"`, host.BadReference)), "owner", "unchanged")
}

func TestFieldInvariant(t *testing.T) {
	s := startService(t, formatSpec("Post Draft Live", `
field_invariant = [
  { name = "Titled", assert = "status == 'Live' => !empty(title)", message = "a live post needs a title" },
  { name = "Known", assert = "lang != 'xx'" },
]
action = [{ name = "Publish", to = "Live", params = ["title"] }]`), formatSpec("Blog On", `
[[action]]
name = "Write"
params = ["title"]
effect = ["spawn('Post', 'Publish', post_id)"]`))
	assertEqual(t, assertRefusal(t, s.tryCreate("Post/p", `"lang": "xx"`), host.FieldInvariant).Name, "Known")
	s.create("Post/p", `"lang": "en"`)
	assertErrorContains(t, new(s.assertRefused("Post/p Publish", "", host.FieldInvariant)), "a live post needs a title")
	s.send("Post/p Publish", `"title": "Hello"`)
	s.create("Blog/b", "")
	assertEqual(t, s.assertRefused("Blog/b Write", "", host.FieldInvariant).Record.Entity, "Post")
	s.send("Blog/b Write", `"title": "Hello"`)
}

const crossInvariant = `
[[invariant]]
name = "FolderIsActive"
on = "Note.Edit"
assert = 'related(Folder, folder_id).status in ["Active"]'
`

var note = formatSpec("Note On", `action = [{ name = "Edit" }, { name = "Read" }]`)

func TestCrossInvariant(t *testing.T) {
	s := startService(t, folderSpec, note, crossInvariant)
	s.create("Folder/d", "")
	s.create("Note/n", `"folder_id": "d"`)
	s.send("Note/n Edit", "")
	s.send("Folder/d Freeze", "")
	assertEqual(t, s.assertRefused("Note/n Edit", "", host.CrossInvariant).Name, "FolderIsActive")
	s.send("Note/n Read", "")
}

const strict = "strict_action_params = true"

var approvalSpec = formatSpec("Approval Open Signed", `
state = [{ name = "signer", type = "string", initial = "" }]
[[action]]
name = "Sign"
to = "Signed"
params = [{ name = "signer", type = "string", source = "authenticated_subject" }]`, strict)

func TestParameterFromTheCaller(t *testing.T) {
	s := startService(t, approvalSpec)
	s.create("Approval/a", "")
	s.assertRefused("Approval/a Sign", "", host.BadCaller)
	forged := parseRequest("Approval/a Sign", `"signer": "the boss"`)
	forged.Caller.Subject = "ann"
	_, err := s.Dispatch(t.Context(), forged)
	assertRefusal(t, err, host.BadCaller)
	forged.Params = nil
	must(s.Dispatch(t.Context(), forged))
	s.assertRecord("Approval/a", "Signed", `"signer": "ann"`)
	assertEqual(t, must(s.ShadowJournal(t.Context(), s.Tables())).Matches, 1)
}

func TestSourceParameterBelongsToItsBlock(t *testing.T) {
	const signer = `params = [{ name = "signer", source = "authenticated_subject" }]`
	format := func(otherKeys string) string {
		return formatSpec("Doc New Signed Sent Done", `action = [
  { name = "Go", from = ["Signed", "Sent"], to = "Done", `+otherKeys+` },
  { name = "Go", from = ["New"], to = "Signed", `+signer+` }, { name = "Send", to = "Sent" },
]
state_timeout = [{ state = "Sent", after_seconds = 1, on_timeout = "Go" }]`, strict)
	}
	s := startService(t, format(""))
	s.create("Doc/a", "")
	s.assertRefused("Doc/a Go", "", host.BadCaller)
	request := parseRequest("Doc/a Go", "")
	request.Caller.Subject = "ann"
	must(s.Dispatch(t.Context(), request))
	must(s.Dispatch(t.Context(), request))
	s.assertRecord("Doc/a", "Done", `"signer": "ann"`)
	s.create("Doc/anonymous Send", "")
	s.advanceClock(1)
	s.assertRecord("Doc/anonymous", "Done", "")

	startService(t, format(signer))
	for _, keys := range []string{`params = ["signer"]`, strings.Replace(signer, "subject", "agent_label", 1)} {
		assertErrorContains(t, newService(t, host.Options{}).tryOpen(format(keys)), "cannot enforce", "the parameter signer of Go")
	}
}

func TestWhatCannotBeEnforcedIsNamed(t *testing.T) {
	field := `state = [{ name = "v", type = "string", initial = "" }]` + "\n"
	for _, c := range []struct {
		key       string
		specs     []string
		canHandle bool
	}{
		{"webhook", []string{formatSpec("A On", `action = [{ name = "Go" }]
			webhook = [{ name = "w", path = "w", action = "Go", hmac_secret = "s", hmac_header = "h" }]`)}, true},
		{"cedar_gate", []string{formatSpec("A On", `action = [{ name = "Go", kind = "composite", cedar_gate = { principal = "p", resource = "r", action = "a" } }]`)}, true},
		{"admission", []string{formatSpec("A On", "[admission]\nmax_concurrent_creates = 1")}, true},
		{"vector", []string{formatSpec("A On", field+`vector = [{ name = "x", property = "v", model_property = "v", dims = 2, metric = "dot" }]`)}, true},
		{"entity_id", []string{formatSpec("A On", `state = [{ name = "r", type = "ref", entity_type = "A" }]
			key = [{ name = "k", properties = ["r"], entity_id = true }]`)}, true},
		{"window_ms", []string{folderSpec, note, crossInvariant + "kind = \"eventual\"\nwindow_ms = 5"}, true},
		{"Options.Outside", []string{formatSpec("A On", `action = [{ name = "Go", guard = "Bank[bank_id].status == 'Open'" }]`)}, false},
		{"Options.Outside", []string{formatSpec("A On", `state = [{ name = "r", type = "ref", entity_type = "Bank" }]`)}, false},
		{"Options.Outside", []string{note, crossInvariant}, false},
		{"target_entity", []string{formatFileSpec("drop_ok = true"), scanSpec}, false},
		{"spawn", []string{formatFileSpec(""), folderSpec}, false},
		{"Options.Integrations", []string{formatJobSpec("")}, false},
		{"source", []string{approvalSpec, formatSpec("A On", `action = [{ name = "Go", effect = ["spawn('Approval', 'Sign')"] }]`)}, false},
	} {
		t.Run(c.key, func(t *testing.T) {
			assertErrorContains(t, newService(t, host.Options{}).tryOpen(c.specs...), c.key)
			err := newService(t, host.Options{Handled: []string{c.key}}).tryOpen(c.specs...)
			assertEqual(t, err == nil, c.canHandle)
		})
	}
}

func TestOutsideType(t *testing.T) {
	down := errors.New("the bank is down")
	s := newService(t, host.Options{Outside: map[string]func(context.Context, string) (string, error){
		"Bank": func(_ context.Context, id string) (string, error) {
			if id == "down" {
				return "", down
			}
			return id, nil
		},
	}}).open(formatSpec("Loan On", `action = [{ name = "Draw", guard = "Bank[bank_id].status == 'Open'" }]`))
	for _, id := range []string{"Open", "Shut", "down"} {
		s.create("Loan/"+id, `"bank_id": "`+id+`"`)
	}
	s.send("Loan/Open Draw", "")
	s.assertRefused("Loan/Shut Draw", "", host.StepRefused)
	_, err := s.Dispatch(t.Context(), parseRequest("Loan/down Draw", ""))
	assertErrorContains(t, err, down.Error())
	assertEqual(t, errors.As(err, new(*host.Refusal)), false)
}

func TestProof(t *testing.T) {
	tables := compileSpecs(t, folderSpec)
	newPassingReport := func() *finding.Report {
		return must(host.ReadProof([]byte(`{"verdict": "pass", "model": 2, "digest": "` + tables.Digest() + `"}`)))
	}
	for want, invalidate := range map[string]func(*finding.Report){
		"digest":                func(r *finding.Report) { r.Digest = compileSpecs(t, scanSpec).Digest() },
		"`temper verify` again": func(r *finding.Report) { r.Model = 0 },
		"--delivery async":      func(r *finding.Report) { r.Delivery = "async" },
		"incomplete":            func(r *finding.Report) { r.Verdict = finding.Incomplete },
		"1 errors":              func(r *finding.Report) { r.Findings = []finding.Finding{{Severity: finding.Error}} },
		"EntityOnly":            func(r *finding.Report) { r.EntityOnly = true },
		"baseline":              func(r *finding.Report) { r.Accepted = []finding.Finding{{Severity: finding.Error}} },
	} {
		report := newPassingReport()
		invalidate(report)
		_, err := host.Open(t.Context(), memory.New(), tables, host.Options{Proof: report, Unproved: true})
		assertErrorContains(t, err, want)
	}
	_, err := host.Open(t.Context(), memory.New(), tables, host.Options{})
	assertEqual(t, errors.Is(err, host.ErrNotProved), true)

	warned := newPassingReport()
	warned.Findings = []finding.Finding{{Severity: finding.Warning}}
	h := must(host.Open(t.Context(), memory.New(), tables, host.Options{Proof: warned}))
	_, err = h.Swap(t.Context(), compileSpecs(t, folderSpec, scanSpec), nil)
	assertEqual(t, errors.Is(err, host.ErrNotProved), true)
}

func TestReactionActsForTheUserInItsAsField(t *testing.T) {
	s := startService(t, formatSpec("Log On", `action = [{ name = "Note" }]`), strings.Replace(approvalSpec, "[automaton]", `[[action]]
name = "Remind"
[[action.triggers]]
name = "note"
kind = "entity"
as = "signer"
target_entity = "Log"
target_action = "Note"
resolve_target = { kind = "create_if_missing", id_field = "log_id" }
[automaton]`, 1))
	s.create("Approval/a", "")
	assertEqual(t, s.send("Approval/a Remind", "").Reactions[0].Outcome, jit.NotSent)
	must(s.Dispatch(t.Context(), host.Request{Entity: "Approval", ID: "a", Action: "Sign", Caller: host.Caller{Subject: "ann"}}))
	for _, created := range []bool{true, false} {
		assertEqual(t, s.send("Approval/a Remind", "").Reactions[0].Created, created)
	}
	s.assertRecord("Log/a-derived", "On", "")
	assertEqual(t, must(s.Events(t.Context(), "Log", "a-derived"))[2].Caller.Subject, "ann")
}
