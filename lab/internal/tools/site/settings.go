package site

import (
	"path"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// latest returns each key's last setting, as Slurm does, and reports the others.
func (im *importer) latest(settings line, mayRepeat func(setting) bool) line {
	last := map[string]int{}
	for i, s := range settings {
		last[strings.ToLower(s.key)] = i
	}
	var kept line
	for i, s := range settings {
		if later := last[strings.ToLower(s.key)]; later == i || mayRepeat(s) {
			kept = append(kept, s)
		} else {
			im.remove(s, "Slurm uses the later value, at "+settings[later].at.String())
		}
	}
	return kept
}

// keysReadElsewhere come with files of their own.
var keysReadElsewhere = []string{"JobCompLoc", "JobCompType", "JobContainerType", "NamespaceType", "TopologyPlugin"}

// luaScripts gives the script that the plugin "lua" of each key runs.
var luaScripts = map[string]string{"BurstBufferType": "burst_buffer.lua", "CliFilterPlugins": "cli_filter.lua", "JobSubmitPlugins": "job_submit.lua"}

func (im *importer) importSettings(global line) {
	conf := im.Config.Conf.Slurm
	mayRepeat := func(s setting) bool {
		return slurmOptions[strings.ToLower(s.key)].removal != "" ||
			im.release >= slurm.V2411 && slices.ContainsFunc([]string{"Prolog", "Epilog", "PrologSlurmctld", "EpilogSlurmctld"}, s.is)
	}
	for _, s := range im.latest(global, mayRepeat) {
		if slices.ContainsFunc(keysReadElsewhere, s.is) || !im.admit(s, slurmOptions) {
			continue
		}
		key, value := slurmOptions.spelling(s.key), s.value
		switch {
		case slices.Contains(scriptKeys, key):
			value = im.importScript(s)
		case pluginOptions[key] != nil:
			value = im.importPlugins(key, s)
		case removedFlags[key] != nil:
			value = im.importFlags(removedFlags[key], s)
		}
		if slices.Contains([]string{"GresTypes", "SchedulerParameters", "SlurmctldParameters"}, key) {
			key += "+" // the lab needs its own entries too
		}
		if value != "" {
			conf[key] = append(conf[key], value)
		}
	}
	im.removeLabDefaults("AccountingStoreFlags", "DefMemPerCPU", "ReturnToService", "SelectTypeParameters")
	im.report(Place{File: "lab.yaml"}, "left the lab's short timers where the site sets none", "jobs start and faults show within seconds")
	im.importCgroupLimits(global)
}

// removeLabDefaults is for keys whose default in a lab would be a policy that the site does not have.
func (im *importer) removeLabDefaults(keys ...string) {
	for _, key := range keys {
		if _, set := im.Config.Conf.Slurm[key]; !set {
			im.Config.Conf.Slurm[key] = nil
		}
	}
}

// importCgroupLimits turns off the limits that the lab enforces by default. cgroup.conf may turn them on again.
func (im *importer) importCgroupLimits(global line) {
	im.enforcesCgroups = strings.Contains(global.value("TaskPlugin"), "cgroup")
	for _, key := range []string{"ConstrainDevices", "ConstrainRAMSpace", "ConstrainSwapSpace"} {
		im.Config.Conf.Cgroup[key] = []string{"no"}
	}
}

func (im *importer) importPlugins(key string, s setting) string {
	var kept []string
	for _, plugin := range splitList(s.value) {
		name := strings.ToLower(path.Base(plugin))
		one := setting{s.key, plugin, s.at}
		known, found := pluginOptions[key][name]
		script := luaScripts[key]
		switch {
		case key == "SelectType" && slices.Contains([]string{"cons_res", "cray", "cray_aries"}, name):
			im.rewrite(one, "select/cons_tres", "it has taken that plugin's place in Slurm")
			kept = append(kept, "select/cons_tres")
		case !found || im.release < known.since:
			im.report(s.at, "removed "+one.shown(), "the lab's Slurm has no such plugin")
		case known.removal != "":
			im.report(s.at, "removed "+one.shown(), known.removal)
		case name == "lua" && !im.folder.has(script):
			im.report(s.at, "removed "+one.shown(), "the folder has no "+script)
		case name == "lua" && !im.copyScript(script, false):
			im.report(s.at, "removed "+one.shown(), script+" was not copied")
		default:
			kept = append(kept, strings.ToLower(plugin))
		}
	}
	return strings.Join(kept, ",")
}

func (im *importer) importFlags(removed options, s setting) string {
	return strings.Join(slices.DeleteFunc(splitList(s.value), func(flag string) bool {
		name, _, _ := strings.Cut(flag, "=")
		why := removed[strings.ToLower(name)].removal
		if why != "" {
			im.report(s.at, "removed "+flag+" from "+s.key, why)
		}
		return why != ""
	}), ",")
}

func (im *importer) importCgroupConf() error {
	lines, err := im.readOptionalConf("cgroup.conf")
	if err != nil {
		return err
	}
	for _, s := range im.latest(slices.Concat(lines...), func(setting) bool { return false }) {
		switch {
		case !im.admit(s, cgroupOptions):
		case !im.enforcesCgroups && slurm.IsYes(s.value) && strings.HasPrefix(strings.ToLower(s.key), "constrain"):
			im.remove(s, "it has no effect at the site, whose TaskPlugin lacks task/cgroup")
		default:
			im.Config.Conf.Cgroup[cgroupOptions.spelling(s.key)] = []string{s.value}
		}
	}
	return nil
}
