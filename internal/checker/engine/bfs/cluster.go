package bfs

import (
	"math/bits"
	"slices"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// cluster is a range of adjacent variables whose projection has at most 64 reachable valuations when all other
// variables are unconstrained. That can be far fewer than the product of their sizes.
type cluster struct {
	system     *system.Finite
	first, end int32
	fields     []field  // of its variables, in a valuation
	valuations []uint64 // a superset of the reachable ones, ascending
	workLeft   int
}

// findClusters partitions the last variables into at most maxCount maximal clusters.
func findClusters(sys *system.Finite, maxCount int) []*cluster {
	var all []*cluster
	work := 1 << 20 // limit on nodes visited, which is negligible beside a search that needs clusters
	for end := int32(len(sys.Sizes)); end > 0 && len(all) < maxCount && work > 0; {
		var largest *cluster
		for first := end - 1; first >= 0; first-- {
			if sys.Sizes[first] == 1 {
				continue
			}
			c := &cluster{system: sys, first: first, end: end, workLeft: work}
			fits := c.assignFields() && c.computeValuations()
			if work = c.workLeft; !fits {
				break
			}
			largest = c
		}
		if end--; largest != nil {
			all, end = append(all, largest), largest.first
		}
	}
	return all
}

func (c *cluster) assignFields() bool {
	used := 0
	for _, size := range c.system.Sizes[c.first:c.end] {
		width := bits.Len32(size - 1)
		c.fields, used = append(c.fields, field{0, uint8(used), 1<<width - 1}), used+width
	}
	return used <= 64
}

func (c *cluster) has(level int32) bool { return 2*c.first <= level && level < 2*c.end }

func (c *cluster) get(valuation uint64, variable int32) uint32 {
	return c.fields[variable-c.first].get([]uint64{valuation})
}

func (c *cluster) with(valuation uint64, variable int32, value uint32) uint64 {
	word := []uint64{valuation}
	c.fields[variable-c.first].set(word, value)
	return word[0]
}

// filterMembers returns those of the ascending variables that are in the cluster.
func (c *cluster) filterMembers(variables []int32) []int32 {
	from, _ := slices.BinarySearch(variables, c.first)
	to, _ := slices.BinarySearch(variables, c.end)
	return variables[from:to]
}

// computeValuations computes the valuations, and reports whether there are at most 64.
func (c *cluster) computeValuations() bool {
	add := func(valuation uint64) bool {
		if !slices.Contains(c.valuations, valuation) {
			c.valuations = append(c.valuations, valuation)
		}
		return len(c.valuations) <= 64
	}
	var all []int32
	for variable := c.first; variable < c.end; variable++ {
		all = append(all, variable)
	}
	if !c.eachImage(c.system.Initial, all, 0, 0, add) {
		return false
	}
	for i := 0; i < len(c.valuations); i++ { //nolint:intrange // the list grows as it is read
		for _, transition := range c.system.Transitions {
			if writes := c.filterMembers(transition.Writes); len(writes) > 0 && !c.eachImage(transition.Relation, writes, 1, c.valuations[i], add) {
				return false
			}
		}
	}
	slices.Sort(c.valuations)
	return len(c.valuations) > 0
}

// eachImage yields each successor of the valuation from under n, with the other variables quantified existentially. The
// new values of writes are at even levels if side is 0, and at odd ones if it is 1. It reports whether it finished.
func (c *cluster) eachImage(n mdd.Node, writes []int32, side int32, from uint64, yield func(uint64) bool) bool {
	type visitKey struct {
		node    mdd.Node
		pending int32
		to      uint64
	}
	store, seen := c.system.Diagrams, map[visitKey]bool{}
	var visit func(n mdd.Node, writes []int32, to uint64) bool
	visit = func(n mdd.Node, writes []int32, to uint64) bool {
		level := store.Level(n)
		atWrite := len(writes) > 0 && 2*writes[0]+side <= level
		switch c.workLeft--; {
		case n == mdd.False:
			return true
		case c.workLeft < 0:
			return false
		case atWrite:
			var buffer [1]mdd.Run
			value := uint32(0)
			for _, run := range store.RunsAt(n, 2*writes[0]+side, &buffer) {
				for ; run.Child != mdd.False && value <= run.Last; value++ {
					if !visit(run.Child, writes[1:], c.with(to, writes[0], value)) {
						return false
					}
				}
				value = run.Last + 1
			}
			return true
		case level >= 2*c.end:
			return yield(to)
		case c.has(level):
			return visit(store.Child(n, level, c.get(from, level/2)), writes, to)
		}
		key := visitKey{n, int32(len(writes)), to}
		if seen[key] {
			return true
		}
		seen[key] = true
		return !slices.ContainsFunc(store.Runs(n), func(run mdd.Run) bool { return !visit(run.Child, writes, to) })
	}
	return visit(n, writes, from)
}
