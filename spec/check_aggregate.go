package spec

import (
	"fmt"
	"maps"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec/expr"
)

// checkAggregate checks the form of an aggregate and the value of its key. The linker checks what it reads of the ranged
// type, once all files are read.
func (c *checker) checkAggregate(n *expr.Node) Type {
	parts, before := n.AggregateParts(), len(c.findings)
	c.recordTypeUse(nameOf(parts.Type))
	switch {
	case c.slot.aggregates == noAggregates:
		c.report(badValue, n.At, "%s cannot read an aggregate", c.slot.title).
			Help = "aggregates may stand in invariants, in `eventually` and, with a key, in the guards of actions and triggers"
	case c.slot.aggregates == keyedAggregates && parts.KeyField == nil:
		c.reportAggregateForm(n.At, parts, "an aggregate in "+c.slot.title+" needs a key")
	}
	if key := parts.KeyValue; key != nil && key.Op == expr.Param {
		c.checkParam(key)
	} else if key != nil {
		c.expectID(key, (&checker{reader: c.reader}).fieldType(key, true))
	}
	if read := parts.ForeignRead(); read != nil {
		c.reportAggregateForm(read.At, parts, fmt.Sprintf("outside its key, an aggregate can read only constants and the fields of %#q, not %#q",
			parts.Variable, read))
	}
	if len(c.findings) == before {
		c.aggregates = append(c.aggregates, parts)
	}
	if parts.Function == expr.Exists || parts.Function == expr.All {
		return Bool
	}
	return Int
}

func (c *checker) reportAggregateForm(at finding.Position, parts expr.AggregateParts, message string) {
	c.report(badValue, at, "%s", message).Help = "the form is " + expr.AggregateForm(parts.Function) +
		": the key is one top-level `x.key == v`, where v is Id, a field or params.p, and the rest reads only constants and x"
}

func (c *checker) expectID(n *expr.Node, found Type) {
	if found != anyType && found.baseType() != String {
		c.reportMismatch(n, found, "an id as the key of an aggregate")
	}
}

// memberType returns the type of a field of the record that an aggregate binds.
func (c *checker) memberType(n *expr.Node) Type {
	field := n.Args[0]
	if field.Op == expr.Status || isID(field.Name) {
		return String
	}
	symbol := Symbol{Kind: FieldSymbol, Entity: c.ranged.Name.Text, Name: field.Name}
	if v := c.ranged.variables[field.Name]; v != nil {
		c.recordOccurrence(symbol, field.At, false)
		return v.Type
	}
	if c.requireDeclared {
		c.resolve(c.ranged, FieldSymbol, nameOf(field))
	} else {
		c.foreign = append(c.foreign, foreignName{entity: symbol.Entity, kind: FieldSymbol, name: nameOf(field)})
	}
	return anyType
}

// checkAggregates checks the types of what the aggregates of a file read of the records that they range over.
func (l *linker) checkAggregates(r *reader) {
	for _, parts := range r.aggregates {
		entity := nameOf(parts.Type)
		c := &checker{reader: r, ranged: l.lookUp(r, entity.Text)}
		if c.ranged == nil {
			l.reportMissingRange(r, entity)
			continue
		}
		if parts.KeyField != nil {
			l.checkKeyField(c, parts.KeyField)
		}
		for _, test := range parts.Filter {
			c.expectCondition(test)
		}
		switch parts.Function {
		case expr.All:
			c.expectCondition(parts.Body)
		case expr.Sum:
			c.requireDeclared = true // so that the term is an integer on every record
			c.expect(parts.Body, Int, "a number")
		}
	}
}

// checkKeyField accepts an undeclared field, like any reference, unless it is a misspelling of one that the ranged type names.
func (l *linker) checkKeyField(c *checker, member *expr.Node) {
	name := nameOf(member.Args[0])
	if c.ranged.variables[name.Text] != nil || isID(name.Text) {
		c.expectID(member, c.memberType(member))
		return
	}
	symbol := Symbol{Kind: FieldSymbol, Entity: c.ranged.Name.Text, Name: name.Text}
	c.recordOccurrence(symbol, name.At, false)
	if c.ranged.mentioned[name.Text] || l.mayBeStored(symbol) {
		return
	}
	if suggestion, _ := findNearest(name.Text, slices.Values(slices.Sorted(maps.Keys(c.ranged.mentioned))), 1); len(suggestion) >= minParamTypoLength {
		f := c.report(unknownName, name.At, "%s has no field %#q", symbol.Entity, name.Text)
		f.Name = name.Text
		proposeFix(f, name.Text, suggestion)
	}
}

func (l *linker) reportMissingRange(r *reader, entity Name) {
	if l.failed[normalizeTypeName(entity.Text)] {
		return
	}
	f := r.report(unknownName, entity.At, "an aggregate ranges over a loaded type, and %#q is not loaded", entity.Text)
	f.Name, f.Help = entity.Text, "add the directory that holds its spec with another --specs-dir"
	if suggestion := l.findMisspelledType(entity.Text); suggestion != "" {
		proposeFix(f, entity.Text, suggestion)
	}
}
