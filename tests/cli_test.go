//go:build full

package tests

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// dockerObjects asks the docker command for the containers, networks and volumes that have a label.
func dockerObjects(t *testing.T, ctx context.Context, label string) []string {
	t.Helper()
	var found []string
	for _, list := range [][]string{{"ps", "--all"}, {"network", "ls"}, {"volume", "ls"}} {
		out := succeed(t, exec.CommandContext(ctx, "docker", append(list, "--quiet", "--filter", "label="+label)...))
		found = append(found, strings.Fields(out)...)
	}
	return found
}

// rebootHost stops a lab's containers behind its back.
func rebootHost(t *testing.T, name string) {
	t.Helper()
	containers := succeed(t, exec.CommandContext(limited(t), "docker", "ps", "--quiet", "--filter", "label=slurmlab.lab="+name))
	succeed(t, exec.CommandContext(limited(t), "docker", append([]string{"stop", "-t", "60"}, strings.Fields(containers)...)...))
}

func TestCLIUpAfterARebootLeavesElasticNodesToTheAutoscaler(t *testing.T) {
	t.Parallel()
	name := labName(t)
	slurmlab(t, t.Context(), "up", "--name", name, "-f", labYAML(t, "accounting: false\nnodes: [{name: burst, count: 1, max: 2}]"))
	rebootHost(t, name)

	again := finish(t, slurmlabCommand(t, limited(t), "up", "--name", name))

	require.Zero(t, again.code, again.stderr)
	assert.NotContains(t, again.stderr, "starting burst1")
	assert.Equal(t, "burst1", slurmlab(t, limited(t), "exec", "--name", name, "srun", "-w", "burst1", "hostname"))
}

func TestCLILabFromUpToDown(t *testing.T) {
	t.Parallel()
	slurmlabBinary(t)
	name := labName(t)
	// Each step has its own time limit.
	cli := func(command string, args ...string) outcome {
		return finish(t, slurmlabCommand(t, limited(t), append([]string{command, "--name", name}, args...)...))
	}
	inLab := func(args ...string) string {
		return slurmlab(t, limited(t), append([]string{"exec", "--name", name, "--"}, args...)...)
	}

	first := finish(t, slurmlabCommand(t, t.Context(), "up", "--name", name)) // It may have to build the image.
	require.Zero(t, first.code, first.stderr)
	assert.Empty(t, first.stdout)
	assert.Contains(t, first.stderr, "the controller is up")
	assert.Contains(t, first.stderr, "shell --name "+name)
	assert.ElementsMatch(t, []string{"node1", "node2"}, strings.Fields(inLab("srun", "-N2", "hostname")))
	held := inLab("sbatch", "--parsable", "--hold", "--wrap=echo done >result")

	var labs []lab.Summary
	require.NoError(t, json.Unmarshal([]byte(slurmlab(t, limited(t), "list", "--json")), &labs))
	for i := range labs {
		labs[i] = lab.Summary{Name: labs[i].Name, Running: labs[i].Running, Owned: labs[i].Owned}
	}
	assert.Contains(t, labs, lab.Summary{Name: name, Running: 5})

	same := cli("up", "-f", labYAML(t, "users: [alice, bob]"))
	assert.Zero(t, same.code, same.stderr)
	assert.Contains(t, same.stderr, "up already")
	otherFile := labYAML(t, "users: [carol]")
	other := cli("up", "-f", otherFile)
	assert.Equal(t, 1, other.code)
	assert.Contains(t, other.stderr, "slurmlab apply --name "+name+" -f "+otherFile)

	rebootHost(t, name)
	assert.Regexp(t, `controller +controller +stopped`, cli("status").stdout)
	again := cli("up")
	require.Zero(t, again.code, again.stderr)
	assert.Contains(t, again.stderr, "started accounting,controller,login,node[1-2]")

	c, err := lab.Attach(limited(t), name)
	require.NoError(t, err)
	defer func() { assert.NoError(t, c.Close()) }()
	inLab("scontrol", "release", held)
	require.NoError(t, c.Wait(limited(t), "sacct to show the job", func(context.Context) error {
		if state := inLab("sacct", "-nXP", "-oState", "-j", held); state != "COMPLETED" {
			return errors.New(state)
		}
		return nil
	}))
	assert.Equal(t, "done", inLab("cat", "result"))

	require.NotEmpty(t, dockerObjects(t, limited(t), "slurmlab.lab="+name))
	assert.Zero(t, cli("down").code)
	assert.Empty(t, dockerObjects(t, limited(t), "slurmlab.lab="+name))
	assert.Equal(t, outcome{stderr: "There is no lab " + name + ".\n"}, cli("down"))
	assert.Contains(t, cli("exec", "true").stderr, "slurmlab up --name "+name)
}

func TestCLIOnARunningLab(t *testing.T) {
	t.Parallel()
	slurmlabBinary(t)
	c, _ := newCompactLab(t, lab.Config{})
	execute := func(t *testing.T, args ...string) *exec.Cmd {
		return slurmlabCommand(t, limited(t), append([]string{"exec", "--name", c.Name()}, args...)...)
	}
	// begun starts a script, and returns its output once it has printed a line.
	begun := func(t *testing.T, script string) (*exec.Cmd, *os.File) {
		cmd := execute(t, "bash", "-c", script)
		output, input, err := os.Pipe()
		require.NoError(t, err)
		t.Cleanup(func() { _ = output.Close() })
		cmd.Stdout = input
		require.NoError(t, errors.Join(cmd.Start(), input.Close()))
		_, err = bufio.NewReader(output).ReadString('\n')
		require.NoError(t, err)
		return cmd, output
	}
	exitCode := func(cmd *exec.Cmd) int {
		_ = cmd.Wait() // The code says it all.
		return cmd.ProcessState.ExitCode()
	}
	assertGone := func(t *testing.T, program string) {
		found, err := c.Login().Run(limited(t), "pgrep", "-xa", program)
		assert.Error(t, err, "still running: %s", found)
	}

	t.Run("exec passes input, both outputs and the exit code", func(t *testing.T) {
		cmd := execute(t, "--", "sh", "-c", "cat; echo complaint >&2; exit 7")
		cmd.Stdin = strings.NewReader("bytes\x00\xff\r\n")
		assert.Equal(t, outcome{"bytes\x00\xff\r\n", "complaint\n", 7}, finish(t, cmd))
		assert.Equal(t, 127, finish(t, execute(t, "no-such-program")).code)
	})
	t.Run("exec runs where and as whom it is told", func(t *testing.T) {
		const where = "echo $USER@$HOSTNAME:$PWD"
		assert.Equal(t, "alice@login:/shared", succeed(t, execute(t, "bash", "-c", where)))
		assert.Equal(t, "bob@node2:/shared", succeed(t, execute(t, "--node", "node2", "--user", "bob", "bash", "-c", where)))
		assert.Contains(t, finish(t, execute(t, "--node", "node9", "true")).stderr, `no container "node9"`)
	})
	t.Run("flags after the command are the command's", func(t *testing.T) {
		assert.Equal(t, "--user bob --help -- $HOME", succeed(t, execute(t, "echo", "--user", "bob", "--help", "--", "$HOME")))
	})
	t.Run("Ctrl-C reaches the command and its children", func(t *testing.T) {
		cmd, _ := begun(t, `trap 'exit 42' INT; perl -e '$| = 1; print "begun\n"; sleep 600'`)
		require.NoError(t, cmd.Process.Signal(os.Interrupt))
		assert.Equal(t, 42, exitCode(cmd))
	})
	t.Run("SIGTERM ends the command", func(t *testing.T) {
		cmd, _ := begun(t, "echo begun; exec sleep 600")
		require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
		assert.Equal(t, 143, exitCode(cmd))
		assertGone(t, "sleep")
	})
	t.Run("a closed pipe ends the command", func(t *testing.T) {
		cmd, output := begun(t, "exec yes")
		require.NoError(t, output.Close())
		assert.Equal(t, 141, exitCode(cmd))
		assertGone(t, "yes")
	})
	t.Run("shell is a real terminal", func(t *testing.T) { checkShell(t, c) })
	t.Run("status", func(t *testing.T) {
		var status struct {
			Slurm      string
			Containers []lab.ContainerInfo
			Nodes      []struct{ Name, Reason string }
			Problems   []string
		}
		run(t, limited(t), c.As("root").Login(), "scontrol", "update", "nodename=node2", "state=drain", "reason=bad fan")
		require.NoError(t, json.Unmarshal([]byte(slurmlab(t, limited(t), "status", "--name", c.Name(), "--json")), &status))
		assert.Equal(t, c.Version().String(), status.Slurm)
		assert.Len(t, status.Containers, 5)
		assert.Equal(t, []struct{ Name, Reason string }{{"node1", ""}, {"node2", "bad fan"}}, status.Nodes)
		assert.Empty(t, status.Problems)
	})
	t.Run("completion knows the lab", func(t *testing.T) {
		assert.Contains(t, slurmlab(t, limited(t), "__complete", "exec", "--name", ""), c.Name()+"\n")
		assert.Contains(t, slurmlab(t, limited(t), "__complete", "exec", "--name", c.Name(), "--node", ""), "node2\n")
	})
}

func TestCLIBadLabYAMLNamesItsLineAndLeavesNothing(t *testing.T) {
	t.Parallel()
	slurmlabBinary(t)
	name, file := labName(t), labYAML(t, "nodes:\n  - name: gpu\n    memroy: 4G\n")
	message := slurmlabFails(t, limited(t), "up", "--name", name, "-f", file)
	assert.Contains(t, message, file+":3:")
	assert.Contains(t, message, `"memory"`)
	assert.Empty(t, dockerObjects(t, limited(t), "slurmlab.lab="+name))
}

func TestCLIRefusesMistypedCommandLines(t *testing.T) {
	t.Parallel()
	slurmlabBinary(t)
	name := labName(t)
	for want, args := range map[string][]string{
		"status":               {"statsu"},
		`"biuld"`:              {"image", "biuld"},
		"slurmlab list --help": {"list", "--jsno"},
		"name a command":       {"exec", "--name", name},
		"22.05, 24.11":         {"up", "--name", name, "--slurm", "19.05"},
		"--file is empty":      {"up", "--name", name, "-f", ""},
		"missing.yaml":         {"up", "--name", name, "-f", "missing.yaml"},
		"cannot name a lab":    {"up", "--name", "two words"},
	} {
		assert.Contains(t, slurmlabFails(t, limited(t), args...), want)
	}
}
