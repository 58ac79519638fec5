package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// AddAccount adds a Slurm account, with further words for sacctmgr such as "parent=lab" or "MaxJobs=2".
// It returns when the controller knows the account.
//
// A limit or a QOS holds at once: unless the Config sets or removes AccountingStorageEnforce, the first one turns that on,
// and restarts Slurm's daemons as [Cluster.Apply] does. From then on a job needs an account that its user is in.
func (c *Cluster) AddAccount(ctx context.Context, name string, options ...string) error {
	if c.plan().Config.NoAccounting {
		return errNoAccounting
	}
	if err := naming.Account.Check(name); err != nil {
		return err
	}
	add := func() error {
		return c.sacctmgr(ctx, append([]string{"add", "account", "name=" + name}, options...)...)
	}
	if err := c.enforcing(ctx, accounts.NeededFor(options), accounts.Database{}, add); err != nil {
		return fmt.Errorf("add the account %s: %w", name, err)
	}
	return c.awaitAssociation(ctx, name, "")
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
		return errNoAccounting
	}
	if len(accounts) == 0 && !noAccounting {
		accounts = []string{plan.DefaultAccount}
	}
	// Checked first, so that a refusal leaves no half of a user.
	if len(accounts) > 0 {
		known, err := c.query(ctx, "sacctmgr", "--noheader", "--parsable2", "show", "account", "format=account")
		if err != nil {
			return err
		}
		for _, account := range accounts {
			if !slices.Contains(strings.Fields(string(known)), strings.ToLower(account)) {
				return fmt.Errorf("add the user %s: there is no account %s", name, account)
			}
		}
	}
	err := c.changing(ctx, func(p *plan.Lab) error {
		p.AddUsers(name)
		if err := c.store.Write(ctx, p); err != nil {
			return err
		}
		return c.store.Sync(ctx, volume.Names)
	})
	if err != nil {
		return fmt.Errorf("add the user %s: %w", name, err)
	}
	for _, account := range accounts {
		if c.hasAssociation(ctx, account, name) == nil {
			continue
		}
		if err := c.enrol(ctx, ctx, account, []string{name}); err != nil {
			return err
		}
	}
	return nil
}

func checkAccounts(names []string) (err error) {
	for _, name := range names {
		err = cmp.Or(err, naming.Account.Check(name))
	}
	return err
}

// enrol gives users an association with an account, under writing, and waits under ctx until the controller knows.
func (c *core) enrol(ctx, writing context.Context, account string, users []string) error {
	if len(users) == 0 {
		return nil
	}
	for list := range plan.UserLists(users) {
		if err := c.sacctmgr(writing, "add", "user", "name="+list, "account="+account); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return c.awaitAssociation(ctx, account, users[len(users)-1])
}

// membersOf are the users who have an association with an account.
func (c *core) membersOf(ctx context.Context, account string) ([]string, error) {
	out, err := c.query(ctx, "sacctmgr", "--noheader", "--parsable2", "show", "association", "account="+account, "format=user")
	return strings.Fields(string(out)), err
}

func (c *core) sacctmgr(ctx context.Context, words ...string) error {
	out, err := c.query(ctx, append([]string{"sacctmgr", "--immediate"}, words...)...)
	if err == nil {
		return nil
	}
	failure := fmt.Errorf("%w%s", err, message.Indented(string(out))) // Many of its complaints go to standard output.
	if exit, ok := errors.AsType[*ExitError](err); ok && accounts.FoundNothingToDo(string(out)+"\n"+exit.Stderr) {
		return nothingToDo{failure}
	}
	return failure
}

// nothingToDo is the failure of a sacctmgr that found all as it was asked to be.
type nothingToDo struct{ error }

func (e nothingToDo) Unwrap() error { return e.error }

// awaitAssociation is needed because slurmdbd tells the controller only after sacctmgr has returned.
func (c *core) awaitAssociation(ctx context.Context, account, user string) error {
	return c.wait(ctx, "the controller to learn of the change", logsOfDaemon(plan.Slurmdbd), func(ctx context.Context) error {
		return c.hasAssociation(ctx, account, user)
	})
}

func (c *core) hasAssociation(ctx context.Context, account, user string) error {
	account = strings.ToLower(account) // as Slurm stores it
	argv := []string{"scontrol", "show", "assoc_mgr", "flags=assoc", "accounts=" + account}
	if user != "" {
		argv = append(argv, "users="+user)
	}
	out, err := c.query(ctx, argv...)
	if err != nil {
		return err
	}
	wanted := "Account=" + account + " UserName= "
	if user != "" {
		wanted = "Account=" + account + " UserName=" + user + "("
	}
	if !strings.Contains(string(out), wanted) {
		return fmt.Errorf("it has no association of the account %s and the user %q", account, user)
	}
	return nil
}
