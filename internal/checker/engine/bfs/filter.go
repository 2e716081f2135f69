package bfs

import (
	"math/bits"
	"slices"

	"github.com/temper/temper/internal/checker/mdd"
)

// guardFilter is a necessary condition for a transition's guard: some bits of the key, and a mask of members. It avoids
// the diagram walk for most blocks. A nil filter rejects everything.
type guardFilter struct {
	mask, value []uint64
	members     uint64
}

func (f *guardFilter) accepts(key []uint64, members uint64) bool {
	if f == nil || f.members&members == 0 {
		return false
	}
	for i, word := range key {
		if (word^f.value[i])&f.mask[i] != 0 {
			return false
		}
	}
	return true
}

// union widens f, in place, to accept everything that other accepts.
func (f *guardFilter) union(other *guardFilter) *guardFilter {
	if f == nil {
		return other
	}
	for i := range f.mask {
		f.mask[i] &= other.mask[i] &^ (f.value[i] ^ other.value[i])
	}
	f.members |= other.members
	return f
}

func (l *layout) filterOf(t splitTransition) *guardFilter {
	runsLeft := 4096 // after this many runs, the rest of a diagram is treated as True
	memo, lanes := map[mdd.Node]*guardFilter{mdd.False: nil}, &successorGenerator{layout: l}
	acceptAll := func(members uint64) *guardFilter {
		return &guardFilter{make([]uint64, l.keyWords), make([]uint64, l.keyWords), members}
	}
	var visit func(mdd.Node) *guardFilter
	visit = func(n mdd.Node) *guardFilter {
		f, done := memo[n]
		switch {
		case done:
			return f
		case len(l.store.Runs(n)) > runsLeft:
			return acceptAll(l.allMembers)
		case l.store.Level(n) >= 2*l.firstLane:
			f = acceptAll(lanes.compileLanes(nil, n, t.laneWrites, l.allMembers, 0).preimage(l.allMembers))
		default:
			runsLeft -= len(l.store.Runs(n))
			first := uint32(0)
			for _, run := range l.store.Runs(n) {
				if below := visit(run.Child); below != nil {
					f = f.union(l.requirePrefix(below, l.store.Level(n), first, run.Last))
				}
				first = run.Last + 1
			}
		}
		memo[n] = f
		return f
	}
	return visit(t.relation)
}

// requirePrefix returns a copy of f that also requires the leading bits shared by the values from first to last at
// level.
func (l *layout) requirePrefix(f *guardFilter, level int32, first, last uint32) *guardFilter {
	f = &guardFilter{slices.Clone(f.mask), slices.Clone(f.value), f.members}
	if level%2 == 0 {
		l.fields[level/2].set(f.value, first)
		l.fields[level/2].set(f.mask, uint32(l.fields[level/2].mask)&^(1<<bits.Len32(first^last)-1))
	}
	return f
}
