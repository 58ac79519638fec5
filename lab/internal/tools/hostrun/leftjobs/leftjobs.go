// Package leftjobs waits for the jobs that a command has left in a lab's queue.
package leftjobs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/backstage"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// Jobs are those that had not ended.
type Jobs struct {
	// Left are all of them, as the wait found them.
	Left []lab.JobInfo
	// Unfinished ran at its end, or might have. Stuck could not start within it.
	Unfinished, Stuck []lab.JobInfo
}

// A Waiter waits in one lab.
type Waiter struct {
	Cluster *lab.Cluster
	// Ignored are others' jobs.
	Ignored []lab.JobInfo
	// MaySubmit, if set, reports whether the command has left processes, as "sbatch job.sh &" does.
	MaySubmit func() bool
	// Show is told what is waited for, now and then.
	Show func(jobs []lab.JobInfo, remaining time.Duration)
}

// Wait returns when no job can end any more, when the time is up or when ctx ends. It looks at least once.
func (w Waiter) Wait(ctx context.Context, limit time.Duration) (jobs Jobs, err error) {
	deadline := time.Now().Add(limit)
	var at moment
	var shown time.Time
	var shownCount int
	busy := time.Now()
	for first := true; ; first = false {
		isLast := ctx.Err() != nil || !time.Now().Before(deadline)
		// Not for long, since a process may be a server that never ends.
		expected := w.MaySubmit != nil && w.MaySubmit() && time.Since(busy) < local.Stretch(3*time.Second)
		if jobs.Unfinished, jobs.Stuck, err = w.look(context.WithoutCancel(ctx), &at, deadline); len(jobs.Unfinished) > 0 {
			busy = time.Now()
		}
		if first {
			jobs.Left = slices.Concat(jobs.Unfinished, jobs.Stuck)
		}
		switch {
		case err != nil && (first || isLast), err == nil && len(jobs.Unfinished) == 0 && !expected:
			return jobs, err
		case isLast:
			// Its script has ended, and its node may never say so.
			jobs.Unfinished = slices.DeleteFunc(jobs.Unfinished, func(job lab.JobInfo) bool { return job.State == lab.Completing })
			return jobs, nil
		case err == nil && w.Show != nil && len(jobs.Unfinished) > 0 && shownCount != len(jobs.Unfinished) && time.Since(shown) > 5*time.Second:
			shown, shownCount = time.Now(), len(jobs.Unfinished)
			w.Show(jobs.Unfinished, time.Until(deadline).Round(time.Second))
		}
		poll.Pause(ctx, min(250*time.Millisecond, time.Until(deadline)))
	}
}

func (w Waiter) look(ctx context.Context, at *moment, deadline time.Time) (live, stuck []lab.JobInfo, err error) {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(20*time.Second))
	defer cancel()
	queue, err := w.Cluster.Jobs(ctx)
	if slices.ContainsFunc(queue, func(job lab.JobInfo) bool { return job.State == lab.Pending }) {
		if err := w.update(ctx, at, deadline); err != nil {
			return nil, nil, err
		}
	}
	jobs := entries(queue)
	if err != nil || slices.ContainsFunc(jobs, entry.isAtWork) {
		at.idleSince = time.Time{}
	}
	live, stuck = sortOut(jobs, *at)
	return slices.DeleteFunc(live, w.ignores), slices.DeleteFunc(stuck, w.ignores), err
}

func (w Waiter) update(ctx context.Context, at *moment, deadline time.Time) error {
	now, err := w.Cluster.Now(ctx)
	if err != nil {
		return err
	}
	if at.began.IsZero() {
		shown, err := backstage.Of(w.Cluster).Hosts.Query(ctx, nil, "scontrol", "show", "config")
		if err != nil {
			return err
		}
		at.began, at.backfill = now, backfillPeriod(slurm.ParseConfig(string(shown)).Get("SchedulerParameters"))+local.Stretch(2*time.Second)
	}
	if at.idleSince.IsZero() {
		at.idleSince = now
	}
	nodes, _ := w.Cluster.Nodes(ctx) // Without them, a job that needs nodes is waited for.
	at.now, at.deadline, at.nodesOut = now, now.Add(max(0, time.Until(deadline))), nodesOut(nodes)
	return nil
}

// ignores goes by the time too, since after a reset another job has the same ID.
func (w Waiter) ignores(job lab.JobInfo) bool {
	return slices.ContainsFunc(w.Ignored, func(other lab.JobInfo) bool {
		return slurm.WholeJob(other.ID) == slurm.WholeJob(job.ID) && other.Submit.Equal(job.Submit)
	})
}

// Cancel gives the jobs a moment to end, so that their output says what happened. The lab's end takes those that are slower.
func Cancel(ctx context.Context, c *lab.Cluster, jobs []lab.JobInfo) {
	ctx, cancel := context.WithTimeout(ctx, local.Stretch(5*time.Second))
	defer cancel()
	var ids []string
	for _, job := range jobs {
		ids = append(ids, slurm.WholeJob(job.ID))
	}
	_, _ = c.As("root").Login().Run(ctx, "scancel", slices.Compact(ids)...)
	for ; ctx.Err() == nil; poll.Pause(ctx, poll.Interval) {
		queue, _ := c.Jobs(ctx)
		if !slices.ContainsFunc(queue, func(job lab.JobInfo) bool { return job.State == lab.Completing }) {
			return
		}
	}
}

// List is ready to follow a message.
func List(jobs []lab.JobInfo) string {
	var lines []string
	for _, job := range jobs {
		status := slurm.JobStatus{ID: fmt.Sprintf("%s %q", job.ID, job.Name), State: slurm.JobState(job.State), Reason: job.Reason, Nodes: job.Nodes}
		lines = append(lines, status.String())
	}
	return message.Indented(strings.Join(message.FirstFew(lines, 10), "\n"))
}
