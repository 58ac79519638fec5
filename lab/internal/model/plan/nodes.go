package plan

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

func (p *Lab) nodeLines() string {
	var text strings.Builder
	for _, group := range p.Config.Nodes {
		names := group.HostNames()
		if group.External() {
			text.WriteString(p.externalLine(group))
			continue
		}
		text.WriteString(p.linesOf(names[:group.Count], group, "static"))
		text.WriteString(p.linesOf(names[group.Count:], group, "dynamic"))
	}
	return text.String()
}

// externalLine sends what Slurm has for such nodes to a compact lab's first slurmd, if it has one.
func (p *Lab) externalLine(group config.NodeGroup) string {
	line := nodeShape(group, group.Name, "static")
	if running := p.alwaysUpNodes(); p.Config.Compact && len(running) > 0 {
		line.Set("Port", strconv.Itoa(p.slurmdPort(running[0])))
	}
	return "NodeName=" + slurm.CompressHostList(group.HostNames()) + " " + line.Line() + "\n"
}

// nodeLine gives packed nodes their ports, with a line for each run of them that follow one another.
func (p *Lab) nodeLine(names []string, group config.NodeGroup, kind string) string {
	if len(names) == 0 {
		return ""
	}
	line := nodeShape(group, group.Name, kind)
	if kind == "dynamic" {
		line.Set("State", "CLOUD")
	}
	if !p.Config.Compact && group.PerContainer == 0 {
		return "NodeName=" + slurm.CompressHostList(names) + " " + line.Line() + "\n"
	}
	first, run := p.slurmdPort(names[0]), 1
	for run < len(names) && p.slurmdPort(names[run]) == first+run {
		run++
	}
	if line.Set("Port", strconv.Itoa(first)); run > 1 {
		line.Set("Port", fmt.Sprintf("[%d-%d]", first, first+run-1))
	}
	return "NodeName=" + slurm.CompressHostList(names[:run]) + " " + line.Line() + "\n" + p.nodeLine(names[run:], group, kind)
}

// nodeShape is the part of a NodeName line that describes the hardware.
func nodeShape(group config.NodeGroup, moreFeatures ...string) *slurm.Conf {
	line := new(slurm.Conf)
	line.Set("CPUs", strconv.Itoa(group.CPUs))
	line.Set("RealMemory", strconv.Itoa(int(group.Memory/config.MiB)))
	shards, _ := dealShards(group, ttyDevice)
	var features []string
	seen := map[string]bool{}
	for _, feature := range slices.Concat(group.Features, []string{group.Type}, moreFeatures) {
		if !seen[feature] {
			features, seen[feature] = append(features, feature), true
		}
	}
	line.Extend("Gres", slices.Concat(gresEntries("gpu", group.GPUs), gresEntries(config.Shard, shards))...)
	line.Extend("Features", features...)
	line.Overlay(group.Conf)
	return line
}

// gresEntries writes counts by type as a node's Gres has them.
func gresEntries(name string, counts map[string]int) (entries []string) {
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		entries = append(entries, fmt.Sprintf("%s:%d", strings.TrimSuffix(name+":"+kind, ":"), counts[kind]))
	}
	return entries
}

func (p *Lab) partitionLines() string {
	var text strings.Builder
	for i, partition := range p.Config.Partitions {
		var line slurm.Conf
		line.Set("Nodes", slurm.CompressHostList(p.membersOf(partition)))
		if i == 0 {
			line.Set("Default", "YES")
		}
		line.Overlay(partition.Conf)
		text.WriteString(p.admitAddedNodes(partition.Name, &line))
		fmt.Fprintf(&text, "PartitionName=%s %s\n", partition.Name, line.Line())
	}
	return text.String()
}

// membersOf names the nodes of a partition's groups.
func (p *Lab) membersOf(partition config.PartitionConfig) (names []string) {
	for _, group := range p.Config.Nodes {
		if slices.Contains(partition.Groups, group.Name) {
			names = append(names, group.HostNames()...)
		}
	}
	return names
}

// linesOf are the NodeName lines for some nodes of a group: one for each kept node, and one for the rest.
func (p *Lab) linesOf(names []string, group config.NodeGroup, kind string) string {
	var text strings.Builder
	var rest []string
	for _, name := range names {
		if _, isKept := p.Kept[name]; isKept {
			text.WriteString(p.nodeLine([]string{name}, p.AsKnown(name, group), kind))
		} else {
			rest = append(rest, name)
		}
	}
	return text.String() + p.nodeLine(rest, group, kind)
}

// PartitionNames has those of the user's own PartitionName lines too.
func (p *Lab) PartitionNames() []string {
	var names []string
	for _, partition := range p.Config.Partitions {
		names = append(names, partition.Name)
	}
	for _, line := range p.SlurmSettings().Values("PartitionName") {
		if words := strings.Fields(line); len(words) > 0 {
			names = append(names, words[0])
		}
	}
	return names
}
