package encode

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// Schema is the arrays of a program's store. It never changes, so any number of models and goroutines may share it.
type Schema struct {
	Program *ir.Program
	// Entities holds the program's types by EntityID, and then a ghost type for each asynchronous reaction.
	Entities []*Entity

	literals  literalTable
	kinds     *kindAnalysis
	queues    map[*ir.Trigger]*Entity
	received  map[*ir.Action][]*ir.Trigger // the reactions that send each action
	derivedID *Array
	pairs     map[*ir.Action]*ActionPair // by the action and by its probes
}

// Entity is a type with its ghost fields, which follow the stored ones. Its actions are the program's own.
type Entity struct {
	*ir.Entity
	ID     ir.EntityID
	Status *Array
	// Queue is set on the ghost type of an asynchronous reaction.
	Queue *Queue

	source      *ir.Entity // without the ghost fields
	fields      []field
	stateTags   []int64
	blockStates [][][]ir.StateID // by action and block: see ir.BlockStates
	ghosts
}

// IsGhost reports whether a field exists only in the model.
func (e *Entity) IsGhost(f ir.FieldID) bool { return e.Queue != nil || int(f) >= len(e.source.Fields) }

// IsModelled reports whether anything reads a field, so that it has arrays.
func (e *Entity) IsModelled(f ir.FieldID) bool {
	return e.fields[f].tag != nil || e.fields[f].number != nil
}

// Arrays returns the arrays of a field that hold its tag, its number and its items. Those that it lacks are nil.
func (e *Entity) Arrays(f ir.FieldID) (tag, number, counts *Array) {
	return e.fields[f].tag, e.fields[f].number, e.fields[f].counts
}

// IsRead reports whether a condition, an effect or an argument reads a field.
func (e *Entity) IsRead(f ir.FieldID) bool { return e.fields[f].isRead }

// StateTags returns the tags of some states.
func (e *Entity) StateTags(states ...ir.StateID) term.Set {
	tags := make([]int64, len(states))
	for i, state := range states {
		tags[i] = e.stateTags[state]
	}
	return term.SetOf(tags...)
}

// FindState returns the state that has a tag, or ir.None.
func (e *Entity) FindState(tag int64) ir.StateID { return ir.StateID(slices.Index(e.stateTags, tag)) }

// field is the arrays of one field. A kind that needs no tag or no number has nil there.
type field struct {
	tag, number *Array
	// counts says how often a declared list holds an item.
	counts        *Array
	isRead, isRef bool

	// A Finite model keeps the count of each of items and itemFields, and in number that of the items not in items.
	items      []string
	itemFields []ir.FieldID
	// With tracksDuplicates it also keeps duplicates, which is false while those other items all differ.
	tracksDuplicates bool
	duplicates       *Array
}

// ArrayKind says what an Array holds.
type ArrayKind uint8

// The kinds of array.
const (
	StatusArray    ArrayKind = iota
	FieldArray               // the tag or the number of a field
	ItemArray                // indexed by id and item
	AggregateArray           // indexed by key
	DerivedIDArray           // the id that `create_if_missing` derives from the id of its source; it is never written
)

// Array maps an id to one part of a record.
type Array struct {
	Kind      ArrayKind
	Name      string
	Entity    *Entity
	Field     ir.FieldID // of a FieldArray or an ItemArray
	Aggregate *Aggregate // of an AggregateArray
	Numeric   bool
	Domain    term.Set
	// Initial is the value in a record that has just been created with no input. For an ItemArray, see InitialCount.
	Initial int64
	// Pending is set if the array describes timers or calls.
	Pending bool
}

// NewSchema analyzes a program. With everyField, fields that nothing reads are modelled too.
func NewSchema(program *ir.Program, everyField bool) *Schema {
	return newSchema(program, everyField, nil)
}

func newSchema(program *ir.Program, everyField bool, pairs []*ActionPair) *Schema {
	s := &Schema{
		Program: program, kinds: analyzeKinds(program), queues: map[*ir.Trigger]*Entity{}, received: map[*ir.Action][]*ir.Trigger{},
		literals:  literalTable{tags: map[literalKey]int64{}, values: map[int64]value.Value{}},
		derivedID: &Array{Kind: DerivedIDArray, Name: "derived id", Domain: nonBlankTags},
	}
	for _, source := range program.Entities {
		s.addEntity(source)
	}
	for _, e := range s.Entities {
		s.analyzeUsage(e)
		e.addGhostFields()
		ir.EachReaction(e.source, func(action ir.ActionID, trigger *ir.Trigger) {
			if trigger.Action != ir.None {
				target := &program.Entities[trigger.Target].Actions[trigger.Action]
				s.received[target] = append(s.received[target], trigger)
			}
			if isQueued(trigger) {
				s.addQueue(e, action, trigger)
			}
		})
	}
	s.findCallerSources(pairs)
	for _, e := range s.Entities {
		s.addCallerFields(e)
		for f := ir.IDField + 1; int(f) < len(e.Fields); f++ {
			if everyField || e.fields[f].isRead || e.Fields[f].Kind != ir.AnyField || e.IsGhost(f) {
				s.addArrays(e, f)
			}
		}
	}
	return s
}

func (s *Schema) addEntity(source *ir.Entity) *Entity {
	extended := *source
	extended.Fields = slices.Clip(extended.Fields)
	e := &Entity{Entity: &extended, ID: ir.EntityID(len(s.Entities)), source: source, fields: make([]field, len(source.Fields))}
	for _, state := range e.States {
		s.literals.register(value.OfString(state.Name))
		e.stateTags = append(e.stateTags, s.literals.lookUpString(state.Name))
	}
	for a := range e.Actions {
		e.blockStates = append(e.blockStates, ir.BlockStates(source, &e.Actions[a]))
	}
	e.Status = &Array{
		Kind: StatusArray, Name: e.Name + ".status", Entity: e, Initial: e.stateTags[e.Initial],
		Domain: term.SetOf(e.stateTags...).Union(term.SetOf(NullTag)),
	}
	s.Entities = append(s.Entities, e)
	return e
}

func (s *Schema) addArrays(e *Entity, id ir.FieldID) {
	declared, f := &e.Fields[id], &e.fields[id]
	newArray := func(suffix string, domain term.Set, numeric bool, initial int64) *Array {
		return &Array{
			Kind: FieldArray, Name: e.Name + "." + declared.Name + suffix, Entity: e, Field: id,
			Domain: domain, Numeric: numeric, Initial: initial, Pending: e.Queue == nil && id >= e.firstPendingField,
		}
	}
	tag, number := s.literals.lookUpTag(declared.Initial), declared.Initial.Int()+int64(len(declared.Initial.Items()))
	switch declared.Kind {
	case ir.CounterField:
		f.number = newArray("", naturals, true, number)
	case ir.IntField:
		f.number = newArray("", integers, true, number)
	case ir.BoolField:
		f.tag = newArray("", boolTags, false, tag)
	case ir.ListField:
		f.number, f.counts = newArray(".length", naturals, true, number), newArray(".count", naturals, true, 0)
		f.counts.Kind = ItemArray
		if f.tracksDuplicates {
			f.duplicates = newArray(".duplicates", boolTags, false, tagFalse)
		}
	case ir.AnyField:
		tags := tagsByKinds[s.kinds.kindsAt(fieldLocation(e.source, id))]
		if e.FindSavedCaller(id) != nil {
			tags = IDTags
		} else if e.IsGhost(id) {
			tags = valueTags
		}
		tags = tags.Intersect(referenceTags(declared.Reference)).Union(term.SetOf(tag))
		if f.tag = newArray("", tags, false, tag); tags.Contains(tagNumber) || tags.Contains(tagList) {
			f.number = newArray("#", integers, true, number)
		}
	}
}

var (
	singleReferenceTags = stringTags.Union(term.SetOf(NullTag))
	multiReferenceTags  = singleReferenceTags.Union(listTags)
)

// referenceTags returns the values that a field can hold as a reference.
func referenceTags(kind ir.ReferenceKind) term.Set {
	switch kind {
	case ir.SingleReference:
		return singleReferenceTags
	case ir.MultiReference:
		return multiReferenceTags
	case ir.NoReference:
	}
	return valueTags
}

// InitialCount returns how often the list of an ItemArray holds an item in a new record.
func (s *Schema) InitialCount(array *Array, item int64) (count int64) {
	for _, tag := range s.InitialItems(array) {
		if tag == item {
			count++
		}
	}
	return count
}

// InitialItems returns the tags of the items that the list of an ItemArray has in a new record.
func (s *Schema) InitialItems(array *Array) []int64 {
	var tags []int64
	for _, text := range array.Entity.Fields[array.Field].Initial.Items() {
		tags = append(tags, s.literals.lookUpString(text))
	}
	return tags
}

// IsInput reports whether the creator of a record chooses the array's value.
func (a *Array) IsInput() bool { return a.Kind == FieldArray && a.Entity.Fields[a.Field].Input }

// Length returns the array that holds the length of an ItemArray's list, in an Unbounded model.
func (a *Array) Length() *Array { return a.Entity.fields[a.Field].number }

// ReceivedReactions returns the triggers and spawns that send an action.
func (s *Schema) ReceivedReactions(action *ir.Action) []*ir.Trigger { return s.received[action] }
