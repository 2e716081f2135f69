package composite

import (
	"slices"

	"gonum.org/v1/gonum/graph/multi"
	"gonum.org/v1/gonum/graph/topo"
)

// Cycles returns the sets of types that depend on each other through links of any kind: the strongly connected
// components that contain a cycle. The result and each set are sorted.
func (g *Graph) Cycles() [][]string {
	var edges [][2]string
	for _, link := range g.links {
		edges = append(edges, [2]string{link.From, link.To})
	}
	return findCyclicComponents(edges)
}

// ReactionCycles returns the sets of actions, each as "Type.Action", that can trigger each other through synchronous or
// asynchronous reactions. Guards are ignored. The result and each set are sorted.
func (g *Graph) ReactionCycles() [][]string {
	var edges [][2]string
	for _, link := range g.links {
		if link.TargetAction != "" {
			edges = append(edges, [2]string{link.From + "." + link.Action, link.To + "." + link.TargetAction})
		}
	}
	return findCyclicComponents(edges)
}

// findCyclicComponents returns the strongly connected components that have several nodes or a self-loop.
func findCyclicComponents(edges [][2]string) [][]string {
	var names []string
	nodes, graph := map[string]multi.Node{}, multi.NewDirectedGraph()
	for _, edge := range edges {
		for _, name := range edge {
			if _, ok := nodes[name]; !ok {
				nodes[name], names = multi.Node(len(names)), append(names, name)
			}
		}
		graph.SetLine(graph.NewLine(nodes[edge[0]], nodes[edge[1]]))
	}
	var cycles [][]string
	for _, component := range topo.TarjanSCC(graph) {
		if first := component[0].ID(); len(component) == 1 && !graph.HasEdgeFromTo(first, first) {
			continue
		}
		members := make([]string, len(component))
		for i, node := range component {
			members[i] = names[node.ID()]
		}
		slices.Sort(members)
		cycles = append(cycles, members)
	}
	slices.SortFunc(cycles, slices.Compare)
	return cycles
}
