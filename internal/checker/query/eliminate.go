package query

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/term"
)

func findCoefficient(monomials []term.Monomial, v term.Var) int64 {
	for _, monomial := range monomials {
		if monomial.Var == v {
			return monomial.Coefficient
		}
	}
	return 0
}

// listMonomials returns the sum of an atom. One that has been simplified to a constant has none.
func (c *Context) listMonomials(atom term.Term) []term.Monomial {
	if node := c.Terms.Node(atom); node.Op == term.OpIn {
		return c.Terms.Node(node.Args[0]).Monomials
	}
	return nil
}

// splitAtom returns the sum of an atom, the coefficient of v in it, and its set.
func (c *Context) splitAtom(atom term.Term, v term.Var) (sum term.Term, coefficient int64, set term.Set) {
	node := c.Terms.Node(atom)
	if node.Op != term.OpIn {
		return term.False, 0, nil
	}
	return node.Args[0], findCoefficient(c.Terms.Node(node.Args[0]).Monomials, v), node.Set
}

// substitute replaces a variable by a linear term in some atoms, and drops those that become true.
func (c *Context) substitute(atoms []term.Term, v term.Var, value term.Term) []term.Term {
	t := c.Terms
	for i, atom := range atoms {
		if sum, coefficient, set := c.splitAtom(atom, v); coefficient != 0 {
			atoms[i] = t.In(t.Add(sum, t.Scale(coefficient, t.Sub(value, t.Value(v)))), set)
		}
	}
	return slices.DeleteFunc(atoms, func(atom term.Term) bool { return atom == term.True })
}

func (c *Context) findEliminated(atoms []term.Term, isEliminated func(term.Var) bool) (term.Var, bool) {
	for _, atom := range atoms {
		for _, monomial := range c.listMonomials(atom) {
			if isEliminated(monomial.Var) {
				return monomial.Var, true
			}
		}
	}
	return 0, false
}

// eliminateNumbers returns atoms without the selected variables that hold in the last model, and that imply that those
// have values which satisfy the given atoms.
func (c *Context) eliminateNumbers(atoms []term.Term, isEliminated func(term.Var) bool) []term.Term {
	for {
		v, found := c.findEliminated(atoms, isEliminated)
		if !found {
			return atoms
		}
		atoms = c.eliminateNumber(atoms, v)
	}
}

// findInterval returns the interval of a set that holds a value, or else the first.
func findInterval(set term.Set, value int64) term.Interval {
	return set[max(0, slices.IndexFunc(set, func(i term.Interval) bool { return i.Lo <= value && value <= i.Hi }))]
}

// eliminateNumber is Fourier-Motzkin elimination on the intervals that the model lies in. It is exact over the integers
// where each coefficient of v is 1 or -1. Otherwise v keeps its value in the model.
func (c *Context) eliminateNumber(atoms []term.Term, v term.Var) []term.Term {
	t := c.Terms
	var rest, lower, upper []term.Term
	addBounds := func(interval term.Interval, sign int64, others term.Term) { // sign*v + others is in the interval
		low, high := &lower, &upper
		if sign < 0 {
			low, high = high, low
		}
		if interval.Lo != term.MinusInfinity {
			*low = append(*low, t.Scale(sign, t.Sub(t.Const(interval.Lo), others)))
		}
		if interval.Hi != term.Infinity {
			*high = append(*high, t.Scale(sign, t.Sub(t.Const(interval.Hi), others)))
		}
	}
	addBounds(t.Variable(v).Domain[0], 1, t.Const(0))
	for _, atom := range atoms {
		sum, coefficient, set := c.splitAtom(atom, v)
		if coefficient == 0 {
			rest = append(rest, atom)
			continue
		}
		if coefficient != 1 && coefficient != -1 {
			return c.substitute(atoms, v, t.Const(c.lookUp(v)))
		}
		addBounds(findInterval(set, c.model.Number(sum)), coefficient, t.Sub(sum, t.Scale(coefficient, t.Value(v))))
	}
	if i := slices.IndexFunc(lower, func(bound term.Term) bool { return slices.Contains(upper, bound) }); i >= 0 {
		return c.substitute(append(atoms, t.In(lower[i], t.Variable(v).Domain)), v, lower[i])
	}
	for _, low := range lower {
		for _, high := range upper {
			rest = append(rest, t.In(t.Sub(high, low), term.AtLeast(0)))
		}
	}
	slices.Sort(rest)
	return c.substitute(slices.Compact(rest), v, t.Const(0))
}

// eliminateNames is eliminateNumbers for variables that are not numeric.
func (c *Context) eliminateNames(atoms []term.Term, isEliminated func(term.Var) bool) []term.Term {
	t := c.Terms
	for {
		v, found := c.findEliminated(atoms, isEliminated)
		if !found {
			return atoms
		}
		domain, replacement := t.Variable(v).Domain, term.False
		for _, atom := range atoms {
			switch sum, coefficient, set := c.splitAtom(atom, v); {
			case coefficient == 0:
			case sum == t.Value(v):
				domain = domain.Intersect(set)
			case set.Contains(0):
				replacement = t.Sub(t.Value(v), t.Scale(coefficient, sum))
			}
		}
		if replacement == term.False && domain.Contains(encode.FreshTags[0].Hi) { // a fresh string differs from all
			atoms = slices.DeleteFunc(atoms, func(atom term.Term) bool {
				_, coefficient, _ := c.splitAtom(atom, v)
				return coefficient != 0
			})
			continue
		}
		if replacement == term.False {
			replacement = t.Const(c.lookUp(v))
		}
		atoms = c.substitute(append(atoms, t.In(replacement, domain)), v, replacement)
	}
}
