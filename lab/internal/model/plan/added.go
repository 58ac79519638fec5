package plan

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// AddNode takes a resolved single node into the plan, or says why it cannot.
func (p *Lab) AddNode(node config.NodeGroup) error {
	for name := range p.Addresses {
		if strings.EqualFold(name, node.Name) {
			return fmt.Errorf("the lab has a host %s already", name)
		}
	}
	var partitions []string
	for _, partition := range p.Config.Partitions {
		partitions = append(partitions, partition.Name)
	}
	switch {
	case node.Partition == "":
		node.Partition = partitions[0]
	case !slices.Contains(partitions, node.Partition):
		return fmt.Errorf("the lab has no partition %q, only %s", node.Partition, strings.Join(partitions, ", "))
	}
	if !p.TakesDynamicNodes() {
		return errors.New("dynamic nodes need SelectType=select/cons_tres and MaxNodeCount in slurm.conf")
	}
	if err := node.CheckResources(p.Config.Conf); err != nil {
		return err
	}
	p.Added = append(p.Added, node)
	return p.PlaceNodes()
}

// RemoveNode undoes AddNode.
func (p *Lab) RemoveNode(name string) {
	p.Added = slices.DeleteFunc(p.Added, func(node config.NodeGroup) bool { return node.Name == name })
	p.ForgetNode(name)
}

// AddedNames names the nodes from AddNode.
func (p *Lab) AddedNames() []string {
	var names []string
	for _, node := range p.Added {
		names = append(names, node.Name)
	}
	return names
}

// TakesDynamicNodes reports whether slurm.conf lets a node join by "slurmd -Z".
func (p *Lab) TakesDynamicNodes() bool { return p.SlurmSettings().Get("MaxNodeCount") != "" }

// slurmdArguments tell the controller of a node that slurm.conf does not name.
func (p *Lab) slurmdArguments(h Host) []string {
	if !h.Added {
		return nil
	}
	shape := nodeShape(h.Group, addedSet(h.Group.Partition))
	if h.Packed() {
		shape.Set("Port", strconv.Itoa(p.slurmdPort(h.Name)))
	}
	return []string{"-Z", "--conf", shape.Line()}
}

// addedSet names both a partition's NodeSet for added nodes, and the feature that puts a node in it. No host name has a dot.
func addedSet(partition string) string { return "added." + partition }

// admitAddedNodes extends a partition's line, and returns the NodeSet line that must come before it.
// Every partition has one from the start, so that adding a node needs no reconfigure.
func (p *Lab) admitAddedNodes(partition string, line *slurm.Conf) string {
	if !p.TakesDynamicNodes() || strings.EqualFold(line.Get("Nodes"), "ALL") {
		return ""
	}
	set := addedSet(partition)
	line.Set("Nodes", strings.TrimPrefix(strings.Trim(line.Get("Nodes"), `"`)+","+set, ","))
	return fmt.Sprintf("NodeSet=%s Feature=%[1]s\n", set)
}
