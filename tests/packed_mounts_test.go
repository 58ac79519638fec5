//go:build full

package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// A packed host has a /tmp of its own, in which it must find the lab's mounts, and which is removed with the host.
func TestPackedHostsKeepTheMountsUnderTmp(t *testing.T) {
	t.Parallel()
	shared, source := realTempDir(t), realTempDir(t)
	require.NoError(t, os.Chmod(source, 0o755))
	for name, text := range map[string]string{shared + "/kept": "kept\n", shared + "/covered": "under\n", source + "/file": "over\n"} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
	}
	readOnly := []string{"/tmp/a b/file", "/var/tmp/file", "/opt/file", shared + "/covered"}
	cfg := lab.Config{
		Compact: true, NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1}},
		HostFolders: []string{shared}, HostMounts: []lab.HostMount{{Source: source, Target: "/tmp/folder"}},
	}
	for _, target := range readOnly {
		cfg.HostMounts = append(cfg.HostMounts, lab.HostMount{Source: source + "/file", Target: target})
	}
	c, ctx := newLab(t, cfg)
	before, sourceBefore := contentsOf(t, shared), contentsOf(t, source)
	check := func(host string) {
		t.Helper()
		root := c.As("root").Container(host)
		assert.Equal(t, "kept", run(t, ctx, root, "cat", shared+"/kept"))
		for _, name := range append(readOnly, "/tmp/folder/file") {
			assert.Equal(t, "over", run(t, ctx, root, "cat", name))
			_, err := root.Run(ctx, "touch", name)
			assert.ErrorContains(t, err, "Read-only file system")
		}
	}
	check("login")
	node := c.As("root").Container("node1")
	require.NoError(t, node.Restart(ctx))
	check("node1")
	require.NoError(t, c.AddNode(ctx, lab.NodeGroup{Name: "extra"}))
	check("extra")
	require.NoError(t, c.RemoveNode(ctx, "extra"))

	beside := filepath.Dir(shared) + "/beside"
	run(t, ctx, node, "touch", beside)
	require.NoError(t, c.Reset(ctx, cfg))
	run(t, ctx, node, "test", "!", "-e", beside)
	check("node1")
	assert.Equal(t, before, contentsOf(t, shared))
	assert.Equal(t, sourceBefore, contentsOf(t, source))
}

// Each file that a process has loaded from fuse-overlayfs counts against that driver's open files.
func TestManyPackedNodesSpareTheStorageDriver(t *testing.T) {
	t.Parallel()
	cfg := lab.Config{Compact: true, NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 33}}}
	c, ctx := newLab(t, cfg)
	require.NoError(t, c.Reset(ctx, cfg))
	_, err := c.Srun(ctx, "-N33", "true")
	require.NoError(t, err)
	loaded := run(t, ctx, c.As("root").Container("node33"), "sh", "-c", `grep -o '/usr/.*' /proc/$(cat /run/slurmd.pid)/maps | sort -u | xargs stat -f -c %T`)
	assert.Less(t, strings.Count(loaded, "fuse"), 15, loaded)
}
