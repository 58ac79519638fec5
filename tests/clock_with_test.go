//go:build full && linux

package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestUpgradeWithAClockAndTheNodesBeforeLogin(t *testing.T) {
	t.Parallel()
	_, err := lab.BuildImage(t.Context(), lab.Config{Slurm: "26.05", Clock: true})
	require.NoError(t, err)
	c, ctx := newLab(t, lab.Config{Slurm: "24.11", Clock: true, NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1, PerContainer: 2}}})
	assertAhead := func(by time.Duration) {
		t.Helper()
		inJob := printedTime(t, run(t, ctx, c.Login(), "srun", "date", "+%s"))
		assert.WithinDuration(t, time.Now().Add(by), inJob, 5*time.Minute)
	}
	require.NoError(t, c.Advance(ctx, time.Hour))

	require.NoError(t, c.Upgrade(ctx, lab.Upgrade{Slurm: "26.05", Only: []lab.Role{lab.RoleController, lab.RoleNode}, Progress: t.Output()}))
	assert.Equal(t, "26.05 26.05 24.11", releasesOn(t, ctx, c, "controller", "node1", "login"))
	assert.Equal(t, "24.11", c.Config().Slurm, "login has yet to move")
	assertAhead(time.Hour)

	require.NoError(t, c.Upgrade(ctx, lab.Upgrade{Only: []lab.Role{lab.RoleLogin}, Progress: t.Output()}))
	assert.Equal(t, "26.05", releasesOn(t, ctx, c, "login"))
	assert.Equal(t, "26.05", c.Config().Slurm)
	require.NoError(t, c.Advance(ctx, time.Hour))
	assertAhead(2 * time.Hour)
}

// This shows the most where the machine's glibc is older than the lab's, as any stable system's is.
func TestAVenvIsOnTheLabsClock(t *testing.T) {
	t.Parallel()
	ctx, name, work := limited(t), labName(t), realTempDir(t)
	makeVenv(t, work+"/.venv", realTempDir(t))
	job, err := os.ReadFile("testdata/python-job.py")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(work, "job.py"), job, 0o600))
	inWork := func(args ...string) string {
		t.Helper()
		cmd := slurmlabCommand(t, ctx, args...)
		cmd.Dir = work
		return succeed(t, cmd)
	}
	inWork("up", "--name", name, "--share", work, "-f", labYAML(t, "{compact: true, clock: true, accounting: false, nodes: [{count: 1}]}"))
	inWork("clock", "advance", "--name", name, "1d")

	here, there, _ := strings.Cut(inWork("run", "--name", name, "sh", "-c", ".venv/bin/python job.py; echo --; srun .venv/bin/python job.py"), "\n--\n")
	assert.Equal(t, here, there)
	now := inWork("run", "--name", name, "srun", ".venv/bin/python", "-c", "import time; time.sleep(0.01); print(int(time.time()))")
	assert.WithinDuration(t, time.Now().Add(24*time.Hour), printedTime(t, now), 5*time.Minute)
}
