package oracle

import (
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
)

// FindSuspectedViolation looks among the first explored states for a record that a liveness rule obliges, and that has
// no path to the goal in a complete search with no new record, nor in a partial one with new records. That is evidence
// of a violation, and no proof: a path may need more records, other values or more steps.
func (r *Result) FindSuspectedViolation(entityName, ruleName string) (witness Witness, found bool) {
	const maxCandidates, localBudget = 40, 300
	o := *r.oracle
	o.facts = map[Fact]Witness{} // the searches below do not start from the empty store
	id, _ := o.engine.EntityID(entityName)
	rules := o.program.Entities[id].Liveness
	index := slices.IndexFunc(rules, func(rule ir.Liveness) bool { return rule.Name == ruleName })
	attemptCount := 0
	for _, s := range r.candidates {
		for _, record := range s.store.Records(id) {
			ref := transaction.Ref{Entity: id, ID: record.ID()}
			if index < 0 || attemptCount == maxCandidates || !o.isObliged(s, ref, index) {
				continue
			}
			attemptCount++
			if end, isComplete := o.findPathToGoal(s, ref, &rules[index], 0, localBudget); end != nil || !isComplete {
				continue
			}
			hasPath := func(extraRecords int) bool {
				end, _ := o.findPathToGoal(s, ref, &rules[index], extraRecords, max(o.options.Budget, 20_000))
				return end != nil
			}
			if !hasPath(1) && !hasPath(2) {
				return Witness{Length: s.length, end: s}, true
			}
		}
	}
	return Witness{}, false
}

// findPathToGoal returns the end of a path from a state that satisfies a liveness rule on a record, or nil. The path
// may create up to extraRecords of each type. It also reports whether the search ended within its budget.
func (o *oracle) findPathToGoal(from *state, ref transaction.Ref, rule *ir.Liveness, extraRecords, budget int) (end *state, isComplete bool) {
	bound := make([]int, len(o.program.Entities))
	for id := range bound {
		bound[id] = len(from.store.Records(ir.EntityID(id))) + extraRecords
	}
	s := o.newSearch(bound, budget)
	s.createsDangling = true
	s.allows = func(request *transaction.Request) bool {
		switch rule.Kind {
		case ir.Eventually:
			return request.Pending != nil || request.Ref == ref && slices.Contains(rule.ReliesOn, request.Action)
		case ir.HasActions:
			return !request.Create
		case ir.Reaches, ir.CanReach:
		}
		return true
	}
	s.stop = func(to *state, result *transaction.Result) bool {
		if end == nil && result.Committed() && o.meetsRule(to, result, ref, rule) {
			end = to
		}
		return end != nil
	}
	s.runBreadthFirst(&state{store: from.store, marks: from.marks})
	return end, s.attemptCount < budget
}

func (o *oracle) meetsRule(to *state, result *transaction.Result, ref transaction.Ref, rule *ir.Liveness) bool {
	switch record := to.store.Lookup(ref); rule.Kind {
	case ir.HasActions:
		return to.length == 1 && slices.ContainsFunc(result.Steps, func(step transaction.Step) bool { return step.Ref == ref && step.Stepped() })
	case ir.Reaches:
		return slices.ContainsFunc(result.Steps, func(step transaction.Step) bool {
			return step.Ref == ref && step.Stepped() && slices.Contains(rule.Targets, step.To)
		})
	case ir.CanReach:
		return slices.Contains(rule.Targets, jitraw.Status(record))
	case ir.Eventually:
		_, canFail := o.evaluate(to, record, rule.Goal)
		return !canFail
	}
	return false
}
