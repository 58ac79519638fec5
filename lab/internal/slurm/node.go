package slurm

import (
	"slices"
	"strings"
	"time"
)

// The words of a node's state on which the lab's decisions rest.
const (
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

// A Node is the part of the controller's view of a node on which the lab's decisions rest.
type Node struct {
	Name string
	// States is the base state, then the flags.
	States        []string
	Reason        string
	AllocatedCPUs int
	SlurmdStart   time.Time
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
