package jit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

var vars = strings.Join([]string{
	variable("n", "counter", "0"), variable("m", "counter", "0"), variable("i", "int", "0"), variable("b", "bool", "false"),
	variable("c", "bool", "true"), variable("xs", "list", "[]"), variable("s", "string", `""`),
}, "\n")

func TestVariablesStartAtTheirInitialValues(t *testing.T) {
	tables := compile(t, entity("T", "A B", variable("n", "counter", `"3"`), variable("b", "bool", `"true"`),
		variable("xs", "list", `"[a, b]"`), action("Note", `params = ["note"]`)))
	assertRecord(t, must(must(tables.Entity("T")).New("t", nil)), "A", `"n": 3, "b": true, "xs": ["a", "b"], "note": null, "Id": "t", "id": "t"`)
}

func TestOnlyInputsMayBeGivenToANewRecord(t *testing.T) {
	tables := compile(t, entity("T", "A", vars, action("Note", `params = ["note"]`)),
		entity("Strict", "A", "strict_action_params = true", vars))
	loose := must(tables.Entity("T"))
	assertRecord(t, must(loose.New("t", values(`"s": {"a": 1}, "i": -4, "unheard_of": 1`))), "A", `"s": {"a": 1}, "i": -4, "unheard_of": 1`)
	for _, given := range []string{`"n": 1`, `"b": true`, `"xs": []`, `"note": "x"`, `"Id": "u"`, `"id": "u"`, `"Status": "A"`} {
		_, err := loose.New("t", values(given))
		assertErrorContains(t, err, "not an input")
	}
	_, err := loose.New("t", values(`"i": "x"`))
	assertErrorContains(t, err, "cannot hold")
	_, err = loose.New("", nil)
	assertErrorContains(t, err, "needs an id")
	_, err = must(tables.Entity("Strict")).New("t", values(`"s": "x"`))
	assertErrorContains(t, err, "not an input")
}

func TestUnknownAndOutputActionsAreRefused(t *testing.T) {
	w := newWorld(t, entity("T", "A", action("Told", `kind = "output"`)))
	r := w.put("T", "t", "A", "")
	_, err := r.Entity().Action("Nope")
	assertEqual(t, refusalOf(t, err, jit.UnknownAction).Error(), "Unknown action: Nope")
	assertEqual(t, w.refuse(r, "Told", "", jit.UnknownAction).Error(), "Unknown action: Told")
}

func TestTheFirstBlockThatFitsIsTakenWithItsOwnEffects(t *testing.T) {
	w := newWorld(t, entity("T", "A B C D E", vars,
		action("Go", `from = ["B", "D"]`, `guard = "b"`, `effect = ["n += 1"]`),
		action("Go", `from = ["A", "B"]`, `to = "B"`, `effect = ["n += 10"]`),
		action("Go", `to = "A"`, `effect = ["n += 100"]`),
		action("Go", `from = ["C"]`, `effect = ["n += 1000"]`),
		action("Hop", `from = ["B", "D"]`)))
	for status, want := range map[string]struct {
		block     int
		to, field string
	}{"A": {1, "B", "10"}, "B": {0, "B", "1"}, "C": {2, "A", "100"}, "D": {0, "D", "1"}, "E": {2, "A", "100"}} {
		r := w.put("T", status, status, `"b": true`)
		assertEqual(t, must(r.Entity().Action("Go")).Step(r, nil, nil).Block(), want.block)
		assertRecord(t, r, want.to, `"n": `+want.field)
	}
	_ = w.refuse(w.put("T", "gated", "B", ""), "Go", "", jit.IsTrue) // and no later block is tried
	for _, status := range []string{"A", "C", "E"} {
		refusal := w.refuse(w.put("T", "hop"+status, status, ""), "Hop", "", jit.WrongStatus)
		assertEqual(t, refusal.Error(), "Action 'Hop' not valid from state '"+status+"'")
		assertEqual(t, refusal.Reason(), "needs status in [B, D], found "+status)
	}
}

func TestParameters(t *testing.T) {
	spec := entity("T", "A", vars, action("Go", `params = ["add", "flag", "item", "who", "note", "i", "n", "b"]`,
		`guard = "params.who != s"`, `effect = ["m += params.add", "c = params.flag", "append(xs, params.item)"]`))
	const valid = `"add": 1, "flag": false, "item": "x", "who": "me"`
	for more, want := range map[string]string{
		`"add": "012"`:      `"m": 12, "add": 12`,
		`"i": "7"`:          `"i": 7`,
		`"i": -7`:           `"i": -7, "note": "old"`,
		`"note": null`:      `"note": null`,
		`"note": "12"`:      `"note": "12", "who": "me"`,
		`"n": 5, "b": true`: `"n": 0, "b": false`,
		`"s": "undeclared"`: `"s": ""`,
	} {
		w := newWorld(t, spec)
		r := w.put("T", "t", "A", `"note": "old"`)
		w.accept(r, "Go", valid+","+more)
		assertRecord(t, r, "A", want)
	}
	w := newWorld(t, spec)
	r := w.put("T", "t", "A", "")
	for _, bad := range []string{
		`"add": -1`, `"add": "-1"`, `"add": "+1"`, `"add": ""`, `"add": 1.5`, `"add": null`, `"add": "9223372036854775808"`,
		`"flag": "true"`, `"item": 1`, `"who": null`, `"i": "x"`, `"i": null`,
	} {
		assertEqual(t, w.refuse(r, "Go", valid+","+bad, jit.BadParam).Var, strings.Split(bad, `"`)[1])
	}
	assertEqual(t, w.refuse(r, "Go", `"flag": false, "item": "x", "who": "me"`, jit.BadParam).Error(),
		"Action 'Go' blocked from state 'A': needs params.add to be an integer >= 0, found <missing>")
	_ = refusalOf(t, must(r.Entity().Action("Go")).Step(r, nil, nil).Err(), jit.BadParam)
}

func TestUndeclaredParametersAreListedOrRefused(t *testing.T) {
	w := newWorld(t, entity("T", "A B", action("Go", `from = ["A"]`, `params = ["a"]`), action("Go", `params = ["b"]`)),
		entity("Strict", "A", "strict_action_params = true", action("Go", `params = [{ name = "a", type = "int" }]`)))
	r := w.put("T", "t", "A", "")
	assertEqual(t, fmt.Sprint(w.run(r, "Go", `"z": 1, "a": 1, "b": 1`).Undeclared), "[b z]")
	assertRecord(t, r, "A", `"a": 1, "b": null, "z": null`)

	strict := w.put("Strict", "s", "A", "")
	assertEqual(t, w.refuse(strict, "Go", `"z": 1, "y": 1`, jit.UndeclaredParam).Var, "y")
	_ = w.refuse(strict, "Go", `"a": true`, jit.BadParam)
	w.accept(strict, "Go", `"a": 1`)
}

func TestConstraintsComeBeforeTheGuard(t *testing.T) {
	w := newWorld(t, entity("T", "A", vars, action("Go", `params = ["why", "next"]`, `guard = "b && c"`,
		`constraints = [{ kind = "param_nonempty", param = "why" }, { kind = "param_greater_than_field", param = "next", field = "n" }]`)))
	r := w.put("T", "t", "A", `"n": 2, "c": false`)
	assertEqual(t, w.refuse(r, "Go", `"why": " ", "next": 2`, jit.Condition).Clause, 0)
	assertEqual(t, w.refuse(r, "Go", `"why": "x", "next": 2`, jit.Condition).Clause, 1)
	assertEqual(t, w.refuse(r, "Go", `"why": "x", "next": 3`, jit.IsTrue).Var, "b")
}

func TestEffects(t *testing.T) {
	for _, test := range []struct{ effects, params, want string }{
		{`"n += 2", "m = n", "n += m"`, ``, `"n": 14, "m": 7`},
		{`"n = 2", "n += 1", "b = true", "c = false"`, ``, `"n": 3, "b": true, "c": false`},
		{`"n -= 3"`, ``, `"n": 2`},
		{`"n -= 9", "n += 1"`, ``, `"n": 1`},
		{`"n -= params.p"`, `"p": 9223372036854775807`, `"n": 0`},
		{`"n = params.p"`, `"p": "8"`, `"n": 8`},
		{`"b = c", "c = false"`, ``, `"b": true, "c": false`},
		{`"s = 'x'"`, ``, `"s": "x"`},
		{`"s = 'x'"`, `"s": "given"`, `"s": "given"`},
		{`"append(xs, 'a')"`, ``, `"xs": ["a", "b", "a", "a"]`},
		{`"remove(xs, 'a')"`, ``, `"xs": ["b"]`},
		{`"remove(xs, 'z')"`, ``, `"xs": ["a", "b", "a"]`},
		{`"remove_at(xs, 1)"`, ``, `"xs": ["a", "a"]`},
		{`"remove_at(xs, params.p)"`, `"p": 3`, `"xs": ["a", "b", "a"]`},
	} {
		t.Run(test.effects, func(t *testing.T) {
			declared := ""
			if strings.HasPrefix(test.params, `"s"`) {
				declared = `params = ["s"]`
			}
			w := newWorld(t, entity("T", "A B", vars, action("Go", `to = "B"`, "effect = ["+test.effects+"]", declared)))
			r := w.put("T", "t", "A", `"n": 5, "xs": ["a", "b", "a"]`)
			w.accept(r, "Go", test.params)
			assertRecord(t, r, "B", test.want)
		})
	}
}

func TestAnOverflowRefusesTheStep(t *testing.T) {
	const most = 1<<63 - 1
	for _, test := range []struct {
		effects  string
		n, p     int64
		accepted bool
	}{
		{`"n += 1"`, most - 1, 0, true},
		{`"b = true", "append(xs, 'a')", "n += 1"`, most, 0, false},
		{`"n += params.p"`, 1, most - 1, true},
		{`"n += params.p"`, 1, most, false},
		{`"n = params.p", "n += 1"`, 0, most, false},
		{`"n = 9223372036854775807", "n += 1"`, 0, 0, false},
		{`"m = n", "m += 1"`, most, 0, false},
		{`"n -= 1", "n += 1"`, most, 0, true},
		{`"n += n", "n += n", "n += n"`, 1<<60 - 1, 0, true},
		{`"n += n", "n += n", "n += n"`, 1 << 60, 0, false},
	} {
		w := newWorld(t, entity("T", "A B", vars, action("Go", `to = "B"`, "effect = ["+test.effects+"]")))
		r, params := w.put("T", "t", "A", fmt.Sprint(`"n": `, test.n)), ""
		if test.p != 0 {
			params = fmt.Sprint(`"p": `, test.p)
		}
		if test.accepted {
			w.accept(r, "Go", params)
		} else {
			_ = w.refuse(r, "Go", params, jit.Overflow)
		}
	}
}

func TestListsAreNotSharedBetweenRecords(t *testing.T) {
	w := newWorld(t, entity("T", "A", vars, action("Add", `effect = ["append(xs, params.x)"]`), action("Drop", `effect = ["remove_at(xs, 0)"]`)))
	r := w.put("T", "t", "A", "")
	for range 3 { // leaves capacity for a fourth
		w.accept(r, "Add", `"x": "a"`)
	}
	clone, seen := r.Clone(), r.Get("xs")
	restored := must(r.Entity().Restore("u", "A", r.Fields()))
	w.accept(r, "Add", `"x": "r"`)
	w.accept(clone, "Add", `"x": "c"`)
	w.accept(restored, "Add", `"x": "u"`)
	w.accept(r, "Drop", "")
	assertRecord(t, r, "A", `"xs": ["a", "a", "r"]`)
	assertRecord(t, clone, "A", `"xs": ["a", "a", "a", "c"]`)
	assertEqual(t, seen.String(), `["a","a","a"]`)
}

func TestEnabled(t *testing.T) {
	w := newWorld(t, entity("T", "A B", vars, action("Plain"), action("Told", `kind = "output"`), action("Later", `from = ["B"]`),
		action("Gated", `params = ["p"]`, `guard = "params.p > n && n >= 1"`), action("Asks", `params = ["p", "q"]`, `guard = "params.p > n"`)))
	var got []string
	for _, option := range must(w.put("T", "t", "A", "").Enabled(w)) {
		line := fmt.Sprint(option.Action.Name(), option.Needs)
		if option.Refusal != nil {
			line += " " + option.Refusal.Reason()
		}
		got = append(got, line)
	}
	assertEqual(t, strings.Join(got, "; "), "Plain[]; Later[] needs status in [B], found A; Gated[p] needs n >= 1, found 0; Asks[p]")
}

func TestHandles(t *testing.T) {
	w := newWorld(t, entity("T", "A", vars, action("Go", `effect = ["n += params.p"]`), action("Stay")), entity("U", "A"))
	r, other := w.put("T", "t", "A", ""), w.put("U", "u", "A", "")
	a := must(r.Entity().Action("Go"))
	p := a.Params(nil).Set("p", value.OfInt(4))
	assertEqual(t, a.Step(r, p, nil).Err(), nil)
	assertEqual(t, must(r.Entity().Field("n")).Of(r).Int(), 4)

	assertErrorContains(t, a.Step(other, p, nil).Err(), "not of the same")
	assertErrorContains(t, must(r.Entity().Action("Stay")).Step(r, p, nil).Err(), "not of the same")
	_, err := a.Run(other, p, nil)
	assertErrorContains(t, err, "not of the same")
	_, err = r.Entity().Field("q")
	assertErrorContains(t, err, `no field "q"`)
	_, err = w.tables.Entity("V")
	assertErrorContains(t, err, `unknown entity type "V"`)
}

func TestTasks(t *testing.T) {
	w := newWorld(t, entity("T", "A", action("Wake"), action("Go", `params = ["due"]`,
		`effect = ["emit Went", "schedule('Wake', 60)", "schedule_at('Wake', due)", "trigger Notify"]`)))
	assertEqual(t, fmt.Sprint(w.run(w.put("T", "t", "A", ""), "Go", `"due": "2030-01-01T00:00:00Z"`).Tasks),
		`[{emit Went 0 null} {schedule Wake 60 null} {schedule_at Wake 0 "2030-01-01T00:00:00Z"} {call Notify 0 null}]`)
}

func TestApplyUsesStoredStatusAndIDs(t *testing.T) {
	w := newWorld(t, entity("Kid", "A", action("Init")), entity("T", "A B C", vars, action("Go", `from = ["A"]`, `to = "B"`,
		`params = ["s"]`, `guard = "b"`, `effect = ["n += params.p", "m += 1", "spawn('Kid', 'Init', kid)"]`)))
	r := w.put("T", "t", "A", "")
	assertEqual(t, must(r.Apply(&jit.Event{Action: "Go", To: "C", Params: values(`"p": "2", "s": "x"`), Spawned: []string{"k9"}})), true)
	assertRecord(t, r, "C", `"n": 2, "m": 1, "s": "x", "kid": "k9"`)

	for _, name := range []string{"Go", "Removed"} { // no block fits
		assertEqual(t, must(r.Apply(&jit.Event{Action: name, To: "B", Params: values(`"s": "y", "i": "3", "n": 9, "Id": "u"`)})), false)
		assertRecord(t, r, "B", `"n": 2, "m": 1, "s": "y", "i": 3, "Id": "t"`)
	}

	r = w.put("T", "old", "A", "")
	must(r.Apply(&jit.Event{Action: "Go", To: "A", Params: values(`"p": -1`)}))
	assertRecord(t, r, "A", `"n": 0, "m": 1, "kid": null`)
	_, err := r.Apply(&jit.Event{Action: "Go", To: "Gone"})
	assertErrorContains(t, err, `no status "Gone"`)
	_, err = w.put("T", "full", "A", `"m": 9223372036854775807`).Apply(&jit.Event{Action: "Go", To: "A"})
	_ = refusalOf(t, err, jit.Overflow)
}

func TestCompileReportsEveryError(t *testing.T) {
	_, err := jit.Compile(spectest.Files(entity("T", "A", action("Go", `to = "B"`)), entity("U", "A", "colour = 1"), entity("Sound", "A")))
	assertErrorContains(t, err, "spec0.ioa.toml:7:")
	assertErrorContains(t, err, "spec1.ioa.toml:5:1: unknown-key")
	_, err = jit.Compile(spectest.Files(entity("T", "A")), "elsewhere")
	assertErrorContains(t, err, "elsewhere")
}
