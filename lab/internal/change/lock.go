package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/watch"
)

// locked runs work on what the lab has stored, while no other process of this user can change the lab.
func locked(ctx context.Context, l Lab, work func(observed.Stored) error) error {
	return lockedAsItIs(ctx, l, func(stored observed.Stored) error {
		if err := stored.Plan.CheckCurrent(); err != nil {
			return err
		}
		return work(stored)
	})
}

// lockedAsItIs is locked for a lab that may yet have to be migrated.
func lockedAsItIs(ctx context.Context, l Lab, work func(observed.Stored) error) error {
	unlock, err := l.Volume.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	release, won, err := l.Volume.Busy().Take()
	if err != nil {
		return err
	}
	if won {
		defer release()
		defer l.Volume.Busy().Remove()
	}
	stored, err := l.Volume.Read(ctx)
	if err != nil {
		return err
	}
	return work(stored)
}

// Run is how every change to a lab runs: under the lock, once an interrupted one has been settled, and with a look
// by the autoscaler at its end. The plan is shared: change a Clone.
func Run(ctx context.Context, l Lab, change func(*plan.Lab) error) error {
	return locked(ctx, l, func(stored observed.Stored) error {
		p, err := settle(ctx, l, stored)
		if err != nil {
			return err
		}
		err = change(p)
		return cmp.Or(err, l.Changed(ctx))
	})
}

// whenSettled makes attempts until no node is starting or ending. The lock is free between them,
// so that the autoscaler can finish what it has begun.
func whenSettled(ctx context.Context, l Lab, attempt func() error) error {
	for {
		err := attempt()
		if !errors.Is(err, observed.ErrUnsettled) {
			return err
		}
		if poll.Pause(ctx, 4*poll.Interval); ctx.Err() != nil {
			return l.Watch.GaveUp(ctx, "the lab's nodes to settle", err, watch.Logs{})
		}
	}
}

// Recover finishes or undoes a change that was interrupted, if there is one.
func Recover(ctx context.Context, l Lab) error {
	stored, err := l.Volume.Read(ctx)
	if _, busy := l.Volume.Busy().Holder(); err != nil || stored.Unfinished.Kind == "" || busy {
		return err
	}
	return Run(ctx, l, func(*plan.Lab) error { return nil })
}

// settle is Recover under the lock, and returns the plan that then holds. Each of its ways can itself be interrupted and taken again.
func settle(ctx context.Context, l Lab, stored observed.Stored) (*plan.Lab, error) {
	p, change := stored.Plan, stored.Unfinished
	if change.Kind == "" {
		return p, nil
	}
	ctx, cancel := context.WithTimeout(ctx, labLimit(p))
	defer cancel()
	var err error
	switch change.Kind {
	case observed.Apply, observed.ApplyEnd:
		err = settleUpdate(ctx, l, change.Kind)
	case observed.Reset:
		err = settleReset(ctx, l, p)
	case observed.AddNode, observed.RemoveNode:
		err = removeAdded(ctx, l, p, change.Node)
	case observed.ChangeGPUs:
		err = settleGPUs(ctx, l, p, change.Node)
	case observed.Upgrade, observed.UpgradeBack:
		err = settleUpgrade(ctx, l, p, change)
	default:
		err = errors.New("it is from a newer slurmlab")
	}
	if err != nil {
		return nil, fmt.Errorf("%s was interrupted, and could not be settled: %w", change, err)
	}
	if err := l.Volume.End(ctx); err != nil {
		return nil, err
	}
	return readPlan(ctx, l)
}

func readPlan(ctx context.Context, l Lab) (*plan.Lab, error) {
	stored, err := l.Volume.Read(ctx)
	return stored.Plan, err
}
