//go:build full

package tests

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

func TestClockStopsAtWhatFallsDue(t *testing.T) {
	t.Parallel()
	cfg := clockLab()
	cfg.REST = true
	cfg.Conf.Slurm = lab.Settings{
		"ScronParameters": {"enable"}, "AccountingStorageEnforce": {"associations,limits,qos"},
		"PriorityType": {"priority/multifactor"}, "PriorityDecayHalfLife": {"0"}, "PriorityUsageResetPeriod": {"NONE"},
	}
	c, ctx := newCompactLab(t, cfg)
	root := c.As("root").Login()
	rest := newRESTClient(t, ctx, c, "alice")
	require.NoError(t, c.AddAccount(ctx, "rationed", "GrpTRESMins=cpu=90"))
	require.NoError(t, c.AddUser(ctx, "bob", "rationed"))

	began := labTime(t, ctx, c)
	cronTime := began.Add(10 * time.Hour).Truncate(time.Minute)
	hasScrontab := c.Version().AtLeast(24, 11) // Debian's 22.05 lacks it.
	if hasScrontab {
		run(t, ctx, c.Login(), "sh", "-c", `echo "$0 * * * date +%s >>/shared/cron" | scrontab -`, cronTime.Format("4 15"))
	}
	run(t, ctx, root, "scontrol", "create", "reservation", "ReservationName=alices", "StartTime=now+7hours", "Duration=60", "Nodes=node1", "Users=alice")
	rationed := submit(t, ctx, c.As("bob"), "lab-sleep 1d", "--account=rationed", "--time=4:00:00")
	stepped := submit(t, ctx, c, "srun --time=20 lab-sleep 1d", "--time=4:00:00")
	delayed := submit(t, ctx, c, "true", "--begin=now+5hours", "--time=1")
	require.NoError(t, submit(t, ctx, c, "lab-sleep 1d", "--time=4:00:00").WaitState(ctx, lab.Running))
	overdue := submit(t, ctx, c, "true", "--exclusive", "--deadline=now+3hours", "--time=30")
	reserved := submit(t, ctx, c, "lab-sleep 1d", "--reservation=alices", "--time=30")
	require.NoError(t, c.Advance(ctx, 36*time.Hour))

	ended := func(job *lab.Job, state lab.JobState, after time.Duration, what string) {
		record := recordNow(t, ctx, c, job)
		assert.Equal(t, state, record.State, what)
		assert.WithinDuration(t, began.Add(after), record.End, onTime, what)
	}
	ended(stepped, lab.Failed, 20*time.Minute, "a step's limit")
	ended(rationed, lab.Timeout, 90*time.Minute, "GrpTRESMins")
	ended(overdue, lab.Deadline, 150*time.Minute, "a deadline")
	ended(delayed, lab.Completed, 5*time.Hour, "--begin")
	ended(reserved, lab.Timeout, 450*time.Minute, "a reservation")
	if hasScrontab {
		runs := strings.Fields(run(t, ctx, c.Login(), "cat", "cron"))
		require.Len(t, runs, 2)
		for i, printed := range runs {
			due := cronTime.Add(time.Duration(i) * day)
			assert.WithinRange(t, printedTime(t, printed), due, due.Add(onTime), "scrontab")
		}
	}

	// The token is from before the jump.
	var answer struct{ Statistics map[string]any }
	require.NoError(t, json.Unmarshal([]byte(rest.succeed("/slurm/%s/diag", "")), &answer))
	asked := answer.Statistics["req_time"]
	if fields, isObject := asked.(map[string]any); isObject {
		asked = fields["number"]
	}
	assert.InDelta(t, labTime(t, ctx, c).Unix(), asked, 60, "REST's time")
}

func rawUsage(t *testing.T, ctx context.Context, c *lab.Cluster) float64 {
	t.Helper()
	out := run(t, ctx, c.Login(), "sshare", "--noheader", "--Users", "--format=RawUsage")
	seconds, err := strconv.ParseFloat(strings.TrimSpace(out), 64)
	require.NoError(t, err)
	return seconds
}

func TestClockDecaysUsage(t *testing.T) {
	t.Parallel()
	cfg := clockLab()
	cfg.Conf.Slurm = lab.Settings{"PriorityType": {"priority/multifactor"}, "PriorityDecayHalfLife": {"7-0"}}
	c, ctx := newCompactLab(t, cfg)
	submit(t, ctx, c, "lab-sleep 1d")
	require.NoError(t, c.Advance(ctx, day+time.Hour))
	// A day of one CPU, of which each second has decayed since its own time.
	const used = 0.948 * 86400
	first := rawUsage(t, ctx, c)
	assert.InEpsilon(t, used, first, 0.02)
	require.NoError(t, c.Advance(ctx, 7*day))
	assert.InEpsilon(t, first/2, rawUsage(t, ctx, c), 0.01)
}

// At each end Slurm's check of time limits races its count of usage, so there are several.
func TestClockCountsUsageUpToAJobsEnd(t *testing.T) {
	t.Parallel()
	cfg := clockLab()
	cfg.Conf.Slurm = lab.Settings{"PriorityType": {"priority/multifactor"}, "PriorityDecayHalfLife": {"0"}, "PriorityUsageResetPeriod": {"NONE"}}
	c, ctx := newCompactLab(t, cfg)
	for _, hours := range []string{"1", "2", "3", "4"} {
		submit(t, ctx, c, "lab-sleep 1d", "--time="+hours+":00:00")
	}
	require.NoError(t, c.Advance(ctx, 5*time.Hour))
	assert.InEpsilon(t, (10 * time.Hour).Seconds(), rawUsage(t, ctx, c), 0.02)
}

func TestClockSurvivesRestartsUntilReset(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, clockLab())
	assertAhead := func(by time.Duration) {
		t.Helper()
		for _, host := range []string{"login", "controller", "accounting", "node1"} {
			assert.WithinDuration(t, time.Now().Add(by), printedTime(t, run(t, ctx, c.Container(host), "date", "+%s")), time.Minute, host)
		}
		record, err := submit(t, ctx, c, "true").WaitRecord(ctx)
		require.NoError(t, err)
		assert.Equal(t, lab.Completed, record.State)
		assert.WithinDuration(t, time.Now().Add(by), record.End, time.Minute, "a new job")
	}
	printed, err := time.Parse(time.RFC3339, slurmlab(t, ctx, "clock", "advance", "--name", c.Name(), "1-12:00:00"))
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now().Add(36*time.Hour), printed, time.Minute)

	assert.ErrorContains(t, c.Advance(ctx, -time.Second), "cannot go backwards")
	assert.Contains(t, slurmlabFails(t, ctx, "clock", "advance", "--name", c.Name(), "-1h"), "cannot go backwards")
	require.NoError(t, c.Controller().Stop(ctx))
	assert.ErrorContains(t, c.Advance(ctx, time.Hour), "slurmctld on controller is down")
	require.NoError(t, c.Controller().Start(ctx))
	require.NoError(t, c.Container("node1").Restart(ctx))
	assertAhead(36 * time.Hour)
	require.NoError(t, c.Advance(ctx, 12*time.Hour))

	jumps := eventsOfKind(t, ctx, c, lab.EventAdvanced)
	require.Len(t, jumps, 2)
	assert.Equal(t, []string{"1d12h", "12h"}, []string{jumps[0].Detail, jumps[1].Detail})
	assert.WithinDuration(t, time.Now().Add(2*day), jumps[1].Time, time.Minute)
	page := saveBundle(t, ctx, c)["report.html"]
	assert.Contains(t, page, "which is 2d ahead")
	assert.Contains(t, page, "clock advanced by 1d12h")
	assert.Equal(t, 2, strings.Count(page, `<div class="jump"`))

	require.NoError(t, c.Reset(ctx, c.Config()))
	assertAhead(0)
}

func TestClockNeedsItsKey(t *testing.T) {
	t.Parallel()
	c, ctx := readOnlyLab(t)
	assert.Contains(t, slurmlabFails(t, ctx, "clock", "advance", "--name", c.Name(), "1h"), `"clock: true"`)
	assert.WithinDuration(t, time.Now(), labTime(t, ctx, c), time.Minute)
	_, err := c.Apply(ctx, edited(c, func(cfg *lab.Config) { cfg.Clock = true }))
	assert.ErrorContains(t, err, "clock: (not set) -> true: that needs a new lab")
}
