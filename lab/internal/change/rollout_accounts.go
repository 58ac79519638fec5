package change

import (
	"context"
	"errors"
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// changeAccounts gives the database all that the next dump says, and compares the two. It deletes nothing.
func (r *rollout) changeAccounts(ctx context.Context) error {
	if resources := r.Accounts.Resources(); len(resources) > 0 {
		if _, err := r.Hosts.RootOn(r.writing, plan.Accounting, plan.AddResourcesCommand(resources)...); err != nil {
			return err
		}
	}
	for _, command := range r.Accounts.Forward(r.clusterName()) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.sacctmgr(command.Words...); err != nil {
			if command.Line > 0 && r.Next.Config.Accounts != "" {
				return fmt.Errorf("line %d of the accounts dump cannot be applied: %w", command.Line, err)
			}
			return err
		}
	}
	db, err := r.Volume.Accounts(ctx, r.Old)
	if err != nil {
		return err
	}
	if err := notLoadedWhole(append(db.Lacks(r.Next.Config.Accounts), r.Accounts.Remains(db)...)); err != nil {
		return err
	}
	r.report.Step("accounts changed")
	return nil
}

// restoreAccounts undoes as much of changeAccounts as has happened.
func (r *rollout) restoreAccounts(ctx context.Context) error {
	db, err := r.Volume.Accounts(ctx, r.Old)
	if err != nil {
		return err
	}
	for _, command := range r.Accounts.Back(db, r.clusterName()) {
		err = errors.Join(err, r.sacctmgr(command.Words...))
	}
	return err
}

// removeAccounts deletes what only the old dump has, and waits until the controller knows.
func (r *rollout) removeAccounts() error {
	if r.Accounts == nil || len(r.Accounts.Gone()) == 0 {
		return nil
	}
	db, err := r.Volume.Accounts(r.writing, r.Old)
	if err != nil {
		return err
	}
	for _, command := range r.Accounts.Finish(db, r.clusterName()) {
		if err := r.sacctmgr(command.Words...); err != nil {
			return err
		}
	}
	if db, err = r.Volume.Accounts(r.writing, r.Old); err != nil {
		return err
	}
	if left := r.Accounts.Finish(db, r.clusterName()); len(left) > 0 {
		return fmt.Errorf("sacctmgr did not %s", shell.Join(left[0].Words...))
	}
	return awaitLearnt(r.writing, r.Lab, func(ctx context.Context) error {
		shown, err := r.Slurm.KnownAccounts(ctx)
		if known := r.Accounts.StillKnown(shown); known != "" {
			return errors.New("it still has " + known)
		}
		return err
	})
}

func (r *rollout) enrolUsers(ctx context.Context) error {
	return enrol(ctx, r.writing, r.Lab, plan.DefaultAccount, r.Enrol)
}

// expel deletes users from accounting. Their jobs' records stay.
func (r *rollout) expel(users []string) error {
	if !r.ManagesAssociations() {
		return nil
	}
	for list := range plan.UserLists(users) {
		if err := r.sacctmgr("delete", "user", "name="+list); err != nil {
			return err
		}
	}
	return nil
}

func (r *rollout) clusterName() string { return r.Old.ClusterName() }

// sacctmgr takes a command that finds nothing to do for a success. The comparison afterwards shows if it was none.
func (r *rollout) sacctmgr(words ...string) error {
	if err := r.Slurm.Sacctmgr(r.writing, words...); !errors.Is(err, slurm.ErrNothingToDo) {
		return err
	}
	return nil
}
