package slurm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The words of a node's state on which the lab's decisions rest.
const (
	Idle           = "IDLE"
	Allocated      = "ALLOCATED"
	Mixed          = "MIXED"
	Down           = "DOWN"
	Unknown        = "UNKNOWN"
	Drain          = "DRAIN"
	NotResponding  = "NOT_RESPONDING"
	Completing     = "COMPLETING"
	Invalid        = "INVALID_REG"
	PoweredDown    = "POWERED_DOWN"
	PoweringUp     = "POWERING_UP"
	PoweringDown   = "POWERING_DOWN"
	PowerDownAsked = "POWER_DOWN"
)

// A Node is what the controller knew about one at a moment. lab.NodeInfo describes the fields.
type Node struct {
	Name string
	// States is the base state, then the flags.
	States                         []string
	Reason                         string
	CPUs, AllocatedCPUs, MemoryMiB int
	GPUs                           map[string]int
	Features, Partitions           []string
	SlurmdStart                    time.Time
	Fields                         Fields
}

// Is reports whether the node has any of these states.
func (n Node) Is(states ...string) bool {
	return slices.ContainsFunc(states, func(state string) bool { return slices.Contains(n.States, state) })
}

// Registered reports whether the controller is in touch with a slurmd on the node.
func (n Node) Registered() bool {
	return !n.SlurmdStart.IsZero() && !n.Is(Unknown, NotResponding, PoweringUp)
}

// String reads "node1 is IDLE+DRAIN (why)".
func (n Node) String() string {
	text := n.Name + " is " + strings.Join(n.States, "+")
	if n.Reason != "" {
		text += " (" + n.Reason + ")"
	}
	return text
}

// Nodes returns every node, with one command.
// Slurm 22.05 lists powered-down cloud nodes only if slurm.conf has PrivateData=cloud.
func (c *Client) Nodes(ctx context.Context) ([]Node, error) {
	rows, err := c.readShow(ctx, "node", "NodeName")
	if err != nil {
		return nil, err
	}
	return decodeRows("scontrol", rows, decodeNode)
}

func (c *Client) readShow(ctx context.Context, kind, firstKey string) ([][]Field, error) {
	out, err := c.run(ctx, "scontrol", "--all", "--details", "show", kind)
	if err != nil {
		return nil, fmt.Errorf("list %ss: %w", kind, err)
	}
	return ParseShow(string(out), firstKey)
}

// reasonStamp matches a reason's first line, to which scontrol adds " [root@2026-01-02T03:04:05]".
var reasonStamp = regexp.MustCompile(`^(.*) \[[^\s\[]+@[\dT:-]+\](\n|$)`)

func decodeNode(r *fieldReader) Node {
	gpus, err := ParseGPUs(r.Get("Gres"))
	r.note("Gres", err)
	node := Node{
		Name:          r.Get("NodeName"),
		Reason:        reasonStamp.ReplaceAllString(r.Get("Reason"), "$1$2"),
		CPUs:          r.number("CPUTot"),
		AllocatedCPUs: r.number("CPUAlloc"),
		MemoryMiB:     r.number("RealMemory"),
		GPUs:          gpus,
		Features:      r.commaList("AvailableFeatures"),
		Partitions:    r.commaList("Partitions"),
		SlurmdStart:   r.time("SlurmdStartTime"),
		Fields:        r.Fields,
	}
	for state := range strings.SplitSeq(r.Get("State"), "+") {
		node.States = append(node.States, state)
	}
	return node
}

// ErrNoNode is wrapped by the error for a name that Slurm does not know.
var ErrNoNode = errors.New("no such node in Slurm")

// PolledNode is one of PolledNodes.
func (c *Client) PolledNode(ctx context.Context, name string) (Node, error) {
	nodes, err := c.PolledNodes(ctx)
	if err != nil {
		return Node{}, err
	}
	return FindNode(nodes, name)
}

// FindNode picks a node by its name.
func FindNode(nodes []Node, name string) (Node, error) {
	i := slices.IndexFunc(nodes, func(node Node) bool { return node.Name == name })
	if i < 0 {
		return Node{}, fmt.Errorf("%w: %.80q", ErrNoNode, name)
	}
	return nodes[i], nil
}

// UpdateNodes gives these nodes settings such as "State=DRAIN".
func (c *Client) UpdateNodes(ctx context.Context, names []string, settings ...string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := c.run(ctx, append([]string{"scontrol", "update", "NodeName=" + CompressHostList(names)}, settings...)...)
	return err
}

// DeleteNode deletes a dynamic node that has no job.
func (c *Client) DeleteNode(ctx context.Context, name string) error {
	_, err := c.run(ctx, "scontrol", "delete", "NodeName="+name)
	return err
}
