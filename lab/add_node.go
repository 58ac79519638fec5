package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// AddNode starts a further node, which joins the running cluster by "slurmd -Z", and returns when it takes jobs.
// The group describes that one node, and its Name is the exact host name. It joins the default partition
// unless it names another. With no Memory it has 1 GiB for each CPU, and at least 4 GiB.
// On an error the lab is as it was.
//
// No daemon restarts, so accounting does not track a type of GPU that is new to the lab. [Cluster.Warnings] says so.
// Only the lab's first shards restart the daemons, as [Cluster.Apply] would, and are refused while a job runs.
func (c *Cluster) AddNode(ctx context.Context, node NodeGroup) error {
	resolved, err := twin[config.NodeGroup](node).ResolveSingle()
	if err != nil {
		return fmt.Errorf("add a node: %w", err)
	}
	if node.Memory == 0 {
		// A job that names no memory takes up to 1 GiB for each CPU.
		resolved.Memory = max(resolved.Memory, config.Size(resolved.CPUs)*config.GiB)
	}
	if resolved.Shards > 0 {
		if err := c.admitShards(ctx, resolved); err != nil {
			return fmt.Errorf("add the node %s: %w", node.Name, err)
		}
	}
	err = c.changing(ctx, func(p *plan.Lab) error {
		known := p.RootlessWarnings()
		if err := p.AddNode(resolved); err != nil {
			return err
		}
		warn(nil, plan.Without(p.RootlessWarnings(), known))
		if err := cmp.Or(c.requireController(ctx), c.hosts.CheckStart(ctx)); err != nil {
			return err
		}
		if _, err := c.polledNode(ctx, node.Name); !errors.Is(err, errNoNode) {
			return cmp.Or(err, errors.New("Slurm has a node of that name already")) //nolint:staticcheck // a name
		}
		failure := c.launchAdded(ctx, p, p.Host(node.Name, plan.Launch{}))
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), startLimit(1))
		defer cancel()
		if failure != nil {
			if err := c.removeAdded(ctx, node.Name); errors.Is(err, ErrNoLab) {
				return err
			} else if err != nil {
				return errors.Join(failure, err)
			}
		}
		return errors.Join(failure, c.store.End(ctx))
	})
	if err != nil {
		return fmt.Errorf("add the node %s: %w", node.Name, err)
	}
	return nil
}

// admitShards has Slurm know shards, if it does not yet, before a node brings some.
func (c *Cluster) admitShards(ctx context.Context, node config.NodeGroup) error {
	attempt := func(next *plan.Lab) error {
		if err := next.Clone().AddNode(node); err != nil || next.KnowsShards() {
			return err
		}
		next.TrackGPUs([]string{plan.ShardResource})
		u, err := c.decideUpdate(ctx, next)
		if err != nil {
			return err
		}
		u.Launch = nil // A node that is missing stays so.
		u.Settings = []update.Change{{Key: "conf.slurm.GresTypes", Old: u.Old.SlurmSettings().Get("GresTypes"), New: next.SlurmSettings().Get("GresTypes")}}
		return c.rollOut(ctx, u, progress{})
	}
	for {
		err := c.changing(ctx, attempt)
		if !errors.Is(err, observed.ErrUnsettled) {
			return err
		}
		if poll.Pause(ctx, 4*poll.Interval); ctx.Err() != nil {
			return c.explainWait(ctx, "the lab's nodes to settle", err, logSearch{})
		}
	}
}

func (c *core) launchAdded(ctx context.Context, p *plan.Lab, h plan.Host) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit(1))
	defer cancel()
	if err := c.store.Begin(ctx, observed.Change{Kind: observed.AddNode, Node: h.Name}, nil); err != nil {
		return err
	}
	if err := c.store.Write(ctx, p, h); err != nil {
		return err
	}
	if err := c.store.Sync(ctx, volume.Names); err != nil {
		return err
	}
	c.journal(ctx, journal.Added, h.Name, "")
	if err := c.hosts.Make(ctx, p, p.Containers(h), nil); err != nil {
		return err
	}
	return c.awaitNodes(ctx, h.Name)
}

// RemoveNode removes a node that [Cluster.AddNode] added, from Slurm and from the engine. Its logs are kept.
// Jobs that run on it end as on any node that fails: they are requeued if they allow it.
func (c *Cluster) RemoveNode(ctx context.Context, name string) error {
	before, _ := c.store.Read(ctx) // An error shows again below.
	err := c.changing(ctx, func(p *plan.Lab) error {
		switch {
		case slices.Contains(p.AddedNames(), name):
		case p.Addresses[name].IsValid():
			return errors.New("it is part of the lab's configuration: stop it, or apply a configuration without it")
		case name != "" && before.Unfinished.Node == name: // Settling that change has removed it.
			return nil
		default:
			return fmt.Errorf("the lab has no such node; the added ones are: %s", cmp.Or(slurm.CompressHostList(p.AddedNames()), "none"))
		}
		if err := c.requireController(ctx); err != nil {
			return err
		}
		if err := c.store.Begin(ctx, observed.Change{Kind: observed.RemoveNode, Node: name}, nil); err != nil {
			return err
		}
		if err := c.removeAdded(ctx, name); err != nil {
			return err
		}
		return c.store.End(ctx)
	})
	if err != nil {
		return fmt.Errorf("remove the node %.80s: %w", name, err)
	}
	return nil
}

// removeAdded also undoes a launch that got only part of the way.
func (c *core) removeAdded(ctx context.Context, name string) error {
	c.journal(ctx, journal.Killed, name, "")
	if err := c.hosts.Remove(ctx, name); err != nil {
		return err
	}
	if err := c.requireController(ctx); err != nil {
		return err
	}
	if err := c.deleteFromSlurm(ctx, name); err != nil {
		return err
	}
	p := c.plan().Clone()
	p.RemoveNode(name)
	if err := c.store.Write(ctx, p); err != nil {
		return err
	}
	// The engine may since have finished making it, for a process that was killed.
	if err := errors.Join(c.hosts.Remove(ctx, name), c.store.Forget(ctx, name)); err != nil {
		return err
	}
	c.journal(ctx, journal.Removed, name, "")
	return c.store.Sync(ctx, volume.Names)
}

// deleteFromSlurm takes the node down first, because Slurm deletes none that has a job.
func (c *core) deleteFromSlurm(ctx context.Context, name string) error {
	return c.wait(ctx, "Slurm to delete the node", logsOfNode(name), func(ctx context.Context) error {
		node, err := c.polledNode(ctx, name)
		switch {
		case errors.Is(err, errNoNode):
			return nil
		case err != nil:
			return err
		case !node.Is(slurm.Down):
			if err := c.markDown(ctx, name, "removed from the lab"); err != nil {
				return err
			}
		}
		_, err = c.query(ctx, "scontrol", "delete", "NodeName="+name)
		if err != nil && !node.Is(slurm.Completing) && node.Is(slurm.Down) {
			return stopWaiting(err) // A reservation holds it, say.
		}
		return err
	})
}
