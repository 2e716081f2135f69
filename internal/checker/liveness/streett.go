package liveness

import (
	"slices"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

// fairGraph is a graph with fairness constraints, which are numbered. Each node also has a loop with no label.
type fairGraph struct {
	// demands holds, for each node, the constraints that are enabled there.
	demands [][]int
	edges   []edge
	// isWeak reports whether a constraint binds only a run in which it stays enabled.
	isWeak func(constraint int) bool
}

type edge struct {
	from, to int
	// meets lists the constraints that the edge discharges.
	meets []int
	// raises lists the ranking functions that it may increase, and lowers those that it decreases while they are bounded.
	raises, lowers []int
}

// component is a strongly connected set of nodes, with edges among them by index.
type component struct{ nodes, edges []int }

// findFairComponent returns a component of the given nodes that a fair run can cover for ever, or nil.
func (g *fairGraph) findFairComponent(nodes []int) *component {
	edges := make([]int, len(g.edges))
	for i := range edges {
		edges[i] = i
	}
	for work := g.decompose(component{nodes, edges}); len(work) > 0; work = work[1:] {
		pruned := g.prune(work[0])
		if len(pruned.nodes) == len(work[0].nodes) && len(pruned.edges) == len(work[0].edges) {
			return &work[0]
		}
		work = append(work, g.decompose(pruned)...)
	}
	return nil
}

// prune removes the nodes and edges that no fair run within a component takes infinitely often.
func (g *fairGraph) prune(c component) component {
	met, raised := map[int]bool{}, map[int]bool{}
	for _, i := range c.edges {
		for _, constraint := range g.edges[i].meets {
			met[constraint] = true
		}
		for _, ranking := range g.edges[i].raises {
			raised[ranking] = true
		}
	}
	isStarved := func(constraint int) bool {
		return !met[constraint] && (!g.isWeak(constraint) || !slices.ContainsFunc(c.nodes, func(node int) bool { return !slices.Contains(g.demands[node], constraint) }))
	}
	return component{
		slices.DeleteFunc(slices.Clone(c.nodes), func(node int) bool { return slices.ContainsFunc(g.demands[node], isStarved) }),
		slices.DeleteFunc(slices.Clone(c.edges), func(i int) bool {
			return slices.ContainsFunc(g.edges[i].lowers, func(ranking int) bool { return !raised[ranking] })
		}),
	}
}

// decompose returns the strongly connected components of a subgraph, ordered by their least node.
func (g *fairGraph) decompose(sub component) []component {
	directed := simple.NewDirectedGraph()
	for _, node := range sub.nodes {
		directed.AddNode(simple.Node(node))
	}
	for _, i := range sub.edges {
		if from, to := directed.Node(int64(g.edges[i].from)), directed.Node(int64(g.edges[i].to)); from != nil && to != nil && from != to {
			directed.SetEdge(directed.NewEdge(from, to))
		}
	}
	var components []component
	for _, members := range topo.TarjanSCC(directed) {
		var c component
		for _, member := range members {
			c.nodes = append(c.nodes, int(member.ID()))
		}
		slices.Sort(c.nodes)
		components = append(components, c)
	}
	slices.SortFunc(components, func(a, b component) int { return a.nodes[0] - b.nodes[0] })
	owners := map[int]int{}
	for i, c := range components {
		for _, node := range c.nodes {
			owners[node] = i + 1
		}
	}
	for _, i := range sub.edges {
		if owner := owners[g.edges[i].from]; owner > 0 && owner == owners[g.edges[i].to] {
			components[owner-1].edges = append(components[owner-1].edges, i)
		}
	}
	return components
}

// findPath returns the fewest of the given edges that lead from a node to one that isGoal accepts. There must be one.
func (g *fairGraph) findPath(edges []int, from int, isGoal func(node int) bool) (path []int, end int) {
	via := map[int]int{from: -1}
	outgoing := map[int][]int{}
	for _, i := range edges {
		outgoing[g.edges[i].from] = append(outgoing[g.edges[i].from], i)
	}
	queue := []int{from}
	for ; !isGoal(queue[0]); queue = queue[1:] {
		for _, i := range outgoing[queue[0]] {
			if _, seen := via[g.edges[i].to]; !seen {
				via[g.edges[i].to], queue = i, append(queue, g.edges[i].to)
			}
		}
	}
	for node := queue[0]; node != from; node = g.edges[via[node]].from {
		path = append(path, via[node])
	}
	slices.Reverse(path)
	return path, queue[0]
}

// findFairCycle returns a fair cycle from a node of a fair component. It is empty if a run may stutter there.
func (g *fairGraph) findFairCycle(c *component, start int) []int {
	var cycle []int
	at := start
	walkTo := func(isGoal func(int) bool) {
		var path []int
		path, at = g.findPath(c.edges, at, isGoal)
		cycle = append(cycle, path...)
	}
	for {
		constraint, starved := g.findStarved(cycle, start)
		if !starved && at == start {
			return cycle
		}
		meets := func(i int) bool { return slices.Contains(g.edges[i].meets, constraint) }
		switch i := slices.IndexFunc(c.edges, meets); {
		case !starved:
			walkTo(func(node int) bool { return node == start })
		case i >= 0:
			walkTo(func(node int) bool {
				i = slices.IndexFunc(c.edges, func(i int) bool { return g.edges[i].from == node && meets(i) })
				return i >= 0
			})
			cycle, at = append(cycle, c.edges[i]), g.edges[c.edges[i]].to
		default:
			walkTo(func(node int) bool { return !slices.Contains(g.demands[node], constraint) })
		}
	}
}

// findStarved returns a constraint that a run which repeats a walk for ever would break.
func (g *fairGraph) findStarved(walk []int, start int) (constraint int, found bool) {
	nodes := []int{start}
	for _, i := range walk {
		nodes = append(nodes, g.edges[i].to)
	}
	for _, node := range nodes {
		for _, constraint := range g.demands[node] {
			isDisabled := func(other int) bool { return !slices.Contains(g.demands[other], constraint) }
			isMet := func(i int) bool { return slices.Contains(g.edges[i].meets, constraint) }
			if !slices.ContainsFunc(walk, isMet) && (!g.isWeak(constraint) || !slices.ContainsFunc(nodes, isDisabled)) {
				return constraint, true
			}
		}
	}
	return 0, false
}
