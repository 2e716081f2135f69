package symbolic

import (
	"math"

	"github.com/temper/temper/internal/checker/mdd"
)

// saturator computes images of sets of states, and their fixpoints by saturation.
//
// Textbook saturation saturates each image before its union with a node. Here the node is saturated after the union:
// most images add nothing and so are never saturated, and the larger sets have the smaller diagrams.
type saturator struct {
	store     *mdd.Store
	relations *relationStore
	// tracksDistance labels each state with its distance, as a cost. The constraint must then be True.
	tracksDistance bool
	levels         []levelState // one more than there are variables
	results        fireCache
}

// partialImage is a set of substates, over the lower levels, whose image under one edge is being computed.
type partialImage struct {
	source     mdd.Node
	from       valueRange
	edge       *edge
	transition int32 // whose relation starts with edge, or fromSource or fromBelow
}

const (
	fromSource = -1 // the states come from the source of the fire call
	fromBelow  = -2 // the states come from saturating the lower levels
)

func newSaturator(store *mdd.Store, rs *relationStore, events []event) *saturator {
	s := &saturator{
		store: store, relations: rs,
		levels: make([]levelState, len(rs.system.Sizes)+1), results: fireCache{slots: make([]cacheSlot, 32)},
	}
	next := int32(mdd.LeafLevel)
	for v := int32(len(s.levels) - 1); v >= 0; v-- {
		start := len(events)
		for start > 0 && rs.level(events[start-1].relation) == v {
			start, next = start-1, v
		}
		s.levels[v].events, s.levels[v].nextEventLevel, events = events[start:], next, events[:start]
	}
	return s
}

// fire returns the image of source under r, intersected with constraint. If r is closureRelation, it returns the states
// reachable from source inside constraint by the transitions whose top level is v or lower.
func (s *saturator) fire(v int32, source mdd.Node, r relation, constraint mdd.Node) mdd.Node {
	if source == mdd.False || constraint == mdd.False || r == emptyRelation {
		return mdd.False
	}
	if s.tracksDistance {
		cost, normalized := s.store.SplitCost(source)
		if r == identityRelation {
			cost++
		}
		return s.store.AddCost(s.fireNormalized(v, normalized, r, constraint), cost)
	}
	return s.fireNormalized(v, source, r, constraint)
}

func (s *saturator) fireNormalized(v int32, source mdd.Node, r relation, constraint mdd.Node) mdd.Node {
	key, trivial := s.makeFireKey(v, source, r, constraint)
	if trivial {
		return s.store.And(source, constraint)
	}
	if cached := s.results.find(key); cached.source != mdd.False {
		return cached.result
	}
	result := s.computeNode(key, nil)
	s.results.put(key, result)
	if r == closureRelation && result != mdd.False {
		// The result is saturated, and will recur inside larger sets.
		saturatedKey, trivial := s.makeFireKey(v, result, closureRelation, constraint)
		if !trivial && s.results.find(saturatedKey).source == mdd.False {
			s.results.put(saturatedKey, result)
		}
	}
	return result
}

// makeFireKey skips to the first level from v down at which fire has work to do; trivial reports that there is none.
func (s *saturator) makeFireKey(v int32, source mdd.Node, r relation, constraint mdd.Node) (key fireKey, trivial bool) {
	workLevel := s.relations.level(r)
	if r == closureRelation && source != mdd.True && source != constraint {
		workLevel = s.levels[v].nextEventLevel
	}
	return fireKey{min(workLevel, s.store.Level(source), s.store.Level(constraint)), source, r, constraint}, workLevel == mdd.LeafLevel
}

// computeNode computes the result of a fire call. If log is not nil, every growth of the node is appended to it.
func (s *saturator) computeNode(key fireKey, log *[]growth) mdd.Node {
	current := &s.levels[key.level]
	current.runs, current.firstDirty, current.log = current.runs[:0], math.MaxUint32, log
	var buffer [1]mdd.Run
	for _, run := range s.store.RunsAt(key.constraint, key.level, &buffer) {
		current.runs = append(current.runs, mutableRun{last: run.Last, constraint: run.Child})
	}
	for from, child := range nonEmptyBranches(s.store, key.source, key.level) {
		if s.relations.level(key.relation) == key.level {
			s.fireEdges(key.level, from, child, event{key.relation, fromSource})
		} else {
			s.addImage(key.level, from, partialImage{child, from, nil, fromSource}, key.relation)
		}
	}
	if key.relation == closureRelation && len(current.events) > 0 {
		s.saturate(key.level)
	}
	var runBuffer [16]mdd.Run
	runs := runBuffer[:0]
	for _, run := range current.runs {
		runs = append(runs, mdd.Run{Last: run.last, Child: run.node})
	}
	if s.tracksDistance {
		return s.store.MakeWithCosts(key.level, runs)
	}
	return s.store.Make(key.level, runs)
}

// saturate fires the transitions whose top level is v on the node under construction, until a fixpoint.
func (s *saturator) saturate(v int32) {
	current := &s.levels[v]
	for current.firstDirty <= current.runs[len(current.runs)-1].last {
		current.densify()
		i := current.findRun(current.firstDirty)
		values, old := current.runRange(i), current.runs[i]
		current.firstDirty = values.last + 1
		if !old.dirty {
			continue
		}
		source := s.fire(v+1, old.node, closureRelation, old.constraint)
		current.runs[i].node, current.runs[i].dirty = source, false
		if current.log != nil && source != old.node {
			*current.log = append(*current.log, growth{partialImage{old.node, values, nil, fromBelow}, closureRelation, values, old.node})
		}
		for _, ev := range current.events {
			// Chaining: use what the previous transitions added without waiting for the next iteration.
			if current.runRange(i) == values {
				source = current.runs[i].node
			}
			s.fireEdges(v, values, source, ev)
		}
	}
}

// fireEdges applies the edges of r to the states that have values at level v and source below it.
func (s *saturator) fireEdges(v int32, values valueRange, source mdd.Node, ev event) {
	edges := s.relations.edgesFrom(ev.relation, values)
	for i := range edges {
		if e := &edges[i]; e.from.first <= values.last && values.first <= e.from.last {
			s.addImage(v, e.image(values), partialImage{source, values, e, ev.transition}, e.next)
		}
	}
}

// addImage fires next on the partial image, and adds the result to the runs for the values in to.
func (s *saturator) addImage(v int32, to valueRange, image partialImage, next relation) {
	current := &s.levels[v]
	for i := current.findRun(to.first); ; i++ {
		old := current.runs[i]
		part := valueRange{to.first, min(to.last, old.last)}
		if old.node != old.constraint {
			if joined := s.union(old.node, s.fire(v+1, image.source, next, old.constraint)); joined != old.node {
				i = current.splitRun(i, part)
				current.runs[i].node, current.runs[i].dirty = joined, true
				current.firstDirty = min(current.firstDirty, part.first)
				if current.log != nil {
					*current.log = append(*current.log, growth{image, next, part, old.node})
				}
			}
		}
		if part.last == to.last {
			return
		}
		to.first = part.last + 1
	}
}

func (s *saturator) union(a, b mdd.Node) mdd.Node {
	if s.tracksDistance {
		return s.store.Min(a, b)
	}
	return s.store.Or(a, b)
}
