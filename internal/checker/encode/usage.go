package encode

import (
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// VisitExpressions calls visit for each condition and value of an entity that a transaction or a check evaluates,
// with the action whose parameters it may read.
func VisitExpressions(e *ir.Entity, visit func(root *ir.Expr, in *ir.Action)) {
	ir.EachCondition(e, visit)
	for a := range e.Actions {
		for b := range e.Actions[a].Blocks {
			for i := range e.Actions[a].Blocks[b].Effects {
				visit(e.Actions[a].Blocks[b].Effects[i].Arg, &e.Actions[a])
			}
		}
	}
	ir.EachReaction(e, func(action ir.ActionID, trigger *ir.Trigger) {
		for _, arg := range trigger.Args {
			visit(arg.From, &e.Actions[action])
		}
	})
	for i := range e.Timeouts {
		for _, arg := range e.Timeouts[i].Args {
			visit(arg.From, nil)
		}
	}
	for i := range e.FieldInvariants {
		visit(e.FieldInvariants[i].Assert, nil)
	}
	for i := range e.CrossInvariants {
		visit(e.CrossInvariants[i].Assert, nil)
	}
	for i := range e.Aggregates {
		visit(e.Aggregates[i].Filter, nil)
		visit(e.Aggregates[i].Term, nil)
	}
}

// analyzeUsage registers the literals of an entity, and notes which fields it reads, of its own and of other types.
func (s *Schema) analyzeUsage(e *Entity) {
	VisitExpressions(e.source, func(root *ir.Expr, _ *ir.Action) {
		root.Walk(func(x *ir.Expr) {
			if owner, field := s.resolveField(e, x); owner != nil {
				owner.fields[field].isRead = true
			}
			if x.Op == ir.Literal {
				s.literals.register(x.Value)
			}
			if x.Op == ir.Contains || x.Op == ir.NotContains {
				s.analyzeListSearch(e, x.Args[0], x.Args[1])
			}
		})
	})
	for _, link := range e.Links {
		s.literals.register(value.OfString(link.Static))
	}
	for i := range e.Calls {
		s.literals.register(value.OfString(e.Calls[i].Name))
	}
	for i := range e.Fields {
		s.literals.register(e.Fields[i].Initial)
		e.fields[i].isRead = e.fields[i].isRead || e.Fields[i].Reference != ir.NoReference
	}
	for _, key := range e.Keys {
		for _, field := range key.Fields {
			e.fields[field].isRead = true
		}
	}
	for _, ref := range e.RefFields {
		e.fields[ref.Field].isRead, e.fields[ref.Field].isRef = true, true
	}
	ir.EachReaction(e.source, func(_ ir.ActionID, trigger *ir.Trigger) {
		if trigger.As != ir.None {
			e.fields[trigger.As].isRead = true
		}
	})
	for effect := range e.Effects() {
		s.analyzeEffect(e, effect)
	}
}

// resolveField returns the field that x reads, or a nil entity.
func (s *Schema) resolveField(e *Entity, x *ir.Expr) (*Entity, ir.FieldID) {
	switch {
	case x.Op == ir.FieldRef:
		return e, x.Field
	case x.Op == ir.RelatedField && x.Field != ir.None:
		return s.Entities[e.Links[x.Link].Target], x.Field
	}
	return nil, ir.None
}

func (s *Schema) analyzeEffect(e *Entity, effect *ir.Effect) {
	if effect.Field == ir.None {
		return
	}
	f := &e.fields[effect.Field]
	switch {
	case effect.Op == ir.ScheduleAt:
		f.isRead = true
	case effect.Op == ir.Remove:
		s.analyzeListSearch(e, effect.Arg, &ir.Expr{Op: ir.FieldRef, Field: effect.Field})
		f.tracksDuplicates = f.tracksDuplicates || effect.Arg.Op != ir.Literal
	case effect.Op == ir.Append && effect.Arg.Op == ir.Literal && len(f.itemFields) > 0 && len(f.items) < maxTrackedItems:
		f.trackItems(effect.Arg.Value.Text()) // a field that the list is searched for may get this value later
	}
}

// maxTrackedItems bounds the variables that a Finite model spends on items that no condition names.
const maxTrackedItems = 16

func (s *Schema) analyzeListSearch(e *Entity, item, list *ir.Expr) {
	owner, id := s.resolveField(e, list)
	if owner == nil || owner.Fields[id].Kind != ir.ListField {
		return
	}
	switch f, initial := &owner.fields[id], owner.Fields[id].Initial.Items(); {
	case item.Op == ir.Literal && item.Value.Kind() == value.String:
		f.trackItems(item.Value.Text())
	case len(initial) > 0 && len(initial) <= maxTrackedItems:
		f.trackItems(initial...)
	case item.Op == ir.FieldRef && list.Op == ir.FieldRef && e.Fields[item.Field].Kind == ir.AnyField &&
		len(initial) == 0 && !slices.Contains(f.itemFields, item.Field):
		f.itemFields = append(f.itemFields, item.Field) // an empty list holds it 0 times, whatever it starts as
	}
}

func (f *field) trackItems(items ...string) {
	for _, item := range items {
		if !slices.Contains(f.items, item) {
			f.items = append(f.items, item)
		}
	}
}

// IsInteger reports whether a value is always an integer.
func (e *Entity) IsInteger(x *ir.Expr) bool {
	switch {
	case x.Op == ir.Literal:
		return x.Value.Kind() == value.Int
	case x.Op == ir.FieldRef:
		return e.Fields[x.Field].Kind == ir.CounterField || e.Fields[x.Field].Kind == ir.IntField
	case x.Op == ir.Len:
		return x.Args[0].Op == ir.FieldRef && e.Fields[x.Args[0].Field].Kind == ir.ListField
	case x.Op.IsArithmetic():
		return e.IsInteger(x.Args[0]) && e.IsInteger(x.Args[1])
	}
	return x.Op == ir.AggregateRef
}

// IsEncodable reports whether each field of its own that an expression reads is modelled. The guard of a carry may read others.
func (e *Entity) IsEncodable(x *ir.Expr) bool {
	if x.Op == ir.FieldRef {
		return x.Field == ir.IDField || e.IsModelled(x.Field)
	}
	return !slices.ContainsFunc(x.Args, func(arg *ir.Expr) bool { return !e.IsEncodable(arg) })
}
