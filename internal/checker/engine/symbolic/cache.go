package symbolic

import "github.com/temper/temper/internal/checker/mdd"

// fireKey is the arguments of one call of saturator.fire.
type fireKey struct {
	level      int32
	source     mdd.Node // never False, which marks a free slot
	relation   relation
	constraint mdd.Node
}

type cacheSlot struct {
	fireKey
	result mdd.Node
}

// fireCache is the computed table of fire. It never evicts: recomputing one entry can take a whole saturation.
type fireCache struct {
	slots []cacheSlot
	used  int
}

func (t *fireCache) bytes() int64 { return 20 * int64(len(t.slots)) }

// find returns the slot of key, or the free slot where it belongs.
func (t *fireCache) find(key fireKey) *cacheSlot {
	hash := (uint64(key.source)<<32 | uint64(key.relation)) * 0x9E3779B97F4A7C15
	hash = (hash ^ hash>>29 ^ uint64(key.constraint)<<32 ^ uint64(key.level)) * 0xD6E8FEB86659FD93
	mask := len(t.slots) - 1
	for i := int(hash>>32) & mask; ; i = (i + 1) & mask {
		if s := &t.slots[i]; s.source == mdd.False || s.fireKey == key {
			return s
		}
	}
}

func (t *fireCache) put(key fireKey, result mdd.Node) {
	*t.find(key) = cacheSlot{key, result}
	if t.used++; 4*t.used > 3*len(t.slots) {
		old := t.slots
		t.slots = make([]cacheSlot, 2*len(old))
		for _, s := range old {
			if s.source != mdd.False {
				*t.find(s.fireKey) = s
			}
		}
	}
}
