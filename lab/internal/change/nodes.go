package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/watch"
)

// AddNode starts a further node, given as a resolved group of one. On an error the lab is as it was.
func AddNode(ctx context.Context, l Lab, node config.NodeGroup) error {
	if node.Shards > 0 {
		if err := whenSettled(ctx, l, func() error { return admitShards(ctx, l, node) }); err != nil {
			return err
		}
	}
	return Run(ctx, l, func(old *plan.Lab) error {
		p := old.Clone()
		if err := p.AddNode(node); err != nil {
			return err
		}
		progress.Steps{}.Warn(plan.Without(p.RootlessWarnings(), old.RootlessWarnings())...)
		if err := inOrder(ctx, needsController(l), l.Hosts.CheckStart); err != nil {
			return err
		}
		if _, err := l.Slurm.PolledNode(ctx, node.Name); !errors.Is(err, slurm.ErrNoNode) {
			return cmp.Or(err, errors.New("Slurm has a node of that name already"))
		}
		h := p.Host(node.Name, plan.Launch{})
		adding, cancel := context.WithTimeout(ctx, startLimit(1))
		defer cancel()
		failure := inOrder(adding,
			begin(l, observed.AddNode, h.Name),
			write(l, p, h),
			syncNames(l),
			journals(l, journal.Added, h.Name, ""),
			func(ctx context.Context) error { return Launch(ctx, l, p, Stored, h) },
			func(ctx context.Context) error { return l.Watch.AwaitNodes(ctx, p, h.Name) },
		)
		ctx, cancel := uncut(ctx, startLimit(1))
		defer cancel()
		if failure != nil {
			if err := removeAdded(ctx, l, p, h.Name); errors.Is(err, hosts.ErrNoLab) {
				return err
			} else if err != nil {
				return errors.Join(failure, err)
			}
		}
		return errors.Join(failure, l.Volume.End(ctx))
	})
}

// admitShards has Slurm know shards, if it does not yet, before a node brings some.
func admitShards(ctx context.Context, l Lab, node config.NodeGroup) error {
	return Run(ctx, l, func(old *plan.Lab) error {
		if err := old.Clone().AddNode(node); err != nil || old.KnowsShards() {
			return err
		}
		next := old.Clone()
		next.TrackGPUs([]string{plan.ShardResource})
		u, err := decide(ctx, l, old, next)
		if err != nil {
			return err
		}
		u.Launch = nil // A node that is missing stays so.
		u.Settings = []update.Change{{Key: "conf.slurm.GresTypes", Old: old.SlurmSettings().Get("GresTypes"), New: next.SlurmSettings().Get("GresTypes")}}
		return rollOut(ctx, l, u, progress.Steps{})
	})
}

// RemoveNode removes a node that AddNode added, from Slurm and from the engine.
func RemoveNode(ctx context.Context, l Lab, name string) error {
	before, _ := l.Volume.Read(ctx) // An error shows again below.
	return Run(ctx, l, func(p *plan.Lab) error {
		switch {
		case slices.Contains(p.AddedNames(), name):
		case p.Addresses[name].IsValid():
			return errors.New("it is part of the lab's configuration: stop it, or apply a configuration without it")
		case name != "" && before.Unfinished.Node == name: // Settling that change has removed it.
			return nil
		default:
			return fmt.Errorf("the lab has no such node; the added ones are: %s", cmp.Or(slurm.CompressHostList(p.AddedNames()), "none"))
		}
		return inOrder(ctx,
			needsController(l),
			begin(l, observed.RemoveNode, name),
			func(ctx context.Context) error { return removeAdded(ctx, l, p, name) },
			l.Volume.End,
		)
	})
}

// removeAdded also undoes a launch that got only part of the way.
func removeAdded(ctx context.Context, l Lab, p *plan.Lab, name string) error {
	without := p.Clone()
	without.RemoveNode(name)
	removeHost := func(ctx context.Context) error { return l.Hosts.Remove(ctx, name) }
	return inOrder(ctx,
		journals(l, journal.Killed, name, ""),
		removeHost,
		needsController(l),
		func(ctx context.Context) error { return deleteFromSlurm(ctx, l, name) },
		write(l, without),
		removeHost, // The engine may since have finished making it, for a process that was killed.
		func(ctx context.Context) error { return l.Volume.Forget(ctx, name) },
		journals(l, journal.Removed, name, ""),
		syncNames(l),
	)
}

// deleteFromSlurm takes the node down first, because Slurm deletes none that has a job.
func deleteFromSlurm(ctx context.Context, l Lab, name string) error {
	return l.Watch.Wait(ctx, "Slurm to delete the node", watch.LogsOfNode(name), func(ctx context.Context) error {
		node, err := l.Slurm.PolledNode(ctx, name)
		switch {
		case errors.Is(err, slurm.ErrNoNode):
			return nil
		case err != nil:
			return err
		case !node.Is(slurm.Down):
			if err := markDown(ctx, l, name, "removed from the lab"); err != nil {
				return err
			}
		}
		if err = l.Slurm.DeleteNode(ctx, name); err != nil && !node.Is(slurm.Completing) && node.Is(slurm.Down) {
			return watch.Never(err) // A reservation holds it, say.
		}
		return err
	})
}

func markDown(ctx context.Context, l Lab, name, reason string) error {
	return l.Slurm.UpdateNodes(ctx, []string{name}, "State=DOWN", "Reason="+reason)
}

// SetLaunchFault makes an elastic group's launches slow or fail.
func SetLaunchFault(ctx context.Context, l Lab, group string, fault plan.LaunchFault) error {
	return Run(ctx, l, func(old *plan.Lab) error {
		if !slices.ContainsFunc(old.Pools(), func(g config.NodeGroup) bool { return g.Name == group }) {
			return fmt.Errorf("the lab has no elastic group %.80q: that is a group whose max is above its count", group)
		}
		p := old.Clone()
		if p.LaunchFaults == nil {
			p.LaunchFaults = map[string]plan.LaunchFault{}
		}
		p.LaunchFaults[group] = fault
		return l.Volume.Write(ctx, p)
	})
}
