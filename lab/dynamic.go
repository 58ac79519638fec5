package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// AddNode starts a further node, which joins the running cluster by "slurmd -Z", and returns when it takes jobs.
// The group describes that one node, and its Name is the exact host name. It joins the default partition
// unless it names another. With no Memory it has 1 GiB for each CPU, and at least 4 GiB.
// On an error the lab is as it was.
func (c *Cluster) AddNode(ctx context.Context, node NodeGroup) error {
	resolved, err := node.resolveSingle()
	if err != nil {
		return fmt.Errorf("add a node: %w", err)
	}
	if node.Memory == 0 {
		// A job that names no memory takes up to 1 GiB for each CPU.
		resolved.Memory = max(resolved.Memory, Size(resolved.CPUs)*GiB)
	}
	err = c.changing(ctx, func(b *blueprint) error {
		resolved.Partition = cmp.Or(resolved.Partition, b.Config.Partitions[0].Name)
		if err := b.checkAddable(resolved); err != nil {
			return err
		}
		if err := c.requireController(ctx); err != nil {
			return err
		}
		if _, err := c.Node(ctx, resolved.Name); !errors.Is(err, errNoNode) {
			return cmp.Or(err, errors.New("Slurm has a node of that name already")) //nolint:staticcheck // a name
		}
		b.Added = append(b.Added, resolved)
		if err := b.placeNodes(resolved.Name); err != nil {
			return err
		}
		if err := c.launchAdded(ctx, b, addedHost(resolved)); err != nil {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), startLimit(1))
			defer cancel()
			return errors.Join(err, c.removeAdded(ctx, b, resolved.Name))
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("add the node %s: %w", node.Name, err)
	}
	return nil
}

// RemoveNode removes a node that [Cluster.AddNode] added, from Slurm and from the engine. Its logs are kept.
// Jobs that run on it end as on any node that fails: they are requeued if they allow it.
func (c *Cluster) RemoveNode(ctx context.Context, name string) error {
	err := c.changing(ctx, func(b *blueprint) error {
		if !b.isAdded(name) {
			if b.Addresses[name].IsValid() {
				return errors.New("it is part of the lab's configuration: stop it, or apply a configuration without it")
			}
			return fmt.Errorf("the lab has no such node; the added ones are: %s", cmp.Or(slurm.CompressHostList(b.addedNames()), "none"))
		}
		if err := c.requireController(ctx); err != nil {
			return err
		}
		return c.removeAdded(ctx, b, name)
	})
	if err != nil {
		return fmt.Errorf("remove the node %.80s: %w", name, err)
	}
	return nil
}

func (b *blueprint) checkAddable(node NodeGroup) error {
	for name := range b.Addresses {
		if strings.EqualFold(name, node.Name) {
			return fmt.Errorf("the lab has a host %s already", name)
		}
	}
	var partitions []string
	for _, partition := range b.Config.Partitions {
		partitions = append(partitions, partition.Name)
	}
	if !slices.Contains(partitions, node.Partition) {
		return fmt.Errorf("the lab has no partition %q, only %s", node.Partition, strings.Join(partitions, ", "))
	}
	if !b.takesDynamicNodes() {
		return errors.New("dynamic nodes need SelectType=select/cons_tres and MaxNodeCount in slurm.conf")
	}
	return nil
}

func (c *core) launchAdded(ctx context.Context, b *blueprint, h host) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit(1))
	defer cancel()
	if err := c.putHostPlan(ctx, b, h); err != nil {
		return err
	}
	if err := c.publish(ctx, b); err != nil {
		return err
	}
	if err := c.sync(ctx, syncNames); err != nil {
		return err
	}
	c.record(ctx, EventAdded, h.name, "")
	if err := c.engine.Run(ctx, b.containerSpec(h)); err != nil {
		return err
	}
	if err := c.awaitServing(ctx, h.name, b.daemons(RoleNode)...); err != nil {
		return err
	}
	return c.awaitRegistered(ctx, []host{h})
}

func (c *core) putHostPlan(ctx context.Context, b *blueprint, h host) error {
	return c.putPlan(ctx, planFolder+"/hosts/"+h.name, b.hostFiles(h))
}

// removeAdded also undoes a launch that got only part of the way. The blueprint changes last, so that it can be tried again.
func (c *core) removeAdded(ctx context.Context, before *blueprint, name string) error {
	c.record(ctx, EventKilled, name, "")
	c.sessions.drop(name)
	if err := c.engine.Remove(ctx, before.containerName(name)); err != nil {
		return err
	}
	if err := c.deleteFromSlurm(ctx, name); err != nil {
		return err
	}
	b, err := cloneThroughJSON(before)
	if err != nil {
		return err
	}
	b.Added = slices.DeleteFunc(b.Added, func(node NodeGroup) bool { return node.Name == name })
	delete(b.Addresses, name)
	delete(b.TakenGPUs, name)
	if err := c.publish(ctx, b); err != nil {
		return err
	}
	if _, err := c.query(ctx, script(`rm -rf "$PLAN/hosts/$1" "$DATA/dead/$1".*`, name)...); err != nil {
		return err
	}
	c.record(ctx, EventRemoved, name, "")
	return c.sync(ctx, syncNames)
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
		case !node.Is(NodeDown):
			if err := c.markDown(ctx, name, "removed from the lab"); err != nil {
				return err
			}
		}
		_, err = c.query(ctx, "scontrol", "delete", "NodeName="+name)
		if err != nil && !node.Is(NodeCompleting) && node.Is(NodeDown) {
			return stopWaiting(err) // A reservation holds it, say.
		}
		return err
	})
}

func (c *core) markDown(ctx context.Context, name, reason string) error {
	_, err := c.query(ctx, "scontrol", "update", "NodeName="+name, "State=DOWN", "Reason="+reason)
	return err
}

// requireController spares the caller the long wait of asking a controller that is away.
func (c *core) requireController(ctx context.Context) error {
	if !c.controllerAnswers(ctx) {
		return cmp.Or(ctx.Err(), errors.New("slurmctld is stopped, paused or cut off: bring it back first"))
	}
	return nil
}

func (c *core) controllerAnswers(ctx context.Context) bool {
	return c.answers(ctx, controllerHost, Slurmctld) || c.blueprint().Config.BackupController && c.answers(ctx, backupHost, Slurmctld)
}
