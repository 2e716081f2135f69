package expr

import (
	"slices"

	"github.com/temper/temper/value"
)

// The aggregate functions. They are not reserved: a field may have any of these names.
const (
	Count  = "count"
	Sum    = "sum"
	Exists = "exists"
	All    = "all"
)

// AggregateForm returns the syntax of an aggregate function, or "" if function is none.
func AggregateForm(function string) string {
	switch function {
	case Count, Exists:
		return function + "(x in Type where x.key == Id && x.status == 'Open')"
	case Sum:
		return "sum(x in Type where x.key == Id && x.status == 'Open': x.amount)"
	case All:
		return "all(x in Type where x.key == Id: x.status == 'Done')"
	}
	return ""
}

// AggregateParts is an Aggregate node, split into its key and the conditions on one record.
type AggregateParts struct {
	Function string
	Variable string
	Type     *Node // a Name
	// KeyField is the Member and KeyValue the Name or Param of the first top-level conjunct of `where` that equates
	// two such nodes. Both are nil if there is no key.
	KeyField, KeyValue *Node
	Filter             []*Node // the other top-level conjuncts
	Body               *Node   // the term of a sum or the condition of an all; otherwise nil
}

// AggregateParts splits an Aggregate. Its Name is the function, and its Args are a Range, the `where` condition (the
// literal true if there is none) and, for a sum or an all, the body.
func (n *Node) AggregateParts() AggregateParts {
	parts := AggregateParts{Function: n.Name, Variable: n.Args[0].Name, Type: n.Args[0].Args[0]}
	if len(n.Args) > 2 {
		parts.Body = n.Args[2]
	}
	parts.addConjuncts(n.Args[1])
	return parts
}

func (a *AggregateParts) addConjuncts(n *Node) {
	if n.Op == And {
		for _, arg := range n.Args {
			a.addConjuncts(arg)
		}
		return
	}
	if n.Op == Eq && a.KeyField == nil {
		for i, field := range n.Args {
			if other := n.Args[1-i]; field.Op == Member && field.Args[0].Op == Name && (other.Op == Name || other.Op == Param) {
				a.KeyField, a.KeyValue = field, other
				return
			}
		}
	}
	if !n.Value.Bool() {
		a.Filter = append(a.Filter, n)
	}
}

// ForeignRead returns the first read, outside the key, of anything but the bound record. An aggregate that has one is
// not in the allowed form.
func (a AggregateParts) ForeignRead() *Node {
	return firstForeignRead(append(slices.Clip(a.Filter), a.Body))
}

func firstForeignRead(nodes []*Node) *Node {
	for _, n := range nodes {
		if n == nil || n.Op == Member {
			continue
		}
		if n.Op == Name || n.Op == Status || n.Op == Param || n.Op == Related {
			return n
		}
		if read := firstForeignRead(n.Args); read != nil {
			return read
		}
	}
	return nil
}

func (n *Node) isBooleanAggregate() bool {
	return n.Op == Aggregate && (n.Name == Exists || n.Name == All)
}

func (p *parser) aggregate() *Node {
	function := p.token
	if p.aggregateFunction != "" {
		p.fail(function, Error{Message: "aggregates do not nest"})
	}
	p.aggregateFunction = function.text
	p.open()
	start := p.token.start
	p.rangeVariable = p.plainName().Name
	p.expect("in")
	domain := p.node(Range, start, p.word(Name))
	domain.Name = p.rangeVariable
	args := []*Node{domain, {Value: value.OfBool(true), At: domain.At}}
	if p.accept("where") {
		args[1] = p.condition()
	}
	switch function.text {
	case Sum:
		p.expect(":")
		args = append(args, p.sum())
	case All:
		p.expect(":")
		args = append(args, p.condition())
	}
	p.expect(")")
	if p.err != nil && p.err.Help == "" && !p.err.TooLarge {
		p.err.Help = "the form is " + AggregateForm(function.text)
	}
	p.aggregateFunction, p.rangeVariable = "", ""
	n := p.node(Aggregate, function.start, args...)
	n.Name = function.text
	return n
}

// member parses `x.f` for the variable x of the enclosing aggregate. It returns nil if no such read comes next.
func (p *parser) member() *Node {
	if p.rangeVariable == "" || p.token.text != p.rangeVariable || p.peek().text != "." {
		return nil
	}
	start := p.advance().start
	p.advance()
	field := p.word(Name)
	if field.Name == "status" || field.Name == "Status" {
		field.Op, field.Name = Status, ""
	}
	n := p.node(Member, start, field)
	n.Name = p.rangeVariable
	return n
}
