//go:build full

package tests

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestJobsOfSeveralParts(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, lab.Config{})
	recorded := func(t *testing.T, ids ...string) (found []string) {
		t.Helper()
		records, err := c.Records(ctx, ids...)
		require.NoError(t, err)
		for _, record := range records {
			if record.Step == "" {
				found = append(found, record.JobID+" "+string(record.State))
			}
		}
		return found
	}

	t.Run("a heterogeneous job", func(t *testing.T) {
		job := submit(t, ctx, c, "echo begun; until [ -e go ]; do sleep 0.1; done", "-wnode1", ":", "-wnode2")
		first, second := job.ID+"+0", job.ID+"+1"
		require.NoError(t, job.WaitState(ctx, lab.Running))
		jobs, err := c.Jobs(ctx)
		require.NoError(t, err)
		require.Len(t, jobs, 2)
		assert.Equal(t, []string{first, second}, []string{jobs[0].ID, jobs[1].ID})
		info, err := c.Job(second).Info(ctx)
		require.NoError(t, err)
		assert.Equal(t, []string{"node2"}, info.Nodes)
		_, err = c.Job(job.ID + "+2").Info(ctx)
		require.ErrorContains(t, err, "has no job")

		require.NoError(t, c.Job(second).Cancel(ctx))
		require.NoError(t, c.Login().WriteFile(ctx, "go", nil, 0o644))
		assert.Equal(t, "begun\n", outputOf(t, ctx, c.Job(first)))
		require.ErrorContains(t, job.WaitState(ctx, lab.Completed), second+" is CANCELLED")
		record, err := job.WaitRecord(ctx)
		require.NoError(t, err)
		assert.Equal(t, first, record.JobID)
		assert.ElementsMatch(t, []string{first + " COMPLETED", second + " CANCELLED"}, recorded(t))
	})

	t.Run("one that never starts", func(t *testing.T) {
		job := submit(t, ctx, c, "true", "--hold", "-n1", ":", "-n1")
		require.NoError(t, job.WaitReason(ctx, "JobHeldUser"))
		require.NoError(t, job.Cancel(ctx))
		for id, want := range map[string]string{job.ID: job.ID + "+0", job.ID + "+1": job.ID + "+1"} {
			record, err := c.Job(id).WaitRecord(ctx)
			require.NoError(t, err)
			assert.Equal(t, want, record.JobID)
		}
		assert.ElementsMatch(t, []string{job.ID + "+0 CANCELLED", job.ID + "+1 CANCELLED"}, recorded(t, job.ID))
	})

	t.Run("tasks cancelled while pending", func(t *testing.T) {
		for _, tasks := range []string{"1-4", "2-3"} {
			array := submit(t, ctx, c, "true", "--hold", "--array="+tasks)
			require.NoError(t, array.Task(2).Cancel(ctx))
			require.NoError(t, array.Cancel(ctx))
			record, err := array.Task(3).WaitRecord(ctx)
			require.NoError(t, err)
			assert.Equal(t, array.ID+"_3 CANCELLED", record.JobID+" "+string(record.State))
			_, err = array.Task(2).WaitRecord(ctx)
			require.ErrorContains(t, err, "cancelled by itself before it started")
		}
	})

	t.Run("every symbol of an output name", func(t *testing.T) {
		var jobs []*lab.Job
		for _, pattern := range []string{
			"%a%b%c%d%e%f%g%h%i%j%k%l%m%n%o%p%q%r%s%t%u%v%w%x%y%z", "%A%B%C%D%E%F%G%H%I%J%K%L%M%N%O%P%Q%R%S%T%U%V%W%X%Y%Z",
			"%30S-%3b-%3q-%3r-%3-%3%j-%%S-%", `a\\b\c%j`,
		} {
			jobs = append(jobs, submit(t, ctx, c, "echo found", "--output="+pattern))
		}
		array := submit(t, ctx, c, "echo found", "--output=%S-%a", "--array=1-2")
		for _, job := range append(jobs, array.Task(1), array.Task(2)) {
			assert.Equal(t, "found\n", outputOf(t, ctx, job))
		}
	})
}
