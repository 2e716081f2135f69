package term

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// Sentinel bounds: an Interval with one of them is unbounded on that side.
const (
	MinusInfinity int64 = -math.MaxInt64
	Infinity      int64 = math.MaxInt64
)

// Interval is the integers from Lo to Hi, inclusive.
type Interval struct{ Lo, Hi int64 }

// Set is an immutable set of integers: ascending intervals that are disjoint and not adjacent.
type Set []Interval

// Between returns the integers from lo to hi.
func Between(lo, hi int64) Set {
	if lo > hi {
		return nil
	}
	return Set{{lo, hi}}
}

// AtLeast returns the integers from lo up.
func AtLeast(lo int64) Set { return Between(lo, Infinity) }

// AtMost returns the integers up to hi.
func AtMost(hi int64) Set { return Between(MinusInfinity, hi) }

// SetOf returns the set of the given values.
func SetOf(values ...int64) Set {
	intervals := make([]Interval, len(values))
	for i, v := range values {
		intervals[i] = Interval{v, v}
	}
	return normalize(intervals)
}

func normalize(intervals []Interval) Set {
	if len(intervals) > 1 {
		slices.SortFunc(intervals, func(a, b Interval) int { return cmp.Compare(a.Lo, b.Lo) })
	}
	set := intervals[:0]
	for _, interval := range intervals {
		if n := len(set); n > 0 && interval.Lo-1 <= set[n-1].Hi {
			set[n-1].Hi = max(set[n-1].Hi, interval.Hi)
		} else {
			set = append(set, interval)
		}
	}
	return set
}

// Union returns the values in s or in t.
func (s Set) Union(t Set) Set { return normalize(slices.Concat(s, t)) }

// Intersect returns the values in both s and t.
func (s Set) Intersect(t Set) Set { return s.AppendIntersection(nil, t) }

// Overlaps reports whether some value is in both s and t.
func (s Set) Overlaps(t Set) bool {
	for len(s) > 0 && len(t) > 0 {
		switch {
		case s[0].Hi < t[0].Lo:
			s = s[1:]
		case t[0].Hi < s[0].Lo:
			t = t[1:]
		default:
			return true
		}
	}
	return false
}

// AppendIntersection appends to both the intervals of the values in both s and t.
func (s Set) AppendIntersection(both, t Set) Set {
	for len(s) > 0 && len(t) > 0 {
		if lo, hi := max(s[0].Lo, t[0].Lo), min(s[0].Hi, t[0].Hi); lo <= hi {
			both = append(both, Interval{lo, hi})
		}
		if s[0].Hi < t[0].Hi {
			s = s[1:]
		} else {
			t = t[1:]
		}
	}
	return both
}

// Complement returns the integers that are not in s.
func (s Set) Complement() Set {
	var rest Set
	next := MinusInfinity
	for _, interval := range s {
		if interval.Lo > next {
			rest = append(rest, Interval{next, interval.Lo - 1})
		}
		if interval.Hi == Infinity {
			return rest
		}
		next = interval.Hi + 1
	}
	return append(rest, Interval{next, Infinity})
}

// Minus returns the values in s that are not in t.
func (s Set) Minus(t Set) Set { return s.Intersect(t.Complement()) }

// Contains reports whether v is in s.
func (s Set) Contains(v int64) bool { return s.Classify(Interval{v, v}) == Yes }

// Hull returns the smallest interval that contains s, which must not be empty.
func (s Set) Hull() Interval { return Interval{s[0].Lo, s[len(s)-1].Hi} }

// CanonicalValue returns the least non-negative value of s, or its greatest value if all are negative.
func (s Set) CanonicalValue() int64 {
	for _, interval := range s {
		if interval.Hi >= 0 {
			return max(interval.Lo, 0)
		}
	}
	return s[len(s)-1].Hi
}

// Truth is a value of Kleene's three-valued logic: the result of a condition over a range of values.
type Truth uint8

// The truth values.
const (
	No Truth = iota
	Maybe
	Yes
)

// Not returns the negation of a.
func (a Truth) Not() Truth {
	switch a {
	case No:
		return Yes
	case Yes:
		return No
	case Maybe:
	}
	return Maybe
}

// And returns the conjunction of a and b.
func (a Truth) And(b Truth) Truth {
	if a == Yes || b == No {
		return b
	}
	return a
}

// Classify reports whether all (Yes), some (Maybe) or none (No) of the values of interval are in s.
func (s Set) Classify(interval Interval) Truth {
	i := sort.Search(len(s), func(i int) bool { return s[i].Hi >= interval.Lo })
	switch {
	case i == len(s) || s[i].Lo > interval.Hi:
		return No
	case s[i].Lo <= interval.Lo && interval.Hi <= s[i].Hi:
		return Yes
	}
	return Maybe
}

// AddScaled returns an interval that contains a + coefficient*b for every a in s and b in t.
func (s Interval) AddScaled(coefficient int64, t Interval) Interval {
	if coefficient < 0 {
		coefficient, t = -coefficient, Interval{-t.Hi, -t.Lo}
	}
	return Interval{-UpperSum(-s.Lo, coefficient, -t.Lo), UpperSum(s.Hi, coefficient, t.Hi)}
}

// UpperSum returns an upper bound of a + coefficient*b, which is exact unless it overflows.
func UpperSum(a, coefficient, b int64) int64 {
	const small = 1 << 30
	if uint64(a+small)|uint64(b+small)|uint64(coefficient) < 2*small {
		return a + coefficient*b
	}
	if a == Infinity || b >= Infinity/coefficient {
		return Infinity
	}
	sum, exact := CheckedSum(a, coefficient*max(b, (MinusInfinity+1)/coefficient))
	switch {
	case exact:
		return sum
	case a > 0:
		return Infinity
	}
	return MinusInfinity + 1
}

// CheckedSum returns a + b, and whether it is strictly between MinusInfinity and Infinity.
func CheckedSum(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum > a) == (b > 0) && sum > MinusInfinity && sum < Infinity
}
