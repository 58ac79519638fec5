//go:build full

package tests

import (
	"bufio"
	"context"
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

// releasesOn gives the release of Slurm on each host, as in "24.11 26.05".
func releasesOn(t *testing.T, ctx context.Context, c *lab.Cluster, hosts ...string) string {
	t.Helper()
	var releases []string
	for _, host := range hosts {
		releases = append(releases, strings.Fields(run(t, ctx, c.Container(host), "sinfo", "-V"))[1][:5])
	}
	return strings.Join(releases, " ")
}

func buildNewSlurm(t *testing.T) {
	t.Helper()
	for _, version := range []string{"24.11", "26.05"} {
		_, err := lab.BuildImage(t.Context(), lab.Config{Slurm: version})
		require.NoError(t, err)
	}
}

func untilFile(name string) string { return "until test -e /shared/" + name + "; do sleep 0.1; done" }

func TestUpgradeUnderQueuedAndRunningJobs(t *testing.T) {
	t.Parallel()
	buildNewSlurm(t)
	c, ctx := newLab(t, lab.Config{Slurm: "24.11", Nodes: []lab.NodeGroup{{Count: 1}, {Name: "p", Count: 2, PerContainer: 2}, {Name: "pool", Max: 1}}})
	all := []string{"accounting", "controller", "login", "node1", "p1", "p2"}
	only := func(roles ...lab.Role) lab.Upgrade {
		return lab.Upgrade{Slurm: "26.05", Only: roles, Progress: t.Output()}
	}
	require.NoError(t, c.AddAccount(ctx, "physics"))
	done := submit(t, ctx, c, "echo kept", "--nodelist=p1")
	_, err := done.WaitRecord(ctx)
	require.NoError(t, err)
	running := submit(t, ctx, c, untilFile("end")+"; sinfo -V", "--nodelist=node1", "--exclusive")
	require.NoError(t, running.WaitState(ctx, lab.Running))
	queued := submit(t, ctx, c, "srun sinfo -V", "--nodelist=node1")
	addresses, before := run(t, ctx, c.Login(), "cat", "/etc/hosts"), containerIDs(t, ctx, c)

	for cause, to := range map[string]lab.Upgrade{"cannot go back": {Slurm: "22.05"}, "before accounting": only(lab.RoleController)} {
		err := c.Upgrade(ctx, to)
		require.ErrorIs(t, err, lab.ErrNotLive)
		assert.ErrorContains(t, err, cause)
	}
	assert.Equal(t, before, containerIDs(t, ctx, c))

	require.NoError(t, c.Upgrade(ctx, only(lab.RoleAccounting)))
	require.NoError(t, c.Upgrade(ctx, only(lab.RoleController)))
	assert.Equal(t, "26.05 26.05 24.11 24.11 24.11 24.11", releasesOn(t, ctx, c, all...))
	assert.Contains(t, slurmlab(t, ctx, "status", "--name", c.Name()), "part-way from Slurm 24.11")
	require.ErrorIs(t, c.Reset(ctx, c.Config()), lab.ErrNeedsNewLab)
	require.ErrorContains(t, c.Upgrade(ctx, lab.Upgrade{Slurm: "24.11"}), "another upgrade has begun")

	srun := c.Login().Command(ctx, "srun", "--nodelist=p2", "sh", "-c", "touch /shared/begun; "+untilFile("srun-end"))
	require.NoError(t, srun.Start())
	run(t, ctx, c.Login(), "sh", "-c", untilFile("begun"))
	rest := startSlurmlab(t, ctx, "upgrade", "--name", c.Name())
	rest.await("whose srun or salloc runs on login")
	run(t, ctx, c.Login(), "touch", "/shared/srun-end")
	require.NoError(t, srun.Wait())
	rest.await("waiting for job " + running.ID + " to end")
	assert.Equal(t, "26.05 26.05 26.05 24.11 26.05 26.05", releasesOn(t, ctx, c, all...))
	assertUndisturbed(t, ctx, running)
	run(t, ctx, c.Login(), "touch", "/shared/end")
	rest.await("")
	require.NoError(t, rest.Wait())

	assert.Contains(t, outputOf(t, ctx, running), "24.11")
	assert.Contains(t, outputOf(t, ctx, queued), "26.05")
	assert.Contains(t, outputOf(t, ctx, submit(t, ctx, c, "sinfo -V", "--nodelist=pool1")), "26.05")
	assert.Equal(t, "kept\n", outputOf(t, ctx, done))
	for _, job := range []*lab.Job{done, running, queued} {
		record, err := job.WaitRecord(ctx)
		require.NoError(t, err)
		assert.Equal(t, lab.Completed, record.State)
	}
	assert.Contains(t, run(t, ctx, c.Login(), "sacctmgr", "show", "account"), "physics")
	assert.Equal(t, addresses, run(t, ctx, c.Login(), "cat", "/etc/hosts"))
	assert.NotContains(t, slurmlab(t, ctx, "status", "--name", c.Name()), "upgrade")
	assert.Equal(t, "26.05", c.Config().Slurm)
	assert.True(t, c.Version().AtLeast(26, 5))
	assert.Contains(t, run(t, ctx, c.Login(), "scontrol", "show", "config"), "requeue_delay", "the lab's settings for the new version")
}

func TestARefusedUpgradeLeavesTheSitesDatabaseWhole(t *testing.T) {
	t.Parallel()
	buildNewSlurm(t)
	// Slurm 26.05 no longer has this plugin.
	removed := lab.Settings{"NodeFeaturesPlugins": {"knl_generic"}}
	c, ctx := newLab(t, lab.Config{
		Slurm: "24.11", Database: "../lab/internal/slurm/sqldump/testdata/24.11.sql", Nodes: []lab.NodeGroup{{Count: 1}}, Conf: lab.Conf{Slurm: removed},
	})
	history := func() string {
		return run(t, ctx, c.Login(), "sacct", "-aXnP", "--jobs=4100,4101,4102", "--format=cluster,jobid,jobname,user,account,state")
	}
	queued := submit(t, ctx, c, "true", "--hold", "--account=physics")
	assert.Equal(t, "4102", queued.ID)
	const whole = "aurora|4100|größe|alice|physics|COMPLETED\naurora|4101|wrap|bob|lab|FAILED\naurora|4102|"
	require.NoError(t, c.Wait(ctx, "the new job's record", func(context.Context) error {
		if !strings.HasPrefix(history(), whole) {
			return errors.New(history())
		}
		return nil
	}))
	before := history()
	evidence := t.TempDir()
	require.NoError(t, c.SaveEvidence(ctx, evidence))
	assert.Equal(t, 1, finish(t, exec.CommandContext(ctx, "grep", "-r", "größe", evidence)).code, "the site's history is in the evidence")

	for daemon, roles := range map[lab.DaemonName][]lab.Role{lab.Slurmd: nil, lab.Slurmctld: {lab.RoleAccounting, lab.RoleController}} {
		var death *lab.DeathError
		require.ErrorAs(t, c.Upgrade(ctx, lab.Upgrade{Slurm: "26.05", Only: roles, Progress: t.Output()}), &death)
		assert.Equal(t, daemon, death.Daemon)
		assert.Contains(t, death.Log, "knl_generic")
		assert.Equal(t, "24.11 24.11", releasesOn(t, ctx, c, "accounting", "controller"))
		assert.Equal(t, before, history())
		require.NoError(t, c.Health(ctx))
	}

	apply(t, ctx, c, edited(c, func(cfg *lab.Config) { cfg.Conf.Slurm = nil }))
	killed := startSlurmlab(t, ctx, "upgrade", "--slurm", "26.05", "--only", "accounting,controller", "--name", c.Name())
	run(t, ctx, c.As("root").Login(), "sh", "-c", `until grep -q '"upgrade"' /var/lib/slurmlab/plan/common/lab.json; do sleep 0.02; done`)
	killNow(t, killed.Cmd)
	assert.ErrorContains(t, c.Health(ctx), "the upgrade of accounting,controller was interrupted")
	slurmlab(t, ctx, "upgrade", "--slurm", "26.05", "--name", c.Name())
	assert.Equal(t, "26.05 26.05 26.05 26.05", releasesOn(t, ctx, c, "accounting", "controller", "login", "node1"))
	assert.Equal(t, before, history())
	run(t, ctx, c.Login(), "scontrol", "release", queued.ID)
	require.NoError(t, queued.WaitState(ctx, lab.Completed))

	// The new slurmdbd converts the dump itself.
	require.NoError(t, c.Reset(ctx, c.Config()))
	assert.Equal(t, strings.TrimSuffix(whole, "\naurora|4102|"), history())
}

// A watched is the command line at work, with its progress.
type watched struct {
	*exec.Cmd
	t        *testing.T
	progress *bufio.Scanner
}

func startSlurmlab(t *testing.T, ctx context.Context, args ...string) watched {
	t.Helper()
	cmd := slurmlabCommand(t, ctx, args...)
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	return watched{cmd, t, bufio.NewScanner(stderr)}
}

// await reads up to a line that has the text, or with no text to the end.
func (w watched) await(text string) {
	w.t.Helper()
	for w.progress.Scan() {
		if w.t.Log(w.progress.Text()); text != "" && strings.Contains(w.progress.Text(), text) {
			return
		}
	}
	require.Empty(w.t, text, "the command ended without saying that")
}
