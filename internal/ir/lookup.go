package ir

import (
	"slices"
	"strings"
)

// FindEntity returns the type of a name, or None.
func (p *Program) FindEntity(name string) EntityID {
	id, found := slices.BinarySearchFunc(p.Entities, name, func(e *Entity, name string) int { return strings.Compare(e.Name, name) })
	if !found { // a program that the verifier has derived may have types after the sorted ones
		id = slices.IndexFunc(p.Entities, func(e *Entity) bool { return e.Name == name })
	}
	return EntityID(id)
}

// FindState returns the state of a name, or None.
func (e *Entity) FindState(name string) StateID {
	return StateID(slices.IndexFunc(e.States, func(state State) bool { return state.Name == name }))
}

// FindField returns the field of a name, or None if the type does not mention it.
func (e *Entity) FindField(name string) FieldID {
	return FieldID(slices.IndexFunc(e.Fields, func(field Field) bool { return field.Name == name }))
}

func (e *Entity) declares(name string) bool {
	id := e.FindField(name)
	return id != None && e.Fields[id].Declared
}
