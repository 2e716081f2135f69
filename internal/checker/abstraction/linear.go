package abstraction

import (
	"slices"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// summand is a coefficient times the variable at one diagram level.
type summand struct {
	level       int32
	coefficient int64
	intervals   []term.Interval
}

func (a *Abstraction) summands(parts []term.Monomial, sign int64) []summand {
	summands := make([]summand, 0, len(parts)+1)
	for _, monomial := range parts {
		if monomial.Coefficient != 0 {
			summands = append(summands, summand{a.level[monomial.Var], sign * monomial.Coefficient, a.partitions[monomial.Var].intervals})
		}
	}
	return summands
}

// encodeIn returns the classes of v that intersect set, at level, which is its current or next level.
func (a *Abstraction) encodeIn(level int32, v term.Var, set term.Set) mdd.Node {
	c := a.partitions[v]
	if c.members == nil {
		return a.encodeLinearIn([]summand{{level, 1, c.intervals}}, 0, set, may)
	}
	runs := make([]mdd.Run, len(c.members))
	for i, members := range c.members {
		runs[i].Last = uint32(i)
		if len(members.Intersect(set)) > 0 {
			runs[i].Child = mdd.True
		}
	}
	return a.Diagrams.Make(level, runs)
}

// encodeAssignment returns the relation in which the next value of v equals value, an OpLinear.
func (a *Abstraction) encodeAssignment(v term.Var, value *term.Node, m approximation) mdd.Node {
	after, c := a.level[v]+1, a.partitions[v]
	if len(value.Monomials) == 0 {
		if i := c.classOf(value.Const); i >= 0 {
			return a.Diagrams.Range(after, uint32(i), uint32(i), mdd.True)
		}
		return mdd.False
	}
	difference := func(intervals []term.Interval, set term.Set) mdd.Node {
		return a.encodeLinearIn(append(a.summands(value.Monomials, -1), summand{after, 1, intervals}), -value.Const, set, m)
	}
	if m == may || !c.isLossy() {
		return difference(c.intervals, term.SetOf(0))
	}
	// The value must be in a class if it must be between the finite bounds of that class.
	lows, highs := make([]term.Interval, len(c.intervals)), make([]term.Interval, len(c.intervals))
	noLow, noHigh := mdd.False, mdd.False
	for i, interval := range c.intervals {
		if interval.Lo == term.MinusInfinity {
			noLow, interval.Lo = a.Diagrams.Range(after, uint32(i), uint32(i), mdd.True), interval.Hi
		}
		if interval.Hi == term.Infinity {
			noHigh, interval.Hi = a.Diagrams.Range(after, uint32(i), uint32(i), mdd.True), interval.Lo
		}
		lows[i], highs[i] = term.Interval{Lo: interval.Lo, Hi: interval.Lo}, term.Interval{Lo: interval.Hi, Hi: interval.Hi}
	}
	d := a.Diagrams
	return d.And(d.Or(noLow, difference(lows, term.AtMost(0))), d.Or(noHigh, difference(highs, term.AtLeast(0))))
}

// boundedByGuard recovers precision that classes lose: after the guard `n + p <= 100`, the update `n += p` gives n <=
// 100.
func (a *Abstraction) boundedByGuard(update system.Update, guard term.Term) mdd.Node {
	if v, value := update.Var, a.terms.Node(update.Value); len(value.Monomials) > 1 && value.Const == 0 {
		for _, conjunct := range a.terms.Conjuncts(guard) {
			if atom := a.terms.Node(conjunct); atom.Op == term.OpIn && slices.Equal(a.terms.Node(atom.Args[0]).Monomials, value.Monomials) {
				return a.encodeIn(a.level[v]+1, v, atom.Set)
			}
		}
	}
	return mdd.True
}

// encodeLinearIn returns the classes in which constant plus the summands is in set.
func (a *Abstraction) encodeLinearIn(summands []summand, constant int64, set term.Set, m approximation) mdd.Node {
	slices.SortFunc(summands, func(x, y summand) int { return int(x.level - y.level) })
	b := sumBuilder{diagrams: a.Diagrams, summands: summands, set: set, approximation: m, suffixRanges: make([]term.Interval, len(summands)+1)}
	for i, s := range slices.Backward(summands) {
		b.suffixRanges[i] = b.suffixRanges[i+1].AddScaled(s.coefficient, term.Interval{Lo: s.intervals[0].Lo, Hi: s.intervals[len(s.intervals)-1].Hi})
	}
	if len(summands) > 2 {
		b.memo = map[partialSum]mdd.Node{}
	}
	return b.build(0, term.Interval{Lo: constant, Hi: constant})
}

type partialSum struct {
	summand int
	sum     term.Interval
}

type sumBuilder struct {
	diagrams      *mdd.Store
	summands      []summand
	suffixRanges  []term.Interval // range of the sum of summands[i:]
	set           term.Set
	approximation approximation
	memo          map[partialSum]mdd.Node
	runs          []mdd.Run
}

// build returns the diagram over summands[i:], given the range of the sum of the earlier ones.
func (b *sumBuilder) build(i int, sum term.Interval) mdd.Node {
	if i == len(b.summands) {
		if verdict := b.set.Classify(sum); verdict == term.Yes || verdict == term.Maybe && b.approximation == may {
			return mdd.True
		}
		return mdd.False
	}
	if cached, ok := b.memo[partialSum{i, sum}]; ok {
		return cached
	}
	base := len(b.runs)
	b.bisect(i, sum, 0, len(b.summands[i].intervals)-1)
	result := b.diagrams.Make(b.summands[i].level, b.runs[base:])
	b.runs = b.runs[:base]
	if b.memo != nil {
		b.memo[partialSum{i, sum}] = result
	}
	return result
}

// bisect appends the runs for the classes from first to last, halving the range until its classes agree.
func (b *sumBuilder) bisect(i int, sum term.Interval, first, last int) {
	s := &b.summands[i]
	extended := sum.AddScaled(s.coefficient, term.Interval{Lo: s.intervals[first].Lo, Hi: s.intervals[last].Hi})
	child := mdd.False
	switch verdict := b.set.Classify(extended.AddScaled(1, b.suffixRanges[i+1])); {
	case verdict == term.Yes:
		child = mdd.True
	case verdict == term.Maybe && first == last:
		child = b.build(i+1, extended)
	case verdict == term.Maybe:
		b.bisect(i, sum, first, (first+last)/2)
		b.bisect(i, sum, (first+last)/2+1, last)
		return
	}
	b.runs = append(b.runs, mdd.Run{Last: uint32(last), Child: child})
}
