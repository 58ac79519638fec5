package tests

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// fiveSmallNodes is the pool of E1 to E4. Its idle time outlasts the gap between a job and the next.
func fiveSmallNodes() lab.Config {
	return lab.Config{Nodes: []lab.NodeGroup{{Name: "node", Max: 5, CPUs: 4, GPUs: lab.GPUs{"t4": 1}, Type: "small"}}}
}

const noSuchNodes = "Requested node configuration is not available"

// forever holds launches back until the test lets them go.
var forever = lab.LaunchFault{Delay: time.Hour}

func poweredDown(t *testing.T, ctx context.Context, c *lab.Cluster) (nodes []lab.NodeInfo) {
	t.Helper()
	all, err := c.Nodes(ctx)
	require.NoError(t, err)
	for _, node := range all {
		if node.Is(lab.NodePoweredDown) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func assertRefused(t *testing.T, ctx context.Context, c *lab.Cluster, message string, options ...string) {
	t.Helper()
	_, err := c.Submit(ctx, "true", options...)
	var refusal *lab.RefusedError
	if assert.ErrorAs(t, err, &refusal, "%q", options) {
		assert.Contains(t, refusal.Message, message, "%q", options)
	}
}

// releaseTogether lets held jobs of gatedScript go with one command, and returns when all of them run.
func releaseTogether(t *testing.T, ctx context.Context, c *lab.Cluster, jobs ...*lab.Job) {
	t.Helper()
	var ids []string
	for _, job := range jobs {
		ids = append(ids, job.ID)
	}
	run(t, ctx, c.Login(), "scontrol", "release", strings.Join(ids, ","))
	allReach(t, ctx, lab.Running, jobs...)
}

func allReach(t *testing.T, ctx context.Context, state lab.JobState, jobs ...*lab.Job) {
	t.Helper()
	for _, job := range jobs {
		require.NoError(t, job.WaitState(ctx, state))
	}
}

func TestE1E2E3PoolStartsOnlyTheNodesThatJobsCanUse(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, fiveSmallNodes())
	witness := witnessPool(t, ctx, c)

	// E3. The job that pends stays until the end, and must never start a node.
	if c.Version().AtLeast(24, 11) && !c.Version().AtLeast(25, 11) {
		assertRefused(t, ctx, c, noSuchNodes, "--nodes=6") // 24.11 and 25.05 do not let it pend.
	} else {
		require.NoError(t, submit(t, ctx, c, "true", "--nodes=6").WaitReason(ctx, "PartitionNodeLimit"))
	}
	assertRefused(t, ctx, c, noSuchNodes, "--cpus-per-task=5")

	// E2
	asleep := poweredDown(t, ctx, c)
	require.Len(t, asleep, 5)
	for _, node := range asleep {
		assert.Equal(t, 4, node.CPUs)
		assert.Equal(t, lab.GPUs{"t4": 1}, node.GPUs)
		assert.ElementsMatch(t, []string{"node", "small", "dynamic"}, node.Features)
	}
	assert.Empty(t, nodeContainers(t, ctx, c))

	// E1, with the launch held back for as long as it takes to look.
	require.NoError(t, c.SetLaunchFault(ctx, "node", forever))
	a := submit(t, ctx, c, gatedScript)
	b := submit(t, ctx, c, "hostname", "--dependency=afterok:"+a.ID)
	waitForLaunch(t, ctx, c, "node1", lab.LaunchPending)
	require.NoError(t, a.WaitState(ctx, lab.Configuring))
	require.NoError(t, b.WaitReason(ctx, "Dependency"))
	assert.Empty(t, nodeContainers(t, ctx, c))
	require.NoError(t, c.SetLaunchFault(ctx, "node", lab.LaunchFault{}))
	require.NoError(t, a.WaitState(ctx, lab.Running))

	assert.Len(t, poweredDown(t, ctx, c), 4, "E2")
	assert.Equal(t, []string{"node1"}, nodeContainers(t, ctx, c))

	openGate(t, ctx, c)
	assert.Equal(t, "node1\n", outputOf(t, ctx, a))
	assert.Equal(t, "node1\n", outputOf(t, ctx, b))
	witness.scalesDownAfterPeak(ctx, 1)
	assertCleanLogs(t, ctx, c)
}

func TestE3E4PoolGrowsToFitArrayAndParallelJob(t *testing.T) {
	t.Parallel()
	cfg := fiveSmallNodes()
	cfg.Nodes[0].Idle = time.Second
	cfg.Conf.Slurm = lab.Settings{"SelectTypeParameters": {"CR_CPU"}, "EnforcePartLimits": {"ALL"}}
	c, ctx := newLab(t, cfg)
	witness := witnessPool(t, ctx, c)

	assertRefused(t, ctx, c, "Node count specification invalid", "--nodes=6") // E3

	array := submit(t, ctx, c, gatedScript, "--hold", "--array=1-5")
	parallel := submit(t, ctx, c, gatedScript, "--hold", "--ntasks=2", "--cpus-per-task=3")
	releaseTogether(t, ctx, c, array, parallel)
	openGate(t, ctx, c)
	allReach(t, ctx, lab.Completed, array, parallel)

	witness.scalesDownAfterPeak(ctx, 3)
	assertCleanLogs(t, ctx, c)
}

func TestE5E6E7GPUPool(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{Nodes: []lab.NodeGroup{
		{Name: "gpu", Max: 4, CPUs: 32, Memory: 64 * lab.GiB, GPUs: lab.GPUs{"a100": 2}, Idle: time.Second},
	}})
	witness := witnessPool(t, ctx, c)
	// Slurm checks such a job against the nodes as it does any other, and starts none for it.
	const later = "--begin=now+1day"

	// E5. Before 23.11 Slurm writes gres:gpu.
	gpu := "gres/gpu"
	if !c.Version().AtLeast(23, 11) {
		gpu = "gres:gpu"
	}
	shown := func(options ...string) []string {
		job := submit(t, ctx, c, "true", append(options, later)...)
		return strings.Fields(run(t, ctx, c.Login(), "scontrol", "show", "job", job.ID))
	}
	assert.Subset(t, shown("-G", "1", "--cpus-per-gpu", "5"), []string{"TresPerJob=" + gpu + ":1", "CpusPerTres=" + gpu + ":5"})
	assert.Subset(t, shown("--gres=gpu:2", "--cpus-per-gpu", "6"), []string{"TresPerNode=" + gpu + ":2", "CpusPerTres=" + gpu + ":6"})

	// E6
	assertRefused(t, ctx, c, noSuchNodes, later, "--nodes=1", "--ntasks=1", "--gpus-per-task=3")
	assertRefused(t, ctx, c, noSuchNodes, later, "--gres=gpu:3")
	assertRefused(t, ctx, c, noSuchNodes, later, "-G", "9")
	submit(t, ctx, c, "true", later, "--nodes=1", "--ntasks=2", "--gpus-per-task=1")
	submit(t, ctx, c, "true", later, "--gres=gpu:2")
	submit(t, ctx, c, "true", later, "-G", "8", "--gpus-per-node=2")

	// E7
	jobs := []*lab.Job{
		submit(t, ctx, c, gatedScript, "--hold", "-G", "3"),
		submit(t, ctx, c, gatedScript, "--hold", "--ntasks=1", "-G", "1", "--cpus-per-gpu=10"),
		submit(t, ctx, c, gatedScript, "--hold", "--nodes=1", "--gres=gpu:1", "--cpus-per-task=23"),
		submit(t, ctx, c, gatedScript, "--hold", "--ntasks=1", "--cpus-per-task=31"),
	}
	releaseTogether(t, ctx, c, jobs...)
	require.NoError(t, c.Controller().Restart(ctx))
	allReach(t, ctx, lab.Running, jobs...)
	openGate(t, ctx, c)
	allReach(t, ctx, lab.Completed, jobs...)
	for _, job := range jobs {
		assert.Zero(t, jobInfoOf(t, ctx, job).Restarts)
	}

	// The first job takes one CPU on each of two nodes. The second and the last fit beside it, and the third needs a node more.
	witness.scalesDownAfterPeak(ctx, 3)
	assertCleanLogs(t, ctx, c)
}

// waitUntilDown waits until the node is down for a reason that holds the given text.
func waitUntilDown(t *testing.T, ctx context.Context, c *lab.Cluster, name, reason string) {
	t.Helper()
	require.NoError(t, c.Wait(ctx, name+" to be down because "+reason, func(ctx context.Context) error {
		node, err := c.Node(ctx, name)
		if err == nil && (!node.Is(lab.NodeDown) || !strings.Contains(node.Reason, reason)) {
			return fmt.Errorf("it is %s (%s)", node.States, node.Reason)
		}
		return err
	}))
}

func TestE8FailingHookFailsTheLaunchUntilItIsMended(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{
		{Max: 1, Idle: time.Second, PostStart: []string{"/shared/hook", "two words"}},
	}})
	writeHook := func(script string) {
		require.NoError(t, c.Login().WriteFile(ctx, "hook.new", []byte("#!/bin/sh\n"+script), 0o755))
		run(t, ctx, c.Login(), "mv", "hook.new", "hook")
	}
	writeHook(`echo "$SLURMLAB_LAUNCH got $1"; echo no licence >&2; exit 3`)
	job := submit(t, ctx, c, "hostname")

	const cause = "the post-start hook exited with code 3: no licence"
	waitUntilDown(t, ctx, c, "node1", cause)
	assert.Equal(t, cause, waitForLaunch(t, ctx, c, "node1", lab.LaunchFailed).Cause)
	writeHook("echo mended")

	assert.Equal(t, "node1\n", outputOf(t, ctx, job))
	assert.Positive(t, jobInfoOf(t, ctx, job).Restarts)
	history, err := c.WaitScaledDown(ctx)
	require.NoError(t, err)
	failed, mended := history.Launches[0], history.Launches[len(history.Launches)-1]
	assert.WithinRange(t, failed.Removed, failed.Started, mended.Requested)
	assert.Empty(t, nodeContainers(t, ctx, c))

	log, err := c.LaunchLog(ctx, failed.ID, "post-start.log")
	require.NoError(t, err)
	assert.Equal(t, "node1 got two words\nno licence\n", log)
	_, err = c.LaunchLog(ctx, failed.ID, "slurmd.log")
	assert.ErrorIs(t, err, fs.ErrNotExist, "slurmd never started")
	log, err = c.LaunchLog(ctx, mended.ID, "post-start.log")
	require.NoError(t, err)
	assert.Equal(t, "mended\n", log)
}

func TestE14VersionTorqueAndErrorCheck(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{
		Nodes: []lab.NodeGroup{{Max: 1, Idle: time.Hour}},
		Conf:  lab.Conf{Slurm: lab.Settings{"PrologSlurmctld": {"/etc/slurm/prolog"}}},
		Files: map[string]lab.File{"prolog": {
			// It is slow to fail, so that a job that did not wait for it would complete first.
			Content: []byte("#!/bin/sh\necho $SLURM_JOB_ID >>/shared/prologs\n[ $SLURM_JOB_NAME != planted ] || ! sleep 3\n"), Executable: true,
		}},
	})
	image, err := lab.BuildImage(ctx, c.Config())
	require.NoError(t, err)
	assert.Equal(t, image.Slurm.String(), strings.Fields(run(t, ctx, c.Login(), "sinfo", "-V"))[1])

	require.NoError(t, c.Login().WriteFile(ctx, "job.pbs", []byte("#!/bin/sh\n#PBS -N torque\n#PBS -l nodes=1\nhostname\n"), 0o644))
	job := c.Job(run(t, ctx, c.Login(), "qsub", "job.pbs"))
	assert.Equal(t, "node1\n", outputOf(t, ctx, job))
	assert.Equal(t, "torque", jobInfoOf(t, ctx, job).Name)
	assert.Equal(t, job.ID, run(t, ctx, c.Login(), "cat", "prologs"), "the user's PrologSlurmctld runs before the lab's")
	assertCleanLogs(t, ctx, c)

	planted := submit(t, ctx, c, "true", "--job-name=planted", "--no-requeue")
	require.NoError(t, planted.WaitState(ctx, lab.Cancelled), "a PrologSlurmctld that fails still stops its job")
	assert.Regexp(t, `(?i)logs/controller/slurmctld.log: .* error: prolog_?slurmctld`, strings.Join(unexplainedErrors(t, ctx, c), "\n"))
}
