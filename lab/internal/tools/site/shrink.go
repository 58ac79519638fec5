package site

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const (
	// kindBudget, times the nodes kept of each kind, is the size that the lab should stay within.
	kindBudget = 16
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

func (lay *layout) choose() {
	if lay.Full {
		lay.keepAll()
	} else {
		lay.shrink(cmp.Or(lay.Keep, DefaultKeep))
	}
}

// shrink chooses the lab's nodes: a few of each kind, with a coarser idea of a kind for as long as they are too many.
func (lay *layout) shrink(keep int) {
	usable := lay.nodesInPartitions()
	budget := min(kindBudget*keep, config.MaxRunningNodes)
	exact := func(n *node) string { return n.shape.exact }
	hardware := func(n *node) string { return n.shape.hardware }
	var kinds [][]*node
	kept := map[*node]bool{}
	// If all of a kind's kept nodes were reserved, or none, the lab would take other jobs than the site.
	byReservation := func(n *node) string { return n.shape.exact + n.reservations }
	for _, level := range []struct {
		describe func(*node) string
		switches int
		alike    string
	}{
		{byReservation, 2, ""}, {byReservation, 1, ""}, {exact, 1, ""}, {hardware, 1, "weights or reservations"},
		{func(n *node) string { return n.shape.gres }, 1, "sizes, features or weights"},
	} {
		clear(kept)
		kinds = classify(usable, level.describe)
		for _, kind := range kinds {
			chosen := sample(kind, keep, level.switches)
			if len(chosen) < keep {
				chosen = kind[:min(keep, len(kind))]
			}
			for _, n := range chosen {
				kept[n] = true
			}
		}
		if len(kept) <= budget {
			if level.alike != "" {
				lay.report(confFile, "counted nodes with different "+level.alike+" as one kind", whyBudget(budget))
			}
			break
		}
	}
	isOverBudget := len(kept) > budget
	if isOverBudget {
		clear(kept)
	}
	lay.keepLargest(kept)
	if isOverBudget {
		cover(usable, kept)
		lay.report(confFile, "kept only the nodes that each partition needs to offer each of its GRES, and its largest", whyBudget(budget))
	}
	lay.keepForFeatures(usable, kept, budget)
	lay.keepForMinNodes(kept)
	if len(kept) > config.MaxRunningNodes {
		lay.check(fmt.Errorf("the partitions need %d nodes between them, and a lab can run %d: remove some partitions from the copy", len(kept), config.MaxRunningNodes))
	}
	lay.keep(those(lay.nodes, func(n *node) bool { return kept[n] }))
	for _, kind := range kinds {
		stay := inLab(kind)
		if len(stay) < len(kind) {
			lay.report(kind[0].shape.at, fmt.Sprintf("kept %s of the %d nodes %s", listNodes(stay), len(kind), listNodes(kind)),
				"a few nodes stand for each kind (--full keeps all)")
		}
	}
}

func whyBudget(budget int) string {
	return fmt.Sprintf("the lab would have more than %d nodes (--keep raises that)", budget)
}

func listNodes(nodes []*node) string {
	return cmp.Or(shorten(slurm.CompressHostList(each(nodes, func(n *node) string { return n.name }))), "none")
}

func (n *node) isUnused() bool { return len(n.partitions) == 0 }

func (lay *layout) nodesInPartitions() []*node {
	unused := those(lay.nodes, (*node).isUnused)
	if len(unused) == len(lay.nodes) {
		lay.report(lay.nodes[0].shape.at, "put the nodes in the partition main", "no partition of the site has a node")
		return lay.nodes
	}
	if len(unused) > 0 {
		lay.report(unused[0].shape.at, "left out "+listNodes(unused), "no job can run on a node that is in no partition")
	}
	return slices.DeleteFunc(slices.Clone(lay.nodes), (*node).isUnused)
}

// keepLargest adds each partition's nodes with the most CPUs, memory and GPUs, whatever the budget:
// without them the lab would refuse jobs that the site takes.
func (lay *layout) keepLargest(kept map[*node]bool) {
	for _, p := range those(lay.partitions, func(p *partition) bool { return len(p.nodes) > 0 }) {
		for first := range len(shape{}.size) {
			largest := slices.MaxFunc(p.nodes, func(a, b *node) int {
				return cmp.Or(cmp.Compare(a.shape.size[first], b.shape.size[first]), slices.Compare(a.shape.size[:], b.shape.size[:]))
			})
			if !slices.ContainsFunc(p.nodes, func(n *node) bool { return n.shape.size == largest.shape.size && kept[n] }) {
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

func featuresOf(nodes iter.Seq[*node]) map[string]bool {
	features := map[string]bool{}
	for n := range nodes {
		for _, feature := range n.shape.features {
			features[feature] = true
		}
	}
	return features
}

// keepForFeatures adds nodes, within the budget, for the features that no kept node has.
func (lay *layout) keepForFeatures(nodes []*node, kept map[*node]bool, budget int) {
	seen := featuresOf(maps.Keys(kept))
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
		lay.report(confFile, fmt.Sprintf("kept no node for %d features: %s", len(lost), strings.Join(lost, ",")), whyBudget(budget))
	}
}

func (lay *layout) keepForMinNodes(kept map[*node]bool) {
	for _, p := range lay.partitions {
		least, err := strconv.Atoi(p.settings.Value("MinNodes"))
		if err != nil || least > maxMinNodes {
			continue
		}
		spare := those(p.nodes, func(n *node) bool { return !kept[n] })
		lacking := least - (len(p.nodes) - len(spare))
		for _, n := range spare[:min(max(0, lacking), len(spare))] {
			kept[n] = true
		}
	}
}

var notInHostName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// keep gives the lab these nodes, and records the others.
func (lay *layout) keep(kept []*node) {
	lay.LabNodes = len(kept)
	for _, n := range kept {
		n.isKept = true
	}
	taken := map[string]bool{}
	lay.nameNodes(kept, taken)
	if lay.Config.SiteTooLarge = lay.Config.SiteTooLarge || len(lay.nodes) > config.MaxDeclaredNodes; lay.Config.SiteTooLarge && !lay.Full {
		return
	}
	lay.nameNodes(those(lay.nodes, func(n *node) bool { return !n.isKept }), taken)
	if unused := those(lay.nodes, (*node).isUnused); len(unused) > 0 && len(unused) < len(lay.nodes) {
		lay.setAside(unused)
	}
}

// nameNodes keeps each node's name, unless a container cannot have it.
func (lay *layout) nameNodes(nodes []*node, taken map[string]bool) {
	var misnamed []*node
	for _, n := range nodes {
		if naming.CheckHost(n.name) != nil || taken[strings.ToLower(n.name)] {
			misnamed = append(misnamed, n)
		} else {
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
		if n.isKept {
			lay.report(n.shape.at, fmt.Sprintf("renamed the node %s to %s", shorten(n.name), n.labName), why)
		}
	}
	if len(misnamed) > 0 && !misnamed[0].isKept {
		lay.report(misnamed[0].shape.at, "renamed the omitted nodes "+listNodes(misnamed), "a container cannot have those names")
	}
}
