//go:build full

package tests

import (
	"bufio"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

// contentsOf describes all that is in a folder: each mode, with a file's text or a link's target.
func contentsOf(t *testing.T, folder string) map[string]string {
	found := map[string]string{}
	require.NoError(t, filepath.Walk(folder, func(name string, info fs.FileInfo, err error) error {
		if err == nil {
			text, _ := os.Readlink(name)
			if info.Mode().IsRegular() {
				content, _ := os.ReadFile(name)
				text = string(content)
			}
			found[strings.TrimPrefix(name, folder)] = info.Mode().String() + " " + text
		}
		return err
	}))
	return found
}

func TestALabThatStays(t *testing.T) {
	t.Parallel()
	ctx, name := limited(t), labName(t)
	work := filepath.Join(realTempDir(t), "a b", "it's [here]")
	require.NoError(t, os.MkdirAll(work+"/empty", 0o750))
	deep, err := os.MkdirTemp("/var/tmp", "slurmlab-test-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(deep) })
	require.NoError(t, os.WriteFile(deep+"/.kept", []byte("kept"), 0o640))
	yaml := labYAML(t, oneNodeYAML())
	cache := "SLURMLAB_CACHE=" + t.TempDir()
	command := func(verb string, args ...string) *exec.Cmd {
		cmd := slurmlabCommand(t, ctx, append([]string{verb, "--name", name}, args...)...)
		if cmd.Dir = work; verb == "env" {
			cmd.Env = append(cmd.Environ(), cache)
		}
		return cmd
	}
	refused := func(t *testing.T, message, verb string, args ...string) {
		t.Helper()
		result := finish(t, command(verb, args...))
		assert.NotZero(t, result.code, "%s %q", verb, args)
		assert.Contains(t, result.stderr, message)
	}
	refused(t, `"missing" with the lab: it is not a folder`, "up", "--share", "missing")
	refused(t, `cannot share a folder with the lab: "/etc" would hide`, "up", "--share", "/etc")
	refused(t, "no such lab", "run", "true")
	require.ErrorIs(t, lab.Down(ctx, name), lab.ErrNoLab)
	succeed(t, command("up", "-f", yaml, "--share", ".", "--share", deep))
	succeed(t, command("up", "-f", yaml, "--share", "empty"))
	refused(t, "does not share", "up", "--share", "..")

	var variables map[string]string
	require.NoError(t, json.Unmarshal([]byte(succeed(t, command("env", "--json"))), &variables))
	assert.Equal(t, name, variables["SLURMLAB_LAB"])
	srun := filepath.SplitList(variables["PATH"])[0] + "/srun"

	t.Run("env and run", func(t *testing.T) {
		outside := filepath.Join(t.TempDir(), "outside.sh")
		require.NoError(t, os.WriteFile(outside, []byte("#!/bin/sh\necho $SLURM_JOB_NAME; pwd\n"), 0o600))
		shell := exec.CommandContext(ctx, "sh", "-ec", `eval "$1"; sbatch --quiet --wait -o out "$2"; cat out`, "sh", succeed(t, command("env")), outside)
		shell.Dir = work
		assert.Equal(t, "outside.sh\n"+work, succeed(t, shell))

		bare := exec.CommandContext(ctx, srun, "pwd")
		bare.Dir, bare.Env = t.TempDir(), []string{}
		result := finish(t, bare)
		assert.Equal(t, "/shared\n", result.stdout)
		assert.Contains(t, result.stderr, "jobs cannot see")

		assert.Equal(t, work, succeed(t, command("run", "--no-venv", "srun", "pwd")))
		refused(t, "--share describes a new lab", "run", "--share", ".", "true")
	})

	t.Run("exec", func(t *testing.T) {
		assert.Equal(t, "a, b=$c||/var", succeed(t, command("exec", "-e", "A=a, b=$c", "-e", "B=", "-w", "../var", "sh", "-c", `echo "$A|${B-unset}|$PWD"`)))
		typed := command("exec", "-t", "sh", "-c", `text=$(cat); test -t 0 && test -t 1 && echo "got $text"; exit 3`)
		typed.Stdin = strings.NewReader("input")
		result := finish(t, typed)
		assert.Contains(t, result.stdout, "got input\r\n")
		assert.Equal(t, 3, result.code)
		refused(t, "-e takes NAME=VALUE", "exec", "-e", "A", "true")
		refused(t, "/missing: No such file", "exec", "-w", "/missing", "true")
	})

	t.Run("cp", func(t *testing.T) {
		tree, back := filepath.Join(t.TempDir(), "-a: tree"), t.TempDir()
		require.NoError(t, os.MkdirAll(tree+"/sub/empty", 0o750))
		require.NoError(t, os.WriteFile(tree+`/sub/-x\n`, []byte("\x00\xff\n\n"), 0o600))
		require.NoError(t, os.Chmod(tree+`/sub/-x\n`, 0o777))
		require.NoError(t, os.WriteFile(tree+"/.hidden", nil, 0o400))
		require.NoError(t, os.Symlink("./nowhere", tree+"/link"))
		for range 2 {
			succeed(t, command("cp", tree, "node1:/tmp"))
			succeed(t, command("cp", "node1:/tmp/-a: tree", back))
		}
		succeed(t, command("cp", tree+"/.", "login:"))
		succeed(t, command("cp", `login:sub/-x\n`, back+"/renamed"))
		succeed(t, command("cp", back+"/renamed", "login:~/again"))
		assert.Equal(t, "777 4\n1777", succeed(t, command("exec", "sh", "-c", `test -O ~/again && stat -c '%a %s' ~/again; stat -c %a /shared`)))
		assert.Equal(t, contentsOf(t, tree), contentsOf(t, back+"/-a: tree"))

		before := contentsOf(t, back)
		refused(t, "no such file", "cp", "missing", "login:")
		refused(t, "login:missing: No such file", "cp", "login:missing", back)
		refused(t, "there is no folder", "cp", "login:sub", back+"/no/where")
		refused(t, "there is no folder", "cp", back+"/renamed", "login:/tmp/new/")
		refused(t, "a folder cannot replace it", "cp", "login:sub", back+"/renamed")
		refused(t, "Permission denied; --user root", "cp", tree, "login:/etc")
		refused(t, "Permission denied", "cp", "login:/var/lib/slurmlab/data/keys", back)
		refused(t, "nosuch", "cp", tree, "nosuch:/tmp")
		refused(t, "must be in the lab", "cp", tree, back)
		assert.Equal(t, before, contentsOf(t, back))
		assert.Empty(t, succeed(t, command("exec", "find", "/tmp", "-maxdepth", "1", "-name", "tmp.*", "-o", "-name", "new", "-o", "-name", "slurmlab-script-*")))
	})

	assert.Contains(t, succeed(t, command("logs", "--node", "node1")), "node1 slurmd: ")
	refused(t, "no log of slurmd on login", "logs", "-f", "slurmd", "--node", "login")
	refused(t, "no daemon is called", "logs", "-f", "slurm")
	following := command("logs", "-f", "slurmctld")
	stream, err := following.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, following.Start())
	lines := bufio.NewScanner(stream)
	awaitLine := func(text string) {
		t.Helper()
		for lines.Scan() && !strings.Contains(lines.Text(), text) {
			t.Log(lines.Text())
		}
		require.Contains(t, lines.Text(), text)
	}
	awaitLine("JobId=3")

	// A mount moves with its parent, and is then where no plan says.
	moved := filepath.Dir(filepath.Dir(work)) + "/moved"
	succeed(t, command("exec", "--user", "root", "sh", "-ec", `touch "$1/../beside" /var/tmp/beside; ln -s "$1" /shared/work`, "sh", work))
	succeed(t, command("exec", "--user", "root", "--node", "controller", "mv", filepath.Dir(work), moved))
	succeed(t, command("exec", "--user", "root", "--node", "node1", "mount", "--bind", work, "/shared/sub"))
	before, beforeDeep := contentsOf(t, work), contentsOf(t, deep)
	succeed(t, command("reset", "-f", yaml))
	assert.Equal(t, before, contentsOf(t, work))
	assert.Equal(t, beforeDeep, contentsOf(t, deep))
	assert.Equal(t, deep, succeed(t, command("exec", "find", "/shared", "/var/tmp", "-mindepth", "1", "-maxdepth", "1")))
	assert.Equal(t, filepath.Base(work), succeed(t, command("exec", "ls", "-A", filepath.Dir(work))))
	again := exec.CommandContext(ctx, srun, "ls")
	again.Dir = work
	assert.Equal(t, "empty\nout", succeed(t, again))
	awaitLine("JobId=1 ")

	succeed(t, command("down"))
	for lines.Scan() {
	}
	assert.NoError(t, following.Wait(), "logs -f ends with the lab")
	assert.Contains(t, finish(t, exec.CommandContext(ctx, srun, "true")).stderr, "no such lab")
}

func TestCodeUnderTestGetsSlurmsCommands(t *testing.T) {
	t.Parallel()
	c, _ := newCompactLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1}}})
	for _, user := range []string{"alice", "bob"} {
		t.Run(user, func(t *testing.T) {
			t.Parallel()
			commands := labtest.Commands(t, c.As(user))
			inShell := func(ctx context.Context, script string) outcome {
				cmd := exec.CommandContext(ctx, "sh", "-c", script)
				cmd.Env = commands.Env
				return finish(t, cmd)
			}
			result := inShell(limited(t), `echo $USER; srun sh -c 'whoami; exit 7'`)
			assert.Equal(t, user+"\n"+user+"\n", result.stdout, result.stderr)
			assert.Equal(t, 7, result.code)
			assert.Equal(t, "node1", succeed(t, exec.CommandContext(limited(t), commands.Dir+"/sinfo", "-ho%N")))
		})
	}
}
