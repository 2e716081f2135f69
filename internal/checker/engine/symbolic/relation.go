package symbolic

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// relation is a node of an identity-reduced relation diagram: the effect of a transition from some level down. It skips
// the variables that it neither reads nor writes, so transitions with a common suffix share nodes and cached results.
type relation uint32

const (
	emptyRelation    relation = iota // the empty relation
	closureRelation                  // the reflexive transitive closure of the saturator's events
	identityRelation                 // the identity on all remaining levels
)

// valueRange is the values from first to last, inclusive.
type valueRange struct{ first, last uint32 }

func (s valueRange) contains(value uint32) bool { return s.first <= value && value <= s.last }

// edge relates the values of from to those of to: pointwise, the nth to the nth, or else each to all.
type edge struct {
	from, to  valueRange
	pointwise bool
	next      relation
	maxFrom   uint32 // the greatest from.last of this edge and those before it
}

// image returns the image of s, which must intersect e.from.
func (e *edge) image(s valueRange) valueRange {
	if !e.pointwise {
		return e.to
	}
	shift := e.to.first - e.from.first
	return valueRange{max(s.first, e.from.first) + shift, min(s.last, e.from.last) + shift}
}

func (e *edge) isIdentity() bool { return e.pointwise && e.from == e.to }

type relationNode struct {
	level   int32
	changes bool   // it relates some state to a different one
	edges   []edge // ascending by from.first
}

// relationStore hash-conses relations.
type relationStore struct {
	system *system.Finite
	nodes  []relationNode
	ids    map[string]relation
	key    []byte
	memo   map[conversionKey]relation // of the transition that is being compiled
}

// conversionKey is a node of a system's relation, and the number of written variables at or below it.
type conversionKey struct {
	node   mdd.Node
	writes int32
}

type direction bool

const (
	forward  direction = false
	backward direction = true
)

func newRelationStore(sys *system.Finite) *relationStore {
	leaf := relationNode{level: mdd.LeafLevel}
	return &relationStore{system: sys, nodes: []relationNode{leaf, leaf, leaf}, ids: map[string]relation{}}
}

func (rs *relationStore) level(r relation) int32 { return rs.nodes[r].level }

// edgesFrom returns a contiguous range of r's edges that includes every edge whose source intersects s.
func (rs *relationStore) edgesFrom(r relation, s valueRange) []edge {
	edges := rs.nodes[r].edges
	if len(edges) <= 4 {
		return edges
	}
	start, _ := slices.BinarySearchFunc(edges, s.first, func(e edge, v uint32) int { return cmp.Compare(e.maxFrom, v) })
	end := start
	for end < len(edges) && edges[end].from.first <= s.last {
		end++
	}
	return edges[start:end]
}

// compile returns the relation of each transition.
func (rs *relationStore) compile(transitions []system.TransitionRelation, dir direction) []relation {
	compiled := make([]relation, len(transitions))
	for i, transition := range transitions {
		if rs.memo == nil || len(rs.memo) > 8 {
			rs.memo = map[conversionKey]relation{} // clearing a large map for each small transition would cost more
		}
		clear(rs.memo)
		compiled[i] = rs.convert(transition.Relation, transition.Writes, dir)
	}
	return compiled
}

func (rs *relationStore) convert(diagram mdd.Node, writes []int32, dir direction) relation {
	switch {
	case diagram == mdd.False:
		return emptyRelation
	case diagram == mdd.True && len(writes) == 0:
		return identityRelation
	}
	part := conversionKey{diagram, int32(len(writes))}
	if r, ok := rs.memo[part]; ok {
		return r
	}
	level := rs.system.Diagrams.Level(diagram) / 2
	written := len(writes) > 0 && writes[0] <= level
	if written {
		level, writes = writes[0], writes[1:]
	}
	var edges []edge
	add := func(from, to valueRange, pointwise bool, rest mdd.Node) {
		if dir == backward {
			from, to = to, from
		}
		if next := rs.convert(rest, writes, dir); next != emptyRelation {
			edges = append(edges, edge{from: from, to: to, pointwise: pointwise, next: next})
		}
	}
	for from, child := range nonEmptyBranches(rs.system.Diagrams, diagram, 2*level) {
		if !written {
			add(from, from, true, child)
			continue
		}
		for to, rest := range nonEmptyBranches(rs.system.Diagrams, child, 2*level+1) {
			add(from, to, from.first == from.last && to.first == to.last, rest)
		}
	}
	rs.memo[part] = rs.intern(level, mergePointwiseEdges(edges))
	return rs.memo[part]
}

// mergePointwiseEdges merges edges that shift adjacent values by the same amount, so that an increment is one edge.
func mergePointwiseEdges(edges []edge) []edge {
	if len(edges) < 2 {
		return edges
	}
	shift := func(e edge) uint32 { return e.to.first - e.from.first }
	slices.SortFunc(edges, func(a, b edge) int {
		return cmp.Or(cmp.Compare(a.next, b.next), cmp.Compare(shift(a), shift(b)), cmp.Compare(a.from.first, b.from.first))
	})
	joined := edges[:1]
	for _, e := range edges[1:] {
		last := &joined[len(joined)-1]
		if last.pointwise && e.pointwise && last.next == e.next && shift(*last) == shift(e) && last.from.last+1 == e.from.first {
			last.from.last, last.to.last = e.from.last, e.to.last
		} else {
			joined = append(joined, e)
		}
	}
	return joined
}

// intern returns the relation with the given edges, and takes ownership of them.
func (rs *relationStore) intern(level int32, edges []edge) relation {
	if len(edges) == 1 && edges[0].isIdentity() && edges[0].from == rs.domain(level) {
		return edges[0].next
	}
	slices.SortStableFunc(edges, func(a, b edge) int {
		return cmp.Or(cmp.Compare(a.from.first, b.from.first), cmp.Compare(a.to.first, b.to.first))
	})
	node := relationNode{level: level, edges: edges}
	key, maxFrom := binary.AppendUvarint(rs.key[:0], uint64(level)), uint32(0)
	for i := range edges {
		e := &edges[i]
		maxFrom = max(maxFrom, e.from.last)
		e.maxFrom = maxFrom
		node.changes = node.changes || !e.isIdentity() || rs.nodes[e.next].changes
		kind := 2 * uint32(e.next)
		if e.pointwise {
			kind++
		}
		for _, word := range [...]uint32{e.from.first, e.from.last, e.to.first, e.to.last, kind} {
			key = binary.AppendUvarint(key, uint64(word))
		}
	}
	rs.key = key
	r, ok := rs.ids[string(key)]
	if !ok {
		r = relation(len(rs.nodes))
		rs.nodes, rs.ids[string(key)] = append(rs.nodes, node), r
	}
	return r
}

func (rs *relationStore) domain(level int32) valueRange {
	return valueRange{0, rs.system.Sizes[level] - 1}
}

// event is the whole relation of one transition.
type event struct {
	relation   relation
	transition int32
}

// events returns the distinct relations of compiled that can change the state, ordered by top level.
func (rs *relationStore) events(compiled []relation) []event {
	events := make([]event, 0, len(compiled))
	seen := make(map[relation]bool, len(compiled))
	for transition, r := range compiled {
		if rs.nodes[r].changes && !seen[r] {
			events, seen[r] = append(events, event{r, int32(transition)}), true
		}
	}
	slices.SortFunc(events, func(a, b event) int {
		return cmp.Or(cmp.Compare(rs.level(a.relation), rs.level(b.relation)), cmp.Compare(a.transition, b.transition))
	})
	return events
}

// union returns the union of the relations of events.
func (rs *relationStore) union(events []event) relation {
	below := emptyRelation
	for end := len(events); end > 0; {
		level := rs.level(events[end-1].relation)
		var edges []edge
		for ; end > 0 && rs.level(events[end-1].relation) == level; end-- {
			edges = append(edges, rs.nodes[events[end-1].relation].edges...)
		}
		if below != emptyRelation {
			edges = append(edges, edge{from: rs.domain(level), to: rs.domain(level), pointwise: true, next: below})
		}
		below = rs.intern(level, edges)
	}
	return below
}
