package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
)

// callbackTimeout is how long the outcome of a call may take to commit, also while the host shuts down.
const callbackTimeout = 10 * time.Second

// listCancelledCalls returns the stored calls with cancel_on_exit whose records have left their status.
func (o *overlay) listCancelledCalls(writes []transaction.Write) (ids []store.JobID, err error) {
	for _, write := range writes {
		e := o.rules.entities[write.Entity]
		if !e.cancelsCalls || !write.Exited || write.Before == nil {
			continue
		}
		err := o.scanJobs(o.rules.toRef(write.Ref), func(job store.Job, payload *jobPayload) error {
			if call := e.findCall(payload); isCallQueue(job.Queue) && call != nil && call.CancelOnExit {
				ids = append(ids, job.JobID)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// runCall runs a leased job, and commits its outcome.
func (h *Host) runCall(ctx context.Context, job store.Job) error {
	payload, err := decodePayload(job)
	if err != nil {
		return err
	}
	observation := Observation{Kind: Called, Record: job.Ref, Name: payload.Integration, Start: time.Now()}
	reply, failure := h.invokeIntegration(ctx, job, payload)
	observation.Err = failure
	h.observe(ctx, observation)

	commitCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callbackTimeout)
	defer cancel()
	switch {
	case failure != nil && ctx.Err() != nil: // a shutdown is not a failure of the call
		return h.postponeJob(commitCtx, job, 0, 0)
	case isTransient(failure) && job.Attempts < int64(h.options.MaxAttempts):
		return h.postponeJob(commitCtx, job, computeBackoff(job.Attempts), 0)
	}
	reply.Params = maps.Clone(reply.Params)
	return h.runCommand(commitCtx, newJobCommand(job, func(x *execution, stored store.Job) error { return x.endCall(stored, reply, failure) }))
}

func (h *Host) invokeIntegration(ctx context.Context, job store.Job, payload *jobPayload) (reply Reply, err error) {
	pending := h.rules.Load().restorePending(job, payload)
	if pending == nil || pending.Call == nil {
		return Reply{}, fmt.Errorf("the tables no longer have the integration %s", payload.Integration)
	}
	ctx, cancel := context.WithTimeout(ctx, h.options.CallTimeout)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	rule := pending.Call
	reply, err = h.options.Integrations[h.options.getIntegrationName(rule)](ctx, Call{
		ID: cmp.Or(payload.CallID, job.Entity+"/"+job.ID+"/"+job.Name), Attempt: int(job.Attempts), Name: payload.Integration,
		Record: payload.Record, Action: payload.Action, Params: payload.Params, Caller: payload.Caller, Config: maps.Clone(rule.Config),
		URL: rule.URL, Method: rule.Method, Headers: maps.Clone(rule.Headers), BodyTemplate: rule.BodyTemplate,
	})
	if err == nil {
		err = validateValues(job.Ref, reply.Params)
	}
	return reply, err
}

// endCall sends the callback for a reply, or for a failure if that is not nil.
func (x *execution) endCall(job store.Job, reply Reply, failure error) error {
	payload, err := decodePayload(job)
	if err != nil {
		return err
	}
	e, _, err := x.loadExisting(job.Ref)
	if err != nil {
		return err
	}
	pending := x.rules.restorePending(job, payload)
	pending.Call = cmp.Or(pending.Call, &ir.OutsideCall{Name: payload.Integration})
	origin := Detail{Cause: ByIntegration, Name: payload.Integration}
	request := transaction.Succeed(pending, x.rules.engine.ActionID(e.id, reply.Action), reply.Params)
	if failure == nil {
		failure = e.validateReply(job.Ref, pending.Call, reply)
	}
	switch {
	case failure != nil:
		origin.Error = sanitizeErrorText(failure.Error())
		if request = transaction.Fail(pending, origin.Error); e.usesErrorAsID() {
			request.Error = truncateToID(origin.Error)
		}
	case len(pending.Call.OnSuccess) == 0 && reply.Action != "" && request.Action == ir.None:
		_, unknown := e.handle.Action(reply.Action)
		return x.dropCallback(job, payload, origin, unknown, false)
	}
	p, err := x.prepare(request)
	if isRefusal(err) {
		hasAction := p.Refusal == nil || p.Refusal.Reason != transaction.NoFailureStep
		return x.dropCallback(job, payload, origin, err, pending.AllowsDrop() && hasAction)
	}
	if err == nil {
		x.deleteJob(job.JobID)
		x.apply(p, origin)
	}
	return err
}

// validateReply returns an error for a reply that a proof takes to be valid, and that the host would refuse. The call
// then fails, which a proof always allows.
func (e *entityRules) validateReply(ref Ref, call *ir.OutsideCall, reply Reply) error {
	actions := call.OnSuccess
	if len(actions) == 0 {
		actions = []string{reply.Action}
	}
	for _, action := range actions {
		if err := e.validateIDParams(ref, e.engine.ActionID(e.id, action), reply.Params); err != nil {
			return err
		}
		for _, name := range e.listSourceParams(action) {
			if reply.Params[name].Kind() != value.Absent {
				return fmt.Errorf("the reply has the parameter %s, which %s takes from the caller", name, action)
			}
		}
	}
	return nil
}

func (x *execution) dropCallback(job store.Job, payload *jobPayload, detail Detail, refusal error, dropOK bool) error {
	if detail.Reason, detail.DropOK = refusal.Error(), dropOK; detail.Error == "" {
		detail.Reason = "the call succeeded, but its answer was refused: " + detail.Reason
	}
	event := Event{Kind: FailureDropped, Action: payload.Action, Detail: detail}
	if err := x.recordDrop(job, &event); err != nil {
		return err
	}
	x.observations = append(x.observations, Observation{
		Kind: CallDropped, Record: job.Ref, Name: payload.Integration, DropOK: dropOK,
		Err: errors.New(strings.TrimPrefix(event.Error+": "+event.Reason, ": ")),
	})
	return nil
}
