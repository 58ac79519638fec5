//go:build full

package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestImportedSiteKeepsItsPolicy(t *testing.T) {
	t.Parallel()
	out := filepath.Join(t.TempDir(), "lab")
	report := slurmlab(t, limited(t), "import", "testdata/site", "--out", out, "--keep", "1")
	assert.Contains(t, report, "slurm.conf:3: removed ControlMachine=head1: the lab has its own hosts")
	cfg, err := lab.LoadConfig(filepath.Join(out, "lab.yaml"))
	require.NoError(t, err)
	require.True(t, cfg.Isolated)
	c, ctx := newLab(t, cfg)

	job := submit(t, ctx, c, `echo "$USER $SLURM_JOB_ACCOUNT $SLURM_MEM_PER_CPU $SLURM_TOPOLOGY_ADDR"; cat "/shared/prolog-$SLURM_JOB_ID"`,
		"--nodelist=r02n001", "--constraint=ib", "--qos=debug")
	assert.Equal(t, "carol geology 500 spine.rack2.r02n001\nr02n001\n", outputOf(t, ctx, job))

	job = submit(t, ctx, c, `echo "$(hostname) $SLURM_GPUS_ON_NODE"`, "--partition=gpu", "--gres=gpu:a100:2,scratch:10")
	assert.Equal(t, "gpu01 2\n", outputOf(t, ctx, job))

	for _, refused := range []struct{ user, options, message string }{
		{"carol", "--time=2:00:00", "time limit is invalid"},
		{"carol", "--qos=debug --time=11", "QOSMaxWallDurationPerJobLimit"},
		{"carol", "--partition=gpu --gres=gpu:3", "QOSMaxGRESPerJob"},
		{"dave", "--qos=debug", "Invalid qos"},
		{"carol", "--job-name=mining", "quarry does not allow mining"},
	} {
		_, err := c.As(refused.user).Submit(ctx, "true", strings.Fields(refused.options)...)
		assert.ErrorContains(t, err, refused.message, refused.options)
	}
	assert.Regexp(t, `PriorityWeightQOS += 7000`, run(t, ctx, c.Login(), "scontrol", "show", "config"))
	assert.ElementsMatch(t, []string{"debug|0|scavenger", "scavenger|5|"},
		strings.Fields(run(t, ctx, c.Login(), "sacctmgr", "-nP", "show", "qos", "debug,scavenger", "format=name,priority,preempt")))
}

func TestImportRefusesAnIncludeLoopAndWritesNothing(t *testing.T) {
	t.Parallel()
	site, out := t.TempDir(), filepath.Join(t.TempDir(), "lab")
	require.NoError(t, os.WriteFile(filepath.Join(site, "slurm.conf"), []byte("Include /etc/slurm/slurm.conf\n"), 0o600))
	assert.Contains(t, slurmlabFails(t, limited(t), "import", site, "--out", out), "slurm.conf:1: Include /etc/slurm/slurm.conf: the files include each other in a loop")
	assert.NoDirExists(t, out)
}
