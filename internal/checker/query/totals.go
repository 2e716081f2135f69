package query

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// groups holds the cells of one aggregate that a query reads, and the contributions of the first recordCount of
// theory.Records. A contribution is independent of the cell, so the terms grow with the sum of the two, not their product.
type groups struct {
	array         *encode.Array
	cells         []term.Var
	recordCount   int
	contributions []contribution
}

// contribution says that the record or item at index adds amount to the total at key, if member holds.
type contribution struct{ index, key, member, amount term.Term }

func (c *Context) addTotal(cell term.Var) {
	array := c.Info(cell).Array
	i := slices.IndexFunc(c.groups, func(g groups) bool { return g.array == array })
	if i < 0 {
		i, c.groups = len(c.groups), append(c.groups, groups{array: array})
	}
	c.groups[i].cells = append(c.groups[i].cells, cell)
}

func (c *Context) declareContributions() {
	for i := range c.groups {
		for g := &c.groups[i]; g.recordCount < len(c.Records); g.recordCount++ {
			if record := c.Records[g.recordCount]; record.Entity == g.array.Entity {
				next := c.findContribution(g.array, record.Index)
				c.Declare(next.key)
				c.Declare(next.member)
				c.Declare(next.amount)
				c.AddWork(1)
				g.contributions = append(g.contributions, next)
			}
		}
	}
}

func (c *Context) findContribution(array *encode.Array, id term.Term) contribution {
	location := contributor{array, id}
	if known, found := c.contributions[location]; found {
		return known
	}
	t, aggregate, record := c.Terms, array.Aggregate.Aggregate, c.Pre().Record(array.Entity, id)
	next := contribution{index: id, key: t.Const(0)}
	next.member, next.amount = record.Contribution(aggregate, term.False)
	if next.member = t.And(next.member, t.In(id, encode.IDTags)); aggregate.Key != ir.None {
		next.key = record.Tag(&ir.Expr{Op: ir.FieldRef, Field: aggregate.Key})
		next.member = t.And(next.member, t.In(next.key, encode.IDTags))
	}
	c.contributions[location] = next
	return next
}

// contributor is the key of Context.contributions.
type contributor struct {
	array *encode.Array
	id    term.Term
}

// checkTotals makes each group at least the sum of what the distinct records of the query contribute to it.
func (c *Context) checkTotals(instances []term.Term) []term.Term {
	for _, g := range c.groups {
		members := slices.DeleteFunc(slices.Clone(g.contributions), func(next contribution) bool { return !c.model.Holds(next.member) })
		for _, cell := range g.cells {
			instances = c.checkLowerBound(instances, c.Terms.Value(cell), c.Info(cell).Index, members)
		}
	}
	return instances
}

// checkLengths makes each list at least as long as the sum of the counts of its distinct items.
func (c *Context) checkLengths(instances []term.Term) []term.Term {
	var items map[*encode.Array][]contribution
	for _, v := range c.cells {
		if info := *c.Info(v); info.Array.Kind == encode.ItemArray && c.lookUp(v) > 0 {
			if items == nil {
				items = map[*encode.Array][]contribution{}
			}
			items[info.Array] = append(items[info.Array], contribution{info.Item, info.Index, term.True, c.Terms.Value(v)})
		}
	}
	for _, v := range c.cells {
		if list := *c.Info(v); list.Array.Kind == encode.ItemArray {
			instances = c.checkLowerBound(instances, c.Pre().Read(list.Array.Length(), list.Index, term.False), list.Index, items[list.Array])
		}
	}
	return instances
}

// checkLowerBound adds an instance if the total at a key is less than its members contribute. The instance has no more
// of them than it takes to exceed the total.
func (c *Context) checkLowerBound(instances []term.Term, total, key term.Term, members []contribution) []term.Term {
	t, model := c.Terms, &c.model
	var counted []contribution
	remainder := model.Number(total)
	c.AddWork(int64(len(members) / 4))
	for _, next := range members {
		isAlias := func(earlier contribution) bool { return model.Number(earlier.index) == model.Number(next.index) }
		if remainder >= 0 && model.Number(next.key) == model.Number(key) && model.Number(next.amount) > 0 && !slices.ContainsFunc(counted, isAlias) {
			counted, remainder = append(counted, next), remainder-model.Number(next.amount)
		}
	}
	if remainder >= 0 {
		return instances
	}
	var premises []term.Term
	for i, next := range counted {
		premises, total = append(premises, next.member, t.Equal(next.key, key)), t.Sub(total, next.amount)
		for _, earlier := range counted[:i] {
			premises = append(premises, t.Not(t.Equal(earlier.index, next.index)))
		}
	}
	c.AddWork(int64(workPerInstance + len(premises)))
	return append(instances, c.implies(t.And(premises...), t.In(total, term.AtLeast(0))))
}

// AssertWitnesses adds, for each aggregate of the query that is positive, a record that contributes to it. Witness
// returns a variable for that record's id.
func (c *Context) AssertWitnesses(witness func(cell term.Var) term.Term) {
	c.Expand()
	t, isPositive := c.Terms, term.AtLeast(1)
	for _, g := range c.groups {
		for _, cell := range g.cells {
			key := c.Info(cell).Index
			member, amount := c.Pre().Record(g.array.Entity, witness(cell)).Contribution(g.array.Aggregate.Aggregate, key)
			premise := t.In(t.Value(cell), isPositive)
			if g.array.Aggregate.Key != ir.None {
				premise = t.And(premise, t.In(key, encode.IDTags))
			}
			c.Assert(c.implies(premise, t.And(member, t.In(amount, isPositive))))
		}
	}
}
