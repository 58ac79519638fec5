package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Nodes returns every node that Slurm knows, powered-down ones too.
func (c *Cluster) Nodes(ctx context.Context) ([]NodeInfo, error) { return readNodes(ctx, c.query) }

// Node returns Slurm's view of one node.
func (c *Cluster) Node(ctx context.Context, name string) (NodeInfo, error) {
	nodes, err := c.Nodes(ctx)
	if err != nil {
		return NodeInfo{}, err
	}
	return findNode(nodes, name)
}

// Partitions returns every partition, hidden ones too.
func (c *Cluster) Partitions(ctx context.Context) ([]PartitionInfo, error) {
	return readPartitions(ctx, c.query)
}

var errNoNode = errors.New("no such node in Slurm")

func findNode(nodes []NodeInfo, name string) (NodeInfo, error) {
	i := slices.IndexFunc(nodes, func(node NodeInfo) bool { return node.Name == name })
	if i < 0 {
		return NodeInfo{}, fmt.Errorf("%w: %.80q", errNoNode, name)
	}
	return nodes[i], nil
}

// polledNode is Node for a wait, which shares its queries with all others.
func (c *core) polledNode(ctx context.Context, name string) (NodeInfo, error) {
	nodes, err := c.nodeStates.Get(ctx)
	if err != nil {
		return NodeInfo{}, err
	}
	return findNode(nodes, name)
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
		if !node.Is(state) || state == NodeIdle && slices.ContainsFunc(unavailable, node.Is) {
			return errors.New(node.describe())
		}
		return nil
	})
}

var unavailable = []NodeState{
	NodeDown, NodeDrain, NodeNotResponding, NodeCompleting, NodeInvalid, NodePoweredDown, NodePoweringUp, NodePoweringDown,
}

func (n NodeInfo) describe() string {
	states := make([]string, len(n.States))
	for i, state := range n.States {
		states[i] = string(state)
	}
	text := n.Name + " is " + strings.Join(states, "+")
	if n.Reason != "" {
		text += " (" + n.Reason + ")"
	}
	return text
}
