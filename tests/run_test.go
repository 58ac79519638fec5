//go:build full

package tests

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestRunMakesThisMachineALoginNode(t *testing.T) {
	t.Parallel()
	ctx := limited(t)
	tool, err := filepath.Abs("testdata/login-node.sh")
	require.NoError(t, err)
	outside := filepath.Join(t.TempDir(), "outside.sh")
	require.NoError(t, os.WriteFile(outside, []byte("#!/bin/sh\necho $SLURM_JOB_NAME $(\"$1\" hostname)\n"), 0o600))
	work, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)

	cmd := slurmlabCommand(t, ctx, "run", "-f", labYAML(t, oneNodeYAML()), "--", tool)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = work, append(os.Environ(), "OUTSIDE="+outside, "SLURM_CONF=/no/such/file", "TMPDIR="+t.TempDir()), &stderr
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	seen := map[string]string{}
	for lines := bufio.NewScanner(stdout); lines.Scan() && lines.Text() != "waiting"; {
		name, value, _ := strings.Cut(lines.Text(), ": ")
		seen[name] = value
	}
	assert.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	require.EqualError(t, cmd.Wait(), "exit status 42", "%v\n%s", seen, &stderr)

	user := os.Getuid()
	if rootless, podman := askEngine(t); rootless && !podman {
		user = 0
		assert.Contains(t, stderr.String(), "your Slurm commands run as root")
	}
	assert.Equal(t, fmt.Sprintf(`input, a "b" $c, sea green, hello you, %s, %d`, work, user), seen["job"])
	assert.Equal(t, "7 out err", seen["streams"])
	assert.Equal(t, "outside.sh node1 made", seen["batch"], "the job's name and node, and its file if that is the caller's alone")
	assert.Equal(t, outside, seen["wrap"])
	assert.Equal(t, "12", seen["loop"])
	assert.Equal(t, "caught", seen["signal"])
	require.NotEmpty(t, seen["temporary"])
	assert.Contains(t, stderr.String(), "$TMPDIR is kept as "+seen["temporary"])
	_, err = lab.Attach(ctx, seen["lab"])
	assert.ErrorIs(t, err, lab.ErrNoLab)
}

func TestRunRefusesBeforeItStartsALab(t *testing.T) {
	t.Parallel()
	for _, each := range []struct {
		folder, arguments, message string
		code                       int
	}{
		{"/", "true", `cannot share a folder with the lab: "/" would hide`, 125},
		{"/usr/share", "true", `"/usr/share" would hide`, 125},
		{t.TempDir(), "-f none.yaml true", "none.yaml", 125},
		{t.TempDir(), "no-such-tool", "no-such-tool: command not found", 127},
	} {
		cmd := slurmlabCommand(t, limited(t), strings.Fields("run "+each.arguments)...)
		cmd.Dir = each.folder
		result := finish(t, cmd)
		assert.Equal(t, each.code, result.code)
		assert.Contains(t, result.stderr, each.message)
	}
}
