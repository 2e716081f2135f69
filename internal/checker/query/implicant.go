package query

import (
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/solver"
	"github.com/temper/temper/internal/checker/term"
)

// Implicant is a conjunction of atoms that the model satisfies and that implies a formula.
type Implicant struct {
	// Atoms holds terms of the operator OpIn. None has a variable of the kind Defined.
	Atoms []term.Term
	// Exact is set if no atom has a havoc variable, so that the formula really holds wherever the atoms do.
	Exact bool
	// ReadsOutside is set if an atom has an answer from outside the store.
	ReadsOutside bool
}

// FindImplicant returns an implicant of a formula that holds in the last model.
func (c *Context) FindImplicant(formula term.Term) Implicant {
	e := implicantBuilder{Context: c, visited: map[term.Term]bool{}}
	e.Exact = true
	e.justify(formula)
	return e.Implicant
}

type implicantBuilder struct {
	*Context
	Implicant
	visited map[term.Term]bool
}

// justify adds atoms that give a condition the value that it has in the model.
func (e *implicantBuilder) justify(x term.Term) {
	if e.visited[x] {
		return
	}
	e.visited[x] = true
	switch node, holds := *e.Terms.Node(x), e.model.Holds(x); {
	case node.Op == term.OpIn && holds:
		e.addAtom(x)
	case node.Op == term.OpIn:
		e.justify(e.Terms.Not(x))
	case node.Op == term.OpAnd && !holds, node.Op == term.OpOr && holds:
		e.justify(e.chooseArgument(node.Args, holds))
	default:
		for _, arg := range node.Args {
			e.justify(arg)
		}
	}
}

// chooseArgument returns an argument with the given value: one that is justified already if there is one.
func (e *implicantBuilder) chooseArgument(args []term.Term, value bool) term.Term {
	first := term.False
	for _, arg := range args {
		if e.model.Holds(arg) != value {
			continue
		}
		if e.visited[arg] {
			return arg
		}
		if first == term.False {
			first = arg
		}
	}
	return first
}

func (e *implicantBuilder) addAtom(atom term.Term) {
	node := *e.Terms.Node(atom)
	if sum := e.expandDefinitions(node.Args[0]); sum != node.Args[0] {
		e.justify(e.Terms.In(sum, node.Set))
		return
	}
	e.Atoms = append(e.Atoms, e.narrowAtom(atom)...)
	for _, monomial := range e.Terms.Node(node.Args[0]).Monomials {
		e.noteVariable(monomial.Var)
	}
}

// narrowAtom returns atoms that imply one, and from which its numeric choices can be eliminated exactly. A search that
// excludes the implicant then excludes no more than the projection has kept.
func (e *implicantBuilder) narrowAtom(atom term.Term) []term.Term {
	t, sum, set := e.Terms, e.Terms.Node(atom).Args[0], e.Terms.Node(atom).Set
	atoms := []term.Term{atom}
	for _, monomial := range t.Node(sum).Monomials {
		switch v := monomial.Var; {
		case !t.Variable(v).Numeric || e.Info(v).Kind == encode.Cell:
		case monomial.Coefficient == 1 || monomial.Coefficient == -1:
			atoms[0] = t.In(sum, term.Set{findInterval(set, e.model.Number(sum))})
		default:
			atoms = append(atoms, t.EqualsAny(t.Value(v), e.lookUp(v)))
		}
	}
	return atoms
}

func (e *implicantBuilder) noteVariable(v term.Var) {
	info := *e.Info(v)
	for _, name := range [...]term.Term{info.Index, info.Item} {
		if inner, isVariable := e.Terms.Node(name).Variable(); isVariable {
			e.noteVariable(inner)
		}
	}
	e.Exact = e.Exact && info.Kind != encode.Havoc
	e.ReadsOutside = e.ReadsOutside || e.Terms.Variable(v).Role == term.External
	for _, condition := range [...]term.Term{info.Axiom, info.Restriction} {
		if info.Kind == encode.Havoc && condition != term.False && e.model.Holds(condition) {
			e.justify(condition)
		}
	}
}

// expandDefinitions returns a linear term with no Defined variable that equals x wherever the atoms hold.
func (e *implicantBuilder) expandDefinitions(x term.Term) term.Term {
	t, node := e.Terms, *e.Terms.Node(x)
	if node.Op == term.OpIte {
		if e.justify(node.Args[0]); e.model.Holds(node.Args[0]) {
			return e.expandDefinitions(node.Args[1])
		}
		return e.expandDefinitions(node.Args[2])
	}
	for _, monomial := range node.Monomials {
		if info := e.Info(monomial.Var); info.Kind == encode.Defined {
			x = t.Add(x, t.Scale(monomial.Coefficient, t.Sub(e.expandDefinitions(info.Definition), t.Value(monomial.Var))))
		}
	}
	return x
}

// maxEliminationCubes bounds the disjuncts of an eliminated formula.
const maxEliminationCubes = 64

// eliminate implements [encode.Unbounded.Eliminate] by enumerating model-based projections.
func (c *Context) eliminate(condition term.Term, params []term.Var) (under, over term.Term) {
	if len(params) == 0 || condition == term.False {
		return condition, condition
	}
	t, complete := c.Terms, false
	c.Isolate(func() {
		c.Begin(Proof)
		c.Assert(condition)
		for range maxEliminationCubes {
			result := c.Check()
			if complete = result == solver.Unsatisfiable; result != solver.Satisfiable {
				return
			}
			rest, exact := c.projectParams(c.FindImplicant(condition), params)
			if over = t.Or(over, rest); exact {
				under = t.Or(under, rest)
			}
			c.Assert(t.Not(rest))
		}
	})
	if !complete {
		return under, term.True
	}
	return under, over
}
