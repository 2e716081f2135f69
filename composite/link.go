package composite

import "github.com/temper/temper/internal/ir"

// Kind is the way in which one type depends on another.
type Kind string

// The kinds of link.
const (
	Read      Kind = "read"      // T[r].status, T[r].f or T[params.p].f
	Aggregate Kind = "aggregate" // count, sum, exists or all over the records of T
	Reaction  Kind = "reaction"  // an entity trigger or a spawn
)

// Link is one edge of a [Graph], from the type whose file declares it.
type Link struct {
	Kind     Kind
	From, To string
	// Loaded reports whether To is a type of the graph.
	Loaded bool
	// Action is the action of From that has the guard or the reaction. It is empty for an invariant or another rule.
	Action string
	// Reference selects the record of To. It is a field of From ("Id" for same_id), "params.p", or "=" and a static
	// id; it is empty for a reaction that creates its target. For an Aggregate it is the field of To that is the
	// key, or empty if there is none.
	Reference string

	// The other fields are set for a Reaction only.
	Name         string // of the trigger; for a spawn, that of its action
	TargetAction string // empty for a spawn that sends nothing
	Async        bool
}

// linksOf returns the distinct links of entity: those of its conditions, then its reactions, each in written order.
func linksOf(program *ir.Program, entity *ir.Entity) []Link {
	var links []Link
	seen := map[Link]bool{}
	add := func(link Link) {
		if link.From = entity.Name; !seen[link] {
			seen[link], links = true, append(links, link)
		}
	}
	ir.EachCondition(entity, func(condition *ir.Expr, action *ir.Action) {
		condition.Walk(func(x *ir.Expr) {
			if link, ok := conditionLink(program, entity, x); ok {
				if action != nil {
					link.Action = action.Name
				}
				add(link)
			}
		})
	})
	ir.EachReaction(entity, func(action ir.ActionID, reaction *ir.Trigger) {
		link := Link{
			Kind: Reaction, To: reaction.Type, Loaded: reaction.Target != ir.None, Action: entity.Actions[action].Name,
			Name: reaction.Name, TargetAction: reaction.ActionName, Async: reaction.Async,
		}
		if reaction.Link != ir.None {
			link.Reference = ir.ReferenceName(entity, reaction.Link)
		}
		add(link)
	})
	return links
}

// conditionLink returns the link that the node x of a condition makes, if it makes one.
func conditionLink(program *ir.Program, entity *ir.Entity, x *ir.Expr) (Link, bool) {
	switch {
	case ir.IsRelated(x):
		read := entity.Links[x.Link]
		return Link{Kind: Read, To: read.Type, Loaded: read.Target != ir.None, Reference: ir.ReferenceName(entity, x.Link)}, true
	case x.Op == ir.AggregateRef && x.Entity != ir.None:
		target := program.Entities[x.Entity]
		link := Link{Kind: Aggregate, To: target.Name, Loaded: true}
		if key := target.Aggregates[x.Aggregate].Key; key != ir.None {
			link.Reference = target.Fields[key].Name
		}
		return link, true
	}
	return Link{}, false
}
