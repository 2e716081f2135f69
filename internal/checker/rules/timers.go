package rules

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
)

func describeTimeout(entity *encode.Entity, timeout *ir.Timeout) subject {
	return subject{entity: entity, kind: "timer", name: entity.Actions[timeout.Action].Name, at: timeout.At}
}

// endsWithTimeout reports whether the last transaction of a run fires a timeout.
func endsWithTimeout(run *replay.Run, timeout *ir.Timeout) bool {
	return run.Last() != nil && run.Last().Request.Pending != nil && run.Last().Request.Pending.Timeout == timeout
}

func checkTimers(c *checker, r *rule, entity *encode.Entity) {
	for i := range entity.Timeouts {
		if !entity.Timeouts[i].DropOK {
			c.checkTimeout(r, entity, &entity.Timeouts[i])
		}
	}
	for _, schedule := range entity.Schedules {
		if schedule.Action != ir.None {
			c.checkSchedule(r, entity, schedule)
		}
	}
}

func (c *checker) checkTimeout(r *rule, entity *encode.Entity, timeout *ir.Timeout) {
	s := describeTimeout(entity, timeout)
	refused := c.queueProperty(property{
		Entity: entity,
		Transaction: func(t *encode.Transaction) term.Term {
			return t.Post.Terms.And(term.Bool(t.Timeout == timeout && t.Refused), t.Guard)
		},
		Shows: func(run *replay.Run) bool { return endsWithTimeout(run, timeout) && !run.Last().Committed() },
	})
	c.after(func() {
		if c.conclude(s, system.Unreachable, refused); !refused.IsReachable() {
			return
		}
		help, refusal := "make sure that its reactions and constraints cannot refuse it", refused.Run.Last().Refusal
		if refusal.Reason == transaction.StepRefused && refusal.Cause.Kind == jit.BadParam {
			help = "give the timeout a value for " + refusal.Cause.Var + " in `params`"
		} else if refusal.Reason == transaction.StepRefused {
			help = "loosen the guard of " + s.name + ", or send an action that is always accepted"
		}
		c.reportRun(r, s, &refused.Answer, help+", or set drop_ok = true on the timeout",
			"the timeout of %s can fire and be refused, which leaves the %s there with no timer", entity.States[timeout.State].Name, entity.Name)
	})
}

func (c *checker) checkSchedule(r *rule, entity *encode.Entity, schedule encode.Schedule) {
	s := subject{entity: entity, kind: "timer", name: entity.Actions[schedule.Action].Name}
	for effect := range entity.Effects() {
		if (effect.Op == ir.Schedule || effect.Op == ir.ScheduleAt) && effect.Name == s.name && s.at.Line == 0 {
			s.at = effect.At
		}
	}
	accepted := c.queueProperty(property{Entity: entity, Requirement: portfolio.Witness, Transaction: func(t *encode.Transaction) term.Term {
		return t.Post.Terms.And(term.Bool(t.Kind == encode.ScheduledAction && t.Action == schedule.Action && !t.Refused), t.RelaxedGuard)
	}})
	c.after(func() {
		if !accepted.IsUnreachable() {
			c.conclude(s, system.Reachable, accepted)
			return
		}
		findTimer := func(run *replay.Run) int {
			return slices.IndexFunc(run.Memory.AllPending(), func(p *transaction.Pending) bool {
				return p.Kind == transaction.Schedule && p.Ref == run.Focus && p.Action == schedule.Action
			})
		}
		set := c.queueProperty(property{
			Entity: entity, State: func(record encode.Record) term.Term { return record.IsPositive(schedule.Count) },
			Shows: func(run *replay.Run) bool { return findTimer(run) >= 0 },
		})
		c.after(func() {
			if c.conclude(s, system.Unreachable, set); set.IsReachable() {
				_, _ = set.Run.Send(transaction.Fire(set.Run.Memory.AllPending()[findTimer(set.Run)])) // it is pending
				c.reportRun(r, s, &set.Answer, "accept "+s.name+", with no parameters, in a state that the record can be in by then",
					"%s is scheduled, and never accepted when its time comes", s.name)
			}
		})
	})
}

func checkRearming(c *checker, r *rule, entity *encode.Entity) {
	for i := range entity.Timeouts {
		timeout := &entity.Timeouts[i]
		action := &entity.Actions[timeout.Action]
		if slices.Contains(timeout.ResetOn, timeout.Action) || !slices.ContainsFunc(action.Blocks, func(b ir.Block) bool { return b.To == ir.None || b.To == timeout.State }) {
			continue
		}
		stays := c.queueProperty(property{
			Entity: entity, Requirement: portfolio.BestEffort,
			Transaction: func(t *encode.Transaction) term.Term {
				if t.Timeout != timeout || t.Refused {
					return term.False
				}
				after := t.Post.Record(entity, t.Index)
				return after.Terms.And(t.Guard, after.StatusIn(timeout.State), after.Terms.Not(after.IsTrue(entity.Armed)))
			},
			Shows: func(run *replay.Run) bool {
				return endsWithTimeout(run, timeout) && run.Last().Committed() && run.Last().Steps[0].To == timeout.State
			},
		})
		c.after(func() {
			if stays.IsReachable() {
				c.reportRun(r, describeTimeout(entity, timeout), &stays.Answer, "add "+action.Name+" to the timeout's `reset_on` if it is to fire again",
					"%s keeps the %s in %s, and its timeout fires only once", action.Name, entity.Name, entity.States[timeout.State].Name)
			}
		})
	}
}
