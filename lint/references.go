package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
)

var unsetReference = &rule{
	Rule:          warning("unset-reference", "A condition or a trigger goes through a reference that nothing sets."),
	needsWholeSet: true,
	check: func(p *pass) {
		written, references := p.writtenFields(), p.references()
		for id, f := range p.Fields {
			// To declare an input is to say that a record gets it when it is made.
			if !references[ir.FieldID(id)] || written[id] || f.Declared && (f.Input || !f.Initial.Empty()) || p.isCarried(f.Name) {
				continue
			}
			if at := p.firstUse(&f); f.Input {
				p.report(at, f.Name, "the reference %#q is not declared, and no action sets it", f.Name).
					Help = "correct the name or, if a record gets it when it is made, declare it in a [[state]]"
			} else {
				p.report(at, f.Name, "nothing sets the reference %#q, so it never finds a record", f.Name).Help = suggestWrite(&f)
			}
		}
	},
}

// firstUse returns where a field is declared or, if it is not, where it is first named.
func (p *pass) firstUse(f *ir.Field) finding.Position {
	if f.Declared {
		return f.At
	}
	if p.uses == nil {
		p.uses = map[spec.Symbol]finding.Position{}
		for _, file := range p.set.Files {
			for _, use := range slices.Backward(file.Names) {
				if file.Entity != nil && use.Entity == file.Entity.Name.Text {
					p.uses[use.Symbol] = use.At
				}
			}
		}
	}
	return cmp.Or(p.uses[spec.Symbol{Kind: spec.FieldSymbol, Entity: p.Name, Name: f.Name}], f.At)
}

// references returns the fields that must hold an id for a read or a trigger to find its record.
func (p *pass) references() map[ir.FieldID]bool {
	fields := map[ir.FieldID]bool{}
	ir.EachCondition(p.Entity, func(cond *ir.Expr, _ *ir.Action) {
		eachLink(cond, func(link ir.LinkID) { fields[p.Links[link].Field] = true })
	})
	ir.EachReaction(p.Entity, func(_ ir.ActionID, reaction *ir.Trigger) {
		if reaction.Resolver == ir.ByLink {
			fields[p.Links[reaction.Link].Field] = true
		}
	})
	for _, aggregate := range p.Aggregates {
		fields[aggregate.Key] = true
	}
	delete(fields, ir.IDField)
	return fields
}

func eachLink(cond *ir.Expr, visit func(ir.LinkID)) {
	cond.Walk(func(x *ir.Expr) {
		if ir.IsRelated(x) {
			visit(x.Link)
		}
	})
}

var staleReference = &rule{
	Rule: warning("stale-reference", "A guard reads through a reference that the same action then stores, so it checks the old record."),
	check: func(p *pass) {
		for b := range p.blocks {
			reported := map[ir.FieldID]bool{}
			for _, clause := range b.Guard {
				eachLink(clause.Cond, func(id ir.LinkID) {
					if link := p.Links[id]; link.Field != ir.None && !reported[link.Field] && b.storesParam(link.Field) {
						reported[link.Field] = true
						name := p.Fields[link.Field].Name
						p.report(clause.At, b.action.Name+"."+name, "the guard of %s reads %#q before the action stores it, so the %s that is sent is not checked",
							b.action.Name, name, link.Type).Help = fmt.Sprintf("read `%s[params.%s]`, or store %#[2]q in an earlier action and take it out of these `params`", link.Type, name)
					}
				})
			}
		}
	},
}

// storesParam reports whether a caller can set a field through the block. A guard about the child that a spawn is about
// to replace is meant to read the old one, so effects do not count.
func (b block) storesParam(field ir.FieldID) bool {
	for _, param := range b.Params {
		if param.Store == field {
			return true
		}
	}
	return false
}

var missingType = &rule{
	Rule:          warning("missing-type", "A ref, a spawn or a trigger names an entity type that is not loaded."),
	needsWholeSet: true,
	verdict:       "unknown-target",
	check: func(p *pass) {
		reported := map[string]bool{"": true}
		ir.EachCondition(p.Entity, func(cond *ir.Expr, _ *ir.Action) { // the loader warns of these
			eachLink(cond, func(link ir.LinkID) { reported[p.Links[link].Type] = true })
		})
		check := func(at finding.Position, name, entity string) {
			if !reported[entity] && p.set.Entity(entity) == nil {
				reported[entity] = true
				p.report(at, name, "the type %s is not loaded", entity).
					Help = "correct the name, or add the directory that holds its spec with another --specs-dir"
			}
		}
		ir.EachReaction(p.Entity, func(_ ir.ActionID, reaction *ir.Trigger) { check(reaction.At, reaction.Name, reaction.Type) })
		checkRef := func(name, entity spec.Name) { check(entity.At, name.Text, entity.Text) }
		for _, v := range p.source.Variables {
			checkRef(v.Name, v.RefType)
		}
		for b := range p.blocks {
			for _, param := range b.source.Params {
				checkRef(param.Name, param.RefType)
			}
		}
	},
}
