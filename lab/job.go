package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// A Job is a job, a job array, or one task of an array.
type Job struct {
	// ID is as Slurm's commands take it: "12", or "12_3" for a task.
	ID string

	cluster *Cluster
}

// Job returns the job with that ID, however it was submitted.
func (c *Cluster) Job(id string) *Job { return &Job{ID: id, cluster: c} }

// Jobs returns every job that the controller remembers. It forgets one MinJobAge after its end; [Cluster.Records] does not.
func (c *Cluster) Jobs(ctx context.Context) ([]JobInfo, error) { return readJobs(ctx, c.query) }

// Task returns one task of a job array.
func (j *Job) Task(index int) *Job { return j.cluster.Job(j.ID + "_" + strconv.Itoa(index)) }

// Info returns the controller's view of the job. For an array, it is that of the first task.
func (j *Job) Info(ctx context.Context) (JobInfo, error) {
	jobs, err := readJobs(ctx, j.cluster.query, j.ID)
	if err != nil {
		return JobInfo{}, err
	}
	if len(jobs) == 0 {
		return JobInfo{}, j.unknown()
	}
	return jobs[0], nil
}

func (j *Job) unknown() error {
	return fmt.Errorf("the controller has no job %.40s: it never had, or it forgot the job after MinJobAge", j.ID)
}

// Output returns what a batch job has written to its output file, which also has its errors unless --error was given.
func (j *Job) Output(ctx context.Context) (string, error) {
	info, err := j.Info(ctx)
	if err != nil {
		return "", err
	}
	if info.Stdout == "" {
		return "", fmt.Errorf("job %s is not a batch job, and has no output file", j.ID)
	}
	root := j.cluster.As("root")
	data, err := root.Login().ReadFile(ctx, info.Stdout)
	if node := info.Fields.Get("BatchHost"); err != nil && len(info.Nodes) > 0 {
		// The file may lie outside the shared folders.
		if local, nodeErr := root.Container(node).ReadFile(ctx, info.Stdout); nodeErr == nil {
			return string(local), nil
		}
	}
	return string(data), err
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
	if c.blueprint().Config.NoAccounting {
		return nil, errNoAccounting
	}
	return readRecords(ctx, c.query, ids...)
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
