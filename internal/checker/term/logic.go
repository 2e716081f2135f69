package term

import (
	"slices"
)

// Bool returns True or False.
func Bool(b bool) Term {
	if b {
		return True
	}
	return False
}

// Not returns the negation of x.
func (t *Store) Not(x Term) Term {
	switch n := t.Node(x); {
	case x == True || x == False:
		return Bool(x == False)
	case n.Op == OpNot:
		return n.Args[0]
	case n.Op == OpIn:
		return t.linearIn(n.Args[0], n.Set.Complement())
	}
	return t.intern(OpNot, []Term{x}, 0, nil, nil)
}

// And returns the conjunction of xs.
func (t *Store) And(xs ...Term) Term { return t.buildJunction(OpAnd, True, xs) }

// Or returns the disjunction of xs.
func (t *Store) Or(xs ...Term) Term { return t.buildJunction(OpOr, False, xs) }

// IteBool returns the condition "if condition then a else b".
func (t *Store) IteBool(condition, a, b Term) Term {
	switch {
	case a == b:
		return a
	case a == True:
		return t.Or(condition, b)
	case b == True:
		return t.Or(t.Not(condition), a)
	}
	return t.Or(t.And(condition, a), t.And(t.Not(condition), b))
}

// ExistsParams returns x with its Param variables existentially quantified.
func (t *Store) ExistsParams(x Term) Term {
	if !slices.ContainsFunc(t.Node(x).Vars, func(v Var) bool { return t.vars[v].Role.IsExistential() }) {
		return x
	}
	return t.intern(OpExists, []Term{x}, 0, nil, nil)
}

// termWork is the work charged for one term, in addition to one unit for each argument.
const termWork = 8

// wideJunction is the number of arguments from which a junction counts in [Store.WideWork].
const wideJunction = 16

// WideWork returns a deterministic measure of the time spent on building wide junctions. The path conditions of a
// recursive cascade are such, and can cost far more than the query that they go into.
func (t *Store) WideWork() int64 { return t.wideWork }

// buildJunction builds an OpAnd or OpOr: flattened, sorted, and with one atom for each linear sum.
func (t *Store) buildJunction(op Op, neutral Term, xs []Term) Term {
	args := make([]Term, 0, 16)
	for _, x := range xs {
		switch {
		case x == t.Not(neutral):
			return x
		case t.Node(x).Op == op:
			args = append(args, t.Node(x).Args...)
		case x != neutral:
			args = append(args, x)
		}
	}
	if !t.chargeWork(termWork + len(args)) {
		return False
	}
	if len(args) >= wideJunction {
		t.wideWork += int64(len(args) / 2)
	}
	if len(args) > 1 {
		args = t.mergeAtoms(op, args)
		args = slices.DeleteFunc(args, func(x Term) bool { return x == neutral })
		slices.Sort(args)
		args = slices.Compact(args)
	}
	switch {
	case len(args) == 0:
		return neutral
	case len(args) == 1:
		return args[0]
	case args[0] == t.Not(neutral) || t.hasComplementaryPair(op, args):
		return t.Not(neutral)
	}
	return t.intern(op, args, 0, nil, nil)
}

func (t *Store) mergeAtoms(op Op, args []Term) []Term {
	atomSum := func(x Term) Term {
		if n := t.Node(x); n.Op == OpIn {
			return n.Args[0]
		}
		return -x - 1
	}
	slices.SortFunc(args, func(a, b Term) int { return int(atomSum(a) - atomSum(b)) })
	merged := args[:0]
	for i := 0; i < len(args); {
		x, sum := args[i], atomSum(args[i])
		var intervals []Interval
		for first := i; i < len(args) && atomSum(args[i]) == sum; i++ {
			if sum < 0 || i == first && (i+1 == len(args) || atomSum(args[i+1]) != sum) {
				continue
			}
			if set := t.Node(args[i]).Set; op == OpOr {
				intervals = append(intervals, set...)
			} else {
				intervals = append(intervals, set.Complement()...)
			}
		}
		if intervals != nil && op == OpOr {
			x = t.linearIn(sum, normalize(intervals))
		} else if intervals != nil {
			x = t.linearIn(sum, normalize(intervals).Complement())
		}
		merged = append(merged, x)
	}
	return merged
}

// hasComplementaryPair reports whether the sorted args contain a condition (or all its operands) and its negation.
func (t *Store) hasComplementaryPair(op Op, args []Term) bool {
	missing := func(x Term) bool {
		_, found := slices.BinarySearch(args, x)
		return !found
	}
	return slices.ContainsFunc(args, func(x Term) bool {
		if t.Node(x).Op != OpNot {
			return false
		}
		negated := t.Node(x).Args[0]
		return !missing(negated) || t.Node(negated).Op == op && !slices.ContainsFunc(t.Node(negated).Args, missing)
	})
}

// Conjuncts returns the operands of x if it is a conjunction, and otherwise x itself.
func (t *Store) Conjuncts(x Term) []Term {
	if n := t.Node(x); n.Op == OpAnd {
		return n.Args
	}
	return []Term{x}
}
