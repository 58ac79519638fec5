// Package supervise judges a lab for the test or command that uses it, and explains a failure.
package supervise

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
)

// A Supervisor looks after one lab for the length of one test or command.
type Supervisor struct {
	cluster *lab.Cluster
	tell    func(error)
	// earlier are the lab's events from before the beginning.
	earlier []lab.Event
	died    bool
	stop    func()
}

// Begin watches a lab until End, and tells of what must fail its user: a death at once, since the user may now wait for ever.
func Begin(c *lab.Cluster, tell func(error)) *Supervisor {
	s := &Supervisor{cluster: c, tell: tell}
	s.stop = poll.Meanwhile(context.Background(), local.Stretch(time.Second), s.checkHealth)
	return s
}

// Forgive is for a lab that has been used before. What got by a limit until now is returned, and does not count at End.
func (s *Supervisor) Forgive(ctx context.Context) error {
	err := s.cluster.EnforceLimits(ctx)
	s.earlier, _ = s.cluster.Events(ctx)
	return err
}

// HandOver takes a last look for a death. It leaves the limits, which take longer, to a later Supervisor of the same test.
func (s *Supervisor) HandOver() {
	s.stop()
	s.checkHealth(context.Background())
}

// End takes a last look. It also tells of a job that got by a limit, whoever noticed that first.
func (s *Supervisor) End() {
	if s.HandOver(); s.died {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), local.Stretch(2*time.Minute))
	defer cancel()
	if err := s.cluster.EnforceLimits(ctx); err != nil {
		s.tell(err)
		return
	}
	ctx, cancel = briefly(ctx)
	defer cancel()
	events, _ := s.cluster.Events(ctx)
	if i := slices.IndexFunc(events, s.isNewMiss); i >= 0 {
		s.tell(errors.New(events[i].Detail))
	}
}

func (s *Supervisor) isNewMiss(event lab.Event) bool {
	return event.Kind == lab.EventLimitMissed && !slices.Contains(s.earlier, event)
}

// briefly is for questions to a lab whose every host the user may have paused.
func briefly(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, local.Stretch(10*time.Second))
}

// checkHealth leaves out Health's other errors, for the same reason.
func (s *Supervisor) checkHealth(ctx context.Context) {
	if s.died {
		return
	}
	ctx, cancel := briefly(ctx)
	defer cancel()
	if err := s.cluster.Health(ctx); IsDeath(err) {
		s.died = true
		s.tell(err)
	}
}

// IsDeath reports whether an error is, or wraps, a *lab.DeathError.
func IsDeath(err error) bool {
	_, ok := errors.AsType[*lab.DeathError](err)
	return ok
}
