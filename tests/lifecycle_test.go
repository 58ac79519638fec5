package tests

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

// gatedScript runs until openGate, and then says where it ran. A file shows that it has really begun, which RUNNING does not.
const gatedScript = `touch "/shared/begun.$SLURM_JOB_ID"; until [ -e /shared/gate ]; do sleep 0.5; done; hostname`

func openGate(t *testing.T, ctx context.Context, c *lab.Cluster) {
	t.Helper()
	run(t, ctx, c.Login(), "touch", "/shared/gate")
}

// beginGatedJob returns a job of gatedScript that has begun, and its node.
func beginGatedJob(t *testing.T, ctx context.Context, c *lab.Cluster, options ...string) (*lab.Job, string) {
	t.Helper()
	job := submit(t, ctx, c, gatedScript, options...)
	require.NoError(t, job.WaitState(ctx, lab.Running))
	require.NoError(t, c.Wait(ctx, "the script to begin", func(ctx context.Context) error {
		_, err := c.Login().ReadFile(ctx, "/shared/begun."+job.ID)
		return err
	}))
	return job, jobInfoOf(t, ctx, job).Nodes[0]
}

func jobInfoOf(t *testing.T, ctx context.Context, job *lab.Job) lab.JobInfo {
	t.Helper()
	info, err := job.Info(ctx)
	require.NoError(t, err)
	return info
}

// journalOf lists what the journal has on one container.
func journalOf(t *testing.T, ctx context.Context, c *lab.Cluster, container string) []string {
	t.Helper()
	events, err := c.Events(ctx)
	require.NoError(t, err)
	var entries []string
	for _, event := range events {
		if event.Container == container {
			entries = append(entries, strings.TrimSpace(string(event.Kind)+" "+event.Detail))
		}
	}
	return entries
}

func containerStateOf(t *testing.T, ctx context.Context, c *lab.Cluster, name string) lab.ContainerState {
	t.Helper()
	containers, err := c.Containers(ctx)
	require.NoError(t, err)
	for _, each := range containers {
		if each.Name == name {
			return each.State
		}
	}
	return ""
}

// processIDs asks /proc, and not the supervisor, for the live processes of a program.
func processIDs(t *testing.T, ctx context.Context, on *lab.Container, program string) []string {
	t.Helper()
	return strings.Fields(run(t, ctx, on, "sh", "-c", `grep -hs "^[0-9]* ($0) [^Z]" /proc/[0-9]*/stat | cut -d' ' -f1`, program))
}

// startOwnLab is for a test in which a daemon dies, which labtest would fail.
func startOwnLab(t *testing.T, cfg lab.Config) (*lab.Cluster, context.Context) {
	t.Helper()
	c, err := lab.Start(labtest.Context(t), laidOut(cfg))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return c, limited(t)
}

func TestD4JobsAndHistorySurviveRestarts(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, gpuLab())
	require.NoError(t, c.AddAccount(ctx, "physics"))
	plain, _ := beginGatedJob(t, ctx, c)
	holder, _ := beginGatedJob(t, ctx, c, "--gres=gpu:a100:2")
	waitsForGPU := submit(t, ctx, c, gatedScript, "--gres=gpu:a100:1")
	waitsForJob := submit(t, ctx, c, gatedScript, "--dependency=afterok:"+plain.ID)
	jobs := map[*lab.Job]lab.JobState{plain: lab.Running, holder: lab.Running, waitsForGPU: lab.Pending, waitsForJob: lab.Pending}
	before := run(t, ctx, c.Controller(), "cut", "-d ", "-f22", "/proc/1/stat")

	require.NoError(t, c.Controller().Restart(ctx))
	require.NotEqual(t, before, run(t, ctx, c.Controller(), "cut", "-d ", "-f22", "/proc/1/stat"), "the start time of PID 1")
	for job, state := range jobs {
		assert.Equal(t, state, jobInfoOf(t, ctx, job).State, "job %s", job.ID)
	}
	openGate(t, ctx, c)
	for job := range jobs {
		assert.Equal(t, "gpu1\n", outputOf(t, ctx, job))
		assert.Zero(t, jobInfoOf(t, ctx, job).Restarts)
		_, err := job.WaitRecord(ctx)
		require.NoError(t, err)
	}

	history := func() string {
		return run(t, ctx, c.Login(), "sacct", "--noheader", "--parsable2", "--allocations", "--format=jobid,state,start,end")
	}
	recorded := history()
	require.Equal(t, len(jobs), strings.Count(recorded, "COMPLETED"))
	for _, halt := range []func(context.Context) error{c.Accounting().Stop, c.Accounting().Kill} {
		require.NoError(t, halt(ctx))
		require.NoError(t, c.Accounting().Start(ctx))
		assert.Equal(t, recorded, history())
		assert.Contains(t, run(t, ctx, c.Login(), "sacctmgr", "--noheader", "show", "account"), "physics")
	}
}

func TestD5JobLeavesKilledNode(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{})
	job, first := beginGatedJob(t, ctx, c)

	require.NoError(t, c.Container(first).Kill(ctx))
	openGate(t, ctx, c)
	require.NoError(t, c.WaitNode(ctx, first, lab.NodeDown))
	other := map[string]string{"node1": "node2", "node2": "node1"}[first]
	assert.Equal(t, other+"\n", outputOf(t, ctx, job))
	assert.Equal(t, 1, jobInfoOf(t, ctx, job).Restarts)

	require.NoError(t, c.Container(first).Start(ctx))
	assert.Equal(t, first+"\n", outputOf(t, ctx, submit(t, ctx, c, "hostname", "-w", first)))
}
