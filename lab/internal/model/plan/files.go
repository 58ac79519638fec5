package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/filetree"
	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
)

// Files is the whole plan folder, as docs/contributing/image-contract.md describes it, for a lab that starts with these hosts.
func (p *Lab) Files(hosts []Host) filetree.Tree {
	tree := filetree.Tree{}
	tree.Graft("common", p.CommonFiles())
	for name, folder := range p.HostFolders(hosts) {
		tree.Graft("hosts/"+name, folder)
	}
	return tree
}

// sharedRoot has the files that every host gets, at their paths.
func (p *Lab) sharedRoot() filetree.Tree {
	root := filetree.Tree{}
	root.Text("/etc/slurm/slurm.conf", p.slurmConf())
	root.Text("/etc/slurm/cgroup.conf", p.cgroupConf())
	p.addContainerFiles(root)
	if text := p.acctGatherConf(); text != "" {
		root.Text("/etc/slurm/acct_gather.conf", text)
	}
	for name, file := range p.Config.Files {
		if !path.IsAbs(name) {
			name = "/etc/slurm/" + name
		}
		root[name] = filetree.File(file)
	}
	return root
}

// Fingerprint changes when one of the files does that some daemons read.
func (p *Lab) Fingerprint(of Reads) string {
	if of == SlurmdbdConf {
		return p.SlurmdbdSettings().Lines()
	}
	// The daemons remember for minutes who is in which group.
	return p.sharedRoot().Hash() + p.controllerGresConf() + p.groupsFile()
}

// CommonRevision changes with the files that every host gets.
func (p *Lab) CommonRevision() string { return p.sharedRoot().Hash() }

// CommonFiles is the plan's folder "common".
func (p *Lab) CommonFiles() filetree.Tree {
	root := p.sharedRoot()
	var variables shell.Variables
	variables.Set("GENERATION", strconv.Itoa(p.Generation))
	variables.Set("COMMON_REVISION", root.Hash())
	variables.SetList("COMMON_FILES", root.Paths())
	variables.SetList("SHARED_FOLDERS", p.sharedFolders())
	if len(p.Config.HostFolders) > 0 {
		variables.SetList("HOST_FOLDERS", p.Config.HostFolders)
	}
	if len(p.FormerUsers) > 0 {
		variables.SetList("FORMER_USERS", p.formerUserNames())
	}
	variables.SetList("CHAINED_PROLOGS", p.usersPrologs())
	if p.runsScriptsAsRoot() {
		variables.Set("ROOT_SCRIPTS", "true")
	}
	if p.Database != nil {
		variables.Set("SITE_DATABASE", "true")
	}
	variables.Set("ACCOUNTING", strconv.FormatBool(!p.Config.NoAccounting))
	for _, d := range Daemons {
		if d.port != nil && p.wants(d) {
			variables.Set(strings.ToUpper(d.Name)+"_PORT", d.port(p))
		}
		if d.Needs != nil && p.wants(d) {
			variables.SetList(strings.ToUpper(d.Name)+"_NEEDS", d.Needs)
		}
	}

	if p.Config.SSH {
		variables.Set("SSH_ADDRESSES", p.sshAddresses())
	}
	if p.Config.Clock {
		variables.Set("CLOCK", "true")
	}
	if p.Config.Containers {
		variables.Set("CONTAINERS", "true")
	}
	p.setRootlessVariables(&variables)

	description, _ := json.Marshal(p) // It has only plain data.
	tree := filetree.Tree{"lab.json": {Content: description}}
	tree.Graft("root", root)
	tree.Text("settings", variables.String())
	tree.Text("hosts", p.hostsFile())
	tree.Text("users", p.usersFile())
	if len(p.Config.UnixGroups) > 0 {
		tree.Text("groups", p.groupsFile())
	}
	if len(p.Config.Reservations) > 0 {
		tree.Text("reservations", p.reservationsFile())
	}
	if p.Config.SSH {
		tree.Text("ssh-hosts", p.sshHostsFile())
		tree.Text("ssh-ports", p.sshPortsFile())
	}
	return tree
}

func (p *Lab) hostsFile() string {
	var text strings.Builder
	text.WriteString("127.0.0.1 localhost\n::1 localhost ip6-localhost\n")
	if p.NamesGateway {
		fmt.Fprintf(&text, "%s %s\n", p.Subnet.Addr().Next(), usersMachine)
	}
	packOf, names := p.packOf(), slices.Sorted(maps.Keys(p.Addresses))
	if p.Config.Compact {
		// Slurm takes the first name of an address for the host that a job was submitted from.
		names = append([]string{Login}, Without(names, []string{Login})...)
	}
	for _, name := range names {
		fmt.Fprintf(&text, "%s %s\n", p.Addresses[cmp.Or(packOf[name], name)], name)
	}
	return text.String()
}

func (p *Lab) usersFile() string {
	var text strings.Builder
	for _, user := range p.Users {
		fmt.Fprintf(&text, "%s:%d:%d\n", user.Name, user.UID, user.GID)
	}
	return text.String()
}

func (p *Lab) formerUserNames() []string {
	var names []string
	for _, user := range p.FormerUsers {
		names = append(names, user.Name)
	}
	return names
}

// HostFiles is the plan's folder for one host.
func (p *Lab) HostFiles(h Host) filetree.Tree {
	tree, root := filetree.Tree{}, filetree.Tree{}
	var variables shell.Variables
	if text := p.gresConf(h); text != "" {
		root.Text("/etc/slurm/gres.conf", text)
	}
	switch h.Role {
	case RoleController:
		if text := p.controllerGresConf(); text != "" {
			root.Text("/etc/slurm/gres.conf", text)
		}
	case RoleAccounting:
		root.Text("/etc/slurm/slurmdbd.conf", p.SlurmdbdSettings().Lines())
		tree.Graft(".", p.accountsFiles())
	case RoleNode:
		variables.Set("GPU_MAJOR", strconv.Itoa(gpuMajor))
		variables.Set("GPU_COUNT", strconv.Itoa(h.Group.GPUs.Total()))
		p.addGPUFiles(h, tree, &variables)
		variables.SetList("SLURMD_ARGUMENTS", p.slurmdArguments(h))
		if h.Packed() {
			variables.Set("SLURMD_PORT", strconv.Itoa(p.slurmdPort(h.Name)))
		}
		addLaunchFiles(h, tree, root, &variables)
	}

	daemons := p.DaemonsOf(h.Role)
	if h.Packed() {
		variables.Set("PACKED", "true")
		daemons = Without(daemons, []string{Munged})
		if slices.Contains(daemons, Sshd) {
			variables.Set("SSHD_PORT", strconv.Itoa(p.packedSSHPort(h.Name)))
			root.Text("/etc/slurmlab/ssh-port", sshPortEntry("localhost 127.0.0.1", p.packedSSHPort(h.Name)))
		}
	}
	variables.SetList("DAEMONS", daemons)
	variables.Set("HOST_REVISION", root.Hash())
	variables.SetList("HOST_FILES", root.Paths())
	tree.Graft("root", root)
	tree.Text("settings", variables.String())
	return tree
}
