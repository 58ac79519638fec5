package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// A DeathError is a daemon or a container that ended although nobody asked it to.
type DeathError struct {
	// Container is the host name.
	Container string
	// Daemon is empty when the whole container ended.
	Daemon DaemonName
	// Log is the daemon's error lines, or else its last ones.
	Log string

	how string
}

// Error says what ended and how, and gives its log lines.
func (e *DeathError) Error() string { return e.stored().Title() + message.Indented(e.Log) }

func (e *DeathError) stored() volume.Death {
	return volume.Death{Host: e.Container, Daemon: string(e.Daemon), How: e.how, Log: e.Log}
}

func deathError(d volume.Death) *DeathError {
	return &DeathError{Container: d.Host, Daemon: DaemonName(d.Daemon), Log: d.Log, how: d.How}
}

// Health compares the lab with what it should be. It returns a [*DeathError] for each daemon or container that ended,
// or was removed, unasked and was not started again. Those stopped or killed through this package do not count, and nor
// does a container that an elastic group has lost. It also fails for a change that was interrupted: see [Cluster.Recover].
// While a change such as [Cluster.Apply] is at work, it reports none of these: the change does, and undoes it.
func (c *Cluster) Health(ctx context.Context) error {
	if c.isBusy() {
		return nil
	}
	deaths, err := c.deaths(ctx)
	before, storeErr := c.store.Read(ctx)
	var missing []plan.Host
	if storeErr == nil {
		var hosts []observed.Host
		hosts, storeErr = c.hosts.List(ctx)
		missing = observed.Missing(before.Plan, hosts)
	}
	if len(deaths)+len(missing) == 0 && before.Unfinished.Kind == "" || storeErr != nil && len(deaths) == 0 {
		return errors.Join(err, storeErr)
	}
	// A whole change may have come and gone meanwhile.
	if c.isBusy() {
		return nil
	}
	if after, err := c.store.Read(ctx); err == nil && storeErr == nil && !after.SameAs(before) {
		return c.Health(ctx)
	}
	if before.Unfinished.Kind != "" {
		return errors.Join(interrupted(before.Unfinished), joinDeaths(deaths))
	}
	for _, h := range missing {
		deaths = append(deaths, &DeathError{Container: h.Name, how: "was removed; `slurmlab up` makes it again"})
	}
	return joinDeaths(deaths)
}

func interrupted(change observed.Change) error {
	return fmt.Errorf("%s was interrupted; `slurmlab up`, or any command that changes the lab, finishes or undoes it", change)
}

// anyDeath is the part of Health that a change looks at while it is at work.
func (c *core) anyDeath(ctx context.Context) error {
	deaths, err := c.deaths(ctx)
	if len(deaths) > 0 {
		return joinDeaths(deaths)
	}
	return err
}

// deaths returns those that it found, also beside an error.
func (c *core) deaths(ctx context.Context) (deaths []*DeathError, err error) {
	daemons, daemonsErr := c.store.Deaths(ctx)
	if errors.Is(daemonsErr, hosts.ErrAllStopped) {
		daemonsErr = nil
	}
	hosts, hostsErr := c.deadHosts(ctx)
	for _, death := range append(daemons, hosts...) {
		deaths = append(deaths, deathError(death))
	}
	return deaths, errors.Join(daemonsErr, hostsErr)
}

// joinDeaths keeps to one screen: with a bad setting, every node's slurmd dies of the same cause.
func joinDeaths(deaths []*DeathError) error {
	const most = 3
	var errs []error
	for _, death := range deaths[:min(most, len(deaths))] {
		errs = append(errs, death)
	}
	if len(deaths) > most {
		errs = append(errs, fmt.Errorf("and %d more", len(deaths)-most))
	}
	return errors.Join(errs...)
}

func (c *core) deadHosts(ctx context.Context) (deaths []volume.Death, err error) {
	hosts, err := c.hosts.List(ctx)
	exited := slices.DeleteFunc(hosts, func(h observed.Host) bool { return !h.Exited })
	if len(exited) == 0 {
		return nil, err
	}
	events, err := c.store.Journal(ctx)
	if err != nil {
		return nil, err
	}
	for _, h := range exited {
		if journal.StoppedOnPurpose(events, h.Name) || c.replaceable(ctx, h.Name) {
			continue
		}
		// It may have been started, or removed, since the list was made.
		if now, err := c.hosts.Find(ctx, h.Name); err == nil && now.Exited {
			deaths = append(deaths, volume.Death{Host: h.Name, How: "has exited", Log: c.hosts.Output(ctx, h)})
		}
	}
	return deaths, nil
}

// replaceable reports whether the autoscaler will deal with the loss of a host.
func (c *core) replaceable(ctx context.Context, name string) bool {
	if !c.autoscaler().Running {
		return false
	}
	stored, err := c.store.Read(ctx)
	return err == nil && stored.Plan.InPool(name)
}

// unlessDead runs work, and ends it with the explanation as soon as something is dead.
func (c *core) unlessDead(ctx context.Context, work func(context.Context) error) error {
	working, stop := context.WithCancelCause(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		ticks := time.NewTicker(local.Stretch(400 * time.Millisecond))
		defer ticks.Stop()
		for {
			select {
			case <-working.Done():
				return
			case <-ticks.C:
			}
			if err := c.anyDeath(working); isDeath(err) {
				stop(err)
			}
		}
	}()
	err := work(working)
	stop(nil)
	<-watched
	if death := context.Cause(working); isDeath(death) {
		return death
	}
	return c.preferDeath(ctx, err)
}

// preferDeath replaces an error with the death that caused it, if there is one.
func (c *core) preferDeath(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	if death := c.anyDeath(ctx); isDeath(death) {
		return death
	}
	return err
}

func isDeath(err error) bool {
	_, ok := errors.AsType[*DeathError](err)
	return ok
}
