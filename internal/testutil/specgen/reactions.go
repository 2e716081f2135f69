package specgen

import (
	"fmt"
	"slices"
	"strings"
)

func (e *entity) generateReactions() {
	for _, a := range e.actions {
		for i := 0; i < 2 && e.oneIn(4); i++ {
			a.triggers = append(a.triggers, e.generateTrigger(a, fmt.Sprint(strings.ToLower(a.name), i)))
		}
		if e.uses(Creation, 6) {
			e.generateSpawn(a)
		}
	}
}

// pickTargetAction chooses the action of a reaction, and admits its sender. It prefers late actions, so that a client
// can still send the first.
func (e *entity) pickTargetAction(source *action, target *entity) *action {
	a := target.actions[max(e.IntN(len(target.actions)), e.IntN(len(target.actions)))]
	a.addSender(e.pickText(e.name, e.name+"."+source.name))
	return a
}

func (e *entity) generateSpawn(a *action) {
	b := pick(e.generator, a.blocks...)
	child := e.target.actions[0]
	child.addSender(e.name)
	child.addSender("client")
	spawn := fmt.Sprintf("spawn('%s', '%s'", e.target.name, child.name)
	if e.declares("kid") {
		if spawn += ", kid"; e.oneIn(3) {
			spawn += ", " + e.pickText("'a'", b.addParam("w"))
		}
	}
	if fields := e.filterDeclared("s", "r"); len(fields) > 0 && e.oneIn(3) {
		spawn += ", copy(" + e.pickText(fields...) + ")"
	}
	b.effects = append(b.effects, spawn+")")
}

func (e *entity) generateTrigger(source *action, name string) string {
	target, resolver := e.target, `{ kind = "same_id" }`
	switch references := e.listReferences(); {
	case e.uses(Creation, 2):
		resolver = e.pickText(`{ kind = "create" }`, `{ kind = "create" }`, `{ kind = "static", entity_id = "main" }`,
			fmt.Sprintf(`{ kind = "create_if_missing", id_field = %q }`, e.pickText(append(references, "parent_id")...)))
	case len(references) > 0 && !e.oneIn(6):
		resolver = fmt.Sprintf(`{ kind = "field", id_field = %q }`, e.pickText(references...))
	case e.uses(Creation, 3):
		resolver = `{ kind = "field", id_field = "parent_id" }`
	case e.oneIn(2):
		target = e
	}
	var text string
	if e.uses(Outside, 4) {
		text = formatTrigger(name, unloadedType, "Go", resolver)
	} else {
		a := e.pickTargetAction(source, target)
		text = formatTrigger(name, target.name, a.name, resolver) + e.generateArguments(source, a)
	}
	if e.oneIn(3) {
		text += fmt.Sprintf("guard = %q\n", scope{entity: e, related: true, keyed: true}.generateCondition(1))
	}
	if e.declares("user") && e.oneIn(2) {
		text += "as = \"user\"\n"
	}
	isAsync := e.uses(Async, 1) && !e.oneIn(3)
	if isAsync {
		text += "delivery = \"async\"\n"
	}
	switch {
	case !e.has(Refusals) || e.oneIn(4):
	case e.oneIn(10):
		text += "drop_ok = true\nliveness = \"required\"\n"
	case isAsync || e.oneIn(2):
		text += "drop_ok = true\n"
	default:
		text += "on_refusal = \"rollback\"\n"
	}
	return text
}

func formatTrigger(name, entity, action, resolver string) string {
	return fmt.Sprintf("[[action.triggers]]\nname = %q\nkind = \"entity\"\ntarget_entity = %q\ntarget_action = %q\nresolve_target = %s\n",
		name, entity, action, resolver)
}

// generateArguments passes most of the parameters of an action. Source is nil for a timeout.
func (e *entity) generateArguments(source, target *action) string {
	var args []string
	for _, name := range target.listParams() {
		values := append(e.filterDeclared("s", "r", "q"), "Id", "Id")
		switch paramTypes[name] {
		case "bool":
			values = append(e.filterDeclared("b"), "true")
		case "counter", "int":
			values = append(e.filterDeclared("n", "m", "x"), "1")
			if source != nil && e.declares("n") {
				values = append(values, e.pickText("n + 1", "n - 1", "2 * n"))
			}
		}
		if source != nil && len(source.blocks) == 1 && slices.Contains(source.listParams(), name) {
			values = append(values, "params."+name)
		}
		if !e.oneIn(8) && name != "user" {
			args = append(args, fmt.Sprintf("%s = %q", name, e.pickText(values...)))
		}
	}
	if args == nil {
		return ""
	}
	return "args = { " + strings.Join(args, ", ") + " }\n"
}

func (e *entity) generatePendingWork() {
	for _, state := range stateNames {
		if e.uses(Timers, 3) {
			e.generateTimeout(state)
		}
	}
	if e.uses(Timers, 3) {
		b, scheduled := e.pickAction().blocks[0], e.pickAction()
		scheduled.addSender("timer")
		effect := fmt.Sprintf("schedule('%s', 60)", scheduled.name)
		if e.oneIn(4) {
			b.addParam("due")
			effect = fmt.Sprintf("schedule_at('%s', due)", scheduled.name)
		}
		b.effects = append(b.effects, effect)
	}
	for _, a := range e.actions {
		if e.uses(Calls, 4) {
			e.generateCall(a)
		}
	}
}

// pickActionFrom prefers an action that can be taken in a state.
func (e *entity) pickActionFrom(state string) *action {
	a := e.pickAction()
	for i := 0; i < 3 && a.blocks[0].from != nil && !slices.Contains(a.blocks[0].from, state); i++ {
		a = e.pickAction()
	}
	return a
}

func (e *entity) generateTimeout(state string) {
	a := e.pickActionFrom(state)
	a.addSender("timer")
	text := fmt.Sprintf("[[state_timeout]]\nstate = %q\nafter_seconds = 60\non_timeout = %q\n", state, a.name) + e.generateArguments(nil, a)
	if other := e.pickActionFrom(state); e.oneIn(3) {
		text += fmt.Sprintf("reset_on = [%q]\n", e.pickText(a.name, other.name))
	} else if b := other.blocks[0]; e.oneIn(2) && other != a && b.to == "" && (b.from == nil || slices.Contains(b.from, state)) {
		text += fmt.Sprintf("fire_now_on = [%q]\n", other.name)
	}
	if e.oneIn(4) {
		text += "drop_ok = true\n"
	}
	e.addTable("%s", text)
}

func (e *entity) generateCall(a *action) {
	name := "call_" + strings.ToLower(a.name)
	text := fmt.Sprintf("[[action.triggers]]\nname = %q\nkind = \"wasm\"\nmodule = %q\n", name, name)
	for _, key := range []string{"on_success", "on_failure"} {
		callback := e.pickActionFrom(a.blocks[0].to)
		callback.addSender("integration")
		if !e.oneIn(4) {
			text += fmt.Sprintf("%s = %q\n", key, callback.name)
		}
	}
	for _, key := range []string{"drop_ok", "cancel_on_exit"} {
		if e.oneIn(3) {
			text += key + " = true\n"
		}
	}
	a.triggers = append(a.triggers, text)
	if e.oneIn(4) && !slices.ContainsFunc(e.actions, func(a *action) bool { return a.name == "Fail" }) {
		compensation := &action{name: "Fail", blocks: []*block{{from: e.pickStates(), to: e.pickState()}}, restricted: e.oneIn(2)}
		compensation.addSender("integration")
		e.actions = append(e.actions, compensation)
	}
}
