package lab

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A DaemonName is one of the programs that a container's supervisor runs.
type DaemonName string

// The daemons. Every container runs Munged.
const (
	Slurmctld DaemonName = "slurmctld"
	Slurmd    DaemonName = "slurmd"
	Slurmdbd  DaemonName = "slurmdbd"
	MariaDB   DaemonName = "mariadb"
	Munged    DaemonName = "munged"
	// Slurmrestd runs beside Slurmctld in a lab with Config.REST.
	Slurmrestd DaemonName = "slurmrestd"
)

// A Daemon is one daemon in one container. Once down, it stays down until it or its container is started.
type Daemon struct {
	container *Container
	name      DaemonName
}

// Daemon returns one of the container's daemons.
func (c *Container) Daemon(name DaemonName) *Daemon { return &Daemon{c, name} }

// Stop asks the daemon to shut down, and returns when it has.
func (d *Daemon) Stop(ctx context.Context) error { return d.control(ctx, "stop") }

// Kill ends the daemon with SIGKILL, and returns when it is gone.
func (d *Daemon) Kill(ctx context.Context) error { return d.control(ctx, "kill") }

// Start starts the daemon, and returns when it serves. If it dies instead, the error is a [*DeathError].
func (d *Daemon) Start(ctx context.Context) error {
	if err := d.control(ctx, "start"); err != nil {
		return err
	}
	err := d.container.cluster.awaitServing(ctx, d.container.name, d.name)
	if d.container.cluster.forgetFirstStart(ctx, err) {
		return d.Start(ctx)
	}
	if err != nil || d.name != Munged {
		return err
	}
	return d.container.cluster.recall(ctx, d.container.name)
}

// Restart is Stop, then Start.
func (d *Daemon) Restart(ctx context.Context) error {
	if err := d.Stop(ctx); err != nil {
		return err
	}
	return d.Start(ctx)
}

// Pause freezes the daemon with SIGSTOP. The kernel still accepts requests for it, and it answers them after Resume.
func (d *Daemon) Pause(ctx context.Context) error { return d.control(ctx, "pause") }

// Resume undoes Pause.
func (d *Daemon) Resume(ctx context.Context) error {
	if err := d.control(ctx, "resume"); err != nil {
		return err
	}
	return d.container.cluster.recall(ctx, d.container.name)
}

// control runs the image's daemon script, which also writes the journal.
func (d *Daemon) control(ctx context.Context, verb string) error {
	c := d.container.cluster
	_, err := c.rootOn(ctx, d.container.name, scriptDir+"/daemon", verb, string(d.name))
	if exit, ok := errors.AsType[*ExitError](err); ok {
		err = errors.New(strings.TrimSpace(exit.Stderr))
	}
	if err != nil {
		return fmt.Errorf("%s %s on %s: %w", verb, d.name, d.container.name, err)
	}
	return nil
}

// awaitServing waits until each daemon listens and does its job, or has died.
func (c *core) awaitServing(ctx context.Context, host string, daemons ...DaemonName) error {
	for _, daemon := range daemons {
		if _, err := c.rootOn(ctx, host, scriptDir+"/daemon", "await", string(daemon)); err != nil {
			return fmt.Errorf("waiting for %s to listen: %w%s", daemon, err, c.clues(ctx, logsOfDaemon(daemon)))
		}
		err := c.wait(ctx, fmt.Sprintf("%s on %s to serve", daemon, host), logsOfDaemon(daemon), func(ctx context.Context) error {
			deaths, err := c.deadDaemons(ctx)
			if err != nil {
				return err
			}
			for _, death := range deaths {
				if death.Container == host && death.Daemon == daemon {
					return stopWaiting(death)
				}
			}
			return c.serves(ctx, host, daemon)
		})
		if death, ok := errors.AsType[*DeathError](err); ok {
			return death
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// serves asks a daemon that listens for real work, as far as the rest of the lab is there to allow it.
func (c *core) serves(ctx context.Context, host string, daemon DaemonName) error {
	if daemon != Slurmctld && daemon != Slurmdbd && daemon != Slurmd || !c.answers(ctx, host, Munged) {
		return nil
	}
	switch daemon {
	case Slurmctld:
		if host == controllerHost {
			return c.inControl(ctx, host)
		}
		out, err := c.rootOn(ctx, host, "scontrol", "ping")
		if regexp.MustCompile(`at ` + host + ` is UP`).Match(out) {
			return nil
		}
		return errors.Join(errors.New(strings.TrimSpace(string(out))), err)
	case Slurmdbd:
		_, err := c.rootOn(ctx, host, "sacctmgr", "--noheader", "show", "cluster")
		return err
	default:
		if !c.canAskController(ctx) {
			return nil
		}
		return c.hasRegistered(ctx, host)
	}
}

// answers reports whether a daemon runs and can be reached, without the long wait of asking it.
func (c *core) answers(ctx context.Context, host string, daemon DaemonName) bool {
	if info, err := c.container(ctx, host); err != nil || info.State != ContainerRunning || info.Isolated {
		return false
	}
	upAndPaused, err := c.rootOn(ctx, host, scriptDir+"/daemon", "state", string(daemon))
	return err == nil && strings.TrimSpace(string(upAndPaused)) == "true false"
}

// hasRegistered checks that the controller knows the slurmd that now runs on a node, and not only an earlier one.
func (c *core) hasRegistered(ctx context.Context, name string) error {
	stamp, err := c.rootOn(ctx, name, "cat", "/run/slurmlab/slurmd-started")
	if err != nil {
		return err
	}
	started, err := strconv.ParseInt(strings.TrimSpace(string(stamp)), 10, 64)
	if err != nil {
		return err
	}
	node, err := c.polledNode(ctx, name)
	switch {
	case err != nil:
		return err
	case c.blueprint().hasGivenBack(node):
		return nil
	case node.SlurmdStart.Unix() < started:
		return fmt.Errorf("%s has not registered since slurmd started", node.describe())
	case !node.registered() && !node.Is(NodeInvalid):
		return errors.New(node.describe())
	}
	return nil
}
