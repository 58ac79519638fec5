package lab

import (
	"fmt"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A Version is a release of Slurm. Major and Minor are its year and month.
type Version struct {
	Major, Minor, Patch int
}

// AtLeast reports whether v is the given release or a later one, as in AtLeast(24, 11).
func (v Version) AtLeast(major, minor int) bool {
	return v.Major > major || v.Major == major && v.Minor >= minor
}

// String returns the version as Slurm writes it, such as "26.05.5".
func (v Version) String() string { return fmt.Sprintf("%d.%02d.%d", v.Major, v.Minor, v.Patch) }

func versionOf(text string) (v Version) {
	v.Major, v.Minor, v.Patch = slurm.VersionOf(text).Numbers()
	return v
}
