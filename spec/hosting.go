package spec

import (
	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec/expr"
	"github.com/temper/temper/value"
)

// Hosting is the part of an entity that acts around a step, or that only a diagram shows.
type Hosting struct {
	Timeouts           []Timeout
	FieldInvariants    []FieldInvariant
	Integrations       []*Call
	Webhooks           []Webhook
	ContextEntities    []ContextEntity
	Keys               []UniqueKey
	Vectors            []Vector
	Carries            []Carry
	Groups             []Group
	Admission          *Admission
	PrincipalRecord    bool
	PrincipalRecordSet Name
}

// Storage says how a store keeps a variable.
type Storage struct {
	Indexed        bool  // query_indexed = true
	Unindexed      bool  // query_indexed = false
	InlineMaxBytes int64 // larger values go to blob storage
	BlobTTLSeconds int64 // 0: for ever
}

// Composition is what only a composite block says.
type Composition struct {
	SkipParentEvent bool // record_parent_event = false
	Gate            *Gate
	SubWrites       []SubWrite
}

// Gate is the authorization that a composite block asks for.
type Gate struct{ Principal, Resource, Action string }

// SubWrite is a write that a composite block may make.
type SubWrite struct {
	Type, Action  Name
	GeneratedFrom string
}

// Call is a call to the outside: an [[integration]], or a trigger that is not of kind entity.
type Call struct {
	Named
	Kind          string // wasm, adapter, hook or webhook; an integration may have any other
	Trigger       string // of an integration: the name in the `trigger` effects that start it, or a webhook's action
	Handler       string // the module, adapter or hook
	URL, Method   string
	Headers       map[string]string
	BodyTemplate  string
	OnSuccess     []Name // the first that accepts the result is sent
	OnFailure     Name
	FailureRoutes []FailureRoute // that of the category permanent is also OnFailure
	Config        map[string]value.Value
	LLM           bool
	DropOK        bool // a refusal of its callback is intended
	CancelOnExit  bool // leaving the status cancels the call
}

// Timeout sends an action to a record that has stayed in a state.
type Timeout struct {
	At           finding.Position // of the key `on_timeout`
	DropOK       bool             // a refusal of Action is intended
	State        Name
	AfterSeconds int64
	Action       Name
	Args         []Arg // sorted by name
	ResetOn      []Name
	FireNowOn    []Name
	Says         string
}

// FieldInvariant is a check that a host makes on each write through its API.
type FieldInvariant struct {
	Named
	Assert  *expr.Node
	Message string
}

// Webhook is an inbound call that sends an action.
type Webhook struct {
	Named
	Path       string
	Method     string // empty: any
	Action     Name
	EntityID   string            // where the request holds the id: query.K, header.K, body or body.a.b
	Extract    map[string]string // for each parameter, where the request holds it
	Signature  string            // the signing scheme
	HMACSecret string
	HMACHeader string
}

// ContextEntity shows the status of a related record to policies.
type ContextEntity struct {
	Named
	Type, Field Name
}

// UniqueKey is a set of fields that no two records may share.
type UniqueKey struct {
	Named
	Fields   []Name
	EntityID bool // the record's id is derived from the fields
}

// Vector is a similarity index.
type Vector struct {
	Named
	Field, ModelField Name
	Dims              int64
	Metric            string
}

// Carry moves the records that are in From when a new version of the spec comes in.
type Carry struct {
	From, To Name       // From may be a state that no longer exists
	Guard    *expr.Node // nil: all of them
	Set      []Arg      // variables and their values, sorted by name
	Then, As Name
}

// Group is a box around states and other groups in a diagram.
type Group struct {
	Named
	Members []Name
	Says    string
}

// Admission limits the load on an entity type. A limit of 0 was not given.
type Admission struct {
	MaxCreates          int64
	MaxActions          map[string]int64
	QueueDepth          int64
	QueueTimeoutSeconds int64
}

// CrossInvariant is one [[invariant]] of cross-invariants.toml.
type CrossInvariant struct {
	Named
	Type, Action Name       // Action is empty for every action of Type
	Assert       *expr.Node // over a record of Type; false if the related record or its field is missing
	Eventual     bool
	WindowMillis int64
}

// Relation is one [[relation_override]] of cross-invariants.toml. Its policy is always to restrict deletion.
type Relation struct {
	Type     Name
	Property string
}
