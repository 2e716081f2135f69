package smt

import (
	"slices"

	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// problem is a private copy of a system, in which terms can be constructed, and the session that solves it.
type problem struct {
	z3          *session
	system      *system.System
	terms       *term.Store
	copier      *rewriter
	original    map[term.Var]term.Var // the system's variable for each copy
	state       []term.Var
	transitions []macroTransition // one for each transition of the system
	// acceleratedTransitions is computed on demand by withAcceleration.
	acceleratedTransitions []macroTransition
	isAccelerated          bool
	eliminated             map[term.Term]string // the quantifier-free form of OpExists terms
}

// macroTransition is a sequence of the system's transitions, possibly repeated, as one guarded command.
type macroTransition struct {
	guard   term.Term
	updates []system.Update
	choices []term.Var
	members []transitionInstance
	repeats term.Term // the number of times that members is run
}

// transitionInstance is one transition of a macroTransition, with its own choice variables.
type transitionInstance struct {
	id      system.TransitionID
	choices []term.Var
}

// reachabilityProblem asks whether a run from initial reaches one of cases. Its formulas are over the state variables.
type reachabilityProblem struct {
	initial   string
	invariant string // holds in every state of such a run
	cases     []goalCase
	hints     []term.Term // seeds for candidate invariants
}

// goalCase is a [system.Case]. Its choices are those of condition.
type goalCase struct {
	transitionInstance
	condition string
}

func newProblem(z3 *session, sys *system.System) *problem {
	p := &problem{
		z3: z3, system: sys, terms: term.NewStore(),
		original: map[term.Var]term.Var{}, eliminated: map[term.Term]string{},
	}
	copies := map[term.Var]term.Var{}
	copyOf := func(v term.Var) term.Var {
		if _, ok := copies[v]; !ok {
			copies[v] = p.copyVar(v)
		}
		return copies[v]
	}
	p.state = mapSlice(sys.StateVars, copyOf)
	p.copier = newRewriter(sys.Terms, p.terms, func(v term.Var) term.Term { return p.terms.Value(copyOf(v)) })
	for _, transition := range sys.Transitions {
		m := macroTransition{guard: p.copier.term(transition.Guard), updates: p.copier.updates(transition.Updates), repeats: p.terms.Const(1)}
		for i, update := range m.updates {
			m.updates[i].Var = copyOf(update.Var)
		}
		m.choices = p.choicesOf(m.roots()...)
		m.members = []transitionInstance{{transition.ID, m.choices}}
		if m.guard != term.False && len(m.updates) > 0 {
			p.transitions = append(p.transitions, m)
		}
	}
	return p
}

// copyVar returns a fresh copy of the system's variable v.
func (p *problem) copyVar(v term.Var) term.Var {
	copied := p.terms.NewVar(*p.system.Terms.Variable(v))
	p.original[copied] = v
	return copied
}

func (m macroTransition) roots() []term.Term {
	return append(mapSlice(m.updates, func(u system.Update) term.Term { return u.Value }), m.guard)
}

func (p *problem) solve(query system.Query, lemmas Lemmas) system.QueryResult {
	conditions := mapSlice(query.Cases, func(c system.Case) term.Term { return p.copier.term(c.Condition) })
	target, invariants := p.copier.term(query.Target), p.importLemmas(lemmas)
	if p.terms.Overflowed() {
		return unknown(overflowReason)
	}
	t := reachabilityProblem{hints: append(conditions, target), initial: and(mapSlice(p.state, func(v term.Var) string {
		return inSet(varName(v), p.terms.Variable(v).Initial)
	})...)}
	p.eliminateQuantifiers(append(invariants, t.hints...))
	t.invariant = and(append(mapSlice(invariants, p.toSMTLIB), p.domains(p.state))...)
	for i, condition := range conditions {
		t.cases = append(t.cases, goalCase{transitionInstance{query.Cases[i].Transition, p.choicesOf(condition)}, p.toSMTLIB(condition)})
	}
	if query.TargetUnreachable {
		return p.checkTargetUnreachable(t, p.toSMTLIB(target))
	}
	return p.checkReachability(t).QueryResult
}

// importLemmas returns lemmas as invariants. It omits those that mention a variable outside the slice.
func (p *problem) importLemmas(lemmas Lemmas) []term.Term {
	isForeign := func(v term.Var) bool {
		_, found := slices.BinarySearch(p.system.StateVars, v)
		return !found
	}
	var invariants []term.Term
	for _, cube := range lemmas.BlockedCubes {
		if !slices.ContainsFunc(cube, func(b system.Literal) bool { return isForeign(b.Var) }) {
			invariants = append(invariants, p.terms.Not(p.terms.And(mapSlice(cube, func(b system.Literal) term.Term {
				return p.terms.In(p.copier.replace(b.Var), b.Set)
			})...)))
		}
	}
	for _, condition := range lemmas.Unreachable {
		if !slices.ContainsFunc(p.system.Terms.Node(condition).Vars, isForeign) {
			invariants = append(invariants, p.terms.Not(p.copier.term(condition)))
		}
	}
	return invariants
}

// choicesOf returns the free choice variables of roots.
func (p *problem) choicesOf(roots ...term.Term) []term.Var {
	var choices []term.Var
	seen := map[term.Term]bool{}
	var walk func(term.Term)
	walk = func(x term.Term) {
		if seen[x] {
			return
		}
		seen[x] = true
		switch n := p.terms.Node(x); {
		case n.Op == term.OpExists:
			choices = append(choices, p.withRole(n.Vars, term.External, term.Havoc)...)
		case len(n.Args) == 0:
			choices = append(choices, p.withRole(n.Vars, term.External, term.Havoc, term.Param)...)
		default:
			for _, arg := range n.Args {
				walk(arg)
			}
		}
	}
	for _, root := range roots {
		walk(root)
	}
	return union(choices)
}

func (p *problem) withRole(vars []term.Var, roles ...term.Role) []term.Var {
	return slices.DeleteFunc(slices.Clone(vars), func(v term.Var) bool {
		return !slices.Contains(roles, p.terms.Variable(v).Role)
	})
}

// union returns the distinct items of lists, ascending.
func union[T ~int32 | ~int64](lists ...[]T) []T {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

func (t reachabilityProblem) choices() []term.Var {
	return union(mapSlice(t.cases, func(g goalCase) []term.Var { return g.choices })...)
}

// goalFormula states that a case of t holds, with its choice variables in their domains.
func (p *problem) goalFormula(t reachabilityProblem) string {
	return and(p.domains(t.choices()), or(mapSlice(t.cases, func(g goalCase) string { return g.condition })...))
}

// weakestPrecondition states that condition holds after updates.
func (p *problem) weakestPrecondition(updates []system.Update, condition string) string {
	return let(mapSlice(updates, func(u system.Update) string { return varName(u.Var) }),
		mapSlice(updates, func(u system.Update) string { return p.toSMTLIB(u.Value) }), condition)
}
