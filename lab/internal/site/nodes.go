package site

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/naming"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const (
	maxSiteNodes = 1_000_000
	// maxExpanded bounds the work of all host lists together, such as a thousand partitions of every node.
	maxExpanded = 30 * maxSiteNodes
	maxGPUs     = 64

	whyNodeState = "every node of the lab starts up and idle"
)

// A node is one of the site's nodes.
type node struct {
	name       string
	shape      *shape
	partitions []int32 // indexes into importer.partitions, in order
	leaf       int     // 1 + the index of its switch or block, or 0
	labName    string  // empty unless the lab has the node
}

// A shape is what one NodeName line says of its nodes, as a group with no name.
type shape struct {
	group lab.NodeGroup
	at    Place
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
		settings := canonicalNodeKeys(l[1:]).over(defaults)
		if strings.EqualFold(l[0].value, "DEFAULT") {
			defaults = settings
			continue
		}
		names, err := im.expand(l[0])
		if err != nil {
			return err
		}
		if len(im.nodes)+len(names) > maxSiteNodes {
			return l[0].at.errorf("the NodeName lines so far declare more than a million nodes")
		}
		nodeShape, err := im.readShape(settings, l[0].at)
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
	if len(im.nodes) == 0 {
		return fmt.Errorf("slurm.conf declares no node: add a NodeName line for each kind of node that the site has")
	}
	return nil
}

// canonicalNodeKeys gives each key one spelling, so that a line overrides DEFAULT under either name.
func canonicalNodeKeys(l line) line {
	for i, s := range l {
		switch {
		case s.is("Procs"):
			l[i].key = "CPUs"
		case s.is("Feature"):
			l[i].key = "Features"
		default:
			l[i].key = nodeOptions.spelling(s.key)
		}
	}
	return l
}

func (im *importer) readShape(settings line, at Place) (*shape, error) {
	group := lab.NodeGroup{Conf: lab.Settings{}}
	numbers := map[string]int{}
	for _, s := range settings {
		switch s.key {
		case "CPUs", "RealMemory", "Boards", "Sockets", "SocketsPerBoard", "CoresPerSocket", "ThreadsPerCore":
			number, err := parseNumber(s)
			if err != nil {
				return nil, err
			}
			numbers[s.key] = number
			if s.key != "CPUs" && s.key != "RealMemory" {
				group.Conf[s.key] = []string{strconv.Itoa(number)}
			}
		case "Features":
			group.Features = im.readFeatures(s)
		case "Gres":
			if err := im.readGres(s, &group); err != nil {
				return nil, err
			}
		default:
			if im.admit(s, nodeOptions) {
				group.Conf[s.key] = []string{s.value}
			}
		}
	}
	// These are Slurm's defaults, which are not the lab's.
	count := func(key string) int { return min(max(1, numbers[key]), 1<<15) }
	sockets := cmp.Or(numbers["Sockets"], count("Boards")*count("SocketsPerBoard"))
	group.CPUs = cmp.Or(numbers["CPUs"], min(sockets, 1<<16)*count("CoresPerSocket")*count("ThreadsPerCore"))
	group.Memory = lab.Size(max(1, numbers["RealMemory"])) * lab.MiB
	if group.CPUs > 65_533 {
		return nil, at.errorf("%d CPUs are more than Slurm allows on a node", group.CPUs)
	}

	s := &shape{group: group, at: at, gres: fmt.Sprint(group.GPUs, group.Conf["Gres+"])}
	weight := group.Conf["Weight"]
	delete(group.Conf, "Weight")
	s.hardware = fmt.Sprint(group.CPUs, group.Memory, s.gres, group.Conf, slices.Sorted(slices.Values(group.Features)))
	s.exact = fmt.Sprint(s.hardware, weight)
	if weight != nil {
		group.Conf["Weight"] = weight
	}
	return s, nil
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

func (im *importer) readFeatures(s setting) []string {
	var features []string
	for _, feature := range splitList(s.value) {
		if err := naming.Feature.Check(feature); err != nil {
			im.reportRepeated(feature, s.at, "removed the feature "+shorten(feature), err.Error())
		} else if !slices.Contains(features, feature) {
			features = append(features, feature)
		}
	}
	return features
}

var socketsSuffix = regexp.MustCompile(`\(S:[^)]*\)`)

// readGres makes GPUs fake ones. Other resources are only counted, so they need no device.
func (im *importer) readGres(s setting, group *lab.NodeGroup) error {
	var others []string
	gpus, total := lab.GPUs{}, 0
	for _, entry := range splitList(socketsSuffix.ReplaceAllString(s.value, "")) {
		parts := slices.DeleteFunc(strings.Split(entry, ":"), func(part string) bool { return part == "no_consume" })
		if len(parts) == 0 || !strings.EqualFold(parts[0], "gpu") {
			others = append(others, entry)
			continue
		}
		count, gpuType := 1, ""
		if number, err := strconv.ParseUint(parts[len(parts)-1], 10, 30); err == nil {
			count, parts = int(number), parts[:len(parts)-1]
		}
		if len(parts) > 1 {
			gpuType = parts[1]
		}
		if err := naming.GPUType.CheckOptional(gpuType); err != nil || len(parts) > 2 {
			return s.at.errorf("Gres: %.40q is not of the form gpu:COUNT or gpu:TYPE:COUNT", entry)
		}
		if strings.Contains(entry, ":no_consume") {
			im.reportRepeated(entry, s.at, "removed no_consume from "+entry, "a job owns the fake GPUs that it is given")
		}
		if total+count > maxGPUs {
			count = maxGPUs - total
			im.reportRepeated(entry, s.at, fmt.Sprintf("cut %s to %d", entry, count), "a lab node has at most 64 GPUs")
		}
		if total += count; count > 0 {
			gpus[gpuType] += count
		}
	}
	if untyped := gpus[""]; untyped > 0 && len(gpus) > 1 {
		delete(gpus, "")
		gpus["other"] += untyped
		im.reportRepeated(s.key, s.at, `gave the type "other" to the untyped GPUs`, "a node cannot have both typed and untyped GPUs")
	}
	if len(gpus) > 0 {
		group.GPUs = gpus
	}
	if len(others) > 0 {
		group.Conf["Gres+"] = []string{strings.Join(others, ",")}
	}
	return nil
}

// writeGroups puts the lab's nodes in groups, and returns the names of the groups of each partition.
func (im *importer) writeGroups() [][]string {
	groupsOf := make([][]string, len(im.partitions))
	taken := map[string]bool{}
	// A group's name becomes a feature of its nodes, so it must not be one of the site's.
	for _, n := range im.labNodes() {
		for _, feature := range n.shape.group.Features {
			taken[strings.ToLower(feature)] = true
		}
	}
	for _, members := range classify(im.labNodes(), func(n *node) string { return n.shape.exact }) {
		group := members[0].shape.group
		stem := cmp.Or(strings.TrimRight(members[0].labName, "0123456789-_"), "node")
		group.Name = unusedName(stem, taken)
		names := make([]string, len(members))
		for i, n := range members {
			names[i] = n.labName
		}
		group.Names = slurm.CompressHostList(names)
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

func (im *importer) labNodes() []*node {
	return slices.DeleteFunc(slices.Clone(im.nodes), func(n *node) bool { return n.labName == "" })
}
