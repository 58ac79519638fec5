package imagescripts

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/internal/runtime/hosts/session"
)

type localProcess struct {
	io.WriteCloser
	output io.Reader
}

func (p localProcess) Close() { _ = p.WriteCloser.Close() }

func (p localProcess) CopyOutput(stdout, _ io.Writer) error {
	_, err := io.Copy(stdout, p.output)
	return err
}

func openSession(t *testing.T, cmd *exec.Cmd) *session.Session {
	t.Helper()
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	var warnings bytes.Buffer
	cmd.Stderr, cmd.Cancel = &warnings, nil
	require.NoError(t, cmd.Start())
	s := session.Over(localProcess{input, output})
	t.Cleanup(func() {
		s.Close()
		assert.NoError(t, cmd.Wait())
		assert.Empty(t, warnings.String())
	})
	return s
}

func TestSession(t *testing.T) {
	im := install(t)
	s := openSession(t, im.command("session"))
	run := func(t *testing.T, stdin []byte, argv ...string) session.Result {
		t.Helper()
		result, err := s.Run(im.ctx, session.Request{Dir: "/", Argv: argv, Stdin: stdin})
		require.NoError(t, err)
		return result
	}

	t.Run("any bytes pass", func(t *testing.T) {
		data := make([]byte, 3<<20)
		_, _ = rand.Read(data)
		result := run(t, data, "cat")
		assert.True(t, bytes.Equal(data, result.Stdout), "%d bytes came back", len(result.Stdout))
		assert.Empty(t, result.Stderr)
	})

	t.Run("exit codes", func(t *testing.T) {
		assert.Equal(t, session.Result{Code: 7, Stdout: []byte("a\n"), Stderr: []byte("b\n")}, run(t, nil, "sh", "-c", "echo a; echo b >&2; exit 7"))
		assert.Equal(t, 137, run(t, nil, "sh", "-c", "kill -9 $$").Code)
		assert.Equal(t, session.Result{Code: 127, Stdout: []byte{}, Stderr: []byte("no-such: command not found\n")}, run(t, nil, "no-such"))
	})

	// The session is stopped until the command has ended, so all the output is in the pipe by then.
	for name, test := range map[string]struct {
		perl string
		size int
	}{
		"an enlarged pipe":  {`fcntl $_, 1031, 1 << 20 or die $! for STDOUT, STDERR; syswrite $_, 'x' x 1e6 for STDOUT, STDERR`, 1e6},
		"a pipe of packets": {`fcntl $_, F_SETFL, O_DIRECT or die $! for STDOUT, STDERR; syswrite $_, 'x' for (STDOUT, STDERR) x 10`, 10},
	} {
		t.Run(name, func(t *testing.T) {
			const whileStopped = `my ($session, $command) = (getppid, $$); kill STOP => $session;
				fork or do { select undef, undef, undef, 0.005 while getppid == $command; kill CONT => $session; exit };`
			result := run(t, nil, "perl", "-MFcntl=:DEFAULT,O_DIRECT", "-e", whileStopped+test.perl)
			assert.Equal(t, []int{0, test.size, test.size}, []int{result.Code, len(result.Stdout), len(result.Stderr)})
		})
	}

	t.Run("a child that keeps writing holds up nothing", func(t *testing.T) {
		result := run(t, nil, "perl", "-e", `fcntl STDOUT, 1031, 1 << 20; syswrite STDOUT, "first\n"; fork or fork, exec 'yes'`)
		assert.True(t, bytes.HasPrefix(result.Stdout, []byte("first\n")))
	})

	t.Run("a cancelled command ends with its children", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "pid")
		ctx, cancel := context.WithCancel(im.ctx)
		defer cancel()
		ended := make(chan error, 1)
		go func() {
			_, err := s.Run(ctx, session.Request{Dir: "/", Argv: []string{"sh", "-c", `sleep 600 & echo $! >"$0"; wait`, file}})
			ended <- err
		}()
		var pid []byte
		eventually(t, "the child's start", func() bool { pid, _ = os.ReadFile(file); return len(pid) > 0 })
		assert.Equal(t, "beside\n", string(run(t, nil, "echo", "beside").Stdout))
		cancel()
		require.ErrorIs(t, <-ended, context.Canceled)
		eventually(t, "the child's end", func() bool { return isGone(string(pid)) })
	})
}

func TestSessionNeverGivesACommandPartOfItsInput(t *testing.T) {
	im := install(t)
	// The limit on a file's size stands in for a full disk.
	s := openSession(t, exec.CommandContext(im.ctx, "bash", "-c", `trap '' XFSZ; ulimit -f 1; exec "$0"`, im.lib+"/session"))
	for size, want := range map[int]int{1024: 0, 1025: 126} {
		result, err := s.Run(im.ctx, session.Request{Dir: "/", Argv: []string{"wc", "-c"}, Stdin: make([]byte, size)})
		require.NoError(t, err)
		assert.Equal(t, want, result.Code)
		if want == 0 {
			assert.Equal(t, strconv.Itoa(size), strings.TrimSpace(string(result.Stdout)))
		} else {
			assert.Contains(t, string(result.Stderr), "cannot store the command's input: File too large")
		}
	}
}

func TestWhatMayWriteOutsideResetsFoldersIsNoted(t *testing.T) {
	im := install(t)
	s := openSession(t, im.command("session"))
	log := im.volume + "/root.log"
	for command, want := range map[string]bool{
		"cat -- /etc/hosts": false, "scontrol show job": false, "sacctmgr -i add user d": false, "squeue": false,
		"touch /x": true, "/usr/lib/slurmlab/call write-file /y 644": true, "sacctmgr dump lab file=/x": true, "sacctmgr -i DU lab": true,
		"scontrol write config /x": true, "scontrol -M lab wr batch_script 1": true, "scontrol <": true, "env PATH=/shared cat x": true,
	} {
		require.NoError(t, os.RemoveAll(log))
		// It is noted before it runs, and with no such folder it never does.
		request := session.Request{User: "root", Dir: im.volume + "/none"}
		if rest, hasInput := strings.CutSuffix(command, "<"); hasInput {
			command, request.Stdin = rest, []byte("write config /x\n")
		}
		request.Argv = strings.Fields(command)
		_, err := s.Run(im.ctx, request)
		require.NoError(t, err)
		_, err = os.Stat(log)
		assert.Equal(t, want, err == nil, command)
	}
}
