// Package plan says what a lab should be: its stored form, and the containers and files that follow from it. It is pure.
package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// newestFormat numbers the form of lab.json, and with it the scripts in the lab's containers. A lab of an earlier one is migrated.
const newestFormat = 3

// ErrOutdated is lab.ErrOutdated.
var ErrOutdated = errors.New("the lab is from an earlier slurmlab")

// A Lab is the plan of one lab: a resolved Config with the choices made for it. It is stored in the lab
// as lab.json, so that any process can attach. Treat a shared one as read-only, and change a Clone.
type Lab struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	// ID tells this lab from any other that has, or had, its name.
	ID string `json:"id"`
	// Generation counts the resets.
	Generation int           `json:"generation"`
	Config     config.Config `json:"config"`
	Image
	Upgrade   *Upgrade              `json:"upgrade,omitempty"`
	Database  *Database             `json:"database,omitempty"`
	TimeScale float64               `json:"time_scale"`
	Kernel    Kernel                `json:"kernel,omitzero"`
	Rootless  *Rootless             `json:"rootless,omitempty"`
	Subnet    netip.Prefix          `json:"subnet"`
	Addresses map[string]netip.Addr `json:"addresses"`
	// Published gives the loopback port that leads to a port in the lab, so that a container that is made again has the same.
	Published map[int]int `json:"published,omitempty"`
	// NamesGateway is set where the engine's DNS does not know the user's machine, which is then the network's gateway.
	NamesGateway bool   `json:"names_gateway,omitempty"`
	Users        []User `json:"users"`
	// GroupIDs has the ID of each Unix group that the lab has had. Files keep it, so it goes to no other group.
	GroupIDs map[string]int `json:"group_ids,omitempty"`
	// Added are the nodes from AddNode: each a resolved group of one, with its Partition set.
	Added []config.NodeGroup `json:"added,omitempty"`
	// Kept are the nodes whose hardware is not their group's, by name.
	Kept map[string]KeptHardware `json:"kept,omitempty"`
	// FormerUsers were removed by Apply. Their files stay, so their IDs go to nobody else.
	FormerUsers []User `json:"former_users,omitempty"`
	// LaunchFaults are from SetLaunchFault, by group.
	LaunchFaults map[string]LaunchFault `json:"launch_faults,omitempty"`
	// TakenGPUs are the indexes of each node's GPUs between Take and Return.
	TakenGPUs map[string][]int `json:"taken_gpus,omitempty"`
	Accounted Accounted        `json:"accounted,omitzero"`
}

// An Image is what a container runs.
type Image struct {
	ImageID      string `json:"image"`
	SlurmVersion string `json:"slurm_version"`
	// Former is the ID of the image that it was migrated from. For the engine, containers made before that still have it.
	Former string `json:"former,omitempty"`
}

// KeptHardware is that of a node that was in use when Apply changed its group's. slurm.conf goes on describing the node
// as it is, because a controller that finds other hardware under a job kills the job.
type KeptHardware struct {
	Hardware config.NodeGroup `json:"hardware"`
	// Stuck is set when the daemons would not take the group's hardware for it. The next Apply clears it.
	Stuck bool `json:"stuck,omitempty"`
}

// LaunchFault is the twin of lab.LaunchFault.
type LaunchFault struct {
	Delay      time.Duration `json:"delay,omitempty"`
	NoCapacity bool          `json:"no_capacity,omitempty"`
}

// Choices are what a new plan takes from the machine.
type Choices struct {
	Name, ID  string
	Image     Image
	TimeScale float64
	Engine    platform.Engine
	// UID and GID are the caller's.
	UID, GID int
}

// New plans a lab from a resolved Config. It has no addresses until Place is called.
func New(cfg config.Config, c Choices) *Lab {
	p := &Lab{
		Format: newestFormat, Name: c.Name, ID: c.ID, Config: cfg, Image: c.Image, TimeScale: c.TimeScale,
		Kernel: Kernel{CPUs: c.Engine.CPUs, MaxThreads: c.Engine.MaxThreads}, Rootless: rootlessOf(cfg, c), Addresses: map[string]netip.Addr{},
	}
	// Files that jobs write in the host's folder must belong to the caller. On rootless Docker root's do, and the caller's IDs may not exist.
	if len(cfg.HostFolders) > 0 && c.UID != 0 && (p.Rootless == nil || p.Rootless.Podman) {
		p.Users = []User{{cfg.Users[0], c.UID, c.GID}}
	}
	p.AddUsers(cfg.Users...)
	p.NumberGroups()
	p.TrackGPUs(p.GPUResources())
	p.HoldOwnLimits()
	return p
}

// Parse reads a lab.json.
func Parse(data []byte) (*Lab, error) {
	p := new(Lab)
	if err := json.Unmarshal(data, p); err != nil {
		return nil, fmt.Errorf("read the lab's description: %w", err)
	}
	if p.Format < 1 || p.Format > newestFormat {
		return nil, fmt.Errorf("the lab was made by a newer slurmlab (format %d; this one reads up to %d)", p.Format, newestFormat)
	}
	return p, nil
}

// CheckCurrent fails for a lab that is yet to be migrated. A plan that has not been read has no format.
func (p *Lab) CheckCurrent() error {
	if p.Format == 0 || p.Format == newestFormat {
		return nil
	}
	return fmt.Errorf("%w: run `slurmlab up --name %s`, which brings it up to date with its jobs and files", ErrOutdated, p.Name)
}

// Migrated returns a copy in today's format.
func (p *Lab) Migrated() *Lab {
	next := p.Clone()
	next.Format = newestFormat
	return next
}

// Clone returns a copy that may be changed.
func (p *Lab) Clone() *Lab {
	clone, _ := config.Clone(p) // It has only plain data.
	return clone
}

// Unlike names the first thing that is fixed when containers are made, and that p has otherwise than old.
func (p *Lab) Unlike(old *Lab) string {
	switch {
	case old.Upgrade != nil:
		return "it is part-way through an upgrade"
	case !slices.Equal(p.Config.HostMounts, old.Config.HostMounts):
		return "the read-only mounts of the host differ"
	case !slices.Equal(slices.Sorted(slices.Values(p.Config.HostFolders)), slices.Sorted(slices.Values(old.Config.HostFolders))):
		return "the folders of the host differ"
	case !reflect.DeepEqual(p.Rootless, old.Rootless):
		return "it was made for another user"
	case p.Config.Clock != old.Config.Clock:
		return "clock differs"
	case p.Config.Containers != old.Config.Containers:
		return "containers differs"
	case p.ImageID != old.ImageID:
		return "the image differs (slurm, image, debs, packages, mpi or build, or it was rebuilt)"
	case !slices.Equal(p.sharedFolders(), old.sharedFolders()):
		return "the shared folders differ"
	case p.Config.Compact != old.Config.Compact:
		return "compact differs"
	case p.Config.Isolated != old.Config.Isolated:
		return "isolated differs"
	case p.Config.REST != old.Config.REST:
		return "rest differs"
	case p.Config.SSH != old.Config.SSH:
		return "ssh differs"
	case len(p.DeclaredNodes())+len(p.packNames()) > old.nodeCapacity():
		return fmt.Sprintf("its network holds only %d nodes", old.nodeCapacity())
	}
	return ""
}

// Follow makes p the plan that a Reset of old leads to, with the old addresses for the nodes that both have.
func (p *Lab) Follow(old *Lab) error {
	p.Generation, p.Published = old.Generation+1, old.Published
	p.NamesGateway = old.NamesGateway
	for _, name := range append(p.DeclaredNodes(), p.packNames()...) {
		if address := old.Addresses[name]; address.IsValid() {
			p.Addresses[name] = address
		}
	}
	return p.Place(old.Subnet)
}

// Version is that of the image's Slurm.
func (i Image) Version() slurm.Version { return slurm.VersionOf(i.SlurmVersion) }

// Is reports whether a container with that image ID runs this image.
func (i Image) Is(id string) bool { return id == i.ImageID || id != "" && id == i.Former }
