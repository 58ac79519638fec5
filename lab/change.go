package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// locked runs work on what the lab has stored, while no other process of this user can change the lab.
func (c *core) locked(ctx context.Context, work func(observed.Stored) error) error {
	unlock, err := c.store.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	release, won, err := c.store.Busy().Take()
	if err != nil {
		return err
	}
	if won {
		defer release()
		defer c.store.Busy().Remove()
	}
	stored, err := c.store.Read(ctx)
	if err != nil {
		return err
	}
	return work(stored)
}

// changing is how every change to a lab runs: under the lock, once an interrupted one has been settled,
// with a private copy of the plan, and with a look by the autoscaler at its end.
func (c *core) changing(ctx context.Context, change func(*plan.Lab) error) error {
	return c.locked(ctx, func(stored observed.Stored) error {
		if err := c.settle(ctx, stored); err != nil {
			return err
		}
		err := change(c.plan().Clone())
		return cmp.Or(err, c.ensureAutoscaler(ctx))
	})
}

// Recover finishes or undoes a change whose process was killed or gave up, if there is one: an Apply and an AddNode
// are undone, a RemoveNode and a change of GPUs are finished, and a Reset is finished if it had begun to wipe.
// Of an Upgrade, the step that was under way is finished, or undone if a daemon refuses it.
// Every call that changes the lab begins with it.
func (c *Cluster) Recover(ctx context.Context) error {
	stored, err := c.store.Read(ctx)
	if err != nil || stored.Unfinished.Kind == "" || c.isBusy() {
		return err
	}
	return c.changing(ctx, func(*plan.Lab) error { return nil })
}

func (c *core) isBusy() bool {
	_, held := c.store.Busy().Holder()
	return held
}

// settle is Recover under the lock. Each of its ways can itself be interrupted and taken again.
func (c *core) settle(ctx context.Context, stored observed.Stored) error {
	change := stored.Unfinished
	if change.Kind == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, labLimit(stored.Plan))
	defer cancel()
	var err error
	switch change.Kind {
	case observed.Apply, observed.ApplyEnd:
		err = c.settleUpdate(ctx, change.Kind)
	case observed.Reset:
		err = c.settleReset(ctx)
	case observed.AddNode, observed.RemoveNode:
		err = c.removeAdded(ctx, change.Node)
	case observed.ChangeGPUs:
		err = c.settleGPUs(ctx, change.Node)
	case observed.Upgrade, observed.UpgradeBack:
		err = c.settleUpgrade(ctx, change)
	default:
		err = errors.New("it is from a newer slurmlab")
	}
	if err != nil {
		return fmt.Errorf("%s was interrupted, and could not be settled: %w", change, err)
	}
	return c.store.End(ctx)
}
