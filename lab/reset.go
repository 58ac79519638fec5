package lab

import (
	"context"
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/change"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// ErrNeedsNewLab is wrapped by the error of [Cluster.Reset] for a Config that the lab's containers cannot take.
// The lab is then as it was.
var ErrNeedsNewLab = change.ErrNeedsNewLab

// Reset turns the lab into what [Start] would make from cfg, but faster, because it keeps the containers.
// Pass [Cluster.Config] for the same configuration again.
//
// Every process ends, and jobs, history, keys, added users, accounts and nodes, faults, logs, and the contents of
// the shared and temporary folders are gone. What root wrote elsewhere in a container, such as a package, stays.
// Nothing in HostFolders is touched, and the keys for SSH stay. The image and the fields Shared, HostFolders, Isolated,
// REST, SSH, Containers and Clock cannot change. The clock goes back to the real time.
//
// It spares a lab that another user of the engine made, and returns [ErrNotYours].
func (c *Cluster) Reset(ctx context.Context, cfg Config) error {
	if err := checkMayWipe(ctx, c); err != nil {
		return err
	}
	return c.ForceReset(ctx, cfg)
}

// ForceReset is [Cluster.Reset] for any user's lab.
func (c *Cluster) ForceReset(ctx context.Context, cfg Config) error {
	resolved, err := cfg.resolve()
	if err != nil {
		return err
	}
	if err := c.limits.BeforeLosingTrack(ctx); err != nil {
		return c.public(err)
	}
	report := progress.To(cfg.Progress)
	// A lab that outlives its maker keeps its image if cfg asks for what that was built from:
	// another slurmlab, or another day, would build another from the same settings.
	imageFor := func(old *plan.Lab) (plan.Image, error) {
		if c.isOwned() || !resolved.ImageSpec().SatisfiedBy(old.Config.ImageSpec(), old.SlurmVersion) {
			return ensureImage(ctx, c.hosts.Connection(), resolved, report)
		}
		if resolved.Debs != "" {
			_, _ = fmt.Fprintf(report.Loud(), "slurmlab: the lab keeps the packages that it began with; a change in %s needs a new lab\n", resolved.Debs)
		}
		return old.Image, nil
	}
	return c.public(change.Reset(ctx, c.lab, resolved, imageFor, report))
}
