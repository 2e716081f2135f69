package finding

import "github.com/temper/temper/value"

// Record is the creation of a record by a client. It is a transaction, but does not count as a step of a trace.
type Record struct {
	Entity string `json:"entity"`
	ID     string `json:"id"`
	// Before is the index of the trace entry that follows the creation, or the length of the trace if none does.
	Before int `json:"before"`
	// Status is the initial status.
	Status string `json:"status,omitempty"`
	// Fields holds the inputs and references that do not start at their initial value.
	Fields map[string]value.Value `json:"fields,omitempty"`
	// Caller is as in [Request].
	Caller map[string]string `json:"caller,omitempty"`
	// SameTransaction is set if the creation and the trace entry at Before, which is a client's request to this record,
	// are one transaction. A store constraint refuses the creation alone.
	SameTransaction bool `json:"same_transaction,omitzero"`
}

// Request is one transaction other than a creation, or a run of equal ones, with the result of the last of them.
type Request struct {
	Entity string                 `json:"entity"`
	ID     string                 `json:"id,omitempty"`
	Action string                 `json:"action"`
	Params map[string]value.Value `json:"params,omitempty"`
	Repeat int64                  `json:"repeat"`
	From   string                 `json:"from"`
	To     string                 `json:"to"`
	// Caller holds, by `source`, the parts of a client's identity that Params lacks and that the timers and calls which
	// the request starts can read.
	Caller map[string]string `json:"caller,omitempty"`
	// Reads holds the results of the reads that the store cannot answer, in execution order.
	Reads     []Read     `json:"reads,omitempty"`
	Reactions []Reaction `json:"reactions,omitempty"`
	// Unsent lists the triggers that sent nothing because a field was empty.
	Unsent []UnsentTrigger `json:"unsent,omitempty"`
	// Block is the index of the action's block that the step took, in written order, or -1.
	Block int `json:"block"`

	Sender Sender `json:"sender,omitempty"` // empty: a client
	// Pending is set unless a client sends the request. It numbers the timer, call or asynchronous reaction among all
	// that the trace has started, from 1.
	Pending int `json:"pending,omitzero"`
	// Trigger names the call that ends or the reaction that is delivered.
	Trigger string `json:"trigger,omitempty"`
	// Failed is set if the call ends with a failure.
	Failed bool `json:"failed,omitzero"`
	// Refusal says why the transaction was refused. It is empty if the transaction committed.
	Refusal string `json:"refusal,omitempty"`
}

// Sender is the kind of sender of a transaction.
type Sender string

// The senders other than a client.
const (
	TimerSender       Sender = "timer"
	IntegrationSender Sender = "integration"
	DeliverySender    Sender = "delivery"
)

// Read is the status that a trace assumes for a record of a type that is not loaded, or in a comparison with 'Deleted'.
type Read struct {
	Entity    string `json:"entity"`
	Reference string `json:"reference"`
	Status    string `json:"status,omitempty"` // empty: there is no such record
}

// Outcome is the result of sending a reaction.
type Outcome string

// The outcomes.
const (
	Accepted Outcome = "accepted"
	Refused  Outcome = "refused"
	TooDeep  Outcome = "too-deep"
	Queued   Outcome = "queued" // asynchronous: a later transaction delivers it
)

// UnsentTrigger is a trigger whose guard held, and whose reference or `as` field was empty.
type UnsentTrigger struct {
	Depth   int    `json:"depth"` // as in Reaction
	Trigger string `json:"trigger"`
	Field   string `json:"field"`
	Before  int    `json:"before"` // the number of the request's Reactions that precede it
}

// Reaction is one hop of a cascade.
type Reaction struct {
	Depth   int     `json:"depth"` // 1 for a reaction to the request itself
	Trigger string  `json:"trigger"`
	Entity  string  `json:"entity"`
	ID      string  `json:"id,omitempty"`
	Block   int     `json:"block"`            // as in Request
	Created bool    `json:"created,omitzero"` // the reaction created its target
	DropOK  bool    `json:"drop_ok,omitzero"` // a refusal is intended
	Action  string  `json:"action"`
	Outcome Outcome `json:"outcome"`
	From    string  `json:"from,omitempty"`
	To      string  `json:"to,omitempty"`
	Reason  string  `json:"reason,omitempty"` // why it was refused, as in "needs status in [Active], found Frozen"
}
