//go:build full

package tests

import (
	"context"
	"errors"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// Each fault has a node of its own, so that they wait for Slurm's timer together. The last node is the control.
func TestSlurmNoticesSilentNodesAndTheirReturn(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{Nodes: []lab.NodeGroup{{Count: 4}}})
	paused, isolated, slurmd := c.Container("node1"), c.Container("node2"), c.Container("node3").Daemon(lab.Slurmd)
	silent := []string{"node1", "node2", "node3"}
	address := run(t, ctx, isolated, "hostname", "--all-ip-addresses")
	stranded, _ := beginGatedJob(t, ctx, c, "-w", "node2", "--no-requeue")
	bystander, _ := beginGatedJob(t, ctx, c, "-w", "node4")

	require.NoError(t, paused.Pause(ctx))
	require.NoError(t, isolated.Isolate(ctx))
	require.NoError(t, slurmd.Pause(ctx))
	_, err := paused.Run(ctx, "true")
	require.ErrorContains(t, err, "node1 is paused")
	require.ErrorContains(t, paused.Start(ctx), "it is paused")
	require.ErrorContains(t, slurmd.Start(ctx), "it is paused")
	for _, name := range silent {
		require.NoError(t, c.WaitNode(ctx, name, lab.NodeDown))
	}
	require.NoError(t, stranded.WaitState(ctx, lab.NodeFail))
	assert.Equal(t, "node4", run(t, ctx, c.Login(), "sinfo", "--noheader", "--states=mixed", "--responding", "--format=%N"))
	assert.NotEmpty(t, processIDs(t, ctx, isolated, "slurm_script"), "the job runs on behind the cut")

	require.NoError(t, paused.Resume(ctx))
	require.NoError(t, isolated.Rejoin(ctx))
	require.NoError(t, slurmd.Resume(ctx))
	assert.Equal(t, address, run(t, ctx, isolated, "hostname", "--all-ip-addresses"))
	for _, name := range silent {
		require.NoError(t, c.WaitNode(ctx, name, lab.NodeIdle))
	}
	assertUndisturbed(t, ctx, bystander)
	out, err := c.Srun(ctx, "-N4", "hostname")
	require.NoError(t, err)
	for _, name := range silent {
		assert.Contains(t, out, name)
	}
	assert.Equal(t, []string{"paused", "resumed"}, journalOf(t, ctx, c, "node1"))
	assert.Equal(t, []string{"isolated", "rejoined"}, journalOf(t, ctx, c, "node2"))
	assert.Equal(t, []string{"paused slurmd", "resumed slurmd"}, journalOf(t, ctx, c, "node3"))
}

func TestSubmissionThatTimesOutExistsAllTheSame(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{Nodes: smallestLab.Nodes, Conf: lab.Conf{Slurm: lab.Settings{"MessageTimeout": {"2"}}}})
	type pausable interface {
		Pause(context.Context) error
		Resume(context.Context) error
	}
	for name, controller := range map[string]pausable{"container": c.Controller(), "daemon": c.Controller().Daemon(lab.Slurmctld)} {
		require.NoError(t, controller.Pause(ctx))
		_, err := c.Submit(ctx, "true", "--hold", "--job-name="+name)
		require.ErrorContains(t, err, "Socket timed out")
		assert.NotErrorAs(t, err, new(*lab.RefusedError))

		require.NoError(t, controller.Resume(ctx))
		var ids string
		require.NoError(t, c.Wait(ctx, "the job to appear", func(ctx context.Context) (err error) {
			if ids, err = c.Login().Run(ctx, "squeue", "--noheader", "--format=%i", "--name="+name); ids == "" {
				return errors.Join(err, errors.New("no job of that name"))
			}
			return err
		}))
		assert.Regexp(t, `^\d+$`, ids, "exactly one job")
	}
}

func TestRecordArrivesAfterAccountingOutage(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, lab.Config{})
	job, _ := beginGatedJob(t, ctx, c)
	slurmdbd := c.Accounting().Daemon(lab.Slurmdbd)

	require.NoError(t, slurmdbd.Stop(ctx))
	openGate(t, ctx, c)
	require.NoError(t, job.WaitState(ctx, lab.Completed))
	_, err := c.Login().Run(ctx, "sacct")
	require.ErrorContains(t, err, "Connection refused")
	assert.Regexp(t, `DBD Agent queue size: +[1-9]`, run(t, ctx, c.Login(), "sdiag"))

	require.NoError(t, slurmdbd.Start(ctx))
	record, err := job.WaitRecord(ctx)
	require.NoError(t, err)
	assert.Equal(t, lab.Completed, record.State)
}

func TestBackupControllerTakesOverAndGivesBack(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{BackupController: true})
	require.ErrorContains(t, c.WaitController(ctx, "login"), "login is not a controller")
	require.NoError(t, c.WaitController(ctx, "controller"))
	job, node := beginGatedJob(t, ctx, c)

	require.NoError(t, c.Controller().Stop(ctx))
	require.NoError(t, c.WaitController(ctx, "backup"))
	assert.Contains(t, run(t, ctx, c.As("root").Container("backup"), "cat", "/var/log/slurm/slurmctld.log"), "Running as primary controller")
	held := submit(t, ctx, c, "echo kept", "--hold")

	require.NoError(t, c.Controller().Start(ctx))
	// With the backup gone, only the first controller can answer.
	require.NoError(t, c.Container("backup").Kill(ctx))
	run(t, ctx, c.Login(), "scontrol", "release", held.ID)
	openGate(t, ctx, c)
	assert.Equal(t, "kept\n", outputOf(t, ctx, held))
	assert.Equal(t, node+"\n", outputOf(t, ctx, job))
	assert.Zero(t, jobInfoOf(t, ctx, job).Restarts)
	require.NoError(t, c.Container("backup").Start(ctx))
}

func TestStockTimersAreSlurmsOwn(t *testing.T) {
	t.Parallel()
	c, ctx := readOnlyLab(t)
	config := run(t, ctx, c.Login(), "scontrol", "show", "config")
	for key, value := range map[string]string{"SlurmdTimeout": "300 sec", "SlurmctldTimeout": "120 sec", "KillWait": "30 sec"} {
		assert.Equal(t, key+" = "+value, regexp.MustCompile(` +`).ReplaceAllString(regexp.MustCompile(`(?m)^`+key+` .*`).FindString(config), " "))
	}
	assert.NotContains(t, config, "cred_expire")
	assert.NotContains(t, config, "requeue_delay")
}
