package lab

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/limits"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/upgrade"
)

// Warnings say where a lab that works may still mislead, a line for each: limits that the Config's own
// AccountingStorageEnforce leaves out, GPUs that accounting does not track or a rootless engine cannot deny,
// and an upgrade that stands part-way.
func (c *Cluster) Warnings(ctx context.Context) ([]string, error) {
	stored, err := c.store.Read(ctx)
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
	idle, err := c.limitWarnings(ctx)
	return append(warnings, idle...), err
}

var accountingLine = regexp.MustCompile(`(?m)^AccountingStorage(Enforce|TRES)\s*= (.*)$`)

// findLimits also returns the resources that Slurm tracks.
func (c *core) findLimits(ctx context.Context, p *plan.Lab) (found limits.Found, tracked string, err error) {
	if err := cmp.Or(c.whyNotAsk(ctx, plan.Slurmdbd), c.whyNotAsk(ctx, plan.MariaDB)); err != nil {
		return found, "", err
	}
	if found.Database, err = c.store.Accounts(ctx); err != nil {
		return found, "", err
	}
	enforce, tracked := p.SlurmSettings().Get("AccountingStorageEnforce"), p.SlurmSettings().Get("AccountingStorageTRES")
	found.PartitionRules = p.AccountRules()
	// scontrol may have changed a partition, and the keys may also come from an included file.
	if c.controllerAnswers(ctx) {
		out, _ := c.query(ctx, "scontrol", "show", "config")
		for _, line := range accountingLine.FindAllStringSubmatch(string(out), -1) {
			if line[1] == "Enforce" {
				enforce = line[2]
			} else {
				tracked = line[2]
			}
		}
		if partitions, err := readPartitions(ctx, c.query); err == nil {
			found.PartitionRules = nil
			for _, each := range partitions {
				found.PartitionRules = append(found.PartitionRules, p.RulesOfPartition(each.Name, each.Fields.All)...)
			}
		}
	}
	found.Enforced = accounts.ParseEnforcement(enforce)
	return found, tracked, nil
}

// limitWarnings has none if every limit holds.
func (c *core) limitWarnings(ctx context.Context) (warnings []string, err error) {
	p := c.plan()
	if !p.UsesDatabase() {
		return nil, nil
	}
	found, tracked, err := c.findLimits(ctx, p)
	if err != nil {
		return nil, err
	}
	if gap := found.Gap(); len(gap.Restrictions) > 0 {
		warnings = append(warnings, fmt.Sprintf("limits are not enforced: %s. They hold only with AccountingStorageEnforce=%s under conf.slurm",
			accounts.Summary(gap.Restrictions), gap.Needed.With(found.Enforced)))
	}
	if names := strings.Join(found.Database.Untracked(tracked), ","); names != "" {
		warnings = append(warnings, fmt.Sprintf("limits on %.300s are not enforced. They hold only with that in AccountingStorageTRES under conf.slurm", names))
	}
	return warnings, nil
}

// limitClues is limitWarnings, ready to follow the message of a wait that failed.
func (c *core) limitClues(ctx context.Context) string {
	ctx, cancel := clueContext(ctx)
	defer cancel()
	warnings, _ := c.limitWarnings(ctx)
	return strings.Join(append([]string{""}, warnings...), "\n  ")
}

// checkDump fails unless the database has all that the lab's dump says. sacctmgr skips some things in silence.
func (c *core) checkDump(ctx context.Context) error {
	dump := c.plan().Config.Accounts
	if dump == "" {
		return nil
	}
	db, err := c.store.Accounts(ctx)
	if err != nil {
		return err
	}
	return notLoadedWhole(db.Lacks(dump))
}

// notLoadedWhole is nil if nothing lacks.
func notLoadedWhole(lacks []string) error {
	const most = 10
	if len(lacks) > most {
		lacks = append(lacks[:most], fmt.Sprintf("and %d more", len(lacks)-most))
	}
	if len(lacks) > 0 {
		return fmt.Errorf("the accounts dump was not loaded whole:%s", message.Indented(strings.Join(lacks, "\n")))
	}
	return nil
}
