package portfolio

import (
	"slices"

	"github.com/temper/temper/internal/checker/backward"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/induction"
	"github.com/temper/temper/internal/checker/liveness"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/verify/search"
)

// storeModel is the model of a store with any number of records, with the methods that work on it.
type storeModel struct {
	*query.Context
	replayer *replay.Replayer
	prover   *induction.Prover
	planner  *backward.Planner
	liveness *liveness.Checker
	pool     pool
	// witnessed holds the events that a committed transaction of some replay has had.
	witnessed map[query.EventKey]bool
	// spareWork is what is left for the searches that decide nothing: those that shorten a trace, or add to a finding.
	spareWork         int64
	justificationWork int64 // that Component.Justify has spent
	// proofLead is how many more properties have needed lemmas about numbers than have been refuted. If it is positive, the
	// next hard one is likely to be true too.
	proofLead int
	walked    int64 // see stage.walk
}

// stage is one attempt at a property: induction at a level, or a search for a trace.
type stage struct {
	searches bool
	// prunes makes a search try induction on each node.
	prunes bool
	level  induction.Level
	work   int64 // see query.Context.Work
	// walk is the work that the component is to have spent on random examples before induction.
	walk int64
	// required keeps it from the properties that need not be decided.
	required bool
}

// A true property needs induction and a false one a search, so the two take turns with growing budgets.
var (
	firstStages = []stage{
		{level: induction.Statuses, work: 15_000},
		{searches: true, work: 20_000},
		{level: induction.Statuses, work: 60_000},
		{searches: true, prunes: true, work: 100_000, required: true},
		{level: induction.Counters, work: 150_000, walk: 30_000, required: true},
		{level: induction.Arithmetic, work: 300_000, walk: 100_000, required: true},
	}
	middleStages = []stage{
		{searches: true, prunes: true, work: 600_000},
		{level: induction.Statuses, work: 1_500_000},
		{level: induction.Arithmetic, work: 5_000_000, walk: 300_000},
	}
	lastStages = []stage{
		{level: induction.Pairs, work: 6_000_000},
		longSearch,
	}
	// poolSearch fills the pool before any witness gets more work, since a low estimate can hide that it needs others.
	poolSearch  = stage{searches: true, work: 12_000}
	quickSearch = stage{searches: true, work: 7_000}
	longSearch  = stage{searches: true, prunes: true, work: 2_000_000}
)

const (
	totalSpareWork = 3_000_000
	bytesPerTerm   = 400 // with the tables that are indexed by term, and room for the garbage collector
)

func (c *Component) findStore() *storeModel {
	if c.store == nil {
		context := query.NewContext(c.ctx, c.replayer.Schema, c.types)
		context.MaxTerms = int(max(c.solver.options.MaxMemory/bytesPerTerm, 1))
		s := &storeModel{
			Context: context, replayer: c.replayer, prover: induction.NewProver(context), planner: backward.NewPlanner(context),
			witnessed: map[query.EventKey]bool{}, spareWork: totalSpareWork,
		}
		s.prover.KeepsQueries = c.solver.options.Certificate != nil
		s.pool = pool{store: context.NewStore(), run: c.replayer.Start(true)}
		s.liveness = &liveness.Checker{Context: context, Prover: s.prover, Planner: s.planner, Reach: s.reach, ReachWithin: s.reachWithin}
		c.store = s
	}
	for _, p := range c.invariants {
		if p.lemma == nil {
			p.lemma = c.store.prover.AddInvariant(p.Entity, p.Invariant, p.State)
		}
		p.updateLemma()
	}
	return c.store
}

func (p *Property) updateLemma() {
	if p.lemma != nil && p.IsUnreachable() {
		p.lemma.Assume()
	} else if p.lemma != nil && p.IsReachable() {
		p.lemma.Retract()
	}
}

// runStoreStages takes each property through the stages. Witnesses go first, the cheapest first, so that each finds the
// records that it needs in the pool.
func (c *Component) runStoreStages(properties []*Property, stages []stage) {
	type goal struct {
		*Property
		query.Goal
		rank [2]int64
	}
	var goals []goal
	for _, p := range properties {
		if c.ctx.Err() != nil || c.store != nil && c.store.Err() != nil {
			return
		}
		if p.SingleRecord || p.isLiveness() || !p.Requirement.mustDecide() && c.singles[p.Entity] != nil && c.singles[p.Entity].isIsolated && p.fitsSingleRecord() && !p.isAboutReactions() {
			continue
		}
		next := goal{Property: p, Goal: c.findStore().encodeGoal(p), rank: [2]int64{2}}
		if p.Invariant != "" {
			next.rank[0] = 1
		} else if p.Requirement == Witness {
			next.rank[0] = 0
			next.rank[1], _ = c.store.planner.Estimate(next.Goal)
		}
		goals = append(goals, next)
	}
	slices.SortStableFunc(goals, func(a, b goal) int { return slices.Compare(a.rank[:], b.rank[:]) })
	for _, g := range goals {
		if g.Requirement == Witness && stages[0] == firstStages[0] {
			c.store.runStages(g.Property, g.Goal, []stage{poolSearch}, nil)
		}
	}
	failureCount, next := 0, stages
	for _, g := range goals {
		if c.store.runStages(g.Property, g.Goal, next, nil); !g.isOpen() || stages[0] == firstStages[0] {
			failureCount, next = 0, stages
		} else if failureCount++; maxFailureCount <= failureCount && failureCount < 2*maxFailureCount {
			next = halveWork(next)
		}
	}
}

// maxFailureCount is how many properties in a row may stay open after costly stages. Each of as many more then halves the
// work of the next, since what has defeated those is likely to be common to all.
const maxFailureCount = 3

func halveWork(stages []stage) []stage {
	halved := slices.Clone(stages)
	for i := range halved {
		halved[i].work /= 2
	}
	return halved
}

func (s *storeModel) encodeGoal(p *Property) query.Goal {
	goal := query.Goal{Entity: p.Entity}
	addCase := func(transaction *encode.Transaction, condition term.Term) {
		if condition != term.False {
			goal.Cases = append(goal.Cases, query.Case{Transaction: transaction, Condition: condition})
		}
	}
	if p.State != nil {
		record := s.Pre().Record(p.Entity, s.RootID(p.Entity))
		addCase(nil, s.Terms.And(record.Exists(), p.State(record)))
	}
	for _, key := range p.Events {
		for _, o := range s.Occurrences(key) {
			if !o.Transaction.Covered {
				addCase(o.Transaction, p.encodeEvent(o))
			}
		}
	}
	for _, transaction := range s.Transactions() {
		if p.Transaction == nil {
			break
		}
		if transaction.Entity == p.Entity {
			addCase(transaction, p.Transaction(transaction))
		}
	}
	return goal
}

// runStages works on a property until it is decided. Accepts, unless it is nil, must hold for a plan and its run.
func (s *storeModel) runStages(p *Property, goal query.Goal, stages []stage, accepts func(*backward.Plan, *replay.Run) bool) {
	// Any transaction that a search has taken, and that commits, is a witness of its events.
	if p.isOpen() && p.When == nil && p.Shows == nil && (p.Requirement == Witness || p.Requirement == BestEffortProof) &&
		slices.ContainsFunc(p.Events, func(key query.EventKey) bool { return s.witnessed[key] }) {
		p.Answer = Answer{Outcome: system.Reachable, Engine: search.Backward}
	}
	exhausted := false
	switch { // nearly all of these are reachable
	case p.Requirement == Witness && stages[0] == firstStages[0]:
		stages = stages[1:]
	case p.Requirement == OptionalCounterexample && stages[0] == firstStages[0]:
		stages = slices.Concat([]stage{quickSearch}, stages)
	}
	if s.proofLead > 0 && p.Requirement.mustDecide() {
		stages = postponeSearches(stages)
	}
	for _, next := range stages {
		isSpare := p.Requirement == OptionalCounterexample && next.searches && s.spareWork > 0
		if !p.isOpen() || s.Err() != nil || next.required && !p.Requirement.mustDecide() && !isSpare || next.searches && exhausted {
			continue
		}
		before := s.Work()
		if next.searches {
			exhausted = s.searchForTrace(p, goal, next, accepts)
		} else {
			s.prove(p, goal, next)
		}
		if isSpare && next.required {
			s.spareWork -= s.Work() - before
		}
		if p.IsUnreachable() && next.level != induction.Statuses {
			s.proofLead++
		} else if p.IsReachable() && (p.Requirement == Counterexample || p.Requirement == Refutation) {
			s.proofLead--
		}
	}
	p.updateLemma()
}

// postponeSearches moves the searches that prune, which are the costly ones, to the end.
func postponeSearches(stages []stage) []stage {
	isPruning := func(s stage) bool { return s.prunes }
	return slices.Concat(slices.DeleteFunc(slices.Clone(stages), isPruning), slices.DeleteFunc(slices.Clone(stages), func(s stage) bool { return !isPruning(s) }))
}

func (s *storeModel) prove(p *Property, goal query.Goal, attempt stage) {
	if attempt.walk > s.walked {
		s.prover.AddRandomExamples(attempt.walk - s.walked)
		s.walked = attempt.walk
	}
	var result induction.Result
	if p.lemma != nil {
		result = s.prover.Prove(p.lemma, attempt.level, attempt.work)
	} else {
		result = s.prover.ProveGoal(goal.Cases, attempt.level, attempt.work)
	}
	if result.Proof != nil {
		p.Answer = Answer{Outcome: system.Unreachable, Engine: search.Induction, Proof: result.Proof}
	} else if result.DescribeFailure != nil && p.Requirement.mustDecide() {
		p.Failure = result.DescribeFailure()
	}
}
