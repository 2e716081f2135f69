package bfs

import "github.com/temper/temper/internal/checker/mdd"

const (
	minCachedFanOut    = 8       // minimum successors of one block, and valuations of the write-only variables
	maxCacheWords      = 1 << 19 // total size of a worker's caches, which is not charged to the memory limit
	maxCacheSlots      = 1 << 15 // maximum slots of one cache
	statesPerCacheSlot = 8       // of the state limit, so that a small search allocates little
)

// successorCache records the states from which a transition was recently fired. It is for a transition with many
// successors that overwrites variables without reading them, as when parameters set several flags. States that differ
// only in those variables have the same successors, so only one needs expanding.
type successorCache struct {
	writeOnlyMask []uint64 // the key bits that the transition writes and does not read
	seen          []uint64 // direct-mapped table of blocks, with those bits cleared
	slots         uint64
	key           []uint64
}

// writeOnlyMaskOf returns the key bits that t writes and does not read, or nil if t needs no successorCache.
func (l *layout) writeOnlyMaskOf(t splitTransition) []uint64 {
	if l.countValuations(t.keyWrites, nil) < minCachedFanOut {
		return nil
	}
	f := fanOutAnalysis{layout: l, writes: t.keyWrites, memo: map[[2]uint32]uint64{}, read: map[int32]bool{}}
	if f.estimate(t.relation, t.keyWrites) < minCachedFanOut || f.readsWrites {
		return nil
	}
	writeOnlyMask := make([]uint64, l.keyWords)
	for _, variable := range t.keyWrites {
		if !f.read[variable] {
			l.fields[variable].set(writeOnlyMask, uint32(l.fields[variable].mask))
		}
	}
	return writeOnlyMask
}

// countValuations returns the number of valuations of the variables not in excluded, capped at minCachedFanOut.
func (l *layout) countValuations(variables []int32, excluded map[int32]bool) uint64 {
	count := uint64(1)
	for _, variable := range variables {
		if !excluded[variable] {
			count = min(count*uint64(l.sizes[variable]), minCachedFanOut)
		}
	}
	return count
}

// fanOutAnalysis traverses the key levels of a relation, and records which variables it reads.
type fanOutAnalysis struct {
	*layout
	memo   map[[2]uint32]uint64
	read   map[int32]bool
	writes []int32
	// readsWrites stops the traversal: too few of the written variables are write-only.
	readsWrites bool
}

// estimate returns the maximum number of successor keys of one key under n, capped at minCachedFanOut.
func (f *fanOutAnalysis) estimate(n mdd.Node, writes []int32) uint64 {
	level, memoKey := f.store.Level(n), [2]uint32{uint32(n), uint32(len(writes))}
	count, cached := f.memo[memoKey]
	switch {
	case cached || n == mdd.False || f.readsWrites:
		return count
	case len(writes) > 0 && level > 2*writes[0]:
		var buffer [1]mdd.Run
		first := uint32(0)
		for _, run := range f.store.RunsAt(n, 2*writes[0]+1, &buffer) {
			count, first = min(count+uint64(run.Last+1-first)*f.estimate(run.Child, writes[1:]), minCachedFanOut), run.Last+1
		}
	case level >= 2*f.firstLane:
		return 1
	default:
		if !f.read[level/2] {
			f.read[level/2] = true
			f.readsWrites = f.countValuations(f.writes, f.read) < minCachedFanOut
		}
		for _, run := range f.store.Runs(n) {
			count = max(count, f.estimate(run.Child, writes))
		}
	}
	f.memo[memoKey] = count
	return count
}

// newSuccessorCaches returns a cache for each untabulated transition that needs one, and nil for the others.
func (s *search) newSuccessorCaches(p *successorPlan) []*successorCache {
	successorCaches := make([]*successorCache, len(p.untabulated))
	for i, transition := range p.untabulated {
		if transition.writeOnlyMask != nil {
			slots := max(1, min(maxCacheWords/(p.cacheCount*s.blockWords()), int(min(s.limits.States/statesPerCacheSlot, maxCacheSlots))))
			successorCaches[i] = &successorCache{
				writeOnlyMask: transition.writeOnlyMask, seen: make([]uint64, slots*s.blockWords()), slots: uint64(slots),
				key: make([]uint64, s.keyWords, s.keyWords+8),
			}
		}
	}
	return successorCaches
}

// markExpanded marks members as expanded, and returns those that were not in the cache.
func (c *successorCache) markExpanded(key []uint64, members uint64) uint64 {
	if c == nil {
		return members
	}
	for i, word := range key {
		c.key[i] = word &^ c.writeOnlyMask[i]
	}
	words := len(key)
	slot := c.seen[int(hashKey(c.key)>>32*c.slots>>32)*(words+1):][:words+1]
	if !equalKeys(c.key, slot) {
		copy(slot, c.key)
		slot[words] = 0
	}
	members &^= slot[words]
	slot[words] |= members
	return members
}
