package abstraction

import (
	"slices"
	"sort"

	"github.com/temper/temper/internal/checker/term"
)

// Precision selects how integers are partitioned into classes. Symbolic values need no choice: their classes are exact.
type Precision struct {
	kind  precisionKind
	bound int64
}

type precisionKind uint8

const (
	intervalsKind precisionKind = iota
	exactToConstantsKind
	underApproximationKind
	boundedKind
)

// The precisions. Intervals and ExactToConstants over-approximate the system.
var (
	// Intervals splits the integers at the constants of their pack, and is exact up to those if they are small.
	Intervals = Precision{kind: intervalsKind}
	// ExactToConstants is exact up to the largest constant that is within the limits below.
	ExactToConstants = Precision{kind: exactToConstantsKind}
	// UnderApproximation keeps small values and those next to each constant, and omits the steps that lead to others.
	UnderApproximation = Precision{kind: underApproximationKind}
)

// Bounded keeps the integers from 0 to n and the default values, and omits the steps that lead to others. It also
// distinguishes all values of a symbolic variable with a small domain, even if no atom tests them.
func Bounded(n int64) Precision { return Precision{boundedKind, n} }

// The most singleton classes that a pack may have. A diagram over w variables of n classes has about n^(w-1) edges.
const (
	maxExactForIntervals    = 16
	maxExactForWideSums     = 300 // three or more variables in one sum
	maxExactForRelatedState = 2_000
	maxExactForUnrelated    = 200_000
	smallValueCount         = 12
	// MaxBound is the largest argument of Bounded.
	MaxBound = 1_000_000
)

// partition is the classes of one variable, ascending. Their indexes are its values in the Finite system.
type partition struct {
	intervals []term.Interval // for a symbolic variable, the representative of each class
	members   []term.Set      // of a symbolic variable's classes; nil for integers
}

func (c *partition) classValues(i uint32) term.Set {
	if c.members != nil {
		return c.members[i]
	}
	return term.Set{c.intervals[i]}
}

// classOf returns the index of the class that contains value, or -1.
func (c *partition) classOf(value int64) int {
	i := sort.Search(len(c.intervals), func(i int) bool { return c.intervals[i].Hi >= value })
	if i < len(c.intervals) && c.intervals[i].Lo <= value {
		return i
	}
	return slices.IndexFunc(c.members, func(s term.Set) bool { return s.Contains(value) })
}

// isLossy reports whether some class has several integers.
func (c *partition) isLossy() bool {
	return slices.ContainsFunc(c.intervals, func(s term.Interval) bool { return s.Lo != s.Hi })
}

// partitionValues computes the partition of every variable.
func (g *packing) partitionValues(precision Precision) map[term.Var]*partition {
	result := make(map[term.Var]*partition, len(g.vars))
	for _, v := range g.vars {
		if result[v] != nil {
			continue
		}
		p := g.find(v)
		for _, member := range p.members {
			if variable := g.terms.Variable(member); variable.Numeric || p.relational {
				p.sets = append(p.sets, variable.Initial)
			}
			if variable := g.terms.Variable(member); !variable.Numeric && precision.kind == boundedKind {
				p.sets = append(p.sets, singletonsIfSmall(variable.Domain)...)
			}
		}
		if !g.terms.Variable(v).Numeric {
			all := p.symbolClasses()
			for _, member := range p.members {
				result[member] = restrictToDomain(all, g.terms.Variable(member).Domain)
			}
			continue
		}
		cuts := p.cutPoints()
		for _, member := range p.members {
			result[member] = &partition{intervals: p.integerClasses(cuts, g.terms.Variable(member), precision)}
		}
	}
	return result
}

func (g *packing) refinable() bool {
	return slices.ContainsFunc(g.vars, func(v term.Var) bool {
		p := g.find(v)
		if !g.terms.Variable(v).Numeric || p.members[0] != v {
			return false
		}
		cuts := p.cutPoints()
		return cuts[len(cuts)-1] > maxExactForIntervals
	})
}

// boundaries returns, ascending, each value at which membership in one of the pack's sets changes.
func (g *pack) boundaries() []int64 {
	var cuts []int64
	for _, set := range g.sets {
		for _, interval := range set {
			if interval.Lo != term.MinusInfinity {
				cuts = append(cuts, interval.Lo)
			}
			if interval.Hi != term.Infinity {
				cuts = append(cuts, interval.Hi+1)
			}
		}
	}
	slices.Sort(cuts)
	return slices.Compact(cuts)
}

// cutPoints returns the lower bound of each class but the first.
func (g *pack) cutPoints() []int64 {
	cuts := append(g.boundaries(), 0, 1)
	if g.relational { // a - b < -5 also means b > a + 5
		for _, cut := range cuts {
			cuts = append(cuts, 1-max(cut, term.MinusInfinity+2))
		}
	}
	for _, constant := range g.assignedConstants {
		cuts = append(cuts, constant, constant+1)
	}
	slices.Sort(cuts)
	return slices.Compact(cuts)
}

func (g *pack) integerClasses(cuts []int64, v *term.Variable, precision Precision) []term.Interval {
	largest := cuts[len(cuts)-1]
	switch precision.kind {
	case intervalsKind:
		if largest <= maxExactForIntervals {
			cuts = withRange(cuts, largest)
		}
	case exactToConstantsKind:
		cuts = withRange(cuts, g.exactUpTo(cuts))
	case underApproximationKind:
		return singletons(g.sampleValues(cuts, v), v.Domain)
	case boundedKind:
		if v.Role == term.State {
			values := withRange(nil, precision.bound)
			return singletons(append(values, v.DefaultValue), v.Domain)
		}
		cuts = withRange(cuts, precision.bound+1)
	}
	intervals := make([]term.Interval, 0, len(cuts)+1)
	lo := term.MinusInfinity
	for _, cut := range cuts {
		intervals, lo = append(intervals, term.Interval{Lo: lo, Hi: cut - 1}), cut
	}
	intervals = append(intervals, term.Interval{Lo: lo, Hi: term.Infinity})
	return slices.DeleteFunc(intervals, func(s term.Interval) bool { return v.Domain.Classify(s) != term.Yes })
}

// exactUpTo returns the end of the range of singleton classes: one stride past the largest constant within the pack's
// limit.
func (g *pack) exactUpTo(cuts []int64) int64 {
	limit := int64(maxExactForUnrelated)
	if g.maxArity > 2 {
		limit = maxExactForWideSums
	} else if g.relatesState {
		limit = maxExactForRelatedState
	}
	largestInLimit := cuts[sort.Search(len(cuts), func(i int) bool { return cuts[i] > limit })-1]
	if g.stride <= limit && largestInLimit < cuts[len(cuts)-1] || g.stride > limit {
		return largestInLimit
	}
	return largestInLimit + g.stride
}

func (g *pack) sampleValues(cuts []int64, v *term.Variable) []int64 {
	if v.Role == term.Havoc {
		return []int64{v.Domain.CanonicalValue()}
	}
	values := withRange([]int64{-1}, smallValueCount)
	for _, cut := range cuts {
		values = append(values, cut-1, cut)
	}
	const maxCutsForDifferences = 8
	if positive := cuts[slices.Index(cuts, 1):]; len(positive) <= maxCutsForDifferences {
		for i, larger := range positive {
			for _, smaller := range positive[:i] {
				values = append(values, larger-smaller, larger-smaller+1)
			}
		}
	}
	for multiple := int64(1); multiple <= smallValueCount && g.stride < term.Infinity/(2*smallValueCount); multiple++ {
		values = append(values, multiple*g.stride)
	}
	return values
}

// withRange returns the union of values and [0, n], ascending.
func withRange(values []int64, n int64) []int64 {
	all := append(make([]int64, 0, int64(len(values))+n+1), values...)
	for value := range n + 1 {
		all = append(all, value)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func singletons(values []int64, domain term.Set) []term.Interval {
	slices.Sort(values)
	var intervals []term.Interval
	for _, value := range slices.Compact(values) {
		if domain.Contains(value) && value != term.Infinity && value != term.MinusInfinity {
			intervals = append(intervals, term.Interval{Lo: value, Hi: value})
		}
	}
	return intervals
}
