package vectors

import (
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// evaluation caches the runtime's evaluation of a test case's present values. It serves one goal after another, so that a long
// guard does not build its record once for each clause.
type evaluation struct {
	// Before the step. They are nil until a goal asks.
	world  *world
	record *jit.Record
	action *jit.Action
	params *jit.Params

	ran     bool
	cascade *jit.Cascade // nil if the request is refused
}

func (s *testCase) newWorld() *world {
	w := newWorld(s.tables, s.record)
	w.listMembers = s.listMembers
	return w
}

// choose gives a variable a value.
func (s *testCase) choose(v variable, chosen value.Value) {
	was := s.value(v)
	s.chosen[v] = chosen
	switch t := &s.evaluation; {
	case was.Equal(chosen):
	case t.record != nil && v.key == s.root.key && v.name != "":
		jitraw.Set(t.record, s.root.node.FindField(v.name), chosen)
		t.ran = false
	default:
		*t = evaluation{}
	}
}

// holds asks the runtime whether a condition is as expected on the request's record, before its step or after it.
func (s *testCase) holds(cond *ir.Expr, want, after bool) bool {
	t := &s.evaluation
	if s.action == nil { // the test case is a record alone
		w := s.newWorld()
		record, _ := w.Record(s.root.entity, s.root.id)
		if record == nil {
			return false
		}
		holds, err := jitraw.Holds(record, cond, w)
		return err == nil && holds == want
	}
	if t.record == nil {
		w, request := s.newWorld(), s.request()
		r, action, err := w.resolve(request)
		if err != nil {
			return false
		}
		t.world, t.record, t.action, t.params = w, r, action, action.Params(request.Params)
	}
	if !after {
		return jitraw.HoldsIn(t.action, t.record, t.params, cond, t.world) == want
	}
	r := t.record.Clone()
	if !t.action.Step(r, t.params, t.world).Accepted() {
		return false
	}
	t.world.live[s.root.key] = r // for an aggregate over the record's own type
	holds, err := jitraw.Holds(r, cond, t.world)
	t.world.live[s.root.key] = t.record
	t.world.generatedCount = 0
	return err == nil && holds == want
}

// reaction asks the runtime for the outcome of one of the request's own reactions. It is nil if its turn does not come.
func (s *testCase) reaction(trigger *ir.Trigger) *jit.Reaction {
	t := &s.evaluation
	if !t.ran {
		t.cascade, _ = s.newWorld().run(s.request())
		t.ran = true
	}
	if t.cascade == nil && trigger.Rollback {
		return s.findRolledBackReaction(trigger)
	}
	for i := 0; t.cascade != nil && i < len(t.cascade.Reactions); i++ {
		if r := &t.cascade.Reactions[i]; r.Depth == 1 && jitraw.Trigger(r) == trigger {
			return r
		}
	}
	return nil
}

// findRolledBackReaction runs a transaction, which unlike a cascade lists its reactions when it is refused.
func (s *testCase) findRolledBackReaction(trigger *ir.Trigger) *jit.Reaction {
	request := s.request()
	request.Sender = s.chooseSender()
	w, result := s.runLazily(&Question{Request: *request})
	for i := 1; result != nil && i < len(result.Steps); i++ {
		if step := &result.Steps[i]; step.Depth == 1 && step.Trigger == trigger {
			return &jit.Reaction{Record: w.live[key{trigger.Type, step.ID}], Outcome: step.Outcome, Refusal: step.Refusal, Created: step.Created != nil}
		}
	}
	return nil
}
