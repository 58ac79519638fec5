//go:build full

package tests

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestPoolReplacesLostNodeAndLeavesStoppedOnesAlone(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 2, Max: 3, Idle: time.Hour}}})
	assert.Equal(t, "node3\n", outputOf(t, ctx, submit(t, ctx, c, "hostname", "--constraint=dynamic")))
	job, _ := beginGatedJob(t, ctx, c, "--nodelist=node1")
	before := containerIDs(t, ctx, c)

	require.NoError(t, c.Container("node2").Stop(ctx))
	require.NoError(t, c.Container("node3").Kill(ctx))
	behindTheLabsBack(t, ctx, c, "node1", "kill")
	openGate(t, ctx, c)

	waitForLaunch(t, ctx, c, "node1", lab.LaunchLost)
	assert.Equal(t, "node1\n", outputOf(t, ctx, job))
	assert.Equal(t, 1, jobInfoOf(t, ctx, job).Restarts)
	launch, err := c.Container("node1").Launch(ctx)
	require.NoError(t, err)
	assert.Equal(t, "node1.2", launch.ID)
	after := containerIDs(t, ctx, c)
	assert.NotEqual(t, before["node1"], after["node1"])

	// The autoscaler has looked at these two each time that it looked at node1.
	for _, name := range []string{"node2", "node3"} {
		assert.Equal(t, before[name], after[name])
		assert.Equal(t, lab.ContainerStopped, containerStateOf(t, ctx, c, name))
		require.NoError(t, c.Container(name).Start(ctx))
	}
	hosts, err := c.Srun(ctx, "--nodes=3", "hostname")
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"node1", "node2", "node3"}, strings.Fields(hosts))
	assert.NotContains(t, saveBundle(t, ctx, c)["logs/controller/slurmctld.log"], "unexpectedly rebooted")
	assert.Len(t, eventsOfKind(t, ctx, c, lab.EventLost), 1)
}

func TestPoolPowersDownLostNodeAndRemovesOrphans(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Max: 2, Idle: time.Hour}}})
	outputOf(t, ctx, submit(t, ctx, c, "true"))

	// One orphan is of a node that Slurm has powered down, and one of a node that the lab never had.
	const format = `{{.Image}} {{index .Config.Labels "slurmlab.id"}}`
	image, labID, _ := strings.Cut(succeed(t, exec.CommandContext(ctx, "docker", "inspect", "--format", format, containerIDs(t, ctx, c)["node1"])), " ")
	for _, name := range []string{"node2", "stray"} {
		succeed(t, exec.CommandContext(ctx, "docker", "create", "--network=none", "--label=slurmlab.lab="+c.Name(),
			"--label=slurmlab.id="+labID, "--label=slurmlab.role=node", "--label=slurmlab.host="+name, image))
	}
	behindTheLabsBack(t, ctx, c, "node1", "rm", "--force")

	waitForLaunch(t, ctx, c, "node1", lab.LaunchLost)
	history, err := c.WaitScaledDown(ctx)
	require.NoError(t, err)
	assert.Len(t, history.Launches, 1, "nothing is launched in its place")
	assert.Zero(t, history.Final)
	assert.Empty(t, nodeContainers(t, ctx, c))

	assert.Equal(t, "node1\n", outputOf(t, ctx, submit(t, ctx, c, "hostname", "--nodelist=node1")))
}

func TestPoolWithNoCapacityBacksOff(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1, Max: 2, Idle: time.Second}}})
	require.ErrorContains(t, c.SetLaunchFault(ctx, "nodes", forever), `no elastic group "nodes"`)
	require.NoError(t, c.SetLaunchFault(ctx, "node", lab.LaunchFault{NoCapacity: true}))

	// Nothing but the backoff stands between the launches of an always-up node.
	behindTheLabsBack(t, ctx, c, "node1", "kill")
	waitUntilDown(t, ctx, c, "node1", "failed: insufficient capacity")
	first := waitForLaunch(t, ctx, c, "node1.2", lab.LaunchFailed)
	second := waitForLaunch(t, ctx, c, "node1.3", lab.LaunchFailed)
	assert.Equal(t, "insufficient capacity", second.Cause)
	assert.Zero(t, second.Started)

	const delay = time.Second
	require.NoError(t, c.SetLaunchFault(ctx, "node", lab.LaunchFault{Delay: delay}))
	assert.Equal(t, "node1\n", outputOf(t, ctx, submit(t, ctx, c, "hostname", "--constraint=static")))
	last, err := c.Container("node1").Launch(ctx)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, second.Requested.Sub(first.Requested), 2*time.Second)
	assert.GreaterOrEqual(t, last.Requested.Sub(second.Requested), 4*time.Second)
	assert.GreaterOrEqual(t, last.Started.Sub(last.Requested), delay)
}

func TestJobMovesToThePoolThatHasCapacity(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{
		{Name: "cheap", Max: 1, Idle: time.Second},
		{Name: "dear", Max: 1, Idle: time.Hour, Conf: lab.Settings{"Weight": {"9"}}},
	}})
	require.NoError(t, c.SetLaunchFault(ctx, "cheap", lab.LaunchFault{NoCapacity: true}))
	job := submit(t, ctx, c, "hostname")
	assert.Equal(t, "dear1\n", outputOf(t, ctx, job))
	assert.Equal(t, "insufficient capacity", waitForLaunch(t, ctx, c, "cheap1", lab.LaunchFailed).Cause)

	// Each group has its own idle time, and an added node has none.
	require.NoError(t, c.AddNode(ctx, lab.NodeGroup{Name: "extra"}))
	outputOf(t, ctx, submit(t, ctx, c, "true", "--nodelist=extra"))
	require.NoError(t, c.SetLaunchFault(ctx, "cheap", lab.LaunchFault{}))
	require.NoError(t, c.Wait(ctx, "cheap1 to be back in service", func(ctx context.Context) error {
		node, err := c.Node(ctx, "cheap1")
		if err == nil && node.Is(lab.NodeDown) {
			return errors.New(node.Reason)
		}
		return err
	}))
	outputOf(t, ctx, submit(t, ctx, c, "true", "--constraint=cheap"))
	require.NoError(t, c.WaitNode(ctx, "cheap1", lab.NodePoweredDown))
	for _, event := range eventsOfKind(t, ctx, c, lab.EventPowerDown) {
		assert.Equal(t, "cheap1", event.Container)
	}
}

func TestResetAddsAndRemovesPools(t *testing.T) {
	t.Parallel()
	plain := lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 1}}}
	pool := lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Max: 2, Idle: time.Hour}}}
	c, ctx := newLab(t, plain)
	autoscalerIs := func(running bool) {
		t.Helper()
		require.NoError(t, c.Wait(ctx, "the autoscaler to come or go", func(context.Context) error {
			if autoscaler := c.Autoscaler(); autoscaler.Running != running || autoscaler.Needed != running {
				return fmt.Errorf("%+v", autoscaler)
			}
			return nil
		}))
	}
	autoscalerIs(false)

	require.NoError(t, c.Reset(ctx, pool))
	autoscalerIs(true)
	outputOf(t, ctx, submit(t, ctx, c, "true"))
	require.NoError(t, c.SetLaunchFault(ctx, "node", forever))
	submit(t, ctx, c, "true", "--nodelist=node2")
	waitForLaunch(t, ctx, c, "node2", lab.LaunchPending)

	require.NoError(t, c.Reset(ctx, pool))
	history, err := c.History(ctx)
	require.NoError(t, err)
	assert.Zero(t, history)
	assert.Empty(t, nodeContainers(t, ctx, c))
	outputOf(t, ctx, submit(t, ctx, c, "true"))

	require.NoError(t, c.Reset(ctx, plain))
	autoscalerIs(false)
	assert.Equal(t, "node1\n", outputOf(t, ctx, submit(t, ctx, c, "hostname")))
}
