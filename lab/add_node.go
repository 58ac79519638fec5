package lab

import (
	"context"
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/change"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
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
	return c.failed("add the node "+node.Name, change.AddNode(ctx, c.lab, resolved))
}

// RemoveNode removes a node that [Cluster.AddNode] added, from Slurm and from the engine. Its logs are kept.
// Jobs that run on it end as on any node that fails: they are requeued if they allow it.
func (c *Cluster) RemoveNode(ctx context.Context, name string) error {
	return c.failed(fmt.Sprintf("remove the node %.80s", name), change.RemoveNode(ctx, c.lab, name))
}
