package expr

import (
	"strings"

	"github.com/temper/temper/value"
)

var symbols = [...]string{
	Len: "len", Add: "+", Sub: "-", Mul: "*", Empty: "empty", NonBlank: "nonblank", Ordering: "ordering",
	Eq: "==", Ne: "!=", Lt: "<", Le: "<=", Gt: ">", Ge: ">=", In: "in", NotIn: "not in",
	Not: "!", And: "&&", Or: "||", Implies: "=>",
}

// String returns n in the expression dialect. It parses back to the same tree, unless n holds what only tables can
// say: a NonBlank, a fraction, a string with a single quote, or a name that is no word.
func (n *Node) String() string {
	var p printer
	p.node(n)
	return p.String()
}

type printer struct{ strings.Builder }

func (p *printer) write(parts ...string) {
	for _, part := range parts {
		p.WriteString(part)
	}
}

func (p *printer) node(n *Node) {
	switch n.Op {
	case Literal:
		p.literal(n.Value)
	case Status:
		p.write("status")
	case Name:
		p.write(n.Name)
	case Param:
		p.write("params.", n.Name)
	case Related:
		p.list(n.Args[0].Name+"[", n.Args[1:2], "].")
		p.node(n.Args[2])
	case Aggregate:
		p.aggregate(n)
	case Range:
		p.list(n.Name+" in ", n.Args, "")
	case Member:
		p.list(n.Name+".", n.Args, "")
	case Len, Empty, NonBlank, Ordering:
		p.list(symbols[n.Op]+"(", n.Args, ")")
	case List:
		p.list("[", n.Args, "]")
	case Not:
		p.write("!")
		p.operand(n.Args[0], precedence(n.Args[0].Op) < precedence(Not))
	case Add, Sub, Mul, Eq, Ne, Lt, Le, Gt, Ge, In, NotIn, And, Or, Implies:
		for i, arg := range n.Args {
			if i > 0 {
				p.write(" ", symbols[n.Op], " ")
			}
			// Of the connectives only Implies groups, to the right.
			p.operand(arg, precedence(arg.Op) <= min(precedence(n.Op), precedence(And)) && (n.Op != Implies || i == 0))
		}
	}
}

// precedence orders the operators as they are printed, from loose to tight. A negated comparison gets parentheses,
// although the grammar needs none.
func precedence(op Op) int {
	switch op {
	case Implies:
		return 1
	case Or:
		return 2
	case And:
		return 3
	case Eq, Ne, Lt, Le, Gt, Ge, In, NotIn:
		return 4
	case Literal, Status, Name, Param, Related, Len, List, Add, Sub, Mul, Aggregate, Range, Member, Empty, NonBlank, Ordering, Not:
	}
	return 5
}

func (p *printer) aggregate(n *Node) {
	p.list(n.Name+"(", n.Args[:1], "")
	if !n.Args[1].Value.Bool() {
		p.list(" where ", n.Args[1:2], "")
	}
	if len(n.Args) > 2 {
		p.list(": ", n.Args[2:], "")
	}
	p.write(")")
}

func (p *printer) operand(n *Node, parenthesized bool) {
	if parenthesized {
		p.list("(", []*Node{n}, ")")
	} else {
		p.node(n)
	}
}

// list leaves out the items that are nil.
func (p *printer) list(before string, items []*Node, after string) {
	p.write(before)
	separator := ""
	for _, item := range items {
		if item != nil {
			p.write(separator)
			p.node(item)
			separator = ", "
		}
	}
	p.write(after)
}

func (p *printer) literal(v value.Value) {
	if v.Kind() == value.String && !strings.Contains(v.Text(), "'") {
		p.write("'", v.Text(), "'")
	} else {
		p.write(v.String())
	}
}

// String returns s in the expression dialect. An Emit or a Call, which that dialect lacks, keeps its worded spelling.
func (s *Statement) String() string {
	var p printer
	switch s.Verb {
	case Set:
		p.list(s.Field.Name+" = ", []*Node{s.Arg}, "")
	case Increase:
		p.list(s.Field.Name+" += ", []*Node{s.Arg}, "")
	case Decrease:
		p.list(s.Field.Name+" -= ", []*Node{s.Arg}, "")
	case Append:
		p.list("append(", []*Node{s.Field, s.Arg}, ")")
	case Remove:
		p.list("remove(", []*Node{s.Field, s.Arg}, ")")
	case RemoveAt:
		p.list("remove_at(", []*Node{s.Field, s.Arg}, ")")
	case Schedule:
		p.list("schedule(", []*Node{s.Subject, s.Arg}, ")")
	case ScheduleAt:
		p.list("schedule_at(", []*Node{s.Subject, s.Field}, ")")
	case Spawn:
		p.list("spawn(", []*Node{s.Type, s.Subject, s.Field, s.Arg}, "")
		if len(s.Copy) > 0 {
			p.list(", copy(", s.Copy, ")")
		}
		p.write(")")
	case Emit:
		p.write("emit ", s.Subject.Value.Text())
	case Call:
		p.write("trigger ", s.Subject.Value.Text())
	}
	return p.String()
}
