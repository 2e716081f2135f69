package host

import (
	"context"
	"runtime"
	"slices"
	"sync"
)

// maxGroupCommands bounds the time for which one group holds the store's writer lock.
const maxGroupCommands = 256

// commitQueue is a FIFO queue with group commit. A caller that finds it idle commits on its own goroutine. What arrives
// meanwhile is committed by a goroutine that lives until the queue is empty.
type commitQueue struct {
	commit func(context.Context, []*command)

	mu      sync.Mutex
	busy    bool
	waiting []*submission
}

// submission is the commands of one waiting caller.
type submission struct {
	commands []*command
	ready    chan struct{} // closed once the commands have ended, or for an exclusive one when it may start
	started  bool
	group    *runningGroup
}

// runningGroup is cancelled when the last of its callers stops waiting.
type runningGroup struct {
	callerCount int
	cancel      context.CancelFunc
}

func (s *submission) isExclusive() bool { return s.commands[0].exclusive }

// submit runs the commands, in one group. If it returns an error, that is ctx's: the commands may still be running, and
// the caller must not read them.
func (q *commitQueue) submit(ctx context.Context, commands []*command) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	q.mu.Lock()
	if !q.busy {
		q.busy = true
		q.mu.Unlock()
	} else {
		for _, c := range commands {
			if c.detach != nil {
				c.detach()
			}
		}
		s := &submission{commands: commands, ready: make(chan struct{})}
		q.waiting = append(q.waiting, s)
		q.mu.Unlock()
		if err := q.wait(ctx, s); err != nil || !s.isExclusive() {
			return err
		}
	}
	defer q.release()
	q.commit(ctx, commands)
	return nil
}

func (q *commitQueue) wait(ctx context.Context, s *submission) error {
	select {
	case <-s.ready:
		return nil
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case !s.started:
		q.waiting = slices.DeleteFunc(q.waiting, func(other *submission) bool { return other == s })
	case s.isExclusive():
		return nil // the queue is now this caller's to release
	default:
		if s.group.callerCount--; s.group.callerCount == 0 {
			s.group.cancel()
		}
	}
	return ctx.Err()
}

func (q *commitQueue) release() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.busy = len(q.waiting) > 0; q.busy {
		go q.drain()
	}
}

func (q *commitQueue) drain() {
	for {
		ctx, cancel := context.WithCancel(context.Background())
		members, commands := q.takeGroup(cancel)
		if members == nil {
			cancel()
			return
		}
		q.commit(ctx, commands)
		cancel()
		for _, s := range members {
			close(s.ready)
		}
		runtime.Gosched() // callers that submit again at once can join the next group
	}
}

// takeGroup removes the next group from the queue. It returns nil if the queue is empty, or if it has handed the queue
// to the caller of an exclusive command.
func (q *commitQueue) takeGroup(cancel context.CancelFunc) (members []*submission, commands []*command) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.busy = len(q.waiting) > 0; !q.busy {
		return nil, nil
	}
	if first := q.waiting[0]; first.isExclusive() {
		first.started, q.waiting = true, slices.Delete(q.waiting, 0, 1)
		close(first.ready)
		return nil, nil
	}
	group := &runningGroup{cancel: cancel}
	for _, s := range q.waiting {
		if s.isExclusive() || len(commands) >= maxGroupCommands {
			break
		}
		s.started, s.group = true, group
		members, commands = append(members, s), append(commands, s.commands...)
	}
	group.callerCount, q.waiting = len(members), slices.Delete(q.waiting, 0, len(members))
	return members, commands
}
