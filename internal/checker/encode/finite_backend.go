package encode

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// In a Finite model, the index of each type's record is 0. A record that a wired model creates has another index, and is
// forgotten when the transaction ends.

func (f *Finite) readInitial(array *Array, _, item term.Term) term.Term {
	if array.Kind != ItemArray {
		return f.findStateVariable(stateKey{array: array})
	}
	key := cellKey{array: array, item: item}
	if _, known := f.guesses[key]; !known {
		count := f.countInitialItem(array, item)
		f.guesses[key] = count
	}
	return f.guesses[key]
}

// countInitialItem returns how often a list holds a string: a state variable if that is tracked, and otherwise a guess.
func (f *Finite) countInitialItem(array *Array, item term.Term) term.Term {
	t, arrays, r := f.Terms, &array.Entity.fields[array.Field], f.RecordOf(array.Entity)
	var matches, counts []term.Term
	for _, tag := range f.trackedItems(arrays) {
		matches, counts = append(matches, t.EqualsAny(item, tag)), append(counts, f.findStateVariable(stateKey{array: array, item: tag}))
	}
	for _, field := range arrays.itemFields {
		matches = append(matches, t.Equal(item, r.readField(field).tag))
		counts = append(counts, f.findStateVariable(stateKey{array: array, byField: true, itemField: field}))
	}
	if i := slices.Index(matches, term.True); i >= 0 {
		return counts[i]
	}
	others := r.Read(arrays.number, f.zero, term.False)
	count := t.Add(f.one, f.newHavocNumber("duplicates", naturals))
	if arrays.duplicates != nil && f.mode == singleMode && len(array.Entity.Fields[array.Field].Initial.Items()) == 0 {
		count = t.Ite(t.EqualsAny(r.Read(arrays.duplicates, f.zero, term.False), tagTrue), count, f.one)
	}
	count = t.Ite(t.And(f.newHavocBool("the list holds the item"), t.In(others, positive)), count, f.zero)
	for i, match := range slices.Backward(matches) {
		count = t.Ite(match, counts[i], count)
	}
	return count
}

func (f *Finite) trackedItems(arrays *field) []int64 {
	tags := make([]int64, len(arrays.items))
	for i, item := range arrays.items {
		tags[i] = f.literals.lookUpString(item)
	}
	return tags
}

// pickItem returns a havoc item. If the list lacks that, it returns one that the list has, so that every value is allowed.
func (f *Finite) pickItem(r Record, id ir.FieldID, _ term.Term) term.Term {
	t, arrays, list := f.Terms, &r.Entity.fields[id], r.readField(id)
	fallback := t.Const(defaultID - 1)
	for _, tag := range f.trackedItems(arrays) {
		fallback = t.Ite(t.In(list.counts(t.Const(tag)), positive), t.Const(tag), fallback)
	}
	item := f.newVariable(term.Havoc, "the item at an index", stringTags, false)
	return t.Ite(t.In(list.counts(item), positive), item, fallback)
}

// defaultID is the id that traces prefer for a record.
const defaultID = plainStrings + familySize/2 - 1

func (f *Finite) readID(r Record) term.Term {
	if f.mode == wiredMode {
		return f.Terms.Const(defaultID - int64(r.Entity.ID) - int64(len(f.Entities))*f.Terms.Node(r.Index).Const)
	}
	if _, known := f.ids[r.Entity]; !known {
		v := f.Terms.NewVar(term.Variable{Name: r.Entity.Name + ".Id", Role: term.State, Domain: IDTags, Initial: IDTags, DefaultValue: defaultID})
		f.stateVars, f.ids[r.Entity] = append(f.stateVars, stateVariable{variable: v}), f.Terms.Value(v)
	}
	return f.ids[r.Entity]
}

func isSelfLink(r Record, link *ir.Link) bool {
	return link.Field == ir.IDField && link.Target == r.Entity.ID
}

func (f *Finite) follow(r Record, link *ir.Link, _ term.Term) (term.Term, bool) {
	if isSelfLink(r, link) {
		return r.Index, f.inlinesSelf || f.mode == wiredMode
	}
	return f.zero, f.mode == wiredMode
}

func (f *Finite) locateNew(term.Term) term.Term {
	f.freshCount++
	return f.Terms.Const(f.freshCount)
}

func (f *Finite) testRelated(s scope, x *ir.Expr, test func(related) term.Term) term.Term {
	link := &s.Entity.Links[x.Link]
	target := f.Entities[link.Target]
	if f.mode == wiredMode || isSelfLink(s.Record, link) && (f.inlinesSelf || s.store == nil) {
		index, _ := f.follow(s.Record, link, term.False)
		r := s.currentStore().Record(target, index)
		return test(related{term.True, r.Status(), &r})
	}
	isSingle := link.Field == ir.None || s.Entity.Fields[link.Field].Reference != ir.MultiReference
	status, known := s.statuses[x.Link]
	if !known {
		// Of several ids, each test may fail on another, so each gets its own status. One that fails decides the test.
		status = f.newVariable(term.Havoc, target.Status.Name, target.Status.Domain, false)
		if isSingle && s.statuses != nil {
			s.statuses[x.Link] = status
		}
	}
	return test(related{holdsID: f.newHavocBool("the reference is set"), status: status})
}

func (f *Finite) readAggregate(state State, entity *Entity, aggregate *ir.Aggregate, _ term.Term) term.Term {
	switch {
	case f.mode == wiredMode:
		member, amount := state.Record(entity, f.zero).Contribution(aggregate, term.False)
		return f.Terms.Ite(member, amount, f.zero)
	case isNonNegative(entity.Entity, aggregate.Term):
		return f.newHavocNumber("an aggregate", naturals)
	}
	return f.newHavocNumber("an aggregate", integers)
}

func (f *Finite) generateID() term.Term {
	return f.newChoice(term.Variable{Name: "generated id", Role: term.Havoc, Domain: FreshTags, DefaultValue: defaultID - 2}, nil)
}

func (f *Finite) deriveID(term.Term) term.Term {
	return f.newVariable(term.Havoc, "derived id", nonBlankTags, false)
}

func (f *Finite) compact(x term.Term) term.Term { return x }

func (f *Finite) checkKey(Record, *ir.Key) term.Term { return f.newHavocBool("the key is free") }

func (f *Finite) newChoice(variable term.Variable, _ func(term.Term) term.Term) term.Term {
	return f.Terms.Value(f.Terms.NewVar(variable))
}

func (f *Finite) existsParams(condition term.Term, _ []term.Var) term.Term {
	return f.Terms.ExistsParams(condition)
}
