package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/temper/temper/spec/expr"
	"github.com/temper/temper/value"
)

// readActions reads all effects before it checks anything, since they decide the types of some variables.
func (r *reader) readActions(tables []*node) {
	blocks := make([]*Block, len(tables))
	for i, t := range tables {
		blocks[i] = r.declareBlock(t)
	}
	triggerNames := map[*Action]uniqueNames{}
	for i, t := range tables {
		r.readBlock(t, blocks[i])
		action := r.Entity.actions[blocks[i].Name.Text]
		r.readSenders(t, action)
		for _, trigger := range t.List("triggers") {
			if triggerNames[action] == nil {
				triggerNames[action] = uniqueNames{}
			}
			r.declareUnique(triggerNames[action], "the trigger", r.name(trigger, "name"))
			r.readTrigger(trigger, action, blocks[i])
		}
	}
	for _, action := range r.Entity.Actions {
		r.checkPassedParams(action)
	}
	r.addImplicitEffects(blocks)
}

func (r *reader) declareBlock(t *node) *Block {
	e := r.Entity
	b := &Block{
		Named: r.named(t), Kind: cmp.Or(ActionKind(text(t, "kind")), Internal),
		Hint: text(t, "hint"), Says: text(t, "says"), Effects: r.readEffects(t.List("effect")),
	}
	if strings.HasPrefix(b.Name.Text, "carry:") {
		r.report(badValue, b.Name.At, "action names that start with `carry:` are reserved")
	}
	r.recordOccurrence(r.symbol(ActionSymbol, b.Name.Text), b.Name.At, true)
	b.From, b.To = r.resolveList(StateSymbol, t, "from"), r.resolveKey(StateSymbol, t, "to")
	action := e.actions[b.Name.Text]
	if action == nil {
		action = &Action{Named: b.Named}
		e.Actions, e.actions[b.Name.Text] = append(e.Actions, action), action
	}
	action.Blocks, action.steps = append(action.Blocks, b), action.steps || b.Kind != Output
	for _, s := range b.Effects {
		if s.Verb == expr.Call && b.Kind != Output {
			e.triggered[s.Subject.Value.Text()] = true
		}
	}
	return b
}

func (r *reader) readBlock(t *node, b *Block) {
	r.readParams(t.List("params"), b, r.Entity.Strict || len(t.List("constraints")) > 0)
	b.Composition = r.readComposition(t)
	r.warnOfStepKeys(t, b)
	c := &checker{reader: r, slot: guardSlot, action: b.Name.Text}
	for _, constraint := range t.List("constraints") {
		if test := c.readConstraint(constraint); test != nil {
			b.Constraints = append(b.Constraints, test)
		}
	}
	r.checkConstrainedTypes(b)
	for _, item := range t.List("guard") {
		for _, clause := range r.readClauses(item) {
			c.expectCondition(clause)
			if !clause.Value.Bool() {
				b.Guard = append(b.Guard, clause)
			}
		}
	}
	tested := c.params
	c.slot = effectSlot
	c.checkEffects(b.Effects)
	b.read = c.params
	r.checkMisspelledParams(b, tested)
	r.checkNullableParams(b)
}

// warnOfStepKeys reports what only a step would act on, if the block is an output.
func (r *reader) warnOfStepKeys(t *node, b *Block) {
	for _, key := range []string{"to", "constraints", "guard", "effect", "triggers"} {
		n := t.Get(key)
		if b.Kind != Output || n == nil || n.Text == "" && len(n.Items) == 0 || key == "triggers" && r.Entity.actions[b.Name.Text].steps {
			continue
		}
		r.report(ignoredKey, r.keyAt(n), "%#q has no effect on an output, which is never a step", key).Help = "remove it, or give the action another `kind`"
	}
}

// warnIfOutput warns if a timer, a webhook or the end of a call would send an action that no record accepts.
func (r *reader) warnIfOutput(action Name) Name {
	if a := r.Entity.actions[action.Text]; a != nil && !a.steps {
		r.report(ignoredKey, action.At, "sending %s has no effect: it is an output, which is always refused", action.Text).
			Help = "name an action of another `kind`"
	}
	return action
}

func (r *reader) readComposition(t *node) Composition {
	c := Composition{SkipParentEvent: text(t, "record_parent_event") == "false"}
	for _, gate := range t.List("cedar_gate") {
		if c.Gate != nil {
			r.report(ignoredKey, r.valueAt(gate), "only the first `cedar_gate` of an action counts")
			continue
		}
		c.Gate = &Gate{Principal: text(gate, "principal"), Resource: text(gate, "resource"), Action: text(gate, "action")}
	}
	for _, write := range t.List("sub_writes") {
		w := SubWrite{Type: r.name(write, "target_entity"), Action: r.name(write, "action"), GeneratedFrom: text(write, "generated_from")}
		r.recordActionUse(w.Type, w.Action)
		c.SubWrites = append(c.SubWrites, w)
	}
	return c
}

// addImplicitEffects applies the table dialect's rule that an AddItem or a RemoveItem with no effect counts items.
func (r *reader) addImplicitEffects(blocks []*Block) {
	hasStatement := func(b *Block) bool {
		return slices.ContainsFunc(b.Effects, func(s *expr.Statement) bool { return !s.Worded })
	}
	if !r.quotedCounter || slices.ContainsFunc(blocks, hasStatement) {
		return
	}
	for _, b := range blocks {
		verb, implied := impliedVerb(b.Name.Text)
		if !implied || b.Kind == Output || len(b.Effects) > 0 || len(r.Entity.actions[b.Name.Text].Calls) > 0 {
			continue
		}
		var texts []string
		for _, v := range r.counters {
			s := &expr.Statement{
				Verb: verb, Field: Name{v.Name.Text, b.At}.node(expr.Name), Arg: literal(value.OfInt(1), b.At), Worded: true, At: b.At,
			}
			b.Effects, texts = append(b.Effects, s), append(texts, `"`+s.String()+`"`)
		}
		f := r.report(implicitEffect, b.At, "%s changes every counter, only because of its name", b.Name.Text)
		f.Name, f.Help = b.Name.Text, "say so: effect = ["+strings.Join(texts, ", ")+"]"
	}
}

func impliedVerb(action string) (verb expr.Verb, implied bool) {
	name := strings.ToLower(action)
	if strings.Contains(name, "additem") || strings.Contains(name, "add_item") {
		return expr.Increase, true
	}
	return expr.Decrease, strings.Contains(name, "removeitem") || strings.Contains(name, "remove_item")
}
