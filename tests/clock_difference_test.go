//go:build full

package tests

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slurmlab/slurmlab/lab"
)

var policies = flag.Int("policies", 1, "how many random policies the clock's test by difference tries")

// A story is a policy, the commands that submit its jobs, and how long they need.
type story struct {
	cfg    lab.Config
	script string
	length time.Duration
}

// randomStory gives each node a job, and a second that waits for it in some way. Sleeps, limits and exemptions
// end five minutes apart, so that which comes first is never a matter of seconds.
func randomStory(seed uint64) story {
	r := rand.New(rand.NewPCG(seed, 0))
	oneOf := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	const nodes = 3
	s := story{cfg: lab.Config{Clock: true, Nodes: []lab.NodeGroup{{Count: nodes}}}, length: 70 * time.Minute}
	s.cfg.Partitions = []lab.PartitionConfig{
		{Name: "main", Groups: []string{"node"}, Conf: lab.Settings{"Default": {"YES"}}},
		{Name: "urgent", Groups: []string{"node"}, Conf: lab.Settings{"PriorityTier": {"10"}}},
	}
	s.cfg.Conf.Slurm = lab.Settings{
		"PreemptType": {"preempt/partition_prio"}, "PreemptMode": {"CANCEL"}, "PreemptExemptTime": {oneOf("00:10:00", "00:25:00")},
		"OverTimeLimit": {oneOf("0", "0", "15")}, "MinJobAge": {oneOf("10", "300")}, "PriorityCalcPeriod": {oneOf("1", "7")},
		"SchedulerParameters": {"sched_interval=" + oneOf("2", "30") + ",bf_interval=" + oneOf("1", "30", "300")},
	}
	for node := 1; node <= nodes; node++ {
		first := oneOf("sleep 15m", "lab-sleep 30m", "srun sleep 30m", "trap exit USR1; sleep 30m & wait")
		limit := oneOf("--time=5", "--time=20", "--time=35", "--time=35 --signal=B:USR1@1080")
		wait := oneOf("", "--partition=urgent", "--partition=urgent", "--begin=now+55minutes", "--dependency=after:$id+40", "--dependency=afterany:$id")
		s.script += fmt.Sprintf("id=$(sbatch --parsable -w node%d --exclusive %s --wrap '%s')\n", node, limit, first) +
			"until squeue -ho%T -j $id | grep -q RUNNING; do :; done\n" +
			fmt.Sprintf("sbatch -w node%d --exclusive --time=20 %s --wrap '%s'\n", node, wait, oneOf("true", "sleep 8m", "sleep 3m; exit 3"))
	}
	return s
}

// told gives the records of a story's jobs, once pass has let its time go by.
func (s story) told(t *testing.T, ctx context.Context, c *lab.Cluster, pass func(end time.Time)) []lab.Record {
	t.Helper()
	run(t, ctx, c.Login(), "sh", "-ec", s.script)
	pass(labTime(t, ctx, c).Add(s.length))
	var records []lab.Record
	for id := 1; id <= strings.Count(s.script, "sbatch"); id++ {
		found, err := c.Records(ctx, fmt.Sprint(id))
		require.NoError(t, err)
		require.NotEmpty(t, found)
		require.True(t, found[0].State.Final(), "job %d is %s, of\n%s", id, found[0].State, s.script)
		records = append(records, found[0])
	}
	return records
}

// assertSameByOneJump tells a story by the other way, and in the lab made new by one jump.
func (s story) assertSameByOneJump(t *testing.T, tolerance time.Duration, other func(context.Context, *lab.Cluster, time.Time)) {
	t.Helper()
	c, ctx := newCompactLab(t, s.cfg)
	want := s.told(t, ctx, c, func(end time.Time) { other(ctx, c, end) })
	require.NoError(t, c.Reset(ctx, c.Config()))
	got := s.told(t, ctx, c, func(time.Time) { require.NoError(t, c.Advance(ctx, s.length)) })
	for i, w := range want {
		g, what := got[i], fmt.Sprintf("job %d, with %v, of\n%s", i+1, s.cfg.Conf.Slurm, s.script)
		assert.Equal(t, w.State, g.State, what)
		assert.InDelta(t, w.Start.Sub(w.Submit).Seconds(), g.Start.Sub(g.Submit).Seconds(), tolerance.Seconds(), "the wait of "+what)
		assert.InDelta(t, w.Elapsed.Seconds(), g.Elapsed.Seconds(), tolerance.Seconds(), "the length of "+what)
	}
}

func TestClockGivesTheSameByOneJumpAsByMinutes(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*policies) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			randomStory(seed).assertSameByOneJump(t, onTime, func(ctx context.Context, c *lab.Cluster, end time.Time) {
				for labTime(t, ctx, c).Before(end) {
					require.NoError(t, c.Advance(ctx, time.Minute))
				}
			})
		})
	}
	t.Logf("soak: %d random policies were tried by one jump and by minutes", *policies)
}
