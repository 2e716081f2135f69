package product

import (
	"slices"

	"github.com/temper/temper/internal/ir"
)

// Product is two versions of a program.
type Product struct {
	Old, New *ir.Program
	// Mappings is indexed by the old EntityID. It holds nil for a type that the new version lacks.
	Mappings []*Mapping
}

// Mapping relates the two versions of one type.
type Mapping struct {
	ID, NewID ir.EntityID
	Old, New  *ir.Entity
	// Union is Old with the states, fields, links and aggregates of New appended, so each old id keeps its meaning.
	Union *ir.Entity
	// NewFields holds, for each old field, the field of New that gets its stored values, or ir.None.
	NewFields []ir.FieldID
	// IsNewType is set if Old is only a stub: see [Product.IncludeNewTypes].
	IsNewType bool

	// The id in Union of each id of New. A nil slice stands for the identity.
	states     []ir.StateID
	fields     []ir.FieldID
	links      []ir.LinkID
	aggregates []ir.AggregateID
}

// New matches two versions. A type that is the same pointer in both must have the same EntityID in both.
func New(oldProgram, newProgram *ir.Program) *Product {
	p := &Product{Old: oldProgram, New: newProgram, Mappings: make([]*Mapping, len(oldProgram.Entities))}
	for id, old := range oldProgram.Entities {
		if newID := newProgram.FindEntity(old.Name); newID != ir.None {
			p.Mappings[id] = newMapping(ir.EntityID(id), newID, old, newProgram.Entities[newID])
		}
	}
	for _, m := range p.Mappings {
		if m != nil && m.Old != m.New {
			p.mergeReads(m)
		}
	}
	return p
}

// FindAction returns the action of a name, or ir.None. An output action counts as absent, since it is always refused.
func FindAction(e *ir.Entity, name string) ir.ActionID {
	return ir.ActionID(slices.IndexFunc(e.Actions, func(a ir.Action) bool { return a.Name == name && len(a.Blocks) > 0 }))
}

// FindMapping returns the mapping of the type of a name, or nil unless both versions have it.
func (p *Product) FindMapping(name string) *Mapping {
	if id := p.Old.FindEntity(name); id != ir.None {
		return p.Mappings[id]
	}
	return nil
}

// mergeByKey appends to a copy of list each of more whose key it lacks, and returns the index of each of more.
func mergeByKey[ID ~int32, T any, K comparable](list *[]T, more []T, key func(T) K) (ids []ID) {
	indexes := make(map[K]ID, len(*list))
	for i, element := range slices.Backward(*list) {
		indexes[key(element)] = ID(i)
	}
	*list = slices.Clip(*list)
	for _, element := range more {
		id, known := indexes[key(element)]
		if !known {
			id, *list = ID(len(*list)), append(*list, element)
			indexes[key(element)] = id
		}
		ids = append(ids, id)
	}
	return ids
}

func newMapping(id, newID ir.EntityID, oldEntity, newEntity *ir.Entity) *Mapping {
	m := &Mapping{ID: id, NewID: newID, Old: oldEntity, New: newEntity, Union: new(*oldEntity), NewFields: ir.MatchFields(oldEntity, newEntity)}
	if oldEntity == newEntity {
		return m
	}
	m.states = mergeByKey[ir.StateID](&m.Union.States, newEntity.States, func(s ir.State) string { return s.Name })
	m.Union.Fields = slices.Clip(m.Union.Fields)
	for f, field := range newEntity.Fields {
		index := slices.Index(m.NewFields, ir.FieldID(f))
		if index < 0 || oldEntity.Fields[index].Kind != field.Kind {
			// A client of the old version does not know the input. The name may be that of an old field.
			field.Input, field.Name = false, "new "+field.Name
			index, m.Union.Fields = len(m.Union.Fields), append(m.Union.Fields, field)
		}
		m.fields = append(m.fields, ir.FieldID(index))
	}
	return m
}

// mergeReads adds the links and aggregates of the new version to a union. A new type counts as not loaded.
func (p *Product) mergeReads(m *Mapping) {
	links := slices.Clone(m.New.Links)
	for i, link := range links {
		links[i].Target, links[i].Field = p.Old.FindEntity(link.Type), translate(m.fields, link.Field)
	}
	m.links = mergeByKey[ir.LinkID](&m.Union.Links, links, func(link ir.Link) ir.Link { return link })
	_, t := p.NewTranslators(m)
	aggregates := slices.Clone(m.New.Aggregates)
	for i, a := range aggregates {
		aggregates[i] = ir.Aggregate{Key: translate(m.fields, a.Key), Filter: t.Expr(a.Filter), Term: t.Expr(a.Term)}
	}
	m.aggregates = mergeByKey[ir.AggregateID](&m.Union.Aggregates, aggregates, func(a ir.Aggregate) string { return m.Union.AggregateSignature(&a) })
}

// translate looks an id up in a table. A nil table is the identity.
func translate[ID ~int32](table []ID, id ID) ID {
	if table == nil || id == ir.None {
		return id
	}
	return table[id]
}

// TranslateField returns the id in the union of a field of the new version.
func (m *Mapping) TranslateField(f ir.FieldID) ir.FieldID { return translate(m.fields, f) }

// IsShared reports whether a field of the union belongs to both versions.
func (m *Mapping) IsShared(f ir.FieldID) bool {
	return !m.IsAdded(f) && m.NewFields[f] != ir.None && translate(m.fields, m.NewFields[f]) == f
}

// IsAdded reports whether a field of the union belongs to the new version alone.
func (m *Mapping) IsAdded(f ir.FieldID) bool { return int(f) >= len(m.Old.Fields) }

// ListSharedStates returns the states of the union that both versions have.
func (m *Mapping) ListSharedStates() []ir.StateID {
	return slices.DeleteFunc(ir.StatesOrAll(m.Old, nil), func(state ir.StateID) bool { return m.states != nil && !slices.Contains(m.states, state) })
}

// WritesAddedField reports whether some action of the new version writes a field that the old version lacks.
func (m *Mapping) WritesAddedField() bool {
	return slices.ContainsFunc(m.New.Actions, func(action ir.Action) bool { return m.writesAddedField(&action) })
}

func (m *Mapping) writesAddedField(action *ir.Action) bool {
	return slices.ContainsFunc(action.Blocks, func(block ir.Block) bool {
		return slices.ContainsFunc(block.WrittenFields(), func(f ir.FieldID) bool { return m.IsAdded(translate(m.fields, f)) })
	})
}

// copyUnions returns a program of the unions, with no invariant, entry rule, liveness rule or carry. Each type has its
// own list of actions.
func (p *Product) copyUnions() *ir.Program {
	program := &ir.Program{}
	for id, source := range p.Old.Entities {
		if m := p.Mappings[id]; m != nil {
			source = m.Union
		}
		e := new(*source)
		e.Invariants, e.EntryRules, e.Liveness, e.Carries = nil, nil, nil, nil
		e.Actions, e.Fields, e.HostParams = slices.Clone(e.Actions), slices.Clip(e.Fields), slices.Clip(e.HostParams)
		program.Entities = append(program.Entities, e)
	}
	return program
}

func addAction(e *ir.Entity, action ir.Action) ir.ActionID {
	e.Actions = append(e.Actions, action)
	return ir.ActionID(len(e.Actions) - 1)
}
