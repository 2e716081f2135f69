package symbolic

import (
	"cmp"
	"math"
	"slices"

	"github.com/temper/temper/internal/checker/mdd"
)

// infiniteCost is the cost of a state that is not in a diagram. Adding two does not overflow.
const infiniteCost = math.MaxInt64 / 4

// goalIndex finds the minimum-cost state in the intersection of a diagram and a goal. It caches the diagram's cut at
// each level, so a query visits only the levels between the goal's top and bottom.
type goalIndex struct {
	store *mdd.Store
	goals *mdd.Store
	cuts  [][]cutEntry // for each level computed so far, the nodes that cross it, by ascending cost
	memo  map[[2]mdd.Node]int64
}

// cutEntry is a node of a cut, and the last edge of the minimum-cost path to it.
type cutEntry struct {
	node   mdd.Node
	parent int32  // in the cut above
	value  uint32 // of the level above
	cost   int64
}

func newGoalIndex(store *mdd.Store, n mdd.Node, goals *mdd.Store) *goalIndex {
	cost, normalized := store.SplitCost(n)
	return &goalIndex{store: store, goals: goals, cuts: [][]cutEntry{{{node: normalized, cost: int64(cost)}}}, memo: map[[2]mdd.Node]int64{}}
}

func (x *goalIndex) cut(v int32) []cutEntry {
	for len(x.cuts) <= int(v) {
		level := int32(len(x.cuts) - 1)
		var next []cutEntry
		for parent, e := range x.cuts[level] {
			for values, child := range nonEmptyBranches(x.store, e.node, level) {
				cost, normalized := x.store.SplitCost(child)
				next = append(next, cutEntry{normalized, int32(parent), values.first, e.cost + int64(cost)})
			}
		}
		slices.SortStableFunc(next, func(a, b cutEntry) int {
			return cmp.Or(cmp.Compare(a.node, b.node), cmp.Compare(a.cost, b.cost))
		})
		next = slices.CompactFunc(next, func(a, b cutEntry) bool { return a.node == b.node })
		slices.SortStableFunc(next, func(a, b cutEntry) int { return cmp.Compare(a.cost, b.cost) })
		x.cuts = append(x.cuts, next)
	}
	return x.cuts[v]
}

// search returns the minimum cost of a state in goal, and the level and cut entry at which its path reaches goal's top
// level.
func (x *goalIndex) search(goal mdd.Node) (lowest int64, level, entryIndex int32) {
	if goal > mdd.True {
		level = x.goals.Level(goal)
	}
	if len(x.memo) > 64 {
		x.memo = map[[2]mdd.Node]int64{}
	}
	lowest = infiniteCost
	for i, e := range x.cut(level) {
		if e.cost >= lowest {
			break
		}
		if cost := e.cost + x.minCost(e.node, goal); cost < lowest {
			lowest, entryIndex = cost, int32(i)
		}
	}
	return lowest, level, entryIndex
}

// minCost returns the minimum cost in n of a state in goal, or at least infiniteCost.
func (x *goalIndex) minCost(n, goal mdd.Node) int64 {
	rootCost, n := x.store.SplitCost(n)
	switch {
	case n == mdd.False || goal == mdd.False:
		return infiniteCost
	case n == mdd.True || goal == mdd.True:
		return int64(rootCost)
	}
	lowest, ok := x.memo[[2]mdd.Node{n, goal}]
	if !ok {
		lowest = infiniteCost
		for pair := range x.store.PairRuns(min(x.store.Level(n), x.goals.Level(goal)), n, x.goals, goal) {
			if lowest = min(lowest, x.minCost(pair.A, pair.B)); lowest == 0 {
				break
			}
		}
		if x.memo[[2]mdd.Node{n, goal}] = lowest; len(x.memo)%4096 == 0 {
			x.goals.PollAbort()
		}
	}
	return int64(rootCost) + lowest
}

// nodeIntersects reports whether n, any diagram in the index's store, intersects goal.
func (x *goalIndex) nodeIntersects(n, goal mdd.Node) bool { return x.minCost(n, goal) < infiniteCost }

func (x *goalIndex) intersects(goal mdd.Node) bool {
	lowest, _, _ := x.search(goal)
	return lowest < infiniteCost
}

// pickMinCostState stores in state a minimum-cost state of goal, which the diagram must intersect, and returns its
// cost.
func (x *goalIndex) pickMinCostState(goal mdd.Node, state []uint32) int64 {
	lowest, level, entryIndex := x.search(goal)
	n, remaining := x.cuts[level][entryIndex].node, lowest-x.cuts[level][entryIndex].cost
	for v := level; v > 0; v-- {
		e := x.cuts[v][entryIndex]
		state[v-1], entryIndex = e.value, e.parent
	}
	for v := level; int(v) < len(state); v++ {
		for pair := range x.store.PairRuns(v, n, x.goals, goal) {
			if x.minCost(pair.A, pair.B) == remaining {
				cost, normalized := x.store.SplitCost(pair.A)
				state[v], n, goal, remaining = pair.First, normalized, pair.B, remaining-int64(cost)
				break
			}
		}
	}
	return lowest
}
