package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/shell"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// Rootless describes an engine that does not run as root. Such an engine can neither make a device nor load a device filter.
type Rootless struct {
	// Podman can give the caller's files to a user of the lab. On Docker they are root's there.
	Podman bool `json:"podman,omitempty"`
	// Caller has the IDs that the caller keeps in the lab. It is nil if the lab shares no folder, or the engine cannot do that.
	Caller *platform.IDs `json:"caller,omitempty"`
	// UnknownCgroups is true if the engine is on another kernel, so that its controllers could not be checked.
	UnknownCgroups bool `json:"unknown_cgroups,omitempty"`
}

// rootlessOf is nil for an engine that runs as root.
func rootlessOf(cfg config.Config, c Choices) *Rootless {
	if !c.Engine.Rootless {
		return nil
	}
	rootless := &Rootless{Podman: c.Engine.Podman, UnknownCgroups: c.Engine.Delegated == nil}
	if rootless.Podman && len(cfg.HostFolders) > 0 && c.UID != 0 {
		rootless.Caller = &platform.IDs{UID: c.UID, GID: c.GID}
	}
	return rootless
}

// DelegationRemedy gives a rootless engine the cgroup controllers that Slurm needs.
const DelegationRemedy = `Ask an administrator to run this, and then log in again:
  sudo mkdir -p /etc/systemd/system/user@.service.d
  printf '[Service]\nDelegate=cpu cpuset io memory pids\n' | sudo tee /etc/systemd/system/user@.service.d/delegate.conf
  sudo systemctl daemon-reload`

// Undelegated returns those of the cgroup controllers that the engine is known to lack.
func Undelegated(info platform.Engine, controllers ...string) []string {
	if info.Delegated == nil {
		return nil
	}
	return Without(controllers, info.Delegated)
}

// CheckCgroups fails if an engine cannot give slurmd the controllers that it always needs, or these further ones.
func CheckCgroups(info platform.Engine, further ...string) error {
	if info.Rootless && info.CgroupVersion == 1 {
		return errors.New("a rootless engine has no cgroups to give to Slurm on a cgroup v1 host.\n" +
			"Use an engine that runs as root, or boot the host with systemd.unified_cgroup_hierarchy=1")
	}
	if missing := Undelegated(info, append([]string{"cpu", "memory"}, further...)...); len(missing) > 0 {
		return fmt.Errorf("slurmd needs cgroup controllers that are not delegated to the user of this rootless engine: %s.\n%s",
			strings.Join(missing, ", "), DelegationRemedy)
	}
	return nil
}

// CheckEngine refuses what can be known with no image, which takes minutes to build.
func CheckEngine(cfg config.Config, info platform.Engine) error {
	if info.Rootless && cfg.Containers {
		return fmt.Errorf("containers: %s cannot give a node /dev/fuse, nor each user a range of IDs: use an engine that runs as root, or leave out containers", info.Kind())
	}
	return CheckCgroups(info)
}

func (p *Lab) asksCgroupsTo(key string) bool {
	var conf slurm.Conf
	conf.Overlay(p.Config.Conf.Cgroup)
	return slices.Contains([]string{"yes", "true", "1", "up"}, strings.ToLower(conf.Get(key)))
}

// fitsRootless refuses what would only fail later.
func (p *Lab) fitsRootless(info platform.Engine) error {
	if !info.Rootless {
		return nil
	}
	if strings.Contains(strings.ToLower(p.SlurmSettings().Get("SwitchType")), "nvidia_imex") {
		return errors.New("switch/nvidia_imex makes a device for each job, which no rootless engine allows: use an engine that runs as root")
	}
	if err := CheckEngine(p.Config, info); err != nil {
		return err
	}
	if p.asksCgroupsTo("ConstrainCores") {
		return CheckCgroups(info, "cpuset")
	}
	return nil
}

// setRootlessVariables tells the image's scripts what they must do otherwise.
func (p *Lab) setRootlessVariables(variables *shell.Variables) {
	if p.Rootless == nil {
		return
	}
	variables.Set("ROOTLESS", "true")
	if p.Rootless.Caller != nil {
		variables.Set("KEEPS_CALLER", "true")
	}
	if p.Rootless.Podman && !p.Config.Isolated {
		variables.Set("ENGINES_HOST_NAME", usersMachine)
	}
}

// RootlessWarnings say what the lab has been asked for, and cannot enforce.
func (p *Lab) RootlessWarnings() (warnings []string) {
	if p.Rootless == nil {
		return nil
	}
	hasDevices := func(group config.NodeGroup) bool { return group.GPUs.Total() > 0 || len(group.Gres) > 0 }
	if slices.ContainsFunc(slices.Concat(p.Config.Nodes, p.Added), hasDevices) || len(p.Config.Conf.Gres) > 0 || p.asksCgroupsTo("ConstrainDevices") {
		warnings = append(warnings, "the engine is rootless, so GPUs are scheduled but cannot be denied: "+
			"ConstrainDevices is off, and every job can open all of its node's devices")
	}
	if p.Rootless.UnknownCgroups && p.asksCgroupsTo("ConstrainCores") {
		warnings = append(warnings, "ConstrainCores holds only if cpuset is delegated to the user of this rootless engine, which the lab cannot see from here")
	}
	if len(p.Config.HostFolders) > 0 && !p.Rootless.Podman {
		warnings = append(warnings, "on rootless Docker your files belong to root in the lab, so only root can write in a shared folder, "+
			"and your Slurm commands run as root, whom few limits bind. Rootless Podman keeps your user")
	}
	return warnings
}
