package lab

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
// It starts the containers that are stopped, makes those again that were removed, does what [Cluster.Recover] does,
// and replaces a dead autoscaler. Files, the queue and the history are kept, and jobs that went down with a node
// are requeued or end. It leaves alone what is paused or isolated, a daemon that is down in a running container,
// and the nodes of elastic groups. It fails if a running container has a host folder that was since replaced.
func (c *Cluster) Repair(ctx context.Context) (started []string, err error) {
	c.hosts.AskAt("") // The host that answered last may be down.
	unlock, err := c.store.Lock(ctx)
	if err != nil {
		return nil, err
	}
	err = c.hosts.Restore(ctx, volume.PlanFile)
	if unlock(); err != nil {
		return nil, err
	}
	err = c.locked(ctx, func(stored observed.Stored) error {
		ctx, cancel := context.WithTimeout(ctx, labLimit(stored.Plan))
		defer cancel()
		if kind := stored.Unfinished.Kind; kind != "" && kind != observed.Reset {
			// Settling needs the services, and may be what lets them live.
			started, _ = c.bringUp(ctx, func(h plan.Host) bool { return h.Role != plan.RoleNode }, true)
		}
		if err := c.settle(ctx, stored); err != nil {
			return err
		}
		more, err := c.bringUp(ctx, func(plan.Host) bool { return true }, true)
		started = append(started, more...)
		if err == nil {
			err = cmp.Or(c.endLostJobs(ctx), c.hosts.CheckFolders(ctx))
		}
		return cmp.Or(err, c.ensureAutoscaler(ctx))
	})
	return started, err
}

// bringUp makes those of the plan's hosts that are wanted and missing, and with stoppedToo starts the stopped ones.
// Each role comes after the one that it talks to, so that no daemon sits in Slurm's slow retries.
func (c *core) bringUp(ctx context.Context, wanted func(plan.Host) bool, stoppedToo bool) (started []string, err error) {
	p := c.plan()
	found, err := c.hosts.List(ctx)
	if err != nil {
		return nil, err
	}
	byName := map[string]observed.Host{}
	for _, h := range found {
		byName[h.Name] = h
	}
	hosts := slices.DeleteFunc(p.Hosts(), func(h plan.Host) bool {
		now, exists := byName[h.Name]
		return !wanted(h) || h.Group.Elastic() || exists && (!stoppedToo || now.State != observed.Stopped)
	})
	if len(hosts) == 0 {
		return nil, nil
	}
	if err := c.hosts.CheckStart(ctx); err != nil {
		return nil, err
	}
	for _, role := range []plan.Role{plan.RoleAccounting, plan.RoleController, plan.RoleLogin, plan.RoleNode} {
		var all errgroup.Group
		all.SetLimit(c.hosts.AtOnce())
		for _, h := range hosts {
			if h.Role != role {
				continue
			}
			started = append(started, h.Name)
			all.Go(func() error {
				if err := c.bringUpHost(ctx, p, h, byName[h.Name]); err != nil {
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

// bringUpHost starts a host, or makes it if found is the zero Host. The volume holds all that it must keep.
func (c *core) bringUpHost(ctx context.Context, p *plan.Lab, h plan.Host, found observed.Host) error {
	if found.Name != "" {
		return c.startHost(ctx, found)
	}
	if h.Role == plan.RoleNode {
		if err := cmp.Or(c.reportLostJobs(ctx, h.Name), c.store.WriteHosts(ctx, p, h)); err != nil {
			return err
		}
	}
	if err := c.hosts.Make(ctx, p, p.Containers(h), nil); err != nil {
		return err
	}
	c.journal(ctx, journal.Started, h.Name, "")
	return c.awaitStarted(ctx, h.Name, p.DaemonsOf(h.Role)...)
}
