package lab

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/message"
	"github.com/slurmlab/slurmlab/lab/internal/observed"
	"github.com/slurmlab/slurmlab/lab/internal/plan"
	"github.com/slurmlab/slurmlab/lab/internal/poll"
	"github.com/slurmlab/slurmlab/lab/internal/update"
	"github.com/slurmlab/slurmlab/lab/internal/upgrade"
)

// Warnings say where a lab that works may still mislead, a line for each: limits that nothing enforces,
// as after sacctmgr by hand, GPUs that accounting does not track or a rootless engine cannot deny,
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
	limits, err := c.limitWarnings(ctx)
	return append(warnings, limits...), err
}

var accountingLine = regexp.MustCompile(`(?m)^AccountingStorage(Enforce|TRES)\s*= (.*)$`)

// limitWarnings has none if every limit holds.
func (c *core) limitWarnings(ctx context.Context) ([]string, error) {
	p := c.plan()
	if p.Config.NoAccounting {
		return nil, nil
	}
	if err := c.whyNotAsk(ctx, plan.Slurmdbd); err != nil {
		return nil, err
	}
	db, err := c.store.Accounts(ctx)
	if err != nil {
		return nil, err
	}
	enforce, tracked := p.SlurmSettings().Get("AccountingStorageEnforce"), p.SlurmSettings().Get("AccountingStorageTRES")
	warnings := func() (all []string) {
		enforced := accounts.ParseEnforcement(enforce)
		restrictions, needed := db.Unenforced(enforced)
		if !enforced.Associations {
			restrictions, needed.Associations = append(restrictions, p.AccountRules()...), true
		}
		if warning := accounts.Warning(restrictions, needed.With(enforced)); warning != "" {
			all = append(all, warning)
		}
		if names := strings.Join(db.Untracked(tracked), ","); names != "" {
			all = append(all, fmt.Sprintf("limits on %.300s are not enforced. They hold only with that in AccountingStorageTRES under conf.slurm", names))
		}
		return all
	}
	// The keys may also come from an included file, or from another process's change.
	if warnings() != nil && c.controllerAnswers(ctx) {
		out, _ := c.query(ctx, "scontrol", "show", "config")
		for _, line := range accountingLine.FindAllStringSubmatch(string(out), -1) {
			if line[1] == "Enforce" {
				enforce = line[2]
			} else {
				tracked = line[2]
			}
		}
	}
	return warnings(), nil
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

// enforcing runs first, and has Slurm enforce what that needs. If the lab cannot take that just now, or first fails, nothing changes.
func (c *core) enforcing(ctx context.Context, needed accounts.Enforcement, first func() error) error {
	if needed == (accounts.Enforcement{}) {
		return first()
	}
	attempt := func(next *plan.Lab) error {
		old := c.plan()
		next.Accounted.Enforced = old.Accounted.Enforced.With(needed)
		if next.Fingerprint(plan.SlurmFiles) == old.Fingerprint(plan.SlurmFiles) {
			if err := first(); err != nil || next.Accounted.Enforced == old.Accounted.Enforced {
				return err
			}
			return c.store.Write(ctx, next) // It counts once the user's own setting is gone.
		}
		u, err := c.decideUpdate(ctx, next)
		if err != nil {
			return err
		}
		if err := first(); err != nil {
			return err
		}
		u.Launch = nil // A node that is missing stays so.
		u.Settings = update.AccountedKeys(old, next)
		return c.rollOut(ctx, u, progress{})
	}
	for {
		err := c.changing(ctx, attempt)
		if !errors.Is(err, observed.ErrUnsettled) {
			return err
		}
		if poll.Pause(ctx, 4*poll.Interval); ctx.Err() != nil {
			return c.explainWait(ctx, "the lab's nodes to settle", err, logSearch{})
		}
	}
}
