// Package site turns a copy of a site's /etc/slurm into a lab that keeps the site's policy.
package site

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// DefaultKeep is enough nodes of a kind for a job that spans two.
const DefaultKeep = 2

// Options steer an import.
type Options struct {
	// Slurm is the lab's Slurm version. Options that it does not have are removed.
	Slurm string
	// Keep is how many nodes of each kind stay. Zero means DefaultKeep.
	// With Full it is how many of each kind are always up, and zero means all that a lab can run.
	Keep int
	// Full keeps every node.
	Full bool
	// KeepSecrets copies scripts as they are, and the text files that they mention.
	KeepSecrets bool
}

// A Lab is the result of an import.
type Lab struct {
	Config lab.Config
	// Changes are all the ways in which the lab differs from the site.
	Changes []Change
	// SiteNodes and LabNodes count the nodes before and after, and OnDemand those of the lab that are not always up.
	SiteNodes, LabNodes, OnDemand int

	// sources gives, for an entry of Config.Files that is a further copy, the file that it is a copy of.
	sources map[string]string
}

// A Change is one difference from the site, with its reason.
type Change struct {
	At        Place
	What, Why string
	// More counts further lines on which the same change was made.
	More int
}

func (c Change) String() string {
	more := ""
	if c.More > 0 {
		more = fmt.Sprintf(" (on %d lines)", c.More+1)
	}
	return fmt.Sprintf("%s: %s%s: %s", c.At, c.What, more, c.Why)
}

type importer struct {
	Lab
	folder      *folder
	release     slurm.Version
	keep        int
	full        bool
	keepSecrets bool

	nodes      []*node
	nodeByName map[string]*node
	partitions []*partition
	expanded   int // names that host lists have stood for
	topology   topology
	// enforcesCgroups is whether the site has the plugin that cgroup.conf steers.
	enforcesCgroups bool
	// takesDynamicNodes is whether nodes that slurm.conf does not declare can join the site.
	takesDynamicNodes bool
	gresTypes         []string

	scripts                 map[string]bool // the files of the folder that were copied
	namedAccounts, namedQOS []named
	namedGroups             []named
	mayLogIn                map[string]bool // the dump's users whose names a lab can have

	repeats map[[2]string]*repeat
}

// A repeat finds a change again when a later line needs the same one.
type repeat struct {
	index int
	seen  map[Place]bool
}

// Import reads the folder. It writes nothing.
func Import(dir string, options Options) (*Lab, error) {
	if err := platform.CheckVersion(options.Slurm); err != nil {
		return nil, err
	}
	f, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	im := &importer{
		folder: f, release: releaseOf(options.Slurm), keep: options.Keep, full: options.Full, keepSecrets: options.KeepSecrets,
		Lab: Lab{sources: map[string]string{}}, scripts: map[string]bool{}, mayLogIn: map[string]bool{},
		nodeByName: map[string]*node{}, repeats: map[[2]string]*repeat{},
	}
	im.Config = lab.Config{
		Slurm: options.Slurm, Isolated: true, Files: map[string]lab.File{},
		Conf: lab.Conf{Slurm: lab.Settings{}, Cgroup: lab.Settings{}},
	}
	if err := im.run(); err != nil {
		return nil, err
	}
	im.sortChanges()
	return &im.Lab, nil
}

func (im *importer) run() error {
	lines, err := im.readConf("slurm.conf")
	if err != nil {
		return err
	}
	var global line
	var nodeLines, setLines, partitionLines []line
	for _, l := range lines {
		switch strings.ToLower(l[0].key) {
		case "nodename":
			nodeLines = append(nodeLines, l)
		case "nodeset":
			setLines = append(setLines, l)
		case "partitionname":
			partitionLines = append(partitionLines, l)
		case "downnodes":
			im.remove(l[0], whyNodeState)
		case "frontendname", "poweraction":
			im.remove(l[0], whyHardware)
		default:
			global = append(global, l...)
		}
	}
	_, hasNodeLimit := global.get("MaxNodeCount")
	im.gresTypes = splitList(global.value("GresTypes"))
	if err := im.readNodes(nodeLines); err != nil {
		return err
	}
	im.takesDynamicNodes = hasNodeLimit || len(im.nodes) == 0
	if err := im.readPartitions(partitionLines, setLines); err != nil {
		return err
	}
	if err := im.readTopology(global); err != nil {
		return err
	}
	choose := im.shrink
	if im.full {
		choose = im.keepAll
	}
	if err := choose(); err != nil {
		return err
	}
	if err := im.readGresConf(); err != nil {
		return err
	}
	im.writePartitions(im.writeGroups())
	im.writeTopology()
	im.importSettings(global)
	if im.full {
		im.pack()
		im.lengthenTimers(global)
	}
	im.importJobComp(global)
	if err := cmp.Or(im.importCgroupConf(), im.importPrivateTmp(global), im.importBurstBuffer()); err != nil {
		return err
	}
	dump, err := im.findDump()
	if err != nil {
		return err
	}
	im.folder.used[dump] = true
	im.readPartitionNames()
	im.followMentions()
	if err := im.importAccounts(dump, global); err != nil {
		return err
	}
	if err := im.importUnixGroups(global, dump != ""); err != nil {
		return err
	}
	if err := im.makeStartable(global); err != nil {
		return err
	}
	im.reportUnusedFiles()
	im.report(Place{File: "lab.yaml"}, "set isolated: true", "the site's scripts must not reach its production systems")
	return nil
}

func (im *importer) report(at Place, what, why string) {
	im.Changes = append(im.Changes, Change{At: at, What: what, Why: why})
}

// reportRepeated reports a change once, however many lines need it. Subject tells changes apart.
func (im *importer) reportRepeated(subject string, at Place, what, why string) {
	key := [2]string{strings.ToLower(subject), why}
	switch earlier := im.repeats[key]; {
	case earlier == nil:
		im.repeats[key] = &repeat{len(im.Changes), map[Place]bool{at: true}}
		im.report(at, what, why)
	case !earlier.seen[at]:
		earlier.seen[at] = true
		im.Changes[earlier.index].More++
	}
}

func (im *importer) remove(s setting, why string) {
	im.reportRepeated(s.key, s.at, "removed "+s.shown(), why)
}

func (im *importer) rewrite(s setting, value, why string) {
	im.reportRepeated(s.key+"="+value, s.at, fmt.Sprintf("changed %s to %s", s.shown(), shorten(value)), why)
}

// sortChanges puts slurm.conf first, and each file's changes in the order of its lines.
func (im *importer) sortChanges() {
	file := func(c Change) string { return strings.TrimPrefix(c.At.File, "slurm.conf") }
	slices.SortStableFunc(im.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(file(a), file(b)), cmp.Compare(a.At.Line, b.At.Line))
	})
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > 100 {
		return string(runes[:97]) + "..."
	}
	return text
}
