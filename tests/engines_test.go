//go:build full

package tests

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// askEngine asks the engine itself what it is, and not the lab.
func askEngine(t *testing.T) (rootless, podman bool) {
	t.Helper()
	witness := engineWitness(t)
	answer, err := witness.Info(t.Context(), client.InfoOptions{})
	require.NoError(t, err)
	version, err := witness.ServerVersion(t.Context(), client.ServerVersionOptions{})
	require.NoError(t, err)
	for _, part := range version.Components {
		podman = podman || strings.Contains(part.Name, "Podman")
	}
	return slices.Contains(answer.Info.SecurityOptions, "name=rootless"), podman
}

// Each part is something in which Podman, or a rootless engine, is not like Docker as root.
func TestEnginesDifferencesDoNotShow(t *testing.T) {
	t.Parallel()
	rootless, _ := askEngine(t)
	var progress strings.Builder
	c, ctx := startOwnLab(t, laidOut(lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1, GPUs: lab.GPUs{"a100": 2}}}, Progress: &progress}))
	node := c.Container("node1")

	t.Run("a GPU is scheduled, and the other is denied unless the lab says so", func(t *testing.T) {
		out, err := c.Srun(ctx, "--gres=gpu:1", "sh", "-c", "echo $SLURM_STEP_GPUS $(nvidia-smi -L | wc -l)")
		require.NoError(t, err)
		const warning = "GPUs are scheduled but cannot be denied"
		assert.Equal(t, map[bool]string{false: "0 1", true: "0 2"}[rootless], out)
		assert.Equal(t, rootless, strings.Contains(progress.String(), warning), progress.String())
		assert.Equal(t, rootless, strings.Contains(warningsOf(t, ctx, c), warning))
	})

	t.Run("an srun that outgrows its memory ends", func(t *testing.T) {
		_, err := c.Srun(ctx, "--mem=64M", "dd", "if=/dev/zero", "of=/dev/null", "bs=128M", "count=1", "iflag=fullblock")
		assert.ErrorContains(t, err, "Out Of Memory")
	})

	t.Run("a node may have more than 2,048 processes", func(t *testing.T) {
		assert.NotContains(t, strings.Fields(run(t, ctx, node, "sh", "-c", "cat /sys/fs/cgroup/pids.max /sys/fs/cgroup/pids/pids.max; true")), "2048")
	})

	t.Run("an empty shared folder stays writable over a restart", func(t *testing.T) {
		require.NoError(t, node.Restart(ctx))
		_, err := c.Srun(ctx, "touch", "/shared/mine")
		assert.NoError(t, err)
	})

	t.Run("a node stays isolated while it is down, and has its name after", func(t *testing.T) {
		if sharesContainers() {
			t.Skip("needs a node with a network of its own")
		}
		require.NoError(t, node.Isolate(ctx))
		require.NoError(t, node.Kill(ctx))
		containers, err := c.Containers(ctx)
		require.NoError(t, err)
		assert.True(t, containers[len(containers)-1].Isolated)
		require.NoError(t, node.Rejoin(ctx))
		require.NoError(t, node.Start(ctx))

		// Podman is still cleaning up when the kill returns.
		for _, verb := range []func(context.Context) error{node.Kill, node.Isolate, node.Rejoin, node.Start} {
			require.NoError(t, verb(ctx))
		}

		names := run(t, ctx, c.Login(), "getent", "-s", "files", "hosts", "node1")
		require.NoError(t, node.Isolate(ctx))
		require.NoError(t, node.Rejoin(ctx))
		assert.Equal(t, names, run(t, ctx, node, "getent", "-s", "files", "hosts", "node1"))
	})
}
