package lab

import (
	"context"

	"github.com/slurmlab/slurmlab/lab/internal/change"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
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
	// Sshd runs on login and the nodes of a lab with Config.SSH.
	Sshd DaemonName = "sshd"
)

// A Daemon is one daemon in one container. Once down, it stays down until it or its container is started.
type Daemon struct {
	container *Container
	name      DaemonName
}

// Daemon returns one of the container's daemons.
func (c *Container) Daemon(name DaemonName) *Daemon { return &Daemon{c, name} }

// Stop asks the daemon to shut down, and returns when it has.
func (d *Daemon) Stop(ctx context.Context) error { return d.control(ctx, volume.Stop) }

// Kill ends the daemon with SIGKILL, and returns when it is gone.
func (d *Daemon) Kill(ctx context.Context) error { return d.control(ctx, volume.Kill) }

// Start starts the daemon, and returns when it serves. If it dies instead, the error is a [*DeathError].
func (d *Daemon) Start(ctx context.Context) error { return d.control(ctx, volume.Start) }

// Restart is Stop, then Start.
func (d *Daemon) Restart(ctx context.Context) error {
	if err := d.Stop(ctx); err != nil {
		return err
	}
	return d.Start(ctx)
}

// Pause freezes the daemon with SIGSTOP. The kernel still accepts requests for it, and it answers them after Resume.
func (d *Daemon) Pause(ctx context.Context) error { return d.control(ctx, volume.Pause) }

// Resume undoes Pause.
func (d *Daemon) Resume(ctx context.Context) error { return d.control(ctx, volume.Resume) }

func (d *Daemon) control(ctx context.Context, verb volume.Verb) error {
	if err := d.container.beforeOutage(ctx); err != nil {
		return err
	}
	c := d.container.cluster
	return c.public(change.ControlDaemon(ctx, c.lab, verb, d.container.name, string(d.name)))
}
