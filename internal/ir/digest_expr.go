package ir

import (
	"math"
	"slices"

	"github.com/temper/temper/value"
)

func literal(v value.Value) *Expr { return &Expr{Op: Literal, Value: v} }

func (c canonicalizer) statusIn(ids []StateID) *Expr {
	e := &Expr{Op: OneOf, Args: []*Expr{{Op: Status}}}
	for _, id := range ids {
		e.Args = append(e.Args, literal(value.OfString(c.entity.States[id].Name)))
	}
	return e
}

// condition returns one text for all the ways to group and spell a condition. A nil one is true.
func (c canonicalizer) condition(e *Expr) string {
	if e == nil {
		return formatList(opNames[And])
	}
	return c.value(c.normalize(e))
}

// normalize rewrites a condition so that true is an empty And, false an empty Or, no And or Or holds another of its
// kind or just one operand, and there is no Implies.
func (c canonicalizer) normalize(e *Expr) *Expr {
	switch {
	case e.Op == Implies:
		return c.normalize(&Expr{Op: Or, Args: []*Expr{{Op: Not, Args: e.Args[:1]}, e.Args[1]}})
	case e.Op == Not:
		return negate(c.normalize(e.Args[0]))
	case e.Op != And && e.Op != Or:
		return c.normalizeTest(e)
	}
	flat := &Expr{Op: e.Op}
	for _, arg := range e.Args {
		switch arg = c.normalize(arg); {
		case arg.Op == e.Op:
			flat.Args = append(flat.Args, arg.Args...)
		case len(arg.Args) == 0:
			return arg // it decides the whole
		default:
			flat.Args = append(flat.Args, arg)
		}
	}
	if len(flat.Args) == 1 {
		return flat.Args[0]
	}
	return flat
}

func constant(holds bool) *Expr {
	if holds {
		return &Expr{Op: And}
	}
	return &Expr{Op: Or}
}

func negate(e *Expr) *Expr {
	switch {
	case e.Op == Not:
		return e.Args[0]
	case len(e.Args) == 0:
		return constant(e.Op == Or)
	}
	return &Expr{Op: Not, Args: []*Expr{e}}
}

// normalizeTest spells an equality with a constant as a membership, and a bound on an integer with >= or <.
func (c canonicalizer) normalizeTest(e *Expr) *Expr {
	subject := e.Args[0]
	if e.Op == IsTrue && subject.Op == Literal {
		return constant(subject.Value.Bool())
	}
	if len(e.Args) != 2 || e.Args[1].Op != Literal {
		return e
	}
	limit := e.Args[1].Value
	stepUp := limit.Kind() == value.Int && limit.Int() < math.MaxInt64 &&
		(subject.Op == Len || c.isField(subject, CounterField) || c.isField(subject, IntField))
	switch {
	case e.Op == Gt && stepUp:
		return &Expr{Op: Ge, Args: []*Expr{subject, literal(value.OfInt(limit.Int() + 1))}}
	case e.Op == Le && stepUp:
		return &Expr{Op: Lt, Args: []*Expr{subject, literal(value.OfInt(limit.Int() + 1))}}
	case e.Op == Eq && limit.Bool():
		return &Expr{Op: IsTrue, Args: e.Args[:1]}
	case e.Op == Eq && limit.Kind() == value.Bool && c.isField(subject, BoolField):
		return negate(&Expr{Op: IsTrue, Args: e.Args[:1]})
	case e.Op == Eq:
		return &Expr{Op: OneOf, Args: e.Args}
	case e.Op == Ne:
		return &Expr{Op: NoneOf, Args: e.Args}
	}
	return e
}

func (c canonicalizer) isField(e *Expr, kind FieldKind) bool {
	return e.Op == FieldRef && c.entity.Fields[e.Field].Kind == kind
}

// value returns the text of a value or a normal condition.
func (c canonicalizer) value(e *Expr) string {
	switch {
	case e == nil:
		return "-"
	case e.Op == Literal:
		return e.Value.String()
	case e.Op == FieldRef:
		return formatList("field", c.field(e.Field))
	case e.Op == ParamRef:
		return formatList("param", quote(c.action.Params[e.Param]))
	case e.Op == AggregateRef && e.Entity != None:
		ranged := c.program.Entities[e.Entity]
		keys := formatEach(e.Args, func(key **Expr) string { return c.value(*key) })
		return formatList("total", append(keys, ranged.AggregateSignature(&ranged.Aggregates[e.Aggregate]))...)
	case e.Op == RelatedStatus:
		return formatList("status", c.link(e.Link))
	case e.Op == RelatedField:
		related := canonicalizer{}
		if e.Field != None {
			related.entity = c.program.Entities[c.entity.Links[e.Link].Target]
		}
		return formatList("field", c.link(e.Link), related.field(e.Field))
	}
	args := formatEach(e.Args, func(arg **Expr) string { return c.value(*arg) })
	if e.Op == OneOf || e.Op == NoneOf {
		slices.Sort(args[1:])
		args = args[:1+len(slices.Compact(args[1:]))]
	}
	return formatList(opNames[e.Op], args...)
}

// AggregateSignature returns the canonical text of an aggregate over e. It holds names and no ids, so it identifies the
// aggregate across versions of a spec.
func (e *Entity) AggregateSignature(a *Aggregate) string {
	c := canonicalizer{entity: e}
	return formatList("aggregate", quote(e.Name), c.field(a.Key), c.condition(a.Filter), c.value(a.Term))
}
