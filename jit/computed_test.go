package jit_test

import (
	"encoding/json/v2"
	"fmt"
	"testing"

	"github.com/temper/temper/jit"
)

var ledgerVariables = fmt.Sprintln(variable("n", "counter", "10") + "\n" + variable("m", "counter", "4") + "\n" + variable("i", "int", "-6") + "\n" +
	variable("s", "string", `"a"`) + "\n" + variable("u", "string", `"b"`) + "\n" + variable("xs", "list", `["a", "b"]`) + "\n" + variable("ys", "list", "[]"))

func TestEffectsTakeComputedValues(t *testing.T) {
	for effects, want := range map[string]string{
		`"n = m + 2 * params.p - 1"`:  `"n": 9`,
		`"n = m - n"`:                 `"n": 0`,
		`"n += i"`:                    `"n": 4`,
		`"m += i"`:                    `"m": 0`,
		`"n -= i"`:                    `"n": 16`,
		`"n -= m * 3"`:                `"n": 0`,
		`"m += 1", "n = m + len(xs)"`: `"n": 7`,
		`"s = u", "u = status"`:       `"s": "b", "u": "B"`,
		`"s = params.text", "u = Id"`: `"s": "t", "u": "id"`,
		`"ys = xs", "append(ys, u)", "remove(xs, s)"`:          `"xs": ["b"], "ys": ["a", "b", "b"]`,
		`"remove_at(xs, len(xs) - 1)", "remove_at(xs, m - n)"`: `"xs": ["a"]`,
		`"ys = params.items"`:                                  `"ys": ["z"]`,
	} {
		w := newWorld(t, entity("T", "A B", ledgerVariables, action("Go", `to = "B"`, "effect = ["+effects+"]")))
		r := w.put("T", "id", "A", "")
		w.accept(r, "Go", `"p": "3", "text": "t", "items": ["z"]`)
		assertRecord(t, r, "B", want)
	}
}

func TestComputedEffectRefusals(t *testing.T) {
	w := newWorld(t, entity("T", "A", ledgerVariables, action("Go", `effect = ["s = u", "n = 2 * params.p - params.q"]`)))
	r := w.put("T", "id", "A", "")
	_ = w.refuse(r, "Go", `"p": -1, "q": 0`, jit.BadParam)
	_ = w.refuse(r, "Go", `"p": 9223372036854775807, "q": 0`, jit.Overflow)
	w.accept(r, "Go", `"p": 9223372036854775807, "q": 9223372036854775807`)
	assertRecord(t, r, "A", `"n": 9223372036854775807`)
}

func TestArgumentsTakeComputedValues(t *testing.T) {
	w := newWorld(t, entity("Sink", "A", action("Take")), entity("T", "A", ledgerVariables,
		action("Go", `params = ["m"]`, `effect = ["n += 1"]`,
			trigger("t", "Sink.Take", sameID, `args = { total = "n + 2 * params.m", count = "len(xs)", nothing = "unset + 1" }`))))
	sink := w.put("Sink", "id", "A", "")
	w.run(w.put("T", "id", "A", ""), "Go", `"m": "5"`, "[0] t id accepted")
	assertRecord(t, sink, "A", `"total": 21, "count": 2, "nothing": null`)
}

func newReferenceWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, box, entity("T", "A",
		"[[state]]\nname = \"owner\"\ntype = \"ref\"\nentity_type = \"Box\"", variable("ids", "list", "[]"), variable("one", "string", `""`),
		action("Store", `params = ["one", "many", "note"]`),
		action("Copy", `effect = ["one = note"]`),
		action("Own", `params = [{ name = "owner", type = "ref", entity_type = "Box" }]`),
		action("Disown", `effect = ["owner = ''"]`),
		action("Append", `effect = ["append(ids, params.id_to_add)"]`),
		action("Read", `guard = "Box[many].status != null || Box[ids].status != null"`,
			trigger("t", "Box.Close", byField("one")), trigger("u", "Box.Close", byField("input")))))
	w.tables = must(jit.ReadTables(must(json.Marshal(w.tables))))
	return w
}

func TestReferenceHoldsOnlyIDs(t *testing.T) {
	w := newReferenceWorld(t)
	r := w.put("T", "id", "A", "")
	for _, params := range []string{`"one": "a"`, `"one": null`, `"one": ""`, `"many": ["a", "b"]`, `"many": []`, `"many": "a"`, `"note": 42`} {
		w.accept(r, "Store", params)
	}
	for _, params := range []string{`"one": 42`, `"one": ["a"]`, `"one": {}`, `"many": true`, `"many": ["a", 1]`, `"many": [""]`} {
		_ = w.refuse(r, "Store", params, jit.BadReference)
	}
	assertEqual(t, w.refuse(r, "Copy", "", jit.BadReference).Reason(), "needs the reference one to be an id or empty, found 42")
	w.accept(r, "Store", `"note": "a"`)
	w.accept(r, "Copy", "")
	w.accept(r, "Append", `"id_to_add": "a"`)
	_ = w.refuse(r, "Append", `"id_to_add": ""`, jit.BadReference)

	must(r.Entity().New("x", values(`"input": "a"`)))
	_, err := r.Entity().New("x", values(`"input": 42`))
	assertErrorContains(t, err, `the reference "input" of a new T must be an id or empty`)
}

func TestRefIsSetOnce(t *testing.T) {
	w := newReferenceWorld(t)
	r := w.put("T", "id", "A", "")
	w.accept(r, "Disown", "")
	_ = w.refuse(r, "Own", "", jit.BadParam)
	_ = w.refuse(r, "Own", `"owner": ""`, jit.BadParam)
	w.accept(r, "Own", `"owner": "a"`)
	w.accept(r, "Own", `"owner": "a"`)
	_ = w.refuse(r, "Own", `"owner": "b"`, jit.RefChanged)
	_ = w.refuse(r, "Disown", "", jit.RefChanged)
}

func TestGeneratedIDCannotReplaceARef(t *testing.T) {
	w := newWorld(t, entity("Box", "Open", action("Init")), entity("T", "A",
		variable("child", "string", `""`), variable("box", "ref", `""`), `entity_type = "Box"`,
		action("Make", `effect = ["spawn('Box', 'Init', child)", "box = child"]`)))
	r := w.put("T", "id", "A", "")
	w.accept(r, "Make", "")
	_ = w.refuse(r, "Make", "", jit.RefChanged)
}

func TestSourceParameterIsRequired(t *testing.T) {
	w := newWorld(t, entity("T", "A", "strict_action_params = true", action("Go", `params = [{ name = "user", source = "authenticated_subject" }]`)))
	r := w.put("T", "id", "A", "")
	_ = w.refuse(r, "Go", "", jit.BadParam)
	assertEqual(t, w.refuse(r, "Go", `"user": ""`, jit.BadParam).Required, "a non-empty string")
	w.accept(r, "Go", `"user": "ann"`)
}

func TestNullableParameterAcceptsNull(t *testing.T) {
	w := newWorld(t, entity("T", "A", "strict_action_params = true",
		action("Go", `params = [{ name = "note", nullable = true }, { name = "title" }]`)))
	r := w.put("T", "id", "A", "")
	w.accept(r, "Go", `"note": null`)
	_ = w.refuse(r, "Go", `"title": null`, jit.BadParam)
}

func TestComputedEffectOverflows(t *testing.T) {
	for _, c := range []struct{ effect, fields string }{
		{"n -= i", `"i": -9223372036854775808`},
		{"n = 1000 * m", `"m": 9223372036854776`},
		{"n = 4611686018427387904 * m", `"m": 2`},
		{"n = m - -9223372036854775808", `"m": 0`},
		{"n += m + m + m", `"m": 3074457345618258600`},
	} {
		w := newWorld(t, entity("T", "A", ledgerVariables, action("Go", fmt.Sprintf("effect = [%q]", c.effect))))
		_ = w.refuse(w.put("T", "id", "A", c.fields), "Go", "", jit.Overflow)
	}
}
