package bfs

import (
	"context"
	"slices"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

const (
	radix        = 16      // a transition that writes a split variable is copied once for each pair of digits
	maxSplitSize = 1 << 12 // domain size above which those copies cost too much
)

// digitSplitter re-encodes a system so that the low digit of one large variable is a new last variable, which selects
// the member bit. The high digits keep the variable's index.
type digitSplitter struct {
	system         *system.Finite
	store          *mdd.Store
	variable, last int32
}

// splitLowDigit returns an isomorphic system, or an error if its diagrams exceed maxRuns. variable must have at least
// radix values.
func splitLowDigit(ctx context.Context, sys *system.Finite, variable int32, maxRuns int) (_ *system.Finite, err error) {
	defer mdd.Catch(&err)
	sizes := slices.Concat(sys.Sizes, []uint32{radix})
	sizes[variable] = (sizes[variable] + radix - 1) / radix
	result := newSystem(ctx, sizes, maxRuns)
	d := digitSplitter{sys, result.Diagrams, variable, int32(len(sys.Sizes))}
	for digit := range uint32(radix) {
		result.Initial = d.store.Or(result.Initial, d.restrictToDigit(0, digit, d.copyCofactor(sys.Initial, [2]uint32{digit})))
	}
	for _, transition := range sys.Transitions {
		result.Transitions = append(result.Transitions, d.convertTransition(transition))
	}
	return result, nil
}

func (d *digitSplitter) convertTransition(old system.TransitionRelation) system.TransitionRelation {
	transition, writes := system.TransitionRelation{Writes: old.Writes}, slices.Contains(old.Writes, d.variable)
	if writes {
		transition.Writes = slices.Concat(old.Writes, []int32{d.last})
	}
	for from := range uint32(radix) {
		steps := mdd.False
		if !writes {
			steps = d.copyCofactor(old.Relation, [2]uint32{from})
		}
		for to := uint32(0); writes && to < radix; to++ {
			steps = d.store.Or(steps, d.restrictToDigit(1, to, d.copyCofactor(old.Relation, [2]uint32{from, to})))
		}
		steps = d.store.And(steps, d.store.Range(2*d.last, from, from, mdd.True))
		transition.Relation = d.store.Or(transition.Relation, steps)
	}
	return transition
}

// restrictToDigit restricts n to the values of the variable whose low digit is digit, in the current (side 0) or next
// (side 1) state.
func (d *digitSplitter) restrictToDigit(side int32, digit uint32, n mdd.Node) mdd.Node {
	top := (d.system.Sizes[d.variable] - 1 - digit) / radix
	return d.store.And(n, d.store.Range(2*d.variable+side, 0, top, d.store.Range(2*d.last+side, digit, digit, mdd.True)))
}

// copyCofactor copies n to the new store, with the current and next low digit fixed.
func (d *digitSplitter) copyCofactor(n mdd.Node, digits [2]uint32) mdd.Node {
	old, memo := d.system.Diagrams, map[mdd.Node]mdd.Node{mdd.False: mdd.False, mdd.True: mdd.True}
	var visit func(mdd.Node) mdd.Node
	visit = func(n mdd.Node) mdd.Node {
		if result, done := memo[n]; done {
			return result
		}
		level, digit, base := old.Level(n), uint32(0), uint32(1)
		if level/2 == d.variable {
			digit, base = digits[level&1], radix
		}
		var runs []mdd.Run
		next := digit // the least value with that digit that is in no run yet
		for _, run := range old.Runs(n) {
			if run.Last >= next {
				last := (run.Last - digit) / base
				runs, next = append(runs, mdd.Run{Last: last, Child: visit(run.Child)}), (last+1)*base+digit
			}
		}
		runs[len(runs)-1].Last = d.store.Size(level) - 1
		memo[n] = d.store.Make(level, runs)
		return memo[n]
	}
	return visit(n)
}
