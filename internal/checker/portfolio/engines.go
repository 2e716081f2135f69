package portfolio

import (
	"context"
	"errors"
	"math/big"

	"github.com/temper/temper/internal/checker/abstraction"
	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/engine/bfs"
	"github.com/temper/temper/internal/checker/engine/symbolic"
	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/verify/search"
)

func isMemoryLimit(err error) bool {
	return errors.Is(err, engine.ErrMemoryLimit) || errors.Is(err, mdd.ErrTooLarge) || errors.Is(err, query.ErrTooManyTerms)
}

// budget limits one search. The user's options cap it further.
type budget struct{ states, memory int64 }

// Only one search at a time uses fullBudget; the other budgets are small enough for concurrent searches.
var (
	smallBudget  = budget{states: 50_000, memory: 8 << 20}
	mediumBudget = budget{states: 1_000_000, memory: 64 << 20}
	fullBudget   = budget{states: 1 << 62, memory: 1 << 62}
)

// maxExplicitFirstStates is the state count up to which explicit search is faster than setting up decision diagrams.
const maxExplicitFirstStates = 5_000

func (s *Solver) limits(b budget) engine.Limits {
	limits := engine.Limits{States: min(b.states, s.options.MaxStates), Memory: min(b.memory, s.options.MaxMemory/8), Threads: 1}
	limits.PathMemory = s.options.MaxMemory / 4
	if b == fullBudget {
		limits.Memory, limits.Threads, limits.Progress = s.options.MaxMemory/2, s.options.Threads, s.progress
	}
	return limits
}

func (s *Solver) buildAbstraction(ctx context.Context, sys *system.System, queries []system.Query, p abstraction.Precision, b budget) *abstraction.Abstraction {
	const bytesPerRun = 32
	return abstraction.New(ctx, sys, queries, p, int(min(s.limits(b).Memory/bytesPerRun, 1<<31-1)))
}

// runEngines explores sys with each engine in turn and passes the state space to visit, until visit returns true. A
// system that exceeds one engine's limits goes to the next.
func (s *Solver) runEngines(ctx context.Context, sys *system.Finite, goals []mdd.Node, b budget, visit func(engine.Space, search.Engine) bool) (err error) {
	limits, small := s.limits(b), s.limits(smallBudget)
	small.States = min(small.States, maxExplicitFirstStates)
	type attempt struct {
		engine search.Engine
		limits engine.Limits
	}
	attempts := []attempt{{search.BFS, small}, {search.Symbolic, limits}, {search.BFS, limits}}
	if forced := s.options.Engine; forced == search.BFS || forced == search.Symbolic {
		attempts = []attempt{{forced, limits}}
	}
	for _, a := range attempts {
		var satisfied bool
		if satisfied, err = explore(ctx, sys, goals, a.engine, a.limits, visit); satisfied {
			return nil
		}
	}
	return err
}

func explore(ctx context.Context, sys *system.Finite, goals []mdd.Node, name search.Engine, limits engine.Limits,
	visit func(engine.Space, search.Engine) bool,
) (satisfied bool, err error) {
	defer mdd.Catch(&err)
	var space engine.Space
	if name == search.BFS {
		space = bfs.Explore(ctx, sys, limits, goals)
	} else if space, err = symbolic.Explore(ctx, sys, limits); err != nil {
		return false, err
	}
	if satisfied = visit(space, name); errors.Is(space.Err(), bfs.ErrGoalsReached) {
		return true, nil // more states would give the same paths
	}
	return satisfied || space.Err() == nil, space.Err()
}

// Count returns the number of reachable states, omitting transitions that take a number past bound.
func (s *Solver) Count(ctx context.Context, sys *system.System, bound int64) (count *big.Int, err error) {
	defer mdd.Catch(&err)
	finite := &s.buildAbstraction(ctx, sys, nil, abstraction.Bounded(bound), fullBudget).Finite
	if s.options.Engine == search.BFS {
		return bfs.Count(ctx, finite, s.limits(fullBudget))
	}
	err = s.runEngines(ctx, finite, nil, fullBudget, func(space engine.Space, _ search.Engine) bool {
		count = space.Count()
		return false
	})
	return count, err
}
