package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Job is a job, a job array or one of its tasks, or a heterogeneous job or one of its components.
type Job struct {
	// ID is as Slurm's commands take it: "12", "12_3" for a task, or "12+1" for a component.
	ID string

	cluster *Cluster
}

// Job returns the job with that ID, however it was submitted.
func (c *Cluster) Job(id string) *Job { return &Job{ID: id, cluster: c} }

// Jobs returns every job that the controller remembers. It forgets one MinJobAge after its end; [Cluster.Records] does not.
func (c *Cluster) Jobs(ctx context.Context) ([]JobInfo, error) { return c.jobs(ctx) }

func (c *Cluster) jobs(ctx context.Context, ids ...string) ([]JobInfo, error) {
	jobs, err := readJobs(ctx, c.query, ids...)
	if err == nil {
		err = fillOutputPaths(ctx, c.query, c.Version(), jobs)
	}
	if err != nil {
		return nil, err
	}
	return jobs, nil
}

// Task returns one task of a job array.
func (j *Job) Task(index int) *Job { return j.cluster.Job(j.ID + "_" + strconv.Itoa(index)) }

// Info returns the controller's view of the job. It is that of an array's first task, or of the first component.
func (j *Job) Info(ctx context.Context) (JobInfo, error) {
	jobs, err := j.cluster.jobs(ctx, j.ID)
	if err != nil {
		return JobInfo{}, err
	}
	if len(jobs) == 0 {
		return JobInfo{}, j.unknown()
	}
	return jobs[0], nil
}

func (j *Job) unknown() error {
	if strings.Contains(j.ID, "_") {
		return fmt.Errorf("the controller has no job %.40s: it never had, it forgot the job after MinJobAge, "+
			"or the task was cancelled by itself before it started, of which Slurm keeps no record", j.ID)
	}
	return fmt.Errorf("the controller has no job %.40s: it never had, or it forgot the job after MinJobAge", j.ID)
}

// Cancel asks Slurm to cancel the job. It does not wait for the job to end.
func (j *Job) Cancel(ctx context.Context) error {
	if _, err := jobFilter([]string{j.ID}); err != nil {
		return err
	}
	_, err := j.cluster.Login().Run(ctx, "scancel", j.ID)
	return err
}

// Records returns what accounting holds on all jobs, or on those with these IDs: a record for each run of a job, and for each step.
// Records reach accounting a moment after the controller; [Job.WaitRecord] waits for that.
func (c *Cluster) Records(ctx context.Context, ids ...string) ([]Record, error) {
	if c.plan().Config.NoAccounting {
		return nil, errNoAccounting
	}
	records, err := readRecords(ctx, c.query, ids...)
	if err == nil {
		records, err = c.addUnstartedComponents(ctx, records, ids)
	}
	if err == nil {
		records, err = addUnstartedTasks(ctx, c.query, records, ids)
	}
	return records, err
}

var errNoAccounting = errors.New("this lab has no accounting")

// latestRecords keeps the last run of each job, and no steps.
func latestRecords(records []Record) []Record {
	var latest []Record
	seen := map[string]bool{}
	for _, record := range slices.Backward(records) {
		if record.Step == "" && !seen[record.JobID] {
			seen[record.JobID] = true
			latest = append(latest, record)
		}
	}
	slices.Reverse(latest)
	return latest
}
