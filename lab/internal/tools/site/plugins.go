package site

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/yamlfile"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const containerFile = "job_container.conf"

// importBurstBuffer copies the settings of burst_buffer/lua, if the lab keeps that.
func (set *settings) importBurstBuffer() {
	if set.Config.Conf.Slurm["BurstBufferType"] == nil {
		return
	}
	name := "burst_buffer.conf"
	if !set.folder.Has(name) {
		name = "burst_buffer_lua.conf" // Slurm's second choice
	}
	var kept []line
	for _, s := range slices.Concat(set.conf(name)...) {
		if !set.admit(s, burstBufferOptions) {
			continue
		}
		kept = append(kept, line{s})
		if s.Is("AllowUsers", "DenyUsers") {
			set.report(s.At, "kept "+shown(s), "a name counts only if it is among the users in lab.yaml")
		}
	}
	set.Config.Files["burst_buffer.conf"] = confText(kept)
}

// importContainers lets jobs start containers if the site's can.
func (set *settings) importContainers() {
	const name = "oci.conf"
	if !set.folder.Has(name) {
		return
	}
	set.folder.Used[name], set.Config.Containers = true, true
	set.withheld = append(set.withheld, name)
	set.removeLabDefaults("LaunchParameters")
	set.report(Place{File: name}, "set containers: true in its place",
		"the lab runs --container through crun: for the site's own runtime, add that to the image, and this file under files")
}

// importJobComp keeps a script that the controller runs for each finished job.
func (set *settings) importJobComp() {
	plugin, location := set.global.Get("JobCompType"), set.global.Get("JobCompLoc")
	conf := set.Config.Conf.Slurm
	switch name := strings.ToLower(path.Base(plugin.Value)); {
	case name == "script" && location.Given():
		if program := set.scripts.importScript(location); program != "" {
			conf["JobCompType"], conf["JobCompLoc"] = []string{"jobcomp/script"}, []string{program}
			return
		}
		location = setting{} // importScript has reported it
	case name == "lua" && set.folder.Has("jobcomp.lua") && set.scripts.copyScript("jobcomp.lua", false):
		conf["JobCompType"], plugin = []string{"jobcomp/lua"}, setting{}
	}
	set.remove(plugin, "the lab keeps only a completion script that is in the folder")
	set.remove(location, whyPaths)
}

// importPrivateTmp keeps the plugin that gives each job a /tmp of its own, under the name that the lab's Slurm has for it.
func (set *settings) importPrivateTmp() {
	plugin := cmp.Or(set.global.Get("NamespaceType"), set.global.Get("JobContainerType"))
	switch name := strings.ToLower(path.Base(plugin.Value)); {
	case name == "none":
		set.remove(plugin, whyDefault)
	case set.Full && set.release == slurm.V2205:
		set.remove(plugin, "packed nodes each need a base path of their own, and Slurm 22.05 takes no %n in it")
	case name == "tmpfs":
		set.keepPrivateTmp(plugin, set.conf(containerFile))
	case name == "linux":
		set.keepPrivateTmp(plugin, set.readNamespaceYAML())
	default:
		set.remove(plugin, whyHardware)
	}
}

func (set *settings) keepPrivateTmp(plugin setting, lines []line) {
	if lines = set.fitContainerLines(lines); !slices.Concat(lines...).Get("BasePath").Given() {
		set.remove(plugin, "the folder has no job_container.conf or namespace.yaml that gives the lab's nodes a base path")
		return
	}
	set.Config.Files[containerFile] = confText(append([]line{{{Key: "AutoBasePath", Value: "true"}}}, lines...))
	key, value := "JobContainerType", "job_container/tmpfs"
	if set.release >= slurm.V2605 {
		key, value = "NamespaceType", "namespace/tmpfs"
	}
	set.Config.Conf.Slurm[key] = []string{value}
	if !strings.HasSuffix(plugin.Value, "tmpfs") {
		set.rewrite(plugin, key+"="+value, "the lab keeps each job's private folders, and no other namespace")
	} else if !plugin.Is(key) || plugin.Value != value {
		set.rewrite(plugin, key+"="+value, "that is its name in the lab's Slurm")
	}
}

// fitContainerLines keeps what concerns the lab's nodes, and has each make the folders that the site's nodes have.
func (set *settings) fitContainerLines(lines []line) (kept []line) {
	var folders []string
	for _, l := range lines {
		nodes := set.layout.nodesOf(l)
		if len(nodes) == 0 {
			continue
		}
		var fitted line
		for _, s := range l {
			switch {
			case s.Is("AutoBasePath"):
				if !slurm.IsYes(s.Value) {
					set.rewrite(s, "true", "a lab node starts with no such folder")
				}
				continue
			case !set.admit(s, containerOptions):
				continue
			case s.Is("NodeName"):
				s.Value = slurm.CompressHostList(labNames(nodes))
			case s.Is("BasePath", "Dirs"):
				if set.Full && s.Is("BasePath") && path.IsAbs(s.Value) && !strings.Contains(s.Value, "%n") && !strings.Contains(s.Value, "%h") {
					set.rewrite(s, path.Join(s.Value, "%n"), "the nodes of one container share its folders")
					s.Value = path.Join(s.Value, "%n")
				}
				for _, folder := range splitList(s.Value) {
					if fixed, _, varies := strings.Cut(folder, "%"); varies {
						folder = path.Dir(fixed)
					}
					if path.IsAbs(folder) && !slices.Contains([]string{"/", "/tmp", "/var/tmp", "/dev/shm"}, folder) {
						folders = appendNew(folders, folder)
					}
				}
			case s.Is("InitScript", "CloneNSScript", "CloneNSEpilog"):
				s.Value = set.scripts.importScript(s)
			}
			if s.Value != "" {
				fitted = append(fitted, s)
			}
		}
		if len(fitted) > 0 {
			kept = append(kept, fitted)
		}
	}
	if len(folders) > 0 {
		for i := range set.Config.Nodes {
			set.Config.Nodes[i].PreStart = append([]string{"mkdir", "-p"}, folders...)
		}
	}
	return kept
}

// readNamespaceYAML returns the settings of namespace/linux as the lines of a job_container.conf.
func (set *settings) readNamespaceYAML() (lines []line) {
	const file = "namespace.yaml"
	if !set.folder.Has(file) {
		return nil
	}
	root := set.readYAML(file)
	confKeys := map[string]string{
		"auto_base_path": "AutoBasePath", "base_path": "BasePath", "dirs": "Dirs", "shared": "Shared", "init_script": "InitScript",
		"clone_ns_script": "CloneNSScript", "clone_ns_script_wait": "CloneNSScript_Wait",
		"clone_ns_epilog": "CloneNSEpilog", "clone_ns_epilog_wait": "CloneNSEpilog_Wait",
	}
	read := func(options yamlfile.Node) (l line) {
		for _, entry := range options.Entries {
			if at := (Place{File: file, Line: entry.Value.Line}); confKeys[entry.Key] == "" {
				set.report(at, "removed "+entry.Key, "namespace/tmpfs has no such option")
			} else {
				l = append(l, setting{Key: confKeys[entry.Key], Value: commaList(entry.Value), At: at})
			}
		}
		return l
	}
	// Slurm reads a line's other keys only after BasePath or NodeName, and takes the last line that fits a node.
	defaults := read(root.Get("defaults"))
	if base := defaults.Get("BasePath"); base.Given() {
		lines = append(lines, defaults.Over(line{base}))
	}
	for _, conf := range root.Get("node_confs").Items {
		nodes := setting{Key: "NodeName", Value: commaList(conf.Get("nodes")), At: Place{File: file, Line: conf.Line}}
		lines = append(lines, append(line{nodes}, read(conf.Get("options")).Over(defaults)...))
	}
	return lines
}
