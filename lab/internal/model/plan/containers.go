package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
)

// Labels on containers, networks and volumes.
const (
	LabelLab  = "slurmlab.lab"
	LabelID   = "slurmlab.id"
	LabelHost = "slurmlab.host"
	LabelRole = "slurmlab.role"
)

// Paths in every container. The image's common.sh has the same ones.
const (
	ScriptDir = "/usr/lib/slurmlab"
	VolumeDir = "/var/lib/slurmlab"
	PlanDir   = VolumeDir + "/plan"
	DataDir   = VolumeDir + "/data"
)

// No driver has this major number, so a fake GPU reaches no device of the host. The host's own ttys have 4.
const gpuMajor = 120

// gpuMinors is the most GPUs that a node can have. Every node may use them all, so Reset can change its GPUs.
const gpuMinors = 64

// A Container holds one or more hosts.
type Container struct {
	Name  string
	Image Image
	Hosts []Host
}

// Containers are those that hold these hosts, in the same order.
func (p *Lab) Containers(hosts ...Host) []Container {
	var containers []Container
	position := map[string]int{}
	for _, h := range hosts {
		if _, listed := position[h.Container]; !listed {
			position[h.Container] = len(containers)
			containers = append(containers, Container{Name: h.Container, Image: p.ImageOf(h.Role)})
		}
		c := &containers[position[h.Container]]
		c.Hosts = append(c.Hosts, h)
	}
	return containers
}

// Labels go on everything that belongs to the lab.
func (p *Lab) Labels() platform.Labels { return platform.Labels{LabelLab: p.Name, LabelID: p.ID} }

// Selector matches everything that belongs to the lab with that ID, and to no other.
func Selector(labID string) string { return LabelID + "=" + labID }

// NetworkName is the engine's name for the lab's network.
func (p *Lab) NetworkName() string { return NetworkName(p.Name, p.ID) }

// NetworkName is that of the lab with this name and ID.
func NetworkName(lab, id string) string { return "slurmlab." + lab + "." + id }

// EngineName is the engine's name for a container. It has no ID in it: the engine's refusal of a second container
// with one name keeps a lab's name unique.
func (p *Lab) EngineName(container string) string { return "slurmlab." + p.Name + "." + container }

// sharedFolders are writable by every user.
func (p *Lab) sharedFolders() []string {
	return append([]string{config.SharedFolder}, slices.Sorted(slices.Values(p.Config.Shared))...)
}

// Mounts are those of every container.
func (p *Lab) Mounts() []platform.Mount {
	var mounts []platform.Mount
	for i, folder := range append([]string{VolumeDir, "/home"}, p.sharedFolders()...) {
		mounts = append(mounts, platform.Mount{Volume: fmt.Sprintf("%s.%d", p.NetworkName(), i), Target: folder, Labels: p.Labels()})
	}
	for _, folder := range p.Config.HostFolders {
		mounts = append(mounts, platform.Mount{HostFolder: folder, Target: folder})
	}
	for _, m := range p.Config.HostMounts {
		mounts = append(mounts, platform.Mount{HostFolder: m.Source, Target: m.Target, ReadOnly: true})
	}
	return mounts
}

// Spec is what the engine makes a container from.
func (p *Lab) Spec(c Container) platform.Container {
	role := c.Hosts[0].Role
	if IsPack(c.Name) {
		role = RolePack
	}
	spec := platform.Container{
		Name: p.EngineName(c.Name), Hostname: c.Name, Image: c.Image.ImageID, Command: []string{string(role)},
		Labels: p.Labels(), Network: p.NetworkName(), Address: p.Addresses[c.Name], Mounts: p.Mounts(),
		// s6's services and the batch scripts that slurmd spools are run from here.
		Tmpfs: map[string]string{"/run": "exec,mode=755"},
		// Some engines allow a billion, and older Slurm closes every possible one before it runs a program.
		OpenFiles: 16384,
	}
	spec.Labels[LabelHost], spec.Labels[LabelRole] = c.Name, string(role)
	published := p.PublishedPorts()
	for _, port := range slices.Sorted(maps.Keys(published)) {
		if p.ContainerOf(published[port]) == c.Name {
			spec.Ports = append(spec.Ports, platform.Port{Inside: port, Loopback: p.Published[port]})
		}
	}
	if role == RoleNode || role == RolePack {
		spec.Privileges = p.nodePrivileges()
	}
	if role == RoleLogin && p.Config.Clock {
		spec.Privileges.Capabilities = []string{"SYS_PTRACE"} // to see what the programs of an salloc wait for
	}
	if p.Rootless != nil {
		spec.Caller = p.Rootless.Caller
	}
	return spec
}

func (p *Lab) nodePrivileges() platform.Privileges {
	privileges := platform.Privileges{
		Capabilities: []string{
			"SYS_ADMIN",  // to make its cgroup tree writable, load device filters, and mount for jobs
			"SYS_PTRACE", // to read other users' /proc entries; without it job accounting is silently empty
			"SYS_NICE",   // to bind other users' tasks to CPUs; without it task/affinity fails every step
		},
		SecurityOptions: []string{"apparmor=unconfined"}, // Docker's profile forbids every mount
	}
	if p.Rootless != nil {
		return privileges
	}
	// A rule for each minor: under a wildcard rule cgroup v1 cannot deny a job one device, and does not say so.
	for minor := range gpuMinors {
		privileges.DeviceRules = append(privileges.DeviceRules, fmt.Sprintf("c %d:%d rwm", gpuMajor, minor))
	}
	p.allowContainers(&privileges)
	return privileges
}
