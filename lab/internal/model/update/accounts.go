package update

import (
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

func wantedAccounts(cfg config.Config) accounts.State {
	return accounts.Wanted(cfg.Accounts, plan.DefaultAccount, cfg.Users)
}

// accountChanges are the differences between two dumps. Order, spelling and comments make none.
func accountChanges(old, next config.Config) []Change {
	if old.Accounts == next.Accounts || old.NoAccounting || next.NoAccounting {
		return nil
	}
	var changes []Change
	for _, d := range accounts.Diff(wantedAccounts(old), wantedAccounts(next)) {
		changes = append(changes, Change{"accounts." + d.Key, d.Old, d.New})
	}
	if len(accounts.BadLines(next.Accounts)) > 0 {
		changes = append(changes, Change{"accounts", "a dump", "a file that is no dump"})
	}
	return changes
}

// NeedsAccounts reports whether Decide needs Found.Accounts.
func NeedsAccounts(old, next config.Config) bool {
	return len(accountChanges(old, next)) > 0 || next.Accounts != "" && len(plan.Without(next.Users, old.Users)) > 0
}

// decideAccounts returns the reasons against the next dump.
func (u *Update) decideAccounts(found Found) []string {
	old, next := u.Old.Config, u.Next.Config
	if found.Accounts == nil || len(accountChanges(old, next)) == 0 {
		return nil
	}
	reasons := accounts.BadLines(next.Accounts)
	if reasons == nil {
		var partitionQOS []string
		for _, partition := range next.Partitions {
			partitionQOS = append(partitionQOS, slurm.ConfOf(partition.Conf).Values("QOS")...)
		}
		u.Accounts, reasons = accounts.PlanChange(*found.Accounts, wantedAccounts(old), wantedAccounts(next), partitionQOS)
	}
	for i := range reasons {
		reasons[i] = "accounts: " + reasons[i]
	}
	return reasons
}

// rereadsAccounts reports whether the controller must restart for the accounts' sake. It is down while they change, so that
// no job meets half a change, and then has them as after a start. Only at its start does it look up the ID of a user who was unknown.
func (u *Update) rereadsAccounts(found Found) bool {
	return u.Accounts != nil || found.Accounts != nil && slices.ContainsFunc(u.NewUsers, found.Accounts.HasUser)
}

// Associations is roughly how many the update makes, changes or deletes.
func (u *Update) Associations() int {
	count := len(u.Enrol) + len(u.GoneUsers)
	if u.Accounts != nil {
		count += len(u.Accounts.After) + len(u.Accounts.Gone())
	}
	return count
}
