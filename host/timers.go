package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
)

func newUnsetTimerObservation(ref Ref, timer transaction.UnsetTimer) Observation {
	return Observation{Kind: TimerNotSet, Record: ref, Name: timer.Action, Err: fmt.Errorf("%.80s is not an RFC 3339 time", timer.Value)}
}

// fireDueJobs runs a page of the timers or deliveries that are due, as one group. It returns how many there were.
// They need no lease: the commit of the action deletes the job, so it happens once among all processes.
func (h *Host) fireDueJobs(ctx context.Context, queue store.Queue) (jobCount int, err error) {
	const pageSize = 64
	jobs, err := h.store.DueJobs(ctx, queue, h.options.Now().UnixMicro(), pageSize)
	commands, start := make([]*command, len(jobs)), time.Now()
	for i, job := range jobs {
		commands[i] = newJobCommand(job, func(x *execution, stored store.Job) error { return x.fireJob(stored, start) })
	}
	if err := errors.Join(err, h.runCommands(ctx, commands)); err != nil {
		return 0, err
	}
	for i, c := range commands {
		switch {
		case errors.Is(c.err, errJobGone):
			continue
		case errors.Is(c.err, ErrTablesReplaced):
			return 0, c.err
		case c.err != nil:
			// A job that keeps failing must not block those behind it.
			err = errors.Join(err, c.err)
			postponeErr := h.postponeJob(ctx, jobs[i], computeBackoff(jobs[i].Attempts+1), 1)
			if postponeErr != nil && !errors.Is(postponeErr, errJobGone) {
				return 0, errors.Join(err, postponeErr)
			}
		}
		jobCount++
	}
	return jobCount, err
}

// fireJob sends the action of a timer or delivery. A refusal uses the job up too.
func (x *execution) fireJob(job store.Job, start time.Time) error {
	payload, err := decodePayload(job)
	if err != nil {
		return err
	}
	pending := x.rules.restorePending(job, payload)
	if pending == nil {
		return fmt.Errorf("the job %s of %s is for a type that the tables lack", job.Name, job.Ref)
	}
	observation := Observation{Kind: TimerFired, Record: x.rules.toRef(pending.Ref), Name: payload.Action, Start: start, Conflicts: x.command.restartCount}
	origin := Detail{Cause: payload.Cause}
	if payload.Cause == ByDelivery {
		observation.Kind, origin.Name, origin.Source = Delivered, payload.Trigger, job.Ref
	}
	p, err := x.prepare(transaction.Fire(pending))
	switch {
	case err == nil:
		observation.Result = x.buildResult(p.Result)
		x.deleteJob(job.JobID) // first, since the step may arm a timeout of the same name
		x.apply(p, origin)
	case !isRefusal(err):
		return err
	default:
		observation.Err = err
		if err := x.dropJob(job, payload, pending, &observation); err != nil {
			return err
		}
	}
	x.observations = append(x.observations, observation)
	return nil
}

// dropJob uses up a timer or delivery that was refused with observation.Err.
func (x *execution) dropJob(job store.Job, payload *jobPayload, pending *transaction.Pending, observation *Observation) error {
	e, cached, err := x.loadExisting(job.Ref)
	if err != nil {
		return err
	}
	observation.DropOK = pending.AllowsDrop() || payload.Cause == ByTimeout && slices.ContainsFunc(e.Timeouts, func(timeout ir.Timeout) bool {
		return timeout.DropOK && e.States[timeout.State].Name == cached.record.Status()
	})
	event := Event{Kind: TimerDropped, Action: payload.Action, Cause: payload.Cause, Reason: observation.Err.Error(), DropOK: observation.DropOK}
	if payload.Cause == ByDelivery {
		if observation.DropOK { // it is skipped, as a synchronous reaction would be
			x.deleteJob(job.JobID)
			return nil
		}
		event.Kind, event.Name, event.Target, observation.Kind = ReactionDropped, payload.Trigger, payload.Target, ReactionLost
	}
	return x.recordDrop(job, &event)
}
