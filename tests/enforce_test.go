//go:build full

package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestALimitHoldsHoweverItArrived(t *testing.T) {
	t.Parallel()
	cfg := lab.Config{Compact: true, Nodes: []lab.NodeGroup{{Count: 1}}}
	c, ctx := startOwnLab(t, cfg)
	root := c.As("root").Login()
	const limit = "sacctmgr -i modify qos normal set MaxWall=10 Flags=DenyOnLimit"
	refuses := func(cause string, options ...string) {
		t.Helper()
		_, err := c.Submit(ctx, "true", options...)
		require.ErrorAs(t, err, new(*lab.RefusedError))
		assert.ErrorContains(t, err, cause)
	}

	// With no limit, any account will do. The restart for the first limit loses nothing, and blames no earlier job.
	run(t, ctx, root, "sacctmgr", "-i", "add", "account", "mirror", "Fairshare=3")
	run(t, ctx, root, "scontrol", "create", "PartitionName=live", "Nodes=ALL", "MaxTime=7")
	require.NoError(t, c.Login().WriteFile(ctx, "/shared/set-up", []byte("#!/bin/sh\nsudo "+limit), 0o755))
	earlier := submit(t, ctx, c, "sleep 1000", "--account=anything", "--partition=live")
	run(t, ctx, c.Login(), "./set-up")
	refuses("QOSMaxWallDurationPerJobLimit", "--time=60")
	assert.Contains(t, run(t, ctx, root, "scontrol", "show", "partition", "live"), "MaxTime=00:07:00")
	require.NoError(t, earlier.WaitState(ctx, lab.Running))

	require.NoError(t, c.Reset(ctx, cfg))
	submit(t, ctx, c, "true", "--account=anything")
	run(t, ctx, root, "scontrol", "update", "PartitionName=main", "DenyAccounts=lab")
	if c.Version().AtLeast(23, 2) {
		refuses("Invalid account", "--account=anything")
	}

	_, err := root.Run(ctx, "sh", "-c", limit+"; sbatch --time=60 --wrap true; sacctmgr -i modify qos normal set MaxWall=-1")
	assert.ErrorContains(t, err, "job 2 was submitted while a limit did not hold")

	// Neither an outage nor a reset hides one.
	require.NoError(t, c.Reset(ctx, cfg))
	require.NoError(t, c.Login().WriteFile(ctx, "/shared/both", []byte("#!/bin/sh\nsudo "+limit+"\nsbatch --wrap true"), 0o755))
	run(t, ctx, c.Login(), "./both")
	assert.ErrorContains(t, c.Accounting().Daemon(lab.Slurmdbd).Stop(ctx), "job 1 was submitted while a limit did not hold")

	run(t, ctx, root, "sacctmgr", "-i", "modify", "qos", "normal", "set", "Flags-=DenyOnLimit", "MaxTRES=cpu=1")
	assert.ErrorContains(t, submit(t, ctx, c, "true", "--time=1", "--ntasks=2").WaitState(ctx, lab.Completed), "can never start")
}

func TestRunMakesLimitsHoldOrFails(t *testing.T) {
	t.Parallel()
	afterImage(t)
	file := labYAML(t, "{compact: true, nodes: [{count: 1}]}")
	// The first limit comes from a host command, and the list of QOS from a job, which the lab cannot see.
	cmd := slurmlabCommand(t, limited(t), "run", "-f", file, "--", "sh", "-ec", `
		srun sudo sacctmgr -i add qos short
		srun sudo sacctmgr -i modify qos short set MaxWall=10 Flags=DenyOnLimit
		sbatch --qos=short --time=60 --wrap true || echo refused
		echo 'sudo sacctmgr -i modify account lab set QOS=short; sbatch --wrap true' >job
		srun sh job`)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "SLURMLAB_EVIDENCE="+t.TempDir())
	result := finish(t, cmd)
	assert.Contains(t, result.stdout, "refused")
	assert.Contains(t, result.stderr, "was submitted while a limit did not hold (the account lab has QOS=short")
	assert.Equal(t, 125, result.code)
}

func TestScriptsThatMustNotPass(t *testing.T) {
	t.Parallel()
	const compact = "-- lab.yaml --\n{compact: true, nodes: [{count: 1}]}\n"
	for name, each := range map[string]struct {
		script string
		want   []string
	}{
		"never ran":           {"! exec ./check.sh\n-- check.sh --\nexit 0\n" + compact, []string{"could not be run"}},
		"srun ran nothing":    {"! srun nosuchprogram\n" + compact, []string{"could not be run"}},
		"sbatch read nothing": {"! sbatch nosuch.sh\n" + compact, []string{"could not be run"}},
		"no accounts to check": {
			"srun -A other true\n-- lab.yaml --\n{compact: true, accounting: false, partitions: [{name: main, conf: {AllowAccounts: geo}}]}\n",
			[]string{"the partition main has AllowAccounts=geo", "needs accounting"},
		},
		"dead dependency": {
			"sbatch --wrap 'echo boom; exit 3'\nsbatch -d afterok:1 --wrap true\nsbatch -d afterok:2 --array 1-2 --wrap true\nwait-job COMPLETED\n" + compact,
			[]string{"can never start, since it depends on job 1, and job 1 is FAILED", "exit code: 3:0", "boom"},
		},
		"forbidden by the dump": {
			"sbatch --time=3:00:00 --wrap true\nwait-job COMPLETED\n-- lab.yaml --\n{compact: true, accounts: site.cfg}\n" +
				"-- site.cfg --\nAccount - geo:MaxWall=60\nParent - geo\nUser - alice\n",
			[]string{"can never start", "AssocMaxWallDurationPerJobLimit"},
		},
		"cannot look": {"exec sudo mkdir -m 700 closed\nexec sudo touch closed/file\n! exists closed/file\n" + compact, []string{"Permission denied"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "a.txtar")
			require.NoError(t, os.WriteFile(path, []byte(each.script), 0o600))
			cmd := slurmlabCommand(t, limited(t), "test", path)
			cmd.Env = append(os.Environ(), "SLURMLAB_EVIDENCE="+t.TempDir(), "SLURMLAB_KEEP=")
			result := finish(t, cmd)
			assert.Equal(t, 1, result.code)
			for _, want := range each.want {
				assert.Contains(t, result.stdout, want)
			}
		})
	}
}

func TestLimitsOfAnEmbeddedDatabaseHold(t *testing.T) {
	t.Parallel()
	database, err := os.ReadFile("../lab/internal/slurm/sqldump/testdata/24.11.sql")
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "a.txtar")
	script := "! sbatch --time=60 --wrap true\nstderr QOSMaxWall\n-- lab.yaml --\n{compact: true, database: site.sql, nodes: [{count: 1}]}\n-- site.sql --\n" +
		strings.Replace(string(database), "-- Dump completed", "UPDATE qos_table SET max_wall_duration_per_job=10, flags=64;\n-- Dump completed", 1)
	require.NoError(t, os.WriteFile(path, []byte(script), 0o600))
	assert.Contains(t, slurmlab(t, limited(t), "test", path), "1 passed")
}
