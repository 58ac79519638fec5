package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/config"
)

// An Upgrade is a move to another image that has begun and not ended. Until it ends, the lab's files are those
// for the old version, which the new one must read too.
type Upgrade struct {
	Source Source `json:"source"`
	Image  Image  `json:"image"`
	// Roles are those whose containers are made from Image. A node that was running may still have the old one.
	Roles []Role `json:"roles"`
}

// A Source is the part of a Config that chooses Slurm.
type Source struct {
	Slurm    string `json:"slurm,omitempty"`
	Debs     string `json:"debs,omitempty"`
	Prebuilt string `json:"image,omitempty"`
}

// In returns cfg with s in place of its own choice. Debs alone keeps the Debian release.
func (s Source) In(cfg config.Config) config.Config {
	if s.Slurm != "" || s.Prebuilt != "" {
		cfg.Slurm = s.Slurm
	}
	cfg.Debs, cfg.Image = s.Debs, s.Prebuilt
	return cfg
}

// UpgradeOrder is the default one, less a role that the lab lacks. The last two may change places.
func (p *Lab) UpgradeOrder() []Role {
	order := []Role{RoleAccounting, RoleController, RoleLogin, RoleNode}
	if p.Config.NoAccounting {
		return order[1:]
	}
	return order
}

// Upgraded reports whether a role has moved in an upgrade that has not ended.
func (p *Lab) Upgraded(role Role) bool {
	return p.Upgrade != nil && slices.Contains(p.Upgrade.Roles, role)
}

// ImageOf is the image from which the containers of a role are made.
func (p *Lab) ImageOf(role Role) Image {
	if p.Upgraded(role) {
		return p.Upgrade.Image
	}
	return p.Image
}

// WithUpgraded is p after these roles have moved to target.
func (p *Lab) WithUpgraded(target Upgrade, roles ...Role) *Lab {
	next := p.Clone()
	target.Roles = slices.DeleteFunc(p.UpgradeOrder(), func(role Role) bool { return !p.Upgraded(role) && !slices.Contains(roles, role) })
	next.Upgrade = &target
	return next
}

// WithoutUpgraded undoes WithUpgraded.
func (p *Lab) WithoutUpgraded(roles ...Role) *Lab {
	back := p.Clone()
	if back.Upgrade != nil {
		back.Upgrade.Roles = slices.DeleteFunc(back.Upgrade.Roles, func(role Role) bool { return slices.Contains(roles, role) })
		if len(back.Upgrade.Roles) == 0 {
			back.Upgrade = nil
		}
	}
	return back
}

// StateFolder is where slurmctld saves its state.
func (p *Lab) StateFolder() string { return path.Clean(p.SlurmSettings().Get("StateSaveLocation")) }

// Outlives reports whether a folder lies inside one of the lab's volumes, and so outlives a container.
func (p *Lab) Outlives(folder string) bool {
	return slices.ContainsFunc(append(p.sharedFolders(), DataDir, "/home"), func(volume string) bool {
		return strings.HasPrefix(folder, volume+"/")
	})
}

// DataOf are the folders that the daemons of these roles convert when they are upgraded.
func (p *Lab) DataOf(roles ...Role) (folders []string) {
	if slices.Contains(roles, RoleAccounting) {
		folders = append(folders, DataDir+"/mariadb")
	}
	if slices.Contains(roles, RoleController) {
		folders = append(folders, p.StateFolder())
	}
	return folders
}

// Trial plans another lab, in which slurmd can be tried on an image with p's files, and returns the nodes to try:
// the first of each of the first few groups. They run no hook and write to no folder of the host.
func (p *Lab) Trial(id string, image Image) (*Lab, []string) {
	const mostGroups = 4
	own := p.Clone()
	cfg := own.Config
	cfg.HostFolders, cfg.REST, cfg.SSH, cfg.Isolated = nil, false, false, true
	var nodes []string
	for i := range cfg.Nodes {
		cfg.Nodes[i].PreStart, cfg.Nodes[i].PostStart, cfg.Nodes[i].PerContainer = nil, nil, 0
		nodes = append(nodes, cfg.Nodes[i].HostNames()[0])
	}
	trial := New(cfg, Choices{Name: "lab-" + id, ID: id, Image: p.Image, TimeScale: p.TimeScale})
	if trial.Rootless = own.Rootless; own.Rootless != nil {
		trial.Rootless.Caller = nil // It shares no folder.
	}
	return trial.WithUpgraded(Upgrade{Image: image}, RoleNode), nodes[:min(len(nodes), mostGroups)]
}

// JoinRoles reads "accounting,controller".
func JoinRoles(roles []Role) string {
	var names []string
	for _, role := range roles {
		names = append(names, string(role))
	}
	return strings.Join(names, ",")
}

// SplitRoles undoes JoinRoles.
func SplitRoles(text string) (roles []Role) {
	for name := range strings.SplitSeq(text, ",") {
		roles = append(roles, Role(name))
	}
	return roles
}
