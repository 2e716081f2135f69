package jit_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/temper/temper/jit"
)

func TestFieldInvariantsAreChecksAndNoPartOfAStep(t *testing.T) {
	w := newWorld(t, entity("T", "A B", action("Go", `to = "B"`, `params = ["title"]`), `
[[field_invariant]]
name = "Titled"
when = { field = "Status", equals = "B" }
require = { not = { field = "title", empty = true } }
message = "give it a title"

[[field_invariant]]
name = "Small"
assert = "size == null || size < 10"`))
	r := w.put("T", "t", "A", "")
	assertEqual(t, len(must(r.Check(nil, nil))), 0)
	w.accept(r, "Go", "")
	assertEqual(t, fmt.Sprint(must(r.Check(nil, nil))), `[T "t" breaks Titled: give it a title]`)
	assertEqual(t, fmt.Sprint(must(w.put("T", "big", "B", `"title": "x", "size": 10.5`).Check(nil, nil))),
		`[T "big" breaks Small: needs size == null || size < 10]`)
}

func TestCrossInvariants(t *testing.T) {
	w := boxes(t, entity("T", "A", action("Go"), action("Stay")), `version = 1
[[invariant]]
name = "NotShut"
on = "T.*"
assert = 'related(Box, box).status not in ["Shut"]'

[[invariant]]
name = "Red"
on = "T.Go"
kind = "eventual"
window_ms = 500
assert = 'related(Box, box).Color in ["red"]'`)
	w.put("Box", "red", "Open", `"Color": "red"`)
	for _, test := range []struct{ box, action, want string }{
		{"red", "Go", "[]"}, {"open", "Stay", "[]"}, {"open", "Go", "[Red]"}, {"shut", "Stay", "[NotShut]"},
		{"nowhere", "Go", "[NotShut Red]"}, {"", "Stay", "[NotShut]"},
	} {
		r := w.put("T", test.box+test.action, "A", fmt.Sprintf(`"box": %q`, test.box))
		var names []string
		for _, violation := range must(r.Check(must(r.Entity().Action(test.action)), w)) {
			names = append(names, violation.Name)
			assertEqual(t, violation.Window == 500*time.Millisecond, violation.Name == "Red")
		}
		assertEqual(t, fmt.Sprint(names), test.want)
	}
	_, err := w.put("T", "t", "A", `"box": "red"`).Check(nil, broken{World: w})
	assertEqual(t, err, errDown)
}

func TestReferenceEqualsHasItsOwnWording(t *testing.T) {
	const prefix = "ReferenceContractViolation:ReferenceEqualityViolation:entity=T:operation=Go:subject=box:Box:expected=box="
	for _, guard := range []string{`[{ type = "reference_equals", reference = "box", param = "claimed" }]`, `"!empty(box) && params.claimed == box"`} {
		w := boxes(t, entity("T", "A", "[[state]]\nname = \"box\"\ntype = \"ref\"\nentity_type = \"Box\"",
			action("Go", `params = [{ name = "claimed", type = "ref", entity_type = "Box" }]`, "guard = "+guard)))
		r := w.put("T", "t", "A", `"box": "open"`)
		w.accept(r, "Go", `"claimed": "open"`)
		assertEqual(t, w.refuse(r, "Go", `"claimed": "shut"`, jit.ReferenceEquals).Error(), prefix+"open:supplied=claimed=shut")
		assertEqual(t, w.refuse(w.put("T", "new", "A", ""), "Go", `"claimed": "shut"`, jit.ReferenceEquals).Error(), prefix+"<unset>:supplied=claimed=shut")
	}
}
