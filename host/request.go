package host

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// The limits of a request. Past one it is refused as [TooLarge].
const (
	MaxRequestBytes = 1 << 20 // the names and values of its parameters and inputs
	MaxNameBytes    = 512     // an id, an idempotency key, or a part of the caller
	MaxNesting      = 64      // of arrays and objects in a value
)

// Request asks for one action on one record, or for a new record.
type Request struct {
	Entity string `json:"entity"`
	ID     string `json:"id,omitempty"`     // Create generates one if it is empty
	Inputs Values `json:"inputs,omitempty"` // for Create: the fields that no action writes
	Action string `json:"action,omitempty"` // for Create it may be empty
	Params Values `json:"params,omitempty"`
	// Key makes the request idempotent: once it has been accepted, a repeat changes nothing and gets the same result.
	// Keys are kept apart by Entity and ID.
	Key string `json:"key,omitempty"`
	// IfVersion, unless it is 0, refuses the request as [VersionMismatch] if the record has another [Record.Version].
	IfVersion int64  `json:"if_version,omitzero"`
	Caller    Caller `json:"-"` // never decoded, since a client must not choose it
	// BeforeCommit runs in the transaction of an accepted request; its error rolls that back and is returned.
	// sqlite.WithSQL and postgres.WithSQL make one that runs the service's own SQL.
	BeforeCommit CommitHook `json:"-"`
}

// CommitHook runs on the caller's goroutine, under the store's writer lock, so it must be brief and must not write through
// the host. It is not called for a check, a refusal or a repeat. It runs again if a deadlock restarts the transaction.
type CommitHook func(ctx context.Context, tx store.Tx, result *Result) error

// Caller is who sent a request, as the service has authenticated them.
type Caller struct {
	Subject    string `json:"subject,omitempty"`
	AgentLabel string `json:"agent_label,omitempty"`
}

// Result is an accepted request.
type Result struct {
	Record     Record     `json:"record"` // after the whole cascade
	From       string     `json:"from_status"`
	Reactions  []Reaction `json:"reactions,omitempty"`  // in the order in which their turns came
	Undeclared []string   `json:"undeclared,omitempty"` // parameters that were not stored
	Repeated   bool       `json:"repeated,omitzero"`    // this is the result that its Key got before
}

// Reaction is what became of one spawn or trigger.
type Reaction struct {
	Trigger string       `json:"trigger"`
	Source  Ref          `json:"source"`
	Target  Ref          `json:"target"`
	Action  string       `json:"action,omitempty"`
	Depth   int          `json:"depth"`
	Outcome jit.Outcome  `json:"outcome"` // refused only with drop_ok
	Created bool         `json:"created,omitzero"`
	Refusal *jit.Refusal `json:"refusal,omitempty"`
}

func (r *Request) getRef() Ref { return Ref{Entity: r.Entity, ID: r.ID} }

// validate refuses what a store or the journal could not keep exactly.
func (r *Request) validate() error {
	if err := validateNames(r.getRef(), r.Action, r.Key, r.Caller.Subject, r.Caller.AgentLabel); err != nil {
		return err
	}
	return validateValues(r.getRef(), r.Inputs, r.Params)
}

func validateNames(ref Ref, more ...string) error {
	err := cmp.Or(validateName(ref.Entity), validateName(ref.ID))
	for _, name := range more {
		err = cmp.Or(err, validateName(name))
	}
	return err
}

// The engine derives ids up to its own limit, so this fails to compile if the two differ.
var _ [MaxNameBytes]byte = [transaction.MaxIDBytes]byte{}

// validateName refuses a name that a store cannot write to a text column.
func validateName(name string) error {
	if len(name) > MaxNameBytes {
		return newRefusal(TooLarge, Ref{}, "", "the name %.40q... has %d bytes, and may have %d", name, len(name), MaxNameBytes)
	}
	if !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return newRefusal(Invalid, Ref{}, "", "the name %q is not UTF-8, or holds a NUL", name)
	}
	return nil
}

func validateValues(ref Ref, sets ...Values) error {
	size := 0
	for _, values := range sets {
		for name, v := range values {
			switch size += estimateSize(name, v); {
			case size > MaxRequestBytes:
				return newRefusal(TooLarge, ref, "", "the parameters and inputs have more than %d bytes", MaxRequestBytes)
			case v.Kind() == value.Other && exceedsMaxNesting(v.Text()):
				return newRefusal(TooLarge, ref, name, "%.40q nests deeper than %d levels", name, MaxNesting)
			case isInvalidUTF8(name) || isInvalidUTF8(v.Text()) || slices.ContainsFunc(v.Items(), isInvalidUTF8):
				return newRefusal(Invalid, ref, name, "%.40q holds text that is not UTF-8", name)
			}
		}
	}
	return nil
}

// estimateSize returns about the length of a member of a JSON object.
func estimateSize(name string, v value.Value) int {
	size := len(name) + len(v.Text()) + 8
	for _, item := range v.Items() {
		size += len(item) + len(`"",`)
	}
	return size
}

func isInvalidUTF8(text string) bool { return !utf8.ValidString(text) }

func exceedsMaxNesting(text string) bool {
	for tokens := jsontext.NewDecoder(strings.NewReader(text)); tokens.StackDepth() <= MaxNesting; {
		if _, err := tokens.ReadToken(); err != nil {
			return false
		}
	}
	return true
}
