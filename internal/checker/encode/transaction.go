package encode

import (
	"maps"
	"slices"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// Kind says what starts a transaction.
type Kind uint8

// The kinds of transaction.
const (
	Request  Kind = iota // a client sends an action
	Creation             // a client creates a record
	Timeout
	ScheduledAction
	CallSuccess
	CallFailure
	Delivery
	// IncomingReaction occurs in a single-record model only: one step of a transaction that starts elsewhere.
	IncomingReaction
)

// IsPendingWork reports whether a transaction of this kind uses up a timer, a call or an asynchronous reaction.
func (k Kind) IsPendingWork() bool { return k != Request && k != Creation && k != IncomingReaction }

// Transaction is one way to start a transaction, with its whole cascade, as terms over the state before it.
type Transaction struct {
	Kind   Kind
	Entity *Entity   // of the record that it goes to
	Index  term.Term // of that record
	Action ir.ActionID
	Block  int // of a Request or an IncomingReaction
	// Creates is set for a Creation, and for a Request that creates its record before the step.
	Creates bool

	Timeout *ir.Timeout
	Call    ir.CallID
	Queue   *Entity // of a Delivery

	// Guard is when the transaction takes the store to Post. RelaxedGuard ignores field invariants and cross-invariants.
	Guard, RelaxedGuard term.Term
	Post                State
	// Refused marks pending work that is used up and commits nothing. Such a transaction has no step.
	Refused bool
	// Starts is when the first step is accepted.
	Starts term.Term
	// Completes is when the first step is accepted and nothing aborts. A reaction may still be lost.
	Completes term.Term
	// Covered is set if a client may send the same action. Post then differs from that request's only in Pending arrays.
	Covered bool
	// Repeat, unless it is term.False, is how often an accelerated request is sent in a row.
	Repeat term.Term
	// TooLarge is set if the cascade exceeded a limit. The terms are then invalid.
	TooLarge bool
	Events   []Event

	arguments    func() []argument
	caller       callerTags
	inputs       []argument   // if Creates is set
	pendingIndex term.Term    // of a Delivery's ghost record
	probed       *Transaction // the request that a probe stands for
	generatedIDs []generatedID
	derivedIDs   [][2]term.Term // each with the id that it derives from
}

type generatedID struct {
	route string
	id    term.Term
}

// EventKind is something that can happen within a transaction.
type EventKind uint8

// The kinds of event. The first two belong to a block, and the others to a trigger.
const (
	Stepped     EventKind = iota // the block is accepted
	Underflowed                  // a `-=` of the block takes more than the counter holds
	Sent
	Accepted
	Refused  // by the target; for an asynchronous reaction, its delivery is refused for any reason
	NotFound // there is no target, or a spawn's id is taken
	Dangling // there is no target, and an earlier transaction stored the reference
	TooDeep

	// The remaining kinds are the divergences of an ActionPair.

	NewRefuses     // only the old version accepts the step
	ResultsDiffer  // both accept it, and the record or the reactions differ
	TasksDiffer    // both accept it, and they schedule, call or emit different things
	NewAccepts     // only the new version accepts it
	NewTakesEffect // the same, and the step changes or sends something
	DropOKDiffers  // both send the reaction of a trigger, and only one of them allows it to be dropped
)

// Event is one place in a cascade at which something can happen.
type Event struct {
	Kind    EventKind
	Block   *ir.Block
	Trigger *ir.Trigger
	When    term.Term
	// Record is the record that is stepped, or that accepts or refuses, just before that.
	Record Record
}

// finish completes a transaction whose first step is accepted if the condition holds.
func (x *execution) finish(accepted term.Term) *Transaction {
	t, transaction := x.Terms, x.transaction
	x.log = append(x.log, x.startedCalls...)
	invariants := x.checkConstraints()
	completes := t.And(accepted, t.Not(t.Or(x.aborts...)))
	transaction.RelaxedGuard = t.And(completes, t.Not(t.Or(x.lost...)))
	transaction.Guard, transaction.Completes = t.And(transaction.RelaxedGuard, invariants), t.And(completes, invariants)
	transaction.Starts, transaction.Post, transaction.TooLarge = accepted, x.State, x.isTooLarge()
	return transaction
}

// encodeRequest returns the transaction in which one block accepts a client's request.
func (b *builder) encodeRequest(entity *Entity, index term.Term, action ir.ActionID, block int, tracksFailure bool) *Transaction {
	return b.encodeClientStep(&Transaction{Kind: Request, Entity: entity, Index: index, Action: action, Block: block}, tracksFailure)
}

// encodeClientStep fills in the terms of a Request.
func (b *builder) encodeClientStep(request *Transaction, tracksFailure bool) *Transaction {
	defer b.Terms.SetWorkLimit(maxRequestWork)()
	x, unused := b.newExecution(request), term.True
	if x.tracksFailure = tracksFailure; request.Creates {
		unused = x.createRoot()
	}
	s := b.newClientStep(request.Entity, request.Index, request.Action, request.Block)
	x.bindSourceParams(s)
	request.arguments = func() []argument { return s.params.listArguments(&s.entity.Actions[s.action]) }
	x.openBranch(0) // Post stays in this branch, which the guard implies
	accepted := b.Terms.And(unused, x.runStep(s))
	x.compareAtProbe(s)
	x.finish(accepted).restrictDivergences(unused)
	return request
}

func (b *builder) newClientStep(entity *Entity, index term.Term, action ir.ActionID, block int) *step {
	params, suitable := b.chooseParams(entity, &entity.Actions[action], &entity.Actions[action].Blocks[block])
	return &step{entity, index, action, block, params, suitable}
}

// Conditions returns what one block requires of a record, for some parameters: its status, and then each clause.
func (r Record) Conditions(action ir.ActionID, block int) []term.Term {
	return r.newClientStep(r.Entity, r.Index, action, block).encodeConditions(r.State)
}

// CanAccept returns when some parameters make the record accept an action. Only the step counts, not its reactions.
func (r Record) CanAccept(action ir.ActionID) term.Term { return r.canAcceptFrom(action, nil) }

// CanAcceptSuccess is CanAccept for an `on_success` of the call that was made last, whose caller no reply can change.
func (r Record) CanAcceptSuccess(call ir.CallID, action ir.ActionID) term.Term {
	return r.canAcceptFrom(action, r.readLastCaller(call))
}

func (r Record) canAcceptFrom(action ir.ActionID, caller callerTags) term.Term {
	options := make([]term.Term, len(r.Entity.Actions[action].Blocks))
	for block := range options {
		mark := len(r.paramVars)
		x := &execution{State: r.State, transaction: &Transaction{caller: maps.Clone(caller)}}
		if caller != nil {
			x.transaction.Kind = CallSuccess
		}
		x.log = slices.Clip(x.log)
		x.openBranch(0)
		s := r.newClientStep(r.Entity, r.Index, action, block)
		x.bindSourceParams(s)
		accepted := x.runStep(s)
		options[block] = r.existsParams(accepted, slices.Clone(r.paramVars[mark:]))
	}
	return r.Terms.Or(options...)
}

// WrittenCell is a write of a transaction, for those who estimate what it can achieve.
type WrittenCell struct {
	Array *Array // nil if a record of Entity is created
	// Entity is the type of the record.
	Entity      *Entity
	Index       term.Term
	When, Value term.Term // in an ItemArray, Value is the item whose count changes, or term.False if any may
}

// Writes lists the writes of the transaction in order.
func (t *Transaction) Writes() []WrittenCell {
	cells := make([]WrittenCell, 0, len(t.Post.log))
	for _, w := range t.Post.log {
		if when := t.Post.Terms.And(w.when, t.Post.relativeCondition(w.branch)); when != term.False {
			cells = append(cells, WrittenCell{w.array, w.entity, w.index, when, w.value})
		}
	}
	return cells
}
