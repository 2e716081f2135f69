package system

import (
	"context"
	"maps"
	"slices"

	"github.com/temper/temper/internal/checker/term"
)

// MinimizeTrace returns a subsequence of trace that still satisfies q, and from which no step or repetition can be
// removed.
func (s *System) MinimizeTrace(ctx context.Context, trace *Trace, q *Query) *Trace {
	steps, last := slices.Clone(trace.Steps), Step{NoTransition, trace.FinalChoices, 1}
	if q.Cases[0].Transition != NoTransition {
		last = steps[len(steps)-1]
		last.Repeat, steps[len(steps)-1].Repeat = 1, last.Repeat-1
	}
	end := s.execute(NewSimulator(s.Terms, trace.Initial), steps)
	if end == nil {
		return trace
	}
	satisfiesQuery := func(sim *Simulator) bool {
		if sim == nil || maps.Equal(sim.state, end.state) {
			return sim != nil
		}
		sim.SetChoices(last.Choices)
		return !q.TargetUnreachable && slices.ContainsFunc(q.Cases, func(c Case) bool {
			return c.Transition == last.Transition && sim.EvalCondition(c.Condition) == term.Yes
		})
	}
	for shrunk := true; shrunk && ctx.Err() == nil; {
		shrunk = false
		before := NewSimulator(s.Terms, trace.Initial)
		for i := 0; i < len(steps) && ctx.Err() == nil; i++ {
			repeat := steps[i].Repeat
			canRemove := func(n int64) bool {
				steps[i].Repeat = repeat - n
				return satisfiesQuery(s.execute(NewSimulator(s.Terms, before.state), steps[i:]))
			}
			removable := repeat
			if !canRemove(repeat) {
				removable = searchLastTrue(0, repeat-1, canRemove)
			}
			steps[i].Repeat, shrunk = repeat-removable, shrunk || removable > 0
			s.execute(before, steps[i:i+1])
		}
	}
	shorter := &Trace{Initial: trace.Initial, FinalChoices: trace.FinalChoices}
	for _, step := range steps {
		if step.Repeat > 0 {
			shorter.Append(step)
		}
	}
	if last.Transition != NoTransition {
		shorter.Steps = append(shorter.Steps, last)
	}
	return shorter
}

// FinalState returns the state after a trace of the system's own transitions, or nil if it depends on an unassigned
// choice variable.
func (s *System) FinalState(trace *Trace) term.Valuation {
	if end := s.execute(NewSimulator(s.Terms, trace.Initial), trace.Steps); end != nil {
		return end.state
	}
	return nil
}

// execute fires steps, and returns nil unless every one is definitely enabled.
func (s *System) execute(sim *Simulator, steps []Step) *Simulator {
	for _, step := range steps {
		if step.Repeat == 0 {
			continue
		}
		transition := s.transitionByID(step.Transition)
		if sim.SetChoices(step.Choices); transition == nil || sim.Fire(transition, step.Repeat, nil) < step.Repeat {
			return nil
		}
	}
	return sim
}

// IsFeasible reports whether every step of trace is enabled whatever values the havoc variables have.
func (s *System) IsFeasible(trace *Trace) bool {
	start := term.Valuation{}
	for _, v := range s.StateVars {
		start[v] = s.Terms.Variable(v).DefaultValue
	}
	maps.Copy(start, trace.Initial)
	steps := slices.Clone(trace.Steps)
	for i := range steps {
		transition := &s.Transitions[steps[i].Transition]
		steps[i].Choices = term.Valuation{}
		for _, v := range s.Terms.ChoiceVars(transition.Roots()) {
			if value, chosen := trace.Steps[i].Choices[v]; s.Terms.Variable(v).Role != term.Havoc && chosen {
				steps[i].Choices[v] = value
			} else if s.Terms.Variable(v).Role != term.Havoc {
				steps[i].Choices[v] = s.Terms.Variable(v).DefaultValue
			}
		}
	}
	return s.execute(NewSimulator(s.Terms, start), steps) != nil
}
