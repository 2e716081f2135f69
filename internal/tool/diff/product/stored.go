package product

import (
	"slices"

	"github.com/temper/temper/internal/ir"
)

// BuildStored returns a program that behaves as the old version. Each added field keeps its initial value.
func (p *Product) BuildStored() *ir.Program { return p.copyUnions() }

// AddAcceptanceTests adds to a type of [Product.BuildStored] a copy of each action of both versions, which no one may
// send. A copy lacks the clauses that read other records, since those may hold at another time.
func (p *Product) AddAcceptanceTests(program *ir.Program, m *Mapping) (oldActions, newActions []ir.ActionID) {
	addCopies := func(t *Translator, prefix string) (ids []ir.ActionID) {
		for i := range t.source.Actions {
			source := &t.source.Actions[i]
			action := t.translateAction(source, source.Params)
			action.Name, action.Triggers = prefix+source.Name, nil
			for b := range action.Blocks {
				block := &action.Blocks[b]
				block.Guard, block.Effects = slices.DeleteFunc(block.Guard, func(c ir.Clause) bool { return ir.ReadsRelated(c.Cond) }), nil
			}
			ids = append(ids, addAction(program.Entities[m.ID], action))
		}
		return ids
	}
	forOld, forNew := p.NewTranslators(m)
	return addCopies(forOld, oldPrefix), addCopies(forNew, newPrefix)
}

// Carry is a carry of the new version that moves old records.
type Carry struct {
	*ir.Carry
	From ir.StateID // in the union
	// Applies is a condition on the union: the record is in From, and this is the first carry whose guard holds.
	Applies *ir.Expr
}

// ListCarries returns the carries that a swap applies. One that the old version has too has already run, unless its
// status is gone.
func (p *Product) ListCarries(m *Mapping) (carries []Carry) {
	forOld, forNew := p.NewTranslators(m)
	for i := range m.New.Carries {
		carry := &m.New.Carries[i]
		from := m.Old.FindState(carry.From)
		if m.IsNewType || from == ir.None || m.New.FindState(carry.From) != ir.None && slices.ContainsFunc(m.Old.Carries, func(old ir.Carry) bool {
			return isSameCarry(forOld, forNew, &old, carry)
		}) {
			continue
		}
		applies := And(StatusIn(m.Union, from), forNew.ExprAtSwap(carry.Guard))
		for _, earlier := range carries {
			if earlier.From == from {
				applies.Args = append(applies.Args, Not(And(forNew.ExprAtSwap(earlier.Guard))))
			}
		}
		carries = append(carries, Carry{carry, from, applies})
	}
	return carries
}

func isSameCarry(forOld, forNew *Translator, a, b *ir.Carry) bool {
	nameThen := func(t *Translator, c *ir.Carry) string {
		if c.Then == ir.None {
			return ""
		}
		return t.source.Actions[c.Then].Name
	}
	return a.From == b.From && a.To == forNew.State(b.To) && forOld.Expr(a.Guard) == forNew.Expr(b.Guard) && nameThen(forOld, a) == nameThen(forNew, b) &&
		slices.EqualFunc(a.Set, b.Set, func(x, y ir.Setting) bool {
			return x.Field == translate(forNew.fields, y.Field) && forOld.Expr(x.Expr()) == forNew.Expr(y.Expr())
		})
}

// IsNotCarried returns the condition that none of the carries moves a record.
func IsNotCarried(carries []Carry) *ir.Expr {
	condition := And()
	for _, carry := range carries {
		condition.Args = append(condition.Args, Not(carry.Applies))
	}
	return condition
}
