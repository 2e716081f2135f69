package storetest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/host/store"
)

const writerCount, commitsPerWriter = 4, 25

// startWriters commits concurrently. Each transaction gets its writer's name and its number, from 1.
func (f fixture) startWriters(body func(tx store.Tx, writer string, number int64) error) *errgroup.Group {
	writers := &errgroup.Group{}
	for writer := range writerCount {
		writers.Go(func() (err error) {
			for number := int64(1); number <= commitsPerWriter && err == nil; number++ {
				err = f.Update(f.t.Context(), func(tx store.Tx) error { return body(tx, fmt.Sprint(writer), number) })
			}
			return err
		})
	}
	return writers
}

func testNoLostUpdate(f fixture) {
	f.commit(store.Batch{Inserts: newRecords(1, "a")})
	f.assertNoError(f.startWriters(func(tx store.Tx, _ string, _ int64) error {
		rows, err := tx.Load(f.t.Context(), &store.RowIDs{Records: []store.Ref{newRef("a")}})
		if err != nil {
			return err
		}
		return tx.Apply(f.t.Context(), &store.Batch{Updates: newRecords(rows.Records[0].Version+1, "a")})
	}).Wait())
	assertEqual(f, f.readRecord("a").Version, 1+writerCount*commitsPerWriter)
}

// testCommitOrder follows the journal during concurrent commits. A cursor would skip a position that became visible late.
func testCommitOrder(f fixture) {
	writers := f.startWriters(func(tx store.Tx, writer string, number int64) error {
		return tx.Apply(f.t.Context(), &store.Batch{Events: []store.Event{newEvent(writer, number)}})
	})
	finished := make(chan error, 1)
	go func() { finished <- writers.Wait() }()
	var followed []store.Event
	for position, isLastRound := int64(0), false; !isLastRound; {
		select {
		case err := <-finished:
			f.assertNoError(err)
			isLastRound = true
		case <-time.After(100 * time.Microsecond):
		}
		page, err := f.EventsAfter(f.t.Context(), position, writerCount*commitsPerWriter)
		f.assertNoError(err)
		if followed = append(followed, page...); len(page) > 0 {
			position = page[len(page)-1].Position
		}
	}
	assertEqual(f, len(followed), writerCount*commitsPerWriter)
	assertEqual(f, followed, f.readEvents(store.Ref{}))
}

func testWriterLock(f fixture) {
	ctx, waiting := f.t.Context(), make(chan error, 1)
	insert := func(ctx context.Context, id string) error {
		return f.Update(ctx, func(tx store.Tx) error { return tx.Apply(ctx, &store.Batch{Inserts: newRecords(1, id)}) })
	}
	f.assertNoError(f.Update(ctx, func(tx store.Tx) error {
		if _, err := tx.Load(ctx, &store.RowIDs{}); err != nil {
			return err
		}
		go func() { waiting <- insert(ctx, "a") }()
		shortCtx, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
		if insert(shortCtx, "b") == nil || f.readRecord("a").Version > 0 {
			return errors.New("a commit succeeded while another transaction held the writer lock")
		}
		return nil
	}))
	f.assertNoError(<-waiting)
	assertEqual(f, f.readRecord("a").Version, 1)
}
