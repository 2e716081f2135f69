package bfs

import (
	"math/bits"
	"slices"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// bitRelation is a relation between the members of two blocks, as pairs of words: a mask, and a rotation for it.
type bitRelation []uint64

func (r bitRelation) image(members uint64) (image uint64) {
	for i := 1; i < len(r); i += 2 {
		image |= bits.RotateLeft64(members&r[i-1], int(r[i]))
	}
	return image
}

func (r bitRelation) preimage(members uint64) (preimage uint64) {
	for i := 1; i < len(r); i += 2 {
		preimage |= bits.RotateLeft64(members, -int(r[i])) & r[i-1]
	}
	return preimage
}

// add adds members with the given rotation. It may modify s.
func (r bitRelation) add(members, rotation uint64) bitRelation {
	for i := 1; i < len(r); i += 2 {
		if r[i] == rotation {
			r[i-1] |= members
			return r
		}
	}
	return append(r, members, rotation)
}

// splitTransition is a transition whose writes are split between the key and the lanes.
type splitTransition struct {
	relation              mdd.Node
	keyWrites, laneWrites []int32
	// laneSet identifies laneWrites: it has a bit for each lane with several values.
	laneSet uint32
}

func (l *layout) splitTransitions(transitions []system.TransitionRelation) []splitTransition {
	result := make([]splitTransition, len(transitions))
	for i, transition := range transitions {
		inKey, _ := slices.BinarySearch(transition.Writes, l.firstLane)
		result[i] = splitTransition{relation: transition.Relation, keyWrites: transition.Writes[:inKey], laneWrites: transition.Writes[inKey:]}
		for _, variable := range result[i].laneWrites {
			if l.sizes[variable] > 1 { // each such lane at least doubles the stride
				result[i].laneSet |= 1 << bits.Len32(l.lanes[variable-l.firstLane].stride)
			}
		}
	}
	return result
}

// successorGenerator enumerates the successors of a block by walking a transition's diagram. It needs no
// precomputation.
type successorGenerator struct {
	*layout
	// emit receives each successor's key, which it must not retain, and a relation that maps some member into that
	// block.
	emit          func(key []uint64, relation bitRelation)
	laneRelations map[uint64]bitRelation // by the lane levels of a relation and its laneSet
	identity      bitRelation

	transition *splitTransition
	from, to   []uint64
	members    uint64
	// failedNodes memoizes the nodes below which a long enumeration found no successor, so that a guard that fails late
	// fails only once.
	failedNodes map[mdd.Node]bool
	visitCount  int
}

func newSuccessorGenerator(l *layout, emit func([]uint64, bitRelation)) *successorGenerator {
	return &successorGenerator{
		layout: l, emit: emit, laneRelations: map[uint64]bitRelation{},
		identity: bitRelation{l.allMembers, 0}, to: make([]uint64, l.keyWords),
	}
}

func (g *successorGenerator) walk(t *splitTransition, key []uint64, members uint64) {
	g.transition, g.from, g.members, g.failedNodes = t, key, members, nil
	copy(g.to, key)
	g.enumerateWrites(t.relation, t.keyWrites)
}

// enumerateWrites enumerates the next values of writes, and reports whether there was a successor.
func (g *successorGenerator) enumerateWrites(n mdd.Node, writes []int32) bool {
	if len(writes) == 0 {
		return g.applyLanes(g.cofactor(n, g.from, 2*g.firstLane))
	}
	level := 2*writes[0] + 1
	if n = g.cofactor(n, g.from, level); n == mdd.False || g.failedNodes != nil && g.failedNodes[n] {
		return false
	}
	g.visitCount++
	var buffer [1]mdd.Run
	hasSuccessor, startCount, value := false, g.visitCount, uint32(0)
	for _, run := range g.store.RunsAt(n, level, &buffer) {
		for ; run.Child != mdd.False && value <= run.Last; value++ {
			g.fields[writes[0]].set(g.to, value)
			if !g.enumerateWrites(run.Child, writes[1:]) {
				break
			}
			hasSuccessor = true
		}
		value = run.Last + 1
	}
	const minVisitsToMemoize = 32
	if !hasSuccessor && g.visitCount-startCount > minVisitsToMemoize {
		if g.failedNodes == nil {
			g.failedNodes = map[mdd.Node]bool{}
		}
		g.failedNodes[n] = true
	}
	return hasSuccessor
}

// applyLanes applies rest, the lane levels of a relation, once the successor's key is complete.
func (g *successorGenerator) applyLanes(rest mdd.Node) bool {
	if rest == mdd.False {
		return false
	}
	relation := g.identity
	if rest != mdd.True || g.transition.laneSet != 0 {
		cacheKey := uint64(rest)<<32 | uint64(g.transition.laneSet)
		if relation = g.laneRelations[cacheKey]; relation == nil {
			relation = g.compileLanes(nil, rest, g.transition.laneWrites, g.allMembers, 0)
			g.laneRelations[cacheKey] = relation
		}
	}
	if relation.image(g.members) == 0 {
		return false
	}
	g.emit(g.to, relation)
	return true
}

// compileLanes adds to relation the effect of n on members, which earlier lanes have rotated by rotation.
func (g *successorGenerator) compileLanes(relation bitRelation, n mdd.Node, writes []int32, members uint64, rotation uint32) bitRelation {
	level := g.store.Level(n)
	switch {
	case n == mdd.False:
		return relation
	case len(writes) > 0 && level > 2*writes[0]:
		return g.compileLaneWrite(relation, n, writes, members, rotation)
	case n == mdd.True:
		return relation.add(members, uint64(rotation&63))
	}
	digit, first := g.lanes[level/2-g.firstLane], uint32(0)
	for _, run := range g.store.Runs(n) {
		relation = g.compileLanes(relation, run.Child, writes, members&digit.between(first, run.Last), rotation)
		first = run.Last + 1
	}
	return relation
}

func (g *successorGenerator) compileLaneWrite(relation bitRelation, n mdd.Node, writes []int32, members uint64, rotation uint32) bitRelation {
	var buffer [1]mdd.Run
	digit, next := g.lanes[writes[0]-g.firstLane], uint32(0)
	for _, run := range g.store.RunsAt(n, 2*writes[0]+1, &buffer) {
		for ; run.Child != mdd.False && next <= run.Last; next++ {
			for old := range g.sizes[writes[0]] {
				if matching := members & digit.between(old, old); matching != 0 {
					relation = g.compileLanes(relation, run.Child, writes[1:], matching, rotation+(next-old)*digit.stride)
				}
			}
		}
		next = run.Last + 1
	}
	return relation
}
