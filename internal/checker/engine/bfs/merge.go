package bfs

import (
	"context"
	"math"
	"slices"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// clusterMerger re-encodes a system so that a cluster is one new last variable, which selects the member bit.
type clusterMerger struct {
	*cluster
	store *mdd.Store
	last  int32 // the new variable
}

// mergeVariables returns a system with the same number of reachable states, or an error if its diagrams exceed maxRuns.
func (c *cluster) mergeVariables(ctx context.Context, maxRuns int) (_ *system.Finite, err error) {
	defer mdd.Catch(&err)
	c.workLeft = math.MaxInt // computeValuations has done the same traversals
	sizes := slices.Concat(c.system.Sizes[:c.first], c.system.Sizes[c.end:], []uint32{uint32(len(c.valuations))})
	result := newSystem(ctx, sizes, maxRuns)
	m := clusterMerger{c, result.Diagrams, int32(len(sizes) - 1)}
	for _, valuation := range c.valuations {
		result.Initial = m.store.Or(result.Initial, m.copyCofactor(c.system.Initial, valuation, 0, m.encodeValuation(0, valuation, mdd.True)))
	}
	for _, transition := range c.system.Transitions {
		result.Transitions = append(result.Transitions, m.convertTransition(transition))
	}
	return result, nil
}

func newSystem(ctx context.Context, sizes []uint32, maxRuns int) *system.Finite {
	var levels []uint32
	for _, size := range sizes {
		levels = append(levels, size, size)
	}
	return &system.Finite{Diagrams: mdd.New(ctx, levels, maxRuns), Sizes: sizes}
}

// newIndex returns the new index of a variable outside the cluster.
func (m *clusterMerger) newIndex(variable int32) int32 {
	if variable >= m.end {
		return variable - (m.end - m.first)
	}
	return variable
}

// encodeValuation returns the diagram in which the new variable denotes valuation, in the current (side 0) or next
// (side 1) state.
func (m *clusterMerger) encodeValuation(side int32, valuation uint64, below mdd.Node) mdd.Node {
	value, _ := slices.BinarySearch(m.valuations, valuation)
	return m.store.Range(2*m.last+side, uint32(value), uint32(value), below)
}

func (m *clusterMerger) convertTransition(old system.TransitionRelation) (transition system.TransitionRelation) {
	for _, variable := range old.Writes {
		if !m.has(2 * variable) {
			transition.Writes = append(transition.Writes, m.newIndex(variable))
		}
	}
	writes := m.filterMembers(old.Writes)
	if len(writes) > 0 {
		transition.Writes = append(transition.Writes, m.last)
	} else if !m.dependsOnCluster(old.Relation, map[mdd.Node]bool{}) {
		transition.Relation = m.copyCofactor(old.Relation, 0, 0, mdd.True)
		return transition
	}
	for _, from := range m.valuations {
		m.eachImage(old.Relation, writes, 1, from, func(to uint64) bool {
			leaf := mdd.True
			if len(writes) > 0 {
				leaf = m.encodeValuation(1, to, leaf)
			}
			transition.Relation = m.store.Or(transition.Relation, m.copyCofactor(old.Relation, from, to, m.encodeValuation(0, from, leaf)))
			return true
		})
	}
	return transition
}

// dependsOnCluster reports whether n depends on the cluster.
func (m *clusterMerger) dependsOnCluster(n mdd.Node, seen map[mdd.Node]bool) bool {
	old := m.system.Diagrams
	if old.Level(n) >= 2*m.first || seen[n] {
		return m.has(old.Level(n))
	}
	seen[n] = true
	return slices.ContainsFunc(old.Runs(n), func(run mdd.Run) bool { return m.dependsOnCluster(run.Child, seen) })
}

// copyCofactor copies n to the new store, with the cluster's current and next valuation fixed, and leaf in place of
// True.
func (m *clusterMerger) copyCofactor(n mdd.Node, from, to uint64, leaf mdd.Node) mdd.Node {
	old, memo := m.system.Diagrams, map[mdd.Node]mdd.Node{mdd.False: mdd.False, mdd.True: leaf}
	var copyNode func(mdd.Node) mdd.Node
	copyNode = func(n mdd.Node) mdd.Node {
		level := old.Level(n)
		for ; m.has(level); level = old.Level(n) {
			n = old.Child(n, level, m.get([2]uint64{from, to}[level&1], level/2))
		}
		result, done := memo[n]
		if !done {
			runs := slices.Clone(old.Runs(n))
			for i := range runs {
				runs[i].Child = copyNode(runs[i].Child)
			}
			result = m.store.Make(2*m.newIndex(level/2)+level&1, runs)
			memo[n] = result
		}
		return result
	}
	return copyNode(n)
}
