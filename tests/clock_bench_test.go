package tests

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
	"github.com/slurmlab/slurmlab/lab/labtest"
)

// BenchmarkClock times a test of a one-minute limit with and without the clock, each from the lab's start,
// a week in which one job reaches its limit and the next completes, an idle month, and a long queue.
func BenchmarkClock(b *testing.B) {
	ctx, f := labtest.Context(b), new(figures)
	for _, clock := range []bool{false, true} {
		_, err := lab.BuildImage(ctx, lab.Config{Clock: clock})
		require.NoError(b, err)
	}
	for b.Loop() {
		timeLimitTest(b, ctx, f, "time-limit test without the clock", false)
		timeLimitTest(b, ctx, f, "time-limit test", true)
		weekOfTwoJobs(b, ctx, f)
		idleMonthAndLongQueue(b, ctx, f)
	}
	f.print(b)
	checkRecord(b, "A test of a time limit, with the clock against without", f.ratio("time-limit test", "time-limit test without the clock"))
	checkRecord(b, "A week of lab time, against the lab's start", f.ratio("a week", "start"))
	checkRecord(b, "An idle month, against the lab's start", f.ratio("an idle month", "start"))
	checkRecord(b, "200 jobs of an hour on 8 CPUs, against the lab's start", f.ratio("200 jobs", "start"))
}

func timeLimitTest(b *testing.B, ctx context.Context, f *figures, measure string, clock bool) {
	began := time.Now()
	c, err := lab.Start(ctx, lab.Config{Clock: clock})
	require.NoError(b, err)
	defer func() { require.NoError(b, c.Close()) }()
	job, err := c.Submit(ctx, "sleep 600", "--time=1")
	require.NoError(b, err)
	require.NoError(b, job.WaitState(ctx, lab.Running))
	if clock {
		require.NoError(b, c.Advance(ctx, 2*time.Minute))
	}
	require.NoError(b, job.WaitState(ctx, lab.Timeout))
	f.addTime(measure, time.Since(began))
}

func weekOfTwoJobs(b *testing.B, ctx context.Context, f *figures) {
	began := time.Now()
	c, err := lab.Start(ctx, lab.Config{Clock: true})
	require.NoError(b, err)
	defer func() { require.NoError(b, c.Close()) }()
	f.addTime("start", time.Since(began))

	began = time.Now()
	for _, limit := range []string{"--time=60", "--time=12:00:00"} {
		_, err = c.Submit(ctx, "lab-sleep 6h", "--nodes=2", "--exclusive", limit)
		require.NoError(b, err)
	}
	require.NoError(b, c.Advance(ctx, 7*day))
	f.addTime("a week", time.Since(began))
	for id, state := range map[string]lab.JobState{"1": lab.Timeout, "2": lab.Completed} {
		records, err := c.Records(ctx, id)
		require.NoError(b, err)
		require.Equal(b, state, records[0].State)
	}
}

func idleMonthAndLongQueue(b *testing.B, ctx context.Context, f *figures) {
	c, err := lab.Start(ctx, lab.Config{Clock: true})
	require.NoError(b, err)
	defer func() { require.NoError(b, c.Close()) }()
	began := time.Now()
	require.NoError(b, c.Advance(ctx, 30*day))
	f.addTime("an idle month", time.Since(began))

	_, err = c.Login().Run(ctx, "sh", "-ec", `for i in $(seq 200); do sbatch --time=90 --wrap "lab-sleep $((3000 + i * 457 % 1200))"; done`)
	require.NoError(b, err)
	began = time.Now()
	require.NoError(b, c.Advance(ctx, 27*time.Hour))
	f.addTime("200 jobs", time.Since(began))
	states, err := c.Login().Run(ctx, "sacct", "-nX", "--starttime=now-2days", "--format=State")
	require.NoError(b, err)
	require.Equal(b, 200, strings.Count(states, "COMPLETED"))
}
