package spec

import (
	"slices"

	"github.com/temper/temper/spec/expr"
)

const noFurtherTransitions = "no_further_transitions"

func (r *reader) readClaims(root *node) {
	for _, t := range root.List("invariant") {
		r.readInvariant(t)
	}
	r.readEntryRules(root.List("entry_rule"))
	for _, t := range root.List("liveness") {
		r.readLiveness(t)
	}
}

func (r *reader) readInvariant(t *node) {
	inv := Invariant{Named: r.named(t), When: r.resolveList(StateSymbol, t, "when")}
	assert := parseExpression(r, t.Get("assert"), expr.ParseCondition)
	if assert == nil {
		return
	}
	if len(inv.When) == 0 && assert.Op == expr.Implies && isStatusList(assert.Args[0]) {
		for _, state := range r.checkCondition(assertSlot, assert.Args[0]).Args[1].Args {
			inv.When = append(inv.When, nameOf(state))
		}
		assert = assert.Args[1]
	}
	r.addInvariants(inv, assert)
}

// isStatusList reports whether n is `status in [...]` over one or more strings.
func isStatusList(n *expr.Node) bool {
	return n.Op == expr.In && n.Args[0].Op == expr.Status && len(n.Args[1].Args) > 0 &&
		!slices.ContainsFunc(n.Args[1].Args, func(item *expr.Node) bool { return item.Value.Text() == "" })
}

// classifyInvariant tells the assertions that are about steps or history from those about a state.
func (r *reader) classifyInvariant(n *expr.Node) InvariantKind {
	switch {
	case n.Op == expr.Ordering:
		return Ordering
	case n.Op == expr.Name && n.Name == noFurtherTransitions && r.Entity.variables[n.Name] == nil:
		return NoFurtherTransitions
	}
	return Assertion
}

func (r *reader) addInvariants(inv Invariant, assert *expr.Node) {
	mixed := false
	assert.Walk(func(n *expr.Node) { mixed = mixed || n != assert && r.classifyInvariant(n) != Assertion })
	inv.Kind, inv.Assert = r.classifyInvariant(assert), assert
	switch {
	case mixed && assert.Op == expr.And:
		for _, part := range assert.Args {
			r.addInvariants(inv, part)
		}
		return
	case mixed:
		f := r.report(undecided, inv.At, "%s is not checked: %s and ordering can be joined with other tests only by &&",
			inv.Name.Text, noFurtherTransitions)
		f.Name, f.Help = inv.Name.Text, "give them an invariant of their own, and limit it with `when`"
		return
	case inv.Kind == Ordering:
		for _, state := range assert.Args {
			r.resolve(r.Entity, StateSymbol, (&checker{reader: r}).requireName(state))
		}
	case inv.Kind == Assertion:
		r.checkCondition(assertSlot, assert)
	}
	r.Entity.Invariants = append(r.Entity.Invariants, inv)
}

func (r *reader) readEntryRules(tables []*node) {
	if len(tables) == 0 {
		return
	}
	into := map[string][]*Block{}
	for _, action := range r.Entity.Actions {
		for _, b := range action.Blocks {
			into[b.To.Text] = append(into[b.To.Text], b)
		}
	}
	for _, t := range tables {
		before := len(r.findings)
		rule := EntryRule{
			Named: r.named(t), Place: r.resolveKey(StateSymbol, t, "place"), From: r.resolveList(StateSymbol, t, "from"),
			Assert: r.checkCondition(entryRuleSlot, parseExpression(r, t.Get("assert"), expr.ParseCondition)),
		}
		if len(r.findings) == before && rule.Place.Text != "" && !slices.ContainsFunc(into[rule.Place.Text], rule.covers) {
			r.report(badValue, rule.Place.At, "the rule covers no action: none leads into %s as it says", rule.Place.Text).Name = rule.Name.Text
		}
		r.Entity.EntryRules = append(r.Entity.EntryRules, rule)
	}
}

// covers takes a block whose `to` is the rule's Place.
func (rule EntryRule) covers(b *Block) bool {
	return b.Kind != Output && (len(b.From) == 0 || slices.ContainsFunc(b.From, func(state Name) bool {
		return containsName(rule.From, state.Text) || len(rule.From) == 0 && state.Text != rule.Place.Text
	}))
}

func containsName(names []Name, text string) bool {
	return slices.ContainsFunc(names, func(n Name) bool { return n.Text == text })
}

func (r *reader) readLiveness(t *node) {
	rule := Liveness{Named: r.named(t), From: r.resolveList(StateSymbol, t, "from")}
	if firstValue(t, "reaches", "can_reach", "eventually", "has_actions") == nil {
		r.report(missingKey, r.valueAt(t), "[[liveness]] needs `reaches`, `can_reach`, `has_actions` or `eventually`")
	}
	for _, kind := range []LivenessKind{Reaches, CanReach, Eventually, HasActions} {
		switch n := t.Get(string(kind)); {
		case n == nil:
		case kind == HasActions && n.Text == "false", kind != HasActions && kind != Eventually && len(n.Items) == 0:
			r.report(ignoredKey, r.keyAt(n), "%#q claims nothing with this value", kind)
		case rule.Kind == Reaches && kind == HasActions:
			r.report(ignoredKey, r.keyAt(n), "`has_actions` has no effect beside `reaches`").Help = "give it a rule of its own"
		case rule.Kind != "":
			r.report(badValue, r.keyAt(n), "a liveness rule cannot have both %#q and %#q", rule.Kind, kind)
		default:
			rule.Kind = kind
		}
	}
	rule.Targets = append(r.resolveList(StateSymbol, t, "reaches"), r.resolveList(StateSymbol, t, "can_reach")...)
	rule.Goal = r.checkCondition(assertSlot, parseExpression(r, t.Get("eventually"), expr.ParseCondition))
	if n := firstValue(t, "relies_on", "fairness"); n != nil && rule.Kind != Eventually {
		r.report(badValue, r.keyAt(n), "%#q needs `eventually`", n.Key)
	}
	rule.ReliesOn = r.resolveList(ActionSymbol, t, "relies_on")
	if table := t.Get("fairness"); table != nil {
		rule.Fairness = &Fairness{Weak: r.resolveList(ActionSymbol, table, "weak"), Strong: r.resolveList(ActionSymbol, table, "strong")}
		for _, action := range rule.Fairness.Strong {
			if containsName(rule.Fairness.Weak, action.Text) {
				r.report(badValue, action.At, "%s cannot be both `weak` and `strong`", action.Text)
			}
		}
	}
	if rule.Kind == Eventually && len(rule.From) > 0 {
		r.report(badValue, r.keyAt(t.Get("from")), "`eventually` takes no `from`").Help = "test the status in its condition"
	}
	if rule.Kind != "" {
		r.Entity.Liveness = append(r.Entity.Liveness, rule)
	}
}
