package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
)

// Repair brings a lab back to what it should be, as after a reboot, and returns the hosts that it brought up.
func Repair(ctx context.Context, l Lab) (started []string, err error) {
	unlock, err := l.Volume.Lock(ctx)
	if err != nil {
		return nil, err
	}
	err = l.Hosts.Restore(ctx, volume.PlanFile)
	if unlock(); err != nil {
		return nil, err
	}
	err = lockedAsItIs(ctx, l, func(stored observed.Stored) (err error) {
		if stored.Plan, err = migrate(ctx, l, stored); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, labLimit(stored.Plan))
		defer cancel()
		if kind := stored.Unfinished.Kind; kind != "" && kind != observed.Reset {
			// Settling needs the services, and may be what lets them live.
			started, _ = bringUp(ctx, l, stored.Plan, func(h plan.Host) bool { return h.Role != plan.RoleNode }, andStopped)
		}
		p, err := settle(ctx, l, stored)
		if err != nil {
			return err
		}
		more, err := bringUp(ctx, l, p, everyHost, andStopped)
		if started = append(started, more...); err == nil {
			err = cmp.Or(endLostJobs(ctx, l), l.Hosts.CheckFolders(ctx), boot{Lab: l, plan: p}.reserve(ctx))
		}
		return cmp.Or(err, l.Changed(ctx))
	})
	return started, err
}

func everyHost(plan.Host) bool { return true }

// The values of bringUp's stoppedToo.
const onlyMissing, andStopped = false, true

// bringUp makes those of the plan's hosts that are wanted and missing, and with stoppedToo starts the stopped ones.
// Each role comes after the one that it talks to, so that no daemon sits in Slurm's slow retries.
func bringUp(ctx context.Context, l Lab, p *plan.Lab, wanted func(plan.Host) bool, stoppedToo bool) (started []string, err error) {
	found, err := l.Hosts.List(ctx)
	if err != nil {
		return nil, err
	}
	byName := map[string]observed.Host{}
	for _, h := range found {
		byName[h.Name] = h
	}
	down := slices.DeleteFunc(p.Hosts(), func(h plan.Host) bool {
		now, exists := byName[h.Name]
		return !wanted(h) || h.Group.Elastic() || exists && (!stoppedToo || now.State != observed.Stopped)
	})
	if len(down) == 0 {
		return nil, nil
	}
	if err := l.Hosts.CheckStart(ctx); err != nil {
		return nil, err
	}
	for _, role := range []plan.Role{plan.RoleAccounting, plan.RoleController, plan.RoleLogin, plan.RoleNode} {
		var all errgroup.Group
		all.SetLimit(l.Hosts.AtOnce())
		for _, h := range down {
			if h.Role != role {
				continue
			}
			started = append(started, h.Name)
			all.Go(func() (err error) {
				if stopped, exists := byName[h.Name]; exists {
					err = startHost(ctx, l, p, stopped)
				} else {
					err = makeAgain(ctx, l, p, h)
				}
				if err != nil {
					return fmt.Errorf("%s could not be started: %w", h.Name, err)
				}
				return nil
			})
		}
		if err := all.Wait(); err != nil {
			return started, err
		}
	}
	return started, nil
}

// makeAgain is for a host that was removed. The volume holds all that it must keep.
func makeAgain(ctx context.Context, l Lab, p *plan.Lab, h plan.Host) error {
	delivery := Stored
	if h.Role == plan.RoleNode {
		if err := reportLostJobs(ctx, l, h.Name); err != nil {
			return err
		}
		delivery = Beforehand
	}
	if err := Launch(ctx, l, p, delivery, h); err != nil {
		return err
	}
	note(ctx, l, journal.Started, h.Name, "")
	return awaitStarted(ctx, l, p, h.Name, p.DaemonsOf(h.Role)...)
}
