package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// ManyNodes is the number above which nodes are watched through the controller, and no longer one by one.
const ManyNodes = 32

// AwaitFirstStarts waits inside the lab for the mark that accounting and the controller leave when they first listen.
func (w Watcher) AwaitFirstStarts(ctx context.Context, p *plan.Lab, report progress.Steps) error {
	for _, step := range []struct{ daemon, done string }{{plan.Slurmdbd, "accounting is up"}, {plan.Slurmctld, "the controller is up"}} {
		if step.daemon == plan.Slurmdbd && p.Config.NoAccounting {
			continue
		}
		if err := w.Volume.AwaitFirstStart(ctx, step.daemon); err != nil && ctx.Err() != nil {
			return w.GaveUp(ctx, step.daemon+" to listen", errors.New("it has not"), LogsOfDaemon(step.daemon))
		} else if err != nil {
			return err
		}
		report.Step("%s", step.done)
	}
	return nil
}

// AwaitTheRest follows AwaitFirstStarts, and returns when the lab takes jobs.
func (w Watcher) AwaitTheRest(ctx context.Context, p *plan.Lab) error {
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
		if err := w.AwaitServing(ctx, p, h.Name, daemons...); err != nil {
			return err
		}
	}
	return w.AwaitRegistered(ctx, p, nodes, time.Time{})
}

// CountJoins reports how many nodes of a large lab have registered, until stop is called.
func (w Watcher) CountJoins(ctx context.Context, p *plan.Lab, report progress.Steps) (stop func()) {
	total, last := len(slices.DeleteFunc(p.Hosts(), func(h plan.Host) bool { return h.Role != plan.RoleNode })), 0
	if !report.Heard() || total <= ManyNodes {
		return func() {}
	}
	return poll.Meanwhile(ctx, 3*time.Second, func(ctx context.Context) {
		nodes, _ := w.Slurm.PolledNodes(ctx)
		if joined := len(slices.DeleteFunc(slices.Clone(nodes), func(n slurm.Node) bool { return !n.Registered() })); last < joined && joined < total {
			last = joined
			report.Step("%d of %d nodes have joined", joined, total)
		}
	})
}

// AwaitNodes waits until nodes that were just launched take jobs.
func (w Watcher) AwaitNodes(ctx context.Context, p *plan.Lab, names ...string) error {
	for _, name := range names[:min(len(names), ManyNodes)] {
		if err := w.AwaitServing(ctx, p, name, p.DaemonsOf(plan.RoleNode)...); err != nil {
			return err
		}
	}
	return w.AwaitRegistered(ctx, p, names, time.Time{})
}

// AwaitRegistered waits until the controller has heard from these nodes, from a slurmd that started no earlier than since.
func (w Watcher) AwaitRegistered(ctx context.Context, p *plan.Lab, names []string, since time.Time) error {
	if len(names) == 0 {
		return nil
	}
	return w.Wait(ctx, "the nodes to register", LogsOfDaemon(plan.Slurmd), func(ctx context.Context) error {
		nodes, err := w.Slurm.PolledNodes(ctx)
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
			case observed.GivenBack(p, node):
			case node.Is(slurm.Invalid):
				return Never(fmt.Errorf("the controller rejects %s: %s", name, node.Reason))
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

// AwaitServing waits until each daemon listens and does its job, or has died.
func (w Watcher) AwaitServing(ctx context.Context, p *plan.Lab, host string, daemons ...string) error {
	for _, daemon := range daemons {
		if err := w.Volume.Control(ctx, volume.Await, host, daemon); err != nil {
			return fmt.Errorf("waiting for %s to listen: %w%s", daemon, err, w.logClues(ctx, LogsOfDaemon(daemon)))
		}
		err := w.Wait(ctx, fmt.Sprintf("%s on %s to serve", daemon, host), LogsOfDaemon(daemon), func(ctx context.Context) error {
			deaths, err := w.Volume.Deaths(ctx)
			if err != nil {
				return err
			}
			if i := slices.IndexFunc(deaths, func(d volume.Death) bool { return d.Host == host && d.Daemon == daemon }); i >= 0 {
				return Never(deaths[i])
			}
			return w.probe(ctx, p, host, plan.DaemonNamed(daemon).Probe)
		})
		if death, ok := errors.AsType[volume.Death](err); ok {
			return death
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// probe asks a daemon that listens for real work, as far as the rest of the lab is there to allow it.
func (w Watcher) probe(ctx context.Context, p *plan.Lab, host string, probe plan.Probe) error {
	switch {
	case probe == plan.Listens || !w.Runs(ctx, host, plan.Munged):
	case probe == plan.AnswersAsController && host == plan.Controller:
		return w.Volume.InControl(ctx, host)
	case probe == plan.AnswersAsController:
		out, err := w.Hosts.RootOn(ctx, host, "scontrol", "ping")
		if strings.Contains(string(out), "at "+host+" is UP") {
			return nil
		}
		return errors.Join(errors.New(strings.TrimSpace(string(out))), err)
	case probe == plan.AnswersFromDatabase:
		_, err := w.Hosts.RootOn(ctx, host, "sacctmgr", "--noheader", "show", "cluster")
		return err
	case w.WhyNotAsk(ctx, plan.Slurmctld) == nil:
		return w.hasRegistered(ctx, p, host)
	}
	return ctx.Err()
}

// hasRegistered checks that the controller knows the slurmd that now runs on a node, and not only an earlier one.
func (w Watcher) hasRegistered(ctx context.Context, p *plan.Lab, name string) error {
	started, err := w.Volume.SlurmdStart(ctx, name)
	if err != nil {
		return err
	}
	switch node, err := w.Slurm.PolledNode(ctx, name); {
	case err != nil:
		return err
	case observed.GivenBack(p, node):
	case node.SlurmdStart.Before(started):
		return fmt.Errorf("%s has not registered since slurmd started", node)
	case !node.Registered() && !node.Is(slurm.Invalid):
		return errors.New(node.String())
	}
	return nil
}
