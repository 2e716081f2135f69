package spec

import (
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/tomltree"
	"github.com/temper/temper/spec/expr"
	"github.com/temper/temper/value"
)

// builder makes the nodes that a table stands for, at the table's position.
type builder struct {
	*reader
	table *node
	at    finding.Position
}

func (r *reader) builder(t *node) builder { return builder{r, t, r.valueAt(t)} }

func (b builder) op(op expr.Op, args ...*expr.Node) *expr.Node {
	return &expr.Node{Op: op, Args: args, At: b.at}
}

func (b builder) constant(v value.Value) *expr.Node { return literal(v, b.at) }

// join leaves out the operands that are nil, which did not parse.
func (b builder) join(op expr.Op, args ...*expr.Node) *expr.Node {
	switch args = slices.DeleteFunc(args, func(n *expr.Node) bool { return n == nil }); len(args) {
	case 0:
		return b.constant(value.OfBool(op == expr.And))
	case 1:
		return args[0]
	}
	return b.op(op, args...)
}

func (b builder) fieldIn(keys ...string) *expr.Node { return b.name(b.table, keys...).node(expr.Name) }

func (b builder) valueIn(n *node) *expr.Node {
	switch {
	case n == nil:
		return b.constant(value.OfNull())
	case n.Kind == tomltree.String:
		return b.nameIn(n).literal()
	}
	return literal(n.Value(), b.valueAt(n))
}

func (b builder) listOf(key string) *expr.Node {
	if n := b.table.Get(key); n != nil {
		asArray(n)
	}
	list := b.op(expr.List)
	for _, item := range b.table.List(key) {
		list.Args = append(list.Args, b.valueIn(item))
	}
	return list
}

func (b builder) relatedStatus() *expr.Node {
	return b.op(expr.Related, b.fieldIn("entity_type"), b.fieldIn("entity_id_source"), b.op(expr.Status))
}

// readClauses reads one item of an action's guard. A table is one clause.
func (r *reader) readClauses(item *node) []*expr.Node {
	if item.Kind == tomltree.Table {
		return []*expr.Node{r.builder(item).guard()}
	}
	if condition := parseExpression(r, item, expr.ParseCondition); condition != nil {
		return condition.Conjuncts()
	}
	return nil
}

func (b builder) guard() *expr.Node {
	variable := b.fieldIn("var", "reference")
	switch text(b.table, "type") {
	case "min_count":
		return b.op(expr.Ge, variable, b.number(b.table, "min"))
	case "max_count":
		return b.op(expr.Lt, variable, b.number(b.table, "max"))
	case "is_true":
		return variable
	case "is_false":
		return b.op(expr.Not, variable)
	case "list_contains":
		return b.op(expr.In, b.name(b.table, "value").literal(), variable)
	case "list_length_min":
		return b.op(expr.Ge, b.op(expr.Len, variable), b.number(b.table, "min"))
	case "state_in":
		return b.op(expr.In, b.op(expr.Status), b.listOf("values"))
	case "reference_equals":
		same := b.op(expr.Eq, b.name(b.table, "param").node(expr.Param), variable)
		return b.op(expr.And, b.op(expr.Not, b.op(expr.Empty, variable)), same)
	case "cross_entity_state":
		return b.crossEntityGuard()
	}
	return b.join(expr.And)
}

func (b builder) crossEntityGuard() *expr.Node {
	allowed, forbidden := b.listOf("required_status"), b.listOf("forbidden_status")
	mustExist := flag(b.table, "required")
	var tests []*expr.Node
	if len(allowed.Args) > 0 {
		tests = append(tests, b.op(expr.In, b.relatedStatus(), allowed))
	} else if mustExist {
		tests = append(tests, b.op(expr.Ne, b.relatedStatus(), b.constant(value.OfNull())))
	}
	if len(forbidden.Args) > 0 {
		tests = append(tests, b.op(expr.NotIn, b.relatedStatus(), forbidden))
	}
	if len(tests) == 0 {
		b.report(ignoredKey, b.at, "this guard tests nothing").Help = "give it `required_status`, `forbidden_status` or `required = true`"
	}
	if len(allowed.Args) > 0 && !mustExist {
		return b.op(expr.Or, b.op(expr.Empty, b.fieldIn("entity_id_source")), b.join(expr.And, tests...))
	}
	return b.join(expr.And, tests...)
}

// joined reads the strings and tables under a key as one condition.
func (b builder) joined(op expr.Op, key string, lower func(builder) *expr.Node) *expr.Node {
	var args []*expr.Node
	for _, item := range b.table.List(key) {
		if item.Kind == tomltree.Table {
			args = append(args, lower(b.builder(item)))
		} else {
			args = append(args, parseExpression(b.reader, item, expr.ParseCondition))
		}
	}
	return b.join(op, args...)
}

func (b builder) triggerGuard() *expr.Node {
	switch text(b.table, "type") {
	case "field_equals":
		return b.op(expr.Eq, b.fieldIn("field"), b.valueIn(b.table.Get("value")))
	case "field_in":
		return b.op(expr.In, b.fieldIn("field"), b.listOf("values"))
	case "bool_true":
		return b.fieldIn("field")
	case "bool_false":
		return b.op(expr.Eq, b.fieldIn("field"), b.constant(value.OfBool(false)))
	case "state_in":
		return b.op(expr.In, b.op(expr.Status), b.listOf("values"))
	case "cross_entity_state_in":
		return b.op(expr.In, b.relatedStatus(), b.listOf("required_status"))
	case "any_of":
		return b.joined(expr.Or, "guards", builder.triggerGuard)
	case "not":
		return b.op(expr.Not, b.joined(expr.And, "guard", builder.triggerGuard))
	}
	return b.joined(expr.And, "guards", builder.triggerGuard)
}

// predicate lowers a part of a field invariant, whose form is told by the keys that it has.
func (b builder) predicate() *expr.Node {
	t := b.table
	b.requireKey(t, "a predicate", "equals", "absent", "empty", "all_of", "any_of", "not")
	if leaf := firstValue(t, "equals", "absent", "empty"); leaf != nil {
		b.requireKey(t, "a predicate", "field")
		return b.leafPredicate(leaf)
	}
	parts := firstValue(t, "all_of", "any_of", "not")
	if parts == nil {
		return nil
	}
	if field := t.Get("field"); field != nil {
		b.report(badValue, b.keyAt(field), "a predicate with %#q has no `field`", parts.Key)
	}
	if len(parts.Items) == 0 {
		b.report(badValue, b.keyAt(parts), "%#q needs at least one predicate", parts.Key)
	}
	switch parts.Key {
	case "any_of":
		return b.joined(expr.Or, parts.Key, builder.predicate)
	case "not":
		return b.op(expr.Not, b.joined(expr.And, parts.Key, builder.predicate))
	}
	return b.joined(expr.And, parts.Key, builder.predicate)
}

func (b builder) leafPredicate(leaf *node) *expr.Node {
	if leaf.Key == "equals" {
		return b.op(expr.Eq, b.fieldIn("field"), b.valueIn(leaf))
	}
	if leaf.Text != "true" {
		b.report(badValue, b.valueAt(leaf), "%#q can only be true", leaf.Key).Help = "wrap the predicate in `not`"
	}
	if leaf.Key == "empty" {
		return b.op(expr.Empty, b.fieldIn("field"))
	}
	return b.op(expr.Eq, b.fieldIn("field"), b.constant(value.OfNull()))
}

var constraintOps = map[string]expr.Op{
	"param_equals_field": expr.Eq, "param_not_equals_field": expr.Ne, "param_greater_than_field": expr.Gt,
}

// readConstraint returns nil for a constraint of an unknown kind.
func (c *checker) readConstraint(t *node) *expr.Node {
	b, param := c.builder(t), c.name(t, "param").node(expr.Param)
	if text(t, "kind") == "param_nonempty" {
		c.typeOf(param)
		return b.op(expr.NonBlank, param)
	}
	op, known := constraintOps[text(t, "kind")]
	if !known {
		return nil
	}
	test := b.op(op, param, b.fieldIn("field"))
	c.expectCondition(test)
	if v := c.Entity.variables[test.Args[1].Name]; v != nil && v.Type == List && op != expr.Gt {
		c.report(typeMismatch, test.Args[1].At, "a constraint cannot compare a parameter with the list %#q", v.Name.Text)
	}
	return test
}
