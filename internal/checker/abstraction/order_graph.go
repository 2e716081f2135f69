package abstraction

import (
	"cmp"
	"slices"
)

// maxAnchors is how many of a transition's written variables get an edge to all its other variables. A clique would be
// quadratic in a long guard, and would outweigh the edges of shorter transitions.
const maxAnchors = 4

// interactionGraph has an edge between variables that occur in one transition.
type interactionGraph struct {
	neighbours [][]int32
	degree     []int32
	uses       []int32 // the number of transitions that touch a variable
	// edgeBias maps each edge, lesser end first, to how many more times the greater end depends on the lesser than the
	// reverse.
	edgeBias map[[2]int32]int32
}

func newInteractionGraph(variables int, footprints []footprint) *interactionGraph {
	g := &interactionGraph{
		neighbours: make([][]int32, variables), degree: make([]int32, variables), uses: make([]int32, variables),
		edgeBias: make(map[[2]int32]int32, 2*variables),
	}
	for _, f := range footprints {
		for v := range f.variables() {
			g.uses[v]++
		}
	}
	var anchors []int32
	for _, f := range footprints {
		anchors = append(anchors[:0], f.writes...)
		slices.SortStableFunc(anchors, func(a, b int32) int { return cmp.Compare(g.uses[b], g.uses[a]) })
		for _, anchor := range anchors[:min(len(anchors), maxAnchors)] {
			for v, written := range f.variables() {
				if written {
					g.addEdge(v, anchor, 0)
				} else {
					g.addEdge(v, anchor, 1)
				}
			}
		}
	}
	return g
}

// addEdge connects two variables, and adds bias to the dependence of high on low.
func (g *interactionGraph) addEdge(low, high, bias int32) {
	if low == high {
		return
	}
	if low > high {
		low, high, bias = high, low, -bias
	}
	old, cached := g.edgeBias[[2]int32{low, high}]
	if !cached || bias != 0 {
		g.edgeBias[[2]int32{low, high}] = old + bias
	}
	if !cached {
		g.neighbours[low], g.neighbours[high] = append(g.neighbours[low], high), append(g.neighbours[high], low)
		g.degree[low]++
		g.degree[high]++
	}
}

// findHubs marks the variables whose degree is large, and far above the mean.
func (g *interactionGraph) findHubs() []bool {
	const minHubDegree, minRatioToMean = 20, 3
	hubs := make([]bool, len(g.degree))
	for v, degree := range g.degree {
		hubs[v] = degree > minHubDegree && int(degree)*len(hubs) > minRatioToMean*2*len(g.edgeBias)
	}
	return hubs
}

// dependenceSign is 1 if to mostly depends on from, -1 if from mostly depends on to, and otherwise 0.
func (g *interactionGraph) dependenceSign(from, to int32) int32 {
	if from > to {
		return -g.dependenceSign(to, from)
	}
	return int32(cmp.Compare(g.edgeBias[[2]int32{from, to}], 0))
}

// tieBreakRanks ranks the variables by how near the root they should be: first those that depend on others, then those
// that few transitions touch, then those far from the most used one.
func (g *interactionGraph) tieBreakRanks() []int32 {
	byUseCount := make([]int32, len(g.uses))
	for v := range byUseCount {
		byUseCount[v] = int32(v)
	}
	slices.SortStableFunc(byUseCount, func(a, b int32) int { return cmp.Compare(g.uses[b], g.uses[a]) })
	height, seen := make([]int32, len(byUseCount)), make([]bool, len(byUseCount))
	found := make([]int32, 0, len(byUseCount))
	for _, start := range byUseCount {
		if seen[start] {
			continue
		}
		seen[start], found = true, append(found, start)
		for i := len(found) - 1; i < len(found); i++ {
			for _, u := range g.neighbours[found[i]] {
				if !seen[u] {
					seen[u], height[u], found = true, height[found[i]]+g.dependenceSign(found[i], u), append(found, u)
				}
			}
		}
	}
	slices.Reverse(found)
	slices.SortStableFunc(found, func(a, b int32) int {
		return cmp.Or(cmp.Compare(height[b], height[a]), cmp.Compare(g.uses[a], g.uses[b]))
	})
	rank := make([]int32, len(found))
	for i, v := range found {
		rank[v] = int32(i)
	}
	return rank
}
