package transaction

import (
	"time"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// Request starts a transaction. Build it with [Create], [Send], [Fire], [Succeed] or [Fail]. The transaction does not
// modify its maps, but the Result refers to them.
type Request struct {
	Ref
	// Action is ir.None for a creation that sends nothing. A creation may also send one, in the same transaction.
	Action ir.ActionID
	Params value.Object
	Caller Caller
	// Sender stands in for the client, so that a tool can send an action that `senders` reserves with no pending work
	// or reaction behind it. It is spelled as an item of `senders`.
	Sender string

	Create bool
	Inputs value.Object

	Pending *Pending // the work that the transaction uses up; nil for a client
	Failed  bool     // the call ends with a failure
	Error   string   // the text of that failure
}

// IsBareCreation reports whether the request creates a record and sends it no action.
func (r *Request) IsBareCreation() bool { return r.Create && r.Action == ir.None }

// Caller is the authenticated sender of a request, which fills the parameters that have a `source`.
type Caller struct {
	Subject    string `json:"subject,omitempty"`
	AgentLabel string `json:"agent_label,omitempty"`
}

// DefaultCaller is described at Options.TrustSourceParams.
const DefaultCaller = "caller"

// Create returns a client's request for a new record. An empty id is generated.
func Create(entity ir.EntityID, id string, inputs value.Object) Request {
	return Request{Ref: Ref{entity, id}, Action: ir.None, Create: true, Inputs: inputs}
}

// Send returns a client's request for an action.
func Send(entity ir.EntityID, id string, action ir.ActionID, params value.Object) Request {
	return Request{Ref: Ref{entity, id}, Action: action, Params: params}
}

// Fire returns the request that fires a timer or delivers an asynchronous reaction.
func Fire(p *Pending) Request {
	return Request{Ref: p.Ref, Action: p.Action, Caller: p.Caller, Pending: p}
}

// Succeed returns the request that ends a call with a reply. Action is sent only if the call has no `on_success`, and
// may be ir.None.
func Succeed(call *Pending, action ir.ActionID, reply value.Object) Request {
	return Request{Ref: call.Ref, Action: action, Params: reply, Caller: call.Caller, Pending: call}
}

// Fail returns the request that ends a call with a failure.
func Fail(call *Pending, text string) Request {
	return Request{Ref: call.Ref, Action: ir.None, Caller: call.Caller, Pending: call, Failed: true, Error: text}
}

// PendingKind is the kind of a [Pending].
type PendingKind string

// The kinds of pending work.
const (
	Timeout  PendingKind = "timeout"
	Schedule PendingKind = "schedule"
	Call     PendingKind = "call"
	Delivery PendingKind = "delivery" // an asynchronous reaction
)

// Pending is work that a committed transaction started and a later one performs. It is immutable once started.
//
// A durable store rebuilds it with Kind, Ref, Action, Params and Caller; for a Call also with Call; and for a Delivery
// also with Trigger and Source.
type Pending struct {
	Kind PendingKind
	Ref  // the record that receives the action or the callback
	// Action and Params are those to send. For a Call they are those of the step that started it. Action is ir.None for
	// the deferred delivery of a spawn that sends nothing.
	Action ir.ActionID
	Params value.Object
	Caller Caller

	Number int // in a [Memory], the position among all work started, from 1
	Step   int // the index in Result.Steps of the step that started it

	Seconds int64     // the delay of a Timeout or Schedule; 0 after `fire_now_on`
	At      time.Time // of a `schedule_at`; otherwise zero

	Timeout *ir.Timeout     // of a Timeout
	Call    *ir.OutsideCall // of a Call
	Record  *jit.Record     // of a Call: the record as the calling step left it

	Trigger      *ir.Trigger // of a Delivery, as are Source and SourceAction
	Source       Ref
	SourceAction ir.ActionID
}

// AllowsDrop reports whether the spec says that a refusal of the work is intended.
func (p *Pending) AllowsDrop() bool {
	return p.Timeout != nil && p.Timeout.DropOK || p.Call != nil && p.Call.DropOK || p.Trigger != nil && p.Trigger.AllowsDrop()
}

// Name returns the name of the call or trigger, or "" for a timer.
func (p *Pending) Name() string {
	switch {
	case p.Call != nil:
		return p.Call.Name
	case p.Trigger != nil:
		return p.Trigger.Name
	}
	return ""
}
