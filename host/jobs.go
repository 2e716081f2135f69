package host

import (
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"errors"
	"fmt"
	"math"
	mathrand "math/rand/v2"
	"time"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
)

// The queues other than those of getCallQueue.
const (
	timerQueue    store.Queue = "timers"
	deliveryQueue store.Queue = "reactions"
	// orphanQueue has the calls that the tables no longer define. A store of format 1 can hold such calls.
	orphanQueue store.Queue = "outbox"
)

// timeoutJobName names a record's one state timeout, so that arming a new one replaces the old.
const timeoutJobName = "timeout"

// getCallQueue gives each call its own queue, so that a backlog of one delays no other.
func getCallQueue(call *ir.OutsideCall) store.Queue {
	if call == nil {
		return orphanQueue
	}
	return store.Queue(encodeRowKey(fmt.Sprintf("call %q %q", call.Handler, call.Name)))
}

func (r *rules) collectQueues() {
	r.callQueues = map[store.Queue]*ir.OutsideCall{orphanQueue: nil}
	for _, e := range r.entities {
		for i := range e.Calls {
			r.callQueues[getCallQueue(&e.Calls[i])] = &e.Calls[i]
		}
	}
	r.wakeups = map[store.Queue]chan struct{}{timerQueue: make(chan struct{}, 1), deliveryQueue: make(chan struct{}, 1)}
	for queue := range r.callQueues {
		r.wakeups[queue] = make(chan struct{}, 1)
	}
}

func isCallQueue(queue store.Queue) bool { return queue != timerQueue && queue != deliveryQueue }

// jobPayload is the body of a job. It holds names, which outlast a swap.
type jobPayload struct {
	Cause  Cause  `json:"cause"`
	Action string `json:"action"` // that a timer or delivery sends, or that started a call
	Params Values `json:"params,omitempty"`
	Caller Caller `json:"caller,omitzero"`

	Integration   string `json:"integration,omitempty"`
	CallID        string `json:"call_id,omitempty"`        // empty in a job of format 1
	CallSignature string `json:"call_signature,omitempty"` // set only if Action starts different calls of this name
	Record        Record `json:"record,omitzero"`          // as the step that started a call left it

	// A delivery is a job of its source.
	Trigger      string `json:"trigger,omitempty"`
	SourceAction string `json:"source_action,omitempty"`
	Target       Ref    `json:"target,omitzero"`
}

func decodePayload(job store.Job) (*jobPayload, error) {
	payload := &jobPayload{}
	err := json.Unmarshal(job.Body, payload, json.RejectUnknownMembers(true))
	if err == nil && (payload.Cause == "" || payload.Action == "" ||
		isCallQueue(job.Queue) != (payload.Integration != "") || (job.Queue == deliveryQueue) != (payload.Target.ID != "")) {
		err = errors.New("it does not say what is to be done")
	}
	if err != nil {
		return nil, fmt.Errorf("the job %s of %s cannot be decoded: %w", job.Name, job.Ref, err)
	}
	return payload, nil
}

// formatJobName returns a name that sorts in the order in which one event started its jobs.
func formatJobName(seq int64, index int) string { return fmt.Sprintf("%d.%04d", seq, index) }

// newJob returns the job for pending work. Step started it, with the event seq; index is unique within the transaction.
func (o *overlay) newJob(pending *transaction.Pending, step *transaction.Step, seq int64, index int) store.Job {
	e := o.rules.entities[pending.Entity]
	job := store.Job{Ref: o.rules.toRef(step.Ref), Name: formatJobName(seq, index), Queue: timerQueue, Seq: seq, Due: o.computeDueTime(pending.Seconds)}
	payload := jobPayload{Action: e.engine.ActionName(e.id, pending.Action), Params: pending.Params, Caller: Caller(pending.Caller)}
	switch pending.Kind {
	case transaction.Timeout:
		payload.Cause, job.Name = ByTimeout, timeoutJobName
	case transaction.Schedule:
		if payload.Cause = BySchedule; !pending.At.IsZero() {
			job.Due = pending.At.UnixMicro()
		}
	case transaction.Call:
		payload.Cause, payload.Integration, payload.CallID = ByIntegration, pending.Call.Name, rand.Text()
		payload.CallSignature = e.getCallSignature(payload.Action, pending.Call)
		payload.Params, _ = e.splitParams(step)
		payload.Record, job.Queue = copyRecord(pending.Record, seq), getCallQueue(pending.Call)
	case transaction.Delivery:
		payload.Cause, payload.Trigger, payload.Target = ByDelivery, pending.Trigger.Name, o.rules.toRef(pending.Ref)
		payload.SourceAction, job.Queue = e.engine.ActionName(step.Entity, pending.SourceAction), deliveryQueue
	}
	job.Body = encodeJSON(payload)
	return job
}

// computeDueTime saturates at the largest time.
func (o *overlay) computeDueTime(delaySeconds int64) int64 {
	if delaySeconds > (math.MaxInt64-max(o.now, 0))/1e6 {
		return math.MaxInt64
	}
	return o.now + delaySeconds*1e6
}

// restorePending is the inverse of newJob. It returns nil if the tables lack the type of the record that gets the action.
func (r *rules) restorePending(job store.Job, payload *jobPayload) *transaction.Pending {
	target := job.Ref
	if payload.Cause == ByDelivery {
		target = payload.Target
	}
	e := r.lookupEntity(target.Entity)
	if e == nil {
		return nil
	}
	pending := &transaction.Pending{
		Kind: payload.Cause.getPendingKind(), Entity: e.id, ID: target.ID, Action: r.engine.ActionID(e.id, payload.Action),
		Params: payload.Params, Caller: transaction.Caller(payload.Caller),
	}
	if payload.Cause == ByIntegration {
		pending.Call = e.findCall(payload)
	}
	if source := r.lookupEntity(job.Entity); payload.Cause == ByDelivery && source != nil {
		ir.EachReaction(source.Entity, func(action ir.ActionID, trigger *ir.Trigger) {
			if trigger.Async && trigger.Name == payload.Trigger && source.Actions[action].Name == payload.SourceAction &&
				trigger.Type == target.Entity && trigger.ActionName == payload.Action {
				pending.Trigger, pending.Source, pending.SourceAction = trigger, transaction.Ref{Entity: source.id, ID: job.ID}, action
			}
		})
	}
	return pending
}

func (c Cause) getPendingKind() transaction.PendingKind {
	switch c {
	case ByTimeout:
		return transaction.Timeout
	case BySchedule:
		return transaction.Schedule
	case ByIntegration:
		return transaction.Call
	case ByDelivery, ByReaction, ByCarry: // `senders` does not restrict these when they arrive
	}
	return transaction.Delivery
}

// errJobGone reports a job that was finished, leased, replaced or cancelled since it was read.
var errJobGone = errors.New("the job is no longer as it was read")

// newJobCommand returns a command that calls run only if the job is unchanged. That makes one process the winner among
// all that have read it. Run gets the stored row, since an erasure may have changed its body.
func newJobCommand(job store.Job, run func(*execution, store.Job) error) *command {
	c := newCommand(job.Ref, func(x *execution) error {
		stored := x.jobs[job.JobID]
		if stored.Body == nil || stored.Seq != job.Seq || stored.Attempts != job.Attempts || stored.Due != job.Due {
			return errJobGone
		}
		return run(x, stored)
	})
	c.job = &job.JobID
	return c
}

// newPostponeCommand makes a job due after delay, and adds to its attempts. It stores the new row in postponed.
func newPostponeCommand(job store.Job, delay time.Duration, addedAttempts int64, postponed *store.Job) *command {
	c := newJobCommand(job, func(x *execution, stored store.Job) error {
		stored.Due, stored.Attempts = x.now+delay.Microseconds(), stored.Attempts+addedAttempts
		x.putJob(stored)
		*postponed = stored
		return nil
	})
	c.subject = Ref{} // the record is not read
	return c
}

func (h *Host) postponeJob(ctx context.Context, job store.Job, delay time.Duration, addedAttempts int64) error {
	return h.runCommand(ctx, newPostponeCommand(job, delay, addedAttempts, new(store.Job)))
}

// defaultMaxAttempts makes the delays of computeBackoff add up to more than a day, whatever the jitter.
const defaultMaxAttempts = 45

// computeBackoff returns the delay after attemptCount failures: it doubles from a second to an hour, less up to a quarter.
func computeBackoff(attemptCount int64) time.Duration {
	delay := min(time.Second<<min(max(attemptCount-1, 0), 12), time.Hour)
	return delay - mathrand.N(delay/4)
}

// scanPageSize is the number of rows that a scan holds at a time.
const scanPageSize = 256

// scanJobs visits the stored jobs of a record, or for the zero Ref all of them. It flushes before it reads each page.
func (o *overlay) scanJobs(of Ref, visit func(store.Job, *jobPayload) error) error {
	pageSize := 8 // a record has few jobs, and the rest of a page is those of other records
	for after := (store.JobID{Ref: of}); ; pageSize = min(2*pageSize, scanPageSize) {
		if of == (Ref{}) {
			o.records, o.jobs = nil, nil
		}
		if err := o.flush(); err != nil {
			return err
		}
		jobs, err := o.tx.Jobs(o.ctx, after, pageSize)
		if err != nil {
			return o.noteStoreError(err)
		}
		for _, job := range jobs {
			if after = job.JobID; of != (Ref{}) && job.Ref != of {
				return nil
			}
			payload, err := decodePayload(job)
			if err == nil {
				err = visit(job, payload)
			}
			if err != nil {
				return err
			}
		}
		if len(jobs) < pageSize {
			return nil
		}
	}
}

// recordDrop deletes a job whose transaction was refused, and journals that on the job's record.
func (o *overlay) recordDrop(job store.Job, event *Event) error {
	_, cached, err := o.loadExisting(job.Ref)
	if err != nil {
		return err
	}
	event.From, event.To, event.Reason = cached.record.Status(), cached.record.Status(), sanitizeErrorText(event.Reason)
	o.appendEvent(cached, event)
	o.deleteJob(job.JobID)
	return nil
}
