package encode

import (
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
)

// scope is where an expression is evaluated.
type scope struct {
	Record
	// store is where links and aggregates are read, if that is later than Record's state.
	store    *State
	params   *paramSet
	bindings *binding
	// statuses lets a Finite model give one answer to all reads of a link. It may be nil.
	statuses map[ir.LinkID]term.Term
}

// related is one record that a link finds.
type related struct {
	holdsID term.Term
	status  term.Term // null unless the record exists
	record  *Record   // nil if it is not modelled
}

// binding is what a link stands for during one test.
type binding struct {
	link ir.LinkID
	related
	outer *binding
}

func (s scope) findBinding(link ir.LinkID) *binding {
	b := s.bindings
	for b != nil && b.link != link {
		b = b.outer
	}
	return b
}

func (s scope) currentStore() State {
	if s.store != nil {
		return *s.store
	}
	return s.State
}

func (s scope) evaluate(x *ir.Expr) symbolicValue {
	t := s.Terms
	switch x.Op {
	case ir.Literal:
		return s.makeLiteral(x.Value)
	case ir.Status:
		return s.makeTagged(s.Status())
	case ir.FieldRef:
		return s.readField(x.Field)
	case ir.ParamRef:
		return s.params.get(x.Param)
	case ir.RelatedStatus:
		return s.makeTagged(s.findBinding(x.Link).status)
	case ir.RelatedField:
		return s.readRelatedField(x)
	case ir.Len:
		list := s.evaluate(x.Args[0])
		return symbolicValue{tag: t.Ite(t.In(list.tag, listTags), s.number, s.null), number: s.computeLength(list)}
	case ir.Add:
		left, right := s.evaluate(x.Args[0]), s.evaluate(x.Args[1])
		return s.combineNumbers(left, right, s.add(left.number, 1, right.number))
	case ir.Sub:
		left, right := s.evaluate(x.Args[0]), s.evaluate(x.Args[1])
		return s.combineNumbers(left, right, s.add(left.number, -1, right.number))
	case ir.Mul:
		operand := s.evaluate(x.Args[1])
		return s.combineNumbers(operand, operand, t.Scale(x.Args[0].Value.Int(), operand.number))
	case ir.AggregateRef:
		return s.makeNumber(s.evaluateAggregate(x))
	case ir.IsTrue, ir.Empty, ir.NonBlank, ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Gt, ir.Ge,
		ir.OneOf, ir.NoneOf, ir.Contains, ir.NotContains, ir.Not, ir.And, ir.Or, ir.Implies:
	}
	return s.makeBool(s.holds(x))
}

func (s scope) evaluateAggregate(x *ir.Expr) term.Term {
	if x.Entity == ir.None {
		return s.newHavocNumber("an aggregate over a type that is not loaded", integers)
	}
	entity, key := s.Entities[x.Entity], s.zero
	if len(x.Args) > 0 {
		key = s.evaluate(x.Args[0]).tag
	}
	return s.readAggregate(s.currentStore(), entity, &entity.Aggregates[x.Aggregate], key)
}

func (s scope) readRelatedField(x *ir.Expr) symbolicValue {
	found, null := s.findBinding(x.Link), s.makeTagged(s.null)
	exists := s.Terms.Not(s.Terms.EqualsAny(found.status, NullTag))
	switch target := s.Entity.Links[x.Link].Target; {
	case target != ir.None && x.Field == ir.None:
		return null
	case found.record != nil:
		return s.selectValue(s.Terms.And(exists, found.record.Exists()), found.record.readField(x.Field), null)
	}
	return s.selectValue(s.Terms.And(exists, s.newProofOnlyCondition("a related field is set")), s.newValue(term.Havoc, "a related field", valueTags), null)
}

// holds returns when a condition is true.
func (s scope) holds(x *ir.Expr) term.Term {
	t := s.Terms
	switch x.Op {
	case ir.Not:
		return t.Not(s.holds(x.Args[0]))
	case ir.Implies:
		return t.Or(t.Not(s.holds(x.Args[0])), s.holds(x.Args[1]))
	case ir.And:
		return t.And(s.encodeOperands(x)...)
	case ir.Or:
		return t.Or(s.encodeOperands(x)...)
	case ir.Literal, ir.Status, ir.FieldRef, ir.ParamRef, ir.RelatedStatus, ir.RelatedField, ir.Len, ir.Add, ir.Sub, ir.Mul,
		ir.AggregateRef, ir.IsTrue, ir.Empty, ir.NonBlank, ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Gt, ir.Ge, ir.OneOf, ir.NoneOf,
		ir.Contains, ir.NotContains:
	}
	if s.comparison != nil {
		return s.comparison.encodeSharedTest(s, x)
	}
	return s.bindLinks(x)
}

func (s scope) encodeOperands(x *ir.Expr) []term.Term {
	operands := make([]term.Term, len(x.Args))
	for i, arg := range x.Args {
		operands[i] = s.holds(arg)
	}
	return operands
}

func (s scope) findUnboundRead(x *ir.Expr) *ir.Expr {
	if x.Op.IsRelated() && s.findBinding(x.Link) == nil {
		return x
	}
	for _, arg := range x.Args {
		if read := s.findUnboundRead(arg); read != nil {
			return read
		}
	}
	return nil
}

// readReference returns the field or parameter through which x reads.
func (s scope) readReference(x *ir.Expr) symbolicValue {
	if link := &s.Entity.Links[x.Link]; link.Param == "" {
		return s.readLink(link)
	}
	return s.params.get(x.Param)
}

// holdsSomeID returns when a reference is not empty.
func (b *builder) holdsSomeID(reference symbolicValue) term.Term {
	t := b.Terms
	return t.Or(t.In(reference.tag, IDTags), t.EqualsAny(reference.tag, tagList))
}

// bindLinks returns when a test holds for each record that its links find.
func (s scope) bindLinks(test *ir.Expr) term.Term {
	read := s.findUnboundRead(test)
	if read == nil {
		return s.encodeTest(test)
	}
	t, link := s.Terms, &s.Entity.Links[read.Link]
	if t.Overflowed() { // each list of ids multiplies the calls
		return term.False
	}
	testWith := func(found related) term.Term {
		if link.Target != ir.None && s.Program.ComparesWithDeleted(s.Entity.source, test) {
			deleted := s.literals.lookUpString(spec.DeletedStatus)
			seen := t.EqualsAny(s.newVariable(term.External, link.Type+".status", term.SetOf(NullTag, deleted), false), deleted)
			found.status = t.Ite(t.And(found.holdsID, seen), t.Const(deleted), found.status)
		}
		inner := s
		inner.bindings = &binding{read.Link, found, s.bindings}
		return inner.bindLinks(test)
	}
	if link.Target != ir.None {
		return s.testRelated(s, read, testWith)
	}
	holdsID := s.holdsSomeID(s.readReference(read))
	status := s.newVariable(term.External, link.Type+".status", externalStatusTags, false)
	return testWith(related{holdsID: holdsID, status: t.Ite(holdsID, status, s.null)})
}

var externalStatusTags = IDTags.Union(term.SetOf(NullTag))

// encodeTest returns when a comparison is true, once its links are bound.
func (s scope) encodeTest(x *ir.Expr) term.Term {
	t, first := s.Terms, s.evaluate(x.Args[0])
	switch x.Op {
	case ir.IsTrue:
		return t.EqualsAny(first.tag, tagTrue)
	case ir.Empty:
		return t.In(first.tag, emptyTags)
	case ir.NonBlank:
		return t.In(first.tag, nonBlankTags)
	case ir.Eq, ir.OneOf:
		return s.equalsAny(first, x.Args[1:])
	case ir.Ne, ir.NoneOf:
		return t.Not(s.equalsAny(first, x.Args[1:]))
	case ir.Lt:
		return s.compareNumbers(first, s.evaluate(x.Args[1]), term.AtMost(-1))
	case ir.Le:
		return s.compareNumbers(first, s.evaluate(x.Args[1]), term.AtMost(0))
	case ir.Gt:
		return s.compareNumbers(first, s.evaluate(x.Args[1]), positive)
	case ir.Ge:
		return s.compareNumbers(first, s.evaluate(x.Args[1]), naturals)
	case ir.Contains:
		return t.In(s.countItem(s.evaluate(x.Args[1]), first.tag), positive)
	case ir.NotContains:
		return t.Not(t.In(s.countItem(s.evaluate(x.Args[1]), first.tag), positive))
	case ir.Literal, ir.Status, ir.FieldRef, ir.ParamRef, ir.RelatedStatus, ir.RelatedField, ir.Len, ir.Add, ir.Sub, ir.Mul,
		ir.AggregateRef, ir.Not, ir.And, ir.Or, ir.Implies:
	}
	panic("encode: expected a test")
}

func (s scope) equalsAny(x symbolicValue, others []*ir.Expr) term.Term {
	options := make([]term.Term, len(others))
	for i, other := range others {
		options[i] = s.areEqual(x, s.evaluate(other))
	}
	return s.Terms.Or(options...)
}
