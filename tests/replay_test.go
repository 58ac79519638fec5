//go:build full

package tests

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
	"github.com/slurmlab/slurmlab/lab/replay"
)

// The first of these tests builds an image, so they have no limit of their own.

// slack is in seconds of the trace. It has room for a period of backfill, and for the real time that passes on a busy machine.
const slack = 120

func replayedJobs(t *testing.T, folder string) [][]string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(folder, "jobs.csv"))
	require.NoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	require.NoError(t, err)
	require.Equal(t, "lab,run,job,user,account,partition,qos,state,submit,start,end", strings.Join(rows[0][:11], ","))
	return rows[1:]
}

func TestReplayFindsAChangeOfPriority(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	cmd := slurmlabCommand(t, labtest.Context(t), "replay", "jobs.txt", "old.yaml", "new.yaml", "--out", out, "--json")
	cmd.Dir, cmd.Env = "../examples/replay", append(os.Environ(), "SLURMLAB_SLURM=testing")
	var summary replay.Summary
	require.NoError(t, json.Unmarshal([]byte(succeed(t, cmd)), &summary))

	// In minutes. 104 is backfilled, 105 is too long for that, and 109 is held.
	const never = -1
	schedule := map[string][2]int{
		"101": {0, 60}, "104": {25, 35}, "105": {never, 50}, "106_1": {180, 200}, "106_2": {180, 210}, "109": {240, 255},
		"old.yaml 102": {60, 120}, "old.yaml 103": {120, 150},
		"new.yaml 102": {90, 150}, "new.yaml 103": {60, 90},
	}
	rows := replayedJobs(t, out)
	require.Len(t, rows, 16)
	for _, row := range rows {
		want, same := schedule[row[2]]
		if !same {
			want = schedule[row[0]+" "+row[2]]
		}
		for i, cell := range row[9:11] {
			if seconds, _ := strconv.Atoi(cell); want[i] == never {
				assert.Empty(t, cell, row)
			} else {
				assert.InDelta(t, 60*want[i]+slack/2, seconds, slack/2, row)
			}
		}
		assert.Equal(t, cmp.Or(map[string]string{"105": "CANCELLED", "106_2": "TIMEOUT"}[row[2]], "COMPLETED"), row[7], row)
	}

	assert.False(t, summary.Partial)
	assert.Equal(t, []int{8, 7, 1}, []int{summary.Jobs, summary.Compared, summary.StartedNowhere})
	change := map[string]float64{}
	for _, g := range summary.Groups {
		change[g.By+" "+g.Name] = g.Sides[1].MeanWait - g.Sides[0].MeanWait
	}
	assert.InDelta(t, -3600, change["qos urgent"], slack)
	assert.InDelta(t, 900, change["user ann"], slack)
	assert.InDelta(t, 0, change["user kim"], slack)
	page, err := os.ReadFile(filepath.Join(out, "report.html"))
	require.NoError(t, err)
	assert.Regexp(t, `(?s)Waiting longer.*user ann.*Waiting less.*user raj`, string(page))
}

func TestReplayKeepsTheSitesRulesAndAccountsForEveryJob(t *testing.T) {
	t.Parallel()
	cfg, err := lab.LoadConfig(labYAML(t, `
slurm: testing
nodes:
  - {name: n, count: 2}
  - {name: s}
  - {name: g, gpus: {a100: 2}}
partitions:
  - {name: low, groups: [n], conf: {PriorityTier: 1, PreemptMode: REQUEUE}}
  - {name: paused, groups: [s], conf: {PriorityTier: 1, PreemptMode: SUSPEND}}
  - {name: high, groups: [n], conf: {PriorityTier: 2}}
  - {name: first, groups: [s], conf: {PriorityTier: 2}}
  - {name: gpu, groups: [g], conf: {MaxTime: 60}}
reservations:
  - {ReservationName: maint, StartTime: now+4hours, Duration: 60, Nodes: ALL, Users: root, Flags: MAINT}
conf:
  slurm: {JobSubmitPlugins: lua, PreemptType: preempt/partition_prio, PreemptMode: "REQUEUE,GANG", AccountingStorageEnforce: "associations,qos", PriorityWeightFairshare: 10000}
`))
	require.NoError(t, err)
	cfg.Files = map[string]lab.File{"job_submit.lua": {Content: []byte(`
function slurm_job_submit(job, partitions, uid)
  if uid ~= 0 and job.name == "a|b" then slurm.log_user("not that name") return slurm.ERROR end
  return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
`)}}
	// The times are in minutes.
	jobs := []struct {
		what, user, partition, asks string
		submit, run, limit          int
		state, reason               string
		start, end                  int
	}{
		{"requeued", "ann", "low", "cpu=8,node=2", 0, 60, 120, "COMPLETED", "", 20, 80},
		{"preempts", "Bob@AD", "high", "cpu=4,node=1", 10, 10, 20, "COMPLETED", "", 10, 20},
		{"suspended", "ann", "paused", "cpu=4,mem=1G,node=1", 0, 60, 120, "COMPLETED", "", 0, 75},
		{"suspends", "cy", "first", "cpu=4,mem=1G,node=1", 10, 15, 20, "COMPLETED", "", 10, 25},
		{"after a suspension", "cy", "paused", "cpu=4,mem=1G,node=1", 100, 10, 20, "COMPLETED", "", 100, 110},
		{"both GPUs", "cy", "gpu", "cpu=1,gres/gpu=2,gres/gpu:a100=2,node=1", 0, 50, 20, "TIMEOUT", "", 0, 20},
		{"one more", "cy", "gpu", "cpu=1,gres/gpu=1,node=1", 5, 10, 20, "COMPLETED", "", 20, 30},
		{"over its share", "cy", "gpu", "cpu=1,gres/gpu=2,node=1", 22, 10, 20, "COMPLETED", "", 40, 50},
		{"under its share", "dee", "gpu", "cpu=1,gres/gpu=2,node=1", 24, 10, 20, "COMPLETED", "", 30, 40},
		{"nowhere", "cy", "gone", "cpu=1", 5, 10, 20, "REFUSED", "Invalid partition", -1, 5},
		{"a|b", "cy", "gpu", "cpu=1", 5, 10, 20, "REFUSED", "not that name", -1, 5},
		{"too long", "cy", "gpu", "cpu=1", 5, 10, 90, "PENDING", "PartitionTimeLimit", -1, -1},
		{"maintenance", "ann", "low", "cpu=1", 230, 5, 30, "COMPLETED", "", 300, 305},
	}
	text := "JobID|JobName|User|Account|QOS|Partition|Submit|ElapsedRaw|TimelimitRaw|ReqTRES\n"
	for i, j := range jobs {
		text += fmt.Sprintf("%d|%s|%s|my project|fast|%s|%d|%d|%d|%s\n", i, j.what, j.user, j.partition, 1772438400+60*j.submit, 60*j.run, j.limit, j.asks)
	}
	trace, err := replay.ReadTrace("jobs", strings.NewReader(text))
	require.NoError(t, err)
	result, err := replay.Run(labtest.Context(t), trace, []replay.Lab{{Name: "site", Config: cfg}}, replay.Options{})
	require.NoError(t, err)

	seen := 0
	for got := range result.Jobs() {
		i, _ := strconv.Atoi(got.ID)
		want := jobs[i]
		seen++
		assert.Equal(t, []string{want.user, "my project", "fast", want.state}, []string{got.User, got.Account, got.QOS, got.State}, "%s: %+v", want.what, got)
		assert.Contains(t, got.Reason, want.reason, want.what)
		assert.Equal(t, want.what == "requeued", got.Requeues == 1, want.what)
		for _, pair := range [][2]int64{{int64(want.start), got.Start}, {int64(want.end), got.End}} {
			if pair[0] < 0 {
				assert.EqualValues(t, replay.Never, pair[1], want.what)
			} else {
				assert.InDelta(t, 60*pair[0], pair[1], slack, want.what)
			}
		}
	}
	assert.Equal(t, len(jobs), seen)
}

func TestAnInterruptedReplayLeavesPartialResults(t *testing.T) {
	t.Parallel()
	const jobs = 50_000
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "jobs.txt"), []byte(madeTrace(jobs, 8, 0.5)), 0o600))
	cmd := slurmlabCommand(t, labtest.Context(t), "replay", "jobs.txt", labYAML(t, "slurm: testing\n"), "--out", "result")
	var table strings.Builder
	cmd.Dir, cmd.Stdout = folder, &table
	progress, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	said, underWay := "", regexp.MustCompile(`: \d\d+ of 50000 jobs submitted`)
	for lines := bufio.NewScanner(progress); lines.Scan(); said += lines.Text() + "\n" {
		if underWay.MatchString(lines.Text()) && !underWay.MatchString(said) {
			require.NoError(t, cmd.Process.Signal(os.Interrupt))
		}
	}
	require.Error(t, cmd.Wait())
	assert.Equal(t, 2, cmd.ProcessState.ExitCode(), said)
	assert.Contains(t, table.String(), "PARTIAL")
	rows := replayedJobs(t, filepath.Join(folder, "result"))
	require.Len(t, rows, jobs)
	assert.Equal(t, []string{"COMPLETED", "NOT_SUBMITTED"}, []string{rows[0][7], rows[jobs-1][7]})
	page, err := os.ReadFile(filepath.Join(folder, "result", "report.html"))
	require.NoError(t, err)
	assert.Contains(t, string(page), "PARTIAL")
}

func TestReplayRefusesBeforeAnyLabStarts(t *testing.T) {
	t.Parallel()
	const jobs, good = "../examples/replay/jobs.txt", "../examples/replay/old.yaml"
	taken := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(taken, "jobs.csv"), []byte("mine"), 0o600))
	for message, args := range map[string][]string{
		"25.05 or later, and this lab has Slurm 24.11": {jobs, labYAML(t, "slurm: '24.11'\n")},
		"old.yaml:1: no line names the columns":        {good, good},
		"leaves no job":                                {jobs, good, "--warm-up", "1d"},
		"--runs is 0":                                  {jobs, good, "--runs", "0"},
		"takes a trace, one lab.yaml or two":           {jobs},
		"jobs.csv is in the way":                       {jobs, good, "--out", taken},
	} {
		cmd := slurmlabCommand(t, limited(t), append([]string{"replay", "--out", t.TempDir()}, args...)...)
		cmd.Env = append(os.Environ(), "DOCKER_HOST=unix://"+filepath.Join(taken, "no-engine"))
		result := finish(t, cmd)
		assert.Equal(t, 2, result.code)
		assert.Contains(t, result.stderr, message)
	}
}
