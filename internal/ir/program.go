package ir

import (
	"github.com/temper/temper/finding"
	"github.com/temper/temper/value"
)

// Ids index the slices of a Program, an Entity or an Action. None stands for no id.
type (
	// EntityID indexes Program.Entities.
	EntityID int32
	// StateID indexes Entity.States.
	StateID int32
	// FieldID indexes Entity.Fields.
	FieldID int32
	// ActionID indexes Entity.Actions.
	ActionID int32
	// ParamID indexes Action.Params.
	ParamID int32
	// LinkID indexes Entity.Links.
	LinkID int32
	// AggregateID indexes Entity.Aggregates.
	AggregateID int32
)

// None is the id of nothing.
const None = -1

// IDField is the record's own id, `Id` or `id` in a spec. Every entity has it.
const IDField FieldID = 0

// MaxHops is the number of hops of a cascade that run.
const MaxHops = 8

// Program is the entities that loaded, sorted by name.
type Program struct {
	Entities []*Entity `json:"entities,omitempty"`
}

// Entity is one type of record.
type Entity struct {
	Name       string           `json:"name,omitzero"`
	At         finding.Position `json:"at,omitzero"`
	States     []State          `json:"states,omitempty"`
	Initial    StateID          `json:"initial"`
	Strict     bool             `json:"strict,omitzero"`  // strict_action_params
	Fields     []Field          `json:"fields,omitempty"` // IDField, the declared variables, then each undeclared field that is read or written
	Links      []Link           `json:"links,omitempty"`
	Actions    []Action         `json:"actions,omitempty"` // in the order of their first blocks
	Invariants []Invariant      `json:"invariants,omitempty"`
	EntryRules []EntryRule      `json:"entry_rules,omitempty"`
	Liveness   []Liveness       `json:"liveness,omitempty"`
	// Aggregates holds each distinct aggregate that ranges over this type, whichever type's condition reads it.
	Aggregates []Aggregate `json:"aggregates,omitempty"`
	Hosting
}

// Aggregate is a GROUP BY over the stored records of one type. A record that satisfies Filter contributes Term to the
// group that its Key field names. Filter and Term read only constants and the record's own status and fields.
// `exists` and `all` are compiled to comparisons of a count with 0.
type Aggregate struct {
	Key    FieldID `json:"key"`             // None: one group of all records. A record whose Key is empty is in no group
	Filter *Expr   `json:"filter,omitzero"` // nil: every record
	Term   *Expr   `json:"term,omitzero"`   // always an integer; nil: 1, which makes it a count
}

// State is one status.
type State struct {
	Name       string           `json:"name,omitzero"`
	At         finding.Position `json:"at,omitzero"`
	Terminal   bool             `json:"terminal,omitzero"`
	TerminalAt finding.Position `json:"terminal_at,omitzero"`
}

// FieldKind says what a field holds and what writes it.
type FieldKind uint8

// The kinds of field.
const (
	AnyField FieldKind = iota // string, other types and undeclared fields: any JSON value
	IntField
	CounterField
	BoolField
	ListField
)

// Field is a declared variable or an undeclared field.
type Field struct {
	Name     string           `json:"name,omitzero"`
	At       finding.Position `json:"at,omitzero"`
	Kind     FieldKind        `json:"kind"`
	Declared bool             `json:"declared,omitzero"`
	Initial  value.Value      `json:"initial,omitzero"` // null if undeclared
	// Input is set when the creator of a record may give the field any value: it is an AnyField or IntField other
	// than IDField, no action writes it, and the entity is not strict.
	Input bool `json:"input,omitzero"`
	// Reference restricts the values that a step or a creator may store. It is derived from the links and aggregates.
	Reference   ReferenceKind `json:"-"`
	RenamedFrom string        `json:"renamed_from,omitzero"`
	// QueryIndexed is the key query_indexed, or nil if it is absent. It is not part of the digest.
	QueryIndexed *bool `json:"query_indexed,omitzero"`
}

// ReferenceKind says whether a field is a reference, and how many ids it may hold.
type ReferenceKind uint8

// The kinds of reference.
const (
	NoReference     ReferenceKind = iota
	SingleReference               // null, '' or one id
	MultiReference                // a declared list, or a field that only guards read: an array of ids is allowed too
)

// Link is one distinct (type, reference) pair that the entity's conditions or triggers go through, those
// of Hosting included.
type Link struct {
	Type   string   `json:"type,omitzero"`
	Target EntityID `json:"target"`          // None if Type is not loaded
	Field  FieldID  `json:"field"`           // IDField for same_id and T[Id]; None for a static resolver
	Static string   `json:"static,omitzero"` // the id that a static resolver names
	Param  string   `json:"param,omitzero"`  // for T[params.p], the name p; Field is then None
}

// InvariantKind tells the three forms of invariant apart.
type InvariantKind uint8

// The forms of invariant.
const (
	Assertion InvariantKind = iota
	NoFurtherTransitions
	Ordering
)

// Invariant is a claim about every reachable state.
type Invariant struct {
	Name   string           `json:"name,omitzero"`
	At     finding.Position `json:"at,omitzero"`
	Kind   InvariantKind    `json:"kind"`
	When   []StateID        `json:"when,omitempty"`  // empty: every state
	Assert *Expr            `json:"assert,omitzero"` // of an Assertion
	Text   string           `json:"text,omitzero"`   // the assertion, in the expression language
	First  StateID          `json:"first"`           // of an Ordering
	Later  StateID          `json:"later"`           // of an Ordering
}

// EntryRule claims that Assert holds just before each step with `to = Place` out of a From state.
type EntryRule struct {
	Name   string           `json:"name,omitzero"`
	At     finding.Position `json:"at,omitzero"`
	Place  StateID          `json:"place"`
	From   []StateID        `json:"from,omitempty"` // empty: any state but Place
	Assert *Expr            `json:"assert,omitzero"`
	Text   string           `json:"text,omitzero"`
}

// LivenessKind tells the forms of liveness rule apart.
type LivenessKind uint8

// The forms of liveness rule.
const (
	HasActions LivenessKind = iota
	Reaches
	CanReach
	Eventually
)

// Liveness is a claim that a record does not get stuck.
type Liveness struct {
	Name    string           `json:"name,omitzero"`
	At      finding.Position `json:"at,omitzero"`
	Kind    LivenessKind     `json:"kind"`
	From    []StateID        `json:"from,omitempty"`
	Targets []StateID        `json:"targets,omitempty"`
	// The remaining fields belong to an Eventually rule.
	Goal     *Expr      `json:"goal,omitzero"`
	Text     string     `json:"text,omitzero"` // Goal, in the expression language
	ReliesOn []ActionID `json:"relies_on,omitempty"`
	Fairness *Fairness  `json:"fairness,omitzero"` // nil: only a path to Goal is required
}

// Fairness lists the actions that are weakly and strongly fair on the record of an Eventually rule.
type Fairness struct {
	Weak   []ActionID `json:"weak,omitempty"`
	Strong []ActionID `json:"strong,omitempty"`
}
