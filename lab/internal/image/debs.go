package image

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// neededPackages are what no lab runs without, by Debian's name and by SchedMD's.
var neededPackages = []struct{ debian, schedMD string }{
	{"slurmctld", "slurm-smd-slurmctld"},
	{"slurmd", "slurm-smd-slurmd"},
	{"slurmdbd", "slurm-smd-slurmdbd"},
	{"slurm-client", "slurm-smd-client"},
}

// unwantedSuffixes mark what a package build leaves beside Slurm. They are large, or conflict with it.
var unwantedSuffixes = []string{"-dbgsym", "-dev", "-doc", "-emulator", "sview"}

// readDebs reads a folder of packages, which it knows by their file names: NAME_VERSION_ARCHITECTURE.deb.
func readDebs(folder string) ([]File, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("debs: %w", err)
	}
	var files []File
	found := map[string]string{}
	for _, entry := range entries {
		stem, isDeb := strings.CutSuffix(entry.Name(), ".deb")
		name, _, _ := strings.Cut(stem, "_")
		unwanted := slices.ContainsFunc(unwantedSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
		if !isDeb || unwanted || strings.HasPrefix(name, ".") {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		if !packageName.MatchString(name) {
			return nil, fmt.Errorf("debs: %q is not named like a package (NAME_VERSION_ARCHITECTURE.deb)", path)
		}
		if other := found[name]; other != "" {
			return nil, fmt.Errorf("debs: %s has %s twice (%s and %s): keep one", folder, name, other, entry.Name())
		}
		found[name] = entry.Name()
		data, err := readDeb(path)
		if err != nil {
			return nil, fmt.Errorf("debs: %w", err)
		}
		files = append(files, File{Path: "debs/" + name + ".deb", Mode: 0o644, Data: data})
	}

	var missing []string
	for _, needed := range neededPackages {
		if found[needed.debian] == "" && found[needed.schedMD] == "" {
			missing = append(missing, fmt.Sprintf("%s (%[1]s_*.deb or %s_*.deb)", needed.debian, needed.schedMD))
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("debs: %s lacks %s", folder, strings.Join(missing, ", "))
	}
	return files, nil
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
