package encode

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// ActionPair is two versions of one action, in a type that has the states and fields of both. Wherever the action is
// sent, a model also attempts both versions on the same record with the same arguments, and adds an event for each way
// in which they diverge.
type ActionPair struct {
	Entity ir.EntityID
	// Action is the one that transactions run. It behaves as the old version.
	Action ir.ActionID
	// Old and New are never sent. Equal expressions in them are one pointer, and each task is an ir.Emit.
	Old, New ir.ActionID
	// ClientProbe is an action with no guard and no effect, whose requests stand for a client's requests for Action.
	// InternalProbe stands for all other senders in a single-record model. Either may be ir.None.
	ClientProbe, InternalProbe ir.ActionID
	// OldAllowsClient and NewAllowsClient give the `senders` of each version.
	OldAllowsClient, NewAllowsClient bool
	// HasSystemParams is set if a timer or a failed call passes a parameter that only the new version declares. An old
	// client does not send it, so its requests do not cover theirs.
	HasSystemParams bool
	// Shared says, by FieldID, whether both versions have the field.
	Shared []bool
	// States lists the states that both versions have.
	States []ir.StateID
}

// NewPairSchema returns the schema of a program that holds the pairs.
func NewPairSchema(program *ir.Program, pairs []*ActionPair) *Schema {
	s := newSchema(program, false, pairs)
	s.pairs = map[*ir.Action]*ActionPair{}
	for _, pair := range pairs {
		e := s.Entities[pair.Entity]
		s.pairs[&e.Actions[pair.Action]] = pair
		for _, probe := range []ir.ActionID{pair.ClientProbe, pair.InternalProbe} {
			if probe != ir.None {
				s.addProbe(e, &e.Actions[probe], pair)
			}
		}
		forEachBlockPair(e, pair, func(oldBlock, newBlock int, _ []ir.StateID) {
			if oldBlock != ir.None && newBlock != ir.None && haveSameBody(e, pair, oldBlock, newBlock) {
				return
			}
			for _, field := range listComparedFields(e, pair, oldBlock, newBlock) {
				if e.fields[field].isRead = true; !e.IsModelled(field) {
					s.addArrays(e, field)
				}
			}
		})
	}
	return s
}

func (s *Schema) addProbe(e *Entity, probe *ir.Action, pair *ActionPair) {
	s.pairs[probe] = pair
	for id := range int32(len(probe.Params)) {
		l := location{e.source, probe, id}
		s.kinds.mark(l, s.kinds.kindsAt(location{e.source, &e.Actions[pair.Old], id})|s.kinds.kindsAt(location{e.source, &e.Actions[pair.New], id}))
	}
}

// KeyBlock returns the Event.Block of the pair's events.
func (p *ActionPair) KeyBlock(program *ir.Program) *ir.Block {
	return &program.Entities[p.Entity].Actions[p.Old].Blocks[0]
}

func (s *Schema) isInternalProbe(e *Entity, id ir.ActionID) bool {
	pair := s.pairs[&e.Actions[id]]
	return pair != nil && pair.InternalProbe == id
}

// isCoveredByClient reports whether a client can send each request that a timer or a call can send for an action.
func (s *Schema) isCoveredByClient(action *ir.Action) bool {
	return action.AllowsClient() && (s.pairs[action] == nil || !s.pairs[action].HasSystemParams)
}

// hasPairs reports whether the versions of some action of a type are compared. A single-record model must then have a
// state between any two steps, so that a probe can be sent there.
func (s *Schema) hasPairs(e *Entity) bool {
	for _, pair := range s.pairs {
		if pair.Entity == e.ID {
			return true
		}
	}
	return false
}

// forEachBlockPair partitions the states by the block that each version selects, which may be ir.None.
func forEachBlockPair(e *Entity, pair *ActionPair, visit func(oldBlock, newBlock int, states []ir.StateID)) {
	var keys [][2]int
	groups := map[[2]int][]ir.StateID{}
	for _, state := range pair.States {
		selects := func(states []ir.StateID) bool { return slices.Contains(states, state) }
		key := [2]int{slices.IndexFunc(e.blockStates[pair.Old], selects), slices.IndexFunc(e.blockStates[pair.New], selects)}
		if groups[key] == nil && key != [2]int{ir.None, ir.None} {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], state)
	}
	for _, key := range keys {
		visit(key[0], key[1], groups[key])
	}
}

// haveSameBody reports whether two blocks differ at most in `from` and the guard.
func haveSameBody(e *Entity, pair *ActionPair, oldBlock, newBlock int) bool {
	oldAction, newAction := &e.Actions[pair.Old], &e.Actions[pair.New]
	a, b := &oldAction.Blocks[oldBlock], &newAction.Blocks[newBlock]
	return a.To == b.To && slices.Equal(a.Params, b.Params) && reflect.DeepEqual(a.Effects, b.Effects) &&
		reflect.DeepEqual(oldAction.Triggers, newAction.Triggers)
}

// listComparedFields returns the shared fields that either block writes.
func listComparedFields(e *Entity, pair *ActionPair, oldBlock, newBlock int) (fields []ir.FieldID) {
	if oldBlock != ir.None {
		fields = e.Actions[pair.Old].Blocks[oldBlock].WrittenFields()
	}
	if newBlock != ir.None {
		fields = append(fields, e.Actions[pair.New].Blocks[newBlock].WrittenFields()...)
	}
	slices.Sort(fields)
	return slices.DeleteFunc(slices.Compact(fields), func(f ir.FieldID) bool { return !pair.Shared[f] })
}

// divergence holds when each kind of divergence happens.
type divergence struct {
	refused, differs, tasksDiffer, accepted, takesEffect term.Term
	dropOKDiffers                                        []term.Term // by the index of the old trigger
}

func (x *execution) addDivergenceEvents(pair *ActionPair, d divergence) {
	block := pair.KeyBlock(x.Program)
	x.addEvent(Event{Kind: NewRefuses, Block: block}, d.refused)
	x.addEvent(Event{Kind: ResultsDiffer, Block: block}, d.differs)
	x.addEvent(Event{Kind: TasksDiffer, Block: block}, d.tasksDiffer)
	x.addEvent(Event{Kind: NewAccepts, Block: block}, d.accepted)
	x.addEvent(Event{Kind: NewTakesEffect, Block: block}, d.takesEffect)
	for i, when := range d.dropOKDiffers {
		x.addEvent(Event{Kind: DropOKDiffers, Trigger: &x.Entities[pair.Entity].Actions[pair.Action].Triggers[i]}, when)
	}
}

func (e *Event) isDivergence() bool {
	return slices.Contains([]EventKind{NewRefuses, ResultsDiffer, TasksDiffer, NewAccepts, NewTakesEffect, DropOKDiffers}, e.Kind)
}

// compareAtSend compares the versions of an action that a reaction, a timer or a callback is about to send.
func (x *execution) compareAtSend(entity *Entity, index term.Term, id ir.ActionID, arguments []argument) {
	if pair := x.pairs[&entity.Actions[id]]; pair != nil && x.mode == unboundedMode {
		x.addDivergenceEvents(pair, x.compareVersions(x.Record(entity, index), pair, arguments, true, true))
	}
}

// compareAtProbe compares the versions of an action, if the step is one of its probes.
func (x *execution) compareAtProbe(s *step) {
	probe := &s.entity.Actions[s.action]
	pair := x.pairs[probe]
	if pair == nil || s.action == pair.Action || x.branch.path == term.False {
		return
	}
	for id := range ir.ParamID(len(probe.Params)) {
		s.params.get(id)
	}
	t, arguments, isInternal := x.Terms, s.params.listArguments(probe), s.action == pair.InternalProbe
	d := x.compareVersions(x.Record(s.entity, s.index), pair, arguments, isInternal || pair.OldAllowsClient, isInternal || pair.NewAllowsClient)
	if x.mode == unboundedMode {
		x.transaction.probed = x.encodeAlternative(s, pair.Action, arguments, pair.OldAllowsClient)
		if d.accepted != term.False {
			// The reactions of the new step run as the old version has them, which is exact unless they diverge too.
			alternative := x.encodeAlternative(s, pair.New, arguments, true)
			mayCommit := alternative.Guard
			for i := range alternative.Events {
				if alternative.Events[i].isDivergence() {
					mayCommit = t.Or(mayCommit, alternative.Events[i].When)
				}
			}
			d.accepted = t.And(d.accepted, mayCommit)
		}
	}
	x.addDivergenceEvents(pair, d)
}

// encodeAlternative returns the transaction that sends an action instead of a probe.
func (x *execution) encodeAlternative(probe *step, action ir.ActionID, arguments []argument, isAllowed bool) *Transaction {
	if !isAllowed {
		return &Transaction{}
	}
	other := x.newExecution(&Transaction{})
	if x.transaction.Creates {
		other.log, other.written = slices.Clone(x.creationLog), slices.Clone(x.written[:1])
	}
	alternative := other.finish(other.send(probe.entity, probe.index, action, arguments))
	x.stepCount = max(x.stepCount, other.stepCount)
	return alternative
}

// restrictDivergences adds a condition to the divergence events.
func (t *Transaction) restrictDivergences(condition term.Term) {
	for i := range t.Events {
		if event := &t.Events[i]; event.isDivergence() {
			event.When = t.Post.Terms.And(event.When, condition)
		}
	}
}

// OldVersionCommits returns when the old version commits the transaction, or with commits false when it refuses it. For
// a probe that is the request which it stands for. A single-record model allows for both.
func (t *Transaction) OldVersionCommits(commits bool) term.Term {
	if t.Post.mode != unboundedMode {
		return term.True
	}
	guard := t.Guard
	if t.probed != nil {
		guard = t.probed.Guard
	}
	if commits {
		return guard
	}
	return t.Post.Terms.Not(guard)
}

// OldReactionFails returns when the old version sends the reaction of a trigger, and its target is missing or refuses it.
// For a probe that is in the request which it stands for. A single-record model assumes that it does.
func (t *Transaction) OldReactionFails(trigger *ir.Trigger) (fails term.Term) {
	if t.Post.mode != unboundedMode {
		return term.True
	}
	for _, event := range cmp.Or(t.probed, t).Events {
		if event.Trigger == trigger && (event.Kind == Refused || event.Kind == NotFound) {
			fails = t.Post.Terms.Or(fails, event.When)
		}
	}
	return fails
}
