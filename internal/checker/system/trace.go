package system

import (
	"maps"

	"github.com/temper/temper/internal/checker/term"
)

// Trace is a run that satisfies a Query.
type Trace struct {
	Initial      term.Valuation // of the slice's state variables
	Steps        []Step         // the last is the Case's transition, if it has one
	FinalChoices term.Valuation // of a Case with NoTransition
	// FinalState is set if the query is about the future of the last state. A replay must end in it.
	FinalState term.Valuation
}

// Step is a transition with values for its choice variables, taken Repeat times in a row. An omitted variable may have
// any value.
type Step struct {
	Transition TransitionID
	Choices    term.Valuation
	Repeat     int64
}

// Append adds step, merging it into the previous one if they differ only in Repeat.
func (t *Trace) Append(step Step) {
	if n := len(t.Steps); n > 0 && t.Steps[n-1].Transition == step.Transition && maps.Equal(t.Steps[n-1].Choices, step.Choices) {
		t.Steps[n-1].Repeat += step.Repeat
	} else {
		t.Steps = append(t.Steps, step)
	}
}

// Len returns the number of transitions taken, repeats included.
func (t *Trace) Len() int64 {
	total := int64(0)
	for _, step := range t.Steps {
		total = term.UpperSum(total, 1, step.Repeat)
	}
	return total
}
