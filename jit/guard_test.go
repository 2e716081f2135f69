package jit_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/temper/temper/jit"
)

var box = entity("Box", "Open Shut Lost", action("Close", `from = ["Open"]`, `to = "Shut"`), action("Lose", `to = "Lost"`))

// boxes returns a world with the boxes "open" and "shut".
func boxes(t *testing.T, specs ...string) *world {
	t.Helper()
	w := newWorld(t, append(specs, box)...)
	w.put("Box", "open", "Open", "")
	w.put("Box", "shut", "Shut", "")
	return w
}

func TestBoundsAtTheirEdges(t *testing.T) {
	for op, want := range map[string]string{"<": "100", "<=": "110", "==": "010", "!=": "101", ">=": "011", ">": "001"} {
		for _, guard := range []string{"n %s 1", "i %s 1", "len(xs) %s 1", "n + 0 %s 1", "n %s m"} {
			guard = fmt.Sprintf(guard, op)
			w := newWorld(t, entity("T", "A", vars, action("Go", fmt.Sprintf("guard = %q", guard))))
			for n, list := range []string{`[]`, `["a"]`, `["a", "a"]`} {
				r := w.put("T", list, "A", fmt.Sprintf(`"n": %d, "i": %[1]d, "m": 1, "xs": %s`, n, list))
				if accepted := w.step(r, "Go", "") == nil; accepted != (want[n] == '1') {
					t.Errorf("%s at %d: accepted is %v", guard, n, accepted)
				}
			}
		}
	}
}

func TestMembershipInShortAndLongLists(t *testing.T) {
	for _, literals := range []string{"'', 'a'", "'', 'a', 'b', 'c', 'd'"} {
		for x, isMember := range map[string]bool{`"a"`: true, `""`: true, `"z"`: false, `null`: false, `0`: false, `["a"]`: false} {
			for op, want := range map[string]bool{"in": isMember, "not in": !isMember} {
				guard := fmt.Sprintf("x %s [%s]", op, literals)
				w := newWorld(t, entity("T", "A", variable("x", "string", `""`), action("Go", fmt.Sprintf("guard = %q", guard))))
				if accepted := w.step(w.put("T", "t", "A", `"x": `+x), "Go", "") == nil; accepted != want {
					t.Errorf("%s with x = %s: accepted is %v", guard, x, accepted)
				}
			}
		}
	}
}

// A trigger's guard may read any field as any value, so it shows every rule of evaluation.
func TestConditions(t *testing.T) {
	const most = "9223372036854775807"
	for _, test := range []struct {
		cond, fields string
		want         bool
	}{
		{"x", `"x": true`, true}, {"x", `"x": 1`, false}, {"!x", ``, true}, {"x == false", ``, false},
		{"x == y", ``, true}, {"x == null", `"x": ""`, false}, {"x == 1", `"x": "1"`, false}, {"x == 1", `"x": true`, false},
		{"x == y", `"x": ["a", "b"], "y": ["a", "b"]`, true}, {"x == y", `"x": ["a", "b"], "y": ["b", "a"]`, false},
		{"x == y", `"x": {"a": 1, "b": 2}, "y": {"b": 2, "a": 1}`, true},
		{"x < 1", ``, false}, {"x >= 1", ``, false}, {"x <= 1", `"x": "0"`, false},
		{"x > 1 && x < 2", `"x": 1.5`, true}, {"x < y", `"x": 9.5, "y": 1e1`, true},
		{"x > " + most, `"x": 9223372036854775808`, true}, {"x <= 1", `"x": 1.0000000000000000001`, false},
		{"x + x > x", `"x": ` + most, true}, {"x + x - x == x", `"x": ` + most, true}, {"0 - x - x < 0", `"x": ` + most, true},
		{"x + y == 1", `"x": 0.25, "y": 0.75`, true}, {"x + 1 > 0", ``, false}, {"1 - x == -1", `"x": 2`, true},
		{"x in ['a', 'b']", `"x": "b"`, true}, {"x in ['a']", ``, false}, {"x not in ['a']", ``, true},
		{"'a' in x", `"x": ["a"]`, true}, {"'a' in x", `"x": "a"`, false}, {"y not in x", `"x": [""]`, true},
		{"len(x) == 0", `"x": []`, true}, {"len(x) == 0", `"x": ""`, false},
		{"empty(x)", ``, true}, {"empty(x)", `"x": ""`, true}, {"empty(x)", `"x": []`, true},
		{"empty(x)", `"x": 0`, false}, {"empty(x)", `"x": " "`, false}, {"empty(x)", `"x": {}`, false},
		{"x => y", ``, true}, {"x => y", `"x": true`, false}, {"x || y", `"y": true`, true}, {"x || y", ``, false},
		{"status == 'A' && Id == 't'", ``, true},
		{"Box[x].status == 'Open'", `"x": "open"`, true}, {"Box[x].status == 'Open'", `"x": "shut"`, false},
		{"Box[x].status == null", `"x": "nowhere"`, true}, {"Box[x].status == null", `"x": 7`, true},
		{"Box[x].status == 'Open'", `"x": []`, false}, {"Box[x].status == 'Open'", `"x": [""]`, false},
		{"Box[x].status == 'Open'", `"x": ["open", ""]`, true}, {"Box[x].status == 'Open'", `"x": ["open", "shut"]`, false},
		{"Box[x].status != 'Open'", `"x": ["open", "shut"]`, false}, {"!(Box[x].status == 'Open')", `"x": ["open", "shut"]`, true},
		{"Box[x].status != 'Shut'", `"x": [1, "shut"]`, false},
		{"Box[x].status == Box[y].status", `"x": ["open", "open"], "y": "open"`, true},
		{"Box[x].status == Box[y].status", `"x": "open", "y": ["open", "shut"]`, false},
		{"T[Id].status == 'A'", ``, true}, {"Unloaded[x].status == null", `"x": "u"`, true},
	} {
		w := boxes(t, entity("T", "A", action("Note"), action("Go", trigger("t", "T.Note", sameID, fmt.Sprintf("guard = %q", test.cond)))))
		r := w.put("T", "t", "A", test.fields)
		if sent := must(must(r.Entity().Action("Go")).Run(r, nil, w)).Reactions[0].Outcome == jit.Accepted; sent != test.want {
			t.Errorf("%s with {%s} is %v", test.cond, test.fields, sent)
		}
	}
}

func TestBothDialectsGiveTheSameRefusal(t *testing.T) {
	const predicate = `type = "cross_entity_state", entity_type = "Box", entity_id_source = "box", `
	const blocked = "cross_entity_state on 'box' requires Box "
	for _, test := range []struct{ table, expression, box, want string }{
		{`type = "state_in", values = ["B", "C"]`, "status in ['B', 'C']", "", "state_in requires state in [B,C], found A"},
		{`type = "state_in", values = ["B"]`, "status == 'B'", "", "state_in requires state in [B], found A"},
		{`type = "min_count", var = "n", min = 2`, "n > 1", "", "min_count on 'n' requires >= 2, found 1"},
		{`type = "max_count", var = "n", max = 1`, "n <= 0", "", "max_count on 'n' requires < 1, found 1"},
		{`type = "is_true", var = "b"`, "b", "", "is_true on 'b' requires true, found false"},
		{`type = "is_true", var = "b"`, "b == true", "", "is_true on 'b' requires true, found false"},
		{`type = "is_false", var = "c"`, "!c", "", "is_false on 'c' requires false, found true"},
		{`type = "is_false", var = "c"`, "c == false", "", "is_false on 'c' requires false, found true"},
		{`type = "list_contains", var = "xs", value = "x"`, "'x' in xs", "", "list_contains on 'xs' requires contains 'x'"},
		{`type = "list_length_min", var = "xs", min = 2`, "len(xs) >= 2", "", "list_length_min on 'xs' requires length >= 2, found 0"},
		{predicate + `required_status = ["Open", "Lost"]`, "empty(box) || Box[box].status in ['Open', 'Lost']", "shut",
			blocked + "status in [Open,Lost], found Shut"},
		{predicate + `required_status = ["Open"], required = true`, "Box[box].status == 'Open'", "", blocked + "status in [Open], found <missing>"},
		{predicate + `forbidden_status = ["Shut"]`, "Box[box].status not in ['Shut']", "shut", blocked + "status not in [Shut], found Shut"},
		{predicate + `forbidden_status = ["Shut"], required = true`, "Box[box].status != null && Box[box].status not in ['Shut']", "nowhere",
			blocked + "status not in [Shut], found <missing>"},
		{predicate + `required_status = ["Open"], forbidden_status = ["Lost"], required = true`,
			"Box[box].status in ['Open'] && Box[box].status not in ['Lost']", "shut", blocked + "status in [Open] and not in [Lost], found Shut"},
		{predicate + `required_status = ["Shut"], forbidden_status = ["Shut"]`,
			"empty(box) || (Box[box].status in ['Shut'] && Box[box].status not in ['Shut'])", "shut", blocked + "status in [Shut] and not in [Shut], found Shut"},
		{predicate + `required = true`, "Box[box].status != null", "", blocked + "to exist, found <missing>"},
	} {
		var digests []string
		for _, guard := range []string{"[{ " + test.table + " }]", fmt.Sprintf("%q", test.expression)} {
			w := boxes(t, entity("T", "A B C", vars, action("Go", "guard = "+guard)))
			err := w.step(w.put("T", "t", "A", fmt.Sprintf(`"n": 1, "box": %q`, test.box)), "Go", "")
			assertEqual(t, fmt.Sprint(err), "Action 'Go' blocked from state 'A': guard "+test.want)
			digests = append(digests, w.tables.Digest())
		}
		assertEqual(t, digests[0], digests[1])
	}
}

func TestAnyOtherClauseIsQuoted(t *testing.T) {
	w := newWorld(t, entity("T", "A", vars, action("Go", `params = ["size"]`, `guard = "c && n + params.size <= m && (b || s == 'x')"`)))
	r := w.put("T", "t", "A", `"n": 2, "m": 4`)
	refusal := w.refuse(r, "Go", `"size": 3`, jit.Condition)
	assertEqual(t, refusal.Error(), "Action 'Go' blocked from state 'A': guard condition requires n + params.size <= m, found 5")
	assertEqual(t, refusal.Clause, 1)
	assertEqual(t, w.refuse(r, "Go", `"size": 2`, jit.Condition).Reason(), "needs b || s == 'x'")
}

func TestAResultOutlivesLaterSteps(t *testing.T) {
	w := newWorld(t, entity("T", "A B", vars, action("Go", `guard = "n >= 1"`), action("Add", `to = "B"`, `effect = ["n += 1"]`)))
	r := w.put("T", "t", "A", "")
	result := must(r.Entity().Action("Go")).Step(r, nil, nil)
	w.accept(r, "Add", "")
	assertErrorContains(t, result.Err(), "from state 'A': guard min_count on 'n' requires >= 1, found 0")
}

func TestTwoStatusPredicatesOnOneReferenceMustBothHold(t *testing.T) {
	const predicate = `{ type = "cross_entity_state", entity_type = "Box", entity_id_source = "box", required_status = [%s] }`
	w := boxes(t, entity("T", "A", action("Go", fmt.Sprintf("guard = ["+predicate+", "+predicate+"]", `"Open", "Lost"`, `"Shut", "Lost"`))))
	w.put("Box", "lost", "Lost", "")
	assertEqual(t, w.refuse(w.put("T", "1", "A", `"box": "shut"`), "Go", "", jit.CrossEntityState).Clause, 0)
	assertEqual(t, w.refuse(w.put("T", "2", "A", `"box": "open"`), "Go", "", jit.CrossEntityState).Clause, 1)
	w.accept(w.put("T", "3", "A", `"box": "lost"`), "Go", "")
	w.accept(w.put("T", "4", "A", `"box": []`), "Go", "")
}

func TestReadingAMissingRecordCreatesNothing(t *testing.T) {
	w := boxes(t, entity("T", "A", action("Go", `guard = "Box[box].status == 'Open'"`)))
	assertEqual(t, w.refuse(w.put("T", "t", "A", `"box": "nowhere"`), "Go", "", jit.CrossEntityState).Reason(),
		"needs Box status in [Open], found <missing>")
	assertEqual(t, must(w.Record("Box", "nowhere")), nil)
}

type outside struct{ jit.World }

func (outside) Status(entity, id string) (string, error) { return strings.ToUpper(entity + id), nil }

func TestAWorldMayKnowTypesThatAreNotLoaded(t *testing.T) {
	w := newWorld(t, entity("T", "A", action("Go", `guard = "Far[far].status == 'FAR1'"`)))
	r := w.put("T", "t", "A", `"far": "1"`)
	_ = w.refuse(r, "Go", "", jit.CrossEntityState)
	_, err := must(r.Entity().Action("Go")).Run(r, nil, outside{World: w})
	assertEqual(t, err, nil)
}

var errDown = errors.New("the store is down")

type broken struct{ jit.World }

func (broken) Record(string, string) (*jit.Record, error) { return nil, errDown }

func TestAFailedReadIsNotAMissingRecord(t *testing.T) {
	w := boxes(t, entity("T", "A B", action("Go", `to = "B"`, `guard = "Box[box].status != 'Shut'"`),
		action("Tell", `to = "B"`, trigger("t", "Box.Close", byField("box")))))
	r := w.put("T", "t", "A", `"box": "shut"`)
	assertEqual(t, must(r.Entity().Action("Go")).Step(r, nil, broken{World: w}).Err(), errDown)
	_, err := must(r.Entity().Action("Tell")).Run(r, nil, broken{World: w})
	assertEqual(t, err, errDown)
	_, err = r.Enabled(broken{World: w})
	assertEqual(t, err, errDown)
	assertRecord(t, r, "A", "")
}
