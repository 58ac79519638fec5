package lab

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/compose"
	"github.com/slurmlab/slurmlab/lab/internal/engine"
	"github.com/slurmlab/slurmlab/lab/internal/image"
)

// Compose cannot look for a free subnet, so its labs take the start of a range that other labs leave alone.
const composeSubnets = "10.212.0.0/16"

// WriteCompose writes a Compose project into dir that runs the lab without slurmlab. It refuses what needs
// slurmlab at run time, such as an elastic group. It builds the image if that is missing, to learn its Slurm version.
func WriteCompose(ctx context.Context, cfg Config, dir string) error {
	resolved, err := cfg.resolve()
	if err != nil {
		return err
	}
	if err := errors.Join(resolved.checkComposable(), compose.CheckFolder(dir)); err != nil {
		return err
	}
	e, err := engine.Connect(ctx)
	if err != nil {
		return err
	}
	img, err := ensureImage(ctx, e, resolved, cfg.Progress)
	if err != nil {
		return err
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

func (c Config) checkComposable() error {
	var errs []error
	for _, group := range c.Nodes {
		if group.elastic() {
			errs = append(errs, fmt.Errorf("the group %s is elastic (max: %d), and Compose cannot start nodes on demand: leave out max, or use `slurmlab up`", group.Name, group.Max))
		}
	}
	if len(c.HostFolders) > 0 {
		errs = append(errs, errors.New("a Compose project cannot have HostFolders, which tie a lab to one machine and user"))
	}
	return errors.Join(errs...)
}

// composeProject plans the lab as Start does, less all that differs from one run or machine to the next.
func composeProject(cfg Config, slurmVersion, dir string) (compose.Project, error) {
	b := newBlueprint("compose", "compose", cfg, image.Image{SlurmVersion: slurmVersion})
	b.TimeScale = 1
	pool, err := engine.SubnetPool(composeSubnets, b.subnetBits())
	if err != nil {
		return compose.Project{}, err
	}
	if err := b.place(netip.PrefixFrom(pool.Masked().Addr(), b.subnetBits())); err != nil {
		return compose.Project{}, err
	}
	hosts, version := b.hosts(), b.version()
	project := compose.Project{
		Slurm: fmt.Sprintf("%d.%02d", version.Major, version.Minor), Subnet: b.Subnet, Isolated: cfg.Isolated,
		Plan: b.planFiles(hosts), PlanTarget: volumeDir + "/" + planFolder,
		Login: loginHost, Ready: script(`test -S /run/munge/munge.socket.2 && test -e "$DATA/ready/slurmctld" && scontrol ping`),
		Image: compose.Image{Prebuilt: cfg.Image},
	}
	// Only Attach reads it.
	delete(project.Plan, strings.TrimPrefix(blueprintFile, project.PlanTarget+"/"))
	for _, h := range hosts {
		project.Containers = append(project.Containers, b.containerSpec(h))
	}
	if cfg.Image == "" {
		project.Image.Context, err = image.Context(cfg.imageSpec())
		project.Image.Sources = compose.FindSources(dir, project.Image.Context)
	}
	return project, err
}
