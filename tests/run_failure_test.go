//go:build full

package tests

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestRunExplainsFailures(t *testing.T) {
	t.Parallel()
	ctx := limited(t)
	tool, err := filepath.Abs("testdata/lost-output.sh")
	require.NoError(t, err)
	work, outside, evidence := realTempDir(t), realTempDir(t), t.TempDir()
	temporary := t.TempDir()
	slurmlabRun := func(args ...string) outcome {
		cmd := slurmlabCommand(t, ctx, append([]string{"run", "--no-venv"}, args...)...)
		cmd.Dir, cmd.Env = work, append(os.Environ(), "SLURMLAB_KEEP=1", "SLURMLAB_EVIDENCE="+evidence, "TMPDIR="+temporary)
		return finish(t, cmd)
	}
	reports := func() []string {
		found, _ := filepath.Glob(evidence + "/*/report.html")
		return found
	}

	failed := slurmlabRun("-f", labYAML(t, compactYAML(smallestLabYAML)), tool, outside)
	name, tmp, _ := strings.Cut(strings.TrimSpace(failed.stdout), " ")
	require.NotEmpty(t, name, failed.stderr)
	t.Cleanup(func() { assert.NoError(t, lab.Down(context.Background(), name)) })
	assert.Equal(t, 3, failed.code)
	assert.Contains(t, failed.stderr, "job 1: --share "+outside+"\n")
	assert.Contains(t, failed.stderr, "slurmlab down --name "+name)
	assert.FileExists(t, tmp+"/left")
	require.Len(t, reports(), 1)
	assert.Contains(t, failed.stderr, filepath.Dir(reports()[0]))
	assert.Regexp(t, `(?s)<h1>lost-output.sh failed.*lost-output.sh /.*ended with exit code 3`, opening(onlyBundle(t, evidence)))

	// The lab was kept, and so serves run --name. Neither earlier jobs nor a fault that was asked for are complained of.
	quiet := slurmlabRun("--name", name, slurmlabBinary(t), "daemon", "kill", "slurmd", "--node", "node1", "--name", name)
	assert.Zero(t, quiet.code, quiet.stderr)
	assert.NotContains(t, quiet.stderr, "slurmlab:")
	assert.Len(t, reports(), 1)

	slurmlab(t, ctx, "daemon", "start", "slurmd", "--node", "node1", "--name", name)
	slurmlab(t, ctx, "exec", "--name", name, "--", "sbatch", "--hold", "--wrap", "true")
	waited := slurmlabRun("--name", name, "--wait", "1h", "sbatch", "--output", "/shared/late", "--wrap", "sleep 1; echo late")
	assert.Zero(t, waited.code, waited.stderr)
	assert.Equal(t, map[string]string{"shared/late": "late\n"}, broughtBy(t, waited))
	assert.NotContains(t, waited.stderr, "JobHeld")

	const killAndWait = `pkill -KILL -x slurmd; until [ -e /var/lib/slurmlab/data/dead/node1.slurmd ]; do sleep 0.05; done`
	died := slurmlabRun("--name", name, slurmlabBinary(t), "exec", "--name", name, "--node", "node1", "--user", "root", "--", "sh", "-c", killAndWait)
	assert.Equal(t, 125, died.code)
	assert.Regexp(t, `in the lab \S+, .*slurmd`, died.stderr)
	assert.Len(t, reports(), 2)
}

// realTempDir is free of links, as the folders that run shares are.
func realTempDir(t *testing.T) string {
	t.Helper()
	folder, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return folder
}
