package jit

import (
	"fmt"
	"strings"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// Kind says why a step was refused.
type Kind string

// The kinds of refusal that come from no guard.
const (
	UnknownAction   Kind = "unknown_action" // an output action too
	WrongStatus     Kind = "wrong_status"   // no block's `from` holds the status
	BadParam        Kind = "bad_param"      // missing, or of the wrong kind
	UndeclaredParam Kind = "undeclared_param"
	Overflow        Kind = "overflow"      // a counter or an argument would pass int64
	RefChanged      Kind = "ref_changed"   // the step would change a `ref` that is set
	BadReference    Kind = "bad_reference" // the step would store in a reference what it cannot hold
	NoRecord        Kind = "no_record"     // a reaction's reference names no record
	RecordExists    Kind = "record_exists" // the id given to a spawn is taken
)

// The kinds of failing clause. They follow from a clause's shape, however it was written.
const (
	StateIn          Kind = "state_in"
	MinCount         Kind = "min_count"
	MaxCount         Kind = "max_count"
	IsTrue           Kind = "is_true"
	IsFalse          Kind = "is_false"
	ListContains     Kind = "list_contains"
	ListLengthMin    Kind = "list_length_min"
	CrossEntityState Kind = "cross_entity_state"
	ReferenceEquals  Kind = "reference_equals"
	Condition        Kind = "condition" // any other clause
)

const missing = "<missing>"

// Refusal says why a step was not accepted. Parts that do not apply are empty.
type Refusal struct {
	Kind     Kind   `json:"kind"`
	Entity   string `json:"entity"`
	Action   string `json:"action"`
	Status   string `json:"status,omitempty"`
	Var      string `json:"var,omitempty"` // the field or parameter
	Required string `json:"required,omitempty"`
	Found    string `json:"found,omitempty"`
	Block    int    `json:"block"`  // as [Result.Block]
	Clause   int    `json:"clause"` // the first false one of the block's constraints and guard, from 0, or -1

	needs string // what Reason says is needed
	text  string // of Error, where it has a form of its own
}

func newRefusal(kind Kind, entity *Entity, action, status string) *Refusal {
	return &Refusal{Kind: kind, Entity: entity.Name(), Action: action, Status: status, Block: ir.None, Clause: ir.None}
}

// Error returns the text that the Rust temper gives for the same refusal, where it has one.
func (r *Refusal) Error() string {
	switch {
	case r.text != "":
		return r.text
	case r.Kind == UnknownAction:
		return "Unknown action: " + r.Action
	case r.Kind == WrongStatus:
		return fmt.Sprintf("Action '%s' not valid from state '%s'", r.Action, r.Status)
	case r.Kind == NoRecord || r.Kind == RecordExists:
		return fmt.Sprintf("Action '%s' not delivered: %s", r.Action, r.Reason())
	case r.Clause == ir.None:
		return fmt.Sprintf("Action '%s' blocked from state '%s': %s", r.Action, r.Status, r.Reason())
	}
	return fmt.Sprintf("Action '%s' blocked from state '%s': guard %s", r.Action, r.Status, r.Kind) +
		wrapNonEmpty(" on '", r.Var, "'") + wrapNonEmpty(" requires ", r.Required, "") + wrapNonEmpty(", found ", r.Found, "")
}

// Reason returns a short form, such as "needs status in [Active], found Frozen".
func (r *Refusal) Reason() string {
	switch {
	case r.Kind == UnknownAction:
		return fmt.Sprintf("%s takes no action %s", r.Entity, r.Action)
	case r.Kind == UndeclaredParam:
		return fmt.Sprintf("the parameter %q is not declared", r.Var)
	case r.Kind == Overflow && r.Var != "":
		return "the argument " + r.Var + " would not fit in a 64-bit integer"
	case r.Kind == Overflow:
		return "a counter would pass the largest 64-bit integer"
	case r.Kind == NoRecord:
		return fmt.Sprintf("there is no %s %q", r.Entity, r.Found)
	case r.Kind == RecordExists:
		return fmt.Sprintf("%s %q exists already", r.Entity, r.Found)
	case r.needs == "": // it was read from JSON
		return "needs " + wrapNonEmpty("", r.Var, " ") + r.Required + wrapNonEmpty(", found ", r.Found, "")
	}
	return "needs " + r.needs + wrapNonEmpty(", found ", r.Found, "")
}

func wrapNonEmpty(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}

func (r Result) refusal() *Refusal {
	a, b := r.site.action, r.site.block
	refusal := newRefusal(r.site.kind, a.entity, a.Name(), a.entity.stateName(r.from))
	refusal.Block = r.Block()
	switch r.site.kind {
	case WrongStatus:
		refusal.Required, refusal.Found = "status in ["+strings.Join(a.fromNames(), ", ")+"]", refusal.Status
	case UndeclaredParam:
		refusal.Var = r.found().text
	case BadParam:
		rule := &b.node.Params[r.site.index]
		refusal.Var, refusal.Required, refusal.Found = a.node.Params[rule.ID], paramKinds[rule.Kind], r.found().String()
		if rule.NonEmpty {
			refusal.Required = "a non-empty string"
		}
		refusal.needs = "params." + refusal.Var + " to be " + refusal.Required
	case RefChanged, BadReference:
		field := &a.entity.node.Fields[r.site.index]
		refusal.Var, refusal.Required, refusal.Found = field.Name, describeReferenceKind(field), r.found().String()
		if r.site.kind == RefChanged {
			refusal.Required = "unchanged once it is set"
		}
		refusal.needs = "the reference " + refusal.Var + " to be " + refusal.Required
	case ReferenceEquals:
		refusal.describeReference(r.site, r.found())
	case Condition:
		refusal.Clause = r.site.index
		refusal.describe(b, r.found())
	case UnknownAction, Overflow, NoRecord, RecordExists, StateIn, MinCount, MaxCount, IsTrue, IsFalse, ListContains,
		ListLengthMin, CrossEntityState: // these have no parts, or no site has them
	}
	return refusal
}

var paramKinds = [...]string{
	ir.AnyParam: "given", ir.IntParam: "an integer", ir.CountParam: "an integer >= 0",
	ir.BoolParam: "true or false", ir.StringParam: "a string", ir.ListParam: "a list of strings",
	ir.NoParam: "of two kinds at once",
}

func (a *Action) fromNames() []string {
	var names []string
	seen := map[ir.StateID]bool{}
	for _, id := range a.fromStates() {
		if !seen[id] {
			seen[id] = true
			names = append(names, a.entity.stateName(id))
		}
	}
	return names
}

// maxFound is how many characters of a caller's value a refusal repeats.
const maxFound = 80

func (f foundValue) String() string {
	switch f.kind {
	case value.Absent:
		return missing
	case value.Null:
		return "null"
	case value.Bool:
		return fmt.Sprint(f.n != 0)
	case value.Int:
		return fmt.Sprint(f.n)
	case value.String:
		return fmt.Sprintf("%.*q", maxFound, f.text)
	case value.List:
		return fmt.Sprintf("a list of %d", f.n)
	case value.Fraction, value.Other:
	}
	return fmt.Sprintf("%.*s", maxFound, f.text)
}
