package transaction

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
)

// errRefused unwinds a transaction whose Result.Refusal has been set.
var errRefused = errors.New("the transaction is refused")

// transaction is one execution of a request, and the [jit.Supervisor] of its cascade.
type transaction struct {
	View
	runner jit.Runner
	// actionName is the action that a callback names, which need not exist.
	actionName string
	// path holds, by depth, the index in Result.Steps of each ancestor of the current reaction.
	path             [ir.MaxHops + 2]int
	stepping         *entry // between BeforeStep and AfterReaction
	brokenEntryRules []int  // of the current step
	started          []*Pending
	cancelled        map[*Pending]bool // among started
	overflow         *jit.Refusal      // of an argument of a timeout that was armed

	firstSteps   [1]Step // backing arrays, which save a request with no reactions three allocations
	firstEntries [2]*entry
	firstWrites  [1]Write
}

func (e *Engine) newTransaction(ctx context.Context, store Store, options *Options) *transaction {
	t := &transaction{ctx: ctx, engine: e, store: store, options: options}
	t.runner.Supervisor, t.runner.DetectUnderflow, t.runner.MaxDerivedIDBytes = t, options.DetectUnderflow, MaxIDBytes
	t.result.Steps, t.entries, t.result.Writes, t.result.View = t.firstSteps[:], t.firstEntries[:0], t.firstWrites[:0], &t.View
	return t
}

// reset prepares for another execution in the same memory, which invalidates the last Result.
func (t *transaction) reset() {
	t.result = Result{Steps: t.result.Steps[:1], Writes: t.result.Writes[:0], View: &t.View}
	t.entries, t.index, t.deltas = t.entries[:0], nil, deltaTable{rows: t.deltas.rows[:0]}
	t.stepping, t.started, t.cancelled, t.overflow = nil, nil, nil, nil
}

func (t *transaction) execute(request Request) (*Result, error) {
	result := &t.result
	result.Request = request
	result.Steps[0] = Step{
		Ref: request.Ref, Action: request.Action, Block: ir.None, Parent: ir.None, Outcome: jit.Refused,
		From: ir.None, To: ir.None, Params: request.Params, Caller: request.Caller,
	}
	err := t.runRequest(&result.Request, &result.Steps[0])
	if err == nil && t.overflow != nil {
		err = t.refuse(Overflow, 0, t.overflow.Action, t.overflow, t.overflow.Error())
	}
	if err == nil {
		err = t.checkPendingCallers()
	}
	if err == nil {
		err = t.checkConstraints()
	}
	if err == nil {
		err = t.checkLostReactions()
	}
	switch {
	case err == nil:
		t.buildWriteSet()
	case !errors.Is(err, errRefused):
		return nil, err
	default:
		result.Keys, result.UnsetTimers = nil, nil
		if p := request.Pending; p != nil && p.Kind == Delivery {
			result.Steps[0].Lost = !p.AllowsDrop()
		}
	}
	return result, nil
}

// refuse records why the transaction is refused, and returns errRefused.
func (t *transaction) refuse(reason Reason, step int, name string, cause *jit.Refusal, message string) error {
	t.result.Refusal = &Refusal{Reason: reason, Step: step, Name: name, Message: message, Cause: cause}
	return errRefused
}

func (t *transaction) refuseRequest(reason Reason, name, format string, args ...any) error {
	return t.refuse(reason, 0, name, nil, fmt.Sprintf(format, args...))
}

// runRequest finds or creates the record of the request, and runs the cascade.
func (t *transaction) runRequest(request *Request, step *Step) error {
	e, err := t.resolveRecord(request, step)
	if err != nil {
		return err
	}
	step.From = jitraw.Status(e.After)
	step.To = step.From
	if err := t.resolveMessage(request, step); err != nil {
		return err
	}
	if step.Action == ir.None {
		step.Outcome = jit.Accepted
		return nil
	}
	if err := t.checkSender(request, step); err != nil {
		return err
	}
	if err := t.fillSourceParams(request, step); err != nil {
		return err
	}
	e.makeWritable()
	err = t.runner.Run(t.engine.entities[step.Entity].handle.Actions()[step.Action], e.After, step.Params)
	// The two errors are compared by identity, since one that a store wraps is not a refusal of this transaction.
	if overflow, ok := err.(*jit.Refusal); ok { //nolint:errorlint // see above
		return t.refuse(Overflow, 0, overflow.Action, overflow, overflow.Error())
	}
	if err == jit.ErrTooManyReactions { //nolint:errorlint // see above
		return t.refuseRequest(TooLarge, t.engine.ActionName(request.Entity, request.Action), "%v", err)
	}
	return err
}

func (t *transaction) resolveRecord(request *Request, step *Step) (*entry, error) {
	entity := &t.engine.entities[request.Entity]
	switch {
	case !request.Create && len(request.Inputs) > 0:
		return nil, t.refuseRequest(Invalid, "", "inputs can be given only to a new record")
	case request.Create && request.Action == ir.None && len(request.Params) > 0:
		return nil, t.refuseRequest(Invalid, "", "parameters need an action")
	case request.Create && request.ID == "":
		step.ID = t.NewID(entity.Name, nil)
	}
	if request.Pending != nil {
		step.Trigger = request.Pending.Trigger
	}
	e, err := t.loadEntry(step.Ref)
	if err != nil {
		return nil, err
	}
	isDeferred := step.Trigger != nil && step.Trigger.Deferred
	switch {
	case e.After != nil && request.Create:
		return nil, t.refuseRequest(Exists, "", "%s exists already", t.engine.Format(e.Ref))
	case e.After != nil && isDeferred && step.Trigger.Resolver == ir.Create:
		return nil, t.refuseRequest(SpawnIDTaken, step.Trigger.Name, "%s exists already", t.engine.Format(e.Ref))
	case e.After != nil:
		return e, nil
	case !request.Create && !isDeferred:
		return nil, t.refuseRequest(NotFound, "", "there is no %s", t.engine.Format(e.Ref))
	}
	if e.After, err = entity.handle.New(step.ID, request.Inputs); err != nil {
		return nil, t.refuseRequest(Invalid, "", "%v", err)
	}
	t.recordCreation(e, 0, e.After.Clone())
	return e, nil
}

func (e *entry) makeWritable() {
	if e.After != nil && e.After == e.Before {
		e.After = e.Before.Clone()
	}
}

// recordCreation notes that the step at index created the record. Initial is a copy that no step modifies.
func (t *transaction) recordCreation(e *entry, index int, initial *jit.Record) {
	t.result.Steps[index].Created, e.step = initial, index
	t.updateAggregates(e)
	t.armTimeout(e, index, initial, false)
}

// Acquire implements [jit.Supervisor].
func (t *transaction) Acquire(entity *jit.Entity, id string) (*jit.Record, error) {
	e, err := t.loadEntry(Ref{t.engine.entityIDs[entity.Name()], id})
	if err != nil {
		return nil, err
	}
	e.makeWritable()
	return e.After, nil
}

// beginStep appends a reaction to Result.Steps. It returns its index, and its entry if it has a record.
func (t *transaction) beginStep(reaction *jit.Reaction) (int, *entry) {
	if reaction.Depth == 0 {
		return 0, t.entries[0]
	}
	trigger, parent := jitraw.Trigger(reaction), t.path[reaction.Depth-1]
	step := Step{
		Ref: Ref{trigger.Target, reaction.ID}, Action: trigger.Action, Block: reaction.Block, Trigger: trigger,
		Parent: parent, Depth: reaction.Depth, Outcome: jit.Refused, From: ir.None, To: ir.None,
		Params: reaction.Params, Caller: t.result.Steps[parent].Caller,
	}
	if trigger.As != ir.None {
		step.Caller.Subject = reaction.As
	}
	index := len(t.result.Steps)
	t.result.Steps, t.path[reaction.Depth] = append(t.result.Steps, step), index
	if reaction.Record == nil {
		return index, nil
	}
	e, _ := t.loadEntry(step.Ref) // Acquire has cached it
	status := jitraw.Status(reaction.Record)
	t.result.Steps[index].From, t.result.Steps[index].To = status, status
	if reaction.Created {
		t.recordCreation(e, index, reaction.Record.Clone())
	}
	return index, e
}

// BeforeStep implements [jit.Supervisor].
func (t *transaction) BeforeStep(_ *jit.Action, reaction *jit.Reaction) error {
	index, e := t.beginStep(reaction)
	t.stepping, t.brokenEntryRules = e, nil
	step := &t.result.Steps[index]
	if step.Block = reaction.Block; step.Block == ir.None || !t.options.CheckEntryRules {
		return nil
	}
	return t.checkEntryRules(step, reaction.Record)
}

func (t *transaction) checkEntryRules(step *Step, record *jit.Record) error {
	entity := &t.engine.entities[step.Entity]
	to := entity.Actions[step.Action].Blocks[step.Block].To
	for i := range entity.EntryRules {
		rule := &entity.EntryRules[i]
		if rule.Place != to || !slices.Contains(rule.From, step.From) && (len(rule.From) > 0 || step.From == to) {
			continue
		}
		holds, err := t.Holds(record, rule.Assert)
		if err != nil {
			return err
		}
		if !holds {
			t.brokenEntryRules = append(t.brokenEntryRules, i)
		}
	}
	return nil
}

// AfterReaction implements [jit.Supervisor].
func (t *transaction) AfterReaction(reaction *jit.Reaction) error {
	index, e := t.path[reaction.Depth], t.stepping
	if t.stepping = nil; e == nil {
		index, e = t.beginStep(reaction)
	}
	step := &t.result.Steps[index]
	step.Outcome, step.Refusal, step.EmptyField = reaction.Outcome, reaction.Refusal, reaction.EmptyField
	switch reaction.Outcome {
	case jit.Accepted:
		if step.Action != ir.None {
			step.To, step.Spawned, step.Underflowed = jitraw.Status(e.After), reaction.Spawned, reaction.Underflowed
			step.BrokenEntryRules, e.step = t.brokenEntryRules, index
			if t.options.KeepSnapshots {
				step.Record = e.After.Clone()
			}
			t.updateAggregates(e)
			t.updatePendingWork(e, index)
		}
	case jit.Queued:
		t.queueDelivery(index)
	case jit.Refused, jit.TooDeep:
		return t.handleFailure(index)
	case jit.NotSent, jit.NotLoaded:
	}
	return nil
}

// handleFailure decides whether a step that was refused or too deep is skipped, is lost, or refuses the transaction.
func (t *transaction) handleFailure(index int) error {
	step := &t.result.Steps[index]
	cause := step.Refusal
	switch {
	case index == 0:
		return t.refuse(StepRefused, 0, cause.Action, cause, cause.Error())
	case cause != nil && step.Trigger.AllowsDrop():
	case cause != nil && cause.Kind == jit.NoRecord:
		return t.refuseReaction(MissingTarget, index)
	case cause != nil && cause.Kind == jit.RecordExists:
		return t.refuseReaction(SpawnIDTaken, index)
	case step.Trigger.Rollback:
		return t.refuseReaction(Rollback, index)
	default:
		step.Lost = true
	}
	return nil
}

func (t *transaction) refuseReaction(reason Reason, index int) error {
	step := &t.result.Steps[index]
	why := "it would be the ninth hop"
	if step.Refusal != nil {
		why = step.Refusal.Reason()
	}
	return t.refuse(reason, index, step.Trigger.Name, step.Refusal, fmt.Sprintf("the reaction %s of %s cannot be delivered to %s.%s: %s",
		step.Trigger.Name, t.engine.Format(t.result.Steps[step.Parent].Ref), step.Trigger.Type, step.Trigger.ActionName, why))
}

func (t *transaction) checkLostReactions() error {
	for i := range t.result.Steps {
		if t.result.Steps[i].Lost {
			return t.refuseReaction(LostReaction, i)
		}
	}
	return nil
}

func (t *transaction) buildWriteSet() {
	result := &t.result
	for _, e := range t.entries {
		if e.step != ir.None {
			result.Writes = append(result.Writes, e.Write)
		}
	}
	result.Deltas = t.deltas.listNonZero()
	result.Started = slices.DeleteFunc(t.started, func(p *Pending) bool { return t.cancelled[p] })
}
