package transaction

import (
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// Result describes a transaction, whether it commits or not. Either way Request.Pending is used up.
type Result struct {
	Request Request
	// Steps holds the request at index 0, and then each reaction whose turn came, in order. It ends at an abort.
	Steps   []Step
	Refusal *Refusal // nil if the transaction commits
	Reads   []Read   // the answers of Options.OutsideStatus and Options.Deleted, and a negative one of Options.OutsideExists, in order
	// OtherAttempts holds the refused transactions of the call's other `on_success` actions.
	OtherAttempts []*Result

	// The write set. It is empty if the transaction is refused.
	Writes      []Write // in the order in which the records were first read
	Keys        []KeyChange
	Deltas      []Delta
	Started     []*Pending   // in the order started, without work that the same transaction cancelled
	UnsetTimers []UnsetTimer // each `schedule_at` with no readable time

	// View is the store as the transaction leaves it. It is valid until the store changes.
	View *View
}

// Committed reports whether the transaction is accepted.
func (r *Result) Committed() bool { return r.Refusal == nil }

// LostReactions returns the indexes in Steps of the reactions that count as lost: none if the transaction aborts,
// except that a refused delivery is itself lost, at index 0, unless it has `drop_ok`.
func (r *Result) LostReactions() []int {
	var indexes []int
	for i := range r.Steps {
		if r.Steps[i].Lost && (i == 0 || r.Refusal.Reason == LostReaction) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Step is the request of a transaction, or one reaction.
type Step struct {
	Ref                 // Entity is ir.None if the target's type is not loaded; ID is empty if none was resolved
	Action  ir.ActionID // ir.None if no action is sent, or it is unknown
	Block   int         // the block that the status selected, or ir.None
	Trigger *ir.Trigger // nil for a request other than a delivery
	Parent  int         // the index in Result.Steps of the step that this reacts to; ir.None for the request
	Depth   int         // 0 for the request

	Outcome jit.Outcome
	Refusal *jit.Refusal // why the target refused the step or was not found
	// EmptyField is [jit.Reaction.EmptyField].
	EmptyField string
	From, To   ir.StateID // equal unless the step is accepted; ir.None if there is no record
	// Lost is set on a reaction that is refused without `drop_ok` or would be the ninth hop. See [Result.LostReactions].
	Lost bool
	// Created is the target as this step created it, before the action. It is nil if the record existed.
	Created *jit.Record
	// Record is the target as an accepted action left it; see Options.KeepSnapshots.
	Record *jit.Record

	Params           value.Object // as sent, including undeclared ones
	Caller           Caller
	Spawned          []string // the id of each spawn's child
	Underflowed      bool     // see Options.DetectUnderflow
	BrokenEntryRules []int    // indexes ir.Entity.EntryRules; see Options.CheckEntryRules
}

// Stepped reports whether an action was accepted, as opposed to a creation or a call's end that sends none.
func (s *Step) Stepped() bool { return s.Outcome == jit.Accepted && s.Action != ir.None }

// EmittedEvents returns the names of the events that an accepted step emits.
func (e *Engine) EmittedEvents(step *Step) []string {
	var names []string
	effects := e.entities[step.Entity].Actions[step.Action].Blocks[step.Block].Effects
	for i := range effects {
		if effects[i].Op == ir.Emit {
			names = append(names, effects[i].Name)
		}
	}
	return names
}

// Write is one record that a transaction creates or steps.
type Write struct {
	Ref
	Before *jit.Record // nil for a new record
	After  *jit.Record
	// CancelsTimeout is set if the record's stored state timeout is cancelled, or replaced by one in Result.Started.
	CancelsTimeout bool
	// Exited is set if a step changed the status, which cancels the record's stored calls with `cancel_on_exit`.
	Exited bool
}

// Read is one answer that came from outside the store.
type Read struct {
	Entity, ID string
	Status     string // "" for no record, or for a comparison that did not see 'Deleted'
}

// UnsetTimer is a `schedule_at` whose field held no time.
type UnsetTimer struct {
	Ref
	Action string
	Value  value.Value
}

// Reason is the kind of a [Refusal].
type Reason string

// The reasons for which the request itself is refused.
const (
	Invalid       Reason = "invalid"    // a bad input, or parameters with no action
	NotFound      Reason = "not-found"  // the record does not exist
	Exists        Reason = "exists"     // the id of a new record is taken
	BadSender     Reason = "bad-sender" // `senders` does not include the sender
	BadCaller     Reason = "bad-caller" // a parameter with a `source` was sent, or there is no caller to fill it from
	StepRefused   Reason = "step-refused"
	NoFailureStep Reason = "no-failure-action" // a call failed, with no `on_failure` and no compensating action
)

// LostReaction is the reason if a reaction is lost and nothing aborts.
const LostReaction Reason = "lost-reaction"

// The reasons for an abort.
const (
	Rollback       Reason = "rollback"       // a reaction with on_refusal = "rollback" was refused or too deep
	MissingTarget  Reason = "missing-target" // a reaction found no record
	SpawnIDTaken   Reason = "spawn-id-taken"
	BadReference   Reason = "bad-reference" // a `ref` names no record
	DuplicateKey   Reason = "duplicate-key"
	FieldInvariant Reason = "field-invariant"
	CrossInvariant Reason = "cross-invariant"
	Overflow       Reason = "overflow"  // a counter or an argument would pass int64
	TooLarge       Reason = "too-large" // see [jit.ErrTooManyReactions]
)

// Refusal says why a transaction does not commit.
type Refusal struct {
	Reason  Reason
	Step    int    // the index in Result.Steps of the step at fault
	Name    string // of the action, trigger, key, field, parameter or invariant
	Message string
	Cause   *jit.Refusal // if a step was refused or a target was not found
}
