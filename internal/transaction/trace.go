package transaction

import (
	"cmp"
	"context"
	"fmt"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/value"
)

var (
	senders = map[PendingKind]finding.Sender{
		Timeout: finding.TimerSender, Schedule: finding.TimerSender, Call: finding.IntegrationSender, Delivery: finding.DeliverySender,
	}
	// outcomes lacks jit.NotSent, since a trace lists such triggers apart from its reactions.
	outcomes = map[jit.Outcome]finding.Outcome{
		jit.Accepted: finding.Accepted, jit.NotLoaded: finding.Accepted, jit.Refused: finding.Refused,
		jit.TooDeep: finding.TooDeep, jit.Queued: finding.Queued,
	}
)

// DescribeCreation returns a client's creation as an entry of a finding's Setup. Before is the index of the trace entry
// that follows it, which describes the same transaction if the creation has an action.
func (e *Engine) DescribeCreation(result *Result, before int) finding.Record {
	step := &result.Steps[0]
	entity := &e.entities[step.Entity]
	return finding.Record{
		Entity: entity.Name, ID: step.ID, Before: before, Status: entity.States[entity.Initial].Name, Fields: result.Request.Inputs,
		SameTransaction: !result.Request.IsBareCreation(),
	}
}

// Describe returns a transaction other than a bare creation as an entry of a finding's Trace, with Repeat 1.
func (e *Engine) Describe(result *Result) finding.Request {
	first := &result.Steps[0]
	entry := finding.Request{
		Entity: e.entities[first.Entity].Name, ID: first.ID, Action: e.ActionName(first.Entity, first.Action), Repeat: 1,
		From: e.StateName(first.Entity, first.From), To: e.StateName(first.Entity, first.To), Block: first.Block,
		Failed: result.Request.Failed,
	}
	if len(first.Params) > 0 {
		entry.Params = first.Params
	}
	if p := result.Request.Pending; p != nil {
		entry.Sender, entry.Pending, entry.Trigger = senders[p.Kind], p.Number, p.Name()
	}
	switch refusal := result.Refusal; {
	case refusal == nil:
	case refusal.Reason == StepRefused:
		entry.Action, entry.Refusal = refusal.Cause.Action, refusal.Cause.Reason()
	default:
		entry.Refusal = refusal.Message
	}
	for _, read := range result.Reads {
		entry.Reads = append(entry.Reads, finding.Read{Entity: read.Entity, Reference: read.ID, Status: read.Status})
	}
	for i := 1; i < len(result.Steps); i++ {
		step := &result.Steps[i]
		if step.Outcome == jit.NotSent {
			if step.EmptyField != "" {
				entry.Unsent = append(entry.Unsent, finding.UnsentTrigger{
					Depth: step.Depth, Trigger: step.Trigger.Name, Field: step.EmptyField, Before: len(entry.Reactions),
				})
			}
			continue
		}
		reaction := finding.Reaction{
			Depth: step.Depth, Trigger: step.Trigger.Name, Entity: step.Trigger.Type, ID: step.ID, Block: step.Block,
			Created: step.Created != nil, DropOK: step.Trigger.AllowsDrop(), Action: step.Trigger.ActionName,
			Outcome: outcomes[step.Outcome], From: e.StateName(step.Entity, step.From),
		}
		if step.Outcome == jit.Accepted {
			reaction.To = e.StateName(step.Entity, step.To)
		}
		if step.Refusal != nil {
			reaction.Reason = step.Refusal.Reason()
		}
		entry.Reactions = append(entry.Reactions, reaction)
	}
	return entry
}

// StateName returns the name of a status, or "" for ir.None.
func (e *Engine) StateName(entity ir.EntityID, state ir.StateID) string {
	if state == ir.None {
		return ""
	}
	return e.entities[entity].States[state].Name
}

// Replay runs a finding's Setup and Trace, and calls visit, unless it is nil, after each transaction. Visit gets the
// index in trace, or ir.None for a bare creation, and its error ends the replay. The result of a repetition is valid
// only until the next repetition of the same entry. It is an error if a creation is refused, or
// if an entry is refused and has no Refusal, or the reverse.
func (m *Memory) Replay(setup []finding.Record, trace []finding.Request, visit func(index int, result *Result) error) error {
	if visit == nil {
		visit = func(int, *Result) error { return nil }
	}
	creations := map[int][]*finding.Record{}
	for i := range setup {
		index := min(max(setup[i].Before, 0), len(trace))
		creations[index] = append(creations[index], &setup[i])
	}
	for index := 0; ; index++ {
		var creation *finding.Record // in the transaction of the entry
		for _, record := range creations[index] {
			if record.SameTransaction && index < len(trace) && creation == nil {
				creation = record
				continue
			}
			result, err := m.RunCreation(record)
			if err == nil && !result.Committed() {
				err = fmt.Errorf("the creation of %s %q is refused: %s", record.Entity, record.ID, result.Refusal.Message)
			}
			if err == nil {
				err = visit(ir.None, result)
			}
			if err != nil {
				return err
			}
		}
		if index == len(trace) {
			return nil
		}
		if err := m.replayEntry(index, &trace[index], creation, visit); err != nil {
			return err
		}
	}
}

func (m *Memory) replayEntry(index int, entry *finding.Request, creation *finding.Record, visit func(int, *Result) error) error {
	request, err := m.parseTransaction(entry, creation)
	var reused *transaction
	if entry.Repeat > 1 {
		reused = m.engine.newTransaction(context.Background(), m, &m.Options)
	}
	for range max(entry.Repeat, 1) {
		var result *Result
		if err == nil {
			result, err = m.runWithReads(request, entry.Reads, reused)
		}
		switch {
		case err != nil:
			return fmt.Errorf("step %d: %w", index+1, err)
		case !result.Committed() && entry.Refusal == "":
			return fmt.Errorf("step %d is refused: %s", index+1, result.Refusal.Message)
		case result.Committed() && entry.Refusal != "":
			return fmt.Errorf("step %d commits, although the trace says that it is refused: %s", index+1, entry.Refusal)
		}
		if err := visit(index, result); err != nil {
			return err
		}
	}
	return nil
}

// RunCreation runs one entry of a finding's Setup.
func (m *Memory) RunCreation(record *finding.Record) (*Result, error) {
	entity, loaded := m.engine.EntityID(record.Entity)
	if !loaded {
		return nil, fmt.Errorf("unknown entity type %q", record.Entity)
	}
	request := Create(entity, record.ID, record.Fields)
	request.Caller = parseCaller(record.Caller)
	return m.Run(request)
}

// RunEntry runs one entry of a finding's Trace once, whatever its Repeat. Its Reads answer the hooks in order; a read
// beyond them goes to the hooks of m.Options. Creation is nil, or the entry of Setup that is in the same transaction.
func (m *Memory) RunEntry(entry *finding.Request, creation *finding.Record) (*Result, error) {
	request, err := m.parseTransaction(entry, creation)
	if err != nil {
		return nil, err
	}
	return m.runWithReads(request, entry.Reads, nil)
}

func (m *Memory) runWithReads(request Request, reads []finding.Read, reused *transaction) (*Result, error) {
	if len(reads) == 0 {
		return m.run(request, reused)
	}
	defer m.installReads(reads)()
	return m.run(request, reused)
}

// installReads makes the hooks answer from reads, until restore is called.
func (m *Memory) installReads(reads []finding.Read) (restore func()) {
	saved := m.Options
	popRead := func(entity string) (status string, found bool) {
		if len(reads) == 0 || reads[0].Entity != entity {
			return "", false
		}
		status, reads = reads[0].Status, reads[1:]
		return status, true
	}
	m.Options.OutsideStatus = func(ctx context.Context, entity, id string) (string, error) {
		if status, found := popRead(entity); found || saved.OutsideStatus == nil {
			return status, nil
		}
		return saved.OutsideStatus(ctx, entity, id)
	}
	m.Options.Deleted = func(entity, id string) bool {
		if status, found := popRead(entity); found || saved.Deleted == nil {
			return status == spec.DeletedStatus
		}
		return saved.Deleted(entity, id)
	}
	m.Options.OutsideExists = func(ctx context.Context, entity, id string) (bool, error) {
		if len(reads) > 0 && reads[0] == (finding.Read{Entity: entity, Reference: id}) {
			reads = reads[1:]
			return false, nil
		}
		if saved.OutsideExists == nil {
			return true, nil
		}
		return saved.OutsideExists(ctx, entity, id)
	}
	return func() { m.Options = saved }
}

// parseTransaction is ParseEntry for an entry that first creates its record, unless creation is nil.
func (m *Memory) parseTransaction(entry *finding.Request, creation *finding.Record) (Request, error) {
	request, err := m.ParseEntry(entry)
	if err != nil || creation == nil {
		return request, err
	}
	if entry.Sender != "" || entry.Entity != creation.Entity || entry.ID != creation.ID {
		return Request{}, fmt.Errorf("the creation of %s %q has same_transaction, but the step is not a client's request to that record", creation.Entity, creation.ID)
	}
	request.Create, request.Inputs = true, creation.Fields
	return request, nil
}

// ParseEntry is the inverse of [Engine.Describe] in the present state of the store.
func (m *Memory) ParseEntry(entry *finding.Request) (Request, error) {
	entity, loaded := m.engine.EntityID(entry.Entity)
	if !loaded {
		return Request{}, fmt.Errorf("unknown entity type %q", entry.Entity)
	}
	action := m.engine.ActionID(entity, entry.Action)
	if entry.Sender == "" {
		if action == ir.None {
			return Request{}, fmt.Errorf("%s has no action %q", entry.Entity, entry.Action)
		}
		request := Send(entity, entry.ID, action, entry.Params)
		request.Caller = parseCaller(entry.Caller)
		return request, nil
	}
	p := m.Pending(entry.Pending)
	switch {
	case p == nil || p.Ref != (Ref{entity, entry.ID}) || senders[p.Kind] != entry.Sender:
		return Request{}, fmt.Errorf("%s %q has no pending %s with the number %d", entry.Entity, entry.ID, entry.Sender, entry.Pending)
	case p.Kind == Call && !entry.Failed:
		return Succeed(p, action, entry.Params), nil
	}
	request := Fire(p)
	if p.Kind == Call {
		request = Fail(p, cmp.Or(entry.Params["error"].Text(), entry.Params["error_message"].Text()))
	}
	request.Params = value.Object(entry.Params) // only those with a `source` are read
	return request, nil
}
