package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
)

// programFolders hold what the lab's programs read, so no part of them may come from the host.
var programFolders = []string{"/etc", "/bin", "/sbin", "/lib", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/libexec", "/usr/share"}

// CheckHostPath says why a lab of this Config cannot have a folder of the host at that path.
func (c Config) CheckHostPath(folder string) error { return c.checkHostFolder(folder) }

func (c Config) checkHostMount(m HostMount) error {
	return cmp.Or(inField("Source", checkCleanPath(m.Source)), inField("Target", c.checkHostFolder(m.Target)))
}

// checkHostFolder refuses a folder that would break the lab, and one in which the lab itself would write.
func (c Config) checkHostFolder(folder string) error {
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
