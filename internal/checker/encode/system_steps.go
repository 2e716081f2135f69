package encode

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
)

// pendingWork is one way in which a timer, a call or a delivery can start a transaction.
type pendingWork struct {
	Transaction
	// consume uses the work up, and returns when there is any.
	consume func(x *execution, r Record) term.Term
	// run takes the first step, and returns when it is accepted.
	run func(x *execution, r Record) term.Term
}

// encodePendingWork returns the transaction in which the work commits, and the one in which it is refused.
func (b *builder) encodePendingWork(work pendingWork) (commits, refused *Transaction) {
	t, committing := b.Terms, work.Transaction
	defer b.Terms.SetWorkLimit(maxRequestWork)()
	x := b.newExecution(&committing)
	x.tracksFailure = true
	pending := work.consume(x, x.Record(work.Entity, work.Index))
	consumed := x.State
	consumed.log = slices.Clip(consumed.log)
	commits = x.finish(t.And(pending, work.run(x, x.Record(work.Entity, work.Index))))
	commits.restrictDivergences(pending)
	commits.Covered = work.Kind != Delivery && work.Action != ir.None && b.isCoveredByClient(&work.Entity.Actions[work.Action])
	refused = new(committing)
	refused.Refused, refused.Covered, refused.Post, refused.Events = true, false, consumed, nil
	refused.Guard = t.And(pending, t.Not(commits.Guard))
	refused.RelaxedGuard, refused.Completes = t.And(pending, t.Not(commits.RelaxedGuard)), refused.Guard
	refused.Starts = refused.Guard
	return commits, refused
}

// sendAsSystem sends an action for a timer or a call, which fills in the parameters that have a `source`.
func (x *execution) sendAsSystem(r Record, id ir.ActionID, allows func(*ir.Action) bool, arguments []argument) term.Term {
	if id == ir.None || !allows(&r.Entity.Actions[id]) {
		return term.False
	}
	action, valid := &r.Entity.Actions[id], term.True
	var filled []string
	for _, param := range r.Entity.HostParams {
		name := ""
		if param.Action == id && param.Source != "" {
			name = action.Params[param.Param]
		}
		if name == "" || slices.Contains(filled, name) {
			continue
		}
		filled = append(filled, name)
		if i := slices.IndexFunc(arguments, func(a argument) bool { return a.name == name }); i >= 0 && x.transaction.Kind != CallSuccess {
			valid = x.Terms.And(valid, x.Terms.EqualsAny(arguments[i].value.tag, tagAbsent))
		}
		isOmitted := r.StatusIn(listOmittingStates(r.Entity.Entity, param)...)
		arguments = x.addArgument(arguments, name, x.selectValue(isOmitted, x.makeAbsent(), x.makeTagged(x.readCaller(param.Source))))
	}
	x.transaction.arguments = func() []argument { return arguments }
	return x.Terms.And(valid, x.send(r.Entity, r.Index, id, arguments))
}

// listOmittingStates returns the states whose block of the parameter's action does not declare it.
func listOmittingStates(e *ir.Entity, param ir.HostParam) (states []ir.StateID) {
	action := &e.Actions[param.Action]
	for i, selecting := range ir.BlockStates(e, action) {
		if !action.Blocks[i].Declares(param.Param) {
			states = append(states, selecting...)
		}
	}
	return states
}

func describeTimeout(entity *Entity, index term.Term, timeout *ir.Timeout) pendingWork {
	return pendingWork{
		Kind: Timeout, Entity: entity, Index: index, Action: timeout.Action, Timeout: timeout,
		consume: func(x *execution, r Record) term.Term {
			x.restoreCaller(r, entity.Armed)
			x.writeField(r, entity.Armed, term.True, x.makeBool(term.False))
			return x.Terms.And(r.StatusIn(timeout.State), r.IsTrue(entity.Armed))
		},
		run: func(x *execution, r Record) term.Term {
			var arguments []argument
			for i := range timeout.Args {
				arg := &timeout.Args[i]
				if field, saved := entity.timerArgs[arg]; saved {
					arguments = x.addArgument(arguments, arg.Name, r.readField(field))
				} else {
					arguments = x.addArgument(arguments, arg.Name, x.makeLiteral(arg.From.Value))
				}
			}
			return x.sendAsSystem(r, timeout.Action, (*ir.Action).AllowsTimer, arguments)
		},
	}
}

func describeSchedule(entity *Entity, index term.Term, schedule Schedule) pendingWork {
	return pendingWork{
		Kind: ScheduledAction, Entity: entity, Index: index, Action: schedule.Action,
		consume: func(x *execution, r Record) term.Term {
			x.restoreCaller(r, schedule.Count)
			x.addToCounter(r, schedule.Count, term.True, -1)
			return x.Terms.And(r.Exists(), r.IsPositive(schedule.Count))
		},
		run: func(x *execution, r Record) term.Term {
			return x.sendAsSystem(r, schedule.Action, (*ir.Action).AllowsTimer, nil)
		},
	}
}

// describeCallEnd returns the end of a call, in one of the given states, with run still to be set.
func describeCallEnd(kind Kind, entity *Entity, index term.Term, call ir.CallID, action ir.ActionID, states []ir.StateID) pendingWork {
	return pendingWork{
		Kind: kind, Entity: entity, Index: index, Action: action, Call: call,
		consume: func(x *execution, r Record) term.Term {
			x.restoreCaller(r, entity.CallFields[call].Count)
			x.endCall(r, call)
			return x.Terms.And(r.StatusIn(ir.StatesOrAll(entity.Entity, states)...), r.IsPositive(entity.CallFields[call].Count))
		},
	}
}

// FailureActions returns, for each action that a failure of a call can send, the states in which it does. The action
// is ir.None where there is none.
func (e *Entity) FailureActions(call ir.CallID) (actions []ir.ActionID, states [][]ir.StateID) {
	if name := e.Calls[call].OnFailure; name != "" {
		return []ir.ActionID{e.findAction(name)}, [][]ir.StateID{nil}
	}
	for state := range ir.StateID(len(e.States)) {
		action := transaction.FindCompensation(e.source, state)
		if !slices.Contains(actions, action) {
			actions, states = append(actions, action), append(states, nil)
		}
		i := slices.Index(actions, action)
		states[i] = append(states[i], state)
	}
	return actions, states
}

// SuccessActions returns the declared `on_success` actions of a call in order, with ir.None for an unknown name.
func (e *Entity) SuccessActions(call ir.CallID) []ir.ActionID {
	actions := make([]ir.ActionID, len(e.Calls[call].OnSuccess))
	for i, name := range e.Calls[call].OnSuccess {
		actions[i] = e.findAction(name)
	}
	return actions
}

// sendFailure sends the action of a failed call.
func (x *execution) sendFailure(r Record, id ir.CallID, action ir.ActionID) term.Term {
	call, text := &r.Entity.Calls[id], x.newValue(term.Param, "error", stringTags)
	arguments := []argument{{"error", text}, {"error_message", text}, {"integration", x.makeLiteral(value.OfString(call.Name))}}
	if call.OnFailure == "" {
		arguments[2] = argument{"trigger_action", x.newValue(term.Havoc, "trigger_action", nonBlankTags)}
	}
	if r.Entity.Strict && action != ir.None {
		arguments = slices.DeleteFunc(arguments, func(a argument) bool { return !slices.Contains(r.Entity.Actions[action].Params, a.name) })
	}
	return x.sendAsSystem(r, action, (*ir.Action).AllowsIntegration, arguments)
}

// AcceptsFailure returns when the step of the declared `on_failure` of the call that was made last is accepted, for a
// text of the failure that is a free choice.
func (r Record) AcceptsFailure(call ir.CallID) term.Term {
	x := &execution{State: r.State, transaction: &Transaction{Kind: CallFailure, caller: r.readLastCaller(call)}}
	x.log = slices.Clip(x.log)
	return x.sendFailure(r, call, r.Entity.findAction(r.Entity.Calls[call].OnFailure))
}

// chooseReply returns any reply of an integration, as far as the given actions can tell replies apart.
func (b *builder) chooseReply(entity *Entity, actions []ir.ActionID) []argument {
	var reply []argument
	for _, id := range slices.DeleteFunc(slices.Clone(actions), func(id ir.ActionID) bool { return id == ir.None }) {
		action := &entity.Actions[id]
		for index, name := range action.Params {
			tags := tagsByKinds[b.kinds.kindsAt(location{entity.source, action, int32(index)})].Union(term.SetOf(tagAbsent))
			if !slices.ContainsFunc(reply, func(a argument) bool { return a.name == name }) {
				reply = append(reply, argument{name, b.newValue(term.Param, name, tags)})
			}
		}
	}
	if entity.Strict {
		reply = append(reply, argument{"undeclared parameter", b.newValue(term.Param, "undeclared parameter", term.SetOf(tagAbsent, tagTrue))})
	}
	return reply
}

// encodeCallEnds returns the transactions in which a call ends. With no `on_success`, it may send any action that is
// open to integrations; those that a client may send too are left out unless withCovered.
func (b *builder) encodeCallEnds(entity *Entity, index term.Term, call ir.CallID, withCovered bool) []*Transaction {
	var all []*Transaction
	actions, states := entity.FailureActions(call)
	for i, action := range actions {
		work := describeCallEnd(CallFailure, entity, index, call, action, states[i])
		work.run = func(x *execution, r Record) term.Term { return x.sendFailure(r, call, action) }
		commits, refused := b.encodePendingWork(work)
		all = append(all, commits, refused)
	}
	encodeSuccess := func(action ir.ActionID, reply []argument) (commits, refused *Transaction) {
		work := describeCallEnd(CallSuccess, entity, index, call, action, nil)
		work.arguments = func() []argument { return reply }
		work.run = func(x *execution, r Record) term.Term {
			return x.sendAsSystem(r, action, (*ir.Action).AllowsIntegration, slices.Clone(reply))
		}
		return b.encodePendingWork(work)
	}
	declared := entity.SuccessActions(call)
	if len(declared) > 0 {
		reply, earlierRefused := b.chooseReply(entity, declared), term.True
		var refused *Transaction
		for _, action := range declared {
			var commits *Transaction
			commits, refused = encodeSuccess(action, reply)
			commits.Guard, commits.RelaxedGuard = b.Terms.And(commits.Guard, earlierRefused), b.Terms.And(commits.RelaxedGuard, earlierRefused)
			commits.Completes = b.Terms.And(commits.Completes, earlierRefused)
			all, earlierRefused = append(all, commits), b.Terms.And(earlierRefused, refused.Guard)
		}
		refused.Guard, refused.RelaxedGuard, refused.Completes = earlierRefused, earlierRefused, earlierRefused
		return append(all, refused)
	}
	_, silent := encodeSuccess(ir.None, nil)
	all = append(all, silent)
	for id := range ir.ActionID(len(entity.Actions)) {
		if action := &entity.Actions[id]; action.AllowsIntegration() && (withCovered || !action.AllowsClient()) {
			commits, _ := encodeSuccess(id, b.chooseReply(entity, []ir.ActionID{id})) // a refusal is the same as silence
			all = append(all, commits)
		}
	}
	return all
}

// encodeDelivery returns the transactions that deliver the pending reaction at an index of a Queue's type.
func (b *builder) encodeDelivery(queue *Entity, index term.Term) []*Transaction {
	t, trigger := b.Terms, queue.Queue.Trigger
	pending, target := State{builder: b}.Record(queue, index), b.Entities[trigger.Target]
	var before Record
	commits, refused := b.encodePendingWork(pendingWork{
		Kind: Delivery, Entity: target, Index: pending.readField(QueueTarget).tag, Action: trigger.Action, Queue: queue, pendingIndex: index,
		consume: func(x *execution, r Record) term.Term {
			x.restoreCaller(pending, ir.None)
			isGuessed := term.False
			if trigger.Deferred && trigger.Resolver != ir.Create {
				isGuessed = x.isReserved(target, r.Index)
			}
			x.writeCell(pending, queue.Status, term.True, b.null)
			return t.And(pending.Exists(), t.In(r.Index, IDTags), t.Not(isGuessed))
		},
		run: func(x *execution, r Record) term.Term {
			found := r.Exists()
			if trigger.Deferred {
				x.runIf(t.Not(found), func() { x.createRecord(target, r.Index, nil) })
				found = t.Or(term.Bool(trigger.Resolver != ir.Create), t.Not(found))
			}
			var arguments []argument
			for i, arg := range trigger.Args {
				arguments = b.addArgument(arguments, arg.Name, pending.readField(firstQueueArg+ir.FieldID(i)))
			}
			x.transaction.arguments = func() []argument { return arguments }
			if before = x.Record(target, r.Index); trigger.Action == ir.None {
				return found
			}
			return t.And(found, x.send(target, r.Index, trigger.Action, arguments))
		},
	})
	commits.Events = append(commits.Events, Event{Kind: Accepted, Trigger: trigger, When: commits.Guard, Record: before})
	refused.Events = []Event{{Kind: Refused, Trigger: trigger, When: term.True, Record: before}}
	return []*Transaction{commits, refused}
}

// encodeTimers returns the transactions of each timeout and schedule of a type, one slice for each.
func (b *builder) encodeTimers(entity *Entity, index term.Term) [][]*Transaction {
	var all [][]*Transaction
	add := func(work pendingWork) {
		commits, refused := b.encodePendingWork(work)
		all = append(all, []*Transaction{commits, refused})
	}
	for i := range entity.Timeouts {
		add(describeTimeout(entity, index, &entity.Timeouts[i]))
	}
	for _, schedule := range entity.Schedules {
		add(describeSchedule(entity, index, schedule))
	}
	return all
}
