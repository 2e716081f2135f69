package query

import (
	"cmp"
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// Store is a concrete state, in tags. It may be a layer of changes over another.
type Store struct {
	context *Context
	parent  *Store
	cells   map[Location]int64
	records map[*encode.Entity][]int64 // the ids that this layer adds
	items   map[Location][]int64       // the items that this layer adds to each list; Item is 0

	// version counts the commits into this store, and parentVersion those that its parent had at the fork.
	version, parentVersion int
	overwritten            map[Location][]oldValue
}

// oldValue is what a cell held until a commit.
type oldValue struct {
	version int
	value   int64
	isSet   bool
}

// NewStore returns an empty store.
func (c *Context) NewStore() *Store {
	return &Store{context: c, cells: map[Location]int64{}, records: map[*encode.Entity][]int64{}, items: map[Location][]int64{}}
}

// Fork returns a store that starts equal to s. Later commits into s do not change its cells, though IDs lists their records.
func (s *Store) Fork() *Store {
	fork := s.context.NewStore()
	fork.parent, fork.parentVersion = s, s.version
	return fork
}

// Commit applies the changes of a fork to the store that it came from.
func (s *Store) Commit() {
	parent := s.parent
	if parent.version++; parent.overwritten == nil {
		parent.overwritten = map[Location][]oldValue{}
	}
	for location, value := range s.cells {
		old, isSet := parent.cells[location]
		parent.cells[location], parent.overwritten[location] = value, append(parent.overwritten[location], oldValue{parent.version, old, isSet})
	}
	for entity, ids := range s.records {
		s.parent.records[entity] = append(s.parent.records[entity], ids...)
	}
	for list, items := range s.items {
		s.parent.items[list] = append(s.parent.items[list], items...)
	}
	clear(s.records) // or IDs would list them twice
	clear(s.items)
}

// ListChanged returns each record of which this layer sets a cell, by type and id.
func (s *Store) ListChanged() []Location {
	var records []Location
	for location := range s.cells {
		if entity := location.Array.Entity; entity != nil && location.Array.Kind != encode.DerivedIDArray {
			records = append(records, Location{Array: entity.Status, Index: location.Index})
		}
	}
	slices.SortFunc(records, func(a, b Location) int {
		return cmp.Or(cmp.Compare(a.Array.Entity.ID, b.Array.Entity.ID), cmp.Compare(a.Index, b.Index))
	})
	return slices.Compact(records)
}

// IsEmpty reports whether the store has no record.
func (s *Store) IsEmpty() bool { return len(s.records) == 0 && (s.parent == nil || s.parent.IsEmpty()) }

// IDs returns the id of each record of a type that has been created. The caller must not change the slice.
func (s *Store) IDs(entity *encode.Entity) []int64 {
	switch {
	case s.parent == nil:
		return s.records[entity]
	case len(s.records[entity]) == 0:
		return s.parent.IDs(entity)
	}
	return slices.Concat(s.parent.IDs(entity), s.records[entity])
}

func (s *Store) find(location Location) (int64, bool) {
	for layer, version := s, s.version; layer != nil; layer, version = layer.parent, layer.parentVersion {
		if version < layer.version {
			for _, old := range layer.overwritten[location] {
				if old.version > version {
					return old.value, old.isSet
				}
			}
		}
		if value, found := layer.cells[location]; found {
			return value, true
		}
	}
	return 0, false
}

func (s *Store) has(location Location) bool {
	_, found := s.find(location)
	return found
}

// IsKnown reports whether a cell has been given a value, or belongs to a record that exists.
func (s *Store) IsKnown(location Location) bool {
	return s.has(location) || location.Array.Kind != encode.AggregateArray && location.Array.Entity != nil && s.hasRecord(location)
}

func (s *Store) hasRecord(location Location) bool {
	return location.Array.Entity == nil || s.Read(Location{Array: location.Array.Entity.Status, Index: location.Index}) != encode.NullTag
}

// Read returns the value of a cell.
func (s *Store) Read(location Location) int64 {
	if value, found := s.find(location); found {
		return value
	}
	switch array := location.Array; array.Kind {
	case encode.StatusArray:
		return encode.NullTag
	case encode.ItemArray:
		return s.context.InitialCount(array, location.Item)
	case encode.AggregateArray:
		var sum int64
		for _, id := range s.IDs(array.Entity) {
			next := s.context.findContribution(array, s.context.Terms.Const(id))
			if s.evaluate(next.key) == location.Index && s.evaluate(next.member) != 0 {
				sum += s.evaluate(next.amount)
			}
		}
		return sum
	case encode.FieldArray, encode.DerivedIDArray:
	}
	return location.Array.Initial
}

// evaluate returns the value of a small term over cells with constant indexes.
func (s *Store) evaluate(x term.Term) int64 {
	return s.context.Terms.Evaluate(x, func(v term.Var) int64 {
		info := s.context.Info(v)
		if info.Kind == encode.Defined {
			return s.evaluate(info.Definition)
		}
		if info.Kind != encode.Cell {
			return s.context.Terms.Variable(v).DefaultValue
		}
		location := Location{Array: info.Array, Index: s.evaluate(info.Index)}
		if info.Array.Kind == encode.ItemArray {
			location.Item = s.evaluate(info.Item)
		}
		return s.Read(location)
	})
}

// ListItems returns each item that a list may hold.
func (s *Store) ListItems(array *encode.Array, id int64) []int64 {
	return s.listNames(Location{Array: array, Index: id})
}

// listNames returns the ids, keys or items outside which the array of a location has the value of an unused name.
func (s *Store) listNames(location Location) []int64 {
	var names []int64
	switch array := location.Array; {
	case array.Kind == encode.StatusArray:
		return s.IDs(array.Entity)
	case array.Kind == encode.ItemArray:
		names = s.context.InitialItems(array)
		for layer := s; layer != nil; layer = layer.parent {
			names = append(names, layer.items[Location{Array: array, Index: location.Index}]...)
		}
	case array.Kind == encode.AggregateArray && array.Aggregate.Key == ir.None:
		return []int64{0}
	case array.Kind == encode.AggregateArray:
		for _, id := range s.IDs(array.Entity) {
			names = append(names, s.evaluate(s.context.findContribution(array, s.context.Terms.Const(id)).key))
		}
	}
	return names
}

// Apply runs a transaction on the store of the present query, with the choices of its model.
func (c *Context) Apply(transaction *encode.Transaction) {
	s, model := c.store, &c.model
	type change struct {
		Location
		value int64
	}
	var changes []change
	var created []Location
	for _, w := range transaction.Writes() {
		if !model.Holds(w.When) {
			continue
		}
		location := Location{Array: w.Array, Index: model.Number(w.Index)}
		switch {
		case w.Array == nil:
			location.Array = w.Entity.Status
			created, changes = append(created, location), append(changes, change{location, location.Array.Initial})
		case w.Array.Kind != encode.ItemArray:
			changes = append(changes, change{location, model.Number(w.Value)})
		default:
			items := s.listNames(location)
			if w.Value != term.False {
				items = []int64{model.Number(w.Value)}
			}
			for _, location.Item = range items {
				changes = append(changes, change{location, model.Number(transaction.Post.Read(w.Array, w.Index, c.Terms.Const(location.Item)))})
			}
		}
	}
	for _, v := range c.cells {
		if info := c.Info(v); info.Array.Kind == encode.DerivedIDArray {
			changes = append(changes, change{c.LocateCell(model, info), c.lookUp(v)})
		}
	}
	c.reserveModelTags()
	for _, location := range created {
		s.records[location.Array.Entity] = append(s.records[location.Array.Entity], location.Index)
	}
	for _, change := range changes {
		if list := (Location{Array: change.Array, Index: change.Index}); change.Array.Kind == encode.ItemArray && !s.has(change.Location) {
			s.items[list] = append(s.items[list], change.Item)
		}
		s.cells[change.Location] = change.value
	}
}

// TryTransaction returns the fork of a store that a transaction leaves, or nil if its guard is false or it needs the
// solver. Choose gives the value of each choice; one outside the domain stands for a fresh or canonical value. It
// evaluates terms only, so it takes a small part of the time of a query.
func (c *Context) TryTransaction(store *Store, transaction *encode.Transaction, choose func(term.Var) int64) *Store {
	const workPerAttempt, workPerWrite = 6, 8
	c.solver.Reset()
	c.reset()
	clear(c.chosen)
	c.model.Reset(c.Terms, c.lookUp)
	c.store, c.choose, c.needsSolver = store, choose, false
	defer func() { c.choose = nil }()
	if c.AddWork(workPerAttempt); !c.model.Holds(transaction.Guard) || c.needsSolver {
		return nil
	}
	c.store = store.Fork()
	c.Apply(transaction)
	if c.AddWork(workPerWrite * int64(len(c.store.cells))); c.needsSolver {
		return nil
	}
	return c.store
}

// Snapshot returns the cells of the last model as a store. Its aggregates need not agree with its records.
func (c *Context) Snapshot() *Store {
	s := c.NewStore()
	for location, v := range c.located {
		s.cells[location] = c.lookUp(v)
	}
	c.reserveModelTags()
	return s
}
