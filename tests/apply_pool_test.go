//go:build full

package tests

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestApplyOutlastsANodeThatPowersDownAndUp(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Max: 1, Idle: time.Hour}}})
	outputOf(t, ctx, submit(t, ctx, c, "true"))

	var job *lab.Job
	cfg := c.Config()
	cfg.Conf.Slurm = lab.Settings{"MaxArraySize": {"77"}}
	// Slurm then waits for the node to boot, which its old container never will.
	cfg.Progress = atStep{"slurmctld restarted", func() {
		run(t, ctx, c.As("root").Login(), "scontrol", "update", "NodeName=node1", "State=POWER_DOWN_FORCE")
		require.NoError(t, c.WaitNode(ctx, "node1", lab.NodePoweredDown))
		job = submit(t, ctx, c, "hostname")
		require.NoError(t, c.WaitNode(ctx, "node1", lab.NodePoweringUp))
	}}
	_, err := c.Apply(ctx, cfg)
	require.NoError(t, err)
	assert.Equal(t, "node1\n", outputOf(t, ctx, job))
	assert.Equal(t, "node1.2", launchOn(t, ctx, c, "node1").ID)
}

func TestApplyMendsAConfigThatKillsEveryLaunch(t *testing.T) {
	t.Parallel()
	good := lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Max: 1}}}
	c, ctx := startOwnLab(t, good)
	apply(t, ctx, c, edited(c, func(cfg *lab.Config) {
		cfg.Files = map[string]lab.File{"/usr/sbin/slurmd": {Content: []byte("#!/bin/sh\nexit 1\n"), Executable: true}}
	}))
	job := submit(t, ctx, c, "hostname")
	waitForLaunch(t, ctx, c, "node1", lab.LaunchFailed)
	_, err := c.WaitScaledDown(ctx)
	require.NoError(t, err)

	apply(t, ctx, c, good)
	assert.Equal(t, "node1\n", outputOf(t, ctx, job))
	require.NoError(t, c.Health(ctx))
}
