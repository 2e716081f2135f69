package system

import (
	"maps"
	"slices"

	"github.com/temper/temper/internal/checker/term"
)

// Simulator evaluates terms and fires transitions in a concrete state.
type Simulator struct {
	terms   *term.Store
	state   term.Valuation
	choices term.Valuation // an unassigned choice variable ranges over its whole domain
	memo    map[term.Term]term.Interval
}

// NewSimulator returns a simulator in a copy of state.
func NewSimulator(terms *term.Store, state term.Valuation) *Simulator {
	return &Simulator{terms: terms, state: maps.Clone(state), memo: map[term.Term]term.Interval{}}
}

// SetChoices assigns the choice variables. It must be called again after choices has been modified.
func (sim *Simulator) SetChoices(choices term.Valuation) {
	sim.choices = choices
	clear(sim.memo)
}

// EvalVar returns the value of v, or the hull of its domain if it is unassigned.
func (sim *Simulator) EvalVar(v term.Var) term.Interval {
	values := sim.choices
	if sim.terms.Variable(v).Role == term.State {
		values = sim.state
	}
	if value, ok := values[v]; ok {
		return term.Interval{Lo: value, Hi: value}
	}
	return sim.terms.Variable(v).Domain.Hull()
}

// EvalNumber returns an interval that contains the value of x.
func (sim *Simulator) EvalNumber(x term.Term) term.Interval {
	n := sim.terms.Node(x)
	if n.Op == term.OpLinear {
		sum := term.Interval{Lo: n.Const, Hi: n.Const}
		for _, monomial := range n.Monomials {
			sum = sum.AddScaled(monomial.Coefficient, sim.EvalVar(monomial.Var))
		}
		return sum
	}
	result, ok := sim.memo[x]
	if ok {
		return result
	}
	switch sim.EvalCondition(n.Args[0]) {
	case term.Yes:
		result = sim.EvalNumber(n.Args[1])
	case term.No:
		result = sim.EvalNumber(n.Args[2])
	case term.Maybe:
		a, b := sim.EvalNumber(n.Args[1]), sim.EvalNumber(n.Args[2])
		result = term.Interval{Lo: min(a.Lo, b.Lo), Hi: max(a.Hi, b.Hi)}
	}
	sim.memo[x] = result
	return result
}

// EvalCondition returns the value of x, which is Maybe if interval arithmetic does not decide it.
func (sim *Simulator) EvalCondition(x term.Term) term.Truth {
	n := sim.terms.Node(x)
	switch n.Op {
	case term.OpTrue:
		return term.Yes
	case term.OpIn:
		return n.Set.Classify(sim.EvalNumber(n.Args[0]))
	case term.OpNot:
		return sim.EvalCondition(n.Args[0]).Not()
	case term.OpExists:
		return sim.EvalCondition(n.Args[0]) // its parameters are unassigned, so Yes and No hold for all their values
	case term.OpAnd, term.OpOr:
		if memo, ok := sim.memo[x]; ok {
			return term.Truth(memo.Lo)
		}
		result := sim.evalJunction(n)
		sim.memo[x] = term.Interval{Lo: int64(result)}
		return result
	case term.OpFalse, term.OpLinear, term.OpIte:
	}
	return term.No
}

func (sim *Simulator) evalJunction(n *term.Node) term.Truth {
	absorbing := term.No
	if n.Op == term.OpOr {
		absorbing = term.Yes
	}
	result := absorbing.Not()
	for _, arg := range n.Args {
		switch sim.EvalCondition(arg) {
		case absorbing:
			return absorbing
		case term.Maybe:
			result = term.Maybe
		case term.No, term.Yes:
		}
	}
	return result
}

// nextValues returns the value of each update, if the guard holds and the assigned variables determine every value.
func (sim *Simulator) nextValues(transition *Transition) ([]int64, bool) {
	if sim.EvalCondition(transition.Guard) != term.Yes {
		return nil, false
	}
	values := make([]int64, len(transition.Updates))
	for i, update := range transition.Updates {
		interval := sim.EvalNumber(update.Value)
		if interval.Lo != interval.Hi {
			return nil, false
		}
		values[i] = interval.Lo
	}
	return values, true
}

func (sim *Simulator) assign(transition *Transition, values []int64) {
	for i, update := range transition.Updates {
		sim.state[update.Var] = values[i]
	}
	clear(sim.memo)
}

// Fire takes the transition up to limit times in a row with the current choices, and returns how many times it was
// enabled. It stops before a step that would move a variable out of its set in bounds.
func (sim *Simulator) Fire(transition *Transition, limit int64, bounds map[term.Var]term.Set) int64 {
	const maxSegments = 1000
	taken := int64(0)
	for segment := 0; taken < limit && segment < maxSegments; segment++ {
		next, ok := sim.nextValues(transition)
		if !ok || !sim.withinBounds(transition, next, bounds) {
			break
		}
		steps := int64(1)
		if limit-taken > 1 {
			steps, next = sim.accelerate(transition, next, limit-taken, bounds)
		}
		sim.assign(transition, next)
		taken += steps
	}
	return taken
}

func (sim *Simulator) withinBounds(transition *Transition, values []int64, bounds map[term.Var]term.Set) bool {
	for i, update := range transition.Updates {
		if set, ok := bounds[update.Var]; ok && !set.Contains(values[i]) {
			return false
		}
	}
	return true
}

// accelerate returns how many consecutive steps, up to limit, change the state by the same vector as the step to next,
// and the values after them. While no atom changes its truth value the transition is one linear function, so checking
// the first and last step is enough.
func (sim *Simulator) accelerate(transition *Transition, next []int64, limit int64, bounds map[term.Var]term.Set) (int64, []int64) {
	var atoms []*term.Node
	sim.terms.Visit(transition.Roots(), func(_ term.Term, n *term.Node) {
		if n.Op == term.OpIn {
			atoms = append(atoms, n)
		}
	})
	valuesAfter := func(steps int64) []int64 {
		values := make([]int64, len(next))
		for i, update := range transition.Updates {
			values[i] = sim.state[update.Var] + steps*(next[i]-sim.state[update.Var])
		}
		return values
	}
	for i, update := range transition.Updates {
		if change := next[i] - sim.state[update.Var]; change != 0 {
			limit = min(limit, (term.Infinity-1-max(next[i], -next[i]))/max(change, -change))
		}
	}
	last := NewSimulator(sim.terms, sim.state)
	last.choices = sim.choices
	isLinear := func(steps int64) bool {
		last.assign(transition, valuesAfter(steps-1))
		for _, atom := range atoms {
			a, b := sim.EvalNumber(atom.Args[0]), last.EvalNumber(atom.Args[0])
			if atom.Set.Classify(term.Interval{Lo: min(a.Lo, b.Lo), Hi: max(a.Hi, b.Hi)}) == term.Maybe {
				return false
			}
		}
		end, ok := last.nextValues(transition)
		return ok && slices.Equal(end, valuesAfter(steps)) && sim.withinBounds(transition, end, bounds)
	}
	steps := searchLastTrue(1, limit, isLinear)
	return steps, valuesAfter(steps)
}

// searchLastTrue returns the greatest n in [low, high] that satisfies holds, which must be true at low and monotone.
func searchLastTrue(low, high int64, holds func(int64) bool) int64 {
	// Galloping search: the result is usually near low, and high may be Infinity.
	for stride := int64(1); stride <= (high-low)/2; stride *= 2 {
		if !holds(low + stride) {
			high = low + stride - 1
			break
		}
		low += stride
	}
	for low < high {
		if middle := high - (high-low)/2; holds(middle) {
			low = middle
		} else {
			high = middle - 1
		}
	}
	return low
}
