package site

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

const whyStandIn = "the site's nodes join as they start, and no file gives their sizes or GRES: set those in lab.yaml"

// addStandIn declares a node in the place of those that join the site by slurmd -Z.
func (im *importer) addStandIn(feature string, at Place) (*node, error) {
	// Enough memory for any usual default of a job.
	settings := line{{"CPUs", "8", at}, {"RealMemory", "262144", at}, {"Features", feature, at}}
	standIn, err := im.readShape(settings, at)
	if err != nil {
		return nil, err
	}
	n := &node{shape: standIn, standsIn: true}
	for number := 1; n.name == "" || im.nodeByName[n.name] != nil; number++ {
		n.name = "dynamic" + strconv.Itoa(number)
	}
	im.nodes, im.nodeByName[n.name] = append(im.nodes, n), n
	return n, nil
}

// standInForSets gives a node to each feature that a NodeSet selects and no declared node has.
func (im *importer) standInForSets(setLines []line) error {
	if !im.takesDynamicNodes {
		return nil
	}
	present := map[string]bool{"": true}
	for _, n := range im.nodes {
		for _, feature := range n.shape.features {
			present[feature] = true
		}
	}
	for _, l := range setLines {
		if feature := l.value("Feature"); !present[feature] {
			present[feature] = true
			n, err := im.addStandIn(feature, l[0].at)
			if err != nil {
				return err
			}
			im.report(l[0].at, "added the stand-in node "+n.name+", with the feature "+shorten(feature), whyStandIn)
		}
	}
	return nil
}

// standInForPartitions gives a node to each partition that lists some and still has none.
func (im *importer) standInForPartitions() error {
	for _, p := range im.partitions {
		if !im.takesDynamicNodes || len(p.nodes) > 0 || p.settings.value("Nodes") == "" {
			continue
		}
		n, err := im.addStandIn("", p.at)
		if err != nil {
			return err
		}
		im.report(p.at, "added the stand-in node "+n.name+" to the partition "+p.name, whyStandIn)
		for i, other := range im.partitions {
			if other == p || strings.EqualFold(other.settings.value("Nodes"), "ALL") {
				n.partitions, other.nodes = append(n.partitions, int32(i)), append(other.nodes, n)
			}
		}
	}
	if len(im.nodes) == 0 {
		return errors.New("slurm.conf declares no node: add a NodeName line for each kind of node that the site has")
	}
	return nil
}

func (p *partition) hasStandIn() bool {
	return slices.ContainsFunc(p.nodes, func(n *node) bool { return n.standsIn })
}
