package rules

import (
	"fmt"
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// blockID locates a block in a type.
type blockID struct {
	action ir.ActionID
	index  int
}

func (id blockID) in(entity *encode.Entity) *ir.Block {
	return &entity.Actions[id.action].Blocks[id.index]
}

func listBlocks(entity *encode.Entity) (ids []blockID) {
	for action := range ir.ActionID(len(entity.Actions)) {
		for index := range entity.Actions[action].Blocks {
			ids = append(ids, blockID{action, index})
		}
	}
	return ids
}

func describeFiring(entity *encode.Entity, id blockID) property {
	return property{Entity: entity, Requirement: portfolio.Witness, Events: []query.EventKey{{Kind: encode.Stepped, Block: id.in(entity)}}}
}

// checkBlocks asks whether each block fires, which also says which states are reached.
func checkBlocks(c *checker, r *rule, entity *encode.Entity) {
	blocks := listBlocks(entity)
	for _, id := range blocks {
		c.fires[id.in(entity)] = c.queueProperty(describeFiring(entity, id))
		if c.scope.Fired[BlockKey{entity.ID, id.action, id.index}] {
			c.fires[id.in(entity)].Outcome = system.Reachable
		}
	}
	c.after(func() { c.shareReachableStates(entity) })
	c.atEnd(func() {
		dead := slices.DeleteFunc(slices.Clone(blocks), func(id blockID) bool { return !c.fires[id.in(entity)].IsUnreachable() })
		c.suppressCarriedBlocks(entity, dead)
		c.suppressBlocksBehindLostReactions(entity, dead)
		for _, id := range blocks {
			c.concludeBlock(r, entity, id)
		}
	})
}

func (c *checker) hasDeadBlock(entity *encode.Entity) bool {
	return slices.ContainsFunc(listBlocks(entity), func(id blockID) bool { return c.fires[id.in(entity)].IsUnreachable() })
}

// listPossibleStates returns the states that are not proved unreachable. With suppressed, those behind a suppressed block count.
func (c *checker) listPossibleStates(entity *encode.Entity, suppressed bool) []ir.StateID {
	states := []ir.StateID{entity.Initial}
	for _, id := range listBlocks(entity) {
		if block := id.in(entity); block.To != ir.None && (c.fires[block] == nil || !c.fires[block].IsUnreachable() || suppressed && c.suppressed[block]) {
			states = append(states, block.To)
		}
	}
	for i := 0; suppressed && i < len(entity.Carries); i++ {
		states = append(states, entity.Carries[i].To)
	}
	slices.Sort(states)
	return slices.Compact(states)
}

// shareReachableStates makes a lemma of the states that are unreachable.
func (c *checker) shareReachableStates(entity *encode.Entity) {
	if possible := c.listPossibleStates(entity, false); len(possible) < len(entity.States) {
		c.queueProperty(property{
			Entity: entity, Invariant: formatStatusTest(entity, possible), Outcome: system.Unreachable,
			State: func(record encode.Record) term.Term { return record.Terms.Not(record.StatusIn(possible...)) },
		})
	}
}

// suppressCarriedBlocks suppresses the blocks that a record of an older version can take once a carry has moved it.
func (c *checker) suppressCarriedBlocks(entity *encode.Entity, dead []blockID) {
	var starts []ir.StateID
	for _, carry := range entity.Carries {
		starts = append(starts, carry.To)
	}
	if len(starts) == 0 || len(dead) == 0 {
		return
	}
	properties := make([]*property, len(dead))
	for i, id := range dead {
		properties[i] = new(describeFiring(entity, id))
		properties[i].Requirement = portfolio.BestEffortProof
	}
	c.component.FindCarriedSteps(entity, starts, properties)
	for i, id := range dead {
		if !properties[i].IsUnreachable() {
			c.fires[id.in(entity)].Outcome, c.carried[id.in(entity)] = system.Reachable, true
		}
	}
}

// suppressBlocksBehindLostReactions suppresses the blocks that are not dead once the reported reactions cannot be lost.
func (c *checker) suppressBlocksBehindLostReactions(entity *encode.Entity, dead []blockID) {
	if len(c.lost) == 0 || len(dead) == 0 {
		return
	}
	if c.lenient == nil {
		program := c.Schema.Program.MapReactions(func(original, copied *ir.Trigger) {
			if tooDeep, isLost := c.lost[original]; tooDeep {
				copied.Guard = &ir.Expr{Op: ir.Or}
			} else if isLost {
				copied.DropOK, copied.Required = true, false
			}
		})
		c.lenient = c.newChecker(c.NewReplayer(program), c.ids, c.scope)
	}
	for _, id := range dead {
		fires := c.lenient.queueProperty(describeFiring(c.lenient.Schema.Entities[entity.ID], id))
		c.lenient.after(func() { c.suppressed[id.in(entity)] = !fires.IsUnreachable() })
	}
	c.lenient.decidePending()
}

func (c *checker) concludeBlock(r *rule, entity *encode.Entity, id blockID) {
	block, action := id.in(entity), &entity.Actions[id.action]
	s, fires := subject{entity: entity, kind: "transition", name: action.Name, at: block.At}, c.fires[block]
	if c.carried[block] {
		c.notChecked = append(c.notChecked, fmt.Sprintf("whether %s of %s can fire (no new record can take it, and one that a carry moves may)", action.Name, entity.Name))
		return
	}
	if !fires.IsUnreachable() || c.suppressed[block] {
		c.conclude(s, system.Reachable, fires)
		return
	}
	if c.hasUndecidedDepth {
		c.suppressed[block] = true
		c.conclude(s, system.Reachable, &property{Reason: "it never fires, perhaps because a cascade is too deep; settle the undecided cascade-depth check first"})
		return
	}
	for _, other := range c.ids {
		if missing := listMissingSenders(c.Schema.Program, other); len(missing) > 0 {
			c.suppressed[block] = true
			c.conclude(s, system.Reachable, &property{Reason: "it may need a reaction of " + missing[0] + "; give the directory that holds that type as another --specs-dir"})
			return
		}
	}
	c.conclude(s, system.Reachable, fires)
	c.after(func() { c.explainDeadBlock(r, s, id) })
}

// maxClausesTried keeps the explanation of a very long guard from costing its length squared.
const maxClausesTried = 256

// explainDeadBlock finds the first of a dead block's requirements that cannot be met.
func (c *checker) explainDeadBlock(r *rule, s subject, id blockID) {
	entity, block := s.entity, id.in(s.entity)
	action, possible := &entity.Actions[id.action], c.listPossibleStates(entity, true)
	report := func(help, format string, args ...any) {
		c.report(r, s, help, "%s.%s is never accepted: %s", entity.Name, s.name, fmt.Sprintf(format, args...))
	}
	selectPossible := func(states []ir.StateID) []ir.StateID {
		return slices.DeleteFunc(slices.Clone(states), func(state ir.StateID) bool { return !slices.Contains(possible, state) })
	}
	from := selectPossible(ir.StatesOrAll(entity.Entity, block.From))
	switch {
	case len(from) == 0:
		report("add a way to get there, or remove the action", "no record gets to %s", formatStates(entity, block.From))
		return
	case len(selectPossible(ir.BlockStates(entity.Entity, action)[id.index])) == 0:
		report("the first block whose `from` fits is used even if its guard fails; give the blocks different states or names",
			"an earlier block of that name takes every request in %s", formatStates(entity, from))
		return
	case slices.ContainsFunc(block.Params, func(p ir.Param) bool { return p.Required && p.Kind == ir.NoParam }):
		report("use each parameter as one kind of value", "no value suits every use of one of its parameters")
		return
	}
	prefixes := make([]*property, min(len(block.Guard), maxClausesTried))
	for n := range prefixes {
		prefixes[n] = c.queueProperty(property{Entity: entity, Requirement: portfolio.BestEffortProof, State: func(record encode.Record) term.Term {
			conditions := record.Conditions(id.action, id.index)
			return record.Terms.And(conditions[:min(n+2, len(conditions))]...)
		}})
	}
	c.after(func() {
		clause := slices.IndexFunc(prefixes, func(p *property) bool { return p.IsUnreachable() })
		if clause < 0 && len(block.Guard) > 0 && action.AllowsClient() && !c.canAbort(entity, action, block) {
			clause = len(block.Guard) - 1
		}
		switch together := ""; {
		case clause > 0:
			together = " together with the clauses before it"
			fallthrough
		case clause == 0:
			report("correct the guard, or the actions that should make it true", "`%s` never holds in %s%s", block.Guard[clause].Text, formatStates(entity, from), together)
		case !action.AllowsClient():
			report("add `client` to its `senders`, or correct what is meant to send it",
				"no transaction that commits has one of its `senders` send it in %s", formatStates(entity, from))
		default:
			report("see what its reactions need, and which references, keys and field invariants it breaks", "each transaction that has it is refused")
		}
	})
}

// canAbort reports whether something other than its guard can keep a block's transaction from committing.
func (c *checker) canAbort(entity *encode.Entity, action *ir.Action, block *ir.Block) bool {
	return entity.HasConstraints() || len(ir.Reactions(action, block)) > 0
}

func checkStatesAreReached(c *checker, r *rule, entity *encode.Entity) {
	possible := c.listPossibleStates(entity, true)
	for id, state := range entity.States {
		if _, reached := slices.BinarySearch(possible, ir.StateID(id)); !reached {
			c.report(r, subject{entity: entity, name: state.Name, at: state.At}, "add an action that leads there, or remove the state",
				"no %s ever gets to %s", entity.Name, state.Name)
		}
	}
}
