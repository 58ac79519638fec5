//go:build full

package tests

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestNoFileReachesTheNextTest(t *testing.T) {
	if ranAlone(t) { // so that no other test takes the idle lab in between
		return
	}
	cfg := lab.Config{Shared: []string{"/leftovers"}, NoAccounting: true, Nodes: []lab.NodeGroup{{}}}
	cfg.Conf.Slurm = lab.Settings{"JobCompType": {"jobcomp/filetxt"}, "JobCompLoc": {"/var/lib/slurm/slurmctld/jobs"}}
	use := func(user string, argv ...string) (name string) {
		t.Run(argv[0], func(t *testing.T) {
			c, ctx := newLab(t, cfg)
			name = c.Name()
			run(t, ctx, c.Controller(), "bash", "-exc", "test ! -s /var/lib/slurm/slurmctld/jobs; test ! -e /opt/left; test ! -e /usr/lib/slurmlab/database/left")
			job := submit(t, ctx, c, "echo done")
			assert.Equal(t, "done\n", outputOf(t, ctx, job))
			run(t, ctx, c.As(user).Controller(), argv[0], argv[1:]...)
		})
		return name
	}
	first := use("alice", "test", "-s", "/var/lib/slurm/slurmctld/jobs")
	assert.Equal(t, first, use("root", "scontrol", "write", "batch_script", "1", "/opt/left"), "Reset undoes what a daemon wrote as slurm")
	use("slurm", "touch", "/usr/lib/slurmlab/database/left")
	use("alice", "true")
}

func TestAFileTakesAFoldersPlaceAndASignalFindsNoOldCommand(t *testing.T) {
	t.Parallel()
	with := func(names ...string) lab.Config {
		cfg := lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{}}, Files: map[string]lab.File{}}
		for _, name := range names {
			cfg.Files[name] = lab.File{Content: []byte(name)}
		}
		return cfg
	}
	c, ctx := newLab(t, with("a/b/c", "d", "/opt/e/f/g", "/opt/h"))
	apply(t, ctx, c, with("a", "d/e", "/opt/e", "/opt/h/i"))
	assert.Equal(t, "ad/e/opt/e/opt/h/i", run(t, ctx, c.Login(), "cat", "/etc/slurm/a", "/etc/slurm/d/e", "/opt/e", "/opt/h/i"))

	cmd := c.Login().Command(ctx, "bash", "-c", "echo; sleep 600")
	startUntilFirstLine(t, cmd)
	require.NoError(t, c.Login().Restart(ctx))
	require.Error(t, cmd.Wait())
	assert.ErrorIs(t, cmd.Signal(syscall.SIGTERM), os.ErrProcessDone)
}
