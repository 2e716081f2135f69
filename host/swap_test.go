package host_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/host"
)

func formatTallySpec(step int, more string) string {
	return formatSpec("Tally Open Shut", fmt.Sprintf(`
state = [{ name = "n", type = "counter", initial = 0 }]
action = [{ name = "Add", from = ["Open"], params = ["by"], effect = ["n += %d"] }, { name = "Close", from = ["Open"], to = "Shut" }]
`, step)+more)
}

func (s *service) swap(specs ...string) (host.Versions, error) {
	s.t.Helper()
	return s.Swap(s.t.Context(), compileSpecs(s.t, specs...), nil)
}

func TestSwapKeepsHistory(t *testing.T) {
	s := startService(t, formatTallySpec(1, ""))
	s.create("Tally/a Add", "")
	assertEqual(t, must(s.swap(formatTallySpec(1, "# a comment"))), host.Versions{Old: 1, New: 1})
	assertEqual(t, must(s.swap(formatTallySpec(10, ""))), host.Versions{Old: 1, New: 2})
	s.send("Tally/a Add", "")
	s.assertRecord("Tally/a", "Open", `"n": 11`)
	must(s.swap(strings.Replace(formatTallySpec(10, ""), "state = [", `state = [{ name = "m", type = "counter", initial = 5 }, `, 1)))
	s.assertRecord("Tally/a", "Open", `"n": 11, "m": 5`)
}

func TestSwapRefusesRecordsThatDoNotFit(t *testing.T) {
	renamed := strings.ReplaceAll(formatTallySpec(1, ""), "Shut", "Done")
	for want, next := range map[string]string{
		`no status "Shut"`: renamed,
		"invariant Small":  formatTallySpec(1, `invariant = [{ name = "Small", assert = "status == 'Shut' => n < 1" }]`),
		"Signed":           formatTallySpec(1, `field_invariant = [{ name = "Signed", assert = "status == 'Shut' => by == 'bob'" }]`),
		"key one":          formatTallySpec(1, `key = [{ name = "one", properties = ["by"] }]`),
		"id of a Tally":    formatSpec("Tally Open Shut", `state = [{ name = "n", type = "counter" }, { name = "by", type = "ref", entity_type = "Tally" }]`),
		"no type Tally":    scanSpec,
		"cannot hold":      formatSpec("Tally Open Shut", `state = [{ name = "n", type = "bool", initial = false }]`),
		"invariant Near":   formatTallySpec(1, `invariant = [{ name = "Near", assert = "status == 'Open' => Tally[peer].status != 'Shut'" }]`),
		"invariant Seen": formatSpec("Tally Open Review Shut",
			`state = [{ name = "n", type = "counter" }]
			invariant = [{ name = "Seen", assert = "ordering(Review, Shut)" }]`),
		"invariant Final": formatSpec("Tally Open Shut", `state = [{ name = "n", type = "counter", initial = 0 }]
			action = [{ name = "Undo", guard = "n > 0" }]
			invariant = [{ name = "Final", when = ["Shut"], assert = "no_further_transitions" }]`),
		"terminal state Shut": formatSpec("Tally Open Shut", `state = [{ name = "n", type = "counter", initial = 0 }]
			action = [{ name = "Undo", guard = "n > 0" }]`, `terminal = ["Shut"]`),
	} {
		t.Run(want, func(t *testing.T) {
			s := startService(t, formatTallySpec(1, ""))
			s.create("Tally/a", `"peer": "b"`)
			s.create("Tally/b", "")
			s.send("Tally/a Add", `"by": "ann"`)
			s.send("Tally/b Add", `"by": "ann"`)
			s.send("Tally/b Close", "")
			_, swapErr := s.swap(next)
			for _, err := range []error{swapErr, s.tryOpen(next)} {
				assertErrorContains(t, err, want)
				misfit, _ := errors.AsType[*host.MisfitError](err)
				assertEqual(t, misfit.Misfits[0].Record.Entity, "Tally")
			}
			s.send("Tally/a Add", "")
		})
	}
}

func TestSwapAcceptsRecordsThatFit(t *testing.T) {
	s := startService(t, formatTallySpec(1, ""))
	s.create("Tally/a", "")
	s.send("Tally/a Add", `"by": "ann"`)
	s.send("Tally/a Close", "")
	must(s.swap(formatTallySpec(1, `key = [{ name = "one", properties = ["by"] }]
		invariant = [{ name = "Small", assert = "n < 2" }, { name = "Seen", assert = "ordering(Open, Shut)" },
		  { name = "Final", when = ["Shut"], assert = "no_further_transitions" }]`) + `terminal = ["Shut"]`))
	s.create("Tally/b", "")
	s.assertRefused("Tally/b Add", `"by": "ann"`, host.DuplicateKey)
}

func TestCarry(t *testing.T) {
	const key = `key = [{ name = "one", properties = ["by"] }]`
	s := startService(t, formatTallySpec(1, key))
	s.create("Tally/open", "")
	s.create("Tally/empty Close", "")
	s.create("Tally/full", "")
	s.send("Tally/full Add", `"by": "ann"`)
	s.send("Tally/full Close", "")
	versions := must(s.swap(formatSpec("Tally Open Void Filed Archived", key+`
state = [{ name = "n", type = "counter", initial = 0 }, { name = "by", type = "string", initial = "" }]
action = [
  { name = "Add", params = ["by"] }, { name = "Archive", from = ["Filed"], to = "Archived" },
  { name = "Reopen", from = ["Void"], to = "Open" },
]
state_timeout = [{ state = "Void", after_seconds = 5, on_timeout = "Reopen" }]
carry = [
  { from = "Shut", to = "Filed", guard = "n > 0", set = { n = 7, by = "bob" }, then = "Archive" },
  { from = "Shut", to = "Void" },
]`)))
	assertEqual(t, versions.Carried, 2)
	s.assertRecord("Tally/open", "Open", "")
	s.assertRecord("Tally/empty", "Void", "")
	s.assertRecord("Tally/full", "Filed", `"n": 7`)
	s.assertRefused("Tally/open Add", `"by": "bob"`, host.DuplicateKey)
	s.send("Tally/open Add", `"by": "ann"`)
	s.advanceClock(5)
	s.assertRecord("Tally/full", "Archived", "")
	s.assertRecord("Tally/empty", "Open", "")
}

func TestSwapRenewsOnlyChangedTimeouts(t *testing.T) {
	const timeout = `state_timeout = [{ state = "Open", after_seconds = 10, on_timeout = "Close" }]`
	s := startService(t, formatTallySpec(1, ""))
	s.create("Tally/a", "")
	must(s.swap(formatTallySpec(1, timeout)))
	s.advanceClock(9)
	must(s.swap(formatTallySpec(2, timeout)))
	s.advanceClock(1)
	s.assertRecord("Tally/a", "Shut", "")
	s.create("Tally/b", "")
	must(s.swap(formatTallySpec(2, "")))
	s.advanceClock(99)
	s.assertRecord("Tally/b", "Open", "")
}

func TestAnotherProcessSwaps(t *testing.T) {
	s := startService(t, formatTallySpec(1, `state_timeout = [{ state = "Open", after_seconds = 1, on_timeout = "Close" }]`))
	s.create("Tally/a", "")
	next := formatTallySpec(2, `state_timeout = [{ state = "Open", after_seconds = 1, on_timeout = "Close" }]`)
	must(host.Open(t.Context(), s.store, compileSpecs(t, next), s.options))
	_, err := s.Dispatch(t.Context(), parseRequest("Tally/a Add", ""))
	assertEqual(t, errors.Is(err, host.ErrTablesReplaced), true)
	s.seconds.Add(1)
	assertEqual(t, errors.Is(s.RunDue(t.Context()), host.ErrTablesReplaced), true)
	assertEqual(t, must(s.swap(next)), host.Versions{Old: 2, New: 2})
	s.send("Tally/a Add", "")
}

func TestSwapUnderLoad(t *testing.T) {
	s := startService(t, formatTallySpec(1, ""))
	var load errgroup.Group
	const writers, each = 8, 100
	for i := range writers {
		s.create(fmt.Sprint("Tally/", i), "")
		load.Go(func() (err error) {
			for n := 0; n < each && err == nil; n++ {
				_, err = s.Dispatch(t.Context(), parseRequest(fmt.Sprint("Tally/", i, " Add"), ""))
			}
			return err
		})
	}
	for version := 2; version < 30; version++ {
		must(s.swap(formatTallySpec(version, "")))
	}
	assertNoError(t, load.Wait())
	sums, last := map[string]int64{}, int64(0)
	for event, err := range host.Journal(t.Context(), s.store, host.Ref{}) {
		assertNoError(t, err)
		assertEqual(t, event.Tables >= last, true)
		if last = event.Tables; event.Kind == host.Stepped {
			sums[event.ID] += event.Tables // each version adds its own number
		}
	}
	for id, sum := range sums {
		s.assertRecord("Tally/"+id, "Open", fmt.Sprint(`"n": `, sum))
	}
}

func TestShadow(t *testing.T) {
	s := startFileService(t, "")
	s.send("File/f Upload", `"size": 7`)
	s.send("Folder/d Count", `"size": 1`)
	s.send("Folder/d Count", `"size": 1`)
	capped := compileSpecs(t, strings.Replace(folderSpec, `params = ["size"],`, `params = ["size"], guard = "used < 8",`, 1), formatFileSpec(""), scanSpec)
	doubled := compileSpecs(t, strings.Replace(folderSpec, `effect = [`, `effect = ["used += 1", `, 1), formatFileSpec(""), scanSpec)
	before := s.listEvents()

	got := must(s.ShadowJournal(t.Context(), capped))
	assertEqual(t, []int64{int64(got.Matches), int64(got.Differences), got.Mismatches[0].Index}, []int64{2, 1, int64(len(before))})
	assertEqual(t, strings.Contains(got.Mismatches[0].New.Refused, "found 8"), true)
	assertEqual(t, must(s.ShadowJournal(t.Context(), doubled)).Differences, 3)

	wider := strings.Replace(folderSpec, "state = [", `state = [{ name = "m", type = "counter", initial = 5 }, `, 1)
	assertEqual(t, must(s.ShadowJournal(t.Context(), compileSpecs(t, wider, formatFileSpec(""), scanSpec))).Differences, 0)
	forgetful := compileSpecs(t, folderSpec, strings.Replace(formatFileSpec(""), ", scan_id)", ")", 1), scanSpec)
	assertEqual(t, must(s.ShadowJournal(t.Context(), forgetful)).Differences, 1)

	count := func(status, used string) host.Case {
		return host.Case{
			Request: parseRequest("Folder/x Count", `"size": 1`),
			Records: []host.Record{{Entity: "Folder", ID: "x", Status: status, Fields: parseValues(`"used": ` + used)}},
		}
	}
	got = must(s.Shadow(t.Context(), capped, []host.Case{count("Active", "7"), count("Frozen", "8"), count("Active", "8")}))
	assertEqual(t, []int64{int64(got.Matches), got.Mismatches[0].Index}, []int64{2, 2})
	assertEqual(t, s.listEvents(), before)
}
