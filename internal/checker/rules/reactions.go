package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
)

// reaction is a trigger or a spawn while it is checked.
type reaction struct {
	*ir.Trigger
	subject subject
	source  *ir.Action
}

// listReactions returns the reactions of a type, or none in a run on single entities.
func (c *checker) listReactions(entity *encode.Entity) (reactions []reaction) {
	if c.options.EntityOnly {
		return nil
	}
	ir.EachReaction(entity.Entity, func(id ir.ActionID, trigger *ir.Trigger) {
		source := &entity.Actions[id]
		reactions = append(reactions, reaction{trigger, subject{entity: entity, kind: "reaction", name: trigger.Name, at: trigger.At, action: source.Name}, source})
	})
	return reactions
}

// describeEvents returns the property that the reaction has one of some events, in a transaction that commits.
func (r reaction) describeEvents(requirement portfolio.Requirement, kinds ...encode.EventKind) property {
	p := property{Entity: r.subject.entity, Requirement: requirement}
	for _, kind := range kinds {
		p.Events = append(p.Events, query.EventKey{Kind: kind, Trigger: r.Trigger})
	}
	return p
}

// findLost returns the reaction's step in a run's last transaction, if it is lost with an outcome. The status of its
// target must be one of the given ones, if there are any.
func (r reaction) findLost(run *replay.Run, outcome jit.Outcome, statuses ...ir.StateID) *transaction.Step {
	if last := run.Last(); last != nil {
		for _, i := range last.LostReactions() {
			step := &last.Steps[i]
			// A delivery is lost whatever refuses its transaction.
			if step.Trigger == r.Trigger && (step.Outcome == outcome || i == 0 && outcome == jit.Refused) && (len(statuses) == 0 || slices.Contains(statuses, step.From)) {
				return step
			}
		}
	}
	return nil
}

func checkTargetsAreLoaded(c *checker, rule *rule, entity *encode.Entity) {
	for _, r := range c.listReactions(entity) {
		if r.Target != ir.None || slices.Contains(c.scope.Broken, r.Type) {
			continue
		}
		f := r.subject.makeFinding(rule, "give the directory that holds "+r.Type+" as another --specs-dir",
			fmt.Sprintf("%s is not loaded, so nothing says whether it accepts %s", r.Type, r.ActionName))
		if r.AllowsDrop() {
			f.Severity = finding.Warning
		} else {
			c.checks = append(c.checks, finding.Check{Entity: entity.Name, Kind: r.subject.kind, Name: r.Name, Result: finding.Inconclusive, Position: r.At})
		}
		c.findings = append(c.findings, f)
	}
}

func checkReactions(c *checker, rule *rule, entity *encode.Entity) {
	if c.options.EntityOnly {
		ir.EachReaction(entity.Entity, func(_ ir.ActionID, r *ir.Trigger) {
			c.notChecked = append(c.notChecked, fmt.Sprintf("reaction %s of %s to %s (it involves other records)", r.Name, entity.Name, r.Type))
		})
	}
	for _, r := range c.listReactions(entity) {
		if r.Target == ir.None || r.AllowsDrop() || r.Rollback {
			continue
		}
		target := c.Schema.Entities[r.Target]
		lost := c.queueLossProperty(r, portfolio.Counterexample, nil)
		c.after(func() {
			if c.conclude(r.subject, system.Unreachable, lost); !lost.IsUnreachable() {
				c.lost[r.Trigger] = false
			}
			if !lost.IsReachable() {
				return
			}
			byStatus := make([]*property, len(target.States))
			if status := r.findLost(lost.Run, jit.Refused).From; status != ir.None {
				byStatus[status] = lost
			} else { // a delivery that creates its target, and is refused before that has a status
				c.reportRun(rule, r.subject, &lost.Answer, "its source stays committed, so nothing may refuse the delivery"+r.suggestDropOK(),
					"the delivery of %s to a %s is refused: %s", cmp.Or(r.ActionName, r.Name), r.Type, lost.Run.Last().Refusal.Message)
			}
			// A transaction that is refused can pass through a status that no committed one reaches.
			for status := range ir.StateID(len(target.States)) {
				if byStatus[status] == nil && !c.scope.ErrorsOnly {
					byStatus[status] = c.queueLossProperty(r, portfolio.OptionalCounterexample, []ir.StateID{status})
				}
			}
			c.after(func() {
				for status, p := range byStatus {
					if p != nil && p.IsReachable() {
						c.reportDrop(rule, r, p, ir.StateID(status))
					}
				}
			})
		})
	}
}

// queueLossProperty asks whether the target refuses a reaction that is then lost, in one of some statuses if any are given.
func (c *checker) queueLossProperty(r reaction, requirement portfolio.Requirement, statuses []ir.StateID) *property {
	p := r.describeEvents(requirement, encode.Refused)
	p.When = func(o query.Occurrence) term.Term {
		if statuses == nil {
			return o.Transaction.Completes
		}
		return o.Record.Terms.And(o.Transaction.Completes, o.Record.StatusIn(statuses...))
	}
	p.Shows = func(run *replay.Run) bool { return r.findLost(run, jit.Refused, statuses...) != nil }
	return c.queueProperty(p)
}

func (c *checker) reportDrop(rule *rule, r reaction, lost *property, status ir.StateID) {
	name, step := c.Schema.Entities[r.Target].States[status].Name, r.findLost(lost.Run, jit.Refused, status)
	if step.Refusal == nil {
		c.reportRun(rule, r.subject, &lost.Answer, "its source stays committed, so nothing that the delivery sets off may refuse it"+r.suggestDropOK(),
			"the delivery of %s to a %s that is %s is refused: %s", r.ActionName, r.Type, name, lost.Run.Last().Refusal.Message).Status = name
		return
	}
	cause := ""
	if step.Refusal.Clause >= 0 {
		cause = ", since its guard is false"
	}
	c.reportRun(rule, r.subject, &lost.Answer, r.suggestFix(step.Refusal), "%s refuses %s while it is %s%s", r.Type, r.ActionName, name, cause).Status = name
}

func (r reaction) suggestDropOK() string {
	switch {
	case r.Required || !slices.ContainsFunc(r.source.Triggers, func(t ir.Trigger) bool { return t.At == r.At }):
		return "" // a spawn has no drop_ok
	case r.Async:
		return ", or set drop_ok = true"
	}
	return `, or say that a refusal is intended: on_refusal = "rollback" undoes ` + r.source.Name + ", and drop_ok = true keeps it"
}

func (r reaction) suggestFix(refusal *jit.Refusal) string {
	entity, reference := r.subject.entity, ""
	if r.Link != ir.None && entity.Links[r.Link].Field != ir.None {
		reference = entity.Fields[entity.Links[r.Link].Field].Name
	}
	switch otherwise := r.suggestDropOK(); {
	case refusal.Kind == jit.BadParam:
		return fmt.Sprintf("pass %s a value for %s that it always takes%s", r.ActionName, refusal.Var, otherwise)
	case refusal.Kind == jit.RefChanged:
		return fmt.Sprintf("a `ref` that is set never changes; declare %s as a string%s", refusal.Var, otherwise)
	case r.Async:
		return fmt.Sprintf("the %s can change before the delivery, so accept %s there too%s", r.Type, r.ActionName, otherwise)
	case refusal.Kind != jit.WrongStatus:
		return fmt.Sprintf("guard %s or the trigger so that the guard of %s holds, loosen that guard%s", r.source.Name, r.ActionName, otherwise)
	case slices.Contains(r.source.Params, reference):
		return fmt.Sprintf("guard %s on %s[params.%s].status, accept %s from %s%s", r.source.Name, r.Type, reference, r.ActionName, refusal.Status, otherwise)
	case r.Resolver == ir.Create:
		return fmt.Sprintf("send an action that a new %s accepts, or accept %s from %s", r.Type, r.ActionName, refusal.Status)
	default:
		return fmt.Sprintf("guard %s on the %s's status, accept %s from %s%s", r.source.Name, r.Type, r.ActionName, refusal.Status, otherwise)
	}
}

func checkCascadeDepth(c *checker, rule *rule, entity *encode.Entity) {
	for _, r := range c.listReactions(entity) {
		if r.Target == ir.None {
			continue
		}
		s, p := r.subject, r.describeEvents(portfolio.Counterexample, encode.TooDeep)
		s.kind = "cascade-depth"
		p.When = func(o query.Occurrence) term.Term { return o.Transaction.Completes }
		p.Shows = func(run *replay.Run) bool { return r.findLost(run, jit.TooDeep) != nil }
		tooDeep := c.queueProperty(p)
		c.after(func() {
			c.hasUndecidedDepth = c.hasUndecidedDepth || tooDeep.Outcome == system.Unknown
			if c.conclude(s, system.Unreachable, tooDeep); tooDeep.IsReachable() {
				c.lost[r.Trigger] = true
				c.reportRun(rule, s, &tooDeep.Answer, `break the cycle with a guard, shorten the chain, or set delivery = "async"`,
					"%s would be hop %d of a cascade, and only %d run", r.Name, ir.MaxHops+1, ir.MaxHops)
			}
		})
	}
}

// checkTargetsExist reports each reference once, for the first of its reactions that can find no record.
func checkTargetsExist(c *checker, rule *rule, entity *encode.Entity) {
	reactions := slices.DeleteFunc(c.listReactions(entity), func(r reaction) bool { return r.Target == ir.None || r.Resolver != ir.ByLink })
	for id, field := range entity.Fields {
		through := slices.DeleteFunc(slices.Clone(reactions), func(r reaction) bool { return entity.Links[r.Link].Field != ir.FieldID(id) })
		if len(through) == 0 || ir.FieldID(id) == ir.IDField {
			continue
		}
		findMissing := func(run *replay.Run) int {
			return slices.IndexFunc(through, func(r reaction) bool {
				return run.Last() != nil && slices.ContainsFunc(run.Last().Steps, func(step transaction.Step) bool {
					return step.Trigger == r.Trigger && step.Refusal != nil && step.Refusal.Kind == jit.NoRecord &&
						wasStoredEarlier(run.Last(), &step, ir.FieldID(id))
				})
			})
		}
		p := property{
			Entity: entity, Requirement: portfolio.BestEffort, When: func(o query.Occurrence) term.Term { return o.Transaction.Starts },
			Shows: func(run *replay.Run) bool { return findMissing(run) >= 0 },
		}
		for _, r := range through {
			p.Events = append(p.Events, query.EventKey{Kind: encode.Dangling, Trigger: r.Trigger})
		}
		dangling := c.queueProperty(p)
		c.after(func() {
			if dangling.IsReachable() {
				r := through[findMissing(dangling.Run)]
				s, consequence := r.subject, "and "+r.source.Name+" is refused"
				if s.name = field.Name; r.AllowsDrop() {
					consequence = "and is skipped"
				}
				guard := fmt.Sprintf("test %s[params.%s].status where it is stored", r.Type, field.Name)
				if field.Input {
					guard = fmt.Sprintf("guard %s on %s[%s].status", r.source.Name, r.Type, field.Name)
				}
				c.reportRun(rule, s, &dangling.Answer, fmt.Sprintf("declare %s as a `ref` to %s, or %s", field.Name, r.Type, guard),
					"%s can name a %s that does not exist; %s then finds no record, %s", field.Name, r.Type, r.Name, consequence)
			}
		})
	}
}

// wasStoredEarlier reports whether the source of a step of last held the step's id in a field before that transaction.
func wasStoredEarlier(last *replay.Entry, step *transaction.Step, field ir.FieldID) bool {
	for entry := last.Previous; entry != nil && step.Parent >= 0; entry = entry.Previous {
		for _, write := range entry.Writes {
			if write.Ref == last.Steps[step.Parent].Ref {
				return jitraw.Get(write.After, field).Text() == step.ID
			}
		}
	}
	return false
}

func (c *checker) sourceFires(r reaction) bool {
	for i := range r.source.Blocks {
		if c.fires[&r.source.Blocks[i]].IsReachable() {
			return true
		}
	}
	return false
}

// queueSentProperty asks whether a reaction is sent in some transaction, whether or not that commits.
func (c *checker) queueSentProperty(r reaction) *property {
	p := r.describeEvents(portfolio.BestEffortProof, encode.Sent)
	p.When = func(o query.Occurrence) term.Term { return o.Transaction.Starts }
	p.Shows = func(run *replay.Run) bool {
		return slices.ContainsFunc(run.Last().Steps, func(step transaction.Step) bool { return step.Trigger == r.Trigger && step.Outcome != jit.NotSent })
	}
	return c.queueProperty(p)
}

// warnIfNever reports a reaction that is sent, and has none of some events.
func (c *checker) warnIfNever(r reaction, report func(), kinds ...encode.EventKind) {
	p := r.describeEvents(portfolio.BestEffortProof, kinds...)
	p.When = func(o query.Occurrence) term.Term { return o.Transaction.Starts }
	happens := c.queueProperty(p)
	c.after(func() {
		if !happens.IsUnreachable() {
			return
		}
		sent := c.queueSentProperty(r)
		c.after(func() {
			if sent.IsReachable() {
				report()
			}
		})
	})
}

func checkDeliverability(c *checker, rule *rule, entity *encode.Entity) {
	for _, r := range c.listReactions(entity) {
		if r.Target != ir.None && (r.DropOK || r.Rollback) {
			c.warnIfNever(r, func() {
				c.report(rule, r.subject, "send an action that the target can take, or remove the trigger", "%s refuses %s every time that %s sends it", r.Type, r.ActionName, r.Name)
			}, encode.Accepted)
		}
	}
}

func checkDropIsNeeded(c *checker, rule *rule, entity *encode.Entity) {
	for _, r := range c.listReactions(entity) {
		if r.Target != ir.None && r.DropOK {
			c.warnIfNever(r, func() {
				c.report(rule, r.subject, "remove drop_ok, so that a later change that drops it is an error", "%s has drop_ok, and is never refused", r.Name)
			}, encode.Refused, encode.NotFound)
		}
	}
}

func checkTriggersAreSent(c *checker, rule *rule, entity *encode.Entity) {
	for _, r := range c.listReactions(entity) {
		isConditional := r.Guard != nil || r.As != ir.None || r.Resolver == ir.ByLink && entity.Links[r.Link].Field > ir.IDField
		if !isConditional || !c.sourceFires(r) {
			continue
		}
		sent := c.queueSentProperty(r)
		c.after(func() {
			if sent.IsUnreachable() {
				c.report(rule, r.subject, "correct its guard, or set the reference that it goes through", "%s is never sent, although %s fires", r.Name, r.source.Name)
			}
		})
	}
}
