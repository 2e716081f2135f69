package host_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/host"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

func (s *service) swapWith(options host.SwapOptions, specs ...string) error {
	_, err := s.SwapWith(s.t.Context(), compileSpecs(s.t, specs...), nil, options)
	return err
}

func assertMisfit(t *testing.T, err error, parts ...string) {
	t.Helper()
	if _, ok := errors.AsType[*host.MisfitError](err); !ok {
		t.Fatalf("got %v, want a MisfitError", err)
	}
	assertErrorContains(t, err, parts...)
}

func formatEventSpec(counter, keys string) string {
	return formatSpec("Event Open", fmt.Sprintf(`
state = [{ name = %[1]q, type = "counter"%[2]s }]
action = [{ name = "Sell", guard = "%[1]s < 2", effect = ["%[1]s += 1"] }]`, counter, keys))
}

func testRename(t *testing.T, s *service) {
	s.open(formatEventSpec("sold", "")).create("Event/e Sell", "")
	s.create("Event/unsold", "")
	_, err := s.swap(formatEventSpec("booked", ""))
	assertMisfit(t, err, "do not fit 1 of", "renamed_from", `"Event.sold" in Discard`)

	renamed := formatEventSpec("booked", `, renamed_from = "sold"`)
	assertEqual(t, must(s.ShadowJournal(t.Context(), compileSpecs(t, renamed))).Differences, 0)
	must(s.swap(renamed))
	assertEqual(t, s.send("Event/e Sell", "").Record.Fields, parseValues(`"booked": 2`))
	must(s.swap(renamed, scanSpec)) // the spec still has renamed_from
	s.assertRefused("Event/e Sell", "", host.StepRefused)

	assertNoError(t, s.swapWith(host.SwapOptions{AllowRollback: true}, formatEventSpec("sold", "")))
	s.assertRecord("Event/e", "Open", `"sold": 2`)
	assertNoError(t, s.swapWith(host.SwapOptions{Discard: []string{"Event.sold"}}, formatEventSpec("booked", "")))
	assertEqual(t, must(s.Get(t.Context(), "Event", "e")).Fields, parseValues(`"booked": 0`))
}

func TestRenameRefusesToOverwriteAValue(t *testing.T) {
	s := startService(t, formatEventSpec("sold", ""))
	s.create("Event/e Sell", `"booked": 7`)
	renamed := formatEventSpec("booked", `, renamed_from = "sold"`)
	assertMisfit(t, s.swapWith(host.SwapOptions{}, renamed), "Event.booked")
	assertNoError(t, s.swapWith(host.SwapOptions{Discard: []string{"Event.booked"}}, renamed))
	s.assertRecord("Event/e", "Open", `"booked": 1`)
}

// testSwapOverManyPages moves keys, index entries and aggregates, and has a guard read a record on an earlier page.
func testSwapOverManyPages(t *testing.T, s *service) {
	const recordCount = 600
	formatNodeSpec := func(head, more string) string {
		return formatSpec(head, `state = [{ name = "rank", type = "int", query_indexed = true }, { name = "peer_id", type = "string" }]
			key = [{ name = "by_rank", properties = ["rank"] }]`+"\n"+more)
	}
	s.open(formatNodeSpec("Node Old", ""))
	var creators errgroup.Group
	for i := range recordCount {
		creators.Go(func() error {
			return s.tryCreate(fmt.Sprintf("Node/%03d", i), fmt.Sprintf(`"rank": %d, "peer_id": "000"`, i))
		})
	}
	assertNoError(t, creators.Wait())
	const carry = `carry = [{ from = "Old", to = "New", guard = "Node[peer_id].status != 'New'", set = { rank = "rank + 1" } }]` + "\n"
	formatInvariant := func(count int) string {
		return fmt.Sprintf(`invariant = [{ name = "Peers", assert = "count(n in Node where n.peer_id == peer_id && n.status == 'New') <= %d" }]`, count)
	}
	_, err := s.swap(formatNodeSpec("Node New", carry+formatInvariant(recordCount-1)))
	assertMisfit(t, err, "do not fit 600 of", "invariant Peers")
	assertEqual(t, must(s.swap(formatNodeSpec("Node New", carry+formatInvariant(recordCount)))).Carried, recordCount)
	s.assertRecord("Node/599", "New", `"rank": 600`)
	assertEqual(t, s.queryIDs(host.Query{Entity: "Node", Status: "New", Field: "rank", Value: value.OfInt(300)}), []string{"299"})
	assertRefusal(t, s.tryCreate("Node/x", `"rank": 600`), host.DuplicateKey)
	assertRefusal(t, s.tryCreate("Node/x", `"rank": 0, "peer_id": "000"`), host.InvariantViolated)
	s.create("Node/x", `"rank": 0`)
}

func TestCarryMovesARecordOnce(t *testing.T) {
	s := startRegression(t, "carry-runs-again")
	s.create("Account/a Spend", "")
	assertEqual(t, must(s.Swap(t.Context(), compileRegression("carry-runs-again", "specs-v2"), nil)).Carried, 0)
	s.assertRecord("Account/a", "Active", `"credits": 9`)

	const carry = `carry = [{ from = "Open", set = { n = 10 } }]`
	s = startService(t, formatTallySpec(1, ""))
	s.create("Tally/early", "")
	must(s.swap(formatTallySpec(1, carry)))
	s.send("Tally/early Add", "")
	assertNoError(t, s.swapWith(host.SwapOptions{AllowRollback: true}, formatTallySpec(1, "")))
	s.create("Tally/late", "")
	assertEqual(t, must(s.swap(formatTallySpec(2, carry))).Carried, 1)
	s.assertRecord("Tally/early", "Open", `"n": 11`)
	s.assertRecord("Tally/late", "Open", `"n": 10`)

	renamed := strings.NewReplacer(`name = "n",`, `name = "m", renamed_from = "n",`, "n += ", "m += ", "{ n = ", "{ m = ").Replace(formatTallySpec(2, carry))
	assertEqual(t, must(s.swap(renamed)).Carried, 0)
}

func TestCarryObeysEntryRules(t *testing.T) {
	s := startRegression(t, "carry-skips-entry-rule")
	s.create("Claim/c Submit", "")
	_, err := s.Swap(t.Context(), compileRegression("carry-skips-entry-rule", "specs-v2"), nil)
	assertMisfit(t, err, "entry rule OnlyReviewed")

	for assert, fits := range map[string]bool{"n > 0": true, "n > 1": false} {
		s = startService(t, formatTallySpec(1, ""))
		s.create("Tally/a", "")
		s.send("Tally/a Add", `"by": "ann"`)
		_, err = s.swap(formatSpec("Tally New Shut", `state = [{ name = "n", type = "counter" }, { name = "by", type = "string" }]
			action = [{ name = "Close", from = ["New"], to = "Shut" }]
			carry = [{ from = "Open", to = "Shut", set = { n = 5 } }]
			entry_rule = [{ name = "Rule", place = "Shut", assert = "`+assert+`" }]`))
		assertEqual(t, err == nil, fits)
	}
}

func newProof(tables *jit.Tables, lemmas ...finding.Lemma) *finding.Report {
	return &finding.Report{Verdict: finding.Pass, Model: finding.CurrentModel, Digest: tables.Digest(), Checks: []finding.Check{{Lemmas: lemmas}}}
}

func TestRecordOlderThanTheProofNeverBreaksAnInvariant(t *testing.T) {
	s := startRegression(t, "swap-then-invariant-broken")
	s.create("Order/o Pack", "")
	next := compileRegression("swap-then-invariant-broken", "specs-v2")
	_, err := s.Swap(t.Context(), next, newProof(next, finding.Lemma{Entity: "Order", Assert: "status == 'Packed' => weighed"}))
	assertMisfit(t, err, "a lemma of the proof", "weighed")
	must(s.Swap(t.Context(), next, nil))
	s.assertRefused("Order/o Ship", "", host.InvariantViolated)
}

func TestSwapChecksLemmasWithAggregatesThatTheSpecLacks(t *testing.T) {
	for assert, want := range map[string]string{
		"sum(t in Tally: t.n) == 3":                    "",
		"sum(t in Tally: t.n) == 2":                    "a lemma of the proof",
		"sum(t in Tally where t.by == by: t.n) <= 2":   "",
		"sum(t in Tally where t.by == by: t.n) <= 1":   "do not fit 2 of",
		"empty(by) || Tally[by].status in ['Open']":    "do not fit 1 of",
		"count(t in Tally where t.by == Id) <= 2 && (": "does not load",
	} {
		s := startService(t, formatTallySpec(1, ""))
		for id, by := range map[string]string{"a": "a", "b": "a", "c": "missing"} {
			s.create("Tally/"+id, "")
			s.send("Tally/"+id+" Add", `"by": "`+by+`"`)
		}
		next := compileSpecs(t, formatTallySpec(2, ""))
		if _, err := s.Swap(t.Context(), next, newProof(next, finding.Lemma{Entity: "Tally", Assert: assert})); want != "" {
			assertErrorContains(t, err, want)
			continue
		}
		// A lemma's groups are not maintained, so the next swap must not find any of them.
		s.send("Tally/c Add", `"by": "a"`)
		next = compileSpecs(t, formatTallySpec(3, ""))
		must(s.Swap(t.Context(), next, newProof(next,
			finding.Lemma{Entity: "Tally", Assert: "sum(t in Tally: t.n) == 5 && sum(t in Tally where t.by == by: t.n) == 5"})))
	}
}

func TestSwapRefusesToOrphanPendingWork(t *testing.T) {
	const ring = `{ name = "Ring", from = ["On"], effect = ["rings += 1"] },`
	formatAlarmSpec := func(action string) string {
		return formatSpec("Alarm On Off", `state = [{ name = "rings", type = "counter" }]`+"\naction = ["+action+"]")
	}
	for want, c := range map[string]struct {
		old, next []string
		request   string
	}{
		"no such action": {[]string{alarmSpec}, []string{formatAlarmSpec("")}, "Alarm/a Twice"},
		"`senders`":      {[]string{alarmSpec}, []string{formatAlarmSpec(`{ name = "Ring", senders = ["client"] }`)}, "Alarm/a Twice"},
		"lacks a parameter": {
			[]string{alarmSpec}, []string{formatAlarmSpec(`{ name = "Ring", params = ["n"], effect = ["rings += params.n"] }`)}, "Alarm/a Twice",
		},
		"": {[]string{alarmSpec}, []string{formatAlarmSpec(ring)}, "Alarm/a Twice"},
		"pending call render": {
			[]string{formatJobSpec("")}, []string{strings.Replace(formatJobSpec(""), `name = "render"`, `name = "draw"`, 1)}, "Job/j Start",
		},
		"would be cancelled": {
			[]string{formatJobSpec("")},
			[]string{`carry = [{ from = "Busy", to = "Running" }]` + strings.ReplaceAll(formatJobSpec("cancel_on_exit = true"), "Busy", "Running")},
			"Job/j Start",
		},
		"no asynchronous trigger count": {
			[]string{folderSpec, scanSpec, formatFileSpec(async)}, []string{folderSpec, scanSpec, formatFileSpec("")}, "File/f Upload",
		},
	} {
		s := newService(t, host.Options{Integrations: map[string]host.Integration{"renderer": newReplyingIntegration("")}}).open(c.old...)
		_ = s.tryCreate("Folder/d", "")
		request := parseRequest(c.request, `"size": 1`)
		request.Inputs = parseValues(`"folder_id": "d"`)
		must(s.Create(t.Context(), request))
		if _, err := s.swap(c.next...); want == "" {
			assertNoError(t, err)
		} else if assertMisfit(t, err, want); request.Entity != "Alarm" { // one of its schedules is never due
			s.advanceClock(0)
			must(s.swap(c.next...))
		}
	}
}

func TestPendingWorkContinuesAfterASwap(t *testing.T) {
	s := startJobService(t, newReplyingIntegration("Finish"), folderSpec, scanSpec, formatFileSpec(async), formatJobSpec(""))
	s.create("Folder/d", "")
	s.create("File/f", `"folder_id": "d"`)
	s.send("File/f Upload", `"size": 3`)
	s.options.Integrations["painter"] = s.options.Integrations["renderer"]
	must(s.swap(alarmSpec, folderSpec, scanSpec, formatFileSpec(async), strings.Replace(formatJobSpec(""), "renderer", "painter", 1)))
	s.advanceClock(0)
	s.assertRecord("Folder/d", "Active", `"used": 3`)
	s.assertRecord("Job/j", "Done", "")
}

func TestOldProgramCannotSwapTheStoreBack(t *testing.T) {
	s := startService(t, formatTallySpec(1, ""))
	must(s.swap(formatTallySpec(2, "")))
	assertEqual(t, errors.Is(s.tryOpen(formatTallySpec(1, "")), host.ErrRollback), true)
	s.options.AllowRollback = true
	s.open(formatTallySpec(1, ""))
	_, err := s.swap(formatTallySpec(2, ""))
	assertEqual(t, errors.Is(err, host.ErrRollback), true)
}

func TestRunPausesWhileTheStoreHasOtherTables(t *testing.T) {
	const timeout = `state_timeout = [{ state = "Open", after_seconds = 1, on_timeout = "Close" }]`
	for name, reconcile := range map[string]func(s *service, other *host.Host){
		"this host swaps": func(s *service, _ *host.Host) { must(s.swap(formatTallySpec(2, timeout))) },
		"the store is rolled back": func(s *service, other *host.Host) {
			must(other.SwapWith(s.t.Context(), s.Tables(), nil, host.SwapOptions{AllowRollback: true}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := startService(t, formatTallySpec(1, timeout))
				log := s.captureLog()
				s.create("Tally/a", "")
				other := must(host.Open(t.Context(), s.store, compileSpecs(t, formatTallySpec(2, timeout)), s.options))
				s.seconds.Add(1)
				ctx, cancel := context.WithCancel(t.Context())
				var running sync.WaitGroup
				running.Go(func() { _ = s.Run(ctx) })
				time.Sleep(time.Minute)
				s.assertRecord("Tally/a", "Open", "")
				reconcile(s, other)
				time.Sleep(time.Minute)
				cancel()
				running.Wait()
				s.assertRecord("Tally/a", "Shut", "")
				assertEqual(t, []int{strings.Count(log.String(), host.ErrTablesReplaced.Error()), strings.Count(log.String(), "worker_resumed")}, []int{1, 1})
			})
		})
	}
}

func TestCarryOfAConcurrentSwapIsNotRepeated(t *testing.T) {
	const carry = `carry = [{ from = "Open", set = { n = "n + 10" } }]`
	s := startService(t, formatTallySpec(1, ""))
	s.create("Tally/a", "")
	s.interpose(func(other *host.Host) error {
		_, err := other.Swap(t.Context(), compileSpecs(t, formatTallySpec(2, carry)), nil)
		return err
	})
	assertEqual(t, must(s.swap(formatTallySpec(3, carry))).Carried, 0)
	s.assertRecord("Tally/a", "Open", `"n": 10`)
}
