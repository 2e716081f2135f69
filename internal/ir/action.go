package ir

import (
	"github.com/temper/temper/finding"
)

// Action is all the blocks of one name.
type Action struct {
	Name     string    `json:"name,omitzero"`
	Params   []string  `json:"params,omitempty"`   // each parameter that some block declares
	Blocks   []Block   `json:"blocks,omitempty"`   // in written order; output blocks are left out, so an output action has none
	Triggers []Trigger `json:"triggers,omitempty"` // of kind entity, in written order; they follow every block
	// Senders is nil if anyone may send the action. The loader has checked that it admits each loaded trigger, spawn,
	// timer and declared callback that sends the action.
	Senders *Senders `json:"senders,omitzero"`
}

// Senders lists who may send an action.
type Senders struct {
	Client      bool             `json:"client,omitzero"`
	Timer       bool             `json:"timer,omitzero"`
	Integration bool             `json:"integration,omitzero"`
	Reactions   []ReactionSender `json:"reactions,omitempty"`
}

// ReactionSender names a type whose reactions may send an action. The type need not be loaded.
type ReactionSender struct {
	Type   string `json:"type"`
	Action string `json:"action,omitzero"` // empty: the reactions of any action
}

// AllowsClient reports whether a client may send the action.
func (a *Action) AllowsClient() bool { return a.Senders == nil || a.Senders.Client }

// AllowsTimer reports whether a timer may send the action.
func (a *Action) AllowsTimer() bool { return a.Senders == nil || a.Senders.Timer }

// AllowsIntegration reports whether the end of a call may send the action.
func (a *Action) AllowsIntegration() bool { return a.Senders == nil || a.Senders.Integration }

// Block is one [[action]] table.
type Block struct {
	At   finding.Position `json:"at,omitzero"`
	From []StateID        `json:"from,omitempty"` // with the states that timeouts add; empty: every state
	To   StateID          `json:"to"`             // None keeps the status
	// Params holds each parameter that counts as declared here: written, read, or passed by a loaded trigger or spawn.
	Params []Param `json:"params,omitempty"`
	// Guard holds the constraints and then the operands of the guard's top-level &&. A guard table is one clause.
	Guard   []Clause `json:"guard,omitempty"`
	Effects []Effect `json:"effects,omitempty"`
}

// ParamKind is what a parameter must be if it is given.
type ParamKind uint8

// The kinds of parameter. A string of digits passes as an IntParam or CountParam, and is then read and stored as
// the number.
const (
	AnyParam   ParamKind = iota // any value; if it is required, any but null
	IntParam                    // an integer
	CountParam                  // an integer ≥ 0
	BoolParam
	StringParam
	ListParam // a list of strings
	NoParam   // its uses require different kinds, so no value is valid
)

// Param is a block's rule for one parameter.
type Param struct {
	ID       ParamID   `json:"id"`
	Kind     ParamKind `json:"kind"`              // what its uses, the int field that stores it, and its written type (where that binds) imply
	Required bool      `json:"required,omitzero"` // the guard, a constraint or an effect reads it; the id of a spawn is optional
	NonEmpty bool      `json:"-"`                 // a ref or source parameter: a required string that is not ''. It is derived from HostParams
	Store    FieldID   `json:"store"`             // where step 6 stores it; None for a counter, bool or list of its name
}

// Clause is one condition of a guard.
type Clause struct {
	At   finding.Position `json:"at,omitzero"`
	Cond *Expr            `json:"cond,omitzero"`
	Text string           `json:"text,omitzero"` // in the expression language
}

// EffectOp is what an effect does.
type EffectOp uint8

// The effects.
const (
	Set        EffectOp = iota // Field = Arg
	Increase                   // Field += Arg
	Decrease                   // Field -= Arg, stopping at 0
	Append                     // append(Field, Arg)
	Remove                     // remove(Field, Arg): every equal item
	RemoveAt                   // remove_at(Field, Arg)
	Spawn                      // see Effect.Child
	Emit                       // announce the event Name
	Schedule                   // send the action Name after Arg seconds
	ScheduleAt                 // send the action Name at the time in Field
	Call                       // start the outside call Name after the commit
)

// Effect is one statement of a block.
type Effect struct {
	At    finding.Position `json:"at,omitzero"`
	Op    EffectOp         `json:"op"`
	Field FieldID          `json:"field"` // for a Spawn, the field that gets the child's id, or None
	// Arg is a value that reads no other record. A negative result for a counter stops at 0. Append and Remove of
	// anything but a string, and RemoveAt of a negative index, change nothing. For a Spawn, Arg is the child's id, or
	// nil; the id is fresh unless Arg gives a string that is not empty.
	Arg   *Expr    `json:"arg,omitzero"`
	Name  string   `json:"name,omitzero"`
	Child *Trigger `json:"child,omitzero"`  // of a Spawn: a Create trigger, named after the action that spawns
	Calls []CallID `json:"calls,omitempty"` // of a Call: what Name stands for in this block. Calls come after all other effects
	Text  string   `json:"text,omitzero"`   // in the expression language
}

// Resolver says how a reaction finds its record.
type Resolver uint8

// The resolvers.
const (
	ByLink          Resolver = iota // field, same_id and static: through Trigger.Link
	CreateIfMissing                 // through Trigger.Link, which is never empty
	Create                          // a new record
)

// Trigger is a reaction: an entity trigger, or the message of a spawn to its child.
type Trigger struct {
	Name       string           `json:"name,omitzero"`
	At         finding.Position `json:"at,omitzero"`
	Guard      *Expr            `json:"guard,omitzero"` // with to_state joined in; nil: always
	As         FieldID          `json:"as"`             // not sent while this field is empty; None: no such field
	Resolver   Resolver         `json:"resolver"`
	Link       LinkID           `json:"link"` // None for Create
	Type       string           `json:"type,omitzero"`
	Target     EntityID         `json:"target"`               // None if Type is not loaded
	ActionName string           `json:"action_name,omitzero"` // empty for a spawn that sends nothing
	Action     ActionID         `json:"action"`               // None if Type is not loaded or ActionName is empty
	Args       []Arg            `json:"args,omitempty"`
	DropOK     bool             `json:"drop_ok,omitzero"`  // as written
	Required   bool             `json:"required,omitzero"` // liveness = "required"
	Rollback   bool             `json:"rollback,omitzero"` // on_refusal = "rollback"
	Async      bool             `json:"async,omitzero"`    // delivery = "async"
	// Deferred is set by `--delivery async`, with Async. The target is not looked up until the delivery, which creates a
	// missing one, so the reaction never aborts its source.
	Deferred bool `json:"-"`
}

// AllowsDrop reports whether a refusal by the target is intended.
func (t *Trigger) AllowsDrop() bool { return t.DropOK && !t.Required }

// Arg is one argument of a reaction. It is left out if it is null or absent; of two of one name, the later that is
// not left out wins.
type Arg struct {
	Name  string  `json:"name,omitzero"`
	Param ParamID `json:"param"`         // of the target action; None if its type is not loaded
	From  *Expr   `json:"from,omitzero"` // a value over the source as its step left it and that step's parameters; it reads no other record
}
