package diagram

import (
	"cmp"

	"github.com/temper/temper/internal/ir"
)

// link is one label of the link graph.
type link struct {
	source, target string
	kind           edgeKind
	label          label
}

// Links returns the graph of reactions, spawns and reads between entities. It omits the entities that have none.
func (b *Builder) Links() *Graph {
	var links []link
	for _, entity := range b.Program.Entities {
		links = append(append(links, b.reactionLinks(entity)...), b.readLinks(entity)...)
	}
	linked := map[string]bool{}
	for _, l := range links {
		linked[l.source], linked[l.target] = true, true
	}
	g, nodeIDs := newGraph("Links"), map[string]int{}
	for _, entity := range b.Program.Entities {
		if linked[entity.Name] {
			nodeIDs[entity.Name] = g.addNode(node{name: entity.Name})
		}
	}
	for _, l := range links {
		if _, ok := nodeIDs[l.target]; !ok {
			nodeIDs[l.target] = g.addNode(node{name: l.target, external: true})
		}
		g.addLabel(edgeKey{from: nodeIDs[l.source], to: nodeIDs[l.target], kind: l.kind}, l.label)
	}
	return g
}

// reactionLinks returns the spawns and triggers of an entity. One is dead if every block that could send it is.
func (b *Builder) reactionLinks(entity *ir.Entity) []link {
	var links []link
	for _, action := range entity.Actions {
		fires := false
		for _, block := range action.Blocks {
			live := b.marks[block.At] != dead
			fires = fires || live
			for _, effect := range block.Effects {
				if effect.Op == ir.Spawn {
					links = append(links, b.reactionLink(entity.Name, action.Name, effect.Child, live))
				}
			}
		}
		for i := range action.Triggers {
			links = append(links, b.reactionLink(entity.Name, action.Name, &action.Triggers[i], fires))
		}
	}
	return links
}

func (b *Builder) reactionLink(entity, action string, trigger *ir.Trigger, sourceFires bool) link {
	l := link{source: entity, target: trigger.Type}
	var qualifiers []string
	if trigger.Async {
		l.kind, qualifiers = asyncEdge, append(qualifiers, "async")
	}
	if trigger.Rollback {
		qualifiers = append(qualifiers, "rollback")
	}
	if trigger.AllowsDrop() {
		qualifiers = append(qualifiers, "drop_ok")
	}
	if l.label = b.newLabel(trigger.At, action+" → "+cmp.Or(trigger.ActionName, "new"), qualifiers); !sourceFires {
		l.label.mark = dead
	}
	return l
}

// readLinks returns each distinct related read and aggregate in the conditions of an entity.
func (b *Builder) readLinks(entity *ir.Entity) []link {
	var links []link
	seen := map[link]bool{}
	add := func(target, text string) {
		if l := (link{entity.Name, target, readEdge, label{text: text}}); !seen[l] {
			seen[l], links = true, append(links, l)
		}
	}
	ir.EachCondition(entity, func(condition *ir.Expr, _ *ir.Action) {
		condition.Walk(func(e *ir.Expr) {
			if e.Op.IsRelated() {
				add(entity.Links[e.Link].Type, "reads "+ir.ReferenceName(entity, e.Link))
			} else if e.Op == ir.AggregateRef && e.Entity != ir.None {
				target := b.Program.Entities[e.Entity]
				add(target.Name, aggregateName(target, target.Aggregates[e.Aggregate]))
			}
		})
	})
	return links
}

func aggregateName(entity *ir.Entity, aggregate ir.Aggregate) string {
	function := "sum"
	if aggregate.Term == nil {
		function = "count"
	}
	if aggregate.Key == ir.None {
		return function + " over all"
	}
	return function + " by " + entity.Fields[aggregate.Key].Name
}
