package lab

import (
	"context"
	"errors"
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
)

// changeAccounts gives the database all that the next dump says, and compares the two. It deletes nothing.
func (r *rollout) changeAccounts(ctx context.Context) error {
	if resources := r.Accounts.Resources(); len(resources) > 0 {
		if _, err := r.hosts.RootOn(r.writing, plan.Accounting, plan.AddResourcesCommand(resources)...); err != nil {
			return err
		}
	}
	for _, command := range r.Accounts.Forward(r.clusterName()) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.runOnAccounts(command); err != nil {
			if command.Line > 0 && r.Next.Config.Accounts != "" {
				return fmt.Errorf("line %d of the accounts dump cannot be applied: %w", command.Line, err)
			}
			return err
		}
	}
	db, err := r.store.Accounts(ctx)
	if err != nil {
		return err
	}
	if err := notLoadedWhole(append(db.Lacks(r.Next.Config.Accounts), r.Accounts.Remains(db)...)); err != nil {
		return err
	}
	r.report.step("accounts changed")
	return nil
}

// restoreAccounts undoes as much of changeAccounts as has happened.
func (r *rollout) restoreAccounts(ctx context.Context) error {
	db, err := r.store.Accounts(ctx)
	if err != nil {
		return err
	}
	for _, command := range r.Accounts.Back(db, r.clusterName()) {
		err = errors.Join(err, r.runOnAccounts(command))
	}
	return err
}

// removeAccounts deletes what only the old dump has, and waits until the controller knows.
func (r *rollout) removeAccounts() error {
	if r.Accounts == nil || len(r.Accounts.Gone()) == 0 {
		return nil
	}
	db, err := r.store.Accounts(r.writing)
	if err != nil {
		return err
	}
	for _, command := range r.Accounts.Finish(db, r.clusterName()) {
		if err := r.runOnAccounts(command); err != nil {
			return err
		}
	}
	if db, err = r.store.Accounts(r.writing); err != nil {
		return err
	}
	if left := r.Accounts.Finish(db, r.clusterName()); len(left) > 0 {
		return fmt.Errorf("sacctmgr did not %s", shell.Join(left[0].Words...))
	}
	return r.wait(r.writing, "the controller to learn of the change", logsOfDaemon(plan.Slurmdbd), func(ctx context.Context) error {
		shown, err := r.query(ctx, "scontrol", "show", "assoc_mgr", "flags=assoc,qos")
		if known := r.Accounts.StillKnown(string(shown)); known != "" {
			return errors.New("it still has " + known)
		}
		return err
	})
}

func (r *rollout) clusterName() string { return r.Old.ClusterName() }

// runOnAccounts takes a command that finds nothing to do for a success. The comparison afterwards shows if it was none.
func (r *rollout) runOnAccounts(command accounts.Command) error {
	err := r.sacctmgr(r.writing, command.Words...)
	if _, done := errors.AsType[nothingToDo](err); done {
		return nil
	}
	return err
}
