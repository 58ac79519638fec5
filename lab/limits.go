package lab

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/upgrade"
)

// Warnings say where a lab that works may still mislead, a line for each: limits that the Config's own
// AccountingStorageEnforce leaves out, GPUs that accounting does not track or a rootless engine cannot deny,
// and an upgrade that stands part-way.
func (c *Cluster) Warnings(ctx context.Context) ([]string, error) {
	stored, err := c.volume.Read(ctx)
	if err != nil {
		return nil, err
	}
	warnings := stored.Plan.RootlessWarnings()
	if stored.Plan.Upgrade != nil {
		warnings = append(warnings, upgrade.Describe(stored.Plan))
	}
	if err := c.hosts.CheckFolders(ctx); err != nil {
		warnings = append(warnings, err.Error())
	}
	if untracked := stored.Plan.UntrackedGPUs(); len(untracked) > 0 {
		warnings = append(warnings, fmt.Sprintf("accounting does not track %s until that is applied as AccountingStorageTRES+ under conf.slurm", strings.Join(untracked, ",")))
	}
	idle, err := c.watch.LimitWarnings(ctx, stored.Plan)
	return append(warnings, idle...), c.public(err)
}

// EnforceLimits makes every limit in accounting and in the partitions hold, unless the Config sets or removes
// AccountingStorageEnforce. It fails if a job was submitted while one did not, and also journals that as [EventLimitMissed].
// It does nothing while accounting is down, and fails if that is up but cannot be read after a job.
//
// The lab calls it around each command that names sacctmgr, and before a submission that follows any other program.
// Call it yourself after setting a limit over REST or SSH, or from a job.
func (c *Cluster) EnforceLimits(ctx context.Context) error {
	return c.public(cmp.Or(c.watch.MissedWithoutAccounting(ctx, c.plan()), c.limits.Enforce(ctx)))
}
