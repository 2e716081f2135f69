package term

import (
	"slices"
)

// sumKey memoizes a + coefficient*b, so that a sum of OpIte terms is computed once.
type sumKey struct {
	a, b        Term
	coefficient int64
}

// Const returns the number n.
func (t *Store) Const(n int64) Term { return t.Linear(n, nil) }

// Linear returns constant plus the monomials, which must be ascending by Var and have no coefficient of 0.
func (t *Store) Linear(constant int64, monomials []Monomial) Term {
	return t.intern(OpLinear, nil, constant, monomials, nil)
}

// Value returns the value of v.
func (t *Store) Value(v Var) Term {
	if hull := t.vars[v].Domain.Hull(); hull.Lo == hull.Hi {
		return t.Const(hull.Lo)
	}
	return t.Linear(0, []Monomial{{v, 1}})
}

// Add returns a + b.
func (t *Store) Add(a, b Term) Term { return t.addScaled(a, 1, b) }

// Sum returns the sum of numbers. It adds pairwise, because each partial sum is interned and linear in size.
func (t *Store) Sum(numbers []Term) Term {
	switch len(numbers) {
	case 0:
		return t.Const(0)
	case 1:
		return numbers[0]
	}
	return t.Add(t.Sum(numbers[:len(numbers)/2]), t.Sum(numbers[len(numbers)/2:]))
}

// Sub returns a - b.
func (t *Store) Sub(a, b Term) Term { return t.addScaled(a, -1, b) }

// SaturatingSub returns max(a - b, 0).
func (t *Store) SaturatingSub(a, b Term) Term {
	difference := t.Sub(a, b)
	return t.Ite(t.In(difference, AtLeast(0)), difference, t.Const(0))
}

// Ite returns a if the condition holds, and otherwise b.
func (t *Store) Ite(condition, a, b Term) Term {
	if n := t.Node(a); n.Op == OpIte && n.Args[0] == condition {
		a = n.Args[1]
	}
	if n := t.Node(b); n.Op == OpIte && n.Args[0] == condition {
		b = n.Args[2]
	}
	switch {
	case condition == True || a == b:
		return a
	case condition == False:
		return b
	}
	return t.intern(OpIte, []Term{condition, a, b}, 0, nil, nil)
}

// addScaled returns a + coefficient*b, for a coefficient of 1 or -1, with each OpIte lifted out of the sum.
func (t *Store) addScaled(a Term, coefficient int64, b Term) Term {
	left, right := t.Node(a), t.Node(b)
	if left.Op == OpLinear && right.Op == OpLinear {
		return t.linearSum(left, coefficient, right)
	}
	key := sumKey{a, b, coefficient}
	if memo, ok := t.sums[key]; ok {
		return memo
	}
	if !t.chargeWork(termWork) {
		return a
	}
	// Split the later term first, because it may contain the other. Both are split if they share the condition.
	condition := False
	if left.Op == OpIte && (right.Op != OpIte || a > b) {
		condition = left.Args[0]
	} else {
		condition = right.Args[0]
	}
	branch := func(x Term, index int) Term {
		if n := t.Node(x); n.Op == OpIte && n.Args[0] == condition {
			return n.Args[index]
		}
		return x
	}
	result := t.Ite(condition, t.addScaled(branch(a, 1), coefficient, branch(b, 1)), t.addScaled(branch(a, 2), coefficient, branch(b, 2)))
	t.sums[key] = result
	return result
}

func (t *Store) linearSum(left *Node, coefficient int64, right *Node) Term {
	monomials := append(make([]Monomial, 0, 8), left.Monomials...)
	for _, monomial := range right.Monomials {
		i, found := slices.BinarySearchFunc(monomials, monomial.Var, func(p Monomial, v Var) int { return int(p.Var - v) })
		if !found {
			monomials = slices.Insert(monomials, i, Monomial{Var: monomial.Var})
		}
		if monomials[i].Coefficient = t.addConstants(monomials[i].Coefficient, coefficient*monomial.Coefficient); monomials[i].Coefficient == 0 {
			monomials = slices.Delete(monomials, i, i+1)
		}
	}
	return t.Linear(t.addConstants(left.Const, coefficient*right.Const), monomials)
}

func (t *Store) addConstants(a, b int64) int64 {
	sum, exact := CheckedSum(a, b)
	t.overflowed = t.overflowed || !exact
	return sum
}

// Equal returns the condition a == b.
func (t *Store) Equal(a, b Term) Term {
	if a == b {
		return True
	}
	a, b = max(a, b), min(a, b)
	if t.isConst(b) {
		return t.In(a, Set{{t.Node(b).Const, t.Node(b).Const}})
	}
	if t.isConst(a) {
		return t.In(b, Set{{t.Node(a).Const, t.Node(a).Const}})
	}
	result, known := t.equalities[[2]Term{a, b}]
	if !known {
		result = t.liftEqual(a, b)
		t.equalities[[2]Term{a, b}] = result
	}
	return result
}

func (t *Store) isConst(x Term) bool {
	return t.Node(x).Op == OpLinear && len(t.Node(x).Monomials) == 0
}

// liftEqual splits the later term first, because it may contain the other.
func (t *Store) liftEqual(later, earlier Term) Term {
	if t.Node(later).Op != OpIte {
		later, earlier = earlier, later
	}
	if t.Node(later).Op != OpIte {
		if !t.Range(later).Overlaps(t.Range(earlier)) {
			return False
		}
		return t.linearIn(t.Sub(later, earlier), Set{{0, 0}})
	}
	if !t.chargeWork(termWork) {
		return False
	}
	args, whenTrue, whenFalse := t.Node(later).Args, earlier, earlier
	if other := t.Node(earlier); other.Op == OpIte && other.Args[0] == args[0] {
		whenTrue, whenFalse = other.Args[1], other.Args[2]
	}
	return t.IteBool(args[0], t.Equal(args[1], whenTrue), t.Equal(args[2], whenFalse))
}

// Scale returns factor * x.
func (t *Store) Scale(factor int64, x Term) Term {
	result := t.Const(0)
	sign := int64(1)
	if factor < 0 {
		sign = -1
	}
	for rest := uint64(sign * factor); rest != 0; rest >>= 1 { // by doubling, so that overflow is checked as for any sum
		if rest&1 == 1 {
			result = t.addScaled(result, sign, x)
		}
		if rest > 1 {
			x = t.Add(x, x)
		}
	}
	return result
}

// EqualsAny returns the condition that x has one of the given values.
func (t *Store) EqualsAny(x Term, values ...int64) Term { return t.In(x, SetOf(values...)) }

// In returns the condition that the number x is in set.
func (t *Store) In(x Term, set Set) Term {
	if t.Node(x).Op == OpLinear {
		return t.linearIn(x, set)
	}
	if len(t.lifted) <= int(x) {
		t.lifted = append(t.lifted, make([]Term, t.Len()+t.Len()/4-len(t.lifted))...)
	}
	result := t.liftIn(x, set)
	t.clearLifted(x)
	return result
}

func (t *Store) liftIn(x Term, set Set) Term {
	if t.lifted[x] == 0 {
		if args := t.Node(x).Args; t.Node(x).Op == OpIte {
			t.lifted[x] = 1 + t.IteBool(args[0], t.liftIn(args[1], set), t.liftIn(args[2], set))
		} else {
			t.lifted[x] = 1 + t.linearIn(x, set)
		}
	}
	return t.lifted[x] - 1
}

func (t *Store) clearLifted(x Term) {
	if t.lifted[x] != 0 {
		if t.lifted[x] = 0; t.Node(x).Op == OpIte {
			t.clearLifted(t.Node(x).Args[1])
			t.clearLifted(t.Node(x).Args[2])
		}
	}
}

// linearIn builds an atom. It normalizes the constant and sign of x, so that And and Or can merge atoms over one sum.
func (t *Store) linearIn(x Term, set Set) Term {
	n := t.Node(x)
	if len(n.Monomials) == 0 {
		return Bool(set.Contains(n.Const))
	}
	if n.Const != 0 {
		set = t.shift(set, -n.Const)
		x = t.Linear(0, n.Monomials)
	}
	if n.Monomials[0].Coefficient < 0 {
		negated := make(Set, len(set))
		for i, interval := range set {
			negated[len(set)-1-i] = Interval{-interval.Hi, -interval.Lo}
		}
		x, set = t.Sub(t.Const(0), x), negated
	}
	possible := t.Range(x)
	switch set = set.AppendIntersection(make(Set, 0, 8), possible); {
	case len(set) == 0:
		return False
	case slices.Equal(set, possible):
		return True
	}
	return t.intern(OpIn, []Term{x}, 0, nil, set)
}

func (t *Store) shift(set Set, offset int64) Set {
	shifted := slices.Clone(set)
	for i := range shifted {
		if interval := &shifted[i]; interval.Lo != MinusInfinity {
			interval.Lo = t.addConstants(interval.Lo, offset)
		}
		if interval := &shifted[i]; interval.Hi != Infinity {
			interval.Hi = t.addConstants(interval.Hi, offset)
		}
	}
	return shifted
}

// Range returns a superset of the values of x, an OpLinear.
func (t *Store) Range(x Term) Set {
	n := t.Node(x)
	if v, ok := n.Variable(); ok {
		return t.vars[v].Domain
	}
	interval := Interval{n.Const, n.Const}
	for _, monomial := range n.Monomials {
		interval = interval.AddScaled(monomial.Coefficient, t.vars[monomial.Var].Domain.Hull())
	}
	return Set{interval}
}

// Variable returns v if n is exactly the value of the variable v.
func (n *Node) Variable() (Var, bool) {
	if n.Op != OpLinear || n.Const != 0 || len(n.Monomials) != 1 || n.Monomials[0].Coefficient != 1 {
		return 0, false
	}
	return n.Monomials[0].Var, true
}

// VisitLeaves calls visit once for each OpLinear leaf of the if-then-else tree x.
func (t *Store) VisitLeaves(x Term, visit func(*Node)) {
	if t.Node(x).Op == OpLinear {
		visit(t.Node(x))
		return
	}
	seen := map[Term]bool{x: true}
	for worklist := []Term{x}; len(worklist) > 0; worklist = worklist[1:] {
		n := t.Node(worklist[0])
		if n.Op == OpLinear {
			visit(n)
			continue
		}
		for _, branch := range n.Args[1:] {
			if !seen[branch] {
				seen[branch] = true
				worklist = append(worklist, branch)
			}
		}
	}
}
