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
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// Clock is what moves a lab's time. *volume.Volume describes the methods.
type Clock interface {
	LockClock(context.Context) (unlock func(), err error)
	ClockAhead(context.Context) (time.Duration, error)
	MoveClock(ctx context.Context, p *plan.Lab, containers []string, leg volume.Leg) (volume.Arrival, error)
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
	var from time.Duration
	err = Run(ctx, l, func(p *plan.Lab) (err error) {
		clocked = clockedLab(l, c, p)
		for _, each := range [][2]string{{plan.Controller, plan.Slurmctld}, {plan.Accounting, plan.Slurmdbd}} {
			host, daemon := each[0], each[1]
			if (host != plan.Accounting || !p.Config.NoAccounting) && !l.Watch.Runs(ctx, host, daemon) {
				return errors.Join(ctx.Err(), fmt.Errorf("%s on %s is down, paused or cut off, and could not keep up: bring it back first", daemon, host))
			}
		}
		from, err = c.ClockAhead(ctx)
		return err
	})
	if err != nil {
		return fmt.Errorf("advance the clock: %w", err)
	}
	moved := duration.WholeSeconds(by)
	err = clock.Advance(ctx, clocked, from, from+moved)
	if errors.Is(err, errWasReset) {
		return fmt.Errorf("advance the clock: %w", err)
	}
	if err != nil {
		// Also after an interrupt, the journal must tell how far the clock has moved.
		asking, cancel := uncut(ctx, local.Stretch(10*time.Second))
		defer cancel()
		ahead, aheadErr := c.ClockAhead(asking)
		if aheadErr != nil {
			return fmt.Errorf("the clock stopped on its way: %w", l.Watch.PreferDeath(ctx, err))
		}
		moved = (ahead - from).Round(time.Second)
		err = fmt.Errorf("the clock stopped after %s of %s: %w", duration.Format(moved), duration.Format(by), l.Watch.PreferDeath(ctx, err))
	}
	if moved > 0 {
		note(ctx, l, journal.Advanced, "", duration.Format(moved))
	}
	return err
}

func clockedLab(l Lab, c Clock, p *plan.Lab) clock.Lab {
	return clock.Lab{
		Run: func(ctx context.Context, argv ...string) ([]byte, error) {
			return l.Hosts.RootOn(ctx, p.ContainerOf(plan.Controller), argv...)
		},
		// The lock is free between legs, for the autoscaler to launch the nodes that jobs have come to need.
		Move: func(ctx context.Context, leg volume.Leg) (stop volume.Arrival, err error) {
			err = locked(ctx, l, func(stored observed.Stored) error {
				if stored.Plan.Generation != p.Generation {
					return errWasReset
				}
				containers, err := l.Hosts.Containers(ctx)
				if err != nil {
					return err
				}
				var running []string
				for _, h := range containers {
					if h.State == observed.Running {
						running = append(running, h.Name)
					}
				}
				stop, err = c.MoveClock(ctx, stored.Plan, running, leg)
				return err
			})
			return stop, err
		},
	}
}
