package jit

import (
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/value"
)

// statusPredicate is a test of one related status. With neither list it only asks that the record exist.
type statusPredicate struct {
	link            ir.LinkID
	allowed, denied []string
}

// statusPredicateAt returns the predicate that a clause is, or is half of: `S in R && S not in F` is one guard table but two clauses.
func statusPredicateAt(entity *ir.Entity, guard []ir.Clause, i int) (statusPredicate, bool) {
	for first := max(i-1, 0); first <= i && first+1 < len(guard); first++ {
		if g, ok := joinStatusPredicates(entity, guard[first].Cond, guard[first+1].Cond); ok {
			return g, true
		}
	}
	return statusPredicateOf(entity, guard[i].Cond)
}

func statusPredicateOf(entity *ir.Entity, cond *ir.Expr) (statusPredicate, bool) {
	if names, ok := namesTested(cond, ir.RelatedStatus, ir.OneOf, ir.Eq); ok {
		return statusPredicate{link: cond.Args[0].Link, allowed: names}, true
	}
	if names, ok := namesTested(cond, ir.RelatedStatus, ir.NoneOf, ir.Ne); ok {
		return statusPredicate{link: cond.Args[0].Link, denied: names}, true
	}
	switch {
	case len(cond.Args) != 2:
	case cond.Op == ir.Ne && cond.Args[0].Op == ir.RelatedStatus:
		return statusPredicate{link: cond.Args[0].Link}, cond.Args[1].Op == ir.Literal && cond.Args[1].Value.Kind() == value.Null
	case cond.Op == ir.And:
		return joinStatusPredicates(entity, cond.Args[0], cond.Args[1])
	case cond.Op == ir.Or:
		g, isPredicate := statusPredicateOf(entity, cond.Args[1])
		field, isEmpty := testedField(cond.Args[0], ir.Empty)
		return g, isPredicate && isEmpty && entity.Links[g.link].Field == field
	}
	return statusPredicate{}, false
}

func joinStatusPredicates(entity *ir.Entity, first, second *ir.Expr) (statusPredicate, bool) {
	if first.Op.Class() != ir.TestClass || second.Op.Class() != ir.TestClass {
		return statusPredicate{}, false
	}
	allow, ok1 := statusPredicateOf(entity, first)
	deny, ok2 := statusPredicateOf(entity, second)
	return statusPredicate{allow.link, allow.allowed, deny.denied},
		ok1 && ok2 && allow.link == deny.link && allow.denied == nil && deny.denied != nil
}

// namesTested returns the strings of `subject in [..]`, or the one of `subject == '..'`, for the given operators.
func namesTested(cond *ir.Expr, subject, many, one ir.Op) ([]string, bool) {
	if cond.Op != many && cond.Op != one || cond.Args[0].Op != subject {
		return nil, false
	}
	names := []string{}
	for _, arg := range cond.Args[1:] {
		if arg.Op != ir.Literal || arg.Value.Kind() != value.String {
			return nil, false
		}
		names = append(names, arg.Value.Text())
	}
	return names, true
}

// statusTest is the flat form of a statusPredicate on a loaded type.
type statusTest struct {
	field  ir.FieldID
	target *Entity
	states []ir.StateID // sorted
	allows bool         // those states, and no others; else all but those
}

// lowerStatusTest returns nil unless cond is a statusPredicate through a field.
func (e *Entity) lowerStatusTest(cond *ir.Expr) *statusTest {
	g, ok := statusPredicateOf(e.node, cond)
	if !ok || e.node.Links[g.link].Target == ir.None || e.node.Links[g.link].Field == ir.None {
		return nil
	}
	if slices.Contains(g.allowed, spec.DeletedStatus) || slices.Contains(g.denied, spec.DeletedStatus) {
		return nil // the evaluator asks the World: see Tombstones
	}
	link := &e.node.Links[g.link]
	t := &statusTest{field: link.Field, target: e.tables.entities[link.Target], allows: g.allowed != nil}
	if t.states = t.target.sortedStates(g.denied); t.allows {
		denied := t.states
		t.states = slices.DeleteFunc(t.target.sortedStates(g.allowed), func(id ir.StateID) bool { return hasState(denied, id) })
	}
	return t
}

func (e *Entity) sortedStates(names []string) (ids []ir.StateID) {
	for _, name := range names {
		if id, ok := e.statesBy[name]; ok {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

func hasState(sorted []ir.StateID, id ir.StateID) bool {
	_, found := slices.BinarySearch(sorted, id)
	return found
}

// testRelated is [block.evaluate] for a statusPredicate. It has a fast path for when the reference is the id of one record.
func (b *block) testRelated(c *clause, r *Record, p *Params, w World) Result {
	t := c.related
	if id := &r.fields[t.field].v; id.Kind() == value.String && id.Text() != "" {
		switch other, err := find(w, r, t.target, id.Text()); {
		case err != nil:
			return failed(err)
		case other == nil:
		case hasState(t.states, other.status) == t.allows:
			return Result{}
		default:
			return c.refused.refuse(r, value.OfString(other.Status()))
		}
	}
	return b.evaluate(c, r, p, w)
}
