package ir

import (
	"errors"
	"fmt"
	"slices"

	"github.com/temper/temper/spec/expr"
)

// InvariantSource is an assertion about every record of a type, in the expression language.
type InvariantSource struct{ Entity, Name, Assert string }

// WithInvariants returns a copy of p with more invariants of the kind Assertion, each after those of its type. Fields,
// links and aggregates that they need are appended, so every id of p keeps its meaning. Steps are unchanged.
func (p *Program) WithInvariants(sources []InvariantSource) (*Program, error) {
	c := reopen(p)
	for _, source := range sources {
		if err := c.addInvariant(source); err != nil {
			return nil, fmt.Errorf("invariant %s of %s: %w", source.Name, source.Entity, err)
		}
	}
	for _, e := range c.entities {
		e.resolveRelatedFields()
	}
	if err := c.program.Validate(); err != nil {
		return nil, err
	}
	return c.program, nil
}

// reopen returns a compiler that can append conditions to a copy of p.
func reopen(p *Program) *compiler {
	c := &compiler{program: &Program{}, ids: map[string]EntityID{}}
	for id, original := range p.Entities {
		node := new(*original)
		node.Fields, node.Links = slices.Clip(node.Fields), slices.Clip(node.Links)
		node.Aggregates, node.Invariants = slices.Clip(node.Aggregates), slices.Clip(node.Invariants)
		e := &entityCompiler{
			compiler: c, node: node, fieldIDs: map[string]FieldID{"id": IDField}, linkIDs: map[Link]LinkID{},
			aggregateIDs: map[string]AggregateID{}, related: map[*Expr]string{},
		}
		for i := range node.Fields {
			e.fieldIDs[node.Fields[i].Name] = FieldID(i)
		}
		for i, link := range node.Links {
			e.linkIDs[link] = LinkID(i)
		}
		for i := range node.Aggregates {
			e.aggregateIDs[node.AggregateSignature(&node.Aggregates[i])] = AggregateID(i)
		}
		c.ids[node.Name], c.entities, c.program.Entities = EntityID(id), append(c.entities, e), append(c.program.Entities, node)
	}
	return c
}

func (c *compiler) addInvariant(source InvariantSource) error {
	id := c.entityID(source.Entity)
	if id == None {
		return errors.New("the type is not loaded")
	}
	assert, syntaxErr := expr.ParseCondition(source.Assert, nil)
	if syntaxErr != nil {
		return syntaxErr
	}
	var unsupported *expr.Node
	assert.Walk(func(n *expr.Node) {
		switch {
		case n.Op == expr.Param || n.Op == expr.Ordering:
			unsupported = n
		case n.Op == expr.Aggregate && unsupported == nil:
			unsupported = n.AggregateParts().ForeignRead()
		}
	})
	if unsupported != nil {
		return fmt.Errorf("%#q cannot stand here", unsupported)
	}
	e := c.entities[id]
	e.node.Invariants = append(e.node.Invariants, Invariant{
		Name: source.Name, At: e.node.At, Assert: scope{entityCompiler: e}.condition(assert), Text: assert.String(), First: None, Later: None,
	})
	return nil
}
