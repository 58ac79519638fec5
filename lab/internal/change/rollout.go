package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/watch"
)

// A rollout carries out an update, or undoes it. It remembers nothing: undo and finish are right from any point.
//
// It restarts daemons, and never asks for "scontrol reconfigure". Slurm 22.05 cannot take new nodes or
// plugins that way; later ones re-execute the daemon for it anyway, and report success before they try.
type rollout struct {
	Lab
	*update.Update
	report progress.Steps
	// writing does not end with the caller's context. Steps that write use it, so that none is left half done.
	writing context.Context
}

// rollOut leaves the lab at u.Next, or else at u.Old. The caller holds the lock.
func rollOut(ctx context.Context, l Lab, u *update.Update, report progress.Steps) error {
	limit := startLimit(len(u.Old.Hosts())+len(u.Restart[plan.Slurmd])+len(u.Launch)) + accountsLimit(u.Associations())
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	writing, cancel := uncut(ctx, 3*limit)
	defer cancel()
	r := &rollout{l, u, report, writing}

	if err := inOrder(ctx, r.reserve(volume.ReserveNote), r.reach(observed.Apply)); err != nil {
		return err
	}
	if failure := r.drain(ctx); failure != nil {
		return errors.Join(failure, r.undrain(false), l.Volume.End(writing))
	}
	failure := inOrder(ctx,
		r.forgetPastDeaths,
		r.putInPlace(u.Next),
		r.unlessDead(r.startDaemons(u.Next, r.changeAccounts), r.launchNodes),
		r.enrolUsers,
		r.reserve(volume.ReserveAgain),
		r.checkAlive,
		r.reach(observed.ApplyEnd),
	)
	if failure != nil {
		if err := r.undo(failure.Error()); err != nil {
			return fmt.Errorf("%w\nthe old configuration could not be brought back; try again, or reset the lab: %w", failure, err)
		}
		return errors.Join(fmt.Errorf("%w\nthe old configuration is back in force", failure), l.Volume.End(writing))
	}
	// While a node is left over the note stays, so that the next change removes it.
	err := r.removeNodes(writing)
	if err == nil {
		err = errors.Join(r.finish(writing), l.Volume.End(writing))
	}
	if err != nil {
		return fmt.Errorf("the new configuration is in force, but: %w", err)
	}
	return nil
}

// settleUpdate takes over the update of a process that was killed.
func settleUpdate(ctx context.Context, l Lab, reached observed.ChangeKind) error {
	u, err := l.Volume.UnfinishedUpdate(ctx)
	if err != nil {
		return err
	}
	r := &rollout{l, u, progress.Steps{}, ctx}
	if reached == observed.ApplyEnd {
		return inOrder(ctx, r.removeNodes, r.finish)
	}
	// A host that has stopped since takes its files when it starts.
	found, err := l.Hosts.List(ctx)
	if err != nil {
		return err
	}
	for daemon, names := range u.Restart {
		u.Restart[daemon] = slices.DeleteFunc(names, func(name string) bool {
			return !slices.ContainsFunc(found, func(h observed.Host) bool { return h.Name == name && h.State != observed.Stopped })
		})
	}
	u.Recalled = nil // Any may have gone since.
	return r.undo("it was interrupted")
}

// removeNodes and finish do what cannot be undone.
func (r *rollout) removeNodes(ctx context.Context) error { return endLaunches(ctx, r.Lab, r.Gone) }

func (r *rollout) finish(ctx context.Context) error {
	var keys []string
	for _, change := range r.Settings {
		keys = append(keys, change.Key)
	}
	note(ctx, r.Lab, journal.Applied, "", fmt.Sprintf("%.1000s", strings.Join(keys, " ")))
	return errors.Join(r.expel(r.GoneUsers), r.removeAccounts(), r.undrain(false))
}

// undo looks only at the daemons that it restarts. Any other death stays on record, and does not stop it.
func (r *rollout) undo(cause string) error {
	r.report.Step("going back to the old configuration")
	removal := endLaunches(r.writing, r.Lab, plan.Names(r.Launch))
	// The controller is better up with the wrong accounts than down.
	restore := func(ctx context.Context) error {
		removal = errors.Join(removal, r.restoreAccounts(ctx))
		return nil
	}
	back := r.Back()
	if err := inOrder(r.writing, r.putInPlace(back), r.startDaemons(back, restore)); err != nil {
		return errors.Join(removal, err)
	}
	note(r.writing, r.Lab, journal.RolledBack, "", fmt.Sprintf("%.1000s", cause))
	return errors.Join(removal, r.expel(r.Enrol), r.undrain(true), r.reserve(volume.ReserveAgain)(r.writing))
}

// reach is the step that notes how far the update has come.
func (r *rollout) reach(kind observed.ChangeKind) step {
	return func(context.Context) error { return r.Volume.Begin(r.writing, observed.Change{Kind: kind}, r.Update) }
}

// The notes on nodes that died and are gone would be taken for news.
func (r *rollout) forgetPastDeaths(context.Context) error {
	return r.Volume.Forget(r.writing, r.PastDeaths...)
}

func (r *rollout) unlessDead(steps ...step) step {
	return func(ctx context.Context) error {
		return r.Watch.UnlessDead(ctx, func(ctx context.Context) error { return inOrder(ctx, steps...) })
	}
}

func (r *rollout) checkAlive(ctx context.Context) error {
	return cmp.Or(r.Watch.AnyDeath(r.writing), ctx.Err())
}

// putInPlace stops the daemons that are to be restarted, and gives every host p's files.
func (r *rollout) putInPlace(p *plan.Lab) step {
	return func(context.Context) error {
		return inOrder(r.writing, write(r.Lab, p, r.Replanned...), r.stopDaemons, r.keepPartitions, r.syncFiles)
	}
}

func (r *rollout) stopDaemons(ctx context.Context) error {
	// The controllers go first, so that they send no job to a slurmd that is ending; and the backup before it can take over.
	for _, host := range r.Restart[plan.Slurmctld] {
		if err := r.Volume.Control(ctx, volume.Stop, host, plan.Slurmctld); err != nil {
			return err
		}
	}
	for _, daemon := range slices.Backward(plan.Daemons) {
		var all errgroup.Group
		all.SetLimit(watch.ManyNodes)
		for _, host := range r.Restart[daemon.Name] {
			if daemon.Name != plan.Slurmctld {
				all.Go(func() error { return r.Volume.Control(ctx, volume.Stop, host, daemon.Name) })
			}
		}
		if err := all.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (r *rollout) keepPartitions(ctx context.Context) error {
	if !r.KeepsPartitions || len(r.Restart[plan.Slurmctld]) == 0 {
		return nil
	}
	return r.Volume.KeepPartitions(ctx)
}

func (r *rollout) syncFiles(ctx context.Context) error {
	if err := r.Volume.Sync(ctx, volume.Files); err != nil {
		return err
	}
	for _, h := range r.Replanned {
		if h.Packed() {
			// One that is down takes its files when it starts.
			if found, err := r.Hosts.Find(ctx, h.Name); err != nil || found.State != observed.Running {
				continue
			}
			if err := r.Volume.SyncOn(ctx, h.Name, volume.Files); err != nil {
				return err
			}
		}
	}
	r.report.Step("files in place")
	return nil
}

// startDaemons takes setAccounts when slurmdbd is up and the controllers are not yet.
func (r *rollout) startDaemons(p *plan.Lab, setAccounts step) step {
	return func(ctx context.Context) error {
		before, err := r.Volume.ReadAll(ctx) // for the time by the lab's clock
		if err != nil {
			return err
		}
		hostsOf := func(daemon string) []string {
			return slices.DeleteFunc(slices.Clone(r.Restart[daemon]), func(name string) bool { return !p.Addresses[name].IsValid() })
		}
		var steps []step
		for _, daemon := range plan.Daemons {
			if daemon.Name == plan.Slurmctld && r.Accounts != nil {
				steps = append(steps, setAccounts)
			}
			if hosts := hostsOf(daemon.Name); daemon.Name == plan.Slurmctld && len(hosts) > 1 {
				steps = append(steps, r.startDaemon(p, daemon.Name, plan.Controller), r.startDaemon(p, daemon.Name, plan.Backup))
			} else if len(hosts) > 0 {
				steps = append(steps, r.startDaemon(p, daemon.Name, hosts...))
			}
		}
		registered := func(nodes []string, since time.Time) step {
			return func(ctx context.Context) error {
				return r.Watch.AwaitRegistered(ctx, p, plan.Without(nodes, r.WasInvalid), since)
			}
		}
		return inOrder(ctx, append(steps, registered(r.Recalled, time.Time{}), registered(hostsOf(plan.Slurmd), before.Now.Truncate(time.Second)))...)
	}
}

func (r *rollout) startDaemon(p *plan.Lab, daemon string, hosts ...string) step {
	return func(ctx context.Context) error {
		all, ctx := errgroup.WithContext(ctx)
		all.SetLimit(watch.ManyNodes)
		for i, host := range hosts {
			all.Go(func() error {
				if ctx.Err() != nil {
					return ctx.Err()
				}
				if err := r.Volume.Control(r.writing, volume.Start, host, daemon); err != nil {
					return err
				}
				if i >= watch.ManyNodes {
					return r.Volume.Control(ctx, volume.Await, host, daemon)
				}
				return awaitStarted(ctx, r.Lab, p, host, daemon)
			})
		}
		if err := all.Wait(); err != nil {
			return err
		}
		r.report.Step("%s restarted on %s", daemon, slurm.CompressHostList(hosts))
		return nil
	}
}

func (r *rollout) launchNodes(ctx context.Context) error {
	if len(r.Launch) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	if err := Launch(r.writing, r.Lab, r.Next, Beforehand, r.Launch...); err != nil {
		return err
	}
	if err := r.Watch.AwaitNodes(ctx, r.Next, plan.Names(r.Launch)...); err != nil {
		return err
	}
	r.report.Step("%s launched", slurm.CompressHostList(plan.Names(r.Launch)))
	return nil
}

const drainReason = "the lab's configuration is changing"

// drain keeps jobs from starting where the update would harm them, and then looks once more for any that have.
func (r *rollout) drain(ctx context.Context) error {
	if err := r.Slurm.UpdateNodes(r.writing, r.Drain, "State=DRAIN", "Reason="+drainReason); err != nil {
		return err
	}
	jobs, err := r.Watch.LiveJobs(ctx)
	if err != nil {
		return err
	}
	return update.Refuse(r.HarmToJobs(jobs)...)
}

// undrain, after an undo, also frees the nodes that Slurm drained over the configuration that was taken back.
func (r *rollout) undrain(undone bool) error {
	drained := func() (names []string, err error) {
		nodes, err := r.Slurm.PolledNodes(r.writing)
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
	refusal := r.Slurm.UpdateNodes(r.writing, names, "State=UNDRAIN")
	if refusal == nil {
		return nil
	}
	// Slurm 22.05 and 24.11 free a node that they have not heard from since their start, but report an error.
	if names, err = drained(); err != nil || len(names) > 0 {
		return errors.Join(refusal, err)
	}
	return nil
}
