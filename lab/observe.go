package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// observe returns the lab as the volume, the engine and Slurm have it. Beside an error, it returns what it could get.
func (c *core) observe(ctx context.Context) (found observed.Lab, err error) {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(20*time.Second))
	defer cancel()
	hosts, err := c.hosts.List(ctx)
	if err != nil {
		return found, err
	}
	if !slices.ContainsFunc(hosts, func(h observed.Host) bool { return h.Role != plan.RoleNode }) {
		// A compact lab has no hosts while it is being reset.
		if _, err := c.hosts.Find(ctx, plan.WholeLab); err != nil {
			return found, cmp.Or(ctx.Err(), c.hosts.Gone())
		}
	}
	if found.Stored, err = c.store.ReadAll(ctx); err != nil {
		return found, err
	}
	found.Hosts, found.Nodes = map[string]observed.Host{}, map[string]slurm.Node{}
	for _, h := range hosts {
		found.Hosts[h.Name] = h
	}
	// A host counts as stopped only if it was so on both sides of reading the journal,
	// since a stop is journalled before it happens and a start after.
	if slices.ContainsFunc(hosts, func(h observed.Host) bool { return h.State == observed.Stopped }) {
		after, err := c.hosts.List(ctx)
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
	nodes, err := c.nodeStates.Get(ctx)
	if exit, ok := errors.AsType[*ExitError](err); ok {
		return found, errors.New("the controller does not answer: " + slurm.WithoutCall(message.LastLines(exit.Stderr, 1)))
	}
	for _, node := range nodes {
		found.Nodes[node.Name] = node
	}
	return found, err
}

// observeForUpdate is observe with all else that an update rests on. It refuses a lab that is in no state for one.
func (c *core) observeForUpdate(ctx context.Context) (found update.Found, err error) {
	if !c.answers(ctx, plan.Controller, plan.Slurmctld) {
		return found, cmp.Or(ctx.Err(), update.Refuse("slurmctld on controller is down, paused or cut off: bring it back first"))
	}
	deaths, err := c.deaths(ctx)
	if err != nil && len(deaths) == 0 {
		return found, err
	}
	found.Lab, err = c.observe(ctx)
	// A node whose launch failed has no container to start, and this may be the change that mends it.
	deaths = slices.DeleteFunc(deaths, func(death *DeathError) bool {
		past := err == nil && !found.Has(death.Container) && !plan.IsPack(death.Container)
		if past {
			found.PastDeaths = append(found.PastDeaths, death.Container)
		}
		return past
	})
	if len(deaths) > 0 {
		// Not wrapped: a *DeathError would say that the new configuration killed it.
		return found, update.Refuse("start what has died first: " + joinDeaths(deaths).Error())
	}
	if err != nil {
		return found, err
	}
	if found.Specs, err = c.latestSpecs(ctx, found.Stored); err != nil {
		return found, err
	}
	if found.Daemons, err = c.daemonStates(ctx, found.Lab); err != nil {
		return found, err
	}
	found.Jobs, err = c.liveJobs(ctx)
	return found, err
}

// latestSpecs has the group of each node as it was at its latest launch.
func (c *core) latestSpecs(ctx context.Context, stored observed.Stored) (map[string]config.NodeGroup, error) {
	specs, err := c.store.Specs(ctx, stored.Launches)
	latest := map[string]config.NodeGroup{}
	for i, spec := range specs {
		latest[stored.Launches[i].Node] = spec
	}
	return latest, err
}

func (c *core) daemonStates(ctx context.Context, found observed.Lab) (map[update.Service]observed.State, error) {
	states := map[update.Service]observed.State{}
	var mu sync.Mutex
	var all errgroup.Group
	all.SetLimit(4 * c.hosts.AtOnce())
	for name, h := range found.Hosts {
		for _, daemon := range found.Plan.DaemonsOf(h.Role) {
			if h.State != observed.Running || plan.DaemonNamed(daemon).Reads == 0 {
				continue
			}
			all.Go(func() error {
				state, err := c.store.DaemonState(ctx, name, daemon)
				mu.Lock()
				defer mu.Unlock()
				states[update.Service{Daemon: daemon, Host: name}] = state
				return err
			})
		}
	}
	return states, all.Wait()
}

func (c *core) liveJobs(ctx context.Context) (live []update.Job, err error) {
	jobs, err := readJobs(ctx, c.query)
	for _, job := range jobs {
		if !job.State.Final() {
			asked, _ := slurm.ExpandHostList(job.Fields.Get("ReqNodes")) // It is empty for most.
			client := job.Fields.Get("AllocNodes")
			if job.Fields.Get("BatchFlag") != "0" {
				client = ""
			}
			live = append(live, update.Job{
				ID: job.ID, User: job.User, Account: job.Account, QOS: job.Fields.Get("QOS"), Partitions: strings.Split(job.Partition, ","),
				Started: job.State != Pending, Nodes: job.Nodes, Asked: asked, Client: client,
			})
		}
	}
	return live, err
}

// answers reports whether a daemon runs and can be reached, without the long wait of asking it.
func (c *core) answers(ctx context.Context, host, daemon string) bool {
	if h, err := c.hosts.Find(ctx, host); err != nil || !h.Reachable() {
		return false
	}
	state, err := c.store.DaemonState(ctx, host, daemon)
	return err == nil && state == observed.Running
}

func (c *core) controllerAnswers(ctx context.Context) bool {
	return c.answers(ctx, plan.Controller, plan.Slurmctld) || c.plan().Config.BackupController && c.answers(ctx, plan.Backup, plan.Slurmctld)
}

// whyNotAsk spares the caller the long wait for a slurmctld, slurmdbd or MariaDB that is away.
func (c *core) whyNotAsk(ctx context.Context, daemon string) error {
	if daemon == plan.Slurmctld && c.controllerAnswers(ctx) || daemon != plan.Slurmctld && c.answers(ctx, plan.Accounting, daemon) {
		return nil
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("%s is down, paused or cut off", daemon))
}

func (c *core) requireController(ctx context.Context) error {
	if c.controllerAnswers(ctx) {
		return nil
	}
	_, err := c.hosts.Find(ctx, plan.Controller)
	return cmp.Or(ctx.Err(), err, errors.New("slurmctld is stopped, paused or cut off: bring it back first"))
}
