package volume

import (
	"context"
	"fmt"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// Accounts reads the associations and QOS from accounting.
func (s *Volume) Accounts(ctx context.Context, p *plan.Lab) (accounts.Database, error) {
	release := slurm.VersionOf(p.ImageOf(plan.RoleAccounting).SlurmVersion)
	out, err := s.scriptOn(ctx, plan.Accounting, "accounts", p.ClusterName(), strings.Join(accounts.QOSColumns(release), ","))
	if err != nil {
		return accounts.Database{}, fmt.Errorf("read the accounts: %w", err)
	}
	dump, qos, _ := strings.Cut(string(out), "\x00")
	return accounts.Read(release, dump, qos)
}

// AccountHistory reads what has been done to associations and QOS since the lab started or was reset.
func (s *Volume) AccountHistory(ctx context.Context) (accounts.History, error) {
	out, err := s.scriptOn(ctx, plan.Accounting, "transactions")
	if err != nil {
		return accounts.History{}, fmt.Errorf("read the accounts' history: %w", err)
	}
	return accounts.ReadHistory(string(out)), nil
}

// KeepPartitions has slurmctld, at its next start, take the partitions from its saved state and not from slurm.conf.
func (s *Volume) KeepPartitions(ctx context.Context) error {
	_, err := s.hosts.Query(ctx, nil, "touch", plan.DataDir+"/keep-partitions")
	return err
}

// Submissions prints "ID|SECONDS" for each job that accounting has been told of since the lab started or was reset.
func (s *Volume) Submissions(ctx context.Context) ([]byte, error) {
	return s.scriptOn(ctx, plan.Accounting, "submissions")
}
