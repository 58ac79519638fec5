package watch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// Observe returns the lab as the volume, the engine and Slurm have it. Beside an error, it returns what it could get.
func (w Watcher) Observe(ctx context.Context) (found observed.Lab, err error) {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(20*time.Second))
	defer cancel()
	listed, err := w.Hosts.List(ctx)
	if err != nil {
		return found, err
	}
	if !slices.ContainsFunc(listed, func(h observed.Host) bool { return h.Role != plan.RoleNode }) {
		// A compact lab has no hosts while it is being reset.
		if _, err := w.Hosts.Find(ctx, plan.WholeLab); err != nil {
			return found, cmp.Or(ctx.Err(), w.Hosts.Gone())
		}
	}
	if found.Stored, err = w.Volume.ReadAll(ctx); err != nil {
		return found, err
	}
	found.Hosts, found.Nodes = map[string]observed.Host{}, map[string]slurm.Node{}
	for _, h := range listed {
		found.Hosts[h.Name] = h
	}
	// A host counts as stopped only if it was so on both sides of reading the journal,
	// since a stop is journalled before it happens and a start after.
	if slices.ContainsFunc(listed, func(h observed.Host) bool { return h.State == observed.Stopped }) {
		after, err := w.Hosts.List(ctx)
		if err != nil {
			return found, err
		}
		for _, h := range after {
			if h.State != observed.Stopped {
				found.Hosts[h.Name] = h
			}
		}
	}
	if !found.Hosts[plan.Controller].Reachable() && !found.Hosts[plan.Backup].Reachable() {
		return found, errors.New("no controller is running")
	}
	nodes, err := w.Slurm.PolledNodes(ctx)
	if exit, ok := errors.AsType[*hosts.ExitError](err); ok {
		return found, errors.New("the controller does not answer: " + slurm.WithoutCall(message.LastLines(exit.Stderr, 1)))
	}
	for _, node := range nodes {
		found.Nodes[node.Name] = node
	}
	return found, err
}

// ObserveForUpdate is Observe with all else that an update rests on. It refuses a lab that is in no state for one.
func (w Watcher) ObserveForUpdate(ctx context.Context) (found update.Found, err error) {
	if !w.Runs(ctx, plan.Controller, plan.Slurmctld) {
		return found, cmp.Or(ctx.Err(), update.Refuse("slurmctld on controller is down, paused or cut off: bring it back first"))
	}
	deaths, err := w.deaths(ctx)
	if err != nil && len(deaths) == 0 {
		return found, err
	}
	found.Lab, err = w.Observe(ctx)
	// A node whose launch failed has no container to start, and this may be the change that mends it.
	deaths = slices.DeleteFunc(deaths, func(death volume.Death) bool {
		past := err == nil && !found.Has(death.Host) && !plan.IsPack(death.Host)
		if past {
			found.PastDeaths = append(found.PastDeaths, death.Host)
		}
		return past
	})
	if len(deaths) > 0 {
		// Not wrapped: a death would say that the new configuration killed it.
		return found, update.Refuse("start what has died first: " + joinDeaths(deaths).Error())
	}
	if err != nil {
		return found, err
	}
	if found.Specs, err = w.Volume.LatestSpecs(ctx, found.Launches); err != nil {
		return found, err
	}
	if found.Daemons, err = w.daemonStates(ctx, found.Lab); err != nil {
		return found, err
	}
	found.Jobs, err = w.LiveJobs(ctx)
	return found, err
}

func (w Watcher) daemonStates(ctx context.Context, found observed.Lab) (map[update.Service]observed.State, error) {
	states := map[update.Service]observed.State{}
	var mu sync.Mutex
	var all errgroup.Group
	all.SetLimit(4 * w.Hosts.AtOnce())
	for name, h := range found.Hosts {
		for _, daemon := range found.Plan.DaemonsOf(h.Role) {
			if h.State != observed.Running || plan.DaemonNamed(daemon).Reads == 0 {
				continue
			}
			all.Go(func() error {
				state, err := w.Volume.DaemonState(ctx, name, daemon)
				mu.Lock()
				defer mu.Unlock()
				states[update.Service{Daemon: daemon, Host: name}] = state
				return err
			})
		}
	}
	return states, all.Wait()
}

// LiveJobs are those that have not ended.
func (w Watcher) LiveJobs(ctx context.Context) (live []update.Job, err error) {
	jobs, err := w.Slurm.Jobs(ctx)
	for _, job := range jobs {
		if !job.State.Final() {
			asked, _ := slurm.ExpandHostList(job.Fields.Get("ReqNodes")) // It is empty for most.
			client := job.Fields.Get("AllocNodes")
			if job.IsBatch() {
				client = ""
			}
			live = append(live, update.Job{
				ID: job.ID, User: job.User, Account: job.Account, QOS: job.Fields.Get("QOS"), Partitions: strings.Split(job.Partition, ","),
				Started: job.State != slurm.Pending, Nodes: job.Nodes, Asked: asked, Client: client,
			})
		}
	}
	return live, err
}
