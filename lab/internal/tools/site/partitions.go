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
}

// nodeSets are lists of nodes by name: the site's NodeSets, and ALL.
type nodeSets map[string][]*node

func (im *importer) readNodeSets(lines []line) (nodeSets, error) {
	sets := nodeSets{"ALL": im.nodes}
	for _, l := range lines {
		var members []*node
		if list, given := l.get("Nodes"); given {
			var err error
			if members, err = im.findNodes(list, sets); err != nil {
				return nil, err
			}
		}
		if feature := l.value("Feature"); feature != "" {
			if err := im.spend(len(im.nodes), l[0].at); err != nil {
				return nil, err
			}
			for _, n := range im.nodes {
				if slices.Contains(n.shape.features, feature) {
					members = append(members, n)
				}
			}
		}
		sets[l[0].value] = members
		im.report(l[0].at, "replaced "+l[0].shown()+" with its nodes", "lab.yaml lists a partition's nodes by group")
	}
	return sets, nil
}

// findNodes resolves a list of nodes and sets. A node may come twice.
func (im *importer) findNodes(list setting, sets nodeSets) ([]*node, error) {
	if strings.EqualFold(list.value, "ALL") {
		list.value = "ALL"
	}
	names, err := im.expand(list)
	if err != nil {
		return nil, err
	}
	nodes := make([]*node, 0, len(names))
	var unknown []string
	for _, name := range names {
		if n := im.nodeByName[name]; n != nil {
			nodes = append(nodes, n)
		} else if set, isSet := sets[name]; isSet {
			if err := im.spend(len(set), list.at); err != nil {
				return nil, err
			}
			nodes = append(nodes, set...)
		} else {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) > 0 {
		im.report(list.at, "left out "+shorten(slurm.CompressHostList(unknown)), "no NodeName or NodeSet line declares it")
	}
	return nodes, nil
}

func (im *importer) readPartitions(lines, setLines []line) error {
	if err := im.standInForSets(setLines); err != nil {
		return err
	}
	sets, err := im.readNodeSets(setLines)
	if err != nil {
		return err
	}
	var defaults line
	byName := map[string]*partition{}
	for _, l := range lines {
		name, at := l[0].value, l[0].at
		switch earlier := byName[name]; {
		case strings.EqualFold(name, "DEFAULT"):
			defaults = l[1:].over(defaults)
		case earlier != nil:
			im.report(at, "merged the partition "+name+" with the one at "+earlier.at.String(), "it is declared twice")
			earlier.settings = l[1:].over(earlier.settings)
		default:
			if err := naming.Partition.Check(name); err != nil {
				return at.errorf("%w", err)
			}
			byName[name] = &partition{name: name, at: at, settings: l[1:].over(defaults)}
			im.partitions = append(im.partitions, byName[name])
		}
	}
	for i, p := range im.partitions {
		list, _ := p.settings.get("Nodes")
		members, err := im.findNodes(list, sets)
		if err != nil {
			return err
		}
		for _, n := range members {
			if len(n.partitions) == 0 || n.partitions[len(n.partitions)-1] != int32(i) {
				n.partitions, p.nodes = append(n.partitions, int32(i)), append(p.nodes, n)
			}
		}
	}
	return im.standInForPartitions()
}

func (im *importer) writePartitions(groupsOf [][]string) {
	var theDefault *partition // as in Slurm, the last that says so
	for _, p := range im.partitions {
		if slurm.IsYes(p.settings.value("Default")) {
			theDefault = p
		}
	}
	for i, p := range im.partitions {
		conf := lab.Settings{}
		for _, s := range p.settings {
			switch {
			case s.is("Default") && slurm.IsYes(s.value) && p != theDefault:
				im.remove(s, "a later partition is the default")
			case s.is("Nodes"), s.is("Default"):
			case im.admit(s, partitionOptions):
				conf[partitionOptions.spelling(s.key)] = []string{im.partitionValue(p, s)}
			}
		}
		switch theDefault {
		case p:
			conf["Default"] = []string{"YES"}
		case nil: // or the lab would make the first partition the default
			conf["Default"] = []string{"NO"}
		}
		im.Config.Partitions = append(im.Config.Partitions, lab.PartitionConfig{Name: p.name, Groups: groupsOf[i], Conf: conf})
	}
}

func (im *importer) partitionValue(p *partition, s setting) string {
	switch {
	case strings.EqualFold(s.value, "ALL"):
	case s.is("AllocNodes"):
		im.rewrite(s, "login", "the lab submits jobs from its login host")
		return "login"
	case s.is("MinNodes"):
		size := len(inLab(p.nodes))
		if least, err := strconv.Atoi(s.value); err == nil && least > size && (size < len(p.nodes) || p.hasStandIn()) {
			im.rewrite(s, strconv.Itoa(size), fmt.Sprintf("the partition %s has no more nodes in the lab", p.name))
			return strconv.Itoa(size)
		}
	}
	return s.value
}
