package oracle

import (
	"fmt"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
)

// maxLocalStates bounds the over-approximation of one record's future. Past it the goal counts as reachable.
const maxLocalStates = 60

// localState is a record of which some fields are unknown, because a parameter or a generated id has flowed into them.
type localState struct {
	record  *jit.Record
	unknown []ir.FieldID // sorted
}

type localQuery struct {
	rule   *ir.Liveness
	record string
}

// isKnown reports whether an expression reads only constants and the known fields of the record.
func (l localState) isKnown(x *ir.Expr) bool {
	known := true
	x.Walk(func(x *ir.Expr) {
		known = known && x.Op != ir.ParamRef && x.Op != ir.AggregateRef && !x.Op.IsRelated() &&
			(x.Op != ir.FieldRef || !slices.Contains(l.unknown, x.Field))
	})
	return known
}

func (l localState) mayHold(condition *ir.Expr) bool {
	if !l.isKnown(condition) {
		return true
	}
	holds, _ := jitraw.Holds(l.record, condition, nil) // with no World there is no error
	return holds
}

// selectEnabledBlock returns the block that the action may take, or nil if the step is refused in any store.
func (l localState) selectEnabledBlock(action *ir.Action) *ir.Block {
	block := action.SelectBlock(jitraw.Status(l.record))
	if block == nil || slices.ContainsFunc(block.Guard, func(clause ir.Clause) bool { return !l.mayHold(clause.Cond) }) {
		return nil
	}
	return block
}

func (l localState) applyBlock(entity *ir.Entity, action *ir.Action, block *ir.Block) localState {
	next := localState{l.record.Clone(), slices.Clone(l.unknown)}
	for i := range block.Effects {
		if effect := &block.Effects[i]; effect.Op == ir.Spawn || effect.Op.WritesField() && !next.isKnown(effect.Arg) {
			next.unknown = append(next.unknown, effect.Field)
		}
	}
	for _, param := range block.Params {
		next.unknown = append(next.unknown, param.Store)
	}
	slices.Sort(next.unknown)
	next.unknown = slices.DeleteFunc(slices.Compact(next.unknown), func(field ir.FieldID) bool { return field == ir.None })
	event := jit.Event{Action: action.Name, To: l.record.Status()}
	if block.To != ir.None {
		event.To = entity.States[block.To].Name
	}
	_, _ = next.record.Apply(&event) // maxLocalStates steps cannot overflow
	for _, field := range next.unknown {
		jitraw.Set(next.record, field, entity.Fields[field].Initial)
	}
	return next
}

// mayReachGoal searches an over-approximation of a record's future for the goal of a rule.
func (o *oracle) mayReachGoal(id ir.EntityID, record *jit.Record, rule *ir.Liveness) bool {
	query := localQuery{rule, string(o.appendRecordKey(nil, id, record))}
	reaches, cached := o.localFuture[query]
	if cached {
		return reaches
	}
	entity, seen := o.program.Entities[id], map[string]bool{}
	for queue := []localState{{record: record}}; len(queue) > 0 && !reaches; queue = queue[1:] {
		l := queue[0]
		reaches = len(seen) > maxLocalStates || slices.Contains(rule.Targets, jitraw.Status(l.record)) || rule.Goal != nil && l.mayHold(rule.Goal)
		for i := range entity.Actions {
			block := l.selectEnabledBlock(&entity.Actions[i])
			if block == nil || rule.Kind == ir.Eventually && !o.mayBeSystemStep(id, ir.ActionID(i), rule) {
				continue
			}
			next := l.applyBlock(entity, &entity.Actions[i], block)
			if key := fmt.Sprint(string(o.appendRecordKey(nil, id, next.record)), next.unknown); !seen[key] {
				seen[key], queue = true, append(queue, next)
			}
		}
	}
	o.localFuture[query] = reaches
	return reaches
}

// mayBeSystemStep reports whether anything but an unfair client can send an action.
func (o *oracle) mayBeSystemStep(id ir.EntityID, action ir.ActionID, rule *ir.Liveness) bool {
	entity := o.program.Entities[id]
	for effect := range entity.Effects() {
		if (effect.Op == ir.Schedule || effect.Op == ir.ScheduleAt) && effect.Name == entity.Actions[action].Name {
			return true
		}
	}
	return slices.Contains(listFairActions(rule), action) || o.isReactionTarget[actionKey{id, action}] || len(entity.Calls) > 0 ||
		slices.ContainsFunc(entity.Timeouts, func(timeout ir.Timeout) bool { return timeout.Action == action })
}

func listFairActions(rule *ir.Liveness) []ir.ActionID {
	if rule.Fairness == nil {
		return rule.ReliesOn
	}
	return slices.Concat(rule.ReliesOn, rule.Fairness.Weak, rule.Fairness.Strong)
}

// isRefusedForAllParams reports whether the step of an action is refused in a store, whoever sends it and with any
// parameters and outside reads.
func (o *oracle) isRefusedForAllParams(s *state, ref transaction.Ref, id ir.ActionID) bool {
	entity, record := o.program.Entities[ref.Entity], s.store.Lookup(ref)
	block := entity.Actions[id].SelectBlock(jitraw.Status(record))
	return block == nil || slices.ContainsFunc(block.Guard, func(clause ir.Clause) bool {
		readsParam := false
		clause.Cond.Walk(func(x *ir.Expr) { readsParam = readsParam || entity.ParamRead(x) != ir.None })
		if readsParam {
			return false
		}
		canHold, _ := o.evaluate(s, record, clause.Cond)
		return !canHold
	})
}

// isObliged reports whether a liveness rule demands something of a record in a state.
func (o *oracle) isObliged(s *state, ref transaction.Ref, index int) bool {
	rule, record := &o.program.Entities[ref.Entity].Liveness[index], s.store.Lookup(ref)
	switch status := jitraw.Status(record); rule.Kind {
	case ir.HasActions, ir.CanReach:
		return isAmong(rule.From, status) && !slices.Contains(rule.Targets, status)
	case ir.Reaches:
		return s.marks[mark{owesTarget, ref, index}]
	case ir.Eventually:
		canHold, canFail := o.evaluate(s, record, rule.Goal)
		return canFail && (!canHold || o.lenient)
	}
	return false
}

// isDefinitelyStuck reports whether a record violates a liveness rule in a state, however many records are added.
func (o *oracle) isDefinitelyStuck(s *state, ref transaction.Ref, index int) bool {
	entity, record := o.program.Entities[ref.Entity], s.store.Lookup(ref)
	rule := &entity.Liveness[index]
	if !o.isObliged(s, ref, index) {
		return false
	}
	if rule.Kind != ir.HasActions {
		return !o.mayReachGoal(ref.Entity, record, rule)
	}
	hasPendingWork := slices.ContainsFunc(s.store.AllPending(), func(p *transaction.Pending) bool { return p.Ref == ref })
	for i := range entity.Actions {
		id, action := ir.ActionID(i), &entity.Actions[i]
		switch {
		case localState{record: record}.selectEnabledBlock(action) == nil:
		case o.isReactionTarget[actionKey{ref.Entity, id}]: // the cascade may first change what the guard reads
			return false
		case (action.AllowsClient() || hasPendingWork) && !o.isRefusedForAllParams(s, ref, id):
			return false
		}
	}
	return true
}
