package term

import "slices"

// interner is an open-addressing hash table of a store's nodes.
type interner struct {
	slots []slot // a power of two of them, at most half full

	args      arena[Term]
	monomials arena[Monomial]
	intervals arena[Interval]
}

type slot struct {
	hash uint32
	term Term // False in an empty slot
}

// arena copies small slices into shared chunks, so that a new term costs no allocation of its own.
type arena[T any] struct{ chunk []T }

func (a *arena[T]) clone(items []T) []T {
	const largestChunk = 4096
	if len(items) == 0 {
		return nil
	}
	if len(a.chunk)+len(items) > cap(a.chunk) {
		a.chunk = make([]T, 0, max(len(items), min(2*cap(a.chunk)+16, largestChunk)))
	}
	a.chunk = append(a.chunk, items...)
	return slices.Clip(a.chunk[len(a.chunk)-len(items):])
}

func mix(hash uint64, n int64) uint64 {
	hash = (hash ^ uint64(n)) * 0x9e3779b97f4a7c15
	return hash ^ hash>>32
}

// intern returns the term with the given parts. It keeps copies of the slices.
func (t *Store) intern(op Op, args []Term, constant int64, monomials []Monomial, set Set) Term {
	wide := mix(uint64(op)<<56, constant)
	for _, arg := range args {
		wide = mix(wide, int64(arg))
	}
	for _, monomial := range monomials {
		wide = mix(mix(wide, int64(monomial.Var)), monomial.Coefficient)
	}
	for _, interval := range set {
		wide = mix(mix(wide, interval.Lo), interval.Hi)
	}
	if 2*t.Len() > len(t.slots) {
		t.growSlots()
	}
	hash, mask := uint32(wide), uint32(len(t.slots)-1)
	index := hash & mask
	for ; t.slots[index].term != False; index = (index + 1) & mask {
		if found := t.slots[index]; found.hash == hash {
			if n := t.Node(found.term); n.Op == op && n.Const == constant && slices.Equal(n.Args, args) &&
				slices.Equal(n.Monomials, monomials) && slices.Equal(n.Set, set) {
				return found.term
			}
		}
	}
	node := Node{Op: op, Const: constant, Args: t.args.clone(args), Monomials: t.monomials.clone(monomials), Set: t.intervals.clone(set)}
	if !t.noVars {
		node.Vars = t.varsOf(&node)
	}
	t.slots[index] = slot{hash, Term(t.Len())}
	t.addNode(&node)
	return t.slots[index].term
}

func (n *interner) growSlots() {
	old := n.slots
	n.slots = make([]slot, max(2*len(old), 128))
	mask := uint32(len(n.slots) - 1)
	for _, s := range old {
		if s.term != False {
			index := s.hash & mask
			for n.slots[index].term != False {
				index = (index + 1) & mask
			}
			n.slots[index] = s
		}
	}
}
