package imagescripts

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const hasEnded = 3

// enter starts a shell script, and waits for its first line.
func (im image) enter(t *testing.T, token, script string) (cmd *exec.Cmd, line string) {
	t.Helper()
	cmd = im.command("enter", token, "", "/", "--", "sh", "-c", script)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	line, err = bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	return cmd, line
}

func (im image) signal(t *testing.T, args ...string) int {
	t.Helper()
	cmd := im.command("signal", args...)
	warnings, _ := cmd.CombinedOutput()
	assert.Empty(t, string(warnings))
	return cmd.ProcessState.ExitCode()
}

func exitCode(cmd *exec.Cmd) int {
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}

func TestSignal(t *testing.T) {
	im := install(t)
	// Not HUP: under nohup a shell cannot trap it.
	const trapping = `trap 'exit 9' TERM; trap 'exit 8' USR1; echo; while :; do sleep 0.05; done`

	t.Run("reaches the command until it ends", func(t *testing.T) {
		cmd, _ := im.enter(t, "a", trapping)
		assert.Zero(t, im.signal(t, "a", "15", "60"))
		assert.Equal(t, 9, exitCode(cmd))
		assert.Equal(t, hasEnded, im.signal(t, "a", "15", "60"))
	})

	t.Run("spares a later process with the same ID", func(t *testing.T) {
		earlier, _ := im.enter(t, "earlier", "echo; sleep 0.02") // Start times are in hundredths of a second.
		require.Zero(t, exitCode(earlier))
		later, _ := im.enter(t, "later", trapping)
		link := filepath.Join(im.lib, "../run/slurmlab/commands/earlier")
		target, err := os.Readlink(link)
		require.NoError(t, err)
		require.NoError(t, os.Remove(link))
		require.NoError(t, os.Symlink(regexp.MustCompile(`^\d+`).ReplaceAllString(target, strconv.Itoa(later.Process.Pid)), link))

		assert.Equal(t, hasEnded, im.signal(t, "earlier", "1", "60"))
		assert.Zero(t, im.signal(t, "earlier", "end"))
		assert.Zero(t, im.signal(t, "later", "10", "60"))
		assert.Equal(t, 8, exitCode(later))
	})

	t.Run("gives up on a command that a restart has forgotten", func(t *testing.T) {
		assert.Equal(t, hasEnded, im.signal(t, "forgotten", "1", "0.05"))
	})

	t.Run("end takes the children of a command that has ended", func(t *testing.T) {
		cmd, child := im.enter(t, "b", "sleep 600 & echo $!")
		require.Zero(t, exitCode(cmd))
		require.False(t, isGone(child))
		assert.Zero(t, im.signal(t, "b", "end"))
		assert.True(t, isGone(child))
	})

	t.Run("end before the start", func(t *testing.T) {
		assert.Zero(t, im.signal(t, "c", "end"))
		assert.Zero(t, im.signal(t, "c", "end"))
		assert.Equal(t, hasEnded, im.signal(t, "c", "1", "60"))
		cmd := im.command("enter", "c", "", "/", "--", "true")
		require.NoError(t, cmd.Start())
		assert.Equal(t, 143, exitCode(cmd))
	})
}
