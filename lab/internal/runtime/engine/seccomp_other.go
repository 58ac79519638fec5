//go:build !linux

package engine

import (
	"fmt"
	"runtime"
)

// SeccompProfile fails, since Docker's module builds its profile only on Linux.
func SeccompProfile([]string) ([]byte, error) {
	return nil, fmt.Errorf("containers: slurmlab for %s lacks Docker's seccomp profile: run slurmlab on Linux, use Podman as root, or leave out containers", runtime.GOOS)
}
