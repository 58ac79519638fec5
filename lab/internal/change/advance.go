package change

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/duration"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/change/clock"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// Clock is what moves a lab's time. *volume.Volume describes the methods.
type Clock interface {
	LockClock(context.Context) (unlock func(), err error)
	Jump(context.Context, time.Duration) (time.Time, error)
	ClockLook(ctx context.Context, container, stateFolder string) ([]byte, error)
	ClockJobs(ctx context.Context, container string) ([]byte, error)
}

var errWasReset = errors.New("the lab was reset meanwhile")

// Advance moves the lab's time forward.
func Advance(ctx context.Context, l Lab, c Clock, by time.Duration) error {
	unlock, err := c.LockClock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	var clocked clock.Lab
	err = Run(ctx, l, func(p *plan.Lab) error {
		clocked = clockedLab(l, c, p)
		for _, each := range [][2]string{{plan.Controller, plan.Slurmctld}, {plan.Accounting, plan.Slurmdbd}} {
			host, daemon := each[0], each[1]
			if (host != plan.Accounting || !p.Config.NoAccounting) && !l.Watch.Runs(ctx, host, daemon) {
				return errors.Join(ctx.Err(), fmt.Errorf("%s on %s is down, paused or cut off, and could not keep up: bring it back first", daemon, host))
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("advance the clock: %w", err)
	}
	moved, err := clock.Advance(ctx, clocked, by)
	if moved > 0 && !errors.Is(err, errWasReset) {
		note(ctx, l, journal.Advanced, "", duration.Format(moved))
	}
	if err != nil {
		return fmt.Errorf("the clock stopped after %s of %s: %w", duration.Format(moved), duration.Format(by), l.Watch.PreferDeath(ctx, err))
	}
	return nil
}

func clockedLab(l Lab, c Clock, p *plan.Lab) clock.Lab {
	controller := p.ContainerOf(plan.Controller)
	clocked := clock.Lab{
		Accounting: !p.Config.NoAccounting,
		Jobs:       c.ClockJobs,
		Look:       func(ctx context.Context, folder string) ([]byte, error) { return c.ClockLook(ctx, controller, folder) },
		Run: func(ctx context.Context, argv ...string) ([]byte, error) {
			return l.Hosts.RootOn(ctx, controller, argv...)
		},
		Containers: func(ctx context.Context) (map[string]string, error) { return nodeContainers(ctx, l) },
		// The lock is free between hops, for the autoscaler to launch the nodes that jobs have come to need.
		Jump: func(ctx context.Context, length time.Duration) (landed time.Time, err error) {
			err = Locked(ctx, l, func(stored observed.Stored) error {
				if stored.Plan.Generation != p.Generation {
					return errWasReset
				}
				// It is not given up half way, or the journal could not tell how far the clock has moved.
				ctx, cancel := uncut(ctx, local.Stretch(10*time.Second))
				defer cancel()
				landed, err = c.Jump(ctx, length)
				return err
			})
			return landed, err
		},
	}
	for _, pool := range p.Pools() {
		clocked.Idles = append(clocked.Idles, pool.Idle)
	}
	return clocked
}

// nodeContainers gives the container of each node that can answer.
func nodeContainers(ctx context.Context, l Lab) (map[string]string, error) {
	hosts, err := l.Hosts.List(ctx)
	containers := map[string]string{}
	for _, h := range hosts {
		if h.Role == plan.RoleNode && h.Reachable() {
			containers[h.Name] = h.Container
		}
	}
	return containers, err
}
