package symbolic

import (
	"slices"
	"sort"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// backtracker walks backwards from a state, each time to a predecessor that has a given cost in a diagram.
type backtracker struct {
	store     *mdd.Store
	relations *relationStore
	events    []event // inverted
	last      int     // index in events of the most recent step

	state []uint32
	// The path of state through the diagram: at each level, the node and the cost so far. With it a step skips the
	// levels that it does not touch.
	nodes       []mdd.Node
	prefixCosts []int64
	// The cost of state's suffix in some other nodes of each level. It is valid until state changes at or below that
	// level.
	suffixes    [][4]cachedSuffix
	suffixCount []uint8
	memo        map[fireKey]int64 // during one step
}

type cachedSuffix struct {
	node mdd.Node
	cost int64
}

func newBacktracker(store *mdd.Store, rs *relationStore, events []event) *backtracker {
	levels := len(rs.system.Sizes) + 1
	return &backtracker{
		store: store, relations: rs, events: events, nodes: make([]mdd.Node, levels), prefixCosts: make([]int64, levels),
		suffixes: make([][4]cachedSuffix, levels), suffixCount: make([]uint8, levels),
	}
}

// setDiagram computes the path of state through n.
func (b *backtracker) setDiagram(n mdd.Node) {
	cost, normalized := b.store.SplitCost(n)
	b.nodes[0], b.prefixCosts[0] = normalized, int64(cost)
	b.updatePath(0, int32(len(b.state)))
}

// updatePath recomputes the path after state has changed at the levels in [top, end).
func (b *backtracker) updatePath(top, end int32) {
	clear(b.suffixCount[:end])
	for v := top; int(v) < len(b.state); v++ {
		cost, n := b.store.SplitCost(b.store.Child(b.nodes[v], v, b.state[v]))
		prefixCost := b.prefixCosts[v] + int64(cost)
		if v+1 >= end && int(end) < len(b.state) && n == b.nodes[v+1] {
			change, below := prefixCost-b.prefixCosts[v+1], b.prefixCosts[v+1:]
			for i := range below {
				below[i] += change
			}
			return
		}
		b.nodes[v+1], b.prefixCosts[v+1] = n, prefixCost
	}
}

// stepBack replaces state with a predecessor that has the given cost, and returns the transition between them. Events
// near the previous one are tried first, since a step is usually enabled by one at a nearby level.
func (b *backtracker) stepBack(cost int64) int {
	if len(b.memo) > 0 {
		b.memo = nil
	}
	for try := range 2*len(b.events) + 1 {
		i := b.last + (try+1)/2*(try%2*2-1)
		if i < 0 || i >= len(b.events) {
			continue
		}
		r := b.events[i].relation
		if v := b.relations.level(r); b.prefixCosts[v]+b.minCost(v, b.nodes[v], r) == cost {
			b.last = i
			b.updatePath(v, b.applyStep(v, b.nodes[v], r))
			return int(b.events[i].transition)
		}
	}
	panic("symbolic: a reached state has no predecessor")
}

// descend follows state from n at level v to the top level of r, and returns that level, the node there and the cost in
// between.
func (b *backtracker) descend(v int32, n mdd.Node, r relation) (int32, mdd.Node, int64) {
	end, prefixCost := b.relations.level(r), int64(0)
	for ; v < end && n > mdd.True; v++ {
		if n == b.nodes[v] {
			return end, b.nodes[end], prefixCost + b.prefixCosts[end] - b.prefixCosts[v]
		}
		var cost uint32
		cost, n = b.store.SplitCost(b.store.Child(n, v, b.state[v]))
		prefixCost += int64(cost)
	}
	return end, n, prefixCost
}

// minCost returns the minimum cost in n, at level v, of the image of state under r, or at least infiniteCost.
func (b *backtracker) minCost(v int32, n mdd.Node, r relation) int64 {
	if r == identityRelation {
		return b.suffixCost(v, n)
	}
	// The descent to r's level can be long, so first check that r has an edge for the value there.
	value := b.state[b.relations.level(r)]
	if !slices.ContainsFunc(b.relations.edgesFrom(r, valueRange{value, value}), func(e edge) bool { return e.from.contains(value) }) {
		return infiniteCost
	}
	v, n, prefixCost := b.descend(v, n, r)
	if n == mdd.False {
		return infiniteCost
	}
	key := fireKey{level: v, source: n, relation: r}
	if cost, ok := b.memo[key]; ok {
		return prefixCost + cost
	}
	var buffer [4]branch
	branches := b.appendBranches(buffer[:0], v, n, r)
	_, cost := b.minCostBranch(v, branches)
	if len(branches) > 1 { // only branching can revisit this key exponentially often
		if b.memo == nil {
			b.memo = map[fireKey]int64{}
		}
		b.memo[key] = cost
	}
	return prefixCost + cost
}

// suffixCost returns the cost in n of state from level v down, or at least infiniteCost.
func (b *backtracker) suffixCost(v int32, n mdd.Node) int64 {
	switch leaf := len(b.state); {
	case n == mdd.True:
		return 0
	case n == mdd.False, n == b.nodes[v] && b.nodes[leaf] == mdd.False:
		return infiniteCost
	case n == b.nodes[v]:
		return b.prefixCosts[leaf] - b.prefixCosts[v]
	}
	for _, cached := range b.suffixes[v][:b.suffixCount[v]] {
		if cached.node == n {
			return cached.cost
		}
	}
	rootCost, child := b.store.SplitCost(b.store.Child(n, v, b.state[v]))
	cost := int64(rootCost) + b.suffixCost(v+1, child)
	if i := b.suffixCount[v]; int(i) < len(b.suffixes[v]) {
		b.suffixes[v][i], b.suffixCount[v] = cachedSuffix{n, cost}, i+1
	}
	return cost
}

// branch is a value for one level, with the rest of the diagram and of the relation.
type branch struct {
	value uint32
	node  mdd.Node // with its cost
	next  relation
}

// appendBranches appends the branches of n and r, which are at level v.
func (b *backtracker) appendBranches(branches []branch, v int32, n mdd.Node, r relation) []branch {
	currentValue := valueRange{b.state[v], b.state[v]}
	edges := b.relations.edgesFrom(r, currentValue)
	for i := range edges {
		e := &edges[i]
		if !e.from.contains(currentValue.first) {
			continue
		}
		to := e.image(currentValue)
		if to.first == to.last {
			branches = append(branches, branch{to.first, b.store.Child(n, v, to.first), e.next})
			continue
		}
		for values, child := range nonEmptyBranches(b.store, n, v) {
			if values.first <= to.last && to.first <= values.last {
				branches = append(branches, branch{max(values.first, to.first), child, e.next})
			}
		}
	}
	return branches
}

// minCostBranch returns the index and cost of the best of branches at level v.
func (b *backtracker) minCostBranch(v int32, branches []branch) (best int, lowest int64) {
	lowest = infiniteCost
	for i, o := range branches {
		rootCost, normalized := b.store.SplitCost(o.node)
		if cost := int64(rootCost) + b.minCost(v+1, normalized, o.next); cost < lowest {
			best, lowest = i, cost
		}
	}
	return best, lowest
}

// applyStep applies the minimum-cost step of r to state, and returns the first level below those that it changed.
func (b *backtracker) applyStep(v int32, n mdd.Node, r relation) int32 {
	for r != identityRelation {
		v, n, _ = b.descend(v, n, r)
		var buffer [4]branch
		branches, best := b.appendBranches(buffer[:0], v, n, r), 0
		if len(branches) > 1 {
			best, _ = b.minCostBranch(v, branches)
		}
		b.state[v], r = branches[best].value, branches[best].next
		_, n = b.store.SplitCost(branches[best].node)
		v++
	}
	return v
}

// buildPath returns the path of the given length that ends in state, for a goal whose top level is level. stepBack
// moves state to the given index of the path.
func (b *backtracker) buildPath(length int, level int32, stepBack func(index int) (transition int)) system.Path {
	path := system.Path{States: make([][]uint32, length+1), Transitions: make([]int, length), Shortest: true}
	b.last = sort.Search(len(b.events), func(i int) bool { return b.relations.level(b.events[i].relation) >= level })
	path.States[length] = slices.Clone(b.state)
	for i := length - 1; i >= 0; i-- {
		path.Transitions[i] = stepBack(i)
		path.States[i] = slices.Clone(b.state)
	}
	return path
}
