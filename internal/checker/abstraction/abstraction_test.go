package abstraction

import (
	"math/rand/v2"
	"testing"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// termGenerator generates random terms over two counters and a parameter, each with a reference evaluator.
type termGenerator struct {
	*rand.Rand
	terms *term.Store
	vars  []term.Var
}

type point [3]int64

func newTermGenerator(seed uint64) *termGenerator {
	g := &termGenerator{Rand: rand.New(rand.NewPCG(seed, 2)), terms: term.NewStore()}
	for _, role := range []term.Role{term.State, term.State, term.Param} {
		g.vars = append(g.vars, g.terms.NewVar(term.Variable{Role: role, Domain: term.AtLeast(0), Initial: term.SetOf(0), Numeric: true}))
	}
	return g
}

func (g *termGenerator) constant() int64 { return []int64{0, 1, 2, 20, 30}[g.IntN(5)] }

func (g *termGenerator) point() point {
	return point{g.constant() + g.Int64N(3), g.constant() + g.Int64N(12), g.constant() + g.Int64N(3)}
}

func (g *termGenerator) number(depth int) (term.Term, func(point) int64) {
	if depth == 0 && g.IntN(3) == 0 {
		n := g.constant()
		return g.terms.Const(n), func(point) int64 { return n }
	} else if depth == 0 {
		i := g.IntN(len(g.vars))
		return g.terms.Value(g.vars[i]), func(p point) int64 { return p[i] }
	}
	a, first := g.number(g.IntN(depth))
	b, second := g.number(g.IntN(depth))
	switch g.IntN(3) {
	case 0:
		return g.terms.Add(a, b), func(p point) int64 { return first(p) + second(p) }
	case 1:
		return g.terms.SaturatingSub(a, b), func(p point) int64 { return max(first(p)-second(p), 0) }
	}
	condition, holds := g.condition(depth - 1)
	return g.terms.Ite(condition, a, b), func(p point) int64 {
		if holds(p) {
			return first(p)
		}
		return second(p)
	}
}

func (g *termGenerator) condition(depth int) (term.Term, func(point) bool) {
	if depth == 0 || g.IntN(3) == 0 {
		a, first := g.number(depth)
		b, second := g.number(0)
		if g.IntN(3) == 0 {
			return g.terms.Equal(a, b), func(p point) bool { return first(p) == second(p) }
		}
		return g.terms.In(g.terms.Sub(a, b), term.AtMost(-1)), func(p point) bool { return first(p) < second(p) }
	}
	a, first := g.condition(depth - 1)
	b, second := g.condition(depth - 1)
	switch g.IntN(3) {
	case 0:
		return g.terms.And(a, b), func(p point) bool { return first(p) && second(p) }
	case 1:
		return g.terms.Or(a, b), func(p point) bool { return first(p) || second(p) }
	}
	return g.terms.Not(a), func(p point) bool { return !first(p) }
}

func TestSimplifiedTermsKeepTheirMeaning(t *testing.T) {
	t.Parallel()
	for seed := range uint64(500) {
		g := newTermGenerator(seed)
		condition, holds := g.condition(4)
		number, value := g.number(3)
		for range 20 {
			p := g.point()
			r := system.NewSimulator(g.terms, term.Valuation{g.vars[0]: p[0], g.vars[1]: p[1]})
			r.SetChoices(term.Valuation{g.vars[2]: p[2]})
			if (r.EvalCondition(condition) == term.Yes) != holds(p) || r.EvalNumber(number) != (term.Interval{Lo: value(p), Hi: value(p)}) {
				t.Fatalf("seed %d at %v: got %v and %v, want %v and %v", seed, p, r.EvalCondition(condition), r.EvalNumber(number), holds(p), value(p))
			}
		}
	}
}

// containsStep reports whether node relates the classes of before and after.
func (a *Abstraction) containsStep(node mdd.Node, before, after point) bool {
	for _, v := range a.state {
		node = a.Diagrams.Child(node, a.level[v], uint32(a.partitions[v].classOf(before[v])))
		node = a.Diagrams.Child(node, a.level[v]+1, uint32(a.partitions[v].classOf(after[v])))
	}
	return node == mdd.True
}

func TestMayTransitionsOverApproximateAndMustTransitionsUnderApproximate(t *testing.T) {
	t.Parallel()
	for seed := range uint64(150) {
		g := newTermGenerator(seed)
		guard, holds := g.condition(2)
		number, value := g.number(2)
		x := g.vars[0]
		transition := system.Transition{Guard: guard, Updates: []system.Update{{Var: x, Value: number}}}
		sys := &system.System{Terms: g.terms, StateVars: g.vars[:2], Transitions: []system.Transition{transition}}
		a := New(t.Context(), sys, nil, Intervals, 1<<20)
		for range 20 {
			before, reached := g.point(), map[int]bool{}
			for before[2] = range 200 {
				if after := (point{value(before), before[1]}); holds(before) {
					if reached[a.partitions[x].classOf(after[0])] = true; !a.containsStep(a.Transitions[0].Relation, before, after) {
						t.Fatalf("seed %d: the step from %v to %v is missing", seed, before, after)
					}
				}
			}
			for class, interval := range a.partitions[x].intervals {
				if a.containsStep(a.MustTransitions()[0].Relation, before, point{interval.Lo, before[1]}) && !reached[class] {
					t.Fatalf("seed %d: no parameter leads from %v to %v", seed, before, interval)
				}
			}
			if a.containsStep(a.MustEnabled(0), before, before) && len(reached) == 0 {
				t.Fatalf("seed %d: no parameter is accepted at %v", seed, before)
			}
		}
	}
}
