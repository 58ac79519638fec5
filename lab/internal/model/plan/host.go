package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

// A Role is the job of a host.
type Role string

// The roles. The backup controller has RoleController too.
const (
	RoleController Role = "controller"
	RoleAccounting Role = "accounting"
	RoleLogin      Role = "login"
	RoleNode       Role = "node"
)

// The names of the hosts that are not nodes.
const (
	Controller = "controller"
	Backup     = "backup"
	Accounting = "accounting"
	Login      = "login"
)

var serviceRoles = map[string]Role{Controller: RoleController, Backup: RoleController, Accounting: RoleAccounting, Login: RoleLogin}

// A Host is one machine of the cluster, as Slurm sees it.
type Host struct {
	Name string
	Role Role
	// Container names the container that holds it.
	Container string
	// Group is a node's shape.
	Group config.NodeGroup
	// Added is true for a node that slurm.conf does not name.
	Added  bool
	Launch Launch
}

// A Launch is one life of a node. The zero value is a new one, which the node numbers itself.
type Launch struct {
	// Spec is the group as it was when a running node was launched.
	Spec *config.NodeGroup
	// PoolID is the ID of a launch by the autoscaler, and Resumed is true if Slurm waits for that node to boot.
	PoolID  string
	Resumed bool
}

// Host plans the host of that name, which the lab must have. Everything that makes or changes a host asks here.
func (p *Lab) Host(name string, launch Launch) Host {
	if role, isService := serviceRoles[name]; isService {
		return Host{Name: name, Role: role, Container: p.ContainerOf(name)}
	}
	group, place := p.GroupOf(name)
	h := Host{Name: name, Role: RoleNode, Container: p.containerAt(name, group, place), Launch: launch}
	if i := slices.IndexFunc(p.Added, func(node config.NodeGroup) bool { return node.Name == name }); i >= 0 {
		h.Group, h.Added = p.Added[i], true
	} else if launch.Spec != nil {
		h.Group = *launch.Spec
	} else {
		h.Group = p.AsKnown(name, group)
	}
	return h
}

// Hosts are those that are always up, added nodes too: the slowest to get ready first.
func (p *Lab) Hosts() []Host {
	names := []string{Accounting, Controller, Login}
	if p.Config.NoAccounting {
		names = names[1:]
	}
	if p.Config.BackupController {
		names = append(names, Backup)
	}
	var hosts []Host
	for _, name := range slices.Concat(names, p.alwaysUpNodes(), p.AddedNames()) {
		hosts = append(hosts, p.Host(name, Launch{}))
	}
	return hosts
}

// Names lists the hosts' names.
func Names(hosts []Host) []string {
	var names []string
	for _, h := range hosts {
		names = append(names, h.Name)
	}
	return names
}

// GroupOf returns the group that declares a node, and the node's place in it. For any other name the place is -1.
func (p *Lab) GroupOf(node string) (config.NodeGroup, int) {
	for _, group := range p.Config.Nodes {
		if group.Names != "" {
			if i := slices.Index(group.HostNames(), node); i >= 0 {
				return group, i
			}
		} else if n, _ := strconv.Atoi(strings.TrimPrefix(node, group.Name)); 0 < n && n <= group.Max && group.Name+strconv.Itoa(n) == node {
			return group, n - 1
		}
	}
	return config.NodeGroup{}, -1
}

// InPool reports whether a node is of an elastic group, and so the autoscaler's to launch and replace.
func (p *Lab) InPool(node string) bool {
	group, _ := p.GroupOf(node)
	return group.Elastic()
}

// AsKnown is a node's group with the hardware that slurm.conf gives that node.
func (p *Lab) AsKnown(node string, group config.NodeGroup) config.NodeGroup {
	if kept, isKept := p.Kept[node]; isKept {
		return group.WithHardware(kept.Hardware)
	}
	return group
}

// DeclaredNodes are those that slurm.conf names.
func (p *Lab) DeclaredNodes() []string {
	var names []string
	for _, group := range p.Config.Nodes {
		names = append(names, group.HostNames()...)
	}
	return names
}

func (p *Lab) alwaysUpNodes() []string {
	var names []string
	for _, group := range p.Config.Nodes {
		names = append(names, group.HostNames()[:group.Count]...)
	}
	return names
}
