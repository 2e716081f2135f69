package mdd

import (
	"iter"
	"math/big"
)

// RunPair is a range of values of one level, and the children of two diagrams for it.
type RunPair struct {
	First, Last uint32
	A, B        Node
}

// PairRuns yields the common refinement of the runs of a and b at level, which must not be below either node's level.
// The node b belongs to other, which is s or a store with the same levels.
func (s *Store) PairRuns(level int32, a Node, other *Store, b Node) iter.Seq[RunPair] {
	return func(yield func(RunPair) bool) {
		var bufferA, bufferB [1]Run
		left, right := s.RunsAt(a, level, &bufferA), other.RunsAt(b, level, &bufferB)
		for first := uint32(0); len(left) > 0; {
			last := min(left[0].Last, right[0].Last)
			if !yield(RunPair{first, last, left[0].Child, right[0].Child}) {
				return
			}
			if left[0].Last == last {
				left = left[1:]
			}
			if right[0].Last == last {
				right = right[1:]
			}
			first = last + 1
		}
	}
}

// RunsAt is Runs for a level that n may skip, in which case the single run is stored in buffer.
func (s *Store) RunsAt(n Node, level int32, buffer *[1]Run) []Run {
	if s.nodes[n].level == level {
		return s.Runs(n)
	}
	buffer[0] = Run{s.sizes[level] - 1, n}
	return buffer[:]
}

// Count returns the number of valuations of all levels that are in n.
func (s *Store) Count(n Node) *big.Int {
	all := big.NewInt(1)
	for _, size := range s.sizes {
		all.Mul(all, big.NewInt(int64(size)))
	}
	memo := map[Node]*big.Int{False: new(big.Int), True: all}
	var count func(Node) *big.Int
	count = func(n Node) *big.Int {
		if sum, ok := memo[n]; ok {
			return sum
		}
		// A child's count includes every value of n's level, so the sum is divided by that level's size.
		sum, first := new(big.Int), int64(0)
		var part big.Int
		for _, run := range s.Runs(n) {
			sum.Add(sum, part.Mul(part.SetInt64(int64(run.Last)+1-first), count(run.Child)))
			first = int64(run.Last) + 1
		}
		memo[n] = sum.Quo(sum, part.SetInt64(first))
		return sum
	}
	return count(n)
}
