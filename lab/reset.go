package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/image"
)

// ErrNeedsNewLab is wrapped by the error of [Cluster.Reset] for a Config that the lab's containers cannot take.
// The lab is then as it was.
var ErrNeedsNewLab = errors.New("that needs a new lab")

// Reset turns the lab into what [Start] would make from cfg, but faster, because it keeps the containers.
// Pass [Cluster.Config] for the same configuration again.
//
// Every process ends, and jobs, history, keys, added users, accounts and nodes, faults, logs, and the contents of
// the shared and temporary folders are gone. What root wrote elsewhere in a container, such as a package, stays.
// Nothing in HostFolders is touched, and the keys for SSH stay. The image and the fields Shared, HostFolders, Isolated,
// REST, SSH and Clock cannot change. The clock goes back to the real time.
//
// It spares a lab that another user of the engine made, and returns [ErrNotYours].
func (c *Cluster) Reset(ctx context.Context, cfg Config) error {
	if err := checkMayWipe(ctx, c); err != nil {
		return err
	}
	return c.ForceReset(ctx, cfg)
}

// ForceReset is [Cluster.Reset] for any user's lab.
func (c *Cluster) ForceReset(ctx context.Context, cfg Config) error {
	report := newProgress(cfg.Progress)
	resolved, err := cfg.resolve()
	if err != nil {
		return err
	}
	// Not by changing: whatever was left unfinished is about to be wiped.
	err = c.locked(ctx, func(stored observed.Stored) error {
		next, err := c.planReset(ctx, stored.Plan, resolved, cfg.Progress)
		if err != nil {
			return fmt.Errorf("cannot reset the lab: %w", err)
		}
		ctx, cancel := context.WithTimeout(ctx, labLimit(next)+accountsLimit(next.Associations()))
		defer cancel()
		if err = c.reboot(ctx, next, stored.Unfinished); err == nil {
			report.step("%d containers wiped", len(next.Containers(next.Hosts()...)))
			err = c.awaitReset(ctx, report)
		}
		if err != nil {
			return fmt.Errorf("reset the lab: %w", err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.enforceUnplanned(ctx)
}

func (c *core) planReset(ctx context.Context, old *plan.Lab, cfg config.Config, progress io.Writer) (*plan.Lab, error) {
	img, err := c.imageForReset(ctx, old, cfg, progress)
	if err != nil {
		return nil, err
	}
	next := newPlan(old.Name, old.ID, cfg, img, c.hosts.Engine())
	if obstacle := next.Unlike(old); obstacle != "" {
		return nil, fmt.Errorf("%s: %w", obstacle, ErrNeedsNewLab)
	}
	warnOfSettings(progress, next)
	return next, cmp.Or(next.Fits(c.hosts.Engine()), scanDatabase(ctx, next))
}

// imageForReset is the lab's own image if cfg asks for what that was built from. A lab that outlives its maker may be
// from an earlier slurmlab, which built another image from the same settings.
func (c *core) imageForReset(ctx context.Context, p *plan.Lab, cfg config.Config, progress io.Writer) (plan.Image, error) {
	if !c.isOwned() && cfg.ImageSpec().SatisfiedBy(p.Config.ImageSpec(), image.Image{SlurmVersion: p.SlurmVersion}) {
		if cfg.Debs != "" {
			_, _ = fmt.Fprintf(orStderr(progress), "slurmlab: the lab keeps the packages that it began with; a change in %s needs a new lab\n", cfg.Debs)
		}
		return p.Image, nil
	}
	return ensureImage(ctx, c.hosts.Connection(), cfg, progress)
}

// reboot has the containers that next can use halt and boot from it, and removes the others.
func (c *core) reboot(ctx context.Context, next *plan.Lab, unfinished observed.Change) error {
	if err := c.hosts.CheckStart(ctx); err != nil {
		return err
	}
	if unfinished.Kind == observed.Reset {
		if err := c.finishHalting(ctx); err != nil {
			return err
		}
	}
	if err := next.Follow(c.plan()); err != nil {
		return err
	}
	found, err := c.hosts.Containers(ctx)
	if err != nil {
		return err
	}
	var kept []observed.Host
	var unwanted []string
	wanted := next.Containers(next.Hosts()...)
	for _, h := range found {
		// A node that was being added or removed may have no plan to boot from.
		halfMade := h.Name == unfinished.Node && unfinished.Kind != observed.ChangeGPUs
		if slices.ContainsFunc(wanted, func(c plan.Container) bool { return c.Name == h.Name }) && !halfMade {
			kept = append(kept, h)
		} else {
			unwanted = append(unwanted, h.Name)
		}
	}
	if err := c.revive(ctx, kept); err != nil {
		return err
	}
	if err := c.store.Begin(ctx, observed.Change{Kind: observed.Reset}, nil); err != nil {
		return err
	}
	if err := c.hosts.RemoveContainers(ctx, func(name string) bool { return slices.Contains(unwanted, name) }); err != nil {
		return err
	}
	if err := c.store.WriteNext(ctx, next, kept); err != nil {
		return err
	}
	return c.halt(ctx, kept, next)
}

// revive has containers running and on the network, whatever state their daemons are in.
func (c *core) revive(ctx context.Context, hosts []observed.Host) error {
	var all errgroup.Group
	for _, h := range hosts {
		all.Go(func() error {
			if h.Isolated {
				if err := c.hosts.Rejoin(ctx, c.plan(), h); err != nil {
					return err
				}
			}
			switch h.State {
			case observed.Paused:
				return c.hosts.Resume(ctx, h)
			case observed.Stopped:
				return c.hosts.Start(ctx, h)
			}
			return nil
		})
	}
	return all.Wait()
}

// halt returns when the next plan has taken the place of the old one. next is nil if another process wrote it.
func (c *core) halt(ctx context.Context, hosts []observed.Host, next *plan.Lab) error {
	var signalled time.Time
	return c.wait(ctx, "the containers to halt", logSearch{}, func(ctx context.Context) error {
		// A container that is still booting has nothing yet to hear the signal with.
		if time.Since(signalled) > local.Stretch(time.Second) {
			if err := c.store.Halt(ctx, hosts); engine.IsNotFound(err) {
				return stopWaiting(errors.New("a container was removed"))
			} else if err != nil {
				return stopWaiting(err)
			}
			signalled = time.Now()
		}
		return c.store.NextInPlace(ctx, next)
	})
}

// awaitReset makes the hosts that the plan now in place lacks, as all packed ones are, and waits for the lab.
func (c *core) awaitReset(ctx context.Context, report progress) error {
	p := c.plan()
	found, err := c.hosts.Containers(ctx)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(p.Hosts(), func(h plan.Host) bool {
		return slices.ContainsFunc(found, func(each observed.Host) bool { return each.Name == h.Name })
	})
	stopCounting := c.countJoins(ctx, report)
	defer stopCounting()
	if err = c.preferDeath(ctx, c.hosts.Make(ctx, p, p.Containers(missing...), nil)); err == nil {
		err = c.awaitReady(ctx, report)
	} else if !isDeath(err) {
		return err
	}
	if ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	// A lab that cannot live with its configuration has been reset all the same.
	if err = errors.Join(err, c.store.End(ctx)); err != nil {
		return err
	}
	return c.ensureAutoscaler(ctx)
}

// finishHalting leaves one plan on the volume: the next if any container has halted for it, or else the old.
func (c *core) finishHalting(ctx context.Context) error {
	hosts, err := c.hosts.Containers(ctx)
	if err != nil {
		return err
	}
	if err := c.revive(ctx, hosts); err != nil {
		return err
	}
	waits := false
	err = c.wait(ctx, "the lab's volume", logSearch{}, func(ctx context.Context) (err error) {
		waits, err = c.store.DropNext(ctx)
		return err
	})
	if err == nil && waits {
		err = c.halt(ctx, hosts, nil)
	}
	if err == nil {
		_, err = c.store.Read(ctx)
	}
	return err
}

// settleReset never begins a wipe, since the lab may have been in use since the Reset was interrupted.
func (c *core) settleReset(ctx context.Context) error {
	if err := c.finishHalting(ctx); err != nil {
		return err
	}
	if _, err := c.bringUp(ctx, func(plan.Host) bool { return true }, true); err != nil {
		return err
	}
	return c.awaitFirstStarts(ctx, progress{})
}
