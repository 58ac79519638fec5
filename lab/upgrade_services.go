package lab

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
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// moveServices replaces the containers of roles other than the nodes', or leaves them as they were.
func (u *upgrader) moveServices(ctx context.Context, p *plan.Lab, roles []plan.Role) (waitingFor string, err error) {
	found, err := u.observe(ctx)
	if err != nil {
		return "", err
	}
	jobs, err := u.liveJobs(ctx)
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
	writing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*labLimit(p))
	defer cancel()
	if err := u.store.Begin(writing, observed.Change{Kind: observed.Upgrade, Node: plan.JoinRoles(roles)}, nil); err != nil {
		return "", err
	}
	failure := u.shutDown(writing, found, hosts)
	if failure == nil {
		failure = u.store.SaveCopies(writing, p.DataOf(roles...))
	}
	if failure == nil {
		failure = u.store.Write(writing, p.WithUpgraded(u.target, roles...))
	}
	if failure == nil {
		failure = u.startRoles(ctx, roles)
	}
	if failure != nil {
		u.report.step("going back to Slurm %s", p.SlurmVersion)
		if err := u.undoUpgrade(writing, roles, failure); err != nil {
			return "", fmt.Errorf("%w\nSlurm %s could not be brought back; `slurmlab up` tries again: %w", failure, p.SlurmVersion, err)
		}
		failure = fmt.Errorf("%w\n%s: back on Slurm %s, with the data as it was", failure, strings.Join(hosts, ", "), p.SlurmVersion)
		return "", errors.Join(failure, u.store.End(writing))
	}
	u.noteUpgraded(ctx, hosts)
	return "", u.store.End(writing)
}

func nameJobs(ids []string) string {
	const most = 5
	if len(ids) > most {
		return fmt.Sprintf("job %s and more", strings.Join(ids[:most], ", "))
	}
	return "job " + strings.Join(ids, ", ")
}

// shutDown removes hosts once their daemons have saved all. The backup goes before it can take over,
// and the controller before accounting, which has yet to take its last records.
func (c *core) shutDown(ctx context.Context, found observed.Lab, hosts []string) error {
	for _, name := range []string{plan.Backup, plan.Controller, plan.Accounting, plan.Login} {
		if slices.Contains(hosts, name) {
			c.journal(ctx, journal.Stopped, name, "")
			if err := c.hosts.Stop(ctx, found.Hosts[name]); err != nil {
				return err
			}
		}
	}
	return c.hosts.Remove(ctx, hosts...)
}

// startRoles has every host of these roles running, from the image that the plan gives it, and then drops the copies of their data.
func (c *core) startRoles(ctx context.Context, roles []plan.Role) error {
	wanted := func(h plan.Host) bool { return slices.Contains(roles, h.Role) }
	started, err := c.bringUp(ctx, wanted, true)
	if err != nil {
		return err
	}
	for _, h := range c.plan().Hosts() {
		if wanted(h) && h.Role != plan.RoleNode && !slices.Contains(started, h.Name) {
			if err := c.awaitServing(ctx, h.Name, c.plan().DaemonsOf(h.Role)...); err != nil {
				return err
			}
		}
	}
	return c.store.DropCopies(ctx)
}

// undoUpgrade is right from any point: the plan names the new image only once the copies are whole,
// and the old one again only once they are back.
func (c *core) undoUpgrade(ctx context.Context, roles []plan.Role, cause error) error {
	if p := c.plan(); p.Upgraded(roles[0]) {
		if err := c.store.Begin(ctx, observed.Change{Kind: observed.UpgradeBack, Node: plan.JoinRoles(roles)}, nil); err != nil {
			return err
		}
		hosts := slices.DeleteFunc(p.Hosts(), func(h plan.Host) bool { return !slices.Contains(roles, h.Role) })
		if err := c.hosts.Remove(ctx, plan.Names(hosts)...); err != nil {
			return err
		}
		if err := c.store.RestoreCopies(ctx, plan.Names(hosts), p.DataOf(roles...)); err != nil {
			return err
		}
		if err := c.store.Write(ctx, p.WithoutUpgraded(roles...)); err != nil {
			return err
		}
	}
	if err := c.startRoles(ctx, roles); err != nil {
		return err
	}
	c.journal(ctx, journal.RolledBack, "", fmt.Sprintf("%.1000s", cause))
	return nil
}

// settleUpgrade keeps new daemons that live, since they may have been at work for long since the interruption.
func (c *core) settleUpgrade(ctx context.Context, change observed.Change) error {
	roles := plan.SplitRoles(change.Node)
	cause := errors.New("it was interrupted")
	if change.Kind == observed.Upgrade {
		if cause = c.startRoles(ctx, roles); !isDeath(cause) || roles[0] == plan.RoleNode {
			return cause
		}
	}
	return c.undoUpgrade(ctx, roles, cause)
}

func (u *upgrader) noteUpgraded(ctx context.Context, hosts []string) {
	for _, name := range hosts {
		u.journal(ctx, journal.Upgraded, name, u.target.Image.SlurmVersion)
	}
	u.report.step("%s upgraded to Slurm %s", slurm.CompressHostList(hosts), u.target.Image.SlurmVersion)
}
