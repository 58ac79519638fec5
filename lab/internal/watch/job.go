package watch

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/slurmlab/slurmlab/lab/internal/base/local"
	"github.com/slurmlab/slurmlab/lab/internal/base/message"
	"github.com/slurmlab/slurmlab/lab/internal/model/plan"
	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts"
	"github.com/slurmlab/slurmlab/lab/internal/slurm"
)

// ErrNoAccounting is the error of what needs accounting, in a lab that has none.
var ErrNoAccounting = errors.New("this lab has no accounting")

// Jobs are all that the controller remembers, or those with these IDs, with the paths of their output.
func (w Watcher) Jobs(ctx context.Context, ids ...string) ([]slurm.Job, error) {
	jobs, err := w.Slurm.Jobs(ctx, ids...)
	if err == nil {
		err = w.Slurm.FillOutputPaths(ctx, w.Volume.LastPlan().Version(), jobs)
	}
	if err != nil {
		return nil, err
	}
	return jobs, nil
}

// Records are accounting's, of all jobs or of those with these IDs.
func (w Watcher) Records(ctx context.Context, ids ...string) ([]slurm.Record, error) {
	if w.Volume.LastPlan().Config.NoAccounting {
		return nil, ErrNoAccounting
	}
	// Accounting must answer also while the controller does not.
	queue := func(ctx context.Context) (statuses []slurm.JobStatus) {
		ctx, cancel := context.WithTimeout(ctx, local.Stretch(5*time.Second))
		defer cancel()
		if w.WhyNotAsk(ctx, plan.Slurmctld) == nil {
			statuses, _ = w.Slurm.PolledJobs(ctx)
		}
		return statuses
	}
	return w.Slurm.AllRecords(ctx, queue, ids...)
}

// A Job is a job, an array or one of its tasks, or a heterogeneous job or one of its components.
type Job struct {
	lab Watcher
	id  string
}

// Job returns the one with that ID.
func (w Watcher) Job(id string) Job { return Job{w, id} }

// Info is the controller's view of the job, or of its first task or component.
func (j Job) Info(ctx context.Context) (slurm.Job, error) {
	jobs, err := j.lab.Jobs(ctx, j.id)
	if err != nil {
		return slurm.Job{}, err
	}
	if len(jobs) == 0 {
		return slurm.Job{}, j.unknown()
	}
	return jobs[0], nil
}

func (j Job) unknown() error {
	if strings.Contains(j.id, "_") {
		return fmt.Errorf("the controller has no job %.40s: it never had, it forgot the job after MinJobAge, "+
			"or the task was cancelled by itself before it started, of which Slurm keeps no record", j.id)
	}
	return fmt.Errorf("the controller has no job %.40s: it never had, or it forgot the job after MinJobAge", j.id)
}

// Output is what a batch job has written to its output file.
func (j Job) Output(ctx context.Context) (string, error) {
	info, err := j.Info(ctx)
	if err == nil && info.Stdout == "" && strings.Contains(info.ID, "+") {
		info, err = j.lab.Job(slurm.WholeJob(info.ID)).Info(ctx)
	}
	if err != nil {
		return "", err
	}
	if info.Stdout == "" {
		return "", fmt.Errorf("job %s is not a batch job, and has no output file", j.id)
	}
	data, err := j.lab.Hosts.RootOn(ctx, plan.Login, "cat", "--", info.Stdout)
	if err != nil && len(info.Nodes) > 0 {
		// The file may lie outside the shared folders.
		if own, err := j.lab.Hosts.RootOn(ctx, info.Fields.Get("BatchHost"), "cat", "--", info.Stdout); err == nil {
			return string(own), nil
		}
	}
	return string(data), hosts.FileError("read", plan.Login, info.Stdout, err)
}

// endingClues are a job's exit code and last output.
func (j Job) endingClues(ctx context.Context) string {
	info, err := j.Info(ctx)
	if err != nil {
		return ""
	}
	output, _ := j.Output(ctx)
	return fmt.Sprintf("\n  exit code: %d:%d%.1000s", info.ExitCode, info.Signal, clue("output", message.LastLines(output, 8)))
}
