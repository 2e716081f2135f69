package encode

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// updatePendingWork starts and cancels the timers and calls of a step that has just been applied.
func (x *execution) updatePendingWork(s *step, before Record) {
	if x.mode == wiredMode {
		return
	}
	t, block, moves := x.Terms, s.blockIR(), term.False
	if block.To != ir.None && (s.entity.Armed != ir.None || len(s.entity.Calls) > 0) {
		moves = t.Or(moves, x.restrictToBlock(s, before, func(state ir.StateID) bool { return state != block.To }))
	}
	if s.entity.Armed != ir.None {
		x.updateTimeout(s, before, moves)
	}
	for id := range s.entity.Calls {
		x.leaveCall(s, ir.CallID(id), moves)
	}
	for i := range block.Effects {
		effect, now := &block.Effects[i], x.Record(s.entity, s.index)
		for _, call := range effect.Calls {
			x.startCall(x.Record(s.entity, s.index), call)
		}
		if isSchedule(effect) {
			set := term.True
			if effect.Op == ir.ScheduleAt {
				set = t.In(now.readField(effect.Field).tag, tagFamily(timeStrings))
			}
			count := s.entity.findSchedule(s.entity.findAction(effect.Name))
			x.saveCaller(now, count, set)
			x.addToCounter(now, count, set, 1)
		}
	}
}

// restrictToBlock returns when the status before an accepted step is one that selected picks.
func (x *execution) restrictToBlock(s *step, before Record, selected func(ir.StateID) bool) term.Term {
	all := s.entity.blockStates[s.action][s.block]
	states := slices.DeleteFunc(slices.Clone(all), func(state ir.StateID) bool { return !selected(state) })
	if len(states) == len(all) {
		return term.True
	}
	return before.StatusIn(states...)
}

// addToCounter adds 1 to a ghost counter, or subtracts 1 from one that is positive.
func (x *execution) addToCounter(r Record, counter ir.FieldID, when term.Term, amount int64) {
	x.writeField(r, counter, when, x.makeNumber(x.clampToZero(x.Terms.Add(r.readField(counter).number, x.Terms.Const(amount)))))
}

func (x *execution) updateTimeout(s *step, before Record, moves term.Term) {
	t, to, now := x.Terms, s.blockIR().To, x.Record(s.entity, s.index)
	if moves != term.False {
		x.writeField(now, s.entity.Armed, moves, x.makeBool(term.Bool(s.entity.timeouts[to] != nil)))
		x.saveTimerArguments(now, to, moves)
	}
	for i := range s.entity.Timeouts {
		timeout := &s.entity.Timeouts[i]
		if slices.Contains(timeout.ResetOn, s.action) || slices.Contains(timeout.FireNowOn, s.action) {
			restarts := t.And(t.Not(moves), x.restrictToBlock(s, before, func(state ir.StateID) bool { return state == timeout.State }))
			x.writeField(now, s.entity.Armed, restarts, x.makeBool(term.True))
			x.saveTimerArguments(now, timeout.State, restarts)
		}
	}
}

func (x *execution) saveTimerArguments(r Record, state ir.StateID, when term.Term) {
	if timeout := r.Entity.timeouts[state]; timeout != nil {
		x.saveCaller(r, r.Entity.Armed, when)
		for i := range timeout.Args {
			if field, saved := r.Entity.timerArgs[&timeout.Args[i]]; saved {
				x.writeField(r, field, when, scope{Record: r}.evaluate(timeout.Args[i].From))
			}
		}
	}
}

// leaveCall updates the ghost fields of a call that may be pending when its record takes a step.
func (x *execution) leaveCall(s *step, id ir.CallID, moves term.Term) {
	t, now, fields := x.Terms, x.Record(s.entity, s.index), &s.entity.CallFields[id]
	touches := term.True
	if x.mode == singleMode && len(x.received[&s.entity.Actions[s.action]]) > 0 {
		touches = x.newHavocBool("the step starts a transaction") // or else it continues the one that made the call
	}
	x.writeField(now, fields.Untouched, touches, x.makeBool(term.False))
	if moves == term.False {
		return
	}
	if s.entity.Calls[id].CancelOnExit {
		x.writeField(now, fields.Count, moves, x.makeNumber(x.zero))
	} else {
		x.writeField(now, fields.Exited, t.And(moves, now.IsPositive(fields.Count)), x.makeBool(term.True))
	}
}

func (x *execution) startCall(r Record, id ir.CallID) {
	fields := &r.Entity.CallFields[id]
	x.writeField(r, fields.Repeated, r.IsTrue(fields.Exited), x.makeBool(term.True))
	x.saveCaller(r, fields.Count, term.True)
	x.addToCounter(r, fields.Count, term.True, 1)
	x.startedCalls = append(x.startedCalls, write{
		entity: r.Entity, array: r.Entity.fields[fields.Untouched].tag, index: r.Index, branch: x.branch, when: term.True,
		value: x.Terms.Const(tagTrue),
	})
}

// endCall uses up a pending call. It takes that to be the oldest, so no stale one is known to be left.
func (x *execution) endCall(r Record, id ir.CallID) {
	fields := &r.Entity.CallFields[id]
	x.addToCounter(r, fields.Count, term.True, -1)
	x.writeField(r, fields.Exited, term.True, x.makeBool(term.False))
	x.writeField(r, fields.Repeated, term.True, x.makeBool(term.False))
}
