package config

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
)

var (
	// labOwnedFolders belong to the kernel or the lab: nothing of the user's goes in or over them.
	labOwnedFolders = []string{"/proc", "/sys", "/dev", "/run", "/var/run", "/var/lib/slurmlab", "/usr/lib/slurmlab", "/export"}
	// systemFolders stop a container from working when something hides them.
	systemFolders = []string{
		"/etc/slurm", "/etc/munge", "/etc/slurmlab", "/bin", "/sbin", "/lib", "/usr/bin", "/usr/sbin", "/usr/lib",
		"/var/lib/mysql", "/var/log/slurm", "/var/spool",
	}
	// generatedFiles gives, for each file that the lab writes, the key of conf that changes it.
	generatedFiles = map[string]string{
		"/etc/slurm/slurm.conf": "slurm", "/etc/slurm/cgroup.conf": "cgroup", "/etc/slurm/gres.conf": "gres",
		"/etc/slurm/acct_gather.conf": "acct_gather", "/etc/slurm/slurmdbd.conf": "slurmdbd",
	}
)

func checkCleanPath(name string) error {
	if err := checkOneLine(name); err != nil {
		return err
	}
	if !path.IsAbs(name) {
		return fmt.Errorf("%q is not an absolute path", name)
	}
	if clean := path.Clean(name); clean != name {
		return fmt.Errorf("%q is not a clean path: write %q", name, clean)
	}
	return nil
}

// checkPlace checks where in the containers a folder or file of the user's goes.
func checkPlace(name string) error {
	if err := checkCleanPath(name); err != nil {
		return err
	}
	for _, folder := range labOwnedFolders {
		if filetree.Within(name, folder) {
			return fmt.Errorf("%q is in %s, which belongs to the lab", name, folder)
		}
	}
	for _, folder := range slices.Concat(labOwnedFolders, systemFolders) {
		if filetree.Within(folder, name) {
			return fmt.Errorf("%q would hide %s, which the lab needs", name, folder)
		}
	}
	return nil
}

func checkSharedFolder(folder string) error {
	if folder == "/shared" || folder == "/home" {
		return fmt.Errorf("%s is always shared: leave it out", folder)
	}
	return checkPlace(folder)
}

func checkExportFolder(folder string) error {
	if err := checkCleanPath(folder); err != nil {
		return err
	}
	if !filetree.Within(folder, "/export") {
		return fmt.Errorf("%q is not at or under /export", folder)
	}
	return nil
}

// FilePath is where every host has an entry of Files.
func FilePath(key string) string {
	if path.IsAbs(key) {
		return key
	}
	return "/etc/slurm/" + key
}

func checkFiles(files map[string]File, shared []string) error {
	keyAt := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		keyAt[FilePath(name)] = name
	}
	return checkEntries(files, func(name string, _ File) error {
		target := FilePath(name)
		if err := checkPlace(target); err != nil {
			return err
		}
		if key, generated := generatedFiles[target]; generated {
			return fmt.Errorf("the lab writes %s itself: change its keys under conf: {%s: ...}", path.Base(target), key)
		}
		// Each container installs its own copy, which there would overwrite what jobs have written.
		for _, folder := range append([]string{SharedFolder, "/home"}, shared...) {
			if target != folder && filetree.Within(target, folder) {
				return fmt.Errorf("%s is in the shared folder %s: choose another place, or write it once the lab runs", target, folder)
			}
		}
		if slices.Contains([]string{"/shared", "/home", "/tmp"}, target) {
			return fmt.Errorf("%s is a folder: give the file's own path", target)
		}
		if keyAt[target] != name {
			return fmt.Errorf("%q and %q are the same file", name, keyAt[target])
		}
		for folder := path.Dir(target); folder != "/"; folder = path.Dir(folder) {
			if other, isFile := keyAt[folder]; isFile {
				return fmt.Errorf("%q lies under %q, which is a file", name, other)
			}
		}
		return nil
	})
}

// programFolders hold what the lab's programs read, so no part of them may come from the host.
var programFolders = []string{"/etc", "/bin", "/sbin", "/lib", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/libexec", "/usr/share"}

func (c Config) checkHostMount(m HostMount) error {
	return cmp.Or(inField("Source", checkCleanPath(m.Source)), inField("Target", c.CheckHostPath(m.Target)))
}

// CheckHostPath refuses, for a folder of the host, a path that would break the lab, and one in which the lab itself would write.
func (c Config) CheckHostPath(folder string) error {
	if err := checkPlace(folder); err != nil {
		return err
	}
	for _, system := range programFolders {
		if filetree.Within(folder, system) {
			return fmt.Errorf("%q would hide a part of %s, which the lab needs", folder, system)
		}
	}
	for _, own := range slices.Concat([]string{SharedFolder, "/home"}, c.Shared, slices.Sorted(maps.Keys(c.Files))) {
		if filetree.Within(own, folder) {
			return fmt.Errorf("%q would hide %s, which is the lab's own", folder, own)
		}
	}
	for name := range c.Files {
		if filetree.Within(folder, name) {
			return fmt.Errorf("%q is in %s, which files makes a file", folder, name)
		}
	}
	return nil
}
