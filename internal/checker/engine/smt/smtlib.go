package smt

import (
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/internal/checker/term"
)

// This file writes SMT-LIB. Variable 7 is v7, and its copy in frame 2 of an unrolling is v7_2.

func list(items []string) string { return "(" + strings.Join(items, " ") + ")" }

func apply(function string, args ...string) string {
	if len(args) == 0 {
		return function
	}
	return "(" + function + " " + strings.Join(args, " ") + ")"
}

func fold(operator, neutral string, args []string) string {
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == neutral })
	switch len(args) {
	case 0:
		return neutral
	case 1:
		return args[0]
	}
	return apply(operator, args...)
}

func and(conditions ...string) string { return fold("and", "true", conditions) }
func or(conditions ...string) string  { return fold("or", "false", conditions) }
func sum(numbers ...string) string    { return fold("+", "0", numbers) }
func not(condition string) string     { return apply("not", condition) }
func equal(a, b string) string        { return apply("=", a, b) }

func integer(n int64) string { return signed(strconv.FormatInt(n, 10)) }

func signed(decimal string) string {
	if digits, negative := strings.CutPrefix(decimal, "-"); negative {
		return apply("-", digits)
	}
	return decimal
}

func times(coefficient, number string) string {
	if coefficient == "1" {
		return number
	}
	return apply("*", coefficient, number)
}

func inSet(number string, set term.Set) string {
	return or(mapSlice(set, func(interval term.Interval) string {
		if interval.Lo == interval.Hi {
			return equal(number, integer(interval.Lo))
		}
		var bounds []string
		if interval.Lo != term.MinusInfinity {
			bounds = append(bounds, apply(">=", number, integer(interval.Lo)))
		}
		if interval.Hi != term.Infinity {
			bounds = append(bounds, apply("<=", number, integer(interval.Hi)))
		}
		return and(bounds...)
	})...)
}

func mapSlice[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func varName(v term.Var) string { return "v" + strconv.Itoa(int(v)) }

func varNames(vars []term.Var) []string { return mapSlice(vars, varName) }

func inFrame(name string, frame int) string { return name + "_" + strconv.Itoa(frame) }

func allInFrame(names []string, frame int) []string {
	return mapSlice(names, func(name string) string { return inFrame(name, frame) })
}

func typed(sort string, names []string) []string {
	return mapSlice(names, func(name string) string { return apply(name, sort) })
}

// let binds names to values in body, in parallel. Formulas are instantiated this way and not with define-fun, which in
// Z3 4.8.12 takes time exponential in the sharing of its body, outside any budget.
func let(names, values []string, body string) string {
	if len(names) == 0 {
		return body
	}
	bindings := make([]string, len(names))
	for i, name := range names {
		bindings[i] = apply(name, values[i])
	}
	return apply("let", list(bindings), body)
}

func quantify(quantifier string, names []string, body string) string {
	if len(names) == 0 {
		return body
	}
	return apply(quantifier, list(typed("Int", names)), body)
}

// domains states that vars are in their domains.
func (p *problem) domains(vars []term.Var) string {
	return and(mapSlice(vars, func(v term.Var) string { return inSet(varName(v), p.terms.Variable(v).Domain) })...)
}

// toSMTLIB serializes x. Shared subterms are let-bound, so that the text is linear in the size of the DAG.
func (p *problem) toSMTLIB(x term.Term) string {
	uses := map[term.Term]int{}
	var shared []term.Term
	var count func(term.Term)
	count = func(x term.Term) {
		uses[x]++
		// The subterms of an OpExists mention its bound variables, so they cannot be let-bound outside it.
		if n := p.terms.Node(x); uses[x] == 1 && n.Op != term.OpExists {
			for _, arg := range n.Args {
				count(arg)
			}
		} else if uses[x] == 2 && len(n.Args) > 1 {
			shared = append(shared, x)
		}
	}
	count(x)
	slices.Sort(shared)
	label := func(x term.Term) string { return "t" + strconv.Itoa(int(x)) }
	var refer func(term.Term) string
	refer = func(x term.Term) string {
		if _, named := slices.BinarySearch(shared, x); named {
			return label(x)
		}
		return p.nodeToSMTLIB(x, refer)
	}
	var text strings.Builder
	for _, part := range shared {
		text.WriteString("(let (" + apply(label(part), p.nodeToSMTLIB(part, refer)) + ") ")
	}
	return text.String() + refer(x) + strings.Repeat(")", len(shared))
}

func (p *problem) nodeToSMTLIB(x term.Term, refer func(term.Term) string) string {
	switch n := p.terms.Node(x); n.Op {
	case term.OpFalse:
		return "false"
	case term.OpTrue:
		return "true"
	case term.OpLinear:
		parts := mapSlice(n.Monomials, func(monomial term.Monomial) string {
			return times(integer(monomial.Coefficient), varName(monomial.Var))
		})
		return sum(append(parts, integer(n.Const))...)
	case term.OpIte:
		return apply("ite", mapSlice(n.Args, refer)...)
	case term.OpIn:
		return inSet(refer(n.Args[0]), n.Set)
	case term.OpAnd:
		return and(mapSlice(n.Args, refer)...)
	case term.OpOr:
		return or(mapSlice(n.Args, refer)...)
	case term.OpNot:
		return not(refer(n.Args[0]))
	case term.OpExists:
		if quantifierFree, ok := p.eliminated[x]; ok {
			return quantifierFree
		}
		params := p.withRole(n.Vars, term.Param)
		return quantify("exists", varNames(params), and(p.domains(params), p.toSMTLIB(n.Args[0])))
	}
	panic("smt: unknown operator")
}
