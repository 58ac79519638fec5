package lab

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// awaitReady waits until a lab that has just started or was reset takes jobs, and fails as soon as a daemon dies.
func (c *core) awaitReady(ctx context.Context, report progress) error {
	p := c.plan()
	if err := c.checkPrograms(ctx, p.Config); err != nil {
		return err
	}
	return c.unlessDead(ctx, func(ctx context.Context) error {
		if err := c.awaitFirstStarts(ctx, report); err != nil {
			return err
		}
		if err := c.checkDump(ctx); err != nil {
			return err
		}
		var nodes []string
		for _, h := range p.Hosts() {
			daemons := p.DaemonsOf(h.Role)
			switch {
			case h.Role == plan.RoleNode:
				nodes = append(nodes, h.Name)
				continue
			case h.Name == plan.Controller || h.Name == plan.Accounting:
				daemons = plan.Without(daemons, []string{plan.Munged, plan.MariaDB, plan.Slurmdbd, plan.Slurmctld}) // Those have been heard from.
			}
			if err := c.awaitServing(ctx, h.Name, daemons...); err != nil {
				return err
			}
		}
		if err := c.awaitRegistered(ctx, nodes, time.Time{}); err != nil {
			return err
		}
		report.step("the nodes are ready")
		return nil
	})
}

// awaitFirstStarts waits inside the lab for the mark that accounting and the controller leave when they first listen.
func (c *core) awaitFirstStarts(ctx context.Context, report progress) error {
	if err := c.loadDatabase(ctx); err != nil {
		return err
	}
	for _, step := range []struct{ daemon, done string }{{plan.Slurmdbd, "accounting is up"}, {plan.Slurmctld, "the controller is up"}} {
		if step.daemon == plan.Slurmdbd && c.plan().Config.NoAccounting {
			continue
		}
		if err := c.store.AwaitFirstStart(ctx, step.daemon); err != nil && ctx.Err() != nil {
			return c.explainWait(ctx, step.daemon+" to listen", errors.New("it has not"), logsOfDaemon(step.daemon))
		} else if err != nil {
			return err
		}
		report.step("%s", step.done)
	}
	return nil
}

// manyNodes is the number above which nodes are watched through the controller, and no longer one by one.
const manyNodes = 32

// countJoins reports how many nodes of a large lab have registered, until stop is called.
func (c *core) countJoins(ctx context.Context, report progress) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var counter sync.WaitGroup
	total := len(slices.DeleteFunc(c.plan().Hosts(), func(h plan.Host) bool { return h.Role != plan.RoleNode }))
	if report.to != nil && total > manyNodes {
		counter.Go(func() {
			for last := 0; ctx.Err() == nil; {
				poll.Pause(ctx, 3*time.Second)
				nodes, _ := c.nodeStates.Get(ctx)
				if joined := len(slices.DeleteFunc(slices.Clone(nodes), func(n slurm.Node) bool { return !n.Registered() })); last < joined && joined < total {
					last = joined
					report.step("%d of %d nodes have joined", joined, total)
				}
			}
		})
	}
	return func() {
		cancel()
		counter.Wait()
	}
}

// awaitNodes waits until nodes that were just launched take jobs.
func (c *core) awaitNodes(ctx context.Context, names ...string) error {
	for _, name := range names[:min(len(names), manyNodes)] {
		if err := c.awaitServing(ctx, name, c.plan().DaemonsOf(plan.RoleNode)...); err != nil {
			return err
		}
	}
	return c.awaitRegistered(ctx, names, time.Time{})
}

// awaitRegistered waits until the controller has heard from these nodes, from a slurmd that started no earlier than since.
func (c *core) awaitRegistered(ctx context.Context, names []string, since time.Time) error {
	if len(names) == 0 {
		return nil
	}
	return c.wait(ctx, "the nodes to register", logsOfDaemon(plan.Slurmd), func(ctx context.Context) error {
		nodes, err := c.nodeStates.Get(ctx)
		if err != nil {
			return err
		}
		byName := make(map[string]slurm.Node, len(nodes))
		for _, node := range nodes {
			byName[node.Name] = node
		}
		var missing []string
		for _, name := range names {
			switch node := byName[name]; {
			case observed.GivenBack(c.plan(), node):
			case node.Is(slurm.Invalid):
				return stopWaiting(fmt.Errorf("the controller rejects %s: %s", name, node.Reason))
			case !node.Registered() || node.SlurmdStart.Before(since):
				missing = append(missing, name)
			}
		}
		if len(missing) > 0 {
			return fmt.Errorf("no word from %s", slurm.CompressHostList(missing))
		}
		return nil
	})
}

// awaitStarted is awaitServing for daemons that have run before, and may have been killed then.
func (c *core) awaitStarted(ctx context.Context, host string, daemons ...string) error {
	err := c.awaitServing(ctx, host, daemons...)
	if death, died := errors.AsType[*DeathError](err); died && c.store.ForgetFirstStart(ctx, death.stored()) {
		return c.startDaemons(ctx, host, daemons...)
	}
	if err == nil && slices.Contains(daemons, plan.Slurmctld) {
		return c.catchUpOnBoots(ctx, host)
	}
	return err
}

// awaitServing waits until each daemon listens and does its job, or has died.
func (c *core) awaitServing(ctx context.Context, host string, daemons ...string) error {
	for _, daemon := range daemons {
		if daemon == plan.Slurmdbd {
			if err := c.loadDatabase(ctx); err != nil { // after a Reset that was interrupted
				return err
			}
		}
		if err := c.store.Control(ctx, volume.Await, host, daemon); err != nil {
			return fmt.Errorf("waiting for %s to listen: %w%s", daemon, err, c.clues(ctx, logsOfDaemon(daemon)))
		}
		err := c.wait(ctx, fmt.Sprintf("%s on %s to serve", daemon, host), logsOfDaemon(daemon), func(ctx context.Context) error {
			deaths, err := c.store.Deaths(ctx)
			if err != nil {
				return err
			}
			if i := slices.IndexFunc(deaths, func(d volume.Death) bool { return d.Host == host && d.Daemon == daemon }); i >= 0 {
				return stopWaiting(deathError(deaths[i]))
			}
			return c.probe(ctx, host, plan.DaemonNamed(daemon).Probe)
		})
		if death, ok := errors.AsType[*DeathError](err); ok {
			return death
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// probe asks a daemon that listens for real work, as far as the rest of the lab is there to allow it.
func (c *core) probe(ctx context.Context, host string, probe plan.Probe) error {
	switch {
	case probe == plan.Listens || !c.answers(ctx, host, plan.Munged):
		return nil
	case probe == plan.AnswersAsController && host == plan.Controller:
		return c.store.InControl(ctx, host)
	case probe == plan.AnswersAsController:
		out, err := c.hosts.RootOn(ctx, host, "scontrol", "ping")
		if regexp.MustCompile(`at ` + host + ` is UP`).Match(out) {
			return nil
		}
		return errors.Join(errors.New(strings.TrimSpace(string(out))), err)
	case probe == plan.AnswersFromDatabase:
		_, err := c.hosts.RootOn(ctx, host, "sacctmgr", "--noheader", "show", "cluster")
		return err
	case c.canAskController(ctx):
		return c.hasRegistered(ctx, host)
	}
	return nil
}

// hasRegistered checks that the controller knows the slurmd that now runs on a node, and not only an earlier one.
func (c *core) hasRegistered(ctx context.Context, name string) error {
	started, err := c.store.SlurmdStart(ctx, name)
	if err != nil {
		return err
	}
	switch node, err := c.polledNode(ctx, name); {
	case err != nil:
		return err
	case observed.GivenBack(c.plan(), node):
	case node.SlurmdStart.Before(started):
		return fmt.Errorf("%s has not registered since slurmd started", node)
	case !node.Registered() && !node.Is(slurm.Invalid):
		return errors.New(node.String())
	}
	return nil
}

// WaitController waits until the slurmctld on "controller" or on "backup" is the one that runs the cluster.
// "scontrol ping" cannot tell: it also calls a controller on standby UP.
func (c *Cluster) WaitController(ctx context.Context, name string) error {
	h, err := c.hosts.Find(ctx, name)
	if err != nil {
		return err
	}
	if h.Role != plan.RoleController {
		return fmt.Errorf("%s is not a controller", name)
	}
	return c.wait(ctx, name+" to take control", logsOfDaemon(plan.Slurmctld), func(ctx context.Context) error {
		if !c.answers(ctx, name, plan.Slurmctld) {
			return errors.New("its slurmctld is stopped, paused or cut off")
		}
		return c.store.InControl(ctx, name)
	})
}
