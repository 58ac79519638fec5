// Package platform describes a container engine, and the images and containers that a lab asks it for. It is pure.
package platform

import (
	"fmt"
	"strconv"
	"strings"
)

// An Engine is what the lab needs to know about an engine.
type Engine struct {
	ID            string
	Host          string
	Version       string
	OS            string
	Architecture  string // as an image names it: amd64, arm64
	CgroupVersion int
	CPUs          int
	Memory        int64
	Podman        bool
	Rootless      bool
	SELinux       bool
	OrbStack      bool
	StorageDriver string
	// InVM is true for Docker Desktop and its like, which run in a virtual machine on this one.
	InVM bool
	// MaxThreads is how many processes and threads its kernel allows. It is 0 unless that kernel is this machine's.
	MaxThreads int
	// Delegated are the cgroup controllers that systemd gives a rootless engine's user. It is nil where that is not known.
	Delegated []string
}

// Remote reports whether the engine is reached over a network, and so may be on another machine.
func (i Engine) Remote() bool { return !strings.HasPrefix(i.Host, "unix://") }

// Kind is "Docker", "rootless Podman" and so on.
func (i Engine) Kind() string {
	kind := "Docker"
	if i.Podman {
		kind = "Podman"
	}
	if i.Rootless {
		return "rootless " + kind
	}
	return kind
}

// CheckIsolation returns an error if the engine's host would have an address on an isolated network.
func (i Engine) CheckIsolation() error {
	const remedy = "use Docker 20.10 or later, or rootless Podman, or set isolated: false"
	major, _, _ := strings.Cut(i.Version, ".")
	switch number, err := strconv.Atoi(major); {
	case i.Podman && !i.Rootless:
		// Through Docker's API it always gives the bridge an address, for its DNS. A rootless one has its bridges outside the host's network.
		return fmt.Errorf("isolated: Podman %s as root would let the lab reach its host: %s", i.Version, remedy)
	case !i.Podman && err == nil && number < 20:
		return fmt.Errorf("isolated: Docker %s would let the lab reach its host: %s", i.Version, remedy)
	}
	return nil
}
