package lab

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// addedHost is the plan for a node that slurm.conf does not name.
func addedHost(node NodeGroup) host {
	shape := nodeShape(node, addedSet(node.Partition))
	return host{name: node.Name, role: RoleNode, group: node, slurmdArguments: []string{"-Z", "--conf", shape.Line()}}
}

// addedSet names both a partition's NodeSet for added nodes, and the feature that puts a node in it. No host name has a dot.
func addedSet(partition string) string { return "added." + partition }

func (b *blueprint) addedNames() []string {
	var names []string
	for _, node := range b.Added {
		names = append(names, node.Name)
	}
	return names
}

func (b *blueprint) isAdded(name string) bool { return slices.Contains(b.addedNames(), name) }

func (b *blueprint) takesDynamicNodes() bool { return b.slurmSettings().Get("MaxNodeCount") != "" }

// admitAddedNodes extends a partition's line, and returns the NodeSet line that must come before it.
// Every partition has one from the start, so that adding a node needs no reconfigure.
func (b *blueprint) admitAddedNodes(partition string, line *slurm.Conf) string {
	if !b.takesDynamicNodes() || strings.EqualFold(line.Get("Nodes"), "ALL") {
		return ""
	}
	set := addedSet(partition)
	line.Set("Nodes", strings.TrimPrefix(strings.Trim(line.Get("Nodes"), `"`)+","+set, ","))
	return fmt.Sprintf("NodeSet=%s Feature=%[1]s\n", set)
}
