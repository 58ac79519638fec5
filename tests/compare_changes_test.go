//go:build full

package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab/compare"
)

// filesIn writes pairs of a name and a text to a new folder.
func filesIn(t *testing.T, pairs ...string) string {
	folder := t.TempDir()
	for pair := range slices.Chunk(pairs, 2) {
		require.NoError(t, os.WriteFile(filepath.Join(folder, pair[0]), []byte(pair[1]), 0o600))
	}
	return folder
}

func TestCompareAccountsForEachChangeOfAWholeSite(t *testing.T) {
	t.Parallel()
	ctx := afterImage(t)
	imported := func(weight, mostNodes, limits, lastUser, rule string) string {
		dump := "QOS - 'normal':MaxWall=10:" + limits + "\nCluster - 'c'\nParent - 'root'\nAccount - 'a':MaxWall=" + mostNodes + "\nParent - 'a'\n"
		for i := range 29 {
			dump += fmt.Sprintf("User - 'u%02d':DefaultAccount='a'\n", i)
		}
		dump += "User - 'yan':DefaultAccount='a':MaxWall=" + mostNodes + "\n"
		site := filesIn(t, "c.cfg", dump+"User - 'zed':DefaultAccount='a'"+lastUser+"\n", "slurm.conf", `ClusterName=c
SlurmctldHost=head
SelectType=select/cons_tres
EnforcePartLimits=ALL
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=limits,qos
JobSubmitPlugins=lua
PriorityType=priority/multifactor
PriorityWeightAge=`+weight+`
SuspendTime=`+weight+`
NodeName=n[01-64] CPUs=8 RealMemory=16000
PartitionName=p Nodes=ALL Default=YES MaxNodes=`+mostNodes+"\n",
			"job_submit.lua", "function slurm_job_modify() end\nfunction slurm_job_submit(j) if j.name == 'x' then "+rule+" end return slurm.SUCCESS end\n")
		out := filepath.Join(t.TempDir(), "lab")
		result := finish(t, slurmlabCommand(t, ctx, "import", site, "--out", out))
		require.Equal(t, 0, result.code, result.stderr)
		return out + "/lab.yaml"
	}
	before := imported("1000", "64", "MaxTRESPerJob=cpu=9000", "", "")
	after := imported("0", "16", "MaxTRESPerJob=cpu=8000", ":MaxJobs=0", "j.requeue = 0 j.exc_nodes = 'n01' j.environment.A = 'b'")
	requests := requestsFile(t, "u00 --nodes=32 --time=10\nu00 --time=10\nu00 --time=10 -J x\nu00 --qos=none\n")
	result := finish(t, slurmlabCommand(t, ctx, "compare", before, after, "--requests", requests, "--json", "--refused"))
	require.Equal(t, 1, result.code, result.stderr)
	var report struct {
		Differences, Refused []compare.Row
		Changes              []compare.Change
		Touched              []compare.Effect
	}
	require.NoError(t, json.Unmarshal([]byte(result.stdout), &report))
	require.Len(t, report.Differences, 2, result.stdout)
	assert.Equal(t, [2]compare.State{compare.Starts, compare.Refused}, [2]compare.State{report.Differences[0].Old.State, report.Differences[0].New.State})
	assert.Equal(t, "$A=b  ExcNodeList=n01  NodeList=n02  Requeue=0", report.Differences[1].New.Other)
	require.Len(t, report.Refused, 1)
	assert.Equal(t, 4, report.Refused[0].Request.Line)
	verdicts := map[string]compare.Verdict{}
	for _, c := range report.Changes {
		verdicts[c.Key] = c.Verdict
	}
	assert.Equal(t, map[string]compare.Verdict{
		"partitions.p.MaxNodes":                    compare.Shown,
		"accounts.account.a.user.zed.MaxJobs":      compare.Shown,
		"accounts.account.a.MaxWallDurationPerJob": compare.NotTried, // zed's jobs differ for the other change.
		"accounts.qos.normal.MaxTRESPerJob":        compare.NotTried,
		"conf.slurm.PriorityWeightAge":             compare.NotTried,
		"site.slurm.conf.SuspendTime":              compare.NotTried,
		// The QOS overrides this one, but the script could send a job elsewhere.
		"accounts.account.a.user.yan.MaxWallDurationPerJob": compare.NotTried,
		"files.job_submit.lua":                              compare.NotTried,
	}, verdicts)
	assert.Contains(t, result.stdout, "a job_submit or cli_filter plugin may read it")
	assert.Len(t, report.Touched[0].Users, 31)
}

func TestAScriptPassesOnlyWhatWasTried(t *testing.T) {
	t.Parallel()
	const site = "{compact: true, accounts: %s, conf: {slurm: {OverTimeLimit: %d}}}\n"
	const dump = "QOS - normal:MaxWall=10\nCluster - lab\nParent - root\nAccount - a:MaxWall=%d\nParent - a\nUser - alice\n"
	script := "compare old.yaml overridden.yaml requests\n! compare old.yaml untried.yaml requests\nstdout 'OverTimeLimit: 1 -> 2'\n" +
		"-- lab.yaml --\n{compact: true, accounting: false}\n-- requests --\nalice --time=5\n" +
		"-- old.yaml --\n" + fmt.Sprintf(site, "old", 1) + "-- overridden.yaml --\n" + fmt.Sprintf(site, "new", 1) + "-- untried.yaml --\n" + fmt.Sprintf(site, "old", 2) +
		"-- old --\n" + fmt.Sprintf(dump, 60) + "-- new --\n" + fmt.Sprintf(dump, 30)
	result := finish(t, slurmlabCommand(t, afterImage(t), "test", "--timeout=10m", filesIn(t, "a.txtar", script)+"/a.txtar"))
	assert.Equal(t, 0, result.code, result.stdout+result.stderr)
}
