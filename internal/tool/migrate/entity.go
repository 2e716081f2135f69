package migrate

import (
	"slices"

	"github.com/temper/temper/internal/tomltree"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/spec/expr"
	"github.com/temper/temper/value"
)

// rewriter goes through the tables of a file beside what the loader has made of them.
type rewriter struct {
	*document
	entity     *spec.Entity
	unmigrated map[Reason][]int // offsets
}

func (r *rewriter) recordUnmigrated(n *node, reason Reason) {
	r.unmigrated[reason] = append(r.unmigrated[reason], n.At.Start)
}

func (r *rewriter) tables(key string) []*node { return items(r.root.Get(key)) }

func (r *rewriter) rewrite() {
	for _, t := range r.tables("state") {
		r.variable(t, r.entity.Variable(t.Get("name").Text))
	}
	r.actions(r.tables("action"))
	for _, t := range r.tables("invariant") {
		r.invariant(t)
	}
	for i, t := range r.tables("field_invariant") {
		r.condition(t, "assert", r.entity.FieldInvariants[i].Assert, "when", "require")
	}
	for i, t := range r.tables("entry_rule") {
		r.condition(t, "assert", r.entity.EntryRules[i].Assert)
	}
	for i, t := range r.tables("carry") {
		r.condition(t, "guard", r.entity.Carries[i].Guard)
	}
	for _, t := range r.tables("liveness") {
		r.condition(t, "eventually", parsed(t.Get("eventually")))
	}
	for i, t := range r.tables("state_timeout") {
		r.arguments(t, r.entity.Timeouts[i].Args)
	}
	for i, t := range r.tables("webhook") {
		r.webhook(t, &r.entity.Webhooks[i])
	}
	for _, t := range r.tables("integration") {
		r.recordUnmigrated(t, leftIntegration)
	}
	for _, t := range r.tables("key") {
		if n := t.Get("entity_id"); n != nil {
			r.recordUnmigrated(n, leftDerivedID)
		}
	}
}

func (r *rewriter) variable(t *node, v *spec.Variable) {
	if !r.retype(t, v.Type) {
		return
	}
	if t.Get("type") == nil {
		r.add(t, "type = "+quote(v.Type.String()))
	}
	if text, kind := formatInitial(v.Initial); t.Get("initial") == nil || t.Get("initial").Kind != kind {
		r.set(t, "initial", text)
	}
}

// retype respells the type of a variable or a parameter, and reports whether the expression dialect has it.
func (r *rewriter) retype(t *node, typ spec.Type) bool {
	n, known := t.Get("type"), typ != spec.Untyped && typ != spec.Ref
	switch {
	case n == nil:
	case !known:
		r.recordUnmigrated(n, leftType)
	case n.Text != typ.String():
		r.replace(n.At, quote(typ.String()))
	}
	return known
}

// parsed returns the condition in a string of a file that has loaded.
func parsed(n *node) *expr.Node {
	if n == nil {
		return nil
	}
	condition, _ := expr.ParseCondition(withLineFeeds(n.Text), noPosition)
	return condition
}

// condition writes a condition under a key, in place of the keys that it was lowered from. A nil one always holds.
// A string that is an expression already keeps its layout.
func (r *rewriter) condition(t *node, key string, condition *expr.Node, from ...string) {
	old := presentValues(t, append(from, key)...)
	if len(old) == 0 {
		return
	}
	if n := old[0]; len(old) == 1 && n.Key == key && n.Kind == tomltree.String && equalIgnoringLayout(n.Text, parsed(n).String()) {
		return
	}
	if condition == nil {
		condition = conjunction(nil)
	}
	if text, ok := formatNode(condition, expr.ParseCondition); ok {
		r.set(t, key, wrapCondition(condition, text, r.indent(old[0].KeyAt.Start)), from...)
	} else {
		r.recordUnmigrated(old[0], leftText)
	}
}

func (r *rewriter) invariant(t *node) {
	assert, ofOneState := parsed(t.Get("assert")), true
	assert.Walk(func(n *expr.Node) {
		ofOneState = ofOneState && n.Op != expr.Ordering && (n.Name != "no_further_transitions" || r.entity.Variable(n.Name) != nil)
	})
	if !ofOneState {
		r.recordUnmigrated(t.Get("assert"), leftInvariant)
		return
	}
	states := &expr.Node{Op: expr.List}
	for _, state := range t.List("when") {
		states.Args = append(states.Args, &expr.Node{Value: value.OfString(state.Text)})
	}
	if len(states.Args) > 0 {
		when := &expr.Node{Op: expr.In, Args: []*expr.Node{{Op: expr.Status}, states}}
		assert = &expr.Node{Op: expr.Implies, Args: []*expr.Node{when, assert}}
	}
	r.condition(t, "assert", assert, "when")
}

func (r *rewriter) arguments(t *node, args []spec.Arg) {
	old := presentValues(t, "params", "params_from", "args")
	if len(old) == 0 || len(old) == 1 && old[0].Key == "args" {
		return
	}
	texts := map[string]string{}
	for _, arg := range args {
		text, ok := formatNode(arg.From, expr.ParseArgument)
		if texts[arg.Name.Text] = quote(text); !ok {
			r.recordUnmigrated(old[0], leftText)
			return
		}
	}
	if r.areAdjacent(old) {
		r.rename(old[0], "args")
		for i, table := range old {
			if i > 0 {
				r.remove(r.entryOf(table))
			}
			for _, n := range table.Items {
				r.replace(n.At, texts[n.Key])
			}
		}
		return
	}
	var entries []string
	for _, table := range old {
		for _, n := range table.Items {
			entries = append(entries, r.at(n.KeyAt)+" = "+texts[n.Key])
		}
	}
	r.set(t, "args", inlineTable(entries), "params", "params_from")
}

// areAdjacent reports whether tables have headers, with no other between them.
func (d *document) areAdjacent(tables []*node) bool {
	indexes := d.entryIndexes(tables...)
	return indexes[len(indexes)-1]-indexes[0] == len(indexes)-1 &&
		!slices.ContainsFunc(tables, func(t *node) bool { return !d.Entries[d.entryOf(t)].Header })
}

func (r *rewriter) webhook(t *node, w *spec.Webhook) {
	if t.Get("entity_id") != nil {
		return
	}
	if t.Get("method") == nil {
		r.set(t, "method", quote(w.Method))
	}
	r.set(t, "entity_id", quote(w.EntityID), "entity_param", "entity_lookup")
}
