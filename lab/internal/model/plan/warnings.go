package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// accountingKeys come and go with a lab's accounting, limits and GPUs, so to remove one beforehand is no slip.
var accountingKeys = []string{"AccountingStoreFlags", "AccountingStorageEnforce", "AccountingStorageTRES"}

// SettingWarnings names each setting of the user's that will not do what it seems to.
func (p *Lab) SettingWarnings() []string {
	bare := *p
	bare.Config.Conf = config.Conf{}
	conf := p.Config.Conf
	warnings := slices.Concat(
		idleRemovals("conf.slurm", conf.Slurm, slices.Concat(strings.Fields(bare.SlurmSettings().Lines()), accountingKeys)),
		idleRemovals("conf.cgroup", conf.Cgroup, strings.Fields(bare.cgroupConf())),
		idleRemovals("conf.gres", conf.Gres, nil),
		idleRemovals("conf.acct_gather", conf.AcctGather, strings.Fields(bare.acctGatherConf())),
		idleRemovals("conf.slurmdbd", conf.Slurmdbd, strings.Fields(bare.SlurmdbdSettings().Lines())),
	)
	for _, group := range p.Config.Nodes {
		settings := group.Conf
		group.Conf = nil
		own := strings.Fields(nodeShape(group, group.Name).Line())
		warnings = append(warnings, idleRemovals("nodes."+group.Name+".conf", settings, own)...)
	}
	for i, partition := range p.Config.Partitions {
		own := []string{"Nodes"}
		if i == 0 {
			own = append(own, "Default")
		}
		warnings = append(warnings, idleRemovals("partitions."+partition.Name+".conf", partition.Conf, own)...)
	}
	return slices.Concat(warnings, p.emptyPartitions(), p.lostScripts(), p.threadWarnings(), p.RootlessWarnings())
}

// emptyPartitions warns of them, since a test that expects a refusal there passes for the wrong reason.
// A partition that sets Nodes itself is as its author meant it.
func (p *Lab) emptyPartitions() (warnings []string) {
	for _, partition := range p.Config.Partitions {
		setsNodes := slices.ContainsFunc(slices.Collect(maps.Keys(partition.Conf)), func(key string) bool {
			return strings.EqualFold(strings.TrimSuffix(key, "+"), "Nodes")
		})
		hasAdded := slices.ContainsFunc(p.Added, func(node config.NodeGroup) bool { return node.Partition == partition.Name })
		if !setsNodes && !hasAdded && len(p.membersOf(partition)) == 0 {
			warnings = append(warnings, fmt.Sprintf("partition %s has no nodes, so no job can run in it: list node groups under its key groups", partition.Name))
		}
	}
	return warnings
}

// lostScripts warns of several prologs or epilogs, where Slurm reads only one.
func (p *Lab) lostScripts() []string {
	if p.Version() >= slurm.V2302 {
		return nil
	}
	var warnings []string
	settings := p.SlurmSettings()
	for _, key := range []string{"Prolog", "Epilog", "PrologSlurmctld", "EpilogSlurmctld"} {
		if len(settings.Values(key)) > 1 {
			warnings = append(warnings, fmt.Sprintf("conf.slurm.%s has several values, and Slurm %s runs only the last", key, p.SlurmVersion))
		}
	}
	return warnings
}

// idleRemovals warns of each key that settings removes, and that own lacks. Those are the lab's, as "Key" or "Key=value".
func idleRemovals(place string, settings config.Settings, own []string) []string {
	isOwn := map[string]bool{}
	for _, pair := range own {
		key, _, _ := strings.Cut(pair, "=")
		isOwn[strings.ToLower(key)] = true
	}
	var warnings []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if len(settings[key]) == 0 && !isOwn[strings.ToLower(key)] {
			warnings = append(warnings, fmt.Sprintf("%s.%s removes nothing, because the lab does not set that key there: check its spelling, or give it a value", place, key))
		}
	}
	return warnings
}
