package site

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/yamlfile"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A topology is a tree of switches or a row of blocks. One with no members is none.
type topology struct {
	plugin  string // "tree" or "block"
	file    string
	members []topologyMember
	// blockSizes are kept only with every node.
	blockSizes setting
}

// A topologyMember is a switch or a block.
type topologyMember struct {
	name     setting
	nodes    []*node
	children []string
}

// memberKeys gives the key that starts a member's line, for each plugin that a lab can have.
var memberKeys = map[string]string{"tree": "SwitchName", "block": "BlockName"}

const whyShrunken = "it does not fit the shrunken topology"

func (lay *layout) readTopology() {
	plugin := lay.global.Get("TopologyPlugin")
	t := topology{plugin: strings.TrimPrefix(strings.ToLower(plugin.Value), "topology/"), file: "topology.conf"}
	var lines []line
	if lay.folder.Has("topology.yaml") { // Slurm prefers it, whatever the plugin
		t.file = "topology.yaml"
		t.plugin, lines = lay.readTopologyYAML(t.file)
		plugin = setting{Key: "topology", Value: t.plugin, At: Place{File: t.file}}
	} else if memberKeys[t.plugin] != "" {
		lines = lay.conf(t.file)
	}
	switch {
	case !plugin.Given():
	case slices.Contains([]string{"", "none", "default", "flat"}, t.plugin):
		lay.remove(plugin, whyDefault)
	case memberKeys[t.plugin] == "":
		lay.remove(plugin, "only trees and blocks can be shrunk")
	case t.plugin == "block" && lay.release < slurm.V2411:
		lay.remove(plugin, lacks(lay.release, "plugin"))
	default:
		for _, l := range lines {
			switch {
			case l[0].Is(memberKeys[t.plugin]):
				t.members = append(t.members, lay.readTopologyMember(l, len(t.members)+1))
			case t.plugin == "block" && l[0].Is("BlockSizes"):
				t.blockSizes = l[0]
			default:
				lay.remove(l[0], whyShrunken)
			}
		}
		if lay.topology = t; len(t.members) == 0 {
			lay.remove(plugin, "the folder has no topology.conf that describes it")
		}
	}
}

func (lay *layout) readTopologyMember(l line, leaf int) topologyMember {
	member := topologyMember{name: l[0]}
	for _, s := range l[1:] {
		switch {
		case s.Is("Nodes"):
			member.nodes = lay.findNodes(s, nil)
		case s.Is("Switches"):
			member.children = lay.expand(s)
		default:
			lay.remove(s, whyHardware)
		}
	}
	for _, n := range member.nodes {
		n.leaf = cmp.Or(n.leaf, leaf)
	}
	return member
}

// readTopologyYAML returns the cluster's default topology as the lines of a topology.conf, which every Slurm reads.
func (lay *layout) readTopologyYAML(file string) (plugin string, lines []line) {
	root := lay.readYAML(file)
	chosen := max(0, slices.IndexFunc(root.Items, func(t yamlfile.Node) bool { return slurm.IsYes(t.Get("cluster_default").Text) }))
	confKeys := map[string]string{"switch": "SwitchName", "block": "BlockName", "nodes": "Nodes", "children": "Switches"}
	for i, t := range root.Items {
		if i != chosen {
			lay.report(Place{File: file, Line: t.Line}, "removed the topology "+shorten(t.Get("topology").Text), whyOneTopology)
			continue
		}
		for _, entry := range t.Entries {
			if entry.Key == "topology" || entry.Key == "cluster_default" {
				continue
			}
			plugin = entry.Key
			if sizes := entry.Value.Get("block_sizes"); sizes.Kind != yamlfile.Null {
				lines = append(lines, line{{Key: "BlockSizes", Value: strings.Trim(commaList(sizes), ","), At: Place{File: file, Line: sizes.Line}}})
			}
			for _, member := range slices.Concat(entry.Value.Get("switches").Items, entry.Value.Get("blocks").Items) {
				var l line
				for _, key := range []string{"switch", "block", "nodes", "children"} {
					if value := strings.Join(strings.Fields(member.Get(key).Text), ","); value != "" {
						l = append(l, setting{Key: confKeys[key], Value: value, At: Place{File: file, Line: member.Line}})
					}
				}
				if len(l) > 0 {
					lines = append(lines, l)
				}
			}
		}
	}
	return plugin, lines
}

func (lay *layout) writeTopology() {
	const file = "topology.conf"
	t := lay.topology
	if len(t.members) == 0 {
		return
	}
	lines, whole := t.lines(inLab), t.lines(recorded)
	if len(lines) == 0 {
		lay.report(Place{File: t.file}, "removed the topology", "none of the lab's nodes is in it")
		return
	}
	if !lay.Full || len(lines) < len(t.members) || t.file != file {
		lay.report(Place{File: t.file}, fmt.Sprintf("wrote topology.conf with %d of the %d switches or blocks", len(lines), len(t.members)),
			"it may name only the lab's nodes")
	}
	if t.blockSizes.Given() {
		whole = append(whole, line{t.blockSizes})
	}
	if lay.Full {
		lines = whole
	} else {
		lay.remove(t.blockSizes, whyShrunken)
	}
	lay.Config.Conf.Slurm["TopologyPlugin"], lay.Config.Files[file] = []string{"topology/" + t.plugin}, confText(lines)
	if text := confText(whole); !lay.Config.SiteTooLarge && !bytes.Equal(text.Content, lay.Config.Files[file].Content) {
		lay.Config.WholeFiles = map[string]lab.File{file: text}
	}
}

// lines has the switches and blocks that lead to some of the nodes.
func (t topology) lines(among func([]*node) []*node) (lines []line) {
	labNodes, parents := map[string][]string{}, map[string][]string{}
	for _, member := range t.members {
		if names := labNames(among(member.nodes)); len(names) > 0 {
			labNodes[member.name.Value] = append(labNodes[member.name.Value], names...)
		}
		for _, child := range member.children {
			parents[child] = append(parents[child], member.name.Value)
		}
	}
	inUse := map[string]bool{}
	for reached := slices.Collect(maps.Keys(labNodes)); len(reached) > 0; reached = reached[1:] {
		if name := reached[0]; !inUse[name] {
			inUse[name], reached = true, append(reached, parents[name]...)
		}
	}
	for _, member := range t.members {
		if name := member.name.Value; inUse[name] {
			key, list := "Nodes", labNodes[name]
			if list == nil {
				key, list = "Switches", those(member.children, func(child string) bool { return inUse[child] })
			}
			lines = append(lines, line{member.name, {Key: key, Value: slurm.CompressHostList(list)}})
		}
	}
	return lines
}
