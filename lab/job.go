package lab

import (
	"context"
	"strconv"

	"github.com/slurmlab/slurmlab/lab/internal/slurm"
	"github.com/slurmlab/slurmlab/lab/internal/watch"
)

// A Job is a job, a job array or one of its tasks, or a heterogeneous job or one of its components.
type Job struct {
	// ID is as Slurm's commands take it: "12", "12_3" for a task, or "12+1" for a component.
	ID string

	cluster *Cluster
}

// Job returns the job with that ID, however it was submitted.
func (c *Cluster) Job(id string) *Job { return &Job{ID: id, cluster: c} }

func (j *Job) watched() watch.Job { return j.cluster.watch.Job(j.ID) }

// Jobs returns every job that the controller remembers. It forgets one MinJobAge after its end; [Cluster.Records] does not.
func (c *Cluster) Jobs(ctx context.Context) ([]JobInfo, error) {
	jobs, err := c.watch.Jobs(ctx)
	return each(jobs, jobInfo), c.public(err)
}

// Task returns one task of a job array.
func (j *Job) Task(index int) *Job { return j.cluster.Job(j.ID + "_" + strconv.Itoa(index)) }

// Info returns the controller's view of the job. It is that of an array's first task, or of the first component.
func (j *Job) Info(ctx context.Context) (JobInfo, error) {
	job, err := j.watched().Info(ctx)
	return jobInfo(job), j.cluster.public(err)
}

// Cancel asks Slurm to cancel the job. It does not wait for the job to end.
func (j *Job) Cancel(ctx context.Context) error {
	if err := slurm.CheckJobID(j.ID); err != nil {
		return err
	}
	_, err := j.cluster.Login().Run(ctx, "scancel", j.ID)
	return err
}

// Records returns what accounting holds on all jobs, or on those with these IDs: a record for each run of a job, and for each step.
// Records reach accounting a moment after the controller; [Job.WaitRecord] waits for that.
func (c *Cluster) Records(ctx context.Context, ids ...string) ([]Record, error) {
	records, err := c.watch.Records(ctx, ids...)
	return each(records, record), c.public(err)
}

// Output returns what a batch job has written to its output file, which also has its errors unless --error was given.
// The components of a heterogeneous job share one.
func (j *Job) Output(ctx context.Context) (string, error) {
	output, err := j.watched().Output(ctx)
	return output, j.cluster.public(err)
}

// WaitState waits until the job, or every one of its tasks or components, is in a state.
// It fails at once if one of them ends in another, or can never start.
func (j *Job) WaitState(ctx context.Context, state JobState) error {
	return j.cluster.public(j.watched().AwaitState(ctx, slurm.JobState(state)))
}

// WaitReason waits until the job pends for a reason, such as "Resources" or "Dependency". It fails at once if the job ends.
func (j *Job) WaitReason(ctx context.Context, reason string) error {
	return j.cluster.public(j.watched().AwaitReason(ctx, reason))
}

// WaitRecord waits until the job has ended and accounting says so, and returns its record.
// For an array it is the last task's, and for a heterogeneous job the first component's.
func (j *Job) WaitRecord(ctx context.Context) (Record, error) {
	last, err := j.watched().AwaitRecord(ctx)
	return record(last), j.cluster.public(err)
}
