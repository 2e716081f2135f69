package encode

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// runReactions runs the spawns and triggers of a step that has just been applied, depth first.
func (x *execution) runReactions(s *step, spawned []term.Term) {
	source := x.Record(s.entity, s.index)
	for position, trigger := range ir.Reactions(&s.entity.Actions[s.action], s.blockIR()) {
		if x.isTooLarge() {
			return
		}
		x.route = append(x.route, position)
		now := x.State
		r := &reaction{execution: x, Trigger: trigger, source: scope{Record: source, store: &now, params: s.params}}
		if position < len(spawned) {
			r.id = spawned[position]
		}
		r.run()
		x.route = x.route[:len(x.route)-1]
	}
}

// reaction is one spawn or trigger whose turn has come.
type reaction struct {
	*execution
	*ir.Trigger
	source scope
	id     term.Term // of the target
}

func (r *reaction) run() {
	if r.Target == ir.None && r.mode != unboundedMode {
		return
	}
	if r.Target != ir.None && !r.isModelled() {
		if r.tracksFailure && !r.Deferred {
			r.abortIf(r.Terms.And(r.encodeSent(), r.newHavocBool("the reaction "+r.Name+" fails")))
		}
		return
	}
	r.runIf(r.encodeSent(), func() {
		r.addEvent(Event{Kind: Sent, Trigger: r.Trigger}, term.True)
		switch isAsync := r.Async && r.mode == unboundedMode; {
		case r.Target == ir.None:
		case len(r.route) > ir.MaxHops && !isAsync && r.Rollback, r.hopLimit > 0 && len(r.route) > r.hopLimit:
			r.abortIf(term.True)
		case len(r.route) > ir.MaxHops && !isAsync:
			r.lost = append(r.lost, r.branch.path)
			r.addEvent(Event{Kind: TooDeep, Trigger: r.Trigger}, term.True)
		default:
			r.deliver(isAsync)
		}
	})
}

func (r *reaction) isModelled() (modelled bool) {
	if r.mode != singleMode {
		return true
	}
	if r.Resolver != ir.Create && !r.Async {
		_, modelled = r.follow(r.source.Record, &r.source.Entity.Links[r.Link], term.False)
	}
	return modelled
}

// encodeSent returns when the reaction is sent, and sets the id of its target.
func (r *reaction) encodeSent() term.Term {
	t, sent := r.Terms, term.True
	if r.Guard != nil {
		sent = r.source.holds(r.Guard)
	}
	if r.As != ir.None {
		sent = t.And(sent, t.Not(t.In(r.source.readField(r.As).tag, emptyTags)))
	}
	switch {
	case r.id != term.False:
	case r.Resolver == ir.Create:
		r.id = r.generateIDAt(r.route)
	case r.mode == wiredMode:
	default:
		r.id = r.source.readLink(&r.source.Entity.Links[r.Link]).tag
		if holdsID := t.In(r.id, IDTags); r.Resolver == ir.ByLink {
			sent = t.And(sent, holdsID)
		} else if holdsID != term.True && r.mode == unboundedMode {
			derived := r.deriveID(r.source.Index)
			r.transaction.derivedIDs = append(r.transaction.derivedIDs, [2]term.Term{derived, r.source.Index})
			r.id = t.Ite(holdsID, r.id, derived)
		}
	}
	return sent
}

// deliver finds or creates the target of a reaction that is sent, and steps it or queues the reaction.
func (r *reaction) deliver(isAsync bool) {
	t, target := r.Terms, r.Entities[r.Target]
	if r.As != ir.None && len(target.callerSources) > 0 {
		defer func(outer term.Term) { r.actsAs = outer }(r.actsAs)
		subject := r.source.readField(r.As).tag // a carried record may hold any value
		r.actsAs = t.Ite(t.In(subject, IDTags), subject, r.newVariable(term.Havoc, ir.SubjectSource, IDTags, false))
	}
	var index term.Term
	if r.Resolver == ir.Create {
		index = r.locateNew(r.id)
	} else {
		index, _ = r.follow(r.source.Record, &r.source.Entity.Links[r.Link], r.id)
	}
	if isAsync && r.Deferred {
		r.enqueue()
		return
	}
	found := r.findTarget(target, index)
	r.runIf(found, func() {
		if r.Action == ir.None {
			r.addEvent(Event{Kind: Accepted, Trigger: r.Trigger}, term.True)
			return
		}
		if isAsync {
			r.enqueue()
			return
		}
		before, arguments := r.Record(target, index), []argument(nil)
		for _, arg := range r.Args {
			arguments = r.addArgument(arguments, arg.Name, r.source.evaluate(arg.From))
		}
		accepted := r.send(target, index, r.Action, arguments)
		r.addEvent(Event{Kind: Accepted, Trigger: r.Trigger, Record: before}, accepted)
		r.addEvent(Event{Kind: Refused, Trigger: r.Trigger, Record: before}, t.Not(accepted))
		if r.Rollback {
			r.abortIf(t.Not(accepted))
		} else if !r.AllowsDrop() {
			r.lost = append(r.lost, r.onPath(t.Not(accepted)))
		}
	})
}

// findTarget creates the target if the resolver does, and returns when the reaction has a record to go to.
func (r *reaction) findTarget(target *Entity, index term.Term) term.Term {
	t, found := r.Terms, term.True
	switch exists := r.encodeExists(target, index); r.Resolver {
	case ir.ByLink:
		found = exists
		r.addMissingEvent(t.Not(exists))
	case ir.Create:
		found = t.Not(exists)
		fallthrough
	case ir.CreateIfMissing:
		r.runIf(t.Not(exists), func() { r.createRecord(target, index, nil) })
	}
	r.addEvent(Event{Kind: NotFound, Trigger: r.Trigger}, t.Not(found))
	if !r.AllowsDrop() {
		r.abortIf(t.Not(found))
	}
	return found
}

func (r *reaction) encodeExists(target *Entity, index term.Term) term.Term {
	isGenerated := func(id term.Term) bool {
		return slices.ContainsFunc(r.transaction.generatedIDs, func(g generatedID) bool { return g.id == id })
	}
	// A field can pass a generated id to an earlier reaction of the same transaction, which creates the record.
	mayHaveCreated := func(w writtenRecord) bool {
		return w.entity == target && w.step == nil && (w.index == index || !isGenerated(w.index))
	}
	switch {
	case r.mode != unboundedMode:
		return term.Bool(r.Resolver != ir.Create)
	case r.Resolver == ir.Create && isGenerated(index) && !slices.ContainsFunc(r.written, mayHaveCreated):
		return term.False
	}
	return r.Record(target, index).Exists()
}

// addMissingEvent notes when the reaction finds no record through an id that an earlier transaction stored.
func (r *reaction) addMissingEvent(missing term.Term) {
	field := r.source.Entity.Links[r.Link].Field
	if missing == term.False || field == ir.None || field == ir.IDField {
		return
	}
	t, before := r.Terms, State{builder: r.builder}.Record(r.source.Entity, r.source.Index)
	stored := t.And(before.Exists(), t.Equal(before.readField(field).tag, r.id))
	r.addEvent(Event{Kind: Dangling, Trigger: r.Trigger}, t.And(missing, stored, t.Not(t.Or(r.aborts...))))
}

// enqueue makes the ghost record of an asynchronous reaction.
func (r *reaction) enqueue() {
	pending := r.resetRecord(r.queues[r.Trigger], r.generateID())
	r.writeField(pending, QueueSource, term.True, r.makeTagged(r.source.Index))
	r.writeField(pending, QueueTarget, term.True, r.makeTagged(r.id))
	r.saveCaller(pending, ir.None, term.True)
	for i, arg := range r.Args {
		v := r.source.evaluate(arg.From)
		r.writeField(pending, firstQueueArg+ir.FieldID(i), r.Terms.Not(r.Terms.EqualsAny(v.tag, tagAbsent)), v)
	}
}
