package observed

import (
	"errors"
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/elastic"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// World is the lab as package elastic sees it.
func (l Lab) World() elastic.World {
	p := l.Plan
	w := elastic.World{Now: l.Now, Launches: l.Launches, Room: config.MaxRunningNodes, PackedRoom: config.MaxPackedNodes, Patience: p.LaunchLimit()}
	for _, group := range p.Pools() {
		fault := p.LaunchFaults[group.Name]
		pool := elastic.Pool{Delay: fault.Delay, NoCapacity: fault.NoCapacity, Packed: p.Config.Compact || group.PerContainer > 0}
		for i, name := range group.HostNames() {
			if _, known := l.Nodes[name]; known {
				pool.Nodes = append(pool.Nodes, l.poolNode(name, i < group.Count))
			}
		}
		w.Pools = append(w.Pools, pool)
	}
	for name, h := range l.Hosts {
		if h.Role != plan.RoleNode {
			continue
		}
		if h.Packed() {
			w.PackedRoom--
		} else {
			w.Room--
		}
		// A node that is being added has an address before Slurm knows it.
		if _, known := l.Nodes[name]; !known && (!p.Addresses[name].IsValid() || l.LatestLaunch(name).Pooled) {
			w.Strays = append(w.Strays, name)
		}
	}
	return w
}

func (l Lab) poolNode(name string, alwaysUp bool) elastic.Node {
	info := l.Nodes[name]
	node := elastic.Node{Name: name, AlwaysUp: alwaysUp, Down: info.Is(slurm.Down), Drained: info.Is(slurm.Drain), Invalid: info.Is(slurm.Invalid), Reason: info.Reason}
	if info.Registered() || node.Invalid {
		node.Registered = info.SlurmdStart
	}
	switch {
	case info.Is(slurm.PoweringDown):
		node.Power = elastic.PoweringDown
	case info.Is(slurm.PoweredDown):
		node.Power = elastic.Off
	case info.Is(slurm.PowerDownAsked):
		node.Power = elastic.Leaving
	case info.Is(slurm.PoweringUp):
		node.Power = elastic.PoweringUp
	default:
		node.Power = elastic.On
	}
	if h, exists := l.Hosts[name]; exists && h.State == Stopped {
		node.Container = elastic.Exited
	} else if exists {
		node.Container = elastic.Running
	}
	return node
}

// HardwareIsDue reports whether a node with kept hardware is gone, so that its next launch can have its group's.
func (l Lab) HardwareIsDue() bool {
	for name, kept := range l.Plan.Kept {
		if launch := l.LatestLaunch(name); !kept.Stuck && !l.InUse(name) && (launch.ID == "" || launch.Over()) {
			return true
		}
	}
	return false
}

// ErrUnsettled is wrapped by the error of [Lab.Settled].
var ErrUnsettled = errors.New("a node is starting or ending")

// Settled fails while a node is half launched or half removed. A restart of slurmd would
// cut its hooks short, or lose the word that it has booted; and Slurm ignores one that is powering down.
func (l Lab) Settled(toLaunch []string) error {
	for name := range l.Hosts {
		launch, power := l.LatestLaunch(name), l.poolNode(name, false).Power
		leaving := power == elastic.Off || power == elastic.PoweringDown || launch.Pooled && launch.Over()
		if !launch.Halted && (launch.Underway() || leaving) && l.Plan.InPool(name) {
			return fmt.Errorf("%w: %s", ErrUnsettled, l.Nodes[name])
		}
	}
	for _, name := range toLaunch {
		if node := l.Nodes[name]; node.Is(slurm.PoweringUp, slurm.PoweringDown) || node.AllocatedCPUs > 0 {
			return fmt.Errorf("%w: %s", ErrUnsettled, node)
		}
	}
	return nil
}

// ScaledDown fails until every pool is back at its count, for Slurm and for the engine.
func (l Lab) ScaledDown() error {
	var left []string
	for _, pool := range l.World().Pools {
		for _, node := range pool.Nodes {
			info, launch := l.Nodes[node.Name], l.LatestLaunch(node.Name)
			switch {
			case node.AlwaysUp && (node.Container == elastic.Absent || launch.Underway()):
				return fmt.Errorf("%s is yet to be replaced", node.Name)
			case node.AlwaysUp:
			case node.Power != elastic.Off || info.AllocatedCPUs > 0:
				return errors.New(info.String())
			case node.Container != elastic.Absent || launch.ID != "" && !launch.Over():
				left = append(left, node.Name)
			}
		}
	}
	if len(left) > 0 {
		return fmt.Errorf("the autoscaler has yet to remove %s", slurm.CompressHostList(left))
	}
	return nil
}
