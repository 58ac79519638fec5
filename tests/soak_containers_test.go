//go:build full && soak

package tests

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

// It is in the soak since its image needs a further layer, with a package from Debian's unstable suite.
func TestSoakApptainer(t *testing.T) {
	cfg, err := lab.LoadConfig("../examples/apptainer/lab.yaml")
	require.NoError(t, err)
	cfg.Nodes = containerNodes
	c, ctx := newLab(t, cfg, labtest.RootEngine())
	makeJobImage(t, ctx, c)
	run(t, ctx, c.Login(), "srun", "apptainer", "build", "small.sif", "bundle/rootfs")
	for _, node := range []string{"own", "packed2"} {
		t.Run(node, func(t *testing.T) {
			// Without FUSE, Apptainer would unpack the file instead.
			require.Contains(t, run(t, ctx, c.Login(), "srun", "--nodelist="+node,
				"apptainer", "exec", "small.sif", "sh", "-c", "cat /proc/[0-9]*/comm; true"), "squashfuse")
			checkContainer(t, ctx, c, node, "apptainer exec small.sif")
		})
	}
	t.Logf("soak: Apptainer ran a SIF file within its job's limits; passed: %t", !t.Failed())
}
