package lab

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
)

// ErrNotLive is wrapped by the error of [Cluster.Apply] and [Cluster.Preview] for a change that would kill a job,
// or that Slurm or the containers cannot take as they are. The error names each one, and nothing was changed.
var ErrNotLive = update.ErrNotLive

// Apply moves the running lab to cfg, and returns when its daemons serve with it and its new always-up nodes take jobs.
// To change one setting, edit what [Cluster.Config] returns. If cfg names no Slurm, Image or Debs, the lab's own stay.
//
// Jobs keep running, and users and nodes that were added live stay. A running node keeps the size, type, hooks, data
// and folders that it was launched with. A change that cannot be made on those terms is refused with [ErrNotLive].
// A change to Accounts is compared with the database afterwards, as at a start.
// A container that was removed from under the lab is made again.
//
// If a daemon does not survive the change, the error is a [*DeathError] with its own words. After that or any other
// failure, and when ctx ends, Apply brings the old configuration back before it returns. Only the last step,
// which removes nodes, users, accounts and QOS, cannot be undone: its error says that the new configuration is in force.
// After a process was killed in the middle of it, call it again.
func (c *Cluster) Apply(ctx context.Context, cfg Config) (changes Changes, err error) {
	report := newProgress(cfg.Progress)
	err = c.whenSettled(ctx, cfg, func(next config.Config) error {
		return c.changing(ctx, func(p *plan.Lab) error {
			// An update launches the declared nodes itself, since it may be what lets them live.
			same := len(update.Diff(p.Config, next)) == 0
			made, err := c.bringUp(ctx, func(h plan.Host) bool { return same || h.Role != plan.RoleNode || h.Added }, false)
			if changes.Launched = append(changes.Launched, made...); err != nil || same {
				return err
			}
			// The logs go on naming the users of a dump that was replaced or rolled back.
			if p.Config.Accounts != next.Accounts {
				if err := c.store.NoteSiteUsers(ctx, accounts.Users(p.Config.Accounts+"\n"+next.Accounts)); err != nil {
					return err
				}
			}
			p.Config = next
			u, err := c.decideUpdate(ctx, p)
			if err != nil {
				return err
			}
			changes = changesOf(u, changes.Launched)
			return c.rollOut(ctx, u, report)
		})
	})
	if err != nil {
		return Changes{}, err
	}
	return changes, nil
}

// Preview returns what [Cluster.Apply] would do or refuse, and changes nothing.
// It cannot tell whether the daemons would accept the new files.
func (c *Cluster) Preview(ctx context.Context, cfg Config) (changes Changes, err error) {
	err = c.whenSettled(ctx, cfg, func(next config.Config) error {
		return c.locked(ctx, func(stored observed.Stored) error {
			if stored.Unfinished.Kind != "" {
				return interrupted(stored.Unfinished)
			}
			hosts, err := c.hosts.List(ctx)
			changes.Launched = plan.Names(observed.Missing(stored.Plan, hosts))
			if err != nil || len(update.Diff(stored.Plan.Config, next)) == 0 {
				return err
			}
			p := stored.Plan.Clone()
			p.Config = next
			u, err := c.decideUpdate(ctx, p)
			if err == nil {
				changes = changesOf(u, plan.Without(changes.Launched, stored.Plan.DeclaredNodes()))
			}
			return err
		})
	})
	if err != nil {
		return Changes{}, err
	}
	return changes, nil
}

// whenSettled makes attempts until no node is starting or ending. The lock is free between them,
// so that the autoscaler can finish what it has begun.
func (c *core) whenSettled(ctx context.Context, given Config, attempt func(config.Config) error) error {
	next, err := twin[config.Config](given).Inheriting(c.plan().Config).Resolve()
	if err != nil {
		return err
	}
	wanted := *c.plan()
	wanted.Config = next
	warnOfSettings(given.Progress, &wanted)
	for err = attempt(next); errors.Is(err, observed.ErrUnsettled); err = attempt(next) {
		if poll.Pause(ctx, 4*poll.Interval); ctx.Err() != nil {
			return c.explainWait(ctx, "the lab's nodes to settle", err, logSearch{})
		}
	}
	if err != nil {
		return fmt.Errorf("apply the configuration: %w", err)
	}
	return nil
}

// decideUpdate looks at the lab, and returns the update to next, a changed Clone of its plan, or the reasons against it.
func (c *core) decideUpdate(ctx context.Context, next *plan.Lab) (*update.Update, error) {
	// These need no look, so they are named also while the lab is down.
	if err := update.Refuse(update.FixedSettings(update.Diff(c.plan().Config, next.Config))...); err != nil {
		return nil, err
	}
	if err := next.Fits(c.hosts.Engine()); err != nil {
		return nil, update.Refuse(err.Error())
	}
	if err := c.checkPrograms(ctx, next.Config); err != nil {
		return nil, err
	}
	found, err := c.observeForUpdate(ctx)
	if err != nil {
		return nil, err
	}
	if update.NeedsAccounts(found.Plan.Config, next.Config) && c.answers(ctx, plan.Accounting, plan.Slurmdbd) {
		db, err := c.store.Accounts(ctx)
		if err != nil {
			return nil, err
		}
		found.Accounts = &db
	}
	u, err := update.Decide(found, next)
	if err != nil {
		return nil, err
	}
	if len(u.Launch) > 0 {
		if err := c.hosts.CheckStart(ctx); err != nil {
			return nil, update.Refuse(err.Error())
		}
	}
	// Without an autoscaler nothing would ever settle.
	if err := found.Settled(plan.Names(u.Launch)); err != nil && c.autoscaler().Running {
		return nil, err
	}
	if u.ManagesAssociations() && len(u.NewUsers) > 0 {
		members, err := c.membersOf(ctx, plan.DefaultAccount)
		if err != nil {
			return nil, err
		}
		u.Enrol = plan.Without(u.NewUsers, members)
	}
	return u, nil
}

// renewHardware is the autoscaler's update, for the nodes with kept hardware that are gone.
func (c *core) renewHardware(ctx context.Context) error {
	// Not by changing, which calls on the autoscaler.
	return c.locked(ctx, func(stored observed.Stored) error {
		if stored.Unfinished.Kind != "" {
			return interrupted(stored.Unfinished)
		}
		u, err := c.decideUpdate(ctx, stored.Plan.Clone())
		if err != nil || len(u.Reshaped) == 0 {
			return err
		}
		u.Launch = nil // Groups that are not elastic are not the autoscaler's to repair.
		for _, name := range u.Reshaped {
			u.Settings = append(u.Settings, update.Change{Key: name})
		}
		if err = c.rollOut(ctx, u, progress{}); err == nil || errors.Is(err, ErrNotLive) || ctx.Err() != nil {
			return err
		}
		c.journal(ctx, journal.AutoscalerError, "", "renew the hardware of "+strings.Join(u.Reshaped, ",")+": "+err.Error())
		stuck := stored.Plan.Clone()
		for _, name := range u.Reshaped {
			stuck.Kept[name] = plan.KeptHardware{Hardware: stuck.Kept[name].Hardware, Stuck: true}
		}
		return errors.Join(err, c.store.Write(ctx, stuck))
	})
}
