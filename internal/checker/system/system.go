package system

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
)

// System is a transition system. Its initial states are the product of its variables' Initial sets. In a step, one
// transition gets values for its choice variables; if its guard holds, its updates are applied simultaneously.
type System struct {
	Terms       *term.Store
	StateVars   []term.Var // ascending
	Transitions []Transition
}

// transitionByID returns nil for a transition that is not in this slice.
func (s *System) transitionByID(id TransitionID) *Transition {
	if i, found := slices.BinarySearchFunc(s.Transitions, id, func(r Transition, id TransitionID) int { return int(r.ID - id) }); found {
		return &s.Transitions[i]
	}
	return nil
}

// IsGuard reports whether c is exactly the guard of one of the system's transitions.
func (s *System) IsGuard(c Case) bool {
	transition := s.transitionByID(c.Transition)
	return transition != nil && transition.Guard == c.Condition
}

// TransitionID is the index of a transition in the unsliced System. Slices keep it.
type TransitionID int32

// NoTransition marks a Case that is a condition on a state.
const NoTransition TransitionID = -1

// Transition is a guarded command.
type Transition struct {
	ID      TransitionID
	Guard   term.Term
	Updates []Update // of distinct variables; the others keep their values
}

// Update assigns Value, evaluated before the step, to Var.
type Update struct {
	Var   term.Var
	Value term.Term
}

// Query asks whether a state is reachable in which one of the cases holds for some values of its choice variables.
type Query struct {
	Cases []Case
	// TargetUnreachable also requires that no state satisfying Target is reachable from that state, itself included.
	// The query then has one case, with NoTransition, and neither it nor Target has a choice variable.
	TargetUnreachable bool
	Target            term.Term
}

// Case is one disjunct of a Query.
type Case struct {
	// Transition, unless it is NoTransition, is the last step of the trace, with choices that satisfy Condition.
	// Condition then implies its guard. A slice need not contain the transition.
	Transition TransitionID
	Condition  term.Term
}

// Outcome is the verdict on a Query.
type Outcome uint8

// The outcomes.
const (
	Unknown     Outcome = iota
	Unreachable         // proved: no run satisfies the query
	Reachable           // QueryResult.Trace satisfies the query
)

// QueryResult is an engine's result for a Query.
type QueryResult struct {
	Outcome Outcome
	Trace   *Trace
	Reason  string // for Unknown: the cause, and what would decide the query
}

// BlockedCube is a conjunction of literals that holds in no reachable state.
type BlockedCube []Literal

// Literal is the condition that Var is in Set.
type Literal struct {
	Var term.Var
	Set term.Set
}
