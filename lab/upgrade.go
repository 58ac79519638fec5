package lab

import (
	"context"
	"io"
	"path/filepath"

	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/change"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// EventUpgraded is a host whose container was replaced by [Cluster.Upgrade]. Event.Detail is its new version of Slurm.
const EventUpgraded EventKind = journal.Upgraded

// An Upgrade says where [Cluster.Upgrade] takes a lab. With no Slurm, Debs or Image it goes on with the one that has begun.
type Upgrade struct {
	// Slurm, Debs and Image are as in [Config]. Debs alone keeps the lab's Debian release.
	Slurm, Debs, Image string
	// Only stops part-way, and leaves a mixed cluster. The roles before these must have been upgraded.
	// The nodes may also go before login, as in SchedMD's order: name them first, or alone.
	Only []Role
	// Progress is as in [Config].
	Progress io.Writer
}

// Upgrade moves the running lab to a newer Slurm in this order: accounting, controller, login, nodes.
// Each container is replaced. The queue, history, accounts, shared folders and addresses stay; files elsewhere do not.
// A node is replaced once its jobs have ended, and login once the jobs of its srun and salloc have, so give ctx a limit.
//
// A jump that Slurm does not support, a step out of order, or a part of the lab that is down is refused with [ErrNotLive].
// If a daemon refuses the new version, the error is a [*DeathError] with its own words, and the lab is as it was before the call.
// Until every role has moved, [Cluster.Version] and [Cluster.Config] give the old version, and [Cluster.Reset] is refused.
// After an interruption, call it again.
func (c *Cluster) Upgrade(ctx context.Context, to Upgrade) error {
	e := c.hosts.Connection()
	upgrade := change.Upgrade{
		To:     plan.Source{Slurm: to.Slurm, Prebuilt: to.Image},
		Only:   each(to.Only, func(role Role) plan.Role { return plan.Role(role) }),
		Report: progress.To(to.Progress),
		Image: func(ctx context.Context, cfg config.Config) (plan.Image, error) {
			return ensureImage(ctx, e, cfg, progress.To(to.Progress))
		},
		OpenTrial: func(p *plan.Lab) (change.Lab, func() error, error) {
			trial, err := newOwnCluster(e, p)
			return trial.lab, trial.Close, err
		},
	}
	var err error
	if to.Debs != "" {
		upgrade.To.Debs, err = filepath.Abs(to.Debs)
	}
	if err == nil {
		err = upgrade.On(ctx, c.lab)
	}
	return c.failed("upgrade the lab", err)
}
