package spec

import (
	"github.com/temper/temper/spec/expr"
	"github.com/temper/temper/value"
)

// slot is a context for a condition or a value, and lists what may be read there.
type slot struct {
	title         string
	params        bool // params.p
	relatedStatus bool // T[r].status
	relatedFields bool // T[r].f
	undeclared    bool // fields that no [[state]] declares
	untyped       bool // nothing is assumed of the types of declared variables
	aggregates    aggregateUse
}

// aggregateUse says which aggregates a slot may read.
type aggregateUse uint8

const (
	noAggregates aggregateUse = iota
	keyedAggregates
	allAggregates
)

var (
	guardSlot        = slot{title: "a guard", params: true, relatedStatus: true, relatedFields: true, aggregates: keyedAggregates}
	effectSlot       = slot{title: "an effect", params: true}
	assertSlot       = slot{title: "an invariant", relatedStatus: true, relatedFields: true, aggregates: allAggregates}
	entryRuleSlot    = slot{title: "an entry rule", relatedStatus: true}
	triggerArgSlot   = slot{title: "an argument", params: true, undeclared: true}
	timeoutArgSlot   = slot{title: "an argument of a timeout", undeclared: true}
	carrySetSlot     = slot{title: "a carry's `set`", undeclared: true}
	storedRecordSlot = slot{title: "a check of a stored record", relatedStatus: true, undeclared: true, untyped: true}
	triggerGuardSlot = slot{
		title: "a trigger's guard", relatedStatus: true, relatedFields: true, undeclared: true, untyped: true, aggregates: keyedAggregates,
	}
)

// checker resolves the names in conditions and statements, and checks their types.
type checker struct {
	*reader
	slot            slot
	action          string  // whose parameters are read
	params          []Name  // those that were read so far
	ranged          *Entity // the type of the record that a Member reads
	requireDeclared bool    // a Member must be a declared variable
}

func (r *reader) checkCondition(in slot, condition *expr.Node) *expr.Node {
	if condition != nil {
		(&checker{reader: r, slot: in}).expectCondition(condition)
	}
	return condition
}

func (c *checker) expectCondition(n *expr.Node) { c.expect(n, Bool, "a condition") }

// baseType is the type that a type's values have in a condition.
func (t Type) baseType() Type {
	switch t {
	case Counter:
		return Int
	case Ref:
		return String
	case Untyped, String, Bool, Int, List, anyType:
	}
	return t
}

func (t Type) description() string {
	return [...]string{"a float or number, of which only equality is tested", "a string", "a ref", "a bool", "a counter", "a number", "a list", "anything"}[t]
}

func (c *checker) expect(n *expr.Node, expected Type, what string) {
	if found := c.typeOf(n); found != anyType && found.baseType() != expected || n.Value.Kind() == value.Null {
		c.reportMismatch(n, found, what)
	}
}

func (c *checker) reportMismatch(n *expr.Node, found Type, expected string) {
	if n.Op == expr.Literal {
		c.report(typeMismatch, n.At, "expected %s, found %#q", expected, n)
		return
	}
	c.report(typeMismatch, n.At, "expected %s, but %#q is %s", expected, n, found.description())
}

func (c *checker) typeOf(n *expr.Node) Type {
	switch n.Op {
	case expr.Literal:
		return literalType(n.Value)
	case expr.Status:
		return String
	case expr.Name:
		return c.fieldType(n, c.slot.undeclared)
	case expr.Param:
		c.checkParam(n)
		return anyType
	case expr.Related:
		return c.checkRelated(n)
	case expr.Len:
		c.expect(n.Args[0], List, "a list")
		return Int
	case expr.Add, expr.Sub, expr.Mul:
		c.expectNumbers(n)
		return Int
	case expr.Aggregate:
		return c.checkAggregate(n)
	case expr.Member:
		return c.memberType(n)
	case expr.Range:
	case expr.List:
		return List
	case expr.Empty, expr.NonBlank:
		c.expectStringOrList(n.Args[0], c.fieldType(n.Args[0], true))
	case expr.Ordering:
		c.report(badValue, n.At, "`ordering` can only be an invariant's assertion")
	case expr.Eq, expr.Ne:
		c.checkComparable(n.Args[0], c.typeOf(n.Args[0]), n.Args[1])
	case expr.Lt, expr.Le, expr.Gt, expr.Ge:
		c.expectNumbers(n)
	case expr.In, expr.NotIn:
		c.checkMembership(n.Args[0], n.Args[1])
	case expr.Not, expr.And, expr.Or, expr.Implies:
		for _, arg := range n.Args {
			c.expectCondition(arg)
		}
	}
	return Bool
}

func literalType(v value.Value) Type {
	switch v.Kind() {
	case value.Bool:
		return Bool
	case value.Int, value.Fraction:
		return Int
	case value.String:
		return String
	case value.List:
		return List
	case value.Absent, value.Null, value.Other:
	}
	return anyType
}

// fieldType also turns a name that stands for the status into the status.
func (c *checker) fieldType(n *expr.Node, undeclared bool) Type {
	if n.Op == expr.Member {
		return c.memberType(n)
	}
	v := c.Entity.variables[n.Name]
	switch {
	case v == nil && isID(n.Name):
		return String
	case v == nil && isStatus(n.Name) && c.slot.undeclared:
		n.Op, n.Name = expr.Status, ""
		return String
	case v == nil && isStatus(n.Name):
		proposeFix(c.report(unknownName, n.At, "%#q is not a variable", n.Name), n.Name, "status")
		return anyType
	case undeclared:
		c.recordFieldUse(nameOf(n))
	default:
		c.resolve(c.Entity, FieldSymbol, nameOf(n))
	}
	if v == nil || c.slot.untyped {
		return anyType
	}
	return v.Type
}

func (c *checker) checkParam(n *expr.Node) {
	if !c.slot.params {
		f := c.report(unknownName, n.At, "%s cannot read the parameter %#q", c.slot.title, n.Name)
		f.Name, f.Help = n.Name, "read the field that stores it, without `params.`"
		return
	}
	c.recordParam(c.action, nameOf(n), false)
	c.params = append(c.params, nameOf(n))
}

func (c *checker) expectStringOrList(n *expr.Node, found Type) {
	if family := found.baseType(); family == Int || family == Bool {
		c.reportMismatch(n, found, "a string or a list")
	}
}

// checkReference checks a field that holds the id of a record, or several ids.
func (r *reader) checkReference(name Name) Name {
	if v := r.Entity.variables[name.Text]; v != nil {
		(&checker{reader: r}).expectStringOrList(name.node(expr.Name), v.Type)
	} else if isStatus(name.Text) {
		r.report(typeMismatch, name.At, "the status is not the id of a record")
	}
	if isID(name.Text) {
		return name
	}
	return r.recordFieldUse(name)
}

func (c *checker) checkRelated(n *expr.Node) Type {
	entity, read := nameOf(n.Args[0]), n.Args[2]
	c.recordTypeRead(entity)
	if !c.slot.relatedStatus {
		c.report(badValue, n.At, "%s cannot read a related record", c.slot.title).
			Help = "let the related record pass the value in the `args` of a trigger"
		return anyType
	}
	if reference := n.Args[1]; reference.Op == expr.Param {
		c.checkParam(reference)
	} else {
		c.checkReference(nameOf(reference))
	}
	if read.Op == expr.Status || isStatus(read.Name) {
		read.Op, read.Name = expr.Status, ""
		return String
	}
	if !c.slot.relatedFields {
		c.report(badValue, read.At, "%s can read only the status of a related record", c.slot.title)
	} else if !isID(read.Name) {
		c.foreign = append(c.foreign, foreignName{entity: entity.Text, kind: FieldSymbol, name: nameOf(read)})
	}
	return anyType
}

func (c *checker) expectNumbers(n *expr.Node) {
	for _, arg := range n.Args {
		c.expect(arg, Int, "a number")
	}
}

func (c *checker) checkComparable(left *expr.Node, leftType Type, right *expr.Node) {
	rightType := c.typeOf(right)
	loose := func(t Type) bool { return t == anyType || t == Untyped }
	if !loose(leftType) && !loose(rightType) && leftType.baseType() != rightType.baseType() {
		c.report(typeMismatch, right.At, "%#q is %s, and cannot be compared with %s",
			left, leftType.description(), rightType.description())
		return
	}
	c.resolveStateName(left, right)
	c.resolveStateName(right, left)
}

// resolveStateName resolves a string that is compared with a status.
func (c *checker) resolveStateName(status, other *expr.Node) {
	if other.Value.Kind() != value.String {
		return
	}
	isRelated := status.Op == expr.Related && status.Args[2].Op == expr.Status
	switch {
	case status.Op == expr.Member && status.Args[0].Op == expr.Status && other.Value.Text() != "":
		c.resolve(c.ranged, StateSymbol, nameOf(other))
	case !isRelated && status.Op != expr.Status && (status.Op != expr.Member || status.Args[0].Op != expr.Status):
	case other.Value.Text() == "":
		c.report(unknownName, other.At, "a status is never the empty string").Help = "a missing record has the status null"
	case isRelated:
		c.foreign = append(c.foreign, foreignName{entity: status.Args[0].Name, kind: StateSymbol, name: nameOf(other)})
	default:
		c.resolve(c.Entity, StateSymbol, nameOf(other))
	}
}

func (c *checker) checkMembership(item, members *expr.Node) {
	if members.Op != expr.List {
		c.expect(item, String, "a string")
		c.expect(members, List, "a list")
		return
	}
	itemType := c.typeOf(item)
	for _, member := range members.Args {
		c.checkComparable(item, itemType, member)
	}
}
