package migrate

import (
	"slices"

	"github.com/temper/temper/internal/tomltree"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/spec/expr"
)

func (r *rewriter) actions(tables []*node) {
	integrated := map[string]bool{}
	for _, call := range r.entity.Integrations {
		integrated[call.Trigger] = true
	}
	blocksSeen, triggersSeen := map[*spec.Action]int{}, map[*spec.Action]int{}
	for _, t := range tables {
		action := r.entity.Action(t.Get("name").Text)
		block := action.Blocks[blocksSeen[action]]
		blocksSeen[action]++
		r.params(items(t.Get("params")), block.Params)
		r.condition(t, "guard", conjunction(block.Guard))
		r.effects(t, block.Effects, func(name string) bool {
			return !integrated[name] && slices.ContainsFunc(action.Calls, func(c *spec.Call) bool { return c.Name.Text == name })
		})
		for _, trigger := range items(t.Get("triggers")) {
			if trigger.Get("kind").Text == "entity" {
				r.reaction(trigger, action.Triggers[triggersSeen[action]])
				triggersSeen[action]++
			} else if trigger.Get("kind").Text == "adapter" {
				r.rename(trigger.Get("adapter_type"), "adapter")
			}
		}
	}
}

func (r *rewriter) params(tables []*node, params []spec.Param) {
	types := map[string]spec.Type{}
	for _, p := range params {
		types[p.Name.Text] = p.Type
	}
	for _, t := range tables {
		if t.Kind == tomltree.Table {
			r.retype(t, types[t.Get("name").Text])
		}
	}
}

// effects writes a block's statements, those that only its name implies too. It leaves out a `trigger` effect for a
// call that the action starts anyway.
func (r *rewriter) effects(t *node, statements []*expr.Statement, startsAnyway func(call string) bool) {
	old := t.Get("effect")
	at := func(i int) *node {
		if i < len(items(old)) {
			return items(old)[i]
		}
		return t
	}
	texts, changed := make([]string, len(statements)), false
	for i, s := range statements {
		text, ok := formatStatement(s)
		switch {
		case !ok && s.Verb == expr.Spawn:
			r.recordUnmigrated(at(i), leftSpawn)
			return
		case !ok:
			r.recordUnmigrated(at(i), leftText)
			return
		case s.Verb == expr.Call && startsAnyway(s.Subject.Value.Text()):
			text, changed = "", true
		case s.Verb == expr.Call:
			r.recordUnmigrated(at(i), leftTrigger)
		case s.Verb == expr.Emit:
			r.recordUnmigrated(at(i), leftEmit)
		case s.Worded, old.Kind != tomltree.Array:
			changed = true
		}
		texts[i] = text
	}
	mixed := slices.ContainsFunc(items(old), isString) && slices.ContainsFunc(items(old), func(n *node) bool { return !isString(n) })
	if changed || mixed {
		r.set(t, "effect", r.array(old, texts))
	}
}

func isString(n *node) bool { return n.Kind == tomltree.String }

func (r *rewriter) reaction(t *node, trigger *spec.Trigger) {
	r.condition(t, "guard", trigger.Guard, "to_state")
	r.arguments(t, trigger.Args)
	r.rename(t.Get("resolve_target").Get("type"), "kind")
	r.rename(t.Get("resolve_target").Get("field"), "id_field")
}
