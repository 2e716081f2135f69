package expr

import (
	"github.com/temper/temper/finding"
	"github.com/temper/temper/value"
)

// Op is the operator of a Node.
type Op uint8

// The operators. A Literal, Name or Param may also stand as a condition, which holds if it is the boolean true.
const (
	Literal Op = iota // Value
	Status            // the record's status
	Name              // the field Name
	Param             // params.Name
	Related           // Args[0][Args[1]].Args[2]: a Name, a Name or Param, and a Status or Name
	Len               // len(Args[0])
	List              // [Args...], each a Literal; only after In or NotIn
	Add
	Sub
	Mul       // one of the two Args is an integer Literal
	Aggregate // see [Node.AggregateParts]
	Range     // `Name in Args[0]`, where Args[0] is the Name of a type; only in an Aggregate
	Member    // Name.Args[0]: the Status or a Name of the record that a Range binds
	Empty     // empty(Args[0])
	NonBlank  // Args[0] is a string that is not blank; only a constraint says this
	Ordering  // ordering(Args[0], Args[1]), each a Literal
	Eq
	Ne
	Lt
	Le
	Gt
	Ge
	In // Args[1] is a List, a Name or a Member
	NotIn
	Not
	And // of two or more Args
	Or  // of two or more Args
	Implies
)

// Node is a condition or a value.
type Node struct {
	Op      Op
	Grouped bool // it was written in parentheses
	Args    []*Node
	Name    string
	Value   value.Value
	// At covers the whole node, or its first line. For a string it leaves out the quotes, and for a Param `params.`.
	At finding.Position
}

// Walk calls visit for n and everything under it. A nil n has nothing to visit.
func (n *Node) Walk(visit func(*Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, arg := range n.Args {
		arg.Walk(visit)
	}
}

// Conjuncts returns the operands of a top-level && that is not in parentheses, or else n alone.
func (n *Node) Conjuncts() []*Node {
	if n.Op == And && !n.Grouped {
		return n.Args
	}
	return []*Node{n}
}

// Verb is what a Statement does.
type Verb uint8

// The verbs.
const (
	Set        Verb = iota // Field = Arg
	Increase               // Field += Arg
	Decrease               // Field -= Arg
	Append                 // append(Field, Arg)
	Remove                 // remove(Field, Arg)
	RemoveAt               // remove_at(Field, Arg)
	Spawn                  // spawn(Type, Subject, Field, Arg, copy(Copy...)); all but Type may be missing
	Emit                   // emit Subject
	Schedule               // schedule(Subject, Arg)
	ScheduleAt             // schedule_at(Subject, Field)
	Call                   // trigger Subject
)

// Statement is one effect.
type Statement struct {
	Verb    Verb
	Field   *Node   // a Name
	Arg     *Node   // a value
	Subject *Node   // a Literal that names an action, an event or an outside call
	Type    *Node   // a Literal that names an entity type
	Copy    []*Node // each a Name
	Worded  bool    // it was written in the table dialect
	ByCount bool    // it was written as `increment n by 5`, with a number where that dialect has a parameter
	At      finding.Position
}

// Error says why a text does not parse.
type Error struct {
	At       finding.Position
	Message  string
	Help     string
	TooLarge bool // the text is past MaxDepth, not malformed
}

func (e *Error) Error() string { return e.Message }
