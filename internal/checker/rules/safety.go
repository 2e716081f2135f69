package rules

import (
	"fmt"
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
)

func describeInvariant(entity *encode.Entity, invariant *ir.Invariant) subject {
	return subject{entity: entity, kind: "invariant", name: invariant.Name, at: invariant.At, assertion: invariant.Text}
}

// isSkipped reports whether a run on single entities leaves an invariant out.
func (c *checker) isSkipped(invariant *ir.Invariant) bool {
	return c.options.EntityOnly && ir.ReadsRelated(invariant.Assert)
}

func checkInvariants(c *checker, r *rule, entity *encode.Entity) {
	for i := range entity.Invariants {
		invariant := &entity.Invariants[i]
		switch s := describeInvariant(entity, invariant); {
		case c.isSkipped(invariant):
			c.notChecked = append(c.notChecked, fmt.Sprintf("invariant %s of %s (it reads other records)", invariant.Name, entity.Name))
		case invariant.Kind == ir.NoFurtherTransitions:
			c.checkFinalStates(r, s, ir.StatesOrAll(entity.Entity, invariant.When))
		case invariant.Kind == ir.Ordering:
			c.checkOrdering(r, s, invariant)
		default:
			c.checkAssertion(r, s, invariant)
		}
	}
}

// findStatus returns the status of the record that a run is about, or ir.None if there is no such record.
func findStatus(run *replay.Run) ir.StateID {
	if record := run.Record(); record != nil {
		return jitraw.Status(record)
	}
	return ir.None
}

// isFalse reports whether a condition is false of the record that a run is about.
func isFalse(run *replay.Run, condition *ir.Expr) bool {
	holds, err := run.Memory.Holds(run.Record(), condition)
	return !holds && err == nil
}

func formatStatusTest(entity *encode.Entity, states []ir.StateID) string {
	text := ""
	for _, state := range states {
		text += ", '" + entity.States[state].Name + "'"
	}
	return "status in [" + text[len(", "):] + "]"
}

func (c *checker) checkAssertion(r *rule, s subject, invariant *ir.Invariant) {
	entity, text := s.entity, invariant.Text
	if len(invariant.When) > 0 {
		text = formatStatusTest(entity, invariant.When) + " => (" + text + ")"
	}
	when := ir.StatesOrAll(entity.Entity, invariant.When)
	broken := c.queueProperty(property{
		Entity: entity, Invariant: text,
		State: func(record encode.Record) term.Term {
			return record.Terms.And(record.StatusIn(when...), record.Terms.Not(record.Holds(invariant.Assert)))
		},
		Shows: func(run *replay.Run) bool {
			return slices.Contains(when, findStatus(run)) && isFalse(run, invariant.Assert)
		},
	})
	c.assertions[invariant] = broken
	c.after(func() {
		if c.conclude(s, system.Unreachable, broken); !broken.IsReachable() {
			return
		}
		help := "guard the last action, make it restore the invariant, or weaken the invariant"
		if broken.Run.Len() == 0 {
			help = "a new record breaks it already: change an initial value or the initial state, or say in which states it must hold"
		}
		c.reportRun(r, s, &broken.Answer, help, "%s can be %s with `%s` false", entity.Name, entity.States[findStatus(broken.Run)].Name, invariant.Text)
	})
}

// skipsFirstState reports whether some record of a run has been in the later state of an ordering, if only within a
// transaction, before it has been in the first.
func skipsFirstState(run *replay.Run, entity *encode.Entity, ordering *ir.Invariant) bool {
	skipped := map[transaction.Ref]bool{}
	visit := func(ref transaction.Ref, status ir.StateID) {
		switch status {
		case ordering.First:
			delete(skipped, ref)
		case ordering.Later:
			skipped[ref] = true
		}
	}
	for entry := run.Last(); entry != nil; entry = entry.Previous {
		for _, step := range slices.Backward(entry.Steps) {
			if !entry.Committed() || step.Entity != entity.ID {
				continue
			}
			if step.Stepped() {
				visit(step.Ref, step.To)
			}
			if step.Created != nil {
				visit(step.Ref, entity.Initial)
			}
		}
	}
	return len(skipped) > 0
}

// checkOrdering asks about steps and not about states, since a cascade can pass through the later state.
func (c *checker) checkOrdering(r *rule, s subject, invariant *ir.Invariant) {
	entity := s.entity
	first, later := entity.States[invariant.First].Name, entity.States[invariant.Later].Name
	p := property{Entity: entity, Shows: func(run *replay.Run) bool { return skipsFirstState(run, entity, invariant) }}
	switch invariant.Later {
	case invariant.First:
	case entity.Initial:
		p.State = encode.Record.Exists
	default:
		p.Events = listSteps(entity, func(block *ir.Block) bool { return block.To == invariant.Later })
		p.When = func(o query.Occurrence) term.Term {
			return o.Record.Terms.And(o.Transaction.Guard, o.Record.Terms.Not(o.Record.IsTrue(entity.Visited(invariant))))
		}
	}
	broken := c.queueProperty(p)
	c.after(func() {
		if c.conclude(s, system.Unreachable, broken); broken.IsReachable() {
			c.reportRun(r, s, &broken.Answer, "narrow the `from` of the request that skips "+first, "%s can get to %s without having been %s", entity.Name, later, first)
		}
	})
}

func checkTerminalStates(c *checker, r *rule, entity *encode.Entity) {
	for id, state := range entity.States {
		if state.Terminal {
			c.checkFinalStates(r, subject{entity: entity, kind: "terminal", name: state.Name, at: state.TerminalAt}, []ir.StateID{ir.StateID(id)})
		}
	}
}

// listSteps returns the events in which a block that selects accepts is accepted.
func listSteps(entity *encode.Entity, selects func(*ir.Block) bool) (keys []query.EventKey) {
	for a := range entity.Actions {
		for b := range entity.Actions[a].Blocks {
			if block := &entity.Actions[a].Blocks[b]; selects(block) {
				keys = append(keys, query.EventKey{Kind: encode.Stepped, Block: block})
			}
		}
	}
	return keys
}

// findLastStep returns a step of a run's last transaction, which must have committed, that selects accepts.
func findLastStep(run *replay.Run, entity *encode.Entity, selects func(*transaction.Step) bool) *transaction.Step {
	if last := run.Last(); last != nil && last.Committed() {
		for i := range last.Steps {
			if step := &last.Steps[i]; step.Entity == entity.ID && step.Stepped() && selects(step) {
				return step
			}
		}
	}
	return nil
}

// checkFinalStates checks that no step is accepted in the states.
func (c *checker) checkFinalStates(r *rule, s subject, states []ir.StateID) {
	entity := s.entity
	isFinal := func(state ir.StateID) bool { return slices.Contains(states, state) }
	findExit := func(run *replay.Run) *transaction.Step {
		return findLastStep(run, entity, func(step *transaction.Step) bool { return isFinal(step.From) })
	}
	left := c.queueProperty(property{
		Entity: entity,
		Events: listSteps(entity, func(block *ir.Block) bool { return len(block.From) == 0 || slices.ContainsFunc(block.From, isFinal) }),
		When: func(o query.Occurrence) term.Term {
			return o.Record.Terms.And(o.Transaction.Guard, o.Record.StatusIn(states...))
		},
		Shows: func(run *replay.Run) bool { return findExit(run) != nil },
	})
	c.after(func() {
		if c.conclude(s, system.Unreachable, left); left.IsReachable() {
			step := findExit(left.Run)
			from, action := entity.States[step.From].Name, entity.Actions[step.Action].Name
			c.reportRun(r, s, &left.Answer, "take "+from+" out of the `from` of "+action+" (with no `from`, every state is in it)",
				"%s accepts %s in %s, which is meant to be final", entity.Name, action, from)
		}
	})
}

func checkEntryRules(c *checker, r *rule, entity *encode.Entity) {
	for i := range entity.EntryRules {
		entry := &entity.EntryRules[i]
		s, from := subject{entity: entity, kind: "entry-rule", name: entry.Name, at: entry.At, assertion: entry.Text}, entry.From
		if len(from) == 0 {
			from = slices.DeleteFunc(ir.StatesOrAll(entity.Entity, nil), func(state ir.StateID) bool { return state == entry.Place })
		}
		findEntry := func(run *replay.Run) *transaction.Step {
			return findLastStep(run, entity, func(step *transaction.Step) bool { return slices.Contains(step.BrokenEntryRules, i) })
		}
		broken := c.queueProperty(property{
			Entity: entity, Events: listSteps(entity, func(block *ir.Block) bool { return block.To == entry.Place }),
			When: func(o query.Occurrence) term.Term {
				return o.Record.Terms.And(o.Transaction.Guard, o.Record.StatusIn(from...), o.Record.Terms.Not(o.Record.Holds(entry.Assert)))
			},
			Shows: func(run *replay.Run) bool { return findEntry(run) != nil },
		})
		c.after(func() {
			if c.conclude(s, system.Unreachable, broken); broken.IsReachable() {
				action := entity.Actions[findEntry(broken.Run).Action].Name
				c.reportRun(r, s, &broken.Answer, "add the assertion to the guard of "+action,
					"%s.%s enters %s with `%s` false", entity.Name, action, entity.States[entry.Place].Name, entry.Text)
			}
		})
	}
}

func checkVacuity(c *checker, r *rule, entity *encode.Entity) {
	for i := range entity.Invariants {
		invariant := &entity.Invariants[i]
		var premise *ir.Expr
		if invariant.Kind == ir.Assertion && invariant.Assert.Op == ir.Implies {
			premise = invariant.Assert.Args[0]
		}
		if invariant.Kind == ir.Ordering || c.isSkipped(invariant) || premise == nil && len(invariant.When) == 0 {
			continue
		}
		applies := property{Entity: entity, Requirement: portfolio.BestEffortProof, SingleRecord: true, State: func(record encode.Record) term.Term {
			inState := record.StatusIn(ir.StatesOrAll(entity.Entity, invariant.When)...)
			if premise == nil {
				return inState
			}
			return record.Terms.And(inState, record.Holds(premise))
		}}
		answer := c.queueProperty(applies)
		c.after(func() {
			// Other records matter only if the premise reads them, or if they keep a block from firing.
			if applies.SingleRecord = false; !answer.IsUnreachable() && (ir.ReadsRelated(premise) || c.hasDeadBlock(entity)) {
				answer = c.queueProperty(applies)
			}
			c.after(func() {
				if answer.IsUnreachable() {
					c.report(r, describeInvariant(entity, invariant), "correct its condition, or the actions that should lead there",
						"%s never applies: its condition never holds", invariant.Name)
				}
			})
		})
	}
}

func checkTriviality(c *checker, r *rule, entity *encode.Entity) {
	for i := range entity.Invariants {
		if invariant := &entity.Invariants[i]; c.assertions[invariant] != nil && c.assertions[invariant].Trivial {
			c.report(r, describeInvariant(entity, invariant), "say something that could be false, or remove it", "no values could break %s", invariant.Name)
		}
	}
}

func checkUnderflow(c *checker, r *rule, entity *encode.Entity) {
	for id := range ir.ActionID(len(entity.Actions)) {
		action := &entity.Actions[id]
		var keys []query.EventKey
		for b := range action.Blocks {
			if slices.ContainsFunc(action.Blocks[b].Effects, func(effect ir.Effect) bool { return effect.Op == ir.Decrease }) {
				keys = append(keys, query.EventKey{Kind: encode.Underflowed, Block: &action.Blocks[b]})
			}
		}
		if keys == nil {
			continue
		}
		findUnderflow := func(run *replay.Run) *transaction.Step {
			return findLastStep(run, entity, func(step *transaction.Step) bool { return step.Action == id && step.Underflowed })
		}
		underflows := c.queueProperty(property{
			Entity: entity, Requirement: portfolio.BestEffort, Events: keys, Shows: func(run *replay.Run) bool { return findUnderflow(run) != nil },
		})
		c.after(func() {
			if underflows.IsReachable() {
				s := subject{entity: entity, name: action.Name, at: action.Blocks[findUnderflow(underflows.Run).Block].At}
				c.reportRun(r, s, &underflows.Answer, "guard "+action.Name+" on the counter; as it is, the counter stops at 0 and the rest is forgotten",
					"%s.%s can subtract more than a counter holds", entity.Name, action.Name)
			}
		})
	}
}
