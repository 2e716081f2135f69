package oracle

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
)

// MaxRecords is the largest bound on the number of records of one type.
const MaxRecords = 3

// Options bounds a search. A zero field takes its default.
type Options struct {
	// Budget is the number of transactions that are attempted, over all bounds and random walks. The default is 20,000.
	Budget int
	// MaxCount bounds counters. The default is 3 more than the largest constant.
	MaxCount int64
	// Seed selects the random walks, and the sample of a set of parameters that is too large to enumerate.
	Seed uint64
}

// Result is what a search found.
type Result struct {
	Facts      map[Fact]Witness
	StateCount int

	*oracle
	candidates []*state // those of the first search, which has the smallest stores
}

// oracle holds what does not depend on the bound of a search.
type oracle struct {
	program *ir.Program
	engine  *transaction.Engine
	options Options
	rng     *rand.Rand
	domains
	facts       map[Fact]Witness
	localFuture map[localQuery]bool
	// lenient also counts what the contract leaves open, which may confirm a finding but cannot refute a proof.
	lenient bool
}

// Explore searches a program.
func Explore(program *ir.Program, options Options) *Result {
	o := &oracle{
		program: program, engine: transaction.NewEngine(jitraw.New(program)), rng: rand.New(rand.NewPCG(options.Seed, 0)),
		domains: newDomains(program), facts: map[Fact]Witness{}, localFuture: map[localQuery]bool{},
	}
	options.Budget, options.MaxCount = cmp.Or(options.Budget, 20_000), cmp.Or(options.MaxCount, o.largestConstant+3)
	o.options = options
	result := &Result{Facts: o.facts, oracle: o}
	bounds, remaining := listBounds(len(program.Entities)), options.Budget
	for i, bound := range bounds {
		s := o.newSearch(bound, remaining/(len(bounds)+1-i))
		s.runBreadthFirst(o.newEmptyState())
		s.findFairCycles()
		if i == 0 {
			result.candidates = s.states
		}
		remaining, result.StateCount = remaining-s.attemptCount, result.StateCount+len(s.states)
	}
	o.newSearch(bounds[len(bounds)-1], min(remaining, options.Budget/2)).runRandomWalks()
	return result
}

// listBounds returns bounds on the records of each type: one of each; two of one type; two of each; and so on.
func listBounds(typeCount int) [][]int {
	bounds := [][]int{slices.Repeat([]int{1}, typeCount)}
	for count := 2; count <= MaxRecords; count++ {
		for entity := 0; entity < typeCount && typeCount > 1; entity++ {
			bound := slices.Repeat([]int{1}, typeCount)
			bound[entity] = count
			bounds = append(bounds, bound)
		}
		bounds = append(bounds, slices.Repeat([]int{count}, typeCount))
	}
	return bounds
}

// note records a fact that the run to a state shows.
func (o *oracle) note(fact Fact, end *state) {
	if known, found := o.facts[fact]; !found || end.length < known.Length || known.IsCycle {
		o.facts[fact] = Witness{Length: end.length, end: end}
	}
}

// search is one exploration under one bound.
type search struct {
	*oracle
	bound        []int // by EntityID
	budget       int
	attemptCount int
	states       []*state // in the order found
	stateIndex   map[string]*state
	paramSets    map[paramQuery][]value.Object
	keyBuffer    []byte

	// allows, if it is set, restricts the requests. stop, if it is set, ends the search at a committed transaction.
	allows  func(*transaction.Request) bool
	stop    func(*state, *transaction.Result) bool
	stopped bool
	// createsDangling lets clients create the record that a dangling reference names.
	createsDangling bool
}

func (o *oracle) newSearch(bound []int, budget int) *search {
	return &search{oracle: o, bound: bound, budget: budget, stateIndex: map[string]*state{}, paramSets: map[paramQuery][]value.Object{}}
}

func (s *search) isOver() bool { return s.stopped || s.attemptCount >= s.budget }

// runBreadthFirst closes each level under creations before it takes the other transactions to the next level.
func (s *search) runBreadthFirst(start *state) {
	s.intern(start)
	for level := []*state{start}; len(level) > 0 && !s.isOver(); {
		var next []*state
		// Creations may use only part of the budget, or a type with many inputs would leave none for steps.
		for i, limit := 0, s.attemptCount+(s.budget-s.attemptCount)/4; i < len(level) && s.attemptCount < limit; i++ {
			level = s.expand(level[i], s.listCreations(level[i]), level)
		}
		for i := 0; i < len(level) && !s.isOver(); i++ {
			next = s.expand(level[i], s.listSteps(level[i]), next)
		}
		level = next
	}
}

// expand attempts requests in a state, and appends the new states within the bounds to queue.
func (s *search) expand(from *state, requests []transaction.Request, queue []*state) []*state {
	for i := range requests {
		s.attempt(from, &requests[i], func(to *state, result *transaction.Result) {
			if s.stop != nil && s.stop(to, result) {
				s.stopped = true
			}
			if !s.isWithinBounds(to) {
				s.observeState(to)
				return
			}
			known, isNew := s.intern(to)
			if isNew {
				s.observeState(to)
				queue = append(queue, to)
			}
			if s.hasFairness && !result.Request.Create {
				from.edges = append(from.edges, newEdge(from, to, known))
			}
		})
	}
	return queue
}

// attempt runs a request with each combination of answers to its outside reads, and visits each changed state.
func (s *search) attempt(from *state, request *transaction.Request, visit func(*state, *transaction.Result)) {
	if s.allows != nil && !s.allows(request) {
		return
	}
	s.forEachAnswerSequence(func(answers *answerSequence) {
		s.attemptCount++
		to := &state{store: from.store.Clone(), marks: from.marks, parent: from, move: move{request, answers}, length: from.length}
		if !request.IsBareCreation() {
			to.length++
		}
		result := to.move.run(to.store)
		s.observeTransaction(to, result)
		if result.Committed() || request.Pending != nil {
			visit(to, result)
		}
	})
}

// runRandomWalks reaches depths that breadth-first search cannot within its budget.
func (s *search) runRandomWalks() {
	const maxLength, creationOdds, maxRefusals = 30, 5, 20
	for !s.isOver() {
		current := s.newEmptyState()
		for refusalCount := 0; current.length < maxLength && refusalCount < maxRefusals && !s.isOver(); {
			var requests []transaction.Request
			if s.rng.IntN(creationOdds) > 0 {
				requests = s.listSteps(current)
			}
			if len(requests) == 0 {
				requests = s.listCreations(current)
			}
			refusalCount++
			s.attemptCount++
			if len(requests) == 0 {
				continue
			}
			s.attempt(current, s.drawRequest(requests), func(to *state, _ *transaction.Result) {
				s.observeState(to)
				if s.isWithinBounds(to) {
					current, refusalCount = to, 0
				}
			})
		}
	}
}

// drawRequest draws an action on a record first, so that one with many parameter sets is not more likely.
func (s *search) drawRequest(requests []transaction.Request) *transaction.Request {
	starts := []int{0}
	for i := 1; i < len(requests); i++ {
		if a, b := &requests[i-1], &requests[i]; a.Ref != b.Ref || a.Action != b.Action || a.Pending != b.Pending {
			starts = append(starts, i)
		}
	}
	group := s.rng.IntN(len(starts))
	starts = append(starts, len(requests))
	return &requests[starts[group]+s.rng.IntN(starts[group+1]-starts[group])]
}
