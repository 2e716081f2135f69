package smt

import (
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// rewriter copies terms between stores, which may be the same, and substitutes a number for each variable.
type rewriter struct {
	from, to *term.Store
	replace  func(term.Var) term.Term
	memo     map[term.Term]term.Term
}

func newRewriter(from, to *term.Store, replace func(term.Var) term.Term) *rewriter {
	return &rewriter{from: from, to: to, replace: replace, memo: map[term.Term]term.Term{}}
}

// substitution returns a rewriter that replaces some variables of terms, and keeps the others.
func substitution(terms *term.Store, values []system.Update) *rewriter {
	return newRewriter(terms, terms, func(v term.Var) term.Term {
		for _, value := range values {
			if value.Var == v {
				return value.Value
			}
		}
		return terms.Value(v)
	})
}

func (r *rewriter) term(x term.Term) term.Term {
	result, ok := r.memo[x]
	if !ok {
		result = r.build(*r.from.Node(x))
		r.memo[x] = result
	}
	return result
}

func (r *rewriter) updates(updates []system.Update) []system.Update {
	return mapSlice(updates, func(u system.Update) system.Update { return system.Update{Var: u.Var, Value: r.term(u.Value)} })
}

func (r *rewriter) build(n term.Node) term.Term {
	switch args := mapSlice(n.Args, r.term); n.Op {
	case term.OpFalse:
		return term.False
	case term.OpTrue:
		return term.True
	case term.OpLinear:
		total := r.to.Const(n.Const)
		for _, monomial := range n.Monomials {
			total = addScaled(r.to, total, monomial.Coefficient, r.replace(monomial.Var))
		}
		return total
	case term.OpIte:
		return r.to.Ite(args[0], args[1], args[2])
	case term.OpIn:
		return r.to.In(args[0], n.Set)
	case term.OpAnd:
		return r.to.And(args...)
	case term.OpOr:
		return r.to.Or(args...)
	case term.OpNot:
		return r.to.Not(args[0])
	case term.OpExists:
		return r.to.ExistsParams(args[0])
	}
	panic("smt: unknown operator")
}

// addScaled returns total + coefficient*x.
func addScaled(terms *term.Store, total term.Term, coefficient int64, x term.Term) term.Term {
	for ; coefficient != 0; coefficient /= 2 {
		switch coefficient % 2 {
		case 1:
			total = terms.Add(total, x)
		case -1:
			total = terms.Sub(total, x)
		}
		if coefficient/2 != 0 {
			x = terms.Add(x, x)
		}
	}
	return total
}
