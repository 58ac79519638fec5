package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// Stop shuts the container's daemons down in order, and returns when it is down.
// Its files, its address and the lab's state are kept.
func (c *Container) Stop(ctx context.Context) error {
	return c.halt(ctx, journal.Stopped, c.cluster.hosts.Stop)
}

// Kill ends the container as a power cut would, and returns when it is down.
// slurmctld saves its state up to 5 s late, so killing the controller can lose the newest jobs.
func (c *Container) Kill(ctx context.Context) error {
	return c.halt(ctx, journal.Killed, func(ctx context.Context, h observed.Host) error {
		if err := c.cluster.hosts.Kill(ctx, h); err != nil {
			return err
		}
		if h.Role == plan.RoleController && c.cluster.plan().Config.BackupController {
			c.cluster.store.MendState(ctx, plan.Without([]string{plan.Controller, plan.Backup}, []string{h.Name})[0])
		}
		return nil
	})
}

func (c *Container) halt(ctx context.Context, kind string, halt func(context.Context, observed.Host) error) error {
	return c.act(ctx, kind, func(h observed.Host) error {
		if h.State == observed.Stopped {
			return nil
		}
		if h.State == observed.Paused {
			// A kill leaves it frozen, unless no other container is left to write the journal.
			if _, err := c.cluster.hosts.QueryHost(ctx); kind == journal.Stopped || errors.Is(err, hosts.ErrAllStopped) {
				if err := c.cluster.hosts.Resume(ctx, h); err != nil {
					return err
				}
			}
		}
		// The entry comes before the halt, so that no watcher takes that for a death.
		// The host writes it itself if it can, because any other may be halting at the same moment.
		own, cancel := context.WithTimeout(ctx, local.Stretch(10*time.Second))
		defer cancel()
		if err := c.cluster.store.AddOwnEvent(own, kind, c.name); err != nil {
			c.cluster.journal(ctx, kind, c.name, "")
		}
		return halt(ctx, h)
	})
}

// Start starts a stopped container, or the daemons that are down in a running one, and returns when they all serve.
// Jobs that went down with a node are failed or requeued now, if Slurm has not yet noticed their loss.
// Slurm's daemons cannot start while their container is isolated, and the error says so.
func (c *Container) Start(ctx context.Context) error {
	return c.act(ctx, journal.Started, func(h observed.Host) error {
		switch h.State {
		case observed.Running:
			return c.cluster.startDaemons(ctx, h.Name, c.cluster.plan().DaemonsOf(h.Role)...)
		case observed.Paused:
			return errors.New("it is paused: resume it")
		}
		return c.cluster.startHost(ctx, h)
	})
}

// startHost is for one that is stopped.
func (c *core) startHost(ctx context.Context, h observed.Host) error {
	if err := cmp.Or(refuseIsolated(h), c.hosts.CheckStart(ctx)); err != nil {
		return err
	}
	if h.Role == plan.RoleNode {
		if err := c.reportLostJobs(ctx, h.Name); err != nil {
			return err
		}
	}
	if err := c.hosts.Start(ctx, h); err != nil {
		return err
	}
	c.journal(ctx, journal.Started, h.Name, "")
	return c.awaitStarted(ctx, h.Name, c.plan().DaemonsOf(h.Role)...)
}

// refuseIsolated exists because Slurm's daemons cannot open their ports on a host with no address but loopback's.
func refuseIsolated(h observed.Host) error {
	if h.Isolated && h.Role != plan.RoleLogin {
		return errors.New("it is isolated: rejoin it first")
	}
	return nil
}

// Restart is Stop, then Start.
func (c *Container) Restart(ctx context.Context) error {
	refuse := func(h observed.Host) error { return cmp.Or(refuseIsolated(h), c.cluster.hosts.CheckStart(ctx)) }
	if err := c.act(ctx, "restarted", refuse); err != nil {
		return err
	}
	if err := c.Stop(ctx); err != nil {
		return err
	}
	return c.Start(ctx)
}

// Pause freezes every process in the container, like a machine that hangs. Connections to it are accepted, and get no answer.
func (c *Container) Pause(ctx context.Context) error {
	return c.act(ctx, journal.Paused, func(h observed.Host) error {
		switch h.State {
		case observed.Paused:
			return nil
		case observed.Stopped:
			return fmt.Errorf("it is %s", h.State)
		}
		c.cluster.journal(ctx, journal.Paused, c.name, "")
		return c.cluster.hosts.Pause(ctx, h)
	})
}

// Resume undoes Pause.
func (c *Container) Resume(ctx context.Context) error {
	return c.act(ctx, journal.Resumed, func(h observed.Host) error {
		switch h.State {
		case observed.Running:
			return nil
		case observed.Stopped:
			return fmt.Errorf("it is %s", h.State)
		}
		if err := c.cluster.hosts.Resume(ctx, h); err != nil {
			return err
		}
		return c.catchUp(ctx, journal.Resumed)
	})
}

// Isolate cuts the container off the network. It keeps running, and commands on it still work.
func (c *Container) Isolate(ctx context.Context) error {
	return c.act(ctx, journal.Isolated, func(h observed.Host) error {
		if h.Isolated {
			return nil
		}
		if h.Packed() {
			return errors.New("isolate needs a container of its own, and this host shares one, and its address: leave out compact or per_container")
		}
		c.cluster.journal(ctx, journal.Isolated, c.name, "")
		return c.cluster.hosts.Isolate(ctx, c.cluster.plan(), h)
	})
}

// Rejoin undoes Isolate. The container has its old address.
func (c *Container) Rejoin(ctx context.Context) error {
	return c.act(ctx, journal.Rejoined, func(h observed.Host) error {
		if !h.Isolated {
			return nil
		}
		stored, err := c.cluster.store.Read(ctx)
		if err != nil {
			return err
		}
		if err := c.cluster.hosts.Rejoin(ctx, stored.Plan, h); err != nil {
			return err
		}
		if h.State != observed.Running {
			c.cluster.journal(ctx, journal.Rejoined, c.name, "")
			return nil
		}
		return c.catchUp(ctx, journal.Rejoined)
	})
}

// catchUp gives a container that is back the users and host names that it missed, or that Docker took from /etc/hosts.
func (c *Container) catchUp(ctx context.Context, kind string) error {
	c.cluster.journal(ctx, kind, c.name, "")
	if err := c.cluster.store.SyncOn(ctx, c.name, volume.Names); err != nil {
		return err
	}
	return c.cluster.recall(ctx, c.name)
}

func (c *Container) act(ctx context.Context, goal string, action func(observed.Host) error) error {
	h, err := c.cluster.hosts.Find(ctx, c.name)
	if err != nil {
		return err
	}
	if h.Role == plan.RolePack {
		return fmt.Errorf("%s is not a host: name one of those in it", c.name)
	}
	if err := action(h); err != nil {
		return fmt.Errorf("%s could not be %s: %w", c.name, goal, err)
	}
	return nil
}
