//go:build full

package tests

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// pruneLab removes a lab's containers and its network behind its back, and leaves its volumes.
func pruneLab(t *testing.T, ctx context.Context, name string) {
	t.Helper()
	docker := func(args ...string) []string {
		return strings.Fields(succeed(t, exec.CommandContext(ctx, "docker", args...)))
	}
	filter := "--filter=label=slurmlab.lab=" + name
	docker(append([]string{"rm", "--force"}, docker("ps", "--all", "--quiet", filter)...)...)
	docker(append([]string{"network", "rm"}, docker("network", "ls", "--quiet", filter)...)...)
}

// assertLost checks, with no wait, that a job is no longer in its first run.
func assertLost(t *testing.T, ctx context.Context, job *lab.Job) {
	t.Helper()
	info := jobInfoOf(t, ctx, job)
	assert.True(t, info.State != lab.Running || info.Restarts > 0, "job %s is RUNNING with no process", job.ID)
}

func TestUpRepairsACompactLabAfterTheEngine(t *testing.T) {
	t.Parallel()
	c, ctx := upLab(t, "{compact: true, accounting: false, nodes: [{count: 1}]}")
	once, _ := beginGatedJob(t, ctx, c, "--no-requeue")
	again, _ := beginGatedJob(t, ctx, c)

	behindTheLabsBack(t, ctx, c, "node1", "restart")
	slurmlab(t, ctx, "up", "--name", c.Name())
	assertLost(t, ctx, once)
	assertLost(t, ctx, again)
	require.NoError(t, once.WaitState(ctx, lab.NodeFail))
	require.NoError(t, c.WaitNode(ctx, "node1", lab.NodeIdle))

	run(t, ctx, c.Login(), "sh", "-c", "echo kept | tee /shared/file >~/file")
	awaitSaved(t, ctx, c)
	pruneLab(t, ctx, c.Name())
	slurmlab(t, ctx, "up", "--name", c.Name())
	assert.Equal(t, "kept\nkept", run(t, ctx, c.Login(), "srun", "sh", "-c", "cat /shared/file ~/file"))
	assert.False(t, jobInfoOf(t, ctx, again).State.Final(), "the queue is kept")

	// An empty volume must not pass for the lab's.
	pruneLab(t, ctx, c.Name())
	volumes := succeed(t, exec.CommandContext(ctx, "docker", "volume", "ls", "--quiet", "--filter=label=slurmlab.lab="+c.Name()))
	succeed(t, exec.CommandContext(ctx, "docker", "volume", "rm", strings.TrimSuffix(strings.Fields(volumes)[0], ".0")+".1"))
	assert.Contains(t, slurmlabFails(t, ctx, "up", "--name", c.Name()), "the volume of /home is gone too")
}

func TestJobsEndWithANodeThatBootedUnseen(t *testing.T) {
	t.Parallel()
	// With so long a timeout, Slurm notices nothing by itself.
	c, ctx := startOwnLab(t, lab.Config{
		NoAccounting: true, Conf: lab.Conf{Slurm: lab.Settings{"SlurmdTimeout": {"300"}}},
		Nodes: []lab.NodeGroup{{Count: 1}, {Name: "p", Count: 2, PerContainer: 2}},
	})
	repair := func() {
		_, err := c.Repair(ctx)
		require.NoError(t, err)
	}
	old, _ := beginGatedJob(t, ctx, c, "-w", "node1")
	packed, _ := beginGatedJob(t, ctx, c, "-w", "p1", "--no-requeue")
	run(t, ctx, c.Login(), "salloc", "--no-shell", "-w", "p2", "--job-name=bare")
	bare := func() string { return run(t, ctx, c.Login(), "squeue", "-h", "--name=bare", "--format=%T") }

	behindTheLabsBack(t, ctx, c, "node1", "restart")
	young, _ := beginGatedJob(t, ctx, c, "-w", "node1", "--no-requeue")
	require.NoError(t, c.Container("p2").Daemon(lab.Slurmd).Restart(ctx))
	repair()
	assertLost(t, ctx, old)
	assertUndisturbed(t, ctx, young)
	assertUndisturbed(t, ctx, packed)
	assert.Equal(t, "RUNNING", bare(), "a job with no process, on a node that did not boot")

	require.NoError(t, c.Controller().Stop(ctx))
	require.NoError(t, c.Container("p1").Restart(ctx))
	require.NoError(t, c.Controller().Start(ctx))
	assertLost(t, ctx, packed)
	assertUndisturbed(t, ctx, young)

	behindTheLabsBack(t, ctx, c, "p1", "rm", "--force")
	repair()
	assert.NotEqual(t, "RUNNING", bare())
	assert.Equal(t, "p1\n", outputOf(t, ctx, submit(t, ctx, c, "hostname", "-N2", "-w", "p1,p2")))
}

func TestAReplacedFolderNeverSplitsTheLab(t *testing.T) {
	t.Parallel()
	share := filepath.Join(realTempDir(t), "share")
	fill := func(text string) {
		require.NoError(t, os.Mkdir(share, 0o755))
		require.NoError(t, os.WriteFile(share+"/file", []byte(text), 0o644))
	}
	fill("old")
	c, ctx := startOwnLab(t, lab.Config{
		NoAccounting: true, HostFolders: []string{share}, Nodes: []lab.NodeGroup{{Count: 1}, {Name: "pool", Max: 1}},
	})
	allRead := func(text string) {
		t.Helper()
		assert.Equal(t, text, run(t, ctx, c.Login(), "cat", share+"/file"))
		assert.Equal(t, text, run(t, ctx, c.Login(), "srun", "-w", "node1", "cat", share+"/file"))
	}
	before := footprint(t, ctx, c)

	require.NoError(t, os.Rename(share, share+".old"))
	require.ErrorContains(t, c.Login().Restart(ctx), share+", which the lab has mounted, can no longer be mounted")
	require.NoDirExists(t, share)

	fill("new")
	replaced := share + " was replaced"
	larger := edited(c, func(cfg *lab.Config) { cfg.Nodes[0].Count, cfg.Nodes[0].Max = 2, 2 })
	_, applyErr := c.Apply(ctx, larger)
	_, repairErr := c.Repair(ctx)
	for action, err := range map[string]error{
		"apply": applyErr, "repair": repairErr, "reset": c.Reset(ctx, larger), "restart": c.Login().Restart(ctx),
		"node add": c.AddNode(ctx, lab.NodeGroup{Name: "more"}), "upgrade": c.Upgrade(ctx, lab.Upgrade{Slurm: "26.05"}),
	} {
		assert.ErrorContains(t, err, replaced, action)
	}
	assert.Equal(t, before, footprint(t, ctx, c))
	assert.Contains(t, warningsOf(t, ctx, c), replaced)
	pooled := submit(t, ctx, c, "true", "-w", "pool1")
	assert.Contains(t, waitForLaunch(t, ctx, c, "pool1", lab.LaunchFailed).Cause, replaced)
	require.NoError(t, pooled.Cancel(ctx))
	allRead("old")
	require.NoError(t, c.Container("node1").Stop(ctx))
	require.ErrorContains(t, c.Container("node1").Start(ctx), replaced)

	// The remedy that the error names.
	rebootHost(t, c.Name())
	_, err := c.Repair(ctx)
	require.NoError(t, err)
	allRead("new")
}
