package lab

import (
	"context"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// Nodes returns every node that Slurm knows, powered-down ones too.
func (c *Cluster) Nodes(ctx context.Context) ([]NodeInfo, error) {
	nodes, err := c.watch.Slurm.Nodes(ctx)
	return each(nodes, nodeInfo), c.public(err)
}

// Node returns Slurm's view of one node.
func (c *Cluster) Node(ctx context.Context, name string) (NodeInfo, error) {
	nodes, err := c.watch.Slurm.Nodes(ctx)
	if err != nil {
		return NodeInfo{}, c.public(err)
	}
	node, err := slurm.FindNode(nodes, name)
	return nodeInfo(node), c.public(err)
}

// Partitions returns every partition, hidden ones too.
func (c *Cluster) Partitions(ctx context.Context) ([]PartitionInfo, error) {
	partitions, err := c.watch.Slurm.Partitions(ctx)
	return each(partitions, partitionInfo), c.public(err)
}

// WaitNode waits until a node is in a state.
//
// Slurm also calls a drained, silent or powered-down node IDLE. A wait for [NodeIdle] does not: it ends when the node can take a job.
func (c *Cluster) WaitNode(ctx context.Context, name string, state NodeState) error {
	return c.public(c.watch.AwaitNodeState(ctx, name, string(state)))
}
