//go:build full

package tests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestOpenMPI(t *testing.T) {
	t.Parallel()
	// More CPUs than the engine is likely to have.
	c, ctx := newLab(t, lab.Config{
		Packages: []string{"openmpi-bin", "libpmix-dev", "netpipe-openmpi"}, NoAccounting: true,
		Nodes: []lab.NodeGroup{{Count: 2, CPUs: 32}},
	})
	const program = "NPopenmpi -l 1 -u 1 -p 0 -n 5 -o /dev/null"
	srun := func(args string) (string, error) { return c.Srun(ctx, strings.Fields(args)...) }
	assertJoined := func(t *testing.T, output string) {
		t.Helper()
		assert.Contains(t, output, "0: node1")
		assert.Contains(t, output, "1: node2")
		assert.Regexp(t, `1 bytes +5 times --> +[\d.]+ Mbps`, output)
	}
	hasPMIx := strings.Contains(run(t, ctx, c.Login(), "sh", "-c", "srun --mpi=list 2>&1"), "pmix")
	require.True(t, hasPMIx || c.Version().AtLeast(26, 5), "Debian builds the plugin for the older versions")

	t.Run("mpirun joins two nodes", func(t *testing.T) {
		assertJoined(t, outputOf(t, ctx, submit(t, ctx, c, "mpirun "+program, "--nodes=2", "--ntasks-per-node=1")))
	})

	t.Run("mpirun starts a rank on each declared CPU, and warns of nothing", func(t *testing.T) {
		output := outputOf(t, ctx, submit(t, ctx, c, "mpirun hostname 2>&1 | sort | uniq -c", "--nodes=2", "--ntasks=64"))
		assert.Equal(t, []string{"32", "node1", "32", "node2"}, strings.Fields(output))
	})

	t.Run("srun joins them, or says why not", func(t *testing.T) {
		advice := "this Slurm has no PMIx plugin"
		if hasPMIx {
			output, err := srun("--mpi=pmix -N2 " + program)
			require.NoError(t, err)
			assertJoined(t, output)
			advice = "Use srun --mpi=pmix"
		}
		for _, options := range []string{"-N2", "-N2 --mpi=pmi2"} {
			job := submit(t, ctx, c, "srun "+options+" "+program, "--nodes=2")
			require.NoError(t, job.WaitState(ctx, lab.Failed))
			output, err := job.Output(ctx)
			require.NoError(t, err)
			assert.Contains(t, output, advice, options)
			assert.NotContains(t, output, "0: node", "no rank gets past MPI_Init")
		}
	})

	t.Run("tasks that are meant to be alone run", func(t *testing.T) {
		for _, options := range []string{"-n1", "-N2 --mpi=none"} {
			// NetPIPE itself then asks for a second rank.
			output, _ := srun(options + " " + program)
			assert.Contains(t, output, "0: node", options)
		}
		output, err := srun("-N2 hostname")
		require.NoError(t, err)
		assert.ElementsMatch(t, []string{"node1", "node2"}, strings.Fields(output))
	})
}
