package protocol_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/bench/protocol"
	"github.com/temper/temper/bench/rumur"
	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
	"github.com/temper/temper/verify"
)

// forEachVariant runs test on each protocol, with and without its bug.
func forEachVariant(t *testing.T, test func(t *testing.T, p protocol.Protocol, withBug bool)) {
	t.Helper()
	for _, p := range protocol.All {
		for _, withBug := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/bug=%t", p.Name, withBug), func(t *testing.T) { test(t, p, withBug) })
		}
	}
}

func TestVerifyFindsOnlyTheSeededBug(t *testing.T) {
	forEachVariant(t, func(t *testing.T, p protocol.Protocol, withBug bool) {
		if t.Parallel(); testing.Short() && p.Name == "mesi" {
			t.Skip("it takes 40 s under the race detector; scripts/test runs it without")
		}
		files, err := p.Specs(withBug)
		if err != nil {
			t.Fatal(err)
		}
		report, err := verify.Run(t.Context(), spectest.Load(t, files), verify.Options{Z3: "no-such-solver"})
		if err != nil {
			t.Fatal(err)
		}
		isFound := slices.ContainsFunc(report.Findings, func(f finding.Finding) bool {
			return f.Rule == "invariant-violated" && f.Name == p.BugInvariant && len(f.Trace) > 0
		})
		if isFound != withBug || (report.Verdict == finding.Pass) == withBug {
			for _, f := range report.Findings {
				t.Log(f.Rule, f.Message)
			}
			t.Errorf("the verdict is %s, and %s is violated: %t", report.Verdict, p.BugInvariant, isFound)
		}
	})
}

func TestRumurFindsOnlyTheSeededBug(t *testing.T) {
	for _, program := range []string{"rumur", "gcc"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program, "is not installed")
		}
	}
	forEachVariant(t, func(t *testing.T, p protocol.Protocol, withBug bool) {
		t.Parallel()
		model, err := p.Murphi(3, withBug)
		if err != nil {
			t.Fatal(err)
		}
		result, err := rumur.Check(t.Context(), t.TempDir(), model, rumur.Options{Symmetry: true})
		if err != nil {
			t.Fatal(err)
		}
		got := strings.Join(result.Errors, "\n")
		if withBug && !strings.Contains(got, p.BugInvariant) || !withBug && got != "" || result.StateCount == 0 {
			t.Errorf("got %+v", result)
		}
	})
}

func TestRandomWalksFindOnlyTheSeededBug(t *testing.T) {
	forEachVariant(t, func(t *testing.T, p protocol.Protocol, withBug bool) {
		files, err := p.Specs(withBug)
		if err != nil {
			t.Fatal(err)
		}
		program := ir.Compile(spectest.Load(t, files))
		w := walker{t: t, program: program, rng: rand.New(rand.NewPCG(1, 1)), accepted: map[*ir.Action]bool{}}
		engine := transaction.NewEngine(jitraw.New(program))
		for range 20 {
			w.walk(transaction.NewMemory(engine), 500)
		}
		if withBug {
			if !slices.Contains(w.violations, p.BugInvariant) {
				t.Errorf("got the violations %q, want %s", w.violations, p.BugInvariant)
			}
			return
		}
		if len(w.violations) > 0 {
			t.Errorf("got the violations %q", w.violations)
		}
		for _, e := range program.Entities {
			for i := range e.Actions {
				if !w.accepted[&e.Actions[i]] {
					t.Errorf("%s.%s was never accepted", e.Name, e.Actions[i].Name)
				}
			}
		}
	})
}

// walker sends random requests, and records the broken invariants and lost reactions.
type walker struct {
	t          *testing.T
	program    *ir.Program
	rng        *rand.Rand
	accepted   map[*ir.Action]bool
	violations []string
}

// ids are the records that each type starts with, and the values of every parameter that names one.
var ids = []string{"a", "b", "c"}

func (w *walker) walk(store *transaction.Memory, length int) {
	for entity := range w.program.Entities {
		for _, id := range ids {
			w.run(store, transaction.Create(ir.EntityID(entity), id, nil))
		}
	}
	for range length {
		if pending := store.AllPending(); len(pending) > 0 && w.rng.IntN(8) == 0 {
			w.run(store, transaction.Fire(pending[w.rng.IntN(len(pending))]))
			continue
		}
		entity := ir.EntityID(w.rng.IntN(len(w.program.Entities)))
		if actions, records := w.program.Entities[entity].Actions, store.Records(entity); len(actions) > 0 {
			action, id := w.rng.IntN(len(actions)), records[w.rng.IntN(len(records))].ID()
			for range 1 + len(actions[action].Params) { // a guard may accept few of the values
				if w.run(store, transaction.Send(entity, id, ir.ActionID(action), w.drawParams(store, &actions[action]))) {
					break
				}
			}
		}
	}
}

func (w *walker) drawParams(store *transaction.Memory, action *ir.Action) value.Object {
	params := value.Object{}
	for _, name := range action.Params {
		params[name] = value.OfString(ids[w.rng.IntN(8)/7]) // mostly one record, so that nodes contend
		if name == "number" {
			params[name] = w.drawCounterValue(store)
		}
	}
	return params
}

// drawCounterValue returns the value of a counter of some type's first record.
func (w *walker) drawCounterValue(store *transaction.Memory) value.Value {
	var values []value.Value
	for entity, e := range w.program.Entities {
		for id, field := range e.Fields {
			if field.Kind == ir.CounterField {
				values = append(values, jitraw.Get(store.Records(ir.EntityID(entity))[0], ir.FieldID(id)))
			}
		}
	}
	return values[w.rng.IntN(len(values))]
}

// run executes request, checks the invariants, and reports whether it committed.
func (w *walker) run(store *transaction.Memory, request transaction.Request) bool {
	result, err := store.Run(request)
	if err != nil {
		w.t.Fatal(err)
	}
	if refusal := result.Refusal; refusal != nil {
		if request.Pending != nil || refusal.Reason == transaction.LostReaction {
			w.addViolation(refusal.Message)
		}
		return false
	}
	for _, step := range result.Steps {
		if step.Action != ir.None {
			w.accepted[&w.program.Entities[step.Entity].Actions[step.Action]] = true
		}
	}
	for entity, e := range w.program.Entities {
		for _, invariant := range e.Invariants {
			for _, record := range store.Records(ir.EntityID(entity)) {
				if holds, err := store.Holds(record, invariant.Assert); !holds || err != nil {
					w.addViolation(invariant.Name)
				}
			}
		}
	}
	return true
}

func (w *walker) addViolation(text string) {
	if !slices.Contains(w.violations, text) {
		w.violations = append(w.violations, text)
	}
}
