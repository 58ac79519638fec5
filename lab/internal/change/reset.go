package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/engine"
	"github.com/slurmlab/slurmlab/lab/internal/watch"
)

// ErrNeedsNewLab is lab.ErrNeedsNewLab.
var ErrNeedsNewLab = errors.New("that needs a new lab")

// A reset has the containers that the next plan can use halt and boot from it, and removes the others.
type reset struct {
	boot
	old        *plan.Lab
	unfinished observed.Change
	kept       []observed.Host
	unwanted   []string
}

// Reset turns the lab into what Start would make from cfg. imageFor chooses the image, given the plan that the lab has.
func Reset(ctx context.Context, l Lab, cfg config.Config, imageFor func(old *plan.Lab) (plan.Image, error), report progress.Steps) error {
	r := &reset{boot: boot{Lab: l, report: report}}
	// Not by Run: whatever was left unfinished is about to be wiped.
	err := locked(ctx, l, func(stored observed.Stored) error {
		r.old, r.unfinished = stored.Plan, stored.Unfinished
		if err := r.planNext(ctx, cfg, imageFor); err != nil {
			return fmt.Errorf("cannot reset the lab: %w", err)
		}
		ctx, cancel := context.WithTimeout(ctx, labLimit(r.plan)+accountsLimit(r.plan.Associations()))
		defer cancel()
		err := inOrder(ctx,
			l.Hosts.CheckStart,
			r.finishEarlierReset,
			r.sortContainers,
			r.reviveKept,
			begin(l, observed.Reset, ""),
			r.removeUnwanted,
			r.writeNext,
			r.haltKept,
			r.bootAndEnd,
			l.Changed,
		)
		if err != nil {
			return fmt.Errorf("reset the lab: %w", err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return r.enforceUnplanned(ctx)
}

func (r *reset) planNext(ctx context.Context, cfg config.Config, imageFor func(*plan.Lab) (plan.Image, error)) error {
	img, err := imageFor(r.old)
	if err != nil {
		return err
	}
	r.plan = NewPlan(r.old.Name, r.old.ID, cfg, img, r.Hosts.Engine())
	if obstacle := r.plan.Unlike(r.old); obstacle != "" {
		return fmt.Errorf("%s: %w", obstacle, ErrNeedsNewLab)
	}
	return Complete(ctx, r.plan, r.Hosts.Engine(), r.report)
}

func (r *reset) finishEarlierReset(ctx context.Context) (err error) {
	if r.unfinished.Kind == observed.Reset {
		r.old, err = finishHalting(ctx, r.Lab, r.old)
	}
	return err
}

func (r *reset) sortContainers(ctx context.Context) error {
	if err := r.plan.Follow(r.old); err != nil {
		return err
	}
	found, err := r.Hosts.Containers(ctx)
	wanted := r.plan.Containers(r.plan.Hosts()...)
	for _, h := range found {
		// A node that was being added or removed may have no plan to boot from.
		halfMade := h.Name == r.unfinished.Node && r.unfinished.Kind != observed.ChangeGPUs
		if slices.ContainsFunc(wanted, func(c plan.Container) bool { return c.Name == h.Name }) && !halfMade {
			r.kept = append(r.kept, h)
		} else {
			r.unwanted = append(r.unwanted, h.Name)
		}
	}
	return err
}

func (r *reset) reviveKept(ctx context.Context) error { return revive(ctx, r.Lab, r.old, r.kept) }

func (r *reset) removeUnwanted(ctx context.Context) error {
	return r.Hosts.RemoveContainers(ctx, func(name string) bool { return slices.Contains(r.unwanted, name) })
}

func (r *reset) writeNext(ctx context.Context) error { return r.Volume.WriteNext(ctx, r.plan, r.kept) }

func (r *reset) haltKept(ctx context.Context) error {
	if err := halt(ctx, r.Lab, r.kept, r.plan); err != nil {
		return err
	}
	r.report.Step("%d containers wiped", len(r.plan.Containers(r.plan.Hosts()...)))
	return nil
}

// bootAndEnd makes the hosts that the plan now in place lacks, as all packed ones are, and waits for the lab.
func (r *reset) bootAndEnd(ctx context.Context) error {
	found, err := r.Hosts.Containers(ctx)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(r.plan.Hosts(), func(h plan.Host) bool {
		return slices.ContainsFunc(found, func(each observed.Host) bool { return each.Name == h.Name })
	})
	defer r.Watch.CountJoins(ctx, r.plan, r.report)()
	if err = r.Watch.PreferDeath(ctx, Launch(ctx, r.Lab, r.plan, Stored, missing...)); err == nil {
		err = r.awaitReady(ctx)
	} else if !watch.IsDeath(err) {
		return err
	}
	if ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	// A lab that cannot live with its configuration has been reset all the same.
	return errors.Join(err, r.Volume.End(ctx))
}

// revive has containers running and on the network, whatever state their daemons are in.
func revive(ctx context.Context, l Lab, p *plan.Lab, containers []observed.Host) error {
	var all errgroup.Group
	for _, h := range containers {
		all.Go(func() error {
			if h.Isolated {
				if err := l.Hosts.Rejoin(ctx, p, h); err != nil {
					return err
				}
			}
			switch h.State {
			case observed.Paused:
				return l.Hosts.Resume(ctx, h)
			case observed.Stopped:
				return l.Hosts.Start(ctx, h)
			}
			return nil
		})
	}
	return all.Wait()
}

// halt returns when the next plan has taken the place of the old one. next is nil if another process wrote it.
func halt(ctx context.Context, l Lab, containers []observed.Host, next *plan.Lab) error {
	var signalled time.Time
	return l.Watch.Wait(ctx, "the containers to halt", watch.Logs{}, func(ctx context.Context) error {
		// A container that is still booting has nothing yet to hear the signal with.
		if time.Since(signalled) > local.Stretch(time.Second) {
			if err := l.Volume.Halt(ctx, containers); engine.IsNotFound(err) {
				return watch.Never(errors.New("a container was removed"))
			} else if err != nil {
				return watch.Never(err)
			}
			signalled = time.Now()
		}
		return l.Volume.NextInPlace(ctx, next)
	})
}

// finishHalting leaves one plan on the volume, and returns it: the next if any container has halted for it, or else the old.
func finishHalting(ctx context.Context, l Lab, p *plan.Lab) (*plan.Lab, error) {
	containers, err := l.Hosts.Containers(ctx)
	if err != nil {
		return nil, err
	}
	if err := revive(ctx, l, p, containers); err != nil {
		return nil, err
	}
	waits := false
	err = l.Watch.Wait(ctx, "the lab's volume", watch.Logs{}, func(ctx context.Context) (err error) {
		waits, err = l.Volume.DropNext(ctx)
		return err
	})
	if err == nil && waits {
		err = halt(ctx, l, containers, nil)
	}
	if err != nil {
		return nil, err
	}
	return readPlan(ctx, l)
}

// settleReset never begins a wipe, since the lab may have been in use since the Reset was interrupted.
func settleReset(ctx context.Context, l Lab, p *plan.Lab) error {
	p, err := finishHalting(ctx, l, p)
	if err != nil {
		return err
	}
	if _, err := bringUp(ctx, l, p, everyHost, andStopped); err != nil {
		return err
	}
	b := boot{Lab: l, plan: p}
	return inOrder(ctx, b.loadDatabase, b.awaitFirstStarts, b.reserve)
}
