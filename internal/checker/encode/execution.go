package encode

import (
	"fmt"
	"slices"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// maxSteps bounds the blocks that one transaction attempts. A cycle of triggers that branches can exceed it.
const maxSteps = 1500

// execution is one transaction while it is encoded.
type execution struct {
	State
	transaction *Transaction
	// runsReactions is false where only the step itself matters.
	runsReactions bool
	// tracksFailure makes a single-record model allow for a failure of the reactions and constraints that it leaves out.
	tracksFailure bool
	// observeEffect, unless it is nil, is called before each effect.
	observeEffect func(scope, *ir.Effect)

	actsAs       term.Term // the subject that the nearest `as` above the present step gives, or term.False
	route        []int     // the position among its siblings of each reaction down to the present one
	alternatives int
	stepCount    int
	lost, aborts []term.Term
	written      []writtenRecord
	creationLog  []write // the writes of createRoot
	startedCalls []write // they set CallFields.Untouched, after all steps have cleared it
}

// writtenRecord is a record that the transaction steps or creates if path holds.
type writtenRecord struct {
	entity *Entity
	index  term.Term
	path   term.Term
	step   *step // nil for a creation
}

func (b *builder) newExecution(transaction *Transaction) *execution {
	return &execution{builder: b, transaction: transaction, runsReactions: true}
}

func (x *execution) isTooLarge() bool { return x.stepCount > maxSteps || x.Terms.Overflowed() }

func (b *branch) fullPath() term.Term {
	if b == nil {
		return term.True
	}
	return b.path
}

// openBranch enters a branch that is never taken unless requireInBranch says when.
func (x *execution) openBranch(alternatives int) {
	x.branch = &branch{parent: x.branch, depth: x.branch.level() + 1, alternatives: alternatives}
}

// inBranch calls run in a branch of its own.
func (x *execution) inBranch(alternatives int, run func()) {
	outer := x.branch
	x.openBranch(alternatives)
	run()
	x.branch = outer
}

// requireInBranch sets the condition of the present branch, and reports whether the branch can be taken.
func (x *execution) requireInBranch(condition term.Term) bool {
	x.branch.condition, x.branch.path = condition, x.Terms.And(x.branch.parent.fullPath(), condition)
	return x.branch.path != term.False
}

// runIf calls run in a branch that is taken if the condition holds.
func (x *execution) runIf(condition term.Term, run func()) {
	x.inBranch(0, func() {
		if x.requireInBranch(condition) {
			run()
		}
	})
}

func (x *execution) onPath(condition term.Term) term.Term {
	return x.Terms.And(x.branch.fullPath(), condition)
}

func (x *execution) abortIf(condition term.Term) { x.aborts = append(x.aborts, x.onPath(condition)) }

func (x *execution) addEvent(event Event, condition term.Term) {
	if event.When = x.onPath(condition); event.When != term.False {
		x.transaction.Events = append(x.transaction.Events, event)
	}
}

func (x *execution) writeCell(r Record, array *Array, when, value term.Term) {
	if when != term.False {
		x.log = append(x.log, write{entity: r.Entity, array: array, index: r.Index, branch: x.branch, when: when, value: value})
	}
}

// writeField writes a field that is no list.
func (x *execution) writeField(r Record, id ir.FieldID, when term.Term, v symbolicValue) {
	f := &r.Entity.fields[id]
	if f.tag != nil {
		x.writeCell(r, f.tag, when, v.tag)
	}
	if f.number != nil {
		x.writeCell(r, f.number, when, v.number)
	}
}

// resetRecord makes a record with no input at an index.
func (x *execution) resetRecord(entity *Entity, index term.Term) Record {
	if slices.ContainsFunc(entity.Fields, func(f ir.Field) bool { return f.Initial.Int() < term.MinusInfinity }) {
		x.stepCount = maxSteps + 1 // no set of terms holds that value, so the transaction counts as too large
	}
	x.log = append(x.log, write{entity: entity, index: index, branch: x.branch, when: term.True})
	return x.Record(entity, index)
}

// createRecord makes a record. SetInputs, unless it is nil, writes its inputs.
func (x *execution) createRecord(entity *Entity, index term.Term, setInputs func(Record)) {
	r := x.resetRecord(entity, index)
	if setInputs != nil {
		setInputs(r)
	}
	x.saveTimerArguments(x.Record(entity, index), entity.Initial, term.True)
	x.written = append(x.written, writtenRecord{entity, index, x.branch.fullPath(), nil})
}

// RouteKey returns the key of a route in Step.GeneratedIDs.
func RouteKey(route []int) string { return fmt.Sprint(route) }

// generateIDAt returns the id that is generated for the reaction at a route. Two blocks may share a route, since at
// most one of them is taken.
func (x *execution) generateIDAt(route []int) term.Term {
	key := RouteKey(route)
	for _, known := range x.transaction.generatedIDs {
		if known.route == key {
			return known.id
		}
	}
	id := x.generateID()
	x.transaction.generatedIDs = append(x.transaction.generatedIDs, generatedID{key, id})
	return id
}

// checkConstraints adds the aborts for `ref`s and keys, and returns when the field invariants and cross-invariants hold.
func (x *execution) checkConstraints() term.Term {
	t, initial := x.Terms, State{builder: x.builder}
	var invariants []term.Term
	for _, w := range x.written {
		if x.mode != unboundedMode {
			if x.tracksFailure && w.entity.HasConstraints() {
				x.aborts = append(x.aborts, t.And(w.path, x.newHavocBool("a store constraint is broken")))
			}
			continue
		}
		before, after := initial.Record(w.entity, w.index), x.Record(w.entity, w.index)
		x.aborts = append(x.aborts, t.And(w.path, t.Not(t.And(x.checkRefs(w, before, after), x.checkKeys(before, after)))))
		for i := range w.entity.FieldInvariants {
			invariants = append(invariants, t.Or(t.Not(w.path), after.Holds(w.entity.FieldInvariants[i].Assert)))
		}
		for i := range w.entity.CrossInvariants {
			if rule := &w.entity.CrossInvariants[i]; !rule.Eventual && (rule.Action == ir.None || w.step != nil && rule.Action == w.step.action) {
				invariants = append(invariants, t.Or(t.Not(w.path), after.Holds(rule.Assert)))
			}
		}
	}
	return t.And(invariants...)
}

// HasConstraints reports whether a store constraint can abort a transaction that writes the type.
func (e *Entity) HasConstraints() bool {
	return len(e.RefFields)+len(e.HostParams)+len(e.Keys)+len(e.FieldInvariants)+len(e.CrossInvariants) > 0
}

// checkRefs returns when each `ref` that a step was given, or that has changed, names a record.
func (x *execution) checkRefs(w writtenRecord, before, after Record) term.Term {
	t := x.Terms
	namesRecord := func(typeName string, id term.Term) term.Term {
		for _, target := range x.Entities {
			if target.Name == typeName {
				return t.And(t.In(id, IDTags), x.Record(target, id).Exists())
			}
		}
		isMissing := x.newVariable(term.External, typeName+" is missing", term.Between(0, 1), false) // the type is not loaded
		return t.And(t.In(id, IDTags), t.EqualsAny(isMissing, 0))
	}
	var conditions []term.Term
	for _, param := range w.entity.HostParams {
		if w.step != nil && param.RefType != "" && param.Action == w.step.action && param.Block == w.step.block {
			conditions = append(conditions, namesRecord(param.RefType, w.step.params.get(param.Param).tag))
		}
	}
	for _, ref := range w.entity.RefFields {
		id := after.readField(ref.Field).tag
		if w.step == nil {
			conditions = append(conditions, t.Or(t.In(id, emptyTags), namesRecord(ref.Type, id)))
		} else if unchanged := t.Equal(id, before.readField(ref.Field).tag); unchanged != term.True {
			// If the transaction has created the record, the entry for that checks the reference.
			conditions = append(conditions, t.Or(t.In(id, emptyTags), unchanged, namesRecord(ref.Type, id)))
		}
	}
	return t.And(conditions...)
}

// checkKeys returns when each key that a record claims is free.
func (x *execution) checkKeys(before, after Record) term.Term {
	t := x.Terms
	var conditions []term.Term
	for i := range after.Entity.Keys {
		key := &after.Entity.Keys[i]
		unchanged := after.sharesKey(before, key)
		if unchanged != term.True && after.Entity.mayReleaseKey(key) {
			unchanged = term.False // the old value may have been erased
		}
		if exempt := t.Or(t.Not(after.hasKey(key)), t.And(before.Exists(), unchanged)); exempt != term.True {
			conditions = append(conditions, t.Or(exempt, x.checkKey(after, key)))
		}
	}
	return t.And(conditions...)
}

// mayReleaseKey reports whether a host may erase a field of a key, which no transaction of the model does. A host refuses
// to erase a field that a condition or an aggregate reads, a reference, and one that does not start empty.
func (e *Entity) mayReleaseKey(key *ir.Key) bool {
	return slices.ContainsFunc(key.Fields, func(id ir.FieldID) bool {
		isKept := id == ir.IDField || e.Fields[id].Reference != ir.NoReference || !e.Fields[id].Initial.Empty()
		visit := func(x *ir.Expr) { isKept = isKept || x.Op == ir.FieldRef && x.Field == id }
		ir.EachCondition(e.Entity, func(condition *ir.Expr, _ *ir.Action) { condition.Walk(visit) })
		for i := range e.Aggregates {
			e.Aggregates[i].Filter.Walk(visit)
			e.Aggregates[i].Term.Walk(visit)
		}
		return !isKept
	})
}

func (r Record) hasKey(key *ir.Key) term.Term {
	set := make([]term.Term, len(key.Fields))
	for i, field := range key.Fields {
		set[i] = r.Terms.Not(r.Terms.In(r.readField(field).tag, emptyTags))
	}
	return r.Terms.And(set...)
}

func (r Record) sharesKey(other Record, key *ir.Key) term.Term {
	equal := make([]term.Term, len(key.Fields))
	for i, field := range key.Fields {
		ours, theirs := r.readField(field), other.readField(field)
		// The terms of a list give only its length, so two lists are known to be equal only if neither has been written.
		isSameCell := r.Index == other.Index && !r.writes(r.Entity, field) && !other.writes(r.Entity, field)
		if ours.tag == theirs.tag && ours.number == theirs.number && (isSameCell || r.Terms.EqualsAny(ours.tag, tagList) == term.False) {
			equal[i] = term.True
		} else {
			equal[i] = r.areEqual(ours, theirs)
		}
	}
	return r.Terms.And(equal...)
}

// writes reports whether the transaction has so far written a field of any record of a type.
func (s State) writes(entity *Entity, field ir.FieldID) bool {
	return slices.ContainsFunc(s.log, func(w write) bool {
		return w.entity == entity && w.array != nil && w.array.Kind != StatusArray && w.array.Field == field
	})
}
