package backward

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/solver"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// EscapeRequest asks for a path from one record of a store to a goal.
type EscapeRequest struct {
	// Goal is about the record that Context.Symbol(0) names.
	Goal   query.Goal
	Start  *query.Store
	Record int64 // the tag of that record's id in Start
	// Allows selects the transactions that a path may take. With DirectOnly, it takes only those of the goal,
	// whatever the types that are not loaded answer.
	Allows     func(*encode.Transaction) bool
	DirectOnly bool
	Work       int64
}

// FindEscape returns cubes from each state of which a path surely leads to the goal. They are closed, in the sense of
// [query.Context.EncodeClosed]. The first holds in the start. It returns none if it finds no path.
func (p *Planner) FindEscape(request EscapeRequest) []*query.Cube {
	s := &escapeSearch{planner: p, request: request, distances: map[[2]int64][]int64{}}
	s.search = search{Context: p.Context, strategy: s, focus: p.Symbol(0), exact: true, closedWorld: request.DirectOnly, visited: map[uint64]int64{}}
	s.substitutes = p.substitutes
	for _, c := range request.Goal.Cases {
		s.push(&task{node: node{transaction: c.Transaction, condition: c.Condition}})
	}
	s.run(request.Work)
	return s.cubes
}

// escapeSearch is a search whose cubes under-approximate, so that each is a proof that a path exists.
type escapeSearch struct {
	search
	planner   *Planner
	request   EscapeRequest
	distances map[[2]int64][]int64 // by type and status
	cubes     []*query.Cube
}

func (s *escapeSearch) allows(transaction *encode.Transaction) bool {
	return !s.request.DirectOnly && s.request.Allows(transaction)
}

func (s *escapeSearch) extraCost(goal subgoal, _ *query.Writer) int64 {
	if goal.cost == 0 {
		return 2 * stepCost
	}
	return 0
}

// check prefers a model that agrees with the start, so that the implicant is the case that applies there.
func (s *escapeSearch) check() solver.Result {
	t := s.Terms
	s.Assert(t.EqualsAny(s.focus, s.request.Record))
	var preferences []term.Term
	decided := map[term.Var]bool{}
	for {
		var result solver.Result
		if result, preferences = s.CheckSoft(preferences); result != solver.Satisfiable {
			return result
		}
		agrees := true
		for _, v := range s.Variables() {
			info := s.Info(v)
			if info.Kind != encode.Cell || decided[v] {
				continue
			}
			if location := s.LocateCell(s.Model(), info); s.request.Start.IsKnown(location) {
				preference := t.EqualsAny(t.Value(v), s.request.Start.Read(location))
				decided[v], preferences, agrees = true, append(preferences, preference), agrees && s.Model().Holds(preference)
			}
		}
		if agrees {
			return result
		}
	}
}

func (s *escapeSearch) evaluate(n *node) bool {
	q, store, e := n.cube, s.request.Start, &n.estimate
	b, done := bindConstants(q), make([]bool, len(q.Cells))
	if b.bind(0, s.request.Record); !q.Symbols[0].Contains(s.request.Record) {
		return false
	}
	addSubgoal := func(cell int, cost int64) {
		e.total, e.subgoals = addCosts(e.total, cost), append(e.subgoals, subgoal{cell: cell, cost: cost})
	}
	b.extend(q, store, done, func(i int) {
		location, _ := b.locate(q.Cells[i])
		addSubgoal(i, s.estimateChange(q.Cells[i].Array, store.Read(location), q.Symbols[q.Cells[i].Value]))
	})
	for i, cell := range q.Cells {
		if !done[i] && cell.Array.Kind == encode.StatusArray { // a record that is still to be found or made
			addSubgoal(i, addCosts(1, s.estimateChange(cell.Array, encode.NullTag, q.Symbols[cell.Value])))
		}
	}
	for i := range q.Linear {
		if sum, _ := b.evaluateSum(q, store, &q.Linear[i]); !q.Linear[i].Set.Contains(sum) {
			for _, monomial := range q.Linear[i].Monomials {
				e.subgoals = append(e.subgoals, subgoal{cell: int(monomial.Var), cost: stepCost})
			}
			e.total = addCosts(e.total, stepCost)
		}
	}
	if _, closed := s.EncodeClosed(q, s.Pre(), s.focus); e.total > 0 || !closed || b.breaksDistinct(q) {
		e.total = max(e.total, 1)
		return e.total < unreachable
	}
	for ; n != nil; n = n.parent {
		if _, closed := s.EncodeClosed(n.cube, s.Pre(), s.focus); closed {
			s.cubes = append(s.cubes, n.cube)
		}
	}
	s.done = true
	return false
}

// estimateChange returns the cost of taking a cell from one value to one of others.
func (s *escapeSearch) estimateChange(array *encode.Array, from int64, values term.Set) int64 {
	if values.Contains(from) {
		return stepCost // it is to equal something else
	}
	writable := false
	s.VisitWriters(array, values, func(writer *query.Writer) {
		writable = writable || (writer.Transaction.Kind != encode.Creation || array.Kind == encode.StatusArray || array.Entity != s.request.Goal.Entity)
	})
	if array.Kind != encode.StatusArray || array.Entity.Queue != nil {
		if !writable {
			return unreachable
		}
		return stepCost
	}
	entity, cost := array.Entity, int64(unreachable)
	key := [2]int64{int64(entity.ID), from}
	if s.distances[key] == nil {
		s.distances[key] = measureDistances(entity, from)
	}
	for state, distance := range s.distances[key] {
		if values.Overlaps(entity.StateTags(ir.StateID(state))) {
			cost = min(cost, distance)
		}
	}
	return cost
}

// measureDistances returns the cost of each status from a given one, by breadth-first search on the blocks alone.
func measureDistances(entity *encode.Entity, from int64) []int64 {
	distances, start := slices.Repeat([]int64{unreachable}, len(entity.States)), entity.FindState(from)
	if start == ir.None {
		start, distances[entity.Initial] = entity.Initial, 1
	} else {
		distances[start] = 0
	}
	for queue := []ir.StateID{start}; len(queue) > 0; queue = queue[1:] {
		for a := range entity.Actions {
			for _, block := range entity.Actions[a].Blocks {
				if block.To != ir.None && distances[block.To] == unreachable && (len(block.From) == 0 || slices.Contains(block.From, queue[0])) {
					distances[block.To], queue = distances[queue[0]]+stepCost, append(queue, block.To)
				}
			}
		}
	}
	return distances
}
