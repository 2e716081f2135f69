package term

import (
	"math/big"
	"slices"
	"testing"
)

var boundaryValues = []int64{MinusInfinity, MinusInfinity + 1, MinusInfinity + 2, -1 << 62, -1, 0, 1, 2, 1 << 62, Infinity - 2, Infinity - 1, Infinity}

func boundaryIntervals() []Interval {
	var intervals []Interval
	for i, lo := range boundaryValues[:len(boundaryValues)-1] {
		for _, hi := range boundaryValues[max(i, 1):] {
			intervals = append(intervals, Interval{lo, hi})
		}
	}
	return intervals
}

func TestSetOperationsAtInt64Bounds(t *testing.T) {
	t.Parallel()
	for _, x := range boundaryIntervals() {
		for _, y := range boundaryIntervals() {
			a, b := Set{x}, Set{y}
			union, both, only := a.Union(b), a.Intersect(b), a.Minus(b)
			if !slices.Equal(union.Complement().Complement(), union) {
				t.Fatalf("%v and %v have the union %v, which is not in normal form", a, b, union)
			}
			for _, n := range boundaryValues {
				inA, inB := x.Lo <= n && n <= x.Hi, y.Lo <= n && n <= y.Hi
				if union.Contains(n) != (inA || inB) || both.Contains(n) != (inA && inB) || only.Contains(n) != (inA && !inB) {
					t.Fatalf("%v and %v at %d: union %v, intersection %v, difference %v", a, b, n, union, both, only)
				}
			}
		}
	}
}

func TestAddScaledContainsEverySum(t *testing.T) {
	t.Parallel()
	finite := boundaryValues[1 : len(boundaryValues)-1]
	for _, coefficient := range []int64{1, -1, 3, -3} {
		for _, a := range finite {
			for _, b := range finite {
				got := Interval{a, a}.AddScaled(coefficient, Interval{b, b})
				sum := new(big.Int).Mul(big.NewInt(coefficient), big.NewInt(b))
				sum.Add(sum, big.NewInt(a))
				if got.Lo != MinusInfinity && sum.Cmp(big.NewInt(got.Lo)) < 0 || got.Hi != Infinity && sum.Cmp(big.NewInt(got.Hi)) > 0 {
					t.Errorf("%d + %d * %d = %v is not in %v", a, coefficient, b, sum, got)
				}
			}
		}
	}
	if got := (Interval{1, Infinity}).AddScaled(-2, Interval{3, 4}); got != (Interval{-7, Infinity}) {
		t.Errorf("got %v", got)
	}
}

func TestConstantOverflowIsReported(t *testing.T) {
	t.Parallel()
	terms := NewStore()
	half := terms.Const(1 << 62)
	if terms.Add(half, terms.Const(1<<62-2)); terms.Overflowed() {
		t.Error("a sum that fits is reported as an overflow")
	}
	if terms.Add(half, half); !terms.Overflowed() {
		t.Error("2^63 is not reported as an overflow")
	}
}
