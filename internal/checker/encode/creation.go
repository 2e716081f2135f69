package encode

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

func (b *builder) encodeCreation(entity *Entity, index term.Term) *Transaction {
	x := b.newExecution(&Transaction{Kind: Creation, Entity: entity, Index: index, Action: ir.None, Creates: true})
	return x.finish(x.createRoot())
}

// createRoot creates the record of the transaction with any inputs, and returns when its id is unused.
func (x *execution) createRoot() term.Term {
	entity, index := x.transaction.Entity, x.transaction.Index
	unused := x.Terms.And(x.Terms.Not(x.Record(entity, index).Exists()), x.Terms.Not(x.isReserved(entity, index)))
	x.createRecord(entity, index, func(r Record) {
		for id := range entity.Fields {
			if field := ir.FieldID(id); entity.Fields[id].Input && entity.IsModelled(field) {
				input := x.chooseInput(entity, field)
				x.writeField(r, field, term.True, input)
				x.transaction.inputs = append(x.transaction.inputs, argument{entity.Fields[id].Name, input})
			}
		}
	})
	x.creationLog = slices.Clip(x.log)
	return unused
}

// isReserved returns when an id has been generated for a record that a pending delivery will create, and no field holds
// it. A client could only guess such an id.
func (x *execution) isReserved(entity *Entity, id term.Term) term.Term {
	reserved := term.False
	for _, queue := range x.Entities[len(x.Program.Entities):] {
		trigger := queue.Queue.Trigger
		isHidden := x.mode == unboundedMode && trigger.Deferred && trigger.Resolver == ir.Create && trigger.Target == entity.ID
		if !isHidden {
			continue
		}
		for effect := range queue.Queue.Source.Effects() {
			isHidden = isHidden && (effect.Child != trigger || effect.Field == ir.None && effect.Arg == nil)
		}
		if isHidden {
			reserved = x.Terms.Or(reserved, x.Terms.In(x.ReadAggregate(queue, &ir.Aggregate{Key: QueueTarget}, id), positive))
		}
	}
	return reserved
}

func (b *builder) chooseInput(entity *Entity, id ir.FieldID) symbolicValue {
	choose := func(array *Array) term.Term {
		return b.newChoice(term.Variable{
			Name: array.Name, Role: term.Param, Domain: array.Domain, Numeric: array.Numeric, DefaultValue: array.Initial,
		}, nil)
	}
	f, input := &entity.fields[id], b.makeNumber(b.zero)
	if f.tag != nil {
		input.tag = choose(f.tag)
	}
	if f.number != nil {
		input.number = choose(f.number)
	}
	return input
}

// encodeCreatingRequests returns the transactions that create a record and send it an action. Store constraints are
// checked only at the commit, so these can commit where creation, the bare one, is refused. It leaves out those that
// always equal the bare creation followed by a request.
func (b *builder) encodeCreatingRequests(creation *Transaction) (all []*Transaction) {
	entity := creation.Entity
	created := creation.Post.Record(entity, creation.Index)
	canViolate := creation.Guard != creation.RelaxedGuard ||
		slices.ContainsFunc(entity.Keys, func(key ir.Key) bool { return created.hasKey(&key) != term.False })
	// A `ref` that is set cannot change, so only the creation of its target can make it valid.
	createsTarget := func(w write) bool {
		return w.array == nil && slices.ContainsFunc(entity.RefFields, func(ref ir.RefField) bool {
			return ref.Type == w.entity.Name && b.Terms.In(created.readField(ref.Field).tag, emptyTags) != term.True
		})
	}
	for id := range ir.ActionID(len(entity.Actions)) {
		action := &entity.Actions[id]
		block := slices.IndexFunc(entity.blockStates[id], func(states []ir.StateID) bool { return slices.Contains(states, entity.Initial) })
		if block < 0 || !action.AllowsClient() || !canViolate && (len(entity.RefFields) == 0 || len(ir.Reactions(action, &action.Blocks[block])) == 0) {
			continue
		}
		request := b.encodeClientStep(&Transaction{Kind: Request, Entity: entity, Index: creation.Index, Action: id, Block: block, Creates: true}, false)
		if canViolate || request.TooLarge || slices.ContainsFunc(request.Post.log[1:], createsTarget) {
			all = append(all, request)
		}
	}
	return all
}
