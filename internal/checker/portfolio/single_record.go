package portfolio

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
)

// singleModel is the model of one record of a type.
type singleModel struct {
	*encode.Finite
	replayer *replay.Replayer
	err      error
	events   map[query.EventKey][]singleOccurrence
	// isReceiver is set if a reaction that the model does not run can step the record.
	isReceiver bool
	// reactsToItself is set if the type has a synchronous reaction to the record that sends it.
	reactsToItself bool
	// readsOthers is set if a condition or a constraint reads another record.
	readsOthers bool
	// isIsolated is set if no other record of a loaded type has any bearing on it.
	isIsolated bool
}

type singleOccurrence struct {
	query.Occurrence
	id system.TransitionID
}

func newSingleModel(replayer *replay.Replayer, entity *encode.Entity, starts []ir.StateID) *singleModel {
	m := &singleModel{replayer: replayer, events: map[query.EventKey][]singleOccurrence{}}
	m.Finite, m.err = encode.NewSingle(replayer.Schema, entity, starts)
	for id, t := range m.Transactions {
		for i := range t.Events {
			key := query.EventKey{Kind: t.Events[i].Kind, Block: t.Events[i].Block, Trigger: t.Events[i].Trigger}
			m.events[key] = append(m.events[key], singleOccurrence{query.Occurrence{Transaction: t, Event: &t.Events[i]}, system.TransitionID(id)})
		}
	}
	for a := range entity.Actions {
		m.isReceiver = m.isReceiver || m.IsSentFromOutside(&entity.Actions[a])
	}
	var createsRecords bool // through a reaction, which then has no link
	ir.EachReaction(entity.Entity, func(_ ir.ActionID, trigger *ir.Trigger) {
		m.reactsToItself = m.reactsToItself || entity.IsSelfReaction(trigger)
		createsRecords = createsRecords || trigger.Resolver == ir.Create && trigger.Target != ir.None
	})
	var readsAggregate, readsRelated bool
	ir.EachCondition(entity.Entity, func(condition *ir.Expr, _ *ir.Action) {
		condition.Walk(func(x *ir.Expr) {
			readsAggregate, readsRelated = readsAggregate || x.Op == ir.AggregateRef, readsRelated || x.Op.IsRelated()
		})
	})
	m.readsOthers = entity.HasConstraints() || readsAggregate || readsRelated
	m.isIsolated = !m.isReceiver && !createsRecords && !entity.HasConstraints() && !readsAggregate && !slices.ContainsFunc(entity.Links, func(link ir.Link) bool {
		return link.Target != ir.None && (link.Target != entity.ID || link.Field != ir.IDField)
	})
	return m
}

// fitsSingleRecord reports whether a property is about the steps of one record, and the reactions that it sends itself.
func (p *Property) fitsSingleRecord() bool {
	return p.FairRule == nil && (p.Escape == nil || p.Escape.Allows == nil) &&
		!slices.ContainsFunc(p.Events, func(key query.EventKey) bool { return key.Trigger != nil && !p.Entity.IsSelfReaction(key.Trigger) })
}

func (p *Property) isAboutReactions() bool { return len(p.Events) > 0 && p.Events[0].Trigger != nil }

// canDecide reports whether the model has each transaction that bears on a property that fits a single record. One that
// another record starts can be at any depth, and go on after a reaction is lost.
func (m *singleModel) canDecide(p *Property) bool {
	return !p.isAboutReactions() || m.InlinesSelf() && !slices.ContainsFunc(p.Events, func(key query.EventKey) bool {
		return slices.ContainsFunc(m.events[query.EventKey{Kind: encode.Sent, Trigger: key.Trigger}], func(o singleOccurrence) bool {
			return m.IsSentFromOutside(&m.Entity.Actions[o.Transaction.Action])
		})
	})
}

// searchSingleRecords puts properties to the single-record models of their types, side by side.
func (c *Component) searchSingleRecords(properties []*Property, chooseEffort func(*singleModel) Effort) {
	var types []*encode.Entity
	byType := map[*encode.Entity][]*Property{}
	for _, p := range properties {
		if p.fitsSingleRecord() {
			if byType[p.Entity] == nil {
				types = append(types, p.Entity)
			}
			byType[p.Entity] = append(byType[p.Entity], p)
		}
	}
	models := make([]*singleModel, len(types))
	c.solver.ParallelFor(len(types), func(i int) {
		if c.ctx.Err() != nil {
			return
		}
		if models[i] = c.singles[types[i]]; models[i] == nil {
			models[i] = newSingleModel(c.replayer, types[i], nil)
		}
		c.solveSingle(models[i], slices.DeleteFunc(byType[types[i]], func(p *Property) bool { return !models[i].canDecide(p) }), chooseEffort(models[i]))
	})
	for i, model := range models {
		c.singles[types[i]] = model
	}
}

// FindCarriedSteps sets the answer of each property to what a record can do that a carry has left in one of some states,
// with any values. It replays nothing, so Unknown stands for reachable.
func (c *Component) FindCarriedSteps(entity *encode.Entity, starts []ir.StateID, properties []*Property) {
	c.solveSingle(newSingleModel(c.replayer, entity, starts), properties, Refined)
}

func (c *Component) solveSingle(m *singleModel, properties []*Property, effort Effort) {
	goals, runs := make([]Goal, len(properties)), make([]*replay.Run, len(properties))
	var sys *system.System
	modelLengths := make([]int64, len(properties)) // a repair can make a run longer than the model's trace
	for i, p := range properties {
		if m.err != nil {
			break
		}
		q, endings := m.encodeQuery(p)
		goals[i] = Goal{Query: q, Requirement: p.Requirement, NeedsFinalState: p.Escape != nil || p.SingleRecord, MayEditTraces: m.mergesCascades(p)}
		goals[i].Confirm = func(trace *system.Trace) bool {
			if p.Escape != nil && p.Escape.Passes != nil && m.reactsToItself {
				return false // the system has no state within a cascade
			}
			if p.Requirement == Witness && trace.Len() > replay.MaxSteps {
				return m.isIsolated && sys.IsFeasible(trace) // it is not printed, so arithmetic may stand in for the runtime
			}
			run := m.replayWithEnding(p, trace, endings)
			if run != nil && p.Requirement != Witness {
				runs[i], modelLengths[i] = run, trace.Len()+int64(min(len(endings), 1))
			}
			return run != nil
		}
	}
	if m.err == nil {
		sys, m.err = m.BuildSystem()
	}
	if m.err != nil {
		return
	}
	for i, result := range c.solver.Solve(c.ctx, sys, goals, effort) {
		switch p := properties[i]; {
		case result.Outcome != system.Unknown:
			p.Answer = Answer{Outcome: result.Outcome, Engine: result.Engine, Run: runs[i], Trivial: result.Trivial}
			p.isShortest = result.Shortest && !m.isReceiver && (runs[i] == nil || runs[i].Len() <= modelLengths[i])
		case effort == Full && m.isIsolated:
			p.Reason = result.Reason
		}
	}
}

// encodeQuery returns a property as a query. If the query ends in a state from which a transaction that the system
// leaves out is to follow, it returns the candidates for that too.
func (m *singleModel) encodeQuery(p *Property) (q system.Query, endings []*encode.Transaction) {
	defer m.LimitWork()()
	t, record := m.Terms, m.RecordOf(m.Entity)
	addCase := func(id system.TransitionID, condition term.Term) {
		if condition != term.False {
			q.Cases = append(q.Cases, system.Case{Transition: id, Condition: condition})
		}
	}
	inState := func(condition term.Term) []system.Case {
		return []system.Case{{Transition: system.NoTransition, Condition: condition}}
	}
	switch {
	case p.State != nil:
		q.Cases = inState(p.State(record))
	case p.Escape != nil && p.Escape.Target != nil:
		q = system.Query{Cases: inState(p.Escape.From(record)), TargetUnreachable: true, Target: p.Escape.Target(record)}
	case p.Escape != nil:
		stuck := []term.Term{p.Escape.From(record)}
		for _, transaction := range m.Transactions {
			if !transaction.Refused {
				stuck = append(stuck, t.Not(t.ExistsParams(transaction.Guard)))
			}
		}
		q.Cases = inState(t.And(stuck...))
	case p.Transaction != nil:
		for id, transaction := range m.Transactions {
			addCase(system.TransitionID(id), p.Transaction(transaction))
		}
		for _, transaction := range m.Covered {
			if condition := p.Transaction(transaction); condition != term.False {
				q.Cases, endings = append(q.Cases, inState(condition)...), append(endings, transaction)
			}
		}
	}
	for _, key := range p.Events {
		for _, o := range m.events[key] {
			if condition := p.encodeEvent(o.Occurrence); !p.isAboutReactions() {
				addCase(o.id, t.And(o.Transaction.Guard, condition))
			} else if condition != term.False { // the transaction may be refused
				q.Cases, endings = append(q.Cases, inState(condition)...), append(endings, o.Transaction)
			}
		}
	}
	return q, endings
}

// replayWithEnding returns the first run that shows the property, of the trace with each of the endings if it has any.
func (m *singleModel) replayWithEnding(p *Property, trace *system.Trace, endings []*encode.Transaction) *replay.Run {
	if len(endings) == 0 {
		return m.replayTrace(p, trace, nil, false)
	}
	if p.Shows == nil {
		return nil // nothing would tell a wrong ending
	}
	for _, last := range endings {
		for _, commits := range [...]bool{false, true} {
			if run := m.replayTrace(p, trace, last, commits); run != nil {
				return run
			}
		}
	}
	return nil
}

// replayTrace returns the run of a trace on a store with no other record, or nil if that does not show the property.
func (m *singleModel) replayTrace(p *Property, trace *system.Trace, last *encode.Transaction, lastCommits bool) *replay.Run {
	evaluateIn := func(values term.Valuation) func(term.Term) int64 {
		return func(x term.Term) int64 {
			return m.Terms.Evaluate(x, func(v term.Var) int64 {
				if value, known := values[v]; known {
					return value
				}
				return m.Terms.Variable(v).DefaultValue
			})
		}
	}
	steps := []encode.Step{m.DecodeCreation(evaluateIn(trace.Initial))}
	addStep := func(transaction *encode.Transaction, choices term.Valuation, repeat int64) {
		step := transaction.Decode(evaluateIn(choices), !transaction.Refused)
		step.ID, step.Repeat = steps[0].ID, repeat
		steps = append(steps, step)
	}
	for _, step := range trace.Steps {
		addStep(m.Transactions[step.Transition], step.Choices, step.Repeat)
	}
	if last != nil {
		addStep(last, trace.FinalChoices, 1)
		steps[len(steps)-1].Commits = lastCommits
	}
	shows := func(run *replay.Run) bool {
		if p.Shows == nil && p.When == nil && p.Events != nil && !p.endsWithStep(run) {
			return false // a havoc variable has made the model send a reaction that the runtime does not
		}
		return (trace.FinalState == nil || m.isFinalState(run, trace.FinalState)) && (p.Shows == nil || p.Shows(run))
	}
	follow := func(steps []encode.Step) *replay.Run {
		return m.replayer.Start(p.Requirement == Witness).Extend(&replay.Trace{Steps: steps, Entity: m.Entity.ID, Focus: steps[0].ID, Shows: shows})
	}
	run := follow(steps)
	if run != nil || !m.mergesCascades(p) {
		return run
	}
	merged := m.replayer.MergeCascades(steps)
	if run = follow(merged); run == nil && len(merged) > 2 {
		run = follow(merged[:len(merged)-1]) // the last step may only probe what the cascade before it has done
	}
	return run
}

// mergesCascades reports whether a rejected trace is tried again without the steps that the runtime takes as reactions.
// That needs a property whose Shows is its whole evidence.
func (m *singleModel) mergesCascades(p *Property) bool {
	_, isTestedInFull := p.makeForwardGoal()
	return !m.InlinesSelf() && m.reactsToItself && p.Shows != nil && isTestedInFull
}

// isFinalState reports whether a run leaves its record as the model does, for a property about all that can follow.
func (m *singleModel) isFinalState(run *replay.Run, state term.Valuation) bool {
	for entry := run.Last(); entry != nil; entry = entry.Previous {
		if slices.ContainsFunc(entry.Steps[1:], func(step transaction.Step) bool {
			return step.Stepped() && step.Ref == run.Focus && (!m.InlinesSelf() || !m.Entity.IsSelfReaction(step.Trigger))
		}) {
			return false // the system takes it for a transaction of its own
		}
	}
	read := func(f ir.FieldID) value.Value { return run.ReadField(run.Focus, f) }
	return m.Matches(state, jitraw.Status(run.Record()), read, run.Resolve)
}
