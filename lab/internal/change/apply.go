package change

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
)

// Applied is what Apply did, or would do.
type Applied struct {
	// Update is nil for the lab's own configuration.
	Update *update.Update
	// Remade are the hosts that were missing, and were made again before it.
	Remade []string
}

// Apply moves the running lab to a configuration, which takes the lab's Slurm if it names none.
func Apply(ctx context.Context, l Lab, given config.Config, report progress.Steps) (done Applied, err error) {
	next := resolver(given, report)
	err = whenSettled(ctx, l, func() error {
		return Run(ctx, l, func(old *plan.Lab) error {
			p, err := next(old)
			if err != nil {
				return err
			}
			// An update launches the declared nodes itself, since it may be what lets them live.
			same := len(update.Diff(old.Config, p.Config)) == 0
			made, err := bringUp(ctx, l, old, func(h plan.Host) bool { return same || h.Role != plan.RoleNode || h.Added }, onlyMissing)
			if done.Remade = append(done.Remade, made...); err != nil || same {
				return err
			}
			// The logs go on naming the users of a dump that was replaced or rolled back.
			if old.Config.Accounts != p.Config.Accounts {
				if err := l.Volume.NoteSiteUsers(ctx, accounts.Users(old.Config.Accounts+"\n"+p.Config.Accounts)); err != nil {
					return err
				}
			}
			if done.Update, err = decide(ctx, l, old, p); err != nil {
				return err
			}
			return rollOut(ctx, l, done.Update, report)
		})
	})
	return done, err
}

// Preview returns what Apply would do or refuse, and changes nothing.
func Preview(ctx context.Context, l Lab, given config.Config, report progress.Steps) (would Applied, err error) {
	next := resolver(given, report)
	err = whenSettled(ctx, l, func() error {
		return locked(ctx, l, func(stored observed.Stored) error {
			old := stored.Plan
			p, err := next(old)
			if err := cmp.Or(err, stored.Unfinished.Interrupted()); err != nil {
				return err
			}
			found, err := l.Hosts.List(ctx)
			if would.Remade = plan.Names(observed.Missing(old, found)); err != nil || len(update.Diff(old.Config, p.Config)) == 0 {
				return err
			}
			would.Remade = plan.Without(would.Remade, old.DeclaredNodes())
			would.Update, err = decide(ctx, l, old, p)
			return err
		})
	})
	return would, err
}

// resolver returns the function that gives a Clone of a plan this configuration. It warns of the settings once.
func resolver(given config.Config, report progress.Steps) func(old *plan.Lab) (*plan.Lab, error) {
	var warned sync.Once
	return func(old *plan.Lab) (next *plan.Lab, err error) {
		next = old.Clone()
		if next.Config, err = given.Inheriting(old.Config).Resolve(); err == nil {
			warned.Do(func() { report.Warn(next.SettingWarnings()...) })
		}
		return next, err
	}
}

// decide looks at the lab, and returns the update from old to next, a changed Clone of it, or the reasons against that.
func decide(ctx context.Context, l Lab, old, next *plan.Lab) (*update.Update, error) {
	// These need no look, so they are named also while the lab is down.
	if err := update.Refuse(update.FixedSettings(update.Diff(old.Config, next.Config))...); err != nil {
		return nil, err
	}
	if err := next.Fits(l.Hosts.Engine()); err != nil {
		return nil, update.Refuse(err.Error())
	}
	if err := checkPrograms(ctx, l, old.Config, next.Config); err != nil {
		return nil, err
	}
	found, err := l.Watch.ObserveForUpdate(ctx)
	if err != nil {
		return nil, err
	}
	if update.NeedsAccounts(old.Config, next.Config) && l.Watch.Runs(ctx, plan.Accounting, plan.Slurmdbd) {
		db, err := l.Volume.Accounts(ctx, old)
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
		if err := l.Hosts.CheckStart(ctx); err != nil {
			return nil, update.Refuse(err.Error())
		}
	}
	// Without an autoscaler nothing would ever settle.
	if _, scaled := l.Volume.Autoscaler().Holder(); scaled {
		if err := found.Settled(plan.Names(u.Launch)); err != nil {
			return nil, err
		}
	}
	if u.ManagesAssociations() && len(u.NewUsers) > 0 {
		members, err := l.Slurm.MembersOf(ctx, plan.DefaultAccount)
		if err != nil {
			return nil, err
		}
		u.Enrol = plan.Without(u.NewUsers, members)
	}
	return u, nil
}

// RenewHardware is the autoscaler's update, for the nodes with kept hardware that are gone.
func RenewHardware(ctx context.Context, l Lab) error {
	// Not by Run, which calls on the autoscaler.
	return locked(ctx, l, func(stored observed.Stored) error {
		if err := stored.Unfinished.Interrupted(); err != nil {
			return err
		}
		u, err := decide(ctx, l, stored.Plan, stored.Plan.Clone())
		if err != nil || len(u.Reshaped) == 0 {
			return err
		}
		u.Launch = nil // Groups that are not elastic are not the autoscaler's to repair.
		for _, name := range u.Reshaped {
			u.Settings = append(u.Settings, update.Change{Key: name})
		}
		if err = rollOut(ctx, l, u, progress.Steps{}); err == nil || errors.Is(err, update.ErrNotLive) || ctx.Err() != nil {
			return err
		}
		note(ctx, l, journal.AutoscalerError, "", "renew the hardware of "+strings.Join(u.Reshaped, ",")+": "+err.Error())
		stuck := stored.Plan.Clone()
		for _, name := range u.Reshaped {
			stuck.Kept[name] = plan.KeptHardware{Hardware: stuck.Kept[name].Hardware, Stuck: true}
		}
		return errors.Join(err, l.Volume.Write(ctx, stuck))
	})
}
