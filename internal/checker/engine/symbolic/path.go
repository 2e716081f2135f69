package symbolic

import (
	"errors"
	"math"
	"sort"

	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// The memory budget, which also bounds time, of each shortest-path method: a base, plus terms for the number of
// variables and for the memory that the search used.
const (
	basePathBudget          = 8 << 20
	pathBudgetPerVariable   = 16 << 10
	pathBudgetPerSearchByte = 2
)

// The distance function usually costs about as much as the search did. If it exceeds this smaller budget, the
// breadth-first layers are tried before it gets the rest: counters that change together can make it far larger than
// all layers.
const (
	baseQuickBudget     = 128 << 10
	quickBudgetPerValue = 128 // of each variable
)

// The first nearLayers breadth-first layers are tried before the distance function, within 1/nearBudgetDivisor of the
// budget. They contain most goals, even in systems whose distance function has no small diagram.
const (
	nearLayers        = 8
	nearBudgetDivisor = 8
)

// pathCache is the data for path queries. Each part is computed on demand, and a goal's path does not depend on which
// parts exist.
type pathCache struct {
	backwardEvents      []event
	budget, quickBudget int64
	layers              *bfsLayers
	distances           *distanceFunction
	reconstructor       *pathReconstructor
}

// scratchStore is a separate store for a computation that may be abandoned.
type scratchStore struct {
	store       *mdd.Store
	saturator   *saturator
	backtracker *backtracker
	budget      int64
}

func (s *scratchStore) bytes() int64 { return s.store.Bytes() + s.saturator.results.bytes() }

// distanceFunction maps each reachable state to its distance from the initial states (Ciardo and Siminiceanu, 2002).
type distanceFunction struct {
	scratchStore
	initial, all mdd.Node
	index        *goalIndex // nil until the function is complete
}

// bfsLayers is the states at each distance from the initial states, computed on demand.
type bfsLayers struct {
	scratchStore
	step        relation
	sets        []mdd.Node
	nearIndexes []*goalIndex // of the first sets
	seen        []mdd.Node   // seen[i] is the union of sets[:i+1]
	exhausted   bool         // the budget was exceeded, or the fixpoint was reached
}

var errPathBudget = errors.New("the budget for a shortest path was exceeded")

// runWithinBudget runs work, and reports whether it stayed within the path budget.
func runWithinBudget(work func()) bool {
	err := catchAbort(work)
	if err != nil && !errors.Is(err, errPathBudget) && !errors.Is(err, mdd.ErrTooLarge) {
		mdd.Abort(err)
	}
	return err == nil
}

func catchAbort(work func()) (err error) {
	defer mdd.Catch(&err)
	work()
	return nil
}

// initScratch initializes scratch to saturate under events, and returns the initial states in its store.
func (s *space) initScratch(scratch *scratchStore, events []event) mdd.Node {
	scratch.store = mdd.New(s.ctx, s.system.Sizes, math.MaxInt)
	scratch.saturator = newSaturator(scratch.store, s.relations, events)
	scratch.backtracker = newBacktracker(scratch.store, s.relations, s.paths.backwardEvents)
	initial := newImporter(s.system.Diagrams, scratch.store).copy(s.system.Initial)
	scratch.store.SetPollHook(func() {
		if scratch.bytes() > scratch.budget {
			mdd.Abort(errPathBudget)
		}
	})
	return initial
}

func (s *space) initPathCache() {
	scaledBudget := pathBudgetPerVariable*int64(len(s.system.Sizes)) + pathBudgetPerSearchByte*s.searchBytes
	budget, quickBudget := min(basePathBudget+scaledBudget, (s.limits.Memory-s.searchBytes)/2), baseQuickBudget+scaledBudget
	for _, size := range s.system.Sizes {
		quickBudget += quickBudgetPerValue * int64(size)
	}
	s.paths = &pathCache{
		backwardEvents: s.relations.events(s.relations.compile(s.system.Transitions, backward)),
		budget:         budget,
		quickBudget:    min(quickBudget, budget),
		layers:         &bfsLayers{step: s.relations.union(s.events)},
	}
	l := s.paths.layers
	initial := s.initScratch(&l.scratchStore, nil)
	l.budget, l.sets, l.seen = budget, []mdd.Node{initial}, []mdd.Node{initial}
	l.nearIndexes = []*goalIndex{newGoalIndex(l.store, initial, s.store)}
}

// pathMethod returns a shortest path to goal and stores its last state in state, or reports that its budget is too small.
type pathMethod func(goal mdd.Node, state []uint32) (system.Path, bool)

// findPath returns a path to a state in goal, which is in the space's own store.
func (s *space) findPath(goal mdd.Node) system.Path {
	if s.paths == nil {
		s.initPathCache()
	}
	state := make([]uint32, len(s.system.Sizes))
	for _, method := range [...]pathMethod{
		s.pathByNearLayers, s.pathByDistances(s.paths.quickBudget), s.pathByFarLayers, s.pathByDistances(s.paths.budget),
	} {
		if path, ok := method(goal, state); ok {
			return path
		}
	}
	if s.paths.reconstructor == nil {
		s.paths.reconstructor = &pathReconstructor{saturator: s.forward, logs: map[fireKey][]growth{}, checkMemory: s.checkPathMemory}
	}
	s.index.pickMinCostState(goal, state)
	return s.paths.reconstructor.pathTo(s.initial, state)
}

func (s *space) checkPathMemory(steps int) {
	const stepBytes = 96 // including the spare capacity of slices
	if int64(steps)*(stepBytes+4*int64(len(s.system.Sizes))) > max(s.limits.Memory, s.limits.PathMemory) {
		mdd.Abort(engine.ErrMemoryLimit)
	}
}

// computeDistances returns the distance function, or nil if it exceeds budget. A later call with a larger budget
// resumes from the computed table.
func (s *space) computeDistances(budget int64) *distanceFunction {
	if s.paths.distances == nil {
		d := &distanceFunction{}
		d.initial = s.initScratch(&d.scratchStore, s.events)
		d.saturator.tracksDistance, s.paths.distances = true, d
	}
	d := s.paths.distances
	if d.index == nil && d.budget < budget {
		d.budget = budget
		if runWithinBudget(func() {
			d.all = d.saturator.fire(0, d.initial, closureRelation, mdd.True)
			d.store.PollAbort()
		}) {
			d.saturator.results, d.index = fireCache{}, newGoalIndex(d.store, d.all, s.store)
		} else if budget == s.paths.budget {
			d.scratchStore = scratchStore{budget: budget} // releases the memory
		}
	}
	if d.index == nil || d.budget > budget {
		return nil
	}
	return d
}

func (s *space) pathByDistances(budget int64) pathMethod {
	return func(goal mdd.Node, state []uint32) (system.Path, bool) {
		distances := s.computeDistances(budget)
		if distances == nil {
			return system.Path{}, false
		}
		length := int(distances.index.pickMinCostState(goal, state))
		s.checkPathMemory(length)
		distances.backtracker.state = state
		distances.backtracker.setDiagram(distances.all)
		return distances.backtracker.buildPath(length, s.store.Level(goal), func(i int) int { return distances.backtracker.stepBack(int64(i)) }), true
	}
}

func (s *space) pathByNearLayers(goal mdd.Node, state []uint32) (system.Path, bool) {
	l := s.paths.layers
	for depth := 0; ; depth++ {
		if depth == len(l.nearIndexes) {
			if depth > nearLayers || l.bytes() > s.paths.budget/nearBudgetDivisor || !l.addLayer() {
				return system.Path{}, false
			}
			l.nearIndexes = append(l.nearIndexes, newGoalIndex(l.store, l.sets[depth], s.store))
		}
		if l.nearIndexes[depth].intersects(goal) {
			l.nearIndexes[depth].pickMinCostState(goal, state)
			return l.pathTo(depth, s.store.Level(goal), state), true
		}
	}
}

func (s *space) pathByFarLayers(goal mdd.Node, state []uint32) (system.Path, bool) {
	l := s.paths.layers
	finder := newGoalIndex(l.store, mdd.False, s.store) // there may be too many layers to keep an index of each
	depth := sort.Search(len(l.seen), func(i int) bool { return finder.nodeIntersects(l.seen[i], goal) })
	for ; depth < len(l.sets) || l.addLayer(); depth++ {
		if finder.nodeIntersects(l.sets[depth], goal) {
			s.checkPathMemory(depth)
			newGoalIndex(l.store, l.sets[depth], s.store).pickMinCostState(goal, state)
			return l.pathTo(depth, s.store.Level(goal), state), true
		}
	}
	return system.Path{}, false
}

// pathTo returns a path to state, which is in the layer at depth.
func (l *bfsLayers) pathTo(depth int, goalLevel int32, state []uint32) system.Path {
	l.backtracker.state = state
	return l.backtracker.buildPath(depth, goalLevel, func(i int) int {
		l.backtracker.setDiagram(l.sets[i])
		return l.backtracker.stepBack(0)
	})
}

// addLayer computes the next layer, and reports whether it is within the budget and not empty.
func (l *bfsLayers) addLayer() bool {
	l.exhausted = l.exhausted || !runWithinBudget(func() {
		l.store.PollAbort()
		last := len(l.sets) - 1
		next := l.store.Minus(l.saturator.fire(0, l.sets[last], l.step, mdd.True), l.seen[last])
		l.seen = append(l.seen, l.store.Or(l.seen[last], next))
		l.sets = append(l.sets, next)
	}) || l.sets[len(l.sets)-1] == mdd.False
	return !l.exhausted
}
