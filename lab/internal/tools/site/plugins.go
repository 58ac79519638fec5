package site

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/yamlfile"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

const containerFile = "job_container.conf"

// writeConf gives the lab one of Slurm's Key=Value files.
func (im *importer) writeConf(name string, lines []line) {
	var text strings.Builder
	for _, l := range lines {
		var conf slurm.Conf
		for _, s := range l {
			conf.Set(s.key, s.value)
		}
		text.WriteString(conf.Line() + "\n")
	}
	im.Config.Files[name] = lab.File{Content: []byte(text.String())}
}

// importBurstBuffer copies the settings of burst_buffer/lua, if the lab keeps that.
func (im *importer) importBurstBuffer() error {
	if im.Config.Conf.Slurm["BurstBufferType"] == nil {
		return nil
	}
	name := "burst_buffer.conf"
	if !im.folder.has(name) {
		name = "burst_buffer_lua.conf" // Slurm's second choice
	}
	lines, err := im.readOptionalConf(name)
	var kept []line
	for _, s := range slices.Concat(lines...) {
		if !im.admit(s, burstBufferOptions) {
			continue
		}
		kept = append(kept, line{s})
		if s.is("AllowUsers") || s.is("DenyUsers") {
			im.report(s.at, "kept "+s.shown(), "a name counts only if it is among the users in lab.yaml")
		}
	}
	im.writeConf("burst_buffer.conf", kept)
	return err
}

// importJobComp keeps a script that the controller runs for each finished job.
func (im *importer) importJobComp(global line) {
	plugin, _ := global.get("JobCompType")
	location, hasLocation := global.get("JobCompLoc")
	conf := im.Config.Conf.Slurm
	switch name := strings.ToLower(path.Base(plugin.value)); {
	case name == "script" && hasLocation:
		if program := im.importScript(location); program != "" {
			conf["JobCompType"], conf["JobCompLoc"] = []string{"jobcomp/script"}, []string{program}
			return
		}
		hasLocation = false // importScript has reported it
	case name == "lua" && im.folder.has("jobcomp.lua") && im.copyScript("jobcomp.lua", false):
		conf["JobCompType"], plugin = []string{"jobcomp/lua"}, setting{}
	}
	if plugin.key != "" {
		im.remove(plugin, "the lab keeps only a completion script that is in the folder")
	}
	if hasLocation {
		im.remove(location, whyPaths)
	}
}

// importPrivateTmp keeps the plugin that gives each job a /tmp of its own, under the name that the lab's Slurm has for it.
func (im *importer) importPrivateTmp(global line) error {
	plugin, given := global.get("NamespaceType")
	if !given {
		plugin, given = global.get("JobContainerType")
	}
	var lines []line
	var err error
	switch name := strings.ToLower(path.Base(plugin.value)); {
	case !given:
		return nil
	case name == "none":
		im.remove(plugin, whyDefault)
		return nil
	case im.full && im.release == slurm.V2205:
		im.remove(plugin, "packed nodes each need a base path of their own, and Slurm 22.05 takes no %n in it")
		return nil
	case name == "tmpfs":
		lines, err = im.readOptionalConf(containerFile)
	case name == "linux":
		lines, err = im.readNamespaceYAML()
	default:
		im.remove(plugin, whyHardware)
		return nil
	}
	if err == nil {
		lines, err = im.fitContainerLines(lines)
	}
	if err != nil {
		return err
	}
	if _, hasPath := slices.Concat(lines...).get("BasePath"); !hasPath {
		im.remove(plugin, "the folder has no job_container.conf or namespace.yaml that gives the lab's nodes a base path")
		return nil
	}
	im.writeConf(containerFile, append([]line{{{key: "AutoBasePath", value: "true"}}}, lines...))
	key, value := "JobContainerType", "job_container/tmpfs"
	if im.release >= slurm.V2605 {
		key, value = "NamespaceType", "namespace/tmpfs"
	}
	im.Config.Conf.Slurm[key] = []string{value}
	if !strings.HasSuffix(plugin.value, "tmpfs") {
		im.rewrite(plugin, key+"="+value, "the lab keeps each job's private folders, and no other namespace")
	} else if !plugin.is(key) || plugin.value != value {
		im.rewrite(plugin, key+"="+value, "that is its name in the lab's Slurm")
	}
	return nil
}

// fitContainerLines keeps what concerns the lab's nodes, and has each make the folders that the site's nodes have.
func (im *importer) fitContainerLines(lines []line) ([]line, error) {
	var kept []line
	var folders []string
	for _, l := range lines {
		nodes, err := im.labNodesOf(l)
		if err != nil {
			return nil, err
		}
		if len(nodes) == 0 {
			continue
		}
		var fitted line
		for _, s := range l {
			switch {
			case s.is("AutoBasePath"):
				if !slurm.IsYes(s.value) {
					im.rewrite(s, "true", "a lab node starts with no such folder")
				}
				continue
			case !im.admit(s, containerOptions):
				continue
			case s.is("NodeName"):
				s.value = slurm.CompressHostList(labNames(nodes))
			case s.is("BasePath"), s.is("Dirs"):
				if im.full && s.is("BasePath") && path.IsAbs(s.value) && !strings.Contains(s.value, "%n") && !strings.Contains(s.value, "%h") {
					im.rewrite(s, path.Join(s.value, "%n"), "the nodes of one container share its folders")
					s.value = path.Join(s.value, "%n")
				}
				for _, folder := range splitList(s.value) {
					if fixed, _, varies := strings.Cut(folder, "%"); varies {
						folder = path.Dir(fixed)
					}
					if path.IsAbs(folder) && !slices.Contains([]string{"/", "/tmp", "/var/tmp", "/dev/shm"}, folder) {
						folders = appendNew(folders, folder)
					}
				}
			case s.is("InitScript"), s.is("CloneNSScript"), s.is("CloneNSEpilog"):
				s.value = im.importScript(s)
			}
			if s.value != "" {
				fitted = append(fitted, s)
			}
		}
		if len(fitted) > 0 {
			kept = append(kept, fitted)
		}
	}
	if len(folders) > 0 {
		for i := range im.Config.Nodes {
			im.Config.Nodes[i].PreStart = append([]string{"mkdir", "-p"}, folders...)
		}
	}
	return kept, nil
}

// readNamespaceYAML returns the settings of namespace/linux as the lines of a job_container.conf.
func (im *importer) readNamespaceYAML() ([]line, error) {
	const file = "namespace.yaml"
	if !im.folder.has(file) {
		return nil, nil
	}
	root, err := im.folder.readYAML(file)
	if err != nil {
		return nil, err
	}
	confKeys := map[string]string{
		"auto_base_path": "AutoBasePath", "base_path": "BasePath", "dirs": "Dirs", "shared": "Shared", "init_script": "InitScript",
		"clone_ns_script": "CloneNSScript", "clone_ns_script_wait": "CloneNSScript_Wait",
		"clone_ns_epilog": "CloneNSEpilog", "clone_ns_epilog_wait": "CloneNSEpilog_Wait",
	}
	list := func(n yamlfile.Node) string {
		var items []string
		for _, item := range n.Items {
			items = append(items, item.Text)
		}
		return cmp.Or(n.Text, strings.Join(items, ","))
	}
	read := func(options yamlfile.Node) (l line) {
		for _, entry := range options.Entries {
			if at := (Place{file, entry.Value.Line}); confKeys[entry.Key] == "" {
				im.report(at, "removed "+entry.Key, "namespace/tmpfs has no such option")
			} else {
				l = append(l, setting{confKeys[entry.Key], list(entry.Value), at})
			}
		}
		return l
	}
	// Slurm reads a line's other keys only after BasePath or NodeName, and takes the last line that fits a node.
	var lines []line
	defaults := read(root.Get("defaults"))
	if base, given := defaults.get("BasePath"); given {
		lines = append(lines, defaults.over(line{base}))
	}
	for _, conf := range root.Get("node_confs").Items {
		nodes := setting{"NodeName", list(conf.Get("nodes")), Place{file, conf.Line}}
		lines = append(lines, append(line{nodes}, read(conf.Get("options")).over(defaults)...))
	}
	return lines, nil
}
