package host

import (
	"fmt"
	"maps"
	"slices"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
)

// execution is one call of a command's run.
type execution struct {
	*overlay
	command        *command
	generatedCount int
}

// GenerateID implements [transaction.Store].
func (x *execution) GenerateID(ir.EntityID, []int) string {
	ids := &x.command.generatedIDs
	if x.generatedCount++; x.generatedCount > len(*ids) {
		*ids = append(*ids, x.options.NewID())
	}
	return (*ids)[x.generatedCount-1]
}

func (x *execution) newOptions() *transaction.Options {
	if len(x.options.Outside) == 0 {
		return noOutsideTypes
	}
	return newTransactionOptions(x.getOutsideStatus)
}

var noOutsideTypes = &transaction.Options{}

// prepared is an accepted transaction whose reads are complete, so that applying it cannot fail.
type prepared struct {
	*transaction.Result
	cancelledCalls []store.JobID
}

// prepare executes a request and checks the result. It writes nothing.
func (x *execution) prepare(request transaction.Request) (p prepared, err error) {
	if p.Result, err = x.rules.engine.Execute(x.ctx, x, request, x.newOptions()); err != nil {
		return p, err
	}
	if !p.Committed() {
		return p, x.rules.convertRefusal(p.Result)
	}
	for _, write := range p.Writes {
		switch err := validateName(write.ID); {
		case err != nil && slices.Contains(x.command.generatedIDs, write.ID):
			//nolint:errorlint // a refusal would use up pending work, which a fault retries
			return p, fmt.Errorf("Options.NewID returned an invalid id: %v", err)
		case err != nil:
			return p, err // an earlier release stored the value unchecked
		}
	}
	if err := x.loadGroups(p.Deltas); err != nil {
		return p, err
	}
	if err := x.checkInvariants(p.Result); err != nil {
		return p, err
	}
	p.cancelledCalls, err = x.listCancelledCalls(p.Writes)
	return p, err
}

// apply buffers the writes of a transaction. Origin is the start of the Detail of the request's own events.
func (o *overlay) apply(p prepared, origin Detail) {
	sequences := o.appendStepEvents(p.Result, origin)
	for _, write := range p.Writes {
		ref := o.rules.toRef(write.Ref)
		o.records[ref].record = write.After
		o.updateIndex(o.rules.entities[write.Entity], ref, write.Before, write.After)
		if write.CancelsTimeout {
			o.deleteJob(store.JobID{Ref: ref, Name: timeoutJobName})
		}
	}
	for _, change := range p.Keys {
		if change.Release {
			change.ID = ""
		}
		o.setKey(o.rules.toKeyID(change.Key), change.ID)
	}
	o.addDeltas(p.Deltas)
	for _, id := range p.cancelledCalls {
		o.deleteJob(id)
	}
	for i, pending := range p.Started {
		index := pending.Step
		if pending.Kind == transaction.Delivery {
			index = p.Steps[index].Parent
		}
		o.putJob(o.newJob(pending, &p.Steps[index], sequences[index], i))
	}
	for _, timer := range p.UnsetTimers {
		o.observations = append(o.observations, newUnsetTimerObservation(o.rules.toRef(timer.Ref), timer))
	}
}

// appendStepEvents journals each creation and accepted step. It returns, for each step, the Seq of its last event.
func (o *overlay) appendStepEvents(result *transaction.Result, origin Detail) []int64 {
	sequences := make([]int64, len(result.Steps))
	for i := range result.Steps {
		step := &result.Steps[i]
		if step.Created == nil && !step.Stepped() {
			continue
		}
		if i > 0 {
			origin = Detail{Cause: ByReaction, Name: step.Trigger.Name, Source: o.rules.toRef(result.Steps[step.Parent].Ref)}
		}
		origin.Caller = Caller(step.Caller)
		e, cached := o.rules.entities[step.Entity], o.records[o.rules.toRef(step.Ref)]
		if step.Created != nil {
			event := Event{Kind: Created, To: step.Created.Status(), Detail: origin}
			event.Fields = step.Created.Fields()
			sequences[i] = o.appendEvent(cached, &event)
		}
		if step.Stepped() {
			event := Event{Kind: Stepped, Action: e.Actions[step.Action].Name, From: e.States[step.From].Name, To: e.States[step.To].Name, Detail: origin}
			event.Params, _ = e.splitParams(step)
			event.Spawned, event.Emitted = step.Spawned, e.engine.EmittedEvents(step)
			sequences[i] = o.appendEvent(cached, &event)
		}
	}
	return sequences
}

// splitParams returns the parameters that the block of an accepted step declares, and the sorted names of the others.
func (e *entityRules) splitParams(step *transaction.Step) (declared Values, undeclared []string) {
	action := &e.Actions[step.Action]
	rules, givenCount := action.Blocks[step.Block].Params, 0
	for _, rule := range rules {
		if step.Params[action.Params[rule.ID]].Kind() != value.Absent {
			givenCount++
		}
	}
	if givenCount == len(step.Params) {
		return step.Params, nil
	}
	declared = make(Values, givenCount)
	for _, rule := range rules {
		if name := action.Params[rule.ID]; step.Params[name].Kind() != value.Absent {
			declared[name] = step.Params[name]
		}
	}
	return declared, slices.DeleteFunc(slices.Sorted(maps.Keys(step.Params)), func(name string) bool {
		return declared[name].Kind() != value.Absent || step.Params[name].Kind() == value.Absent
	})
}

// buildResult describes a transaction. It must be called before apply.
func (o *overlay) buildResult(t *transaction.Result) *Result {
	request := &t.Steps[0]
	e := o.rules.entities[request.Entity]
	result := &Result{From: e.States[request.From].Name}
	if request.Stepped() {
		_, result.Undeclared = e.splitParams(request)
	}
	for _, step := range t.Steps[1:] {
		result.Reactions = append(result.Reactions, Reaction{
			Trigger: step.Trigger.Name, Source: o.rules.toRef(t.Steps[step.Parent].Ref), Target: Ref{Entity: step.Trigger.Type, ID: step.ID},
			Action: step.Trigger.ActionName, Depth: step.Depth, Outcome: step.Outcome, Created: step.Created != nil, Refusal: step.Refusal,
		})
	}
	version := o.records[o.rules.toRef(request.Ref)].Version + countEvents(t, request.Ref)
	record, _ := t.View.Lookup(request.Ref) // the transaction has read it
	result.Record = copyRecord(record, version)
	return result
}

// countEvents returns how many events a transaction appends to one record.
func countEvents(t *transaction.Result, ref transaction.Ref) (eventCount int64) {
	for i := range t.Steps {
		if step := &t.Steps[i]; step.Ref == ref && step.Created != nil {
			eventCount++
		}
		if step := &t.Steps[i]; step.Ref == ref && step.Stepped() {
			eventCount++
		}
	}
	return eventCount
}
