// Package poll paces the loops that wait for a condition, and lets any number of them share one query.
package poll

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Shared runs Query for all who ask at about the same time. Callers must not change the answer.
type Shared[T any] struct {
	Query func(context.Context) (T, error)

	mu      sync.Mutex
	next    *round[T]
	running bool
}

type round[T any] struct {
	ctx     context.Context
	cancel  context.CancelFunc
	waiters int
	done    chan struct{}
	value   T
	err     error
}

// Get returns the answer of a query that began after the call did.
func (s *Shared[T]) Get(ctx context.Context) (T, error) {
	if used, inLoop := ctx.Value(sharedKey{}).(*atomic.Bool); inLoop {
		used.Store(true)
	}
	s.mu.Lock()
	if s.next == nil {
		s.next = &round[T]{done: make(chan struct{})}
		s.next.ctx, s.next.cancel = context.WithCancel(context.Background())
	}
	r := s.next
	r.waiters++
	if !s.running {
		s.running = true
		go s.serve()
	}
	s.mu.Unlock()

	select {
	case <-r.done:
		return r.value, r.err
	case <-ctx.Done():
		s.leave(r)
		var none T
		return none, ctx.Err()
	}
}

// leave ends a round that nobody waits for any more.
func (s *Shared[T]) leave(r *round[T]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.waiters--; r.waiters == 0 {
		r.cancel()
		if s.next == r {
			s.next = nil
		}
	}
}

func (s *Shared[T]) serve() {
	defer begin()()
	for {
		s.mu.Lock()
		r := s.next
		s.next, s.running = nil, r != nil
		s.mu.Unlock()
		if r == nil {
			return
		}
		began := time.Now()
		r.value, r.err = s.Query(r.ctx)
		r.cancel()
		close(r.done)
		time.Sleep(rest(time.Since(began)))
	}
}
