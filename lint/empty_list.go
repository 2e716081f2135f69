package lint

import (
	"fmt"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

var emptyListGate = &rule{
	Rule: warning("empty-list-gate", "A guard requires a status of every record in a list, and is false while the list is empty."),
	check: func(p *pass) {
		mayBeEmpty := map[ir.FieldID][]bool{}
		for b := range p.blocks {
			for _, clause := range b.Guard {
				list, link := p.requiredList(clause.Cond)
				if list == ir.None || readsField(b.Block, list) {
					continue
				}
				if mayBeEmpty[list] == nil {
					mayBeEmpty[list] = p.findEmptyStates(list)
				}
				states := slices.DeleteFunc(slices.Clone(ir.StatesOrAll(p.Entity, b.From)), func(s ir.StateID) bool { return !mayBeEmpty[list][s] })
				if name := p.Fields[list].Name; len(states) > 0 {
					p.report(clause.At, b.action.Name+"."+name, "%s is refused while the list %#q is empty, as it can be in %s",
						b.action.Name, name, p.stateNames(states)).
						Help = fmt.Sprintf("if no %s is needed, write `empty(%s) || ...` or remove `required`; otherwise add `len(%[2]s) > 0`", link.Type, name)
					break
				}
			}
		}
	},
}

// requiredList returns the declared list through which a clause demands that records exist, or None.
func (p *pass) requiredList(clause *ir.Expr) (ir.FieldID, ir.Link) {
	if clause.Op == ir.And && len(clause.Args) > 0 {
		clause = clause.Args[0] // a guard table with allowed and forbidden statuses
	}
	if clause.Op.Class() != ir.TestClass || len(clause.Args) < 2 || clause.Args[0].Op != ir.RelatedStatus || clause.Args[1].Op != ir.Literal {
		return ir.None, ir.Link{}
	}
	link, isNull := p.Links[clause.Args[0].Link], clause.Args[1].Value.Kind() == value.Null
	requiresRecord := clause.Op == ir.Ne && isNull || (clause.Op == ir.Eq || clause.Op == ir.OneOf) &&
		!slices.ContainsFunc(clause.Args[1:], func(x *ir.Expr) bool { return x.Value.Kind() == value.Null })
	if !requiresRecord || link.Field == ir.None || p.Fields[link.Field].Kind != ir.ListField {
		return ir.None, ir.Link{}
	}
	return link.Field, link
}

// readsField reports whether a guard tests a field itself, which shows that its author has considered the empty case.
func readsField(b *ir.Block, field ir.FieldID) (found bool) {
	for _, clause := range b.Guard {
		clause.Cond.Walk(func(x *ir.Expr) { found = found || x.Op == ir.FieldRef && x.Field == field })
	}
	return found
}

// findEmptyStates computes, by a forward data-flow analysis, the states in which a list may be empty.
func (p *pass) findEmptyStates(list ir.FieldID) []bool {
	mayBeEmpty := make([]bool, len(p.States))
	var worklist []ir.StateID
	mark := func(state ir.StateID) {
		if !mayBeEmpty[state] {
			mayBeEmpty[state], worklist = true, append(worklist, state)
		}
	}
	if p.Fields[list].Initial.Empty() {
		mark(p.Initial)
	}
	successors := map[ir.StateID][]ir.StateID{}
	for b := range p.blocks {
		lastWrite := ir.None
		for i := range b.Effects {
			if b.Effects[i].Field == list && b.Effects[i].Op.WritesField() {
				lastWrite = i
			}
		}
		isGated := readsField(b.Block, list) || slices.ContainsFunc(b.Guard, func(c ir.Clause) bool {
			field, _ := p.requiredList(c.Cond)
			return field == list
		})
		for _, from := range ir.StatesOrAll(p.Entity, b.From) {
			to := b.To
			if to == ir.None {
				to = from
			}
			if lastWrite != ir.None && b.Effects[lastWrite].Op != ir.Append {
				mark(to)
			} else if lastWrite == ir.None && !isGated {
				successors[from] = append(successors[from], to)
			}
		}
	}
	for len(worklist) > 0 {
		from := worklist[0]
		worklist = worklist[1:]
		for _, to := range successors[from] {
			mark(to)
		}
	}
	return mayBeEmpty
}
