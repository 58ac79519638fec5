package image

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// neededPackages are what no lab runs without.
var neededPackages = []string{"slurmctld", "slurmd", "slurmdbd", "slurm-client"}

// unwantedSuffixes mark what a package build leaves beside Slurm. They are large, or conflict with it.
var unwantedSuffixes = []string{"-dbgsym", "-dev", "-doc", "-emulator", "sview"}

// Headers is Debian's package of Slurm's headers.
const Headers = "libslurm-dev"

// schedMD is the package that has the library and the plugins of SchedMD's build.
const schedMD = "slurm-smd"

// counterparts turn the names of Debian's Slurm packages into SchedMD's. The first that matches counts.
var counterparts = []struct {
	debian *regexp.Regexp
	suffix string
}{
	{regexp.MustCompile(`^(libslurm|libpmi0|libpmi2-0|slurm-wlm-.*)-dev$`), "-dev"},
	{regexp.MustCompile(`^slurm-wlm(-.*plugins?)?$`), ""},
	{regexp.MustCompile(`^slurm-(?:wlm-)?(client|torque|doc)$`), "-$1"},
	{regexp.MustCompile(`^libslurm(db)?-perl$`), "-libslurm-perl"},
	{regexp.MustCompile(`^(slurm(?:ctld|d|dbd|restd)|sackd|sview|libpam-slurm(?:-adopt)?|libpmi0|libpmi2-0)(t64)?$`), "-$1"},
}

// schedMDName is "" for a package that is no part of Debian's Slurm.
func schedMDName(debian string) string {
	for _, each := range counterparts {
		if each.debian.MatchString(debian) {
			return each.debian.ReplaceAllString(debian, schedMD+each.suffix)
		}
	}
	return ""
}

// packageOf knows a package by its file's name: NAME_VERSION_ARCHITECTURE.deb.
func packageOf(file string) (name string, isDeb bool) {
	stem, isDeb := strings.CutSuffix(file, ".deb")
	name, _, _ = strings.Cut(stem, "_")
	return name, isDeb && !strings.HasPrefix(name, ".")
}

// provides says whether the package name is what a lab means when it asks for another.
func provides(name, asked string) bool {
	return name == asked || name == schedMDName(asked)
}

// HasHeaders says whether a folder of packages has Slurm's headers. A folder that cannot be read fails the build.
func HasHeaders(folder string) bool {
	entries, _ := os.ReadDir(folder)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		name, isDeb := packageOf(entry.Name())
		return isDeb && provides(name, Headers)
	})
}

// readDebs reads a folder of packages. Those that the lab asks for come from it if it has them, and the rest from Debian.
func readDebs(folder string, asked []string) (files filetree.Tree, fromDebian []string, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, nil, fmt.Errorf("debs: %w", err)
	}
	files, fromDebian = filetree.Tree{}, slices.Clone(asked)
	found := map[string]string{}
	for _, entry := range entries {
		name, isDeb := packageOf(entry.Name())
		provided := func(each string) bool { return provides(name, each) }
		unwanted := slices.ContainsFunc(unwantedSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
		if !isDeb || unwanted && !slices.ContainsFunc(asked, provided) {
			continue
		}
		fromDebian = slices.DeleteFunc(fromDebian, provided)
		path := filepath.Join(folder, entry.Name())
		if platform.CheckPackage(name) != nil {
			return nil, nil, fmt.Errorf("debs: %q is not named like a package (NAME_VERSION_ARCHITECTURE.deb)", path)
		}
		if other := found[name]; other != "" {
			return nil, nil, fmt.Errorf("debs: %s has %s twice (%s and %s): keep one", folder, name, other, entry.Name())
		}
		found[name] = entry.Name()
		data, err := readDeb(path)
		if err != nil {
			return nil, nil, fmt.Errorf("debs: %w", err)
		}
		files[name+".deb"] = filetree.File{Content: data}
	}

	needed := neededPackages
	if found[schedMD] != "" {
		// Debian's would bring the library of another Slurm, with none of its plugins.
		needed = slices.Concat(needed, fromDebian)
	}
	var missing []string
	for _, name := range needed {
		if other := schedMDName(name); other != "" && found[name] == "" && found[other] == "" {
			missing = append(missing, fmt.Sprintf("%s (%[1]s_*.deb or %s_*.deb)", name, other))
		}
	}
	if missing != nil {
		return nil, nil, fmt.Errorf("debs: %s lacks %s", folder, strings.Join(missing, ", "))
	}
	return files, fromDebian, nil
}

const debMagic = "!<arch>\ndebian-binary"

func readDeb(path string) ([]byte, error) {
	// Reading a pipe or a device might never end.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	data, err := os.ReadFile(path)
	if err == nil && !bytes.HasPrefix(data, []byte(debMagic)) {
		return nil, fmt.Errorf("%s is not a Debian package", path)
	}
	return data, err
}
