package smt

import (
	"slices"

	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// maxStrides limits the per-iteration increments that are tried for one variable.
const maxStrides = 8

// withAcceleration returns the problem's transitions, plus accelerated ones that repeat a transition or a cycle. Each
// of those is a feasible run and adds no reachable state, so they only reduce the depth that BMC needs.
func (p *problem) withAcceleration() []macroTransition {
	if !p.isAccelerated {
		p.isAccelerated = true
		a := accelerator{problem: p, lastValues: map[term.Var]term.Term{}}
		a.iterations = p.terms.Value(p.terms.NewVar(term.Variable{Role: term.Param, Domain: term.AtLeast(1), Numeric: true}))
		for _, m := range slices.Concat(p.transitions, p.findCycles()) {
			if accelerated, ok := a.accelerate(m); ok && !p.terms.Overflowed() {
				p.acceleratedTransitions = append(p.acceleratedTransitions, accelerated)
			}
		}
	}
	return slices.Concat(p.transitions, p.acceleratedTransitions)
}

type accelerator struct {
	*problem
	iterations term.Term              // the number of iterations before the last
	lastValues map[term.Var]term.Term // a choice variable for each variable's value before the last iteration
}

// accelerate returns the transition that runs m at least twice with the same choices, while each variable changes by a
// constant stride. The states then lie on a line segment, so by convexity a linear bound that holds at both ends holds
// in every iteration.
func (a *accelerator) accelerate(m macroTransition) (macroTransition, bool) {
	t := a.terms
	strides, isUseful := a.candidateStrides(m)
	if !isUseful {
		return macroTransition{}, false
	}
	last := make([]system.Update, len(m.updates))
	for i, u := range m.updates {
		last[i] = system.Update{Var: u.Var, Value: a.lastValue(u.Var, strides[i])}
	}
	seg := segment{terms: t, end: substitution(t, last), memo: map[signedTerm]term.Term{}}
	conditions := []term.Term{seg.encodeAtEachPoint(m.guard, true)}
	for i, u := range m.updates {
		conditions = append(conditions, t.Or(mapSlice(strides[i], func(stride int64) term.Term {
			reachesLast := t.Equal(last[i].Value, addScaled(t, t.Value(u.Var), stride, a.iterations))
			return t.And(reachesLast, seg.encodeAtEachPoint(a.changesBy(u, stride), true))
		})...))
	}
	accelerated := macroTransition{guard: t.And(conditions...), updates: seg.end.updates(m.updates), members: m.members}
	accelerated.repeats = t.Add(a.iterations, t.Const(1))
	accelerated.choices = union(m.choices, a.choicesOf(append(accelerated.roots(), a.iterations)...))
	return accelerated, accelerated.guard != term.False
}

func (a *accelerator) lastValue(v term.Var, strides []int64) term.Term {
	if len(strides) == 1 {
		return addScaled(a.terms, a.terms.Value(v), strides[0], a.iterations)
	}
	if _, ok := a.lastValues[v]; !ok {
		domain := a.terms.Variable(v).Domain
		a.lastValues[v] = a.terms.Value(a.terms.NewVar(term.Variable{Role: term.Param, Domain: domain, Numeric: true}))
	}
	return a.lastValues[v]
}

func (p *problem) changesBy(u system.Update, stride int64) term.Term {
	return p.terms.EqualsAny(p.terms.Sub(u.Value, p.terms.Value(u.Var)), stride)
}

// candidateStrides returns, for each update of m, constants by which it may change its variable. A wrong candidate
// costs only time. isUseful is false if every variable can change as much in one step.
func (p *problem) candidateStrides(m macroTransition) (strides [][]int64, isUseful bool) {
	strides = make([][]int64, len(m.updates))
	isCopy := make([]bool, len(m.updates))
	for i, u := range m.updates {
		for _, leaf := range p.leaves(u.Value) {
			if !slices.Contains(leaf.Monomials, term.Monomial{Var: u.Var, Coefficient: 1}) {
				isCopy[i] = isCopy[i] || len(p.withRole(leaf.Vars, term.State)) > 0
				continue
			}
			amounts, isBounded := p.candidateIncrements(leaf, u.Var, m)
			strides[i] = append(strides[i], amounts...)
			isUseful = isUseful || isBounded && slices.ContainsFunc(amounts, func(n int64) bool { return n != 0 })
		}
	}
	all := union(strides...)
	for i, u := range m.updates {
		if isCopy[i] && p.terms.Variable(u.Var).Numeric {
			strides[i] = all
		}
		possible := slices.DeleteFunc(union(strides[i], []int64{0}), func(stride int64) bool {
			return p.terms.And(m.guard, p.changesBy(u, stride)) == term.False
		})
		strides[i] = possible[:min(len(possible), maxStrides)]
	}
	return strides, isUseful
}

// leaves returns the OpLinear leaves of the if-then-else tree x.
func (p *problem) leaves(x term.Term) []term.Node {
	var leaves []term.Node
	for queue := []term.Term{x}; len(queue) > 0; {
		// A term's arguments have smaller ids, so taking the largest first visits each once.
		n := p.terms.Node(queue[len(queue)-1])
		if queue = queue[:len(queue)-1]; n.Op == term.OpIte {
			queue = union(queue, n.Args[1:])
		} else {
			leaves = append(leaves, *n)
		}
	}
	return leaves
}

// candidateIncrements returns candidates for what leaf adds to v, and whether that amount may be bounded.
func (p *problem) candidateIncrements(leaf term.Node, v term.Var, m macroTransition) (amounts []int64, isBounded bool) {
	const largest = 1 << 40 // keeps a sum of products well within 64 bits
	amounts, isBounded = []int64{leaf.Const}, true
	for _, monomial := range leaf.Monomials {
		if monomial.Var == v {
			continue
		}
		values, hasLimit := p.candidateValues(monomial.Var, v, m)
		isBounded = isBounded && hasLimit
		var sums []int64
		for _, amount := range amounts[:min(len(amounts), maxStrides)] {
			for _, value := range values {
				if -largest < value && value < largest {
					sums = append(sums, amount+monomial.Coefficient*value)
				}
			}
		}
		amounts = union(sums)
	}
	return amounts, isBounded
}

// candidateValues returns 0, 1 and the constants that bound amount, a variable that m adds to target. hasLimit is set
// if amount is a state variable, or has an upper bound that does not involve target.
func (p *problem) candidateValues(amount, target term.Var, m macroTransition) (values []int64, hasLimit bool) {
	variable := p.terms.Variable(amount)
	values = slices.Concat([]int64{0, 1}, finiteBounds(variable.Domain), finiteBounds(variable.Initial))
	hasLimit = variable.Role == term.State || variable.Domain.Hull().Hi != term.Infinity
	p.terms.Visit(m.roots(), func(_ term.Term, n *term.Node) {
		if n.Op != term.OpIn || !slices.Contains(n.Vars, amount) || slices.Contains(n.Vars, target) {
			return
		}
		if len(n.Vars) == 1 {
			values = append(values, finiteBounds(n.Set)...)
		}
		hasLimit = hasLimit || len(n.Vars) > 1 || n.Set.Hull().Hi != term.Infinity
	})
	return union(values), hasLimit
}

// finiteBounds returns the finite bounds of the intervals of set.
func finiteBounds(set term.Set) []int64 {
	var bounds []int64
	for _, interval := range set {
		bounds = append(bounds, interval.Lo, interval.Hi)
	}
	return slices.DeleteFunc(bounds, func(n int64) bool { return n == term.Infinity || n == term.MinusInfinity })
}

// segment is the line segment from the current state to the state that end substitutes for it.
type segment struct {
	terms *term.Store
	end   *rewriter
	memo  map[signedTerm]term.Term
}

type signedTerm struct {
	term  term.Term
	holds bool
}

// encodeAtEachPoint returns a sufficient condition for x to have the truth value holds at every point of the segment.
func (s segment) encodeAtEachPoint(x term.Term, holds bool) term.Term {
	result, ok := s.memo[signedTerm{x, holds}]
	if !ok {
		result = s.build(x, holds)
		s.memo[signedTerm{x, holds}] = result
	}
	return result
}

func (s segment) build(x term.Term, holds bool) term.Term {
	t := s.terms
	switch n := *t.Node(x); n.Op {
	case term.OpFalse, term.OpTrue:
		return term.Bool((x == term.True) == holds)
	case term.OpNot:
		return s.encodeAtEachPoint(n.Args[0], !holds)
	case term.OpAnd, term.OpOr:
		args := mapSlice(n.Args, func(arg term.Term) term.Term { return s.encodeAtEachPoint(arg, holds) })
		if (n.Op == term.OpAnd) == holds {
			return t.And(args...)
		}
		return t.Or(args...)
	case term.OpIn:
		if !holds {
			n.Set = n.Set.Complement()
		}
		return t.Or(mapSlice(n.Set, func(interval term.Interval) term.Term {
			return t.And(t.In(n.Args[0], term.Set{interval}), t.In(s.end.term(n.Args[0]), term.Set{interval}))
		})...)
	case term.OpExists, term.OpLinear, term.OpIte:
	}
	return term.False
}
