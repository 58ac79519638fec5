package engine

import (
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// securityOptions are a container's own, with a seccomp profile if it needs further system calls.
func securityOptions(p platform.Privileges, on platform.Engine) ([]string, error) {
	// Podman takes a profile only as a file on its machine. Its own allows the calls that a lab asks for.
	if len(p.SystemCalls) == 0 || on.Podman {
		return p.SecurityOptions, nil
	}
	profile, err := SeccompProfile(p.SystemCalls)
	return slices.Concat(p.SecurityOptions, []string{"seccomp=" + string(profile)}), err
}
