package lab

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/change"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/compose"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/image"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// Compose cannot look for a free subnet, so its labs take the start of a range that other labs leave alone.
const composeSubnets = "10.212.0.0/16"

// WriteCompose writes a Compose project into dir that runs the lab without slurmlab. It refuses what needs
// slurmlab at run time, such as an elastic group. It builds the image if that is missing, to learn its Slurm version.
// It replaces an earlier project, and writes nothing if a file of yours, or one that you changed, is in the way.
func WriteCompose(ctx context.Context, cfg Config, dir string) error {
	resolved, err := cfg.resolve()
	if err != nil {
		return err
	}
	if err := checkComposable(resolved); err != nil {
		return err
	}
	report := progress.To(cfg.Progress)
	e, err := engine.Connect(ctx)
	if err != nil {
		return err
	}
	if e.Info.Rootless || e.Info.Podman {
		_, _ = fmt.Fprintf(report.Loud(), "slurmlab: warning: the Compose file is for Docker as root, and this engine is %s\n", e.Info.Kind())
	}
	img, err := ensureImage(ctx, e, resolved, report)
	if err != nil {
		return err
	}
	report.Warn(change.NewPlan("compose", "compose", resolved, img, platform.Engine{}).SettingWarnings()...)
	if img.Former != "" {
		migrated, err := image.Migrate(ctx, e, img.Former, false)
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintf(report.Loud(), "slurmlab: warning: %s is from an earlier slurmlab, so the project runs %s, which only this engine has\n", resolved.Image, migrated.Ref)
		resolved.Image = migrated.Ref
	}
	project, err := composeProject(resolved, img.SlurmVersion, dir)
	if err != nil {
		return err
	}
	if resolved.Image == "" {
		if project.Image.LocalArgs, err = image.LocalArgs(ctx, e, project.Image.Context); err != nil {
			return err
		}
	}
	return project.Write(dir)
}

func checkComposable(c config.Config) error {
	var errs []error
	for _, group := range c.Nodes {
		if group.Elastic() {
			errs = append(errs, fmt.Errorf("the group %s is elastic (max: %d), and Compose cannot start nodes on demand: leave out max, or use `slurmlab up`", group.Name, group.Max))
		}
	}
	if c.HasPacked() {
		errs = append(errs, errors.New("a Compose project cannot have compact or per_container: leave them out, or start the image by itself, which is a compact lab"))
	}
	if c.Database != "" {
		errs = append(errs, errors.New("a Compose project cannot have database, which slurmlab loads at the start: leave it out, or use `slurmlab up`"))
	}
	if c.Clock {
		errs = append(errs, errors.New("a Compose project cannot have clock, which only slurmlab can move: leave it out, or use `slurmlab up`"))
	}
	if len(c.HostFolders)+len(c.HostMounts) > 0 {
		errs = append(errs, errors.New("a Compose project cannot have HostFolders or HostMounts, which tie a lab to one machine and user"))
	}
	return errors.Join(errs...)
}

// composeProject plans the lab as Start does, less all that differs from one run or machine to the next.
func composeProject(cfg config.Config, slurmVersion, dir string) (compose.Project, error) {
	p := plan.New(cfg, plan.Choices{Name: "compose", ID: "compose", Image: plan.Image{SlurmVersion: slurmVersion}, TimeScale: 1})
	subnets, err := engine.SubnetRange(composeSubnets, p.SubnetBits())
	if err != nil {
		return compose.Project{}, err
	}
	if err := p.Place(netip.PrefixFrom(subnets.Masked().Addr(), p.SubnetBits())); err != nil {
		return compose.Project{}, err
	}
	project := compose.Project{
		Slurm: p.Version().Release(), Subnet: p.Subnet, Isolated: cfg.Isolated,
		Plan: p.Files(p.Hosts()), PlanTarget: plan.PlanDir, Login: plan.Login, Ready: volume.LoginReadyCommand(),
		Image: compose.Image{Prebuilt: cfg.Image},
	}
	if len(cfg.Reservations) > 0 {
		project.Ready, project.NeedsEveryNode = volume.ReservedCommand(), true
	}
	// Only Attach reads it.
	delete(project.Plan, strings.TrimPrefix(volume.PlanFile, plan.PlanDir+"/"))
	for _, container := range p.Containers(p.Hosts()...) {
		project.Containers = append(project.Containers, p.Spec(container))
	}
	if cfg.Image == "" {
		project.Image.Context, err = image.Context(cfg.ImageSpec())
		project.Image.Sources = compose.FindSources(dir, project.Image.Context)
	}
	return project, err
}
