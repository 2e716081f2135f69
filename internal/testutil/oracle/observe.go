package oracle

import (
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
)

// isAmong reports whether a status is in a list of which the empty one stands for all.
func isAmong(states []ir.StateID, status ir.StateID) bool {
	return len(states) == 0 || slices.Contains(states, status)
}

// observeState notes the facts that a store shows by itself.
func (o *oracle) observeState(s *state) {
	for id, entity := range o.program.Entities {
		for _, record := range s.store.Records(ir.EntityID(id)) {
			for i := range entity.Invariants {
				o.observeInvariant(s, entity, record, &entity.Invariants[i])
			}
			for i := range entity.Liveness {
				fact := Fact{Kind: LivenessViolated, Entity: entity.Name, Name: entity.Liveness[i].Name}
				ref := transaction.Ref{Entity: ir.EntityID(id), ID: record.ID()}
				if known, found := o.facts[fact]; (!found || known.IsCycle || known.Length > s.length) && o.isDefinitelyStuck(s, ref, i) {
					o.note(fact, s)
				}
			}
		}
	}
}

func (o *oracle) observeInvariant(s *state, entity *ir.Entity, record *jit.Record, rule *ir.Invariant) {
	if rule.Kind == ir.Ordering || !isAmong(rule.When, jitraw.Status(record)) {
		return
	}
	premise := Fact{Kind: PremiseHolds, Entity: entity.Name, Name: rule.Name}
	if _, found := o.facts[premise]; !found {
		canHold := true
		if rule.Kind == ir.Assertion && rule.Assert.Op == ir.Implies {
			canHold, _ = o.evaluate(s, record, rule.Assert.Args[0])
		}
		if canHold {
			o.note(premise, s)
		}
	}
	if rule.Kind != ir.Assertion {
		return
	}
	if _, canFail := o.evaluate(s, record, rule.Assert); canFail {
		o.note(Fact{Kind: InvariantViolated, Entity: entity.Name, Name: rule.Name}, s)
	}
}

// observeTransaction notes the facts that the transaction into a state shows, and updates the marks of that state.
func (o *oracle) observeTransaction(to *state, result *transaction.Result) {
	o.observeFailures(to, result)
	if o.lenient {
		for _, attempt := range result.OtherAttempts {
			o.observeFailures(to, attempt)
		}
	}
	if p := result.Request.Pending; p != nil {
		o.observePendingWork(to, result, p)
	}
	if !result.Committed() {
		return
	}
	for i := range result.Steps {
		step := &result.Steps[i]
		if step.Created != nil {
			o.observeStatus(to, step.Ref, step.From, true)
		}
		if step.Stepped() {
			o.observeStep(to, step)
			o.observeStatus(to, step.Ref, step.To, false)
		}
		if step.Trigger != nil && step.Outcome != jit.NotSent {
			o.note(o.newReactionFact(ReactionSent, result, i), to)
			if step.Outcome == jit.Accepted {
				o.note(o.newReactionFact(ReactionAccepted, result, i), to)
			}
			if step.Outcome == jit.Refused {
				o.note(o.newReactionFact(ReactionRefused, result, i), to)
			}
		}
	}
	o.updateCallMarks(to, result)
}

func (o *oracle) newReactionFact(kind Kind, result *transaction.Result, index int) Fact {
	step := &result.Steps[index]
	var source transaction.Ref
	if index == 0 {
		source = result.Request.Pending.Source
	} else {
		source = result.Steps[step.Parent].Ref
	}
	return Fact{Kind: kind, Entity: o.program.Entities[source.Entity].Name, Name: step.Trigger.Name, At: step.Trigger.At}
}

// observeFailures notes lost reactions and missing targets.
func (o *oracle) observeFailures(to *state, result *transaction.Result) {
	for _, i := range result.LostReactions() {
		step := &result.Steps[i]
		if step.Outcome == jit.TooDeep {
			o.note(o.newReactionFact(CascadeTooDeep, result, i), to)
			continue
		}
		fact := o.newReactionFact(DroppedReaction, result, i)
		fact.Status = o.engine.StateName(step.Entity, step.From)
		o.note(fact, to)
	}
	if first := &result.Steps[0]; first.Trigger != nil && first.Outcome == jit.Refused {
		o.note(o.newReactionFact(ReactionRefused, result, 0), to)
	}
	for i := 1; i < len(result.Steps); i++ {
		step := &result.Steps[i]
		if step.Refusal == nil || step.Refusal.Kind != jit.NoRecord {
			continue
		}
		source := result.Steps[step.Parent].Ref
		entity, before := o.program.Entities[source.Entity], to.parent.store.Lookup(source)
		if field := entity.Links[step.Trigger.Link].Field; before != nil && field > ir.IDField && jitraw.Get(before, field).Text() == step.ID {
			o.note(Fact{Kind: MissingTarget, Entity: entity.Name, Name: entity.Fields[field].Name}, to)
		}
	}
}

func (o *oracle) observeStep(to *state, step *transaction.Step) {
	entity := o.program.Entities[step.Entity]
	action := &entity.Actions[step.Action]
	o.note(Fact{Kind: BlockFires, Entity: entity.Name, Name: action.Name, At: action.Blocks[step.Block].At}, to)
	if from := &entity.States[step.From]; from.Terminal {
		o.note(Fact{Kind: TerminalExit, Entity: entity.Name, Name: from.Name}, to)
	}
	if step.Underflowed {
		o.note(Fact{Kind: CounterUnderflow, Entity: entity.Name, Name: action.Name}, to)
	}
	for _, i := range step.BrokenEntryRules {
		o.note(Fact{Kind: EntryRuleViolated, Entity: entity.Name, Name: entity.EntryRules[i].Name}, to)
	}
	for i := range entity.Invariants {
		if rule := &entity.Invariants[i]; rule.Kind == ir.NoFurtherTransitions && isAmong(rule.When, step.From) {
			o.note(Fact{Kind: InvariantViolated, Entity: entity.Name, Name: rule.Name}, to)
		}
	}
}

// observeStatus notes that a record is in a status, if only within a transaction.
func (o *oracle) observeStatus(to *state, ref transaction.Ref, status ir.StateID, isCreation bool) {
	entity := o.program.Entities[ref.Entity]
	o.note(Fact{Kind: StatusReached, Entity: entity.Name, Name: entity.States[status].Name}, to)
	for i := range entity.Invariants {
		switch rule, visited := &entity.Invariants[i], (mark{visitedFirst, ref, i}); {
		case rule.Kind != ir.Ordering:
		case status == rule.First:
			to.setMark(visited, true)
		case status == rule.Later && !to.marks[visited]:
			o.note(Fact{Kind: InvariantViolated, Entity: entity.Name, Name: rule.Name}, to)
		}
	}
	for i := range entity.Liveness {
		switch rule, owes := &entity.Liveness[i], (mark{owesTarget, ref, i}); {
		case rule.Kind != ir.Reaches:
		case slices.Contains(rule.Targets, status):
			to.setMark(owes, false)
		case slices.Contains(rule.From, status) || len(rule.From) == 0 && isCreation:
			to.setMark(owes, true)
		}
	}
}

func (o *oracle) observePendingWork(to *state, result *transaction.Result, p *transaction.Pending) {
	entity, first := o.program.Entities[p.Entity], &result.Steps[0]
	note := func(kind Kind, name string) { o.note(Fact{Kind: kind, Entity: entity.Name, Name: name}, to) }
	switch p.Kind {
	case transaction.Timeout:
		name := entity.Actions[p.Action].Name
		if !result.Committed() && !p.AllowsDrop() {
			note(DroppedTimer, name)
		}
		if result.Committed() && first.To == first.From && !slices.Contains(p.Timeout.ResetOn, p.Action) {
			note(TimeoutNotRearmed, name)
		}
	case transaction.Schedule:
		if result.Committed() {
			note(ScheduleAccepted, entity.Actions[p.Action].Name)
		}
	case transaction.Call:
		if result.Committed() && first.To != first.From && to.marks[mark{callRepeated, p.Ref, p.Number}] {
			note(StaleCallback, p.Call.Name)
		}
		if !result.Committed() && !p.AllowsDrop() && !to.marks[mark{callTouched, p.Ref, p.Number}] && o.isCallbackDropped(to, result) {
			note(DroppedCallback, p.Call.Name)
		}
	case transaction.Delivery:
	}
}

// isCallbackDropped reports whether a refused transaction shows that the step of the declared on_failure is refused, or
// that of each on_success for every reply.
func (o *oracle) isCallbackDropped(to *state, result *transaction.Result) bool {
	p := result.Request.Pending
	if result.Request.Failed {
		return p.Call.OnFailure != "" && result.Steps[0].Outcome == jit.Refused
	}
	for _, attempt := range append([]*transaction.Result{result}, result.OtherAttempts...) {
		step := &attempt.Steps[0]
		if step.Outcome != jit.Refused || !o.lenient && step.Action != ir.None && !o.isRefusedForAllParams(to.parent, p.Ref, step.Action) {
			return false
		}
	}
	return len(p.Call.OnSuccess) > 0
}

// updateCallMarks records what a committed transaction did to the records of the calls that are still pending.
func (o *oracle) updateCallMarks(to *state, result *transaction.Result) {
	for _, call := range to.store.AllPending() {
		if call.Kind != transaction.Call {
			continue
		}
		start := 0
		if slices.Contains(result.Started, call) {
			start = call.Step + 1
		}
		exited := mark{callExited, call.Ref, call.Number}
		for i := start; i < len(result.Steps); i++ {
			step := &result.Steps[i]
			if step.Ref != call.Ref || !step.Stepped() {
				continue
			}
			if start == 0 {
				to.setMark(mark{callTouched, call.Ref, call.Number}, true)
			}
			if step.From != step.To {
				to.setMark(exited, true)
			}
			if to.marks[exited] && slices.ContainsFunc(result.Started, func(p *transaction.Pending) bool { return p.Step == i && p.Call == call.Call }) {
				to.setMark(mark{callRepeated, call.Ref, call.Number}, true)
			}
		}
	}
}
