package site

import (
	"fmt"
	"strconv"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const (
	// perContainer is within what every storage driver can hold.
	perContainer = 250
	// upInLargeLab is how many nodes are always up where not all can be. It leaves room for as many to start on demand.
	upInLargeLab = config.MaxPackedNodes / 2
)

// keepAll gives the lab every node of the site.
func (lay *layout) keepAll() {
	if len(lay.nodes) > config.MaxDeclaredNodes {
		lay.check(fmt.Errorf("the site has %d nodes, and a lab can declare %d: leave out --full, or remove some nodes from the copy",
			len(lay.nodes), config.MaxDeclaredNodes))
	}
	if len(those(lay.nodes, (*node).isUnused)) == len(lay.nodes) {
		lay.nodesInPartitions() // for its report
	}
	lay.keep(lay.nodes)
}

// setAside keeps nodes that are in no partition out of main, where the lab would put them.
func (lay *layout) setAside(nodes []*node) {
	taken := map[string]bool{}
	for _, p := range lay.partitions {
		taken[p.name] = true
	}
	at := nodes[0].shape.at
	p := &partition{name: unusedName(config.UnusedPartition, taken), at: at, nodes: nodes, settings: line{{Key: "Hidden", Value: "YES", At: at}, {Key: "State", Value: "INACTIVE", At: at}}}
	for _, n := range nodes {
		n.partitions = []int32{int32(len(lay.partitions))}
	}
	lay.partitions = append(lay.partitions, p)
	if lay.Full {
		lay.report(at, "put "+listNodes(nodes)+" in the hidden partition "+p.name+", which takes no jobs", "every node of a lab is in a partition")
	}
}

// pack has the groups' nodes share containers, and start on demand where they cannot all run.
func (lay *layout) pack() {
	if !lay.Full {
		return
	}
	lay.lengthenTimers()
	groups, at := lay.Config.Nodes, labFile
	sizes := each(groups, func(g lab.NodeGroup) int { return len(config.NodeGroup{Names: g.Names}.HostNames()) })
	for i, up := range alwaysUp(sizes, lay.Keep) {
		groups[i].PerContainer = perContainer
		if up < sizes[i] {
			groups[i].Count, groups[i].Max = up, sizes[i]
			lay.OnDemand += sizes[i] - up
		}
	}
	lay.report(at, fmt.Sprintf("packed up to %d nodes in each container", perContainer), "a container for each would be slow to start; packed nodes cannot be isolated")
	if lay.OnDemand == 0 {
		return
	}
	why := fmt.Sprintf("a lab keeps at most %d packed nodes up, in %d containers", config.MaxPackedNodes, config.MaxRunningNodes)
	if lay.Keep > 0 {
		why = "--keep says how many of each kind are always up"
	}
	if lay.LabNodes > config.MaxPackedNodes {
		why += fmt.Sprintf("; a job that would bring more than %d up is accepted, but cannot start", config.MaxPackedNodes)
	}
	lay.report(at, fmt.Sprintf("made %d of the %d nodes start on demand, by Slurm's power saving", lay.OnDemand, lay.LabNodes), why)
	// Slurm 22.05 lists such nodes only with the lab's own value.
	if conf := lay.Config.Conf.Slurm; lay.release == slurm.V2205 && conf["PrivateData"] != nil {
		conf["PrivateData+"] = conf["PrivateData"]
		delete(conf, "PrivateData")
	}
}

// lengthenTimers leaves to the lab those of the site's timers that so many packed nodes could not meet.
func (lay *layout) lengthenTimers() {
	for _, least := range plan.LeastTimers(min(lay.LabNodes, config.MaxPackedNodes)) {
		s := lay.global.Get(least.Key)
		// With 0, Slurm does not wait at all or waits for ever.
		if seconds, _ := strconv.Atoi(s.Value); seconds > 0 && seconds < least.Seconds {
			delete(lay.Config.Conf.Slurm, least.Key)
			lay.remove(s, fmt.Sprintf("the packed nodes share a few CPUs, so the lab allows them at least %d s", least.Seconds))
		}
	}
}

// alwaysUp says how many nodes of each group are. If they cannot all be, the groups take turns, so that a rare kind is up whole.
// keep, unless it is 0, is the most for one group.
func alwaysUp(sizes []int, keep int) []int {
	up, nodes, containers := make([]int, len(sizes)), 0, 0
	total := 0
	for _, size := range sizes {
		total += size
	}
	room := upInLargeLab
	if total <= config.MaxPackedNodes {
		room = total
	}
	for round := 0; round < room && (keep == 0 || round < keep); round++ {
		for i, size := range sizes {
			needsContainer := round%perContainer == 0
			if up[i] < round || round >= size || nodes == room || needsContainer && containers == config.MaxRunningNodes {
				continue
			}
			up[i], nodes = up[i]+1, nodes+1
			if needsContainer {
				containers++
			}
		}
	}
	return up
}
