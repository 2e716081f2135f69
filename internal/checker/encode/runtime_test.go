package encode

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/testutil/specgen"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
)

// TestTransactionsAgreeWithTheRuntime is a differential test on random walks. It evaluates the terms of each transaction
// in a store of the runtime, and compares the guard, each cell and each aggregate with what the runtime does.
func TestTransactionsAgreeWithTheRuntime(t *testing.T) {
	t.Parallel()
	const stepsPerSeed = 150
	seedCount := uint64(300)
	if testing.Short() {
		seedCount = 100
	}
	commitCounts := map[Kind]int{}
	for seed := range seedCount {
		var mix specgen.Mix
		if seed%2 == 1 { // pending work is rare in the default mix
			mix = specgen.Mix{specgen.Timers: true, specgen.Calls: true}
		}
		program := ir.Compile(spectest.Load(t, specgen.Generate(seed, mix).Files))
		if seed%10 == 0 {
			program = program.WithAsyncDelivery()
		}
		w := newRandomWalk(t, program, seed)
		if w.Terms.Overflowed() {
			continue
		}
		for range stepsPerSeed {
			if next := w.transactions[w.rng.IntN(len(w.transactions))]; w.compareTransaction(next) {
				commitCounts[next.Kind]++
			}
		}
	}
	for _, kind := range []Kind{Request, Creation, Timeout, ScheduledAction, CallSuccess, CallFailure, Delivery} {
		if commitCounts[kind] == 0 {
			t.Errorf("no committed transaction of kind %d was compared", kind)
		}
	}
	t.Log(commitCounts)
}

// randomWalk is a store of the runtime, which gives the variables of a model their values.
type randomWalk struct {
	*Unbounded
	t            *testing.T
	seed         uint64
	rng          *rand.Rand
	transactions []*Transaction
	memory       *transaction.Memory

	ids       []int64          // few, so that references alias
	tags      map[string]int64 // of the placeholders that have been chosen
	choices   term.Valuation
	evaluator term.Evaluator
	// isInexact is set once the evaluation has read a variable whose value the runtime does not determine.
	isInexact bool
}

func newRandomWalk(t *testing.T, program *ir.Program, seed uint64) *randomWalk {
	w := &randomWalk{
		Unbounded: NewUnbounded(NewSchema(program, true)), t: t, seed: seed, rng: rand.New(rand.NewPCG(seed, 0)),
		memory: transaction.NewMemory(transaction.NewEngine(jitraw.New(program))), tags: map[string]int64{},
	}
	w.ids = []int64{w.newPlaceholder(), w.newPlaceholder()}
	const maxEncodingWork = 1 << 18 // a cycle of triggers takes far more, and seconds to evaluate
	defer w.Terms.SetWorkLimit(maxEncodingWork)()
	for _, entity := range w.Entities {
		w.transactions = append(w.transactions, w.EncodeTransactions(entity, true)...)
	}
	w.transactions = slices.DeleteFunc(w.transactions, func(t *Transaction) bool { return t.Refused || t.TooLarge || t.Repeat != term.False })
	return w
}

func (w *randomWalk) newPlaceholder() int64 {
	tag := FreshTags[0].Lo + int64(len(w.tags))
	w.tags[w.DecodeValue(tag, 0).Text()] = tag
	return tag
}

// findTag is the inverse of DecodeValue. It registers a value that only the runtime has made as a literal.
func (w *randomWalk) findTag(v value.Value) int64 {
	if tag, known := w.tags[v.Text()]; known {
		return tag
	}
	w.literals.register(v)
	return w.literals.lookUpTag(v)
}

func (w *randomWalk) lookUp(v term.Var) int64 {
	info, variable := w.Info(v), w.Terms.Variable(v)
	switch {
	case info.Kind == Defined:
		return w.evaluator.Number(info.Definition)
	case info.Kind == Cell:
		result, known := w.readCell(w.memory, info.Array, w.evaluator.Number(info.Index), w.evaluator.Number(info.Item))
		w.isInexact = w.isInexact || !known
		return result
	case info.Kind == Havoc || variable.Role == term.External:
		w.isInexact = true
	}
	if _, chosen := w.choices[v]; !chosen {
		w.choices[v] = w.chooseValue(info.Kind, variable.Domain, variable.Numeric)
	}
	return w.choices[v]
}

func (w *randomWalk) chooseValue(kind VariableKind, domain term.Set, numeric bool) int64 {
	candidates := []int64{-1, 0, 1, 2, 3}
	switch {
	case kind == Generated:
		return w.newPlaceholder()
	case !numeric && w.rng.IntN(4) > 0 && domain.Contains(w.ids[0]):
		candidates = slices.Clone(w.ids)
	case !numeric:
		candidates = slices.AppendSeq([]int64{tagAbsent, NullTag, tagEmpty, tagFalse, tagTrue, tagEmptyList, tagNumber}, maps.Keys(w.literals.values))
		candidates = slices.Sorted(slices.Values(slices.AppendSeq(candidates, maps.Values(w.tags))))
	}
	if candidates = slices.DeleteFunc(candidates, func(n int64) bool { return !domain.Contains(n) }); len(candidates) == 0 {
		return domain.CanonicalValue()
	}
	return candidates[w.rng.IntN(len(candidates))]
}

// encodeDeliveryID returns the id of the ghost record of a pending delivery.
func encodeDeliveryID(p *transaction.Pending) int64 { return FreshTags[0].Hi - int64(p.Number) }

// readCell returns the value of a cell in a store of the runtime, or false if that store does not determine it.
func (w *randomWalk) readCell(memory *transaction.Memory, array *Array, index, item int64) (result int64, known bool) {
	switch {
	case array.Kind == DerivedIDArray:
		return w.ids[0], false
	case array.Kind == AggregateArray:
		return w.readTotal(memory, array.Entity, array.Aggregate.Aggregate, index), true
	case array.Entity.Queue != nil:
		return w.readDeliveryCell(memory, array, index), true
	}
	entity := array.Entity
	ref := transaction.Ref{Entity: entity.ID, ID: w.DecodeValue(index, 0).Text()}
	switch record := memory.Lookup(ref); {
	case record == nil && array.Kind == StatusArray:
		return NullTag, true
	case record == nil:
		return array.Initial, true
	case array.Kind == StatusArray:
		return entity.stateTags[jitraw.Status(record)], true
	case entity.IsGhost(array.Field):
		return readPendingCell(memory, array, ref)
	default:
		return w.encodeValue(array, jitraw.Get(record, array.Field), item), true
	}
}

func (w *randomWalk) encodeValue(array *Array, v value.Value, item int64) int64 {
	switch {
	case array.Kind == ItemArray:
		return int64(len(slices.DeleteFunc(slices.Clone(v.Items()), func(text string) bool { return w.findTag(value.OfString(text)) != item })))
	case !array.Numeric:
		return w.findTag(v)
	case v.Kind() == value.Int:
		return v.Int()
	}
	return int64(len(v.Items()))
}

func (w *randomWalk) readTotal(memory *transaction.Memory, entity *Entity, aggregate *ir.Aggregate, key int64) int64 {
	if entity.Queue != nil { // its one aggregate counts the deliveries to a target
		return int64(len(slices.DeleteFunc(slices.Clone(memory.AllPending()), func(p *transaction.Pending) bool {
			return p.Trigger != entity.Queue.Trigger || p.ID != w.DecodeValue(key, 0).Text()
		})))
	}
	group := transaction.Group{Entity: entity.ID}
	for entity.AggregateSignature(&entity.Aggregates[group.Aggregate]) != entity.AggregateSignature(aggregate) {
		group.Aggregate++
	}
	if aggregate.Key != ir.None {
		group.Key = w.DecodeValue(key, 0).Text()
	}
	total, err := memory.Aggregate(w.t.Context(), group)
	if err != nil {
		w.t.Fatal(err)
	}
	return total.Int()
}

func (w *randomWalk) readDeliveryCell(memory *transaction.Memory, array *Array, index int64) int64 {
	for _, p := range memory.AllPending() {
		switch {
		case encodeDeliveryID(p) != index || p.Trigger != array.Entity.Queue.Trigger:
		case array.Kind == StatusArray:
			return array.Initial
		case array.Field == QueueSource:
			return w.findTag(value.OfString(p.Source.ID))
		case array.Field == QueueTarget:
			return w.findTag(value.OfString(p.ID))
		default:
			argument, given := p.Params[array.Entity.Fields[array.Field].Name]
			if !given {
				return array.Initial
			}
			return w.encodeValue(array, argument, 0)
		}
	}
	return NullTag
}

// readPendingCell returns a ghost field that counts the pending work of a record, or false for any other ghost field.
func readPendingCell(memory *transaction.Memory, array *Array, ref transaction.Ref) (result int64, known bool) {
	entity := array.Entity
	countPending := func(selects func(*transaction.Pending) bool) int64 {
		return int64(len(slices.DeleteFunc(slices.Clone(memory.AllPending()), func(p *transaction.Pending) bool { return p.Ref != ref || !selects(p) })))
	}
	if array.Field == entity.Armed {
		return tagFalse + countPending(func(p *transaction.Pending) bool { return p.Kind == transaction.Timeout }), true
	}
	for id, fields := range entity.CallFields {
		if fields.Count == array.Field {
			return countPending(func(p *transaction.Pending) bool { return p.Call == &entity.source.Calls[id] }), true
		}
	}
	for _, schedule := range entity.Schedules {
		if schedule.Count == array.Field {
			return countPending(func(p *transaction.Pending) bool {
				return p.Kind == transaction.Schedule && p.Action == schedule.Action
			}), true
		}
	}
	return array.Initial, false
}

// choosePending returns work that a transaction can use up, and makes the transaction go to it. It returns nil if there is none.
func (w *randomWalk) choosePending(t *Transaction) *transaction.Pending {
	candidates := slices.DeleteFunc(slices.Clone(w.memory.AllPending()), func(p *transaction.Pending) bool {
		switch {
		case p.Entity != t.Entity.ID:
			return true
		case t.Kind == Delivery:
			return p.Trigger != t.Queue.Queue.Trigger
		case t.Kind == Timeout:
			return p.Timeout != t.Timeout
		case t.Kind == ScheduledAction:
			return p.Kind != transaction.Schedule || p.Action != t.Action
		}
		return p.Call != &t.Entity.source.Calls[t.Call]
	})
	if len(candidates) == 0 {
		return nil
	}
	p := candidates[w.rng.IntN(len(candidates))]
	root, id := t.Entity, w.findTag(value.OfString(p.ID))
	if t.Kind == Delivery {
		root, id = t.Queue, encodeDeliveryID(p)
	}
	v, _ := w.Terms.Node(w.RootID(root)).Variable()
	w.choices[v] = id
	return p
}

func makeRequest(step *Step, p *transaction.Pending) transaction.Request {
	var request transaction.Request
	switch step.Kind {
	case Creation:
		return transaction.Create(step.Entity, step.ID, step.Params)
	case Request, IncomingReaction:
		return transaction.Send(step.Entity, step.ID, step.Action, step.Params)
	case CallSuccess:
		return transaction.Succeed(p, step.Action, step.Params)
	case CallFailure:
		request = transaction.Fail(p, cmp.Or(step.Params["error"].Text(), step.Params["error_message"].Text()))
	case Timeout, ScheduledAction, Delivery:
		request = transaction.Fire(p)
	}
	request.Params = step.Params // for the parameters that have a `source`
	return request
}

// compareTransaction runs a transaction with random choices on both sides, and reports whether it has compared a commit.
func (w *randomWalk) compareTransaction(t *Transaction) bool {
	w.choices = term.Valuation{}
	var pending *transaction.Pending
	if t.Kind.IsPendingWork() {
		if pending = w.choosePending(t); pending == nil {
			return false
		}
	}
	w.evaluator.Reset(w.Terms, w.lookUp)
	step, after := t.Decode(w.evaluator.Number, true), w.memory.Clone()
	after.Options.GenerateID = func(_ ir.EntityID, route []int) string {
		return cmp.Or(step.GeneratedIDs[RouteKey(route)], "not generated by the model")
	}
	request := makeRequest(&step, pending)
	if t.Creates {
		request.Create, request.Inputs = true, t.decodeInputs(w.evaluator.Number)
	}
	result, err := after.Run(request)
	if err != nil {
		w.t.Fatal(err)
	}
	defer func() { w.memory = after }()

	w.evaluator.Reset(w.Terms, w.lookUp)
	w.isInexact = !result.Committed() && result.Refusal.Reason == transaction.Overflow
	first := &result.Steps[0]
	commits := result.Committed() && first.Action == t.Action && (t.Kind != Request || first.Block == t.Block)
	if got := w.evaluator.Holds(t.Guard); got != commits && !w.isInexact {
		w.t.Fatalf("seed %d, %+v: the guard is %t, and the runtime's refusal is %+v", w.seed, step, got, result.Refusal)
	}
	if !commits || w.isInexact {
		return false
	}
	for _, entity := range w.Entities[:len(w.Program.Entities)] {
		for _, id := range w.listIDs(after, entity) {
			w.compareRecord(&step, t.Post.Record(entity, w.Terms.Const(id)), after)
		}
	}
	return !w.isInexact
}

// listIDs returns the ids of a type's records, and those that references are likely to hold.
func (w *randomWalk) listIDs(memory *transaction.Memory, entity *Entity) []int64 {
	ids := slices.Clone(w.ids)
	for _, record := range memory.Records(entity.ID) {
		ids = append(ids, w.findTag(value.OfString(record.ID())))
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// compareRecord compares the cells of an id after a transaction, and the groups that have it as their key.
func (w *randomWalk) compareRecord(step *Step, r Record, after *transaction.Memory) {
	id := w.evaluator.Number(r.Index)
	compare := func(array *Array, item term.Term) {
		want, known := w.readCell(after, array, id, w.evaluator.Number(item))
		if !known {
			return
		}
		if got := w.evaluator.Number(r.Read(array, r.Index, item)); got != want && !w.isInexact {
			w.t.Fatalf("seed %d, %+v: %s[%s] is %d, want %d", w.seed, step, array.Name, w.DecodeValue(id, 0), got, want)
		}
	}
	for i := range r.Entity.Aggregates {
		compare(w.FindAggregate(r.Entity, &r.Entity.Aggregates[i]).Array, term.False)
	}
	if compare(r.Entity.Status, term.False); !w.evaluator.Holds(r.Exists()) {
		return
	}
	for _, f := range r.Entity.fields {
		if f.tag != nil {
			compare(f.tag, term.False)
		}
		// Beside any other tag, the number is arbitrary.
		if f.number != nil && (f.tag == nil || !r.Entity.IsGhost(f.tag.Field) && w.evaluator.Number(r.Read(f.tag, r.Index, term.False)) == tagNumber) {
			compare(f.number, term.False)
		}
		for i := 0; f.counts != nil && i < len(w.ids); i++ {
			compare(f.counts, w.Terms.Const(w.ids[i]))
		}
	}
}
