package family

import (
	"fmt"
	"slices"
	"strings"
)

// entity is the text of one spec. The lists that its methods take are joined by semicolons.
type entity struct {
	name string
	text strings.Builder
}

type action struct{ name, from, to, guard, effect, params string }

// newEntity starts in the first of its states.
func newEntity(name, states, terminal string) *entity {
	e := &entity{name: name}
	initial, _, _ := strings.Cut(states, ";")
	fmt.Fprintf(&e.text, "[automaton]\nname = %q\n", name)
	e.list("states", states)
	e.key("initial", initial)
	e.list("terminal", terminal)
	return e
}

func (e *entity) key(key, value string) {
	if value != "" {
		fmt.Fprintf(&e.text, "%s = %q\n", key, value)
	}
}

func (e *entity) list(key, items string) {
	if items != "" {
		fmt.Fprintf(&e.text, "%s = [\"%s\"]\n", key, strings.ReplaceAll(items, ";", `", "`))
	}
}

func (e *entity) flag(name string) {
	fmt.Fprintf(&e.text, "\n[[state]]\nname = %q\ntype = \"bool\"\ninitial = false\n", name)
}

func (e *entity) counter(name string) {
	fmt.Fprintf(&e.text, "\n[[state]]\nname = %q\ntype = \"counter\"\ninitial = 0\n", name)
}

func (e *entity) action(a action) {
	fmt.Fprintf(&e.text, "\n[[action]]\nname = %q\nkind = \"input\"\n", a.name)
	e.list("from", a.from)
	e.key("to", a.to)
	e.key("guard", a.guard)
	e.list("effect", a.effect)
	e.list("params", a.params)
}

// trigger adds a reaction to the last action.
func (e *entity) trigger(name, target, action, resolver string) {
	fmt.Fprintf(&e.text, "\n[[action.triggers]]\nname = %q\nkind = \"entity\"\ntarget_entity = %q\ntarget_action = %q\n", name, target, action)
	fmt.Fprintf(&e.text, "resolve_target = %s\n", resolver)
}

// sameID is the resolver that selects the target with the source's id.
const sameID = `{ kind = "same_id" }`

// byField returns the resolver that selects the target whose id is in field.
func byField(field string) string { return fmt.Sprintf(`{ kind = "field", id_field = %q }`, field) }

func (e *entity) invariant(name, assert string) {
	fmt.Fprintf(&e.text, "\n[[invariant]]\nname = %q\nassert = %q\n", name, assert)
}

// promela is a model with one process, which takes any step whose guard holds.
type promela struct{ declarations, steps strings.Builder }

func (p *promela) declare(format string, args ...any) {
	fmt.Fprintf(&p.declarations, format+"\n", args...)
}

func (p *promela) step(guard, effect string) {
	fmt.Fprintf(&p.steps, "  :: d_step { %s -> %s }\n", guard, effect)
}

func (p *promela) String() string {
	return p.declarations.String() + "active proctype requests() {\nend: do\n" + p.steps.String() + "  od\n}\n"
}

// conjoin joins the conditions that are not empty, for a spec or for Spin.
func conjoin(conditions ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(conditions), func(c string) bool { return c == "" }), " && ")
}

func textIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
