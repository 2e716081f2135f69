package smt

import (
	"maps"
	"math/big"
	"slices"

	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// maxUnrolledSteps limits the steps that one repeated cycle adds to a trace, since a Step can only repeat a single
// transition.
const maxUnrolledSteps = 20_000

// traceMinimizer holds a model of an unrolling that reaches the goal, while it is minimized.
type traceMinimizer struct {
	*unrolling
	observed []string
	values   map[string]*big.Int
}

// minimalTrace returns a trace of this depth that reaches the goal, with the fewest transitions and then the values
// nearest to the canonical ones.
func (u *unrolling) minimalTrace() (result, bool) {
	u.z3.remaining = mediumBudget
	u.z3.assert(u.goalAt(u.depth))
	s := traceMinimizer{unrolling: u}
	s.collectConstants()
	if !s.tryModel("true", "0") {
		return result{}, false
	}
	costs := make([]string, u.depth)
	for frame := range costs {
		costs[frame] = u.transitionCountIn(frame)
	}
	s.minimize(sum(costs...), int64(u.depth))
	for frame := range u.depth {
		u.z3.assert(inFrame(selector(s.selectedIn(frame)), frame))
	}
	s.canonicalize(u.query.choices(), goalFrame, term.Havoc)
	s.canonicalize(u.state, 0, term.State)
	for frame := range u.depth {
		for _, member := range u.transitions[s.selectedIn(frame)].members {
			s.canonicalize(member.choices, frame, term.Havoc, term.External, term.Param)
		}
	}
	s.canonicalize(u.query.choices(), goalFrame, term.External, term.Param)
	return s.result(), true
}

// repeatsIn returns the term for the number of repetitions of m, if it is selected in frame.
func (u *unrolling) repeatsIn(frame int, m macroTransition) string {
	vars := varNames(u.terms.Node(m.repeats).Vars)
	return let(vars, allInFrame(vars, frame), u.toSMTLIB(m.repeats))
}

// transitionCountIn returns the term for the number of system transitions that frame stands for.
func (u *unrolling) transitionCountIn(frame int) string {
	count := "1"
	for i, m := range u.transitions {
		if m.repeats != u.terms.Const(1) {
			count = apply("ite", inFrame(selector(i), frame), times(integer(int64(len(m.members))), u.repeatsIn(frame, m)), count)
		}
	}
	return count
}

func (u *unrolling) fitsInTrace(frame int) string {
	var limits []string
	for i, m := range u.transitions {
		if len(m.members) > 1 {
			fits := inSet(u.repeatsIn(frame, m), term.AtMost(int64(maxUnrolledSteps/len(m.members))))
			limits = append(limits, apply("=>", inFrame(selector(i), frame), fits))
		}
	}
	return and(limits...)
}

func (s *traceMinimizer) caseFormula(g goalCase) string {
	return s.at(s.depth, let(varNames(g.choices), allInFrame(varNames(g.choices), goalFrame), g.condition))
}

// caseSelector returns the Boolean constant that selects case i.
func caseSelector(i int) string { return inFrame("case", i) }

// collectConstants lists the constants that a trace is read from.
func (s *traceMinimizer) collectConstants() {
	s.observed = slices.Concat(s.stateAt(0), s.stateAt(s.depth), allInFrame(varNames(s.query.choices()), goalFrame))
	for frame := range s.depth {
		s.observed = append(s.observed, allInFrame(varNames(s.choices), frame)...)
		for i := range s.transitions {
			s.observed = append(s.observed, inFrame(selector(i), frame))
		}
	}
	var cases []string
	for i, g := range s.query.cases {
		cases = append(cases, caseSelector(i))
		s.z3.declare("Bool", caseSelector(i))
		s.z3.assert(apply("=>", caseSelector(i), s.caseFormula(g)))
	}
	s.z3.assert(or(cases...))
	s.observed = append(s.observed, cases...)
}

// tryModel switches to a model of condition, if there is one, and records the value of cost in it.
func (s *traceMinimizer) tryModel(condition, cost string) bool {
	terms := append(slices.Clip(s.observed), cost)
	outcome, values := s.z3.checkWithModel(terms, condition)
	if outcome != sat {
		return false
	}
	s.values = make(map[string]*big.Int, len(terms))
	for i, x := range terms {
		s.values[x] = values[i]
	}
	return true
}

// minimize finds the minimum of cost, which is at least floor, by binary search, and asserts it.
func (s *traceMinimizer) minimize(cost string, floor int64) {
	atMost := func(n *big.Int) string { return apply("<=", cost, signed(n.String())) }
	low, one := big.NewInt(floor), big.NewInt(1)
	if !s.tryModel(atMost(low), cost) {
		if !s.tryModel("true", cost) {
			return
		}
		low.Add(low, one)
	}
	// The first probe is just under the current value, which is often minimal already.
	for probe := new(big.Int).Sub(s.values[cost], one); low.Cmp(s.values[cost]) < 0; {
		if !s.tryModel(atMost(probe), cost) {
			low.Add(probe, one)
		}
		probe.Rsh(probe.Add(low, s.values[cost]), 1)
	}
	s.z3.assert(atMost(s.values[cost]))
}

// canonicalize moves each of vars that has one of roles as near to its canonical value as possible.
func (s *traceMinimizer) canonicalize(vars []term.Var, frame int, roles ...term.Role) {
	for _, role := range roles {
		for _, v := range s.withRole(vars, role) {
			variable, constant := s.terms.Variable(v), inFrame(varName(v), frame)
			canonical := variable.Domain.CanonicalValue()
			if lowest := variable.Domain.Hull().Lo; !variable.Numeric && role != term.Havoc && lowest != term.MinusInfinity {
				canonical = lowest
			}
			isFixed := role == term.State && variable.Initial.Hull().Lo == variable.Initial.Hull().Hi
			if !isFixed && s.values[constant].Cmp(big.NewInt(canonical)) != 0 {
				s.minimize(apply("abs", apply("-", constant, integer(canonical))), 0)
			}
			s.z3.assert(equal(constant, signed(s.values[constant].String())))
		}
	}
}

// selectedIn returns the index of the macro-transition that is selected in frame.
func (s *traceMinimizer) selectedIn(frame int) int {
	i := 0
	for i < len(s.transitions)-1 && s.values[inFrame(selector(i), frame)].Sign() == 0 {
		i++
	}
	return i
}

func (s *traceMinimizer) result() result {
	fits := true
	number := func(v term.Var, frame int) int64 {
		value := s.values[inFrame(varName(v), frame)]
		fits = fits && value.IsInt64() && value.Int64() != term.Infinity
		return value.Int64()
	}
	read := func(vars []term.Var, frame int) term.Valuation {
		values := make(term.Valuation, len(vars))
		for _, v := range vars {
			values[s.original[v]] = number(v, frame)
		}
		return values
	}
	trace := &system.Trace{Initial: read(s.state, 0)}
	for frame := range s.depth {
		m := s.transitions[s.selectedIn(frame)]
		repeats := s.terms.Node(m.repeats).Const
		for _, iterations := range s.terms.Node(m.repeats).Vars {
			repeats += number(iterations, frame)
		}
		trace.Steps = appendIterations(trace.Steps, repeats, mapSlice(m.members, func(l transitionInstance) system.Step {
			return system.Step{Transition: l.id, Choices: read(l.choices, frame), Repeat: 1}
		}))
	}
	if g := s.satisfiedCase(); g.id == system.NoTransition {
		trace.FinalChoices = read(g.choices, goalFrame)
	} else {
		trace.Steps = append(trace.Steps, system.Step{Transition: g.id, Choices: read(g.choices, goalFrame), Repeat: 1})
	}
	if !fits {
		return result{QueryResult: unknown(overflowReason)}
	}
	return result{system.QueryResult{Outcome: system.Reachable, Trace: trace}, and(mapSlice(s.state, func(v term.Var) string {
		return equal(varName(v), signed(s.values[inFrame(varName(v), s.depth)].String()))
	})...)}
}

func (s *traceMinimizer) satisfiedCase() goalCase {
	i := 0
	for i < len(s.query.cases)-1 && s.values[caseSelector(i)].Sign() == 0 {
		i++
	}
	return s.query.cases[i]
}

// appendIterations appends iterations of loop to steps, and merges equal steps.
func appendIterations(steps []system.Step, iterations int64, loop []system.Step) []system.Step {
	if len(loop) > 1 {
		return append(steps, slices.Repeat(loop, int(min(max(iterations, 0), maxUnrolledSteps)))...)
	}
	step := loop[0]
	if n := len(steps); n > 0 && steps[n-1].Transition == step.Transition && maps.Equal(steps[n-1].Choices, step.Choices) {
		steps[n-1].Repeat += iterations
		return steps
	}
	step.Repeat = iterations
	return append(steps, step)
}
