package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/progress"
	"github.com/slurmlab/slurmlab/lab/internal/model/accounts"
	"github.com/slurmlab/slurmlab/lab/internal/model/journal"
	"github.com/slurmlab/slurmlab/lab/internal/model/limits"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/model/update"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// A LimitGuard makes the limits hold that its process's commands may have set. It is safe for concurrent use.
type LimitGuard struct {
	Lab Lab

	mu sync.Mutex
	// clear is set from a look that left no gap, until a command runs that may open one.
	clear bool
	// lastJob is the newest job at the last moment that was clear, and submitted is set if there may be a newer one.
	lastJob   int64
	submitted bool
	// used is set by this process's first command. What got by before that is journalled, and is not that command's fault.
	used       bool
	generation int
	// cleared counts the changes to accounting up to the last look.
	cleared int
	// looked is set once cleared has been counted in this generation.
	looked bool
}

// Started is for a lab that this process has just made. Its start left no gap, so its first job need not wait for a look.
func (g *LimitGuard) Started() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.clear = true
}

// Enforce is lab.Cluster.EnforceLimits.
func (g *LimitGuard) Enforce(ctx context.Context) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.used = true
	err := g.look(ctx)
	if errors.Is(err, errUnread) && g.inDoubt(ctx) {
		// An outage may have ended just now.
		if err = g.look(ctx); g.inDoubt(ctx) {
			return err
		}
	}
	return unlessUnread(err)
}

// inDoubt reports whether a job has come since the last good look, in a lab with no outage to excuse a bad one.
func (g *LimitGuard) inDoubt(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(10*time.Second))
	defer cancel()
	_, busy := g.Lab.Volume.Busy().Holder()
	return !busy && g.Lab.Watch.WhyNotAsk(ctx, plan.Slurmdbd) == nil && g.newestJob(ctx) > g.lastJob
}

// Before comes before each command of the user's. last is the plan as this process last saw it, and only saves needless looks.
func (g *LimitGuard) Before(ctx context.Context, last *plan.Lab, argv []string) error {
	if leavesNoGap(last) {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.follow(last)
	// REST and SSH are ways in that this process does not see.
	mayMeetGap := limits.MaySubmit(argv) && (!g.clear || last.Config.REST || last.Config.SSH)
	// With no look yet, a gap that this command opens would be dated to the lab's start, and earlier jobs blamed.
	mayMisdate := g.clear && g.submitted && !g.looked && !setsNoLimit(argv)
	if limits.MaySet(argv) || mayMeetGap || mayMisdate {
		if err := unlessUnread(g.look(ctx)); err != nil {
			return err
		}
	}
	if g.used = true; g.clear && !setsNoLimit(argv) {
		if g.submitted {
			briefly, cancel := context.WithTimeout(ctx, local.Stretch(2*time.Second))
			defer cancel()
			g.lastJob, g.submitted = g.newestJob(briefly), false
		}
		g.clear = false
	}
	return nil
}

// After comes after each.
func (g *LimitGuard) After(ctx context.Context, last *plan.Lab, argv []string) error {
	if leavesNoGap(last) {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.clear, g.submitted = g.clear && setsNoLimit(argv), g.submitted || limits.MaySubmit(argv)
	if !limits.MaySet(argv) || ctx.Err() != nil {
		return nil
	}
	if argv[0] == "srun" || argv[0] == "sbatch" {
		g.lastJob = g.nextJob(ctx) // The job that sets the limit does not get by it, but those that it submits may.
	}
	err := unlessUnread(g.look(ctx))
	g.clear = g.clear && argv[0] != "sbatch" // That job may have yet to run.
	return err
}

// BeforeLosingTrack comes before a change after which no look could tell what got by. It fails only for that, and only once.
func (g *LimitGuard) BeforeLosingTrack(ctx context.Context) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.used || g.clear {
		return nil
	}
	if missed, ok := errors.AsType[limits.MissedError](g.look(ctx)); ok {
		g.used = false
		return missed
	}
	return nil
}

func setsNoLimit(argv []string) bool {
	return slices.Contains(append(slurm.Clients(), "cat", "id", "test", "true"), argv[0]) && !limits.MaySet(argv)
}

func leavesNoGap(p *plan.Lab) bool {
	return !p.UsesDatabase() || p.UserEnforces() || p.Accounted.Enforced == accounts.Enforcement{Associations: true, Limits: true, QOS: true}
}

// follow forgets the jobs from before a reset.
func (g *LimitGuard) follow(p *plan.Lab) {
	if g.generation != p.Generation {
		g.generation, g.lastJob, g.cleared, g.looked = p.Generation, 0, 0, false
	}
}

func (g *LimitGuard) newestJob(ctx context.Context) int64 { return g.newestOf(g.Lab.Watch.Queued(ctx)) }

func (g *LimitGuard) newestOf(jobs []limits.Submission) int64 {
	newest := g.lastJob
	for _, job := range jobs {
		newest = max(newest, job.ID)
	}
	return newest
}

// nextJob is the first after lastJob, or else that one.
func (g *LimitGuard) nextJob(ctx context.Context) int64 {
	next := g.lastJob
	for _, job := range g.Lab.Watch.Queued(ctx) {
		if job.ID > g.lastJob && (next == g.lastJob || job.ID < next) {
			next = job.ID
		}
	}
	return next
}

var errUnread = errors.New("a job may have got by a limit, since the limits cannot be read")

// unlessUnread passes over a lab that does not answer, since an outage may be the test's subject.
// The next look finds what got by meanwhile.
func unlessUnread(err error) error {
	if errors.Is(err, errUnread) {
		return nil
	}
	return err
}

func unread(ctx context.Context, cause error) error {
	return cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", errUnread, hosts.WithoutExit(cause)))
}

func (g *LimitGuard) look(ctx context.Context) error {
	l := g.Lab
	g.clear = false
	reading, cancel := context.WithTimeout(ctx, local.Stretch(10*time.Second))
	defer cancel()
	p, err := readPlan(reading, l)
	if err != nil {
		return unread(ctx, err)
	}
	if g.clear = leavesNoGap(p); g.clear {
		return ctx.Err()
	}
	looking, cancel := context.WithTimeout(ctx, local.Stretch(20*time.Second)+accountsLimit(p.Associations()))
	defer cancel()
	g.follow(p)
	found, err := l.Watch.Limits(looking, p)
	if err != nil {
		return unread(ctx, err)
	}
	found.Cleared = g.cleared
	var missed error
	if gap := found.Gap(); len(gap.Restrictions) > 0 {
		if missed = gap.Missed(l.Watch.Submitted(looking), g.lastJob); missed != nil {
			note(ctx, l, journal.LimitMissed, "", missed.Error())
		} else if err := looking.Err(); err != nil {
			return unread(ctx, err) // The list of jobs was cut short, and enforcement would hide the rest for good.
		}
		if !g.used {
			missed = nil
		}
		if err := enforce(ctx, l, gap.Needed, found.Database); err != nil {
			return errors.Join(missed, fmt.Errorf("a limit does not hold (%s), since enforcement cannot be turned on: %w",
				accounts.Summary(gap.Restrictions), hosts.WithoutExit(err)))
		}
	}
	g.clear, g.lastJob, g.submitted, g.cleared, g.looked = true, g.newestOf(found.Earlier), false, len(found.History.Changes), true
	return missed
}

// enforce takes the first steps, and has Slurm enforce what is needed and track the resources that db limits.
// If the lab cannot take that just now, or a step fails, nothing changes.
func enforce(ctx context.Context, l Lab, needed accounts.Enforcement, db accounts.Database, first ...step) error {
	return whenSettled(ctx, l, func() error {
		return Run(ctx, l, func(old *plan.Lab) error {
			next := old.Clone()
			if next.Hold(needed, db); next.Fingerprint(plan.SlurmFiles) == old.Fingerprint(plan.SlurmFiles) {
				return inOrder(ctx, first...)
			}
			u, err := decide(ctx, l, old, next)
			if err == nil {
				err = inOrder(ctx, first...)
			}
			if err != nil {
				return err
			}
			u.Launch = nil // A node that is missing stays so.
			u.Settings, u.KeepsPartitions = update.AccountedKeys(old, next), true
			return rollOut(ctx, l, u, progress.Steps{})
		})
	})
}
