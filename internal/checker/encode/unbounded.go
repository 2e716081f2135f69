package encode

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// Unbounded is the model of a store with any number of records. One goroutine must own it.
type Unbounded struct {
	*builder
	// Eliminate returns a formula that implies, and one that is implied by, the existence of values for some parameters
	// that satisfy a condition. It must be set before [Record.CanAccept] is called.
	Eliminate func(condition term.Term, params []term.Var) (under, over term.Term)

	variables   []VariableInfo // by term.Var
	cells       map[cellKey]term.Term
	definitions map[term.Term]term.Term
	aggregates  map[*ir.Aggregate]*Aggregate
	signatures  map[string]*Aggregate
	rootIDs     map[*Entity]term.Term
}

// VariableKind says what a variable of an Unbounded model stands for.
type VariableKind uint8

// The kinds of variable.
const (
	// Choice is a parameter, an input, the id that a request names, or an answer from outside the store.
	Choice VariableKind = iota
	// Symbol is a name that a formula about states quantifies over, such as the id of an arbitrary record.
	Symbol
	// Cell is one cell of an array before the transaction.
	Cell
	// Defined is an abbreviation of a number.
	Defined
	// Generated is an id that differs from every value that came before it.
	Generated
	// Havoc stands for something that the model does not track, so only some of its values are real.
	Havoc
)

// VariableInfo gives a variable its meaning.
type VariableInfo struct {
	Kind VariableKind
	// Array, Index and Item identify a Cell. Each of the last two is a variable or a constant; Item may be term.False.
	Array       *Array
	Index, Item term.Term
	Definition  term.Term
	// Axiom, unless it is term.False, holds for the real value of the variable.
	Axiom term.Term
	// Restriction, unless it is term.False, leaves out values of a Havoc variable that a trace could not reproduce.
	Restriction term.Term
	// ForAll, unless it is nil, gives a further axiom for each id of the type Over.
	ForAll func(id term.Term) term.Term
	Over   *Entity
	// ForAllRestricts makes ForAll a restriction, which no proof may use.
	ForAllRestricts bool
}

type cellKey struct {
	array       *Array
	index, item term.Term
}

// NewUnbounded returns a model with no transaction encoded yet.
func NewUnbounded(schema *Schema) *Unbounded {
	u := &Unbounded{
		cells: map[cellKey]term.Term{}, definitions: map[term.Term]term.Term{}, rootIDs: map[*Entity]term.Term{},
		aggregates: map[*ir.Aggregate]*Aggregate{}, signatures: map[string]*Aggregate{},
	}
	u.builder = newBuilder(schema, term.NewStoreWithoutVars(), u, unboundedMode)
	return u
}

// Pre returns the state before a transaction.
func (u *Unbounded) Pre() State { return State{builder: u.builder} }

// Info returns the meaning of a variable.
func (u *Unbounded) Info(v term.Var) *VariableInfo { return &u.variables[v] }

func (u *Unbounded) addVariable(variable term.Variable, info VariableInfo) (term.Var, term.Term) {
	v := u.Terms.NewVar(variable)
	u.variables = append(u.variables, info)
	return v, u.Terms.Value(v)
}

// noDefault makes a solver prefer a value that nothing else has.
const noDefault = -1

// NewSymbol returns a new variable that ranges over ids, or unless isID over all tags.
func (u *Unbounded) NewSymbol(name string, isID bool) term.Term {
	variable := term.Variable{Name: name, Domain: allTags, DefaultValue: noDefault}
	if isID {
		variable.Domain = IDTags
	}
	_, x := u.addVariable(variable, VariableInfo{Kind: Symbol})
	return x
}

func (u *Unbounded) newChoice(variable term.Variable, restriction func(term.Term) term.Term) term.Term {
	info := VariableInfo{Kind: Choice}
	if variable.Role == term.Havoc {
		info.Kind = Havoc
	}
	if !variable.Numeric && FreshTags.Contains(variable.DefaultValue) {
		variable.DefaultValue = noDefault
	}
	v, x := u.addVariable(variable, info)
	if restriction != nil {
		condition := restriction(x)
		u.variables[v].Restriction = condition
	}
	return x
}

// newConstrainedBool returns a havoc condition, whose VariableInfo describe fills in.
func (u *Unbounded) newConstrainedBool(name string, describe func(holds term.Term) VariableInfo) term.Term {
	v, x := u.addVariable(term.Variable{Name: name, Role: term.Havoc, Domain: term.Between(0, 1), DefaultValue: 1}, VariableInfo{Kind: Havoc})
	holds := u.Terms.EqualsAny(x, 1)
	info := describe(holds)
	info.Kind = Havoc
	u.variables[v] = info
	return holds
}

func (u *Unbounded) readInitial(array *Array, index, item term.Term) term.Term {
	key := cellKey{array, index, item}
	cell, known := u.cells[key]
	if !known {
		cell = u.makeCell(array, index, item)
		u.cells[key] = cell
	}
	return cell
}

func (u *Unbounded) makeCell(array *Array, index, item term.Term) term.Term {
	t := u.Terms
	if node := t.Node(index); node.Op == term.OpIte {
		args := node.Args
		return t.Ite(args[0], u.readInitial(array, args[1], item), u.readInitial(array, args[2], item))
	}
	if node := t.Node(item); node.Op == term.OpIte {
		args := node.Args
		return t.Ite(args[0], u.readInitial(array, index, args[1]), u.readInitial(array, index, args[2]))
	}
	variable := term.Variable{Name: array.Name, Domain: array.Domain, Numeric: array.Numeric, DefaultValue: array.Initial}
	if array.Kind == StatusArray {
		variable.DefaultValue = NullTag
	}
	if isGlobal := array.Kind == AggregateArray && array.Aggregate.Key == ir.None; !isGlobal && t.In(index, IDTags) == term.False {
		return t.Const(variable.DefaultValue)
	}
	v, cell := u.addVariable(variable, VariableInfo{Kind: Cell, Array: array, Index: index, Item: item})
	if array.Kind == DerivedIDArray {
		axiom, restriction := t.Not(t.Equal(cell, index)), t.In(cell, FreshTags)
		u.variables[v].Axiom, u.variables[v].Restriction = axiom, restriction
	}
	return cell
}

func (u *Unbounded) readID(r Record) term.Term { return r.Index }

func (u *Unbounded) follow(_ Record, _ *ir.Link, id term.Term) (term.Term, bool) { return id, true }

func (u *Unbounded) locateNew(id term.Term) term.Term { return id }

func (u *Unbounded) trackedItems(*field) []int64 { return nil }

func (u *Unbounded) generateID() term.Term {
	_, id := u.addVariable(term.Variable{Name: "generated id", Role: term.Param, Domain: FreshTags, DefaultValue: noDefault}, VariableInfo{Kind: Generated})
	return id
}

func (u *Unbounded) deriveID(source term.Term) term.Term {
	return u.readInitial(u.derivedID, source, term.False)
}

func (u *Unbounded) compact(x term.Term) term.Term {
	if u.Terms.Node(x).Op != term.OpIte {
		return x
	}
	if _, known := u.definitions[x]; !known {
		domain := integers
		if u.Terms.In(x, naturals) == term.True {
			domain = naturals
		}
		v, name := u.addVariable(term.Variable{Name: "definition", Domain: domain, Numeric: true}, VariableInfo{Kind: Defined, Definition: x})
		axiom := u.Terms.Equal(name, x)
		u.variables[v].Axiom, u.definitions[x] = axiom, name
	}
	return u.definitions[x]
}

func (u *Unbounded) pickItem(r Record, list ir.FieldID, inRange term.Term) term.Term {
	t := u.Terms
	v, item := u.addVariable(term.Variable{Name: "the item at an index", Role: term.Havoc, Domain: stringTags, DefaultValue: noDefault}, VariableInfo{Kind: Havoc})
	// The path may be false, and the axiom must be satisfiable even then.
	axiom := t.Or(t.Not(t.And(r.branch.fullPath(), inRange)), t.In(r.readField(list).counts(item), positive))
	u.variables[v].Axiom = axiom
	return item
}

func (u *Unbounded) testRelated(s scope, x *ir.Expr, test func(related) term.Term) term.Term {
	t, link, reference := u.Terms, &s.Entity.Links[x.Link], s.readReference(x)
	target, store := u.Entities[link.Target], s.currentStore()
	testID := func(id term.Term) term.Term {
		holdsID, r := t.In(id, IDTags), store.Record(target, id)
		if holdsID == term.False {
			return test(related{status: u.null})
		}
		return test(related{holdsID, t.Ite(holdsID, r.Status(), u.null), &r})
	}
	isList := t.EqualsAny(reference.tag, tagList)
	switch {
	case isList == term.False:
		return testID(reference.tag)
	case reference.counts == nil:
		// The items of an array of ids are not modelled. One of them decides the test: one that fails it, or else any.
		decisive := u.newChoice(term.Variable{Name: "an id of the array", Role: term.Havoc, Domain: IDTags, DefaultValue: noDefault},
			func(term.Term) term.Term { return t.Not(isList) })
		return testID(t.Ite(isList, decisive, reference.tag))
	}
	holdsIDs := t.In(reference.number, positive)
	if initial := s.Entity.Fields[link.Field].Initial; slices.Contains(initial.Items(), "") {
		holdsIDs = t.In(u.add(reference.number, -1, reference.counts(t.Const(tagEmpty))), positive)
	}
	return t.IteBool(holdsIDs, u.testEachItem(target, reference, holdsIDs, testID), testID(u.null))
}

// maxListedIDs is the number of distinct ids that a trace puts in a list for which a test must hold.
const maxListedIDs = 3

// testEachItem returns when test holds for each id in a list. holdsIDs says when the list has any.
func (u *Unbounded) testEachItem(target *Entity, list symbolicValue, holdsIDs term.Term, test func(id term.Term) term.Term) term.Term {
	t := u.Terms
	holdsFor := func(id term.Term) term.Term { return t.Or(t.Not(t.In(list.counts(id), positive)), test(id)) }
	return u.newConstrainedBool("a test of a list of ids", func(holds term.Term) VariableInfo {
		var ids []term.Term
		options := []term.Term{t.Not(holdsIDs)}
		total, allPass := u.zero, term.True
		for range maxListedIDs {
			id := u.newSkolemID()
			for _, earlier := range ids {
				allPass = t.And(allPass, t.Not(t.Equal(id, earlier)))
			}
			count := list.counts(id)
			ids, total, allPass = append(ids, id), u.add(total, 1, count), t.And(allPass, t.In(count, positive), test(id))
			options = append(options, t.And(allPass, t.EqualsAny(u.add(total, -1, list.number), 0)))
		}
		return VariableInfo{
			Axiom: t.Or(holds, t.Not(holdsFor(ids[0]))), Restriction: t.Or(t.Not(holds), t.Or(options...)),
			Over: target, ForAll: func(id term.Term) term.Term { return t.Or(t.Not(holds), t.Not(t.In(id, IDTags)), holdsFor(id)) },
		}
	})
}

func (u *Unbounded) newSkolemID() term.Term {
	return u.newVariable(term.Havoc, "some id", IDTags, false)
}

func (u *Unbounded) checkKey(r Record, key *ir.Key) term.Term {
	t := u.Terms
	conflicts := func(id term.Term) term.Term {
		other := r.Record(r.Entity, id)
		return t.And(t.In(id, IDTags), t.Not(t.Equal(id, r.Index)), other.Exists(), r.sharesKey(other, key))
	}
	return u.newConstrainedBool("the key "+key.Name+" is free", func(holds term.Term) VariableInfo {
		return VariableInfo{
			Axiom: t.Or(holds, conflicts(u.newSkolemID())),
			Over:  r.Entity, ForAll: func(id term.Term) term.Term { return t.Not(t.And(holds, conflicts(id))) },
			ForAllRestricts: r.Entity.mayReleaseKey(key),
		}
	})
}

func (u *Unbounded) existsParams(condition term.Term, params []term.Var) term.Term {
	t := u.Terms
	under, over := u.Eliminate(condition, params)
	if under == over {
		return under
	}
	return u.newConstrainedBool("some parameters are accepted", func(holds term.Term) VariableInfo {
		return VariableInfo{Axiom: t.And(t.Or(t.Not(under), holds), t.Or(t.Not(holds), over)), Restriction: t.IteBool(holds, under, t.Not(over))}
	})
}

// RootID returns the variable for the id of the record that a transaction on a type goes to.
func (u *Unbounded) RootID(entity *Entity) term.Term {
	if _, known := u.rootIDs[entity]; !known {
		u.rootIDs[entity] = u.newChoice(term.Variable{Name: entity.Name, Role: term.Param, Domain: IDTags, DefaultValue: noDefault}, nil)
	}
	return u.rootIDs[entity]
}

// EncodeTransactions returns every transaction that starts at a type. The end of a call with no `on_success` may send
// any action; those that a client may send too are left out unless withCovered.
func (u *Unbounded) EncodeTransactions(entity *Entity, withCovered bool) []*Transaction {
	id := u.RootID(entity)
	if entity.Queue != nil {
		return u.encodeDelivery(entity, id)
	}
	all := []*Transaction{u.encodeCreation(entity, id)}
	for action := range ir.ActionID(len(entity.Actions)) {
		for block := range entity.Actions[action].Blocks {
			if entity.Actions[action].AllowsClient() {
				all = append(all, u.encodeRequest(entity, id, action, block, false), u.encodeAccelerated(entity, id, action, block))
			}
		}
	}
	all = append(all, u.encodeCreatingRequests(all[0])...)
	all = append(all, slices.Concat(u.encodeTimers(entity, id)...)...)
	for call := range ir.CallID(len(entity.Calls)) {
		all = append(all, u.encodeCallEnds(entity, id, call, withCovered)...)
	}
	return slices.DeleteFunc(all, func(t *Transaction) bool { return t == nil || t.Starts == term.False && !t.TooLarge })
}

// EncodeShallow returns a client's request restricted to the cases in which its cascade has at most hopLimit hops. It is
// an under-approximation, and far smaller if the cascade is recursive.
func (u *Unbounded) EncodeShallow(request *Transaction, hopLimit int) *Transaction {
	u.hopLimit = hopLimit
	defer func() { u.hopLimit = 0 }()
	return u.encodeClientStep(&Transaction{
		Kind: Request, Entity: request.Entity, Index: request.Index, Action: request.Action, Block: request.Block, Creates: request.Creates,
	}, false)
}
