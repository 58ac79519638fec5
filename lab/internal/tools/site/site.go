// Package site turns a copy of a site's /etc/slurm into a lab that keeps the site's policy.
package site

import (
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/yamlfile"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/tools/site/confdir"
	"github.com/slurmlab/slurmlab/lab/internal/tools/site/mention"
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

// A draft is the lab so far, with what each part of an import needs.
// The parts are the layout of nodes, the scripts, the other settings, accounting, and reservations.
type draft struct {
	Lab
	Options
	folder  *confdir.Folder
	release slurm.Version
	// global has the settings of slurm.conf that are of no node or partition.
	global  line
	repeats map[[2]string]*repeat
	// withheld are the files that a script or a setting names, and that were not copied.
	withheld []string
	// refusal is the site's first mistake. The step that finds it may go on, but no other starts.
	refusal error
}

// Import reads the folder. It writes nothing.
func Import(dir string, options Options) (*Lab, error) {
	if err := platform.CheckVersion(options.Slurm); err != nil {
		return nil, err
	}
	l, err := importSite(dir, options, false)
	if err != nil {
		return nil, err
	}
	if text, err := l.labYAML(); err != nil || len(text) <= yamlfile.MaxMiB<<20 {
		return l, err
	}
	return importSite(dir, options, true)
}

// importSite records the nodes and users that the lab goes without, unless the site is too large for that.
func importSite(dir string, options Options, isTooLarge bool) (*Lab, error) {
	f, err := confdir.Open(dir)
	if err != nil {
		return nil, err
	}
	d := &draft{Lab: Lab{sources: map[string]string{}}, Options: options, folder: f, release: releaseOf(options.Slurm), repeats: map[[2]string]*repeat{}}
	d.Config = lab.Config{
		Slurm: options.Slurm, Isolated: true, SiteTooLarge: isTooLarge, Files: map[string]lab.File{},
		Conf: lab.Conf{Slurm: lab.Settings{}, Cgroup: lab.Settings{}},
	}
	nodes := &layout{draft: d, lines: map[string][]line{}, nodeByName: map[string]*node{}}
	programs := &scripts{draft: d, copied: map[string]bool{}}
	conf := &settings{d, nodes, programs}
	accounts := &accounting{draft: d, layout: nodes, named: map[mention.Kind][]named{}, mayLogIn: map[string]bool{}}
	reserved := &reservations{draft: d, layout: nodes, accounting: accounts}
	programs.named = accounts.named
	for _, step := range []func(){
		nodes.readSlurmConf, nodes.readNodes, nodes.readPartitions, nodes.readTopology, reserved.read,
		nodes.choose, nodes.readGresConf, nodes.writeGroups, nodes.writePartitions, nodes.writeTopology,
		conf.importGlobal, nodes.pack, conf.importJobComp, conf.importCgroupConf, conf.importPrivateTmp, conf.importBurstBuffer, conf.importContainers,
		accounts.findFiles, accounts.readPartitionNames, programs.followMentions, accounts.importAccounts, accounts.importUnixGroups,
		reserved.write, conf.importSlurmdbdConf, conf.makeStartable, d.reportUnusedFiles, nodes.recordLeftOut,
	} {
		if step(); d.refusal != nil {
			return nil, d.refusal
		}
	}
	d.report(labFile, "set isolated: true", "the site's scripts must not reach its production systems")
	if d.Config.SiteTooLarge {
		d.report(labFile, "recorded only the nodes and members of groups that the lab has", "the whole site is more than a lab.yaml can hold, so no comparison can use it")
	}
	d.sortChanges()
	return &d.Lab, nil
}

// confText is one of Slurm's Key=Value files.
func confText(lines []line) lab.File {
	var text strings.Builder
	for _, l := range lines {
		var conf slurm.Conf
		for _, s := range l {
			conf.Set(s.Key, s.Value)
		}
		text.WriteString(conf.Line() + "\n")
	}
	return lab.File{Content: []byte(text.String())}
}

// removeLabDefaults is for keys whose default in a lab would be a policy that the site does not have.
func (d *draft) removeLabDefaults(keys ...string) {
	for _, key := range keys {
		if _, set := d.Config.Conf.Slurm[key]; !set {
			d.Config.Conf.Slurm[key] = nil
		}
	}
}

// trackTRES adds resources to those that the controller counts.
func (d *draft) trackTRES(names []string, at Place, why string) {
	const key = "AccountingStorageTRES"
	tracked := splitList(strings.Join(d.Config.Conf.Slurm[key], ","))
	for _, name := range names {
		if !slices.ContainsFunc(tracked, func(other string) bool { return strings.EqualFold(other, name) }) {
			tracked = append(tracked, name)
			d.Config.Conf.Slurm[key] = listValue(tracked)
			d.report(at, "added "+name+" to "+key, why)
		}
	}
}
