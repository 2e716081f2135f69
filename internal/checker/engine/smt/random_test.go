package smt

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

var seeds = flag.Uint64("seeds", 48, "the number of random systems")

// systemGenerator generates systems of a status and three counters, whose guards keep them finite.
type systemGenerator struct {
	*systemBuilder
	*rand.Rand
	mode, param, read term.Term
	counters          []term.Term
}

func randomSystem(seed uint64) (*systemBuilder, system.Query) {
	b := newSystemBuilder()
	g := systemGenerator{systemBuilder: b, Rand: rand.New(rand.NewPCG(seed, 1)), mode: b.status(3), read: b.flag(term.External)}
	g.counters = []term.Term{b.counter(0), b.counter(g.Int64N(4)), b.counter(0)}
	g.param = b.variable(term.Variable{Role: term.Param, Domain: term.Between(0, 3), Numeric: true})
	for range 3 + g.IntN(4) {
		g.addRandomTransition()
	}
	switch seed % 4 {
	case 0:
		return b, targetUnreachableFrom(g.test(), b.And(g.test(), g.test()))
	case 1:
		return b, b.fires(b.addTransition(b.And(g.test(), g.test(), g.guard())))
	case 2:
		return b, reaches(b.And(g.test(), b.Not(b.ExistsParams(b.Or(g.guard(), g.guard())))))
	}
	return b, reaches(b.And(g.test(), g.test(), g.test()))
}

func (g systemGenerator) anyCounter() term.Term { return g.counters[g.IntN(len(g.counters))] }

func (g systemGenerator) test() term.Term {
	n := g.Int64N(9)
	set := []term.Set{term.AtLeast(n), term.AtMost(n), term.SetOf(n), term.SetOf(n).Complement()}[g.IntN(4)]
	x, y := g.anyCounter(), g.anyCounter()
	return []term.Term{g.EqualsAny(g.mode, n%3), g.In(x, set), g.In(g.Sub(x, y), set), g.In(g.Add(x, y), set), g.less(x, y)}[g.IntN(5)]
}

func (g systemGenerator) guard() term.Term {
	fits := g.atMost(g.Add(g.anyCounter(), g.param), g.anyCounter())
	return []term.Term{always, g.test(), fits, g.Or(g.test(), g.test()), g.And(g.read, g.test())}[g.IntN(5)]
}

func (g systemGenerator) addRandomTransition() {
	guard := g.guard()
	var updates []system.Update
	if g.IntN(2) == 0 {
		guard, updates = g.And(guard, g.EqualsAny(g.mode, g.Int64N(3))), append(updates, g.setConstant(g.mode, g.Int64N(3)))
	}
	for _, i := range g.Perm(3)[:1+g.IntN(2)] {
		x := g.counters[i]
		amount := []term.Term{g.Const(1), g.Const(1), g.Const(2), g.param}[g.IntN(4)]
		more := g.Add(x, amount)
		value := []term.Term{more, more, g.SaturatingSub(x, amount), g.anyCounter(), g.Ite(g.test(), more, x)}[g.IntN(5)]
		guard, updates = g.And(guard, g.In(value, term.AtMost(12))), append(updates, g.set(x, value))
	}
	g.addTransition(guard, updates...)
}

// exploreReference returns the graph of the states reachable from initial.
func (b *systemBuilder) exploreReference(initial term.Valuation) (states []term.Valuation, successors [][]int) {
	index := map[[4]int64]int{}
	visit := func(values term.Valuation) int {
		key := [4]int64(mapSlice(b.system.StateVars, func(v term.Var) int64 { return values[v] }))
		if _, ok := index[key]; !ok {
			index[key], states = len(states), append(states, values)
		}
		return index[key]
	}
	visit(initial)
	for len(successors) < len(states) {
		i := len(successors)
		successors = append(successors, nil)
		for _, transition := range b.system.Transitions {
			vars := union(mapSlice(macroTransition{guard: transition.Guard, updates: transition.Updates}.roots(), func(x term.Term) []term.Var {
				return b.Node(x).Vars
			})...)
			for _, values := range b.enumerateChoices(merged(states[i], nil), vars, term.Param, term.External) {
				if b.step(transition, values) {
					successors[i] = append(successors[i], visit(values))
				}
			}
		}
	}
	return states, successors
}

// evaluateQuery reports, for each state reachable from initial, whether it satisfies query.
func (b *systemBuilder) evaluateQuery(initial term.Valuation, query system.Query) []bool {
	states, successors := b.exploreReference(initial)
	reachesTarget := mapSlice(states, func(state term.Valuation) bool { return b.eval(query.Target, state) != 0 })
	for isGrowing := query.TargetUnreachable; isGrowing; {
		isGrowing = false
		for i := range slices.Backward(states) {
			if !reachesTarget[i] && slices.ContainsFunc(successors[i], func(j int) bool { return reachesTarget[j] }) {
				reachesTarget[i], isGrowing = true, true
			}
		}
	}
	condition, satisfies := query.Cases[0].Condition, make([]bool, len(states))
	for i, state := range states {
		satisfies[i] = !reachesTarget[i] && slices.ContainsFunc(b.enumerateChoices(state, b.Node(condition).Vars, term.Param, term.External),
			func(values term.Valuation) bool { return b.eval(condition, values) != 0 })
	}
	return satisfies
}

func TestRandomSystemsAgreeWithReferenceSearch(t *testing.T) {
	solver := realSolver(t)
	counts := map[system.Outcome]uint64{}
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b, query := randomSystem(seed)
			initial := term.Valuation{}
			for _, v := range b.system.StateVars {
				initial[v] = b.Variable(v).Initial.CanonicalValue()
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			outcome := solver.Solve(ctx, &b.system, query, Lemmas{})
			counts[outcome.Outcome]++
			switch outcome.Outcome {
			case system.Unreachable:
				if slices.Contains(b.evaluateQuery(initial, query), true) {
					t.Error("got Unreachable, but the reference search satisfies the query")
				}
			case system.Reachable:
				if end := b.replay(t, query, outcome.Trace); !b.evaluateQuery(end, query)[0] {
					t.Errorf("%s ends in a state that can reach the target", summarize(outcome))
				}
			case system.Unknown:
				t.Log(outcome.Reason)
			}
		})
	}
	if counts[system.Unknown] > *seeds/30 {
		t.Errorf("%d of %d are unknown", counts[system.Unknown], *seeds)
	}
}
