package tests

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestFirstJob(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{})

	hosts, err := c.Srun(ctx, "-N2", "hostname")
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"node1", "node2"}, strings.Fields(hosts))

	job := submit(t, ctx, c, `echo "$USER on $(hostname)"`, "--nodelist=node2")
	assert.Equal(t, "alice on node2\n", outputOf(t, ctx, job))

	record, err := job.WaitRecord(ctx)
	require.NoError(t, err)
	assert.Equal(t, lab.Completed, record.State)
	assert.Equal(t, []string{"node2"}, record.Nodes)
}

func TestJobs(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, lab.Config{})

	t.Run("an array runs each task", func(t *testing.T) {
		array := submit(t, ctx, c, `echo "task $SLURM_ARRAY_TASK_ID"`, "--array=1-3")
		require.NoError(t, array.WaitState(ctx, lab.Completed))
		for task := 1; task <= 3; task++ {
			assert.Equal(t, fmt.Sprintf("task %d\n", task), outputOf(t, ctx, array.Task(task)))
		}
	})

	t.Run("a dependent job waits for the first", func(t *testing.T) {
		first := submit(t, ctx, c, "echo made >order", "--hold")
		second := submit(t, ctx, c, "cat order", "--dependency=afterok:"+first.ID)
		require.NoError(t, second.WaitReason(ctx, "Dependency"))
		run(t, ctx, c.Login(), "scontrol", "release", first.ID)
		assert.Equal(t, "made\n", outputOf(t, ctx, second))
	})

	t.Run("a wait fails at once on another final state", func(t *testing.T) {
		job := submit(t, ctx, c, "echo out of cheese; exit 3")
		err := job.WaitState(ctx, lab.Completed)
		require.ErrorContains(t, err, "is FAILED")
		assert.ErrorContains(t, err, "out of cheese")
		require.NoError(t, ctx.Err())
		info, err := job.Info(ctx)
		require.NoError(t, err)
		assert.Equal(t, 3, info.ExitCode)

		assert.ErrorContains(t, c.Job("99999").WaitState(ctx, lab.Completed), "has no job 99999")
	})

	t.Run("a job can be cancelled", func(t *testing.T) {
		job := submit(t, ctx, c, "sleep 600", "--comment=a note")
		require.NoError(t, job.WaitState(ctx, lab.Running))
		info, err := job.Info(ctx)
		require.NoError(t, err)
		assert.Equal(t, "a note", info.Fields.Get("comment"))
		require.Error(t, c.As("bob").Job(job.ID).Cancel(ctx), "it is not bob's")
		require.NoError(t, job.Cancel(ctx))
		require.NoError(t, job.WaitState(ctx, lab.Cancelled))
	})

	t.Run("a refusal is typed, and a failed task is not one", func(t *testing.T) {
		var refused *lab.RefusedError
		_, err := c.Submit(ctx, "true", "--partition=none")
		require.ErrorAs(t, err, &refused)
		assert.Contains(t, refused.Message, "Invalid partition name")
		_, err = c.Srun(ctx, "--mem=1T", "true")
		require.ErrorAs(t, err, &refused)
		assert.Contains(t, refused.Message, "Requested node configuration is not available")

		var exit *lab.ExitError
		_, err = c.Srun(ctx, "sh", "-c", "exit 7")
		require.ErrorAs(t, err, &exit)
		assert.Equal(t, 7, exit.Code)
	})

	t.Run("the end of srun's context cancels its job", func(t *testing.T) {
		running, cancel := context.WithCancel(ctx)
		defer cancel()
		ended := make(chan error, 1)
		go func() {
			_, err := c.Srun(running, "sh", "-c", "echo $SLURM_JOB_ID >id.new; mv id.new id; sleep 600")
			ended <- err
		}()
		var id string
		require.NoError(t, c.Wait(ctx, "the job to start", func(ctx context.Context) (err error) {
			id, err = c.Login().Run(ctx, "cat", "id")
			return err
		}))
		cancel()
		require.ErrorIs(t, <-ended, context.Canceled)
		record, err := c.Job(id).WaitRecord(ctx)
		require.NoError(t, err)
		assert.NotEqual(t, lab.Completed, record.State)
	})
}

func TestJobsThatTheControllerForgot(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, lab.Config{Conf: lab.Conf{Slurm: lab.Settings{"MinJobAge": {"2"}}}})
	array := submit(t, ctx, c, `((SLURM_ARRAY_TASK_ID == 2)) && sleep 600`, "--array=1-2")
	job := array.Task(1)
	require.NoError(t, c.Wait(ctx, "the controller to forget the first task", func(ctx context.Context) error {
		if info, err := job.Info(ctx); err == nil || !strings.Contains(err.Error(), "has no job") {
			return errors.Join(err, fmt.Errorf("it is %s", info.State))
		}
		return nil
	}))
	_, err := job.WaitRecord(ctx)
	require.NoError(t, err)

	require.NoError(t, job.WaitState(ctx, lab.Failed))
	assert.ErrorContains(t, job.WaitState(ctx, lab.Completed), "is FAILED")
	assert.ErrorContains(t, array.WaitState(ctx, lab.Running), "_1 is FAILED")
}
