//go:build full

package tests

import (
	"net/netip"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestCLIReset(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, lab.Config{})
	run(t, ctx, c.Login(), "touch", "old")

	assert.Contains(t, slurmlabFails(t, ctx, "reset", "--name", c.Name(), "-f", labYAML(t, compactYAML("isolated: true"))), "needs a new lab")
	assert.Equal(t, "old", run(t, ctx, c.Login(), "ls"))

	slurmlab(t, ctx, "reset", "--name", c.Name(), "-f", labYAML(t, compactYAML("users: [zoe]")))
	assert.Equal(t, "zoe", slurmlab(t, ctx, "exec", "--name", c.Name(), "--", "srun", "sh", "-c", "ls; whoami"))
}

func TestRunningOutOfNetworksIsExplained(t *testing.T) {
	t.Parallel()
	c, ctx := readOnlyLab(t)
	address, err := netip.ParseAddr(run(t, ctx, c.Login(), "hostname", "-i"))
	require.NoError(t, err)
	onlyItsSubnet := "SLURMLAB_SUBNETS=" + netip.PrefixFrom(address, 22).Masked().String()

	name := labName(t)
	result := slurmlabIn(t, append(os.Environ(), onlyItsSubnet), "up", "--name", name)
	assert.Equal(t, 1, result.code)
	assert.Contains(t, result.stderr, "no Docker network is left")
	assert.ErrorIs(t, lab.Down(ctx, name), lab.ErrNoLab, "nothing is left behind")
}
