package abstraction

import (
	"context"
	"slices"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// choiceRoles orders the levels of the choice variables, which are below all state variables.
var choiceRoles = [...]term.Role{term.External, term.Param, term.Havoc}

// Abstraction is a Finite system whose values are classes of a System's values. Its Transitions are the
// may-transitions, one for each transition of the System. Its methods build diagrams, so they may call [mdd.Abort].
type Abstraction struct {
	system.Finite
	sys        *system.System
	terms      *term.Store
	state      []term.Var // by index in Finite
	partitions map[term.Var]*partition
	level      map[term.Var]int32 // of a state variable's current value, or of a choice variable
	// firstLevel is the first level of each role in choiceRoles.
	firstLevel        map[term.Role]int32
	exact             bool
	underApproximates bool // some values of the choice variables are omitted
	refinable         bool
	encoded           map[encodingKey]mdd.Node
	mustTransitions   []system.TransitionRelation

	histories [2]history // of Concretize, for small and for large choices
}

// New abstracts sys, keeping the distinctions that it and queries make. It calls [mdd.Abort] if the diagrams exceed
// maxRuns.
func New(ctx context.Context, sys *system.System, queries []system.Query, precision Precision, maxRuns int) *Abstraction {
	packs := packVariables(sys, queries)
	a := &Abstraction{
		sys: sys, terms: sys.Terms, partitions: packs.partitionValues(precision), exact: true, underApproximates: precision == UnderApproximation,
		level: make(map[term.Var]int32, len(packs.vars)), encoded: map[encodingKey]mdd.Node{}, firstLevel: map[term.Role]int32{},
	}
	a.refinable = packs.refinable()
	a.Diagrams = mdd.New(ctx, a.assignLevels(packs.vars), maxRuns)
	initial := make([]mdd.Node, len(a.state))
	for i, v := range a.state {
		initial[i] = a.encodeIn(a.level[v], v, a.terms.Variable(v).Initial)
	}
	a.Initial = a.conjoin(initial)
	a.Transitions = a.encodeTransitions(may)
	return a
}

// assignLevels orders the variables, and returns the number of values at each level.
func (a *Abstraction) assignLevels(vars []term.Var) []uint32 {
	state := a.sys.StateVars
	sizes := make([]uint32, len(state))
	for i, v := range state {
		sizes[i] = uint32(len(a.partitions[v].intervals))
	}
	var levels []uint32
	for _, i := range orderVariables(sizes, transitionFootprints(a.sys)) {
		a.level[state[i]] = int32(len(levels))
		a.state, a.Sizes, levels = append(a.state, state[i]), append(a.Sizes, sizes[i]), append(levels, sizes[i], sizes[i])
	}
	for _, role := range choiceRoles {
		a.firstLevel[role] = int32(len(levels))
		for _, v := range vars {
			if a.terms.Variable(v).Role == role {
				a.level[v] = int32(len(levels))
				levels = append(levels, uint32(len(a.partitions[v].intervals)))
			}
		}
	}
	a.exact = !slices.ContainsFunc(vars, func(v term.Var) bool {
		return a.partitions[v].isLossy() || a.terms.Variable(v).Role == term.Havoc
	})
	return levels
}

// Exact reports whether the abstraction is a bisimulation, so that no path is spurious.
func (a *Abstraction) Exact() bool { return a.exact }

// Refinable reports whether some constant is too large for Intervals to be exact up to it.
func (a *Abstraction) Refinable() bool { return a.refinable }

// SameClasses reports whether b, an abstraction of the same system and queries, has no more classes than a.
func (a *Abstraction) SameClasses(b *Abstraction) bool {
	for v, c := range a.partitions {
		if len(c.intervals) != len(b.partitions[v].intervals) {
			return false
		}
	}
	return true
}

// MayGoal returns the abstract states in which some concrete state may satisfy a case of q.
func (a *Abstraction) MayGoal(q *system.Query) mdd.Node { return a.encodeGoal(q, may) }

// MustGoal returns the abstract states in which every concrete state satisfies a case of q.
func (a *Abstraction) MustGoal(q *system.Query) mdd.Node { return a.encodeGoal(q, must) }

// Targets returns the over- and under-approximation of q.Target.
func (a *Abstraction) Targets(q *system.Query) (mayHold, mustHold mdd.Node) {
	return a.encode(q.Target, may), a.encode(q.Target, must)
}

func (a *Abstraction) encodeGoal(q *system.Query, m approximation) mdd.Node {
	goal := mdd.False
	for _, c := range q.Cases {
		goal = a.Diagrams.Or(goal, a.exists(c.Condition, allChoices, m))
	}
	return goal
}

// MustTransitions returns, for each transition, the abstract steps that every concrete source state can take.
func (a *Abstraction) MustTransitions() []system.TransitionRelation {
	if a.exact {
		return a.Transitions
	}
	if a.mustTransitions == nil {
		a.mustTransitions = a.encodeTransitions(must)
	}
	return a.mustTransitions
}

// MustEnabled returns the abstract states in which every concrete state enables Transitions[r], whichever class it
// leads to.
func (a *Abstraction) MustEnabled(r int) mdd.Node {
	return a.exists(a.sys.Transitions[r].Guard, allChoices, must)
}

// RankingCandidate is a variable, or its negation, as a ranking function. It cannot decrease for ever where it is
// bounded below, which the classes alone do not show.
type RankingCandidate struct {
	Variable int32    // its index in Finite
	Progress mdd.Node // the states in which a must-transition decreases the rank
	Bounded  mdd.Node // the states whose class bounds the rank from below
}

// RankingCandidates returns both directions of each integer variable that has a class of several values.
func (a *Abstraction) RankingCandidates() []RankingCandidate {
	var candidates []RankingCandidate
	for i, v := range a.state {
		if intervals := a.partitions[v].intervals; a.partitions[v].isLossy() {
			down, up := term.AtLeast(intervals[0].Lo), term.AtMost(intervals[len(intervals)-1].Hi)
			if intervals[0].Lo == term.MinusInfinity {
				down = term.AtLeast(intervals[0].Hi + 1)
			}
			if last := intervals[len(intervals)-1]; last.Hi == term.Infinity {
				up = term.AtMost(last.Lo - 1)
			}
			candidates = append(candidates,
				RankingCandidate{int32(i), a.mustChangeBy(v, term.AtMost(-1)), a.encodeIn(a.level[v], v, down)},
				RankingCandidate{int32(i), a.mustChangeBy(v, term.AtLeast(1)), a.encodeIn(a.level[v], v, up)})
		}
	}
	return candidates
}

// ClassLiteral is one class of one state variable, as a literal and as a diagram.
type ClassLiteral struct {
	system.Literal
	States mdd.Node
}

// ClassLiterals returns the classes of each state variable that has at most limit of them.
func (a *Abstraction) ClassLiterals(limit int) [][]ClassLiteral {
	var all [][]ClassLiteral
	for _, v := range a.sys.StateVars {
		if c := a.partitions[v]; len(c.intervals) <= limit {
			literals := make([]ClassLiteral, len(c.intervals))
			for i := range uint32(len(literals)) {
				literals[i] = ClassLiteral{system.Literal{Var: v, Set: c.classValues(i)}, a.Diagrams.Range(a.level[v], i, i, mdd.True)}
			}
			all = append(all, literals)
		}
	}
	return all
}
