package report

import (
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
)

// blockIndex finds the block that a row of a trace takes. It is keyed by entity and action.
type blockIndex map[[2]string]indexedAction

type indexedAction struct {
	states []ir.State
	blocks []ir.Block
}

func newBlockIndex(program *ir.Program) blockIndex {
	index := blockIndex{}
	for _, entity := range program.Entities {
		for _, action := range entity.Actions {
			index[[2]string{entity.Name, action.Name}] = indexedAction{entity.States, action.Blocks}
		}
	}
	return index
}

// findBlock returns the index of the first block whose `from` admits the row's status, or -1, and the position of that
// block or else of the action's first.
func (b blockIndex) findBlock(row *traceRow) (int, finding.Position) {
	action := b[[2]string{row.Record.Entity, row.Action}]
	if len(action.blocks) == 0 {
		return -1, finding.Position{}
	}
	isStatus := func(id ir.StateID) bool { return action.states[id].Name == row.From }
	index := slices.IndexFunc(action.blocks, func(block ir.Block) bool {
		return len(block.From) == 0 || slices.ContainsFunc(block.From, isStatus)
	})
	return index, action.blocks[max(index, 0)].At
}
