//go:build full

package tests

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestAddedNodeHasItsPartitionAndShape(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{Nodes: []lab.NodeGroup{{Count: 1}, {Name: "spare", Partition: "p2"}}})
	require.NoError(t, c.AddNode(ctx, lab.NodeGroup{Name: "big", CPUs: 16, Features: []string{"fast"}, Partition: "p2"}))
	require.NoError(t, c.Controller().Daemon(lab.Slurmctld).Restart(ctx))

	node, err := c.Node(ctx, "big")
	require.NoError(t, err)
	assert.Equal(t, []string{"p2"}, node.Partitions)
	assert.Equal(t, 16*lab.GiB, node.Memory)
	out, err := c.Srun(ctx, "--partition=p2", "--constraint=fast", "--cpus-per-task=16", "hostname")
	require.NoError(t, err)
	assert.Equal(t, "big", out)

	// Another process knows the node, and removes it from under a job.
	job, _ := beginGatedJob(t, ctx, c, "--partition=p2", "--nodelist=big", "--no-requeue")
	other, err := lab.Attach(ctx, c.Name())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, other.Close()) })
	require.NoError(t, other.RemoveNode(ctx, "big"))
	require.NoError(t, job.WaitState(ctx, lab.NodeFail))
	assert.Empty(t, containerStateOf(t, ctx, c, "big"))

	require.NoError(t, c.AddNode(ctx, lab.NodeGroup{Name: "big", CPUs: 2}), "the name is free again")
	assert.Equal(t, "big\n", outputOf(t, ctx, submit(t, ctx, c, "hostname", "--nodelist=big")))
}

func TestFailedAddLeavesNothing(t *testing.T) {
	t.Parallel()
	c, ctx := startOwnLab(t, smallestLab)
	traces := func() string {
		return run(t, ctx, c.Login(), "sh", "-c", "cat /etc/hosts; sinfo --all --format=%N; ls /var/lib/slurmlab/plan/hosts")
	}
	before := traces()

	for complaint, node := range map[string]lab.NodeGroup{
		"has a host node1 already":           {Name: "NODE1"},
		`no partition "nowhere", only main`:  {Name: "bad", Partition: "nowhere"},
		"a b":                                {Name: "a b"},
		"NoSuchKey":                          {Name: "bad", Conf: lab.Settings{"NoSuchKey": {"1"}}},
		"count reported lower than configur": {Name: "bad", GPUs: lab.GPUs{"t4": 2}, Gres: []string{"Name=gpu Type=t4 File=/dev/tty0"}},
	} {
		require.ErrorContains(t, c.AddNode(ctx, node), complaint)
		assert.Equal(t, before, traces(), complaint)
		assert.Empty(t, containerStateOf(t, ctx, c, "bad"), complaint)
		require.NoError(t, c.Health(ctx))
	}

	require.ErrorContains(t, c.RemoveNode(ctx, "bad"), "no such node")
	require.ErrorContains(t, c.RemoveNode(ctx, "node1"), "part of the lab's configuration")
	require.NoError(t, c.Controller().Pause(ctx))
	require.ErrorContains(t, c.AddNode(ctx, lab.NodeGroup{Name: "late"}), "slurmctld is down, paused or cut off")
}

func TestResetUndoesAddedNodesAndTakenGPUs(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, gpuLab())
	require.NoError(t, c.AddNode(ctx, lab.NodeGroup{Name: "extra"}))
	require.NoError(t, c.Container("gpu1").GPU(2).Take(ctx))
	require.NoError(t, c.Controller().Daemon(lab.Slurmctld).Pause(ctx))

	require.NoError(t, c.Reset(ctx, gpuLab()))
	assert.Empty(t, containerStateOf(t, ctx, c, "extra"))
	assert.Equal(t, "gpu1", run(t, ctx, c.Login(), "sinfo", "--noheader", "--format=%N"))
	assert.Equal(t, "3\n", outputOf(t, ctx, submit(t, ctx, c, "nvidia-smi -L | wc -l", "--gres=gpu:3")))
}
