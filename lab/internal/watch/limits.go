package watch

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/limits"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// Limits returns what Slurm has and what it enforces. It ends every test, so it asks side by side.
func (w Watcher) Limits(ctx context.Context, p *plan.Lab) (found limits.Found, err error) {
	w.known = new(sync.Map)
	var asking errgroup.Group
	asking.Go(func() error { return w.WhyNotAsk(ctx, plan.Slurmdbd) })
	found.Earlier = w.Queued(ctx)
	if err := asking.Wait(); err != nil {
		return found, err
	}
	asking.Go(func() (err error) {
		found.Database, err = w.Volume.Accounts(ctx, p)
		return err
	})
	asking.Go(func() (err error) {
		found.History, err = w.Volume.AccountHistory(ctx)
		return err
	})
	setting := p.SlurmSettings().Get
	found.PartitionRules = p.AccountRules()
	// scontrol may have changed a partition, and the keys may also come from an included file.
	if w.WhyNotAsk(ctx, plan.Slurmctld) == nil {
		config, configErr := w.Slurm.Config(ctx)
		partitions, err := w.Slurm.Partitions(ctx)
		if configErr == nil && err == nil {
			setting, found.PartitionRules = config.Get, nil
			for _, each := range partitions {
				found.PartitionRules = append(found.PartitionRules, p.RulesOfPartition(each.Name, each.Fields.All)...)
			}
		}
	}
	found.Enforced, found.Tracked = accounts.ParseEnforcement(setting("AccountingStorageEnforce")), setting("AccountingStorageTRES")
	err = asking.Wait()
	return found, err
}

// LimitWarnings has none if every limit holds.
func (w Watcher) LimitWarnings(ctx context.Context, p *plan.Lab) ([]string, error) {
	if !p.UsesDatabase() {
		return nil, nil
	}
	found, err := w.Limits(ctx, p)
	if err != nil {
		return nil, err
	}
	return found.Warnings(), nil
}

// MissedWithoutAccounting is an error if a job was submitted to a lab that has no database to check its partitions' accounts by.
func (w Watcher) MissedWithoutAccounting(ctx context.Context, p *plan.Lab) error {
	if p.UsesDatabase() || p.UserEnforces() || p.AccountRules() == nil || len(w.Queued(ctx)) == 0 {
		return nil
	}
	return fmt.Errorf("a job was submitted while a limit did not hold (%s), since that needs accounting: "+
		"turn accounting on, or put AccountingStorageEnforce: null under conf.slurm", accounts.Summary(p.AccountRules()))
}

// Queued are the jobs that the controller remembers, if it answers.
func (w Watcher) Queued(ctx context.Context) []limits.Submission {
	if w.WhyNotAsk(ctx, plan.Slurmctld) != nil {
		return nil
	}
	out, _ := w.Slurm.Submissions(ctx)
	return limits.ReadSubmissions(string(out))
}

// Submitted adds to Queued those that only accounting remembers.
func (w Watcher) Submitted(ctx context.Context) []limits.Submission {
	out, _ := w.Volume.Submissions(ctx)
	return append(w.Queued(ctx), limits.ReadSubmissions(string(out))...)
}
