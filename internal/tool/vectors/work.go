package vectors

import (
	"maps"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/value"
)

// This file has the vectors that only [TransactionProtocol] can express.

// maxRepairAttempts bounds the transactions that are run to make the transaction of one vector commit.
const maxRepairAttempts = 300

// runLazily runs a transaction on the present values. The world lists the records that it read.
func (s *testCase) runLazily(q *Question) (*world, *transaction.Result) {
	w := s.newWorld()
	request, _, err := q.decodeRequest(s.engine)
	if err != nil {
		return w, nil
	}
	result, _ := s.engine.Execute(s.ctx, lazyStore{w, s.engine}, request, new(w.newOptions())) // nil after an error
	return w, result
}

// addTransaction adds a vector with the records that its transaction reads, each with its running timeout. The record of
// the request also gets one pending instance of each call, to show which of them a step cancels.
func (s *testCase) addTransaction(what string, q Question, extraRecords ...Record) {
	discovered, result := s.runLazily(&q)
	if result == nil || result.Refusal != nil && result.Refusal.Reason == transaction.TooLarge {
		return
	}
	q.Records = slices.Concat([]Record{}, discovered.listed, extraRecords)
	w := newWorld(s.tables, func(key) (Record, bool) { return Record{}, false })
	for _, r := range q.Records {
		record, err := w.load(r)
		if err != nil {
			return
		}
		if entity, loaded := s.engine.EntityID(r.Entity); loaded {
			q.Pending = s.appendPendingWork(q.Pending, entity, record)
		}
	}
	outcome, result, err := w.runTransaction(s.engine, &q)
	if err != nil || !s.addVector(what, &q, outcome) {
		return
	}
	s.recordTransactionCoverage(result)
	for _, claim := range result.Keys {
		id := transaction.Key{Entity: claim.Entity, Index: claim.Index, Text: q.Request.Entity + "." + q.Request.Action}
		if claim.Release || s.coveredKeys[id] {
			continue
		}
		s.coveredKeys[id] = true
		node := s.engine.Entity(claim.Entity)
		claimant, _ := result.View.Lookup(transaction.Ref{Entity: claim.Entity, ID: claim.ID}) // it is cached
		holder, _ := s.record(key{node.Name, "key-holder"})
		for _, field := range node.Keys[claim.Index].Fields {
			if name := node.Fields[field].Name; field != ir.IDField {
				holder.Fields[name] = claimant.Get(name)
			}
		}
		s.addTransaction(what+", with the key "+node.Keys[claim.Index].Name+" taken", q, holder)
	}
}

func (s *testCase) appendPendingWork(pending []Work, entity ir.EntityID, record *jit.Record) []Work {
	var all []Work
	if timeout := s.engine.NewTimeout(entity, record); timeout != nil {
		all = append(all, encodeWork(s.engine, timeout))
		all[0].Seconds = 1 // so that a restart shows
	}
	if (key{record.Entity().Name(), record.ID()}) == s.root.key {
		all = append(all, s.listCalls()...)
	}
	for _, work := range all {
		if !slices.ContainsFunc(pending, func(other Work) bool {
			return other.Kind == work.Kind && other.Entity == work.Entity && other.ID == work.ID && other.Name == work.Name
		}) {
			pending = append(slices.Clip(pending), work)
		}
	}
	return pending
}

// listCalls returns one pending call on the record of the request for each name that its type calls.
func (s *testCase) listCalls() (calls []Work) {
	node := s.root.node
	for i := 0; i < len(node.Actions) && len(node.Calls) > 0; i++ {
		for _, block := range node.Actions[i].Blocks {
			for _, effect := range block.Effects {
				for _, id := range effect.Calls {
					if name := node.Calls[id].Name; !slices.ContainsFunc(calls, func(w Work) bool { return w.Name == name }) {
						calls = append(calls, Work{Kind: transaction.Call, Entity: node.Name, ID: s.root.id, Name: name, Action: node.Actions[i].Name})
					}
				}
			}
		}
	}
	return calls
}

func (s *testCase) recordTransactionCoverage(result *transaction.Result) {
	first := &result.Steps[0]
	if first.Action != ir.None && first.Block != ir.None {
		block := &s.root.node.Actions[first.Action].Blocks[first.Block]
		s.accepted[block] = s.accepted[block] || result.Committed()
		if first.Refusal != nil && first.Refusal.Clause >= 0 {
			s.refused[&block.Guard[first.Refusal.Clause]] = true
		}
	}
	for _, step := range result.Steps[1:] {
		if step.Depth == 1 && step.Outcome != jit.NotSent && step.Outcome != jit.NotLoaded {
			s.sent[step.Trigger] = true
		}
	}
}

// repair changes variables that no goal has chosen, one at a time, for as long as that takes the transaction further. A
// transaction that does not commit shows no effect, and goals speak only of the request and of one reaction.
func (s *testCase) repair(goals []goal) {
	run := func() *transaction.Result {
		_, result := s.runLazily(&Question{Request: *s.request()})
		return result
	}
	attemptCount := 0
	for result, improved := run(), true; improved && result != nil && !result.Committed(); {
		improved = false
		for _, v := range s.listBlamedVariables(result) {
			if _, chosen := s.chosen[v]; chosen || improved {
				continue
			}
			for candidate := range s.candidates(v) {
				if attemptCount++; attemptCount > maxRepairAttempts {
					break
				}
				s.choose(v, candidate)
				next := run()
				if improved = next != nil && slices.Compare(measureProgress(next), measureProgress(result)) > 0 &&
					!slices.ContainsFunc(goals, func(g goal) bool { return !g.isSatisfied() }); improved {
					result = next
					break
				}
			}
			if !improved {
				s.choose(v, s.defaultValue(v))
				delete(s.chosen, v)
			}
		}
	}
}

// measureProgress orders the results of one request by how far the transaction got.
func measureProgress(result *transaction.Result) []int {
	if result.Committed() {
		return []int{2}
	}
	if step := &result.Steps[result.Refusal.Step]; step.Refusal != nil {
		return []int{0, result.Refusal.Step, min(step.Refusal.Block, 0), step.Refusal.Clause}
	}
	return []int{1} // a store constraint aborts it
}

// listBlamedVariables returns the variables on which the refusal of a transaction may depend.
func (s *testCase) listBlamedVariables(result *transaction.Result) []variable {
	step := &result.Steps[result.Refusal.Step]
	node := s.engine.Entity(step.Entity)
	f := frame{key: key{node.Name, step.ID}, node: node, param: func(ir.ParamID) []variable { return nil }}
	if result.Refusal.Step == 0 {
		f = s.root
	}
	variables := []variable{{key: f.key}}
	switch refusal := step.Refusal; {
	case refusal != nil && result.Refusal.Step == 0:
		return nil // the goals have decided that
	case refusal != nil && refusal.Clause >= 0:
		return s.collectVariables(f, node.Actions[step.Action].Blocks[refusal.Block].Guard[refusal.Clause].Cond)
	case refusal != nil && refusal.Kind == jit.BadParam && step.Depth == 1:
		after := s.root
		after.after = true
		for _, arg := range step.Trigger.Args {
			variables = append(variables, s.variables(after, arg.From)...)
		}
	case refusal == nil:
		f.after = result.Refusal.Step == 0
		for _, rule := range node.FieldInvariants {
			variables = append(variables, s.collectVariables(f, rule.Assert)...)
		}
		for _, rule := range node.CrossInvariants {
			variables = append(variables, s.collectVariables(f, rule.Assert)...)
		}
	}
	return variables
}

// coverSenders sends the block's action by each kind of sender, and by each kind of pending work that names it.
func (s *testCase) coverSenders() {
	if !s.solve(s.guard) {
		return
	}
	node, request := s.root.node, *s.request()
	for _, sender := range []string{spec.ClientSender, spec.TimerSender, spec.IntegrationSender} {
		if s.action.Senders != nil {
			request.Sender = sender
			s.addTransaction("sent by "+sender, Question{Request: request})
		}
	}
	addWork := func(what string, work Work, action string, reply values) {
		s.addTransaction(what, Question{Pending: []Work{work}, Request: Request{Entity: node.Name, ID: s.root.id, Action: action, Params: reply, Work: new(0)}})
	}
	work := Work{Entity: node.Name, ID: s.root.id, Action: s.action.Name, Params: request.Params}
	for _, call := range s.listCalls() {
		definition := &node.Calls[slices.IndexFunc(node.Calls, func(c ir.OutsideCall) bool { return c.Name == call.Name })]
		if slices.Contains(definition.OnSuccess, s.action.Name) {
			addWork("the call "+call.Name+" succeeds", call, "", request.Params)
		}
	}
	for _, source := range s.program.Entities {
		ir.EachReaction(source, func(_ ir.ActionID, trigger *ir.Trigger) {
			if trigger.Async && trigger.Type == node.Name && trigger.ActionName == s.action.Name {
				work.Kind, work.Name = transaction.Delivery, trigger.Name
				addWork("the reaction "+trigger.Name+" is delivered", work, "", nil)
			}
		})
	}
	for _, timeout := range node.Timeouts {
		if node.Actions[timeout.Action].Name == s.action.Name && slices.Contains(s.states, timeout.State) {
			s.choose(variable{key: s.root.key}, value.OfString(node.States[timeout.State].Name))
			work.Kind, work.Name = transaction.Timeout, ""
			addWork("the timeout of "+node.States[timeout.State].Name+" fires", work, "", nil)
		}
	}
}

// coverEntity creates a record, and lets each call fail in each status.
func (g *generator) coverEntity(node *ir.Entity) {
	s := g.newTestCase(node, nil, &ir.Block{}, []ir.StateID{node.Initial})
	record, _ := s.record(s.root.key)
	inputs := maps.Clone(record.Fields)
	maps.DeleteFunc(inputs, func(name string, _ value.Value) bool { return !node.Fields[node.FindField(name)].Input })
	s.addTransaction("with no inputs", Question{Request: Request{Entity: node.Name, ID: textPrefix + "id", Create: true}})
	s.addTransaction("with inputs", Question{Request: Request{Entity: node.Name, ID: textPrefix + "id", Params: inputs, Create: true}})
	s.addTransaction("with an id that is taken", Question{Request: Request{Entity: node.Name, ID: s.root.id, Create: true}})
	for _, call := range s.listCalls() {
		for _, state := range node.States {
			s.choose(variable{key: s.root.key}, value.OfString(state.Name))
			s.addTransaction("the call "+call.Name+" fails in "+state.Name, Question{
				Pending: []Work{call}, Request: Request{Entity: node.Name, ID: s.root.id, Work: new(0), Error: textPrefix + "error"},
			})
		}
	}
}
