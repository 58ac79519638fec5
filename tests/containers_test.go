//go:build full

package tests

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestContainerFailsWithoutTheKey(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, smallestLab)
	run(t, ctx, c.Login(), "sh", "-c", `mkdir bundle && echo '{"root": {"path": "rootfs"}}' >bundle/config.json`)
	bundles := []string{"/shared/bundle"}
	if c.Version().AtLeast(23, 2) { // 22.05 first reads the bundle, and fails in its own words.
		bundles = append(bundles, "/missing")
	}
	for _, bundle := range bundles {
		_, err := c.Srun(ctx, "--container="+bundle, "touch", "/shared/ran")
		require.ErrorContains(t, err, "containers: true")

		job := submit(t, ctx, c, "touch /shared/ran", "--container="+bundle, "--output=/shared/out")
		require.NoError(t, job.WaitState(ctx, lab.Failed))
		assert.Contains(t, run(t, ctx, c.Login(), "cat", "out"), "containers: true")
	}
	_, err := c.Login().Run(ctx, "salloc", "--container=/shared/bundle", "touch", "ran")
	require.ErrorContains(t, err, "--container requires")
	run(t, ctx, c.Login(), "srun", "test", "!", "-e", "ran")
}
