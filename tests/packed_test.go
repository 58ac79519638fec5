package tests

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func stateOfHost(t *testing.T, ctx context.Context, c *lab.Cluster, name string) lab.ContainerState {
	t.Helper()
	hosts, err := c.Containers(ctx)
	require.NoError(t, err)
	for _, h := range hosts {
		if h.Name == name {
			return h.State
		}
	}
	return "absent"
}

func TestPackedNodesAreEachAMachine(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{
		{Name: "n", Count: 2, PerContainer: 2, GPUs: lab.GPUs{"t4": 2}}, {Name: "own"},
	}})
	one, two := c.Container("n1"), c.Container("n2")
	ids := containerIDs(t, ctx, c)
	assert.Equal(t, ids["n1"], ids["n2"])
	assert.NotEqual(t, ids["n1"], ids["own1"])
	assert.ElementsMatch(t, []string{"n1", "n2", "own1"}, strings.Fields(outputOf(t, ctx, submit(t, ctx, c, "srun hostname", "-N3"))))

	run(t, ctx, one, "touch", "/tmp/mine", "/var/tmp/mine", "/dev/shm/mine")
	assert.Empty(t, run(t, ctx, two, "find", "/tmp", "/var/tmp", "/dev/shm", "-name", "mine"))
	require.NoError(t, one.GPU(0).Take(ctx))
	assert.Equal(t, "/dev/tty0", run(t, ctx, two, "ls", "/dev/tty0"))
	require.NoError(t, one.GPU(0).Return(ctx))
	require.ErrorContains(t, one.Isolate(ctx), "isolate needs a container of its own")
	require.ErrorContains(t, one.Daemon(lab.Munged).Stop(ctx), "needs a container of its own")

	// Each job counts in a file, so its processes can be watched from outside.
	const counts = `for ((i = 1; ; i++)); do echo $i >>"$SLURMD_NODENAME"; sleep 0.05; done`
	submit(t, ctx, c, counts, "-w", "n1", "--no-requeue")
	neighbour := submit(t, ctx, c, counts, "-w", "n2")
	awaitCounting := func(node string) {
		run(t, ctx, c.Login(), "bash", "-c", `until [[ -e $0 ]]; do sleep 0.05; done; tail -n 0 -f "$0" | grep -m 3 .`, node)
	}
	assertOnlyNeighbourCounts := func() {
		before := run(t, ctx, c.Login(), "wc", "-l", "n1")
		awaitCounting("n2")
		assert.Equal(t, before, run(t, ctx, c.Login(), "wc", "-l", "n1"))
	}
	awaitCounting("n1")
	assert.Equal(t, "1", run(t, ctx, one, "pgrep", "-cx", "slurmd"), "it sees only its own processes")

	require.NoError(t, one.Pause(ctx))
	assert.Equal(t, lab.ContainerPaused, stateOfHost(t, ctx, c, "n1"))
	_, err := one.Run(ctx, "true")
	require.EqualError(t, err, "n1 is paused")
	assertOnlyNeighbourCounts()
	require.NoError(t, one.Resume(ctx))

	require.NoError(t, one.Kill(ctx))
	assert.Equal(t, lab.ContainerStopped, stateOfHost(t, ctx, c, "n1"))
	assertOnlyNeighbourCounts()
	require.NoError(t, one.Start(ctx))
	require.NoError(t, one.Restart(ctx))
	assert.Equal(t, "/tmp/mine", run(t, ctx, one, "ls", "/tmp/mine"))
	assert.Equal(t, "n1\n", outputOf(t, ctx, submit(t, ctx, c, "hostname", "-w", "n1")))
	assertUndisturbed(t, ctx, neighbour)

	require.NoError(t, two.Pause(ctx))
	require.NoError(t, c.Reset(ctx, c.Config()))
	assert.Empty(t, run(t, ctx, one, "find", "/tmp", "/var/tmp", "-name", "mine"))
	assert.Len(t, strings.Fields(outputOf(t, ctx, submit(t, ctx, c, "srun hostname", "-N3"))), 3)
}
