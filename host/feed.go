package host

import (
	"cmp"
	"context"
	"iter"
	"sync/atomic"
	"time"
)

// Feed returns the next events of the whole journal, in commit order: at most limit, and none only if there are none yet.
// The cursor after is 0 at first, and then the Position of the last event that was processed. A reader that continues
// so misses no event, whichever process commits it. Events that precede an error are returned with it.
func (h *Host) Feed(ctx context.Context, after int64, limit int) ([]Event, error) {
	if limit < 0 {
		return nil, newRefusal(Invalid, Ref{}, "", "the limit %d is negative", limit)
	}
	rows, err := h.store.EventsAfter(ctx, after, cmp.Or(limit, DefaultPageSize))
	events := make([]Event, 0, len(rows))
	for _, row := range rows {
		event, err := decodeEvent(row)
		if err != nil {
			return events, err
		}
		events = append(events, event)
	}
	return events, err
}

// Follow streams [Host.Feed] from a cursor, and waits for new events at its end. It sees a commit of this host at once,
// and that of another process within Options.Poll. The stream ends with an error, which may be ctx's.
func (h *Host) Follow(ctx context.Context, after int64) iter.Seq2[Event, error] {
	const pageSize = 512
	return func(yield func(Event, error) bool) {
		for position := after; ; {
			committed := h.committed.subscribe() // before the read, so that no commit falls between the two
			events, err := h.Feed(ctx, position, pageSize)
			for _, event := range events {
				if position = event.Position; !yield(event, nil) {
					return
				}
			}
			if err != nil {
				yield(Event{}, err)
				return
			}
			if len(events) == 0 {
				h.waitForPoll(ctx, committed)
			}
		}
	}
}

// waitForPoll returns after Options.Poll, or earlier if ctx ends or wakeup is ready.
func (h *Host) waitForPoll(ctx context.Context, wakeup <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-wakeup:
	case <-time.After(h.options.Poll):
	}
}

// broadcast wakes any number of goroutines. With none waiting, it costs one atomic operation.
type broadcast struct{ next atomic.Pointer[chan struct{}] }

// subscribe returns a channel that the next notify closes.
func (b *broadcast) subscribe() <-chan struct{} {
	for {
		if next := b.next.Load(); next != nil {
			return *next
		}
		b.next.CompareAndSwap(nil, new(make(chan struct{})))
	}
}

func (b *broadcast) notify() {
	if next := b.next.Swap(nil); next != nil {
		close(*next)
	}
}
