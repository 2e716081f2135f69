package sqlite

import (
	"context"
	"errors"

	"github.com/temper/temper/host/internal/sqlstore"
)

// maxIdleConns is how many readers are kept. A new one parses the schema and every statement again.
const maxIdleConns = 64

var errClosed = errors.New("the store is closed")

// runQueries reads on the writer's connection if that is free. Any other has to drop its cache of pages after each commit.
func (s *Store) runQueries(ctx context.Context, queries ...sqlstore.Query) error {
	if !s.writerLock.TryAcquire(1) {
		return s.runOnIdleConn(ctx, queries...)
	}
	defer s.writerLock.Release(1)
	if s.closed {
		return errClosed
	}
	return s.writer.runQueries(ctx, queries...)
}

func (s *Store) runOnIdleConn(ctx context.Context, queries ...sqlstore.Query) error {
	c, err := s.takeIdleConn()
	if c == nil && err == nil {
		c, err = connect(ctx, s.uri)
	}
	if err != nil {
		return err
	}
	defer s.releaseConn(c)
	return c.runQueries(ctx, queries...)
}

func (s *Store) takeIdleConn() (c *conn, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed
	}
	if last := len(s.idle) - 1; last >= 0 {
		c, s.idle = s.idle[last], s.idle[:last]
	}
	return c, nil
}

func (s *Store) releaseConn(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || len(s.idle) == maxIdleConns {
		_ = c.close() // it has written nothing
	} else {
		s.idle = append(s.idle, c)
	}
}
