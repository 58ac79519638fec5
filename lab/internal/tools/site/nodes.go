package site

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const (
	maxSiteNodes = 1_000_000
	// maxExpanded bounds the work of all host lists together, such as a thousand partitions of every node.
	maxExpanded = 30 * maxSiteNodes

	whyNodeState = "every node of the lab starts up and idle"
)

// A layout is the site's nodes, with their partitions and topology. It chooses those that the lab has.
type layout struct {
	*draft
	// lines are slurm.conf's NodeName, NodeSet, PartitionName and DownNodes lines, by that key in lower case.
	lines      map[string][]line
	nodes      []*node
	nodeByName map[string]*node
	partitions []*partition
	topology   topology
	expanded   int // names that host lists have stood for
	// takesDynamicNodes is whether nodes that slurm.conf does not declare can join the site.
	takesDynamicNodes bool
}

// A node is one of the site's nodes.
type node struct {
	name         string
	shape        *shape
	partitions   []int32 // indexes into layout.partitions, in order
	leaf         int     // 1 + the index of its switch or block, or 0
	reservations string  // tells apart the sets of reservations that nodes are in
	labName      string  // empty unless lab.yaml records the node
	isKept       bool    // whether the lab has it
	gresConf     []line  // the lines of gres.conf that apply to it, if it is recorded
	autoDetect   string  // that of those lines, if the lab keeps it
	standsIn     bool    // for the site's dynamic nodes
}

// A shape is what one NodeName line says of its nodes, as a group with no name.
type shape struct {
	group     lab.NodeGroup
	features  []string
	otherGres []gres // all but the GPUs
	size      [3]int // CPUs, MiB of memory and GPUs
	leftOut   line   // the settings that the group does not have
	at        Place
	// exact tells any two shapes apart. The others are coarser: hardware leaves out Weight, and gres all but the GRES.
	exact, hardware, gres string
}

// readSlurmConf sets the lines of nodes and partitions apart from the global settings.
func (lay *layout) readSlurmConf() {
	for _, l := range lay.conf("slurm.conf") {
		switch key := strings.ToLower(l[0].Key); key {
		case "nodename", "nodeset", "partitionname":
			lay.lines[key] = append(lay.lines[key], l)
		case "downnodes":
			lay.lines[key] = append(lay.lines[key], l)
			lay.remove(l[0], whyNodeState)
		case "frontendname", "poweraction":
			lay.remove(l[0], whyHardware)
		default:
			lay.global = append(lay.global, l...)
		}
	}
}

// expand reads a host list.
func (lay *layout) expand(s setting) []string {
	if lay.refusal != nil {
		return nil
	}
	names, err := slurm.ExpandHostList(s.Value)
	if err != nil {
		lay.refuse(s.At, "%s: %w", s.Key, err)
	}
	lay.spend(len(names), s.At)
	return names
}

// spend counts work towards maxExpanded, and reports whether the import goes on.
func (lay *layout) spend(names int, at Place) bool {
	if lay.expanded += names; lay.expanded > maxExpanded {
		lay.refuse(at, "the host lists so far stand for more than %d million names", maxExpanded/1_000_000)
	}
	return lay.refusal == nil
}

func (lay *layout) readNodes() {
	var defaults line
	for _, l := range lay.lines["nodename"] {
		if strings.EqualFold(l[0].Value, "DEFAULT") {
			defaults = l[1:].Over(defaults)
			continue
		}
		names := lay.expand(l[0])
		if len(lay.nodes)+len(names) > maxSiteNodes {
			lay.refuse(l[0].At, "the NodeName lines so far declare more than a million nodes")
		}
		nodeShape := lay.readShape(nodeSettings(l[1:], defaults), l[0].At)
		for _, name := range names {
			if other := lay.nodeByName[name]; other != nil {
				lay.refuse(l[0].At, "the node %s is already declared at %s", name, other.shape.at)
			}
			lay.add(&node{name: name, shape: nodeShape})
		}
	}
	lay.SiteNodes = len(lay.nodes)
	lay.takesDynamicNodes = lay.global.Get("MaxNodeCount").Given() || len(lay.nodes) == 0
}

func (lay *layout) add(n *node) { lay.nodes, lay.nodeByName[n.name] = append(lay.nodes, n), n }

// nodeSettings returns what Slurm takes from a line and its defaults, with one spelling for each key.
// CPUs beats Procs even from DEFAULT. Feature beats Features only on its own level.
func nodeSettings(own, defaults line) line {
	var kept line
	for _, s := range own.Over(defaults) {
		if !s.Is("CPUs", "Procs", "Feature", "Features") {
			kept = append(kept, setting{Key: nodeOptions.spelling(s.Key), Value: s.Value, At: s.At})
		}
	}
	if s := cmp.Or(own.Get("CPUs"), defaults.Get("CPUs"), own.Get("Procs"), defaults.Get("Procs")); s.Given() {
		kept = append(kept, setting{Key: "CPUs", Value: s.Value, At: s.At})
	}
	s := cmp.Or(own.Get("Feature"), own.Get("Features"), defaults.Get("Feature"), defaults.Get("Features"))
	return append(kept, setting{Key: "Features", Value: s.Value, At: s.At})
}

func (lay *layout) readShape(settings line, at Place) *shape {
	result := &shape{at: at}
	group := lab.NodeGroup{Conf: lab.Settings{}}
	numbers := map[string]int{}
	for _, s := range settings {
		switch s.Key {
		case "CPUs", "RealMemory":
			numbers[s.Key] = lay.readNumber(s)
		case "Boards", "Sockets", "SocketsPerBoard", "CoresPerSocket", "ThreadsPerCore":
			numbers[s.Key] = lay.readNumber(s)
			group.Conf[s.Key] = []string{strconv.Itoa(numbers[s.Key])}
		case "Features":
			result.features = splitList(s.Value)
		case "Gres":
			result.otherGres = lay.readGres(s, &group)
		default:
			if lay.admit(s, nodeOptions) {
				group.Conf[s.Key] = []string{s.Value}
			} else if !s.Is("Reason") {
				result.leftOut = append(result.leftOut, s)
			}
		}
	}
	group.CPUs = countCPUs(numbers)
	group.Memory = lab.Size(max(1, numbers["RealMemory"])) * lab.MiB
	if most := max(group.CPUs, numbers["CPUs"]); most > 65_533 {
		lay.refuse(at, "%d CPUs are more than Slurm allows on a node", most)
	}
	if given, isGiven := numbers["CPUs"]; isGiven && given != group.CPUs {
		lay.rewrite(setting{Key: "CPUs", Value: strconv.Itoa(given), At: at}, strconv.Itoa(group.CPUs), "so does Slurm, when the number fits neither the sockets, the cores nor the threads")
	}

	result.size = [...]int{group.CPUs, int(group.Memory / lab.MiB), config.GPUs(group.GPUs).Total()}
	result.gres = fmt.Sprint(group.GPUs, group.Conf["Gres+"])
	weightless := maps.Clone(group.Conf)
	delete(weightless, "Weight")
	result.hardware = fmt.Sprint(group.CPUs, group.Memory, result.gres, weightless, slices.Sorted(slices.Values(result.features)))
	result.exact = fmt.Sprint(result.hardware, group.Conf["Weight"])
	// As a key of conf, this replaces the features that the lab would add.
	group.Conf["Features"] = listValue(result.features)
	result.group = group
	return result
}

// countCPUs works out a node's CPUs from the numbers on its line, as Slurm does.
func countCPUs(numbers map[string]int) int {
	has := func(key string) bool { _, given := numbers[key]; return given }
	count := func(key string) int { return min(max(1, numbers[key]), 1<<16) }
	cpus, cores, threads := count("CPUs"), count("CoresPerSocket"), count("ThreadsPerCore")
	sockets := count("Boards")
	switch {
	case has("SocketsPerBoard"):
		sockets = min(sockets*count("SocketsPerBoard"), 1<<16)
	case has("Sockets"):
		sockets = count("Sockets")
	case has("CPUs") && cpus%(cores*threads) == 0:
		return cpus
	}
	if has("CPUs") && (cpus == sockets || cpus == sockets*cores) {
		return cpus
	}
	return sockets * cores * threads
}

// readNumber reads a number as Slurm does, where a final k means 1024.
func (lay *layout) readNumber(s setting) int {
	digits, inK := strings.CutSuffix(strings.ToLower(s.Value), "k")
	number, err := strconv.ParseUint(digits, 10, 30)
	if inK {
		number *= 1024
	}
	if err != nil || number >= 1<<30 {
		lay.refuse(s.At, "%s must be a whole number below 2^30, not %.40q", s.Key, s.Value)
	}
	return int(number)
}

// writeGroups puts the nodes in groups, and those in their partitions.
func (lay *layout) writeGroups() {
	taken := map[string]bool{}
	for _, members := range classify(slices.Concat(inLab(lay.nodes), omitted(lay.nodes)), func(n *node) string { return fmt.Sprint(n.shape.exact, n.gresLines()) }) {
		group := members[0].shape.group
		stem := cmp.Or(strings.TrimRight(members[0].labName, "0123456789-_"), "node")
		if lay.Full {
			stem = stem[:min(len(stem), config.LongestPackedName-len("-10000"))]
		}
		group.Name = unusedName(stem, taken)
		group.Names, group.Omitted = slurm.CompressHostList(labNames(inLab(members))), slurm.CompressHostList(labNames(omitted(members)))
		group.Gres = members[0].gresLines()
		for _, p := range members[0].partitions {
			lay.partitions[p].groups = append(lay.partitions[p].groups, group.Name)
		}
		lay.Config.Nodes = append(lay.Config.Nodes, group)
	}
}

// unusedName returns stem or, if that is taken, stem-2 and so on, and takes it.
func unusedName(stem string, taken map[string]bool) string {
	name := stem
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = stem[:min(len(stem), 56)] + "-" + strconv.Itoa(n)
	}
	taken[strings.ToLower(name)] = true
	return name
}

func labNames(nodes []*node) []string { return each(nodes, func(n *node) string { return n.labName }) }

// inLab returns those of the nodes that the lab has.
func inLab(nodes []*node) []*node { return those(nodes, func(n *node) bool { return n.isKept }) }

// recorded returns those that lab.yaml names: the lab's, and those that it omits.
func recorded(nodes []*node) []*node {
	return those(nodes, func(n *node) bool { return n.labName != "" })
}

func omitted(nodes []*node) []*node {
	return those(recorded(nodes), func(n *node) bool { return !n.isKept })
}
