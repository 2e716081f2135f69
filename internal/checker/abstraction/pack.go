package abstraction

import (
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// pack is a set of variables that are copied, added or compared to each other, with the constants that they are used
// with. Its members share one partition. Packs form a union-find forest.
type pack struct {
	parent            *pack
	members           []term.Var
	sets              []term.Set // that members are tested against or range over
	assignedConstants []int64
	stride            int64 // the largest constant that is added to or taken from a member
	maxArity          int   // the most variables in one atom or update, the updated one included
	// relational is set if one atom has several members, and relatesState if several of those are state variables.
	relational, relatesState bool
	// maxLive is the most members that hold a value during one step.
	maxLive int
}

func (g *pack) root() *pack {
	for g.parent != nil {
		if g.parent.parent != nil {
			g.parent = g.parent.parent
		}
		g = g.parent
	}
	return g
}

// packing is the packs of a slice and its queries.
type packing struct {
	terms  *term.Store
	packOf map[term.Var]*pack
	vars   []term.Var // in order of first occurrence
}

func packVariables(sys *system.System, queries []system.Query) *packing {
	g := &packing{terms: sys.Terms, packOf: map[term.Var]*pack{}}
	for _, v := range sys.StateVars {
		g.find(v)
	}
	var steps [][]term.Term
	for i := range sys.Transitions {
		steps = append(steps, sys.Transitions[i].Roots())
		for _, update := range sys.Transitions[i].Updates {
			g.addUpdate(update)
		}
	}
	for i := range queries {
		for _, root := range queries[i].Roots() {
			steps = append(steps, []term.Term{root})
		}
	}
	var roots []term.Term
	for _, step := range steps {
		roots = append(roots, step...)
	}
	g.terms.Visit(roots, func(_ term.Term, n *term.Node) {
		if n.Op == term.OpIn {
			g.addAtom(n)
		}
	})
	g.computeMaxLive(sys.StateVars, steps)
	return g
}

func (g *packing) find(v term.Var) *pack {
	if g.packOf[v] == nil {
		variable := g.terms.Variable(v)
		g.packOf[v] = &pack{members: []term.Var{v}, sets: []term.Set{variable.Domain}}
		g.vars = append(g.vars, v)
	}
	return g.packOf[v].root()
}

func (g *packing) merge(a *pack, parts []term.Monomial) *pack {
	for _, monomial := range parts {
		b := g.find(monomial.Var)
		if a == b {
			continue
		}
		if len(a.members) < len(b.members) {
			a, b = b, a
		}
		b.parent = a
		a.members, a.sets = append(a.members, b.members...), append(a.sets, b.sets...)
		a.assignedConstants = append(a.assignedConstants, b.assignedConstants...)
		a.stride, a.maxArity = max(a.stride, b.stride), max(a.maxArity, b.maxArity)
		a.relational, a.relatesState = a.relational || b.relational, a.relatesState || b.relatesState
	}
	return a
}

func (g *packing) addUpdate(update system.Update) {
	g.terms.VisitLeaves(update.Value, func(n *term.Node) {
		p := g.merge(g.find(update.Var), n.Monomials)
		p.maxArity = max(p.maxArity, len(n.Monomials)+1)
		if len(n.Monomials) == 0 {
			p.assignedConstants = append(p.assignedConstants, n.Const)
		} else {
			p.stride = max(p.stride, n.Const, -n.Const)
		}
	})
}

func (g *packing) addAtom(atom *term.Node) {
	parts := g.terms.Node(atom.Args[0]).Monomials
	p := g.merge(g.find(parts[0].Var), parts)
	p.maxArity = max(p.maxArity, len(parts))
	if len(parts) == 1 || g.terms.Variable(parts[0].Var).Numeric {
		p.sets = append(p.sets, atom.Set)
	}
	state := 0
	for _, monomial := range parts {
		if g.terms.Variable(monomial.Var).Role == term.State {
			state++
		}
	}
	p.relational, p.relatesState = p.relational || len(parts) > 1, p.relatesState || state > 1
}

func (g *packing) computeMaxLive(state []term.Var, steps [][]term.Term) {
	for _, step := range steps {
		chosen := map[*pack]int{}
		for _, v := range g.terms.ChoiceVars(step) {
			p := g.find(v)
			chosen[p]++
			p.maxLive = max(p.maxLive, chosen[p])
		}
	}
	for _, v := range state {
		g.find(v).maxLive++
	}
}
