package solver

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
)

// class is a column in the union-find forest. All fields but parent are valid for a root only.
type class struct {
	parent   int32
	domain   term.Set
	assigned bool
	value    int64
	// edge is the equality through which explainEquality reached the column.
	edge literal
}

// nameTheory is the scratch state of checkNames.
type nameTheory struct {
	classes                   []class
	equal, different, members []literal
	intervals                 []term.Interval
	queue                     []int32
}

func (n *nameTheory) find(index int32) int32 {
	for n.classes[index].parent != index {
		n.classes[index].parent = n.classes[n.classes[index].parent].parent
		index = n.classes[index].parent
	}
	return index
}

// restrict intersects the domain of a root with set, and reports whether a value is left.
func (n *nameTheory) restrict(root int32, set term.Set) bool {
	start := len(n.intervals)
	n.intervals = n.classes[root].domain.AppendIntersection(n.intervals, set)
	n.classes[root].domain = n.intervals[start:]
	return len(n.intervals) > start
}

// checkNames decides the assigned equalities and memberships. If they are consistent, it assigns each such column.
func (s *Solver) checkNames() theoryVerdict {
	n := &s.names
	n.classes, n.intervals = n.classes[:0], n.intervals[:0]
	for i := range s.columns {
		n.classes = append(n.classes, class{parent: int32(i), domain: s.columns[i].domain})
	}
	s.collectNameLiterals()
	s.Work += int64(len(s.columns) + len(s.trail)/4)
	for _, l := range n.equal {
		left, right := n.find(s.variable(l).first), n.find(s.variable(l).second)
		if n.classes[right].parent = left; left != right && !n.restrict(left, n.classes[right].domain) {
			return s.explainDomains(left)
		}
	}
	for _, l := range n.different {
		if v := s.variable(l); n.find(v.first) == n.find(v.second) {
			s.theoryConflict = append(s.theoryConflict, l.negate())
			s.explainEquality(v.first, v.second)
			return theoryVerdict{inconsistent: true}
		}
	}
	for _, l := range n.members {
		if root := n.find(s.variable(l).first); !n.restrict(root, s.memberSet(l)) {
			return s.explainMembership(l, root)
		}
	}
	return s.assignNames()
}

func (s *Solver) collectNameLiterals() {
	n := &s.names
	n.equal, n.different, n.members = n.equal[:0], n.different[:0], n.members[:0]
	for _, l := range s.trail {
		switch v := s.variable(l); {
		case v.kind == memberAtom && v.reason >= 0: // an implied one adds nothing
			n.members = append(n.members, l)
		case v.kind == equalAtom && l.negative():
			n.different = append(n.different, l)
		case v.kind == equalAtom:
			n.equal = append(n.equal, l)
		}
	}
}

// explainEquality adds to the conflict the equalities of a shortest path between two columns of one class.
func (s *Solver) explainEquality(from, to int32) {
	n := &s.names
	for i := range n.classes {
		n.classes[i].edge = noLiteral
	}
	n.queue, n.classes[from].edge = append(n.queue[:0], from), trueLiteral
	for i := 0; n.classes[to].edge == noLiteral; i++ {
		for _, l := range n.equal {
			if v := s.variable(l); v.first == n.queue[i] || v.second == n.queue[i] {
				if other := v.first + v.second - n.queue[i]; n.classes[other].edge == noLiteral {
					n.classes[other].edge, n.queue = l, append(n.queue, other)
				}
			}
		}
	}
	for to != from {
		edge := n.classes[to].edge
		s.theoryConflict = append(s.theoryConflict, edge.negate())
		to = s.variable(edge).first + s.variable(edge).second - to
	}
}

// explainMembership explains why a membership literal empties the domain of its class, by one other literal if it can.
func (s *Solver) explainMembership(l literal, root int32) theoryVerdict {
	for _, other := range s.names.members {
		if index := s.variable(other).first; s.names.find(index) == root && !s.memberSet(other).Overlaps(s.memberSet(l)) {
			s.theoryConflict = append(s.theoryConflict, l.negate(), other.negate())
			s.explainEquality(index, s.variable(l).first)
			return theoryVerdict{inconsistent: true}
		}
	}
	return s.explainDomains(root)
}

// explainDomains adds to the conflict every literal that determines the domains of the given roots.
func (s *Solver) explainDomains(roots ...int32) theoryVerdict {
	for _, literals := range [...][]literal{s.names.equal, s.names.members} {
		for _, l := range literals {
			if slices.Contains(roots, s.names.find(s.variable(l).first)) {
				s.theoryConflict = append(s.theoryConflict, l.negate())
			}
		}
	}
	return theoryVerdict{inconsistent: true}
}

func isSingleton(set term.Set) bool { return len(set) == 1 && set[0].Lo == set[0].Hi }

// assignNames colours the classes greedily, those with one possible value first.
func (s *Solver) assignNames() theoryVerdict {
	n, fresh := &s.names, s.FreshName
	for _, singletons := range [...]bool{true, false} {
		for i := range n.classes {
			c := &n.classes[i]
			if c.parent != int32(i) || s.columns[i].numeric || isSingleton(c.domain) != singletons {
				continue
			}
			if c.value, c.assigned = s.chooseName(int32(i), &fresh); !c.assigned {
				return s.splitClass(int32(i))
			}
		}
	}
	for i := range s.columns {
		if !s.columns[i].numeric {
			*entry(&s.columnValues, i) = n.classes[n.find(int32(i))].value
		}
	}
	return theoryVerdict{}
}

// findNeighbour returns a disequality between a root and an assigned root that has the value, and that root.
func (s *Solver) findNeighbour(root int32, value int64) (literal, int32) {
	n := &s.names
	for _, l := range n.different {
		left, right := n.find(s.variable(l).first), n.find(s.variable(l).second)
		if other := left + right - root; (left == root || right == root) && n.classes[other].assigned && n.classes[other].value == value {
			return l, other
		}
	}
	return noLiteral, 0
}

// chooseName returns the default value of a root's variable, a fresh value, or else the lowest that is possible.
func (s *Solver) chooseName(root int32, fresh *int64) (int64, bool) {
	domain := s.names.classes[root].domain
	isFree := func(value int64) bool {
		l, _ := s.findNeighbour(root, value)
		return l == noLiteral
	}
	if preferred := s.terms.Variable(s.columns[root].variable).DefaultValue; domain.Contains(preferred) && isFree(preferred) {
		return preferred, true
	}
	if domain.Contains(*fresh) && isFree(*fresh) {
		*fresh++
		return *fresh - 1, true
	}
	for _, interval := range domain {
		for value := interval.Lo; value <= interval.Hi; value++ {
			if isFree(value) {
				return value, true
			}
		}
	}
	return 0, false
}

// splitClass handles a root whose values are all taken by neighbours. It fixes the value of that root or of a
// neighbour by a case split, until two classes with the same single value are in conflict.
func (s *Solver) splitClass(root int32) theoryVerdict {
	n := &s.names
	value := n.classes[root].domain[0].Lo
	disequality, neighbour := s.findNeighbour(root, value)
	if isSingleton(n.classes[root].domain) { // so is the neighbour, since those are assigned first
		s.theoryConflict = append(s.theoryConflict, disequality.negate())
		return s.explainDomains(root, neighbour)
	}
	// The class has other values too, so this atom is unassigned, and making it adds no clause.
	return theoryVerdict{split: s.encode(s.terms.EqualsAny(s.terms.Value(s.columns[root].variable), value))}
}
