//go:build full

package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

func TestSlurmGetsWhatWasTyped(t *testing.T) {
	t.Parallel()
	ctx := labtest.Context(t)
	var progress strings.Builder
	cfg := lab.Config{
		Compact: true, NoAccounting: true, Progress: &progress,
		Nodes:      []lab.NodeGroup{{GPUs: lab.GPUs{"gpu": 2}}},
		Partitions: []lab.PartitionConfig{{Name: "main", Conf: lab.Settings{"AllowGroups": {"u0", "u1"}}}},
		Conf:       lab.Conf{Slurm: lab.Settings{"PrivateData": {"jobs", "usage"}, "KilWait": nil}},
	}
	for i := range 2000 {
		cfg.Users = append(cfg.Users, fmt.Sprint("u", i))
	}
	c, err := lab.Start(ctx, cfg)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	shell := func(script string) string {
		out, err := c.Login().Run(ctx, "sh", "-c", script)
		require.NoError(t, err)
		return out
	}
	assert.Equal(t, "gpu:2 u0,u1", shell("sinfo -h -o '%G %g'"))
	assert.Contains(t, shell("scontrol show config | grep PrivateData"), "jobs,usage")
	assert.Equal(t, "u1999 u1999 755", shell("stat -c '%U %G %a' /home/u1999"))

	cfg.Users = cfg.Users[:1000]
	_, err = c.Apply(ctx, cfg)
	require.NoError(t, err)
	assert.Equal(t, "1000\n1000", shell("grep -c '^u[0-9]' /etc/passwd; grep -c '^u[0-9]' /etc/group"))
	require.NoError(t, c.Reset(ctx, cfg))
	assert.Equal(t, 3, strings.Count(progress.String(), "slurmlab: warning: conf.slurm.KilWait removes nothing"))
}
