package watch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// IsDeath reports whether an error is, or wraps, a volume.Death.
func IsDeath(err error) bool {
	_, ok := errors.AsType[volume.Death](err)
	return ok
}

// Health compares the lab with what it should be, as lab.Cluster.Health describes.
func (w Watcher) Health(ctx context.Context) error {
	if w.Volume.IsBusy() {
		return nil
	}
	var before observed.Stored
	var missing []plan.Host
	var readErr error
	deaths, err := w.deathsAmong(ctx, func(ctx context.Context) ([]observed.Host, error) {
		before, readErr = w.Volume.Read(ctx)
		found, err := w.Hosts.List(ctx)
		if readErr == nil {
			missing, readErr = observed.Missing(before.Plan, found), err
		}
		return found, err
	})
	if len(deaths)+len(missing) == 0 && before.Unfinished.Kind == "" || readErr != nil && len(deaths) == 0 {
		return errors.Join(err, readErr)
	}
	// A whole change may have come and gone meanwhile.
	if w.Volume.IsBusy() {
		return nil
	}
	if after, err := w.Volume.Read(ctx); err == nil && readErr == nil && !after.SameAs(before) {
		return w.Health(ctx)
	}
	if before.Unfinished.Kind != "" {
		return errors.Join(before.Unfinished.Interrupted(), joinDeaths(deaths))
	}
	for _, h := range missing {
		deaths = append(deaths, volume.Death{Host: h.Name, How: "was removed; `slurmlab up` makes it again"})
	}
	return joinDeaths(deaths)
}

// AnyDeath is the part of Health that a change looks at while it is at work.
func (w Watcher) AnyDeath(ctx context.Context) error {
	deaths, err := w.deaths(ctx)
	return cmp.Or(joinDeaths(deaths), err)
}

// deaths returns those that it found, also beside an error.
func (w Watcher) deaths(ctx context.Context) ([]volume.Death, error) {
	return w.deathsAmong(ctx, w.Hosts.List)
}

type lister func(context.Context) ([]observed.Host, error)

func (w Watcher) deathsAmong(ctx context.Context, list lister) ([]volume.Death, error) {
	var daemons []volume.Death
	var asking errgroup.Group
	asking.Go(func() (err error) {
		daemons, err = w.Volume.Deaths(ctx)
		return err
	})
	dead, hostsErr := w.deadHosts(ctx, list)
	daemonsErr := asking.Wait()
	if errors.Is(daemonsErr, hosts.ErrAllStopped) {
		daemonsErr = nil
	}
	return append(daemons, dead...), errors.Join(daemonsErr, hostsErr)
}

// joinDeaths keeps to one screen: with a bad setting, every node's slurmd dies of the same cause.
func joinDeaths(deaths []volume.Death) error { return message.JoinFew(deaths, 3) }

func (w Watcher) deadHosts(ctx context.Context, list lister) (deaths []volume.Death, err error) {
	found, err := list(ctx)
	exited := slices.DeleteFunc(found, func(h observed.Host) bool { return !h.Exited })
	if len(exited) == 0 {
		return nil, err
	}
	events, err := w.Volume.Journal(ctx)
	if err != nil {
		return nil, err
	}
	for _, h := range exited {
		if journal.StoppedOnPurpose(events, h.Name) || w.replaceable(ctx, h.Name) {
			continue
		}
		// It may have been started, or removed, since the list was made.
		if now, err := w.Hosts.Find(ctx, h.Name); err == nil && now.Exited {
			deaths = append(deaths, volume.Death{Host: h.Name, How: "has exited", Log: w.Hosts.Output(ctx, h)})
		}
	}
	return deaths, nil
}

// replaceable reports whether the autoscaler will deal with the loss of a host.
func (w Watcher) replaceable(ctx context.Context, name string) bool {
	if _, running := w.Volume.Autoscaler().Holder(); !running {
		return false
	}
	stored, err := w.Volume.Read(ctx)
	return err == nil && stored.Plan.InPool(name)
}

// UnlessDead runs work, and ends it with the explanation as soon as something is dead.
func (w Watcher) UnlessDead(ctx context.Context, work func(context.Context) error) error {
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stopLooking := poll.Meanwhile(working, local.Stretch(400*time.Millisecond), func(ctx context.Context) {
		if err := w.AnyDeath(ctx); IsDeath(err) {
			stop(err)
		}
	})
	err := work(working)
	stopLooking()
	if death := context.Cause(working); IsDeath(death) {
		return death
	}
	return w.PreferDeath(ctx, err)
}

// PreferDeath replaces an error with the death that caused it, if there is one.
func (w Watcher) PreferDeath(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	if death := w.AnyDeath(ctx); IsDeath(death) {
		return death
	}
	return err
}
