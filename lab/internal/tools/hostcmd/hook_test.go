package hostcmd

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestAHookSurroundsEachCall(t *testing.T) {
	ctx := t.Context()
	c, err := lab.Start(ctx, lab.Config{Compact: true, NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1}}})
	require.NoError(t, err)
	defer func() { assert.NoError(t, c.Close()) }()
	type seen struct {
		Call
		Result
	}
	calls, waiting := make(chan seen, 1), make(chan struct{})
	s, err := Serve(ctx, c, Options{Folder: t.TempDir(), User: "bob", Hook: func(ctx context.Context, call *Call, run func() Result) {
		if call.Env = append(call.Env, "SBATCH_JOB_NAME=hooked"); call.Argv[1] == "--wrap=killed" {
			close(waiting)
			<-ctx.Done()
		}
		result := run()
		calls <- seen{*call, result}
	}})
	require.NoError(t, err)
	command := func(name string, args ...string) *exec.Cmd {
		return exec.CommandContext(ctx, filepath.Join(s.Bin(), name), args...)
	}

	const text = "#!/bin/sh\ntrue\n"
	file := filepath.Join(t.TempDir(), "job.sh")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	require.NoError(t, command("sbatch", "-H", file).Run())
	call := <-calls
	assert.Equal(t, []string{"sbatch", "-H", file}, call.Argv)
	assert.Equal(t, text, string(call.Script))
	assert.Equal(t, "Submitted batch job 1\n", string(call.Stdout))

	piped := command("sbatch", "--partition=none")
	piped.Stdin = strings.NewReader(text)
	_, err = piped.Output()
	assert.EqualError(t, err, "exit status 1")
	call = <-calls
	assert.Equal(t, text, string(call.Script))
	assert.Equal(t, 1, call.Code)
	assert.Contains(t, string(call.Stderr), "nvalid partition")

	killed := command("sbatch", "--wrap=killed", "-H")
	require.NoError(t, killed.Start())
	<-waiting
	require.NoError(t, killed.Process.Kill())
	assert.Error(t, killed.Wait())
	assert.Equal(t, 137, (<-calls).Code)

	require.NoError(t, s.Close())
	queue, err := command("squeue", "-ho%u %j").Output()
	require.NoError(t, err, "with no server")
	assert.Equal(t, "bob hooked\n", string(queue))
}
