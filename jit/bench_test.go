package jit_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/jit"
)

// stepCases lists the actions of sized, and whether each is accepted.
var stepCases = []struct {
	action, params string
	accepted       bool
}{
	{"Accepted", "", true},
	{"AcceptedWithParams", `"size": "3", "note": "x"`, true},
	{"AcceptedWithComputedEffect", `"size": 3`, true},
	{"AcceptedWithReference", `"box": "open"`, true},
	{"AcceptedByRelated", "", true},
	{"RefusedByStatus", "", false},
	{"RefusedByGuard", "", false},
	{"RefusedByParam", `"size": "many"`, false},
	{"RefusedByRelated", "", false},
}

// newSizedRecord returns a record whose entity has as many more states, counters and actions as size says, and its world.
func newSizedRecord(t testing.TB, size int) (*jit.Record, jit.World) {
	states, body := "A B", []string{vars}
	for i := range size {
		states += fmt.Sprint(" S", i)
		body = append(body, variable(fmt.Sprint("v", i), "counter", "0"),
			action(fmt.Sprint("Step", i), fmt.Sprintf(`from = ["S%d"]`, i), fmt.Sprintf(`effect = ["v%d += 1"]`, i)))
	}
	w := &world{tables: compile(t, box, entity("T", states, append(body,
		action("Accepted", `from = ["A"]`, `guard = "c"`, `effect = ["n += 1"]`),
		action("AcceptedWithParams", `params = ["size", "note"]`, `guard = "m + params.size > 2"`, `effect = ["n += params.size"]`),
		action("AcceptedWithComputedEffect", `effect = ["n = m + 3 * params.size"]`),
		action("AcceptedWithReference", `params = ["box"]`),
		action("AcceptedByRelated", `guard = "Box[box].status == 'Open'"`, `effect = ["b = false"]`),
		action("RefusedByStatus", `from = ["B"]`),
		action("RefusedByGuard", `guard = "c && m >= 1"`),
		action("RefusedByParam", `effect = ["n += params.size"]`),
		action("RefusedByRelated", `guard = "Box[box].status == 'Shut'"`))...))}
	w.put("Box", "open", "Open", "")
	return w.put("T", "t", "A", `"box": "open"`), w
}

func BenchmarkStep(b *testing.B) {
	for _, size := range []int{0, 1000} {
		r, w := newSizedRecord(b, size)
		for _, test := range stepCases {
			a := must(r.Entity().Action(test.action))
			var p *jit.Params
			if test.params != "" {
				p = a.Params(values(test.params))
			}
			b.Run(fmt.Sprintf("%dActions/%s", len(r.Entity().Actions()), test.action), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if a.Step(r, p, w).Accepted() != test.accepted {
						b.Fatal("wrong result")
					}
				}
			})
		}
	}
}

func BenchmarkRun(b *testing.B) {
	w := &world{tables: compile(b, box, entity("T", "A", vars, action("Alone", `effect = ["n += 1"]`),
		action("OneReaction", `effect = ["n += 1"]`, trigger("t", "Box.Lose", sameID))))}
	w.put("Box", "1", "Open", "")
	r := w.put("T", "1", "A", "")
	for _, a := range r.Entity().Actions() {
		b.Run(a.Name(), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(a.Run(r, nil, w))
			}
		})
	}
}

func TestAStepAllocatesNothing(t *testing.T) {
	r, w := newSizedRecord(t, 3)
	for _, test := range stepCases {
		a := must(r.Entity().Action(test.action))
		p := a.Params(values(test.params))
		if n := testing.AllocsPerRun(20, func() { assertEqual(t, a.Step(r, p, w).Accepted(), test.accepted) }); n != 0 {
			t.Errorf("%s allocates %v times", test.action, n)
		}
	}
}

func TestDependenciesAreMinimal(t *testing.T) {
	const own = "github.com/temper/temper/"
	allowed := []string{
		own + "jit", own + "spec", own + "value", own + "finding", own + "internal/ir", own + "internal/tomltree",
		"github.com/pelletier/go-toml/v2", "golang.org/x/sync/errgroup",
	}
	deps := strings.Fields(string(must(exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", ".").Output())))
	if !slices.Contains(deps, own+"spec") {
		t.Fatalf("go list printed %v", deps)
	}
	for _, dep := range deps {
		if !slices.ContainsFunc(allowed, func(root string) bool { return strings.HasPrefix(dep+"/", root+"/") }) {
			t.Errorf("jit depends on %s", dep)
		}
	}
}
