package tests

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// pytestCommand runs pytest in a copy of testdata/pytest, with the plugin from its source. `make test-install` tries the wheel.
func pytestCommand(t testing.TB, ctx context.Context, args ...string) *exec.Cmd {
	t.Helper()
	plugin, err := filepath.Abs("../lab/python")
	require.NoError(t, err)
	cmd := exec.CommandContext(ctx, "/usr/bin/python3", append([]string{"-m", "pytest", "--basetemp", t.TempDir() + "/tmp"}, args...)...)
	cmd.Dir = t.TempDir()
	require.NoError(t, os.CopyFS(cmd.Dir, os.DirFS("testdata/pytest")))
	cmd.Env = append(cmd.Environ(), "PYTHONPATH="+plugin, "PYTEST_PLUGINS=slurmlab.plugin", "SLURMLAB_KEEP=", "SLURMLAB_EVIDENCE="+cmd.Dir+"/evidence",
		"PATH="+filepath.Dir(slurmlabBinary(t))+":"+os.Getenv("PATH"))
	return cmd
}
