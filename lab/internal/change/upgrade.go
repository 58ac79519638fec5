package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
	"github.com/slurmlab/slurmlab/lab/internal/model/upgrade"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// An Upgrade moves a running lab to a newer Slurm.
type Upgrade struct {
	// To is the zero Source to go on with the upgrade that has begun.
	To   plan.Source
	Only []plan.Role
	// Image finds or builds the image of a configuration.
	Image func(context.Context, config.Config) (plan.Image, error)
	// OpenTrial gives a lab that is removed by its end, or else with this process.
	OpenTrial func(*plan.Lab) (trial Lab, end func() error, err error)
	Report    progress.Steps
}

// An upgrader carries out one Upgrade.
type upgrader struct {
	Lab
	Upgrade
	// before is the plan as it was when the call began.
	before *plan.Lab
	target plan.Upgrade
	roles  []plan.Role
	// waitingFor is what it last said that it waits for.
	waitingFor string
}

// On carries it out.
func (to Upgrade) On(ctx context.Context, l Lab) error {
	u := &upgrader{Lab: l, Upgrade: to}
	if err := inOrder(ctx, u.chooseRoles, u.chooseTarget); err != nil {
		return err
	}
	if u.target.Image.ImageID == u.before.ImageID || len(u.roles) == 0 {
		u.Report.Step("nothing is left to upgrade")
		return nil
	}
	return inOrder(ctx, u.checkLab, u.moveRoles, u.inRounds(u.conclude))
}

func (u *upgrader) chooseRoles(ctx context.Context) error {
	return Run(ctx, u.Lab, func(p *plan.Lab) (err error) {
		u.before = p
		if u.roles, err = upgrade.Roles(p, u.Only); err != nil {
			return update.Refuse(err.Error())
		}
		if err := u.Hosts.CheckStart(ctx); err != nil {
			return update.Refuse(err.Error())
		}
		return update.Refuse(upgrade.PlanObstacles(p)...)
	})
}

// chooseTarget builds the image, unless the name of its version shows that there is no way there.
// That takes minutes, so it holds no lock, and each later step checks the target again.
func (u *upgrader) chooseTarget(ctx context.Context) error {
	p := u.before
	switch named := u.To != (plan.Source{}); {
	case p.Upgrade != nil && (!named || u.To == p.Upgrade.Source):
		u.target = *p.Upgrade
		return nil
	case !named:
		return errors.New("no upgrade has begun: say which Slurm to move to")
	}
	cfg, err := u.To.In(p.Config).Resolve()
	if err != nil {
		return err
	}
	if cfg.Debs == "" && platform.IsRelease(cfg.Slurm) {
		if err := upgrade.CheckJump(p.SlurmVersion, cfg.Slurm); err != nil {
			return update.Refuse(err.Error())
		}
	}
	u.target.Source = u.To
	u.target.Source.Slurm = cfg.Slurm
	if u.target.Image, err = u.Image(ctx, cfg); err != nil {
		return err
	}
	return u.checkTarget(p)
}

// checkLab is all that can be known before anything changes.
func (u *upgrader) checkLab(ctx context.Context) error {
	return Run(ctx, u.Lab, func(p *plan.Lab) error {
		if err := u.checkTarget(p); err != nil {
			return err
		}
		if _, err := bringUp(ctx, u.Lab, p, everyHost, onlyMissing); err != nil {
			return err
		}
		found, err := u.Watch.ObserveForUpdate(ctx)
		if err != nil {
			return err
		}
		if err := update.Refuse(upgrade.Obstacles(found)...); err != nil {
			return err
		}
		if slices.Contains(u.roles, plan.RoleNode) && !p.Upgraded(plan.RoleNode) {
			return u.trySlurmd(ctx, p)
		}
		return nil
	})
}

func (u *upgrader) checkTarget(p *plan.Lab) error {
	to := u.target.Image
	if p.Upgrade != nil && p.Upgrade.Image.ImageID != to.ImageID {
		return update.Refuse("another upgrade has begun: " + upgrade.Describe(p))
	}
	if err := upgrade.CheckJump(p.SlurmVersion, to.SlurmVersion); err != nil {
		return update.Refuse(err.Error())
	}
	return nil
}

func (u *upgrader) moveRoles(ctx context.Context) error {
	var moves []step
	for _, roles := range upgrade.Steps(u.roles) {
		if roles[0] == plan.RoleNode {
			moves = append(moves, u.moveNodes)
		} else {
			moves = append(moves, u.inRounds(func(ctx context.Context, p *plan.Lab) (string, error) { return u.moveServices(ctx, p, roles) }))
		}
	}
	return inOrder(ctx, moves...)
}

// inRounds repeats a round until it has nothing left to wait for. The lock is free between rounds,
// since the jobs that it waits for may need the autoscaler, or a test's next step.
func (u *upgrader) inRounds(round func(context.Context, *plan.Lab) (waitingFor string, err error)) step {
	return func(ctx context.Context) error {
		for {
			var waitingFor string
			err := Run(ctx, u.Lab, func(p *plan.Lab) (err error) {
				if err = u.checkTarget(p); err == nil {
					waitingFor, err = round(ctx, p)
				}
				return err
			})
			if err == nil && waitingFor == "" {
				return nil
			}
			if err == nil {
				if waitingFor != u.waitingFor {
					u.Report.Step("waiting for %s", waitingFor)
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
}

// conclude makes the new image the lab's, with the lab's own settings for that version, if no host has the old one.
func (u *upgrader) conclude(ctx context.Context, old *plan.Lab) (waitingFor string, err error) {
	if !upgrade.HasBegunAll(old) {
		return "", nil
	}
	if found, err := u.Watch.Observe(ctx); err != nil || len(upgrade.NextRound(found, nil).Old) > 0 {
		return "", err
	}
	// An update cannot change the Config's choice of Slurm, so that is stored first.
	p := old.Clone()
	p.Config = u.target.Source.In(p.Config)
	next := p.Clone()
	next.Image, next.Upgrade = u.target.Image, nil
	if next.Fingerprint(plan.SlurmFiles) == p.Fingerprint(plan.SlurmFiles) {
		return "", u.Volume.Write(ctx, next)
	}
	if err := u.Volume.Write(ctx, p); err != nil {
		return "", err
	}
	change, err := decide(ctx, u.Lab, p, next)
	if errors.Is(err, observed.ErrUnsettled) {
		return "the lab's nodes to settle", nil
	}
	if err != nil {
		return "", err
	}
	change.Launch, change.Settings = nil, []update.Change{{Key: "slurm"}}
	return "", rollOut(ctx, u.Lab, change, u.Report)
}

func (u *upgrader) noteUpgraded(ctx context.Context, hosts []string) {
	for _, name := range hosts {
		note(ctx, u.Lab, journal.Upgraded, name, u.target.Image.SlurmVersion)
	}
	u.Report.Step("%s upgraded to Slurm %s", slurm.CompressHostList(hosts), u.target.Image.SlurmVersion)
}

func nameJobs(ids []string) string { return "job " + strings.Join(message.FirstFew(ids, 5), ", ") }
