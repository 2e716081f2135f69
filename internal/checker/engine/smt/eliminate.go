package smt

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
)

// eliminateQuantifiers computes a quantifier-free equivalent of each OpExists under roots. On failure the quantifier
// stays, which is sound, but makes an unknown result from Z3 more likely.
func (p *problem) eliminateQuantifiers(roots []term.Term) {
	p.terms.Visit(roots, func(x term.Term, n *term.Node) {
		if n.Op != term.OpExists {
			return
		}
		p.z3.reset(mediumBudget)
		p.z3.declare("Int", varNames(p.withRole(n.Vars, term.State, term.External, term.Havoc))...)
		formula := p.toSMTLIB(x)
		if quantifierFree, ok := p.z3.eliminate(formula); ok && p.z3.checkWith(formula, not(quantifierFree)) == unsat {
			p.eliminated[x] = quantifierFree
		}
	})
}

// eliminate returns a quantifier-free formula that Z3 reports as equivalent to formula, and that is checked to imply
// it. The session must have no assertions.
func (s *session) eliminate(formula string) (string, bool) {
	// Z3's eliminators can be wrong (qe2 of 5.1.0 turns a formula with no quantifier into true), so one checks another.
	for _, method := range []struct{ find, confirm string }{{"qe2", "qe"}, {"qe", "qsat"}, {"qe_rec", "qsat"}} {
		reply, ok := s.tryTactic(formula, "(apply (then simplify qe-light (when has-quantifiers "+method.find+") simplify))")
		if !ok || reply.head() != "goals" || reply.hasQuantifier() {
			continue
		}
		quantifierFree := or(mapSlice(reply.list[1:], goalText)...)
		reply, ok = s.tryTactic(and(quantifierFree, not(formula)), "(check-sat-using (then simplify "+method.confirm+" smt))")
		if ok && reply.atom == "unsat" {
			return quantifierFree, true
		}
	}
	return "", false
}

// tryTactic runs command on formula with part of the budget, so that a hard instance leaves some for other tactics.
func (s *session) tryTactic(formula, command string) (sexpr, bool) {
	reserve := max(s.remaining-firstRoundBudget, 0)
	s.remaining -= reserve
	s.enqueue("(push)")
	s.assert(formula)
	reply, ok := s.query(command)
	s.enqueue("(pop)")
	s.remaining += reserve
	return reply, ok
}

// goalText returns the condition of (goal c1 c2 ... :precision precise :depth 1).
func goalText(goal sexpr) string {
	end := slices.IndexFunc(goal.list, func(e sexpr) bool { return e.atom == ":precision" })
	if end < 1 {
		return "false"
	}
	return and(mapSlice(goal.list[1:end], sexpr.String)...)
}
