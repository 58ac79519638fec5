package plan

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// A pack is a container that holds several hosts. They share its address, its root file system and its munged.
const (
	// RolePack is the role of such a container, and of no host.
	RolePack Role = "pack"
	// WholeLab is the pack of a compact lab. No host's name has a dot.
	WholeLab   = packPrefix + "all"
	packPrefix = "pack."
)

// IsPack tells a pack's name from a host's.
func IsPack(name string) bool { return strings.HasPrefix(name, packPrefix) }

// Packed reports whether the host is in a pack.
func (h Host) Packed() bool { return IsPack(h.Container) }

// ContainerOf names the container that holds a host.
func (p *Lab) ContainerOf(host string) string {
	group, place := p.GroupOf(host)
	return p.containerAt(host, group, place)
}

func (p *Lab) containerAt(host string, group config.NodeGroup, place int) string {
	switch {
	case p.Config.Compact:
		return WholeLab
	case group.PerContainer > 0:
		return packPrefix + group.Name + "." + strconv.Itoa(1+place/group.PerContainer)
	}
	return host
}

// packOf gives the pack of every packed host that the lab has or may have.
func (p *Lab) packOf() map[string]string {
	packs := map[string]string{}
	if p.Config.Compact {
		for _, name := range append(p.AddedNames(), Controller, Accounting, Login) {
			packs[name] = WholeLab
		}
	}
	for _, group := range p.Config.Nodes {
		for place, name := range group.HostNames() {
			if container := p.containerAt(name, group, place); container != name {
				packs[name] = container
			}
		}
	}
	return packs
}

func (p *Lab) packNames() []string {
	names := map[string]bool{}
	for _, pack := range p.packOf() {
		names[pack] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// slurmdPort is a packed node's. It follows from the address that is kept for the node, which no other has and which
// stays the same for as long as the node does. All lie below the ports that the kernel gives to outgoing connections.
func (p *Lab) slurmdPort(node string) int {
	const first = 10_000
	address, base := p.Addresses[node].As4(), p.Subnet.Addr().As4()
	return first + int(binary.BigEndian.Uint32(address[:])-binary.BigEndian.Uint32(base[:]))
}

// HostFolders has the plan's folder for each of these hosts, and for their packs, by name.
func (p *Lab) HostFolders(hosts []Host) map[string]filetree.Tree {
	folders := map[string]filetree.Tree{}
	for _, h := range hosts {
		folders[h.Name] = p.HostFiles(h)
		if h.Packed() && folders[h.Container] == nil {
			var variables shell.Variables
			variables.SetList("DAEMONS", []string{Munged})
			variables.Set("WHOLE_LAB", strconv.FormatBool(h.Container == WholeLab))
			variables.Set("HOST_REVISION", "")
			variables.SetList("HOST_FILES", nil)
			folders[h.Container] = filetree.Tree{"settings": {Content: []byte(variables.String())}}
		}
	}
	return folders
}

// packedNodes counts the packed nodes that may run at once.
func (p *Lab) packedNodes() int {
	count := 0
	for _, group := range p.Config.Nodes {
		if (p.Config.Compact || group.PerContainer > 0) && !group.External() {
			count += group.Max
		}
	}
	return min(count, config.MaxPackedNodes)
}

// These are measured: docs/contributing/performance.md has the method.
const (
	servicesMiB = 120
	// A node's share has room for a step on every node at once.
	containerMiB, packedNodeMiB = 13, 9
	// fuse-overlayfs may have some 20,000 files open for a container, and holds one for each library that is not copied.
	mostNodesOnFUSE = 300
)

// Fits refuses a lab that a rootless engine could not make, or whose packed nodes the engine could not hold.
// It counts the nodes that are always up.
func (p *Lab) Fits(info platform.Engine) error {
	if err := p.fitsRootless(info); err != nil || p.packedNodes() == 0 {
		return err
	}
	nodes, packed := 0, 0
	needed := servicesMiB
	for _, c := range p.Containers(p.Hosts()...) {
		needed += containerMiB
		nodes += len(slices.DeleteFunc(slices.Clone(c.Hosts), func(h Host) bool { return h.Role != RoleNode }))
		if IsPack(c.Name) {
			packed += len(c.Hosts)
		}
	}
	if needed += packed * packedNodeMiB; int64(needed)<<20 > info.Memory {
		return fmt.Errorf("the lab's %d nodes need about %d MiB, at %d MiB for a packed one, and the engine has %d MiB: run fewer, or give the engine more",
			nodes, needed, packedNodeMiB, info.Memory>>20)
	}
	if threads := packed * (packedNodeThreads + jobThreads); info.MaxThreads > 0 && threads > info.MaxThreads {
		return fmt.Errorf("the lab's %d nodes need about %d threads, at %d for a packed one, and this machine's kernel.pid_max is %d: run fewer, or raise that",
			nodes, threads, packedNodeThreads+jobThreads, info.MaxThreads)
	}
	sizes := map[string]int{}
	for host, pack := range p.packOf() {
		if _, isService := serviceRoles[host]; !isService {
			sizes[pack]++
		}
	}
	if most := slices.Max(slices.Collect(maps.Values(sizes))); most > mostNodesOnFUSE && info.StorageDriver == "fuse-overlayfs" {
		return fmt.Errorf("one container would hold %d nodes, and this engine's storage driver, fuse-overlayfs, runs out of files above %d: "+
			"set per_container to that or less, in a lab that is not compact", most, mostNodesOnFUSE)
	}
	return nil
}
