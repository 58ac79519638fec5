package site

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

type partition struct {
	name     string
	at       Place
	settings line
	nodes    []*node
	groups   []string // of the lab
}

// nodeSets are lists of nodes by name: the site's NodeSets, and ALL.
type nodeSets map[string][]*node

func (lay *layout) readNodeSets() nodeSets {
	sets := nodeSets{"ALL": lay.nodes}
	for _, l := range lay.lines["nodeset"] {
		members := lay.findNodes(l.Get("Nodes"), sets)
		if feature := l.Value("Feature"); feature != "" && lay.spend(len(lay.nodes), l[0].At) {
			members = append(members, those(lay.nodes, func(n *node) bool { return slices.Contains(n.shape.features, feature) })...)
		}
		sets[l[0].Value] = members
		lay.report(l[0].At, "replaced "+shown(l[0])+" with its nodes", "lab.yaml lists a partition's nodes by group")
	}
	return sets
}

// findNodes resolves a list of nodes and sets. A node may come twice.
func (lay *layout) findNodes(list setting, sets nodeSets) (nodes []*node) {
	if strings.EqualFold(list.Value, "ALL") {
		list.Value = "ALL"
	}
	var unknown []string
	for _, name := range lay.expand(list) {
		if n := lay.nodeByName[name]; n != nil {
			nodes = append(nodes, n)
		} else if set, isSet := sets[name]; !isSet {
			unknown = append(unknown, name)
		} else if lay.spend(len(set), list.At) {
			nodes = append(nodes, set...)
		}
	}
	if len(unknown) > 0 {
		lay.report(list.At, "left out "+shorten(slurm.CompressHostList(unknown)), "no NodeName or NodeSet line declares it")
	}
	return nodes
}

func (lay *layout) readPartitions() {
	lay.standInForSets()
	sets := lay.readNodeSets()
	var defaults line
	byName := map[string]*partition{}
	for _, l := range lay.lines["partitionname"] {
		name, at := l[0].Value, l[0].At
		switch earlier := byName[name]; {
		case strings.EqualFold(name, "DEFAULT"):
			defaults = l[1:].Over(defaults)
		case earlier != nil:
			lay.report(at, "merged the partition "+name+" with the one at "+earlier.at.String(), "it is declared twice")
			earlier.settings = l[1:].Over(earlier.settings)
		default:
			if err := naming.Partition.Check(name); err != nil {
				lay.refuse(at, "%w", err)
			}
			byName[name] = &partition{name: name, at: at, settings: l[1:].Over(defaults)}
			lay.partitions = append(lay.partitions, byName[name])
		}
	}
	for i, p := range lay.partitions {
		for _, n := range lay.findNodes(p.settings.Get("Nodes"), sets) {
			if len(n.partitions) == 0 || n.partitions[len(n.partitions)-1] != int32(i) {
				n.partitions, p.nodes = append(n.partitions, int32(i)), append(p.nodes, n)
			}
		}
	}
	lay.standInForPartitions()
}

func (lay *layout) writePartitions() {
	var theDefault *partition // as in Slurm, the last that says so
	for _, p := range lay.partitions {
		if slurm.IsYes(p.settings.Value("Default")) {
			theDefault = p
		}
	}
	for _, p := range lay.partitions {
		conf := lab.Settings{}
		for _, s := range p.settings {
			switch {
			case s.Is("Default") && slurm.IsYes(s.Value) && p != theDefault:
				lay.remove(s, "a later partition is the default")
			case s.Is("Nodes", "Default"):
			case lay.admit(s, partitionOptions):
				conf[partitionOptions.spelling(s.Key)] = []string{lay.partitionValue(p, s)}
			}
		}
		switch theDefault {
		case p:
			conf["Default"] = []string{"YES"}
		case nil: // or the lab would make the first partition the default
			conf["Default"] = []string{"NO"}
		}
		lay.Config.Partitions = append(lay.Config.Partitions, lab.PartitionConfig{Name: p.name, Groups: p.groups, Conf: conf})
	}
}

func (lay *layout) partitionValue(p *partition, s setting) string {
	switch {
	case strings.EqualFold(s.Value, "ALL"):
	case s.Is("AllocNodes"):
		lay.rewrite(s, "login", "the lab submits jobs from its login host")
		return "login"
	case s.Is("MinNodes"):
		size := len(inLab(p.nodes))
		if least, err := strconv.Atoi(s.Value); err == nil && least > size && (size < len(p.nodes) || p.hasStandIn()) {
			lay.rewrite(s, strconv.Itoa(size), fmt.Sprintf("the partition %s has no more nodes in the lab", p.name))
			// The lab lowers it by itself for the nodes that it omits.
			if size == len(recorded(p.nodes)) || p.hasStandIn() {
				return strconv.Itoa(min(least, len(recorded(p.nodes))))
			}
		}
	}
	return s.Value
}
