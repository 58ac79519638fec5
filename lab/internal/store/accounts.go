package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/plan"
)

// Accounts reads the associations and QOS from accounting.
func (s *Store) Accounts(ctx context.Context) (accounts.Database, error) {
	p := s.Plan()
	release := accounts.ReleaseOf(p.ImageOf(plan.RoleAccounting).SlurmVersion)
	out, err := s.scriptOn(ctx, plan.Accounting, "accounts", p.SlurmSettings().Get("ClusterName"), strings.Join(release.QOSColumns(), ","))
	if err != nil {
		return accounts.Database{}, fmt.Errorf("read the accounts: %w", err)
	}
	dump, qos, _ := strings.Cut(string(out), "\x00")
	return accounts.Read(release, dump, qos)
}
