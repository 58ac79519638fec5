//go:build full

package tests

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

// A loginNode is this machine, with the commands of a lab that shares its working folder.
type loginNode struct {
	labtest.HostCommands
	work string
}

func (n loginNode) bash(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = n.work, n.Env, time.Second
	return cmd
}

func TestHostCommandsAreThoseOfTheLoginHost(t *testing.T) {
	t.Parallel()
	work := realTempDir(t)
	script, err := os.ReadFile("testdata/both-ways.sh")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(work+"/both-ways.sh", script, 0o600))
	c, _ := newCompactLab(t, lab.Config{
		HostFolders: []string{work}, Nodes: []lab.NodeGroup{{Count: 1}}, Conf: lab.Conf{Slurm: lab.Settings{"ScronParameters": {"enable"}}},
	})
	here := loginNode{labtest.Commands(t, c), work}
	login := c.As(succeed(t, here.bash(limited(t), "-c", "echo $USER"))).Login()

	// What is expected shows that the script has done its work.
	for _, each := range []struct{ part, expected string }{
		{"bytes", `arguments: +377 376(.|\n)*script: +# ! / b i n / s h \\n # 377`},
		{"inheritance", `4000(.|\n)*0027\n600000\n300\n19\n.*SIGUSR2(.|\n)*01CET`},
		{"input", `(line one\nline two\n){2}first one\nleft two\nname job.sh, #!/bin/sh\necho input`},
		{"files", `AWAY/name.sh node1(.|\n)*node1\ntask 0\nerr\nearly\ngo\n750\naway(.|\n)*@yearly`},
		{"signals", `9: signal 9(.|\n)*20: stopped by 20(.|\n)*srun USR1: COMPLETED caught\nsrun KILL: CANCELLED`},
	} {
		t.Run(each.part, func(t *testing.T) {
			ctx := limited(t)
			var inside, outside strings.Builder
			there := login.Command(ctx, "bash", "-c", `exec bash both-ways.sh "$0" 2>&1`, each.part)
			there.Dir, there.Stdout = work, &inside
			require.NoError(t, there.Run(), &inside)
			cmd := here.bash(ctx, "both-ways.sh", each.part)
			cmd.Stdout, cmd.Stderr = &outside, &outside
			assert.NoError(t, cmd.Run())
			assert.Regexp(t, each.expected, inside.String())
			assert.Equal(t, inside.String(), outside.String())
		})
	}

	t.Run("terminal", func(t *testing.T) {
		ctx := limited(t)
		keys, keyboard := io.Pipe()
		screen, output := io.Pipe()
		there := login.Command(ctx, "bash", "both-ways.sh", "terminal")
		there.Dir, there.Terminal, there.Stdin, there.Stdout = work, true, keys, output
		require.NoError(t, there.Start())
		context.AfterFunc(ctx, func() { _ = screen.Close() })
		inside := answerPrompts(screen, keyboard)
		require.NoError(t, there.Wait(), inside)

		cmd := here.bash(ctx, "both-ways.sh", "terminal")
		terminal, err := pty.Start(cmd)
		require.NoError(t, err)
		defer func() { _ = terminal.Close() }()
		assert.Equal(t, inside, answerPrompts(terminal, terminal))
		assert.NoError(t, cmd.Wait())
		assert.Regexp(t, `(?s)31 97.*other terminal terminal.*got typed.*got typed.*interrupted`, inside)
	})

	t.Run("every client is the lab's", func(t *testing.T) {
		ctx := limited(t)
		programs := strings.Fields(run(t, ctx, login, "sh", "-c", "grep -h ^/usr/bin/ /var/lib/dpkg/info/slurm*.list"))
		require.Contains(t, programs, "/usr/bin/scrontab")
		for _, program := range programs {
			assert.FileExists(t, filepath.Join(here.Dir, filepath.Base(program)))
		}
		require.NoError(t, os.WriteFile(work+"/sinfo", []byte("#!/bin/sh\necho another cluster\n"), 0o700))
		assert.Equal(t, "node1", succeed(t, here.bash(ctx, "-c", `PATH=$PWD:$PATH "$0"/sinfo -ho%N`, here.Dir)))
	})

	t.Run("fifty at once", func(t *testing.T) {
		var all errgroup.Group
		for i := range 50 {
			all.Go(func() error {
				out, err := here.bash(limited(t), "-c", fmt.Sprintf("sinfo -ho %d%%N", i)).CombinedOutput()
				assert.Equal(t, fmt.Sprintf("%dnode1\n", i), string(out))
				return err
			})
		}
		assert.NoError(t, all.Wait())
	})

	t.Run("this machine's address", func(t *testing.T) {
		address := succeed(t, here.bash(limited(t), "-c", "srun printenv SLURMLAB_HOST_ADDRESS"))
		require.NotEmpty(t, address)
		if rootless, _ := askEngine(t); !rootless {
			gateway := run(t, limited(t), c.Container("node1"), "perl", "-ane", `print join ".", unpack "C4", pack "V", hex $F[2] if $F[1] eq "00000000"`, "/proc/net/route")
			assert.Equal(t, gateway, address)
		}
	})

	t.Run("through a pause and a reset", func(t *testing.T) {
		ctx := limited(t)
		require.NoError(t, c.Login().Pause(ctx))
		assert.Contains(t, finish(t, here.bash(ctx, "-c", "sbatch -H --wrap true")).stderr, "login is paused")
		require.NoError(t, c.Login().Resume(ctx))
		assert.Empty(t, succeed(t, here.bash(ctx, "-c", "squeue -h -t pending")))
		require.NoError(t, c.Reset(ctx, c.Config()))
		assert.Equal(t, "1", succeed(t, here.bash(ctx, "-c", "sbatch --parsable -H --wrap true")))
	})
}

// answerPrompts is the person at the terminal of both-ways.sh, and returns what they saw.
func answerPrompts(screen io.Reader, keyboard io.Writer) string {
	var seen strings.Builder
	for lines := bufio.NewScanner(screen); lines.Scan() && lines.Text() != "finished"; {
		fmt.Fprintf(&seen, "%q\n", lines.Text())
		if answer := map[string]string{"line?": "typed\r", "key?": "\x03"}[strings.TrimSpace(lines.Text())]; answer != "" {
			_, _ = io.WriteString(keyboard, answer) // A failure shows in what follows.
		}
	}
	return seen.String()
}
