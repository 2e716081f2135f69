package bfs

import (
	"math/bits"
	"sync"
)

// visitedSet is the blocks that a search has reached. It starts as one small shard. A large search splits it into 64,
// which reduces lock contention and avoids rehashing the whole set at once.
type visitedSet struct {
	words  int
	shards []shard
}

const shardCount = 64

// shard is a hash table with linear probing. A slot is a key, the visited members and a tag; it is free if it has no
// member. During the search the tag is levelStamp plus the block's offset in frontier. Afterwards it is the block's
// index.
type shard struct {
	sync.Mutex
	slots    []uint64
	shift    uint8 // from a hash to a slot index
	blocks   int
	frontier []uint64 // this shard's part of the next level
	_        [56]byte // avoids false sharing
}

func newVisitedSet(words int) visitedSet {
	v := visitedSet{words: words, shards: make([]shard, 1)}
	v.shards[0].reserve(words, 1)
	return v
}

func hashKey(key []uint64) uint64 {
	var h uint64
	for _, word := range key {
		high, low := bits.Mul64(h^word^0xE7037ED1A0B428DB, 0x9E3779B97F4A7C15)
		h = high ^ low
	}
	high, low := bits.Mul64(h, 0xA0761D6478BD642F)
	return high ^ low
}

func (v *visitedSet) shardOf(hash uint64) int { return int(hash) & (len(v.shards) - 1) }

// find returns the slot of key, or the free one where it belongs.
func (v *visitedSet) find(key []uint64) []uint64 {
	h := hashKey(key)
	return v.shards[v.shardOf(h)].find(key, h)
}

func (s *shard) find(key []uint64, hash uint64) []uint64 {
	words := len(key)
	for at := int(hash>>(s.shift&63)) * (words + 2); ; at += words + 2 {
		if at == len(s.slots) {
			at = 0
		}
		if slot := s.slots[at : at+words+2]; slot[words] == 0 || equalKeys(key, slot) {
			return slot
		}
	}
}

// reserve makes room for more blocks.
func (s *shard) reserve(words, more int) {
	need := (s.blocks + more) * 3 / 2
	if need*(words+2) < len(s.slots) {
		return
	}
	old, width := s.slots, max(4, bits.Len(uint(need)))
	s.slots, s.shift = make([]uint64, (words+2)<<width), uint8(64-width)
	clear(s.slots) // a new page that is read before it is written faults twice
	for ; len(old) > 0; old = old[words+2:] {
		if key := old[:words]; old[words] != 0 {
			copy(s.find(key, hashKey(key)), old[:words+2])
		}
	}
}

// splitShards goes from one shard to shardCount. It runs between levels.
func (v *visitedSet) splitShards() {
	old := &v.shards[0]
	v.shards = make([]shard, shardCount)
	for slots := old.slots; len(slots) > 0; slots = slots[v.words+2:] {
		if key := slots[:v.words]; slots[v.words] != 0 {
			s := &v.shards[v.shardOf(hashKey(key))]
			s.reserve(v.words, 1)
			copy(v.find(key), slots[:v.words+2])
			s.blocks++
		}
	}
	for i := range v.shards {
		v.shards[i].reserve(v.words, 0)
	}
}

// assignIndexes stores each block's index in its tag, and returns the blocks in that order.
func (v *visitedSet) assignIndexes(count int64) []uint64 {
	blocks, index := make([]uint64, 0, count*int64(v.words+1)), uint64(0)
	for i := range v.shards {
		for slots := v.shards[i].slots; len(slots) > 0; slots = slots[v.words+2:] {
			if slots[v.words] != 0 {
				blocks, slots[v.words+1] = append(blocks, slots[:v.words+1]...), index
				index++
			}
		}
	}
	return blocks
}
