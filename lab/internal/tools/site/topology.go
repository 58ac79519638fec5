package site

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/yamlfile"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A topology is a tree of switches or a row of blocks. The zero topology is none.
type topology struct {
	plugin  string // "tree" or "block"
	file    string
	members []topologyMember
	// blockSizes are kept only with every node.
	blockSizes string
}

// A topologyMember is a switch or a block.
type topologyMember struct {
	name     setting
	nodes    []*node
	children []string
}

func (im *importer) readTopology(global line) error {
	plugin, _ := global.get("TopologyPlugin")
	t := topology{plugin: strings.TrimPrefix(strings.ToLower(plugin.value), "topology/"), file: "topology.conf"}
	var lines []line
	var err error
	if im.folder.has("topology.yaml") { // Slurm prefers it, whatever the plugin
		t.file = "topology.yaml"
		plugin = setting{"topology", "", Place{File: t.file}}
		t.plugin, lines, err = im.readTopologyYAML()
		plugin.value = t.plugin
	} else if t.plugin == "tree" || t.plugin == "block" {
		lines, err = im.readOptionalConf(t.file)
	}
	switch {
	case err != nil || plugin.key == "":
		return err
	case slices.Contains([]string{"", "none", "default", "flat"}, t.plugin):
		im.remove(plugin, whyDefault)
		return nil
	case t.plugin != "tree" && t.plugin != "block":
		im.remove(plugin, "only trees and blocks can be shrunk")
		return nil
	case t.plugin == "block" && im.release < slurm.V2411:
		im.remove(plugin, lacks(im.release, "plugin"))
		return nil
	}
	for _, l := range lines {
		if t.plugin == "tree" && l[0].is("SwitchName") || t.plugin == "block" && l[0].is("BlockName") {
			member, err := im.readTopologyMember(l, len(t.members)+1)
			if err != nil {
				return err
			}
			t.members = append(t.members, member)
		} else if im.full && t.plugin == "block" && l[0].is("BlockSizes") {
			t.blockSizes = l[0].value
		} else {
			im.remove(l[0], "it does not fit the shrunken topology")
		}
	}
	if len(t.members) == 0 {
		im.remove(plugin, "the folder has no topology.conf that describes it")
		return nil
	}
	im.topology = t
	return nil
}

func (im *importer) readTopologyMember(l line, leaf int) (member topologyMember, err error) {
	member.name = l[0]
	for _, s := range l[1:] {
		switch {
		case s.is("Nodes"):
			member.nodes, err = im.findNodes(s, nil)
		case s.is("Switches"):
			member.children, err = im.expand(s)
		default:
			im.remove(s, whyHardware)
		}
		if err != nil {
			return member, err
		}
	}
	for _, n := range member.nodes {
		if n.leaf == 0 {
			n.leaf = leaf
		}
	}
	return member, nil
}

// readTopologyYAML returns the cluster's default topology as the lines of a topology.conf, which every Slurm reads.
func (im *importer) readTopologyYAML() (plugin string, lines []line, err error) {
	const file = "topology.yaml"
	root, err := im.folder.readYAML(file)
	if err != nil {
		return "", nil, err
	}
	chosen := max(0, slices.IndexFunc(root.Items, func(t yamlfile.Node) bool { return slurm.IsYes(t.Get("cluster_default").Text) }))
	confKeys := map[string]string{"switch": "SwitchName", "block": "BlockName", "nodes": "Nodes", "children": "Switches"}
	for i, t := range root.Items {
		if i != chosen {
			im.report(Place{file, t.Line}, "removed the topology "+shorten(t.Get("topology").Text), whyOneTopology)
			continue
		}
		for _, entry := range t.Entries {
			if entry.Key == "topology" || entry.Key == "cluster_default" {
				continue
			}
			plugin = entry.Key
			if sizes := entry.Value.Get("block_sizes"); sizes.Kind != yamlfile.Null && im.full {
				list := []string{sizes.Text}
				for _, size := range sizes.Items {
					list = append(list, size.Text)
				}
				lines = append(lines, line{{"BlockSizes", strings.Trim(strings.Join(list, ","), ","), Place{file, sizes.Line}}})
			} else if sizes.Kind != yamlfile.Null {
				im.report(Place{file, sizes.Line}, "removed block_sizes", "it does not fit the shrunken topology")
			}
			for _, member := range slices.Concat(entry.Value.Get("switches").Items, entry.Value.Get("blocks").Items) {
				var l line
				for _, key := range []string{"switch", "block", "nodes", "children"} {
					if value := strings.Join(strings.Fields(member.Get(key).Text), ","); value != "" {
						l = append(l, setting{confKeys[key], value, Place{file, member.Line}})
					}
				}
				if len(l) > 0 {
					lines = append(lines, l)
				}
			}
		}
	}
	return plugin, lines, nil
}

// writeTopology keeps the switches and blocks that still lead to a node.
func (im *importer) writeTopology() {
	t := im.topology
	if t.plugin == "" {
		return
	}
	labNodes, parents := map[string][]string{}, map[string][]string{}
	var reached []string
	for _, member := range t.members {
		name := member.name.value
		if names := labNames(inLab(member.nodes)); len(names) > 0 {
			labNodes[name] = append(labNodes[name], names...)
			reached = append(reached, name)
		}
		for _, child := range member.children {
			parents[child] = append(parents[child], name)
		}
	}
	inUse := map[string]bool{}
	for i := 0; i < len(reached); i++ {
		if name := reached[i]; !inUse[name] {
			inUse[name], reached = true, append(reached, parents[name]...)
		}
	}
	if len(inUse) == 0 {
		im.report(Place{File: t.file}, "removed the topology", "none of the lab's nodes is in it")
		return
	}
	var lines []line
	for _, member := range t.members {
		if name := member.name.value; inUse[name] {
			key, list := "Nodes", labNodes[name]
			if list == nil {
				key, list = "Switches", slices.DeleteFunc(member.children, func(child string) bool { return !inUse[child] })
			}
			lines = append(lines, line{member.name, {key: key, value: slurm.CompressHostList(list)}})
		}
	}
	if t.blockSizes != "" {
		lines = append(lines, line{{key: "BlockSizes", value: t.blockSizes}})
	}
	im.writeConf("topology.conf", lines)
	im.Config.Conf.Slurm["TopologyPlugin"] = []string{"topology/" + t.plugin}
	if im.full && len(inUse) == len(t.members) && t.file == "topology.conf" {
		return
	}
	im.report(Place{File: t.file}, fmt.Sprintf("wrote topology.conf with %d of the %d switches or blocks", len(inUse), len(t.members)),
		"it may name only the lab's nodes")
}
