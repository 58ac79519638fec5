package watch

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// overTimeLimit matches the reasons of a job that asks for more time than it may have. No other job's end changes that.
var overTimeLimit = regexp.MustCompile(`^(PartitionTimeLimit|(Assoc|QOS)MaxWallDurationPerJobLimit)$`)

// overJobLimit matches those of one that is too large or small. What it counts as may depend on which nodes are free.
var overJobLimit = regexp.MustCompile(`^((Assoc|QOS)Max\w+Per(Job|Node)(Limit)?|QOSMin\w+)$`)

// obstacles finds, for one wait, why a job can never start.
type obstacles struct {
	lab    Watcher
	looked time.Time
	// firstPass is the scheduler's last pass over each job, when the wait first saw it held back by a limit.
	firstPass map[string]time.Time
}

// find returns "" unless it is sure.
func (o *obstacles) find(ctx context.Context, awaited []slurm.JobStatus) string {
	mayBeStuck := func(s slurm.JobStatus) bool {
		return s.State == slurm.Pending && (strings.HasPrefix(s.Reason, "Dependency") || overTimeLimit.MatchString(s.Reason) || overJobLimit.MatchString(s.Reason))
	}
	// It reads every job whole, which is too much for each poll.
	if !slices.ContainsFunc(awaited, mayBeStuck) || time.Since(o.looked) < 500*time.Millisecond {
		return ""
	}
	o.looked = time.Now()
	jobs, _ := o.lab.Slurm.Jobs(ctx)
	isIdle := !slices.ContainsFunc(jobs, func(job slurm.Job) bool { return job.State != slurm.Pending && !job.State.Final() })
	asked := map[string]bool{}
	for _, status := range awaited {
		asked[status.ID], asked[status.ArrayID] = true, status.ArrayID != ""
	}
	for _, job := range jobs {
		// Tasks that have yet to start share one entry.
		if job.State != slurm.Pending || !asked[job.ID] && (!asked[job.ArrayID] || !strings.Contains(job.ID, "[")) {
			continue
		}
		if culprit := slurm.FailedDependency(jobs, job.ID); culprit != "" {
			return fmt.Sprintf("job %s can never start, since it depends on job %s%s", job.ID, culprit, o.lab.Job(culprit).howItEnded(ctx))
		}
		if o.staysOverLimit(job, isIdle) {
			return fmt.Sprintf("job %s can never start: what it asks for is outside a limit (%s)", job.ID, job.Reason)
		}
	}
	return ""
}

// staysOverLimit waits for a later pass of the scheduler, since the reason outlives a limit that was just raised.
func (o *obstacles) staysOverLimit(job slurm.Job, isIdle bool) bool {
	isOver := overTimeLimit.MatchString(job.Reason) || isIdle && overJobLimit.MatchString(job.Reason)
	pass, err := slurm.ParseTime(job.Fields.Get("LastSchedEval"))
	if err != nil || !isOver || strings.Contains(job.Partition+job.Fields.Get("QOS"), ",") {
		delete(o.firstPass, job.ID)
		return false
	}
	first, seen := o.firstPass[job.ID]
	if !seen {
		o.firstPass[job.ID] = pass
	}
	return seen && pass.Sub(first) >= 2*time.Second
}

// howItEnded is ready to follow a job's ID in a message. Of an array it takes a task that did not complete, if there is one.
func (j Job) howItEnded(ctx context.Context) string {
	tasks, err := j.statuses(ctx)
	if err != nil {
		return ""
	}
	task := tasks[max(0, slices.IndexFunc(tasks, func(s slurm.JobStatus) bool { return s.State.Final() && s.State != slurm.Completed }))]
	return ", and " + task.String() + j.lab.Job(task.ID).endingClues(ctx)
}
