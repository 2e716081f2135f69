package ir

import (
	"iter"
	"slices"
)

// EachCondition calls visit for each guard, assertion, entry rule and `eventually` goal of an entity.
func EachCondition(e *Entity, visit func(cond *Expr, in *Action)) {
	for a := range e.Actions {
		action := &e.Actions[a]
		for b := range action.Blocks {
			for _, clause := range action.Blocks[b].Guard {
				visit(clause.Cond, action)
			}
		}
		for t := range action.Triggers {
			visit(action.Triggers[t].Guard, action)
		}
	}
	for i := range e.Invariants {
		visit(e.Invariants[i].Assert, nil)
	}
	for i := range e.EntryRules {
		visit(e.EntryRules[i].Assert, nil)
	}
	for i := range e.Liveness {
		if goal := e.Liveness[i].Goal; goal != nil {
			visit(goal, nil)
		}
	}
}

// Reactions returns the spawns of a block and then the triggers of its action, in the order in which they run.
func Reactions(action *Action, block *Block) []*Trigger {
	var reactions []*Trigger
	for i := range block.Effects {
		if child := block.Effects[i].Child; child != nil {
			reactions = append(reactions, child)
		}
	}
	for i := range action.Triggers {
		reactions = append(reactions, &action.Triggers[i])
	}
	return reactions
}

// EachReaction calls visit once for each spawn and trigger of an entity.
func EachReaction(e *Entity, visit func(action ActionID, reaction *Trigger)) {
	for a := range e.Actions {
		action := &e.Actions[a]
		for b := range action.Blocks {
			for _, spawn := range Reactions(&Action{}, &action.Blocks[b]) {
				visit(ActionID(a), spawn)
			}
		}
		for t := range action.Triggers {
			visit(ActionID(a), &action.Triggers[t])
		}
	}
}

// IsRelated reports whether e reads another record through a link.
func IsRelated(e *Expr) bool { return e.Op.IsRelated() }

// ReadsRelated reports whether some part of cond reads another record, through a link or an aggregate.
func ReadsRelated(cond *Expr) bool {
	return cond != nil && (IsRelated(cond) || cond.Op == AggregateRef || slices.ContainsFunc(cond.Args, ReadsRelated))
}

// BlockStates returns, for each block of an action, the states in which it is the first whose `from` fits.
func BlockStates(e *Entity, action *Action) [][]StateID {
	if len(action.Blocks) == 1 && len(action.Blocks[0].From) > 0 {
		return [][]StateID{action.Blocks[0].From}
	}
	taken, takes := map[StateID]bool{}, make([][]StateID, len(action.Blocks))
	for b := range action.Blocks {
		for _, state := range StatesOrAll(e, action.Blocks[b].From) {
			if !taken[state] {
				taken[state], takes[b] = true, append(takes[b], state)
			}
		}
	}
	return takes
}

// StatesOrAll returns the given states, or all of the entity's if none is given.
func StatesOrAll(e *Entity, states []StateID) []StateID {
	if len(states) > 0 {
		return states
	}
	states = make([]StateID, len(e.States))
	for i := range states {
		states[i] = StateID(i)
	}
	return states
}

// WritesField reports whether an effect with this operator assigns to its Field, if it has one.
func (op EffectOp) WritesField() bool {
	switch op {
	case Set, Increase, Decrease, Append, Remove, RemoveAt, Spawn:
		return true
	case Schedule, ScheduleAt, Call, Emit:
	}
	return false
}

// Effects yields every effect of every block of e.
func (e *Entity) Effects() iter.Seq[*Effect] {
	return func(yield func(*Effect) bool) {
		for i := range e.Actions {
			for j := range e.Actions[i].Blocks {
				effects := e.Actions[i].Blocks[j].Effects
				for k := range effects {
					if !yield(&effects[k]) {
						return
					}
				}
			}
		}
	}
}

// GuardConditions returns the guards of e's blocks, triggers and carries.
func (e *Entity) GuardConditions() []*Expr {
	var guards []*Expr
	for i := range e.Actions {
		for j := range e.Actions[i].Blocks {
			for _, clause := range e.Actions[i].Blocks[j].Guard {
				guards = append(guards, clause.Cond)
			}
		}
	}
	EachReaction(e, func(_ ActionID, trigger *Trigger) { guards = appendPresent(guards, trigger.Guard) })
	for i := range e.Carries {
		guards = appendPresent(guards, e.Carries[i].Guard)
	}
	return guards
}

// AssertedConditions returns the conditions of e's invariants of every kind, entry rules and liveness rules.
func (e *Entity) AssertedConditions() []*Expr {
	var asserts []*Expr
	for i := range e.Invariants {
		asserts = appendPresent(asserts, e.Invariants[i].Assert)
	}
	for i := range e.EntryRules {
		asserts = append(asserts, e.EntryRules[i].Assert)
	}
	for i := range e.Liveness {
		asserts = appendPresent(asserts, e.Liveness[i].Goal)
	}
	for i := range e.FieldInvariants {
		asserts = append(asserts, e.FieldInvariants[i].Assert)
	}
	for i := range e.CrossInvariants {
		asserts = append(asserts, e.CrossInvariants[i].Assert)
	}
	return asserts
}

func appendPresent(conditions []*Expr, condition *Expr) []*Expr {
	if condition == nil {
		return conditions
	}
	return append(conditions, condition)
}

// SelectBlock returns the first block whose `from` is empty or holds a status, or nil.
func (a *Action) SelectBlock(status StateID) *Block {
	for i := range a.Blocks {
		if block := &a.Blocks[i]; len(block.From) == 0 || slices.Contains(block.From, status) {
			return block
		}
	}
	return nil
}

// Declares reports whether a parameter counts as declared in the block.
func (b *Block) Declares(id ParamID) bool {
	return slices.ContainsFunc(b.Params, func(param Param) bool { return param.ID == id })
}

// WrittenFields returns the fields that a block's effects write and that its parameters are stored in, with repeats.
func (b *Block) WrittenFields() (fields []FieldID) {
	for i := range b.Effects {
		if effect := &b.Effects[i]; effect.Op.WritesField() && effect.Field != None {
			fields = append(fields, effect.Field)
		}
	}
	for _, param := range b.Params {
		if param.Store != None {
			fields = append(fields, param.Store)
		}
	}
	return fields
}
