package symbolic

import (
	"slices"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// growth records that states were added under some values of a node under construction.
type growth struct {
	partialImage
	next   relation
	to     valueRange
	before mdd.Node // their child before the addition
}

// pathReconstructor finds a path by undoing a saturation. It rebuilds each node on the state's path from cached fire
// results, to find the step that first added the state. It creates no nodes, so it succeeds whenever the saturation
// did.
type pathReconstructor struct {
	saturator   *saturator
	logs        map[fireKey][]growth
	checkMemory func(steps int) // aborts if a path of that length exceeds the memory limit
	logged      int             // log entries, each about as large as a step

	state    []uint32
	reversed system.Path
}

// pathTo returns a path to state from initial, the set that was saturated.
func (r *pathReconstructor) pathTo(initial mdd.Node, state []uint32) system.Path {
	r.state, r.reversed = state, system.Path{}
	r.undo(0, initial, closureRelation, fromSource)
	path := system.Path{States: append(r.reversed.States, state), Transitions: r.reversed.Transitions}
	slices.Reverse(path.States)
	slices.Reverse(path.Transitions)
	path.Shortest = len(path.Transitions) == 0
	return path
}

// undo maps the state, from level v down, from the image of source under rel back into source. rel is a suffix of the
// relation of transition.
func (r *pathReconstructor) undo(v int32, source mdd.Node, rel relation, transition int32) {
	if rel == identityRelation {
		r.reversed.States = append(r.reversed.States, slices.Clone(r.state))
		r.reversed.Transitions = append(r.reversed.Transitions, int(transition))
		r.checkMemory(r.logged + len(r.reversed.Transitions))
	}
	key, trivial := r.saturator.makeFireKey(v, source, rel, mdd.True)
	if trivial {
		return
	}
	log, ok := r.logs[key]
	if !ok {
		r.saturator.computeNode(key, &log)
		r.logs[key], r.logged = log, r.logged+len(log)
		r.checkMemory(r.logged + len(r.reversed.Transitions))
	}
	for _, g := range slices.Backward(log) {
		value := r.state[key.level]
		if !g.to.contains(value) || containsState(r.saturator.store, g.before, r.state) {
			continue
		}
		if g.transition == fromSource {
			r.undo(key.level+1, g.source, g.next, transition)
			r.state[key.level] = g.sourceValue(value)
			return
		}
		r.undo(key.level+1, g.source, g.next, g.transition)
		r.state[key.level] = g.sourceValue(value)
	}
	panic("symbolic: a reached state has no origin")
}

// sourceValue returns a value that the edge maps to value.
func (p *partialImage) sourceValue(value uint32) uint32 {
	switch {
	case p.edge == nil:
		return value
	case p.edge.pointwise:
		return value - p.edge.to.first + p.edge.from.first
	}
	return max(p.from.first, p.edge.from.first)
}
