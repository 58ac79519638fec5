//go:build full

package tests

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func warningsOf(t *testing.T, ctx context.Context, c *lab.Cluster) string {
	t.Helper()
	warnings, err := c.Warnings(ctx)
	require.NoError(t, err)
	return strings.Join(warnings, "\n")
}

func TestLimitFromTheLibraryHolds(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, lab.Config{Nodes: []lab.NodeGroup{{Count: 1, CPUs: 8}}})
	require.NoError(t, c.AddAccount(ctx, "shares", "Fairshare=5", "MaxJobs=-1"))
	require.Error(t, c.AddAccount(ctx, "bad", "MaxJobs=many"))
	earlier := submit(t, ctx, c, gatedScript, "--account=anything")
	require.NoError(t, earlier.WaitState(ctx, lab.Running))

	require.NoError(t, c.AddAccount(ctx, "physics", "MaxJobs=2"))
	require.NoError(t, c.AddUser(ctx, "carol", "physics"))
	var jobs []*lab.Job
	for range 3 {
		jobs = append(jobs, submit(t, ctx, c.As("carol"), gatedScript))
	}
	allReach(t, ctx, lab.Running, jobs[:2]...)
	require.NoError(t, jobs[2].WaitReason(ctx, "AssocMaxJobsLimit"))
	assert.Empty(t, warningsOf(t, ctx, c))

	assert.Equal(t, "no changes", apply(t, ctx, c, c.Config()).String())
	apply(t, ctx, c, edited(c, func(cfg *lab.Config) { cfg.Conf.Slurm = lab.Settings{"MaxArraySize": {"77"}} }))
	require.NoError(t, c.Controller().Restart(ctx))
	require.NoError(t, submit(t, ctx, c.As("carol"), "true").WaitReason(ctx, "AssocMaxJobsLimit"))
	assertUndisturbed(t, ctx, earlier)
	openGate(t, ctx, c)
	allReach(t, ctx, lab.Completed, append(jobs, earlier)...)

	require.NoError(t, c.Reset(ctx, c.Config()))
	submit(t, ctx, c, "true", "--account=anything")
}

func TestLimitsThatNothingEnforcesAreNamed(t *testing.T) {
	t.Parallel()
	slurmlabBinary(t)
	c, ctx := newCompactLab(t, lab.Config{Nodes: []lab.NodeGroup{{Count: 1}}, Conf: lab.Conf{Slurm: lab.Settings{"AccountingStorageEnforce": nil}}})
	assert.NotContains(t, slurmlab(t, ctx, "status", "--name", c.Name()), "Warning")

	require.NoError(t, c.AddAccount(ctx, "physics", "MaxJobs=2"))
	run(t, ctx, c.As("root").Login(), "sacctmgr", "-i", "add", "qos", "short", "MaxWall=5")
	const warning = "limits are not enforced: the account physics has MaxJobs=2; the QOS short has MaxWall=00:05:00."
	assert.Contains(t, slurmlab(t, ctx, "status", "--name", c.Name()), warning)
	var status struct{ Warnings []string }
	require.NoError(t, json.Unmarshal([]byte(slurmlab(t, ctx, "status", "--json", "--name", c.Name())), &status))
	assert.Contains(t, strings.Join(status.Warnings, "\n"), warning)

	job := submit(t, ctx, c, "true", "--account=anything")
	assert.ErrorContains(t, job.WaitReason(ctx, "AssocMaxJobsLimit"), warning)
	brief, cancel := context.WithTimeout(ctx, time.Millisecond)
	defer cancel()
	assert.ErrorContains(t, c.Wait(brief, "nothing", func(context.Context) error { return os.ErrNotExist }), warning)
}

func TestALimitOnAnUntrackedResourceIsNamed(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, lab.Config{
		Nodes: []lab.NodeGroup{{Count: 1}}, Accounts: "QOS - normal:Flags=DenyOnLimit:MaxTRESPerJob=cpu=2,license/seat=1\nAccount - lab\nParent - lab\nUser - alice\n",
		Conf: lab.Conf{Slurm: lab.Settings{"AccountingStorageEnforce": {"limits,qos"}, "Licenses": {"seat:5"}, "AccountingStorageTRES": nil}},
	})
	assert.Contains(t, warningsOf(t, ctx, c), "limits on license/seat are not enforced")
	apply(t, ctx, c, edited(c, func(cfg *lab.Config) { delete(cfg.Conf.Slurm, "AccountingStorageTRES") }))
	assert.Empty(t, warningsOf(t, ctx, c))
	_, err := c.Submit(ctx, "true", "--licenses=seat:2")
	assert.ErrorContains(t, err, "QOSMaxLicensePerJob")
}

func TestGPUsAreTrackedByType(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, lab.Config{Nodes: []lab.NodeGroup{{Name: "gpu", Count: 1, GPUs: lab.GPUs{"A100": 2}}}})
	assertTracked := func(kind string) {
		t.Helper()
		record, err := submit(t, ctx, c, "true", "--gres=gpu:"+kind+":1").WaitRecord(ctx)
		require.NoError(t, err)
		assert.Subset(t, strings.Split(record.Fields.Get("AllocTRES"), ","), []string{"gres/gpu=1", "gres/gpu:" + strings.ToLower(kind) + "=1"})
	}
	assertTracked("A100")
	apply(t, ctx, c, edited(c, func(cfg *lab.Config) {
		cfg.Nodes = append(cfg.Nodes, lab.NodeGroup{Name: "new", Count: 1, GPUs: lab.GPUs{"h100": 1}})
	}))
	assertTracked("h100")
	require.NoError(t, c.AddNode(ctx, lab.NodeGroup{Name: "extra", GPUs: lab.GPUs{"t4": 1}}))
	assert.Contains(t, warningsOf(t, ctx, c), "accounting does not track gres/gpu:t4 ")
	apply(t, ctx, c, edited(c, func(cfg *lab.Config) { cfg.Conf.Slurm = lab.Settings{"AccountingStorageTRES+": {"gres/gpu:t4"}} }))
	assertTracked("t4")
	assert.Empty(t, warningsOf(t, ctx, c))
}

func TestDumpIsLoadedWholeOrRefused(t *testing.T) {
	t.Parallel()
	dump, err := os.ReadFile("../lab/internal/model/accounts/testdata/every-field.dump")
	require.NoError(t, err)
	cfg := compact(lab.Config{Users: []string{"ann"}, Accounts: string(dump), Nodes: []lab.NodeGroup{{Count: 1}}})
	c, ctx := startOwnLab(t, cfg)
	show := func(words ...string) string {
		return run(t, ctx, c.Login(), "sacctmgr", append([]string{"-nP", "show"}, words...)...)
	}
	assert.Equal(t, "normal,spare|spare", show("cluster", "format=qos,defaultqos"))
	assert.Equal(t, "cpu=14,gres/gpu:a100=2,mem=1.50G|00:05:30", show("qos", "urgent", "format=grptres,preemptexempttime"))

	cfg.Accounts = "Cluster - 'lab'\nParent - 'root'\nAccount - 'a':MaxJobs=1\nAccount - 'a':MaxJobs=2\n"
	require.ErrorContains(t, c.Reset(ctx, cfg), "line 4: the account a should have MaxJobs=2, but has 1")
	cfg.Accounts = "# Some QOS\nQOS - 'a':Colour=red\n"
	require.ErrorContains(t, c.Reset(ctx, cfg), "line 2 of the accounts dump")
}

// More users than one sacctmgr is given.
func TestManyUsersAreEnrolled(t *testing.T) {
	t.Parallel()
	users := make([]string, 1020)
	for i := range users {
		users[i] = fmt.Sprintf("user%d", i)
	}
	c, ctx := newCompactLab(t, lab.Config{Users: users[:510], Nodes: []lab.NodeGroup{{Count: 1}}})
	apply(t, ctx, c, edited(c, func(cfg *lab.Config) { cfg.Users = users }))
	assert.ElementsMatch(t, users, strings.Fields(run(t, ctx, c.Login(), "sacctmgr", "-nP", "show", "assoc", "account=lab", "format=user")))
}
