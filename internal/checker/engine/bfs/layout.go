package bfs

import (
	"math/bits"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// layout is the bit layout of a block: the words of its key, then one word of members. A list of blocks is one flat
// slice.
type layout struct {
	store      *mdd.Store
	sizes      []uint32
	keyWords   int     // in a key; at least one
	firstLane  int32   // the variables before this one are in the key; the rest select the member bit
	fields     []field // of the key's variables
	lanes      []lane  // of the others
	allMembers uint64  // the member bits that denote a state
}

// field is a run of bits in one word of a key.
type field struct {
	word  int32
	shift uint8
	mask  uint64
}

func (f field) get(key []uint64) uint32 { return uint32(key[f.word] >> (f.shift & 63) & f.mask) }

func (f field) set(key []uint64, value uint32) {
	key[f.word] = key[f.word]&^(f.mask<<f.shift) | uint64(value)<<f.shift
}

// lane is a variable that selects the member bit: one digit of the bit's index, in mixed radix.
type lane struct {
	stride   uint32
	zeroMask uint64 // the members in which this digit and all later ones are 0
}

// between returns the members in which the digit is from first to last.
func (l lane) between(first, last uint32) uint64 {
	return l.zeroMask * (1<<((last-first+1)*l.stride) - 1) << (first * l.stride)
}

func newLayout(sys *system.Finite) *layout {
	sizes := sys.Sizes
	l := &layout{store: sys.Diagrams, sizes: sizes, keyWords: 1, firstLane: int32(len(sizes))}
	members := uint32(1)
	for l.firstLane > 0 && sizes[l.firstLane-1] <= 64/members {
		l.firstLane--
		members *= sizes[l.firstLane]
	}
	l.allMembers = 1<<members - 1

	l.lanes = make([]lane, 0, len(sizes[l.firstLane:]))
	period := members
	for _, size := range sizes[l.firstLane:] {
		digit := lane{stride: period / size}
		for member := uint32(0); member < members; member += period {
			digit.zeroMask |= 1 << member
		}
		l.lanes, period = append(l.lanes, digit), digit.stride
	}

	l.fields = make([]field, l.firstLane)
	used := 0
	for variable := range l.fields {
		width := bits.Len32(sizes[variable] - 1)
		if used+width > 64 {
			l.keyWords, used = l.keyWords+1, 0
		}
		l.fields[variable] = field{int32(l.keyWords - 1), uint8(used), 1<<width - 1}
		used += width
	}
	return l
}

// blockWords returns the number of words in a block.
func (l *layout) blockWords() int { return l.keyWords + 1 }

// unpackKey fills in the values of the key's variables.
func (l *layout) unpackKey(key []uint64, state []uint32) {
	for variable, f := range l.fields {
		state[variable] = f.get(key)
	}
}

// unpackMember fills in the values of the other variables.
func (l *layout) unpackMember(member int, state []uint32) {
	for i, digit := range l.lanes {
		variable := int(l.firstLane) + i
		state[variable] = uint32(member) / digit.stride % l.sizes[variable]
	}
}

// cofactor returns n restricted to the values in key at the levels above stop, none of which may be odd.
func (l *layout) cofactor(n mdd.Node, key []uint64, stop int32) mdd.Node {
	for level := l.store.Level(n); level < stop; level = l.store.Level(n) {
		n = l.store.Child(n, level, l.fields[level>>1].get(key))
	}
	return n
}

// equalKeys is slices.Equal for keys, which have the same length.
func equalKeys(a, b []uint64) bool {
	for i, word := range a {
		if word != b[i] {
			return false
		}
	}
	return true
}
