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
	c, ctx := newCompactLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{}}})
	// Debian's own packages, under an earlier version and with a file added, stand in for a patched Slurm.
	names := run(t, ctx, c.As("root").Login(), "bash", "-ec", `
		mkdir /debs; cd /debs; apt-get update -qq >&2
		apt-get download -qq '?installed?source-package(^slurm-wlm$)' libslurm-dev >&2
		version=$(dpkg-query --show --showformat '${Version}' slurmd)
		for deb in *.deb; do
			name=${deb%%_*}; dpkg-deb -R "$deb" "/tmp/$name"; echo patched >"/tmp/$name/usr/share/$name-mark"
			control=$(<"/tmp/$name/DEBIAN/control"); echo "${control//"$version"/$version~own}" >"/tmp/$name/DEBIAN/control"
			SOURCE_DATE_EPOCH=1 dpkg-deb -Zgzip -z1 -b "/tmp/$name" "$deb" >&2
		done; ls`)
	folder := t.TempDir()
	for _, name := range strings.Fields(names) {
		data, err := c.Login().ReadFile(ctx, "/debs/"+name)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}

	own, ctx := newCompactLab(t, lab.Config{Debs: folder, Packages: []string{"libslurm-dev"}})
	assert.Equal(t, "patched\npatched\n", outputOf(t, ctx, submit(t, ctx, own, "cat /usr/share/{slurm-client,libslurm-dev}-mark")))
	// SchedMD's build fails a step on two packed nodes unless their munged takes a credential twice.
	assert.Equal(t, "stepstep", run(t, ctx, own.Login(), "sh", "-ec", `c=$(munge -s step); for node in 1 2; do echo "$c" | unmunge -m /dev/null; done`))

	// sackd needs the plugins of exactly Debian's version.
	_, err := lab.Start(ctx, lab.Config{Debs: folder, Packages: []string{"libslurm-dev", "sackd"}})
	require.ErrorContains(t, err, "replaced or removed your own")

	slurmdbd, err := filepath.Glob(filepath.Join(folder, "slurmdbd_*.deb"))
	require.NoError(t, err)
	require.NoError(t, os.Remove(slurmdbd[0]))
	_, err = lab.Start(ctx, lab.Config{Debs: folder})
	assert.ErrorContains(t, err, "slurmdbd")
}
