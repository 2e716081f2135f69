package product

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/ir"
)

// trackAddedFields makes the old actions of e also write the added fields as their new versions do, and adds
// [SwapAction]. No old guard reads those fields, so e still behaves as the old version.
func trackAddedFields(e *ir.Entity, m *Mapping, pairs []*encode.ActionPair) {
	isTracked := false
	for _, pair := range pairs {
		if m.writesAddedField(&m.New.Actions[FindAction(m.New, e.Actions[pair.Action].Name)]) {
			isTracked = true
			mergeBlocks(e, m, pair)
		}
	}
	if !isTracked {
		return
	}
	reset := ir.Block{To: ir.None}
	for f := ir.FieldID(len(m.Old.Fields)); int(f) < len(m.Union.Fields); f++ {
		reset.Effects = append(reset.Effects, resetField(e, f))
	}
	addAction(e, ir.Action{Name: SwapAction, Senders: &ir.Senders{Client: true}, Blocks: []ir.Block{reset}})
}

func resetField(e *ir.Entity, f ir.FieldID) ir.Effect {
	return ir.Effect{Op: ir.Set, Field: f, Arg: &ir.Expr{Op: ir.Literal, Value: e.Fields[f].Initial}}
}

// mergeBlocks splits each block of an old action by the block that the new version selects, and adds that one's writes.
func mergeBlocks(e *ir.Entity, m *Mapping, pair *encode.ActionPair) {
	action, newAction := &e.Actions[pair.Action], &e.Actions[pair.New]
	hostParams := slices.DeleteFunc(slices.Clone(e.HostParams), func(p ir.HostParam) bool { return p.Action == pair.Action })
	var blocks []ir.Block
	for index, states := range ir.BlockStates(m.Old, action) {
		for len(states) > 0 {
			block, selected := action.Blocks[index], newAction.SelectBlock(states[0])
			isSelected := func(state ir.StateID) bool { return newAction.SelectBlock(state) == selected }
			block.From = slices.DeleteFunc(slices.Clone(states), func(state ir.StateID) bool { return !isSelected(state) })
			if states = slices.DeleteFunc(slices.Clone(states), isSelected); selected != nil {
				addWrites(e, m, &block, selected)
			}
			for _, param := range e.HostParams {
				if param.Action == pair.Action && param.Block == index {
					param.Block = len(blocks)
					hostParams = append(hostParams, param)
				}
			}
			blocks = append(blocks, block)
		}
	}
	action.Blocks, e.HostParams = blocks, hostParams
}

// addWrites gives an old block the writes of a new one to added fields. They run first, and work on temporary copies of
// the shared fields that the new block both writes and reads.
func addWrites(e *ir.Entity, m *Mapping, block, newBlock *ir.Block) {
	block.Params, block.Effects = slices.Clone(block.Params), slices.Clone(block.Effects)
	findParam := func(id ir.ParamID) int {
		return slices.IndexFunc(block.Params, func(p ir.Param) bool { return p.ID == id })
	}
	for _, param := range newBlock.Params {
		if i := findParam(param.ID); i >= 0 && block.Params[i].Store == ir.None && m.IsAdded(param.Store) {
			block.Params[i].Store = param.Store
		}
	}
	var effects, cleanup []ir.Effect
	temporaries, written := map[ir.FieldID]ir.FieldID{}, newBlock.WrittenFields()
	for _, effect := range newBlock.Effects {
		effect.Arg.Walk(func(x *ir.Expr) {
			if _, known := temporaries[x.Field]; x.Op == ir.FieldRef && !known && !m.IsAdded(x.Field) && slices.Contains(written, x.Field) {
				field, id := e.Fields[x.Field], ir.FieldID(len(e.Fields))
				field.Name, field.Input, field.Reference = "temporary "+field.Name, false, ir.NoReference
				temporaries[x.Field], e.Fields = id, append(e.Fields, field)
				effects, cleanup = append(effects, ir.Effect{Op: ir.Set, Field: id, Arg: x}), append(cleanup, resetField(e, id))
			}
		})
	}
	oldSpawns := slices.DeleteFunc(listEffects(block), func(effect *ir.Effect) bool { return effect.Op != ir.Spawn })
	for _, effect := range newBlock.Effects {
		readsAbsentParam := false // the new version then refuses the step
		effect.Arg.Walk(func(x *ir.Expr) { readsAbsentParam = readsAbsentParam || x.Op == ir.ParamRef && findParam(x.Param) < 0 })
		if temporary, isCopied := temporaries[effect.Field]; isCopied {
			effect.Field = temporary
		}
		switch {
		case effect.Op == ir.Spawn && len(oldSpawns) > 0:
			if spawn := oldSpawns[0]; m.IsAdded(effect.Field) && spawn.Field == ir.None {
				spawn.Field = effect.Field
			} else if m.IsAdded(effect.Field) {
				cleanup = slices.Insert(cleanup, 0, ir.Effect{Op: ir.Set, Field: effect.Field, Arg: &ir.Expr{Op: ir.FieldRef, Field: spawn.Field}})
			}
			oldSpawns = oldSpawns[1:]
		case effect.Op != ir.Spawn && m.IsAdded(effect.Field) && !readsAbsentParam:
			effect.Arg = substituteFields(effect.Arg, temporaries)
			effects = append(effects, effect)
		}
	}
	block.Effects = slices.Concat(effects, block.Effects, cleanup)
}

func listEffects(block *ir.Block) []*ir.Effect {
	effects := make([]*ir.Effect, len(block.Effects))
	for i := range effects {
		effects[i] = &block.Effects[i]
	}
	return effects
}

func substituteFields(x *ir.Expr, replacements map[ir.FieldID]ir.FieldID) *ir.Expr {
	return Substitute(x, func(x *ir.Expr) *ir.Expr {
		if replacement, isReplaced := replacements[x.Field]; isReplaced && x.Op == ir.FieldRef {
			return &ir.Expr{Op: ir.FieldRef, Field: replacement}
		}
		return nil
	})
}
