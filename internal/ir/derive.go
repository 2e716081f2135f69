package ir

import "slices"

// Derive fills in the fields that the JSON form leaves out: [Field.Reference] and [Param.NonEmpty]. Compile calls it. A
// program that is decoded needs it once, after [Program.Validate].
func (p *Program) Derive() {
	for _, e := range p.Entities {
		e.deriveReferences()
		for _, host := range e.HostParams {
			params := e.Actions[host.Action].Blocks[host.Block].Params
			if i := slices.IndexFunc(params, func(param Param) bool { return param.ID == host.Param }); i >= 0 {
				params[i].Kind, params[i].Required, params[i].NonEmpty = params[i].Kind.intersect(StringParam), true, true
			}
		}
	}
}

func (e *Entity) deriveReferences() {
	mark := func(id FieldID, kind ReferenceKind) {
		if id == None || id == IDField {
			return
		}
		switch field := &e.Fields[id]; {
		case field.Kind == ListField:
			field.Reference = MultiReference
		case field.Reference != SingleReference:
			field.Reference = kind
		}
	}
	markReads := func(conditions []*Expr, kind ReferenceKind) {
		for _, condition := range conditions {
			condition.Walk(func(x *Expr) {
				if x.Op.IsRelated() {
					mark(e.Links[x.Link].Field, kind)
				} else if x.Op == AggregateRef && len(x.Args) == 1 && x.Args[0].Op == FieldRef {
					mark(x.Args[0].Field, SingleReference)
				}
			})
		}
	}
	markReads(e.GuardConditions(), MultiReference)
	markReads(e.AssertedConditions(), SingleReference)
	EachReaction(e, func(_ ActionID, trigger *Trigger) {
		if trigger.Link != None {
			mark(e.Links[trigger.Link].Field, SingleReference)
		}
	})
	for _, aggregate := range e.Aggregates {
		mark(aggregate.Key, SingleReference)
	}
	for _, ref := range e.RefFields {
		mark(ref.Field, SingleReference)
	}
}

// WithAsyncDelivery returns a copy of p as upstream's server runs it: every trigger and spawn is Async and Deferred,
// and none is Rollback. The copy shares with p whatever does not change.
func (p *Program) WithAsyncDelivery() *Program {
	return p.MapReactions(func(_, t *Trigger) { t.Async, t.Deferred, t.Rollback = true, true, false })
}

// MapReactions returns a copy of p in which change has edited the copy of each trigger and spawn.
func (p *Program) MapReactions(change func(original, copied *Trigger)) *Program {
	result := &Program{Entities: make([]*Entity, len(p.Entities))}
	for i, original := range p.Entities {
		e := new(*original)
		e.Actions = slices.Clone(e.Actions)
		for j := range e.Actions {
			a := &e.Actions[j]
			a.Triggers, a.Blocks = slices.Clone(a.Triggers), slices.Clone(a.Blocks)
			for k := range a.Blocks {
				a.Blocks[k].Effects = slices.Clone(a.Blocks[k].Effects)
			}
		}
		for effect := range e.Effects() {
			if effect.Child != nil {
				effect.Child = new(*effect.Child)
			}
		}
		var originals []*Trigger
		EachReaction(original, func(_ ActionID, t *Trigger) { originals = append(originals, t) })
		EachReaction(e, func(_ ActionID, t *Trigger) {
			change(originals[0], t)
			originals = originals[1:]
		})
		result.Entities[i] = e
	}
	return result
}
