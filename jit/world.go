package jit

import (
	"crypto/rand"
	"fmt"
)

// World is the records around the one that takes a step.
type World interface {
	// Record returns a record, or nil if there is none; it never creates one. [Action.Run] changes it in place, and
	// needs the same pointer each time that it asks.
	Record(entity, id string) (*Record, error)
	// Add takes a record that a cascade made. It is called when the cascade has ended.
	Add(r *Record) error
	// NewID returns an id that no record of the type has. Route is the [Reaction.Route] that will use it.
	NewID(entity string, route []int) string
}

// Outside is a World that also knows the statuses of types that are not in the tables. Without it they read as null.
type Outside interface {
	// Status returns the status of a record, or "" if there is none.
	Status(entity, id string) (string, error)
}

// Tombstones is a World in which a record may have the status 'Deleted', which upstream's server gives to a deleted one.
type Tombstones interface {
	// Deleted is called for each comparison with 'Deleted' of the status of a type that does not declare that state. It
	// reports whether that comparison sees the status 'Deleted'.
	Deleted(entity, id string) bool
}

// Memory is a World in a map. The zero Memory is empty. It is not safe for concurrent use.
type Memory struct {
	records map[string]map[string]*Record // by type and id: two look-ups of one string are quicker than one of two
}

// Record returns a record that was added, or nil.
func (m *Memory) Record(entity, id string) (*Record, error) {
	return m.records[entity][id], nil
}

// Add keeps a record, unless its id is taken.
func (m *Memory) Add(r *Record) error {
	entity, id := r.entity.Name(), r.ID()
	if m.records[entity][id] != nil {
		return fmt.Errorf("%s %q exists already", entity, id)
	}
	if m.records == nil {
		m.records = map[string]map[string]*Record{}
	}
	if m.records[entity] == nil {
		m.records[entity] = map[string]*Record{}
	}
	m.records[entity][id] = r
	return nil
}

// NewID returns a random id.
func (m *Memory) NewID(string, []int) string { return rand.Text() }

func generateID(w World, entity string, route []int) string {
	if w == nil {
		return rand.Text()
	}
	return w.NewID(entity, route)
}

// find returns a record or nil. The current record is found even if the World lacks it, or has an older copy.
func find(w World, current *Record, entity *Entity, id string) (*Record, error) {
	if current.entity == entity && current.ID() == id {
		return current, nil
	}
	if w == nil {
		return nil, nil
	}
	r, err := w.Record(entity.Name(), id)
	if err == nil && r != nil && r.entity != entity {
		err = fmt.Errorf("%s %q: %w", entity.Name(), id, errForeignHandle)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}
