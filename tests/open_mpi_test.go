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
	onBothNodes := func(t *testing.T, script string) string {
		t.Helper()
		return outputOf(t, ctx, submit(t, ctx, c, script, "--nodes=2", "--ntasks-per-node=1"))
	}
	assertJoined := func(t *testing.T, output string) {
		t.Helper()
		assert.Contains(t, output, "0: node1")
		assert.Contains(t, output, "1: node2")
		assert.Regexp(t, `1 bytes +5 times --> +[\d.]+ Mbps`, output)
	}
	hasPMIx := strings.Contains(run(t, ctx, c.Login(), "sh", "-c", "srun --mpi=list 2>&1"), "pmix")
	require.True(t, hasPMIx || c.Version().AtLeast(26, 5), "Debian builds the plugin for the older versions")

	t.Run("mpirun joins two nodes", func(t *testing.T) {
		assertJoined(t, onBothNodes(t, "mpirun "+program))
	})

	t.Run("mpirun starts a rank on each declared CPU, and warns of nothing", func(t *testing.T) {
		output := outputOf(t, ctx, submit(t, ctx, c, "mpirun hostname 2>&1 | sort | uniq -c", "--nodes=2", "--ntasks=64"))
		assert.Equal(t, []string{"32", "node1", "32", "node2"}, strings.Fields(output))
	})

	t.Run("srun joins them, or says why not", func(t *testing.T) {
		advice := "this Slurm has no PMIx plugin"
		if hasPMIx {
			assertJoined(t, onBothNodes(t, "srun --mpi=pmix "+program))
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

	t.Run("the lab stops no task that is meant to be alone", func(t *testing.T) {
		// NetPIPE then asks for a second rank. Debian's Open MPI 4 refuses any srun that has no PMIx.
		want := "0: node"
		if !c.Version().AtLeast(24, 11) {
			want = "direct launched"
		}
		for _, options := range []string{"-N1 -n1", "--mpi=none"} {
			assert.Contains(t, onBothNodes(t, "! srun "+options+" "+program), want, options)
		}
		assert.Equal(t, "node1\nnode2\n", onBothNodes(t, "srun hostname | sort"))
	})
}
