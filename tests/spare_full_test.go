//go:build full

package tests

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestTheNextLabIsMadeReadyWhileATestRuns(t *testing.T) {
	if ranAlone(t) { // so that no other test takes it
		return
	}
	// First, since the lock that keeps two processes from building one image is in the cache too.
	_, err := lab.BuildImage(limited(t), lab.Config{})
	require.NoError(t, err)
	t.Setenv("SLURMLAB_MAX_LABS", "2")
	t.Setenv("SLURMLAB_CACHE", newCache(t)) // Only this process's labs then count as owned.
	folder := t.TempDir() + "/data"
	require.NoError(t, os.Mkdir(folder, 0o755))
	withFeature := func(feature string) lab.Config {
		return lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Features: []string{feature}}}, HostMounts: []lab.HostMount{{Source: folder, Target: "/data"}}}
	}
	use := func(feature string, then func(t *testing.T, c *lab.Cluster)) {
		t.Run(feature, func(t *testing.T) {
			cfg := withFeature(feature)
			c, ctx := newCompactLab(t, cfg)
			cfg.Nodes[0].Features[0] = "changed"
			assert.Contains(t, run(t, ctx, c.Login(), "sinfo", "--noheader", "--format=%f"), feature)
			assert.Equal(t, "1", submit(t, ctx, c, "true").ID)
			then(t, c)
		})
	}
	var spare string
	// The folder may be the first test's own, so that gets no spare.
	use("same", func(*testing.T, *lab.Cluster) {})
	use("same", func(t *testing.T, c *lab.Cluster) {
		eventually(t, limited(t), "a second lab", func() error {
			all, err := lab.List(t.Context())
			require.NoError(t, err)
			i := slices.IndexFunc(all, func(each lab.Summary) bool { return each.Owned && each.Name != c.Name() })
			if i < 0 {
				return errors.New("none")
			}
			spare = all[i].Name
			return nil
		})
	})
	use("same", func(t *testing.T, c *lab.Cluster) { assert.Equal(t, spare, c.Name()) })
	// Both the spare lab and the used one have mounted the old folder.
	require.NoError(t, errors.Join(os.Rename(folder, folder+".old"), os.MkdirAll(folder+"/new", 0o755)))
	use("same", func(t *testing.T, c *lab.Cluster) {
		assert.Equal(t, "new", run(t, limited(t), c.Login(), "ls", "/data"))
	})
	use("other", func(*testing.T, *lab.Cluster) {})
}
