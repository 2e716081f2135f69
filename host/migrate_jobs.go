package host

import (
	"fmt"
	"slices"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
)

// listTimeoutSignatures describes, by state, the timer that a record arms: see listSignatures.
func listTimeoutSignatures(e *ir.Entity) map[string][]string {
	signatures := map[string][]string{}
	for _, timeout := range e.Timeouts {
		signatures[e.States[timeout.State].Name] = listSignatures(e, func(named *ir.Entity) string {
			text := fmt.Sprintf("%d %q", timeout.Seconds, e.Actions[timeout.Action].Name)
			for _, arg := range timeout.Args {
				text += fmt.Sprintf(" %q %s", arg.Name, named.ValueSignature(arg.From))
			}
			return text
		})
	}
	return signatures
}

// loadTimeouts caches the running timeouts of a page of records.
func (m *migration) loadTimeouts(old *entityRules, rows []store.Record) error {
	for _, row := range rows {
		if old.timeoutSignatures[row.Status] != nil && !m.isReindex {
			m.requested.Jobs = append(m.requested.Jobs, store.JobID{Ref: row.Ref, Name: timeoutJobName})
		}
	}
	if len(m.requested.Jobs) == 0 {
		return nil
	}
	return m.loadRequestedRows()
}

// renewTimeout leaves a running timer alone, unless the record's state or that state's timeout has changed. The new
// timer acts for the caller of the one that it replaces, which loadTimeouts has cached.
func (m *migration) renewTimeout(old, next *entityRules, cached *cachedRecord) {
	status := cached.record.Status()
	running, needed := old.timeoutSignatures[cached.Status], next.timeoutSignatures[status]
	if m.isReindex || status == cached.Status && intersects(running, needed) {
		return
	}
	if needed != nil {
		pending := m.next.engine.NewTimeout(next.id, cached.record)
		// With no running timer there is no caller. migrateJobs refuses the swap if the new one needs a caller.
		if payload, err := decodePayload(m.jobs[store.JobID{Ref: cached.Ref, Name: timeoutJobName}]); err == nil {
			pending.Caller = transaction.Caller(payload.Caller)
		}
		m.putJob(m.newJob(pending, &transaction.Step{Ref: pending.Ref}, cached.Version, 0))
	} else if running != nil {
		m.deleteJob(store.JobID{Ref: cached.Ref, Name: timeoutJobName})
	}
}

// migrateJobs refuses to orphan pending work, and moves each call to its queue.
func (m *migration) migrateJobs() error {
	return m.scanJobs(Ref{}, func(job store.Job, payload *jobPayload) error {
		storedSignature := payload.CallSignature
		m.pinCall(job, payload)
		pending := m.next.restorePending(job, payload)
		if pending == nil {
			m.misfits.add(job.Ref, "its pending %s %s is for a type that the new tables lack", payload.Cause, payload.Action)
			return nil
		}
		if problem := m.next.describeOrphan(pending, payload); problem != "" && !m.isReindex {
			m.misfits.add(job.Ref, "%s; let it end first", problem)
			return nil
		}
		if err := m.checkPendingValues(job, payload, pending); err != nil || payload.Cause != ByIntegration {
			return err
		}
		if pending.Call != nil && !m.isReindex {
			payload.CallSignature = m.next.entities[pending.Entity].getCallSignature(payload.Action, pending.Call)
		}
		if queue := getCallQueue(pending.Call); queue != job.Queue || payload.CallSignature != storedSignature {
			if job.Queue = queue; payload.CallSignature != storedSignature {
				job.Body = encodeJSON(payload)
			}
			m.putJob(job)
		}
		if pending.Call == nil || !pending.Call.CancelOnExit {
			return nil
		}
		return m.cancelExitedCall(job, payload)
	})
}

// pinCall gives a job the signature of its call in the old tables, if its name is ambiguous in the new ones.
func (m *migration) pinCall(job store.Job, payload *jobPayload) {
	old, next := m.old.lookupEntity(job.Entity), m.next.lookupEntity(job.Entity)
	if m.isReindex || old == nil || next == nil || len(next.calls[callKey{payload.Action, payload.Integration}]) < 2 {
		return
	}
	if call := old.findCall(payload); call != nil {
		payload.CallSignature = old.callSignatures[call]
	}
}

// checkPendingValues adds a misfit if the new tables would refuse work for its caller or for an id in its parameters.
func (m *migration) checkPendingValues(job store.Job, payload *jobPayload, pending *transaction.Pending) error {
	if m.isReindex {
		return nil
	}
	e := m.next.entities[pending.Entity]
	param := e.engine.FindMissingSource(pending)
	if param != nil && payload.Cause == ByTimeout { // only the block for the record's status matters
		_, cached, err := m.loadExisting(job.Ref)
		if err != nil {
			return err
		}
		if timeout := e.engine.NewTimeout(e.id, cached.record); timeout != nil {
			timeout.Caller = pending.Caller
			param = e.engine.FindMissingSource(timeout)
		}
	}
	if param != nil {
		m.misfits.add(job.Ref, "its pending %s may lead to %s, and its caller has none", payload.Cause, param)
	} else if err := e.validateIDParams(job.Ref, pending.Action, payload.Params); err != nil && payload.Cause != ByIntegration {
		m.misfits.add(job.Ref, "in its pending %s, %v", payload.Cause, err)
	}
	return nil
}

// cancelExitedCall applies cancel_on_exit to a call whose record a carry has moved, or that did not have the key before.
func (m *migration) cancelExitedCall(job store.Job, payload *jobPayload) error {
	e, cached, err := m.loadExisting(job.Ref)
	switch status := payload.Record.Status; {
	case err != nil || cached.record.Status() == status:
	case e.hasState(status):
		m.deleteJob(job.JobID)
	default:
		m.misfits.add(job.Ref, "its pending call %s would be cancelled, since the new tables lack the status %s; let it end first", payload.Integration, status)
	}
	return err
}

// describeOrphan returns why pending work could not be performed under r, or "".
func (r *rules) describeOrphan(pending *transaction.Pending, payload *jobPayload) string {
	e := r.entities[pending.Entity]
	action, subject := e.findAction(payload.Action), fmt.Sprintf("its pending %s of %s.%s", payload.Cause, e.Name, payload.Action)
	isMissing := func(block ir.Block) bool {
		return slices.ContainsFunc(block.Params, func(param ir.Param) bool {
			name := action.Params[param.ID]
			return param.Required && payload.Params[name].Kind() == value.Absent && !slices.Contains(e.listSourceParams(action.Name), name)
		})
	}
	switch {
	case payload.Cause == ByTimeout: // renewTimeout has dealt with it
	case payload.Cause == ByIntegration:
		if pending.Call == nil {
			return fmt.Sprintf("its pending call %s is not one that %s starts in the new tables", payload.Integration, payload.Action)
		}
	case action == nil || len(action.Blocks) == 0:
		return subject + " has no such action in the new tables"
	case payload.Cause == ByDelivery && pending.Trigger == nil:
		return fmt.Sprintf("%s has no asynchronous trigger %s in the new tables", subject, payload.Trigger)
	case payload.Cause == BySchedule && !action.AllowsTimer():
		return subject + " is not among its `senders` in the new tables"
	case !slices.ContainsFunc(action.Blocks, func(block ir.Block) bool { return !isMissing(block) }):
		return subject + " lacks a parameter that the new tables require"
	}
	return ""
}
