package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/upgrade"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/janitor"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// trySlurmd asks the new slurmd first, in a lab of its own. By the nodes' turn, hours may have passed,
// and the controller could no longer go back without losing them.
func (u *upgrader) trySlurmd(ctx context.Context, p *plan.Lab) error {
	err := u.startTrial(ctx, p, u.target.Image)
	// One that needs its group's hooks fails on the old image too.
	if err != nil && (!isDeath(err) || !isDeath(u.startTrial(ctx, p, p.Image))) {
		return fmt.Errorf("in a trial of Slurm %s, %w\nnothing was changed", u.target.Image.SlurmVersion, err)
	}
	if err == nil {
		u.report.step("slurmd %s takes the configuration", u.target.Image.SlurmVersion)
	} else {
		u.report.step("slurmd could not be tried first: without its group's hooks, it fails on the old Slurm too")
	}
	return nil
}

func (u *upgrader) startTrial(ctx context.Context, p *plan.Lab, image plan.Image) (err error) {
	isolated := p.Config.Isolated || u.hosts.Connection().Info.CheckIsolation() == nil
	p, nodes := p.Trial(randomID(), image)
	p.Config.Isolated = isolated // An engine that cannot isolate must still upgrade a lab that never was.
	ctx, cancel := context.WithTimeout(ctx, startLimit(len(nodes)))
	defer cancel()
	trial := newCluster(u.hosts.Connection(), p)
	if trial.owner.disown, err = janitor.Claim(u.hosts.Connection(), plan.Selector(p.ID)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, trial.Close()) }()
	if err := trial.hosts.Prepare(ctx, p); err != nil {
		return err
	}
	hosts := hostsNamed(p, nodes)
	if err := trial.hosts.Make(ctx, p, p.Containers(hosts...), nil); err != nil {
		return err
	}
	if err := trial.store.WriteTrial(ctx, p, hosts); err != nil {
		return err
	}
	for _, name := range nodes {
		if err := trial.store.Control(ctx, volume.Await, name, plan.Slurmd); err != nil {
			return trial.preferDeath(ctx, err)
		}
	}
	return trial.anyDeath(ctx)
}

func hostsNamed(p *plan.Lab, names []string) (hosts []plan.Host) {
	for _, name := range names {
		hosts = append(hosts, p.Host(name, plan.Launch{}))
	}
	return hosts
}

// moveNodes drains every old node, and replaces each when it is free. After a failure those that are left take jobs again.
func (u *upgrader) moveNodes(ctx context.Context) error {
	err := u.inRounds(ctx, func(p *plan.Lab) (string, error) { return u.nodesRound(ctx, p) })
	if err == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), local.Stretch(20*time.Second))
	defer cancel()
	if found, failure := u.observe(ctx); failure == nil {
		err = errors.Join(err, u.updateNodes(ctx, upgrade.Drained(found.Nodes), "State=UNDRAIN"))
	}
	return err
}

func (u *upgrader) nodesRound(ctx context.Context, p *plan.Lab) (waitingFor string, err error) {
	if !p.Upgraded(plan.RoleNode) {
		p = p.WithUpgraded(u.target, plan.RoleNode)
		if err := u.store.Write(ctx, p); err != nil {
			return "", err
		}
	}
	found, err := u.observe(ctx)
	if err != nil {
		return "", err
	}
	jobs, err := u.liveJobs(ctx)
	if err != nil {
		return "", err
	}
	round := upgrade.NextRound(found, jobs)
	if err := u.updateNodes(ctx, round.Undrain, "State=UNDRAIN"); err != nil {
		return "", err
	}
	if err := u.updateNodes(ctx, round.Drain, "State=DRAIN", "Reason="+upgrade.DrainReason); err != nil {
		return "", err
	}
	switch {
	case len(round.Replace) > 0:
		if err := u.replaceNodes(ctx, found, round.Replace); err != nil {
			return "", err
		}
		return u.nodesRound(ctx, u.plan())
	case len(round.Drain) > 0: // Some may be free already.
		return u.nodesRound(ctx, p)
	case len(round.Jobs) > 0:
		return nameJobs(round.Jobs) + " to end", nil
	case len(round.Old) > 0:
		return slurm.CompressHostList(round.Old) + " to be free", nil
	}
	u.waitingFor = ""
	return "", nil
}

// replaceNodes puts nodes that do not come up on the new image back on the old one.
func (u *upgrader) replaceNodes(ctx context.Context, found observed.Lab, names []string) error {
	limit := startLimit(len(names))
	writing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*limit)
	defer cancel()
	relaunch := func(ctx context.Context, p *plan.Lab) error {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		hosts := hostsNamed(p, names)
		if err := u.endLaunches(writing, names); err != nil {
			return err
		}
		gone, err := u.store.ReadAll(writing) // for the time by the lab's clock
		if err != nil {
			return err
		}
		if err := u.store.Write(writing, p, hosts...); err != nil {
			return err
		}
		if err := u.hosts.Make(writing, p, p.Containers(hosts...), nil); err != nil {
			return err
		}
		valid := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return found.Nodes[name].Is(slurm.Invalid) })
		return u.unlessDead(ctx, func(ctx context.Context) error {
			if err := u.awaitNodes(ctx, valid...); err != nil {
				return err
			}
			return u.awaitRegistered(ctx, valid, gone.Now.Truncate(time.Second))
		})
	}
	if err := u.store.Begin(writing, observed.Change{Kind: observed.Upgrade, Node: string(plan.RoleNode)}, nil); err != nil {
		return err
	}
	u.waitingFor = ""
	p := found.Plan
	failure := relaunch(ctx, p)
	if failure == nil {
		u.noteUpgraded(ctx, names)
	} else if ctx.Err() == nil {
		failure = fmt.Errorf("%w\n%s: back on Slurm %s. The rest of the lab has worked on since its upgrade, and keeps it",
			failure, slurm.CompressHostList(names), p.SlurmVersion)
		failure = errors.Join(failure, relaunch(writing, p.WithoutUpgraded(plan.RoleNode)))
	}
	return errors.Join(failure, u.store.End(writing))
}
