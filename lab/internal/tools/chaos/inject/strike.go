package inject

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/faults"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/trace"
)

// A strike is a fault from its cause to its healing.
type strike struct {
	in    *Injector
	fault faults.Fault
	// index is its place in the trace.
	index int
	// earlierJobs counts the tool's jobs before a fault at a submission.
	earlierJobs    int
	answered, over chan struct{}
	// healing is set before the daemon comes back. A call that has succeeded by then did not need it.
	healing atomic.Bool
}

// strike returns when the fault is in force, and has it heal by itself. It returns nil if the run is over, or for trouble.
func (in *Injector) strike(f faults.Fault, on target) *strike {
	in.turn.Lock()
	yield := sync.OnceFunc(in.turn.Unlock)
	if in.running.Err() != nil {
		yield()
		return nil
	}
	if stopsDaemon := slices.Contains([]faults.Kind{faults.LostRequest, faults.Restart, faults.Failover, faults.AccountingDown}, f.Kind); stopsDaemon {
		in.endLags() // No daemon stops or starts while it waits for the database.
	}
	s := &strike{in: in, fault: f, answered: make(chan struct{}), over: make(chan struct{})}
	from := time.Since(in.began)
	ctx, cancel := in.step()
	defer cancel()
	if f.Kind == faults.LostReply || f.Kind == faults.LongWait {
		_, _ = in.jobs.await(ctx) // If the controller does not answer, the cause fails too.
		s.earlierJobs = in.jobs.count()
	}
	heal, err := in.cause(ctx, s, on)
	if err != nil {
		in.fail(f, err)
		yield()
		return nil
	}
	lasts, cut := context.WithCancel(in.running)
	in.mu.Lock()
	s.index, in.seen.Strikes = len(in.seen.Strikes), append(in.seen.Strikes, trace.Strike{Span: trace.Span{From: from}, Fault: f})
	if f.Kind == faults.AccountingLags {
		in.lags = append(in.lags, &lag{s, cut})
	}
	in.mu.Unlock()
	if f.Kind.Overlaps() {
		yield()
	}
	in.work.Go(func() {
		defer close(s.over)
		defer yield()
		defer cut()
		s.last(lasts)
		s.healing.Store(true)
		if f.Kind == faults.LongWait {
			in.turn.Lock() // Its healing needs the controller.
			defer in.turn.Unlock()
		}
		ctx, cancel := in.step()
		defer cancel()
		in.fail(f, heal(ctx))
		in.mu.Lock()
		defer in.mu.Unlock()
		in.seen.Strikes[s.index].To = time.Since(in.began)
	})
	return s
}

// last returns when the fault is to be healed.
func (s *strike) last(ctx context.Context) {
	if s.fault.Kind == faults.LongWait { // Its time is the job's.
		poll.Until(ctx, func(ctx context.Context) bool { return isClosed(s.answered) || s.hasNewJob(ctx) })
	}
	poll.Pause(ctx, s.fault.Length())
	if s.fault.Kind.FailsItsCall() {
		select {
		case <-s.answered:
		case <-ctx.Done():
		case <-time.After(local.Stretch(time.Minute)): // It waits for something else, such as its input.
		}
	}
}

func (s *strike) hasNewJob(ctx context.Context) bool {
	_, _ = s.in.jobs.look(ctx)
	return s.in.jobs.count() > s.earlierJobs
}

// callEnded returns when the tool may go on. A fault that is for one call only is healed by then.
func (s *strike) callEnded(succeeded bool) {
	untouched := succeeded && !s.healing.Load()
	close(s.answered)
	if !s.fault.Kind.FailsItsCall() && s.fault.Kind != faults.SlowReply {
		return
	}
	s.in.mu.Lock()
	s.in.seen.Strikes[s.index].Idle = untouched
	s.in.mu.Unlock()
	if s.fault.Length() == 0 {
		<-s.over
	}
}

// A lag is a strike that can be cut short.
type lag struct {
	*strike
	cut context.CancelFunc
}

func (l *lag) end() {
	l.cut()
	<-l.over
}

func (in *Injector) endLags() {
	in.mu.Lock()
	lags := in.lags
	in.lags = nil
	in.mu.Unlock()
	for _, each := range lags {
		each.end()
	}
}

// lagsThatEndWith are those whose work is done once this call has been told of jobs that have since left the queue.
func (in *Injector) lagsThatEndWith(ctx context.Context, call faults.Moment) []*lag {
	in.mu.Lock()
	in.lags = slices.DeleteFunc(in.lags, func(l *lag) bool { return isClosed(l.over) })
	lags := slices.DeleteFunc(slices.Clone(in.lags), func(l *lag) bool { return l.fault.For > 0 || !isClosed(l.answered) })
	in.mu.Unlock()
	if len(lags) == 0 || !call.AsksAccounting() {
		return nil
	}
	if jobs, err := in.jobs.look(ctx); err != nil || slices.ContainsFunc(jobs, isUnended) {
		return nil
	}
	return lags
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}
