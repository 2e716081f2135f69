package smt

import (
	"slices"

	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// Limits on the search for cycles.
const (
	maxCycleLength  = 5
	maxCycles       = 16
	maxCompositions = 2000
	maxCycleTerms   = 100_000
)

// findCycles returns short sequences of transitions that change a counter and can repeat although their members cannot,
// such as Start and Finish.
func (p *problem) findCycles() []macroTransition {
	type path struct {
		macroTransition
		indexes []int // the first is the least, so that a cycle is found once
	}
	nonRepeating := slices.DeleteFunc(slices.Clone(p.transitions), func(m macroTransition) bool { return p.canFollow(m, m) })
	var queue []path
	for i, part := range nonRepeating {
		queue = append(queue, path{part, []int{i}})
	}
	var cycles []macroTransition
	for compositions, maxTermCount := 0, p.terms.Len()+maxCycleTerms; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		for i := from.indexes[0] + 1; i < len(nonRepeating); i++ {
			if compositions == maxCompositions || len(cycles) == maxCycles || p.terms.Len() > maxTermCount {
				return cycles
			}
			previous := nonRepeating[from.indexes[len(from.indexes)-1]]
			if slices.Contains(from.indexes, i) || !p.mayEnable(previous, nonRepeating[i]) || !p.canFollow(from.macroTransition, nonRepeating[i]) {
				continue
			}
			compositions++
			composed := p.compose(from.macroTransition, nonRepeating[i])
			if p.canFollow(composed, composed) {
				if _, isUseful := p.candidateStrides(composed); isUseful {
					cycles = append(cycles, composed)
				}
			} else if len(composed.members) < maxCycleLength {
				queue = append(queue, path{composed, append(slices.Clone(from.indexes), i)})
			}
		}
	}
	return cycles
}

// mayEnable reports whether first writes a variable that the guard of second reads.
func (p *problem) mayEnable(first, second macroTransition) bool {
	read := p.terms.Node(second.guard).Vars
	return slices.ContainsFunc(first.updates, func(u system.Update) bool { return slices.Contains(read, u.Var) })
}

// canFollow is false if simplification shows that second is disabled after first, with the same choices.
func (p *problem) canFollow(first, second macroTransition) bool {
	return p.terms.And(first.guard, substitution(p.terms, first.updates).term(second.guard)) != term.False
}

// compose returns the sequential composition of first and the single transition second, which gets fresh choice
// variables.
func (p *problem) compose(first, second macroTransition) macroTransition {
	values := slices.Clone(first.updates)
	instance := transitionInstance{id: second.members[0].id}
	for _, v := range second.choices {
		copied := p.copyVar(p.original[v])
		instance.choices = append(instance.choices, copied)
		values = append(values, system.Update{Var: v, Value: p.terms.Value(copied)})
	}
	after := substitution(p.terms, values)
	updates := after.updates(second.updates)
	for _, earlier := range first.updates {
		if !slices.ContainsFunc(second.updates, func(u system.Update) bool { return u.Var == earlier.Var }) {
			updates = append(updates, earlier)
		}
	}
	return macroTransition{
		guard: p.terms.And(first.guard, after.term(second.guard)), updates: updates, repeats: first.repeats,
		choices: union(first.choices, instance.choices), members: append(slices.Clone(first.members), instance),
	}
}
