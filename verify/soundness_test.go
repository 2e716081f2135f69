package verify_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify"
)

// Each behaviour is one that the Rust temper gets wrong.
func TestCasesProneToAFalsePassGetTheirVerdicts(t *testing.T) {
	t.Parallel()
	for behaviour, cases := range map[string]string{
		"a target that is not loaded is no pass":  "joint/target-not-loaded",
		"names do not change a verdict":           "joint/names-do-not-matter joint/frozen-workspace",
		"no invariant is skipped":                 "entity/ordering-broken entity/string-can-be-empty",
		"counters have no cap":                    "entity/unguarded-counter entity/high-guard-is-live",
		"parameters and trigger guards count":     "entity/parameter-breaks-it joint/trigger-guard-mends-it",
		"a variable starts at its initial value":  "entity/counter-starts-at-three",
		"blocks of one name keep their effects":   "entity/blocks-keep-their-effects",
		"a gated exit is an exit":                 "entity/gated-exit-is-an-exit",
		"one met goal hides no other":             "entity/one-goal-of-two",
		"a true invariant need not be inductive":  "entity/true-but-not-inductive entity/list-holds-a-parameter",
		"every entity and every drop is reported": "entity/each-waits-for-the-other joint/frozen-workspace",
		"a lone spec's own reaction is checked":   "joint/reaction-to-itself",
		"two guards on one reference both count":  "joint/two-guards-one-reference",
	} {
		t.Run(behaviour, func(t *testing.T) {
			for name := range strings.FieldsSeq(cases) {
				set, want := loadCase(t, name)
				want.check(t, run(t, set, verify.Options{Z3: missingZ3}))
			}
		})
	}
}

func TestAnIncompleteSearchProvesNothing(t *testing.T) {
	t.Parallel()
	set, _ := loadCase(t, "entity/true-but-not-inductive")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, limit := range map[string]struct {
		ctx     context.Context
		options verify.Options
		help    string
	}{
		"memory":    {t.Context(), verify.Options{MaxMemory: 1}, "--max-memory"},
		"time":      {t.Context(), verify.Options{Timeout: 1}, "--timeout"},
		"interrupt": {cancelled, verify.Options{}, "interrupted"},
	} {
		limit.options.Z3 = missingZ3
		report, err := verify.Run(limit.ctx, set, limit.options)
		if err != nil || report.Verdict != finding.Incomplete || !strings.Contains(report.Findings[0].Help, limit.help) {
			t.Errorf("%s: got %+v, %v", name, report, err)
			continue
		}
		if slices.ContainsFunc(report.Checks, func(c finding.Check) bool { return c.Kind == "invariant" && c.Result == finding.Proved }) {
			t.Errorf("%s: the invariant is called proved", name)
		}
	}
}

func TestEffectsInOtherSpellingsRun(t *testing.T) {
	t.Parallel()
	for _, effect := range []string{`[{ type = "increment", field = "n" }]`, `["increment n", { type = "emit", event = "E" }]`} {
		set := spectest.Of(t, expandSpec("T: A; var n counter 0; invariant Zero: n == 0")+"[[action]]\nname = \"Go\"\neffect = "+effect)
		if got := summarizeFindings(run(t, set, verify.Options{Z3: missingZ3})); got != "invariant-violated Zero 1, nonportable" && !strings.HasPrefix(got, "invariant-violated Zero 1, nonportable ") {
			t.Errorf("%s gives %s", effect, got)
		}
	}
}

func TestTwoFilesOfOneTypeAreAnError(t *testing.T) {
	t.Parallel()
	file := &fstest.MapFile{Data: []byte(expandSpec("T: A"))}
	set, err := spec.Load(spec.Dir{FS: fstest.MapFS{"a.ioa.toml": file, "b.ioa.toml": file}})
	if err != nil {
		t.Fatal(err)
	}
	if report := run(t, set, verify.Options{}); report.Verdict != finding.Fail || report.Findings[0].Rule != "duplicate-name" {
		t.Errorf("got %+v", report)
	}
}

func TestWhatAPassReliesOnIsListedAsNotChecked(t *testing.T) {
	t.Parallel()
	const target, carry = "B: S; Stay | ", "[[carry]]\nfrom = \"Old\"\nto = \"W\"\n"
	for text, expected := range map[string]string{
		`A: S W; Go(r) S>W if B[params.r].status == 'Deleted'; liveness L: can_reach = ["W"]`: "may rely on a record of B to be 'Deleted'",
		`A: S W; Go(r) S>W if B[params.r].status == 'S'; liveness L: can_reach = ["W"]`:       "",
	} {
		got := strings.Join(run(t, loadShorthand(t, target+text), verify.Options{Z3: missingZ3}).NotChecked, "\n")
		if !strings.Contains(got, expected) || expected == "" && got != "" {
			t.Errorf("%s: got %q, expected %q", text, got, expected)
		}
	}
	report := run(t, spectest.Of(t, expandSpec("A: S W; Stay S; Go W>S")+carry), verify.Options{Z3: missingZ3})
	if slices.ContainsFunc(report.Checks, func(c finding.Check) bool { return c.Name == "Go" }) || report.Verdict != finding.Pass ||
		!slices.ContainsFunc(report.NotChecked, func(line string) bool { return strings.HasPrefix(line, "whether Go of A can fire") }) {
		t.Errorf("a block that only a carried record can take gives %+v", report)
	}
}

func TestASumOfManyRelatedFieldsIsDecided(t *testing.T) {
	t.Parallel()
	target, fields := "B: S", []string{}
	for i := range 24 {
		target, fields = fmt.Sprintf("%s; var f%d counter 0", target, i), append(fields, fmt.Sprintf("B[r].f%d", i))
	}
	set := loadShorthand(t, target+"; Stay | A: S; Set(r); invariant I: !("+strings.Join(fields, " + ")+" < 0)")
	if report := run(t, set, verify.Options{Z3: missingZ3}); report.Verdict != finding.Pass {
		t.Errorf("got %s", summarizeFindings(report))
	}
}

func TestAListThatKeepsItsLengthStillClaimsItsKey(t *testing.T) {
	t.Parallel()
	text := expandSpec("A: S W D; var xs list []; Go(v) S>W do append(xs, params.v); Rotate W>D do append(xs, 'x') then remove_at(xs, 0) by timer; key K: xs")
	report := run(t, spectest.Of(t, text+"[[state_timeout]]\nstate = 'W'\nafter_seconds = 5\non_timeout = 'Rotate'"), verify.Options{Z3: missingZ3})
	if got := summarizeFindings(report); !strings.Contains(got, "dropped-timer Rotate") {
		t.Errorf("got %q, expected a dropped timer", got)
	}
}

func TestAClientTakesAGeneratedIDOnlyIfAFieldHoldsIt(t *testing.T) {
	t.Parallel()
	for source, expected := range map[string]finding.Verdict{
		"A: S D; Go S>D; send B.Init via create":                             finding.Pass,
		"A: S D; Go S>D do spawn('B', 'Init')":                               finding.Pass,
		"A: S D; var kid string ''; Go S>D do spawn('B', 'Init', kid)":       finding.Fail,
		"A: S D; Go S>D; send B.Init via create; Use(r); send B.Init via ?r": finding.Pass,
	} {
		report := run(t, loadShorthand(t, "B: S; Init by A | "+source), verify.Options{Z3: missingZ3, Delivery: finding.AsyncDelivery})
		if report.Verdict != expected {
			t.Errorf("%s: got %q, expected the verdict %s", source, summarizeFindings(report), expected)
		}
	}
}

func TestNoPathChoosesTheIDThatIsDerivedFromAGeneratedOne(t *testing.T) {
	t.Parallel()
	const hit = "(a) by A; send C.Hit via ?r with args = { a = 'a' }"
	const source = "A: S D; Go S; send B.Init via create with args = { a = 'Id' }; send B.Again via create with args = { a = 'Id' }; " +
		"Finish S>D by C; liveness L: can_reach = ['D'] | B: S; var r string ''; var a string ''; Init" + hit + "; Again" + hit +
		" | C: S; var n counter 0; var a string ''; Hit(a) do n += 1 by B; send A.Finish via a if n >= %d || a == 'root' with drop_ok = true"
	for hitCount, expected := range map[int]bool{1: true, 2: false} {
		report := run(t, loadShorthand(t, fmt.Sprintf(source, hitCount)), verify.Options{Z3: missingZ3})
		if isProved := report.Verdict == finding.Pass; isProved != expected {
			t.Errorf("with %d hits: got %q and the verdict %s", hitCount, summarizeFindings(report), report.Verdict)
		}
	}
}

func TestTheSuccessActionsOfACallShareTheKindsOfItsReply(t *testing.T) {
	t.Parallel()
	// First refuses only the reply 3, which Second passes to a field that no operator reads as a number.
	text := expandSpec("A: S W Ok Bad; var v counter 0; var w string ''; var z string ''; Go S>W; call c: Reply Fail; Fail W>Ok by integration; " +
		"First(v) W>Ok by integration; send A.Check via same_id with on_refusal = 'rollback'\nargs = { w = 'params.v' }; " +
		"Check(w) Ok by A; send A.Put via same_id if w == 3 with on_refusal = 'rollback'; " +
		"Second(v) W>Bad by integration; send A.Put via same_id with args = { z = 'params.v' }; Put(z) Bad by A; " +
		"invariant I: status == 'Bad' => empty(z)")
	text = strings.Replace(text, `"Reply"`, `["First", "Second"]`, 1)
	if got := summarizeFindings(run(t, spectest.Of(t, text), verify.Options{Z3: missingZ3})); !strings.Contains(got, "invariant-violated I") {
		t.Errorf("got %q, expected a violation of I", got)
	}
}

func TestASpawnFailsIfItsTransactionHasTakenTheGeneratedID(t *testing.T) {
	t.Parallel()
	const source = "B: S T; Init S>T | A: W D; var f string ''; var g string ''; var n counter 0; Add W do n += 1; " +
		"Go W>D do spawn('B', 'Init', f); send A.Again via same_id if n >= 500; Again do spawn('B', 'Init', %s) by A; timeout W: Go"
	for arguments, expected := range map[string]bool{"g, f": true, "g": false} {
		got := summarizeFindings(run(t, loadShorthand(t, fmt.Sprintf(source, arguments)), verify.Options{Z3: missingZ3}))
		if strings.Contains(got, "dropped-timer") != expected {
			t.Errorf("with the arguments %s: got %q", arguments, got)
		}
	}
}

func TestNoPathSendsAnIDThatItsOwnTransactionDerives(t *testing.T) {
	t.Parallel()
	const source = "A: W D; var f string ''; Go(p) W>D do spawn('B', 'Init', f); liveness L: can_reach = ['D'] | " +
		"B: S T; var r string ''; Init(p) S>T by A; send C.Hit via ?r with on_refusal = 'rollback'\nargs = { q = 'params.p' } | " +
		"C: S; Hit if params.q %s Id by B"
	for operator, expected := range map[string]bool{"!=": true, "==": false} {
		report := run(t, loadShorthand(t, fmt.Sprintf(source, operator)), verify.Options{Z3: missingZ3})
		isReported := slices.ContainsFunc(report.Findings, func(f finding.Finding) bool { return f.Name == "L" })
		if isReported == expected {
			t.Errorf("with %s: got %q", operator, summarizeFindings(report))
		}
	}
}

func TestAsynchronousTriggersOfOneNameHaveSeparateQueues(t *testing.T) {
	t.Parallel()
	const async = "delivery = 'async'\ndrop_ok = true"
	source := "A: S; var n counter 0; Add S do n += 1; send A.Noop via same_id; Noop S by A; Go S; send B.Ping via same_id with " + async +
		"; Other S; send C.Ping via same_id if n >= 50000 with args = { v = '2' }\n" + async + "; Safe S; send C.Ping via same_id with args = { v = '1' }" +
		" | B: S; Ping S if C[Id].status == 'S' by A | C: S; var m counter 0; Ping(v) S do m = params.v by A; invariant I: m <= 1"
	report := run(t, loadShorthand(t, source), verify.Options{Z3: missingZ3})
	if !slices.ContainsFunc(report.Findings, func(f finding.Finding) bool { return f.Name == "I" }) {
		t.Errorf("got %q, expected I not to be proved", summarizeFindings(report))
	}
}
