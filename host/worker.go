package host

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/ir"
)

// Run fires timers, delivers asynchronous reactions and calls integrations until ctx ends. It returns nil once the running
// calls have returned. Any number of processes may run it on one store. It logs a fault of the store, and tries again.
// If another process swaps the tables, it logs [ErrTablesReplaced] and pauses until this host and the store agree again.
func (h *Host) Run(ctx context.Context) error {
	w := &worker{host: h, ctx: ctx}
	w.reportError = func(err error) {
		if ctx.Err() == nil {
			h.observe(ctx, Observation{Kind: WorkFailed, Err: err})
		}
	}
	for ctx.Err() == nil {
		rules := h.rules.Load()
		if err := w.watchQueues(rules); errors.Is(err, ErrTablesReplaced) {
			w.reportError(err)
			for ctx.Err() == nil && h.refreshRules(ctx, rules) != nil {
				h.waitForPoll(ctx, rules.superseded)
			}
			if ctx.Err() == nil {
				h.observe(ctx, Observation{Kind: WorkResumed, Name: h.Tables().Digest()})
			}
		}
	}
	w.calls.Wait()
	return nil
}

// RunDue does the work of [Host.Run] until nothing is due. With Options.Now it lets a test control time.
func (h *Host) RunDue(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	w := &worker{host: h, ctx: ctx, reportError: cancel}
	for ctx.Err() == nil {
		rules := h.rules.Load()
		timerCount, timerErr := h.fireDueJobs(ctx, timerQueue)
		deliveryCount, deliveryErr := h.fireDueJobs(ctx, deliveryQueue)
		callCount, callErr := w.startAllDueCalls(rules)
		w.calls.Wait()
		if err := errors.Join(timerErr, deliveryErr, callErr); err != nil {
			cancel(err)
		} else if timerCount+deliveryCount+callCount == 0 && ctx.Err() == nil {
			return nil
		}
	}
	return context.Cause(ctx)
}

// worker is the state of one call of Run or RunDue.
type worker struct {
	host        *Host
	ctx         context.Context // of the calls, which outlast a swap
	reportError func(error)
	calls       sync.WaitGroup
	slots       sync.Map // the name of an integration → its *semaphore.Weighted
}

var errRulesSuperseded = errors.New("the host has other rules")

// watchQueues runs a loop for each queue of rules, until those are superseded or are no longer the store's.
func (w *worker) watchQueues(rules *rules) error {
	loops, ctx := errgroup.WithContext(w.ctx)
	for queue, wakeup := range rules.wakeups {
		loops.Go(func() error {
			for ctx.Err() == nil {
				jobCount, err := w.startDueJobs(ctx, rules, queue)
				if errors.Is(err, ErrTablesReplaced) {
					return err
				}
				if err != nil && ctx.Err() == nil {
					w.reportError(err)
				}
				if err != nil || jobCount == 0 {
					w.host.waitForPoll(ctx, wakeup)
				}
			}
			return nil
		})
	}
	loops.Go(func() error {
		select {
		case <-rules.superseded:
			return errRulesSuperseded
		case <-ctx.Done():
			return nil
		}
	})
	return loops.Wait()
}

func (w *worker) startDueJobs(ctx context.Context, rules *rules, queue store.Queue) (int, error) {
	if isCallQueue(queue) {
		return w.startDueCalls(ctx, queue, rules.callQueues[queue])
	}
	return w.host.fireDueJobs(ctx, queue)
}

func (w *worker) startAllDueCalls(rules *rules) (callCount int, err error) {
	for queue, call := range rules.callQueues {
		count, queueErr := w.startDueCalls(w.ctx, queue, call)
		callCount, err = callCount+count, errors.Join(err, queueErr)
	}
	return callCount, err
}

// startDueCalls waits for a free slot of the call's integration if a job is due, and starts as many jobs as there are slots.
func (w *worker) startDueCalls(ctx context.Context, queue store.Queue, call *ir.OutsideCall) (startedCount int, err error) {
	h := w.host
	jobs, err := h.store.DueJobs(ctx, queue, h.options.Now().UnixMicro(), h.options.Workers)
	if err != nil || len(jobs) == 0 {
		return 0, err
	}
	entry, _ := w.slots.LoadOrStore(h.options.getIntegrationName(call), semaphore.NewWeighted(int64(h.options.Workers)))
	slots := entry.(*semaphore.Weighted)
	if err := slots.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	leased := make([]store.Job, len(jobs))
	var commands []*command
	for i := 0; i < len(jobs) && (i == 0 || slots.TryAcquire(1)); i++ {
		// The lease expires if this process dies, and then another makes the call again.
		commands = append(commands, newPostponeCommand(jobs[i], h.options.CallTimeout+callbackTimeout, 1, &leased[i]))
	}
	if err := h.runCommands(w.ctx, commands); err != nil { // not ctx, whose end at a swap would waste the leases
		slots.Release(int64(len(commands)))
		return 0, err
	}
	for i, c := range commands {
		if c.err != nil {
			if slots.Release(1); !errors.Is(c.err, errJobGone) {
				err = c.err
			}
			continue
		}
		startedCount++
		w.calls.Go(func() {
			defer slots.Release(1)
			if err := h.runCall(w.ctx, leased[i]); err != nil && !errors.Is(err, errJobGone) {
				w.reportError(err)
			}
		})
	}
	return startedCount, err
}
