package diff_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec"
)

// variant is two versions of some specs, as in [loadTypes], and the summary of their comparison.
type variant struct{ name, before, after, want string }

// loadTypes loads a text in which a line "type Name State..." starts each file. The first state is the initial one.
func loadTypes(t *testing.T, text string) *spec.Set {
	t.Helper()
	files := fstest.MapFS{}
	for _, file := range strings.Split("\n"+text, "\ntype ")[1:] {
		header, body, _ := strings.Cut(file, "\n")
		words := strings.Fields(header)
		files[words[0]+".ioa.toml"] = &fstest.MapFile{Data: fmt.Appendf(nil, "automaton.name = %q\nautomaton.states = [\"%s\"]\nautomaton.initial = %q\n%s",
			words[0], strings.Join(words[1:], `", "`), words[1], body)}
	}
	set := must(spec.Load(spec.Dir{FS: files}))
	if (&finding.Report{Findings: set.Findings}).Count(finding.Error) > 0 {
		t.Fatalf("%+v", set.Findings)
	}
	return set
}

func checkVariants(t *testing.T, variants []variant) {
	t.Helper()
	for _, v := range variants {
		t.Run(v.name, func(t *testing.T) {
			if got := strings.Join(summarize(t.Context(), loadTypes(t, v.before), loadTypes(t, v.after)), "; "); got != v.want {
				t.Errorf("\n got %s\nwant %s", got, v.want)
			}
		})
	}
}

const lockType = `
type Lock Free Locked
action = [{ name = "Turn", from = ["Free"], to = "Locked" }]`

func TestRefChecks(t *testing.T) {
	door := func(state, action string) string {
		return "type Door Shut\nstate = [" + state + "]\naction = [{ name = \"Open\", " + action + " }]"
	}
	const (
		reads    = `guard = "Lock[params.p].status != 'Locked' && params.p != ''"`
		refParam = `params = [{ name = "p", type = "ref", entity_type = "Lock" }]`
		lockRef  = `{ name = "lock", type = "ref", entity_type = "Lock" }`
		doorRef  = `{ name = "lock", type = "ref", entity_type = "Door" }`
	)
	checkVariants(t, []variant{
		{"a parameter that was only read", door("", reads) + lockType, door("", reads+", "+refParam) + lockType, "breaking; now-refused Door.Open.p"},
		{"a parameter that is no longer listed", door("", reads+", "+refParam) + lockType, door("", reads) + lockType, "compatible; now-accepted Door.Open.p"},
		{"a listed parameter that is no ref", door("", reads) + lockType, door("", reads+`, params = ["p"]`) + lockType, "no-change"},
		{"an added ref gets any id", door("", "") + lockType, door(lockRef, `effect = ["lock = Id"]`) + lockType, "incomplete; added Door.lock; undecided Door.lock"},
		{"an added ref gets its own id", door("", ""), door(doorRef, `effect = ["lock = Id"]`), "compatible; added Door.lock"},
		{"an added ref gets a checked id", door("", refParam) + lockType, door(lockRef, refParam+`, effect = ["lock = params.p"]`) + lockType, "compatible; added Door.lock"},
		{"an added ref is an input", door("", "") + lockType, door(lockRef, "") + lockType, "compatible; added Door.lock"},
		{"the type of a variable is newly loaded", door(lockRef, ""), door(lockRef, "") + lockType, "incomplete; added Lock.Lock; undecided Door.lock"},
		{"the type of a parameter is newly loaded", door("", refParam), door("", refParam) + lockType, "incomplete; added Lock.Lock; undecided Door.Open.p"},
		{"a type is added with a ref to it", door("", ""), door(lockRef, "") + lockType, "compatible; added Door.lock; added Lock.Lock"},
	})
}

func TestFieldBecomesReference(t *testing.T) {
	compare := func(name, kind, write, want string) variant {
		door := `type Door Shut
state = [{ name = "locks", type = "` + kind + `" }, { name = "hint", type = "string" }]
action = [{ name = "Fit", ` + write + ` }`
		return variant{name, door + "]" + lockType, door + `, { name = "Open", guard = "Lock[locks].status == 'Free'" }]` + lockType, want}
	}
	const refused, compatible = "breaking; added Door.Open; now-refused Door.locks 1", "compatible; added Door.Open"
	checkVariants(t, []variant{
		compare("copy of an input", "string", `effect = ["locks = hint"]`, refused),
		compare("copy of the id", "string", `effect = ["locks = Id"]`, compatible),
		compare("item that may be empty", "list", `effect = ["append(locks, params.v)"]`, refused),
		compare("item that is not empty", "list", `guard = "params.v != ''", effect = ["append(locks, params.v)"]`, compatible),
	})
}

func TestTriggersOfOneTarget(t *testing.T) {
	door := func(targetFrom string, triggers ...string) string {
		for i, keys := range triggers {
			triggers[i] = `{ kind = "entity", target_entity = "Lock", target_action = "Turn", resolve_target = { kind = "create_if_missing", id_field = "lock_id" }, ` + keys + " }"
		}
		return `type Door Shut
state = [{ name = "armed", type = "bool" }, { name = "lock_id", type = "string" }]
action = [{ name = "Arm", effect = ["armed = true"] }, { name = "Close", triggers = [` + strings.Join(triggers, ", ") + `] }]
type Lock Free Locked
action = [{ name = "Turn", from = [` + targetFrom + `], to = "Locked" }]`
	}
	const (
		mayFail, neverFails = `"Free"`, `"Free", "Locked"`
		dropped, required   = `name = "a", drop_ok = true`, `name = "b", on_refusal = "rollback"`
		ifArmed, ifNotArmed = `, guard = "armed"`, `, guard = "!armed"`
		setting             = "other-setting Door.Close -> Lock.Turn"
	)
	checkVariants(t, []variant{
		{"split", door(mayFail, dropped), door(mayFail, dropped+ifArmed, required+ifNotArmed), "breaking; now-refused Door.a 2; " + setting},
		{"split, and the reaction cannot fail", door(neverFails, dropped), door(neverFails, dropped+ifArmed, required+ifNotArmed), "compatible; " + setting},
		{"merged", door(mayFail, dropped+ifArmed, required+ifNotArmed), door(mayFail, dropped), "compatible; now-accepted Door.b 2; " + setting},
		{
			"guards exchanged", door(mayFail, dropped+ifArmed, required+ifNotArmed), door(mayFail, dropped+ifNotArmed, required+ifArmed),
			"breaking; now-accepted Door.b 2; now-refused Door.a 3; " + setting,
		},
		{"exclusive triggers reordered", door(mayFail, dropped+ifArmed, required+ifNotArmed), door(mayFail, required+ifNotArmed, dropped+ifArmed), "compatible; " + setting},
		{"overlapping triggers reordered", door(mayFail, dropped, required), door(mayFail, required, dropped), "compatible; now-accepted Door.b 1; " + setting},
	})
}

func TestListCopyOrder(t *testing.T) {
	queue := func(effects string) string {
		return `type Queue Open
state = [{ name = "items", type = "list" }, { name = "copy", type = "list" }, { name = "turns", type = "counter" }]
action = [{ name = "Add", effect = ["append(items, params.v)"] }, { name = "Turn", guard = "len(items) > 0", effect = [` + effects + `] }]`
	}
	const snapshot, rotate, count = `"copy = items", `, `"remove_at(items, 0)", "append(items, 'a')", `, `"turns += 1", `
	checkVariants(t, []variant{
		{"across writes to its source", queue(snapshot + rotate), queue(rotate + snapshot), "breaking; ends-differently Queue.Turn 2"},
		{"across other writes", queue(rotate + snapshot + count), queue(count + rotate + snapshot), "no-change"},
	})
}

func TestChangedPendingWork(t *testing.T) {
	// The new version has Finish and Small. Only pending work sends Grow.
	compare := func(name, grow, before, after, want string) variant {
		job := func(keys, moreActions string) string {
			start, tables, _ := strings.Cut(keys, "\n")
			return `type Job New Running Waiting Done
state = [{ name = "size", type = "counter" }]
action = [{ name = "Start", from = ["New"], to = "Running", ` + start + ` }, { name = "Poke", from = ["Running"] },
  { name = "Stop", from = ["Running"], to = "Waiting" }, { name = "Grow", from = ["Running"], ` + grow + ` }` + moreActions + "]\n" + tables
		}
		return variant{name, job(before, ""), job(after, `, { name = "Finish", from = ["Waiting"], to = "Done" }`) + `
invariant = [{ name = "Small", assert = "status == 'Done' => size <= 1" }]`, want}
	}
	timeout := func(keys string) string {
		return "\n" + `state_timeout = [{ state = "Running", on_timeout = "Grow", ` + keys + " }]"
	}
	call := func(action string) string {
		return `effect = ["trigger work"]` + "\n" + `integration = [{ name = "work", trigger = "work", type = "wasm", module = "m", on_success = "` + action + `", drop_ok = true }]`
	}
	const (
		assigns, adds = `senders = ["timer"], effect = ["size = params.k"]`, `senders = ["timer", "integration"], effect = ["size += 2"]`
		setting       = "other-setting Job.Running"
		invalid       = "breaking; added Job.Finish; old-record-invalid Job.Small 4; "
	)
	checkVariants(t, []variant{
		compare("an argument was too large", assigns, timeout(`after_seconds = 5, args = { k = "5" }`), timeout(`after_seconds = 5, args = { k = "1" }`), invalid+setting),
		compare("both arguments fit", assigns, timeout(`after_seconds = 5, args = { k = "0" }`), timeout(`after_seconds = 5, args = { k = "1" }`), "compatible; added Job.Finish; "+setting),
		compare("another time", assigns, timeout(`after_seconds = 5, args = { k = "1" }`), timeout(`after_seconds = 9, args = { k = "1" }`), "compatible; added Job.Finish; "+setting),
		compare("a timeout is gone", adds, timeout(`after_seconds = 5`), "", invalid+setting),
		compare("a schedule is gone", adds, `effect = ["schedule('Grow', 5)"]`, "", invalid+"other-tasks Job.Start 1"),
		compare("another on_success", adds, call("Grow"), call("Poke"), invalid+"other-setting Job.Start -> work"),
	})
}

func TestNewlyDeclaredSystemParams(t *testing.T) {
	compare := func(name, senders, param, want string) variant {
		job := func(params string) string {
			return `type Job New Running
state = [{ name = "error", type = "string" }, { name = "reason", type = "string" }, { name = "note", type = "string" }]
action = [{ name = "Start", from = ["New"], to = "Running", effect = ["trigger work", "error = ''", "reason = ''", "note = ''"] },
  { name = "Stop", from = ["Running"], to = "New", senders = [` + senders + `], params = [` + params + `] }]
integration = [{ name = "work", trigger = "work", type = "wasm", module = "m", on_success = "Stop", on_failure = "Stop" }]
state_timeout = [{ state = "Running", after_seconds = 5, on_timeout = "Stop", args = { reason = "'late'" } }]`
		}
		return variant{name, job(""), job(`"` + param + `"`), want}
	}
	const internal, open, differs = `"timer", "integration"`, `"timer", "integration", "client"`, "breaking; added Job.Stop; ends-differently Job.Stop 2"
	checkVariants(t, []variant{
		compare("of a failed call", internal, "error", differs),
		compare("of a failed call, with an action open to clients", open, "error", differs),
		compare("of a timeout", internal, "reason", differs),
		compare("of a timeout, with an action open to clients", open, "reason", differs),
		compare("that is stored in a new field", open, "error_message", "compatible; added Job.Stop"),
		compare("that nothing passes", open, "note", "compatible; added Job.Stop"),
	})
}

func TestStrictTypeReceivesFailureParams(t *testing.T) {
	job := func(params string) string {
		return `type Job New Running
state = [{ name = "error", type = "string" }]
action = [{ name = "Start", from = ["New"], to = "Running", effect = ["trigger work", "error = ''"] }, { name = "Fail", to = "New", params = [` + params + `] }]
integration = [{ name = "work", trigger = "work", type = "wasm", module = "m" }]
automaton.strict_action_params = true`
	}
	checkVariants(t, []variant{
		{"into a shared field", job(""), job(`"error"`), "incomplete; added Job.Fail; undecided Job.Fail.error"},
		{"into a new field", job(""), job(`"error_message"`), "compatible; added Job.Fail"},
	})
}

func TestPendingWorkNeedsACaller(t *testing.T) {
	const caller = `params = [{ name = "who", source = "authenticated_subject" }]`
	compare := func(name, start, timeouts, want string) variant {
		job := `type Job New Running Late
automaton.strict_action_params = true
action = [{ name = "Start", from = ["New"], to = "Running", ` + start + ` }, { name = "Warn", from = ["Running"], to = "Late", senders = ["timer"] },
  { name = "Stop", to = "New", senders = ["timer"], ` + caller + " }]\n"
		return variant{name, job, job + "state_timeout = [" + timeouts + "]", want}
	}
	timeout := func(state, action string) string {
		return `{ state = "` + state + `", after_seconds = 5, on_timeout = "` + action + `" }, `
	}
	checkVariants(t, []variant{
		compare("a creation starts it", caller, timeout("New", "Stop"), "breaking; now-refused Job.Job; other-setting Job.New"),
		compare("an action starts it", "", timeout("Running", "Stop"), "breaking; now-refused Job.Start; other-setting Job.Running"),
		compare("another timer starts it", "", timeout("Running", "Warn")+timeout("Late", "Stop"), "breaking; now-refused Job.Start; other-setting Job.Late; other-setting Job.Running"),
		compare("the action needed a caller before", caller, timeout("Running", "Stop"), "compatible; other-setting Job.Running"),
		compare("the timer needs none", "", timeout("Running", "Warn"), "compatible; other-setting Job.Running"),
	})
}

func TestInvariantsWithNewTypes(t *testing.T) {
	order := func(states, pay, rest string) string {
		return "type Order Open Paid " + states + "\n" + `action = [{ name = "Pay", from = ["Open"], to = "Paid", ` + pay + " }" + rest
	}
	receipt := func(assert string) string {
		return `
type Receipt Draft Issued
state = [{ name = "order_id", type = "string" }]
action = [{ name = "Issue", from = ["Draft"], to = "Issued", params = ["order_id"], guard = "Order[params.order_id].status == 'Paid'" }]
invariant = [{ name = "Valid", assert = "status == 'Issued' => ` + assert + `" }]`
	}
	const (
		hasReceipt = "exists(r in Receipt where r.order_id == Id)"
		file       = `, { name = "File", from = ["Paid"], to = "Filed", guard = "` + hasReceipt + `" }]` + "\n"
		carry      = `carry = [{ from = "Paid", to = "Filed" }]` + "\n"
		settles    = `effect = ["settled = true"]`
		settled    = "]\n" + `state = [{ name = "settled", type = "bool" }]`
		plainType  = "\ntype Receipt Issued\n" + `state = [{ name = "order_id", type = "string" }]`
	)
	before := order("", "", "]")
	invariant := func(assert string) string { return `invariant = [{ name = "Backed", assert = "` + assert + `" }]` }
	checkVariants(t, []variant{
		{"aggregate at the swap", before, order("", "", "]\n"+invariant("status == 'Paid' => "+hasReceipt)) + plainType, "breaking; added Receipt.Receipt; old-record-invalid Order.Backed 1"},
		{"read at the swap", before, order("", "", "]\n"+invariant("status == 'Paid' => Receipt[Id].status == 'Issued'")) + plainType, "breaking; added Receipt.Receipt; old-record-invalid Order.Backed 1"},
		{"no old record is in the state", before, order("Filed", "", file+invariant("status == 'Filed' => "+hasReceipt)) + plainType, "compatible; added Order.File; added Receipt.Receipt"},
		{
			"a carry moves one there", before, order("Filed", "", file+carry+invariant("status == 'Filed' => "+hasReceipt)) + plainType,
			"breaking; added Order.File; added Receipt.Receipt; old-record-invalid Order.Backed 1; other-setting Order.Paid",
		},
		{
			"a carry meets an entry rule", before, order("Filed", "", file+carry+`entry_rule = [{ name = "Backed", place = "Filed", assert = "Receipt[Id].status == 'Issued'" }]`) + plainType,
			"breaking; added Order.File; added Receipt.Receipt; old-record-invalid Order.Backed 1; other-setting Order.Paid",
		},
		{
			"the new type reads an added flag", before, order("", settles, settled) + receipt("Order[order_id].settled == true"),
			"breaking; added Order.settled; added Receipt.Receipt; old-record-invalid Receipt.Valid 2",
		},
		{
			"the new type reads a status", before, order("", settles, settled) + receipt("Order[order_id].status == 'Paid'"),
			"compatible; added Order.settled; added Receipt.Receipt",
		},
	})
}

// The record that has the invariant takes no step after the swap.
func TestInvariantBrokenByAnotherRecord(t *testing.T) {
	const before = "type Shop Open\ntype Order Open Paid\n" + `action = [{ name = "Pay", from = ["Open"], to = "Paid" }]`
	after := func(shipGuard string) string {
		return `type Shop Open
invariant = [{ name = "Settled", assert = "all(o in Order where o.status == 'Shipped': o.settled)" }]
type Order Open Paid Shipped
state = [{ name = "settled", type = "bool" }]
action = [{ name = "Pay", from = ["Open"], to = "Paid", effect = ["settled = true"] }, { name = "Ship", from = ["Paid"], to = "Shipped", ` + shipGuard + " }]"
	}
	checkVariants(t, []variant{
		{"without a guard", before, after(""), "breaking; added Order.Ship; added Order.settled; old-record-invalid Shop.Settled 2"},
		{"with a guard", before, after(`guard = "settled"`), "compatible; added Order.Ship; added Order.settled"},
	})
}

func TestCarriedValues(t *testing.T) {
	const cart = `type Cart Open Paid Closed
state = [{ name = "items", type = "counter" }, { name = "code", type = "string" }, { name = "note", type = "string" }]
action = [{ name = "Add", from = ["Open"], effect = ["items += 1"] }, { name = "Pay", from = ["Open"], to = "Paid", guard = "items > 0" }]
key = [{ name = "by_code", properties = ["code"] }]
field_invariant = [{ name = "Filled", assert = "(Status == 'Paid' => items > 0) && (Status == 'Closed' => items == 0)" }]
`
	compare := func(name, keys, want string) variant {
		return variant{name, cart, cart + `carry = [{ from = "Paid", ` + keys + " }]", want}
	}
	const invalid, compatible = "breaking; old-record-invalid Cart.Filled 2; other-setting Cart.Paid", "compatible; other-setting Cart.Paid"
	checkVariants(t, []variant{
		compare("a value breaks a field invariant", `set = { items = 0 }`, invalid),
		compare("a status breaks it", `to = "Closed"`, invalid),
		compare("both fit", `to = "Closed", set = { items = 0 }`, compatible),
		compare("a counter stops at 0", `to = "Closed", set = { items = "0 - items" }`, compatible),
		compare("a key", `set = { code = "'x'" }`, "incomplete; other-setting Cart.Paid; undecided Cart.code"),
		compare("no key", `set = { note = "'x'" }`, compatible),
	})
}
