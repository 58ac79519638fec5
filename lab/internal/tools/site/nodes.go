package site

import (
	"cmp"
	"fmt"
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

// A node is one of the site's nodes.
type node struct {
	name       string
	shape      *shape
	partitions []int32 // indexes into importer.partitions, in order
	leaf       int     // 1 + the index of its switch or block, or 0
	labName    string  // empty unless the lab has the node
	gresConf   []line  // the lines of gres.conf that apply to it, if the lab has it
	standsIn   bool    // for the site's dynamic nodes
}

// A shape is what one NodeName line says of its nodes, as a group with no name.
type shape struct {
	group     lab.NodeGroup
	features  []string
	otherGres []gres // all but the GPUs
	size      [3]int // CPUs, MiB of memory and GPUs
	at        Place
	// exact tells any two shapes apart. The others are coarser: hardware leaves out Weight, and gres all but the GRES.
	exact, hardware, gres string
}

// expand reads a host list.
func (im *importer) expand(s setting) ([]string, error) {
	names, err := slurm.ExpandHostList(s.value)
	if err != nil {
		return nil, s.at.errorf("%s: %w", s.key, err)
	}
	return names, im.spend(len(names), s.at)
}

func (im *importer) spend(names int, at Place) error {
	if im.expanded += names; im.expanded > maxExpanded {
		return at.errorf("the host lists so far stand for more than %d million names", maxExpanded/1_000_000)
	}
	return nil
}

func (im *importer) readNodes(lines []line) error {
	var defaults line
	for _, l := range lines {
		if strings.EqualFold(l[0].value, "DEFAULT") {
			defaults = l[1:].over(defaults)
			continue
		}
		names, err := im.expand(l[0])
		if err != nil {
			return err
		}
		if len(im.nodes)+len(names) > maxSiteNodes {
			return l[0].at.errorf("the NodeName lines so far declare more than a million nodes")
		}
		nodeShape, err := im.readShape(nodeSettings(l[1:], defaults), l[0].at)
		if err != nil {
			return err
		}
		for _, name := range names {
			if other := im.nodeByName[name]; other != nil {
				return l[0].at.errorf("the node %s is already declared at %s", name, other.shape.at)
			}
			n := &node{name: name, shape: nodeShape}
			im.nodes, im.nodeByName[name] = append(im.nodes, n), n
		}
	}
	im.SiteNodes = len(im.nodes)
	return nil
}

// nodeSettings returns what Slurm takes from a line and its defaults, with one spelling for each key.
// CPUs beats Procs even from DEFAULT. Feature beats Features only on its own level.
func nodeSettings(own, defaults line) line {
	var settings line
	for _, s := range own.over(defaults) {
		if !slices.ContainsFunc([]string{"CPUs", "Procs", "Feature", "Features"}, s.is) {
			settings = append(settings, setting{nodeOptions.spelling(s.key), s.value, s.at})
		}
	}
	addFirst := func(key string, candidates ...setting) {
		if i := slices.IndexFunc(candidates, func(s setting) bool { return s.key != "" }); i >= 0 {
			settings = append(settings, setting{key, candidates[i].value, candidates[i].at})
		}
	}
	from := func(l line, key string) setting { s, _ := l.get(key); return s }
	addFirst("CPUs", from(own, "CPUs"), from(defaults, "CPUs"), from(own, "Procs"), from(defaults, "Procs"))
	addFirst("Features", from(own, "Feature"), from(own, "Features"), from(defaults, "Feature"), from(defaults, "Features"))
	return settings
}

func (im *importer) readShape(settings line, at Place) (*shape, error) {
	result := &shape{at: at}
	group := lab.NodeGroup{Conf: lab.Settings{}}
	numbers := map[string]int{}
	for _, s := range settings {
		var err error
		switch s.key {
		case "CPUs", "RealMemory":
			numbers[s.key], err = parseNumber(s)
		case "Boards", "Sockets", "SocketsPerBoard", "CoresPerSocket", "ThreadsPerCore":
			numbers[s.key], err = parseNumber(s)
			group.Conf[s.key] = []string{strconv.Itoa(numbers[s.key])}
		case "Features":
			result.features = splitList(s.value)
		case "Gres":
			result.otherGres, err = im.readGres(s, &group)
		default:
			if im.admit(s, nodeOptions) {
				group.Conf[s.key] = []string{s.value}
			}
		}
		if err != nil {
			return nil, err
		}
	}
	group.CPUs = countCPUs(numbers)
	group.Memory = lab.Size(max(1, numbers["RealMemory"])) * lab.MiB
	if most := max(group.CPUs, numbers["CPUs"]); most > 65_533 {
		return nil, at.errorf("%d CPUs are more than Slurm allows on a node", most)
	}
	if given, isGiven := numbers["CPUs"]; isGiven && given != group.CPUs {
		im.rewrite(setting{"CPUs", strconv.Itoa(given), at}, strconv.Itoa(group.CPUs), "so does Slurm, when the number fits neither the sockets, the cores nor the threads")
	}

	result.size = [...]int{group.CPUs, int(group.Memory / lab.MiB), config.GPUs(group.GPUs).Total()}
	result.gres = fmt.Sprint(group.GPUs, group.Conf["Gres+"])
	weight := group.Conf["Weight"]
	delete(group.Conf, "Weight")
	result.hardware = fmt.Sprint(group.CPUs, group.Memory, result.gres, group.Conf, slices.Sorted(slices.Values(result.features)))
	result.exact = fmt.Sprint(result.hardware, weight)
	if weight != nil {
		group.Conf["Weight"] = weight
	}
	// As a key of conf, this replaces the features that the lab would add.
	group.Conf["Features"] = nil
	if len(result.features) > 0 {
		group.Conf["Features"] = []string{strings.Join(result.features, ",")}
	}
	result.group = group
	return result, nil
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

// parseNumber reads a number as Slurm does, where a final k means 1024.
func parseNumber(s setting) (int, error) {
	digits, inK := strings.CutSuffix(strings.ToLower(s.value), "k")
	number, err := strconv.ParseUint(digits, 10, 30)
	if inK {
		number *= 1024
	}
	if err != nil || number >= 1<<30 {
		return 0, s.at.errorf("%s must be a whole number below 2^30, not %.40q", s.key, s.value)
	}
	return int(number), nil
}

// writeGroups puts the lab's nodes in groups, and returns the names of the groups of each partition.
func (im *importer) writeGroups() [][]string {
	groupsOf := make([][]string, len(im.partitions))
	taken := map[string]bool{}
	for _, members := range classify(inLab(im.nodes), func(n *node) string { return fmt.Sprint(n.shape.exact, n.gresLines()) }) {
		group := members[0].shape.group
		stem := cmp.Or(strings.TrimRight(members[0].labName, "0123456789-_"), "node")
		if im.full {
			stem = stem[:min(len(stem), config.LongestPackedName-len("-10000"))]
		}
		group.Name = unusedName(stem, taken)
		group.Names, group.Gres = slurm.CompressHostList(labNames(members)), members[0].gresLines()
		for _, p := range members[0].partitions {
			groupsOf[p] = append(groupsOf[p], group.Name)
		}
		im.Config.Nodes = append(im.Config.Nodes, group)
	}
	return groupsOf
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

func labNames(nodes []*node) []string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.labName
	}
	return names
}

// inLab returns those of the nodes that the lab has.
func inLab(nodes []*node) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return n.labName == "" })
}
