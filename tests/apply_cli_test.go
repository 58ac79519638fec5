//go:build full

package tests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slurmlab/slurmlab/lab"
)

func TestApplyFromTheCommandLine(t *testing.T) {
	t.Parallel()
	slurmlabBinary(t)
	c, ctx := newLab(t, lab.Config{BackupController: true})
	args := []string{"apply", "--name", c.Name(), "-f", labYAML(t, "backup_controller: true\nconf: {slurm: {MaxArraySize: 77}}\n")}
	const changes = "conf.slurm.MaxArraySize: (not set) -> 77\nrestart slurmctld, slurmd"
	setting := func() string { return run(t, ctx, c.Login(), "sh", "-c", "scontrol show config | grep MaxArraySize") }

	assert.Equal(t, changes, slurmlab(t, ctx, append(args, "--dry-run")...))
	assert.NotContains(t, setting(), "77")
	assert.Equal(t, changes, slurmlab(t, ctx, args...))
	assert.Contains(t, setting(), "77")
	assert.Equal(t, 2, strings.Count(run(t, ctx, c.Login(), "scontrol", "ping"), "is UP"))
	assert.Equal(t, "no changes", slurmlab(t, ctx, args...))
	assert.Contains(t, slurmlabFails(t, ctx, "apply", "--name", c.Name(), "-f", labYAML(t, "")), "backup_controller: true -> (not set): that needs a reset")
	assert.Contains(t, slurmlabFails(t, ctx, "apply", "--name", c.Name()), `"file" not set`)
}
