package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const (
	launchSeconds = 300
	awaitNodes    = ScriptDir + "/await-nodes"
)

// Pools are the elastic groups.
func (p *Lab) Pools() []config.NodeGroup {
	return slices.DeleteFunc(slices.Clone(p.Config.Nodes), func(g config.NodeGroup) bool { return !g.Elastic() })
}

// HasPools reports whether the lab has an elastic group.
func (p *Lab) HasPools() bool { return slices.ContainsFunc(p.Config.Nodes, config.NodeGroup.Elastic) }

// LaunchLimit is how long a launch may take.
func (p *Lab) LaunchLimit() time.Duration {
	return time.Duration(launchSeconds*p.TimeScale) * time.Second
}

// setPowerSaving makes Slurm ask for the nodes above each group's Count, and give them back.
func (p *Lab) setPowerSaving(conf *slurm.Conf) {
	if !p.HasPools() {
		return
	}
	conf.Set("ResumeProgram", ScriptDir+"/power-up")
	conf.Set("SuspendProgram", ScriptDir+"/power-down")
	conf.Set("ResumeTimeout", p.seconds(launchSeconds))
	// This may be short: a node's next launch waits until its old container is gone.
	conf.Set("SuspendTimeout", "1")
	conf.Set("ResumeRate", "0")
	conf.Set("SuspendRate", "0")
	conf.Set("PrologSlurmctld", awaitNodes)
	if p.Version() < slurm.V2302 {
		conf.Set("PrivateData", "cloud") // or powered-down nodes are not listed
	}
	if idle := p.commonIdle(); idle > 0 {
		conf.Set("SuspendTime", wholeSeconds(idle))
	}
}

// keepPowerSaving restores what pools need from keys that the user has set for another purpose.
func (p *Lab) keepPowerSaving(conf *slurm.Conf) {
	if !p.HasPools() {
		return
	}
	// Every node's name is in /etc/hosts; and Slurm looks for idle nodes each second, not each tenth.
	users := conf.Get("SlurmctldParameters")
	conf.Set("SlurmctldParameters", "cloud_dns,power_save_interval=0")
	conf.Extend("SlurmctldParameters", users)

	// Slurm would run several side by side, and let the job go when the first has ended.
	if len(p.usersPrologs()) > 0 {
		conf.Set("PrologSlurmctld", awaitNodes)
	}
	if p.commonIdle() == 0 {
		return
	}
	conf.Extend("SuspendExcStates", "DYNAMIC_NORM") // nodes that are added to a running lab
	// The lab's come last: a count in the user's, as in "gpu[2-4]:1", covers the names before it.
	if exempt := strings.Trim(conf.Get("SuspendExcNodes")+","+slurm.CompressHostList(p.alwaysUpNodes()), ","); exempt != "" {
		conf.Set("SuspendExcNodes", exempt)
	}
}

// usersPrologs are the user's PrologSlurmctld programs, which the lab's runs first.
func (p *Lab) usersPrologs() []string {
	return slurm.ConfOf(p.Config.Conf.Slurm).Values("PrologSlurmctld")
}

// commonIdle is the SuspendTime of the whole cluster: the shortest of any pool.
// It is 0 before Slurm 23.02, which could not exempt added nodes from it.
func (p *Lab) commonIdle() time.Duration {
	if p.Version() < slurm.V2302 {
		return 0
	}
	return slices.MinFunc(p.Pools(), func(a, b config.NodeGroup) int { return cmp.Compare(a.Idle, b.Idle) }).Idle
}

// idleLines gives each other idle time a partition that takes no jobs: Slurm keeps that time by partition.
func (p *Lab) idleLines() string {
	nodes := map[time.Duration][]string{}
	for _, group := range p.Pools() {
		if group.Idle != p.commonIdle() {
			nodes[group.Idle] = append(nodes[group.Idle], group.HostNames()[group.Count:]...)
		}
	}
	var text strings.Builder
	for _, idle := range slices.Sorted(maps.Keys(nodes)) {
		fmt.Fprintf(&text, "PartitionName=slurmlab-idle-%s Nodes=%s SuspendTime=%[1]s Hidden=YES State=INACTIVE\n",
			wholeSeconds(idle), slurm.CompressHostList(nodes[idle]))
	}
	return text.String()
}

var (
	describesGres = regexp.MustCompile(`(?i)^[^#]*\bName=`)
	namesNodes    = regexp.MustCompile(`(?i)^[^#]*\bNodeName=`)
	autoDetects   = regexp.MustCompile(`(?i)\bAutoDetect\s*=\s*\S+`)
)

// controllerGresConf describes the devices of on-demand nodes, which the controller hands out before any slurmd
// has reported them. Without it, it rejects a node that comes up under a GPU job: "count changed and jobs are using them".
func (p *Lab) controllerGresConf() string {
	common := p.commonGres()
	if len(p.Pools()) == 0 {
		return common
	}
	var text strings.Builder
	describe := func(names []string, group config.NodeGroup) {
		if len(names) == 0 {
			return
		}
		for _, line := range p.foretoldGres(names[0], group) {
			if namesNodes.MatchString(line) {
				text.WriteString(line + "\n")
			} else if describesGres.MatchString(line) {
				text.WriteString("NodeName=" + slurm.CompressHostList(names) + " " + line + "\n")
			}
		}
	}
	for _, group := range p.Pools() {
		var rest []string
		for _, name := range group.HostNames()[group.Count:] {
			if _, isKept := p.Kept[name]; isKept {
				describe([]string{name}, p.AsKnown(name, group))
			} else {
				rest = append(rest, name)
			}
		}
		describe(rest, group)
	}
	// With AutoDetect, the controller reads none of the lines.
	return autoDetects.ReplaceAllString(common+text.String(), "AutoDetect=off")
}

func wholeSeconds(d time.Duration) string { return strconv.Itoa(int(d / time.Second)) }

// addLaunchFiles adds what the image's launch.sh and set-up.sh read to a node's plan.
func addLaunchFiles(h Host, tree, root filetree.Tree, variables *shell.Variables) {
	spec, _ := json.Marshal(h.Group) // It has only plain data.
	tree["launch.json"] = filetree.File{Content: spec}
	for key, value := range h.Group.Data {
		root.Text("/etc/slurmlab/data/"+key, value)
	}
	variables.Set("POOL_LAUNCH", h.Launch.PoolID)
	variables.Set("RESUMED", strconv.FormatBool(h.Launch.Resumed))
	variables.SetList("PRE_START", h.Group.PreStart)
	variables.SetList("POST_START", h.Group.PostStart)
	variables.Set("SCRATCH_BYTES", strconv.FormatInt(int64(h.Group.Scratch), 10))
	// In order, a folder is mounted before those inside it.
	var exports []string
	for _, folder := range slices.Sorted(slices.Values(slices.Concat(h.Group.ReadOnly, h.Group.ReadWrite))) {
		if slices.Contains(h.Group.ReadOnly, folder) {
			exports = append(exports, "ro:"+folder)
		} else {
			exports = append(exports, "rw:"+folder)
		}
	}
	variables.SetList("EXPORTS", exports)
}
