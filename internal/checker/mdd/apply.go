package mdd

type operator uint32

const (
	opAnd operator = iota + 1
	opOr
	opMinus
	opExists
	opForAll
	minPlusBase // minPlusBase + k is minPlus with offset k
)

// minCacheLimit is the size to which the computed table may grow regardless of the node count.
const minCacheLimit = 1 << 18

// cacheEntry is one slot of the computed table, which is direct-mapped: a collision overwrites it.
type cacheEntry struct {
	op           operator
	a, b, result Node
}

// And returns the intersection of a and b.
func (s *Store) And(a, b Node) Node { return s.apply(opAnd, a, b) }

// Or returns the union of a and b.
func (s *Store) Or(a, b Node) Node { return s.apply(opOr, a, b) }

// Minus returns the set difference of a and b.
func (s *Store) Minus(a, b Node) Node { return s.apply(opMinus, a, b) }

// Not returns the complement of a.
func (s *Store) Not(a Node) Node { return s.apply(opMinus, True, a) }

// ExistsFrom existentially quantifies level and all levels below it.
func (s *Store) ExistsFrom(level int32, a Node) Node { return s.quantify(opExists, level, a) }

// ForAllFrom universally quantifies level and all levels below it.
func (s *Store) ForAllFrom(level int32, a Node) Node { return s.quantify(opForAll, level, a) }

func terminalCase(op operator, a, b Node) (Node, bool) {
	switch {
	case op == opMinus && (a == False || b == True || a == b):
		return False, true
	case op == opMinus:
		return a, b == False
	case a == b:
		return a, true
	case a > True:
		return False, false
	case (a == True) == (op == opAnd):
		return b, true
	default:
		return a, true
	}
}

func (s *Store) apply(op operator, a, b Node) Node {
	if op != opMinus && a > b {
		a, b = b, a
	}
	if result, ok := terminalCase(op, a, b); ok {
		return result
	}
	if entry := s.cacheSlot(op, a, b); entry.op == op && entry.a == a && entry.b == b {
		return entry.result
	}
	level := min(s.Level(a), s.Level(b))
	base := len(s.scratch)
	for pair := range s.PairRuns(level, a, s, b) {
		child := s.apply(op, pair.A, pair.B)
		s.scratch = append(s.scratch, Run{pair.Last, child})
	}
	return s.makeAndCache(cacheEntry{op: op, a: a, b: b}, level, base)
}

func (s *Store) quantify(op operator, from int32, a Node) Node {
	switch {
	case a <= True:
		return a
	case s.Level(a) >= from && op == opExists:
		return True // a reduced inner node is neither empty nor universal
	case s.Level(a) >= from:
		return False
	}
	if entry := s.cacheSlot(op, a, Node(from)); entry.op == op && entry.a == a && entry.b == Node(from) {
		return entry.result
	}
	base := len(s.scratch)
	for _, run := range s.Runs(a) {
		child := s.quantify(op, from, run.Child)
		s.scratch = append(s.scratch, Run{run.Last, child})
	}
	return s.makeAndCache(cacheEntry{op: op, a: a, b: Node(from)}, s.Level(a), base)
}

// makeAndCache makes the node whose runs are scratch[base:], pops them, and caches the result.
func (s *Store) makeAndCache(entry cacheEntry, level int32, base int) Node {
	entry.result = s.Make(level, s.scratch[base:])
	s.scratch = s.scratch[:base]
	return s.cacheResult(entry)
}

// cacheResult stores entry. The table grows with the misses, not the nodes: an operation that makes few nodes may still
// visit every pair of operand nodes, and takes exponential time if their results keep being evicted.
func (s *Store) cacheResult(entry cacheEntry) Node {
	if s.misses++; s.misses > 2*len(s.cache) && len(s.cache) < max(minCacheLimit, len(s.nodes)) {
		old := s.cache
		s.cache, s.misses = make([]cacheEntry, 2*len(old)), 0
		for _, kept := range old {
			*s.cacheSlot(kept.op, kept.a, kept.b) = kept
		}
	}
	*s.cacheSlot(entry.op, entry.a, entry.b) = entry
	return entry.result
}

func (s *Store) cacheSlot(op operator, a, b Node) *cacheEntry {
	return &s.cache[int(mix(uint64(op)*0xD6E8FEB86659FD93, uint64(a)<<32|uint64(b))>>32)&(len(s.cache)-1)]
}
