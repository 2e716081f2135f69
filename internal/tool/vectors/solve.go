package vectors

import (
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
)

// How many values are tried for one vector, besides one for each variable of each goal. The lower limit is for a
// reaction that is to fail, which many cannot: the search then tries every way to satisfy the unrelated guards.
const (
	maxAttempts        = 5000
	maxFailureAttempts = 250
)

// goal is a constraint on a test case, which only some variables bear on.
type goal struct {
	variables   []variable
	isSatisfied func() bool
}

// hint is a test whose constants are worth trying for its variables.
type hint struct {
	test      *ir.Expr
	frame     frame
	variables []variable
}

// satisfyGoals chooses values with which every goal is met, and reports whether it found some.
func (s *testCase) satisfyGoals(goals []goal) bool {
	if len(goals) == 0 {
		return true
	}
	open := slices.IndexFunc(goals[0].variables, func(v variable) bool { _, chosen := s.chosen[v]; return !chosen })
	if open < 0 {
		return goals[0].isSatisfied() && s.satisfyGoals(goals[1:])
	}
	v := goals[0].variables[open]
	for candidate := range s.candidates(v) {
		if s.budget--; s.budget < 0 || s.ctx.Err() != nil {
			break
		}
		if s.choose(v, candidate); s.satisfyGoals(goals) {
			return true
		}
	}
	s.choose(v, s.defaultValue(v))
	delete(s.chosen, v)
	return false
}

// buildGoals returns the goals that make a condition of the request's record true or false, each as small as can be.
func (s *testCase) buildGoals(f frame, cond *ir.Expr, truth bool) (goals []goal) {
	switch {
	case cond.Op == ir.Not:
		return s.buildGoals(f, cond.Args[0], !truth)
	case cond.Op == ir.And && truth, cond.Op == ir.Or && !truth:
		for _, arg := range cond.Args {
			goals = append(goals, s.buildGoals(f, arg, truth)...)
		}
		return goals
	}
	return []goal{{s.collectVariables(f, cond), func() bool { return s.holds(cond, truth, f.after) }}}
}

// collectVariables returns the variables of a condition, and keeps its tests as hints.
func (s *testCase) collectVariables(f frame, cond *ir.Expr) []variable {
	cond.Walk(func(x *ir.Expr) {
		if isTest(x) {
			s.hints = append(s.hints, hint{x, f, s.variables(f, x)})
		}
	})
	return s.variables(f, cond)
}

func isTest(x *ir.Expr) bool { return x.Op.Class() == ir.TestClass }

func (s *testCase) variables(f frame, x *ir.Expr) (all []variable) {
	x.Walk(func(x *ir.Expr) {
		switch {
		case x.Op == ir.Status:
			all = append(all, variable{key: f.key})
		case x.Op == ir.FieldRef:
			all = append(all, s.field(f, x.Field)...)
		case x.Op == ir.ParamRef:
			all = append(all, f.param(x.Param)...)
		case x.Op == ir.AggregateRef:
			all = append(all, newAggregateVariable(jitraw.Entity(s.tables, x.Entity).Aggregates()[x.Aggregate]))
		case x.Op.IsRelated():
			target := f.defaultTarget(x.Link)
			if param := f.node.ParamRead(x); param != ir.None {
				all = append(all, f.param(param)...)
			}
			all = append(append(all, s.field(f, f.node.Links[x.Link].Field)...), variable{key: target})
			if x.Op == ir.RelatedField && x.Field > ir.IDField {
				all = append(all, variable{target, s.entities[target.entity].Fields[x.Field].Name})
			}
		}
	})
	return all
}

// field returns the variables that make a field.
func (s *testCase) field(f frame, id ir.FieldID) (all []variable) {
	if id <= ir.IDField {
		return nil
	}
	if f.after {
		for _, param := range s.listWriters(id) {
			all = append(all, s.root.param(param)...)
		}
	}
	return append(all, variable{f.key, f.node.Fields[id].Name})
}
