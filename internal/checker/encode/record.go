package encode

import (
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// backend is what differs between the models: the state before a transaction, and what lies beyond a reference.
type backend interface {
	// readInitial returns a cell before the transaction. Item is term.False unless the array is an ItemArray.
	readInitial(array *Array, index, item term.Term) term.Term
	readID(r Record) term.Term
	// follow returns the index of the record that a link of r finds if it holds id, or false if that is not modelled.
	follow(r Record, link *ir.Link, id term.Term) (index term.Term, modelled bool)
	// locateNew returns the index of the record that a `create` or a spawn makes.
	locateNew(id term.Term) term.Term
	// testRelated returns when test holds for each record that x, a read through a link to a loaded type, finds.
	testRelated(s scope, x *ir.Expr, test func(related) term.Term) term.Term
	readAggregate(state State, entity *Entity, aggregate *ir.Aggregate, key term.Term) term.Term
	generateID() term.Term
	deriveID(source term.Term) term.Term
	// trackedItems returns the tags of the items that a list's number array does not count.
	trackedItems(f *field) []int64
	// pickItem returns an item that a list holds, provided that inRange.
	pickItem(r Record, list ir.FieldID, inRange term.Term) term.Term
	// compact returns a number that equals x, and that is cheap to add to another.
	compact(x term.Term) term.Term
	// checkKey returns when no other record has the key that r has.
	checkKey(r Record, key *ir.Key) term.Term
	// newChoice makes a variable. Restriction, unless it is nil, gives a condition under which a Havoc one is exact.
	newChoice(variable term.Variable, restriction func(term.Term) term.Term) term.Term
	existsParams(condition term.Term, params []term.Var) term.Term
}

// builder holds what all models share.
type builder struct {
	*Schema
	backend
	// Terms holds the model's terms.
	Terms                   *term.Store
	zero, one, null, number term.Term
	mode                    mode
	// paramVars holds each variable of the role Param that has been made so far.
	paramVars []term.Var
	// hopLimit, unless it is 0, makes a transaction abort if its cascade has more hops.
	hopLimit int
	// comparison is set while the versions of an ActionPair are attempted.
	comparison *comparison
}

// mode is the kind of model.
type mode uint8

const (
	unboundedMode mode = iota
	singleMode         // one record, and havoc variables for all others
	wiredMode          // one record of each type, which each reference finds
)

func newBuilder(schema *Schema, terms *term.Store, model backend, mode mode) *builder {
	return &builder{
		Schema: schema, backend: model, Terms: terms, mode: mode,
		zero: terms.Const(0), one: terms.Const(1), null: terms.Const(NullTag), number: terms.Const(tagNumber),
	}
}

// branch is a conditional part of a transaction.
type branch struct {
	parent    *branch
	depth     int
	condition term.Term // given the parent's
	path      term.Term // the conjunction of the conditions from the root
	// alternatives is the same, and not 0, in sibling branches of which at most one is taken.
	alternatives int
}

// write sets one cell, or with a nil array resets every array of a record to its initial value.
type write struct {
	entity *Entity
	array  *Array
	index  term.Term
	branch *branch
	when   term.Term // a further condition
	value  term.Term
	// counts replaces value in an ItemArray. Value is then the item whose count changes, or term.False if any may.
	counts func(item term.Term) term.Term
}

// State is the store at one point of a transaction. Its terms are valid on the path that leads there.
type State struct {
	*builder
	log    []write
	branch *branch // nil outside every branch
}

func (b *branch) level() int {
	if b == nil {
		return 0
	}
	return b.depth
}

// relativeCondition returns when a branch was taken, given that the state's is.
func (s State) relativeCondition(other *branch) term.Term {
	var ours, theirs *branch
	conditions := make([]term.Term, 0, 8)
	for own := s.branch; own != other; {
		if other.level() >= own.level() {
			conditions, theirs, other = append(conditions, other.condition), other, other.parent
		} else {
			ours, own = own, own.parent
		}
	}
	if ours != nil && theirs != nil && ours.alternatives != 0 && ours.alternatives == theirs.alternatives {
		return term.False
	}
	return s.Terms.And(conditions...)
}

// Read returns one cell of an array. Item is term.False unless it is an ItemArray.
func (s State) Read(array *Array, index, item term.Term) term.Term {
	if array.Kind == AggregateArray {
		return s.readAggregate(s, array.Entity, array.Aggregate.Aggregate, index)
	}
	for i := len(s.log) - 1; i >= 0; i-- {
		w := &s.log[i]
		if w.array != array && (w.array != nil || w.entity != array.Entity) {
			continue
		}
		hit := s.Terms.Equal(index, w.index)
		if hit != term.False {
			hit = s.Terms.And(hit, w.when, s.relativeCondition(w.branch))
		}
		if hit == term.False {
			continue
		}
		written := w.value
		if w.array == nil {
			written = s.readNew(array, item)
		} else if w.counts != nil {
			written = w.counts(item)
		}
		if s.log = s.log[:i]; hit == term.True {
			return written
		}
		return s.Terms.Ite(hit, written, s.Read(array, index, item))
	}
	return s.readInitial(array, index, item)
}

// readNew returns a cell of a record that has just been created with no input.
func (b *builder) readNew(array *Array, item term.Term) term.Term {
	if array.Kind != ItemArray {
		return b.Terms.Const(b.computeInitial(array))
	}
	count := b.zero
	for _, tag := range b.InitialItems(array) {
		count = b.Terms.Ite(b.Terms.EqualsAny(item, tag), b.Terms.Const(b.InitialCount(array, tag)), count)
	}
	return count
}

// computeInitial returns Array.Initial, less the items that the model counts apart from a list's length.
func (b *builder) computeInitial(array *Array) int64 {
	initial := array.Initial
	if f := &array.Entity.fields[array.Field]; f.counts != nil && array == f.number {
		for _, item := range b.trackedItems(f) {
			initial -= b.InitialCount(f.counts, item)
		}
	}
	return initial
}

// Record is one id of a type in one state. There need not be a record with that id.
type Record struct {
	Entity *Entity
	Index  term.Term
	State
}

// Record returns the record at an index.
func (s State) Record(entity *Entity, index term.Term) Record { return Record{entity, index, s} }

// Status returns the tag of the status, or NullTag if there is no such record.
func (r Record) Status() term.Term { return r.Read(r.Entity.Status, r.Index, term.False) }

// Exists returns when there is such a record.
func (r Record) Exists() term.Term { return r.Terms.Not(r.Terms.EqualsAny(r.Status(), NullTag)) }

// StatusIn returns when the record is in one of the states.
func (r Record) StatusIn(states ...ir.StateID) term.Term {
	return r.Terms.In(r.Status(), r.Entity.StateTags(states...))
}

// IsTrue returns when a bool field is true.
func (r Record) IsTrue(f ir.FieldID) term.Term { return r.Terms.EqualsAny(r.readField(f).tag, tagTrue) }

// IsString returns when a field holds a string.
func (r Record) IsString(f ir.FieldID) term.Term { return r.Terms.In(r.readField(f).tag, stringTags) }

// FieldEquals returns when a field equals a field of another record.
func (r Record) FieldEquals(f ir.FieldID, other Record, otherField ir.FieldID) term.Term {
	return r.areEqual(r.readField(f), other.readField(otherField))
}

// IsPositive returns when a counter is not 0.
func (r Record) IsPositive(f ir.FieldID) term.Term {
	return r.Terms.In(r.readField(f).number, positive)
}

// Holds returns when a condition that reads no parameter is true.
func (r Record) Holds(condition *ir.Expr) term.Term { return scope{Record: r}.holds(condition) }

// Tag returns the tag of a value that reads no parameter and no other record.
func (r Record) Tag(x *ir.Expr) term.Term { return scope{Record: r}.evaluate(x).tag }

// Number is Tag for an expression whose value is always an integer.
func (r Record) Number(x *ir.Expr) term.Term { return scope{Record: r}.evaluate(x).number }

func (r Record) readField(id ir.FieldID) symbolicValue {
	f, result := &r.Entity.fields[id], symbolicValue{tag: r.number, number: r.zero}
	switch {
	case id == ir.IDField:
		return r.makeTagged(r.readID(r))
	case f.counts != nil:
		return r.readList(f)
	case f.tag == nil && f.number == nil:
		panic("encode: the field " + r.Entity.Fields[id].Name + " is not modelled")
	}
	if f.tag != nil {
		result.tag = r.Read(f.tag, r.Index, term.False)
	}
	if f.number != nil {
		result.number = r.Read(f.number, r.Index, term.False)
	}
	return result
}

// readLink returns the value that holds the ids of a link that reads no parameter.
func (r Record) readLink(link *ir.Link) symbolicValue {
	if link.Field == ir.None {
		return r.makeTagged(r.Terms.Const(r.literals.lookUpString(link.Static)))
	}
	return r.readField(link.Field)
}

// Follow returns the record that a link to a loaded type finds in an Unbounded model, and when the link holds one id.
func (r Record) Follow(link ir.LinkID) (target Record, holdsID term.Term) {
	id := r.readLink(&r.Entity.Links[link]).tag
	return r.Record(r.Entities[r.Entity.Links[link].Target], id), r.Terms.In(id, IDTags)
}
