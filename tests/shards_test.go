//go:build full

package tests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

func TestShards(t *testing.T) {
	t.Parallel()
	cfg := lab.Config{Compact: true, Nodes: []lab.NodeGroup{{Count: 1}}}
	c, ctx := newLab(t, cfg, labtest.RootEngine())
	shares := func(node, gres string, want lab.GPUs) {
		t.Helper()
		out, err := c.Srun(ctx, "--nodelist="+node, "--gres="+gres, "nvidia-smi", "-L")
		require.NoError(t, err, node)
		assert.Equal(t, 1, strings.Count(out, "UUID"), "the shards of a job are of one GPU")
		info, err := c.Node(ctx, node)
		require.NoError(t, err)
		assert.Equal(t, want, info.GPUs, node)
	}

	gpus, err := lab.ParseGPUs("gpu:a100:2,shard:8")
	require.NoError(t, err)
	require.NoError(t, c.AddNode(ctx, lab.NodeGroup{Name: "added", GPUs: gpus}))
	shares("added", "shard:4", lab.GPUs{"a100": 2})

	cfg.Nodes = append(cfg.Nodes,
		lab.NodeGroup{Name: "mixed", GPUs: lab.GPUs{"a100": 2, "t4": 1}, Shards: 8},
		lab.NodeGroup{Name: "pool", Max: 1, GPUs: lab.GPUs{"": 2}, Shards: 8})
	_, err = c.Apply(ctx, cfg)
	require.NoError(t, err)
	shares("pool1", "shard:4", lab.GPUs{"": 2})

	require.NoError(t, c.Container("mixed1").GPU(0).Take(ctx))
	require.NoError(t, c.Container("mixed1").GPU(2).Take(ctx))
	assert.ErrorContains(t, c.Container("mixed1").GPU(1).Take(ctx), "it is the node's last")
	require.NoError(t, c.Container("mixed1").GPU(0).Return(ctx))
	require.NoError(t, c.Container("mixed1").GPU(2).Return(ctx))
	shares("mixed1", "shard:t4:3", lab.GPUs{"a100": 2, "t4": 1})
}
