package smt

import (
	"math/big"
	"slices"

	"github.com/temper/temper/internal/checker/term"
)

// inferInvariant returns an inductive invariant, by the Houdini algorithm: it starts from every candidate and every
// linear equation, and drops those that an initial state or a transition violates, until none does.
func (p *problem) inferInvariant(t reachabilityProblem) string {
	c := conjecture{candidates: mapSlice(p.candidateInvariants(t), p.toSMTLIB), features: mapSlice(p.features(), p.toSMTLIB)}
	c.hull = emptyAffineHull(len(c.features))
	for i := range c.candidates {
		c.kept = append(c.kept, i)
	}
	u := p.unroll(t, p.transitions, mediumBudget)
	before := c.declare(u, 0)
	if !c.weaken(p.z3, before, func() string { return u.at(0, t.initial) }) {
		return "true"
	}
	u.extend()
	if !c.weaken(p.z3, c.declare(u, 1), func() string { return c.formula(before) }) {
		return "true"
	}
	return c.formula(c.terms())
}

// conjecture is the candidates and equations that have no counterexample yet.
type conjecture struct {
	candidates []string
	kept       []int    // indexes of the surviving candidates
	features   []string // integer terms over the state
	hull       affineHull
}

// terms returns the features, and then the candidates.
func (c *conjecture) terms() []string { return slices.Concat(c.features, c.candidates) }

// declare declares a constant for each of the terms in a frame.
func (c *conjecture) declare(u *unrolling, frame int) []string {
	var constants, definitions []string
	for i, x := range c.terms() {
		constant, sort := inFrame(inFrame("g", i), frame), "Bool"
		if i < len(c.features) {
			sort = "Int"
		}
		u.z3.declare(sort, constant)
		constants, definitions = append(constants, constant), append(definitions, equal(constant, x))
	}
	u.z3.assert(u.at(frame, and(definitions...)))
	return constants
}

// formula returns the conjecture over terms, which are the result of terms or of declare.
func (c *conjecture) formula(terms []string) string {
	return and(append(c.selectKept(terms), c.hull.formula(terms)...)...)
}

func (c *conjecture) selectKept(terms []string) []string {
	return mapSlice(c.kept, func(i int) string { return terms[len(c.features)+i] })
}

// weaken drops parts of the conjecture until premise implies it over constants. It reports false if Z3 returns unknown.
func (c *conjecture) weaken(z3 *session, constants []string, premise func() string) bool {
	for {
		observed := slices.Concat(constants[:len(c.features)], c.selectKept(constants))
		outcome, values := z3.checkWithModel(observed, premise(), not(c.formula(constants)))
		if outcome != sat {
			return outcome == unsat
		}
		c.hull = c.hull.addPoint(values[:len(c.features)])
		var kept []int
		for i, holds := range values[len(c.features):] {
			if holds.Sign() != 0 {
				kept = append(kept, c.kept[i])
			}
		}
		c.kept = kept
	}
}

// maxFeatures limits the unknowns of the linear equations.
const maxFeatures = 64

// features returns the terms that equations may relate: each integer variable, and an indicator for each value of a
// symbolic one, as in started = done + [status is Busy].
func (p *problem) features() []term.Term {
	var numbers, flags []term.Term
	for _, v := range p.state {
		if p.terms.Variable(v).Numeric {
			numbers = append(numbers, p.terms.Value(v))
		} else if conditions := p.valueConditions(v); len(conditions) > 0 {
			flags = append(flags, mapSlice(conditions[1:], func(isValue term.Term) term.Term {
				return p.terms.Ite(isValue, p.terms.Const(1), p.terms.Const(0))
			})...)
		}
	}
	all := slices.Concat(numbers, flags)
	return all[:min(len(all), maxFeatures)]
}

// affineHull is a basis of the linear equations that a set of points satisfies. Each row has a coefficient for each
// coordinate and then a constant, and states that their sum is 0.
type affineHull [][]*big.Int

// emptyAffineHull returns the hull of no points, which satisfies every equation.
func emptyAffineHull(coordinates int) affineHull {
	rows := make(affineHull, coordinates+1)
	for i := range rows {
		rows[i] = slices.Repeat([]*big.Int{new(big.Int)}, coordinates+1)
		rows[i][i] = big.NewInt(1)
	}
	return rows
}

// addPoint returns the hull of e and point.
func (h affineHull) addPoint(point []*big.Int) affineHull {
	var kept affineHull
	var pivot []*big.Int
	var pivotError *big.Int
	// The last row is the first pivot, so that the first point leaves one equation x = c for each coordinate.
	for _, row := range slices.Backward(h) {
		rowError := new(big.Int).Set(row[len(point)])
		for i, coordinate := range point {
			rowError.Add(rowError, new(big.Int).Mul(row[i], coordinate))
		}
		switch {
		case rowError.Sign() == 0:
			kept = append(kept, row)
		case pivot == nil:
			pivot, pivotError = row, rowError
		default:
			kept = append(kept, difference(pivotError, row, rowError, pivot))
		}
	}
	slices.Reverse(kept)
	return kept
}

// difference returns a*x - b*y in lowest terms. The rows are independent, so it is not all zero.
func difference(a *big.Int, x []*big.Int, b *big.Int, y []*big.Int) []*big.Int {
	row, divisor := make([]*big.Int, len(x)), new(big.Int)
	for i := range row {
		row[i] = new(big.Int).Mul(a, x[i])
		row[i].Sub(row[i], new(big.Int).Mul(b, y[i]))
		divisor.GCD(nil, nil, divisor, row[i])
	}
	for _, coefficient := range row {
		coefficient.Quo(coefficient, divisor)
	}
	return row
}

func (h affineHull) formula(coordinates []string) []string {
	return mapSlice(h, func(row []*big.Int) string {
		parts := []string{signed(row[len(row)-1].String())}
		for i, coefficient := range row[:len(row)-1] {
			if coefficient.Sign() != 0 {
				parts = append(parts, times(signed(coefficient.String()), coordinates[i]))
			}
		}
		return equal(sum(parts...), "0")
	})
}
