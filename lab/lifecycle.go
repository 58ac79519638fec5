package lab

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/local"
)

// Stop shuts the container's daemons down in order, and returns when it is down.
// Its files, its address and the lab's state are kept.
func (c *Container) Stop(ctx context.Context) error {
	return c.halt(ctx, EventStopped, func(info ContainerInfo) error {
		return c.cluster.engine.Stop(ctx, info.ID, local.Stretch(30*time.Second))
	})
}

// Kill ends the container as a power cut would, and returns when it is down.
// slurmctld saves its state up to 5 s late, so killing the controller can lose the newest jobs.
func (c *Container) Kill(ctx context.Context) error {
	return c.halt(ctx, EventKilled, func(info ContainerInfo) error {
		if err := c.cluster.engine.Kill(ctx, info.ID); err != nil {
			return err
		}
		if info.Role == RoleController {
			c.cluster.prepareTakeover(ctx, c.name)
		}
		return nil
	})
}

func (c *Container) halt(ctx context.Context, kind EventKind, halt func(ContainerInfo) error) error {
	return c.act(ctx, kind, func(info ContainerInfo) error {
		if info.State == ContainerStopped {
			return nil
		}
		if info.State == ContainerPaused {
			// A kill leaves it frozen, unless no other container is left to write the journal.
			if _, err := c.cluster.desk(ctx); kind == EventStopped || errors.Is(err, errAllStopped) {
				if err := c.cluster.engine.Resume(ctx, info.ID); err != nil {
					return err
				}
			}
		}
		c.recordHalt(ctx, kind)
		defer c.cluster.sessions.drop(c.name)
		return halt(info)
	})
}

// recordHalt comes before the halt, so that no watcher takes that for a death.
// The container writes the entry itself if it can, because any other may be halting at the same moment.
func (c *Container) recordHalt(ctx context.Context, kind EventKind) {
	own, cancel := context.WithTimeout(ctx, local.Stretch(10*time.Second))
	defer cancel()
	if _, err := c.cluster.rootOn(own, c.name, script(`record "$@"`, string(kind), c.name)...); err != nil {
		c.cluster.record(ctx, kind, c.name, "")
	}
}

// Start starts a stopped container, or the daemons that are down in a running one, and returns when they all serve.
// Jobs that went down with a node are failed or requeued now, if Slurm has not yet noticed their loss.
// Slurm's daemons cannot start while their container is isolated, and the error says so.
func (c *Container) Start(ctx context.Context) error {
	return c.act(ctx, EventStarted, func(info ContainerInfo) error {
		switch info.State {
		case ContainerRunning:
			return c.startDaemons(ctx, info.Role)
		case ContainerPaused:
			return errors.New("it is paused: resume it")
		}
		if err := refuseIsolated(info); err != nil {
			return err
		}
		if info.Role == RoleNode {
			if err := c.cluster.reportLostJobs(ctx, c.name); err != nil {
				return err
			}
		}
		c.cluster.sessions.drop(c.name)
		if err := c.cluster.engine.Start(ctx, info.ID); err != nil {
			return err
		}
		c.cluster.record(ctx, EventStarted, c.name, "")
		err := c.cluster.awaitServing(ctx, c.name, c.cluster.blueprint().daemons(info.Role)...)
		if c.cluster.forgetFirstStart(ctx, err) {
			return c.startDaemons(ctx, info.Role)
		}
		return err
	})
}

// refuseIsolated exists because Slurm's daemons cannot open their ports on a host with no address but loopback's.
func refuseIsolated(info ContainerInfo) error {
	if info.Isolated && info.Role != RoleLogin {
		return errors.New("it is isolated: rejoin it first")
	}
	return nil
}

func (c *Container) startDaemons(ctx context.Context, role Role) error {
	for _, name := range c.cluster.blueprint().daemons(role) {
		if err := c.Daemon(name).Start(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Restart is Stop, then Start.
func (c *Container) Restart(ctx context.Context) error {
	if err := c.act(ctx, "restarted", refuseIsolated); err != nil {
		return err
	}
	if err := c.Stop(ctx); err != nil {
		return err
	}
	return c.Start(ctx)
}

// Pause freezes every process in the container, like a machine that hangs. Connections to it are accepted, and get no answer.
func (c *Container) Pause(ctx context.Context) error {
	return c.act(ctx, EventPaused, func(info ContainerInfo) error {
		switch info.State {
		case ContainerPaused:
			return nil
		case ContainerStopped:
			return fmt.Errorf("it is %s", info.State)
		}
		c.cluster.record(ctx, EventPaused, c.name, "")
		defer c.cluster.sessions.drop(c.name)
		return c.cluster.engine.Pause(ctx, info.ID)
	})
}

// Resume undoes Pause.
func (c *Container) Resume(ctx context.Context) error {
	return c.act(ctx, EventResumed, func(info ContainerInfo) error {
		switch info.State {
		case ContainerRunning:
			return nil
		case ContainerStopped:
			return fmt.Errorf("it is %s", info.State)
		}
		if err := c.cluster.engine.Resume(ctx, info.ID); err != nil {
			return err
		}
		return c.catchUp(ctx, EventResumed)
	})
}

// Isolate cuts the container off the network. It keeps running, and commands on it still work.
func (c *Container) Isolate(ctx context.Context) error {
	return c.act(ctx, EventIsolated, func(info ContainerInfo) error {
		if info.Isolated {
			return nil
		}
		c.cluster.record(ctx, EventIsolated, c.name, "")
		defer c.cluster.sessions.setDesk("")
		return c.cluster.engine.Disconnect(ctx, c.cluster.blueprint().networkName(), info.ID)
	})
}

// Rejoin undoes Isolate. The container has its old address.
func (c *Container) Rejoin(ctx context.Context) error {
	return c.act(ctx, EventRejoined, func(info ContainerInfo) error {
		if !info.Isolated {
			return nil
		}
		b, err := c.cluster.reload(ctx)
		if err != nil {
			return err
		}
		if err := c.cluster.engine.Reconnect(ctx, b.networkName(), info.ID, b.Addresses[c.name]); err != nil {
			return err
		}
		if info.State != ContainerRunning {
			c.cluster.record(ctx, EventRejoined, c.name, "")
			return nil
		}
		return c.catchUp(ctx, EventRejoined)
	})
}

// catchUp gives a container that is back the users and host names that it missed, or that Docker took from /etc/hosts.
func (c *Container) catchUp(ctx context.Context, kind EventKind) error {
	c.cluster.record(ctx, kind, c.name, "")
	if _, err := c.cluster.rootOn(ctx, c.name, scriptDir+"/sync", syncNames); err != nil {
		return err
	}
	return c.cluster.recall(ctx, c.name)
}

func (c *Container) act(ctx context.Context, goal EventKind, action func(ContainerInfo) error) error {
	info, err := c.cluster.container(ctx, c.name)
	if err != nil {
		return err
	}
	if err := action(info); err != nil {
		return fmt.Errorf("%s could not be %s: %w", c.name, goal, err)
	}
	return nil
}
