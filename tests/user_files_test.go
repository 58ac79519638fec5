//go:build full

package tests

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestNothingOfAUsersIsLost(t *testing.T) {
	t.Parallel()
	slurmlabBinary(t)
	name := labName(t)
	shared := realTempDir(t)
	cfg := lab.Config{Compact: true, NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1}}, HostFolders: []string{shared}}
	c, err := lab.Up(t.Context(), name, cfg)
	require.NoError(t, err)
	defer func() { assert.NoError(t, c.Close()) }()
	inLab := func(t *testing.T, script string) string { return run(t, limited(t), c.Login(), "bash", "-ec", script) }
	refused := func(t *testing.T, dir, file string, args ...string) {
		t.Helper()
		before := contentsOf(t, dir)
		assert.Contains(t, slurmlabFails(t, limited(t), args...), file+" is in the way")
		assert.Equal(t, before, contentsOf(t, dir))
	}

	t.Run("logs and junit", func(t *testing.T) {
		dir := t.TempDir()
		for range 2 {
			slurmlab(t, limited(t), "logs", "--name", name, "--out", dir)
		}
		require.NoError(t, os.WriteFile(dir+"/summary.txt", []byte("my notes"), 0o600))
		refused(t, dir, "summary.txt", "logs", "--name", name, "--out", dir)
		refused(t, dir, "summary.txt", "test", "--junit", dir+"/summary.txt", "testdata/broken-lua.txtar")
	})

	t.Run("cp", func(t *testing.T) {
		dir := t.TempDir()
		for _, text := range []string{"old", "new"} {
			inLab(t, "mkdir -p results; echo "+text+" | tee results/a results/b")
			slurmlab(t, limited(t), "cp", "--name", name, "login:results", dir)
		}
		assert.Contains(t, contentsOf(t, dir)["/results/a"], "new")
		inLab(t, "echo newer >results/a")
		require.NoError(t, os.WriteFile(dir+"/results/b", []byte("mine"), 0o600))
		refused(t, dir, "results/b", "cp", "--name", name, "login:results", dir)
		require.NoError(t, os.Symlink("results/b", dir+"/link"))
		refused(t, dir, "results/b", "cp", "--name", name, "login:results/a", dir+"/link")
	})

	t.Run("cp into a shared folder", func(t *testing.T) {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(dir+"/notes", []byte("other"), 0o600))
		require.NoError(t, os.WriteFile(shared+"/notes", []byte("mine"), 0o600))
		inLab(t, "ln -s "+shared+" link")
		for source, target := range map[string]string{dir + "/notes": shared, dir + "/.": "link"} {
			refused(t, shared, "/notes", "cp", "--name", name, "--user", "root", source, "login:"+target)
		}
		for range 2 {
			slurmlab(t, limited(t), "cp", "--name", name, "--user", "root", dir+"/notes", "login:"+shared+"/new")
		}
		assert.Contains(t, contentsOf(t, shared)["/new"], "other")
	})

	t.Run("a killed cp", func(t *testing.T) {
		ctx, dir := limited(t), t.TempDir()
		kill := func(begun func() bool, source, target string) {
			cmd := slurmlabCommand(t, ctx, "cp", "--name", name, source, target)
			require.NoError(t, cmd.Start())
			defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
			eventually(t, ctx, "the copy to begin", func() error {
				if !begun() {
					return errors.New("it has no stage")
				}
				return nil
			})
		}
		inLab(t, "truncate -s 100G huge; touch small")
		kill(func() bool { found, _ := filepath.Glob(dir + "/.*/0"); return found != nil }, "login:huge", dir)
		slurmlab(t, ctx, "cp", "--name", name, "login:small", t.TempDir())
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, left)

		require.NoError(t, errors.Join(os.WriteFile(dir+"/huge", nil, 0o600), os.Truncate(dir+"/huge", 100<<30)))
		const stages = "find /tmp -name item 2>/dev/null || true"
		// The lab's end dies too, as with its container.
		kill(func() bool {
			return inLab(t, stages) != "" && inLab(t, `kill -KILL -- "-$(ps -o pgid= -p "$(pgrep -f '^tar --extract')" | tr -d ' ')"; echo done`) == "done"
		}, dir+"/huge", "login:arrived")
		require.NotEmpty(t, inLab(t, stages))
		slurmlab(t, ctx, "cp", "--name", name, "login:small", t.TempDir())
		assert.Empty(t, inLab(t, stages))
	})

	t.Run("an empty name", func(t *testing.T) {
		assert.ErrorContains(t, c.RemoveNode(limited(t), ""), "no such node")
	})

	t.Run("images", func(t *testing.T) {
		own, mine := slurmlab(t, limited(t), "image", "build"), name+":mine"
		build := exec.CommandContext(limited(t), "docker", "build", "--tag", mine, "-")
		build.Stdin = strings.NewReader("FROM " + own + "\nLABEL of=" + name)
		succeed(t, build)
		defer func() { succeed(t, exec.Command("docker", "image", "rm", mine)) }()
		listed := strings.Fields(slurmlab(t, limited(t), "image", "prune", "--dry-run"))
		assert.Contains(t, listed, own)
		assert.NotContains(t, listed, mine)
	})

	t.Run("another user's lab", func(t *testing.T) {
		ctx := limited(t)
		assert.Regexp(t, name+` .*@.* \(uid \d+\)`, slurmlab(t, ctx, "list"))
		// A test cannot become another user, so it gives the lab a part that one has signed.
		id := succeed(t, exec.CommandContext(ctx, "docker", "ps", "--filter", "label=slurmlab.lab="+name, "--format", `{{.Label "slurmlab.id"}}`))
		succeed(t, exec.CommandContext(ctx, "docker", "volume", "create", "--label=slurmlab.lab="+name, "--label=slurmlab.id="+strings.Fields(id)[0], "--label=slurmlab.user=bob@far", name))
		defer func() { _ = lab.ForceDown(context.Background(), name) }()
		inLab(t, "touch work")

		assert.ErrorIs(t, lab.Down(ctx, name), lab.ErrNotYours)
		assert.ErrorIs(t, c.Reset(ctx, cfg), lab.ErrNotYours)
		for _, verb := range []string{"down", "reset"} {
			assert.Regexp(t, "bob@far made .*--force", slurmlabFails(t, ctx, verb, "--name", name))
		}
		inLab(t, "test -e work")
		slurmlab(t, ctx, "reset", "--name", name, "--force")
		inLab(t, "test ! -e work")
		slurmlab(t, ctx, "down", "--name", name, "--force")
		assert.Empty(t, dockerObjects(t, ctx, "slurmlab.lab="+name))
	})
}
