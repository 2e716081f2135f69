package bfs

import (
	"slices"

	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// newSet returns an empty set and its storage: one word of members for each block index.
func (s *space) newSet() (engine.Set, []uint64) {
	count := len(s.allBlocks()) / s.blockWords()
	s.setBytes += 8 * int64(count)
	s.checkLimits(0)
	s.sets = append(s.sets, make([]uint64, count))
	return engine.Set(len(s.sets) - 1), s.sets[len(s.sets)-1]
}

// checkLimits aborts if the context is done, or if bytes more would exceed the memory limit.
func (s *space) checkLimits(bytes int64) {
	abortIfDone(s.ctx)
	if s.memory()+s.setBytes+bytes > s.limits.Memory {
		mdd.Abort(engine.ErrMemoryLimit)
	}
}

// block returns the block at an index.
func (s *space) block(index int) (key []uint64, members uint64) {
	block := s.blocksByIndex[index*s.blockWords():]
	return block[:s.keyWords], block[s.keyWords]
}

func (s *space) membersIn(set engine.Set, key []uint64) uint64 {
	if slot := s.visited.find(key); slot[s.keyWords] != 0 {
		return s.sets[set][slot[s.keyWords+1]]
	}
	return 0
}

func (s *space) Restrict(states mdd.Node) engine.Set {
	set, result := s.newSet()
	for index := range result {
		key, members := s.block(index)
		result[index] = members & s.goals.membersAt(states, key)
	}
	return set
}

func (s *space) Minus(a, b engine.Set) engine.Set {
	set, result := s.newSet()
	for index := range result {
		result[index] = s.sets[a][index] &^ s.sets[b][index]
	}
	return set
}

func (s *space) IsEmpty(set engine.Set) bool {
	return !slices.ContainsFunc(s.sets[set], func(members uint64) bool { return members != 0 })
}

func (s *space) Preimage(transition system.TransitionRelation, target engine.Set) engine.Set {
	set, result := s.newSet()
	s.eachEdge([]system.TransitionRelation{transition}, func(from int, to []uint64, relation bitRelation) {
		_, members := s.block(from)
		result[from] |= members & relation.preimage(s.membersIn(target, to))
	})
	return set
}

// eachEdge visits the edges of transitions from every block.
func (s *space) eachEdge(transitions []system.TransitionRelation, visit func(from int, to []uint64, relation bitRelation)) {
	var from, edges int
	w := newSuccessorGenerator(s.layout, func(to []uint64, relation bitRelation) {
		if edges++; edges%1024 == 0 {
			abortIfDone(s.ctx)
		}
		visit(from, to, relation)
	})
	split := s.splitTransitions(transitions)
	for from = range len(s.allBlocks()) / s.blockWords() {
		abortIfDone(s.ctx)
		key, members := s.block(from)
		for i := range split {
			w.walk(&split[i], key, members)
		}
	}
}

// reverseGraph is the edges of some transitions, in one linked list for each target block.
type reverseGraph struct {
	transitions []system.TransitionRelation
	last        []int // for each block, its last edge; edge 0 ends a list
	edges       []edge
}

type edge struct {
	relation       bitRelation
	from, previous int
}

// reverseGraphOf returns the graph of transitions. It caches the last result, because one set of transitions is queried
// with several targets.
func (s *space) reverseGraphOf(transitions []system.TransitionRelation) *reverseGraph {
	same := func(a, b system.TransitionRelation) bool {
		return a.Relation == b.Relation && slices.Equal(a.Writes, b.Writes)
	}
	if s.graph != nil && slices.EqualFunc(s.graph.transitions, transitions, same) {
		return s.graph
	}
	s.graph = nil
	g := &reverseGraph{transitions: slices.Clone(transitions), last: make([]int, s.blocks.Load()), edges: make([]edge, 1)}
	s.eachEdge(transitions, func(from int, to []uint64, relation bitRelation) {
		slot := s.visited.find(to)
		if slot[s.keyWords] == 0 {
			return
		}
		const bytesPerEdge = 2 * 40 // including spare capacity
		s.checkLimits(bytesPerEdge * int64(len(g.edges)))
		last := &g.last[slot[s.keyWords+1]]
		g.edges = append(g.edges, edge{relation, from, *last})
		*last = len(g.edges) - 1
	})
	s.graph = g
	return g
}

func (s *space) BackwardReachable(transitions []system.TransitionRelation, target engine.Set) engine.Set {
	set, result := s.newSet()
	g := s.reverseGraphOf(transitions)
	copy(result, s.sets[target])
	pending := slices.Clone(result) // the members whose predecessors have yet to be added
	var queue []int
	for index, members := range pending {
		if members != 0 {
			queue = append(queue, index)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		abortIfDone(s.ctx)
		reached := pending[queue[0]]
		pending[queue[0]] = 0
		for at := g.last[queue[0]]; at != 0; at = g.edges[at].previous {
			e := &g.edges[at]
			_, members := s.block(e.from)
			added := members & e.relation.preimage(reached) &^ result[e.from]
			if added != 0 && pending[e.from] == 0 {
				queue = append(queue, e.from)
			}
			result[e.from] |= added
			pending[e.from] |= added
		}
	}
	return set
}
