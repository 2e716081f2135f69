package ir

import (
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/value"
)

// Hosting is the part of an entity that acts around a step: timers, calls, store constraints and carries.
type Hosting struct {
	Timeouts        []Timeout        `json:"timeouts,omitempty"`
	Calls           []OutsideCall    `json:"calls,omitempty"` // those that some Call effect starts
	FieldInvariants []FieldInvariant `json:"field_invariants,omitempty"`
	CrossInvariants []CrossInvariant `json:"cross_invariants,omitempty"` // those of cross-invariants.toml that are on this type
	RefFields       []RefField       `json:"ref_fields,omitempty"`
	HostParams      []HostParam      `json:"host_params,omitempty"`
	Keys            []Key            `json:"keys,omitempty"`
	Carries         []Carry          `json:"carries,omitempty"`
	Webhooks        []Webhook        `json:"webhooks,omitempty"`
	Admission       *Admission       `json:"admission,omitzero"`
	// DelegatedKeys names the other keys that ask something of a service, such as cedar_gate, so that no host overlooks one.
	DelegatedKeys []string `json:"duties,omitempty"`
}

// CallID indexes Entity.Calls.
type CallID int32

// Timeout sends an action to a record that has stayed in a state.
type Timeout struct {
	State     StateID          `json:"state"`
	Seconds   int64            `json:"seconds,omitzero"`
	Action    ActionID         `json:"action"`
	Args      []Arg            `json:"args,omitempty"` // read when the timer starts; Param is None if the action does not declare it
	ResetOn   []ActionID       `json:"reset_on,omitempty"`
	FireNowOn []ActionID       `json:"fire_now_on,omitempty"`
	DropOK    bool             `json:"drop_ok,omitzero"`
	At        finding.Position `json:"at,omitzero"`
}

// OutsideCall is an integration, a trigger that is not of kind entity, or a hook that only an effect names.
type OutsideCall struct {
	Name         string            `json:"name,omitzero"`
	Kind         string            `json:"kind,omitzero"`    // wasm, adapter, hook or webhook; an integration may have any other
	Handler      string            `json:"handler,omitzero"` // the module, adapter or hook, if it names one
	URL          string            `json:"url,omitzero"`
	Method       string            `json:"method,omitzero"`
	Headers      map[string]string `json:"headers,omitempty"`
	BodyTemplate string            `json:"body_template,omitzero"`
	// OnSuccess and OnFailure are names, since an integration may name an action that does not exist.
	OnSuccess    []string               `json:"on_success,omitempty"`
	OnFailure    string                 `json:"on_failure,omitzero"`
	Config       map[string]value.Value `json:"config,omitempty"`
	DropOK       bool                   `json:"drop_ok,omitzero"`
	CancelOnExit bool                   `json:"cancel_on_exit,omitzero"`
	At           finding.Position       `json:"at,omitzero"`
}

// FieldInvariant must hold after each write through a host's API.
type FieldInvariant struct {
	Name    string           `json:"name,omitzero"`
	At      finding.Position `json:"at,omitzero"`
	Assert  *Expr            `json:"assert,omitzero"`
	Text    string           `json:"text,omitzero"`
	Message string           `json:"message,omitzero"`
}

// CrossInvariant is a check of a related record that must hold after a write through a host's API.
type CrossInvariant struct {
	Name         string           `json:"name,omitzero"`
	At           finding.Position `json:"at,omitzero"`
	Action       ActionID         `json:"action"` // None: every write
	Assert       *Expr            `json:"assert,omitzero"`
	Text         string           `json:"text,omitzero"`
	Eventual     bool             `json:"eventual,omitzero"` // it need only come true within WindowMillis
	WindowMillis int64            `json:"window_millis,omitzero"`
}

// RefField is a variable that holds the id of an existing record, and is fixed once it is set.
type RefField struct {
	Field FieldID `json:"field"`
	Type  string  `json:"type,omitzero"`
}

// HostParam is a parameter that a host checks or fills in.
type HostParam struct {
	Action  ActionID `json:"action"`
	Block   int      `json:"block"` // indexes Action.Blocks
	Param   ParamID  `json:"param"`
	RefType string   `json:"ref_type,omitzero"` // if set, the parameter must be the id of an existing record of this type
	Source  string   `json:"source,omitzero"`   // if set, authenticated_subject or authenticated_agent_label: a caller may not send it
}

// ListOutsideRefs returns the types that are not loaded and that a `ref` variable or parameter of an entity names.
func (p *Program) ListOutsideRefs(e *Entity) (names []string) {
	for _, ref := range e.RefFields {
		names = append(names, ref.Type)
	}
	for _, param := range e.HostParams {
		names = append(names, param.RefType)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return name == "" || slices.ContainsFunc(p.Entities, func(loaded *Entity) bool { return loaded.Name == name })
	})
}

// The values of HostParam.Source.
const (
	SubjectSource    = "authenticated_subject"
	AgentLabelSource = "authenticated_agent_label"
)

// Key is a set of fields that no two records may share.
type Key struct {
	Name     string    `json:"name,omitzero"`
	Fields   []FieldID `json:"fields,omitempty"`
	EntityID bool      `json:"entity_id,omitzero"` // the record's id is derived from the fields
}

// Carry moves stored records when new tables come in.
type Carry struct {
	From  string    `json:"from,omitzero"` // it may no longer be a state
	To    StateID   `json:"to"`
	Guard *Expr     `json:"guard,omitzero"` // nil: every record in From
	Set   []Setting `json:"set,omitempty"`
	Then  ActionID  `json:"then"` // or None
	As    FieldID   `json:"as"`   // or None
}

// Setting is a value that a carry writes.
type Setting struct {
	Field FieldID     `json:"field"`
	Value value.Value `json:"value,omitzero"` // absent if From is set
	From  *Expr       `json:"from,omitzero"`  // a value over the record as it was stored, before any Setting of the carry
}

// Expr returns the value as an expression, whether it is constant or computed.
func (s *Setting) Expr() *Expr {
	if s.From != nil {
		return s.From
	}
	return literal(s.Value)
}

// Webhook is an inbound call that sends an action.
type Webhook struct {
	Name       string            `json:"name,omitzero"`
	Path       string            `json:"path,omitzero"`
	Method     string            `json:"method,omitzero"` // empty: any
	Action     ActionID          `json:"action"`
	EntityID   string            `json:"entity_id,omitzero"` // where a request holds the id: query.K, header.K, body or body.a.b
	Extract    map[string]string `json:"extract,omitempty"`  // for each parameter, where a request holds it
	Signature  string            `json:"signature,omitzero"` // the signing scheme
	HMACSecret string            `json:"hmac_secret,omitzero"`
	HMACHeader string            `json:"hmac_header,omitzero"`
}

// Admission limits the load on a type. A limit of 0 was not given.
type Admission struct {
	MaxCreates          int64            `json:"max_creates,omitzero"`
	MaxActions          map[string]int64 `json:"max_actions,omitempty"` // by the action's name
	QueueDepth          int64            `json:"queue_depth,omitzero"`
	QueueTimeoutSeconds int64            `json:"queue_timeout_seconds,omitzero"`
}
