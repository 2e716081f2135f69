package query

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/term"
)

// RecordID is a term for the id of a record that a query mentions.
type RecordID struct {
	Entity *encode.Entity
	Index  term.Term
}

// Location is a cell of a concrete state. Item is 0 unless the array is an ItemArray.
type Location struct {
	Array       *encode.Array
	Index, Item int64
}

// theory is what a query has of the things that axioms are about.
type theory struct {
	// Records lists each record of which the query reads a cell.
	Records []RecordID
	// IsRestricted is set if the query leaves out some real values of a havoc variable; see [Search].
	IsRestricted bool

	cells      []term.Var
	generated  []term.Var
	universals []universal
	groups     []groups
	located    map[Location]term.Var
}

// universal is a variable with an axiom for each id, which has been instantiated for some of theory.cells.
type universal struct {
	variable term.Var
	cells    int
	ids      []term.Term
}

func (t *theory) reset() {
	t.Records, t.cells, t.generated, t.universals, t.groups = t.Records[:0], t.cells[:0], t.generated[:0], t.universals[:0], t.groups[:0]
	t.IsRestricted = false
	if t.located == nil {
		t.located = map[Location]term.Var{}
	}
}

// LocateCell returns the cell that a variable stands for under an assignment.
func (c *Context) LocateCell(model *term.Evaluator, info *encode.VariableInfo) Location {
	location := Location{Array: info.Array, Index: model.Number(info.Index)}
	if info.Array.Kind == encode.ItemArray {
		location.Item = model.Number(info.Item)
	}
	return location
}

// ReadModel returns the value of a cell in the last model, or false if the query does not read it.
func (c *Context) ReadModel(location Location) (int64, bool) {
	v, isRead := c.located[location]
	if !isRead {
		return 0, false
	}
	return c.solver.Value(v)
}

// Expand asserts the axioms of the variables that are new to the query, and brings Records up to date, unless the query
// is over its limit.
func (c *Context) Expand() {
	for !c.IsOverLimit() {
		for ; c.expanded < len(c.solver.Variables()); c.expanded++ {
			c.expandVariable(c.solver.Variables()[c.expanded])
		}
		c.instantiateUniversals()
		c.declareContributions()
		if c.expanded == len(c.solver.Variables()) {
			return
		}
	}
}

func (c *Context) expandVariable(v term.Var) {
	info := *c.Info(v)
	if info.Axiom != term.False {
		c.Assert(info.Axiom)
	}
	if info.Restriction != term.False && c.purpose == Search {
		c.Assert(info.Restriction)
		c.IsRestricted = true
	}
	if info.ForAll != nil && (!info.ForAllRestricts || c.purpose == Search) {
		c.universals = append(c.universals, universal{variable: v})
	}
	if info.Kind == encode.Generated {
		c.generated = append(c.generated, v)
	}
	if info.Kind != encode.Cell {
		return
	}
	c.cells = append(c.cells, v)
	c.Declare(info.Index)
	c.Declare(info.Item)
	switch info.Array.Kind {
	case encode.AggregateArray:
		if info.Array.Aggregate.NonNegative && c.store == nil {
			c.addTotal(v)
		}
	case encode.ItemArray:
		c.Declare(c.Pre().Read(info.Array.Length(), info.Index, term.False))
	case encode.StatusArray, encode.FieldArray:
		if record := (RecordID{info.Array.Entity, info.Index}); !slices.Contains(c.Records, record) {
			c.Records = append(c.Records, record)
		}
	case encode.DerivedIDArray:
	}
}

// workPerInstance is charged for building the terms of one instance of an axiom.
const workPerInstance = 30

// instantiateUniversals asserts each universal axiom for the ids of its type, and for the items of lists.
func (c *Context) instantiateUniversals() {
	for i := range c.universals {
		for u := &c.universals[i]; u.cells < len(c.cells) && !c.IsOverLimit(); u.cells++ {
			over, cell := c.Info(u.variable).Over, c.Info(c.cells[u.cells])
			id := cell.Index
			if cell.Array.Kind == encode.ItemArray {
				id = cell.Item
			} else if cell.Array.Entity != over || cell.Array.Kind == encode.AggregateArray {
				continue
			}
			if !slices.Contains(u.ids, id) {
				u.ids = append(u.ids, id)
				c.AddWork(workPerInstance)
				c.Assert(c.Info(u.variable).ForAll(id))
			}
		}
	}
}

// refine asserts instances of axioms that the model breaks, and reports whether there were any.
func (c *Context) refine() bool {
	var instances []term.Term
	for _, check := range [...]func([]term.Term) []term.Term{c.checkCongruence, c.checkGenerated, c.checkStore, c.checkTotals, c.checkLengths} {
		instances = check(instances)
	}
	c.AddWork(int64(4 * len(c.cells)))
	for _, instance := range instances {
		c.Assert(instance)
	}
	return len(instances) > 0
}

func (c *Context) implies(premise, conclusion term.Term) term.Term {
	return c.Terms.Or(c.Terms.Not(premise), conclusion)
}

// checkCongruence is Ackermann's reduction: two reads of one array at equal indexes are equal.
func (c *Context) checkCongruence(instances []term.Term) []term.Term {
	t := c.Terms
	clear(c.located)
	for _, v := range c.cells {
		info := c.Info(v)
		location := c.LocateCell(&c.model, info)
		other, found := c.located[location]
		if !found {
			c.located[location] = v
		} else if c.lookUp(v) != c.lookUp(other) {
			sameCell := t.And(t.Equal(info.Index, c.Info(other).Index), t.Equal(info.Item, c.Info(other).Item))
			instances = append(instances, c.implies(sameCell, t.Equal(t.Value(v), t.Value(other))))
		}
	}
	return instances
}

// checkGenerated makes a generated id differ from every value that came before it.
func (c *Context) checkGenerated(instances []term.Term) []term.Term {
	t := c.Terms
	for _, g := range c.generated {
		id, tag := t.Value(g), c.lookUp(g)
		if c.store != nil && tag < c.solver.FreshName {
			instances = append(instances, t.In(id, term.AtLeast(c.solver.FreshName)))
		}
		for _, v := range c.solver.Variables() {
			kind := c.Info(v).Kind
			if v != g && kind != encode.Symbol && kind != encode.Havoc && !t.Variable(v).Numeric && c.lookUp(v) == tag {
				instances = append(instances, t.Not(t.Equal(id, t.Value(v))))
			}
		}
		for _, v := range c.cells {
			info := c.Info(v)
			if name, unused, applies := findUnusedValue(info); applies && c.model.Number(name) == tag && c.lookUp(v) != unused {
				instances = append(instances, c.implies(t.Equal(name, id), t.EqualsAny(t.Value(v), unused)))
			}
		}
	}
	return instances
}

// findUnusedValue returns the value that a cell has if name is a string that the store does not hold, if that decides it.
func findUnusedValue(info *encode.VariableInfo) (name term.Term, value int64, applies bool) {
	switch info.Array.Kind {
	case encode.StatusArray:
		return info.Index, encode.NullTag, true
	case encode.AggregateArray:
		return info.Index, 0, true
	case encode.ItemArray:
		return info.Item, 0, true
	case encode.FieldArray, encode.DerivedIDArray:
	}
	return term.False, 0, false
}

// checkStore makes each cell agree with the concrete store.
func (c *Context) checkStore(instances []term.Term) []term.Term {
	if c.store == nil {
		return instances
	}
	t := c.Terms
	for _, v := range c.cells {
		info := c.Info(v)
		array, index, item, location := info.Array, info.Index, info.Item, c.LocateCell(&c.model, info)
		if array.Kind == encode.DerivedIDArray && !c.store.has(location) {
			continue
		}
		actual := c.store.Read(location)
		if actual == c.lookUp(v) || array.Kind != encode.StatusArray && array.Kind != encode.AggregateArray && !c.store.hasRecord(location) {
			continue
		}
		sameCell := t.EqualsAny(index, location.Index)
		if names := c.store.listNames(location); array.Kind == encode.ItemArray && !slices.Contains(names, location.Item) {
			sameCell = t.And(sameCell, t.Not(t.EqualsAny(item, names...)))
		} else if array.Kind == encode.ItemArray {
			sameCell = t.And(sameCell, t.EqualsAny(item, location.Item))
		} else if (array.Kind == encode.StatusArray || array.Kind == encode.AggregateArray) && !slices.Contains(names, location.Index) {
			sameCell = t.Not(t.EqualsAny(index, names...))
		}
		instances = append(instances, c.implies(sameCell, t.EqualsAny(t.Value(v), actual)))
	}
	return instances
}
