package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A rollout carries out an update, or undoes it. It remembers nothing: undo and finish are right from any point.
//
// It restarts daemons, and never asks for "scontrol reconfigure". Slurm 22.05 cannot take new nodes or
// plugins that way; later ones re-execute the daemon for it anyway, and report success before they try.
type rollout struct {
	*core
	*update.Update
	report progress
	// writing does not end with the caller's context. Steps that write use it, so that none is left half done.
	writing context.Context
}

// rollOut leaves the lab at u.Next, or else at u.Old. The caller holds the lock.
func (c *core) rollOut(ctx context.Context, u *update.Update, report progress) error {
	limit := startLimit(len(u.Old.Hosts())+len(u.Restart[plan.Slurmd])+len(u.Launch)) + accountsLimit(u.Associations())
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	writing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*limit)
	defer cancel()
	r := &rollout{c, u, report, writing}

	if err := c.store.Begin(writing, observed.Change{Kind: observed.Apply}, u); err != nil {
		return err
	}
	if failure := r.drain(ctx); failure != nil {
		return errors.Join(failure, r.undrain(false), c.store.End(writing))
	}
	if failure := r.advance(ctx); failure != nil {
		if err := r.undo(failure.Error()); err != nil {
			return fmt.Errorf("%w\nthe old configuration could not be brought back; try again, or reset the lab: %w", failure, err)
		}
		return errors.Join(fmt.Errorf("%w\nthe old configuration is back in force", failure), c.store.End(writing))
	}
	if err := errors.Join(r.finish(), c.store.End(writing)); err != nil {
		return fmt.Errorf("the new configuration is in force, but: %w", err)
	}
	return nil
}

// settleUpdate takes over the update of a process that was killed.
func (c *core) settleUpdate(ctx context.Context, reached observed.ChangeKind) error {
	u, err := c.store.UnfinishedUpdate(ctx)
	if err != nil {
		return err
	}
	r := &rollout{c, u, progress{}, ctx}
	if reached == observed.ApplyEnd {
		return r.finish()
	}
	// A host that has stopped since takes its files when it starts.
	hosts, err := c.hosts.List(ctx)
	if err != nil {
		return err
	}
	for daemon, names := range u.Restart {
		u.Restart[daemon] = slices.DeleteFunc(names, func(name string) bool {
			return !slices.ContainsFunc(hosts, func(h observed.Host) bool { return h.Name == name && h.State != observed.Stopped })
		})
	}
	u.Recalled = nil // Any may have gone since.
	return r.undo("it was interrupted")
}

// advance does all that can be undone.
func (r *rollout) advance(ctx context.Context) error {
	// The notes on nodes that died and are gone would be taken for news.
	if err := r.store.Forget(r.writing, r.PastDeaths...); err != nil {
		return err
	}
	if err := r.putInPlace(r.Next); err != nil {
		return err
	}
	err := r.unlessDead(ctx, func(ctx context.Context) error {
		if err := r.startDaemons(ctx, r.Next, r.changeAccounts); err != nil {
			return err
		}
		return r.launchNodes(ctx)
	})
	if err != nil {
		return err
	}
	if err := r.enrol(ctx, r.writing, plan.DefaultAccount, r.Enrol); err != nil {
		return err
	}
	if err := cmp.Or(r.anyDeath(r.writing), ctx.Err()); err != nil {
		return err
	}
	return r.store.Begin(r.writing, observed.Change{Kind: observed.ApplyEnd}, r.Update)
}

// finish does what cannot be undone.
func (r *rollout) finish() error {
	var keys []string
	for _, change := range r.Settings {
		keys = append(keys, change.Key)
	}
	r.journal(r.writing, journal.Applied, "", fmt.Sprintf("%.1000s", strings.Join(keys, " ")))
	return errors.Join(r.endLaunches(r.writing, r.Gone), r.expel(r.GoneUsers), r.removeAccounts(), r.undrain(false))
}

// undo looks only at the daemons that it restarts. Any other death stays on record, and does not stop it.
func (r *rollout) undo(cause string) error {
	r.report.step("going back to the old configuration")
	removal := r.endLaunches(r.writing, plan.Names(r.Launch))
	back := r.Back()
	if err := r.putInPlace(back); err != nil {
		return errors.Join(removal, err)
	}
	// The controller is better up with the wrong accounts than down.
	restore := func(ctx context.Context) error {
		removal = errors.Join(removal, r.restoreAccounts(ctx))
		return nil
	}
	if err := r.startDaemons(r.writing, back, restore); err != nil {
		return errors.Join(removal, err)
	}
	r.journal(r.writing, journal.RolledBack, "", fmt.Sprintf("%.1000s", cause))
	return errors.Join(removal, r.expel(r.Enrol), r.undrain(true))
}

// putInPlace stops the daemons that are to be restarted, and gives every host p's files.
func (r *rollout) putInPlace(p *plan.Lab) error {
	if err := r.store.Write(r.writing, p, r.Replanned...); err != nil {
		return err
	}
	// The controllers go first, so that they send no job to a slurmd that is ending; and the backup before it can take over.
	for _, host := range r.Restart[plan.Slurmctld] {
		if err := r.store.Control(r.writing, volume.Stop, host, plan.Slurmctld); err != nil {
			return err
		}
	}
	for _, daemon := range slices.Backward(plan.Daemons) {
		var all errgroup.Group
		all.SetLimit(manyNodes)
		for _, host := range r.Restart[daemon.Name] {
			if daemon.Name != plan.Slurmctld {
				all.Go(func() error { return r.store.Control(r.writing, volume.Stop, host, daemon.Name) })
			}
		}
		if err := all.Wait(); err != nil {
			return err
		}
	}
	if err := r.store.Sync(r.writing, volume.Files); err != nil {
		return err
	}
	if r.KeepsPartitions && len(r.Restart[plan.Slurmctld]) > 0 {
		if err := r.store.KeepPartitions(r.writing); err != nil {
			return err
		}
	}
	for _, h := range r.Replanned {
		if h.Packed() {
			// One that is down takes its files when it starts.
			if found, err := r.hosts.Find(r.writing, h.Name); err != nil || found.State != observed.Running {
				continue
			}
			if err := r.store.SyncOn(r.writing, h.Name, volume.Files); err != nil {
				return err
			}
		}
	}
	r.report.step("files in place")
	return nil
}

// startDaemons calls setAccounts when slurmdbd is up and the controllers are not yet.
func (r *rollout) startDaemons(ctx context.Context, p *plan.Lab, setAccounts func(context.Context) error) error {
	before, err := r.store.ReadAll(ctx) // for the time by the lab's clock
	if err != nil {
		return err
	}
	var nodes []string
	for _, daemon := range plan.Daemons {
		hosts := slices.DeleteFunc(slices.Clone(r.Restart[daemon.Name]), func(name string) bool { return !p.Addresses[name].IsValid() })
		if daemon.Name == plan.Slurmd {
			nodes = hosts
		}
		if daemon.Name == plan.Slurmctld && r.Accounts != nil {
			if err := setAccounts(ctx); err != nil {
				return err
			}
		}
		batches := [][]string{hosts}
		if daemon.Name == plan.Slurmctld && len(hosts) > 1 {
			batches = [][]string{{plan.Controller}, {plan.Backup}}
		}
		for _, batch := range batches {
			if err := r.startDaemon(ctx, daemon.Name, batch); err != nil {
				return err
			}
		}
	}
	if err := r.awaitRegistered(ctx, plan.Without(r.Recalled, r.WasInvalid), time.Time{}); err != nil {
		return err
	}
	return r.awaitRegistered(ctx, plan.Without(nodes, r.WasInvalid), before.Now.Truncate(time.Second))
}

func (r *rollout) startDaemon(ctx context.Context, daemon string, hosts []string) error {
	if len(hosts) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(manyNodes)
	for i, host := range hosts {
		all.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err := r.store.Control(r.writing, volume.Start, host, daemon); err != nil {
				return err
			}
			if i >= manyNodes {
				return r.store.Control(ctx, volume.Await, host, daemon)
			}
			return r.awaitStarted(ctx, host, daemon)
		})
	}
	if err := all.Wait(); err != nil {
		return err
	}
	r.report.step("%s restarted on %s", daemon, slurm.CompressHostList(hosts))
	return nil
}

func (r *rollout) launchNodes(ctx context.Context) error {
	if len(r.Launch) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	if err := r.store.WriteHosts(r.writing, r.Next, r.Launch...); err != nil {
		return err
	}
	if err := r.hosts.Make(r.writing, r.Next, r.Next.Containers(r.Launch...), nil); err != nil {
		return err
	}
	if err := r.awaitNodes(ctx, plan.Names(r.Launch)...); err != nil {
		return err
	}
	r.report.step("%s launched", slurm.CompressHostList(plan.Names(r.Launch)))
	return nil
}

// expel deletes users from accounting. Their jobs' records stay.
func (r *rollout) expel(users []string) error {
	if !r.ManagesAssociations() {
		return nil
	}
	for list := range plan.UserLists(users) {
		if err := r.sacctmgr(r.writing, "delete", "user", "name="+list); err != nil && !strings.Contains(err.Error(), "Nothing deleted") {
			return err
		}
	}
	return nil
}

const drainReason = "the lab's configuration is changing"

// drain keeps jobs from starting where the update would harm them, and then looks once more for any that have.
func (r *rollout) drain(ctx context.Context) error {
	if err := r.updateNodes(r.writing, r.Drain, "State=DRAIN", "Reason="+drainReason); err != nil {
		return err
	}
	jobs, err := r.liveJobs(ctx)
	if err != nil {
		return err
	}
	return update.Refuse(r.HarmToJobs(jobs)...)
}

// undrain, after an undo, also frees the nodes that Slurm drained over the configuration that was taken back.
func (r *rollout) undrain(undone bool) error {
	drained := func() (names []string, err error) {
		nodes, err := r.readNodeStates(r.writing)
		for _, node := range nodes {
			if node.Is(slurm.Drain) && (node.Reason == drainReason || undone && !slices.Contains(r.WasDrained, node.Name)) {
				names = append(names, node.Name)
			}
		}
		return names, err
	}
	names, err := drained()
	if err != nil {
		return err
	}
	refusal := r.updateNodes(r.writing, names, "State=UNDRAIN")
	if refusal == nil {
		return nil
	}
	// Slurm 22.05 and 24.11 free a node that they have not heard from since their start, but report an error.
	if names, err = drained(); err != nil || len(names) > 0 {
		return errors.Join(refusal, err)
	}
	return nil
}
