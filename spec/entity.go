package spec

import (
	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec/expr"
	"github.com/temper/temper/value"
)

// Entity is one type of record: the contents of one file.
type Entity struct {
	Named
	States     []Name
	Initial    Name
	Terminal   []Name
	Indefinite []Name // allow_indefinite_states
	Strict     bool   // strict_action_params
	Variables  []*Variable
	Actions    []*Action // in the order of their first blocks
	Invariants []Invariant
	EntryRules []EntryRule
	Liveness   []Liveness
	Hosting

	states     map[string]bool
	variables  map[string]*Variable
	refs       map[string]*Variable // by their names in snake case
	actions    map[string]*Action
	identities map[string]bool // the variables that an `as` names
	mentioned  map[string]bool // the fields and parameters that its own file names
	triggered  map[string]bool // the names in the `trigger` effects of steps
}

// Variable returns the declared variable of a name, or nil.
func (e *Entity) Variable(name string) *Variable { return e.variables[name] }

// Action returns the action of a name, or nil.
func (e *Entity) Action(name string) *Action { return e.actions[name] }

// Type is what a variable or a parameter holds.
type Type uint8

// The types.
const (
	Untyped Type = iota // float, number, a bare parameter, or a parameter of a type that means nothing here
	String
	Ref // the id of a record
	Bool
	Counter
	Int
	List

	anyType // passes every check; no variable of a loaded entity has it
)

// String returns the name of the type in a spec.
func (t Type) String() string {
	return [...]string{"untyped", "string", "ref", "bool", "counter", "int", "list", "any"}[t]
}

// Variable is one [[state]] table.
type Variable struct {
	Named
	// Type is what the variable acts as: Counter for an int that an effect writes, List for a string that a list
	// effect writes.
	Type        Type
	Initial     value.Value
	RefType     Name // of a Ref
	Storage     Storage
	RenamedFrom Name // the name under which an earlier version of the spec stored it
}

// Action is all the [[action]] tables of one name.
type Action struct {
	Named
	Blocks   []*Block
	Triggers []*Trigger // of kind entity
	Calls    []*Call    // the triggers of other kinds
	Senders  *Senders   // nil: anyone may send it

	passed []Name // each read of a parameter in the `args` of a trigger
	steps  bool   // some block is no output
}

// ActionKind is the `kind` of a block.
type ActionKind string

// The kinds of block. An Output block is never a step; the others step alike.
const (
	Input     ActionKind = "input"
	Internal  ActionKind = "internal"
	Output    ActionKind = "output"
	Composite ActionKind = "composite"
)

// Block is one [[action]] table.
type Block struct {
	Named
	Kind        ActionKind
	From        []Name // with the states that timeouts add; empty: every state
	To          Name
	Params      []Param      // those that are listed
	Constraints []*expr.Node // each is a NonBlank, Eq, Ne or Gt whose first operand is a Param
	Guard       []*expr.Node // the clauses, all of which must hold
	Effects     []*expr.Statement
	Hint, Says  string
	Composition Composition

	read []Name // each read of a parameter
}

// Param is one item of a block's `params`.
type Param struct {
	Name     Name
	Type     Type
	RefType  Name   // of a Ref
	Source   string // authenticated_subject or authenticated_agent_label, if the host fills it in
	Nullable bool   // it may be null or absent, so Type does not bind
}

// Resolver says how a trigger finds its record.
type Resolver string

// The resolvers.
const (
	ByField         Resolver = "field"
	SameID          Resolver = "same_id"
	Static          Resolver = "static"
	CreateIfMissing Resolver = "create_if_missing"
	Create          Resolver = "create"
)

// Trigger is a reaction: an action that is sent to a record once a step has committed.
type Trigger struct {
	Named
	Guard        *expr.Node // with to_state joined in; nil: always
	Type, Action Name
	Resolver     Resolver
	Field        Name   // of ByField and CreateIfMissing
	StaticID     string // of Static
	Args         []Arg  // sorted by name
	As           Name
	Principal    string
	DropOK       bool
	Required     bool // liveness = "required"
	Rollback     bool // on_refusal = "rollback"
	Async        bool // delivery = "async"
	Says         string
}

// Arg is one argument of a trigger or a timeout.
type Arg struct {
	Name Name
	From *expr.Node // a value
}

// InvariantKind tells the forms of invariant apart.
type InvariantKind uint8

// The forms of invariant.
const (
	Assertion InvariantKind = iota
	NoFurtherTransitions
	Ordering // Assert is an expr.Ordering
)

// Invariant is a claim about every reachable state. An assert that joins several forms with && gives one for each.
type Invariant struct {
	Named
	Kind   InvariantKind
	When   []Name // from `when`, or from a leading `status in [...] =>`; empty: every state
	Assert *expr.Node
}

// EntryRule claims that Assert holds just before each step into Place.
type EntryRule struct {
	Named
	Place  Name
	From   []Name
	Assert *expr.Node
}

// LivenessKind tells the forms of liveness rule apart. It is the key that the rule is written with.
type LivenessKind string

// The forms of liveness rule.
const (
	Reaches    LivenessKind = "reaches"
	CanReach   LivenessKind = "can_reach"
	Eventually LivenessKind = "eventually"
	HasActions LivenessKind = "has_actions"
)

// Liveness is a claim that a record does not get stuck.
type Liveness struct {
	Named
	Kind    LivenessKind
	From    []Name
	Targets []Name // of Reaches and CanReach
	// The remaining fields belong to Eventually.
	Goal     *expr.Node
	ReliesOn []Name
	Fairness *Fairness // nil if the key is absent
}

// Fairness lists the actions that a fair run takes.
type Fairness struct{ Weak, Strong []Name }

func nameOf(n *expr.Node) Name {
	if n.Op == expr.Literal {
		return Name{n.Value.Text(), n.At}
	}
	return Name{n.Name, n.At}
}

func (n Name) node(op expr.Op) *expr.Node { return &expr.Node{Op: op, Name: n.Text, At: n.At} }

func (n Name) literal() *expr.Node { return literal(value.OfString(n.Text), n.At) }

func literal(v value.Value, at finding.Position) *expr.Node { return &expr.Node{Value: v, At: at} }
