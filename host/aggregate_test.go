package host_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/host"
	"github.com/temper/temper/jit"
)

func formatSeatSpec(guard, invariant string) string {
	return formatSpec("Seat Free Taken", `
state = [{ name = "row_id", type = "string" }, { name = "width", type = "counter" }]
action = [
  { name = "Take", from = ["Free"], to = "Taken", params = ["row_id"], guard = "`+guard+`" },
  { name = "Move", params = ["row_id"] }, { name = "Leave", to = "Free" },
  { name = "Widen", params = ["by"], effect = ["width += params.by"] },
]
invariant = [{ name = "SeatRule", assert = "`+invariant+`" }]`)
}

func formatRowSpec(invariant string) string {
	return formatSpec("Row On", `invariant = [{ name = "RowRule", assert = "`+invariant+`" }]`)
}

const rowIsEmpty = "!exists(s in Seat where s.row_id == params.row_id && s.status == 'Taken')"

func testConcurrentStarts(t *testing.T, s *service) {
	hosts := []*host.Host{s.open(formatSeatSpec(rowIsEmpty, "true")).Host, s.openSecondHost()}
	var acceptedCount atomic.Int64
	var clients errgroup.Group
	for i := range 64 {
		clients.Go(func() error {
			_, err := hosts[i%2].Create(t.Context(), parseRequest(fmt.Sprint("Seat/", i, " Take"), `"row_id": "r"`))
			if refusal, ok := errors.AsType[*host.Refusal](err); ok && refusal.Reason == host.StepRefused {
				return nil
			}
			acceptedCount.Add(1)
			return err
		})
	}
	assertNoError(t, clients.Wait())
	assertEqual(t, acceptedCount.Load(), 1)
}

func TestAggregateFollowsEveryWriteAndSwap(t *testing.T) {
	s := startService(t, formatSeatSpec("true", "true"))
	longKey := fmt.Sprintf(`"row_id": "%s\u0000"`, strings.Repeat("k", 3000))
	for _, id := range []string{"a", "b", "c"} {
		s.create("Seat/"+id, "")
	}
	s.send("Seat/a Take", longKey)
	must(s.swap(formatSeatSpec(rowIsEmpty, "true")))
	s.assertRefused("Seat/b Take", longKey, host.StepRefused)
	s.send("Seat/a Move", `"row_id": "other"`)
	s.send("Seat/b Take", longKey)
	must(s.swap(formatSeatSpec(rowIsEmpty, "width < 9")))
	s.assertRefused("Seat/c Take", `"row_id": "other"`, host.StepRefused)
	s.send("Seat/a Leave", "")
	s.send("Seat/c Take", `"row_id": "other"`)
}

func TestTablesOfOneDigestShareAggregatesWhateverTheirOrder(t *testing.T) {
	actions := []string{
		`{ name = "Take", from = ["Free"], to = "Taken", params = ["row_id"], guard = "` + rowIsEmpty + `" }`,
		`{ name = "Wait", params = ["row_id"], guard = "exists(s in Seat where s.row_id == params.row_id && s.status == 'Free')" }`,
	}
	const variables = `state = [{ name = "row_id", type = "string" }]` + "\n"
	s := startService(t, formatSpec("Seat Free Taken", variables+"action = ["+actions[0]+","+actions[1]+"]"))
	s.create("Seat/a", "")
	s.create("Seat/b", "")
	s.send("Seat/a Take", `"row_id": "r"`)
	s.open(formatSpec("Seat Free Taken", variables+"action = ["+actions[1]+","+actions[0]+"]"))
	s.assertRefused("Seat/b Take", `"row_id": "r"`, host.StepRefused)
	s.assertRefused("Seat/b Wait", `"row_id": "r"`, host.StepRefused)
}

func TestCommitChecksInvariantsOfWrittenRecordsAndOfGroupOwners(t *testing.T) {
	s := startService(t,
		formatSeatSpec("true", "width <= 9"), formatRowSpec("sum(s in Seat where s.row_id == Id: s.width) <= 12"),
		formatSpec("Hall On", `invariant = [{ name = "NeverComputed", assert = "count(s in Seat) == 0" }]`))
	s.create("Hall/h", "")
	for _, id := range []string{"a", "b"} {
		s.create("Seat/"+id, "")
		s.send("Seat/"+id+" Widen", `"by": 6`)
		s.send("Seat/"+id+" Move", `"row_id": "r"`)
	}
	assertEqual(t, s.assertRefused("Seat/a Widen", `"by": 4`, host.InvariantViolated).Name, "SeatRule")
	s.create("Row/r", "")
	assertEqual(t, s.assertRefused("Seat/a Widen", `"by": 1`, host.InvariantViolated).Record, host.Ref{Entity: "Row", ID: "r"})
	s.create("Hall/other", "")

	for _, id := range []string{"a", "b"} {
		s.send("Seat/"+id+" Move", `"row_id": "late"`)
	}
	s.send("Seat/a Widen", `"by": 1`)
	assertRefusal(t, s.tryCreate("Row/late", ""), host.InvariantViolated)
}

// testInvariantOfOtherRecords has invariants whose key is a field, so that many records read one group.
func testInvariantOfOtherRecords(t *testing.T, s *service) {
	s.open(formatSeatSpec("true", "status == 'Taken' => count(s in Seat where s.row_id == row_id) <= 2"))
	for _, id := range []string{"a", "b", "c"} {
		s.create("Seat/"+id, "")
	}
	s.send("Seat/b Take", `"row_id": "r"`)
	s.send("Seat/a Move", `"row_id": "r"`)
	assertEqual(t, s.assertRefused("Seat/c Move", `"row_id": "r"`, host.InvariantViolated).Record.ID, "b")
	s.send("Seat/b Leave", "")
	s.send("Seat/c Move", `"row_id": "r"`)

	must(s.swap(formatSeatSpec("true", "width == 0 || count(s in Seat where s.row_id == row_id) <= 3")))
	s.create("Seat/d", "")
	s.send("Seat/c Widen", `"by": 1`)
	assertEqual(t, s.assertRefused("Seat/d Move", `"row_id": "r"`, host.InvariantViolated).Record.ID, "c")
}

func TestSendersAndRollback(t *testing.T) {
	reserved := strings.Replace(folderSpec, `name = "Count",`, `name = "Count", senders = ["File"],`, 1)
	s := startService(t, reserved, formatFileSpec(`on_refusal = "rollback"`), scanSpec)
	s.create("Folder/d", "")
	s.assertRefused("Folder/d Count", `"size": 1`, host.BadSender)
	assertRefusal(t, s.tryCreate("Folder/e Count", ""), host.BadSender)
	options := must(s.Enabled(t.Context(), "Folder", "d"))
	assertEqual(t, []string{options[0].Action.Name(), fmt.Sprint(len(options))}, []string{"Freeze", "1"})

	s.create("File/f", `"folder_id": "d"`)
	s.create("File/g", `"folder_id": "d"`)
	s.send("File/f Upload", `"size": 1`)
	s.send("Folder/d Freeze", "")
	assertEqual(t, s.assertRefused("File/g Upload", `"size": 1`, host.RolledBack).Step.Status, "Frozen")
}

func compileRegression(name, version string) *jit.Tables {
	return must(jit.Compile(os.DirFS("testdata/regressions/" + name + "/" + version)))
}

func startRegression(t *testing.T, name string) *service {
	s := newService(t, host.Options{})
	s.Host = must(host.Open(t.Context(), s.store, compileRegression(name, "specs"), s.options))
	return s
}

func TestReferenceHoldsOnlyAnID(t *testing.T) {
	s := startRegression(t, "number-reference-after-empty-check")
	s.create("Ledger/42", "")
	s.create("Order/o", "")
	for _, id := range []string{`42`, `["42"]`, `{}`} {
		assertEqual(t, s.assertRefused("Order/o Choose", `"ledger_id": `+id, host.BadReference).Name, "ledger_id")
	}
	s.send("Order/o Choose", `"ledger_id": "42"`)
	assertEqual(t, listOutcomes(s.send("Order/o Pay", "")), []string{"42 Book accepted"})
}

func TestStoredNumberInAReferenceLosesNoReaction(t *testing.T) {
	path := writeDatabase(t, nil)
	s := newService(t, host.Options{}).useSQLite(path)
	s.Host = must(host.Open(t.Context(), s.store, compileRegression("number-reference-after-empty-check", "specs"), s.options))
	s.create("Order/o", "")
	assertNoError(t, executeSQL(path, `UPDATE temper_records SET fields = '{"ledger_id":42}'`)) // as format 1 allowed
	s.assertRefused("Order/o Pay", "", host.BadReference)
	s.send("Order/o Choose", `"ledger_id": "42"`)
}
