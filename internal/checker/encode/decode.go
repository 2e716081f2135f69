package encode

import (
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
)

// Step is a transaction with concrete values, which a replay sends to the runtime. Its strings may be placeholders: see
// [IsPlaceholder].
type Step struct {
	Kind   Kind
	Entity ir.EntityID
	ID     string
	Action ir.ActionID
	Params value.Object // or the inputs of a Creation
	// Caller holds the parts of the caller that a timer or a callback can read. For pending work it selects which is used up.
	Caller transaction.Caller
	Repeat int64

	Call    *ir.OutsideCall
	Trigger *ir.Trigger // of a Delivery, as is Source
	Source  string

	// Commits says whether the transaction must commit, and Blocks which blocks it then accepts at least.
	Commits bool
	Blocks  []*ir.Block
	// GeneratedIDs holds, by RouteKey, the placeholders that stand for the ids that the runtime generates.
	GeneratedIDs map[string]string
	// DerivedIDs maps the placeholder of an id that `create_if_missing` derives to the id of its source.
	DerivedIDs map[string]string
	// Targets lists the records that reactions step, so that their ids can be named after their types.
	Targets []Target
}

// Target is a record that a transaction steps.
type Target struct {
	Entity ir.EntityID
	ID     string
}

// DecodeSteps is Decode, except that a Request that creates its record gives a Creation and then a Request. A replay
// runs the two as one transaction only if the Creation alone is refused.
func (t *Transaction) DecodeSteps(evaluate func(term.Term) int64, commits bool) []Step {
	step := t.Decode(evaluate, commits)
	if t.Kind != Request || !t.Creates {
		return []Step{step}
	}
	return []Step{{
		Kind: Creation, Entity: step.Entity, ID: step.ID, Action: ir.None, Params: t.decodeInputs(evaluate), Caller: step.Caller, Repeat: 1, Commits: true,
	}, step}
}

// Decode returns the transaction under an assignment of its variables. Commits must hold if it commits.
func (t *Transaction) Decode(evaluate func(term.Term) int64, commits bool) Step {
	b := t.Post.builder
	decodeString := func(tag term.Term) string { return b.DecodeValue(evaluate(tag), 0).Text() }
	s := Step{Kind: t.Kind, Entity: t.Entity.ID, Action: t.Action, Repeat: 1, Commits: commits, Params: t.decodeParams(evaluate)}
	s.Caller = b.decodeCaller(evaluate, t.Entity, t.caller)
	if b.mode == unboundedMode {
		s.ID = decodeString(t.Index)
	}
	if t.Repeat != term.False {
		s.Repeat = evaluate(t.Repeat)
	}
	if t.Kind == CallSuccess || t.Kind == CallFailure {
		s.Call = &t.Entity.source.Calls[t.Call]
		s.Commits = commits || t.Kind == CallSuccess && t.Action == ir.None && len(s.Call.OnSuccess) == 0 // it sends nothing
	}
	if t.Kind == Delivery {
		s.Trigger, s.Source = t.Queue.Queue.Trigger, decodeString(State{builder: b}.Record(t.Queue, t.pendingIndex).readField(QueueSource).tag)
	}
	for _, generated := range t.generatedIDs {
		if s.GeneratedIDs == nil {
			s.GeneratedIDs = map[string]string{}
		}
		s.GeneratedIDs[generated.route] = decodeString(generated.id)
	}
	for _, pair := range t.derivedIDs {
		if s.DerivedIDs == nil {
			s.DerivedIDs = map[string]string{}
		}
		s.DerivedIDs[decodeString(pair[0])] = decodeString(pair[1])
	}
	if b.mode != unboundedMode {
		if t.Kind == Request {
			s.Blocks = []*ir.Block{&t.Entity.Actions[t.Action].Blocks[t.Block]}
		}
		return s
	}
	for i := range t.Events {
		if event := &t.Events[i]; event.Kind == Stepped && evaluate(event.When) != 0 {
			s.Blocks, s.Targets = append(s.Blocks, event.Block), append(s.Targets, Target{event.Record.Entity.ID, decodeString(event.Record.Index)})
		}
	}
	return s
}

func (t *Transaction) decodeParams(evaluate func(term.Term) int64) value.Object {
	switch {
	case t.Kind == Creation:
		return t.decodeInputs(evaluate)
	case t.arguments == nil:
		return nil
	}
	return t.Post.decodeArguments(evaluate, t.arguments())
}

func (t *Transaction) decodeInputs(evaluate func(term.Term) int64) value.Object {
	inputs := t.Post.decodeArguments(evaluate, t.inputs)
	removeInitialValues(t.Entity, inputs)
	return inputs
}

func (b *builder) decodeArguments(evaluate func(term.Term) int64, arguments []argument) value.Object {
	object := value.Object{}
	for _, arg := range arguments {
		if v := b.decodeSymbolic(evaluate, arg.value); v.Kind() != value.Absent {
			object[arg.name] = v
		}
	}
	return object
}

func (b *builder) decodeSymbolic(evaluate func(term.Term) int64, v symbolicValue) value.Value {
	return b.DecodeValue(evaluate(v.tag), evaluate(v.number))
}

func removeInitialValues(entity *Entity, inputs value.Object) {
	for i := range entity.source.Fields {
		field := &entity.source.Fields[i]
		if v := inputs[field.Name]; v.Equal(field.Initial) || v.Kind() == value.List && len(v.Items()) > 0 && len(v.Items()) == len(field.Initial.Items()) {
			delete(inputs, field.Name)
		}
	}
}
