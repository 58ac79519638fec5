package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/upgrade"
	"github.com/slurmlab/slurmlab/lab/internal/watch"
)

// moveServices replaces the containers of roles other than the nodes', or leaves them as they were.
func (u *upgrader) moveServices(ctx context.Context, p *plan.Lab, roles []plan.Role) (waitingFor string, err error) {
	l := u.Lab
	found, err := l.Watch.Observe(ctx)
	if err != nil {
		return "", err
	}
	jobs, err := l.Watch.LiveJobs(ctx)
	if err != nil {
		return "", err
	}
	hosts := upgrade.HostsOf(found, roles...)
	if ids := upgrade.JobsOn(jobs, hosts); len(ids) > 0 {
		return fmt.Sprintf("%s, whose srun or salloc runs on %s", nameJobs(ids), strings.Join(hosts, " or ")), nil
	}
	u.waitingFor = ""

	ctx, cancel := context.WithTimeout(ctx, labLimit(p))
	defer cancel()
	writing, cancel := uncut(ctx, 3*labLimit(p))
	defer cancel()
	if err := begin(l, observed.Upgrade, plan.JoinRoles(roles))(writing); err != nil {
		return "", err
	}
	next := p.WithUpgraded(u.target, roles...)
	failure := inOrder(writing,
		func(ctx context.Context) error { return shutDown(ctx, l, found, hosts) },
		func(ctx context.Context) error { return l.Volume.SaveCopies(ctx, p.DataOf(roles...)) },
		write(l, next),
		func(context.Context) error { return startRoles(ctx, l, next, roles) },
	)
	if failure != nil {
		u.Report.Step("going back to Slurm %s", p.SlurmVersion)
		if err := undoUpgrade(writing, l, roles, failure); err != nil {
			return "", fmt.Errorf("%w\nSlurm %s could not be brought back; `slurmlab up` tries again: %w", failure, p.SlurmVersion, err)
		}
		failure = fmt.Errorf("%w\n%s: back on Slurm %s, with the data as it was", failure, strings.Join(hosts, ", "), p.SlurmVersion)
		return "", errors.Join(failure, endUpgrade(writing, l))
	}
	u.noteUpgraded(ctx, hosts)
	return "", endUpgrade(writing, l)
}

// endUpgrade drops the copies only when no way back can need them any more.
func endUpgrade(ctx context.Context, l Lab) error {
	return inOrder(ctx, l.Volume.End, l.Volume.DropCopies)
}

// shutDown removes hosts once their daemons have saved all. The backup goes before it can take over,
// and the controller before accounting, which has yet to take its last records.
func shutDown(ctx context.Context, l Lab, found observed.Lab, hosts []string) error {
	for _, name := range []string{plan.Backup, plan.Controller, plan.Accounting, plan.Login} {
		if slices.Contains(hosts, name) {
			note(ctx, l, journal.Stopped, name, "")
			if err := l.Hosts.Stop(ctx, found.Hosts[name]); err != nil {
				return err
			}
		}
	}
	return l.Hosts.Remove(ctx, hosts...)
}

// startRoles has every host of these roles running, from the image that the plan gives it.
func startRoles(ctx context.Context, l Lab, p *plan.Lab, roles []plan.Role) error {
	wanted := func(h plan.Host) bool { return slices.Contains(roles, h.Role) }
	started, err := bringUp(ctx, l, p, wanted, andStopped)
	for _, h := range p.Hosts() {
		if err == nil && wanted(h) && h.Role != plan.RoleNode && !slices.Contains(started, h.Name) {
			err = l.Watch.AwaitServing(ctx, p, h.Name, p.DaemonsOf(h.Role)...)
		}
	}
	return err
}

// undoUpgrade is right from any point: the plan names the new image only once the copies are whole,
// and the old one again only once they are back.
func undoUpgrade(ctx context.Context, l Lab, roles []plan.Role, cause error) error {
	p, err := readPlan(ctx, l)
	if err != nil {
		return err
	}
	if p.Upgraded(roles[0]) {
		hosts := plan.Names(slices.DeleteFunc(p.Hosts(), func(h plan.Host) bool { return !slices.Contains(roles, h.Role) }))
		p = p.WithoutUpgraded(roles...)
		err = inOrder(ctx,
			begin(l, observed.UpgradeBack, plan.JoinRoles(roles)),
			func(ctx context.Context) error { return l.Hosts.Remove(ctx, hosts...) },
			func(ctx context.Context) error { return l.Volume.RestoreCopies(ctx, hosts, p.DataOf(roles...)) },
			write(l, p),
		)
	}
	if err == nil {
		err = startRoles(ctx, l, p, roles)
	}
	if err == nil {
		note(ctx, l, journal.RolledBack, "", fmt.Sprintf("%.1000s", cause))
	}
	return err
}

// settleUpgrade keeps new daemons that live, since they may have been at work for long since the interruption.
func settleUpgrade(ctx context.Context, l Lab, p *plan.Lab, change observed.Change) error {
	roles := plan.SplitRoles(change.Node)
	err := errors.New("it was interrupted")
	if change.Kind == observed.Upgrade {
		err = startRoles(ctx, l, p, roles)
	}
	if change.Kind == observed.UpgradeBack || watch.IsDeath(err) && roles[0] != plan.RoleNode {
		err = undoUpgrade(ctx, l, roles, err)
	}
	if err != nil {
		return err
	}
	return endUpgrade(ctx, l)
}
