package jit_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// entity returns a spec whose first state is the initial one. The body may begin with more keys of [automaton].
func entity(name, states string, body ...string) string {
	names := strings.Fields(states)
	return fmt.Sprintf("[automaton]\nname = %q\nstates = %s\ninitial = %q\n%s\n", name, must(json.Marshal(names)), names[0],
		strings.Join(body, "\n"))
}

func variable(name, kind, initial string) string {
	return fmt.Sprintf("[[state]]\nname = %q\ntype = %q\ninitial = %s", name, kind, initial)
}

func action(name string, keys ...string) string {
	return fmt.Sprintf("[[action]]\nname = %q\n%s", name, strings.Join(keys, "\n"))
}

// trigger returns an entity trigger to "Type.Action".
func trigger(name, target, resolver string, keys ...string) string {
	entity, action, _ := strings.Cut(target, ".")
	return fmt.Sprintf("[[action.triggers]]\nname = %q\nkind = \"entity\"\ntarget_entity = %q\ntarget_action = %q\n"+
		"resolve_target = { %s }\n%s", name, entity, action, resolver, strings.Join(keys, "\n"))
}

const (
	sameID = `kind = "same_id"`
	create = `kind = "create"`
)

func byField(name string) string { return fmt.Sprintf(`kind = "field", id_field = %q`, name) }

func compile(t testing.TB, specs ...string) *jit.Tables {
	t.Helper()
	tables, err := jit.Compile(spectest.Files(specs...))
	if err != nil {
		t.Fatal(err)
	}
	return tables
}

// values reads the members of a JSON object, written without its braces.
func values(members string) map[string]value.Value {
	var decoded map[string]value.Value
	if err := json.Unmarshal([]byte("{"+members+"}"), &decoded, jsontext.AllowDuplicateNames(true)); err != nil {
		panic(err)
	}
	return decoded
}

// world is a Memory with predictable ids, and with shorthands for tests.
type world struct {
	jit.Memory
	t              *testing.T
	tables         *jit.Tables
	generatedCount int
}

func newWorld(t *testing.T, specs ...string) *world {
	t.Helper()
	return &world{t: t, tables: compile(t, specs...)}
}

func (w *world) NewID(string, []int) string {
	w.generatedCount++
	return fmt.Sprint("new", w.generatedCount)
}

// put adds a record in any state.
func (w *world) put(entity, id, status, fields string) *jit.Record {
	r := must(must(w.tables.Entity(entity)).Restore(id, status, values(fields)))
	if err := w.Add(r); err != nil {
		panic(err)
	}
	return r
}

// step takes a step, and checks that Can foresaw its result and that a refusal changed nothing.
func (w *world) step(r *jit.Record, name, params string) error {
	w.t.Helper()
	a, before := must(r.Entity().Action(name)), r.Clone()
	p := a.Params(values(params))
	predicted := a.Can(r, p, w).Err()
	if !r.Equal(before) {
		w.t.Errorf("Can(%s) changed the record", name)
	}
	clone, cloneWorld := r.Clone(), *w
	err := a.Step(r, p, w).Err()
	// With nil parameters, a block may take its fast path.
	if params == "" && (fmt.Sprint(a.Step(clone, nil, &cloneWorld).Err()) != fmt.Sprint(err) || !clone.Equal(r)) {
		w.t.Errorf("%s ends differently with nil parameters than with none", name)
	}
	if fmt.Sprint(err) != fmt.Sprint(predicted) {
		w.t.Errorf("Step gave %v after Can gave %v", err, predicted)
	}
	if err != nil && !r.Equal(before) {
		w.t.Errorf("the refused %s changed the record", name)
	}
	return err
}

func (w *world) accept(r *jit.Record, name, params string) {
	w.t.Helper()
	if err := w.step(r, name, params); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) refuse(r *jit.Record, name, params string, kind jit.Kind) *jit.Refusal {
	w.t.Helper()
	return refusalOf(w.t, w.step(r, name, params), kind)
}

func refusalOf(t *testing.T, err error, kind jit.Kind) *jit.Refusal {
	t.Helper()
	var refusal *jit.Refusal
	if !errors.As(err, &refusal) || refusal.Kind != kind {
		t.Fatalf("got %v, want a refusal of kind %s", err, kind)
	}
	return refusal
}

// run runs a request, and checks its reactions against lines of "route trigger id outcome".
func (w *world) run(r *jit.Record, name, params string, want ...string) *jit.Cascade {
	w.t.Helper()
	a := must(r.Entity().Action(name))
	cascade, err := a.Run(r, a.Params(values(params)), w)
	if err != nil {
		w.t.Fatal(err)
	}
	var got []string
	for _, reaction := range cascade.Reactions {
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(reaction.Route, reaction.Trigger, reaction.ID, reaction.Outcome)), " "))
	}
	assertEqual(w.t, strings.Join(got, "\n"), strings.Join(want, "\n"))
	return cascade
}

// assertRecord checks a record's status and some of its fields.
func assertRecord(t *testing.T, r *jit.Record, status, fields string) {
	t.Helper()
	assertEqual(t, r.Status(), status)
	for name, want := range values(fields) {
		if got := r.Get(name); !got.Equal(want) {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func assertEqual[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%v\nwant\n%v", got, want)
	}
}

func assertErrorContains(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}
