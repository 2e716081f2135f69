package journal

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/store"
	"github.com/temper/temper/internal/textio"
)

// MaxLine is the maximum size in bytes of a line of a journal.
const MaxLine = 4 << 20

// Journal is a source of events: a Store, or else Lines, which can be read only once. An event's Position is its line.
type Journal struct {
	Store store.Reader
	Lines io.Reader
	// Of is the record that a line is about if it does not say.
	Of host.Ref
	// Complete says that Lines, like a Store, hold every event of every record in the order of the commits.
	Complete bool
}

// entry is an event, or the reason why it cannot be read.
type entry struct {
	host.Event
	bad  error
	err  error // ends the stream
	size int
	// detail is the part of a store's event that is yet to be decoded.
	detail []byte
	// line is a whole event that is yet to be decoded, and unended is set if no line break came after it.
	line         []byte
	unterminated bool
	// history, unless it is nil, holds the events of a line that is a response of the history API.
	history []host.Event
}

// entries streams the journal, reading ahead on other cores. An entry is valid until the next.
func (j Journal) entries(ctx context.Context, filter host.Ref) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		source, d := j.lines(ctx), newReusingDecoder()
		if j.Store != nil {
			source = j.rows(ctx, filter)
		}
		for e := range prefetch(source) {
			if len(e.detail) > 0 {
				e.bad = d.detail(e.detail, &e.Event)
			}
			if e.history == nil && !yield(e) {
				return
			}
			for i := range e.history {
				if e.Event = e.history[i]; !yield(e) {
					return
				}
			}
		}
	}
}

func (j Journal) lines(ctx context.Context) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		from := textio.NewLineReader(j.Lines, MaxLine)
		for e := new(entry); ; {
			line, err := from.Next()
			*e = entry{Entity: j.Of.Entity, ID: j.Of.ID, size: len(line), err: ctx.Err()}
			switch {
			case errors.Is(err, io.EOF):
				return
			case errors.Is(err, textio.ErrLineTooLong):
				e.bad = err
			case err != nil:
				e.err = err
			default:
				e.line, e.unterminated = bytes.Clone(line), !from.Ended
			}
			if e.Position = int64(from.Number); !yield(e) || e.err != nil {
				return
			}
		}
	}
}

func (j Journal) rows(ctx context.Context, filter host.Ref) iter.Seq[*entry] {
	if filter.Entity == "" || filter.ID == "" { // a store can find one record's events, and no other part
		filter = host.Ref{}
	}
	return func(yield func(*entry) bool) {
		e := new(entry)
		for row, err := range j.Store.Events(ctx, filter) {
			if *e = (entry{Event: host.Head(row), detail: row.Detail, size: len(row.Detail), err: err}); !yield(e) {
				return
			}
		}
	}
}

// maxListed is how many bad events a tally lists. It counts them all.
const maxListed = 100

// Tally is what a pass over a journal read.
type Tally struct {
	Events    int64      `json:"events"`
	Repeated  int64      `json:"repeated"` // left out for their idempotency key
	BadCount  int64      `json:"bad_count"`
	BadEvents []BadEvent `json:"bad_events,omitempty"`
}

// BadEvent is an event that cannot be read or applied.
type BadEvent struct {
	Position int64  `json:"position"`
	Message  string `json:"message"`
}

func (t *Tally) bad(position int64, err error) {
	if t.BadCount++; t.BadCount <= maxListed {
		t.BadEvents = append(t.BadEvents, BadEvent{position, err.Error()})
	}
}

// Each visits every event that can be read and that filter matches. An error of visit marks that event as bad. The event is
// valid until visit returns.
func (j Journal) Each(ctx context.Context, filter Filter, tally *Tally, visit func(*host.Event) error) error {
	for e := range j.entries(ctx, filter.Ref) {
		if e.err != nil {
			return e.err
		}
		if e.bad == nil {
			if tally.Events++; filter.matches(&e.Event) {
				e.bad = visit(&e.Event)
			}
		}
		if e.bad != nil {
			tally.bad(e.Position, e.bad)
		}
	}
	return nil
}
