package diagram

import (
	"github.com/temper/temper/internal/ir"
)

// Entity returns the state diagram of an entity. A block with no `from` list starts at one extra node, "any state".
func (b *Builder) Entity(entity *ir.Entity) *Graph {
	g := newGraph(entity.Name)
	for id, state := range entity.States {
		g.addNode(node{name: state.Name, initial: id == int(entity.Initial), terminal: state.Terminal,
			mark: b.stateMarks[[2]string{entity.Name, state.Name}]})
	}
	anyState := ir.StateID(len(entity.States))
	for _, action := range entity.Actions {
		var senders []string
		if action.Senders != nil {
			senders = action.Senders.Names()
		}
		covered := map[ir.StateID]bool{} // by an earlier block, which shadows the later ones
		for index, block := range action.Blocks {
			sources := block.From
			if len(sources) == 0 {
				if sources = []ir.StateID{anyState}; len(g.nodes) == len(entity.States) {
					g.addNode(node{name: "any state", external: true})
				}
			}
			for _, from := range sources {
				key := edgeKey{from: int(from), to: int(block.To)}
				if block.To == ir.None {
					key.to = key.from
				}
				l := b.newLabel(block.At, action.Name, senders)
				l.action, l.block = action.Name, index
				if g.nodes[from].mark == dead || covered[from] || covered[anyState] {
					l.mark = dead
				}
				covered[from] = true
				g.addLabel(key, l)
			}
		}
	}
	return g
}
