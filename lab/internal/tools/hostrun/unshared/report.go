package unshared

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

// The report keeps to one screen. Its last line is complete.
const (
	mostFolders = 10
	mostJobs    = 8
)

// A mend is what would let jobs reach a folder.
type mend struct {
	// share is the folder to share, if that helps.
	share string
	// remark says what else is wrong.
	remark string
}

func report(uses []use, cfg lab.Config, command string) string {
	jobs := map[string][]string{}
	for _, u := range uses {
		jobs[u.folder] = append(jobs[u.folder], u.job)
	}
	var lines, shares []string
	for _, folder := range slices.Sorted(maps.Keys(jobs)) {
		m := mendFor(folder, cfg)
		if m == (mend{}) {
			continue
		}
		lines = append(lines, fmt.Sprintf("    %s: %s%s", nameJobs(jobs[folder]), shell.Join(folder), m.remark))
		if m.share != "" {
			shares = append(shares, m.share)
		}
	}
	if len(lines) == 0 {
		return ""
	}
	if len(lines) > mostFolders {
		lines = append(lines[:mostFolders], fmt.Sprintf("    and %d more folders", len(lines)-mostFolders))
	}
	text := "these jobs used folders that were not shared, so any output there did not reach this machine:\n" + strings.Join(lines, "\n")
	if len(shares) == 0 {
		return text
	}
	for _, folder := range filetree.Outermost(joinInHome(shares)) {
		command += " --share " + shell.Join(folder)
	}
	return text + "\nTo mend it: " + command
}

// joinInHome gives, for several folders under one folder of the home, the deepest that holds them all.
// A tool's own folder, such as ~/.psij, gets new ones inside it with each run.
func joinInHome(shares []string) []string {
	home, _ := os.UserHomeDir()
	joined := slices.Clone(shares)
	for i := range joined {
		for _, other := range shares {
			common := joined[i]
			for common != "/" && !filetree.Within(other, common) {
				common = filepath.Dir(common)
			}
			if home != "" && common != home && filetree.Within(common, home) {
				joined[i] = common
			}
		}
	}
	return joined
}

func nameJobs(ids []string) string {
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	switch {
	case len(ids) == 1:
		return "job " + ids[0]
	case len(ids) > mostJobs:
		return fmt.Sprintf("jobs %s and %d more", strings.Join(ids[:mostJobs], ", "), len(ids)-mostJobs)
	}
	return "jobs " + strings.Join(ids, ", ")
}

// mendFor is zero for a folder that is shared, or that is meant to be the lab's.
func mendFor(folder string, cfg lab.Config) mend {
	if filetree.Within(folder, append([]string{"/dev", config.SharedFolder, "/export"}, cfg.Shared...)...) {
		return mend{}
	}
	// A test may have removed its temporary folder since, or a tool may make it only as it runs.
	present := nearestFolder(folder)
	behind, err := filepath.EvalSymlinks(present)
	if err != nil {
		behind = present
	}
	switch seen := filetree.Within(folder, cfg.HostFolders...); {
	case seen && filetree.Within(behind, cfg.HostFolders...), seen && behind == present:
		return mend{}
	case !seen && behind != present:
		m := mend{share: behind, remark: fmt.Sprintf(" (it leads through a link: give jobs the real path, under %s)", shell.Join(behind))}
		if filetree.Within(behind, cfg.HostFolders...) || !canShare(behind, cfg) {
			m.share = ""
		}
		return m
	}
	// No advice may open a whole home or /tmp to jobs for the sake of one folder in it.
	home, _ := os.UserHomeDir()
	if present != folder && (filetree.Within(home, present) || filepath.Dir(present) == "/" || !canShare(behind, cfg)) && canShare(folder, cfg) {
		return mend{share: folder, remark: " (make it first: it does not exist on this machine)"}
	}
	if !canShare(behind, cfg) {
		return mend{remark: " (the lab needs its own folder there: use another one)"}
	}
	return mend{share: behind}
}

// nearestFolder is the longest start of an absolute path that is a folder on this machine.
func nearestFolder(name string) string {
	for ; name != "/"; name = filepath.Dir(name) {
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			break
		}
	}
	return name
}

func canShare(folder string, cfg lab.Config) bool {
	return config.Config{Shared: cfg.Shared}.CheckHostPath(folder) == nil
}
