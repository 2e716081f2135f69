package product

import (
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// IsNewType reports whether only the new version loads the type of a name.
func (p *Product) IsNewType(name string) bool {
	m := p.FindMapping(name)
	return p.New.FindEntity(name) != ir.None && (m == nil || m.IsNewType)
}

// IncludeNewTypes returns a product in which each new type has a mapping too. Its old version is a stub with no action,
// which no link or reaction of the old version finds. The ids of p keep their meaning.
func (p *Product) IncludeNewTypes() *Product {
	oldProgram := &ir.Program{Entities: slices.Clone(p.Old.Entities)}
	for _, e := range p.New.Entities {
		if p.IsNewType(e.Name) {
			stub := &ir.Entity{Name: e.Name, At: e.At, States: e.States, Initial: e.Initial, Strict: e.Strict, Fields: e.Fields}
			stub.RefFields, stub.Keys = e.RefFields, e.Keys
			oldProgram.Entities = append(oldProgram.Entities, stub)
		}
	}
	extended := New(oldProgram, p.New)
	for _, m := range extended.Mappings[len(p.Mappings):] {
		m.IsNewType = true
	}
	return extended
}

// ExprAtSwap translates an expression of the new version as a swap evaluates it. A new type has no records then, so a
// read of one is null, and an aggregate over one is 0.
func (t *Translator) ExprAtSwap(x *ir.Expr) *ir.Expr {
	p := t.product
	return t.Expr(Substitute(x, func(x *ir.Expr) *ir.Expr {
		switch {
		case x.Op.IsRelated() && p.IsNewType(t.source.Links[x.Link].Type):
			return Literal(value.OfNull())
		case x.Op == ir.AggregateRef && x.Entity != ir.None && p.IsNewType(p.New.Entities[x.Entity].Name):
			return Literal(value.OfInt(0))
		}
		return nil
	}))
}
