package lab

import (
	"slices"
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

func nodeInfo(n slurm.Node) NodeInfo {
	return NodeInfo{
		Name: n.Name, States: each(n.States, func(state string) NodeState { return NodeState(state) }), Reason: n.Reason,
		CPUs: n.CPUs, AllocatedCPUs: n.AllocatedCPUs, Memory: Size(n.MemoryMiB) * MiB, GPUs: n.GPUs,
		Features: n.Features, Partitions: n.Partitions, SlurmdStart: n.SlurmdStart, Fields: Fields{n.Fields},
	}
}
