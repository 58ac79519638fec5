package tests

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"io/fs"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// startUntilFirstLine starts a command, and returns when it has printed a line.
func startUntilFirstLine(t *testing.T, cmd *lab.Cmd) {
	t.Helper()
	output, sink := io.Pipe()
	cmd.Stdout = sink
	require.NoError(t, cmd.Start())
	go func() { sink.CloseWithError(cmd.Wait()) }()
	_, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	go func() { _, _ = io.Copy(io.Discard, output) }()
}

func TestCommands(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{})

	t.Run("on any container, as any user", func(t *testing.T) {
		for _, name := range []string{"controller", "accounting", "login", "node2"} {
			assert.Equal(t, name, run(t, ctx, c.Container(name), "hostname"))
		}
		const who = `echo "$(id -un) $(id -Gn) $HOME $PWD"`
		assert.Equal(t, "alice alice /home/alice /shared", run(t, ctx, c.Login(), "sh", "-c", who))
		assert.Equal(t, "bob bob /home/bob /shared", run(t, ctx, c.As("bob").Login(), "sh", "-c", who))
		assert.Equal(t, "root", run(t, ctx, c.As("bob").Login(), "sudo", "whoami"))
		run(t, ctx, c.Login(), "sudo", "lab-sleep", "0") // in /usr/local/bin
	})

	t.Run("streams, environment and exit code", func(t *testing.T) {
		var stdout, stderr bytes.Buffer
		cmd := c.Login().Command(ctx, "sh", "-c", `tr a-z A-Z; echo "$1 $MOOD $PWD" >/dev/stderr; exit 4`, "sh", "$(one word)")
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("quiet"), &stdout, &stderr
		cmd.Env, cmd.Dir = []string{"MOOD=a=b"}, "/tmp"
		var exit *lab.ExitError
		require.ErrorAs(t, cmd.Run(), &exit)
		assert.Equal(t, 4, exit.Code)
		assert.Equal(t, "QUIET", stdout.String())
		assert.Equal(t, "$(one word) a=b /tmp\n", stderr.String())
		assert.Equal(t, stderr.String(), exit.Stderr)
	})

	t.Run("mistakes are named", func(t *testing.T) {
		_, err := c.Login().Run(ctx, "nonesuch")
		assert.ErrorContains(t, err, "nonesuch: command not found")
		assert.ErrorContains(t, c.As("nobody-here").Login().Command(ctx, "true").Run(), `no user "nobody-here"`)
		assert.ErrorContains(t, c.Container("node9").Command(ctx, "true").Run(), `no container "node9"`)
		_, err = c.Login().Run(ctx, "echo", "a\x00b")
		assert.ErrorContains(t, err, "NUL")
	})

	t.Run("cancelling ends the process and its children", func(t *testing.T) {
		running, cancel := context.WithCancel(ctx)
		defer cancel()
		cmd := c.Login().Command(running, "bash", "-c", `trap "" TERM; setsid sleep 601 & (sleep 601 &); echo; sleep 601`)
		startUntilFirstLine(t, cmd)
		require.NoError(t, c.Wait(ctx, "three sleepers", func(ctx context.Context) error {
			_, err := c.Login().Run(ctx, "sh", "-c", `test "$(pgrep -cfx 'sleep 601')" = 3`)
			return err
		}))
		cancel()
		require.ErrorIs(t, cmd.Wait(), context.Canceled)
		assert.Equal(t, "0", run(t, ctx, c.Login(), "sh", "-c", "pgrep -cfx 'sleep 601' || true"))
	})

	t.Run("a short command has real streams, and its orphans end with it", func(t *testing.T) {
		assert.Equal(t, "one\ntwo\nthree", run(t, ctx, c.Login(), "sh", "-c", "echo one; echo two >/dev/stdout; echo three"))

		running, cancel := context.WithCancel(ctx)
		defer cancel()
		ended := make(chan error, 1)
		go func() {
			_, err := c.Login().Run(running, "sh", "-c", "(sleep 602 &); sleep 602")
			ended <- err
		}()
		sleepers := func(count string) error {
			return c.Wait(ctx, count+" sleepers", func(ctx context.Context) error {
				_, err := c.Login().Run(ctx, "sh", "-c", `test "$(pgrep -cfx 'sleep 602')" = `+count)
				return err
			})
		}
		require.NoError(t, sleepers("2"))
		cancel()
		require.ErrorIs(t, <-ended, context.Canceled)
		require.NoError(t, sleepers("0"))
	})

	t.Run("a signal reaches a background command", func(t *testing.T) {
		cmd := c.Login().Command(ctx, "bash", "-c", `trap "exit 9" HUP; echo; while :; do sleep 0.1; done`)
		startUntilFirstLine(t, cmd)
		require.NoError(t, cmd.Signal(syscall.SIGHUP))
		var exit *lab.ExitError
		require.ErrorAs(t, cmd.Wait(), &exit)
		assert.Equal(t, 9, exit.Code)
	})

	t.Run("files", func(t *testing.T) {
		data := make([]byte, 3<<20)
		_, _ = rand.Read(data)
		const name = "-new folder/it's $here"
		require.NoError(t, c.Login().WriteFile(ctx, name, data, 0o600))
		read, err := c.Container("node1").ReadFile(ctx, name)
		require.NoError(t, err)
		assert.True(t, bytes.Equal(data, read))

		_, err = c.As("bob").Login().ReadFile(ctx, name)
		assert.ErrorIs(t, err, fs.ErrPermission)
		assert.ErrorIs(t, c.Login().WriteFile(ctx, "/etc/motd2", nil, 0o644), fs.ErrPermission)
		_, err = c.Login().ReadFile(ctx, "/nowhere")
		assert.ErrorIs(t, err, fs.ErrNotExist)
	})
}
