package encode

import (
	"errors"
	"slices"

	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// ErrTooLarge says that the cascades or the constants of the specs exceed what a model can hold.
var ErrTooLarge = errors.New("a cascade branches too widely (look for a cycle of triggers), or constants come too close to the limit of 64 bits")

// maxRequestWork bounds the work of building the terms of one transaction.
const maxRequestWork = 1 << 22

// Finite is a model whose state is a fixed set of variables: those of one record, or of one record of each type.
type Finite struct {
	*builder
	// Transactions holds the transitions of System, by TransitionID.
	Transactions []*Transaction
	// Covered holds the transactions of a single record's timers that System leaves out, since requests subsume them.
	Covered []*Transaction
	// Entity is the type of a single-record model.
	Entity *Entity

	inlinesSelf bool
	stateVars   []stateVariable
	stateTerms  map[stateKey]term.Term
	guesses     map[cellKey]term.Term
	ids         map[*Entity]term.Term
	freshCount  int64
	inputs      []argument
	tooLarge    bool
	// starts replaces the initial values, for a record that a carry has left in one of these states.
	starts []ir.StateID
}

// stateKey names a state variable: an array, or in an ItemArray the count of a literal or of the value of a field.
type stateKey struct {
	array     *Array
	item      int64
	byField   bool
	itemField ir.FieldID
}

type stateVariable struct {
	stateKey
	variable term.Var
}

func newFinite(schema *Schema, mode mode) *Finite {
	f := &Finite{stateTerms: map[stateKey]term.Term{}, guesses: map[cellKey]term.Term{}, ids: map[*Entity]term.Term{}}
	f.builder = newBuilder(schema, term.NewStore(), f, mode)
	return f
}

// NewSingle returns the model of one record of a type. It has every behaviour that a record has in any store, step by
// step, so what it never does is proved. With starts, the record begins in one of those states, with any fields.
func NewSingle(schema *Schema, entity *Entity, starts []ir.StateID) (*Finite, error) {
	f := newFinite(schema, singleMode)
	f.Entity, f.starts, f.inlinesSelf = entity, starts, !schema.canReenter(entity) && !schema.hasPairs(entity)
	for id := range ir.ActionID(len(entity.Actions)) {
		for block := range entity.Actions[id].Blocks {
			f.addRequest(entity, id, block)
		}
	}
	groups := f.encodeTimers(entity, f.zero)
	for call := range ir.CallID(len(entity.Calls)) {
		if entity.hasReservedCallback(call) {
			groups = append(groups, f.encodeCallEnds(entity, f.zero, call, false))
		}
	}
	for _, group := range groups {
		// Leaving a group out leaves its work pending for ever, which only enables more.
		if group[0].Kind == CallFailure || !group[0].Covered {
			f.Transactions = append(f.Transactions, group...)
		} else {
			f.Covered = append(f.Covered, group...)
		}
	}
	return f, f.checkSize()
}

func (f *Finite) addRequest(entity *Entity, id ir.ActionID, block int) {
	action := &entity.Actions[id]
	switch {
	case action.AllowsClient() || f.mode == wiredMode && (action.AllowsTimer() || action.AllowsIntegration()):
		f.Transactions = append(f.Transactions, f.encodeRequest(entity, f.zero, id, block, f.mode == singleMode && len(entity.Liveness) > 0))
	case f.mode == singleMode && (f.IsSentFromOutside(action) || f.starts != nil || f.isInternalProbe(entity, id)):
		incoming := f.encodeRequest(entity, f.zero, id, block, false)
		incoming.Kind, incoming.Guard = IncomingReaction, f.Terms.And(incoming.Guard, f.newHavocBool("another record sends "+action.Name))
		f.Transactions = append(f.Transactions, incoming)
	}
}

// IsSentFromOutside reports whether a reaction that a single-record model does not run can send an action.
func (f *Finite) IsSentFromOutside(action *ir.Action) bool {
	return slices.ContainsFunc(f.received[action], func(trigger *ir.Trigger) bool {
		return !f.inlinesSelf || !f.Entity.IsSelfReaction(trigger)
	})
}

func (e *Entity) hasReservedCallback(call ir.CallID) bool {
	for id := range ir.ActionID(len(e.Actions)) {
		if !e.Actions[id].AllowsClient() && e.isCallback(call, id) {
			return true
		}
	}
	return false
}

// isCallback reports whether the end of a call can send an action.
func (e *Entity) isCallback(call ir.CallID, id ir.ActionID) bool {
	if !e.Actions[id].AllowsIntegration() {
		return false
	}
	failures, _ := e.FailureActions(call)
	return len(e.Calls[call].OnSuccess) == 0 || slices.Contains(failures, id) || slices.Contains(e.SuccessActions(call), id)
}

// IsSelfReaction reports whether a trigger belongs to a type and goes synchronously to the record that sends it.
func (e *Entity) IsSelfReaction(trigger *ir.Trigger) bool {
	if trigger.Async || trigger.Resolver == ir.Create || trigger.Target != e.ID {
		return false
	}
	for a := range e.Actions {
		for i := range e.Actions[a].Triggers {
			if &e.Actions[a].Triggers[i] == trigger {
				return e.Links[trigger.Link].Field == ir.IDField
			}
		}
	}
	return false
}

// canReenter reports whether a cascade with a reaction of a record to itself can also leave that record and come back
// to its type, and so change it between two steps that a single-record model would run as one.
func (s *Schema) canReenter(entity *Entity) bool {
	type visit struct {
		action  *ir.Action
		hasLeft bool
	}
	visited := map[visit]bool{}
	var reenters func(action *ir.Action, hasLeft bool) bool
	reenters = func(action *ir.Action, hasLeft bool) bool {
		if visited[visit{action, hasLeft}] {
			return false
		}
		visited[visit{action, hasLeft}] = true
		return slices.ContainsFunc(listReactions(action), func(trigger *ir.Trigger) bool {
			if trigger.Action == ir.None || trigger.Async {
				return false
			}
			leaves := hasLeft || !entity.IsSelfReaction(trigger)
			return leaves && trigger.Target == entity.ID || reenters(&s.Entities[trigger.Target].Actions[trigger.Action], leaves)
		})
	}
	for a := range entity.Actions {
		if action := &entity.Actions[a]; slices.ContainsFunc(listReactions(action), entity.IsSelfReaction) && reenters(action, false) {
			return true
		}
	}
	return false
}

func listReactions(action *ir.Action) (reactions []*ir.Trigger) {
	for b := range action.Blocks {
		reactions = append(reactions, ir.Reactions(action, &action.Blocks[b])...)
	}
	return reactions
}

// BuildWired returns the system of one record of each of some types, in which each reference finds the record of its
// type. It proves nothing about a store, and serves to size a model and to compare the engines with other checkers.
func BuildWired(schema *Schema, entities []ir.EntityID) (*system.System, error) {
	f := newFinite(schema, wiredMode)
	for _, id := range entities {
		entity := schema.Entities[id]
		r := f.Pre().Record(entity, f.zero)
		r.Status()
		for field := range ir.FieldID(len(entity.source.Fields)) {
			if entity.Fields[field].Kind != ir.AnyField {
				r.readField(field)
			}
		}
	}
	for _, id := range entities {
		for action := range ir.ActionID(len(schema.Entities[id].Actions)) {
			for block := range schema.Entities[id].Actions[action].Blocks {
				f.addRequest(schema.Entities[id], action, block)
			}
		}
	}
	return f.BuildSystem()
}

func (f *Finite) checkSize() error {
	if f.tooLarge || f.Terms.Overflowed() || slices.ContainsFunc(f.Transactions, func(t *Transaction) bool { return t.TooLarge }) {
		return ErrTooLarge
	}
	return nil
}

// InlinesSelf reports whether a single-record model runs the reactions that the record sends to itself.
func (f *Finite) InlinesSelf() bool { return f.inlinesSelf }

// Pre returns the state before a transaction.
func (f *Finite) Pre() State { return State{builder: f.builder} }

// RecordOf returns the record of a type, before a transaction.
func (f *Finite) RecordOf(entity *Entity) Record { return f.Pre().Record(entity, f.zero) }

// LimitWork bounds the work of building the terms of one query until end is called. Past that, BuildSystem fails.
func (f *Finite) LimitWork() (end func()) { return f.Terms.SetWorkLimit(maxRequestWork) }

// BuildSystem returns the transition system over each variable that has been read so far, and those that they depend on.
func (f *Finite) BuildSystem() (*system.System, error) {
	result := &system.System{Terms: f.Terms, Transitions: make([]system.Transition, len(f.Transactions))}
	writers := map[*Array][]int{}
	for id, transaction := range f.Transactions {
		result.Transitions[id] = system.Transition{ID: system.TransitionID(id), Guard: transaction.Guard}
		for _, w := range transaction.Post.log {
			if known := writers[w.array]; transaction.Guard != term.False && (len(known) == 0 || known[len(known)-1] != id) {
				writers[w.array] = append(known, id)
			}
		}
	}
	for i := 0; i < len(f.stateVars); i++ { //nolint:intrange // reading may add variables
		v := f.stateVars[i]
		result.StateVars = append(result.StateVars, v.variable)
		ids := writers[v.array]
		if v.byField {
			ids = slices.Compact(slices.Sorted(slices.Values(slices.Concat(ids, writers[v.array.Entity.fields[v.itemField].tag]))))
		}
		for _, id := range ids {
			if next := f.readVariable(f.Transactions[id].Post, v.stateKey); next != f.Terms.Value(v.variable) {
				result.Transitions[id].Updates = append(result.Transitions[id].Updates, system.Update{Var: v.variable, Value: next})
			}
		}
	}
	if f.mode == singleMode {
		f.inputs = f.listInputs()
	}
	return result, f.checkSize()
}

func (f *Finite) readVariable(state State, key stateKey) term.Term {
	switch {
	case key.array.Kind != ItemArray:
		return state.Read(key.array, f.zero, term.False)
	case !key.byField:
		return state.Read(key.array, f.zero, f.Terms.Const(key.item))
	}
	r := state.Record(key.array.Entity, f.zero)
	return r.readField(key.array.Field).counts(r.readField(key.itemField).tag)
}

// findStateVariable returns a state variable, which it makes on first use.
func (f *Finite) findStateVariable(key stateKey) term.Term {
	if x, known := f.stateTerms[key]; known {
		return x
	}
	array := key.array
	variable := term.Variable{Name: array.Name, Role: term.State, Domain: array.Domain, Numeric: array.Numeric}
	switch array.Kind {
	case StatusArray:
		variable.Domain, variable.DefaultValue = array.Domain.Minus(term.SetOf(NullTag)), array.Initial
	case ItemArray:
		variable.DefaultValue = f.InitialCount(array, key.item)
	case FieldArray, AggregateArray, DerivedIDArray:
		variable.DefaultValue = f.computeInitial(array)
	}
	switch variable.Initial = term.SetOf(variable.DefaultValue); {
	case f.starts != nil && array.Kind == StatusArray:
		variable.Initial = array.Entity.StateTags(f.starts...)
	case f.starts != nil || array.IsInput() || isInitialTimerArgument(array):
		variable.Initial = variable.Domain
	}
	f.tooLarge = f.tooLarge || array.Numeric && (variable.DefaultValue > largestExact || variable.DefaultValue < -largestExact)
	v := f.Terms.NewVar(variable)
	f.stateVars, f.stateTerms[key] = append(f.stateVars, stateVariable{key, v}), f.Terms.Value(v)
	return f.stateTerms[key]
}

func isInitialTimerArgument(array *Array) bool {
	e := array.Entity
	return array.Pending && e.Fields[array.Field].Kind == ir.AnyField && e.timeouts[e.Initial] != nil
}

// listInputs returns the inputs of a single-record model that have a state variable.
func (f *Finite) listInputs() (inputs []argument) {
	for id := range ir.FieldID(len(f.Entity.Fields)) {
		arrays := &f.Entity.fields[id]
		_, hasTag := f.stateTerms[stateKey{array: arrays.tag}]
		if _, hasNumber := f.stateTerms[stateKey{array: arrays.number}]; f.Entity.Fields[id].Input && (hasTag || hasNumber) {
			inputs = append(inputs, argument{f.Entity.Fields[id].Name, f.RecordOf(f.Entity).readField(id)})
		}
	}
	return inputs
}

// DecodeCreation returns the creation of a single-record model's record, from the initial values of a trace. Like
// [Transaction.Decode] on a Finite model, it builds no term.
func (f *Finite) DecodeCreation(evaluate func(term.Term) int64) Step {
	inputs := value.Object{}
	for _, input := range f.inputs {
		inputs[input.name] = f.decodeSymbolic(evaluate, input.value)
	}
	removeInitialValues(f.Entity, inputs)
	id := defaultID
	if known, isRead := f.ids[f.Entity]; isRead {
		id = evaluate(known)
	}
	caller := callerTags{}
	for _, saved := range f.Entity.savedCallers {
		if tag, isRead := f.stateTerms[stateKey{array: f.Entity.fields[saved.Last].tag}]; isRead && saved.Work == f.Entity.Armed {
			caller[saved.Source] = tag
		}
	}
	return Step{
		Kind: Creation, Entity: f.Entity.ID, ID: f.DecodeValue(id, 0).Text(), Action: ir.None, Params: inputs,
		Caller: f.decodeCaller(evaluate, f.Entity, caller), Repeat: 1, Commits: true,
	}
}

// Matches reports whether a real record is as the variables in state say. A havoc variable can lead a trace elsewhere
// than the runtime goes. Read returns an absent value for a field that does not matter. Resolve replaces the placeholders in a value.
func (f *Finite) Matches(state term.Valuation, status ir.StateID, read func(ir.FieldID) value.Value, resolve func(value.Value) value.Value) bool {
	for _, v := range f.stateVars {
		expected, tracked := state[v.variable]
		switch {
		case !tracked || v.array == nil:
		case v.array.Kind != StatusArray && isInitialTimerArgument(v.array): // the model lets it start with any value
			return false
		case v.array.Kind == StatusArray && expected != f.Entity.stateTags[status]:
			return false
		case v.array.Kind != StatusArray && read(v.array.Field).Kind() != value.Absent && !f.matchesField(v.stateKey, expected, read, resolve):
			return false
		}
	}
	return true
}

func (f *Finite) matchesField(key stateKey, expected int64, read func(ir.FieldID) value.Value, resolve func(value.Value) value.Value) bool {
	arrays, actual := &f.Entity.fields[key.array.Field], read(key.array.Field)
	count := func(item value.Value) (n int64) {
		for _, text := range actual.Items() {
			if item.Equal(value.OfString(text)) {
				n++
			}
		}
		return n
	}
	switch {
	case key.array == arrays.duplicates:
		return true
	case key.array == arrays.counts && key.byField:
		return expected == count(read(key.itemField))
	case key.array == arrays.counts:
		return expected == count(f.DecodeValue(key.item, 0))
	case key.array == arrays.tag:
		tag, _ := classifyValue(actual)
		return tag == expected && (tag == tagNumber || tag == tagList) || resolve(f.DecodeValue(expected, 0)).Equal(actual)
	case actual.Kind() != value.Int && actual.Kind() != value.List:
		return true
	}
	number := actual.Int() + int64(len(actual.Items()))
	for _, item := range arrays.items {
		number -= count(value.OfString(item))
	}
	return number == expected || arrays.counts == nil && actual.Kind() == value.List && max(expected, 1) == max(number, 1)
}
