package lab

import (
	"cmp"
	"context"

	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/change"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/watch"
)

// AddAccount adds a Slurm account, with further words for sacctmgr such as "parent=lab" or "MaxJobs=2".
// It returns when the controller knows the account.
//
// A limit or a QOS holds at once: unless the Config sets or removes AccountingStorageEnforce, the first one turns that on,
// and restarts Slurm's daemons as [Cluster.Apply] does. From then on a job needs an account that its user is in.
func (c *Cluster) AddAccount(ctx context.Context, name string, options ...string) error {
	if c.plan().Config.NoAccounting {
		return watch.ErrNoAccounting
	}
	if err := naming.Account.Check(name); err != nil {
		return err
	}
	return c.failed("add the account "+name, change.AddAccount(ctx, &c.limits, name, options))
}

// AddUser adds a user to every container, and to the accounts; the first of them is the user's default.
// With none, the account is "lab", which the configured users are in. An existing user only gains the accounts.
// It returns when the controller will take the user's jobs.
func (c *Cluster) AddUser(ctx context.Context, name string, accounts ...string) error {
	if err := cmp.Or(naming.User.Check(name), checkAccounts(accounts)); err != nil {
		return err
	}
	noAccounting := c.plan().Config.NoAccounting
	if noAccounting && len(accounts) > 0 {
		return watch.ErrNoAccounting
	}
	if len(accounts) == 0 && !noAccounting {
		accounts = []string{plan.DefaultAccount}
	}
	return c.failed("add the user "+name, change.AddUser(ctx, c.lab, name, accounts))
}

func checkAccounts(names []string) (err error) {
	for _, name := range names {
		err = cmp.Or(err, naming.Account.Check(name))
	}
	return err
}
