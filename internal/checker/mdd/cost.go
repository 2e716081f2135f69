package mdd

// An edge-valued diagram maps each valuation to the sum of the costs on its path. A cost is stored in a node at
// costLevel in front of the node that it is added to, and is normalized towards the root, so that functions that differ
// by a constant share all other nodes. A set is a diagram whose costs are all 0. Only the methods of this file accept
// cost nodes; the others take the node that SplitCost returns, and may return children with costs.

const (
	costLevel = -1
	maxCost   = 1 << 30
)

// SplitCost returns the minimum cost in n, and n with that cost subtracted.
func (s *Store) SplitCost(n Node) (uint32, Node) {
	if h := &s.nodes[n]; h.level == costLevel {
		run := s.runs[h.start]
		return run.Last, run.Child
	}
	return 0, n
}

// AddCost returns n with cost added everywhere.
func (s *Store) AddCost(n Node, cost uint32) Node {
	if cost == 0 || n == False {
		return n
	}
	rootCost, normalized := s.SplitCost(n)
	if uint64(rootCost)+uint64(cost) > maxCost {
		Abort(ErrTooLarge)
	}
	return s.intern(costLevel, []Run{{rootCost + cost, normalized}})
}

// MakeWithCosts is Make for children that may have costs.
func (s *Store) MakeWithCosts(level int32, runs []Run) Node {
	minCost := uint32(maxCost)
	for _, run := range runs {
		if cost, normalized := s.SplitCost(run.Child); normalized != False {
			minCost = min(minCost, cost)
		}
	}
	for i := 0; i < len(runs) && minCost > 0; i++ {
		cost, normalized := s.SplitCost(runs[i].Child)
		runs[i].Child = s.AddCost(normalized, cost-minCost)
	}
	return s.AddCost(s.Make(level, runs), minCost)
}

// Min returns the union of a and b, with the lower cost where both have one.
func (s *Store) Min(a, b Node) Node { return s.minPlus(a, b, 0) }

// minPlus returns Min(a, AddCost(b, offset)).
func (s *Store) minPlus(a, b Node, offset uint32) Node {
	switch {
	case b == False:
		return a
	case a == False:
		return s.AddCost(b, offset)
	}
	costA, normalizedA := s.SplitCost(a)
	costB, normalizedB := s.SplitCost(b)
	if costB += offset; costB < costA || costB == costA && normalizedB < normalizedA {
		return s.AddCost(s.minNormalized(normalizedB, normalizedA, costA-costB), costB)
	}
	if result := s.minNormalized(normalizedA, normalizedB, costB-costA); result != normalizedA {
		return s.AddCost(result, costA)
	}
	return a
}

// minNormalized is minPlus for two nodes whose minimum cost is 0. So is the result's.
func (s *Store) minNormalized(a, b Node, offset uint32) Node {
	if a == b || a == True {
		return a
	}
	if offset > maxCost {
		Abort(ErrTooLarge)
	}
	op := minPlusBase + operator(offset)
	if entry := s.cacheSlot(op, a, b); entry.op == op && entry.a == a && entry.b == b {
		return entry.result
	}
	level := min(s.Level(a), s.Level(b))
	base := len(s.scratch)
	for pair := range s.PairRuns(level, a, s, b) {
		child := s.minPlus(pair.A, pair.B, offset)
		s.scratch = append(s.scratch, Run{pair.Last, child})
	}
	return s.makeAndCache(cacheEntry{op: op, a: a, b: b}, level, base)
}
