package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/image"
	"github.com/slurmlab/slurmlab/lab/internal/local"
)

// ErrNeedsNewLab is wrapped by the error of [Cluster.Reset] for a Config that the lab's containers cannot take.
// The lab is then as it was.
var ErrNeedsNewLab = errors.New("that needs a new lab")

// Reset turns the lab into what [Start] would make from cfg, but faster, because it keeps the containers.
// Pass [Cluster.Config] for the same configuration again.
//
// Every process ends, and jobs, history, keys, added users, accounts and nodes, faults, logs, and the contents of
// the shared and temporary folders are gone. What root wrote elsewhere in a container, such as a package, stays.
// The image and the fields Shared, Isolated and REST cannot change.
func (c *Cluster) Reset(ctx context.Context, cfg Config) error {
	report := progress{cfg.Progress, time.Now()}
	resolved, err := cfg.resolve()
	if err != nil {
		return err
	}
	img, err := c.imageForReset(ctx, resolved, cfg.Progress)
	if err != nil {
		return err
	}
	next := newBlueprint(c.Name(), c.blueprint().ID, resolved, img)
	if err := next.fits(c.blueprint()); err != nil {
		return fmt.Errorf("cannot reset the lab: %w: %w", err, ErrNeedsNewLab)
	}
	hosts := next.hosts()
	ctx, cancel := context.WithTimeout(ctx, startLimit(len(hosts)))
	defer cancel()
	err = c.changing(ctx, func(old *blueprint) error {
		c.current.Store(old)
		if err := next.placeAfter(old); err != nil {
			return err
		}
		if err := c.reboot(ctx, next, hosts); err != nil {
			return err
		}
		report.step("%d containers wiped", len(hosts))
		return c.awaitReady(ctx, hosts, report)
	})
	if err != nil {
		return fmt.Errorf("reset the lab: %w", err)
	}
	return nil
}

// imageForReset is the lab's own image if cfg asks for what that was built from. A lab that outlives its maker may be
// from an earlier slurmlab, which built another image from the same settings.
func (c *core) imageForReset(ctx context.Context, cfg Config, progress io.Writer) (image.Image, error) {
	b := c.blueprint()
	own := image.Image{ID: b.Image, SlurmVersion: b.SlurmVersion}
	if c.disown != nil || !cfg.imageSpec().SatisfiedBy(b.Config.imageSpec(), own) {
		return ensureImage(ctx, c.engine, cfg, progress)
	}
	if cfg.Debs != "" {
		_, _ = fmt.Fprintf(orStderr(progress), "slurmlab: the lab keeps the packages that it began with; a change in %s needs a new lab\n", cfg.Debs)
	}
	return own, nil
}

// fits names the first thing that is fixed when containers are made, and that b has otherwise than old.
func (b *blueprint) fits(old *blueprint) error {
	switch {
	case len(b.Config.HostFolders) > 0 || len(old.Config.HostFolders) > 0:
		return errors.New("a folder of the host is shared, and emptying the shared folders must never reach it")
	case b.Image != old.Image:
		return errors.New("the image differs (slurm, image, debs, packages or mpi, or it was rebuilt)")
	case !slices.Equal(b.sharedFolders(), old.sharedFolders()):
		return errors.New("the shared folders differ")
	case b.Config.Isolated != old.Config.Isolated:
		return errors.New("isolated differs")
	case b.Config.REST != old.Config.REST:
		return errors.New("rest differs")
	case len(b.declaredNodes()) > old.nodeCapacity():
		return fmt.Errorf("its network holds only %d nodes", old.nodeCapacity())
	}
	return nil
}

// placeAfter makes b the generation after old, with the old addresses for the nodes that both have.
func (b *blueprint) placeAfter(old *blueprint) error {
	b.Generation = old.Generation + 1
	for _, name := range b.declaredNodes() {
		if address := old.Addresses[name]; address.IsValid() {
			b.Addresses[name] = address
		}
	}
	return b.place(old.Subnet)
}

// reboot has every container halt and boot from the next plan, and then makes those that are missing.
func (c *core) reboot(ctx context.Context, next *blueprint, hosts []host) error {
	kept, err := c.clearFaults(ctx, hosts)
	if err != nil {
		return err
	}
	files := next.planFiles(hosts)
	files.Text("halting", strings.Join(kept, "\n")+"\n")
	if err := c.putPlan(ctx, "next", files); err != nil {
		return err
	}
	c.current.Store(next)
	if err := c.halt(ctx, kept); err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(hosts), func(h host) bool { return slices.Contains(kept, h.name) })
	return c.runHosts(ctx, next, missing, func(host) error { return nil })
}

// clearFaults removes the containers that are not among hosts. It returns the others, running and on the network.
func (c *core) clearFaults(ctx context.Context, hosts []host) (kept []string, err error) {
	containers, err := c.containers(ctx)
	if err != nil {
		return nil, err
	}
	var all errgroup.Group
	for _, each := range containers {
		if slices.ContainsFunc(hosts, func(h host) bool { return h.name == each.Name }) {
			kept = append(kept, each.Name)
			all.Go(func() error { return c.revive(ctx, each) })
			continue
		}
		all.Go(func() error {
			defer c.sessions.drop(each.Name)
			return c.engine.Remove(ctx, each.ID)
		})
	}
	return kept, all.Wait()
}

func (c *core) revive(ctx context.Context, container ContainerInfo) error {
	if b := c.blueprint(); container.Isolated {
		if err := c.engine.Reconnect(ctx, b.networkName(), container.ID, b.Addresses[container.Name]); err != nil {
			return err
		}
	}
	switch container.State {
	case ContainerPaused:
		return c.engine.Resume(ctx, container.ID)
	case ContainerStopped:
		return c.engine.Start(ctx, container.ID)
	}
	return nil
}

// halt returns when the next plan has taken the place of the old one.
func (c *core) halt(ctx context.Context, hosts []string) error {
	var signalled time.Time
	return c.wait(ctx, "the containers to halt", logSearch{}, func(ctx context.Context) error {
		// A container that is still booting has nothing yet to hear the signal with.
		if time.Since(signalled) > local.Stretch(time.Second) {
			var all errgroup.Group
			for _, name := range hosts {
				all.Go(func() error { return c.engine.Signal(ctx, c.blueprint().containerName(name), "USR1") })
			}
			if err := all.Wait(); err != nil {
				return stopWaiting(err)
			}
			signalled = time.Now()
		}
		// The halt kills this query too, if it is running at that moment.
		out, err := c.query(ctx, script(`cd "$VOLUME/next" 2>/dev/null && echo halted.* || :`)...)
		if err == nil && len(out) > 0 {
			err = fmt.Errorf("only these have: %s", strings.ReplaceAll(string(out), "halted.", ""))
		}
		return err
	})
}
