package backward

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/solver"
	"github.com/temper/temper/internal/checker/term"
)

// Planner searches for traces among the types of a query context.
type Planner struct {
	*query.Context
	additive, admissible *relaxation
	substitutes          map[*encode.Transaction]*encode.Transaction // see postponement
}

// NewPlanner returns a planner. It analyzes the transactions on first use.
func NewPlanner(c *query.Context) *Planner {
	return &Planner{Context: c, substitutes: map[*encode.Transaction]*encode.Transaction{}}
}

func (p *Planner) findRelaxation(additive bool) *relaxation {
	known := &p.admissible
	if additive {
		known = &p.additive
	}
	if *known == nil {
		*known = newRelaxation(p.Context, additive)
	}
	return *known
}

// Plan is a sequence of transactions that the model says reaches a goal.
type Plan struct {
	Steps []encode.Step
	// Focus is the id of the record that a goal about a state holds for, and FocusTag its tag.
	Focus    string
	FocusTag int64
	// End is the store that the steps leave. It is a fork of the one that they start from.
	End *query.Store
}

// Request says what to search for.
type Request struct {
	Goal query.Goal
	// Start is the store to start from.
	Start *query.Store
	// Relaxed ignores field invariants and cross-invariants.
	Relaxed bool
	// Work bounds the search, in the units of [query.Context.Work].
	Work int64
	// IsUnreachable, unless it is nil, reports whether a condition on the state is proved never to hold.
	IsUnreachable func(term.Term) bool
	// Accept is given each plan. It returns the length of the real trace that it has made of that, or false.
	Accept func(*Plan) (length int64, ok bool)
}

// Estimate returns about how many transactions a goal takes from the empty store, and false if the relaxation cannot
// reach it.
func (p *Planner) Estimate(goal query.Goal) (int64, bool) {
	cost := int64(unreachable)
	for _, c := range goal.Cases {
		cost = min(cost, p.findRelaxation(true).costOf(c.Condition, true))
	}
	return cost / stepCost, cost < unreachable
}

// EstimateStatus returns about how many transactions take a new record to a status.
func (p *Planner) EstimateStatus(entity *encode.Entity, tag int64) int64 {
	return p.findRelaxation(true).costOfName(entity.Status, term.SetOf(tag)) / stepCost
}

// maxDirectCases bounds the cases of a goal that are tried on the start itself. A cube is only one way to meet a case, so
// a search can overlook that the start meets it in another.
const maxDirectCases = 4

// Find looks for any plan. It reports whether one was accepted, and if not whether more work could find one.
func (p *Planner) Find(request Request) (found, exhausted bool) {
	s := p.newTraceSearch(request, 0)
	for _, c := range request.Goal.Cases[:min(len(request.Goal.Cases), maxDirectCases)] {
		if !request.Start.IsEmpty() && !s.done {
			s.submit(s.instantiate(&node{transaction: c.Transaction, condition: c.Condition}))
		}
	}
	exhausted = s.run(request.Work)
	return s.found, exhausted
}

// FindShorter looks for the shortest plan from the empty store among those of fewer than limit transactions. It
// reports whether it has ruled out a shorter one.
func (p *Planner) FindShorter(request Request, limit int64) (exhausted bool) {
	if limit == 0 {
		return true
	}
	s, deadline := p.newTraceSearch(request, limit), p.Work()+request.Work
	if s.run(request.Work / 2) {
		return s.rejected == 0 && !s.isIncomplete && !p.TooLarge()
	}
	// The lower bounds are weak where a number must grow, so the other half of the work follows the estimates.
	if !s.done {
		s.reorderByEstimate()
		s.run(deadline - p.Work())
	}
	return false
}

// traceSearch is a search from a concrete store.
type traceSearch struct {
	search
	planner  *Planner
	request  Request
	found    bool
	rejected int
}

// maxRejected bounds the plans that the runtime may reject in one search.
const maxRejected = 8

func (p *Planner) newTraceSearch(request Request, limit int64) *traceSearch {
	s := &traceSearch{planner: p, request: request}
	s.search = search{Context: p.Context, strategy: s, relaxed: request.Relaxed, limit: limit, visited: map[uint64]int64{}}
	s.substitutes = p.substitutes
	for _, c := range request.Goal.Cases {
		t := &task{node: node{transaction: c.Transaction, condition: c.Condition, length: countSteps(c.Transaction)}}
		cost := p.findRelaxation(true).costOf(c.Condition, true)
		if t.priority = [3]int64{cost}; limit > 0 {
			t.minLength = addCosts(t.length, p.findRelaxation(false).costOf(c.Condition, true))
			t.priority = [3]int64{t.minLength, cost}
		}
		if cost < unreachable {
			s.push(t)
		}
	}
	return s
}

func (s *traceSearch) allows(transaction *encode.Transaction) bool {
	return s.limit == 0 || transaction.Repeat == term.False
}

func (s *traceSearch) check() solver.Result { return s.Check() }

func (s *traceSearch) extraCost(goal subgoal, writer *query.Writer) int64 {
	r := s.planner.additive
	cost := r.writers[writer.ID]
	if goal.shift != 0 && writer.Array != nil && writer.Array.Numeric {
		cost = min(r.costOfRepeating(writer, goal.shift), addCosts(cost, goal.cost+stepCost))
	}
	if cost >= unreachable {
		return unreachable
	}
	return max(cost-goal.cost, 0)
}

func (s *traceSearch) evaluate(n *node) bool {
	n.estimate = s.planner.additive.estimateFrom(n.cube, s.request.Start)
	if s.limit > 0 {
		if n.lowerBound = s.planner.admissible.estimateFrom(n.cube, s.request.Start).total; n.length+n.lowerBound >= s.limit {
			return false
		}
	}
	if n.estimate.total > 0 {
		return n.estimate.total < unreachable && (s.request.IsUnreachable == nil || !s.request.IsUnreachable(s.EncodeCube(n.cube, s.Pre())))
	}
	plan := s.instantiate(n)
	if plan == nil { // the records that the estimate has matched do not go together
		n.estimate = s.planner.additive.estimateFrom(n.cube, s.NewStore())
		n.estimate.total = max(n.estimate.total, stepCost)
		return true
	}
	s.submit(plan)
	return false
}

// submit gives a plan to the request's Accept, unless it is nil.
func (s *traceSearch) submit(plan *Plan) {
	if plan == nil {
		return
	}
	length, accepted := s.request.Accept(plan)
	if !accepted {
		s.rejected++
		s.done = s.rejected == maxRejected
		return
	}
	s.found, s.done = true, s.limit == 0 || length == 0
	s.limit = min(s.limit, length)
}

// instantiate runs the transactions from a node to the root on a fork of the start. It returns nil if one cannot be taken.
func (s *traceSearch) instantiate(n *node) *Plan {
	plan := &Plan{End: s.request.Start.Fork()}
	for ; n != nil; n = n.parent {
		s.BeginIn(plan.End, query.Search)
		s.Assert(s.encodeStep(n))
		if s.Check() != solver.Satisfiable {
			return nil
		}
		if n.transaction == nil {
			plan.FocusTag = s.Model().Number(s.RootID(s.request.Goal.Entity))
			plan.Focus = s.DecodeValue(plan.FocusTag, 0).Text()
			break
		}
		guard := n.transaction.Guard
		if s.relaxed {
			guard = n.transaction.RelaxedGuard
		}
		happens := s.Model().Holds(guard)
		if plan.Steps = append(plan.Steps, n.transaction.DecodeSteps(s.Model().Number, happens && !n.transaction.Refused)...); happens {
			s.Apply(n.transaction)
		}
	}
	plan.Steps = slices.Clip(plan.Steps)
	return plan
}
