package shim

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
)

// LabPath is the PATH of the lab's containers.
const LabPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// hostOnly are variables whose values hold only on this machine, or for its own cluster.
var hostOnly = []string{
	"USER", "LOGNAME", "SHELL", "HOSTNAME", "PWD", "OLDPWD", "_", "TZDIR", shellVariable,
	"LD_PRELOAD", "LD_AUDIT", "SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT",
}

// InLab is what a command in the lab, and so a job, gets of a shim's environment.
func (p Place) InLab(own []string) []string {
	var passed []string
	for _, entry := range own {
		name, value, isEntry := strings.Cut(entry, "=")
		switch {
		case !isEntry || name == "" || slices.Contains(hostOnly, name):
		case (name == "HOME" || name == "TMPDIR" && p.Work == "") && !filetree.Within(value, p.Shared...):
		case (name == "LANG" || strings.HasPrefix(name, "LC_")) && !slices.Contains([]string{"C", "POSIX", "C.UTF-8", "C.utf8"}, value):
			// The lab has no other locale, and bash and perl would complain in every job's output.
		case name == "PATH":
			passed = append(passed, "PATH="+pathInLab(value))
		default:
			passed = append(passed, entry)
		}
	}
	return passed
}

// pathInLab keeps the caller's order, so that a shared virtual environment still comes before the lab's programs.
func pathInLab(path string) string {
	var kept []string
	for _, folder := range slices.Concat(filepath.SplitList(path), filepath.SplitList(LabPath)) {
		if !slices.Contains(kept, folder) {
			kept = append(kept, folder)
		}
	}
	return strings.Join(kept, ":")
}

func lookup(environment []string, name string) (value string, found bool) {
	for _, entry := range slices.Backward(environment) {
		if value, found = strings.CutPrefix(entry, name+"="); found {
			return value, true
		}
	}
	return "", false
}

// withZone names the caller's time zone in passed, where a file of this machine sets it.
// rule is the zone's present one, for a lab that lacks the name.
func withZone(passed, own []string) (env []string, rule string) {
	zone, isSet := lookup(own, "TZ")
	if zone = strings.TrimPrefix(zone, ":"); !isSet {
		zone = "/etc/localtime"
	}
	if !filepath.IsAbs(zone) {
		folder, _ := lookup(own, "TZDIR")
		return passed, ruleIn(filepath.Join(cmp.Or(folder, "/usr/share/zoneinfo"), zone))
	}
	if rule = ruleIn(zone); rule == "" || rule == "UTC0" && !isSet {
		return passed, ""
	}
	file, _ := filepath.EvalSymlinks(zone)
	_, name, _ := strings.Cut(file, "/zoneinfo/")
	return append(passed, "TZ="+cmp.Or(name, rule)), rule
}

// ruleIn is the last line of a zone's file, as TZ takes it.
func ruleIn(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return ""
	}
	data, _ := os.ReadFile(file)
	text, ended := strings.CutSuffix(string(data), "\n")
	if !ended || !strings.HasPrefix(text, "TZif") {
		return ""
	}
	return text[strings.LastIndexByte(text, '\n')+1:]
}
