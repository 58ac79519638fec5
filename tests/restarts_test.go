//go:build full

package tests

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestQuickNodeRestartEndsItsYoungJobs(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{})
	once, _ := beginGatedJob(t, ctx, c, "-w", "node1", "--no-requeue")
	again, _ := beginGatedJob(t, ctx, c, "-w", "node1")
	spared, _ := beginGatedJob(t, ctx, c, "-w", "node2")

	require.NoError(t, c.Container("node2").Daemon(lab.Slurmd).Restart(ctx))
	require.NoError(t, c.Container("node1").Restart(ctx))
	assert.NotEqual(t, lab.Running, jobInfoOf(t, ctx, once).State)
	require.NoError(t, once.WaitState(ctx, lab.NodeFail))

	openGate(t, ctx, c)
	assert.Contains(t, outputOf(t, ctx, again), "node1\n")
	assert.Equal(t, 1, jobInfoOf(t, ctx, again).Restarts)
	assert.Equal(t, "node2\n", outputOf(t, ctx, spared))
	assert.Zero(t, jobInfoOf(t, ctx, spared).Restarts, "a job outlives its slurmd")
}

func TestNodesStartedInTheOtherOrderKeepTheirJobs(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{NoAccounting: true})
	addressOf := func(name string) string { return run(t, ctx, c.Container(name), "hostname", "--all-ip-addresses") }
	addresses := map[string]string{"node1": addressOf("node1"), "node2": addressOf("node2")}

	require.NoError(t, c.Container("node1").Stop(ctx))
	require.NoError(t, c.Container("node2").Stop(ctx))
	require.NoError(t, c.Container("node2").Start(ctx))
	require.NoError(t, c.Container("node1").Start(ctx))

	for name, address := range addresses {
		assert.Equal(t, address, addressOf(name))
		assert.Equal(t, name+"\n", outputOf(t, ctx, submit(t, ctx, c, "hostname", "-w", name)))
	}
}

func TestWholeLabComesBackInAnyOrder(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{Nodes: []lab.NodeGroup{{Count: 1}}})
	require.NoError(t, c.AddUser(ctx, "carol"))
	run(t, ctx, c.As("carol").Login(), "touch", "/shared/kept", "/home/carol/kept")
	held := submit(t, ctx, c.As("carol"), "ls /shared/kept ~/kept", "--hold")

	require.NoError(t, c.Login().Kill(ctx))
	require.NoError(t, c.Container("node1").Pause(ctx))
	require.NoError(t, c.Container("node1").Kill(ctx))
	require.NoError(t, c.Controller().Stop(ctx))
	require.NoError(t, c.Accounting().Pause(ctx))
	require.NoError(t, c.Accounting().Stop(ctx))
	// Each starts before the one that it depends on.
	names := []string{"login", "node1", "controller", "accounting"}
	for _, name := range names {
		require.Equal(t, lab.ContainerStopped, containerStateOf(t, ctx, c, name))
	}
	require.NoError(t, c.Health(ctx))
	for _, name := range names {
		require.NoError(t, c.Container(name).Start(ctx))
	}

	run(t, ctx, c.As("root").Login(), "scontrol", "release", held.ID)
	assert.Equal(t, "/home/carol/kept\n/shared/kept\n", outputOf(t, ctx, held))
}

func TestEveryDaemonStopsAndServesAgain(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{Nodes: []lab.NodeGroup{{Count: 1}}})
	for _, each := range []struct {
		container string
		daemon    lab.DaemonName
		program   string
		// request is tried once, with no wait.
		request []string
	}{
		{"login", lab.Munged, "munged", []string{"munge", "-n"}},
		{"node1", lab.Slurmd, "slurmd", []string{"scontrol", "show", "slurmd"}},
		{"controller", lab.Slurmctld, "slurmctld", []string{"sinfo"}},
		{"accounting", lab.Slurmdbd, "slurmdbd", []string{"sacct"}},
		{"accounting", lab.MariaDB, "mariadbd", []string{"sacctmgr", "show", "user"}},
	} {
		t.Run(string(each.daemon), func(t *testing.T) {
			container := c.As("root").Container(each.container)
			daemon := container.Daemon(each.daemon)
			for _, halt := range []func(context.Context) error{daemon.Stop, daemon.Kill} {
				require.NotEmpty(t, processIDs(t, ctx, container, each.program))
				require.NoError(t, halt(ctx))
				assert.Empty(t, processIDs(t, ctx, container, each.program))
				require.NoError(t, halt(ctx), "a second time")
				require.ErrorContains(t, daemon.Pause(ctx), "it is not running")
				require.NoError(t, daemon.Start(ctx))
				run(t, ctx, container, each.request[0], each.request[1:]...)
			}
		})
	}
	assert.Equal(t, []string{"stopped slurmd", "started slurmd", "killed slurmd", "started slurmd"}, journalOf(t, ctx, c, "node1"))

	accounting := c.Accounting()
	require.ErrorContains(t, accounting.Daemon(lab.Slurmd).Stop(ctx), "accounting does not run slurmd, only munged mariadb slurmdbd")
	require.NoError(t, accounting.Daemon(lab.Slurmdbd).Stop(ctx))
	require.NoError(t, accounting.Daemon(lab.MariaDB).Stop(ctx))
	require.ErrorContains(t, accounting.Daemon(lab.Slurmdbd).Start(ctx), "it needs mariadb, which is down")
	require.NoError(t, accounting.Start(ctx))

	assert.Equal(t, "node1\n", outputOf(t, ctx, submit(t, ctx, c, "hostname")))
}

func TestStartRevivesADeadDaemon(t *testing.T) {
	t.Parallel()
	c, ctx := startOwnLab(t, smallestLab)
	node := c.As("root").Container("node1")

	run(t, ctx, node, "bash", "-c", `kill -KILL "$0"`, processIDs(t, ctx, node, "slurmd")[0])
	require.NoError(t, c.Wait(ctx, "the death to be reported", func(ctx context.Context) error {
		err := c.Health(ctx)
		if _, died := errors.AsType[*lab.DeathError](err); died {
			return nil
		}
		return errors.Join(errors.New("no death"), err)
	}))

	run(t, ctx, node, "sh", "-c", "echo NoSuchKey=1 >>/etc/slurm/slurm.conf")
	var death *lab.DeathError
	require.ErrorAs(t, node.Start(ctx), &death)
	assert.Contains(t, death.Log, "NoSuchKey")

	run(t, ctx, node, "sed", "-i", "/NoSuchKey/d", "/etc/slurm/slurm.conf")
	require.NoError(t, node.Start(ctx))
	require.NoError(t, c.Health(ctx))
	assert.Equal(t, "node1\n", outputOf(t, ctx, submit(t, ctx, c, "hostname")))
}
