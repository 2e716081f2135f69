package vectors

import (
	"fmt"
	"maps"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

const (
	// aggregateEntity is the entity of the variables that say how many members the groups of an aggregate get.
	aggregateEntity = "#aggregate"
	maxMembers      = 1000
)

func newAggregateVariable(aggregate *jit.Aggregate) variable {
	return variable{key{aggregateEntity, aggregate.Signature()}, "members"}
}

// Total implements [jit.Aggregator] by a scan, once the world has listed the members of the group.
func (w *world) Total(aggregate *jit.Aggregate, group string) (value.Value, error) {
	if w.listMembers != nil {
		for _, member := range w.listMembers(aggregate, group) {
			if _, err := w.load(member); err != nil {
				return value.Value{}, err
			}
		}
	}
	total := value.OfInt(0)
	for _, record := range w.live {
		if record != nil && record.Entity() == aggregate.Entity() {
			if k, amount, ok := aggregate.Contribution(record); ok && k == group {
				total = total.Add(amount)
			}
		}
	}
	return total, nil
}

// listMembers returns records that each add 1 to a group, as many as the aggregate's variable says. It adds two that
// must not count: one of another group, and one that fails the filter.
func (s *testCase) listMembers(aggregate *jit.Aggregate, group string) (members []Record) {
	node := jitraw.Node(aggregate.Entity())
	definition := &node.Aggregates[aggregate.Index()]
	add := func(passes bool, name, memberGroup string) {
		template, found := s.findMember(node, definition, passes)
		if !found {
			return
		}
		template.ID, template.Fields = fmt.Sprintf("%s/aggregate-%d-%s", group, aggregate.Index(), name), maps.Clone(template.Fields)
		if definition.Key > ir.IDField {
			template.Fields[node.Fields[definition.Key].Name] = value.OfString(memberGroup)
		}
		members = append(members, template)
	}
	for i := range s.value(newAggregateVariable(aggregate)).Int() {
		add(true, fmt.Sprint(i+1), group)
	}
	if aggregate.Keyed() {
		add(true, "other-group", textPrefix+"other-group")
	}
	if definition.Filter != nil {
		add(false, "filtered-out", group)
	}
	return members
}

type memberQuery struct {
	aggregate *ir.Aggregate
	passes    bool
}

// findMember returns a record whose term is 1, and which passes the filter or fails it.
func (g *generator) findMember(node *ir.Entity, aggregate *ir.Aggregate, passes bool) (Record, bool) {
	member, cached := g.members[memberQuery{aggregate, passes}]
	if cached {
		return member, member.Status != ""
	}
	s := g.newTestCase(node, nil, &ir.Block{}, ir.StatesOrAll(node, nil))
	conditions := []*ir.Expr{aggregate.Filter, nil}
	if !passes {
		conditions[0] = expr(ir.Not, aggregate.Filter)
	}
	if aggregate.Term != nil {
		conditions[1] = expr(ir.Eq, aggregate.Term, literal(value.OfInt(1)))
	}
	conditions = slices.DeleteFunc(conditions, func(x *ir.Expr) bool { return x == nil })
	if s.solve(func() []goal { return s.buildGoals(s.root, expr(ir.And, conditions...), true) }) {
		member, _ = s.record(s.root.key)
	}
	g.members[memberQuery{aggregate, passes}] = member
	return member, member.Status != ""
}
