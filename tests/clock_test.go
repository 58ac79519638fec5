package tests

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

const (
	day = 24 * time.Hour
	// onTime is how far from its time Advance lets a thing happen.
	onTime = 2 * time.Minute
)

func clockLab() lab.Config {
	return lab.Config{Clock: true, Nodes: []lab.NodeGroup{{Count: 1}}}
}

func labTime(t *testing.T, ctx context.Context, c *lab.Cluster) time.Time {
	t.Helper()
	now, err := c.Now(ctx)
	require.NoError(t, err)
	return now
}

// printedTime reads what "date +%s" printed.
func printedTime(t *testing.T, text string) time.Time {
	t.Helper()
	seconds, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	require.NoError(t, err)
	return time.Unix(seconds, 0)
}

// recordNow does not wait: when Advance returns, accounting has caught up.
func recordNow(t *testing.T, ctx context.Context, c *lab.Cluster, job *lab.Job) lab.Record {
	t.Helper()
	records, err := c.Records(ctx, job.ID)
	require.NoError(t, err)
	require.NotEmpty(t, records, "job %s", job.ID)
	return records[0]
}

func TestClockEndsAJobAtItsLimit(t *testing.T) {
	t.Parallel()
	c, ctx := newLab(t, clockLab())
	cutShort := submit(t, ctx, c, "trap 'date +%s >warned' USR1; lab-sleep 30d & wait; wait", "--exclusive", "--time=60", "--signal=B:USR1@600")
	next := submit(t, ctx, c, "sleep 1h; date +%s >woke", "--exclusive", "--time=12:00:00")
	require.NoError(t, cutShort.WaitState(ctx, lab.Running))

	require.NoError(t, c.Advance(ctx, 7*day))

	assert.WithinDuration(t, time.Now().Add(7*day), labTime(t, ctx, c), time.Minute)
	first, second := recordNow(t, ctx, c, cutShort), recordNow(t, ctx, c, next)
	assert.Equal(t, []lab.JobState{lab.Timeout, lab.Completed}, []lab.JobState{first.State, second.State})
	assert.WithinRange(t, first.End, first.Start.Add(time.Hour), first.Start.Add(time.Hour+onTime), "the limit")
	assert.WithinDuration(t, first.Start.Add(50*time.Minute), printedTime(t, run(t, ctx, c.Login(), "cat", "warned")), onTime, "the warning")
	assert.WithinRange(t, second.Start, first.End, first.End.Add(onTime), "the next job's start")
	assert.WithinRange(t, second.End, second.Start.Add(time.Hour), second.Start.Add(time.Hour+onTime), "the end of its sleep")
	assert.WithinDuration(t, second.End, printedTime(t, run(t, ctx, c.Login(), "cat", "woke")), onTime, "the job's own clock")

	assert.WithinDuration(t, second.End, printedTime(t, run(t, ctx, c.Login(), "stat", "-c%Y", "woke")), onTime, "its file's time")
	// The kernel stamps a write, and a program may stamp a file itself.
	run(t, ctx, c.Login(), "bash", "-ec", `touch -d '1 second ago' set; cp -p woke copy; echo >written; touch -d '1 minute' later
		for pair in set:woke written:set later:written; do [ "${pair%:*}" -nt "${pair#*:}" ]; done; [ "$(stat -c%y woke)" = "$(stat -c%y copy)" ]`)

	// These times are one that the clock has jumped over, and one that it will.
	stamps := strings.Fields(run(t, ctx, c.Login(), "bash", "-ec", `for shift in -200000 1200; do
		time=$(($(date +%s) + shift)); touch -d @$time stamp$shift; echo $time; done`))
	require.NoError(t, c.Advance(ctx, time.Minute))
	assert.Equal(t, stamps, strings.Fields(run(t, ctx, c.Login(), "stat", "-c%Y", "stamp-200000", "stamp1200")))

	used := run(t, ctx, c.Login(), "sreport", "-nP", "-t", "seconds", "cluster", "UserUtilizationByAccount", "start=now-8days", "end=now", "format=login,used")
	assert.Equal(t, "alice|"+strconv.Itoa(4*int((first.Elapsed+second.Elapsed).Seconds())), strings.TrimSpace(used))
	assert.Equal(t, []lab.NodeState{lab.NodeIdle}, slurmsViewOf(t, ctx, c, "node1").States)
	// slurmstepd logs the end of a job at its limit as an error.
	for _, line := range unexplainedErrors(t, ctx, c) {
		assert.Contains(t, line, "DUE TO TIME LIMIT")
	}
}
