package bfs

import (
	"math/bits"
	"slices"

	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// packedState is one state. The zero value is no state.
type packedState struct {
	key    []uint64
	member int
}

// updateMin sets p to the minimum of itself and a block's members, which is independent of the order of blocks.
func (p *packedState) updateMin(key []uint64, members uint64) {
	if members != 0 && (p.key == nil || slices.Compare(key, p.key) < 0) {
		*p = packedState{key, bits.TrailingZeros64(members)}
	}
}

func (s *space) PathTo(goal mdd.Node) system.Path {
	return s.shortestPath(func(key []uint64) uint64 { return s.goals.membersAt(goal, key) })
}

func (s *space) PathToSet(set engine.Set) system.Path {
	return s.shortestPath(func(key []uint64) uint64 { return s.membersIn(set, key) })
}

// shortestPath returns a path to the minimum goal state of the first level that has one.
func (s *space) shortestPath(goalMembers func(key []uint64) uint64) system.Path {
	for depth, level := range s.levels {
		var end packedState
		for ; len(level) > 0; level = level[s.blockWords():] {
			end.updateMin(level[:s.keyWords], level[s.keyWords]&goalMembers(level[:s.keyWords]))
		}
		if end.key != nil {
			return s.reconstructPath(end, depth)
		}
	}
	panic("bfs: the goal of a path is not in the space")
}

// reconstructPath searches each earlier level for a predecessor, so that the search need not store parent pointers.
func (s *space) reconstructPath(current packedState, depth int) system.Path {
	path := system.Path{States: make([][]uint32, depth+1), Transitions: make([]int, depth), Shortest: true}
	s.parentEdges = append(s.parentEdges, make([]parentEdge, max(depth-len(s.parentEdges), 0))...)
	width := len(s.sizes)
	values, scratch := make([]uint32, (depth+1)*width), make([]uint32, width)
	for ; ; depth-- {
		state := values[depth*width:][:width:width]
		s.unpackKey(current.key, state)
		s.unpackMember(current.member, state)
		path.States[depth] = state
		if depth == 0 {
			return path
		}
		last := &s.parentEdges[depth-1]
		if last.child.key == nil || last.child.member != current.member || !slices.Equal(last.child.key, current.key) {
			last.child = current
			last.transition, last.parent = s.findParent(s.levels[depth-1], current.key, state, scratch)
		}
		path.Transitions[depth-1], current = last.transition, last.parent
	}
}

// parentEdge caches a step between two levels. Finding one tries every transition, and paths to different goals share
// most steps.
type parentEdge struct {
	parent, child packedState
	transition    int
}

// findParent returns a predecessor of child in level, and the transition between them. It prefers the last transition,
// so that commuting steps appear in the order of their transitions.
func (s *space) findParent(level, childKey []uint64, child, scratch []uint32) (int, packedState) {
	for transition := len(s.transitions) - 1; transition >= 0; transition-- {
		var least packedState
		written, lanes := s.writeMask(transition), s.membersMatchingFrame(&s.transitions[transition], child)
		for blocks := level; len(blocks) > 0; blocks = blocks[s.blockWords():] {
			key, members := blocks[:s.keyWords], blocks[s.keyWords]&lanes
			if members != 0 && equalOutside(written, key, childKey) {
				least.updateMin(key, s.firstPredecessor(s.transitions[transition].relation, key, members, child, scratch))
			}
		}
		if least.key != nil {
			return transition, least
		}
	}
	panic("bfs: a state has no parent in the level before it")
}

func equalOutside(mask, a, b []uint64) bool {
	for i, ignored := range mask {
		if (a[i]^b[i])&^ignored != 0 {
			return false
		}
	}
	return true
}

// writeMask returns the key bits that a transition may change.
func (s *space) writeMask(transition int) []uint64 {
	if s.writeMasks == nil {
		s.writeMasks = make([]uint64, len(s.transitions)*s.keyWords)
		for i, t := range s.transitions {
			for _, variable := range t.keyWrites {
				f := s.fields[variable]
				f.set(s.writeMasks[i*s.keyWords:], uint32(f.mask))
			}
		}
	}
	return s.writeMasks[transition*s.keyWords:][:s.keyWords]
}

// membersMatchingFrame returns the members that equal state in the lanes that t does not write.
func (s *space) membersMatchingFrame(t *splitTransition, state []uint32) uint64 {
	members, writes := s.allMembers, t.laneWrites
	for i, digit := range s.lanes {
		if variable := s.firstLane + int32(i); len(writes) > 0 && writes[0] == variable {
			writes = writes[1:]
		} else {
			members &= digit.between(state[variable], state[variable])
		}
	}
	return members
}

// firstPredecessor returns the first of a block's members that relation relates to child, as a word with one bit, or 0.
func (s *space) firstPredecessor(relation mdd.Node, key []uint64, members uint64, child, parent []uint32) uint64 {
	s.unpackKey(key, parent)
	sides := [2][]uint32{parent, child}
	for ; members != 0; members &= members - 1 {
		s.unpackMember(bits.TrailingZeros64(members), parent)
		n := relation
		for n > mdd.True {
			level := s.store.Level(n)
			n = s.store.Child(n, level, sides[level&1][level>>1])
		}
		if n == mdd.True {
			return members & -members
		}
	}
	return 0
}
