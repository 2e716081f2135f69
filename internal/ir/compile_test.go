package ir_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/spec"
)

func compiled(t *testing.T, set *spec.Set) *ir.Program {
	t.Helper()
	program := ir.Compile(set)
	if err := program.Validate(); err != nil {
		t.Fatal(err)
	}
	return program
}

// entity compiles a type with one variable of each kind; the text follows the keys of [automaton].
func entity(t *testing.T, text string) *ir.Entity {
	t.Helper()
	return compiled(t, spectest.Of(t, header+text)).Entities[0]
}

const header = `state = [
  { name = "n", type = "counter", initial = 0 }, { name = "i", type = "int" }, { name = "b", type = "bool" },
  { name = "s" }, { name = "xs", type = "list" }, { name = "OwnerId", type = "ref", entity_type = "FileBox" },
]
[automaton]
name = "FileBox"
states = ["A", "B"]
initial = "A"
`

func TestBothDialectsGiveOneProgram(t *testing.T) {
	var programs []*ir.Program
	for _, dir := range []string{"testdata/tables", "testdata/expressions"} {
		programs = append(programs, compiled(t, spectest.Load(t, os.DirFS(dir))))
	}
	if diff := cmp.Diff(programs[0], programs[1], cmpopts.IgnoreTypes(finding.Position{})); diff != "" {
		t.Error(diff)
	}
}

// describe writes each parameter of a block of the first action as name:kind, with ! if it is required and >field if it is stored.
func describe(e *ir.Entity, block int) string {
	var texts []string
	for _, p := range e.Actions[0].Blocks[block].Params {
		kind, _ := p.Kind.MarshalText()
		text := fmt.Sprintf("%s:%s", e.Actions[0].Params[p.ID], kind)
		if p.Required {
			text += "!"
		}
		if p.Store != ir.None {
			text += ">" + e.Fields[p.Store].Name
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " ")
}

func TestParameterKinds(t *testing.T) {
	constraint := func(kind, field string) string {
		return fmt.Sprintf(`constraints = [{ kind = "param_%s_field", param = "p", field = %q }]`, kind, field)
	}
	for keys, want := range map[string]string{
		`params = ["p", "i", "n", "b", "xs", "s"]`:                 "p:any>p i:int>i n:any b:any xs:any s:any>s",
		`params = [{ name = "p", type = "counter" }]`:              "p:any>p",
		`guard = "params.p < 3 && n + params.q == params.r"`:       "p:int!>p q:int!>q r:int!>r",
		`guard = "params.p && params.q == b"`:                      "p:bool!>p q:bool!>q",
		`guard = "params.p == 'x' && status != params.q"`:          "p:string!>p q:string!>q",
		`guard = "params.p in xs && params.q == xs"`:               "p:string!>p q:list!>q",
		`guard = "params.p == s && params.q != params.r"`:          "p:any!>p q:any!>q r:any!>r",
		`guard = "params.p in [1, 2] && params.q in [1, 'x']"`:     "p:int!>p q:any!>q",
		`guard = "params.p > 0 && params.p == 'x'"`:                "p:none!>p",
		`guard = "params.i == 'x'"`:                                "i:none!>i",
		"guard = \"params.p < 9\"\neffect = \"n += params.p\"":     "p:count!>p",
		`effect = ["b = params.p", "remove_at(xs, params.q)"]`:     "p:bool!>p q:count!>q",
		`effect = ["remove(xs, params.p)", "n = params.n"]`:        "p:string!>p n:count!",
		`effect = "spawn('Other', 'Go', child, params.p)"`:         "p:any>p",
		constraint("equals", "n"):                                  "p:count!>p",
		constraint("equals", "i"):                                  "p:int!>p",
		constraint("not_equals", "Id"):                             "p:string!>p",
		constraint("not_equals", "s"):                              "p:string!>p",
		constraint("greater_than", "i"):                            "p:count!>p",
		`constraints = [{ kind = "param_nonempty", param = "n" }]`: "n:string!",

		constraint("equals", "b") + "\nparams = [{ name = 'q', type = 'list' }, 'r']": "q:list>q r:any>r p:bool!>p",
		`params = [{ name = "owner_id", type = "ref", entity_type = "FileBox" }]`:     "owner_id:string!>OwnerId",
	} {
		if got := describe(entity(t, "[[action]]\nname = 'Go'\n"+keys), 0); got != want {
			t.Errorf("%s: got %s, want %s", keys, got, want)
		}
	}
}

func inputs(e *ir.Entity) string {
	var names []string
	for _, f := range e.Fields {
		if f.Input {
			names = append(names, f.Name)
		}
	}
	return strings.Join(names, " ")
}

func TestInputsAndStrictness(t *testing.T) {
	const action = `[[action]]
name = "Go"
params = [{ name = "i", type = "counter" }]
guard = "!empty(read)"
effect = ["s = 'x'", "spawn('Other', 'Go', child)", "schedule_at('Go', due)"]
[[action]]
name = "Said"
kind = "output"
params = ["read"]
`
	loose, strict := entity(t, action), entity(t, "strict_action_params = true\n"+action)
	got := []string{inputs(loose), describe(loose, 0), inputs(strict), describe(strict, 0)}
	if diff := cmp.Diff([]string{"OwnerId read due", "i:int>i", "", "i:count>i"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestPassedParametersFollowChainsOfSpawns(t *testing.T) {
	e := entity(t, `[[action]]
name = "Last"
from = ["A"]
[[action]]
name = "Last"
from = ["B"]
effect = "spawn('FileBox', 'Middle')"
[[action]]
name = "Middle"
effect = "spawn('FileBox', 'Last', copy(b))"
[[action]]
name = "First"
triggers = [{ name = "t", kind = "entity", target_entity = "FileBox", target_action = "Middle", resolve_target.kind = "create", args.i = "n" }]
`)
	for block := range 2 {
		got := strings.Fields(describe(e, block))
		slices.Sort(got)
		want := []string{"b:any", "file_box_id:any>file_box_id", "i:int>i", "parent_id:any>parent_id", "parent_type:any>parent_type"}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
	middle := &e.Actions[1].Blocks[0]
	child, own := middle.Effects[0].Child, len(middle.Params)
	var names []string
	for i, arg := range child.Args {
		if (arg.From.Op == ir.ParamRef) != (i < own) || e.Actions[0].Params[arg.Param] != arg.Name {
			t.Errorf("argument %d is %+v", i, arg)
		}
		names = append(names, arg.Name)
	}
	if got := strings.Join(names[own:], " "); got != "parent_type parent_id file_box_id b" || child.Name != "Middle" {
		t.Errorf("%s passes %s", child.Name, got)
	}
}

func TestTimeoutWidensOnlyAFromThatIsNotEmpty(t *testing.T) {
	e := entity(t, `[[action]]
name = "Expire"
from = ["B"]
effect = "n += 1"
[[action]]
name = "Expire"
effect = "n += 2"
[[state_timeout]]
state = "A"
after_seconds = 1
on_timeout = "Expire"
`)
	blocks := e.Actions[0].Blocks
	if !slices.Equal(blocks[0].From, []ir.StateID{1, 0}) || blocks[1].From != nil || blocks[1].Effects[0].Text != "n += 2" {
		t.Errorf("got %+v", blocks)
	}
}

func TestTheAddItemRuleNeedsTheTableDialect(t *testing.T) {
	quoted := strings.Replace(header, "initial = 0", `initial = "0"`, 1)
	const add = "[[action]]\nname = 'bulk_add_items'\n"
	for source, want := range map[string]string{
		quoted + add: "n += 1",
		header + add: "",
		quoted + add + "[[action]]\nname = 'B'\neffect = ['b = true']":          "",
		quoted + add + "effect = 'emit Added'":                                  "emit Added",
		quoted + add + "triggers = [{ name = 't', kind = 'hook', hook = 'H' }]": "trigger t",
	} {
		var texts []string
		for _, effect := range compiled(t, spectest.Of(t, source)).Entities[0].Actions[0].Blocks[0].Effects {
			texts = append(texts, effect.Text)
		}
		if got := strings.Join(texts, "; "); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestAnInvariantOfSeveralFormsIsSplit(t *testing.T) {
	var got []string
	for _, inv := range entity(t, "[[invariant]]\nname = 'I'\nwhen = 'B'\nassert = 'no_further_transitions && ordering(A, B) && b'").Invariants {
		got = append(got, fmt.Sprint(inv.Name, inv.Kind, inv.When, inv.First, inv.Later, inv.Assert != nil))
	}
	if diff := cmp.Diff([]string{"I1 [1] -1 -1 false", "I2 [1] 0 1 false", "I0 [1] -1 -1 true"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestATriggerEffectFindsItsCalls(t *testing.T) {
	e := entity(t, `[[action]]
name = "Go"
effect = ["trigger both", "trigger own", "trigger others", "trigger Hook", "trigger both"]
triggers = [{ name = "own", kind = "wasm", module = "mine" }]
[[action]]
name = "Other"
triggers = [{ name = "own", kind = "wasm", module = "theirs" }, { name = "others", kind = "adapter", adapter = "borrowed" }]
[[integration]]
name = "first"
trigger = "both"
[[integration]]
name = "second"
trigger = "both"
[[integration]]
name = "notify"
trigger = "Go"
`)
	var got []string
	for _, effect := range e.Actions[0].Blocks[0].Effects {
		for _, id := range effect.Calls {
			got = append(got, strings.TrimSpace(fmt.Sprintln(effect.Name, e.Calls[id].Name, e.Calls[id].Kind, e.Calls[id].Handler)))
		}
	}
	want := []string{
		"own own wasm mine", "both first webhook", "both second webhook", "others others adapter borrowed", "Hook Hook hook Hook",
		"Go notify webhook",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestACrossInvariantFailsOnAMissingField(t *testing.T) {
	e := compiled(t, spectest.Of(t, header, `[[invariant]]
name = "NotRed"
on = "FileBox.*"
assert = 'related(FileBox, OwnerId).Colour not in ["red"]'`)).Entities[0]
	inv := e.CrossInvariants[0]
	read := inv.Assert.Args[0].Args[0]
	if inv.Text != "FileBox[OwnerId].Colour != null && FileBox[OwnerId].Colour not in ['red']" || inv.Action != ir.None ||
		e.Fields[read.Field].Name != "Colour" {
		t.Errorf("got %+v", inv)
	}
}
