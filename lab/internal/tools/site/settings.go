package site

import (
	"path"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// settings carries over the global settings of slurm.conf, and the files of the plugins that they name.
type settings struct {
	*draft
	layout  *layout
	scripts *scripts
}

// latest returns each key's last setting, as Slurm does, and reports the others.
func (set *settings) latest(all line, mayRepeat func(setting) bool) line {
	last := map[string]int{}
	for i, s := range all {
		last[strings.ToLower(s.Key)] = i
	}
	var kept line
	for i, s := range all {
		if later := last[strings.ToLower(s.Key)]; later == i || mayRepeat(s) {
			kept = append(kept, s)
		} else {
			set.remove(s, "Slurm uses the later value, at "+all[later].At.String())
		}
	}
	return kept
}

// keysReadElsewhere come with files of their own.
var keysReadElsewhere = []string{"JobCompLoc", "JobCompType", "JobContainerType", "NamespaceType", "TopologyPlugin"}

// repeatedKeys may each name several programs, a line for each.
var repeatedKeys = []string{"Prolog", "Epilog", "PrologSlurmctld", "EpilogSlurmctld"}

// luaScripts gives the script that the plugin "lua" of each key runs.
var luaScripts = map[string]string{"BurstBufferType": "burst_buffer.lua", "CliFilterPlugins": "cli_filter.lua", "JobSubmitPlugins": "job_submit.lua"}

func (set *settings) importGlobal() {
	conf := set.Config.Conf.Slurm
	mayRepeat := func(s setting) bool {
		return slurmOptions[strings.ToLower(s.Key)].removal != "" ||
			set.release >= slurm.V2411 && s.Is(repeatedKeys...)
	}
	for _, s := range set.latest(set.global, mayRepeat) {
		if s.Is(keysReadElsewhere...) || !set.admit(s, slurmOptions) {
			continue
		}
		key, value := slurmOptions.spelling(s.Key), s.Value
		switch {
		case slices.Contains(scriptKeys, key):
			value = set.scripts.importScript(s)
		case pluginOptions[key] != nil:
			value = set.importPlugins(key, s)
		case removedFlags[key] != nil:
			value = set.importFlags(removedFlags[key], s)
		}
		if s.Is("GresTypes", "SchedulerParameters", "SlurmctldParameters") {
			key += "+" // the lab needs its own entries too
		}
		if value != "" {
			conf[key] = append(conf[key], value)
		}
	}
	set.removeLabDefaults("AccountingStoreFlags", "DefMemPerCPU", "ReturnToService", "SelectTypeParameters")
	set.report(labFile, "left the lab's short timers where the site sets none", "jobs start and faults show within seconds")
}

func (set *settings) importPlugins(key string, s setting) string {
	var kept []string
	for _, plugin := range splitList(s.Value) {
		name := strings.ToLower(path.Base(plugin))
		one := setting{Key: s.Key, Value: plugin, At: s.At}
		known, found := pluginOptions[key][name]
		script := luaScripts[key]
		switch {
		case key == "SelectType" && slices.Contains([]string{"cons_res", "cray", "cray_aries"}, name):
			set.rewrite(one, "select/cons_tres", "it has taken that plugin's place in Slurm")
			kept = append(kept, "select/cons_tres")
		case !found || set.release < known.since:
			set.report(s.At, "removed "+shown(one), "the lab's Slurm has no such plugin")
		case known.removal != "":
			set.report(s.At, "removed "+shown(one), known.removal)
		case name == "lua" && !set.folder.Has(script):
			set.report(s.At, "removed "+shown(one), "the folder has no "+script)
		case name == "lua" && !set.scripts.copyScript(script, false):
			set.report(s.At, "removed "+shown(one), script+" was not copied")
		default:
			kept = append(kept, strings.ToLower(plugin))
		}
	}
	return strings.Join(kept, ",")
}

func (set *settings) importFlags(removed options, s setting) string {
	return strings.Join(slices.DeleteFunc(splitList(s.Value), func(flag string) bool {
		name, _, _ := strings.Cut(flag, "=")
		why := removed[strings.ToLower(name)].removal
		if why != "" {
			set.report(s.At, "removed "+flag+" from "+s.Key, why)
		}
		return why != ""
	}), ",")
}

func (set *settings) importCgroupConf() {
	// The lab enforces these by default. cgroup.conf may turn them on again.
	for _, key := range []string{"ConstrainDevices", "ConstrainRAMSpace", "ConstrainSwapSpace"} {
		set.Config.Conf.Cgroup[key] = []string{"no"}
	}
	isEnforced := strings.Contains(set.global.Value("TaskPlugin"), "cgroup")
	for _, s := range set.latest(slices.Concat(set.conf("cgroup.conf")...), func(setting) bool { return false }) {
		switch {
		case !set.admit(s, cgroupOptions):
		case !isEnforced && slurm.IsYes(s.Value) && strings.HasPrefix(strings.ToLower(s.Key), "constrain"):
			set.remove(s, "it has no effect at the site, whose TaskPlugin lacks task/cgroup")
		default:
			set.Config.Conf.Cgroup[cgroupOptions.spelling(s.Key)] = []string{s.Value}
		}
	}
}
