package host

import (
	"errors"
	"fmt"

	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
)

// Reason is the kind of a [Refusal].
type Reason string

// The reasons.
const (
	Invalid         Reason = "invalid"          // an unknown type, a bad input, text that is not UTF-8
	TooLarge        Reason = "too-large"        // past a limit
	NotFound        Reason = "not-found"        // there is no such record
	Exists          Reason = "exists"           // the id of a new record is taken
	StepRefused     Reason = "step-refused"     // by the action's status, parameters or guard
	DroppedReaction Reason = "dropped-reaction" // a reaction without drop_ok cannot be delivered
	DuplicateKey    Reason = "duplicate-key"    // another record has the same values for a [[key]]
	BadReference    Reason = "bad-reference"    // a ref names no record or would change, or a reference would hold what is not an id
	FieldInvariant  Reason = "field-invariant"
	CrossInvariant  Reason = "cross-invariant"
	BadCaller       Reason = "bad-caller" // a parameter with a source was sent, or there is no caller to fill it from
	KeyReused       Reason = "key-reused" // the idempotency key belongs to a different request

	BadSender         Reason = "bad-sender"         // the action's `senders` does not include a client
	RolledBack        Reason = "rolled-back"        // the target refused a reaction with on_refusal = "rollback"
	InvariantViolated Reason = "invariant-violated" // only a record that the proof does not cover can cause it
	VersionMismatch   Reason = "version-mismatch"   // the record is not at Request.IfVersion
	NotErasable       Reason = "not-erasable"       // see [Host.Erase]
)

// Refusal is a request that was refused, and changed nothing. Any other error is a fault, after which the request
// may or may not have been committed: send it again with the same Key.
type Refusal struct {
	Reason  Reason       `json:"reason"`
	Record  Ref          `json:"record,omitzero"` // the one at fault, which may be deep in the cascade
	Name    string       `json:"name,omitempty"`  // of the action, trigger, key, field, parameter or invariant
	Message string       `json:"message"`
	Step    *jit.Refusal `json:"step,omitempty"` // for StepRefused, and a reaction that its target refused
}

func (r *Refusal) Error() string { return r.Message }

// Unwrap lets errors.As find the [*jit.Refusal].
func (r *Refusal) Unwrap() error {
	if r.Step == nil {
		return nil
	}
	return r.Step
}

func newRefusal(reason Reason, ref Ref, name, format string, args ...any) *Refusal {
	return &Refusal{Reason: reason, Record: ref, Name: name, Message: fmt.Sprintf(format, args...)}
}

func newNotFound(ref Ref) *Refusal { return newRefusal(NotFound, ref, "", "there is no %s", ref) }

// convertRefusal returns the error of a transaction that does not commit.
func (r *rules) convertRefusal(result *transaction.Result) *Refusal {
	cause := result.Refusal
	step := &result.Steps[cause.Step]
	refusal := &Refusal{Reason: convertReason(cause.Reason), Record: Ref{ID: step.ID}, Name: cause.Name, Message: cause.Message, Step: cause.Cause}
	if cause.Reason == transaction.StepRefused && (cause.Cause.Kind == jit.RefChanged || cause.Cause.Kind == jit.BadReference) {
		refusal.Reason, refusal.Name = BadReference, cause.Cause.Var
	}
	if step.Trigger != nil {
		refusal.Record.Entity = step.Trigger.Type
	} else {
		refusal.Record = r.toRef(step.Ref)
	}
	return refusal
}

func convertReason(reason transaction.Reason) Reason {
	switch reason {
	case transaction.StepRefused, transaction.NoFailureStep, transaction.Overflow:
		return StepRefused
	case transaction.LostReaction, transaction.MissingTarget, transaction.SpawnIDTaken:
		return DroppedReaction
	case transaction.Rollback:
		return RolledBack
	case transaction.Invalid, transaction.NotFound, transaction.Exists, transaction.BadSender, transaction.BadCaller, transaction.BadReference,
		transaction.DuplicateKey, transaction.FieldInvariant, transaction.CrossInvariant, transaction.TooLarge:
	}
	return Reason(reason) // these are spelled the same
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*Refusal](err)
	return ok
}

// ErrTablesReplaced reports that another process has swapped the store's tables. Until this host swaps to the same tables,
// or the store is rolled back to its own, it can only read.
var ErrTablesReplaced = errors.New("another process has swapped the store's tables")
