package report

import (
	"context"
	"encoding/json/v2"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/spec"
)

const transferSpec = `[automaton]
name = "Transfer"
states = ["New", "Sent"]
initial = "New"

[[action]]
name = "Send"
from = ["New"]
to = "Sent"
triggers = [
  { name = "debit", kind = "entity", target_entity = "Account", target_action = "Touch", resolve_target.kind = "same_id" },
  { name = "credit", kind = "entity", target_entity = "Account", target_action = "Credit", resolve_target.kind = "same_id" },
  { name = "tip", kind = "entity", target_entity = "Account", target_action = "Credit", resolve_target.kind = "same_id", drop_ok = true },
]

[[action]]
name = "Undo"
guard = "false"
triggers = [{ name = "refund", kind = "entity", target_entity = "Account", target_action = "Credit", resolve_target.kind = "same_id" }]
`

// accountSpec has two blocks of Freeze that admit the status Open.
const accountSpec = `action = [
  { name = "Touch" },
  { name = "Credit", from = ["Open"] },
  { name = "Freeze", from = ["Open"], to = "Frozen", says = "the bank freezes it" },
  { name = "Freeze", to = "ClosedForAnUnusuallyLongReason" },
  { name = "Thaw", from = ["Frozen"], to = "Open", says = "the owner proves who they are to the bank" },
]
[automaton]
name = "Account"
states = ["Open", "Frozen", "ClosedForAnUnusuallyLongReason"]
initial = "Open"
`

// newBankReport returns a lost reaction whose trace has two accounts, a loop of 5,000 iterations, more steps than fit
// on a phone, and a later refusal under drop_ok.
func newBankReport(t *testing.T) (*finding.Report, Options) {
	t.Helper()
	set := spectest.Of(t, transferSpec, accountSpec, "[automaton]\nname = 'Unlinked'\nstates = ['S']\ninitial = 'S'")
	transfer := set.Entities[slices.IndexFunc(set.Entities, func(e *spec.Entity) bool { return e.Name.Text == "Transfer" })]
	freeze := finding.Request{Entity: "Account", ID: "account2", Action: "Freeze", From: "Open", To: "Frozen"}
	thaw := finding.Request{Entity: "Account", ID: "account2", Action: "Thaw", From: "Frozen", To: "Open"}
	trace := slices.Repeat([]finding.Request{freeze, thaw}, 5000)
	for i := range 20 {
		trace = append(trace, finding.Request{Entity: "Account", ID: "account1", Action: "Touch", Repeat: int64(i + 1), From: "Open", To: "Open"})
	}
	refused := finding.Reaction{Depth: 1, Trigger: "credit", Entity: "Account", ID: "account2", Action: "Credit", Outcome: finding.Refused, From: "Frozen", Reason: "frozen"}
	skipped := refused
	skipped.Trigger, skipped.DropOK = "tip", true
	trace = append(trace, freeze, finding.Request{Entity: "Transfer", ID: "transfer1", Action: "Send", From: "New", To: "Sent", Reactions: []finding.Reaction{
		{Depth: 1, Trigger: "debit", Entity: "Account", ID: "account1", Action: "Touch", Outcome: finding.Accepted, From: "Open", To: "Open"}, refused, skipped,
	}})
	r := &finding.Report{
		Findings: []finding.Finding{{
			Rule: "dropped-reaction", Severity: finding.Error, Entity: "Transfer", Name: "credit", Status: "Frozen",
			Position: transfer.Action("Send").Triggers[1].At, Trace: trace,
			Setup: []finding.Record{
				{Entity: "Account", ID: "account1", Status: "Open"}, {Entity: "Account", ID: "account2", Status: "Open"},
				{Entity: "Transfer", ID: "transfer1", Status: "New", Before: len(trace) - 1},
			},
		}, {Rule: "dead-transition", Severity: finding.Error, Entity: "Transfer", Name: "Undo", Position: transfer.Action("Undo").Blocks[0].At}},
		Checks: []finding.Check{{Entity: "Account", Result: finding.Proved}, {Entity: "Transfer", Result: finding.Violated}},
	}
	r.Finalize()
	return r, Options{Specs: set, Sources: set.Sources}
}

// runProbe opens testdata/probe.html in Chromium beside pages, and returns its results.
func runProbe(t *testing.T, pages map[string]string) map[string]string {
	t.Helper()
	if _, err := exec.LookPath("chromium"); err != nil {
		t.Skip("chromium is not installed")
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	for name, text := range pages {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	args := strings.Fields(`--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom`)
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	args = append(args, "--user-data-dir="+filepath.Join(dir, "profile"), filepath.Join(dir, "probe.html"))
	dom, err := exec.CommandContext(ctx, "chromium", args...).Output()
	output := regexp.MustCompile("<output>(.*)</output>").FindSubmatch(dom)
	if err != nil || output == nil {
		t.Fatalf("chromium: %v\n%s", err, dom)
	}
	var results map[string]string
	if err := json.Unmarshal([]byte(html.UnescapeString(string(output[1]))), &results); err != nil {
		t.Fatal(err)
	}
	return results
}

func TestHTMLInABrowserAtDesktopAndPhoneWidth(t *testing.T) {
	markupReport, markupOptions := newMarkupReport()
	bankReport, bankOptions := newBankReport(t)
	got := runProbe(t, map[string]string{
		"markup.html": render(t, HTML, markupReport, markupOptions), "bank.html": render(t, HTML, bankReport, bankOptions),
	})
	want := map[string]string{
		"markup highlights": "4", // the edge, its label and both states
		"markup stays text": "true",

		"opens on":           "credit -> Account[account2].Credit refused: frozen",
		"statuses":           "account1: Open; account2: Frozen; transfer1: Sent",
		"refusal highlights": "↻ Credit; Frozen",
		"lanes":              "account1; account2; transfer1",
		"lane offsets":       "3",
		"step count":         "32", // with the loop folded
		"taken arrows":       "Open the bank freezes itFreeze: the bank freezes it",
		"after arrow down":   "2. Account[account2].Thaw Frozen -> Open",
		"red links":          "Send → Credit",
		"struck out links":   "Undo → Credit",
		"linked entities":    "Account; Transfer",
		"entity verdicts":    "Account pass 1 of 1 check proved; Transfer fail 2 errors; 0 of 1 check proved; Unlinked pass ",
		"broken anchors":     "0",

		"phone shows the state above the step": "true",
		"phone page overflows":                 "false",
		"phone font size":                      "10",
		"zoom in enlarges":                     "true",
		"zoom fit shows all":                   "true",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
