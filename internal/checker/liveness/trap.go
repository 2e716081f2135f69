package liveness

import (
	"maps"
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/induction"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/solver"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

const (
	trapWork     = 2_000_000
	trapStepWork = 30_000
)

// trap is a set of states of one record: for each status, a conjunction of literals (Cartesian predicate abstraction).
type trap struct {
	*Checker
	predicates []Condition
	// literals holds, by the tag of a status, the value that each predicate always has there, if it has one.
	literals map[int64]map[int]bool
}

func (p *trap) encode(r encode.Record) term.Term {
	t := p.Terms
	var options []term.Term
	for _, status := range slices.Sorted(maps.Keys(p.literals)) {
		conjuncts := []term.Term{t.EqualsAny(r.Status(), status)}
		for _, i := range slices.Sorted(maps.Keys(p.literals[status])) {
			predicate := p.predicates[i](r)
			conjuncts = append(conjuncts, t.IteBool(term.Bool(p.literals[status][i]), predicate, t.Not(predicate)))
		}
		options = append(options, t.And(conjuncts...))
	}
	return t.Or(options...)
}

// include widens the trap by the state that a record has in the last model.
func (p *trap) include(r encode.Record) {
	model := p.Model()
	status := model.Number(r.Status())
	if p.literals[status] == nil {
		p.literals[status] = map[int]bool{}
		for i, predicate := range p.predicates {
			p.literals[status][i] = model.Holds(predicate(r))
		}
	}
	maps.DeleteFunc(p.literals[status], func(i int, value bool) bool { return model.Holds(p.predicates[i](r)) != value })
}

// excludesTarget reports whether the least trap that holds a real state, and that no transaction leaves, has no state
// that satisfies the target.
func (c *Checker) excludesTarget(claim Escape, reached Reachability, predicates []Condition) bool {
	p := c.abstractState(claim.Entity, reached, predicates)
	return p != nil && p.close(claim, trapStepWork)
}

// abstractState returns the states that some predicates do not tell from a real one, or nil if it cannot.
func (c *Checker) abstractState(entity *encode.Entity, reached Reachability, predicates []Condition) *trap {
	p := &trap{Checker: c, predicates: predicates, literals: map[int64]map[int]bool{}}
	focus, _ := c.encodeFocus(entity, c.Pre())
	c.BeginIn(reached.End, query.Proof)
	if c.Assert(c.Terms.EqualsAny(focus.Index, reached.Focus)); c.Check() != solver.Satisfiable {
		return nil
	}
	p.include(focus)
	return p
}

// findStatusTraps returns when a claim is about a record whose status alone rules out a path. That condition is far
// easier to search for than the complement of many cubes.
func (c *Checker) findStatusTraps(claim Escape) Condition {
	var states []ir.StateID
	deadline := c.Work() + trapWork/4
	for state := ir.StateID(0); int(state) < len(claim.Entity.States) && c.Work() < deadline; state++ {
		p := &trap{Checker: c, predicates: []Condition{claim.From}, literals: map[int64]map[int]bool{claim.Entity.StateTags(state)[0].Lo: {0: true}}}
		if p.close(claim, 0) {
			states = append(states, state)
		}
	}
	return func(r encode.Record) term.Term { return c.Terms.And(claim.From(r), r.StatusIn(states...)) }
}

// findSimpleTrap returns a run into a trap that grows from one status and one predicate, or nil. It finds, for one, a
// record that waits for another whose status is final.
func (c *Checker) findSimpleTrap(claim Escape) *replay.Run {
	const maxThoroughSearches = 3
	var undecided []Condition
	for _, isInside := range c.listSimpleTraps(claim) {
		if reached := c.Reach(claim.Entity, isInside, Light); reached.Run != nil {
			return c.shortenRun(claim.Entity, isInside, reached)
		} else if reached.Proof == nil {
			undecided = append(undecided, isInside)
		}
	}
	for _, isInside := range undecided[:min(len(undecided), maxThoroughSearches)] {
		if reached := c.Reach(claim.Entity, isInside, LongSearch); reached.Run != nil {
			return c.shortenRun(claim.Entity, isInside, reached)
		}
	}
	return nil
}

// listSimpleTraps returns the conditions of the smallest such traps first.
func (c *Checker) listSimpleTraps(claim Escape) (traps []Condition) {
	const maxTraps = 8
	predicates, deadline := c.Prover.ListPredicates(claim.Entity, induction.Statuses), c.Work()+trapWork
	focus, exists := c.encodeFocus(claim.Entity, c.Pre())
	obligation := slices.IndexFunc(predicates, func(predicate Condition) bool { return predicate(focus) == claim.From(focus) })
	for _, value := range [...]bool{true, false} {
		for state := range ir.StateID(len(claim.Entity.States)) {
			for i := 0; i < len(predicates) && len(traps) < maxTraps && c.Work() < deadline && c.Err() == nil; i++ {
				literals := map[int]bool{i: value}
				if obligation >= 0 {
					literals[obligation] = true
				}
				p := &trap{Checker: c, predicates: predicates, literals: map[int64]map[int]bool{claim.Entity.StateTags(state)[0].Lo: literals}}
				seed := &trap{Checker: c, predicates: predicates, literals: map[int64]map[int]bool{claim.Entity.StateTags(state)[0].Lo: maps.Clone(literals)}}
				isInside := func(r encode.Record) term.Term { return c.Terms.And(claim.From(r), seed.encode(r)) }
				if result, _ := c.Prover.CheckProved(c.Terms.And(exists, isInside(focus))); result == solver.Satisfiable && p.close(claim, 0) {
					traps = append(traps, isInside)
				}
			}
		}
	}
	return traps
}

// close widens the trap until no transaction leaves it, and reports whether it then excludes the target. It spends up
// to stepWork on induction for each transaction that seems to leave.
func (p *trap) close(claim Escape, stepWork int64) bool {
	c, t := p.Checker, p.Terms
	focus, exists := c.encodeFocus(claim.Entity, c.Pre())
	for deadline := c.Work() + trapWork; c.Work() < deadline; {
		inside := t.And(exists, p.encode(focus))
		if result, _ := c.Prover.CheckProved(t.And(inside, claim.Target(focus))); result != solver.Unsatisfiable {
			return false
		}
		widened := false
		for _, transaction := range c.FindWriters(t.Not(p.encode(focus))) {
			if !claim.Allows(transaction) {
				continue
			}
			if c.Work() >= deadline || c.Err() != nil {
				return false
			}
			after, _ := c.encodeFocus(claim.Entity, transaction.Post)
			leaves := query.Case{Transaction: transaction, Condition: t.And(inside, transaction.Guard, t.Not(p.encode(after)))}
			if c.Prover.ProveGoal([]query.Case{leaves}, induction.Statuses, stepWork).Proof != nil {
				continue
			}
			if result, _ := c.Prover.CheckProved(leaves.Condition); result == solver.Unknown {
				return false
			} else if widened = result == solver.Satisfiable; widened {
				p.include(after)
				break
			}
		}
		if !widened {
			return !slices.ContainsFunc(c.listPasses(claim), func(step query.Case) bool {
				step.Condition = t.And(inside, step.Condition)
				return c.Prover.ProveGoal([]query.Case{step}, induction.Statuses, trapStepWork).Proof == nil
			})
		}
	}
	return false
}
