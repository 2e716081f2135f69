package host_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/temper/temper/host"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

var folderSpec = formatSpec("Folder Active Frozen", `
state = [{ name = "used", type = "counter", initial = 0 }]
action = [
  { name = "Count", from = ["Active"], params = ["size"], effect = ["used += params.size"] },
  { name = "Freeze", from = ["Active"], to = "Frozen" },
]`)

func formatFileSpec(triggerKeys string) string {
	return formatSpec("File Empty Ready", `
[[action]]
name = "Upload"
from = ["Empty"]
to = "Ready"
params = ["size"]
effect = ["spawn('Scan', 'Begin', scan_id)"]
[[action.triggers]]
name = "count"
kind = "entity"
target_entity = "Folder"
target_action = "Count"
resolve_target = { kind = "field", id_field = "folder_id" }
args = { size = "size" }
`+triggerKeys+`
[[action]]
name = "Touch"
params = ["note"]
guard = "Folder[folder_id].status == 'Active'"`)
}

var scanSpec = formatSpec("Scan New Running", `action = [{ name = "Begin", from = ["New"], to = "Running" }]`)

func startFileService(t *testing.T, triggerKeys string) *service {
	s := startService(t, folderSpec, formatFileSpec(triggerKeys), scanSpec)
	s.create("Folder/d", "")
	s.create("File/f", `"folder_id": "d"`)
	return s
}

func listOutcomes(result *host.Result) (lines []string) {
	for _, r := range result.Reactions {
		lines = append(lines, fmt.Sprint(r.Target.ID, " ", r.Action, " ", r.Outcome))
	}
	return lines
}

func TestCascadeCommitsAsOne(t *testing.T) {
	s := startFileService(t, "")
	result := s.send("File/f Upload", `"size": 7, "stray": 1`)
	assertEqual(t, listOutcomes(result), []string{"new1 Begin accepted", "d Count accepted"})
	assertEqual(t, result.Undeclared, []string{"stray"})
	assertEqual(t, []string{result.From, result.Record.Status}, []string{"Empty", "Ready"})
	s.assertRecord("Folder/d", "Active", `"used": 7`)
	s.assertRecord("File/f", "Ready", `"scan_id": "new1"`)
	s.assertRecord("Scan/new1", "Running", "")
	assertEqual(t, s.listEvents()[2:], []string{"f stepped Upload", "new1 created reaction", "new1 stepped Begin reaction", "d stepped Count reaction"})

	_, err := s.Dispatch(t.Context(), parseRequest("File/f Upload", `"size": 1`))
	step, _ := errors.AsType[*jit.Refusal](err)
	assertEqual(t, step.Kind, jit.WrongStatus)
}

func TestDroppedReactionRefusesTheWhole(t *testing.T) {
	for _, keys := range []string{"", "drop_ok = true\nliveness = \"required\""} {
		s := startFileService(t, keys)
		s.send("Folder/d Freeze", "")
		got := s.assertRefused("File/f Upload", `"size": 7`, host.DroppedReaction)
		assertEqual(t, []string{got.Name, got.Record.ID, got.Step.Status}, []string{"count", "d", "Frozen"})
		s.assertRecord("File/f", "Empty", "")
		assertEqual(t, must(s.List(t.Context(), "Scan", "", 9)), nil)

		s.create("File/orphan", `"folder_id": "gone"`)
		assertEqual(t, s.assertRefused("File/orphan Upload", `"size": 7`, host.DroppedReaction).Step.Kind, jit.NoRecord)
	}
	s := startFileService(t, "drop_ok = true")
	s.send("Folder/d Freeze", "")
	assertEqual(t, listOutcomes(s.send("File/f Upload", `"size": 7`)), []string{"new1 Begin accepted", "d Count refused"})
	s.assertRecord("Folder/d", "Frozen", `"used": 0`)
}

func TestNinthHop(t *testing.T) {
	startChain := func(keys string) *service {
		s := startService(t, formatSpec("Node On", `
[[action]]
name = "Ping"
[[action.triggers]]
name = "up"
kind = "entity"
target_entity = "Node"
target_action = "Ping"
resolve_target = { kind = "field", id_field = "parent" }
`+keys))
		s.create("Node/0", "")
		for i := range 9 {
			s.create(fmt.Sprint("Node/", i+1), fmt.Sprintf(`"parent": "%d"`, i))
		}
		return s
	}
	s := startChain("")
	assertEqual(t, len(s.send("Node/8 Ping", "").Reactions), 8)
	assertErrorContains(t, new(s.assertRefused("Node/9 Ping", "", host.DroppedReaction)), "ninth hop")
	assertErrorContains(t, new(startChain("drop_ok = true").assertRefused("Node/9 Ping", "", host.DroppedReaction)), "ninth hop")
}

func TestOverflowInAReactionRefusesTheWhole(t *testing.T) {
	s := startFileService(t, "drop_ok = true")
	s.send("Folder/d Count", fmt.Sprint(`"size": `, int64(math.MaxInt64)))
	assertEqual(t, s.assertRefused("File/f Upload", `"size": 1`, host.StepRefused).Step.Kind, jit.Overflow)
}

func TestRelatedStatusIsReadInTheTransaction(t *testing.T) {
	s := startFileService(t, "")
	s.interpose(func(other *host.Host) error {
		_, err := other.Dispatch(t.Context(), parseRequest("Folder/d Freeze", ""))
		return err
	})
	_, err := s.Dispatch(t.Context(), parseRequest("File/f Touch", ""))
	assertEqual(t, assertRefusal(t, err, host.StepRefused).Step.Found, "Frozen")
}

func TestRecordOfAnotherHostIsFound(t *testing.T) {
	s := startFileService(t, "")
	s.create("File/early", `"folder_id": "late"`)
	s.interpose(func(other *host.Host) error {
		_, err := other.Create(t.Context(), parseRequest("Folder/late", ""))
		return err
	})
	s.send("File/early Touch", "")
}

func TestStoreErrorIsNotARefusal(t *testing.T) {
	s := startFileService(t, "")
	full := errors.New("disk full")
	s.interpose(func(*host.Host) error { return full })
	result, err := s.Dispatch(t.Context(), parseRequest("File/f Upload", `"size": 1`))
	if _, refused := errors.AsType[*host.Refusal](err); refused || result != nil || !errors.Is(err, full) {
		t.Fatalf("got %v, %v", result, err)
	}
	s.assertRecord("File/f", "Empty", "")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = s.Dispatch(ctx, parseRequest("File/f Touch", ""))
	assertEqual(t, errors.Is(err, context.Canceled), true)
}

func TestCreate(t *testing.T) {
	s := startFileService(t, "")
	assertRefusal(t, s.tryCreate("File/f", ""), host.Exists)
	assertRefusal(t, s.tryCreate("Fiel/g", ""), host.Invalid)
	assertRefusal(t, s.tryCreate("Folder/e", `"used": 5`), host.Invalid)
	assertRefusal(t, s.tryCreate("File/g Touch", ""), host.StepRefused)
	s.assertRefused("File/g Touch", "", host.NotFound)
	s.assertRefused("File/f", "", host.StepRefused)
	s.create("Folder/ Freeze", "")
	s.assertRecord("Folder/new1", "Frozen", "")
	assertEqual(t, len(must(s.List(t.Context(), "Folder", "", 9))), 2)
	assertEqual(t, must(s.List(t.Context(), "Folder", "d", 9))[0].ID, "new1")
	options := must(s.Enabled(t.Context(), "Folder", "new1"))
	assertEqual(t, options[1].Refusal.Kind, jit.WrongStatus)
	assertEqual(t, must(s.Enabled(t.Context(), "File", "f"))[1].Refusal, nil)
}

func TestCheckChangesNothing(t *testing.T) {
	s := startFileService(t, "")
	upload := parseRequest("File/f Upload", `"size": 7`)
	upload.Key = "k"
	assertEqual(t, must(s.Check(t.Context(), upload)).Record.Status, "Ready")
	must(s.CheckCreate(t.Context(), parseRequest("Folder/e Freeze", "")))
	assertEqual(t, len(s.listEvents()), 2)
	assertEqual(t, must(s.Dispatch(t.Context(), upload)).Repeated, false)
	assertEqual(t, must(s.Check(t.Context(), upload)).Repeated, true)
}

func TestIdempotencyKey(t *testing.T) {
	s := startFileService(t, "")
	for _, text := range []string{"File/f Upload", "Folder/d Count"} { // sent again, one would be refused and one accepted
		r := parseRequest(text, `"size": 2`)
		r.Key = "k"
		first := must(s.Dispatch(t.Context(), r))
		s.send("File/f Touch", "")
		first.Repeated = true
		assertEqual(t, must(s.Dispatch(t.Context(), r)), first)
		r.Caller.Subject = "somebody else"
		_, err := s.Dispatch(t.Context(), r)
		assertRefusal(t, err, host.KeyReused)
	}
	s.assertRecord("Folder/d", "Active", `"used": 4`)

	var creators sync.WaitGroup
	ids := make([]string, 8)
	for i := range ids {
		creators.Go(func() { ids[i] = must(s.Create(t.Context(), host.Request{Entity: "Folder", Key: "once"})).Record.ID })
	}
	creators.Wait()
	for _, id := range ids {
		assertEqual(t, id, ids[0])
	}
	assertEqual(t, len(must(s.List(t.Context(), "Folder", "", 99))), 2)
}

func TestRefusedRequestLeavesItsKeyFree(t *testing.T) {
	s := startFileService(t, "")
	_, err := s.Dispatch(t.Context(), host.Request{Entity: "Folder", ID: "d", Action: "Count", Key: "k"})
	assertRefusal(t, err, host.StepRefused)
	must(s.Dispatch(t.Context(), host.Request{Entity: "Folder", ID: "d", Action: "Freeze", Key: "k"}))
}

func TestLimits(t *testing.T) {
	s := startFileService(t, "")
	nested := func(depth int) string {
		return `"note": ` + strings.Repeat("[", depth) + "1" + strings.Repeat("]", depth)
	}
	text := func(n int) string { return fmt.Sprintf(`"note": %q`, strings.Repeat("x", n)) }
	s.send("File/f Touch", text(host.MaxRequestBytes-100))
	s.send("File/f Touch", nested(host.MaxNesting))
	s.assertRecord("File/f", "Empty", nested(host.MaxNesting))
	s.assertRefused("File/f Touch", text(host.MaxRequestBytes), host.TooLarge)
	s.assertRefused("File/f Touch", nested(host.MaxNesting+1), host.TooLarge)
	s.create("Folder/"+strings.Repeat("x", host.MaxNameBytes), "")
	assertRefusal(t, s.tryCreate("Folder/"+strings.Repeat("x", host.MaxNameBytes+1), ""), host.TooLarge)
	assertRefusal(t, s.tryCreate("Folder/a\x00b", ""), host.Invalid)
	for _, bad := range []value.Value{value.OfString("\xff"), value.OfList("\xff")} {
		_, err := s.Dispatch(t.Context(), host.Request{Entity: "File", ID: "f", Action: "Touch", Params: host.Values{"note": bad}})
		assertRefusal(t, err, host.Invalid)
	}
	assertRefusal(t, s.tryCreate("File/odd", `"folder_id": "a\u0000b"`), host.Invalid)
}

func TestTwoGuardsOnOneReferenceBothHold(t *testing.T) {
	s := startService(t, formatSpec("Order A B C", `action = [{ name = "ToB", to = "B" }, { name = "ToC", to = "C" }]`), formatSpec("Line Open", `
[[action]]
name = "Edit"
guard = [
  { type = "cross_entity_state", entity_type = "Order", entity_id_source = "order_id", required_status = ["A", "B"] },
  { type = "cross_entity_state", entity_type = "Order", entity_id_source = "order_id", required_status = ["B", "C"] },
]`))
	s.create("Order/o", "")
	s.create("Line/l", `"order_id": "o"`)
	s.assertRefused("Line/l Edit", "", host.StepRefused)
	s.send("Order/o ToB", "")
	s.send("Line/l Edit", "")
	s.send("Order/o ToC", "")
	s.assertRefused("Line/l Edit", "", host.StepRefused)
}

func TestReadingAMissingRecordCreatesNothing(t *testing.T) {
	s := startFileService(t, "")
	s.create("File/g", `"folder_id": "gone"`)
	s.assertRefused("File/g Touch", "", host.StepRefused) // a new Folder would be Active
	_, err := s.Get(t.Context(), "Folder", "gone")
	assertRefusal(t, err, host.NotFound)
}
