package tests

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestConfigReachesSlurm(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{
		Nodes: []lab.NodeGroup{
			{Names: "r01n[001-002]", Name: "rack", CPUs: 48, Memory: 512 * lab.GiB, Features: []string{"fast"}, Partition: "big"},
			{Name: "gen5", Partition: "small", Conf: lab.Settings{"Weight": {"7"}}},
		},
		Partitions: []lab.PartitionConfig{{Name: "short", Groups: []string{"rack", "gen5"}, Conf: lab.Settings{"MaxTime": {"10"}}}},
		Conf: lab.Conf{
			Slurm: lab.Settings{
				"ClusterName": {"mars"}, "enforcepartlimits": {"ALL"}, "SchedulerParameters+": {"bf_interval=2,bf_continue"},
				"AcctGatherProfileType": {"acct_gather_profile/hdf5"}, "KillWait": nil, "SrunProlog": {"/opt/say #1"},
			},
			Cgroup:     lab.Settings{"AllowedRAMSpace": {"90"}},
			AcctGather: lab.Settings{"ProfileHDF5Dir": {"/shared"}},
			Slurmdbd:   lab.Settings{"TrackWCKey": {"yes"}},
		},
		Files: map[string]lab.File{
			"/opt/say #1": {Content: []byte("#!/bin/sh\necho prolog\n"), Executable: true},
			"notes/a.txt": {Content: []byte("noted")},
		},
	})

	config := run(t, ctx, c.Login(), "sh", "-c", "scontrol show config; sacctmgr show config")
	for key, value := range map[string]string{
		"ClusterName": "mars", "EnforcePartLimits": "ALL", "KillWait": "30 sec", "TrackWCKey": "[Yy]es",
		"SchedulerParameters": "batch_sched_delay=0,.*bf_interval=2,bf_continue.*", "AllowedRAMSpace": `90\.0%`,
	} {
		assert.Regexp(t, regexp.MustCompile(`(?m)^`+key+` += `+value+`$`), config)
	}
	out, err := c.Srun(ctx, "-C", "fast", "-c", "48", "cat", "/etc/slurm/notes/a.txt", "/etc/slurm/acct_gather.conf")
	require.NoError(t, err)
	assert.Equal(t, "prolog\nnotedProfileHDF5Dir=/shared", out)

	node, err := c.Node(ctx, "r01n002")
	require.NoError(t, err)
	assert.Equal(t, 48, node.CPUs)
	assert.Equal(t, 512*lab.GiB, node.Memory)
	assert.ElementsMatch(t, []string{"big", "short"}, node.Partitions)
	node, err = c.Node(ctx, "gen51")
	require.NoError(t, err)
	assert.Equal(t, "7", node.Fields.Get("Weight"))

	partitions, err := c.Partitions(ctx)
	require.NoError(t, err)
	require.Len(t, partitions, 3)
	for _, partition := range partitions {
		assert.Equal(t, partition.Name == "big", partition.Default, partition.Name)
	}
	var refused *lab.RefusedError
	_, err = c.Submit(ctx, "true", "-p", "short", "--time=11")
	assert.ErrorAs(t, err, &refused)

	assert.Regexp(t, `^slurm(-wlm)? `+regexp.QuoteMeta(c.Version().String()), run(t, ctx, c.Login(), "sinfo", "-V"))
	_, err = c.Container("gen51").ReadFile(ctx, "/sys/fs/cgroup/cgroup.controllers")
	assert.Equal(t, c.CgroupVersion() == 2, err == nil)
}

func TestFileInASharedFolderIsRefused(t *testing.T) {
	t.Parallel()
	_, err := lab.Start(limited(t), lab.Config{Shared: []string{"/data"}, Files: map[string]lab.File{"/data/input": {}}})
	assert.ErrorContains(t, err, "/data/input is in the shared folder /data")
}

func TestDaemonThatDiesAtStartExplainsItself(t *testing.T) {
	t.Parallel()
	bad := lab.Settings{"NoSuchKey": {"1"}}
	for daemon, conf := range map[lab.DaemonName]lab.Conf{lab.Slurmctld: {Slurm: bad}, lab.Slurmdbd: {Slurmdbd: bad}} {
		t.Run(string(daemon), func(t *testing.T) {
			ctx, name := limited(t), labName(t)
			_, err := lab.Up(ctx, name, lab.Config{Conf: conf})
			var death *lab.DeathError
			require.ErrorAs(t, err, &death)
			assert.Equal(t, daemon, death.Daemon)
			assert.Regexp(t, `(?s)NoSuchKey.*fatal`, death.Log)
			assert.ErrorIs(t, lab.Down(ctx, name), lab.ErrNoLab, "nothing is left behind")
		})
	}
}
