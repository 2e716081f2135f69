package memory

import (
	"context"
	"iter"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/temper/temper/host/store"
)

// Store keeps all rows in maps and B-trees.
type Store struct {
	writer *semaphore.Weighted // its holder may read rows without mu, since nobody else writes
	mu     sync.RWMutex        // a transaction holds it from its first write until it ends
	rows   *rows
}

// New returns an empty store.
func New() *Store { return &Store{writer: semaphore.NewWeighted(1), rows: newRows()} }

// Update implements [store.Store].
func (s *Store) Update(ctx context.Context, body func(store.Tx) error) error {
	if err := s.writer.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.writer.Release(1)
	t := &tx{rows: s.rows, mu: &s.mu, initialEventCount: len(s.rows.journal)}
	defer t.end()
	err := body(t)
	t.committed = err == nil
	return err
}

// Tables implements [store.Reader].
func (s *Store) Tables(ctx context.Context, version int64) (store.Tables, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.rows.Tables(ctx, version)
}

// Versions implements [store.Reader].
func (s *Store) Versions(ctx context.Context) ([]store.Tables, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.rows.Versions(ctx)
}

// Record implements [store.Reader].
func (s *Store) Record(ctx context.Context, ref store.Ref) (store.Record, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.rows.Record(ctx, ref)
}

// Records implements [store.Reader].
func (s *Store) Records(ctx context.Context, entity, after string, limit int) ([]store.Record, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.rows.Records(ctx, entity, after, limit)
}

// IndexedRecords implements [store.Reader].
func (s *Store) IndexedRecords(ctx context.Context, entity, term, after string, limit int) ([]store.Record, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.rows.IndexedRecords(ctx, entity, term, after, limit)
}

// Events implements [store.Reader].
func (s *Store) Events(ctx context.Context, ref store.Ref) iter.Seq2[store.Event, error] {
	return s.rows.streamEvents(ctx, ref, s.mu.RLocker())
}

// EventsAfter implements [store.Reader].
func (s *Store) EventsAfter(ctx context.Context, position int64, limit int) ([]store.Event, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.rows.EventsAfter(ctx, position, limit)
}

// DueJobs implements [store.Reader].
func (s *Store) DueJobs(ctx context.Context, queue store.Queue, now int64, limit int) ([]store.Job, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.rows.DueJobs(ctx, queue, now, limit)
}

// Close does nothing: a test may open another host on the same store.
func (s *Store) Close() error { return nil }
