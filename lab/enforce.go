package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/limits"
	"github.com/slurmlab/slurmlab/lab/internal/model/observed"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A limitWatch is what this process knows of limits that its user's commands may have set.
type limitWatch struct {
	mu sync.Mutex
	// clear is set from a look that left no gap, until a command runs that may open one.
	clear bool
	// lastJob is the newest job at the last moment that was clear.
	lastJob int64
	// submitted is set if there may be a newer one.
	submitted bool
	// used is set by this process's first command. What got by before that is journalled, and is not that command's fault.
	used       bool
	generation int
}

// follow forgets the jobs from before a reset.
func (w *limitWatch) follow(p *plan.Lab) {
	if w.generation != p.Generation {
		w.generation, w.lastJob = p.Generation, 0
	}
}

// EnforceLimits makes every limit in accounting and in the partitions hold, unless the Config sets or removes
// AccountingStorageEnforce. It fails if a job was submitted while one did not, and also journals that as [EventLimitMissed].
// It does nothing while accounting is down.
//
// The lab calls it around each command that names sacctmgr, and before a submission that follows any other program.
// Call it yourself after setting a limit over REST or SSH, or from a job.
func (c *Cluster) EnforceLimits(ctx context.Context) error {
	c.limits.mu.Lock()
	defer c.limits.mu.Unlock()
	c.limits.used = true
	return c.enforceLimits(ctx)
}

func leavesNoGap(p *plan.Lab) bool {
	return !p.UsesDatabase() || p.UserEnforces() || p.Accounted.Enforced == accounts.Enforcement{Associations: true, Limits: true, QOS: true}
}

func (c *core) enforceLimits(ctx context.Context) error {
	c.limits.clear = false
	looking, cancel := context.WithTimeout(ctx, local.Stretch(20*time.Second)+accountsLimit(c.plan().Associations()))
	defer cancel()
	stored, err := c.store.Read(looking)
	if err != nil || leavesNoGap(stored.Plan) {
		c.limits.clear = err == nil
		return ctx.Err()
	}
	c.limits.follow(stored.Plan)
	lastJob := c.newestJob(looking)
	found, _, err := c.findLimits(looking, stored.Plan)
	if err == nil {
		found.History, err = c.store.AccountHistory(looking)
	}
	if err != nil {
		return ctx.Err() // An outage may be the test's subject. The next look finds what got by meanwhile.
	}
	gap := found.Gap()
	if len(gap.Restrictions) == 0 {
		c.limits.clear, c.limits.lastJob, c.limits.submitted = true, lastJob, false
		return nil
	}
	missed := gap.Missed(c.submissions(looking), c.limits.lastJob)
	if missed != nil {
		c.journal(ctx, journal.LimitMissed, "", missed.Error())
	}
	if !c.limits.used {
		missed = nil
	}
	if err := c.enforcing(ctx, gap.Needed, found.Database, nil); err != nil {
		return errors.Join(missed, fmt.Errorf("a limit does not hold (%s), since enforcement cannot be turned on: %w", accounts.Summary(gap.Restrictions), err))
	}
	c.limits.clear, c.limits.lastJob, c.limits.submitted = true, lastJob, false
	return missed
}

// queued are the jobs that the controller remembers, if it answers.
func (c *core) queued(ctx context.Context) []limits.Submission {
	if !c.controllerAnswers(ctx) {
		return nil
	}
	out, _ := c.query(ctx, "env", "SLURM_TIME_FORMAT=%s", "squeue", "--noheader", "--all", "--states=all", "--format=%F|%V")
	return limits.ReadSubmissions(string(out))
}

func (c *core) newestJob(ctx context.Context) int64 {
	newest := c.limits.lastJob
	for _, job := range c.queued(ctx) {
		newest = max(newest, job.ID)
	}
	return newest
}

// submissions adds those that only accounting remembers.
func (c *core) submissions(ctx context.Context) []limits.Submission {
	out, _ := c.store.Submissions(ctx)
	return append(c.queued(ctx), limits.ReadSubmissions(string(out))...)
}

// beforeCommand and afterCommand go around each command of the user's.
func (c *core) beforeCommand(ctx context.Context, argv []string) error {
	w, p := &c.limits, c.plan()
	if leavesNoGap(p) {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.follow(p)
	// REST and SSH are ways in that this process does not see.
	if limits.MaySet(argv) || limits.MaySubmit(argv) && (!w.clear || p.Config.REST || p.Config.SSH) {
		if err := c.enforceLimits(ctx); err != nil {
			return err
		}
	}
	if w.used = true; w.clear && !setsNoLimit(argv) {
		if w.submitted {
			briefly, cancel := context.WithTimeout(ctx, local.Stretch(2*time.Second))
			defer cancel()
			w.lastJob, w.submitted = c.newestJob(briefly), false
		}
		w.clear = false
	}
	return nil
}

func (c *core) afterCommand(ctx context.Context, argv []string) error {
	w := &c.limits
	if leavesNoGap(c.plan()) {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.clear, w.submitted = w.clear && setsNoLimit(argv), w.submitted || limits.MaySubmit(argv)
	if !limits.MaySet(argv) || ctx.Err() != nil {
		return nil
	}
	if argv[0] == "srun" {
		w.lastJob = c.newestJob(ctx) // The job that set the limit did not get by it.
	}
	return c.enforceLimits(ctx)
}

func setsNoLimit(argv []string) bool {
	return slices.Contains(slurm.Clients(), argv[0]) && !limits.MaySet(argv)
}

// enforceUnplanned ends a start or a reset. It is for limits that no plan shows: those of a site's database, or of included files.
func (c *core) enforceUnplanned(ctx context.Context) error {
	p := c.plan()
	if !p.UsesDatabase() || p.Database == nil && (leavesNoGap(p) || !p.HasOwnPartitionLines()) {
		return nil
	}
	found, _, err := c.findLimits(ctx, p)
	if err != nil {
		return err
	}
	return c.enforcing(ctx, found.Gap().Needed, found.Database, nil)
}

// enforcing runs first, if there is one, and has Slurm enforce what is needed and track the resources that db limits.
// If the lab cannot take that just now, or first fails, nothing changes.
func (c *core) enforcing(ctx context.Context, needed accounts.Enforcement, db accounts.Database, first func() error) error {
	if first == nil {
		first = func() error { return nil }
	} else if needed == (accounts.Enforcement{}) {
		return first()
	}
	for {
		err := c.changing(ctx, func(next *plan.Lab) error { return c.enforce(ctx, next, needed, db, first) })
		if !errors.Is(err, observed.ErrUnsettled) {
			return err
		}
		if poll.Pause(ctx, 4*poll.Interval); ctx.Err() != nil {
			return c.explainWait(ctx, "the lab's nodes to settle", err, logSearch{})
		}
	}
}

func (c *core) enforce(ctx context.Context, next *plan.Lab, needed accounts.Enforcement, db accounts.Database, first func() error) error {
	old := c.plan()
	if next.Hold(needed, db); next.Fingerprint(plan.SlurmFiles) == old.Fingerprint(plan.SlurmFiles) {
		return first()
	}
	u, err := c.decideUpdate(ctx, next)
	if err != nil {
		return err
	}
	if err := first(); err != nil {
		return err
	}
	u.Launch = nil // A node that is missing stays so.
	u.Settings, u.KeepsPartitions = update.AccountedKeys(old, next), true
	return c.rollOut(ctx, u, progress{})
}
