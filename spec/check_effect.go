package spec

import (
	"github.com/temper/temper/spec/expr"
	"github.com/temper/temper/value"
)

func (c *checker) checkEffects(effects []*expr.Statement) {
	readAs := map[string]Type{}
	for _, s := range effects {
		expected := c.checkStatement(s)
		if expected == anyType {
			continue
		}
		s.Arg.Walk(func(n *expr.Node) {
			if n.Op != expr.Param {
				return
			}
			if earlier, read := readAs[n.Name]; read && earlier != expected {
				c.report(typeMismatch, n.At, "the parameter %#q is read as %s here, and as %s before",
					n.Name, expected.description(), earlier.description())
			}
			readAs[n.Name] = expected
		})
	}
}

// checkStatement returns the type that s needs its argument to have.
func (c *checker) checkStatement(s *expr.Statement) Type {
	switch s.Verb {
	case expr.Set:
		return c.checkAssignment(s)
	case expr.Increase, expr.Decrease:
		c.checkTarget(s.Field, Counter)
		return c.checkArgument(s.Arg, Counter)
	case expr.Append, expr.Remove:
		c.checkTarget(s.Field, List)
		return c.checkArgument(s.Arg, String)
	case expr.RemoveAt:
		c.checkTarget(s.Field, List)
		return c.checkArgument(s.Arg, Counter)
	case expr.Spawn:
		c.checkSpawn(s)
	case expr.Schedule:
		c.warnIfOutput(c.resolve(c.Entity, ActionSymbol, c.requireName(s.Subject)))
		c.checkArgument(s.Arg, Counter)
	case expr.ScheduleAt:
		c.warnIfOutput(c.resolve(c.Entity, ActionSymbol, c.requireName(s.Subject)))
		c.expectStringOrList(s.Field, c.fieldType(s.Field, true))
	case expr.Emit, expr.Call:
	}
	return anyType
}

// requireName reports a name that was written as the empty string. One that a table left out has no position.
func (c *checker) requireName(n *expr.Node) Name {
	if n.Value.Text() == "" && n.At.Line > 0 {
		c.report(badValue, n.At, "expected a name, found the empty string")
	}
	return nameOf(n)
}

func (c *checker) declaredType(n *expr.Node) Type {
	if v := c.Entity.variables[c.resolve(c.Entity, FieldSymbol, nameOf(n)).Text]; v != nil {
		return v.Type
	}
	return anyType
}

func (c *checker) checkTarget(n *expr.Node, expected Type) {
	if found := c.declaredType(n); found != anyType && found != expected {
		c.reportMismatch(n, found, expected.description())
	}
}

func (c *checker) checkAssignment(s *expr.Statement) Type {
	found := c.declaredType(s.Field)
	switch {
	case s.Worded && s.Arg.Op == expr.Param && found != Counter && found != anyType: // set_counter_from_param
		c.reportMismatch(s.Field, found, "a counter")
	case found == Untyped:
		c.reportMismatch(s.Field, found, "a counter, a bool, a string or a list")
	case found == Ref:
		return c.checkArgument(s.Arg, String)
	default:
		return c.checkArgument(s.Arg, found)
	}
	return anyType
}

// checkArgument checks a value that is stored in a variable of the expected type, which it returns.
func (c *checker) checkArgument(n *expr.Node, expected Type) Type {
	var found Type
	if n.Op == expr.Name && expected == String && !c.Entity.states[n.Name] {
		found = c.fieldType(n, true) // only a string variable can hold whatever an undeclared field does
	} else {
		found = c.typeOf(n)
	}
	isLiteral := n.Op == expr.Literal
	switch {
	case expected == anyType || found == anyType && !isLiteral:
	case isLiteral && expected == Counter && (n.Value.Kind() != value.Int || n.Value.Int() < 0):
		c.reportMismatch(n, found, expectedCount)
	case found.baseType() != expected.baseType():
		c.reportMismatch(n, found, expected.description())
	}
	return expected
}

func (c *checker) checkSpawn(s *expr.Statement) {
	var action Name
	if s.Subject != nil {
		action = c.requireName(s.Subject)
	}
	c.recordActionUse(c.requireName(s.Type), action)
	if s.Field != nil {
		c.rejectReserved(nameOf(s.Field))
		if v := c.Entity.variables[c.recordFieldUse(nameOf(s.Field)).Text]; v != nil && v.Type != String && v.Type != anyType {
			c.reportMismatch(s.Field, v.Type, "a string to store the id in")
		}
	}
	if s.Arg != nil {
		c.checkArgument(s.Arg, String)
	}
	seen := uniqueNames{}
	for _, field := range s.Copy {
		c.declareUnique(seen, "the copy of", c.recordFieldUse(nameOf(field)))
	}
}
