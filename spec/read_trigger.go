package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/temper/temper/internal/tomltree"
	"github.com/temper/temper/spec/expr"
	"github.com/temper/temper/value"
)

func (r *reader) readTrigger(t *node, action *Action, block *Block) {
	if text(t, "kind") != "entity" {
		call := r.readCall(t, text(t, "kind"))
		call.OnSuccess, call.OnFailure = r.resolveList(ActionSymbol, t, "on_success"), r.warnIfOutput(r.resolveKey(ActionSymbol, t, "on_failure"))
		r.readFailureRoutes(t, block, call)
		seen := uniqueNames{}
		for _, name := range call.OnSuccess {
			r.declareUnique(seen, "the `on_success` action", r.warnIfOutput(name))
		}
		action.Calls = append(action.Calls, call)
		return
	}
	resolver := t.Get("resolve_target")
	trigger := &Trigger{
		Named: r.named(t), Guard: r.readTriggerGuard(t),
		Type: r.name(t, "target_entity"), Action: r.name(t, "target_action"),
		Resolver: Resolver(text(resolver, "kind", "type")),
		Field:    r.checkReference(r.name(resolver, "id_field", "field")), StaticID: text(resolver, "entity_id"),
		As: r.readActingUser(t), Principal: text(t, "principal"),
		DropOK: flag(t, "drop_ok"), Required: text(t, "liveness") == "required", Says: text(t, "says"),
		Rollback: text(t, "on_refusal") == "rollback", Async: text(t, "delivery") == "async",
	}
	if trigger.Rollback && trigger.DropOK {
		r.report(badValue, r.keyAt(t.Get("on_refusal")), "a trigger cannot both roll back and have `drop_ok`").
			Help = "keep `on_refusal` to refuse the whole transaction, or `drop_ok` to skip only this reaction"
	}
	if trigger.Rollback && trigger.Async {
		r.report(badValue, r.keyAt(t.Get("on_refusal")), "an asynchronous reaction cannot roll back: its source has committed before it is delivered").
			Help = "remove `delivery`, or remove `on_refusal` and compensate with another reaction"
	}
	if trigger.As.Text != "" && trigger.Principal != "" {
		r.report(badValue, r.keyAt(t.Get("as")), "a trigger cannot have both `as` and `principal`")
	}
	r.recordActionUse(trigger.Type, trigger.Action)
	c := &checker{reader: r, slot: triggerArgSlot, action: action.Name.Text}
	trigger.Args = c.readArgs(t, trigger.Type.Text, trigger.Action.Text)
	action.passed = append(action.passed, c.params...)
	action.Triggers = append(action.Triggers, trigger)
}

func (r *reader) readTriggerGuard(t *node) *expr.Node {
	b := r.builder(t)
	var parts []*expr.Node
	if state := r.name(t, "to_state"); state.Text != "" {
		parts = append(parts, b.op(expr.Eq, b.op(expr.Status), state.literal()))
	}
	if guard := b.joined(expr.And, "guard", builder.triggerGuard); !guard.Value.Bool() {
		parts = append(parts, guard)
	}
	if len(parts) == 0 {
		return nil
	}
	return r.checkCondition(triggerGuardSlot, b.join(expr.And, parts...))
}

func (r *reader) variableOfType(t *node, key string, expected Type) Name {
	name := r.name(t, key)
	(&checker{reader: r}).checkTarget(name.node(expr.Name), expected)
	return name
}

// readArgs reads what a trigger or a timeout passes to an action of a type.
func (c *checker) readArgs(t *node, entity, action string) []Arg {
	var args []Arg
	r, seen := c.reader, uniqueNames{}
	add := func(n *node, from *expr.Node) {
		name := Name{n.Key, r.keyAt(n)}
		r.recordOccurrence(Symbol{Kind: ParamSymbol, Entity: entity, Action: action, Name: n.Key}, name.At, false)
		if strings.TrimSpace(n.Key) == "" {
			r.report(badValue, name.At, "an argument needs a name")
		}
		if r.declareUnique(seen, "the argument", name) && from != nil {
			c.typeOf(from)
			args = append(args, Arg{name, from})
		}
	}
	for _, n := range t.List("params") {
		add(n, literal(n.Value(), r.valueAt(n)))
	}
	for _, n := range t.List("params_from") {
		r.validateName(n)
		add(n, r.nameIn(n).node(expr.Name))
	}
	for _, n := range t.List("args") {
		add(n, parseExpression(r, n, expr.ParseArgument))
	}
	return sortedArgs(args)
}

func sortedArgs(args []Arg) []Arg {
	slices.SortFunc(args, func(a, b Arg) int { return strings.Compare(a.Name.Text, b.Name.Text) })
	return args
}

func (r *reader) readCall(t *node, kind string) *Call {
	return &Call{
		Named: r.named(t), Kind: kind, Handler: text(t, "module", "adapter", "adapter_type", "hook"),
		URL: text(t, "url"), Method: text(t, "method"), Headers: mapOf(t.List("headers"), textOf),
		BodyTemplate: text(t, "body_template"), Config: mapOf(t.List("config"), (*node).Value), LLM: flag(t, "llm"),
		DropOK: flag(t, "drop_ok"), CancelOnExit: flag(t, "cancel_on_exit"),
	}
}

func (r *reader) readIntegration(t *node) *Call {
	call := r.readCall(t, cmp.Or(text(t, "type"), "webhook"))
	call.Trigger, call.OnSuccess, call.OnFailure = text(t, "trigger"), r.names(t, "on_success"), r.name(t, "on_failure")
	if call.Kind == "wasm" {
		r.requireKey(t, "[[integration]] of type wasm", "module")
	}
	for _, action := range append(slices.Clip(call.OnSuccess), call.OnFailure) {
		r.recordOccurrence(r.symbol(ActionSymbol, action.Text), action.At, false)
	}
	for _, n := range t.Items {
		if integrationTable.Key(n.Key) != nil || isCallField(n) {
			continue
		}
		if call.Config == nil {
			call.Config = map[string]value.Value{}
		}
		call.Config[n.Key] = n.Value()
	}
	return call
}

// isCallField reports whether readCall has put a key of an integration into a field of its own.
func isCallField(n *node) bool {
	switch n.Key {
	case "adapter", "adapter_type", "url", "method", "body_template":
		return n.Text != ""
	}
	return n.Key == "headers" && n.Kind == tomltree.Table
}
