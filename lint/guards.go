package lint

import (
	"fmt"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
)

// maxCompared is the most clauses that are compared with each other, which takes a query for each pair.
const maxCompared = 32

var impossibleGuard = &rule{
	Name: "impossible-guard", Severity: finding.Error,
	Summary: "No values meet an action's guard in the states that it starts from.",
	verdict: "dead-transition",
	check: func(p *pass) {
		for _, g := range p.guardedBlocks() {
			if g.satisfiable {
				continue
			}
			core := g.all()
			if len(core) <= maxCompared {
				core = g.minimalCore(constantFormula(true), core)
			}
			last, others := g.Guard[core[len(core)-1]-1], core[:len(core)-1]
			why := "is never true"
			if len(others) > 0 {
				why = "contradicts " + g.describe(others)
			}
			p.report(last.At, g.action, "%s is never accepted: %#q %s", g.action, last.Text, why).
				Help = "correct the guard, or remove the action"
		}
	},
}

var redundantClause = &rule{
	Rule: warning("redundant-clause", "A clause of a guard is always true, or follows from the others."),
	check: func(p *pass) {
		for _, g := range p.guardedBlocks() {
			if g.satisfiable {
				p.findRedundant(g)
			}
		}
	},
}

// findRedundant goes backwards and sets each redundant clause aside, so that all that it reports can be removed together.
func (p *pass) findRedundant(g guard) {
	kept := g.all()
	if len(kept) > maxCompared {
		kept = kept[:1]
	}
	for i, clause := range slices.Backward(g.Guard) {
		others := slices.DeleteFunc(slices.Clone(kept), func(j int) bool { return j == i+1 })
		negation := g.conditions[i+1].negate()
		related := slices.DeleteFunc(slices.Clone(others), func(j int) bool { return !negation.sharesVariable(g.conditions[j]) })
		if !g.excludes(negation, related) || p.requiresParam(g, clause.Cond, others) {
			continue
		}
		kept = others
		why := "is always true"
		if reasons := g.minimalCore(negation, related); len(reasons) > 0 {
			why = "follows from " + g.describe(reasons)
		}
		p.report(clause.At, g.action, "in the guard of %s, %#q %s", g.action, clause.Text, why).
			Help = "remove the clause, or correct it"
	}
}

// requiresParam reports whether a clause is the only one that makes some parameter required.
func (p *pass) requiresParam(g guard, cond *ir.Expr, others []int) bool {
	required := map[ir.ParamID]bool{}
	cond.Walk(func(x *ir.Expr) { required[p.ParamRead(x)] = true })
	delete(required, ir.None)
	for _, j := range others[1:] {
		g.Guard[j-1].Cond.Walk(func(x *ir.Expr) { delete(required, p.ParamRead(x)) })
	}
	return len(required) > 0
}

var impossibleTrigger = &rule{
	Rule:    warning("impossible-trigger", "No values meet a trigger's guard in the states that its action ends in."),
	verdict: "dead-trigger",
	check: func(p *pass) {
		for a := range p.Actions {
			action := &p.Actions[a]
			for _, trigger := range action.Triggers {
				if trigger.Guard == nil || len(action.Blocks) == 0 {
					continue
				}
				t, ends := p.newTranslator(nil), p.endStates(action)
				if holds := t.condition(trigger.Guard); isUnsatisfiable(holds) {
					p.report(trigger.At, trigger.Name, "%s is never sent: its guard is never true", trigger.Name).
						Help = "correct the guard, or remove the trigger"
				} else if isUnsatisfiable(holds, t.statusIn(ends)) {
					p.report(trigger.At, trigger.Name, "%s is never sent: %s ends in %s, where the trigger's guard is false",
						trigger.Name, action.Name, p.stateNames(ends)).Help = "`to_state` and `guard` read the record after the step"
				}
			}
		}
	},
}

func (p *pass) endStates(action *ir.Action) []ir.StateID {
	var ends []ir.StateID
	for _, b := range action.Blocks {
		if b.To != ir.None {
			ends = append(ends, b.To)
		} else {
			ends = append(ends, ir.StatesOrAll(p.Entity, b.From)...)
		}
	}
	slices.Sort(ends)
	return slices.Compact(ends)
}

// guard is a block with what it demands: the status, and then each clause.
type guard struct {
	*ir.Block
	action      string
	conditions  []*formula
	satisfiable bool
}

// guardedBlocks returns each block that has a guard and some state in which it takes requests.
func (p *pass) guardedBlocks() []guard {
	if p.guards != nil {
		return p.guards
	}
	p.guards = []guard{}
	for a := range p.Actions {
		action := &p.Actions[a]
		for i, states := range ir.BlockStates(p.Entity, action) {
			if b := &action.Blocks[i]; len(b.Guard) > 0 && len(states) > 0 {
				t := p.newTranslator(b)
				conditions := []*formula{t.statusIn(states)}
				for _, clause := range b.Guard {
					conditions = append(conditions, t.condition(clause.Cond))
				}
				p.guards = append(p.guards, guard{b, action.Name, conditions, !isUnsatisfiable(conditions...)})
			}
		}
	}
	return p.guards
}

// minimalCore returns a minimal subset of the candidates, which index conditions, that excludes the goal. All of them
// together must exclude it.
func (g guard) minimalCore(goal *formula, candidates []int) []int {
	for i := range slices.Backward(candidates) {
		if fewer := slices.Delete(slices.Clone(candidates), i, i+1); g.excludes(goal, fewer) {
			candidates = fewer
		}
	}
	return candidates
}

// excludes reports whether the chosen conditions make the goal unsatisfiable.
func (g guard) excludes(goal *formula, chosen []int) bool {
	formulas := []*formula{goal}
	for _, i := range chosen {
		formulas = append(formulas, g.conditions[i])
	}
	return isUnsatisfiable(formulas...)
}

func (g guard) all() []int {
	indexes := make([]int, len(g.conditions))
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

func (g guard) describe(conditions []int) string {
	texts := make([]string, len(conditions))
	for i, index := range conditions {
		if texts[i] = "the action's `from`"; index > 0 {
			texts[i] = fmt.Sprintf("%#q", g.Guard[index-1].Text)
		}
	}
	return formatNames(texts)
}
