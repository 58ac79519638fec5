package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/watch"
)

// AddAccount adds an account, with further words for sacctmgr. Its limits hold, and the controller knows it, when it returns.
func AddAccount(ctx context.Context, guard *LimitGuard, name string, options []string) error {
	l := guard.Lab
	add := func(ctx context.Context) error {
		return l.Slurm.Sacctmgr(ctx, append([]string{"add", "account", "name=" + name}, options...)...)
	}
	var err error
	if needed := accounts.NeededFor(options); needed == (accounts.Enforcement{}) {
		err = add(ctx)
	} else if err = guard.Enforce(ctx); err == nil { // Once enforcement is on, nothing shows what got by before.
		err = enforce(ctx, l, needed, accounts.Database{}, add)
	}
	if err != nil {
		return err
	}
	return awaitAssociation(ctx, l, name, "")
}

// AddUser adds a user to every host, and to these accounts.
func AddUser(ctx context.Context, l Lab, name string, wanted []string) error {
	// Checked first, so that a refusal leaves no half of a user.
	if len(wanted) > 0 {
		known, err := l.Slurm.Accounts(ctx)
		if err != nil {
			return err
		}
		for _, account := range wanted {
			if !slices.Contains(known, strings.ToLower(account)) {
				return fmt.Errorf("there is no account %s", account)
			}
		}
	}
	err := Run(ctx, l, func(old *plan.Lab) error {
		p := old.Clone()
		p.AddUsers(name)
		return inOrder(ctx, write(l, p), syncNames(l))
	})
	for _, account := range wanted {
		if err == nil && l.Slurm.HasAssociation(ctx, account, name) != nil {
			err = enrol(ctx, ctx, l, account, []string{name})
		}
	}
	return err
}

// enrol gives users an association with an account, under writing, and waits under ctx until the controller knows.
func enrol(ctx, writing context.Context, l Lab, account string, users []string) error {
	if len(users) == 0 {
		return nil
	}
	for list := range plan.UserLists(users) {
		if err := l.Slurm.Sacctmgr(writing, "add", "user", "name="+list, "account="+account); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return awaitAssociation(ctx, l, account, users[len(users)-1])
}

func awaitAssociation(ctx context.Context, l Lab, account, user string) error {
	return awaitLearnt(ctx, l, func(ctx context.Context) error { return l.Slurm.HasAssociation(ctx, account, user) })
}

// awaitLearnt is needed because slurmdbd tells the controller only after sacctmgr has returned.
func awaitLearnt(ctx context.Context, l Lab, learnt watch.Condition) error {
	return l.Watch.Wait(ctx, "the controller to learn of the change", watch.LogsOfDaemon(plan.Slurmdbd), learnt)
}

// notLoadedWhole is nil if nothing lacks.
func notLoadedWhole(lacks []string) error {
	if len(lacks) == 0 {
		return nil
	}
	return fmt.Errorf("the accounts dump was not loaded whole:%s", message.Indented(strings.Join(message.FirstFew(lacks, 10), "\n")))
}
