package watch

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A Condition returns nil when it holds, and otherwise what it has seen.
type Condition = func(context.Context) error

type finalError struct{ error }

// Never is a condition's word that it can no longer come true.
func Never(cause error) error { return finalError{cause} }

// Wait calls condition until it holds. Its error says what was waited for, what was last seen, and what in the lab may be the cause.
func (w Watcher) Wait(ctx context.Context, what string, logs Logs, condition Condition) error {
	last := errors.New("nothing: no answer came in time")
	var outcome error
	settled := poll.Until(ctx, func(ctx context.Context) bool {
		err := condition(ctx)
		switch final, isFinal := errors.AsType[finalError](err); {
		case err == nil:
		case isFinal:
			outcome = fmt.Errorf("waiting for %s: %w%s", what, final.error, w.logClues(ctx, logs))
		// A user's condition may be about another lab.
		case errors.Is(err, hosts.ErrClosed), errors.Is(err, hosts.ErrNoLab) && w.isGone(ctx):
			outcome = fmt.Errorf("waiting for %s: %w", what, err)
		default:
			if ctx.Err() == nil || !errors.Is(err, ctx.Err()) {
				last = err
			}
			return false
		}
		return true
	})
	if !settled {
		return w.GaveUp(ctx, what, last, logs)
	}
	return outcome
}

// GaveUp is the error of a wait whose ctx has ended.
func (w Watcher) GaveUp(ctx context.Context, what string, last error, logs Logs) error {
	var clues, outages, limits string
	if !errors.Is(ctx.Err(), context.Canceled) {
		var all sync.WaitGroup
		all.Go(func() { clues = w.logClues(ctx, logs) })
		all.Go(func() { outages = w.outageClues(ctx) })
		all.Go(func() { limits = w.limitClues(ctx) })
		all.Wait()
	}
	seen := strings.ReplaceAll(strings.TrimSpace(last.Error()), "\n", "\n    ")
	return fmt.Errorf("gave up waiting for %s: %w\n  last seen: %s%s%s", what, ending{ctx.Err(), context.Cause(ctx)}, seen, outages+limits, clues)
}

// An ending is why a context ended, in the words of its cause. It matches the context's own error too.
type ending struct{ err, cause error }

func (e ending) Error() string   { return e.cause.Error() }
func (e ending) Unwrap() []error { return []error{e.err, e.cause} }

var unavailable = []string{
	slurm.Down, slurm.Drain, slurm.NotResponding, slurm.Completing, slurm.Invalid, slurm.PoweredDown, slurm.PoweringUp, slurm.PoweringDown,
}

// AwaitNodeState waits until a node is in a state. IDLE counts only when the node can take a job.
func (w Watcher) AwaitNodeState(ctx context.Context, name, state string) error {
	return w.Wait(ctx, fmt.Sprintf("node %s to be %s", name, state), LogsOfNode(name), func(ctx context.Context) error {
		switch node, err := w.Slurm.PolledNode(ctx, name); {
		case errors.Is(err, slurm.ErrNoNode):
			return Never(err)
		case err != nil:
			return err
		case !node.Is(state) || state == slurm.Idle && node.Is(unavailable...):
			return errors.New(node.String())
		}
		return nil
	})
}

// AwaitControl waits until the slurmctld on a host is the one that runs the cluster.
func (w Watcher) AwaitControl(ctx context.Context, host string) error {
	h, err := w.Hosts.Find(ctx, host)
	if err != nil {
		return err
	}
	if h.Role != plan.RoleController {
		return fmt.Errorf("%s is not a controller", host)
	}
	return w.Wait(ctx, host+" to take control", LogsOfDaemon(plan.Slurmctld), func(ctx context.Context) error {
		if !w.Runs(ctx, host, plan.Slurmctld) {
			return errors.New("its slurmctld is stopped, paused or cut off")
		}
		return w.Volume.InControl(ctx, host)
	})
}

// AwaitScaledDown waits until every elastic group is back at its count, and returns the lab as it then is.
func (w Watcher) AwaitScaledDown(ctx context.Context) (found observed.Lab, err error) {
	err = w.Wait(ctx, "the elastic groups to scale down", Logs{"slurmctld.log", "[Pp]ower|POWER"}, func(ctx context.Context) (err error) {
		if found, err = w.Observe(ctx); err != nil {
			return err
		}
		if err = found.ScaledDown(); err != nil {
			// This look costs more than other polls, and Slurm powers nodes down only once a second.
			poll.Pause(ctx, 100*time.Millisecond)
		}
		return err
	})
	return found, err
}
