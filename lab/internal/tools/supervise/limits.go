// Package supervise judges a lab for the test or command that uses it.
package supervise

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
)

// MissedLimits is the verdict at the end of a test or command: it fails if a job got by a limit, whoever noticed that first.
// earlier are the lab's events from before the beginning.
func MissedLimits(ctx context.Context, c *lab.Cluster, earlier []lab.Event) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), local.Stretch(2*time.Minute))
	defer cancel()
	if err := c.EnforceLimits(ctx); err != nil {
		return err
	}
	// A test may end with every host paused.
	ctx, cancel = context.WithTimeout(ctx, local.Stretch(5*time.Second))
	defer cancel()
	events, _ := c.Events(ctx)
	for _, event := range events {
		if event.Kind == lab.EventLimitMissed && !slices.Contains(earlier, event) {
			return errors.New(event.Detail)
		}
	}
	return nil
}
