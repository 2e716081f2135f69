package linkgraph

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/temper/temper/internal/ir"
)

// Components returns the sets of types that references, aggregates or reactions connect, each ascending, ordered by first member.
func Components(program *ir.Program) [][]ir.EntityID {
	links := simple.NewUndirectedGraph()
	for id := range program.Entities {
		links.AddNode(simple.Node(id))
	}
	for id, e := range program.Entities {
		join := func(target ir.EntityID) {
			if target != ir.None && int(target) != id {
				links.SetEdge(links.NewEdge(simple.Node(id), simple.Node(target)))
			}
		}
		for _, link := range e.Links {
			join(link.Target)
		}
		for _, ref := range e.RefFields {
			join(program.FindEntity(ref.Type))
		}
		for _, param := range e.HostParams {
			join(program.FindEntity(param.RefType))
		}
		ir.EachReaction(e, func(_ ir.ActionID, reaction *ir.Trigger) { join(reaction.Target) })
		for _, cond := range slices.Concat(e.GuardConditions(), e.AssertedConditions()) {
			cond.Walk(func(x *ir.Expr) {
				if x.Op == ir.AggregateRef {
					join(x.Entity)
				}
			})
		}
	}
	var components [][]ir.EntityID
	for _, nodes := range topo.ConnectedComponents(links) {
		components = append(components, sortedIDs(nodes))
	}
	slices.SortFunc(components, func(a, b []ir.EntityID) int { return cmp.Compare(a[0], b[0]) })
	return components
}

func sortedIDs(nodes []graph.Node) []ir.EntityID {
	ids := make([]ir.EntityID, len(nodes))
	for i, node := range nodes {
		ids[i] = ir.EntityID(node.ID())
	}
	slices.Sort(ids)
	return ids
}
