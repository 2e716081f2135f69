package symbolic

import (
	"iter"

	"github.com/temper/temper/internal/checker/mdd"
)

// nonEmptyBranches yields the value ranges at level for which n has a child other than False. The level must not be
// below n's.
func nonEmptyBranches(store *mdd.Store, n mdd.Node, level int32) iter.Seq2[valueRange, mdd.Node] {
	return func(yield func(valueRange, mdd.Node) bool) {
		var buffer [1]mdd.Run
		first := uint32(0)
		for _, run := range store.RunsAt(n, level, &buffer) {
			if run.Child != mdd.False && !yield(valueRange{first, run.Last}, run.Child) {
				return
			}
			first = run.Last + 1
		}
	}
}

// containsState reports whether the set n contains state.
func containsState(store *mdd.Store, n mdd.Node, state []uint32) bool {
	for n > mdd.True {
		n = store.Child(n, store.Level(n), state[store.Level(n)])
	}
	return n == mdd.True
}

// importer copies sets of states from the system's store, which has two levels for each variable, to one that has one.
type importer struct {
	from, to *mdd.Store
	memo     map[mdd.Node]mdd.Node
}

func newImporter(from, to *mdd.Store) *importer {
	return &importer{from, to, map[mdd.Node]mdd.Node{}}
}

func (im *importer) copy(n mdd.Node) mdd.Node {
	if n <= mdd.True {
		return n
	}
	if copied, ok := im.memo[n]; ok {
		return copied
	}
	var buffer [8]mdd.Run
	runs := buffer[:0]
	for _, run := range im.from.Runs(n) {
		runs = append(runs, mdd.Run{Last: run.Last, Child: im.copy(run.Child)})
	}
	copied := im.to.Make(im.from.Level(n)/2, runs)
	im.memo[n] = copied
	return copied
}
