package lab

import (
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A Version is a release of Slurm. Major and Minor are its year and month.
type Version struct {
	Major, Minor, Patch int
}

// String returns the version as Slurm writes it, such as "26.05.5".
func (v Version) String() string {
	return fmt.Sprintf("%d.%02d.%d", v.Major, v.Minor, v.Patch)
}

// AtLeast reports whether v is the given release or a later one, as in AtLeast(24, 11).
func (v Version) AtLeast(major, minor int) bool {
	return v.Major > major || v.Major == major && v.Minor >= minor
}

// parseVersion reads the output of a Slurm command's -V, or a bare "26.05.5".
func parseVersion(text string) (Version, error) {
	major, minor, patch, err := slurm.ParseVersion(text)
	return Version{Major: major, Minor: minor, Patch: patch}, err
}
