package encode

import (
	"fmt"
	"maps"
	"slices"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// outcome is the result of one step, whose reactions are not run. A refused step has the outcome of doing nothing.
type outcome struct {
	accepted  term.Term
	record    Record
	reactions []operation
	// lists holds the operations on each list. A model does not keep the order of items, so these are compared instead.
	lists map[ir.FieldID][]operation
	tasks []string
}

// operation is something that a step does under a condition. Two are equal if their names and operands are.
type operation struct {
	when     term.Term
	name     string
	operands map[string]symbolicValue
	// allowsDrop is set on a reaction with drop_ok. It matters only if the reaction fails, so equality ignores it.
	allowsDrop bool
}

// identifyHistory returns a key that is equal in two outcomes only if they have so far done the same to a list.
func (o *outcome) identifyHistory(list ir.FieldID) string {
	var key []byte
	for _, op := range o.lists[list] {
		key = fmt.Append(key, op.when, op.name, op.operands[""].tag, op.operands[""].number, ";")
	}
	return string(key)
}

// comparison is the state of comparing two blocks. It replaces the model's backend meanwhile, and gives both blocks the
// same havoc variables for the same reads.
type comparison struct {
	backend
	*execution
	pre       Record
	arguments []argument
	// scratch takes the events and generated ids of both steps.
	scratch *Transaction
	// phase is empty in a guard. In a trigger's guard it identifies the reactions before it, which are sent if interfered.
	phase      string
	interfered term.Term
	memo       map[string]term.Term
	parsed     map[term.Term]symbolicValue
}

// compareVersions returns when the versions of an action diverge. A version that does not allow the sender refuses.
func (x *execution) compareVersions(r Record, pair *ActionPair, arguments []argument, oldAllows, newAllows bool) (d divergence) {
	t, e := x.Terms, r.Entity
	d.dropOKDiffers = make([]term.Term, len(e.Actions[pair.Old].Triggers))
	forEachBlockPair(e, pair, func(oldBlock, newBlock int, states []ir.StateID) {
		if !oldAllows {
			oldBlock = ir.None
		}
		if !newAllows {
			newBlock = ir.None
		}
		sameBody := oldBlock != ir.None && newBlock != ir.None && haveSameBody(e, pair, oldBlock, newBlock)
		if sameBody && slices.Equal(e.Actions[pair.Old].Blocks[oldBlock].Guard, e.Actions[pair.New].Blocks[newBlock].Guard) {
			return
		}
		c := &comparison{
			backend: x.backend, execution: x, pre: r, arguments: arguments, scratch: &Transaction{},
			memo: map[string]term.Term{}, parsed: map[term.Term]symbolicValue{},
		}
		x.backend, x.comparison = c, c
		defer func() { x.backend, x.comparison = c.backend, nil }()
		before, after := c.attemptBlock(pair.Old, oldBlock), c.attemptBlock(pair.New, newBlock)
		add := func(kind *term.Term, conditions ...term.Term) {
			*kind = t.Or(*kind, t.And(append(conditions, r.StatusIn(states...))...))
		}
		fields := slices.DeleteFunc(listComparedFields(e, pair, oldBlock, newBlock), func(f ir.FieldID) bool { return !e.IsModelled(f) })
		add(&d.refused, before.accepted, t.Not(after.accepted))
		add(&d.accepted, after.accepted, t.Not(before.accepted))
		if after.accepted == term.False {
			return
		}
		hasHiddenEffect := len(after.tasks) > 0 || len(fields) < len(listComparedFields(e, pair, oldBlock, newBlock))
		add(&d.takesEffect, after.accepted, t.Not(before.accepted), t.Or(term.Bool(hasHiddenEffect), c.encodeDifference(&outcome{record: r}, after, fields)))
		if !sameBody && before.accepted != term.False {
			add(&d.differs, before.accepted, after.accepted, c.encodeDifference(before, after, fields))
			add(&d.tasksDiffer, before.accepted, after.accepted, term.Bool(!slices.Equal(before.tasks, after.tasks)))
			spawnCount := len(before.reactions) - len(d.dropOKDiffers)
			for i := range d.dropOKDiffers {
				add(&d.dropOKDiffers[i], before.accepted, after.accepted, c.encodeDropOKDifference(before.reactions, after.reactions, spawnCount+i))
			}
		}
	})
	return d
}

func (c *comparison) memoize(key string, compute func() term.Term) term.Term {
	if _, known := c.memo[key]; !known {
		x := compute()
		c.memo[key] = x
	}
	return c.memo[key]
}

// pickItem implements backend. If the indexes differ, so do the operations on the list.
func (c *comparison) pickItem(r Record, list ir.FieldID, inRange term.Term) term.Term {
	if r.mode == unboundedMode { // the axiom of the item holds only on the path of one step
		r.branch = &branch{parent: r.branch, depth: r.branch.level() + 1, condition: term.True, path: c.pre.branch.fullPath()}
	}
	return c.memoize(fmt.Sprint("item", list, inRange, r.readField(list).number), func() term.Term { return c.backend.pickItem(r, list, inRange) })
}

// encodeSharedTest returns one term for all evaluations of a test on the same operands.
func (c *comparison) encodeSharedTest(s scope, test *ir.Expr) term.Term {
	key := fmt.Appendf(nil, "%p %s", test, c.phase)
	test.Walk(func(x *ir.Expr) {
		var operand symbolicValue
		switch {
		case x.Op == ir.FieldRef || x.Op == ir.ParamRef || x.Op == ir.Status:
			operand = s.evaluate(x)
		case x.Op.IsRelated():
			operand = s.readReference(x)
		}
		key = fmt.Append(key, " ", operand.tag, operand.number)
	})
	return c.memoize(string(key), func() term.Term {
		t, holds := s.Terms, s.bindLinks(test)
		if c.interfered == term.False || !ir.ReadsRelated(test) {
			return holds
		}
		// An earlier reaction may have changed what the test reads. A search for traces assumes that it has not.
		changed := s.newProofOnlyCondition("an earlier reaction changes a test")
		return t.IteBool(t.And(c.interfered, changed), t.Not(holds), holds)
	})
}

func (c *comparison) attemptBlock(id ir.ActionID, index int) *outcome {
	result := &outcome{record: c.pre, lists: map[ir.FieldID][]operation{}}
	if index == ir.None {
		return result
	}
	e := c.pre.Entity
	action, block := &e.Actions[id], &e.Actions[id].Blocks[index]
	params, suitable := c.receiveParams(e, action, block, c.parseArguments(action, block))
	var spawnIDs []symbolicValue
	x := &execution{State: c.pre.State, transaction: c.scratch, observeEffect: func(s scope, effect *ir.Effect) {
		if effect.Op == ir.Spawn {
			spawnIDs = append(spawnIDs, s.evaluateSpawnID(effect))
		}
		result.analyzeEffect(s, effect)
	}}
	x.log, c.phase, c.interfered = slices.Clip(x.log), "", term.False
	x.openBranch(0)
	if result.accepted = x.runStep(&step{e, c.pre.Index, id, index, params, suitable}); result.accepted == term.False {
		return result
	}
	result.record, c.phase = x.Record(e, c.pre.Index), "trigger"
	for position, trigger := range ir.Reactions(action, block) {
		sent := describeReaction(scope{Record: result.record, params: params}, trigger)
		if position < len(spawnIDs) {
			sent.name, sent.operands["id"] = "spawn "+sent.name, spawnIDs[position]
		}
		result.reactions = append(result.reactions, sent)
		c.phase, c.interfered = fmt.Sprint(c.phase, sent.when, sent.name), c.Terms.Or(c.interfered, sent.when)
	}
	return result
}

// parseArguments converts strings of digits where a block expects a number, to the same number for both versions.
func (c *comparison) parseArguments(action *ir.Action, block *ir.Block) []argument {
	arguments := slices.Clone(c.arguments)
	for i, arg := range arguments {
		param := findParam(block, ir.ParamID(slices.Index(action.Params, arg.name)))
		if param == nil || param.Kind != ir.IntParam && param.Kind != ir.CountParam || c.Terms.In(arg.value.tag, tagFamily(digitStrings)) == term.False {
			continue
		}
		if _, known := c.parsed[arg.value.tag]; !known {
			c.parsed[arg.value.tag] = c.parseDigits(arg.value)
		}
		arguments[i].value = c.parsed[arg.value.tag]
	}
	return arguments
}

// evaluateSpawnID returns the id that a spawn is given, or null if it gets a generated one.
func (s scope) evaluateSpawnID(effect *ir.Effect) symbolicValue {
	if effect.Arg == nil {
		return s.makeTagged(s.null)
	}
	return s.keepID(s.evaluate(effect.Arg))
}

// keepID returns a value if it is an id, and otherwise null.
func (b *builder) keepID(v symbolicValue) symbolicValue {
	return b.makeTagged(b.Terms.Ite(b.Terms.In(v.tag, IDTags), v.tag, b.null))
}

// analyzeEffect records a task, or an effect that is about to put items in a field or take some out.
func (o *outcome) analyzeEffect(s scope, effect *ir.Effect) {
	t := s.Terms
	if effect.Op == ir.Emit {
		o.tasks = append(o.tasks, effect.Name)
	}
	if !slices.Contains([]ir.EffectOp{ir.Set, ir.Append, ir.Remove, ir.RemoveAt}, effect.Op) || !s.Entity.IsModelled(effect.Field) {
		return
	}
	arg, list := s.evaluate(effect.Arg), s.readField(effect.Field)
	op := operation{when: term.True, name: fmt.Sprint(effect.Op), operands: map[string]symbolicValue{"": arg}}
	switch effect.Op {
	case ir.Append, ir.Increase, ir.Decrease, ir.Spawn, ir.Emit, ir.Schedule, ir.ScheduleAt, ir.Call:
	case ir.Remove:
		op.when = s.comparison.memoize(fmt.Sprint("contains", effect.Field, o.identifyHistory(effect.Field), arg.tag), func() term.Term {
			return t.In(list.counts(arg.tag), positive)
		})
	case ir.RemoveAt:
		op.when = t.In(s.add(arg.number, -1, list.number), term.AtMost(-1))
	case ir.Set:
		op.name, op.when = fmt.Sprintf("= %p", effect.Arg), t.EqualsAny(arg.tag, tagList)
		if effect.Arg.Op == ir.FieldRef && op.when != term.False { // the items depend on the effects before the copy
			op.name += o.identifyHistory(effect.Arg.Field)
		}
		if list.counts != nil {
			op.when = t.Or(op.when, t.EqualsAny(list.tag, tagList))
		}
	}
	o.lists[effect.Field] = append(o.lists[effect.Field], op)
}

// describeReaction returns what a trigger sends, to which record, and for which caller.
func describeReaction(s scope, trigger *ir.Trigger) operation {
	t := s.Terms
	sent := operation{
		when: term.True, name: fmt.Sprintf("%q %q %d %t", trigger.Type, trigger.ActionName, trigger.Resolver, trigger.Async),
		operands: map[string]symbolicValue{}, allowsDrop: trigger.AllowsDrop(),
	}
	if trigger.Guard != nil {
		sent.when = s.holds(trigger.Guard)
	}
	if trigger.As != ir.None {
		sent.operands["as"] = s.readField(trigger.As)
		sent.when = t.And(sent.when, t.Not(t.In(sent.operands["as"].tag, emptyTags)))
	}
	if trigger.Link != ir.None {
		id := s.readLink(&s.Entity.Links[trigger.Link])
		if sent.operands["id"] = s.keepID(id); trigger.Resolver == ir.ByLink {
			sent.when = t.And(sent.when, t.In(id.tag, IDTags))
		}
	}
	var arguments []argument
	for _, arg := range trigger.Args {
		v := s.evaluate(arg.From)
		if arguments = s.addArgument(arguments, arg.Name, v); t.EqualsAny(v.tag, tagList) != term.False {
			sent.name += fmt.Sprintf(" %q=%p", arg.Name, arg.From) // lists of one length need not be equal
		}
	}
	for _, arg := range arguments {
		sent.operands["."+arg.name] = arg.value
	}
	return sent
}

// encodeDifference returns when two outcomes differ in the status, one of the fields, or the reactions.
func (c *comparison) encodeDifference(a, b *outcome, fields []ir.FieldID) term.Term {
	t := c.Terms
	equal := []term.Term{t.Equal(a.record.Status(), b.record.Status()), c.encodeSameSequence(a.reactions, b.reactions)}
	for _, f := range fields {
		equal = append(equal, c.encodeSameSequence(a.lists[f], b.lists[f]))
		if c.pre.Entity.Fields[f].Kind != ir.ListField {
			equal = append(equal, c.encodeSameValue(a.record.readField(f), b.record.readField(f)))
		}
	}
	return t.Not(t.And(equal...))
}

// encodeDropOKDifference returns when the reaction a[index] is sent, and b sends the same one at the same position with
// another drop_ok.
func (c *comparison) encodeDropOKDifference(a, b []operation, index int) (differs term.Term) {
	t, old := c.Terms, &a[index]
	for j := range b {
		if b[j].name == old.name && b[j].allowsDrop != old.allowsDrop {
			differs = t.Or(differs, t.And(old.when, b[j].when, c.encodeSameOperation(old, &b[j]), c.encodeSameSequence(a[:index], b[:j])))
		}
	}
	return differs
}

// encodeSameValue returns when two values are equal, apart from the items of lists.
func (c *comparison) encodeSameValue(x, y symbolicValue) term.Term {
	t := c.Terms
	if x.tag == y.tag && x.number == y.number {
		return term.True
	}
	return t.And(t.Equal(x.tag, y.tag), t.Or(t.Not(t.EqualsAny(x.tag, tagNumber, tagList)), t.EqualsAny(c.add(x.number, -1, y.number), 0)))
}

func (c *comparison) encodeSameOperation(a, b *operation) term.Term {
	if a.name != b.name {
		return term.False
	}
	readOperand := func(op *operation, key string) symbolicValue {
		if v, given := op.operands[key]; given {
			return v
		}
		return c.makeAbsent()
	}
	equal := term.True
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(a.operands)), slices.Sorted(maps.Keys(b.operands))) {
		equal = c.Terms.And(equal, c.encodeSameValue(readOperand(a, key), readOperand(b, key)))
	}
	return equal
}

// encodeSameSequence returns when the operations that happen form the same sequence.
func (c *comparison) encodeSameSequence(a, b []operation) term.Term {
	t := c.Terms
	isIdentical := func(x, y *operation) bool { return x.when == y.when && c.encodeSameOperation(x, y) == term.True }
	for len(a) > 0 && len(b) > 0 && isIdentical(&a[0], &b[0]) {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && isIdentical(&a[len(a)-1], &b[len(b)-1]) {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	// By dynamic programming: row[j] holds when a[i:] matches b[j:], and next is the row for i+1.
	row := make([]term.Term, len(b)+1)
	for i := len(a); i >= 0; i-- {
		next := slices.Clone(row)
		for j := len(b); j >= 0; j-- {
			switch {
			case i == len(a) && j == len(b):
				row[j] = term.True
			case i == len(a):
				row[j] = t.And(t.Not(b[j].when), row[j+1])
			case j == len(b):
				row[j] = t.And(t.Not(a[i].when), next[j])
			default:
				row[j] = t.IteBool(a[i].when, t.IteBool(b[j].when, t.And(c.encodeSameOperation(&a[i], &b[j]), next[j+1]), row[j+1]), next[j])
			}
		}
	}
	return row[0]
}
