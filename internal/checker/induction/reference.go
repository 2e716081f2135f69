package induction

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// reference is a field of a view's type that holds the id of a record, or a static id.
type reference struct {
	target *encode.Entity
	field  ir.FieldID
	id     *ir.Expr
}

// findReferences returns the references of each type: its links, `ref`s, the fields that store a parameter through
// which a guard reads, the keys of aggregates that another type compares with its id, and the fields that reactions
// copy to or from any of those.
func findReferences(schema *encode.Schema, types []*encode.Entity) map[*encode.Entity][]reference {
	references, added := map[*encode.Entity][]reference{}, true
	add := func(source *encode.Entity, field ir.FieldID, target ir.EntityID) {
		known := func(r reference) bool { return r.field == field && r.target.ID == target }
		usable := field == ir.IDField && target != source.ID || field > ir.IDField && source.IsModelled(field) && source.Fields[field].Kind == ir.AnyField
		if target != ir.None && usable && !slices.ContainsFunc(references[source], known) {
			references[source] = append(references[source], reference{schema.Entities[target], field, fieldExpr(field)})
			added = true
		}
	}
	for _, entity := range types {
		for _, link := range entity.Links {
			if link.Static != "" && link.Target != ir.None {
				references[entity] = append(references[entity], reference{schema.Entities[link.Target], ir.None, literalExpr(value.OfString(link.Static))})
			}
			if add(entity, link.Field, link.Target); link.Field == ir.IDField && link.Target != ir.None {
				add(schema.Entities[link.Target], ir.IDField, entity.ID)
			}
			add(entity, ir.FieldID(slices.IndexFunc(entity.Fields, func(f ir.Field) bool { return f.Name == link.Param })), link.Target)
		}
		for _, ref := range entity.RefFields {
			add(entity, ref.Field, ir.EntityID(slices.IndexFunc(schema.Entities, func(e *encode.Entity) bool { return e.Name == ref.Type })))
		}
		for effect := range entity.Effects() {
			if effect.Child != nil {
				add(entity, effect.Field, effect.Child.Target)
			}
		}
		visitTests(entity, func(x *ir.Expr, _ *ir.Block) {
			if x.Op == ir.AggregateRef && x.Entity != ir.None && len(x.Args) > 0 && x.Args[0].Op == ir.FieldRef && x.Args[0].Field == ir.IDField {
				add(schema.Entities[x.Entity], schema.Entities[x.Entity].Aggregates[x.Aggregate].Key, entity.ID)
			}
		})
	}
	for copies := listCopies(schema, types); added; {
		added = false
		for _, c := range copies {
			if c.source.id == ir.IDField {
				add(c.target.entity, c.target.id, c.source.entity.ID)
				continue
			}
			for _, ends := range [...][2]field{{c.source, c.target}, {c.target, c.source}} {
				for _, r := range references[ends[0].entity] {
					if r.field == ends[0].id {
						add(ends[1].entity, ends[1].id, r.target.ID)
					}
				}
			}
		}
	}
	return references
}

type field struct {
	entity *encode.Entity
	id     ir.FieldID
}

// fieldCopy says that a reaction passes one field as a parameter that its target stores in another.
type fieldCopy struct{ source, target field }

func listCopies(schema *encode.Schema, types []*encode.Entity) (copies []fieldCopy) {
	for _, entity := range types {
		ir.EachReaction(entity.Entity, func(_ ir.ActionID, trigger *ir.Trigger) {
			if trigger.Target == ir.None || trigger.Action == ir.None {
				return
			}
			target := schema.Entities[trigger.Target]
			for _, arg := range trigger.Args {
				stored := ir.FieldID(slices.IndexFunc(target.Fields, func(f ir.Field) bool { return f.Name == arg.Name }))
				if arg.From.Op == ir.FieldRef && stored > ir.IDField {
					copies = append(copies, fieldCopy{field{entity, arg.From.Field}, field{target, stored}})
				}
			}
		})
	}
	return copies
}
