package change

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/model/config"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/platform"
	"github.com/slurmlab/slurmlab/lab/internal/slurm/sqldump"
)

// NewPlan plans a lab for this machine and user.
func NewPlan(name, id string, cfg config.Config, img plan.Image, on platform.Engine) *plan.Lab {
	scale, _ := local.TimeScale()
	return plan.New(cfg, plan.Choices{Name: name, ID: id, Image: img, TimeScale: scale, Engine: on, UID: os.Getuid(), GID: os.Getgid()})
}

// Complete checks a new plan against the engine, warns of its settings, and gives it what its SQL dump holds.
func Complete(ctx context.Context, p *plan.Lab, on platform.Engine, report progress.Steps) error {
	report.Warn(p.SettingWarnings()...)
	if err := p.Fits(on); err != nil || p.Config.Database == "" {
		return err
	}
	path, err := filepath.Abs(p.Config.Database)
	if err != nil {
		return err
	}
	contents, err := sqldump.Scan(ctx, path)
	if err == nil {
		err = p.StartFrom(path, contents)
	}
	if err != nil {
		return fmt.Errorf("database: %w", err)
	}
	return nil
}

// A boot takes a lab with no history to its first job: a new one, or one that was wiped.
type boot struct {
	Lab
	plan   *plan.Lab
	report progress.Steps
}

// Start makes a lab. After an error the caller removes what is there of it.
func Start(ctx context.Context, l Lab, p *plan.Lab, report progress.Steps) error {
	ctx, cancel := context.WithTimeout(ctx, labLimit(p)+accountsLimit(p.Associations()))
	defer cancel()
	b := boot{l, p, report}
	defer l.Watch.CountJoins(ctx, p, report)()
	return inOrder(ctx, b.prepare, b.launchAll, b.awaitReady, l.Changed, b.enforceUnplanned)
}

func (b boot) prepare(ctx context.Context) error {
	if err := b.Hosts.Prepare(ctx, b.plan); err != nil {
		return err
	}
	b.report.Step("network and volumes made")
	return nil
}

func (b boot) launchAll(ctx context.Context) error {
	hosts := b.plan.Hosts()
	if err := Launch(ctx, b.Lab, b.plan, throughFirst, hosts...); err != nil {
		return b.Watch.PreferDeath(ctx, err)
	}
	b.report.Step("%d containers running", len(b.plan.Containers(hosts...)))
	return nil
}

// awaitReady fails as soon as a daemon dies.
func (b boot) awaitReady(ctx context.Context) error {
	// The connection to login takes an exec, which can happen while the daemons start.
	var connecting sync.WaitGroup
	defer connecting.Wait()
	connecting.Go(func() { _, _ = b.Hosts.RootOn(ctx, b.plan.ContainerOf(plan.Login), "true") })
	if err := checkPrograms(ctx, b.Lab, b.plan.Config, b.plan.Config); err != nil {
		return err
	}
	return b.Watch.UnlessDead(ctx, func(ctx context.Context) error {
		return inOrder(ctx, b.loadDatabase, b.awaitFirstStarts, b.checkDump, b.awaitTheRest, b.reserve)
	})
}

func (b boot) loadDatabase(ctx context.Context) error { return b.Volume.LoadDatabase(ctx, b.plan) }

func (b boot) awaitFirstStarts(ctx context.Context) error {
	return b.Watch.AwaitFirstStarts(ctx, b.plan, b.report)
}

// checkDump fails unless the database has all that the lab's dump says. sacctmgr skips some things in silence.
func (b boot) checkDump(ctx context.Context) error {
	if b.plan.Config.Accounts == "" {
		return nil
	}
	db, err := b.Volume.Accounts(ctx, b.plan)
	if err != nil {
		return err
	}
	return notLoadedWhole(db.Lacks(b.plan.Config.Accounts))
}

func (b boot) awaitTheRest(ctx context.Context) error {
	if err := b.Watch.AwaitTheRest(ctx, b.plan); err != nil {
		return err
	}
	b.report.Step("the nodes are ready")
	return nil
}

// enforceUnplanned is for limits that no plan shows: those of a site's database, or of included files. It takes the lock.
func (b boot) enforceUnplanned(ctx context.Context) error {
	if p := b.plan; !p.UsesDatabase() || p.Database == nil && (leavesNoGap(p) || !p.HasOwnPartitionLines()) {
		return nil
	}
	found, err := b.Watch.Limits(ctx, b.plan)
	if err != nil {
		return err
	}
	return enforce(ctx, b.Lab, found.Gap().Needed, found.Database)
}
