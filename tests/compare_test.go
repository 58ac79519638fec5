//go:build full

package tests

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/compare"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

func TestCompareFindsPlantedChanges(t *testing.T) {
	t.Parallel()
	cmd := slurmlabCommand(t, afterImage(t), "compare", "old.yaml", "new.yaml", "--requests", "requests.txt")
	cmd.Dir = "../examples/compare"
	result := finish(t, cmd)
	require.Equal(t, 1, result.code, result.stderr)
	assert.Equal(t, `line 3: alice --ntasks=6
  old: starts
  new: waits  reason=QOSMaxCpuPerJobLimit

line 6: bob --time=20 --job-name 'two words'
  old: starts  partition=main  message=none
  new: starts  partition=quick  message="a short job goes to quick"

Who is touched
  A job that starts would wait (QOSMaxCpuPerJobLimit):
    2 users: alice, bob
    2 accounts: biology, physics
    2 partitions: main, quick
  A job that starts would differ in partition, message:
    1 user: bob
    1 account: biology
    2 partitions: main, quick

Changes that a request shows
  accounts.qos.normal.MaxTRESPerJob: cpu=6 -> cpu=4
    alice --partition=main --qos=normal --ntasks=6 --time=1
      old: starts
      new: waits  reason=QOSMaxCpuPerJobLimit

Changes that were not tried
  Requests meet only a part of what a file or script can do.
    files.job_submit.lua: changed
`, result.stdout)
	guide, err := os.ReadFile("../docs/guides/policy.md")
	require.NoError(t, err)
	assert.Contains(t, string(guide), result.stdout)
}

func TestCompareMakesItsOwnRequests(t *testing.T) {
	t.Parallel()
	withLimit := func(cpus string) string {
		path := labYAML(t, "{compact: true, users: [alice], accounts: dump, conf: {slurm: {AccountingStorageEnforce: limits}}}")
		dump := "QOS - 'normal':Flags=DenyOnLimit:MaxTRESPerJob=cpu=" + cpus + "\nCluster - 'lab'\nParent - 'root'\nAccount - 'a'\nParent - 'a'\nUser - 'alice':DefaultAccount='a'\n"
		require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(path), "dump"), []byte(dump), 0o600))
		return path
	}
	result := finish(t, slurmlabCommand(t, afterImage(t), "compare", "--json", withLimit("7"), withLimit("6")))
	require.Equal(t, 1, result.code, result.stderr)
	var report struct {
		Requests    int
		Differences []compare.Row
	}
	require.NoError(t, json.Unmarshal([]byte(result.stdout), &report))
	assert.Greater(t, report.Requests, 10)
	require.Len(t, report.Differences, 1)
	row := report.Differences[0]
	assert.Equal(t, "alice --ntasks=7 --time=1", row.Request.String())
	assert.Equal(t, compare.Starts, row.Old.State)
	assert.Equal(t, compare.Refused, row.New.State)
	assert.Contains(t, row.New.Message, "QOSMaxCpuPerJobLimit")
}

// Equal labs would agree even if one request did affect the next, so each outcome is checked too.
func TestCompareFindsNothingBetweenEqualLabs(t *testing.T) {
	t.Parallel()
	cfg, err := lab.LoadConfig("testdata/compare/strict.yaml")
	require.NoError(t, err)
	const wholeBudget = "alice -t1 --qos=budget -p big --exclusive"
	cases := []struct{ line, outcome string }{
		{"alice", "refused please give --time"},
		{"carol -t1", "refused Invalid account"},
		{"alice -t1 --qos=one", "starts"},
		{"alice -t1 --qos=one", "starts"},
		{"alice -t1 --comment=count", "starts request 1 of 1, alone"},
		{"alice -t1 --comment=$(echo);`echo`", "starts $(echo);`echo`"},
		{"alice -t61", "waits PartitionTimeLimit"},
		{"alice -t1 -p gpu --gpus=2", "waits QOSMaxGRESPerJob"},
		{"alice -t1 -p every -N6", ""},
		{"bob -t1 --array=1-10", "starts AssocMaxJobsLimit"},
		// With --time-min the second task is watched for seconds, in which the first uses up some of the budget.
		{wholeBudget + " --array=1-2 --time-min=1", "starts QOSGrpCPUMinutesLimit"},
		{wholeBudget, "starts"},
		{"alice -t1 : -t1 -p gpu", "starts"},
		{"alice -t1 --dependency=afterok:2", ""},
	}
	var requests []compare.Request
	for _, each := range cases {
		words := strings.Fields(each.line)
		requests = append(requests, compare.Request{User: words[0], Options: words[1:]})
	}
	report, err := compare.Labs(afterImage(t), cfg, cfg, requests...)
	require.NoError(t, err)
	assert.True(t, report.Same(), report.String())
	assert.Empty(t, report.Changes)
	assert.Empty(t, report.Warnings)
	require.Len(t, report.Rows, len(cases))
	for i, row := range report.Rows {
		got := strings.TrimSpace(string(row.New.State) + " " + row.New.Message + row.New.Reason)
		assert.True(t, strings.HasPrefix(got, cases[i].outcome), "%s: %s", cases[i].line, got)
	}
	assert.NotEqual(t, compare.Starts, report.Rows[8].New.State, "the lab's own node must not count. Slurm 24.11 refuses the job, and others let it wait")
	assert.Equal(t, 3, report.Rows[9].New.Tasks)
	assert.Equal(t, compare.Outcome{
		State: compare.Starts, Partition: "big", Account: "a", QOS: "budget", TimeLimit: "1:00", Resources: "billing=1000,cpu=1000,mem=1000G,node=1",
	}, report.Rows[11].New)
	assert.Equal(t, "main : gpu", report.Rows[12].New.Partition)
	// Slurm 22.05 ignores a dependency on an unknown job. One on an earlier request would never be satisfied.
	assert.Contains(t, []compare.State{compare.Refused, compare.Starts}, report.Rows[13].New.State)
}

func TestCompareTakesAVersionFromEachLab(t *testing.T) {
	t.Parallel()
	var labs [2]lab.Config
	var versions [2]lab.Version
	for i, slurm := range []string{"24.11", "testing"} {
		cfg, err := lab.LoadConfig("../examples/compare/" + []string{"old.yaml", "new.yaml"}[i])
		require.NoError(t, err)
		cfg.Slurm, cfg.Compact = slurm, true
		image, err := lab.BuildImage(labtest.Context(t), cfg)
		require.NoError(t, err)
		labs[i], versions[i] = cfg, image.Slurm
	}
	report, err := compare.Labs(limited(t), labs[0], labs[1])
	require.NoError(t, err)
	assert.Equal(t, versions, [2]lab.Version{report.OldSlurm, report.NewSlurm})
	assert.Contains(t, report.String(), "alice --ntasks=5 --time=1\n  old: starts\n  new: waits  reason=QOSMaxCpuPerJobLimit\n")
	for _, row := range report.Differences() {
		assert.Regexp(t, `--ntasks=|a short job goes to quick`, row.String(), "only the planted changes show")
	}
	require.Len(t, report.Warnings, 1)
	assert.Contains(t, report.Warnings[0], "not tried: files.job_submit.lua, slurm")
}

func requestsFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "requests")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestCompareExitsAsDiffDoes(t *testing.T) {
	t.Parallel()
	ctx, file := afterImage(t), labYAML(t, "{compact: true, accounting: false}")
	bad := requestsFile(t, "\ufeffalice -t1\r\nbob --tyme=1\r\n")
	for cause, args := range map[string][]string{
		bad + `:2: sbatch has no option "--tyme"`: {file, file, "--requests", bad},
		"takes OLD.yaml and NEW.yaml":             {file},
		"unknown flag":                            {file, file, "--jsno"},
		"cannot read missing.yaml":                {file, "missing.yaml"},
	} {
		result := finish(t, slurmlabCommand(t, ctx, append([]string{"compare"}, args...)...))
		assert.Equal(t, 2, result.code)
		assert.Contains(t, result.stderr, cause)
		assert.NotContains(t, result.stderr, "starting Slurm")
	}

	// A script that fails alike in both labs makes no difference, but its rules were not compared.
	broken := labYAML(t, "{compact: true, accounting: false, files: {job_submit.lua: lua}, conf: {slurm: {JobSubmitPlugins: lua, SlurmctldDebug: fatal}}}")
	const script = "function slurm_job_modify() end\nfunction slurm_job_submit() error('planted') end\n"
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(broken), "lua"), []byte(script), 0o600))
	same := finish(t, slurmlabCommand(t, ctx, "compare", broken, broken, "--requests", requestsFile(t, "alice -n2\n")))
	assert.Equal(t, 1, same.code, same.stderr)
	assert.Regexp(t, "in the new lab, a Lua script failed: .*job_submit.lua:2: planted", same.stdout)

	unreadable := requestsFile(t, "alice -n2\nalice --time=soon\n")
	result := finish(t, slurmlabCommand(t, ctx, "compare", file, file, "--requests", unreadable))
	assert.Equal(t, 2, result.code)
	assert.Contains(t, result.stderr, unreadable+":2: sbatch cannot read it")
}

func TestCompareLeavesNothingWhenInterrupted(t *testing.T) {
	t.Parallel()
	ctx, mark := afterImage(t), "/mark-"+rand.Text()
	file := labYAML(t, "{compact: true, accounting: false, shared: ["+mark+"]}")
	cmd := slurmlabCommand(t, ctx, "compare", file, file, "--requests", requestsFile(t, strings.Repeat("alice\n", 5000)))
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	lines := bufio.NewScanner(stderr)
	for !strings.Contains(lines.Text(), "request 1 of") {
		require.True(t, lines.Scan(), "it ended early: %s", lines.Text())
	}

	all, err := engineWitness(t).ContainerList(ctx, client.ContainerListOptions{})
	require.NoError(t, err)
	var labs []string
	for _, each := range all.Items {
		if slices.ContainsFunc(each.Mounts, func(m container.MountPoint) bool { return m.Destination == mark }) {
			labs = append(labs, "slurmlab.id="+each.Labels["slurmlab.id"])
		}
	}
	assert.Len(t, labs, 2)

	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	_, _ = io.Copy(io.Discard, stderr)
	require.Error(t, cmd.Wait())
	assert.Equal(t, 2, cmd.ProcessState.ExitCode())
	for _, label := range labs {
		assert.Empty(t, partsLabelled(t, label))
	}
}
