//go:build full

package tests

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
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
	require.NoError(t, c.AddAccount(ctx, "rationed", "GrpTRESMins=cpu=30"))
	require.NoError(t, c.AddUser(ctx, "bob", "rationed"))

	began := labTime(t, ctx, c)
	cronTime := began.Add(10 * time.Hour).Truncate(time.Minute)
	hasScrontab := c.Version().AtLeast(24, 11) // Debian's 22.05 lacks it.
	if hasScrontab {
		run(t, ctx, c.Login(), "sh", "-c", `echo "$0 * * * date +%s >>/shared/cron" | scrontab -`, cronTime.Format("4 15"))
	}
	run(t, ctx, root, "scontrol", "create", "reservation", "ReservationName=alices", "StartTime=now+7hours", "Duration=20", "Nodes=node1", "Users=alice")
	rationed := submit(t, ctx, c.As("bob"), "lab-sleep 1d", "--account=rationed", "--time=60")
	stepped := submit(t, ctx, c, "srun --time=20 lab-sleep 1d", "--time=60")
	delayed := submit(t, ctx, c, "true", "--begin=now+5hours", "--time=1")
	require.NoError(t, submit(t, ctx, c, "lab-sleep 1d", "--time=60").WaitState(ctx, lab.Running))
	overdue := submit(t, ctx, c, "true", "--exclusive", "--deadline=now+75minutes", "--time=30")
	reserved := submit(t, ctx, c, "lab-sleep 1d", "--reservation=alices", "--time=10")
	require.NoError(t, c.Advance(ctx, 36*time.Hour))

	ended := func(job *lab.Job, state lab.JobState, after time.Duration, what string) {
		record := recordNow(t, ctx, c, job)
		assert.Equal(t, state, record.State, what)
		assert.WithinDuration(t, began.Add(after), record.End, onTime, what)
	}
	ended(stepped, lab.Failed, 20*time.Minute, "a step's limit")
	ended(rationed, lab.Timeout, 30*time.Minute, "GrpTRESMins")
	ended(overdue, lab.Deadline, 45*time.Minute, "a deadline")
	ended(delayed, lab.Completed, 5*time.Hour, "--begin")
	ended(reserved, lab.Timeout, 430*time.Minute, "a reservation")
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

func TestClockKeepsASitesPeriods(t *testing.T) {
	t.Parallel()
	cfg := clockLab()
	cfg.Partitions = []lab.PartitionConfig{
		{Name: "main", Groups: []string{"node"}, Conf: lab.Settings{"Default": {"YES"}}},
		{Name: "urgent", Groups: []string{"node"}, Conf: lab.Settings{"PriorityTier": {"10"}}},
	}
	cfg.Conf.Slurm = lab.Settings{
		"PreemptType": {"preempt/partition_prio"}, "PreemptMode": {"CANCEL"}, "PreemptExemptTime": {"00:40:00"}, "ReturnToService": {"0"},
		"PriorityType": {"priority/multifactor"}, "PriorityDecayHalfLife": {"1-0"}, "PriorityCalcPeriod": {"10"},
		"AccountingStorageEnforce": {"limits"}, "SchedulerParameters": {"bf_interval=600"},
	}
	cfg.Conf.Slurmdbd = lab.Settings{"PurgeJobAfter": {"2hours"}, "PurgeStepAfter": {"2hours"}}
	c, ctx := newCompactLab(t, cfg)
	low := submit(t, ctx, c, "sleep infinity", "--exclusive")
	require.NoError(t, low.WaitState(ctx, lab.Running))
	submit(t, ctx, c, "sleep 20m", "--exclusive", "--partition=urgent")
	for _, length := range []time.Duration{35 * time.Minute, 36 * time.Minute} {
		require.NoError(t, c.Advance(ctx, length))
		// The file holds the time of the last calculation, as a 64-bit number.
		last := run(t, ctx, c.As("root").Controller(), "perl", "-0777ne", `print unpack "Q>"`, "/var/lib/slurmlab/data/controller/priority_last_decay_ran")
		assert.InDelta(t, 0, math.Remainder(printedTime(t, last).Sub(recordNow(t, ctx, c, low).Submit).Minutes(), 10), onTime.Minutes(), "PriorityCalcPeriod")
	}
	assert.Regexp(t, `Backfilling stats(.*\n)+?\s*Total cycles: [0-8]\n`, run(t, ctx, c.Login(), "sdiag"), "bf_interval")
	preempted := recordNow(t, ctx, c, low)
	assert.Equal(t, lab.Preempted, preempted.State)
	assert.WithinRange(t, preempted.End, preempted.Start.Add(40*time.Minute), preempted.Start.Add(40*time.Minute+onTime), "PreemptExemptTime")

	// Each second of four CPUs has decayed since its own time. Slurm decays a period's usage from the period's start, and so counts 0.24% less.
	records, err := c.Records(ctx)
	require.NoError(t, err)
	const life = 86400 / math.Ln2
	counted := preempted.Submit.Add(70 * time.Minute)
	var used float64
	for _, r := range records {
		if r.Step == "" {
			used += 4 * life * (math.Exp(r.End.Sub(counted).Seconds()/life) - math.Exp(r.Start.Sub(counted).Seconds()/life))
		}
	}
	first := rawUsage(t, ctx, c)
	assert.InEpsilon(t, used, first, 0.005)

	require.NoError(t, c.Advance(ctx, day))
	assert.InEpsilon(t, first/2, rawUsage(t, ctx, c), 0.005)
	assert.Empty(t, run(t, ctx, c.Login(), "sacct", "--noheader", "--starttime=now-3days"), "PurgeJobAfter")
	assert.Equal(t, []lab.NodeState{lab.NodeIdle}, slurmsViewOf(t, ctx, c, "node1").States, "a jump is no reboot")
}

func TestClockWaitsForWorkAndCanBeInterrupted(t *testing.T) {
	t.Parallel()
	c, ctx := newCompactLab(t, clockLab())
	// Each of these takes a moment of real time, in which a clock that did not wait would go on by many minutes.
	work := []string{
		`perl -e '1 while times < 0.3'`,
		`for i in $(seq 60); do sleep 0.01; done`,
		`read -t 1 <>/dev/ptmx`,
		`perl -e 'select undef, undef, undef, 1'`,
		`cat </dev/tcp/login/7000`,
		`(setsid cat </dev/tcp/login/7000 >answer &) ; until [ -s answer ]; do sleep 10; done`,
		`echo >/dev/tcp/login/7000; read <pipe`,
	}
	// And these five minutes of lab time.
	sleeps := []string{
		`srun sleep 5m | cat`,
		`timeout 5m sleep 1h`,
		`perl -e 'alarm 300; exec "sleep", "1h"'`,
		`perl -MTime::HiRes=clock_gettime -e '$end = clock_gettime(1) + 300; sleep 20 while clock_gettime(1) < $end'`,
	}
	run(t, ctx, c.Login(), "sh", "-ec", `mkfifo pipe; perl -MIO::Socket -e '
		$SIG{PIPE} = "IGNORE"; $server = IO::Socket::INET->new(LocalPort => 7000, Listen => 1) or die; open $pipe, "+<", "pipe" or die; exit if fork;
		while ($client = $server->accept) { select undef, undef, undef, 1; syswrite $pipe, "\n" if ++$n == 3; print $client "ok"; close $client }' >/dev/null 2>&1`)
	script := "#!/bin/bash\nsleep infinity &\n"
	for _, command := range slices.Concat(work, sleeps) {
		script += "began=$SECONDS; " + command + "; echo $((SECONDS - began)) >>took\n"
	}
	job := submit(t, ctx, c, script, "--time=30")
	require.NoError(t, job.WaitState(ctx, lab.Running))
	require.NoError(t, c.Advance(ctx, 40*time.Minute))
	assert.Equal(t, lab.Completed, recordNow(t, ctx, c, job).State)
	took := strings.Fields(run(t, ctx, c.Login(), "cat", "took"))
	require.Len(t, took, len(work)+len(sleeps), "seconds: %v", took)
	for i, command := range slices.Concat(work, sleeps) {
		seconds, err := strconv.Atoi(took[i])
		require.NoError(t, err)
		assert.InDelta(t, map[bool]int{true: 25, false: 325}[i < len(work)], seconds, 25, command)
	}

	submit(t, ctx, c, "sleep infinity")
	began := labTime(t, ctx, c)
	moving, interrupt := context.WithCancel(ctx)
	go func() {
		defer interrupt()
		_ = c.Wait(ctx, "the clock to move", func(ctx context.Context) error { // A failure shows below.
			if now, err := c.Now(ctx); err != nil || now.Sub(began) >= 10*time.Minute {
				return err
			}
			return errors.New("it has not")
		})
	}()
	assert.ErrorContains(t, c.Advance(moving, 300*day), "the clock stopped after")
	jumps := eventsOfKind(t, ctx, c, lab.EventAdvanced)
	require.Len(t, jumps, 2)
	require.NoError(t, c.Advance(ctx, time.Minute))
	assert.WithinDuration(t, jumps[1].Time.Add(time.Minute), labTime(t, ctx, c), time.Minute, "it has stood still since")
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
	// An salloc's work is on login, which has a container of its own here.
	run(t, ctx, c.Login(), "sh", "-c", `mkfifo begun; salloc -J on-login --time=2 sh -c \
		'echo >begun; sleep 1m; sleep 1h & perl -e "select undef, undef, undef, 1"; kill $!' >/dev/null 2>&1 & cat begun`)
	require.NoError(t, c.Advance(ctx, 12*time.Hour))
	assert.Equal(t, "COMPLETED", run(t, ctx, c.Login(), "sacct", "-nXP", "--name=on-login", "--starttime=now-1days", "--format=State"))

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
