package tests

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

func TestD1StepRunsInItsOwnCgroup(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{}, labtest.CgroupV2())

	check := func(when string) {
		const report = `echo "$SLURM_JOB_ID"; cat /proc/self/cgroup`
		lines := strings.Split(outputOf(t, ctx, submit(t, ctx, c, "srun true; srun sh -c '"+report+"'", "--nodelist=node1")), "\n")
		require.Len(t, lines, 3, when)
		job := "job_" + lines[0]
		if c.Version().AtLeast(26, 5) { // which names the cgroup by the job's SLUID
			job = run(t, ctx, c.Login(), "squeue", "--noheader", "--states=all", "--jobs="+lines[0], "--Format=sluid:0")
		}
		assert.Regexp(t, `^0::/system\.slice/(node1_)?slurmstepd\.scope/`+job+`/step_1/user/task_0$`, lines[1], when)
	}
	check("after the first start")
	require.NoError(t, c.Container("node1").Restart(ctx))
	check("after a restart of the container")
}

func TestResetRemovesJobCgroups(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{})
	steps := func() string {
		return run(t, ctx, c.Container("node1"), "find", "/sys/fs/cgroup", "-type", "d", "-name", "step_*")
	}
	submit(t, ctx, c, "touch started; sleep infinity", "--nodelist=node1")
	require.NoError(t, c.Wait(ctx, "the job's script to start", func(ctx context.Context) error {
		_, err := c.Login().ReadFile(ctx, "started")
		return err
	}))
	require.NotEmpty(t, steps())

	require.NoError(t, c.Reset(ctx, c.Config()))

	assert.Empty(t, steps())
	require.NoError(t, submit(t, ctx, c, "srun true", "--nodelist=node1").WaitState(ctx, lab.Completed))
}

func TestD2JobThatOutgrowsItsMemoryIsKilled(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{})
	const fill = "dd if=/dev/zero of=/dev/null bs=128M count=1 iflag=fullblock status=none"

	greedy := submit(t, ctx, c, fill, "--mem=64M", "--nodelist=node1")
	require.NoError(t, greedy.WaitState(ctx, lab.OutOfMemory))

	require.NoError(t, c.WaitNode(ctx, "node1", lab.NodeIdle))
	withRoom := submit(t, ctx, c, fill, "--mem=256M", "--nodelist=node1")
	require.NoError(t, withRoom.WaitState(ctx, lab.Completed))
	require.NoError(t, c.Health(ctx))
}

func TestD3JobsAreDeniedEachOthersGPU(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{Nodes: []lab.NodeGroup{{Count: 2, GPUs: lab.GPUs{"a100": 2}}}}, labtest.RootEngine())
	// No driver is behind a fake GPU, so an open that the cgroup allows fails with ENXIO.
	const (
		allowed = "No such device or address"
		denied  = "Operation not permitted"
		script  = `echo "gpus=$SLURM_JOB_GPUS visible=$CUDA_VISIBLE_DEVICES"
for device in /dev/tty0 /dev/tty1; do error=$(cat $device 2>&1); echo "${error#cat: }"; done
touch "probed-$SLURM_JOB_ID"
until set -- probed-*; (($# == 2)); do sleep 0.1; done`
	)

	first := submit(t, ctx, c, script, "--gres=gpu:1", "--nodelist=node1")
	second := submit(t, ctx, c, script, "--gres=gpu:1", "--nodelist=node1")

	const want = "gpus=%d visible=0\n/dev/tty0: %s\n/dev/tty1: %s\n"
	assert.ElementsMatch(t,
		[]string{fmt.Sprintf(want, 0, allowed, denied), fmt.Sprintf(want, 1, denied, allowed)},
		[]string{outputOf(t, ctx, first), outputOf(t, ctx, second)})
}

// usableCPUs counts the host's CPUs that a job of that many may run on.
func usableCPUs(t *testing.T, ctx context.Context, c *lab.Cluster, cpus int) int {
	t.Helper()
	count, err := strconv.Atoi(strings.TrimSpace(outputOf(t, ctx, submit(t, ctx, c, "nproc", fmt.Sprint("--cpus-per-task=", cpus)))))
	require.NoError(t, err)
	return count
}

func TestAffinityBindsAnotherUsersTask(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{NoAccounting: true, Nodes: smallestLab.Nodes, Conf: lab.Conf{Slurm: lab.Settings{"TaskPlugin": {"task/cgroup,task/affinity"}}}})
	out, err := c.Srun(ctx, "--cpu-bind=threads", "nproc")
	require.NoError(t, err)
	assert.Equal(t, "1", out)
}

func TestCoresAreConstrainedOnlyOnRequest(t *testing.T) {
	t.Parallel()
	const declared = 1024
	for name, settings := range map[string]lab.Settings{"default": nil, "constrained": {"ConstrainCores": {"yes"}}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, ctx := newLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1, CPUs: declared}}, Conf: lab.Conf{Cgroup: settings}})
			host, err := strconv.Atoi(run(t, ctx, c.Container("node1"), "nproc"))
			require.NoError(t, err)
			require.Less(t, host, declared)

			small := host
			if settings != nil {
				small = 1
			}
			assert.Equal(t, small, usableCPUs(t, ctx, c, 1))
			assert.Equal(t, host, usableCPUs(t, ctx, c, declared))
		})
	}
}
