package platform

import (
	"encoding/binary"
	"net/netip"
)

// Labels mark a container, network or volume.
type Labels map[string]string

// A Container is everything that is fixed when a container is made.
type Container struct {
	Name, Hostname, Image string
	Command               []string
	Labels                Labels
	Network               string
	Address               netip.Addr
	Mounts                []Mount
	Tmpfs                 map[string]string // path: mount options
	OpenFiles             int64
	Ports                 []Port
	Privileges            Privileges
	// Input is text for its first process to read.
	Input []byte
	// Caller, on rootless Podman, is who the engine's user is in the container. With nil that is root.
	Caller *IDs
}

// IDs are a user's.
type IDs struct {
	UID int `json:"uid"`
	GID int `json:"gid"`
}

// A Port is a TCP port of a container, published on 127.0.0.1.
type Port struct {
	Inside int
	// Loopback is from FreeLoopbackPort. With 0, one is chosen when the container is made.
	Loopback int
}

// Privileges are what a container may do beyond Docker's defaults.
type Privileges struct {
	Capabilities    []string
	SecurityOptions []string
	DeviceRules     []string
	// SystemCalls are allowed beside those of Docker's seccomp profile.
	SystemCalls []string
}

// A Mount is a volume, or else a folder of the engine's host.
type Mount struct {
	Volume, HostFolder, Target string
	// ReadOnly is for a HostFolder, which may then be a file.
	ReadOnly bool
	// Labels go on the volume, should the engine make it for this mount.
	Labels Labels
}

// Offset returns the IPv4 address n places after base.
func Offset(base netip.Addr, n int) netip.Addr {
	bytes := base.As4()
	binary.BigEndian.PutUint32(bytes[:], binary.BigEndian.Uint32(bytes[:])+uint32(n))
	return netip.AddrFrom4(bytes)
}
