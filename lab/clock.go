package lab

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/change/clock"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// Now returns the lab's time, in UTC: the real time, and all that [Cluster.Advance] has added since the lab started or was reset.
func (c *Cluster) Now(ctx context.Context) (time.Time, error) {
	now, err := c.store.Now(ctx)
	if err != nil {
		return time.Time{}, fmt.Errorf("read the lab's time: %w", err)
	}
	return now, nil
}

// Advance moves the time of a lab with Config.Clock forward, by at most 366 days, rounded up to whole seconds.
//
// What falls due on the way happens in order, and within two minutes of its time: time limits and their signals, begin times,
// deadlines, reservations, scrontab, and the end of a job's lab-sleep. When it returns, priorities, usage and accounting
// have caught up. After an error the clock stays where it had got to. [Cluster.Reset] puts it back.
func (c *Cluster) Advance(ctx context.Context, by time.Duration) error {
	if !c.plan().Config.Clock {
		return errors.New(`this lab's clock cannot move: start a new lab with "clock: true"`)
	}
	if err := clock.Check(by); err != nil {
		return err
	}
	unlock, err := c.store.LockClock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := c.readyToAdvance(ctx); err != nil {
		return fmt.Errorf("advance the clock: %w", err)
	}
	moved, err := clock.Advance(ctx, c.clockedLab(), by)
	if moved > 0 && !errors.Is(err, errWasReset) {
		c.journal(ctx, journal.Advanced, "", clock.Format(moved))
	}
	if err != nil {
		return fmt.Errorf("the clock stopped after %s of %s: %w", clock.Format(moved), clock.Format(by), c.preferDeath(ctx, err))
	}
	return nil
}

func (c *core) readyToAdvance(ctx context.Context) error {
	return c.changing(ctx, func(p *plan.Lab) error {
		for _, each := range [][2]string{{plan.Controller, plan.Slurmctld}, {plan.Accounting, plan.Slurmdbd}} {
			host, daemon := each[0], each[1]
			if (host != plan.Accounting || !p.Config.NoAccounting) && !c.answers(ctx, host, daemon) {
				return errors.Join(ctx.Err(), fmt.Errorf("%s on %s is down, paused or cut off, and could not keep up: bring it back first", daemon, host))
			}
		}
		return nil
	})
}

var errWasReset = errors.New("the lab was reset meanwhile")

func (c *core) clockedLab() clock.Lab {
	p := c.plan()
	l := clock.Lab{
		Look: c.store.ClockLook, Jobs: c.store.ClockJobs, Containers: c.nodeContainers, Accounting: !p.Config.NoAccounting,
		Run: func(ctx context.Context, argv ...string) ([]byte, error) {
			return c.hosts.RootOn(ctx, p.ContainerOf(plan.Controller), argv...)
		},
		// The lock is free between hops, for the autoscaler to launch the nodes that jobs have come to need.
		Jump: func(ctx context.Context, length time.Duration) (landed time.Time, err error) {
			err = c.locked(ctx, func(stored observed.Stored) error {
				if stored.Plan.Generation != p.Generation {
					return errWasReset
				}
				// It is not given up half way, or the journal could not tell how far the clock has moved.
				ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), local.Stretch(10*time.Second))
				defer cancel()
				landed, err = c.store.Jump(ctx, length)
				return err
			})
			return landed, err
		},
	}
	for _, pool := range p.Pools() {
		l.Idles = append(l.Idles, pool.Idle)
	}
	return l
}

// nodeContainers gives the container of each node that can answer.
func (c *core) nodeContainers(ctx context.Context) (map[string]string, error) {
	hosts, err := c.hosts.List(ctx)
	containers := map[string]string{}
	for _, h := range hosts {
		if h.Role == plan.RoleNode && h.Reachable() {
			containers[h.Name] = h.Container
		}
	}
	return containers, err
}
