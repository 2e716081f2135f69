package lint

import (
	"slices"

	"github.com/temper/temper/internal/ir"
)

var overlappingBlocks = &rule{
	Rule:    warning("overlapping-blocks", "Two blocks of one name start from the same state, where only the first is ever used."),
	verdict: "dead-transition",
	check: func(p *pass) {
		for a := range p.Actions {
			if len(p.Actions[a].Blocks) > 1 {
				p.findOverlaps(&p.Actions[a])
			}
		}
	},
}

func (p *pass) findOverlaps(action *ir.Action) {
	owners := map[ir.StateID]*ir.Block{}
	for i, taken := range ir.BlockStates(p.Entity, action) {
		b := &action.Blocks[i]
		// A last block with no `from` means "in any other state", unless it is taken for the way out of a failed guard.
		lost := slices.DeleteFunc(slices.Clone(ir.StatesOrAll(p.Entity, b.From)), func(s ir.StateID) bool {
			return owners[s] == nil || len(b.From) == 0 && len(taken) > 0 && len(owners[s].Guard) == 0
		})
		if len(lost) > 0 {
			p.report(b.At, action.Name, "this block of %s is never used in %s: the one on line %d comes first",
				action.Name, p.stateNames(lost), owners[lost[0]].At.Line).
				Help = "the first block whose `from` fits is used even if its guard fails; give the blocks different states or names"
		}
		for _, state := range taken {
			owners[state] = b
		}
	}
}

var noTimeout = &rule{
	Rule: optIn("no-timeout", "A record can wait for ever in a state that it is meant to leave."),
	check: func(p *pass) {
		bounded := setOf(textsOf(slices.Concat(p.source.Indefinite, p.source.Terminal)))
		for _, timeout := range p.source.Timeouts {
			bounded[timeout.State.Text] = true
		}
		left := make([]bool, len(p.States))
		for b := range p.blocks {
			for _, state := range b.From {
				left[state] = true
			}
		}
		for id, state := range p.States {
			if left[id] && !bounded[state.Name] {
				p.report(state.At, state.Name, "a record can stay in %s for ever", state.Name).
					Help = "add a [[state_timeout]], or list the state in allow_indefinite_states"
			}
		}
	},
}
