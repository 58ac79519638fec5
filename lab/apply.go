package lab

import (
	"context"

	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/change"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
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
func (c *Cluster) Apply(ctx context.Context, cfg Config) (Changes, error) {
	if err := c.limits.BeforeLosingTrack(ctx); err != nil {
		return Changes{}, c.public(err)
	}
	return c.applyBy(ctx, change.Apply, cfg)
}

// Preview returns what [Cluster.Apply] would do or refuse, and changes nothing.
// It cannot tell whether the daemons would accept the new files.
func (c *Cluster) Preview(ctx context.Context, cfg Config) (Changes, error) {
	return c.applyBy(ctx, change.Preview, cfg)
}

func (c *Cluster) applyBy(ctx context.Context, by func(context.Context, change.Lab, config.Config, progress.Steps) (change.Applied, error), cfg Config) (Changes, error) {
	// A Config's own faults are named also while the lab is busy or down.
	given := twin[config.Config](cfg)
	if _, err := given.Inheriting(c.plan().Config).Resolve(); err != nil {
		return Changes{}, err
	}
	done, err := by(ctx, c.lab, given, progress.To(cfg.Progress))
	if err != nil {
		return Changes{}, c.failed("apply the configuration", err)
	}
	return changesOf(done.Update, done.Remade), nil
}
