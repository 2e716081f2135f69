package solver_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/temper/temper/internal/checker/solver"
	"github.com/temper/temper/internal/checker/term"
)

// generator makes random formulas over variables with small domains, so that enumeration can decide them.
type generator struct {
	*rand.Rand
	terms          *term.Store
	names, numbers []term.Var
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), terms: term.NewStore()}
	for range 4 {
		g.names = append(g.names, g.terms.NewVar(term.Variable{Domain: term.SetOf(g.Int64N(2), 2, 2+g.Int64N(2))}))
	}
	for range 3 {
		g.numbers = append(g.numbers, g.terms.NewVar(term.Variable{Domain: term.Between(-g.Int64N(3), 3), Numeric: true}))
	}
	return g
}

func (g *generator) makeFormula(depth int) term.Term {
	t := g.terms
	name := func() term.Term { return t.Value(g.names[g.IntN(len(g.names))]) }
	number := func() term.Term { return t.Scale(g.Int64N(7)-3, t.Value(g.numbers[g.IntN(len(g.numbers))])) }
	switch kind := g.IntN(4 + 5*min(depth, 1)); kind {
	case 0:
		return t.Not(t.Equal(name(), name()))
	case 1:
		return t.EqualsAny(name(), g.Int64N(4), g.Int64N(4))
	case 2:
		return t.In(t.Add(number(), number()), term.AtMost(g.Int64N(9)-4))
	case 3:
		return t.EqualsAny(t.Add(number(), t.Add(number(), number())), g.Int64N(9)-4)
	case 4:
		return t.Not(g.makeFormula(depth - 1))
	case 5:
		return t.Equal(t.Ite(g.makeFormula(depth-1), name(), name()), name())
	case 6:
		return t.And(g.makeFormula(depth-1), g.makeFormula(depth-1))
	default:
		return t.Or(g.makeFormula(depth-1), g.makeFormula(depth-1))
	}
}

// enumerate reports whether some assignment satisfies x.
func (g *generator) enumerate(x term.Term) bool {
	variables, values := slices.Concat(g.names, g.numbers), term.Valuation{}
	var evaluator term.Evaluator
	var assign func(index int) bool
	assign = func(index int) bool {
		if index == len(variables) {
			evaluator.Reset(g.terms, func(v term.Var) int64 { return values[v] })
			return evaluator.Holds(x)
		}
		for _, interval := range g.terms.Variable(variables[index]).Domain {
			for value := interval.Lo; value <= interval.Hi; value++ {
				if values[variables[index]] = value; assign(index + 1) {
					return true
				}
			}
		}
		return false
	}
	return assign(0)
}

func TestSolverAgreesWithEnumeration(t *testing.T) {
	seeds, results := uint64(1500), map[solver.Result]int{}
	if testing.Short() {
		seeds = 150
	}
	for seed := range seeds {
		g := newGenerator(seed)
		s, asserted := solver.New(g.terms), term.True
		for range 8 {
			formula, assumptions := g.makeFormula(3), []term.Term{g.makeFormula(2), g.makeFormula(1), g.makeFormula(0)}
			s.Assert(formula)
			asserted = g.terms.And(asserted, formula)
			whole := g.terms.And(asserted, g.terms.And(assumptions...))
			result := s.Check(assumptions...)
			switch results[result]++; result {
			case solver.Satisfiable:
				var model term.Evaluator
				model.Reset(g.terms, func(v term.Var) int64 {
					value, _ := s.Value(v)
					return value
				})
				if !model.Holds(whole) {
					t.Fatalf("seed %d: the model does not satisfy the formula", seed)
				}
			case solver.Unsatisfiable:
				if g.enumerate(g.terms.And(asserted, g.terms.And(s.Core()...))) {
					t.Fatalf("seed %d: the formula and the core are satisfiable", seed)
				}
			case solver.Unknown:
				t.Fatalf("seed %d: got Unknown on a finite problem", seed)
			}
		}
	}
	if results[solver.Satisfiable] < int(seeds) || results[solver.Unsatisfiable] < int(seeds) {
		t.Errorf("the formulas are too one-sided: %v", results)
	}
}

func TestOverflowGivesUnknown(t *testing.T) {
	terms := term.NewStore()
	newNumber := func() term.Term {
		return terms.Value(terms.NewVar(term.Variable{Domain: term.AtLeast(0), Numeric: true}))
	}
	x, y, z := newNumber(), newNumber(), newNumber()
	s := solver.New(terms)
	s.Assert(terms.In(x, term.AtLeast(1<<40)))
	s.Assert(terms.Equal(y, terms.Scale(1<<20, x)))
	if got := s.Check(); got != solver.Satisfiable {
		t.Errorf("within 64 bits: got %v, want Satisfiable", got)
	}
	s.Assert(terms.Equal(z, terms.Scale(1<<20, y)))
	if got := s.Check(); got != solver.Unknown {
		t.Errorf("past 64 bits: got %v, want Unknown", got)
	}
}

func TestOverflowInAPivotGivesNoWrongResult(t *testing.T) {
	terms := term.NewStore()
	var numbers [3]term.Term
	for i := range numbers {
		numbers[i] = terms.Value(terms.NewVar(term.Variable{Domain: term.AtLeast(0), Numeric: true}))
	}
	s := solver.New(terms)
	for i := range 2 { // the second pivot multiplies the two coefficients, which gives 0 modulo 2^64
		s.Assert(terms.In(terms.Add(terms.Scale(1<<32, numbers[i]), numbers[i+1]), term.AtLeast(1)))
	}
	if s.Check() == solver.Unsatisfiable {
		t.Error("got Unsatisfiable, expected Satisfiable or Unknown")
	}
}
