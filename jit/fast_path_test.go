package jit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// agreesWithTheEvaluator holds a step to the general reading of its guard.
func agreesWithTheEvaluator(t *testing.T, w *world, r *jit.Record, params string) {
	t.Helper()
	a, want := must(r.Entity().Action("Go")), true
	p := a.Params(values(params))
	for _, clause := range jitraw.Node(r.Entity()).Actions[0].Blocks[0].Guard {
		want = want && jitraw.HoldsIn(a, r, p, clause.Cond, w)
	}
	if err := a.Can(r, p, w).Err(); (err == nil) != want {
		t.Errorf("%v with %s: got %v, and the evaluator %v", r.Fields(), params, err, want)
	}
}

func TestSumsAgreeWithTheEvaluator(t *testing.T) {
	numbers := []string{"0", "1", "2", "281474976710656", "281474976710657", "9223372036854775807"}
	for _, guard := range []string{"n + params.k > m", "n - i - params.k <= 1 - m", "len(xs) + 1 == params.k + 0", "i != n", "n + 9223372036854775807 >= m + i"} {
		w := newWorld(t, entity("T", "A", vars, action("Go", fmt.Sprintf("guard = %q", guard))))
		for _, a := range numbers {
			for _, b := range numbers {
				r := w.put("T", a+" "+b, "A", fmt.Sprintf(`"n": %s, "m": %s, "i": -%[1]s, "xs": ["a"]`, a, b))
				for _, k := range numbers {
					agreesWithTheEvaluator(t, w, r, `"k": `+k)
				}
			}
		}
	}
}

func TestStatusPredicatesAgreeWithTheEvaluator(t *testing.T) {
	for _, guard := range []string{
		"S == 'Open'", "S != 'Open'", "S != null", "S in ['Lost', 'Open']", "S not in ['Shut', 'Lost']", "empty(box) || S == 'Shut'",
		"empty(box) || (S in ['Open', 'Shut'] && S != 'Shut')",
	} {
		w := boxes(t, entity("T", "A", action("Go", fmt.Sprintf("guard = %q", strings.ReplaceAll(guard, "S ", "Box[box].status ")))))
		for _, box := range []string{`"open"`, `"shut"`, `"gone"`, `""`, `null`, `["open", "shut"]`, `7`} {
			agreesWithTheEvaluator(t, w, w.put("T", box, "A", `"box": `+box), "")
		}
	}
}

func TestOversizedNumberInArrayKeepsIDsVisible(t *testing.T) {
	w := boxes(t, entity("T", "A", action("Go", `guard = "Box[box].status != 'Shut'"`)))
	_ = w.refuse(w.put("T", "t", "A", `"box": [1e9999, "shut"]`), "Go", "", jit.CrossEntityState)
}

func TestSparseFromStates(t *testing.T) {
	var states strings.Builder
	for i := range 200 {
		fmt.Fprint(&states, " S", i)
	}
	w := newWorld(t, entity("T", states.String(), action("Ends", `from = ["S0", "S199"]`),
		action("Go", `from = ["S0", "S199"]`, `to = "S1"`), action("Go", `from = ["S199", "S7"]`, `to = "S2"`), action("Go", `to = "S3"`)))
	for from, to := range map[string]string{"S0": "S1", "S199": "S1", "S7": "S2", "S8": "S3"} {
		r := w.put("T", from, from, "")
		assertEqual(t, w.step(r, "Ends", "") == nil, to == "S1")
		w.accept(r, "Go", "")
		assertEqual(t, r.Status(), to)
	}
}

var listEdits = entity("T", "A", variable("xs", "list", `["a", "b"]`),
	action("Append", `effect = ["append(xs, params.x)"]`), action("Remove", `effect = ["remove(xs, params.x)"]`),
	action("Pop", `effect = ["remove_at(xs, 0)"]`))

func TestInPlaceEditPreservesSharedList(t *testing.T) {
	e := must(compile(t, listEdits).Entity("T"))
	rapid.Check(t, func(t *rapid.T) {
		records, models := []*jit.Record{must(e.New("t", nil))}, [][]string{{"a", "b"}}
		var lent, copies [][]string
		for range 60 {
			i, x := rapid.IntRange(0, len(records)-1).Draw(t, "record"), rapid.SampledFrom([]string{"a", "b", "c", "d"}).Draw(t, "x")
			r, model := records[i], slices.Clone(models[i])
			op := rapid.SampledFrom([]string{"Append", "Remove", "Append", "Pop", "get", "fields", "handle", "clone"}).Draw(t, "op")
			switch op {
			case "Append":
				models[i] = append(model, x)
			case "Remove":
				models[i] = slices.DeleteFunc(model, func(item string) bool { return item == x })
			case "Pop":
				models[i] = model[min(1, len(model)):]
			case "get":
				lent, copies = append(lent, r.Get("xs").Items()), append(copies, model)
			case "fields":
				lent, copies = append(lent, r.Fields()["xs"].Items()), append(copies, model)
			case "handle":
				lent, copies = append(lent, must(e.Field("xs")).Of(r).Items()), append(copies, model)
			case "clone":
				records, models = append(records, r.Clone()), append(models, model)
			}
			if a, err := e.Action(op); err == nil {
				a.Step(r, a.Params(nil).Set("x", value.OfString(x)), nil)
			}
		}
		for _, r := range records {
			lent = append(lent, r.Get("xs").Items())
		}
		if want := slices.Concat(copies, models); !slices.EqualFunc(lent, want, slices.Equal) {
			t.Fatalf("got %q, want %q", lent, want)
		}
	})
}

func TestListEditsAllocateOnlyToGrow(t *testing.T) {
	e := must(compile(t, listEdits).Entity("T"))
	r := must(e.New("t", nil))
	var edits []func()
	for _, name := range []string{"Append", "Remove", "Append", "Pop"} {
		a := must(e.Action(name))
		p := a.Params(values(`"x": "x"`))
		edits = append(edits, func() { assertEqual(t, a.Step(r, p, nil).Accepted(), true) })
	}
	assertEqual(t, testing.AllocsPerRun(20, func() {
		for _, edit := range edits {
			edit()
		}
	}), 0)
}
