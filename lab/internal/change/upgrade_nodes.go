package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/naming"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/upgrade"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/volume"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/watch"
)

// trySlurmd asks the new slurmd first, in a lab of its own. By the nodes' turn, hours may have passed,
// and the controller could no longer go back without losing them.
func (u *upgrader) trySlurmd(ctx context.Context, p *plan.Lab) error {
	err := u.startTrial(ctx, p, u.target.Image)
	// One that needs its group's hooks fails on the old image too.
	if err != nil && (!watch.IsDeath(err) || !watch.IsDeath(u.startTrial(ctx, p, p.Image))) {
		return fmt.Errorf("in a trial of Slurm %s, %w\nnothing was changed", u.target.Image.SlurmVersion, err)
	}
	if err == nil {
		u.Report.Step("slurmd %s takes the configuration", u.target.Image.SlurmVersion)
	} else {
		u.Report.Step("slurmd could not be tried first: without its group's hooks, it fails on the old Slurm too")
	}
	return nil
}

func (u *upgrader) startTrial(ctx context.Context, p *plan.Lab, image plan.Image) (err error) {
	isolated := p.Config.Isolated || u.Hosts.Engine().CheckIsolation() == nil
	p, nodes := p.Trial(naming.RandomID(), image)
	p.Config.Isolated = isolated // An engine that cannot isolate must still upgrade a lab that never was.
	ctx, cancel := context.WithTimeout(ctx, startLimit(len(nodes)))
	defer cancel()
	trial, end, err := u.OpenTrial(p)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, end()) }()
	steps := []step{
		func(ctx context.Context) error { return trial.Hosts.Prepare(ctx, p) },
		func(ctx context.Context) error { return Launch(ctx, trial, p, throughFirst, hostsNamed(p, nodes)...) },
		func(ctx context.Context) error { return trial.Volume.DoWithoutController(ctx, nodes[0]) },
	}
	for _, name := range nodes {
		steps = append(steps, func(ctx context.Context) error { return trial.Volume.Control(ctx, volume.Await, name, plan.Slurmd) })
	}
	return trial.Watch.PreferDeath(ctx, inOrder(ctx, append(steps, trial.Watch.AnyDeath)...))
}

func hostsNamed(p *plan.Lab, names []string) (hosts []plan.Host) {
	for _, name := range names {
		hosts = append(hosts, p.Host(name, plan.Launch{}))
	}
	return hosts
}

// moveNodes drains every old node, and replaces each when it is free. After a failure those that are left take jobs again.
func (u *upgrader) moveNodes(ctx context.Context) error {
	err := u.inRounds(u.nodesRound)(ctx)
	if err == nil {
		return nil
	}
	ctx, cancel := uncut(ctx, local.Stretch(20*time.Second))
	defer cancel()
	if found, failure := u.Watch.Observe(ctx); failure == nil {
		err = errors.Join(err, u.Slurm.UpdateNodes(ctx, upgrade.Drained(found.Nodes), "State=UNDRAIN"))
	}
	return err
}

func (u *upgrader) nodesRound(ctx context.Context, p *plan.Lab) (waitingFor string, err error) {
	if !p.Upgraded(plan.RoleNode) {
		p = p.WithUpgraded(u.target, plan.RoleNode)
		if err := u.Volume.Write(ctx, p); err != nil {
			return "", err
		}
	}
	found, err := u.Watch.Observe(ctx)
	if err != nil {
		return "", err
	}
	jobs, err := u.Watch.LiveJobs(ctx)
	if err != nil {
		return "", err
	}
	round := upgrade.NextRound(found, jobs)
	if err := u.Slurm.UpdateNodes(ctx, round.Undrain, "State=UNDRAIN"); err != nil {
		return "", err
	}
	if err := u.Slurm.UpdateNodes(ctx, round.Drain, "State=DRAIN", "Reason="+upgrade.DrainReason); err != nil {
		return "", err
	}
	switch {
	case len(round.Replace) > 0:
		if err := u.replaceNodes(ctx, found, round.Replace); err != nil {
			return "", err
		}
		return u.nodesRound(ctx, p)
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
	writing, cancel := uncut(ctx, 3*startLimit(len(names)))
	defer cancel()
	valid := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return found.Nodes[name].Is(slurm.Invalid) })
	relaunch := func(ctx context.Context, p *plan.Lab) error {
		ctx, cancel := context.WithTimeout(ctx, startLimit(len(names)))
		defer cancel()
		hosts := hostsNamed(p, names)
		var gone observed.Stored // for the time by the lab's clock
		err := inOrder(writing,
			func(ctx context.Context) error { return endLaunches(ctx, u.Lab, names) },
			func(ctx context.Context) (err error) { gone, err = u.Volume.ReadAll(ctx); return err },
			write(u.Lab, p, hosts...),
			func(ctx context.Context) error { return Launch(ctx, u.Lab, p, Stored, hosts...) },
		)
		if err != nil {
			return err
		}
		return u.Watch.UnlessDead(ctx, func(ctx context.Context) error {
			if err := u.Watch.AwaitNodes(ctx, p, valid...); err != nil {
				return err
			}
			return u.Watch.AwaitRegistered(ctx, p, valid, gone.Now.Truncate(time.Second))
		})
	}
	if err := begin(u.Lab, observed.Upgrade, string(plan.RoleNode))(writing); err != nil {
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
	return errors.Join(failure, u.Volume.End(writing))
}
