package tests

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

func gpuLab() lab.Config {
	return lab.Config{Nodes: []lab.NodeGroup{{Name: "gpu", GPUs: lab.GPUs{"a100": 2, "t4": 1}}}}
}

var gpuUUIDs = []string{"nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"}

func TestFakeGPUs(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, gpuLab(), labtest.RootEngine())
	node := c.Container("gpu1")
	uuids := strings.Fields(run(t, ctx, node, gpuUUIDs[0], gpuUUIDs[1:]...))
	require.Len(t, uuids, 3)

	t.Run("a node has several types", func(t *testing.T) {
		info, err := c.Node(ctx, "gpu1")
		require.NoError(t, err)
		assert.Equal(t, lab.GPUs{"a100": 2, "t4": 1}, info.GPUs)
		assert.Equal(t, "index, name\n0, a100\n1, a100\n2, t4", run(t, ctx, node, "nvidia-smi", "--query-gpu", "index,name", "--format=csv"))
		assert.Regexp(t, `^GPU-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`, uuids[0])
		assert.NotEqual(t, uuids[0], uuids[1])
	})

	t.Run("a job sees only its own", func(t *testing.T) {
		out, err := c.Srun(ctx, "--gres=gpu:t4:1", "nvidia-smi", "-L")
		require.NoError(t, err)
		assert.Equal(t, "GPU 0: t4 (UUID: "+uuids[2]+")", out)

		out, err = c.Srun(ctx, "--gres=gpu:t4:1", "nvidia-smi", "-i", "0", "--query-gpu=memory.total,compute_cap,pci.bus_id", "--format=csv,noheader")
		require.NoError(t, err)
		assert.Equal(t, "15360 MiB, 7.5, 00000000:03:00.0", out)

		// The answer comes from the devices, not from the environment.
		job := submit(t, ctx, c, "env -i /usr/local/bin/"+strings.Join(gpuUUIDs, " "), "--gres=gpu:a100:2")
		assert.Equal(t, uuids[:2], strings.Fields(outputOf(t, ctx, job)))

		out, err = c.Srun(ctx, "nvidia-smi", "-L")
		var exit *lab.ExitError
		require.ErrorAs(t, err, &exit)
		assert.Equal(t, 6, exit.Code)
		assert.Equal(t, "No devices were found", out)
	})

	t.Run("nvidia-smi owns up to what it is", func(t *testing.T) {
		assert.Contains(t, run(t, ctx, node, "nvidia-smi", "--help"), "stand-in")
		_, err := node.Run(ctx, "nvidia-smi", "--gpu-reset")
		assert.ErrorContains(t, err, "(stand-in): the option --gpu-reset is not supported")
	})

	t.Run("the devices reach no device of the host", func(t *testing.T) {
		majors := strings.Fields(run(t, ctx, node, "sh", "-c", "stat --format=%Hr /dev/tty[0-9]* | uniq"))
		require.Len(t, majors, 1)
		// /proc/devices lists the drivers of the host's kernel.
		drivers, _, _ := strings.Cut(run(t, ctx, node, "cat", "/proc/devices"), "Block devices")
		require.Regexp(t, `(?m)^ *1 mem$`, drivers)
		require.NotRegexp(t, `(?m)^ *`+majors[0]+` `, drivers)
		_, err := c.As("root").Container("gpu1").Run(ctx, "head", "-c0", "/dev/tty0")
		assert.ErrorContains(t, err, "No such device or address")
	})
}

func TestGPUIsTakenAndReturned(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, gpuLab())
	node := c.Container("gpu1")
	listed := func() []string { return strings.Fields(run(t, ctx, node, gpuUUIDs[0], gpuUUIDs[1:]...)) }
	all := listed()

	require.ErrorContains(t, node.GPU(3).Take(ctx), "its GPUs are 0 to 2")
	require.ErrorContains(t, c.Login().GPU(0).Take(ctx), "it has no GPU")

	require.NoError(t, node.GPU(0).Take(ctx))
	info, err := c.Node(ctx, "gpu1")
	require.NoError(t, err)
	assert.True(t, info.Is(lab.NodeDrain), info.States)
	assert.Contains(t, info.Reason, "gres/gpu count")
	assert.Equal(t, all[1:], listed())
	job := submit(t, ctx, c, "true", "--gres=gpu:t4:1")

	require.NoError(t, node.Restart(ctx))
	assert.Equal(t, all[1:], listed(), "a restart mends no card")
	require.NoError(t, job.WaitState(ctx, lab.Pending))

	require.NoError(t, node.GPU(0).Return(ctx))
	require.NoError(t, job.WaitState(ctx, lab.Completed))
	assert.Equal(t, "3\n", outputOf(t, ctx, submit(t, ctx, c, "nvidia-smi -L | wc -l", "--gres=gpu:3")))
	assert.Equal(t, []string{"gpu-taken 0", "stopped slurmd", "started slurmd", "stopped", "started",
		"gpu-returned 0", "stopped slurmd", "started slurmd"}, journalOf(t, ctx, c, "gpu1"))
}
