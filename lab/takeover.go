package lab

import (
	"context"
	"errors"
	"fmt"
)

// WaitController waits until the slurmctld on "controller" or on "backup" is the one that runs the cluster.
// "scontrol ping" cannot tell: it also calls a controller on standby UP.
func (c *Cluster) WaitController(ctx context.Context, name string) error {
	info, err := c.container(ctx, name)
	if err != nil {
		return err
	}
	if info.Role != RoleController {
		return fmt.Errorf("%s is not a controller", name)
	}
	return c.wait(ctx, name+" to take control", logsOfDaemon(Slurmctld), func(ctx context.Context) error {
		if !c.answers(ctx, name, Slurmctld) {
			return errors.New("its slurmctld is stopped, paused or cut off")
		}
		return c.inControl(ctx, name)
	})
}

// inControl asks one controller for real work, under a slurm.conf that names no other to fall back on.
func (c *core) inControl(ctx context.Context, name string) error {
	const ask = `conf=$RUN/alone.$$.conf; trap 'rm -f "$conf"' EXIT
{ echo "SlurmctldHost=$HOSTNAME"; grep -vi '^ *SlurmctldHost *=' /etc/slurm/slurm.conf; } >"$conf"
SLURM_CONF=$conf scontrol show partition`
	_, err := c.rootOn(ctx, name, script(ask)...)
	if exit, ok := errors.AsType[*ExitError](err); ok {
		return fmt.Errorf("%s answers: %s", name, lastLines(exit.Stderr, 1))
	}
	return err
}
