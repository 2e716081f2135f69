package bfs

import "github.com/temper/temper/internal/checker/mdd"

// blockEvaluator evaluates diagrams of states on blocks.
type blockEvaluator struct {
	*layout
	memo        map[mdd.Node]uint64
	lastNode    mdd.Node
	lastMembers uint64
}

// membersAt returns the members of the block with the given key that are in states.
func (e *blockEvaluator) membersAt(states mdd.Node, key []uint64) uint64 {
	return e.members(e.cofactor(states, key, 2*e.firstLane))
}

// members returns the members in n, which tests no variable of the key.
func (e *blockEvaluator) members(n mdd.Node) uint64 {
	switch n {
	case mdd.False:
		return 0
	case mdd.True:
		return e.allMembers
	case e.lastNode:
		return e.lastMembers
	}
	members, cached := e.memo[n]
	if !cached {
		digit, first := e.lanes[e.store.Level(n)/2-e.firstLane], uint32(0)
		for _, run := range e.store.Runs(n) {
			members |= digit.between(first, run.Last) & e.members(run.Child)
			first = run.Last + 1
		}
		if e.memo == nil {
			e.memo = map[mdd.Node]uint64{}
		}
		e.memo[n] = members
	}
	e.lastNode, e.lastMembers = n, members
	return members
}

// eachBlock visits the blocks of n whose keys equal key on the variables before variable. It overwrites the rest of
// key.
func (e *blockEvaluator) eachBlock(n mdd.Node, variable int32, key []uint64, visit func(key []uint64, members uint64)) {
	if n == mdd.False {
		return
	}
	if variable == e.firstLane {
		visit(key, e.members(n))
		return
	}
	var buffer [1]mdd.Run
	value := uint32(0)
	for _, run := range e.store.RunsAt(n, 2*variable, &buffer) {
		for ; run.Child != mdd.False && value <= run.Last; value++ {
			e.fields[variable].set(key, value)
			e.eachBlock(run.Child, variable+1, key, visit)
		}
		value = run.Last + 1
	}
}
