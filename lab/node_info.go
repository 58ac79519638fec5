package lab

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A NodeState is one word of a node's state, as scontrol spells it. Slurm has a few more than are named here.
type NodeState string

// The base states. A node is in exactly one.
const (
	NodeIdle      NodeState = "IDLE"
	NodeAllocated NodeState = "ALLOCATED"
	NodeMixed     NodeState = "MIXED"
	NodeDown      NodeState = "DOWN"
	NodeUnknown   NodeState = "UNKNOWN"
)

// The flags that a node can have beside its base state.
const (
	NodeDrain         NodeState = "DRAIN"
	NodeNotResponding NodeState = "NOT_RESPONDING"
	NodeCompleting    NodeState = "COMPLETING"
	NodeInvalid       NodeState = "INVALID_REG"
	NodeReserved      NodeState = "RESERVED"
	NodeMaintenance   NodeState = "MAINTENANCE"
	NodeDynamic       NodeState = "DYNAMIC_NORM"
	NodeCloud         NodeState = "CLOUD"
	NodePoweredDown   NodeState = "POWERED_DOWN"
	NodePoweringUp    NodeState = "POWERING_UP"
	NodePoweringDown  NodeState = "POWERING_DOWN"
)

// NodeInfo is what the controller knew about a node at one moment.
type NodeInfo struct {
	Name string
	// States is the base state, then the flags.
	States []NodeState
	// Reason says why the node is down or drained. Fields has it with who set it and when.
	Reason string

	CPUs, AllocatedCPUs int
	Memory              Size
	// GPUs counts all the node's GPUs, busy or not.
	GPUs GPUs
	// Features are the node's available features.
	Features   []string
	Partitions []string
	// SlurmdStart is when the node's slurmd last started. It is zero if none has registered.
	SlurmdStart time.Time
	// Fields has the keys of "scontrol --details show node", such as Gres and GresUsed.
	Fields Fields
}

// Is reports whether state is the node's base state or one of its flags.
func (n NodeInfo) Is(state NodeState) bool { return slices.Contains(n.States, state) }

// readNodes returns every node, with one command.
// Slurm 22.05 lists powered-down cloud nodes only if slurm.conf has PrivateData=cloud.
func readNodes(ctx context.Context, run runFunc) ([]NodeInfo, error) {
	rows, err := readShow(ctx, run, "node", "NodeName")
	if err != nil {
		return nil, err
	}
	return decodeRows("scontrol", rows, decodeNode)
}

func readShow(ctx context.Context, run runFunc, kind, firstKey string) ([][]slurm.Field, error) {
	out, err := run(ctx, "scontrol", "--all", "--details", "show", kind)
	if err != nil {
		return nil, fmt.Errorf("list %ss: %w", kind, err)
	}
	return slurm.ParseShow(string(out), firstKey)
}

// reasonStamp matches a reason's first line, to which scontrol adds " [root@2026-01-02T03:04:05]".
var reasonStamp = regexp.MustCompile(`^(.*) \[[^\s\[]+@[\dT:-]+\](\n|$)`)

func decodeNode(r *fieldReader) NodeInfo {
	gpus, err := slurm.ParseGPUs(r.Get("Gres"))
	r.note("Gres", err)
	node := NodeInfo{
		Name:          r.Get("NodeName"),
		Reason:        reasonStamp.ReplaceAllString(r.Get("Reason"), "$1$2"),
		CPUs:          r.number("CPUTot"),
		AllocatedCPUs: r.number("CPUAlloc"),
		Memory:        Size(r.number("RealMemory")) * MiB,
		GPUs:          gpus,
		Features:      r.commaList("AvailableFeatures"),
		Partitions:    r.commaList("Partitions"),
		SlurmdStart:   r.time("SlurmdStartTime"),
		Fields:        r.Fields,
	}
	for state := range strings.SplitSeq(r.Get("State"), "+") {
		node.States = append(node.States, NodeState(state))
	}
	return node
}
