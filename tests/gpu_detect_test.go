//go:build full

package tests

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

func TestSlicesAndAutoDetect(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{
		{Name: "mig", GPUs: lab.GPUs{"a100_1g.5gb": 2, "a100_3g.20gb": 1, "t4": 1}},
		{Name: "found", GPUs: lab.GPUs{"a100": 2, "t4": 1}, Gres: []string{"AutoDetect=nvidia", "Name=gpu Type=a100 Count=2"}},
		{Name: "pool", Max: 1, GPUs: lab.GPUs{"2g.10gb": 2}, Gres: []string{"AutoDetect=nvml"}},
		{Name: "plain", GPUs: lab.GPUs{"a100": 2, "t4": 1}},
	}}, labtest.RootEngine(), labtest.Slurm(24, 11))
	// inJob returns a task's CUDA_VISIBLE_DEVICES, and what nvidia-smi lists there.
	inJob := func(t *testing.T, node string, options ...string) (visible []string, listed string) {
		t.Helper()
		out, err := c.Srun(ctx, append(options, "--nodelist="+node, "sh", "-c", "echo $CUDA_VISIBLE_DEVICES; nvidia-smi -L")...)
		require.NoError(t, err)
		variable, listed, _ := strings.Cut(out, "\n")
		return strings.Split(variable, ","), listed
	}
	slicesIn := func(listed, profile string) (uuids []string) {
		for _, match := range regexp.MustCompile(`(?m)^  MIG `+profile+` +Device +\d: \(UUID: (MIG-\S{36})\)$`).FindAllStringSubmatch(listed, -1) {
			uuids = append(uuids, match[1])
		}
		return uuids
	}

	t.Run("a job's variable names the slices that it can open", func(t *testing.T) {
		ofNode := run(t, ctx, c.Container("mig1"), "nvidia-smi", "-L")
		require.Len(t, slices.Compact(slicesIn(ofNode, `\S+`)), 3)
		for profile, count := range map[string]string{"1g.5gb": "2", "3g.20gb": "1"} {
			visible, listed := inJob(t, "mig1", "--gres=gpu:a100_"+profile+":"+count)
			assert.Equal(t, slicesIn(ofNode, profile), visible)
			assert.Equal(t, visible, slicesIn(listed, `\S+`))
			assert.Equal(t, 1, strings.Count(listed, "UUID: GPU-"), listed)
		}
		visible, listed := inJob(t, "mig1", "--gres=gpu:t4:1")
		assert.Regexp(t, `^GPU `+visible[0]+`: t4 \S+ \S+$|^GPU 0: t4 \(UUID: `+visible[0]+`\)$`, listed)

		visible, listed = inJob(t, "pool1", "--gres=gpu:2g.10gb:1")
		assert.Equal(t, visible, slicesIn(listed, "2g.10gb"))
	})

	t.Run("AutoDetect finds GPUs that gres.conf does not list", func(t *testing.T) {
		for _, binding := range []string{"closest", "single:1"} {
			tasksOn := func(node string) []string {
				out, err := c.Srun(ctx, "--nodelist="+node, "--ntasks=2", "--gres=gpu:3", "--gpu-bind="+binding, "--label",
					"sh", "-c", "echo $CUDA_VISIBLE_DEVICES $(nvidia-smi --query-gpu=name,pci.bus --format=csv,noheader)")
				require.NoError(t, err)
				return strings.Split(out, "\n")
			}
			assert.ElementsMatch(t, tasksOn("plain1"), tasksOn("found1"), binding)
		}
		devices := func(node string) string {
			return run(t, ctx, c.Container(node), "find", "/dev", "-name", "nvidia*", "-xtype", "c", "-printf", "x")
		}
		assert.Equal(t, "xxx", devices("found1"))
		assert.Empty(t, devices("plain1"))
		assert.NotContains(t, run(t, ctx, c.As("root").Container("plain1"), "cat", "/var/log/slurm/slurmd.log"), "fake_gpus.conf")

		require.NoError(t, c.Container("found1").GPU(2).Take(ctx))
		assert.Equal(t, "xx", devices("found1"))
		require.NoError(t, c.Container("found1").GPU(2).Return(ctx))
		visible, _ := inJob(t, "found1", "--gres=gpu:3")
		assert.Equal(t, []string{"0", "1", "2"}, visible)
	})
}
