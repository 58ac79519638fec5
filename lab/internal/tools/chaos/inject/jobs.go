package inject

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/poll"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/tools/chaos/trace"
)

// A jobLog keeps what the controller has said of the tool's jobs, also once it has forgotten them.
type jobLog struct {
	lab *lab.Cluster
	// began is the run's beginning, and labBegan the same by the lab's clock.
	began, labBegan time.Time
	// foreign are the jobs from before the run.
	foreign map[string]bool

	// looking keeps an older answer from replacing a newer one.
	looking sync.Mutex
	mu      sync.Mutex
	jobs    []trace.Job
}

func newJobLog(ctx context.Context, c *lab.Cluster) (*jobLog, error) {
	earlier, err := c.Jobs(ctx)
	if err != nil {
		return nil, err
	}
	l := &jobLog{lab: c, foreign: map[string]bool{}}
	for _, job := range earlier {
		l.foreign[wholeID(job)] = true
	}
	l.labBegan, err = c.Now(ctx)
	l.began = time.Now()
	return l, err
}

func wholeID(job lab.JobInfo) string { return cmp.Or(job.ArrayID, slurm.WholeJob(job.ID)) }

func isUnended(job lab.JobInfo) bool { return !job.State.Final() }

// look returns those of the tool's jobs that the controller remembers.
func (l *jobLog) look(ctx context.Context) ([]lab.JobInfo, error) {
	l.looking.Lock()
	defer l.looking.Unlock()
	queue, err := l.lab.Jobs(ctx)
	if err != nil {
		return nil, err
	}
	queue = slices.DeleteFunc(queue, func(job lab.JobInfo) bool { return l.foreign[wholeID(job)] || job.Partition == urgent })
	entries := map[string][]lab.JobInfo{}
	for _, job := range queue {
		entries[wholeID(job)] = append(entries[wholeID(job)], job)
	}
	l.mu.Lock()
	jobs := slices.Clone(l.jobs)
	l.mu.Unlock()
	for i, job := range jobs {
		jobs[i].Parts = l.merge(job.Parts, entries[job.ID])
		delete(entries, job.ID)
	}
	for id, parts := range entries {
		job := trace.Job{ID: id, Name: parts[0].Name, Parts: l.merge(nil, parts)}
		if parts[0].Fields.Get("BatchFlag") != "0" {
			if job.Script, err = l.lab.Login().Run(ctx, "scontrol", "write", "batch_script", id, "-"); err != nil {
				return nil, err
			}
			_, job.Arguments, _ = strings.Cut(parts[0].Fields.Get("Command"), " ")
		}
		jobs = append(jobs, job)
	}
	slices.SortFunc(jobs, func(a, b trace.Job) int {
		first, _ := strconv.Atoi(a.ID)
		second, _ := strconv.Atoi(b.ID)
		return cmp.Compare(first, second)
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.jobs = jobs
	return queue, nil
}

// await is look until the controller answers. It may be away for as long as a fault says, or forget a job in the middle of a look.
func (l *jobLog) await(ctx context.Context) (jobs []lab.JobInfo, err error) {
	err = l.lab.Wait(ctx, "the controller to list its jobs", func(ctx context.Context) (err error) {
		jobs, err = l.look(ctx)
		return err
	})
	return jobs, err
}

// merge keeps the earlier parts that the queue no longer shows: those that were requeued or forgotten.
func (l *jobLog) merge(earlier []trace.Part, entries []lab.JobInfo) (parts []trace.Part) {
	now := time.Since(l.began)
	// Slurm has whole seconds, and the lab's clock may have jumped.
	at := func(t time.Time) time.Duration {
		if t.IsZero() {
			return now
		}
		return min(max(t.Sub(l.labBegan)+time.Second/2, 0), now)
	}
	latest := map[string]lab.JobInfo{}
	for _, entry := range entries {
		latest[entry.ID] = entry
	}
	for _, part := range earlier {
		entry, shown := latest[part.ID]
		if shown && entry.Restarts == part.Restarts || part.Ran == nil && !part.State.Final() {
			continue
		}
		if shown && part.State != slurm.Requeued {
			part.State = slurm.Requeued
			if part.Ran != nil {
				part.Ran = &trace.Span{From: part.Ran.From, To: max(part.Ran.From, at(entry.Submit))}
			}
		}
		parts = append(parts, part)
	}
	for _, entry := range entries {
		part := trace.Part{ID: entry.ID, Restarts: entry.Restarts, State: slurm.JobState(entry.State), Nodes: entry.Nodes}
		part.Waited = trace.Span{From: at(entry.Submit), To: at(cmp.Or(entry.Start, entry.End))}
		if !entry.Start.IsZero() && len(entry.Nodes) > 0 {
			part.Ran = &trace.Span{From: at(entry.Start), To: at(entry.End)}
		}
		parts = append(parts, part)
	}
	return parts
}

func (l *jobLog) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.jobs)
}

// number is the place of a job among the tool's, from 1.
func (l *jobLog) number(whole string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return 1 + slices.IndexFunc(l.jobs, func(job trace.Job) bool { return job.ID == whole })
}

// last is the look after the tool's end, which queue may have begun. A job that runs has a moment to end, since the tool may have seen its results.
func (l *jobLog) last(ctx context.Context, queue []lab.JobInfo) (_ []trace.Job, err error) {
	unended, left := map[string]bool{}, map[string]bool{}
	isOver := func(job lab.JobInfo) bool { return job.State.Final() || job.State == lab.Completing }
	if len(queue) == 0 {
		queue, err = l.await(ctx)
	}
	for _, job := range queue {
		unended[wholeID(job)] = unended[wholeID(job)] || !isOver(job)
		left[wholeID(job)] = left[wholeID(job)] || job.State == lab.Pending
	}
	goesOn := func(job lab.JobInfo) bool {
		return !isOver(job) && !left[wholeID(job)]
	}
	for until := time.Now().Add(local.Stretch(2 * time.Second)); err == nil && slices.ContainsFunc(queue, goesOn) && time.Now().Before(until); {
		poll.Pause(ctx, 2*poll.Interval)
		queue, err = l.await(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("read the queue after the run: %w", err)
	}
	for _, job := range queue {
		left[wholeID(job)] = left[wholeID(job)] || goesOn(job)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	jobs := slices.Clone(l.jobs)
	for i, job := range jobs {
		jobs[i].Unended, jobs[i].Left = unended[job.ID], left[job.ID]
	}
	return jobs, nil
}
