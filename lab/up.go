package lab

import (
	"cmp"
	"context"
	"errors"

	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/change"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// Up is [Start] for a lab with a name, which outlives this process and stays until [Down].
// For an existing lab of that name it returns [ErrExists], and [Cluster.Repair] brings that back. It only replaces
// a dead autoscaler, and gives a lab that has lost every container a stopped one, so that [Attach] finds it.
// If another process is starting one, it first waits to see whether that succeeds.
func Up(ctx context.Context, name string, cfg Config) (*Cluster, error) {
	if _, err := cfg.resolve(); err != nil {
		return nil, err
	}
	e, err := connectFor(ctx, name)
	if err != nil {
		return nil, err
	}
	unlock, err := volume.LockName(ctx, name)
	if err != nil {
		return nil, err
	}
	defer unlock()

	if err := change.AwaitKilledUp(ctx, e, name); err != nil {
		return nil, err
	}
	var c *Cluster
	// Asked now as well, so that no image is built for nothing.
	if err = change.CheckNameFree(ctx, e, name, ""); err == nil {
		c, err = start(ctx, name, cfg, func(p *plan.Lab) error { return change.ReserveName(ctx, e, p, progress.To(cfg.Progress)) })
	}
	if errors.Is(err, ErrExists) {
		return nil, cmp.Or(revive(ctx, e, name), err)
	}
	if err != nil {
		return nil, err
	}
	// The reservation goes first: a process that is killed between the two must not leave it behind.
	if err = change.FreeReservation(ctx, e, c.plan().ID); err == nil {
		err = c.Keep(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// revive gives an existing lab a container if it has none, and an autoscaler if its own has died. The caller holds the name's lock.
func revive(ctx context.Context, e *engine.Engine, name string) error {
	id, err := change.Bare(ctx, e, name)
	if id != "" {
		err = newCluster(e, &plan.Lab{Name: name, ID: id}).hosts.Restore(ctx, volume.PlanFile)
	}
	// Only Down has a use for what is left of a lab with no volume.
	if err != nil && !errors.Is(err, ErrNoLab) {
		return err
	}
	c, err := Attach(ctx, name)
	if err != nil {
		return nil //nolint:nilerr // A lab that cannot be attached to has nothing to scale.
	}
	return errors.Join(c.ensureAutoscaler(ctx), c.Close())
}
