package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
	"github.com/slurmlab/slurmlab/lab/internal/model/upgrade"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/image"
)

// EventUpgraded is a host whose container was replaced by [Cluster.Upgrade]. Event.Detail is its new version of Slurm.
const EventUpgraded EventKind = journal.Upgraded

// An Upgrade says where [Cluster.Upgrade] takes a lab. With no Slurm, Debs or Image it goes on with the one that has begun.
type Upgrade struct {
	// Slurm, Debs and Image are as in [Config]. Debs alone keeps the lab's Debian release.
	Slurm, Debs, Image string
	// Only stops part-way, and leaves a mixed cluster. The roles before these must have been upgraded.
	// The nodes may also go before login, as in SchedMD's order: name them first, or alone.
	Only []Role
	// Progress is as in [Config].
	Progress io.Writer
}

// Upgrade moves the running lab to a newer Slurm in this order: accounting, controller, login, nodes.
// Each container is replaced. The queue, history, accounts, shared folders and addresses stay; files elsewhere do not.
// A node is replaced once its jobs have ended, and login once the jobs of its srun and salloc have, so give ctx a limit.
//
// A jump that Slurm does not support, a step out of order, or a part of the lab that is down is refused with [ErrNotLive].
// If a daemon refuses the new version, the error is a [*DeathError] with its own words, and the lab is as it was before the call.
// Until every role has moved, [Cluster.Version] and [Cluster.Config] give the old version, and [Cluster.Reset] is refused.
// After an interruption, call it again.
func (c *Cluster) Upgrade(ctx context.Context, to Upgrade) error {
	if err := c.upgrade(ctx, to); err != nil {
		return fmt.Errorf("upgrade the lab: %w", err)
	}
	return nil
}

// An upgrader carries out one call of Upgrade.
type upgrader struct {
	*core
	target plan.Upgrade
	report progress
	// waitingFor is what it last said that it waits for.
	waitingFor string
}

func (c *core) upgrade(ctx context.Context, to Upgrade) error {
	u := &upgrader{core: c, report: newProgress(to.Progress)}
	var only, roles []plan.Role
	for _, role := range to.Only {
		only = append(only, plan.Role(role))
	}
	err := c.changing(ctx, func(p *plan.Lab) (err error) {
		if roles, err = upgrade.Roles(p, only); err != nil {
			return update.Refuse(err.Error())
		}
		if err := c.hosts.CheckStart(ctx); err != nil {
			return update.Refuse(err.Error())
		}
		return update.Refuse(upgrade.PlanObstacles(p)...)
	})
	if err != nil {
		return err
	}
	if u.target, err = c.upgradeTarget(ctx, to); err != nil {
		return err
	}
	if err := u.checkTarget(c.plan()); err != nil {
		return err
	}
	if u.target.Image.ImageID == c.plan().ImageID || len(roles) == 0 {
		u.report.step("nothing is left to upgrade")
		return nil
	}
	if err := c.changing(ctx, func(p *plan.Lab) error { return u.check(ctx, p, roles) }); err != nil {
		return err
	}
	for _, step := range upgrade.Steps(roles) {
		if step[0] == plan.RoleNode {
			err = u.moveNodes(ctx)
		} else {
			err = u.inRounds(ctx, func(p *plan.Lab) (string, error) { return u.moveServices(ctx, p, step) })
		}
		if err != nil {
			return err
		}
	}
	return u.inRounds(ctx, func(p *plan.Lab) (string, error) { return u.conclude(ctx, p) })
}

// upgradeTarget builds the image, unless the name of its version shows that there is no way there.
func (c *core) upgradeTarget(ctx context.Context, to Upgrade) (target plan.Upgrade, err error) {
	p := c.plan()
	target.Source = plan.Source{Slurm: to.Slurm, Prebuilt: to.Image}
	if to.Debs != "" {
		if target.Source.Debs, err = filepath.Abs(to.Debs); err != nil {
			return target, err
		}
	}
	switch named := target.Source != (plan.Source{}); {
	case p.Upgrade != nil && (!named || target.Source == p.Upgrade.Source):
		return *p.Upgrade, nil
	case !named:
		return target, errors.New("no upgrade has begun: say which Slurm to move to")
	}
	cfg, err := target.Source.In(p.Config).Resolve()
	if err != nil {
		return target, err
	}
	if cfg.Debs == "" && image.IsRelease(cfg.Slurm) {
		if err := upgrade.CheckJump(p.SlurmVersion, cfg.Slurm); err != nil {
			return target, update.Refuse(err.Error())
		}
	}
	target.Source.Slurm = cfg.Slurm
	if target.Image, err = ensureImage(ctx, c.hosts.Connection(), cfg, to.Progress); err != nil {
		return target, err
	}
	return target, nil
}

// check is all that can be known before anything changes.
func (u *upgrader) check(ctx context.Context, p *plan.Lab, roles []plan.Role) error {
	if err := u.checkTarget(p); err != nil {
		return err
	}
	if _, err := u.bringUp(ctx, func(plan.Host) bool { return true }, false); err != nil {
		return err
	}
	found, err := u.observeForUpdate(ctx)
	if err != nil {
		return err
	}
	if err := update.Refuse(upgrade.Obstacles(found)...); err != nil {
		return err
	}
	if slices.Contains(roles, plan.RoleNode) && !p.Upgraded(plan.RoleNode) {
		return u.trySlurmd(ctx, p)
	}
	return nil
}

func (u *upgrader) checkTarget(p *plan.Lab) error {
	to := u.target.Image
	if p.Upgrade != nil && p.Upgrade.Image.ImageID != to.ImageID {
		return update.Refuse("another upgrade has begun: " + upgrade.Describe(p))
	}
	if to.Layout < p.Layout {
		return update.Refuse("the new image is from an earlier slurmlab than the lab's: build it again")
	}
	if err := upgrade.CheckJump(p.SlurmVersion, to.SlurmVersion); err != nil {
		return update.Refuse(err.Error())
	}
	return nil
}

// inRounds repeats a round until it has nothing left to wait for. The lock is free between rounds,
// since the jobs that it waits for may need the autoscaler, or a test's next step.
func (u *upgrader) inRounds(ctx context.Context, round func(*plan.Lab) (waitingFor string, err error)) error {
	for {
		var waitingFor string
		err := u.changing(ctx, func(p *plan.Lab) (err error) {
			if err = u.checkTarget(p); err == nil {
				waitingFor, err = round(p)
			}
			return err
		})
		if err == nil && waitingFor == "" {
			return nil
		}
		if err == nil {
			if waitingFor != u.waitingFor {
				u.report.step("waiting for %s", waitingFor)
			}
			u.waitingFor = waitingFor
			poll.Pause(ctx, 6*poll.Interval)
		}
		if ctx.Err() != nil && u.waitingFor != "" {
			return fmt.Errorf("waiting for %s: %w", u.waitingFor, cmp.Or(err, ctx.Err()))
		}
		if err != nil {
			return err
		}
	}
}

// conclude makes the new image the lab's, with the lab's own settings for that version, if no host has the old one.
func (u *upgrader) conclude(ctx context.Context, p *plan.Lab) (waitingFor string, err error) {
	if !upgrade.HasBegunAll(p) {
		return "", nil
	}
	if found, err := u.observe(ctx); err != nil || len(upgrade.NextRound(found, nil).Old) > 0 {
		return "", err
	}
	// An update cannot change the Config's choice of Slurm, so that is stored first.
	p.Config = u.target.Source.In(p.Config)
	next := p.Clone()
	next.Image, next.Upgrade = u.target.Image, nil
	if next.Fingerprint(plan.SlurmFiles) == p.Fingerprint(plan.SlurmFiles) {
		return "", u.store.Write(ctx, next)
	}
	if err := u.store.Write(ctx, p); err != nil {
		return "", err
	}
	change, err := u.decideUpdate(ctx, next)
	if errors.Is(err, observed.ErrUnsettled) {
		return "the lab's nodes to settle", nil
	}
	if err != nil {
		return "", err
	}
	change.Launch, change.Settings = nil, []update.Change{{Key: "slurm"}}
	return "", u.rollOut(ctx, change, u.report)
}
