package promela

import (
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// ExtraStates is how many more states Spin counts than the system has: the one in which an initial state is chosen.
const ExtraStates = 1

const (
	maxBytes   = 16 << 20
	maxChoices = 1 << 20
)

// ErrTooLarge reports that a system's transitions are too large to enumerate, or its values too large for Spin.
var ErrTooLarge = errors.New("the system is too large to write as Promela")

// Text returns system as one process, with one d_step for each transition and each choice of new values. Give it to
// `spin -a -o2`: without -o2, Spin leaves variables that nothing reads out of its states.
func Text(sys *system.Finite) (text string, err error) {
	defer mdd.Catch(&err)
	w := &writer{store: sys.Diagrams}
	var all []int32
	for variable, size := range sys.Sizes {
		if size > 1<<31 {
			return "", ErrTooLarge
		}
		w.printf("unsigned v%d : %d;\n", variable, max(1, bits.Len32(size-1)))
		all = append(all, int32(variable))
	}
	w.printf("active proctype requests() {\n  if\n  :: false\n")
	w.writeSteps(sys.Initial, all, 0, "")
	w.printf("  fi;\nend:\n  do\n  :: false\n")
	for _, transition := range sys.Transitions {
		if slices.ContainsFunc(transition.Writes, func(variable int32) bool { return sys.Sizes[variable] > 1 }) {
			w.writeSteps(transition.Relation, transition.Writes, 1, "")
		}
	}
	w.printf("  od\n}\n")
	return w.text.String(), nil
}

type writer struct {
	store *mdd.Store
	text  strings.Builder
}

func (w *writer) printf(format string, args ...any) {
	if fmt.Fprintf(&w.text, format, args...); w.text.Len() > maxBytes {
		mdd.Abort(ErrTooLarge)
	}
}

// writeSteps writes a step for each valuation of writes that n allows. side is 0 if n has those values at its even
// levels, and 1 if at its odd ones.
func (w *writer) writeSteps(n mdd.Node, writes []int32, side int32, assignments string) {
	switch {
	case n == mdd.False:
		return
	case len(writes) == 0:
		w.printf("  :: d_step { ")
		w.writeGuard(n)
		w.printf("%s }\n", assignments)
		return
	}
	choices := w.cofactorsByValue(n, 2*writes[0]+side)
	format := "%s; v%d = %d"
	if side == 1 && len(choices) > 2 {
		if fewer := w.cofactorsByDelta(choices, 2*writes[0]); fewer != nil {
			choices, format = fewer, "%s; v%d = v%[2]d + (%[3]d)"
		}
	}
	for _, number := range slices.Sorted(maps.Keys(choices)) {
		w.writeSteps(choices[number], writes[1:], side, fmt.Sprintf(format, assignments, writes[0], number))
	}
}

// cofactorsByValue returns the cofactor of n for each value at level that n allows.
func (w *writer) cofactorsByValue(n mdd.Node, level int32) map[int64]mdd.Node {
	choices := map[int64]mdd.Node{}
	for value := uint32(0); value < w.store.Size(level); {
		c := w.cofactor(level, value)
		for rest := c.apply(n); rest != mdd.False && value <= c.last; value++ {
			if choices[int64(value)] = rest; len(choices) > maxChoices {
				mdd.Abort(ErrTooLarge)
			}
		}
		value = c.last + 1
	}
	return choices
}

// cofactorsByDelta regroups cofactorsByValue by the difference from the current value, which is at level, or returns nil if that
// gives no fewer groups. An increment then becomes one step, as in an idiomatic model.
func (w *writer) cofactorsByDelta(byValue map[int64]mdd.Node, level int32) map[int64]mdd.Node {
	choices := map[int64]mdd.Node{}
	for value, n := range byValue {
		for old := range w.cofactorsByValue(n, level) {
			from := w.store.And(n, w.store.Range(level, uint32(old), uint32(old), mdd.True))
			if choices[value-old] = w.store.Or(choices[value-old], from); len(choices) >= len(byValue) {
				return nil
			}
		}
	}
	return choices
}

func (w *writer) cofactor(level int32, value uint32) *cofactor {
	return &cofactor{store: w.store, level: level, value: value, last: w.store.Size(level) - 1, memo: map[mdd.Node]mdd.Node{}}
}

// writeGuard writes a set of states, which is not empty, as an expression.
func (w *writer) writeGuard(n mdd.Node) {
	if n == mdd.True {
		w.printf("true")
		return
	}
	level, separator, first := w.store.Level(n), "(", uint32(0)
	for _, run := range w.store.Runs(n) {
		if run.Child != mdd.False {
			w.printf("%s%s", separator, rangeCondition(level/2, first, run.Last, w.store.Size(level)))
			if separator = " || "; run.Child != mdd.True {
				w.printf(" && ")
				w.writeGuard(run.Child)
			}
		}
		first = run.Last + 1
	}
	w.printf(")")
}

func rangeCondition(variable int32, first, last, size uint32) string {
	switch {
	case first == last:
		return fmt.Sprintf("v%d == %d", variable, first)
	case first == 0:
		return fmt.Sprintf("v%d <= %d", variable, last)
	case last == size-1:
		return fmt.Sprintf("v%d >= %d", variable, first)
	default:
		return fmt.Sprintf("v%d >= %d && v%[1]d <= %[3]d", variable, first, last)
	}
}

// cofactor fixes one level of a diagram to a value. The values from there up to last give the same result.
type cofactor struct {
	store       *mdd.Store
	level       int32
	value, last uint32
	memo        map[mdd.Node]mdd.Node
}

func (c *cofactor) apply(n mdd.Node) mdd.Node {
	if c.store.Level(n) > c.level {
		return n
	}
	if c.store.Level(n) == c.level {
		runs := c.store.Runs(n)
		run := runs[slices.IndexFunc(runs, func(run mdd.Run) bool { return run.Last >= c.value })]
		c.last = min(c.last, run.Last)
		return run.Child
	}
	if _, known := c.memo[n]; !known {
		runs := slices.Clone(c.store.Runs(n))
		for i := range runs {
			runs[i].Child = c.apply(runs[i].Child)
		}
		c.memo[n] = c.store.Make(c.store.Level(n), runs)
	}
	return c.memo[n]
}
