//go:build full

package tests

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

func TestSlurm2411SurvivesReset(t *testing.T) {
	t.Parallel()
	startSlurmdAgain(t, lab.Config{Nodes: []lab.NodeGroup{{Count: 1}, {Name: "p", Count: 1, PerContainer: 2}}}, "node1", "p1")
}

func TestCompactSlurm2411SurvivesReset(t *testing.T) {
	t.Parallel()
	startSlurmdAgain(t, lab.Config{Compact: true, Nodes: []lab.NodeGroup{{Count: 1}}}, "node1")
}

// startSlurmdAgain does so in every way, since the slurmd of 24.11 rearranges the cgroup in which it starts.
func startSlurmdAgain(t *testing.T, cfg lab.Config, nodes ...string) {
	t.Helper()
	cfg.Slurm, cfg.NoAccounting = "24.11", true
	c, ctx := newLab(t, cfg, labtest.CgroupV2())
	require.NoError(t, c.Reset(ctx, c.Config()))

	for _, node := range nodes {
		require.NoError(t, c.Container(node).Daemon(lab.Slurmd).Restart(ctx))
	}
	run(t, ctx, c.As("root").Login(), "scontrol", "reconfigure")
	for _, node := range nodes {
		require.NoError(t, c.Wait(ctx, "the slurmd of "+node+" to start itself again", func(ctx context.Context) error {
			log, err := c.As("root").Container(node).Run(ctx, "cat", "/var/log/slurm/slurmd.log")
			if err == nil && strings.Count(log, "slurmd started on") < 3 {
				return errors.New(log)
			}
			return err
		}))
		cgroup := outputOf(t, ctx, submit(t, ctx, c, "srun cat /proc/self/cgroup", "--nodelist="+node))
		assert.Regexp(t, `^0::/system\.slice/\w*slurmstepd\.scope/job_\d+/step_0/user/task_0\n$`, cgroup)
	}
	require.NoError(t, c.Health(ctx))
}
