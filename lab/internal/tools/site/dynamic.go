package site

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

const whyStandIn = "the site's nodes join as they start, and no file gives their sizes or GRES: set those in lab.yaml"

// addStandIn declares a node in the place of those that join the site by slurmd -Z.
func (lay *layout) addStandIn(feature string, at Place) *node {
	// Enough memory for any usual default of a job.
	n := &node{shape: lay.readShape(line{{Key: "CPUs", Value: "8", At: at}, {Key: "RealMemory", Value: "262144", At: at}, {Key: "Features", Value: feature, At: at}}, at), standsIn: true}
	for number := 1; n.name == "" || lay.nodeByName[n.name] != nil; number++ {
		n.name = "dynamic" + strconv.Itoa(number)
	}
	lay.add(n)
	return n
}

// standInForSets gives a node to each feature that a NodeSet selects and no declared node has.
func (lay *layout) standInForSets() {
	present := featuresOf(slices.Values(lay.nodes))
	for _, l := range lay.lines["nodeset"] {
		if feature := l.Value("Feature"); lay.takesDynamicNodes && feature != "" && !present[feature] {
			present[feature] = true
			n := lay.addStandIn(feature, l[0].At)
			lay.report(l[0].At, "added the stand-in node "+n.name+", with the feature "+shorten(feature), whyStandIn)
		}
	}
}

// standInForPartitions gives a node to each partition that lists some and still has none.
func (lay *layout) standInForPartitions() {
	for _, p := range lay.partitions {
		if !lay.takesDynamicNodes || len(p.nodes) > 0 || p.settings.Value("Nodes") == "" {
			continue
		}
		n := lay.addStandIn("", p.at)
		lay.report(p.at, "added the stand-in node "+n.name+" to the partition "+p.name, whyStandIn)
		for i, other := range lay.partitions {
			if other == p || strings.EqualFold(other.settings.Value("Nodes"), "ALL") {
				n.partitions, other.nodes = append(n.partitions, int32(i)), append(other.nodes, n)
			}
		}
	}
	if len(lay.nodes) == 0 {
		lay.check(errors.New("slurm.conf declares no node: add a NodeName line for each kind of node that the site has"))
	}
}

func (p *partition) hasStandIn() bool {
	return slices.ContainsFunc(p.nodes, func(n *node) bool { return n.standsIn })
}
