//go:build full

package tests

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestApplyChangesARunningLab(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{
		Nodes: []lab.NodeGroup{{Name: "gpu", GPUs: lab.GPUs{"a100": 2}}, {Name: "old"}},
		Files: map[string]lab.File{"/opt/old": {Content: []byte("old")}},
	})
	require.NoError(t, c.AddUser(ctx, "guest"))
	require.NoError(t, c.AddNode(ctx, lab.NodeGroup{Name: "added"}))
	onGPU, _ := beginGatedJob(t, ctx, c, "--gres=gpu:a100:1")
	onAdded, _ := beginGatedJob(t, ctx, c.As("guest"), "--nodelist=added")
	bobsID := run(t, ctx, c.Login(), "id", "-u", "bob")

	cfg := lab.Config{
		Users: []string{"alice", "carol"},
		Nodes: []lab.NodeGroup{
			{Name: "gpu", GPUs: lab.GPUs{"h100": 4}, CPUs: 8, Features: []string{"fast"}, Conf: lab.Settings{"Weight": {"7"}}},
			{Name: "cpu", Partition: "short"},
			{Name: "cloud", Max: 2, Partition: "short"},
		},
		Partitions: []lab.PartitionConfig{{Name: "short", Conf: lab.Settings{"MaxTime": {"10"}}}},
		Conf: lab.Conf{
			Slurm:      lab.Settings{"JobSubmitPlugins": {"lua"}, "AccountingStorageEnforce": {"associations"}, "AcctGatherProfileType": {"acct_gather_profile/hdf5"}},
			Cgroup:     lab.Settings{"AllowedRAMSpace": {"90"}},
			AcctGather: lab.Settings{"ProfileHDF5Dir": {"/shared/profiles"}},
			Slurmdbd:   lab.Settings{"PurgeJobAfter": {"7days"}},
		},
		Files: map[string]lab.File{"job_submit.lua": {Content: []byte(`
			function slurm_job_submit(job) job.comment = "seen by Lua"; return slurm.SUCCESS end
			function slurm_job_modify() return slurm.SUCCESS end`)}},
	}
	untouched := footprint(t, ctx, c)
	preview, err := c.Preview(ctx, laidOut(cfg))
	require.NoError(t, err)
	require.Equal(t, untouched, footprint(t, ctx, c), "a preview changes nothing")

	changes := apply(t, ctx, c, cfg)
	assert.Equal(t, preview, changes)
	assert.True(t, strings.HasSuffix(changes.String(), `users: alice bob -> alice carol
restart slurmdbd, slurmctld, slurmd
launch cpu1
remove old1
keep the launch spec of gpu1`), changes.String())
	assert.NotEqual(t, untouched["accounting"], footprint(t, ctx, c)["accounting"])
	assertUndisturbed(t, ctx, onGPU)
	assertUndisturbed(t, ctx, onAdded)

	assert.ElementsMatch(t, []string{"gpu1", "cpu1", "added"}, nodeContainers(t, ctx, c))
	gpu := slurmsViewOf(t, ctx, c, "gpu1")
	assert.Equal(t, lab.GPUs{"a100": 2}, gpu.GPUs, "a running node keeps its hardware")
	assert.Contains(t, gpu.Features, "fast", "and takes the rest")
	assert.Equal(t, "7", gpu.Fields.Get("Weight"))
	assert.Contains(t, run(t, ctx, c.Login(), "scontrol", "show", "partition", "short"), "MaxTime=00:10:00")
	assert.Regexp(t, `PurgeJobAfter += 7 days`, run(t, ctx, c.Login(), "sacctmgr", "show", "config"))
	assert.Regexp(t, `(?s)/shared/profiles.*AllowedRAMSpace += 90`, run(t, ctx, c.Login(), "scontrol", "show", "config"))
	_, err = c.Container("gpu1").ReadFile(ctx, "/opt/old")
	assert.ErrorIs(t, err, fs.ErrNotExist)
	_, err = c.Container("gpu1").Run(ctx, "id", "bob")
	assert.ErrorContains(t, err, "no such user")
	assert.NotEqual(t, bobsID, run(t, ctx, c.Login(), "id", "-u", "carol"), "bob's files are not carol's")
	assert.ElementsMatch(t, []string{"alice", "carol", "guest", "root"}, strings.Fields(run(t, ctx, c.Login(), "sacctmgr", "-nP", "show", "user", "format=user")))

	job := submit(t, ctx, c.As("carol"), "srun sh -c 'echo $(id -un) $(hostname)' | sort", "--partition=short", "--nodelist=cpu1,cloud1")
	assert.Equal(t, "carol cloud1\ncarol cpu1\n", outputOf(t, ctx, job))
	assert.Equal(t, "seen by Lua", jobInfoOf(t, ctx, job).Fields.Get("Comment"))
	openGate(t, ctx, c)
	assert.Equal(t, "gpu1\n", outputOf(t, ctx, onGPU))
	assert.Equal(t, "added\n", outputOf(t, ctx, onAdded))

	require.NoError(t, c.Reset(ctx, c.Config()))
	assert.Equal(t, lab.GPUs{"h100": 4}, slurmsViewOf(t, ctx, c, "gpu1").GPUs, "a reset makes every node new")
}
