package encode

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// findStrides returns how far a block moves each counter, if sending it again and again only does that. The guard then
// holds all along a run if it holds at the second request and at the last, because it is convex in those counters.
func findStrides(entity *Entity, id ir.ActionID, index int) map[ir.FieldID]int64 {
	action := &entity.Actions[id]
	block, strides := &action.Blocks[index], map[ir.FieldID]int64{}
	if len(action.Triggers)+len(entity.FieldInvariants)+len(entity.CrossInvariants)+len(entity.Keys) > 0 ||
		block.To != ir.None && !slices.Contains(entity.blockStates[id][index], block.To) {
		return nil
	}
	written := map[ir.FieldID]bool{}
	for _, effect := range block.Effects {
		switch {
		case effect.Op == ir.Emit:
			continue
		case written[effect.Field]:
			return nil
		case effect.Op == ir.Set && (effect.Arg.Op == ir.Literal || effect.Arg.Op == ir.ParamRef):
		case effect.Op != ir.Increase && effect.Op != ir.Decrease, effect.Arg.Op != ir.Literal, effect.Arg.Value.Int() > largestExact:
			return nil
		case effect.Op == ir.Increase:
			strides[effect.Field] = effect.Arg.Value.Int()
		default:
			strides[effect.Field] = -effect.Arg.Value.Int()
		}
		written[effect.Field] = true
	}
	if slices.ContainsFunc(block.Guard, func(clause ir.Clause) bool { return !isConvex(clause.Cond, strides) }) {
		return nil
	}
	return strides
}

func isConvex(clause *ir.Expr, strides map[ir.FieldID]int64) bool {
	if clause.Op == ir.And {
		return !slices.ContainsFunc(clause.Args, func(arg *ir.Expr) bool { return !isConvex(arg, strides) })
	}
	moving, decreases, readsOthers := map[ir.FieldID]bool{}, false, false
	clause.Walk(func(x *ir.Expr) {
		readsOthers = readsOthers || x.Op == ir.RelatedField || x.Op == ir.AggregateRef
		if x.Op == ir.FieldRef && strides[x.Field] != 0 {
			moving[x.Field], decreases = true, decreases || strides[x.Field] < 0
		}
	})
	// A counter that stops at 0 is monotone but not linear.
	return !readsOthers && (len(moving) == 0 || clause.Op.IsInequality() && (len(moving) == 1 || !decreases))
}

// encodeAccelerated returns the transaction that stands for three or more equal requests in a row, or nil.
func (b *builder) encodeAccelerated(entity *Entity, index term.Term, action ir.ActionID, block int) *Transaction {
	strides := findStrides(entity, action, block)
	if len(strides) == 0 {
		return nil
	}
	t, s := b.Terms, b.newClientStep(entity, index, action, block)
	repeat := b.newVariable(term.Param, "repeat", term.AtLeast(3), true)
	x := b.newExecution(&Transaction{Kind: Request, Entity: entity, Index: index, Action: action, Block: block, Repeat: repeat})
	x.transaction.arguments = func() []argument { return s.params.listArguments(&entity.Actions[action]) }
	x.bindSourceParams(s)
	x.openBranch(0)
	first := x.runStep(s)
	second := t.And(s.encodeConditions(x.State)...)
	for _, effect := range s.blockIR().Effects {
		if r, stride := x.Record(entity, index), strides[effect.Field]; effect.Op != ir.Emit && stride != 0 {
			moved := t.Add(r.readField(effect.Field).number, t.Scale(stride, t.Sub(repeat, t.Const(2))))
			x.writeField(r, effect.Field, term.True, b.makeNumber(b.clampToZero(moved)))
		}
	}
	x.openBranch(0)
	return x.finish(t.And(first, second, x.runStep(s)))
}
