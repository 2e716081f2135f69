package abstraction

import (
	"cmp"
	"container/heap"
	"slices"
)

// orderVariables returns a static variable order, from the root of the diagrams to their leaves.
//
// The width of a diagram at a level is bounded by the values of the variables below it that interact with those above.
// Saturation is fastest when transitions have low top levels, so a variable that many transitions touch belongs below
// the others. Minimum-degree elimination gives both: in its elimination tree a variable interacts only with its
// ancestors and descendants, and the tree's root is placed at the bottom.
//
// If the graph has large treewidth, that order separates variables that change together, and sifting repairs it.
// Sifting would also move a hub into the middle of its neighbours, so hubs are pinned.
func orderVariables(sizes []uint32, footprints []footprint) []int32 {
	g := newInteractionGraph(len(sizes), footprints)
	hubs := g.findHubs()
	steps := g.eliminate(g.tieBreakRanks())
	order := linearizeTree(steps)
	slices.Reverse(order)
	if len(order) >= minSiftVariables && slices.ContainsFunc(steps, func(e eliminationStep) bool { return len(e.neighbours) > maxUnsiftedWidth }) {
		sift(order, footprints, hubs)
	}
	return order
}

// Sifting runs if there are at least minSiftVariables variables and the elimination width exceeds maxUnsiftedWidth.
const (
	minSiftVariables = 16
	maxUnsiftedWidth = 3
)

// maxFillDegree is the largest degree at which elimination adds fill edges. Their number is quadratic in the degree,
// and diagrams are infeasible at much smaller widths.
const maxFillDegree = 48

// eliminationStep is a variable and its neighbours at the time of its elimination.
type eliminationStep struct {
	variable   int32
	neighbours []int32
}

// eliminate runs minimum-degree elimination, destroying g. Ties go to the least rank.
func (g *interactionGraph) eliminate(rank []int32) []eliminationStep {
	isEliminated, steps := make([]bool, len(rank)), make([]eliminationStep, 0, len(rank))
	queue := make(degreeHeap, len(rank))
	for v := range queue {
		queue[v] = heapEntry{g.degree[v], rank[v], int32(v)}
	}
	heap.Init(&queue)
	for len(steps) < len(rank) {
		next := heap.Pop(&queue).(heapEntry)
		v := next.variable
		if isEliminated[v] || next.degree != g.degree[v] {
			continue
		}
		isEliminated[v] = true
		remaining := slices.DeleteFunc(g.neighbours[v], func(u int32) bool { return isEliminated[u] })
		steps = append(steps, eliminationStep{v, remaining})
		for i := 0; i < len(remaining) && len(remaining) <= maxFillDegree; i++ {
			for _, u := range remaining[:i] {
				g.addEdge(remaining[i], u, 0)
			}
		}
		for _, u := range remaining {
			g.degree[u]--
			heap.Push(&queue, heapEntry{g.degree[u], rank[u], u})
		}
	}
	return steps
}

// linearizeTree lists the elimination tree in preorder. The largest subtree comes last, which minimizes the number of
// ancestors with unvisited children.
func linearizeTree(steps []eliminationStep) []int32 {
	top := int32(len(steps)) // the parent of the trees' roots
	position, subtreeSize := make([]int32, top), make([]int32, top+1)
	for i, step := range steps {
		position[step.variable] = int32(i)
	}
	children := make([][]int32, top+1)
	for i, step := range steps {
		parent := top
		for _, u := range step.neighbours {
			parent = min(parent, position[u])
		}
		subtreeSize[i]++
		subtreeSize[parent] += subtreeSize[i]
		children[parent] = append(children[parent], int32(i))
	}
	order := make([]int32, 0, top)
	for stack := []int32{top}; len(stack) > 0; {
		i := stack[len(stack)-1]
		if i != top {
			order = append(order, steps[i].variable)
		}
		slices.SortStableFunc(children[i], func(a, b int32) int { return cmp.Compare(subtreeSize[b], subtreeSize[a]) })
		stack = append(stack[:len(stack)-1], children[i]...)
	}
	return order
}

type heapEntry struct{ degree, rank, variable int32 }

// degreeHeap is a min-heap with lazy deletion: an entry whose degree is stale is skipped.
type degreeHeap []heapEntry

func (c degreeHeap) Len() int      { return len(c) }
func (c degreeHeap) Swap(i, j int) { c[i], c[j] = c[j], c[i] }
func (c *degreeHeap) Push(x any)   { *c = append(*c, x.(heapEntry)) }

func (c degreeHeap) Less(i, j int) bool {
	return c[i].degree < c[j].degree || c[i].degree == c[j].degree && c[i].rank < c[j].rank
}

func (c *degreeHeap) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}
