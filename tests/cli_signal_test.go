//go:build full

package tests

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// terminate sends one SIGTERM to a started command, which must then end with a failure.
func terminate(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	stuck := time.AfterFunc(stretched(20*time.Second), func() { _ = cmd.Process.Kill() })
	assert.Error(t, cmd.Wait())
	assert.True(t, stuck.Stop(), "it outlived SIGTERM: %s", cmd)
}

// fullPipe is an output that takes no more.
func fullPipe(t *testing.T) *os.File {
	t.Helper()
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	require.NoError(t, writer.SetWriteDeadline(time.Now().Add(200*time.Millisecond)))
	_, err = writer.Write(make([]byte, 4<<20))
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
	return writer
}

// startReading starts a command whose last argument is a named pipe, and returns when it has opened that. Nothing comes through it.
func startReading(t *testing.T, ctx context.Context, temporary string, args ...string) *exec.Cmd {
	t.Helper()
	pipe := filepath.Join(t.TempDir(), "input")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	cmd := slurmlabCommand(t, ctx, append(args, pipe)...)
	cmd.Env = append(cmd.Environ(), "TMPDIR="+temporary)
	require.NoError(t, cmd.Start())
	eventually(t, ctx, "the command to open its file", func() error {
		writer, err := os.OpenFile(pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		if err == nil {
			t.Cleanup(func() { _ = writer.Close() })
		}
		return err
	})
	return cmd
}

func TestSIGTERMEndsACommandThatIsBlocked(t *testing.T) {
	t.Parallel()
	slurmlabBinary(t)
	c, ctx := newCompactLab(t, smallestLab)
	temporary := t.TempDir()
	for _, args := range [][]string{
		{"up", "--name", labName(t), "-f"},
		{"apply", "--name", c.Name(), "-f"},
		{"test", "--check"},
	} {
		terminate(t, startReading(t, ctx, temporary, args...))
	}
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)

	writing := slurmlabCommand(t, ctx, "exec", "--name", c.Name(), "--", "sh", "-c", "head -c 9999 /dev/zero; touch written; exec sleep 987")
	writing.Stdout = fullPipe(t)
	require.NoError(t, writing.Start())
	eventually(t, ctx, "the command to write", func() error {
		_, err := c.Login().Run(ctx, "test", "-e", "written")
		return err
	})
	terminate(t, writing)
	assert.NotContains(t, run(t, ctx, c.Login(), "ps", "-A", "-o", "args="), "sleep 987")
}
