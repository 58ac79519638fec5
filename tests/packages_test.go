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

func TestOwnPackages(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{}}})
	// Debian's own packages, one of them with a file added, stand in for a patched Slurm.
	names := run(t, ctx, c.As("root").Login(), "bash", "-ec", `
		mkdir /debs; cd /debs; apt-get update -qq >&2
		apt-get download -qq '?installed?source-package(^slurm-wlm$)' >&2
		client=$(echo slurm-client_*.deb); dpkg-deb -R "$client" /tmp/client; echo patched >/tmp/client/usr/share/patch-mark
		SOURCE_DATE_EPOCH=1 dpkg-deb -Zgzip -z1 -b /tmp/client "$client" >&2; ls`)
	folder := t.TempDir()
	for _, name := range strings.Fields(names) {
		data, err := c.Login().ReadFile(ctx, "/debs/"+name)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}

	own, ctx := newLab(t, lab.Config{Debs: folder})
	assert.Equal(t, "patched\n", outputOf(t, ctx, submit(t, ctx, own, "cat /usr/share/patch-mark")))

	slurmdbd, err := filepath.Glob(filepath.Join(folder, "slurmdbd_*.deb"))
	require.NoError(t, err)
	require.NoError(t, os.Remove(slurmdbd[0]))
	_, err = lab.Start(ctx, lab.Config{Debs: folder})
	assert.ErrorContains(t, err, "slurmdbd")
}
