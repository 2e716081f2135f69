package mdd_test

import (
	"context"
	"errors"
	"math"
	"math/big"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/temper/temper/internal/checker/mdd"
)

var sizes = []uint32{3, 1, 2, 5, 2}

const (
	valuations = 60
	excluded   = math.MaxInt32 // the cost of a valuation that is not in the set
)

// costTable is the cost of each valuation, with level 0 as the most significant digit.
type costTable []int

func drawCostTable(t *rapid.T, label string, costs ...int) costTable {
	// Repeating a short pattern gives functions that skip levels.
	period := rapid.SampledFrom([]int{1, 2, 10, 20, 60}).Draw(t, label+" period")
	stretch := rapid.SampledFrom([]int{1, 2, 10}).Draw(t, label+" stretch")
	pattern := rapid.SliceOfN(rapid.SampledFrom(costs), period, period).Draw(t, label)
	return tabulate(func(i int) int { return pattern[i/stretch%period] })
}

func tabulate(cost func(i int) int) costTable {
	f := make(costTable, valuations)
	for i := range f {
		f[i] = cost(i)
	}
	return f
}

func membershipCost(in bool) int {
	if in {
		return 0
	}
	return excluded
}

func buildDiagram(s *mdd.Store, level int32, f costTable) mdd.Node {
	switch {
	case int(level) < len(sizes):
		var runs []mdd.Run
		for part := range slices.Chunk(f, len(f)/int(sizes[level])) {
			runs = append(runs, mdd.Run{Last: uint32(len(runs)), Child: buildDiagram(s, level+1, part)})
		}
		return s.MakeWithCosts(level, runs)
	case f[0] == excluded:
		return mdd.False
	}
	return s.AddCost(mdd.True, uint32(f[0]))
}

func readCosts(s *mdd.Store, root mdd.Node) costTable {
	return tabulate(func(i int) int {
		sum, n := s.SplitCost(root)
		block := valuations
		for level, size := range sizes {
			block /= int(size)
			cost, child := s.SplitCost(s.Child(n, int32(level), uint32(i/block)%size))
			sum, n = sum+cost, child
		}
		return max(int(sum), membershipCost(n == mdd.True))
	})
}

// checkDiagram checks that got denotes cost, and is the canonical node for it.
func checkDiagram(t *rapid.T, s *mdd.Store, name string, got mdd.Node, cost func(i int) int) {
	if want := tabulate(cost); !slices.Equal(readCosts(s, got), want) || got != buildDiagram(s, 0, want) {
		t.Fatalf("%s = node %d, %v; want node %d, %v", name, got, readCosts(s, got), buildDiagram(s, 0, want), want)
	}
}

func TestSets(t *testing.T) {
	s := mdd.New(t.Context(), sizes, math.MaxInt)
	rapid.Check(t, func(t *rapid.T) {
		f, g := drawCostTable(t, "f", 0, excluded), drawCostTable(t, "g", 0, excluded)
		a, b := buildDiagram(s, 0, f), buildDiagram(s, 0, g)
		checkDiagram(t, s, "And", s.And(a, b), func(i int) int { return max(f[i], g[i]) })
		checkDiagram(t, s, "Or", s.Or(a, b), func(i int) int { return min(f[i], g[i]) })
		checkDiagram(t, s, "Minus", s.Minus(a, b), func(i int) int { return membershipCost(f[i] < g[i]) })
		checkDiagram(t, s, "Not", s.Not(a), func(i int) int { return excluded - f[i] })
		block := valuations
		for level, size := range sizes {
			blockOf := func(i int) costTable { return f[i/block*block:][:block] }
			checkDiagram(t, s, "ExistsFrom", s.ExistsFrom(int32(level), a), func(i int) int { return slices.Min(blockOf(i)) })
			checkDiagram(t, s, "ForAllFrom", s.ForAllFrom(int32(level), a), func(i int) int { return slices.Max(blockOf(i)) })
			block /= int(size)
		}
		want := len(slices.DeleteFunc(f, func(cost int) bool { return cost == excluded }))
		if got := s.Count(a); got.Cmp(big.NewInt(int64(want))) != 0 {
			t.Fatalf("Count = %v, want %d", got, want)
		}
	})
}

func TestRange(t *testing.T) {
	s := mdd.New(t.Context(), sizes, math.MaxInt)
	rapid.Check(t, func(t *rapid.T) {
		first := rapid.IntRange(0, 4).Draw(t, "first")
		last := rapid.IntRange(first, 4).Draw(t, "last")
		got := s.Range(3, uint32(first), uint32(last), s.Range(4, 1, 1, mdd.True))
		checkDiagram(t, s, "Range", got, func(i int) int { return membershipCost(first <= i/2%5 && i/2%5 <= last && i%2 == 1) })
	})
}

func TestCosts(t *testing.T) {
	s := mdd.New(t.Context(), sizes, math.MaxInt)
	rapid.Check(t, func(t *rapid.T) {
		f, g := drawCostTable(t, "f", 0, 1, 4, excluded), drawCostTable(t, "g", 0, 2, 3, excluded)
		a, b := buildDiagram(s, 0, f), buildDiagram(s, 0, g)
		checkDiagram(t, s, "Min", s.Min(a, b), func(i int) int { return min(f[i], g[i]) })
		checkDiagram(t, s, "AddCost", s.AddCost(a, 7), func(i int) int { return min(f[i]+7, excluded) })
		if minCost, _ := s.SplitCost(a); a != mdd.False && int(minCost) != slices.Min(f) {
			t.Fatalf("SplitCost gives %d, want %d", minCost, slices.Min(f))
		}
	})
}

func catchAbort(work func()) (err error) {
	defer mdd.Catch(&err)
	work()
	return nil
}

func TestAborts(t *testing.T) {
	stop := errors.New("stop")
	stopped, cancel := context.WithCancelCause(t.Context())
	cancel(stop)
	wide := []uint32{100_000}
	hooked := mdd.New(t.Context(), wide, math.MaxInt)
	hooked.SetPollHook(func() {
		if hooked.Bytes() > 1<<16 {
			mdd.Abort(stop)
		}
	})
	for _, c := range []struct {
		name  string
		store *mdd.Store
		want  error
	}{
		{"within the limit", mdd.New(t.Context(), wide, 30_000), nil},
		{"too many runs", mdd.New(t.Context(), wide, 29_999), mdd.ErrTooLarge},
		{"context", mdd.New(stopped, wide, math.MaxInt), stop},
		{"poll hook", hooked, stop},
	} {
		err := catchAbort(func() {
			for value := range uint32(10_000) {
				c.store.Range(0, value+1, value+1, mdd.True)
			}
		})
		if !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, err, c.want)
		}
	}
}

func TestCostsDoNotOverflow(t *testing.T) {
	s := mdd.New(t.Context(), sizes, math.MaxInt)
	if err := catchAbort(func() { s.AddCost(s.AddCost(mdd.True, 5), math.MaxUint32) }); !errors.Is(err, mdd.ErrTooLarge) {
		t.Errorf("got %v, want ErrTooLarge", err)
	}
}

func TestCatchPropagatesOtherPanics(t *testing.T) {
	defer func() {
		if recover() != "other" {
			t.Error("the panic was swallowed")
		}
	}()
	_ = catchAbort(func() { panic("other") })
}
