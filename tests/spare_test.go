package tests

import (
	"errors"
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
	withFeature := func(feature string) lab.Config {
		return lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Features: []string{feature}}}}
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
	// The janitor, without which there is no spare, may not yet be up at the first.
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
	use("other", func(*testing.T, *lab.Cluster) {})
}
