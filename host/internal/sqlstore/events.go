package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/temper/temper/host/store"
)

// The limits of one page of events. A stream holds no connection between pages.
const (
	maxPageEvents = 1024
	maxPageBytes  = 8 << 20
)

// readEventPage returns a prefix of the events that satisfy condition, and whether maxPageBytes ended it.
func (r Reader) readEventPage(ctx context.Context, page []store.Event, condition string, args ...any) (_ []store.Event, truncated bool, err error) {
	var e store.Event
	byteCount := 0
	err = r.Run(ctx, Query{
		SQL:  `SELECT position, entity, id, seq, tables, at, kind, action, from_status, to_status, detail FROM temper_events WHERE ` + condition,
		Args: args,
		Dest: []any{&e.Position, &e.Entity, &e.ID, &e.Seq, &e.Tables, &e.At, &e.Kind, &e.Action, &e.From, &e.To, &e.Detail},
		Next: func() bool {
			page, byteCount = append(page, e), byteCount+len(e.Detail)
			return byteCount < maxPageBytes
		},
	})
	return page, byteCount >= maxPageBytes, err
}

const afterPosition = `position > $1 ORDER BY position LIMIT $2`

// EventsAfter implements [store.Reader].
func (r Reader) EventsAfter(ctx context.Context, position int64, limit int) ([]store.Event, error) {
	page, _, err := r.readEventPage(ctx, nil, afterPosition, position, int64(limit))
	return page, err
}

// Events implements [store.Reader].
func (r Reader) Events(ctx context.Context, ref store.Ref) iter.Seq2[store.Event, error] {
	return func(yield func(store.Event, error) bool) {
		var err error
		if ref == (store.Ref{}) {
			err = r.streamJournal(ctx, yield)
		} else {
			err = r.streamRecordEvents(ctx, ref, yield)
		}
		if err != nil {
			yield(store.Event{}, err)
		}
	}
}

// streamJournal stops at the last position that it finds at the start. Positions are in commit order, so that is a snapshot.
func (r Reader) streamJournal(ctx context.Context, yield func(store.Event, error) bool) error {
	var last int64
	err := r.Run(ctx, Query{SQL: `SELECT coalesce(max(position), 0) FROM temper_events`, Dest: []any{&last}})
	var page []store.Event
	for after, more := int64(math.MinInt64), true; more && err == nil && after < last; more = len(page) > 0 {
		page, _, err = r.readEventPage(ctx, page[:0], afterPosition, after, int64(maxPageEvents))
		for _, event := range page {
			if event.Position <= after {
				return errors.New("the store is corrupt: its journal is out of order")
			}
			if after = event.Position; after > last || !yield(event, nil) {
				return nil
			}
		}
	}
	return err
}

// streamRecordEvents is a snapshot as of its last page, since a record's journal only grows.
func (r Reader) streamRecordEvents(ctx context.Context, ref store.Ref, yield func(store.Event, error) bool) (err error) {
	const condition = `entity = $1 AND id = $2 AND seq > $3 ORDER BY seq LIMIT $4`
	var page []store.Event
	for after, more := int64(math.MinInt64), true; more && err == nil; more = more || len(page) == maxPageEvents {
		page, more, err = r.readEventPage(ctx, page[:0], condition, ref.Entity, ref.ID, after, int64(maxPageEvents))
		for _, event := range page {
			if event.Seq <= after || event.Ref != ref {
				return fmt.Errorf("the store is corrupt: it has the events of %s out of order", ref)
			}
			if after = event.Seq; !yield(event, nil) {
				return nil
			}
		}
	}
	return err
}
