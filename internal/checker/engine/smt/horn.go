package smt

import (
	"slices"

	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// runSpacer asks Spacer, Z3's Horn clause solver, for an invariant that excludes the goal. It returns Unreachable only
// after checking that invariant. Reachable comes with no trace.
func (p *problem) runSpacer(t reachabilityProblem, transitions []macroTransition, budget resourceUnits) system.Outcome {
	state := varNames(p.state)
	reached := apply("reached", state...)
	addClause := func(choices []term.Var, head string, body ...string) {
		p.z3.assert(quantify("forall", slices.Concat(state, varNames(choices)), apply("=>", and(body...), head)))
	}
	p.z3.reset(budget)
	// Z3's rewriting of the clauses would leave quantifiers in the invariant.
	p.z3.enqueue("(set-logic HORN)", "(set-option :fp.engine spacer)", "(set-option :fp.xform.slice false)",
		"(set-option :fp.xform.inline_linear false)", "(set-option :fp.xform.inline_eager false)",
		apply("declare-fun", "reached", list(slices.Repeat([]string{"Int"}, len(state))), "Bool"))
	addClause(nil, reached, t.initial)
	for _, m := range transitions {
		addClause(m.choices, p.weakestPrecondition(m.updates, reached), reached, t.invariant, p.domains(m.choices), p.toSMTLIB(m.guard))
	}
	addClause(t.choices(), "false", reached, t.invariant, p.goalFormula(t))
	switch p.z3.check() {
	case unsat:
		return system.Reachable
	case sat:
		if reply, ok := p.z3.exchange("(get-model)"); ok && p.checkInvariant(t, reply) {
			return system.Unreachable
		}
	case unknownResult:
	}
	return system.Unknown
}

// checkInvariant reports whether the definition of reached in Spacer's solution satisfies initiation, consecution and
// safety.
func (p *problem) checkInvariant(t reachabilityProblem, solution sexpr) bool {
	i := slices.IndexFunc(solution.list, func(e sexpr) bool {
		return e.head() == "define-fun" && len(e.list) == 5 && e.list[1].atom == "reached" &&
			len(e.list[2].list) == len(p.state)
	})
	if i < 0 {
		return false
	}
	u := p.unroll(t, p.transitions, mediumBudget)
	parameters, body := mapSlice(solution.list[i].list[2].list, sexpr.head), solution.list[i].list[4].String()
	before, after := let(parameters, u.stateAt(0), body), let(parameters, u.stateAt(1), body)
	if p.z3.checkWith(u.at(0, t.initial), not(before)) != unsat || p.z3.checkWith(before, u.goalAt(0)) != unsat {
		return false
	}
	u.extend()
	return p.z3.checkWith(before, not(after)) == unsat
}
