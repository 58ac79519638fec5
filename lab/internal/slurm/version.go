package slurm

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Debian's builds call themselves slurm-wlm. What follows the third number marks a pre-release or a package.
var versionPattern = regexp.MustCompile(`^(?:slurm(?:-wlm)? +)?(\d{1,4})\.(\d{1,2})\.(\d{1,4})(?:[-+~.]\S+)?$`)

// ParseVersion reads what a Slurm command prints for -V, such as "slurm-wlm 26.05.5"
// or "slurm 26.11.0-0rc1", or a bare "26.05.5". A pre-release counts as its release.
func ParseVersion(text string) (major, minor, patch int, err error) {
	match := versionPattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, 0, 0, fmt.Errorf("%.80q is not a Slurm version such as 24.11.5", text)
	}
	// The pattern admits only short numbers.
	major, _ = strconv.Atoi(match[1])
	minor, _ = strconv.Atoi(match[2])
	patch, _ = strconv.Atoi(match[3])
	return major, minor, patch, nil
}
