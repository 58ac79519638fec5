//go:build full

package tests

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// pytestExample runs a copy of the example with one more file of tests.
func pytestExample(t *testing.T, ctx context.Context, args ...string) (result outcome, folder string) {
	folder = t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("../examples/pytest")))
	require.NoError(t, os.CopyFS(folder, os.DirFS("testdata/pytest")))
	cmd := exec.CommandContext(ctx, "/usr/bin/python3", append([]string{"-m", "pytest", "--basetemp", t.TempDir() + "/tmp"}, args...)...)
	cmd.Dir = folder
	cmd.Env = append(cmd.Environ(), "PATH="+filepath.Dir(slurmlabBinary(t))+":"+os.Getenv("PATH"), "SLURMLAB_EVIDENCE=")
	return finish(t, cmd), folder
}

func labOfPytest(t *testing.T, folder string) string {
	name, err := os.ReadFile(folder + "/lab-name")
	require.NoError(t, err)
	return string(name)
}

func TestPytestExamplePassesAndExplainsAFailure(t *testing.T) {
	t.Parallel()
	ctx := limited(t)
	result, folder := pytestExample(t, ctx, "test_cluster.py", "test_endings.py::test_fails")
	require.Regexp(t, `= 1 failed, 3 passed in `, result.stdout, result.stderr)
	report := regexp.MustCompile(`(?m)^/.*test_fails.*/report\.html$`).FindString(result.stdout)
	assert.FileExists(t, report, result.stdout)
	saved, err := os.ReadDir(folder + "/evidence")
	require.NoError(t, err)
	assert.Len(t, saved, 1)
	assert.ErrorIs(t, lab.Down(ctx, labOfPytest(t, folder)), lab.ErrNoLab)
}

func TestPytestsLabEndsWithAKilledRun(t *testing.T) {
	t.Parallel()
	ctx := limited(t)
	result, folder := pytestExample(t, ctx, "test_endings.py::test_is_killed")
	require.Equal(t, -1, result.code, "%s%s", result.stdout, result.stderr)
	name := labOfPytest(t, folder)
	deadline, _ := ctx.Deadline()
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		labs, err := lab.List(ctx)
		assert.NoError(t, err)
		for _, each := range labs {
			assert.NotEqual(t, name, each.Name)
		}
	}, time.Until(deadline), 250*time.Millisecond)
}
