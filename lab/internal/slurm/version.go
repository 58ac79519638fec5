package slurm

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A Version is a version of Slurm. A later one is greater.
type Version int

// The first versions of the releases that the lab tells apart.
const (
	V2205 Version = 22_05_0000
	V2302 Version = 23_02_0000
	V2405 Version = 24_05_0000
	V2411 Version = 24_11_0000
	V2505 Version = 25_05_0000
	V2511 Version = 25_11_0000
	V2605 Version = 26_05_0000
)

// Numbers are the year, the month and the patch.
func (v Version) Numbers() (year, month, patch int) {
	return int(v / 1_00_0000), int(v / 1_0000 % 100), int(v % 1_0000)
}

// Release reads "24.11".
func (v Version) Release() string {
	year, month, _ := v.Numbers()
	return fmt.Sprintf("%d.%02d", year, month)
}

// String reads "24.11.5".
func (v Version) String() string {
	_, _, patch := v.Numbers()
	return fmt.Sprintf("%s.%d", v.Release(), patch)
}

// Debian's builds call themselves slurm-wlm. What follows the third number marks a pre-release or a package.
var versionPattern = regexp.MustCompile(`^(?:slurm(?:-wlm)? +)?(\d{1,4})\.(\d{1,2})\.(\d{1,4})(?:[-+~.]\S+)?$`)

// ParseVersion reads what a Slurm command prints for -V, such as "slurm-wlm 26.05.5"
// or "slurm 26.11.0-0rc1", or a bare "26.05.5". A pre-release counts as its release.
func ParseVersion(text string) (Version, error) {
	match := versionPattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, fmt.Errorf("%.80q is not a Slurm version such as 24.11.5", text)
	}
	number, err := strconv.Atoi(fmt.Sprintf("%s%02s%04s", match[1], match[2], match[3]))
	return Version(number), err
}

// VersionOf is for a version that has been checked, or the name of a release such as "24.11". It is 0 for any other text.
func VersionOf(text string) Version {
	version, _ := ParseVersion(text + ".0") // A fourth number is passed over.
	return version
}
