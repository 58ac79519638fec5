package lab

import (
	"context"

	"github.com/slurmlab/slurmlab/lab/internal/change"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// Stop shuts the container's daemons down in order, and returns when it is down.
// Its files, its address and the lab's state are kept.
func (c *Container) Stop(ctx context.Context) error { return c.meet(ctx, change.StopHost) }

// Kill ends the container as a power cut would, and returns when it is down.
// slurmctld saves its state up to 5 s late, so killing the controller can lose the newest jobs.
func (c *Container) Kill(ctx context.Context) error { return c.meet(ctx, change.KillHost) }

// Start starts a stopped container, or the daemons that are down in a running one, and returns when they all serve.
// Jobs that went down with a node are failed or requeued now, if Slurm has not yet noticed their loss.
// Slurm's daemons cannot start while their container is isolated, and the error says so.
func (c *Container) Start(ctx context.Context) error { return c.meet(ctx, change.StartHost) }

// Restart is Stop, then Start.
func (c *Container) Restart(ctx context.Context) error {
	return c.meet(ctx, change.MayRestart, change.StopHost, change.StartHost)
}

// Pause freezes every process in the container, like a machine that hangs. Connections to it are accepted, and get no answer.
func (c *Container) Pause(ctx context.Context) error { return c.meet(ctx, change.PauseHost) }

// Resume undoes Pause.
func (c *Container) Resume(ctx context.Context) error { return c.meet(ctx, change.ResumeHost) }

// Isolate cuts the container off the network. It keeps running, and commands on it still work.
func (c *Container) Isolate(ctx context.Context) error { return c.meet(ctx, change.IsolateHost) }

// Rejoin undoes Isolate. The container has its old address.
func (c *Container) Rejoin(ctx context.Context) error { return c.meet(ctx, change.RejoinHost) }

func (c *Container) meet(ctx context.Context, faults ...change.Fault) error {
	if err := c.beforeOutage(ctx); err != nil {
		return err
	}
	for _, fault := range faults {
		if err := fault.On(ctx, c.cluster.lab, c.name); err != nil {
			return c.cluster.public(err)
		}
	}
	return nil
}

// beforeOutage looks at the limits while accounting can still be asked.
func (c *Container) beforeOutage(ctx context.Context) error {
	if c.name != plan.Accounting {
		return nil
	}
	return c.cluster.public(c.cluster.limits.BeforeLosingTrack(ctx))
}
