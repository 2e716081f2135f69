package encode

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// step is one block that may accept a request or a reaction.
type step struct {
	entity *Entity
	index  term.Term
	action ir.ActionID
	block  int
	params *paramSet
	// suitable is when the parameters are of the kinds that the block accepts.
	suitable term.Term
}

func (s *step) blockIR() *ir.Block { return &s.entity.Actions[s.action].Blocks[s.block] }

// encodeConditions returns what a block requires in a state: its status and parameters, and then each clause of its guard.
func (s *step) encodeConditions(state State) []term.Term {
	r := state.Record(s.entity, s.index)
	conditions := []term.Term{state.Terms.And(r.StatusIn(s.entity.blockStates[s.action][s.block]...), s.suitable)}
	if conditions[0] == term.False {
		return conditions
	}
	guard := scope{Record: r, params: s.params}
	if state.mode == singleMode && len(s.entity.Links) > 0 {
		guard.statuses = map[ir.LinkID]term.Term{}
	}
	for _, clause := range s.blockIR().Guard {
		conditions = append(conditions, guard.holds(clause.Cond))
	}
	return conditions
}

// send attempts each block of an action on a record, and returns when one accepts.
func (x *execution) send(entity *Entity, index term.Term, id ir.ActionID, arguments []argument) term.Term {
	action := &entity.Actions[id]
	x.compareAtSend(entity, index, id, arguments)
	x.alternatives++
	alternatives, accepted := x.alternatives, make([]term.Term, len(action.Blocks))
	for i := range action.Blocks {
		params, suitable := x.receiveParams(entity, action, &action.Blocks[i], arguments)
		x.inBranch(alternatives, func() { accepted[i] = x.runStep(&step{entity, index, id, i, params, suitable}) })
	}
	return x.Terms.Or(accepted...)
}

// runStep runs a step and its reactions in a branch that has just been opened, and returns when the step is accepted.
func (x *execution) runStep(s *step) term.Term {
	t, before := x.Terms, x.Record(s.entity, s.index)
	guard := t.And(s.encodeConditions(x.State)...)
	if x.stepCount++; x.isTooLarge() || !x.requireInBranch(guard) {
		return term.False
	}
	block := s.blockIR()
	if block.To != ir.None {
		x.moveTo(before, block.To)
	}
	spawned, underflow := x.applyEffects(s)
	for _, param := range block.Params {
		if param.Store != ir.None && s.entity.IsModelled(param.Store) {
			given := s.params.get(param.ID)
			x.writeField(before, param.Store, t.Not(t.EqualsAny(given.tag, tagAbsent)), given)
		}
	}
	if !x.requireInBranch(t.And(guard, x.checkReferences(s, before))) {
		return term.False
	}
	x.addEvent(Event{Kind: Stepped, Block: block, Record: before}, term.True)
	x.addEvent(Event{Kind: Underflowed, Block: block}, underflow)
	x.written = append(x.written, writtenRecord{s.entity, s.index, x.branch.path, s})
	x.updatePendingWork(s, before)
	accepted := x.branch.condition
	if x.runsReactions {
		x.runReactions(s, spawned)
	}
	return accepted
}

func (x *execution) moveTo(r Record, to ir.StateID) {
	x.writeCell(r, r.Entity.Status, term.True, x.Terms.Const(r.Entity.stateTags[to]))
	for _, m := range r.Entity.monitors {
		if slices.Contains(m.clear, to) {
			x.writeField(r, m.field, term.True, x.makeBool(term.False))
		} else if slices.Contains(m.set, to) {
			x.writeField(r, m.field, term.True, x.makeBool(term.True))
		}
	}
}

// applyEffects runs the effects in order. It returns the ids of the spawns, and when a `-=` takes more than there is.
func (x *execution) applyEffects(s *step) (spawned []term.Term, underflow term.Term) {
	t, block := x.Terms, s.blockIR()
	for i := range block.Effects {
		effect, now := &block.Effects[i], scope{Record: x.Record(s.entity, s.index), params: s.params}
		if x.observeEffect != nil {
			x.observeEffect(now, effect)
		}
		switch effect.Op {
		case ir.Set:
			if s.entity.IsModelled(effect.Field) {
				x.assign(now.Record, effect.Field, now.evaluate(effect.Arg))
			}
		case ir.Increase, ir.Decrease:
			amount, counter := now.evaluate(effect.Arg), now.readField(effect.Field).number
			isNumber := t.EqualsAny(amount.tag, tagNumber)
			var result term.Term
			if effect.Op == ir.Increase {
				result = x.add(counter, 1, amount.number)
			} else {
				result = x.add(counter, -1, amount.number)
				underflow = t.Or(underflow, t.And(isNumber, t.In(result, term.AtMost(-1))))
			}
			x.writeField(now.Record, effect.Field, isNumber, x.makeNumber(x.clampToZero(result)))
		case ir.Append, ir.Remove, ir.RemoveAt:
			x.changeList(now.Record, effect, now.evaluate(effect.Arg))
		case ir.Spawn:
			spawned = append(spawned, x.chooseSpawnID(now, effect, len(spawned)))
		case ir.Emit, ir.Schedule, ir.ScheduleAt, ir.Call: // see updatePendingWork
		}
	}
	return spawned, underflow
}

// assign runs `field = value`, which changes nothing if the field cannot hold a value of that kind.
func (x *execution) assign(r Record, id ir.FieldID, v symbolicValue) {
	t := x.Terms
	switch r.Entity.Fields[id].Kind {
	case ir.CounterField:
		x.writeField(r, id, t.EqualsAny(v.tag, tagNumber), x.makeNumber(x.clampToZero(v.number)))
	case ir.IntField:
		x.writeField(r, id, t.EqualsAny(v.tag, tagNumber), v)
	case ir.BoolField:
		x.writeField(r, id, t.In(v.tag, boolTags), v)
	case ir.ListField:
		x.assignList(r, &r.Entity.fields[id], v)
	case ir.AnyField:
		x.writeField(r, id, t.Not(t.EqualsAny(v.tag, tagAbsent)), v)
	}
}

func (x *execution) chooseSpawnID(s scope, effect *ir.Effect, position int) term.Term {
	id := x.generateIDAt(append(x.route, position))
	if effect.Arg != nil {
		given := s.evaluate(effect.Arg).tag
		id = x.Terms.Ite(x.Terms.In(given, IDTags), given, id)
	}
	if effect.Field != ir.None && s.Entity.IsModelled(effect.Field) {
		x.writeField(s.Record, effect.Field, term.True, x.makeTagged(id))
	}
	return id
}

// checkReferences returns when a step that has just been applied changes no `ref` that is set, and stores in each
// reference only what it can hold.
func (x *execution) checkReferences(s *step, before Record) term.Term {
	t, after, block := x.Terms, x.Record(s.entity, s.index), s.blockIR()
	var conditions []term.Term
	check := func(id ir.FieldID, stored symbolicValue) {
		valid := t.In(stored.tag, referenceTags(s.entity.Fields[id].Reference))
		if s.entity.fields[id].isRef {
			old := before.readField(id).tag
			valid = t.And(valid, t.Or(t.In(old, emptyTags), t.Equal(old, stored.tag)))
		}
		conditions = append(conditions, t.Or(t.EqualsAny(stored.tag, tagAbsent), valid))
	}
	for i := range block.Effects {
		switch effect := &block.Effects[i]; {
		case !effect.Op.WritesField() || effect.Field == ir.None || s.entity.Fields[effect.Field].Reference == ir.NoReference:
		case s.entity.Fields[effect.Field].Kind != ir.ListField:
			stored := after.readField(effect.Field)
			check(effect.Field, stored)
			conditions = append(conditions, x.hasNoEmptyItem(stored))
		case effect.Op == ir.Append && effect.Arg.Op == ir.ParamRef:
			conditions = append(conditions, t.Not(t.EqualsAny(s.params.get(effect.Arg.Param).tag, tagEmpty)))
		case effect.Op == ir.Set || effect.Op == ir.Append && (effect.Arg.Op != ir.Literal || effect.Arg.Value.Empty()):
			conditions = append(conditions, x.hasNoEmptyItem(after.readField(effect.Field)))
		}
	}
	for _, param := range block.Params {
		if param.Store != ir.None && s.entity.Fields[param.Store].Reference != ir.NoReference {
			check(param.Store, s.params.get(param.ID))
		}
	}
	return t.And(conditions...)
}
