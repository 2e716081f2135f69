package rules

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/liveness"
	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
)

// outsideCall is a call while it is checked.
type outsideCall struct {
	*ir.OutsideCall
	id      ir.CallID
	entity  *encode.Entity
	fields  encode.CallFields
	subject subject
}

func listCalls(entity *encode.Entity) []outsideCall {
	calls := make([]outsideCall, len(entity.Calls))
	for id := range calls {
		call := &entity.Calls[id]
		calls[id] = outsideCall{call, ir.CallID(id), entity, entity.CallFields[id], subject{entity: entity, kind: "callback", name: call.Name, at: call.At}}
	}
	return calls
}

// reportEnd ends a call at the end of a run, and reports that run.
func (c *checker) reportEnd(r *rule, call outsideCall, answer *portfolio.Answer, end *transaction.Request, help, format string, args ...any) {
	s := call.subject
	s.action = call.entity.Actions[end.Pending.Action].Name
	_, _ = answer.Run.Send(*end) // it is pending
	c.reportRun(r, s, answer, help, format, args...)
}

// findUntouched returns the call that the last transaction which stepped a run's record has started, or nil.
func (call outsideCall) findUntouched(run *replay.Run) *transaction.Pending {
	for entry := run.Last(); entry != nil; entry = entry.Previous {
		if !slices.ContainsFunc(entry.Writes, func(w transaction.Write) bool { return w.Ref == run.Focus }) {
			continue
		}
		for _, p := range entry.Started {
			if p.Call == call.OutsideCall && p.Ref == run.Focus && run.Memory.Pending(p.Number) != nil {
				return run.Memory.Pending(p.Number)
			}
		}
		break
	}
	return nil
}

// findRefusedFailure returns a failure of an untouched call whose step the record refuses, or nil.
func (call outsideCall) findRefusedFailure(run *replay.Run) *transaction.Request {
	pending, texts := call.findUntouched(run), []string{"error", "", " ", "0"}
	for _, guard := range call.entity.GuardConditions() {
		guard.Walk(func(x *ir.Expr) {
			if x.Value.Kind() == value.String {
				texts = append(texts, x.Value.Text())
			}
		})
	}
	for i := 0; pending != nil && i < len(texts); i++ {
		end := transaction.Fail(pending, texts[i])
		if result, err := run.Memory.Clone().Run(end); err == nil && !result.Committed() && !result.Steps[0].Stepped() {
			return &end
		}
	}
	return nil
}

// findRefusedSuccess returns a success of an untouched call, if the record refuses each `on_success` for a reason that
// no reply can change.
func (call outsideCall) findRefusedSuccess(run *replay.Run) *transaction.Request {
	pending := call.findUntouched(run)
	if pending == nil || slices.ContainsFunc(call.entity.SuccessActions(call.id), func(id ir.ActionID) bool { return call.mayAccept(run, pending, id) }) {
		return nil
	}
	return new(transaction.Succeed(pending, ir.None, nil))
}

func (call outsideCall) mayAccept(run *replay.Run, pending *transaction.Pending, id ir.ActionID) bool {
	if id == ir.None {
		return false
	}
	action := &call.entity.Actions[id]
	index := slices.IndexFunc(ir.BlockStates(call.entity.Entity, action), func(states []ir.StateID) bool { return slices.Contains(states, findStatus(run)) })
	return index >= 0 && !slices.ContainsFunc(action.Blocks[index].Params, func(p ir.Param) bool { return p.Required && p.Kind == ir.NoParam }) &&
		!slices.ContainsFunc(action.Blocks[index].Guard, func(clause ir.Clause) bool {
			readsParam, condition := false, call.entity.SubstituteSources(clause.Cond, id, func(source string) *ir.Expr {
				return &ir.Expr{Op: ir.Literal, Value: replay.ReadCaller(pending, source)}
			})
			condition.Walk(func(x *ir.Expr) { readsParam = readsParam || call.entity.ParamRead(x) != ir.None })
			return !readsParam && isFalse(run, condition)
		})
}

func checkCallbacks(c *checker, r *rule, entity *encode.Entity) {
	for _, call := range listCalls(entity) {
		if call.DropOK || call.OnFailure == "" && len(call.OnSuccess) == 0 {
			continue
		}
		ask := func(declared bool, accepts liveness.Condition, find func(*replay.Run) *transaction.Request) *property {
			if !declared {
				return &property{Outcome: system.Unreachable}
			}
			return c.queueProperty(property{
				Entity: entity, Shows: func(run *replay.Run) bool { return find(run) != nil },
				State: func(record encode.Record) term.Term {
					return record.Terms.And(record.IsTrue(call.fields.Untouched), record.IsPositive(call.fields.Count), record.Terms.Not(accepts(record)))
				},
			})
		}
		failure := ask(call.OnFailure != "", func(record encode.Record) term.Term { return record.AcceptsFailure(call.id) }, call.findRefusedFailure)
		success := ask(len(call.OnSuccess) > 0, func(record encode.Record) (accepts term.Term) {
			for _, action := range entity.SuccessActions(call.id) {
				if action != ir.None {
					accepts = record.Terms.Or(accepts, record.CanAcceptSuccess(call.id, action))
				}
			}
			return accepts
		}, call.findRefusedSuccess)
		c.after(func() {
			failureEnd, successEnd := findEnd(failure, call.findRefusedFailure), findEnd(success, call.findRefusedSuccess)
			c.conclude(call.subject, system.Unreachable, failure, success)
			switch {
			case failure.IsReachable() && (!success.IsReachable() || failure.Run.Len() <= success.Run.Len()):
				c.reportRefusedCallback(r, call, failure, failureEnd, call.OnFailure, "failure")
			case success.IsReachable():
				c.reportRefusedCallback(r, call, success, successEnd, call.OnSuccess[0], "success")
			}
		})
	}
}

// findEnd returns the end of a call that is to follow the run of a reachable property. If that depends on an answer from
// outside the store, which the run does not keep, it leaves the property undecided.
func findEnd(p *property, find func(*replay.Run) *transaction.Request) (end *transaction.Request) {
	if p.IsReachable() {
		if end = find(p.Run); end == nil {
			p.Answer = portfolio.Answer{Reason: "it depends on the status of a type that is not loaded; give its directory as another --specs-dir"}
		}
	}
	return end
}

func (c *checker) reportRefusedCallback(r *rule, call outsideCall, refused *property, end *transaction.Request, action, outcome string) {
	status := call.entity.States[findStatus(refused.Run)].Name
	c.reportEnd(r, call, &refused.Answer, end, "accept "+action+" in "+status+", name another action in `on_"+outcome+"`, or set drop_ok = true on the call",
		"%s refuses %s, the %s of %s, in %s, which is where the call leaves it", call.entity.Name, action, outcome, call.Name, status)
}

// listCallbacks returns the actions that the end of a call sends without being told to.
func (call outsideCall) listCallbacks() []ir.ActionID {
	actions, _ := call.entity.FailureActions(call.id)
	return slices.DeleteFunc(append(actions, call.entity.SuccessActions(call.id)...), func(id ir.ActionID) bool { return id == ir.None })
}

// findStaleEnd returns an end of a call that changes the status, although the record has changed its status and made
// the same call again since. It returns nil if there is none.
func (call outsideCall) findStaleEnd(run *replay.Run) *transaction.Request {
	var stale *transaction.Pending
	repeated, exited := false, false
	for entry := run.Last(); entry != nil && stale == nil; entry = entry.Previous {
		for _, p := range entry.Started {
			if p.Call == call.OutsideCall && p.Ref == run.Focus && exited {
				stale = run.Memory.Pending(p.Number)
			}
			repeated = repeated || p.Call == call.OutsideCall && p.Ref == run.Focus
		}
		exited = exited || repeated && slices.ContainsFunc(entry.Writes, func(w transaction.Write) bool { return w.Ref == run.Focus && w.Exited })
	}
	if stale == nil {
		return nil
	}
	for _, end := range liveness.ListEnds(run.Engine, stale) {
		if result, err := run.Memory.Clone().Run(end); err == nil && result.Committed() && result.Steps[0].From != result.Steps[0].To {
			return &end
		}
	}
	return nil
}

// checkStaleCallbacks reports a call that several actions make under one name once.
func checkStaleCallbacks(c *checker, r *rule, entity *encode.Entity) {
	reported := map[string]bool{}
	for _, call := range listCalls(entity) {
		callbacks := call.listCallbacks()
		if call.CancelOnExit || len(callbacks) == 0 {
			continue
		}
		stale := c.queueProperty(property{
			Entity: entity, Requirement: portfolio.BestEffort, Shows: func(run *replay.Run) bool { return call.findStaleEnd(run) != nil },
			State: func(record encode.Record) term.Term {
				t, moves := record.Terms, term.False
				for _, action := range callbacks {
					for index, block := range entity.Actions[action].Blocks {
						if block.To != ir.None {
							moves = t.Or(moves, t.And(t.And(record.Conditions(action, index)...), t.Not(record.StatusIn(block.To))))
						}
					}
				}
				return t.And(record.IsTrue(call.fields.Repeated), moves)
			},
		})
		c.after(func() {
			if end := findEnd(stale, call.findStaleEnd); end != nil && !reported[call.Name] {
				reported[call.Name] = true
				c.reportEnd(r, call, &stale.Answer, end, "set cancel_on_exit = true on the call"+c.suggestSenders(stale.Run),
					"the callback of an earlier %s can change the status of the %s after it has made the call again", call.Name, entity.Name)
			}
		})
	}
}
