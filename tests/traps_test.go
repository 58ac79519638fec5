//go:build full

package tests

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestTrapOrphansLeaveNoZombie(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{NoAccounting: true, Nodes: []lab.NodeGroup{{Count: 2, CPUs: 10}}})
	// One orphan ends by itself, and Slurm kills the other with the job.
	outputOf(t, ctx, submit(t, ctx, c, "(true &); (sleep 600 &)", "--array=1-20"))
	for _, name := range []string{"node1", "node2"} {
		node := c.Container(name)
		assert.Contains(t, run(t, ctx, c.Login(), "squeue", "--states=all", "--format=%N"), name)
		require.NoError(t, c.Wait(ctx, "the orphans on "+name+" to be reaped", func(ctx context.Context) error {
			left, err := node.Run(ctx, "bash", "-c", `cat /proc/[0-9]*/stat 2>/dev/null | grep -E '\) Z |\(sleep\)' || true`)
			if left != "" {
				return errors.New(left)
			}
			return err
		}))
	}
}

func TestTrapANewUserCanSubmitAtOnce(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, lab.Config{Conf: lab.Conf{Slurm: lab.Settings{"AccountingStorageEnforce": {"associations"}}}})
	_, err := c.Submit(ctx, "true", "--account=physics")
	require.ErrorContains(t, err, "Invalid account", "associations are enforced")

	require.NoError(t, c.AddAccount(ctx, "physics"))
	jobs := map[string]*lab.Job{}
	for _, user := range []string{"carol", "dave", "erin"} {
		require.NoError(t, c.AddUser(ctx, user, "physics"))
		jobs[user] = submit(t, ctx, c.As(user), `echo "$(id -un) $SLURM_JOB_ACCOUNT"`)
	}
	for user, job := range jobs {
		assert.Equal(t, user+" physics\n", outputOf(t, ctx, job))
	}
}

func TestTrapAGPUWithNoFileIsRefused(t *testing.T) {
	t.Parallel()
	ctx := afterImage(t)
	for _, cfg := range []lab.Config{
		{Nodes: []lab.NodeGroup{{GPUs: lab.GPUs{"a100": 2}, Gres: []string{"Name=gpu Type=a100 Count=2"}}}},
		{Conf: lab.Conf{Gres: lab.Settings{"Name": {"gpu Type=a100 Count=2"}}}},
	} {
		_, err := lab.Start(ctx, cfg)
		assert.ErrorContains(t, err, `"Name=gpu Type=a100 Count=2" has no File=`)
	}
	file := labYAML(t, "nodes:\n  - gpus: {a100: 2}\n    gres:\n      - Name=gpu Type=a100 Count=2\n")
	assert.Regexp(t, `lab.yaml:4:.*has no File=`, slurmlabFails(t, ctx, "up", "--name", labName(t), "-f", file))
}

func TestTrapAMissingPrologIsRefusedAtStart(t *testing.T) {
	t.Parallel()
	ctx, name := afterImage(t), labName(t)
	cfg := smallestLab
	cfg.Files = map[string]lab.File{"no-run-bit": {Content: []byte("#!/bin/sh\n")}, "fine": {Content: []byte("#!/bin/sh\n"), Executable: true}}
	cfg.Conf.Slurm = lab.Settings{
		"srunprolog": {"/etc/slurm/no-run-bit"}, "SrunEpilog": {"/etc"},
		"ResvProlog": {"/etc/slurm/fine"}, "ResvEpilog": {"/bin/true"},
	}
	missing := []string{"Prolog", "Epilog", "PrologSlurmctld", "EpilogSlurmctld", "TaskProlog", "TaskEpilog", "HealthCheckProgram"}
	for _, key := range missing {
		cfg.Conf.Slurm[key] = []string{"/no/" + key}
	}
	_, err := lab.Up(ctx, name, cfg)
	require.Error(t, err)
	for _, key := range missing {
		assert.ErrorContains(t, err, fmt.Sprintf("%[1]s=/no/%[1]s, but there is no such file", key))
	}
	assert.ErrorContains(t, err, "SrunProlog=/etc/slurm/no-run-bit, but that file is not executable")
	assert.ErrorContains(t, err, "SrunEpilog=/etc, but that is not a program")
	assert.NotContains(t, err.Error(), "Resv")
	assert.Empty(t, partsLabelled(t, "slurmlab.lab="+name))
}

func TestTrapAFailingPrologDrainsTheNodeUntilReset(t *testing.T) {
	t.Parallel()
	cfg := compact(smallestLab)
	cfg.Conf.Slurm = lab.Settings{"Prolog": {"/etc/slurm/prolog"}}
	cfg.Files = map[string]lab.File{"prolog": {Content: []byte("#!/bin/sh\n[ ! -e /shared/broken ] || exit 1\n"), Executable: true}}
	c, ctx := newLab(t, cfg)
	require.NoError(t, c.Login().WriteFile(ctx, "broken", nil, 0o644))
	job := submit(t, ctx, c, "true")
	require.NoError(t, c.WaitNode(ctx, "node1", lab.NodeDrain))

	assert.Contains(t, slurmlab(t, ctx, "status", "--name", c.Name()), "Prolog error")
	message := timedOut(t, ctx, queryTime(t, ctx, c), func(ctx context.Context) error { return job.WaitState(ctx, lab.Completed) })
	assert.Regexp(t, `node1 is .*DRAIN.* \(Prolog error\)`, message)

	mistyped := cfg
	mistyped.Conf.Slurm = lab.Settings{"Prolog": {"/etc/slurm/prolog"}, "Epilog": {"/etc/slurm/epilgo"}}
	_, err := c.Apply(ctx, mistyped)
	assert.ErrorContains(t, err, "Epilog=/etc/slurm/epilgo, but there is no such file")
	_, err = c.Apply(ctx, edited(c, func(cfg *lab.Config) { cfg.Files = nil }))
	assert.ErrorContains(t, err, "Prolog=/etc/slurm/prolog, but there is no such file", "the change itself would remove it")

	require.NoError(t, c.Reset(ctx, cfg))
	assert.Equal(t, "node1\n", outputOf(t, ctx, submit(t, ctx, c, "hostname")))
}

func TestTrapALuaErrorIsShownWithTheRefusal(t *testing.T) {
	t.Parallel()
	cfg := smallestLab
	cfg.Conf.Slurm = lab.Settings{"JobSubmitPlugins": {"lua"}}
	cfg.Files = map[string]lab.File{"job_submit.lua": {Content: []byte(`function slurm_job_submit(job)
	if job.comment:len() > 5 then return slurm.ERROR end
	return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
`)}}
	c, ctx := newCompactLab(t, cfg)
	const luaError = "job_submit.lua:2: attempt to index"

	_, err := c.Submit(ctx, "true")
	var refused *lab.RefusedError
	require.ErrorAs(t, err, &refused)
	t.Log(err)
	assert.Contains(t, refused.Log, luaError)
	_, err = c.Srun(ctx, "true")
	assert.ErrorContains(t, err, luaError)

	submit(t, ctx, c, "true", "--comment=ok")
	_, err = c.Submit(ctx, "true", "--comment=too long")
	require.ErrorAs(t, err, &refused)
	assert.NotContains(t, err.Error(), luaError, "an earlier request's error")
}

func TestTrapOddJobNamesComeBackUnchanged(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, lab.Config{})
	names := []string{"two  words ", "a=b JobState=FAILED", "a|b||", "first\nsecond\n", "größe 日本語 🙂", `$(id) 'x' \n %j`, "(null)"}
	jobs := make([]*lab.Job, len(names))
	for i, name := range names {
		jobs[i] = submit(t, ctx, c, `printf %s "$SLURM_JOB_NAME"`, "--job-name="+name)
	}
	for i, job := range jobs {
		assert.Equal(t, names[i], outputOf(t, ctx, job))
		info, err := job.Info(ctx)
		require.NoError(t, err)
		assert.Equal(t, names[i], info.Name)
		assert.Equal(t, names[i], info.Fields.Get("Name"))
		record, err := job.WaitRecord(ctx)
		require.NoError(t, err)
		assert.Equal(t, names[i], record.Name)
	}

	var queued, recorded []string
	infos, err := c.Jobs(ctx)
	require.NoError(t, err)
	for _, info := range infos {
		queued = append(queued, info.Name)
	}
	assert.Equal(t, names, queued)
	records, err := c.Records(ctx)
	require.NoError(t, err)
	for _, record := range records {
		if record.Step == "" {
			recorded = append(recorded, record.Name)
		}
	}
	assert.Equal(t, names, recorded)
}
