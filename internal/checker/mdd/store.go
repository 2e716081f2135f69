package mdd

import (
	"context"
	"errors"
	"math"
	"slices"
)

// Node is a diagram in a Store.
type Node uint32

// The two leaves.
const (
	False Node = 0
	True  Node = 1
)

// LeafLevel is the level of the leaves, below every variable. Level 0 is at the root.
const LeafLevel = math.MaxInt32

// Run is an edge to Child for the values after the previous run's Last, up to and including Last.
type Run struct {
	Last  uint32
	Child Node
}

// ErrTooLarge reports that a store exceeded its limit on runs, or a cost overflowed.
var ErrTooLarge = errors.New("the decision diagrams outgrew their limit")

// pollInterval is the number of runs passed to Make between calls of PollAbort.
const pollInterval = 8192

type header struct {
	level      int32
	start, end uint32
}

// Store holds diagrams. Concurrent reads are safe while no goroutine builds a node.
type Store struct {
	ctx      context.Context
	sizes    []uint32
	nodes    []header
	runs     []Run
	unique   []Node // open addressing; False marks a free slot
	cache    []cacheEntry
	scratch  []Run
	maxRuns  int
	work     int // runs passed to Make since the last PollAbort
	misses   int // results cached since the computed table last grew
	pollHook func()
}

// New returns a store in which level i has sizes[i] values. Building a node aborts (see Catch) once ctx is done or the
// nodes have more than maxRuns runs in total.
func New(ctx context.Context, sizes []uint32, maxRuns int) *Store {
	const initialSlots = 64
	return &Store{
		ctx: ctx, sizes: sizes, maxRuns: min(maxRuns, math.MaxInt32),
		nodes:  []header{{level: LeafLevel}, {level: LeafLevel}},
		unique: make([]Node, initialSlots),
		cache:  make([]cacheEntry, initialSlots),
	}
}

type abort struct{ err error }

// Abort unwinds to the nearest Catch, so that a partial result cannot be mistaken for a complete one.
func Abort(err error) { panic(abort{err}) }

// Catch turns an Abort into an error. It must be deferred.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case abort:
		*err = cause.err
	default:
		panic(cause)
	}
}

// SetPollHook sets a function that PollAbort calls, at points that depend only on the work done. It may call Abort.
func (s *Store) SetPollHook(pollHook func()) { s.pollHook = pollHook }

// PollAbort aborts if the store's context is done, and then runs the poll hook. Make calls it periodically.
func (s *Store) PollAbort() {
	s.work = 0
	if s.ctx.Err() != nil {
		Abort(context.Cause(s.ctx))
	}
	if s.pollHook != nil {
		s.pollHook()
	}
}

// Len returns the number of nodes, the leaves included. Every Node is less.
func (s *Store) Len() int { return len(s.nodes) }

// Bytes returns the memory used by the nodes and tables. It is deterministic.
func (s *Store) Bytes() int64 {
	return 12*int64(len(s.nodes)) + 8*int64(len(s.runs)) + 4*int64(len(s.unique)) + 16*int64(len(s.cache))
}

// Size returns the number of values of a level.
func (s *Store) Size(level int32) uint32 { return s.sizes[level] }

// Level returns the level that n tests.
func (s *Store) Level(n Node) int32 { return s.nodes[n].level }

// Runs returns the edges of n, which cover its level's values in order. They stay valid and must not be changed.
func (s *Store) Runs(n Node) []Run { return s.runs[s.nodes[n].start:s.nodes[n].end] }

// Child returns the cofactor of n for value at level, which must not be below n's level.
func (s *Store) Child(n Node, level int32, value uint32) Node {
	if s.Level(n) != level {
		return n
	}
	runs := s.Runs(n)
	low, high := 0, len(runs)-1
	for low < high {
		if middle := (low + high) / 2; runs[middle].Last < value {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return runs[low].Child
}

// Make returns the node of a level with the given runs. They must cover the level's values in order and lead to lower
// levels. Make may overwrite runs, and does not keep them.
func (s *Store) Make(level int32, runs []Run) Node {
	if s.work += len(runs); s.work >= pollInterval {
		s.PollAbort()
	}
	merged := runs[:1]
	for _, run := range runs[1:] {
		if last := &merged[len(merged)-1]; last.Child == run.Child {
			last.Last = run.Last
		} else {
			merged = append(merged, run)
		}
	}
	if len(merged) == 1 {
		return merged[0].Child
	}
	return s.intern(level, merged)
}

func (s *Store) intern(level int32, runs []Run) Node {
	slot := s.findSlot(level, runs)
	if s.unique[slot] != False {
		return s.unique[slot]
	}
	if len(s.runs)+len(runs) > s.maxRuns {
		Abort(ErrTooLarge)
	}
	n := Node(len(s.nodes))
	s.nodes = append(reserve(s.nodes, 1), header{level, uint32(len(s.runs)), uint32(len(s.runs) + len(runs))})
	s.runs = append(reserve(s.runs, len(runs)), runs...)
	s.unique[slot] = n
	if 2*len(s.nodes) > len(s.unique) {
		s.growUniqueTable()
	}
	return n
}

// reserve doubles the capacity of a small table that has no room for count more entries. The growth factor of append,
// 1.25, would copy each entry four times; it is kept for large tables, whose spare capacity counts against the budget.
func reserve[T any](table []T, count int) []T {
	const maxDoubledLength = 1 << 19
	if len(table)+count > cap(table) && len(table) < maxDoubledLength {
		return append(make([]T, 0, 2*len(table)+count), table...)
	}
	return table
}

// Range returns the set in which level has a value from first to last, and the lower levels are in child.
func (s *Store) Range(level int32, first, last uint32, child Node) Node {
	var buffer [3]Run
	runs := buffer[:0]
	if first > 0 {
		runs = append(runs, Run{first - 1, False})
	}
	runs = append(runs, Run{last, child})
	if top := s.sizes[level] - 1; last < top {
		runs = append(runs, Run{top, False})
	}
	return s.Make(level, runs)
}

// findSlot returns the node's index in the unique table, or the free index where it belongs.
func (s *Store) findSlot(level int32, runs []Run) int {
	hash := uint64(level)
	for _, run := range runs {
		hash = mix(hash, uint64(run.Last)<<32|uint64(run.Child))
	}
	mask := len(s.unique) - 1
	for i := int(hash>>32) & mask; ; i = (i + 1) & mask {
		if n := s.unique[i]; n == False || s.Level(n) == level && slices.Equal(s.Runs(n), runs) {
			return i
		}
	}
}

func (s *Store) growUniqueTable() {
	s.unique = make([]Node, 2*len(s.unique))
	for n := True + 1; int(n) < len(s.nodes); n++ {
		s.unique[s.findSlot(s.Level(n), s.Runs(n))] = n
	}
}

func mix(hash, word uint64) uint64 {
	hash = (hash ^ word) * 0x9E3779B97F4A7C15
	return hash ^ hash>>29
}
