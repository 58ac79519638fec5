package hosts

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts/session"
)

// ErrClosed is the error of every command after Close.
var ErrClosed = errors.New("the cluster is closed")

// sessions are this process's connections to the lab's containers, opened when first needed.
type sessions struct {
	opening singleflight.Group

	mu        sync.Mutex
	open      map[string]*session.Session
	closed    bool
	queryHost string
	chosen    time.Time
}

// The host for queries is chosen again this often, because another process may pause or isolate it.
const queryHostLife = 2 * time.Second

func (s *sessions) find(host string) (*session.Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	found := s.open[host]
	if found == nil {
		return nil, nil
	}
	select {
	case <-found.Ended():
		return nil, nil
	default:
		return found, nil
	}
}

func (s *sessions) keep(host string, opened *session.Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		opened.Close()
		return
	}
	if s.open == nil {
		s.open = map[string]*session.Session{}
	}
	s.open[host] = opened
}

// drop is for a container that has stopped answering, or is about to.
func (s *sessions) drop(host string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if open := s.open[host]; open != nil {
		open.Close()
		delete(s.open, host)
	}
	s.queryHost = ""
}

func (s *sessions) chosenHost() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.chosen) > queryHostLife {
		return ""
	}
	return s.queryHost
}

// askAt sends the next queries to a host that is known to run.
func (s *Set) askAt(host string) {
	s.sessions.mu.Lock()
	defer s.sessions.mu.Unlock()
	s.sessions.queryHost, s.sessions.chosen = host, time.Now()
}

// Close ends this process's connections. The containers run on.
func (s *Set) Close() {
	s.sessions.mu.Lock()
	defer s.sessions.mu.Unlock()
	for _, open := range s.sessions.open {
		open.Close()
	}
	s.sessions.open, s.sessions.closed = nil, true
}

func (s *Set) session(ctx context.Context, host string) (*session.Session, error) {
	if found, err := s.sessions.find(host); found != nil || err != nil {
		return found, err
	}
	opening := s.sessions.opening.DoChan(host, func() (any, error) {
		opened, err := s.sessions.find(host)
		if opened != nil || err != nil {
			return opened, err
		}
		// Others may be waiting for this one too, so it does not end with the first caller.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), local.Stretch(time.Minute))
		defer cancel()
		err = s.inRunning(ctx, host, func(h observed.Host) (err error) {
			opened, err = session.Open(ctx, s.engine, h.ID)
			return err
		})
		if err == nil {
			s.sessions.keep(host, opened)
		}
		return opened, err
	})
	select {
	case result := <-opening:
		opened, _ := result.Val.(*session.Session)
		return opened, result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
