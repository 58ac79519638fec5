package lab

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/duration"
	"github.com/slurmlab/slurmlab/lab/internal/change"
)

// Now returns the lab's time, in UTC: the real time, and all that [Cluster.Advance] has added since the lab started or was reset.
func (c *Cluster) Now(ctx context.Context) (time.Time, error) {
	now, err := c.volume.Now(ctx)
	if err != nil {
		return time.Time{}, fmt.Errorf("read the lab's time: %w", err)
	}
	return now, nil
}

// Advance moves the time of a lab with Config.Clock forward, by at most 366 days, rounded up to whole seconds.
//
// Whatever falls due on the way happens in order, and within two minutes of its time, and a job's sleep ends on time.
// Advance waits for a job that is at work, and fails if that job would reach its time limit instead.
// After an error, or when ctx ends, the clock stays where it had got to. [Cluster.Reset] puts it back.
func (c *Cluster) Advance(ctx context.Context, by time.Duration) error {
	if !c.plan().Config.Clock {
		return errors.New(`this lab's clock cannot move: start a new lab with "clock: true"`)
	}
	if err := duration.Check(by); err != nil {
		return err
	}
	return c.public(change.Advance(ctx, c.lab, c.volume, by))
}
