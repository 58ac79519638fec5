package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// Nodes returns every node that Slurm knows, powered-down ones too.
func (c *Cluster) Nodes(ctx context.Context) ([]NodeInfo, error) { return readNodes(ctx, c.query) }

// Node returns Slurm's view of one node.
func (c *Cluster) Node(ctx context.Context, name string) (NodeInfo, error) {
	nodes, err := c.Nodes(ctx)
	if err != nil {
		return NodeInfo{}, err
	}
	return findNode(nodes, name, func(node NodeInfo) string { return node.Name })
}

// Partitions returns every partition, hidden ones too.
func (c *Cluster) Partitions(ctx context.Context) ([]PartitionInfo, error) {
	return readPartitions(ctx, c.query)
}

var errNoNode = errors.New("no such node in Slurm")

func findNode[Node any](nodes []Node, name string, nameOf func(Node) string) (none Node, err error) {
	i := slices.IndexFunc(nodes, func(node Node) bool { return nameOf(node) == name })
	if i < 0 {
		return none, fmt.Errorf("%w: %.80q", errNoNode, name)
	}
	return nodes[i], nil
}

func (c *core) readNodeStates(ctx context.Context) ([]slurm.Node, error) {
	infos, err := readNodes(ctx, c.query)
	nodes := make([]slurm.Node, len(infos))
	for i, n := range infos {
		nodes[i] = slurm.Node{Name: n.Name, Reason: n.Reason, AllocatedCPUs: n.AllocatedCPUs, SlurmdStart: n.SlurmdStart}
		for _, state := range n.States {
			nodes[i].States = append(nodes[i].States, string(state))
		}
	}
	return nodes, err
}

// polledNode is Node for a wait, which shares its queries with all others.
func (c *core) polledNode(ctx context.Context, name string) (slurm.Node, error) {
	nodes, err := c.nodeStates.Get(ctx)
	if err != nil {
		return slurm.Node{}, err
	}
	return findNode(nodes, name, func(node slurm.Node) string { return node.Name })
}

// WaitNode waits until a node is in a state.
//
// Slurm also calls a drained, silent or powered-down node IDLE. A wait for [NodeIdle] does not: it ends when the node can take a job.
func (c *Cluster) WaitNode(ctx context.Context, name string, state NodeState) error {
	return c.wait(ctx, fmt.Sprintf("node %s to be %s", name, state), logsOfNode(name), func(ctx context.Context) error {
		node, err := c.polledNode(ctx, name)
		if errors.Is(err, errNoNode) {
			return stopWaiting(err)
		}
		if err != nil {
			return err
		}
		if !node.Is(string(state)) || state == NodeIdle && node.Is(unavailable...) {
			return errors.New(node.String())
		}
		return nil
	})
}

var unavailable = []string{
	slurm.Down, slurm.Drain, slurm.NotResponding, slurm.Completing, slurm.Invalid, slurm.PoweredDown, slurm.PoweringUp, slurm.PoweringDown,
}

func (c *core) updateNodes(ctx context.Context, names []string, settings ...string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := c.query(ctx, append([]string{"scontrol", "update", "NodeName=" + slurm.CompressHostList(names)}, settings...)...)
	return err
}

func (c *core) markDown(ctx context.Context, name, reason string) error {
	return c.updateNodes(ctx, []string{name}, "State=DOWN", "Reason="+reason)
}
