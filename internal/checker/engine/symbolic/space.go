package symbolic

import (
	"context"
	"math"
	"math/big"

	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// space is the reachable states. It builds in a store of its own, with one level for each variable, and only reads
// the system's. An [engine.Set] is a node of that store.
type space struct {
	ctx    context.Context
	system *system.Finite
	limits engine.Limits

	store     *mdd.Store
	importer  *importer
	relations *relationStore
	events    []event
	forward   *saturator // that computed the reachable states
	backward  *saturator // of the backward query in progress

	initial, reached mdd.Node
	searchBytes      int64
	index            *goalIndex // of reached
	paths            *pathCache
}

// Explore computes all reachable states of sys. It returns [engine.ErrMemoryLimit] if their diagrams exceed
// limits.Memory, and the context's cause once ctx is done.
func Explore(ctx context.Context, sys *system.Finite, limits engine.Limits) (_ engine.Space, err error) {
	defer mdd.Catch(&err)
	s := &space{ctx: ctx, system: sys, limits: limits, relations: newRelationStore(sys)}
	s.store = mdd.New(ctx, sys.Sizes, math.MaxInt)
	s.importer = newImporter(sys.Diagrams, s.store)
	s.events = s.relations.events(s.relations.compile(sys.Transitions, forward))
	s.forward = newSaturator(s.store, s.relations, s.events)
	s.store.SetPollHook(s.checkLimits)
	s.initial = s.importer.copy(sys.Initial)
	s.reached = s.forward.fire(0, s.initial, closureRelation, mdd.True)
	s.store.PollAbort()
	s.searchBytes, s.index = s.bytes(), newGoalIndex(s.store, s.reached, s.store)
	return s, nil
}

func (s *space) bytes() int64 {
	bytes := s.store.Bytes() + s.forward.results.bytes()
	if s.backward != nil {
		bytes += s.backward.results.bytes()
	}
	return bytes
}

func (s *space) checkLimits() {
	if s.bytes() > s.limits.Memory {
		mdd.Abort(engine.ErrMemoryLimit)
	}
	if s.limits.Progress != nil && s.index == nil {
		s.limits.Progress(int64(s.store.Len()))
	}
}

func (s *space) Err() error { return nil }

func (s *space) Count() *big.Int { return s.store.Count(s.reached) }

func (s *space) Intersects(goal mdd.Node) bool { return s.index.intersects(s.importer.copy(goal)) }

func (s *space) PathTo(goal mdd.Node) system.Path { return s.findPath(s.importer.copy(goal)) }

func (s *space) Restrict(states mdd.Node) engine.Set {
	return engine.Set(s.store.And(s.reached, s.importer.copy(states)))
}

func (s *space) Preimage(transition system.TransitionRelation, set engine.Set) engine.Set {
	return s.fireBackward(set, s.relations.compile([]system.TransitionRelation{transition}, backward)[0], nil)
}

func (s *space) BackwardReachable(transitions []system.TransitionRelation, set engine.Set) engine.Set {
	return s.fireBackward(set, closureRelation, s.relations.events(s.relations.compile(transitions, backward)))
}

// fireBackward returns the image of set under the inverted relation r or, for closureRelation, its fixpoint under
// events, constrained to the reachable states.
func (s *space) fireBackward(set engine.Set, r relation, events []event) engine.Set {
	s.backward = newSaturator(s.store, s.relations, events)
	defer func() { s.backward = nil }()
	return engine.Set(s.backward.fire(0, mdd.Node(set), r, s.reached))
}

func (s *space) Minus(a, b engine.Set) engine.Set {
	return engine.Set(s.store.Minus(mdd.Node(a), mdd.Node(b)))
}

func (s *space) IsEmpty(set engine.Set) bool { return mdd.Node(set) == mdd.False }

func (s *space) PathToSet(set engine.Set) system.Path { return s.findPath(mdd.Node(set)) }
