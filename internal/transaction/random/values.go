package random

import (
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
)

// One value in so many is of each unusual kind.
const (
	omitOdds      = 10 // an optional parameter or an input is left out
	emptyOdds     = 12 // a reference or a string is empty
	danglingOdds  = 16 // a reference is drawn like any other string
	storedOdds    = 6  // it is copied from the store
	globalOdds    = 4  // it is a constant from any of the types, and not one of the block
	otherKindOdds = 8  // a value of any kind is not of the kind that its usage suggests
	negativeOdds  = 16 // an integer is -1
)

const maxListLength = 3

// constants holds the literals that values are drawn from.
type constants struct{ numbers, texts []value.Value }

func newConstants() *constants {
	return &constants{
		numbers: []value.Value{value.OfInt(0), value.OfInt(1), value.OfInt(2), value.OfInt(3)},
		texts:   []value.Value{value.OfString("a"), value.OfString("b")},
	}
}

// addLiterals adds the strings of an expression, and its integers with their neighbours.
func (c *constants) addLiterals(root *ir.Expr) {
	root.Walk(func(x *ir.Expr) {
		if slices.ContainsFunc(x.Args, func(arg *ir.Expr) bool { return arg.Op == ir.Status || arg.Op == ir.RelatedStatus }) {
			return // the names of states would crowd out the other strings
		}
		for _, arg := range x.Args {
			if v := arg.Value; v.Kind() == value.Int {
				c.numbers = append(c.numbers, v.Sub(value.OfInt(1)), v, v.Add(value.OfInt(1)))
			} else if v.Kind() == value.String {
				c.texts = append(c.texts, v)
			}
		}
	})
}

func (g *Generator) collectBlockConstants(block *ir.Block) *constants {
	c := g.blockConstants[block]
	if c == nil {
		c = newConstants()
		for _, clause := range block.Guard {
			c.addLiterals(clause.Cond)
		}
		g.blockConstants[block] = c
	}
	return c
}

func collectGlobalConstants(engine *transaction.Engine, types []ir.EntityID) *constants {
	c := newConstants()
	for _, id := range types {
		entity := engine.Entity(id)
		ir.EachCondition(entity, func(condition *ir.Expr, _ *ir.Action) { c.addLiterals(condition) })
		for _, aggregate := range entity.Aggregates {
			c.addLiterals(aggregate.Filter)
		}
		for _, invariant := range entity.FieldInvariants {
			c.addLiterals(invariant.Assert)
		}
		for _, field := range entity.Fields {
			for _, item := range field.Initial.Items() {
				c.texts = append(c.texts, value.OfString(item))
			}
		}
		for effect := range entity.Effects() {
			if effect.Op == ir.ScheduleAt {
				c.texts = append(c.texts, value.OfString("2030-01-01T00:00:00Z"))
			}
		}
	}
	return c
}

// drawValue returns a value of a kind. If that is ir.AnyParam, it is most often of the kind that u suggests.
func (g *Generator) drawValue(store *transaction.Memory, kind ir.ParamKind, u *usage, local *constants) value.Value {
	if g.drawChance(globalOdds) {
		local = g.globalConstants
	}
	switch {
	case kind != ir.AnyParam:
	case u.allowsList && g.drawChance(otherKindOdds):
		kind = ir.ListParam
	case len(u.targets) == 0 && g.drawChance(otherKindOdds):
		kind = pick(g, []ir.ParamKind{ir.IntParam, ir.BoolParam, ir.StringParam})
	default:
		kind = u.kind
	}
	switch kind {
	case ir.IntParam:
		if g.drawChance(negativeOdds) {
			return value.OfInt(-1)
		}
		return g.drawNumber(store, local)
	case ir.CountParam:
		return g.drawNumber(store, local)
	case ir.BoolParam:
		return value.OfBool(g.drawChance(2))
	case ir.ListParam:
		items := make([]string, g.rng.IntN(maxListLength+1))
		for i := range items {
			items[i] = g.drawString(store, u, local).Text()
		}
		return value.OfList(items...)
	case ir.AnyParam, ir.StringParam, ir.NoParam:
	}
	return g.drawString(store, u, local)
}

func (g *Generator) drawNumber(store *transaction.Memory, local *constants) value.Value {
	if v := g.drawStoredValue(store); v.Kind() == value.Int {
		return v
	}
	return pick(g, local.numbers)
}

func (g *Generator) drawString(store *transaction.Memory, u *usage, local *constants) value.Value {
	if g.drawChance(emptyOdds) {
		return value.OfString("")
	}
	if len(u.targets) > 0 && !g.drawChance(danglingOdds) {
		if record := g.drawRecord(store, pick(g, u.targets)); record != nil {
			return value.OfString(record.ID())
		}
	}
	if v := g.drawStoredValue(store); v.Kind() == value.String {
		return v
	}
	return pick(g, local.texts)
}

// drawStoredValue returns the id or a field of a record once in storedOdds calls, and otherwise an absent value.
func (g *Generator) drawStoredValue(store *transaction.Memory) value.Value {
	if !g.drawChance(storedOdds) {
		return value.Value{}
	}
	entity := pick(g, g.types)
	record := g.drawRecord(store, entity)
	if record == nil {
		return value.Value{}
	}
	return jitraw.Get(record, ir.FieldID(g.rng.IntN(len(g.engine.Entity(entity).Fields))))
}
