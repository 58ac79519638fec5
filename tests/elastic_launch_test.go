//go:build full

package tests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestLaunchSetsUpHooksDataScratchAndExports(t *testing.T) {
	t.Parallel()
	hook := func(arguments ...string) []string {
		const note = `echo "$1 as $(id -un), data $(cat /etc/slurmlab/data/site), scratch $(grep -c ' /scratch ' /proc/mounts)" >>/shared/hooks`
		return append([]string{"sh", "-c", note, "hook"}, arguments...)
	}
	group := lab.NodeGroup{
		Count: 1, PreStart: hook("pre $(it's) text"), PostStart: hook("post"), Data: map[string]string{"site": "north"},
		Scratch: 30 * lab.MiB, ReadOnly: []string{"/export/data set"}, ReadWrite: []string{"/export/data set/out", "/export/work"},
	}
	c, ctx := newLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{group}})
	node := c.Container("node1")
	require.NoError(t, c.Login().WriteFile(ctx, "/export/data set/input", []byte("numbers"), 0o666))
	require.NoError(t, c.Login().WriteFile(ctx, "/export/secret/key", nil, 0o666))

	isSetUp := func() {
		t.Helper()
		assert.Equal(t, "pre $(it's) text as root, data north, scratch 0\npost as root, data north, scratch 1", run(t, ctx, c.Login(), "cat", "hooks"))
		launch, err := node.Launch(ctx)
		require.NoError(t, err)
		assert.Equal(t, "node1", launch.ID)
		assert.Equal(t, lab.LaunchUp, launch.State)
		assert.Equal(t, c.Config().Nodes[0], launch.Spec)

		assert.Equal(t, "30M", strings.Fields(run(t, ctx, node, "df", "-h", "--output=size", "/scratch"))[1])
		assert.NoError(t, node.WriteFile(ctx, "/scratch/mine", nil, 0o644))
		assert.Equal(t, "numbers", run(t, ctx, node, "cat", "/export/data set/input"))
		assert.ErrorContains(t, node.WriteFile(ctx, "/export/data set/input", nil, 0o666), "Read-only file system")
		assert.NoError(t, node.WriteFile(ctx, "/export/data set/out/result", []byte("sum"), 0o644))
		assert.Equal(t, "sum", run(t, ctx, c.Login(), "cat", "/export/data set/out/result"))
		assert.Empty(t, run(t, ctx, node, "find", "/export", "/var/lib/slurmlab/data/export", "-name", "secret"))
	}
	isSetUp()
	run(t, ctx, c.Login(), "sh", "-c", "cd /export/work && srun touch here && test -e here")

	require.NoError(t, node.Restart(ctx))
	isSetUp()

	require.NoError(t, c.Reset(ctx, laidOut(lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1}}})))
	run(t, ctx, node, "sh", "-c", "! test -e /scratch && ! test -e /export && ! test -e /etc/slurmlab/data/site")
	assert.Empty(t, run(t, ctx, c.Login(), "ls", "/export/"))
}

func TestFailingHookFailsStart(t *testing.T) {
	t.Parallel()
	// The group is elastic, but this node is one that Start waits for.
	_, err := lab.Start(limited(t), lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{
		{Count: 1, Max: 2, PreStart: []string{"sh", "-c", "echo no licence; exit 3"}},
	}})
	var death *lab.DeathError
	require.ErrorAs(t, err, &death)
	assert.EqualError(t, death, "slurmd on node1 could not start: the pre-start hook exited with code 3\n    no licence")
}
