package lab

import (
	"context"

	"github.com/slurmlab/slurmlab/lab/internal/watch"
)

// Wait calls condition until it returns nil. If ctx ends first, the error says what was
// waited for, as in "the file to appear", and what condition last returned.
func (c *Cluster) Wait(ctx context.Context, what string, condition func(context.Context) error) error {
	return c.public(c.watch.Wait(ctx, what, watch.Logs{}, condition))
}

// WaitController waits until the slurmctld on "controller" or on "backup" is the one that runs the cluster.
// "scontrol ping" cannot tell: it also calls a controller on standby UP.
func (c *Cluster) WaitController(ctx context.Context, name string) error {
	return c.public(c.watch.AwaitControl(ctx, name))
}
