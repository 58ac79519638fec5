package lab

import (
	"encoding/json"
	"fmt"
	"math/bits"
	"net/netip"
	"os"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/engine"
	"github.com/slurmlab/slurmlab/lab/internal/image"
	"github.com/slurmlab/slurmlab/lab/internal/local"
)

// blueprintFormat numbers the layout of lab.json, which labs left running hold.
const blueprintFormat = 1

// A blueprint is what a lab is: a resolved Config with the choices made for it. Every container and file
// is planned from it. It is stored in the lab, so that any process can attach. Treat a shared one as read-only.
type blueprint struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	// ID tells this lab from any other that has, or had, its name.
	ID string `json:"id"`
	// Generation counts the resets.
	Generation   int                   `json:"generation"`
	Config       Config                `json:"config"`
	Image        string                `json:"image"`
	SlurmVersion string                `json:"slurm_version"`
	TimeScale    float64               `json:"time_scale"`
	Subnet       netip.Prefix          `json:"subnet"`
	Addresses    map[string]netip.Addr `json:"addresses"`
	Users        []posixUser           `json:"users"`
	// Added are the nodes from AddNode: each a resolved group of one, with its Partition set.
	Added []NodeGroup `json:"added,omitempty"`
	// Kept are the nodes whose hardware is not their group's, by name.
	Kept map[string]keptHardware `json:"kept,omitempty"`
	// FormerUsers were removed by Apply. Their files stay, so their IDs go to nobody else.
	FormerUsers []posixUser `json:"former_users,omitempty"`
	// LaunchFaults are from SetLaunchFault, by group.
	LaunchFaults map[string]LaunchFault `json:"launch_faults,omitempty"`
	// TakenGPUs are the indexes of each node's GPUs between Take and Return.
	TakenGPUs map[string][]int `json:"taken_gpus,omitempty"`
}

type posixUser struct {
	Name string `json:"name"`
	UID  int    `json:"uid"`
	GID  int    `json:"gid"`
}

// newBlueprint plans a lab from a resolved Config. It has no addresses until place is called.
func newBlueprint(name, id string, cfg Config, img image.Image) *blueprint {
	scale, _ := local.TimeScale()
	b := &blueprint{
		Format: blueprintFormat, Name: name, ID: id, Config: cfg,
		Image: img.ID, SlurmVersion: img.SlurmVersion, TimeScale: scale,
		Addresses: map[string]netip.Addr{},
	}
	b.Config.Progress = nil
	// Files that jobs write in the host's folder must belong to the caller.
	if len(cfg.HostFolders) > 0 && os.Getuid() != 0 {
		b.Users = []posixUser{{cfg.Users[0], os.Getuid(), os.Getgid()}}
	}
	for _, user := range cfg.Users {
		b.addUser(user)
	}
	return b
}

func parseBlueprint(data []byte) (*blueprint, error) {
	b := new(blueprint)
	if err := json.Unmarshal(data, b); err != nil {
		return nil, fmt.Errorf("read the lab's description: %w", err)
	}
	if b.Format != blueprintFormat {
		return nil, fmt.Errorf("the lab was made by a newer slurmlab (format %d; this one reads %d)", b.Format, blueprintFormat)
	}
	return b, nil
}

func (b *blueprint) version() Version {
	version, _ := parseVersion(b.SlurmVersion) // The image's label was checked when the lab was made.
	return version
}

func (b *blueprint) hasUser(name string) bool {
	return slices.ContainsFunc(b.Users, func(u posixUser) bool { return u.Name == name })
}

func (b *blueprint) addUser(name string) {
	if b.hasUser(name) {
		return
	}
	if i := slices.IndexFunc(b.FormerUsers, func(u posixUser) bool { return u.Name == name }); i >= 0 {
		b.Users = append(b.Users, b.FormerUsers[i])
		b.FormerUsers = slices.Delete(b.FormerUsers, i, i+1)
		return
	}
	id := 1001
	for slices.ContainsFunc(slices.Concat(b.Users, b.FormerUsers), func(u posixUser) bool { return u.UID == id || u.GID == id }) {
		id++
	}
	b.Users = append(b.Users, posixUser{name, id, id})
}

const (
	// The first addresses of a subnet are for the gateway and the service containers.
	firstNodeOffset = 10
	// spareAddresses leaves room for nodes that are added to a running lab.
	spareAddresses = 512
)

// subnetBits is the prefix length of a subnet that holds every declared node.
func (b *blueprint) subnetBits() int {
	return 32 - bits.Len(uint(firstNodeOffset+len(b.declaredNodes())+spareAddresses))
}

// nodeCapacity is how many nodes the lab's subnet holds.
func (b *blueprint) nodeCapacity() int {
	return 1<<(32-b.Subnet.Bits()) - firstNodeOffset - 1
}

// place gives every host an address in the subnet. Those that have one keep it.
func (b *blueprint) place(subnet netip.Prefix) error {
	b.Subnet = subnet
	for i, name := range []string{controllerHost, backupHost, accountingHost, loginHost} {
		b.Addresses[name] = engine.Offset(subnet.Addr(), 2+i)
	}
	return b.placeNodes(b.declaredNodes()...)
}

func (b *blueprint) placeNodes(names ...string) error {
	taken := map[netip.Addr]bool{}
	for _, address := range b.Addresses {
		taken[address] = true
	}
	next := engine.Offset(b.Subnet.Addr(), firstNodeOffset)
	for _, name := range names {
		if b.Addresses[name].IsValid() {
			continue
		}
		for taken[next] {
			next = next.Next()
		}
		if !b.Subnet.Contains(next.Next()) {
			return fmt.Errorf("no address is left for %s: this lab's network holds %d nodes; start a new lab for more", name, b.nodeCapacity())
		}
		b.Addresses[name], taken[next] = next, true
	}
	return nil
}

func (b *blueprint) declaredNodes() []string {
	var names []string
	for _, group := range b.Config.Nodes {
		names = append(names, group.hostNames()...)
	}
	return names
}
