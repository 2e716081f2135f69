package vectors

import (
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/jit"
)

// coverReaction has a reaction accepted, refused, sent to no record and not sent, and puts its guard at each boundary.
func (s *testCase) coverReaction(trigger *ir.Trigger) {
	if trigger.Target == ir.None {
		return
	}
	after := s.root
	after.after = true
	newOutcomeGoal := func(variables []variable, test func(*jit.Reaction) bool) goal {
		return goal{variables, func() bool { r := s.reaction(trigger); return r != nil && test(r) }}
	}
	target, reference := s.target(after, trigger), s.field(after, trigger.As)
	if trigger.Link != ir.None {
		reference = append(reference, s.field(after, after.node.Links[trigger.Link].Field)...)
	}
	sent := func() []goal {
		goals := s.guard()
		if trigger.Guard != nil {
			goals = append(goals, s.buildGoals(after, trigger.Guard, true)...)
		}
		return append(goals, newOutcomeGoal(reference, func(r *jit.Reaction) bool { return r.Outcome != jit.NotSent }))
	}
	status := []variable{{key: target.key}}
	s.tryVector(trigger.Name+" accepted", func() []goal { return append(sent(), s.buildAcceptanceGoals(trigger, target, newOutcomeGoal)...) })
	s.attemptLimit = maxFailureAttempts
	s.tryVector(trigger.Name+" refused", func() []goal {
		return append(sent(), newOutcomeGoal(status, func(r *jit.Reaction) bool { return r.Outcome == jit.Refused && r.Record != nil }))
	})
	s.tryVector(trigger.Name+" with no record", func() []goal {
		return append(sent(), newOutcomeGoal(status, func(r *jit.Reaction) bool { return r.Record == nil || r.Created }))
	})
	s.tryVector(trigger.Name+" not sent", func() []goal {
		return append(s.guard(), newOutcomeGoal(reference, func(r *jit.Reaction) bool { return r.Outcome == jit.NotSent }))
	})
	s.attemptLimit = 0
	if trigger.Guard != nil {
		for _, boundary := range s.boundaries(trigger.Guard) {
			s.tryVector(trigger.Name+" at its guard", func() []goal { return append(s.guard(), s.buildGoals(after, boundary, true)...) })
		}
	}
}

// target returns the frame of a reaction's record, whose parameters are made of the source's variables.
func (s *testCase) target(source frame, trigger *ir.Trigger) frame {
	f := frame{key: key{trigger.Type, newPrefix}, node: s.entities[trigger.Type]}
	if trigger.Link != ir.None {
		f.key = source.defaultTarget(trigger.Link)
	}
	f.param = func(id ir.ParamID) (variables []variable) {
		for _, arg := range trigger.Args {
			if arg.Param == id {
				variables = append(variables, s.variables(source, arg.From)...)
			}
		}
		return variables
	}
	return f
}

// buildAcceptanceGoals returns the goals that get a reaction past its target's status, parameters and clauses, one after another.
func (s *testCase) buildAcceptanceGoals(trigger *ir.Trigger, target frame, newOutcomeGoal func([]variable, func(*jit.Reaction) bool) goal) []goal {
	newProgressGoal := func(variables []variable, stops func(*jit.Refusal) bool) goal {
		return newOutcomeGoal(variables, func(r *jit.Reaction) bool { return r.Refusal == nil || !stops(r.Refusal) })
	}
	goals := []goal{newProgressGoal([]variable{{key: target.key}}, func(r *jit.Refusal) bool { return r.Block < 0 })}
	if trigger.Action != ir.None {
		action := &target.node.Actions[trigger.Action]
		for id, name := range action.Params {
			goals = append(goals, newProgressGoal(target.param(ir.ParamID(id)), func(r *jit.Refusal) bool { return r.Kind == jit.BadParam && r.Var == name }))
		}
		for b, states := range ir.BlockStates(target.node, action) {
			for c := 0; len(states) > 0 && c < len(action.Blocks[b].Guard); c++ {
				variables := s.collectVariables(target, action.Blocks[b].Guard[c].Cond)
				goals = append(goals, newProgressGoal(variables, func(r *jit.Refusal) bool { return r.Block == b && r.Clause == c }))
			}
		}
	}
	return append(goals, newOutcomeGoal(nil, func(r *jit.Reaction) bool { return r.Outcome == jit.Accepted || r.Outcome == jit.Queued }))
}
