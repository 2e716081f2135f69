package rules

import (
	"fmt"
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/liveness"
	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

func checkLiveness(c *checker, r *rule, entity *encode.Entity) {
	for i := range entity.Liveness {
		claim := &entity.Liveness[i]
		s := subject{entity: entity, kind: "liveness", name: claim.Name, at: claim.At, assertion: claim.Text}
		switch claim.Kind {
		case ir.HasActions:
			c.checkHasActions(r, s, claim)
		case ir.Reaches, ir.CanReach:
			c.checkPathRemains(r, s, claim)
		case ir.Eventually:
			c.checkEventually(r, s, claim)
		}
	}
}

func inStates(states []ir.StateID) liveness.Condition {
	return func(record encode.Record) term.Term { return record.StatusIn(states...) }
}

// concludeLiveness concludes a check, and notes if its proof may rely on what lies outside the store.
func (c *checker) concludeLiveness(s subject, properties ...*property) {
	if c.conclude(s, system.Unreachable, properties...); !properties[0].IsUnreachable() {
		return
	}
	types := []ir.EntityID{s.entity.ID}
	if properties[0].Proof != nil { // its paths may step any linked type
		types = c.ids
	}
	var unloaded, deleted []string
	for _, id := range types {
		reads := findOutsideReads(c.Schema.Program, id)
		unloaded, deleted = append(unloaded, reads.unloaded...), append(deleted, reads.deleted...)
	}
	if len(unloaded) > 0 {
		c.notChecked = append(c.notChecked, fmt.Sprintf("liveness rule %s of %s may rely on %s, which is not loaded, to accept a reaction or to have a status",
			s.name, s.entity.Name, slices.Min(unloaded)))
	}
	if len(deleted) > 0 {
		c.notChecked = append(c.notChecked, fmt.Sprintf("liveness rule %s of %s may rely on a record of %s to be 'Deleted', which no action makes it",
			s.name, s.entity.Name, slices.Min(deleted)))
	}
}

// outsideReads names the types that one type mentions and that are not loaded, and those that it compares with 'Deleted'.
type outsideReads struct{ unloaded, deleted []string }

func findOutsideReads(program *ir.Program, id ir.EntityID) (reads outsideReads) {
	entity := program.Entities[id]
	reads.unloaded = program.ListOutsideRefs(entity)
	ir.EachReaction(entity, func(_ ir.ActionID, trigger *ir.Trigger) {
		if trigger.Target == ir.None {
			reads.unloaded = append(reads.unloaded, trigger.Type)
		}
	})
	for _, link := range entity.Links {
		if link.Target == ir.None {
			reads.unloaded = append(reads.unloaded, link.Type)
		}
	}
	ir.EachCondition(entity, func(condition *ir.Expr, _ *ir.Action) {
		condition.Walk(func(test *ir.Expr) {
			for _, x := range test.Args {
				if x.Op == ir.RelatedStatus && program.ComparesWithDeleted(entity, test) {
					reads.deleted = append(reads.deleted, entity.Links[x.Link].Type)
				}
			}
		})
	})
	return reads
}

// explainStatus notes that an error covers the state in which a run ends, and returns its name.
func (c *checker) explainStatus(entity *encode.Entity, run *replay.Run) string {
	state := &entity.States[findStatus(run)]
	c.explained[state] = true
	return state.Name
}

func (c *checker) checkHasActions(r *rule, s subject, claim *ir.Liveness) {
	entity, from := s.entity, claim.From
	if len(from) == 0 {
		from = slices.DeleteFunc(ir.StatesOrAll(entity.Entity, nil), func(state ir.StateID) bool { return entity.States[state].Terminal })
	}
	stuck := c.queueProperty(property{
		Entity: entity, Escape: &liveness.Escape{Entity: entity, From: inStates(from)},
		Shows: func(run *replay.Run) bool { return slices.Contains(from, findStatus(run)) },
	})
	c.after(func() {
		if c.concludeLiveness(s, stuck); stuck.IsReachable() {
			c.reportRun(r, s, &stuck.Answer, "add an action that is accepted there whatever the values and related statuses are",
				"%s can be %s with no action accepted", entity.Name, c.explainStatus(entity, stuck.Run))
		}
	})
}

func (c *checker) checkPathRemains(r *rule, s subject, claim *ir.Liveness) {
	entity := s.entity
	escape := &liveness.Escape{Entity: entity, From: inStates(ir.StatesOrAll(entity.Entity, claim.From)), Target: inStates(claim.Targets)}
	if claim.Kind == ir.Reaches { // a cascade can pass through a target, which clears the obligation
		escape.Passes = claim.Targets
		escape.From = func(record encode.Record) term.Term { return record.IsTrue(entity.Obligation(claim)) }
		escape.Target = func(record encode.Record) term.Term {
			return record.Terms.Or(record.StatusIn(claim.Targets...), record.Terms.Not(escape.From(record)))
		}
	}
	stuck := c.queueProperty(property{Entity: entity, Escape: escape, Shows: func(run *replay.Run) bool { return !slices.Contains(claim.Targets, findStatus(run)) }})
	c.after(func() {
		if c.concludeLiveness(s, stuck); stuck.IsReachable() {
			c.reportRun(r, s, &stuck.Answer, "add a way on from there, or name that state as a target too",
				"%s can get to %s, from where no path leads to %s", entity.Name, c.explainStatus(entity, stuck.Run), formatStates(entity, claim.Targets))
		}
	})
}

func (c *checker) checkEventually(r *rule, s subject, claim *ir.Liveness) {
	entity := s.entity
	if claim.Goal == nil {
		c.conclude(s, system.Unreachable, &property{Reason: "these tables do not hold the condition of `eventually`; compile the specs again"})
		return
	}
	stuck := c.queueProperty(property{
		Entity: entity, Shows: func(run *replay.Run) bool { return isFalse(run, claim.Goal) },
		Escape: &liveness.Escape{
			Entity: entity, From: encode.Record.Exists, Allows: liveness.AllowSystemSteps(entity, claim.ReliesOn),
			Target: func(record encode.Record) term.Term { return record.Holds(claim.Goal) },
		},
	})
	c.after(func() {
		switch {
		case stuck.IsReachable():
			c.concludeLiveness(s, stuck)
			c.reportRun(r, s, &stuck.Answer, "add a timeout or a call that moves it on, or name in `relies_on` the action that a client must send",
				"%s can get to %s, from where no timer, callback, delivery or `relies_on` action makes `%s` true", entity.Name, c.explainStatus(entity, stuck.Run), claim.Text)
		case claim.Fairness == nil:
			c.concludeLiveness(s, stuck)
		default:
			c.checkFairRuns(r, s, claim, stuck)
		}
	})
}

func (c *checker) checkFairRuns(r *rule, s subject, claim *ir.Liveness, stuck *property) {
	starves := c.queueProperty(property{Entity: s.entity, FairRule: claim})
	c.after(func() {
		if c.concludeLiveness(s, stuck, starves); starves.IsReachable() {
			c.reportRun(r, s, &starves.Answer, "bound the cycle with a counter, or list the action that leaves it under `strong` in `fairness`",
				"a fair run can keep `%s` false of %s for ever", claim.Text, s.entity.Name)
		}
	})
}

func checkStuckStates(c *checker, r *rule, entity *encode.Entity) {
	exits, named := make([][]blockID, len(entity.States)), make([]bool, len(entity.States))
	for _, id := range listBlocks(entity) {
		for _, state := range ir.StatesOrAll(entity.Entity, id.in(entity).From) {
			exits[state], named[state] = append(exits[state], id), named[state] || len(id.in(entity).From) > 0
		}
	}
	for state := range ir.StateID(len(entity.States)) {
		isUnguarded := func(id blockID) bool {
			return len(entity.Actions[id.action].Blocks) == 1 && !slices.ContainsFunc(id.in(entity).Guard, readsOnlyItsRecord)
		}
		if named[state] && !slices.ContainsFunc(exits[state], isUnguarded) {
			c.checkStuckState(r, entity, state, exits[state])
		}
	}
}

func readsOnlyItsRecord(clause ir.Clause) bool { return !ir.ReadsRelated(clause.Cond) }

// checkStuckState takes each clause that reads another record to hold at some time.
func (c *checker) checkStuckState(r *rule, entity *encode.Entity, id ir.StateID, exits []blockID) {
	stuck := c.queueProperty(property{
		Entity: entity, Requirement: portfolio.BestEffort, SingleRecord: true,
		State: func(record encode.Record) term.Term {
			t, conjuncts := record.Terms, []term.Term{record.StatusIn(id)}
			for _, exit := range exits {
				conditions := record.Conditions(exit.action, exit.index)
				for i := 1; i < len(conditions); i++ {
					conditions[i] = t.Or(conditions[i], term.Bool(!readsOnlyItsRecord(exit.in(entity).Guard[i-1])))
				}
				conjuncts = append(conjuncts, t.Not(t.ExistsParams(t.And(conditions...))))
			}
			return t.And(conjuncts...)
		},
		Shows: func(run *replay.Run) bool { return findStatus(run) == id },
	})
	c.atEnd(func() {
		fires := slices.ContainsFunc(exits, func(exit blockID) bool { return !c.fires[exit.in(entity)].IsUnreachable() })
		if state := &entity.States[id]; stuck.IsReachable() && fires && !c.explained[state] {
			c.reportRun(r, subject{entity: entity, name: state.Name, at: state.At}, &stuck.Answer, "add an action that is accepted there, or loosen a guard",
				"%s can get to %s with values for which no action is ever accepted", entity.Name, state.Name)
		}
	})
}
