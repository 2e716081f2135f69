package jit_test

import (
	"fmt"
	"testing"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
)

func TestReactionsRunSpawnsFirstAndDepthFirst(t *testing.T) {
	w := boxes(t, entity("Kid", "A", action("Init", trigger("deep", "Box.Close", `kind = "static", entity_id = "open"`))),
		entity("T", "A B", action("Go", `to = "B"`, `effect = ["spawn('Kid', 'Init')"]`,
			trigger("again", "Box.Close", byField("box"), "drop_ok = true"), trigger("last", "Box.Lose", byField("box")))))
	r := w.put("T", "t", "A", `"box": "open"`)
	cascade := w.run(r, "Go", "", "[0] Go new1 accepted", "[0 0] deep open accepted", "[1] again open refused", "[2] last open accepted")
	assertRecord(t, r, "B", "")
	dropped, last := cascade.Reactions[2], cascade.Reactions[3]
	assertEqual(t, fmt.Sprintln(dropped.Refusal.Reason(), dropped.DropOK, dropped.To), "needs status in [Open], found Shut true Shut\n")
	assertEqual(t, fmt.Sprintln(last.Depth, last.Source == r, last.From, last.To, last.DropOK), "1 true Shut Lost false\n")
	assertEqual(t, jitraw.Trigger(&last).Name, "last")
}

func TestSiblingsReadTheSourceAsCommittedAndStatusesAsTheyAreNow(t *testing.T) {
	w := boxes(t, entity("T", "A B", vars,
		action("Bump", `to = "B"`, `params = ["box"]`, `effect = ["n += 1"]`), action("Note", `params = ["seen"]`),
		action("Go", `effect = ["n += 1"]`,
			trigger("bump", "T.Bump", sameID, `args = { box = "'shut'" }`),
			trigger("note", "T.Note", sameID, `guard = "n == 1 && status == 'A' && T[Id].status == 'B'"`, `args = { seen = "n" }`),
			trigger("close", "Box.Close", byField("box"), `guard = "Box[box].status == 'Open'"`),
			trigger("twice", "Box.Close", byField("box"), `guard = "Box[box].status == 'Open'"`))))
	r := w.put("T", "t", "A", `"box": "open"`)
	w.run(r, "Go", "", "[0] bump t accepted", "[1] note t accepted", "[2] close open accepted", "[3] twice not-sent")
	assertRecord(t, r, "B", `"n": 2, "seen": 1, "box": "shut"`)
}

func TestWhenATriggerIsNotSent(t *testing.T) {
	w := boxes(t, entity("T", "A B", "strict_action_params = true", variable("user", "string", `""`),
		action("Move", `to = "B"`, trigger("no", "Box.Lose", byField("box"), `to_state = "A"`), trigger("yes", "Box.Lose", byField("box"), `to_state = "B"`)),
		action("Act", trigger("as", "Box.Lose", byField("box"), `as = "user"`))))
	w.run(w.put("T", "t", "A", `"box": "open"`), "Move", "", "[0] no not-sent", "[1] yes open accepted")
	for _, empty := range []string{`null`, `""`, `[]`, `7`} {
		w.run(w.put("T", empty, "A", `"box": `+empty), "Move", "", "[0] no not-sent", "[1] yes not-sent")
	}
	w.run(w.put("T", "nobody", "A", `"box": "open"`), "Act", "", "[0] as not-sent")
	w.run(w.put("T", "somebody", "A", `"box": "open", "user": "u"`), "Act", "", "[0] as open accepted")
}

func TestANullArgumentIsLeftOut(t *testing.T) {
	w := newWorld(t, entity("U", "A", action("Note")), entity("T", "A",
		action("Go", `params = ["x", "y"]`, trigger("t", "U.Note", sameID, `args = { x = "x", y = "y", by = "Id" }`))))
	u := w.put("U", "1", "A", `"x": "old", "y": "old"`)
	w.run(w.put("T", "1", "A", ""), "Go", `"x": null, "y": "new"`, "[0] t 1 accepted")
	assertRecord(t, u, "A", `"x": "old", "y": "new", "by": "1"`)
}

func TestTargetsThatAreMadeMissingOrNotLoaded(t *testing.T) {
	w := boxes(t, entity("T", "A",
		action("Create", trigger("t", "Box.Close", create)),
		action("Ensure", trigger("t", "Box.Close", `kind = "create_if_missing", id_field = "box"`)),
		action("Tell", trigger("t", "Box.Close", byField("box")), trigger("far", "Faraway.Go", byField("box")))))
	r, named := w.put("T", "t", "A", ""), w.put("T", "named", "A", `"box": "b"`)
	w.run(r, "Create", "", "[0] t new1 accepted")
	w.run(r, "Create", "", "[0] t new2 accepted")
	assertRecord(t, must(w.Record("Box", "new2")), "Shut", "")

	assertEqual(t, w.run(r, "Ensure", "", "[0] t t-derived accepted").Reactions[0].Created, true)
	assertEqual(t, w.run(r, "Ensure", "", "[0] t t-derived refused").Reactions[0].Created, false)

	refusal := w.run(named, "Tell", "", "[0] t b refused", "[1] far b not-loaded").Reactions[0].Refusal
	assertEqual(t, refusal.Error(), `Action 'Close' not delivered: there is no Box "b"`)
	assertEqual(t, must(w.Record("Box", "b")), nil)
	w.run(named, "Ensure", "", "[0] t b accepted")
}

func TestSpawnPassesParentArguments(t *testing.T) {
	w := newWorld(t, entity("Kid", "A B", action("Init", `from = ["A"]`, `to = "B"`)), entity("BigParent", "A", vars,
		action("Go", `params = ["note", "s", "want"]`, `effect = ["spawn('Kid', 'Init', kid, params.want, copy(n, s))", "n += 1"]`)))
	r := w.put("BigParent", "p", "A", `"s": "copied"`)
	assertEqual(t, fmt.Sprint(w.run(r, "Go", `"note": "hi"`, "[0] Go new1 accepted").Spawned), "[new1]")
	assertRecord(t, r, "A", `"kid": "new1"`)
	assertRecord(t, must(w.Record("Kid", "new1")), "B",
		`"note": "hi", "parent_type": "BigParent", "parent_id": "p", "big_parent_id": "p", "n": 1, "s": "copied"`)

	w.run(r, "Go", `"want": "k"`, "[0] Go k accepted")
	assertRecord(t, r, "A", `"kid": "k"`)
	assertEqual(t, w.run(r, "Go", `"want": "k"`, "[0] Go k refused").Reactions[0].Refusal.Kind, jit.RecordExists)

	w.accept(r, "Go", "") // a lone step names the child and leaves it at that
	assertRecord(t, r, "A", `"kid": "new2"`)
	assertEqual(t, must(w.Record("Kid", "new2")), nil)
}

func TestEightHopsRun(t *testing.T) {
	for limit, ninth := range map[int][]jit.Outcome{9: nil, 10: {jit.TooDeep}} {
		w := newWorld(t, entity("T", "A", vars, action("Go", `effect = ["n += 1"]`,
			trigger("t", "T.Go", sameID, fmt.Sprintf(`guard = "n < %d"`, limit)))))
		r := w.put("T", "t", "A", "")
		var outcomes []jit.Outcome
		for i, reaction := range must(must(r.Entity().Action("Go")).Run(r, nil, nil)).Reactions {
			assertEqual(t, reaction.Depth, i+1)
			outcomes = append(outcomes, reaction.Outcome)
		}
		assertEqual(t, fmt.Sprint(outcomes[ir.MaxHops:]), fmt.Sprint(ninth))
		assertRecord(t, r, "A", `"n": 9`)
	}
}

func TestAnOverflowAnywhereUndoesTheWholeRequest(t *testing.T) {
	w := boxes(t, entity("Sum", "A", vars, action("Add", `effect = ["n += 1"]`)), entity("T", "A B", vars,
		action("Go", `to = "B"`, `effect = ["append(xs, 'x')"]`, trigger("close", "Box.Close", byField("box")),
			trigger("make", "Box.Close", create), trigger("one", "Sum.Add", sameID), trigger("two", "Sum.Add", sameID, "drop_ok = true"))))
	r, sum := w.put("T", "1", "A", `"box": "open"`), w.put("Sum", "1", "A", `"n": 9223372036854775806`)
	_, err := must(r.Entity().Action("Go")).Run(r, nil, w)
	assertEqual(t, refusalOf(t, err, jit.Overflow).Entity, "Sum")
	assertRecord(t, r, "A", `"xs": []`)
	assertRecord(t, sum, "A", `"n": 9223372036854775806`)
	assertRecord(t, must(w.Record("Box", "open")), "Open", "")
	assertEqual(t, must(w.Record("Box", "new1")), nil)
}

func TestARefusedRequestSendsNothing(t *testing.T) {
	w := boxes(t, entity("T", "A B", action("Go", `from = ["B"]`, trigger("t", "Box.Close", byField("box")))))
	r := w.put("T", "t", "A", `"box": "open"`)
	_, err := must(r.Entity().Action("Go")).Run(r, nil, w)
	_ = refusalOf(t, err, jit.WrongStatus)
	assertRecord(t, must(w.Record("Box", "open")), "Open", "")
}

func TestCascadeSizeIsLimited(t *testing.T) {
	keys := []string{`effect = ["n += 1"]`}
	for i := range 10 {
		keys = append(keys, trigger(fmt.Sprint("t", i), "T.Go", sameID))
	}
	r := newWorld(t, entity("T", "A", variable("n", "counter", "0"), action("Go", keys...))).put("T", "t", "A", "")
	_, err := must(r.Entity().Action("Go")).Run(r, nil, nil)
	assertErrorContains(t, err, "too-large")
	assertRecord(t, r, "A", `"n": 0`)
}
