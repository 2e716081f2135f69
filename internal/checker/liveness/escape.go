package liveness

import (
	"cmp"
	"slices"

	"github.com/temper/temper/internal/checker/backward"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/induction"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/solver"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// Condition returns when something holds of a record.
type Condition = func(encode.Record) term.Term

// Reachability is the answer to whether some record can satisfy a condition. With no Proof and no Run it is undecided.
type Reachability struct {
	Proof *induction.Proof
	Run   *replay.Run
	// End is the store that Run leaves, and Focus the tag of the record's id in it.
	End   *query.Store
	Focus int64
}

// Effort says which methods [Checker.Reach] applies.
type Effort uint8

// The efforts.
const (
	Light      Effort = iota // searches and induction, with small budgets
	LongSearch               // only a search, with a large budget
	Thorough                 // searches and induction, with small and then large budgets
)

// Checker decides liveness rules about the types of one query context.
type Checker struct {
	*query.Context
	Prover  *induction.Prover
	Planner *backward.Planner
	// Reach decides whether a record of a type can satisfy a condition. Its proofs become lemmas of Prover.
	Reach func(entity *encode.Entity, condition Condition, effort Effort) Reachability
	// ReachWithin looks for the shortest run to a condition among those of fewer than limit transactions. It proves nothing.
	ReachWithin func(entity *encode.Entity, condition Condition, limit int64) Reachability
}

// shortenRun returns the shortest run that is found to a condition that reached meets.
func (c *Checker) shortenRun(entity *encode.Entity, condition Condition, reached Reachability) *replay.Run {
	return cmp.Or(c.ReachWithin(entity, condition, reached.Run.Len()).Run, reached.Run)
}

// Verdict is the outcome of a check. With no Proof and no Run it is undecided.
type Verdict struct {
	Proof *induction.Proof
	Run   *replay.Run
	// CycleStart is set if Run is a lasso.
	CycleStart *int
	Reason     string // why it is undecided
}

// Escape claims that from each state in which a record satisfies From, a path leads it to Target.
type Escape struct {
	Entity *encode.Entity
	From   Condition
	// Target is nil if the path is one transaction that steps the record and commits.
	Target Condition
	// Passes holds states that a path need only enter, even if the same transaction leaves them.
	Passes []ir.StateID
	// Allows selects the transactions of a path. If it is nil, all are allowed.
	Allows func(*encode.Transaction) bool
}

const (
	maxCubeRounds = 300
	maxSkipCount  = 8
	escapeWork    = 150_000
)

// encodeFocus returns the record that cubes are about, and when it exists.
func (c *Checker) encodeFocus(entity *encode.Entity, state encode.State) (encode.Record, term.Term) {
	r := state.Record(entity, c.Symbol(0))
	return r, c.Terms.And(c.Terms.In(r.Index, encode.IDTags), r.Exists())
}

// encodeUnion returns when a record is in one of some closed cubes.
func (c *Checker) encodeUnion(cubes []*query.Cube, r encode.Record) term.Term {
	options := make([]term.Term, len(cubes))
	for i, cube := range cubes {
		options[i], _ = c.EncodeClosed(cube, r.State, r.Index)
	}
	return c.Terms.Or(options...)
}

// coverage holds the cubes from which a claim's path is known to exist.
type coverage struct {
	*Checker
	claim   Escape
	request backward.EscapeRequest
	cubes   []*query.Cube
	// skipCount counts the real states that were left undecided, each of which rules out a proof.
	skipCount  int
	skipReason string
	skipped    []*trap
}

func (c *Checker) newCoverage(claim Escape) *coverage {
	if claim.Allows == nil {
		claim.Allows = func(*encode.Transaction) bool { return true }
	}
	return &coverage{Checker: c, claim: claim, request: c.makeRequest(claim)}
}

// DecideEscape decides a claim that a path remains, within an amount of work.
func (c *Checker) DecideEscape(claim Escape, work int64) Verdict {
	v := c.newCoverage(claim)
	verdict := v.decide(work, Light)
	if verdict.Reason != "" && claim.Target != nil {
		if run := c.findSimpleTrap(v.claim); run != nil {
			verdict = Verdict{Run: run}
		}
	}
	if verdict.Reason == unknownStateReason {
		verdict = v.decide(work, Thorough)
	}
	if verdict.Run != nil {
		verdict.Run = v.shorten(verdict.Run)
	}
	return verdict
}

// ShortenEscape returns the shortest counterexample to a claim that it finds, given one.
func (c *Checker) ShortenEscape(claim Escape, run *replay.Run) *replay.Run {
	return c.newCoverage(claim).shorten(run)
}

const unknownStateReason = "no path was found from a state that is neither reached nor excluded; an invariant that excludes it would settle the check"

// cover looks for a path from a record of a store, and reports whether it has added cubes.
func (c *coverage) cover(store *query.Store, record int64) bool {
	c.request.Start, c.request.Record = store, record
	found := c.Planner.FindEscape(c.request)
	c.cubes = append(c.cubes, found...)
	return len(found) > 0
}

// encodeUncovered returns when the claim is about a record that is in none of the present cubes, and is not skipped.
func (c *coverage) encodeUncovered() Condition {
	t, cubes, skipped := c.Terms, slices.Clip(c.cubes), slices.Clip(c.skipped)
	return func(r encode.Record) term.Term {
		uncovered := t.And(c.claim.From(r), t.Not(c.encodeUnion(cubes, r)))
		if c.claim.Target != nil {
			uncovered = t.And(uncovered, t.Not(c.claim.Target(r)))
		}
		for _, state := range skipped {
			uncovered = t.And(uncovered, t.Not(state.encode(r)))
		}
		return uncovered
	}
}

// visit covers a real state, or else reports whether it has no path. If it can do neither it skips the state, with those
// that no predicate tells from it, since another may be a counterexample.
func (c *coverage) visit(reached Reachability) (isTrapped bool) {
	if c.cover(reached.End, reached.Focus) {
		return false
	}
	if c.isTrapped(reached) {
		return true
	}
	entity := c.claim.Entity
	status := entity.FindState(reached.End.Read(query.Location{Array: entity.Status, Index: reached.Focus}))
	c.skipReason = cmp.Or(c.skipReason, "a record can get to "+entity.States[status].Name+
		", from where no path was found and none was ruled out; add a way on that depends on fewer records")
	c.skipCount++
	if state := c.abstractState(entity, reached, c.Prover.ListPredicates(entity, induction.Counters)); state != nil {
		c.skipped = append(c.skipped, state)
	}
	return false
}

// decide adds cubes until they cover each reachable state of the claim, or a real one has no path.
func (c *coverage) decide(work int64, effort Effort) Verdict {
	focus, exists := c.encodeFocus(c.claim.Entity, c.Pre())
	conclude := func(proof *induction.Proof) Verdict {
		if c.skipCount > 0 {
			return Verdict{Reason: c.skipReason}
		}
		return Verdict{Proof: proof}
	}
	for round, deadline := 0, c.Work()+work; round < maxCubeRounds && c.skipCount < maxSkipCount && c.Work() < deadline && c.Err() == nil; round++ {
		isUncovered := c.encodeUncovered()
		result, proof := c.Prover.CheckProved(c.Terms.And(exists, isUncovered(focus)))
		if result == solver.Unsatisfiable {
			return conclude(proof)
		}
		if result == solver.Satisfiable && c.cover(c.Snapshot(), c.Model().Number(focus.Index)) {
			continue
		}
		switch reached := c.Reach(c.claim.Entity, isUncovered, effort); {
		case reached.Proof != nil:
			return conclude(reached.Proof)
		case reached.Run == nil:
			return Verdict{Reason: cmp.Or(c.skipReason, unknownStateReason)}
		case c.visit(reached):
			return Verdict{Run: reached.Run}
		}
	}
	return Verdict{Reason: cmp.Or(c.skipReason, "the states from which a path exists did not converge within the budget; add a way on with a simpler guard")}
}

// shorten visits the uncovered states that are nearer than the end of a counterexample, the nearest first, until one has
// no path.
func (c *coverage) shorten(run *replay.Run) *replay.Run {
	const maxRounds = 24
	if run.Len() > 0 && c.claim.Target != nil {
		run = cmp.Or(c.ReachWithin(c.claim.Entity, c.findStatusTraps(c.claim), run.Len()).Run, run)
	} else if run.Len() > 0 {
		if reached := c.ReachWithin(c.claim.Entity, c.encodeRefusesAll, run.Len()); reached.Run != nil && c.isTrapped(reached) {
			run = reached.Run
		}
	}
	for round, deadline := 0, c.Work()+trapWork; round < maxRounds && c.Work() < deadline; round++ {
		reached := c.ReachWithin(c.claim.Entity, c.encodeUncovered(), run.Len())
		if reached.Run == nil {
			break
		}
		if c.visit(reached) {
			return reached.Run
		}
	}
	return run
}

// encodeRefusesAll returns when the claim is about a record that accepts no action, whoever sends it.
func (c *coverage) encodeRefusesAll(r encode.Record) term.Term {
	conjuncts := []term.Term{c.claim.From(r)}
	for action := range ir.ActionID(len(r.Entity.Actions)) {
		conjuncts = append(conjuncts, c.Terms.Not(r.CanAccept(action)))
	}
	return c.Terms.And(conjuncts...)
}

func (c *Checker) makeRequest(claim Escape) backward.EscapeRequest {
	request := backward.EscapeRequest{Goal: query.Goal{Entity: claim.Entity}, Allows: claim.Allows, DirectOnly: claim.Target == nil, Work: escapeWork}
	if focus, exists := c.encodeFocus(claim.Entity, c.Pre()); claim.Target != nil {
		request.Goal.Cases = append([]query.Case{{Condition: c.Terms.And(exists, claim.Target(focus))}}, c.listPasses(claim)...)
		return request
	}
	for action := range ir.ActionID(len(claim.Entity.Actions)) {
		request.Goal.Cases = append(request.Goal.Cases, c.listSteps(claim.Entity, action)...)
	}
	return request
}

// listSteps returns the ways in which a transaction that commits can take an action on the focus.
func (c *Checker) listSteps(entity *encode.Entity, action ir.ActionID) []query.Case {
	var cases []query.Case
	for block := range entity.Actions[action].Blocks {
		cases = append(cases, c.listBlockSteps(&entity.Actions[action].Blocks[block])...)
	}
	return cases
}

func (c *Checker) listBlockSteps(block *ir.Block) (cases []query.Case) {
	for _, o := range c.Occurrences(query.EventKey{Kind: encode.Stepped, Block: block}) {
		cases = append(cases, query.Case{
			Transaction: o.Transaction, Condition: c.Terms.And(o.Transaction.Guard, o.When, c.Terms.Equal(o.Record.Index, c.Symbol(0))),
		})
	}
	return cases
}

// listPasses returns the ways in which the focus can enter one of claim.Passes in a transaction that may step it again.
func (c *Checker) listPasses(claim Escape) (cases []query.Case) {
	for action := range claim.Entity.Actions {
		for i := range claim.Entity.Actions[action].Blocks {
			if block := &claim.Entity.Actions[action].Blocks[i]; slices.Contains(claim.Passes, block.To) {
				cases = append(cases, c.listBlockSteps(block)...)
			}
		}
	}
	return slices.DeleteFunc(cases, func(step query.Case) bool {
		stepCount := 0
		for _, event := range step.Transaction.Events {
			if event.Kind == encode.Stepped && event.Record.Entity == claim.Entity {
				stepCount++
			}
		}
		return stepCount < 2
	})
}

// isTrapped reports whether it can prove that no path leads from a real state to the goal.
func (c *coverage) isTrapped(reached Reachability) bool {
	claim, goal := c.claim, c.request.Goal
	if c.TooLarge() {
		return false
	}
	if claim.Target != nil {
		// Few predicates give a trap that closes in few steps, and the status is most often enough.
		focus, _ := c.encodeFocus(claim.Entity, c.Pre())
		own := slices.DeleteFunc([]Condition{claim.From, claim.Target}, func(predicate Condition) bool { return !c.IsDetermined(predicate(focus)) })
		return c.excludesTarget(claim, reached, own) ||
			c.excludesTarget(claim, reached, c.Prover.ListPredicates(claim.Entity, induction.Statuses)) ||
			c.excludesTarget(claim, reached, c.Prover.ListPredicates(claim.Entity, induction.Arithmetic))
	}
	return !slices.ContainsFunc(goal.Cases, func(step query.Case) bool {
		c.BeginIn(reached.End, query.Proof)
		c.Assert(c.Terms.And(step.Condition, c.Terms.EqualsAny(c.Symbol(0), reached.Focus)))
		return c.Check() != solver.Unsatisfiable
	})
}
