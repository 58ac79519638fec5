package site

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const (
	// kindBudget, times the nodes kept of each kind, is the size that the lab should stay within.
	kindBudget  = 16
	maxLabNodes = 256
	// maxMinNodes is the highest MinNodes of a partition for which more nodes are kept.
	maxMinNodes = 8
)

// classify sorts nodes into kinds, in the order of their first nodes. Nodes are of
// one kind when they are in the same partitions and describe says the same of them.
func classify(nodes []*node, describe func(*node) string) [][]*node {
	var kinds [][]*node
	position := map[string]int{}
	var key []byte
	for _, n := range nodes {
		key = append(append(key[:0], describe(n)...), 0)
		for _, p := range n.partitions {
			key = binary.AppendUvarint(key, uint64(p))
		}
		i, known := position[string(key)]
		if !known {
			i, position[string(key)], kinds = len(kinds), len(kinds), append(kinds, nil)
		}
		kinds[i] = append(kinds[i], n)
	}
	return kinds
}

// sample returns the first keep nodes under each of the first so many switches.
func sample(kind []*node, keep, switches int) []*node {
	var kept []*node
	under := map[int]int{}
	for _, n := range kind {
		if count, seen := under[n.leaf]; count < keep && (seen || len(under) < switches) {
			under[n.leaf]++
			kept = append(kept, n)
		}
	}
	return kept
}

// shrink chooses the lab's nodes: a few of each kind, with a coarser idea of a kind for as long as they are too many.
func (im *importer) shrink() error {
	im.keep = cmp.Or(im.keep, DefaultKeep)
	usable := im.nodesInPartitions()
	budget := min(kindBudget*im.keep, maxLabNodes)
	exact := func(n *node) string { return n.shape.exact }
	hardware := func(n *node) string { return n.shape.hardware }
	var kinds [][]*node
	kept := map[*node]bool{}
	for _, level := range []struct {
		describe func(*node) string
		switches int
		alike    string
	}{
		{exact, 2, ""}, {exact, 1, ""}, {hardware, 1, "weights"},
		{func(n *node) string { return n.shape.gres }, 1, "sizes, features or weights"},
	} {
		clear(kept)
		kinds = classify(usable, level.describe)
		for _, kind := range kinds {
			chosen := sample(kind, im.keep, level.switches)
			if len(chosen) < im.keep {
				chosen = kind[:min(im.keep, len(kind))]
			}
			for _, n := range chosen {
				kept[n] = true
			}
		}
		if len(kept) <= budget {
			if level.alike != "" {
				im.report(Place{File: "slurm.conf"}, "counted nodes with different "+level.alike+" as one kind", whyBudget(budget))
			}
			break
		}
	}
	isOverBudget := len(kept) > budget
	if isOverBudget {
		clear(kept)
	}
	im.keepLargest(kept)
	if isOverBudget {
		cover(usable, kept)
		im.report(Place{File: "slurm.conf"}, "kept only the nodes that each partition needs to offer each of its GRES, and its largest", whyBudget(budget))
	}
	im.keepForFeatures(usable, kept, budget)
	im.keepForMinNodes(kept)
	if len(kept) > maxLabNodes {
		return fmt.Errorf("the partitions need %d nodes between them, and a lab can run %d: remove some partitions from the copy", len(kept), maxLabNodes)
	}
	im.nameLabNodes(kept)
	for _, kind := range kinds {
		stay := inLab(kind)
		if len(stay) < len(kind) {
			im.report(kind[0].shape.at, fmt.Sprintf("kept %s of the %d nodes %s", listNodes(stay), len(kind), listNodes(kind)),
				"a few nodes stand for each kind (--full keeps all)")
		}
	}
	return nil
}

func whyBudget(budget int) string {
	return fmt.Sprintf("the lab would have more than %d nodes (--keep raises that)", budget)
}

func listNodes(nodes []*node) string {
	if len(nodes) == 0 {
		return "none"
	}
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.name
	}
	return shorten(slurm.CompressHostList(names))
}

func (im *importer) nodesInPartitions() []*node {
	var usable, unusable []*node
	for _, n := range im.nodes {
		if len(n.partitions) > 0 {
			usable = append(usable, n)
		} else {
			unusable = append(unusable, n)
		}
	}
	if len(usable) == 0 {
		im.report(im.nodes[0].shape.at, "put the nodes in the partition main", "no partition of the site has a node")
		return im.nodes
	}
	if len(unusable) > 0 {
		im.report(unusable[0].shape.at, "left out "+listNodes(unusable), "no job can run on a node that is in no partition")
	}
	return usable
}

// keepLargest adds each partition's nodes with the most CPUs, memory and GPUs, whatever the budget:
// without them the lab would refuse jobs that the site takes.
func (im *importer) keepLargest(kept map[*node]bool) {
	for _, p := range im.partitions {
		for first := range len(shape{}.size) {
			order := func(a, b *node) int {
				return cmp.Or(cmp.Compare(a.shape.size[first], b.shape.size[first]), slices.Compare(a.shape.size[:], b.shape.size[:]))
			}
			var largest *node
			for _, n := range p.nodes {
				if largest == nil || order(n, largest) > 0 || order(n, largest) == 0 && kept[n] && !kept[largest] {
					largest = n
				}
			}
			if largest != nil {
				kept[largest] = true
			}
		}
	}
}

// cover adds a node only if it is the first to bring its GRES to one of its partitions.
func cover(nodes []*node, kept map[*node]bool) {
	type offer struct {
		partition int32
		gres      string
	}
	if len(kept) == 0 {
		kept[nodes[0]] = true
	}
	offered := map[offer]bool{}
	for n := range kept {
		for _, p := range n.partitions {
			offered[offer{p, n.shape.gres}] = true
		}
	}
	for _, kind := range classify(nodes, func(n *node) string { return n.shape.gres }) {
		for _, p := range kind[0].partitions {
			if o := (offer{p, kind[0].shape.gres}); !offered[o] {
				offered[o], kept[kind[0]] = true, true
			}
		}
	}
}

// keepForFeatures adds nodes, within the budget, for the features that no kept node has.
func (im *importer) keepForFeatures(nodes []*node, kept map[*node]bool, budget int) {
	seen := map[string]bool{}
	for n := range kept {
		for _, feature := range n.shape.features {
			seen[feature] = true
		}
	}
	var lost []string
	for _, n := range nodes {
		for _, feature := range n.shape.features {
			if seen[feature] {
				continue
			}
			seen[feature] = true
			if kept[n] || len(kept) < budget {
				kept[n] = true
			} else {
				lost = append(lost, feature)
			}
		}
	}
	if len(lost) > 0 {
		im.report(Place{File: "slurm.conf"}, fmt.Sprintf("kept no node for %d features: %s", len(lost), strings.Join(lost, ",")), whyBudget(budget))
	}
}

func (im *importer) keepForMinNodes(kept map[*node]bool) {
	for _, p := range im.partitions {
		least, err := strconv.Atoi(p.settings.value("MinNodes"))
		if err != nil || least > maxMinNodes {
			continue
		}
		for _, n := range p.nodes {
			if kept[n] {
				least--
			}
		}
		for _, n := range p.nodes {
			if least > 0 && !kept[n] {
				kept[n] = true
				least--
			}
		}
	}
}

var notInHostName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// nameLabNodes keeps each node's name, unless a container cannot have it.
func (im *importer) nameLabNodes(kept map[*node]bool) {
	im.LabNodes = len(kept)
	taken := map[string]bool{}
	var misnamed []*node
	for _, n := range im.nodes {
		switch {
		case !kept[n]:
		case naming.CheckHost(n.name) != nil || taken[strings.ToLower(n.name)]:
			misnamed = append(misnamed, n)
		default:
			n.labName = unusedName(n.name, taken)
		}
	}
	for _, n := range misnamed {
		why := "host names are the same in any letter case"
		if err := naming.CheckHost(n.name); err != nil {
			why, _, _ = strings.Cut(err.Error(), ": ")
		}
		host, _, _ := strings.Cut(n.name, ".")
		stem := notInHostName.ReplaceAllString(host, "-")
		if naming.CheckHost(stem) != nil {
			stem = "node-" + stem[:min(len(stem), 50)]
		}
		n.labName = unusedName(stem, taken)
		im.report(n.shape.at, fmt.Sprintf("renamed the node %s to %s", shorten(n.name), n.labName), why)
	}
}
