package jit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/temper/temper/internal/ir"
)

// Action is the handle of one action of an entity.
type Action struct {
	entity *Entity
	// blockAt gives the block for each status from firstState on, as far as any `from` goes; other statuses take
	// defaultBlock. If the `from` states are sparse, sparseBlocks replaces it. So finding a block takes constant
	// time, and many actions among many states do not take quadratic space.
	blockAt      []*block
	sparseBlocks map[ir.StateID]*block
	firstState   ir.StateID
	defaultBlock *block

	node     *ir.Action
	paramsBy map[string]ir.ParamID
	noBlock  site
}

// block is one ir.Block, lowered to flat programs.
type block struct {
	hasFastPath   bool
	fastPath      fastPath
	guard         []clause
	params        []ir.Param // those of the IR node, which a step reaches with fewer loads here
	strict        bool
	effects       []effect
	overflowCheck overflowCheck
	references    []referenceWrite
	to            ir.StateID

	action         *Action
	node           *ir.Block
	index          int
	paramRules     []*ir.Param   // by ParamID; nil where this block does not declare it
	nonEmptyParams []int         // indexes into node.Params
	reactions      []*ir.Trigger // the spawns, then the action's triggers

	accepted, undeclared, overflow site
	badParam                       []site // parallel to node.Params
}

// Name returns the name of the action.
func (a *Action) Name() string { return a.node.Name }

// Entity returns the type that has the action.
func (a *Action) Entity() *Entity { return a.entity }

func newAction(entity *Entity, node *ir.Action) *Action {
	a := &Action{entity: entity, node: node, paramsBy: make(map[string]ir.ParamID, len(node.Params))}
	for id, name := range node.Params {
		a.paramsBy[name] = ir.ParamID(id)
	}
	a.noBlock = site{kind: WrongStatus, action: a}
	if len(node.Blocks) == 0 {
		a.noBlock.kind = UnknownAction
	}
	a.indexBlocks()
	return a
}

// indexBlocks gives each status the first block that fits it.
func (a *Action) indexBlocks() {
	blocks := map[ir.StateID]*block{}
	for i := 0; i < len(a.node.Blocks) && a.defaultBlock == nil; i++ {
		b := newBlock(a, i)
		if len(b.node.From) == 0 {
			a.defaultBlock = b
		}
		for _, state := range b.node.From {
			blocks[state] = cmp.Or(blocks[state], b)
		}
	}
	from := a.fromStates()
	if len(from) == 0 {
		return
	}
	first, last := slices.Min(from), slices.Max(from)
	if int(last-first) > 64+8*len(from) {
		a.sparseBlocks = maps.Clone(blocks) // so that blocks can stay on the stack
		return
	}
	a.firstState, a.blockAt = first, make([]*block, last-first+1)
	for i := range a.blockAt {
		a.blockAt[i] = cmp.Or(blocks[first+ir.StateID(i)], a.defaultBlock)
	}
}

func (a *Action) fromStates() []ir.StateID {
	var from []ir.StateID
	for i := range a.node.Blocks {
		from = append(from, a.node.Blocks[i].From...)
	}
	return from
}

func (a *Action) blockFor(status ir.StateID) *block {
	if i := uint(status - a.firstState); i < uint(len(a.blockAt)) {
		return a.blockAt[i]
	}
	if a.sparseBlocks != nil && a.sparseBlocks[status] != nil {
		return a.sparseBlocks[status]
	}
	return a.defaultBlock
}

func newBlock(a *Action, index int) *block {
	node := &a.node.Blocks[index]
	b := &block{action: a, node: node, index: index, to: node.To, params: node.Params, strict: a.entity.node.Strict}
	b.accepted = site{accepted: true, action: a, block: b}
	b.undeclared = site{kind: UndeclaredParam, action: a, block: b}
	b.overflow = site{kind: Overflow, action: a, block: b}
	b.paramRules = make([]*ir.Param, len(a.node.Params))
	for i := range node.Params {
		b.paramRules[node.Params[i].ID] = &node.Params[i]
		if node.Params[i].NonEmpty {
			b.nonEmptyParams = append(b.nonEmptyParams, i)
		}
		b.badParam = append(b.badParam, site{kind: BadParam, action: a, block: b, index: i})
	}
	b.guard = make([]clause, len(node.Guard))
	for i := range b.guard {
		b.guard[i] = b.lowerClause(i)
	}
	b.lowerEffects()
	b.lowerReferenceWrites()
	b.fastPath, b.hasFastPath = b.lowerFastPath()
	for i := range a.node.Triggers {
		b.reactions = append(b.reactions, &a.node.Triggers[i])
	}
	return b
}
