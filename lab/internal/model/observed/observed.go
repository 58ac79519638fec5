// Package observed is a lab as it was found at one moment, and what follows from that. It is pure.
package observed

import (
	"fmt"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/elastic"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// State says whether a host's processes run.
type State string

// The states of a host.
const (
	Running State = "running"
	Paused  State = "paused"
	Stopped State = "stopped"
)

// A Host is one that exists, whatever its state.
type Host struct {
	Name     string
	Role     plan.Role
	State    State
	Isolated bool
	// Exited is true for one that ran and is down.
	Exited bool
	// Container names the container that holds it, and ID is the engine's for that.
	Container, ID string
	ImageID       string
	// Published gives the loopback port that leads to each of its own, while it runs.
	Published map[int]int
}

// Packed reports whether it shares its container.
func (h Host) Packed() bool { return h.Container != h.Name }

// Reachable reports whether the other hosts can get an answer from it.
func (h Host) Reachable() bool { return h.State == Running && !h.Isolated }

// Condition is its state, and whether it is isolated.
func (h Host) Condition() string {
	if h.Isolated && h.State != Stopped {
		return string(h.State) + ", isolated"
	}
	return string(h.State)
}

// Stored is what the lab's volume says.
type Stored struct {
	Plan *plan.Lab
	// Stamp changes whenever the plan is written.
	Stamp string
	// Unfinished is the change that has begun and not ended, or the zero Change.
	Unfinished Change
	// Now is by the journal's clock, which is the engine's.
	Now      time.Time
	Launches []elastic.Launch
	// JournalSize tells whether anything was written since.
	JournalSize int
}

// A Change is a command of several steps. Should it be interrupted, the next one finishes or undoes it.
type Change struct {
	Kind ChangeKind
	// Node is the node that it is about, if there is one. For an upgrade it lists the roles.
	Node string
}

// A ChangeKind names a Change as its user knows it. The names are stored.
type ChangeKind string

// The kinds of change. An apply is undone until it has come to its last step.
const (
	Apply       ChangeKind = "apply"
	ApplyEnd    ChangeKind = "last step of apply"
	Reset       ChangeKind = "reset"
	AddNode     ChangeKind = "node add"
	RemoveNode  ChangeKind = "node rm"
	ChangeGPUs  ChangeKind = "change of GPUs"
	Upgrade     ChangeKind = "upgrade"
	UpgradeBack ChangeKind = "way back from the upgrade"
)

// String reads "the node add of gpu1".
func (c Change) String() string {
	if c.Node == "" {
		return "the " + string(c.Kind)
	}
	return "the " + string(c.Kind) + " of " + c.Node
}

// Interrupted is the error of a lab on which the change was left unfinished. It is nil for the zero Change.
func (c Change) Interrupted() error {
	if c.Kind == "" {
		return nil
	}
	return fmt.Errorf("%s was interrupted; `slurmlab up`, or any command that changes the lab, finishes or undoes it", c)
}

// SameAs reports whether no change has begun or ended between two reads.
func (s Stored) SameAs(other Stored) bool {
	return s.Stamp == other.Stamp && s.Unfinished == other.Unfinished
}

// LatestLaunch is a node's, or the zero Launch.
func (s Stored) LatestLaunch(node string) elastic.Launch {
	for _, launch := range slices.Backward(s.Launches) {
		if launch.Node == node {
			return launch
		}
	}
	return elastic.Launch{}
}

// A Lab is what is stored, with the engine's and Slurm's views beside it.
type Lab struct {
	Stored
	Hosts map[string]Host
	Nodes map[string]slurm.Node
}

// Has reports whether a host exists.
func (l Lab) Has(name string) bool {
	_, exists := l.Hosts[name]
	return exists
}

// InUse reports whether a node exists, or has been promised to a job.
func (l Lab) InUse(name string) bool {
	node := l.Nodes[name]
	return l.Has(name) || node.AllocatedCPUs > 0 || node.Is(slurm.PoweringUp) || l.LatestLaunch(name).Underway()
}

// LaunchOf is the launch with which a running node must be planned. spec is that launch's.
func (s Stored) LaunchOf(node string, spec config.NodeGroup) plan.Launch {
	launch := plan.Launch{Spec: &spec}
	if latest := s.LatestLaunch(node); latest.Pooled {
		launch.PoolID = latest.ID
	}
	return launch
}

// Missing are the hosts of a plan that do not exist. The nodes of pools are left to the autoscaler.
func Missing(p *plan.Lab, found []Host) []plan.Host {
	exists := map[string]bool{}
	for _, h := range found {
		exists[h.Name] = true
	}
	return slices.DeleteFunc(p.Hosts(), func(h plan.Host) bool { return exists[h.Name] || h.Group.Elastic() })
}

// GivenBack reports whether Slurm has powered down an on-demand node that was running. If it wants the node again,
// it waits for a new launch, and ignores the slurmd of the old one.
func GivenBack(p *plan.Lab, node slurm.Node) bool {
	if !node.Is(slurm.PoweringDown, slurm.PoweredDown, slurm.PoweringUp) {
		return false
	}
	group, place := p.GroupOf(node.Name)
	return place >= group.Count
}
