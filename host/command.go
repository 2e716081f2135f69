package host

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/temper/temper/host/store"
)

// command is one unit of work under the store's writer lock.
type command struct {
	subject Ref              // commands with the same subject run in the order of their submission
	receipt *store.ReceiptID // like subject and job, it is loaded before run
	job     *store.JobID
	// run may be called several times, on any goroutine. Unless the command is exclusive, it must return every error
	// before its first write.
	run func(*execution) error
	// exclusive gives the command a transaction of its own, on its caller's goroutine, which an error rolls back.
	exclusive bool
	// detach, unless it is nil, is called before the command waits in the queue, where it can outlive its caller.
	detach func()

	err          error
	restartCount int
	generatedIDs []string // each call of run gets the same ones
	outside      outsideCache
}

func newCommand(subject Ref, run func(*execution) error) *command {
	return &command{subject: subject, run: run}
}

// runCommand returns the command's error. After any error, the caller must not read what the command writes.
func (h *Host) runCommand(ctx context.Context, c *command) error {
	if err := h.runCommands(ctx, []*command{c}); err != nil {
		return err
	}
	return c.err
}

// runCommands sets the err of each command. Its own error is that of [commitQueue.submit].
func (h *Host) runCommands(ctx context.Context, commands []*command) error {
	for len(commands) > 0 {
		if err := h.queue.submit(ctx, commands); err != nil {
			return err
		}
		var unfinished []*command
		for _, c := range commands {
			if !errors.Is(c.err, errOutsideStatusNeeded) {
				continue
			}
			if c.err = c.outside.fetchMissing(ctx, &h.options); c.err == nil {
				unfinished = append(unfinished, c)
			}
		}
		commands = unfinished
	}
	return nil
}

var errStaleRules = errors.New("the store has other tables than this transaction")

// maxDeadlockRestarts bounds the restarts of a group, since a hook's SQL may deadlock every time.
const maxDeadlockRestarts = 20

// commitGroup runs the commands in one transaction, and sets their errors.
func (h *Host) commitGroup(ctx context.Context, commands []*command) {
	for deadlockCount := 0; ; {
		rules := h.rules.Load()
		var o *overlay
		var bodyErr error
		err := h.store.Update(ctx, func(tx store.Tx) error {
			o = newOverlay(ctx, tx, rules, &h.options)
			bodyErr = o.runGroup(commands)
			return bodyErr
		})
		restart := false
		switch {
		case err == nil:
			h.announceCommit(ctx, o)
			return
		case errors.Is(err, errStaleRules):
			err = h.refreshRules(ctx, rules)
			restart = err == nil
		case errors.Is(err, store.ErrConflict):
			deadlockCount++
			restart = deadlockCount <= maxDeadlockRestarts
		case bodyErr != nil && len(commands) > 1 && ctx.Err() == nil:
			// Nothing was committed. A corrupt row must fail only the commands that read it.
			for i := range commands {
				h.commitGroup(ctx, commands[i:i+1])
			}
			return
		}
		for _, c := range commands {
			if c.err = err; restart {
				c.restartCount++
			}
		}
		if !restart {
			return
		}
	}
}

// maxBatchedLoads is how often a group collects the rows that its commands lack into one load. After that each command
// loads its rows one at a time, which keeps a wide cascade from being run again for each of its records.
const maxBatchedLoads = 4

func (o *overlay) runGroup(commands []*command) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	for _, c := range commands {
		o.requestRows(c)
	}
	for round := 1; len(commands) > 0; round++ {
		if err := o.loadRequestedRows(); err != nil {
			return err
		}
		o.batchesLoads = len(commands) > 1 && round < maxBatchedLoads
		var deferred []*command
		for _, c := range commands {
			if slices.ContainsFunc(deferred, func(earlier *command) bool { return earlier.subject == c.subject }) {
				deferred = append(deferred, c)
				continue
			}
			switch c.err = c.run(&execution{overlay: o, command: c}); {
			case o.storeErr != nil:
				return o.storeErr
			case errors.Is(c.err, errRowsNeeded):
				deferred = append(deferred, c)
			case c.exclusive && c.err != nil:
				return c.err
			}
		}
		commands = deferred
	}
	return o.flush()
}

func (h *Host) announceCommit(ctx context.Context, o *overlay) {
	for _, observation := range o.observations {
		h.observe(ctx, observation)
	}
	if o.hasAppendedEvents {
		h.committed.notify()
	}
	for queue := range o.dueQueues {
		select {
		case o.rules.wakeups[queue] <- struct{}{}:
		default:
		}
	}
}

// refreshRules returns nil once the host has other rules than stale, or the store is back at the same tables.
func (h *Host) refreshRules(ctx context.Context, stale *rules) error {
	if err := h.swapLock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer h.swapLock.Release(1)
	if h.rules.Load() != stale {
		return nil
	}
	versions, err := h.store.Versions(ctx)
	if err != nil {
		return err
	}
	newest := getNewestVersion(versions)
	if !stale.matches(newest) || newest.Version == stale.version {
		return ErrTablesReplaced
	}
	h.setRules(newRules(stale.tables), newest.Version)
	return nil
}
