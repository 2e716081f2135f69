package bfs

import "math/bits"

const (
	batchBlocks        = 128 // successors that a worker buffers for a shard before it tries the shard's lock
	maxBufferedBatches = 8   // batches that it buffers before it blocks on the lock; a wake-up costs more than a batch
)

// worker is the state of one goroutine of a search.
type worker struct {
	*search
	generator       *successorGenerator
	tables          *successorTables
	successorCaches []*successorCache // by untabulated transition

	outbox     [][]uint64 // for each shard: hashes, each followed by its block
	waiting    uint64     // the shards whose outbox is not empty
	touched    uint64     // the shards to which this worker added a block of the level
	members    uint64     // of the block being expanded
	key        []uint64
	prefetched uint64   // keeps the prefetch loads from being optimized away
	_          [64]byte // avoids false sharing
}

func (s *search) newWorker() *worker {
	// The spare capacity avoids false sharing between workers' keys.
	w := &worker{search: s, key: make([]uint64, s.keyWords, s.keyWords+8)}
	w.generator = newSuccessorGenerator(s.layout, func(key []uint64, relation bitRelation) { w.send(key, relation.image(w.members)) })
	return w
}

// prepare allocates the worker's side of the shards and tables that the search has added.
func (w *worker) prepare() {
	if len(w.outbox) != len(w.visited.shards) {
		w.outbox = make([][]uint64, len(w.visited.shards))
	}
	if w.tables == nil && w.plan != nil {
		w.tables, w.successorCaches = newSuccessorTables(w.layout, w.plan.groups), w.newSuccessorCaches(w.plan)
	}
}

// expand generates the successors of blocks.
func (w *worker) expand(blocks []uint64) {
	for words := w.keyWords; len(blocks) > 0; blocks = blocks[words+1:] {
		key, members := blocks[:words], blocks[words]
		w.members = members
		if w.plan == nil {
			for i := range w.transitions {
				w.generator.walk(&w.transitions[i], key, members)
			}
			continue
		}
		w.expandTabulated(key, members)
		for i := range w.plan.untabulated {
			if transition := &w.plan.untabulated[i]; transition.accepts(key, members) {
				if w.members = w.successorCaches[i].markExpanded(key, members); w.members != 0 {
					w.generator.walk(&transition.splitTransition, key, w.members)
				}
			}
		}
	}
}

func (w *worker) expandTabulated(key []uint64, members uint64) {
	words, next, localImage := len(key), w.key[:len(key)], uint64(0)
	for g := range w.tables.groups {
		local, remote := w.tables.lookUp(g, key)
		if !w.countOnly {
			localImage |= local.image(members)
		}
		for len(remote) > 0 {
			end := words + 1 + int(remote[words])
			if image := bitRelation(remote[words+1 : end]).image(members); image != 0 {
				for i, word := range key {
					next[i] = word ^ remote[i]
				}
				w.send(next, image)
			}
			remote = remote[end:]
		}
	}
	if localImage&^members != 0 {
		w.send(key, localImage)
	}
}

func (w *worker) send(key []uint64, members uint64) {
	h := hashKey(key)
	to := w.visited.shardOf(h)
	outbox := &w.outbox[to]
	*outbox = append(*outbox, h)
	for _, word := range key { //nolint:staticcheck // most keys are one word, and a call to copy them costs more
		*outbox = append(*outbox, word)
	}
	*outbox = append(*outbox, members)
	w.waiting |= 1 << (to & 63)
	if full := batchBlocks * (len(key) + 2); len(*outbox) >= full {
		w.deliver(to, len(*outbox) >= maxBufferedBatches*full)
	}
}

// flush delivers every outbox, first to the shards that are not locked.
func (w *worker) flush() {
	for _, wait := range [...]bool{false, true} {
		for rest := w.waiting; rest != 0; rest &= rest - 1 {
			w.deliver(bits.TrailingZeros64(rest), wait)
		}
	}
}

// deliver inserts an outbox into its shard, unless the shard is locked and wait is false.
func (w *worker) deliver(to int, wait bool) {
	s, batch := &w.visited.shards[to], w.outbox[to]
	if wait {
		s.Lock()
	} else if !s.TryLock() {
		return
	}
	w.outbox[to] = batch[:0]
	w.waiting &^= 1 << to
	added := w.insert(s, batch)
	s.Unlock()
	if added.states > 0 {
		w.touched |= 1 << to
	}
	w.charge(added)
}

func (w *worker) insert(s *shard, batch []uint64) (added usage) {
	words := w.keyWords
	s.reserve(words, len(batch)/(words+2))
	// Prefetch: these loads are independent, so their cache misses overlap. Most probes end within three slots.
	prefetched, last := uint64(0), len(s.slots)-1
	for at := 0; at < len(batch); at += words + 2 {
		home := int(batch[at]>>(s.shift&63)) * (words + 2)
		prefetched += s.slots[home] + s.slots[min(home+8, last)] + s.slots[min(home+3*words+4, last)]
	}
	w.prefetched = prefetched

	for ; len(batch) > 0; batch = batch[words+2:] {
		key, members := batch[1:words+1], batch[words+1]
		slot := s.find(key, batch[0])
		seen := slot[words]
		if members &^= seen; members == 0 {
			continue
		}
		if seen == 0 {
			copy(slot, key)
			added.blocks++
		}
		if w.countOnly {
			members = w.tables.localClosure(key, members) &^ seen
		}
		slot[words] = seen | members
		added.states += int64(bits.OnesCount64(members))
		if tag := slot[words+1]; tag >= w.levelStamp {
			s.frontier[tag-w.levelStamp] |= members
			continue
		}
		s.frontier = append(s.frontier, key...)
		slot[words+1] = w.levelStamp + uint64(len(s.frontier))
		s.frontier = append(s.frontier, members)
		added.frontierBlocks++
	}
	s.blocks += int(added.blocks)
	return added
}
