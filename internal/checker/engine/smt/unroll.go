package smt

import (
	"slices"
	"strconv"

	"github.com/temper/temper/internal/checker/term"
)

// goalFrame is the frame of the goal's choice variables, which are distinct from those of every step.
const goalFrame = -1

// unrolling is the transition relation unrolled depth times, asserted in the session. Frame i has the state before step
// i, and the choice variables of that step.
type unrolling struct {
	*problem
	query       reachabilityProblem
	transitions []macroTransition
	choices     []term.Var
	depth       int
	goal, step  string
}

// unroll resets the session to an unrolling of depth 0, from any state that satisfies t.invariant.
func (p *problem) unroll(t reachabilityProblem, transitions []macroTransition, budget resourceUnits) *unrolling {
	u := &unrolling{problem: p, query: t, transitions: transitions, goal: p.goalFormula(t)}
	u.choices = union(mapSlice(transitions, func(m macroTransition) []term.Var { return m.choices })...)
	u.step = u.transitionRelation()
	p.z3.reset(budget)
	p.z3.declare("Int", slices.Concat(u.stateAt(0), allInFrame(varNames(t.choices()), goalFrame))...)
	p.z3.assert(u.at(0, t.invariant))
	return u
}

func primed(name string) string { return name + "n" }

// selector returns the Boolean constant that selects transition i in a step.
func selector(i int) string { return "m" + strconv.Itoa(i) }

// prefixSelector returns the Boolean constant that holds if transition i or an earlier one is selected.
func prefixSelector(i int) string { return "u" + strconv.Itoa(i) }

func (u *unrolling) selectors() []string {
	var selectors []string
	for i := range u.transitions {
		selectors = append(selectors, selector(i), prefixSelector(i))
	}
	return selectors
}

// transitionRelation states that exactly one transition leads to the next state. The sequential at-most-one encoding
// keeps it linear in size.
func (u *unrolling) transitionRelation() string {
	conditions := []string{u.domains(u.choices)}
	writers := map[term.Var][]string{}
	earlier := "false"
	for i, m := range u.transitions {
		effects := []string{not(earlier), u.toSMTLIB(m.guard)}
		for _, update := range m.updates {
			effects = append(effects, equal(primed(varName(update.Var)), u.toSMTLIB(update.Value)))
			writers[update.Var] = append(writers[update.Var], selector(i))
		}
		conditions = append(conditions, apply("=>", selector(i), and(effects...)), equal(prefixSelector(i), or(earlier, selector(i))))
		earlier = prefixSelector(i)
	}
	for _, v := range u.state {
		conditions = append(conditions, or(append(writers[v], equal(primed(varName(v)), varName(v)))...))
	}
	return and(append(conditions, earlier)...)
}

// extend unrolls one more step.
func (u *unrolling) extend() {
	choices, selectors := allInFrame(varNames(u.choices), u.depth), allInFrame(u.selectors(), u.depth)
	before, after := u.stateAt(u.depth), u.stateAt(u.depth+1)
	u.z3.declare("Int", slices.Concat(choices, after)...)
	u.z3.declare("Bool", selectors...)
	state := varNames(u.state)
	u.depth++
	u.z3.assert(u.at(u.depth, u.query.invariant), let(
		slices.Concat(state, varNames(u.choices), mapSlice(state, primed), u.selectors()),
		slices.Concat(before, choices, after, selectors), u.step))
}

func (u *unrolling) stateAt(frame int) []string { return allInFrame(varNames(u.state), frame) }

// at states that formula, over the state variables, holds in frame.
func (u *unrolling) at(frame int, formula string) string {
	return let(varNames(u.state), u.stateAt(frame), formula)
}

func (u *unrolling) goalAt(frame int) string {
	choices := varNames(u.query.choices())
	return u.at(frame, let(choices, allInFrame(choices, goalFrame), u.goal))
}
